//! A harness of CBMC's in two more forms: one that shows every choice in a trace, and one that is given the choices.
//!
//! Each place has its own values, so a replay does not depend on the order in which a compiler evaluates operands.

use super::c::{inclusion, list, literal, without_main};
use super::{Case, Script, comment, stem_of, unique};
use crate::model::{Datum, Edit, Language, Span, Witness, apply_edits};
use crate::paths::{join, normalised, split};
use crate::syntax::inventory::{CType, Definition, Form, Inventory};
use crate::syntax::lex::{self, Token};
use crate::text;
use crate::verify::cbmc::is_nondet;
use bstr::{BString, ByteSlice};
use std::collections::BTreeSet;
use std::sync::Arc;

pub struct Harness {
    /// In which runs start, by its name in the test.
    pub entry: String,
    /// The harness's text for CBMC, unless the original will do.
    pub recording: Option<Vec<u8>>,
    script: Arc<Script>,
    inputs: Vec<Input>,
    parameters: Vec<(String, CType)>,
}

struct Input {
    name: String,
    ty: String,
    source: Source,
}

enum Source {
    /// A call of a `nondet_` function in the harness.
    Call(Span),
    /// A variable without an initialiser: its line, its name, and where its declaration ends.
    Variable(u32, String, u32),
    /// All the calls of a `nondet_` function in other files.
    Function(String),
}

struct Text<'a> {
    bytes: &'a [u8],
    tokens: Vec<Token>,
}

impl Harness {
    /// `file` is the harness with its text, whose unit is the last of `units`. `is_file` is asked of paths from `dir`.
    pub fn read(
        file: Option<(&BString, &[u8])>,
        units: &[(BString, Inventory)],
        entry: &str,
        folder: &BString,
        is_file: &dyn Fn(&[u8]) -> bool,
    ) -> Result<Harness, String> {
        let defines = |unit: &&(BString, Inventory)| unit.1.functions.contains_key(entry);
        let home = units.iter().rfind(defines).ok_or_else(|| format!("libclang cannot read `{entry}`"))?;
        let (definition, (path, unit)) = (&home.1.functions[entry], file.and(units.last()).unwrap_or(home));
        let entry = match entry {
            "main" if !definition.parameters.is_empty() => {
                return Err("CBMC chooses no real `argv`; write a harness".to_owned());
            }
            "main" if file.is_some_and(|(path, _)| *path == definition.file) => "harness_main",
            "main" => "program_main",
            _ => entry,
        };
        let bytes = file.map(|(_, bytes)| text::plain_bytes(bytes)).unwrap_or_default();
        let text = Text { tokens: lex::tokens_of(Language::C, &bytes), bytes: &bytes };
        let own_file = file.map(|(path, _)| path.to_string()).unwrap_or_default();
        let mut inputs =
            [text.calls(unit), text.variables(unit, &own_file), functions(units, &own_file)].into_iter().flatten();
        let mut names = BTreeSet::new();
        let named = |input: Input| Input { name: unique(&input.name, "_", |it| names.insert(it.to_owned())), ..input };
        let inputs = Vec::from_iter(inputs.by_ref().map(named));
        let mut head = match file {
            None => without_main(&inclusion(folder, path)),
            Some((path, _)) => {
                let note = comment(&[format!("A copy of {path}, which takes the inputs that each case gives.")], "");
                [note.as_bytes(), &without_main(&text.replaying(&inputs, split(path).0, folder, is_file))]
                    .concat()
                    .into()
            }
        };
        for Input { name, ty, source } in &inputs {
            if let Source::Function(function) = source {
                head.extend(
                    format!("\n{ty} {function}(void)\n{{\n    return REPLAY_TAKE({name}, {ty});\n}}\n").bytes(),
                );
            }
        }
        if !unit.declared.contains_key(entry) && !unit.declared.contains_key("main") {
            head.extend(format!("\n{};\n", prototype(entry, definition)).bytes());
        }
        let script = Arc::new(Script { stem: format!("{}_replays", stem_of(path)), head, is_java: false });
        let (recording, parameters) = (text.recording(&inputs), definition.parameters.clone());
        Ok(Harness { entry: entry.to_owned(), recording, script, inputs, parameters })
    }

