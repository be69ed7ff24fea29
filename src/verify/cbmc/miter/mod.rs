//! Compares a function with its mutant on every input, as one program for CBMC: a miter.

mod guards;
mod reach;
mod state;

pub use state::{Example, Leaf, Role, Variable};

use super::report::{Check, Message, without_results};
use super::witness::witness;
use crate::model::{Cause, Edit, Language, Span, apply_edits};
use crate::sandbox::Outcome;
use crate::syntax::inventory::{Definition, Inventory};
use crate::syntax::lex;
use crate::verify::tool::{Invocation, Setting};
use crate::wording::shortened;
use reach::Reach;
use serde::{Deserialize, Serialize};
use state::State;

pub const ENTRY: &str = "__mutmake_compare";
const MUTANT: &str = "__mutmake_mutant";
const SUPPORT: &str = include_str!("miter.c");
const OURS: &str = "mutmake: ";
const REACHED: &str = "mutmake: some run gets to the end";
/// The C library's inline forms and its tables of characters only hinder CBMC.
pub const PREPROCESSING: &[&str] = &["-U_FORTIFY_SOURCE", "-D__NO_INLINE__", "-D__NO_CTYPE"];
/// Options that change the meaning of C in ways that CBMC is not told of.
const FOREIGN_FLAGS: [&str; 11] = [
    "-fshort-",
    "-fpack-struct",
    "-funsigned-bitfields",
    "-fno-signed-",
    "-ftrapv",
    "-fopenmp",
    "-fms-",
    "-mms-",
    "-mx32",
    "--target",
    "-Wl,--wrap",
];

#[derive(Serialize, Deserialize)]
pub enum Settlement {
    /// With the reason.
    Equivalent(String),
    Differs(Example, Difference),
    /// With the reason.
    OutOfReach(String),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Difference {
    Values,
    Calls,
    /// The mutant is undefined or runs on, where the original is fine.
    Fault(Cause),
}

pub struct Miter {
    function: String,
    texts: Vec<Vec<u8>>,
    state: State,
    doubt: Option<String>,
    unwind: u32,
}

impl Miter {
    /// `mutated` takes the place of the unit `home`. The error says why the mutant is out of reach.
    pub fn of(units: &[Inventory], home: usize, mutated: &Inventory, name: &str, unwind: u32) -> Result<Miter, String> {
        let unit = &units[home];
        mutated.complaint.clone().map_or(Ok(()), Err)?;
        let (Some(original), Some(mutant)) = (unit.functions.get(name), mutated.functions.get(name)) else {
            return Err("it is not in the body of a function".to_owned());
        };
        if around(unit, original) != around(mutated, mutant) {
            return Err(format!("it changes more than the body of `{name}`"));
        }
        let reach = Reach::of(units, home, name, mutant)?;
        let state = State::of(name, [original, mutant], &reach, unwind)?;
        let guards =
            |index: usize, text: &[u8], function| guards::guards(function, text, &|site| reach.callee(index, site));
        let all = reach.functions.iter().map(|((unit, _), it)| guards(*unit, &units[*unit].text, *it));
        let overlap = |edits: Vec<Edit>| edits.windows(2).any(|pair| pair[0].span.end > pair[1].span.start);
        if all.chain([guards(home, &mutated.text, mutant)]).any(overlap) {
            return Err(format!("libclang shows some expression twice, in `{name}` or in what it calls"));
        }
        let text_of = |&index: &usize| {
            let text = &units[index].text;
            let mut own =
                Vec::from_iter(reach.functions.iter().filter(|((unit, _), _)| *unit == index).map(|(_, it)| *it));
            own.sort_by_key(|function| function.span);
            let edits = Vec::from_iter(own.into_iter().flat_map(|function| guards(index, text, function)));
            let mut text =
                [guards::DECLARATIONS.as_bytes(), &apply_edits(text, Span::new(0, text.len() as u32), &edits)].concat();
            if index == home {
                let copy = apply_edits(&mutated.text, mutant.span, &guards(home, &mutated.text, mutant));
                text.extend([b"\n", &renamed(&copy, name)[..], b"\n", state.driver(ENTRY, MUTANT).as_bytes()].concat());
            }
            text
        };
        let texts = reach.needed.iter().map(text_of).collect();
        Ok(Miter { function: name.to_owned(), texts, state, doubt: reach.doubt, unwind })
    }

    /// Takes one more reason why finding no difference would prove nothing.
    pub fn doubt(&mut self, doubt: Option<String>) {
        self.doubt = self.doubt.take().or(doubt);
    }

    /// What its answers depend on, beyond the subject.
    pub fn logic() -> &'static str {
        SUPPORT
    }