    /// `witness` is of the recording.
    pub fn case(&self, witness: &Witness) -> Case {
        let mut statements = Vec::new();
        for (index, Input { name, ty, source }) in self.inputs.iter().enumerate() {
            let named = |all: &[(String, Datum)], wanted: &str| {
                Vec::from_iter(all.iter().filter(|(name, _)| name == wanted).map(|(_, value)| value.clone()))
            };
            let values = match source {
                Source::Call(_) => named(&witness.inputs, &label(index)),
                Source::Function(function) => named(&witness.results, function),
                Source::Variable(line, own, _) => witness
                    .variables
                    .iter()
                    .filter(|it| (&it.0, &it.1) == (line, own))
                    .flat_map(|it| elements(&it.2))
                    .collect(),
            };
            statements.extend((!values.is_empty()).then(|| format!("REPLAY_GIVE({name}, {ty}, {});", list(&values))));
        }
        let argument = |(name, ty): &(String, CType)| {
            let value = witness.inputs.iter().find(|(own, _)| own == name).map_or(&Datum::Unknown, |(_, value)| value);
            match (&ty.form, value) {
                (Form::Pointer(Some(target)), Datum::Pointer(value)) => {
                    format!("({}[]){{{}}}", target.spelling, literal(value))
                }
                (_, Datum::Record(_)) => format!("({}){}", ty.spelling, literal(value)),
                _ => literal(value),
            }
        };
        statements.push(format!(
            "{}({});",
            self.entry,
            Vec::from_iter(self.parameters.iter().map(argument)).join(", ")
        ));
        Case { script: self.script.clone(), function: self.entry.clone(), statements, needs: None }
    }
}

fn label(input: usize) -> String {
    format!("mutmake {input}")
}

fn elements(datum: &Datum) -> Vec<Datum> {
    if let Datum::Array(parts) = datum { parts.iter().flat_map(elements).collect() } else { vec![datum.clone()] }
}

fn prototype(name: &str, function: &Definition) -> String {
    let parameters = Vec::from_iter(function.parameters.iter().map(|(_, ty)| &ty.spelling[..])).join(", ");
    format!("{} {name}({parameters})", function.result.spelling)
}

/// The type of its result, if a function's results are CBMC's to choose.
fn chosen_type(unit: &Inventory, function: &str) -> Option<String> {
    let ty = || unit.declared.get(function).map_or("int".to_owned(), |(result, _)| result.spelling.clone());
    (is_nondet(function) && !unit.functions.contains_key(function)).then(ty)
}

fn functions(units: &[(BString, Inventory)], harness: &str) -> Vec<Input> {
    let mut found = BTreeSet::new();
    for (_, unit) in units {
        let calls = unit.functions.values().filter(|it| it.file != harness).flat_map(|it| &it.calls);
        let calls = calls.filter(|name| units.iter().all(|(_, it)| !it.functions.contains_key(*name)));
        found.extend(calls.filter_map(|name| Some((name.clone(), chosen_type(unit, name)?))));
    }
    found.into_iter().map(|(name, ty)| Input { source: Source::Function(name.clone()), name, ty }).collect()
}

impl Text<'_> {
    /// Empty past either end.
    fn word(&self, position: usize) -> &[u8] {
        self.tokens.get(position).map_or(b"", |token| &self.bytes[token.span.range()])
    }

    fn is_name(&self, position: usize) -> bool {
        self.word(position).first().is_some_and(|it| it.is_ascii_alphabetic() || *it == b'_')
    }

    fn calls(&self, unit: &Inventory) -> Vec<Input> {
        let (mut depth, mut found) = (0, Vec::new());
        for (position, token) in self.tokens.iter().enumerate() {
            let (word, before) = (self.word(position), position.wrapping_sub(1));
            depth += i32::from(word == b"{") - i32::from(word == b"}");
            let is_declared = depth == 0 || self.is_name(before) && !matches!(self.word(before), b"return" | b"else");
            let is_called = self.word(position + 1) == b"(" && self.word(position + 2) == b")";
            let is_called =
                is_called && if token.directive.is_some() { self.word(before) != b"define" } else { !is_declared };
            let Some(ty) = is_called.then(|| chosen_type(unit, &text::decode(word))).flatten() else { continue };
            let target = (0..before).rev().take_while(|_| self.word(before) == b"=");
            let mut brackets = 0;
            let target = target.into_iter().find(|&at| {
                brackets += i32::from(self.word(at) == b"]") - i32::from(self.word(at) == b"[");
                brackets == 0 && self.is_name(at)
            });
            let source = Source::Call(Span::new(token.span.start, self.tokens[position + 2].span.end));
            found.push(Input { name: text::decode(target.map_or(word, |at| self.word(at))), ty, source });
        }
        found
    }

    fn variables(&self, unit: &Inventory, file: &str) -> Vec<Input> {
        let starts = Vec::from_iter([0].into_iter().chain(self.bytes.find_iter("\n").map(|end| end as u32 + 1)));
        let input = |(line, name, ty): &(u32, String, CType)| {
            let (start, ty) = (*starts.get((*line as usize).checked_sub(1)?)?, ty.innermost());
            let from = |first: usize, wanted: &[u8]| (first..self.tokens.len()).find(|&at| self.word(at) == wanted);
            let declared = from(self.tokens.partition_point(|it| it.span.start < start), name.as_bytes())?;
            let end = from(declared, b";")?;
            let statement = (0..declared).rev().take_while(|&at| !matches!(self.word(at), b";" | b"{" | b"}"));
            let is_in_a_head = statement.into_iter().any(|at| self.word(at) == b"for");
            let is_on_the_line = starts.get(*line as usize).is_none_or(|&next| self.tokens[declared].span.start < next);
            // Such as a loop's counter.
            let is_set_at_once = from(end, name.as_bytes()).is_some_and(|next| {
                let is_straight = (end..next).all(|at| !matches!(self.word(at), b"{" | b"if" | b"goto"));
                self.word(next + 1) == b"="
                    && is_straight
                    && (self.word(next - 1) == b";" || self.word(next - 2) == b"for")
            });
            let can_be_given = !matches!(ty.form, Form::Pointer(_)) && !ty.spelling.contains('(');
            let source = Source::Variable(*line, name.clone(), self.tokens[end].span.end);
            (can_be_given && is_on_the_line && !is_in_a_head && !is_set_at_once).then(|| Input {
                name: name.clone(),
                ty: ty.spelling.clone(),
                source,
            })
        };
        let mut unset = Vec::from_iter(unit.functions.values().filter(|it| it.file == file).flat_map(|it| &it.unset));
        unset.sort_by_key(|(line, ..)| *line);
        unset.into_iter().filter_map(input).collect()
    }

    fn edited(&self, mut edits: Vec<(Span, Vec<u8>)>) -> Vec<u8> {
        edits.sort_by_key(|(span, _)| *span);
        let edits = Vec::from_iter(edits.into_iter().map(|(span, text)| Edit { span, text: text.into() }));
        apply_edits(self.bytes, Span::new(0, self.bytes.len() as u32), &edits)
    }

    /// Everything stays on its line.
    fn recording(&self, inputs: &[Input]) -> Option<Vec<u8>> {
        let edits = |(index, input): (usize, &Input)| {
            let Source::Call(span) = input.source else { return Vec::new() };
            let opening = format!("({{ {} __mutmake_chosen = ", input.ty);
            let closing = format!("; __CPROVER_input(\"{}\", __mutmake_chosen); __mutmake_chosen; }})", label(index));
            vec![(Span::new(span.start, span.start), opening.into()), (Span::new(span.end, span.end), closing.into())]
        };
        let edits = Vec::from_iter(inputs.iter().enumerate().flat_map(edits));
        (!edits.is_empty()).then(|| self.edited(edits))
    }

    /// For a copy in `folder` of a harness that lies in `home`.
    fn replaying(&self, inputs: &[Input], home: &[u8], folder: &[u8], is_file: &dyn Fn(&[u8]) -> bool) -> Vec<u8> {
        let taking = |Input { name, ty, source }: &Input| match source {
            Source::Call(span) => Some((*span, format!("REPLAY_TAKE({name}, {ty})").into())),
            Source::Variable(_, own, end) => {
                Some((Span::new(*end, *end), format!(" REPLAY_FILL({name}, {own});").into()))
            }
            Source::Function(_) => None,
        };
        let mut edits = Vec::from_iter(inputs.iter().filter_map(taking));
        for (position, token) in self.tokens.iter().enumerate() {
            let (word, before) = (self.word(position), self.word(position.wrapping_sub(1)));
            let included =
                word.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).filter(|it| !it.starts_with(b"/"));
            let included = included.filter(|_| before == b"include" && token.directive.is_some());
            let is_stood_in_for = word.starts_with(b"__CPROVER_") || word == b"__VERIFIER_assume";
            let new = match included.map(|path| normalised(&join(home, path))).filter(|path| is_file(path)) {
                Some(path) => inclusion(folder, &path)["#include ".len()..].to_vec(),
                None if word == b"__CPROVER__" => b"REPLAYING".to_vec(),
                None if word == b"main" && token.directive.is_none() => b"harness_main".to_vec(),
                // In brackets, a declaration does not expand the macro.
                None if is_stood_in_for && before == b"void" && self.word(position + 1) == b"(" => {
                    [b"(", word, b")"].concat()
                }
                None => continue,
            };
            edits.push((token.span, new));
        }
        self.edited(edits)
    }
}