    /// `flags` are those with which the units are compiled.
    pub fn invoke<'f>(&mut self, setting: &Setting, mut flags: impl Iterator<Item = &'f [u8]>) -> Invocation {
        let is_told = |flag: &[u8]| setting.subject.cflags.iter().any(|own| own.as_bytes() == flag);
        let foreign = flags.find(|flag| match *flag {
            b"-m32" | b"-funsigned-char" => !is_told(flag),
            b"-fsigned-char" => is_told(b"-funsigned-char"),
            _ => FOREIGN_FLAGS.iter().any(|it| flag.starts_with(it.as_bytes())),
        });
        self.doubt(foreign.map(|it| format!("CBMC does not follow `{}`", crate::text::decode(it))));
        let texts = std::mem::take(&mut self.texts);
        let mut invocation = super::invoke(setting, texts, super::Threads::default(), None, Some(self.unwind), true);
        let support = invocation.place("cbmc/miter.c", SUPPORT);
        invocation.add([support]);
        // `miter.c` follows overflow itself. Without the last, an empty endless loop would just end the run.
        invocation.add(["--drop-unused-functions", "--no-signed-overflow-check", "--no-pointer-primitive-check"]);
        invocation.add(["--no-malloc-may-fail", "--no-self-loops-to-assumptions"]);
        invocation
    }

    pub fn read(&self, status: i32, outcome: &Outcome) -> Settlement {
        let messages: Vec<Message> = serde_json::from_slice(&outcome.stdout.bytes).unwrap_or_default();
        let Some(results) = messages.iter().find_map(|message| message.result.as_ref()) else {
            let finding = without_results(&messages, status, outcome);
            let words = Vec::from_iter(finding.reason().unwrap_or("CBMC listed no results").split_whitespace());
            return Settlement::OutOfReach(shortened(&words.join(" "), 300));
        };
        let (ends, others): (Vec<&Check>, Vec<&Check>) = results.iter().partition(|it| it.description == REACHED);
        let failed = || others.iter().filter(|check| check.status == "FAILURE");
        let differences = failed().filter_map(|check| self.difference(check));
        if let Some((_, example, difference)) = differences.min_by_key(|(rank, ..)| *rank) {
            return Settlement::Differs(example, difference);
        }
        let (name, unwind) = (&self.function, self.unwind);
        let is_bound = |check: &&&Check| witness(check, None).cause == Cause::Bound;
        Settlement::OutOfReach(match (&self.doubt, failed().find(is_bound), failed().next()) {
            (Some(doubt), ..) => format!("CBMC finds no difference, which proves nothing: {doubt}"),
            (_, Some(_), _) => format!("CBMC finds no difference, but `{name}` can go past --unwind {unwind}"),
            (.., Some(check)) if check.description.starts_with(OURS) => {
                "it differs only where the original overflows".to_owned()
            }
            (.., Some(check)) => {
                format!("the original fails a check of CBMC's on some input: {}", shortened(&check.description, 100))
            }
            _ if others.iter().any(|check| check.status != "SUCCESS") => {
                "CBMC left some of its checks undecided".to_owned()
            }
            _ if ends.iter().all(|check| check.status != "FAILURE") => {
                format!("`{name}` is undefined on every input that CBMC tries")
            }
            _ => {
                return Settlement::Equivalent(format!(
                    "CBMC proved that {name} has the same result, writes and calls wherever the original is defined, \
                     and its unwinding assertions hold at {unwind}"
                ));
            }
        })
    }

    /// With a rank, which is lowest for what makes the best test.
    fn difference(&self, check: &Check) -> Option<((usize, u8), Example, Difference)> {
        let witness = witness(check, None);
        let (kind, oddness, difference) = match check.description.strip_prefix(OURS).and_then(|it| it.split_once(' ')) {
            Some(("3", _)) => return None,
            Some((grade, "values")) => (0, grade, Difference::Values),
            Some((grade, "undefined")) => (1, grade, Difference::Fault(Cause::Arithmetic)),
            Some((grade, "overflow")) => (3, grade, Difference::Fault(Cause::Arithmetic)),
            Some((grade, _)) => (2, grade, Difference::Calls),
            None if check.property.contains("no-body") => return None,
            None => (4, "0", Difference::Fault(witness.cause)),
        };
        Some(((kind, oddness.as_bytes()[0]), self.state.example(&witness)?, difference))
    }
}

/// The words of a unit before and after a function's body.
fn around<'u>(unit: &'u Inventory, function: &Definition) -> [Vec<&'u [u8]>; 2] {
    let is_marker = |line: &&[u8]| line.starts_with(b"# ");
    let words = |text| lex::lines(text).filter(|line| !is_marker(line)).flat_map(lex::words).collect();
    [words(&unit.text[..function.body.start as usize]), words(&unit.text[function.body.end as usize..])]
}

/// The mutant's calls of itself must stay in the mutant.
fn renamed(copy: &[u8], name: &str) -> Vec<u8> {
    let tokens = lex::tokens_of(Language::C, copy);
    let word = |position: usize| &copy[tokens[position].span.range()];
    let is_member = |position: usize| position > 0 && matches!(word(position - 1), b"." | b"->");
    let uses = (0..tokens.len()).filter(|&position| word(position) == name.as_bytes() && !is_member(position));
    let edits = Vec::from_iter(uses.map(|position| Edit { span: tokens[position].span, text: MUTANT.into() }));
    apply_edits(copy, Span::new(0, copy.len() as u32), &edits)
}
