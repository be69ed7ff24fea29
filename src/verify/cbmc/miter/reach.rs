//! All that a function and its mutant can run and touch, and whether comparing them there proves anything.

use crate::syntax::inventory::{Definition, Form, Global, Inventory, Site};
use std::collections::{BTreeMap, BTreeSet};

/// CBMC's models of these do just what the standard says, and that leaves nothing open.
const EXACT: [&str; 4] = ["abs", "labs", "llabs", "__builtin_expect"];
const EXACT_ON_MEMORY: [&str; 5] = ["strlen", "memcpy", "memmove", "memset", "strcpy"];
/// These know nothing of the program but their arguments.
const STREAMS: [&str; 11] =
    ["printf", "fprintf", "puts", "fputs", "putchar", "putc", "fputc", "fflush", "getchar", "getc", "fgetc"];
const ENDINGS: [&str; 6] = ["exit", "_exit", "_Exit", "abort", "__assert_fail", "__builtin_trap"];
/// With these, other code may look at the state while the function is under way.
const INTRUDERS: [&str; 12] = [
    "pthread_create",
    "thrd_create",
    "clone",
    "signal",
    "sigaction",
    "atexit",
    "on_exit",
    "at_quick_exit",
    "setbuf",
    "setvbuf",
    "fmemopen",
    "fopencookie",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Callee {
    /// In the caller's unit.
    Near,
    /// In another: it runs, and the call counts as behaviour too.
    Far,
    /// Left to CBMC's library.
    Modelled,
    /// Only the call counts.
    Outside { ends: bool },
}

pub struct Reach<'a> {
    units: &'a [Inventory],
    home: usize,
    /// By unit and name, with the original.
    pub functions: BTreeMap<(usize, &'a str), &'a Definition>,
    /// Those that can change, as the function's own unit declares them.
    pub globals: BTreeMap<&'a str, &'a Global>,
    /// The units that CBMC needs.
    pub needed: BTreeSet<usize>,
    pub computes_with_pointers: bool,
    /// Why finding no difference would prove nothing.
    pub doubt: Option<String>,
    writes_shared: bool,
    exits: bool,
}

impl<'a> Reach<'a> {
    /// The error says why the two cannot be compared at all.
    pub fn of(units: &'a [Inventory], home: usize, name: &'a str, mutant: &'a Definition) -> Result<Reach<'a>, String> {
        let (functions, globals, needed, doubt) = Default::default();
        let mut reach = Reach {
            units,
            home,
            functions,
            globals,
            needed,
            doubt,
            computes_with_pointers: false,
            writes_shared: false,
            exits: false,
        };
        reach.functions = reach.closure(home, name);
        for callee in &mutant.calls {
            reach.functions.extend(reach.closure(home, callee));
        }
        let all = Vec::from_iter(reach.functions.clone().into_iter().chain([((home, name), mutant)]));
        for ((unit, own), function) in all {
            reach.take_in(unit, own, function)?;
            // Such a call would reach the original from the mutant.
            if (unit, own) != (home, name)
                && function.calls.iter().any(|it| reach.find(unit, it) == Some(home) && it == name)
            {
                reach.doubt = Some(format!("`{name}` calls itself through `{own}`"));
            }
        }
        reach.check_sharing(name, mutant);
        Ok(reach)
    }

    pub fn callee(&self, unit: usize, site: &Site) -> Callee {
        let Site::Call { name, result, arguments, .. } = site else { return Callee::Near };
        let is_systems = name.starts_with("__") || self.units[unit].declared.get(name).is_none_or(|(_, it)| *it);
        let ends = ENDINGS.contains(&name.as_str());
        let is_simple = !result.has_pointers()
            && !matches!(result.form, Form::Struct(_))
            && arguments.iter().all(|it| !it.ty.has_pointers());
        match self.find(unit, name) {
            Some(found) if found == unit => Callee::Near,
            Some(_) => Callee::Far,
            None if ends || STREAMS.contains(&name.as_str()) || is_simple && !is_systems => Callee::Outside { ends },
            None => Callee::Modelled,
        }
    }

    /// The unit of the function that a unit means by a name.
    fn find(&self, unit: usize, name: &str) -> Option<usize> {
        let exports = |it: &Inventory| it.functions.get(name).is_some_and(|function| !function.is_static);
        self.units[unit].functions.contains_key(name).then_some(unit).or_else(|| self.units.iter().position(exports))
    }

    fn closure(&self, unit: usize, name: &'a str) -> BTreeMap<(usize, &'a str), &'a Definition> {
        let (mut found, mut ahead) = (BTreeMap::new(), vec![(unit, name)]);
        while let Some((from, name)) = ahead.pop() {
            let Some(unit) = self.find(from, name) else { continue };
            let function = &self.units[unit].functions[name];
            if found.insert((unit, name), function).is_none() {
                ahead.extend(function.calls.iter().map(|callee| (unit, callee.as_str())));
            }
        }
        found
    }

    fn has_effects(&self, unit: usize, name: &'a str) -> bool {
        let is_foreign =
            |unit, name: &str| self.find(unit, name).is_none() && !EXACT.contains(&name) && name != "strlen";
        let acts = |((unit, _), function): ((usize, &str), &Definition)| {
            function.writes_shared || function.calls.iter().any(|it| is_foreign(unit, it))
        };
        is_foreign(unit, name) || self.closure(unit, name).into_iter().any(acts)
    }

    fn take_in(&mut self, unit: usize, name: &str, function: &'a Definition) -> Result<(), String> {
        self.units[unit].complaint.clone().map_or(Ok(()), Err)?;
        function.obstacle.map_or(Ok(()), |obstacle| Err(format!("`{name}` {obstacle}")))?;
        self.needed.insert(unit);
        self.writes_shared |= function.writes_shared;
        self.computes_with_pointers |= function.computes_with_pointers;
        let mut doubt = function.doubt.map(String::from);
        for site in &function.sites {
            let Site::Call { name: callee, arguments, .. } = site else { continue };
            let is_among = |names: &[&str]| names.contains(&callee.as_str());
            self.exits |= callee == "exit";
            match self.callee(unit, site) {
                Callee::Far if self.units.iter().filter(|it| it.functions.contains_key(callee)).count() > 1 => {
                    doubt = Some(format!("calls `{callee}`, which several files define"))
                }
                Callee::Near | Callee::Far => {}
                _ if is_among(&EXACT) || is_among(&ENDINGS) => {}
                _ if is_among(&EXACT_ON_MEMORY) => (self.writes_shared, self.computes_with_pointers) = (true, true),
                _ if is_among(&STREAMS)
                    && arguments.iter().all(|it| it.is_fixed || matches!(it.ty.form, Form::Number(_))) => {}
                _ if is_among(&STREAMS) => doubt = Some(format!("passes memory to `{callee}`")),
                callee_is => {
                    self.computes_with_pointers |= callee_is == Callee::Modelled;
                    doubt = Some(format!("calls `{callee}`, of which CBMC has no exact model"))
                }
            }
        }
        // Even a trap comes before or after the effects of the other operands.
        if let Some(callee) = function.unordered_calls.iter().find(|it| self.has_effects(unit, it)) {
            doubt = Some(format!("may depend on when `{callee}` is called among other operands"));
        }
        for global in &function.globals {
            doubt = self.take_in_global(unit, global).map_err(|why| format!("`{name}` {why}"))?.or(doubt);
        }
        self.doubt = self.doubt.take().or(doubt.map(|doubt| format!("`{name}` {doubt}")));
        Ok(())
    }

    /// Gives a doubt, if there is one.
    fn take_in_global(&mut self, unit: usize, name: &'a str) -> Result<Option<String>, String> {
        let hidden = || format!("uses `{name}`, which the mutated file cannot name");
        let (units, global) = (self.units, self.units[unit].globals.get(name).ok_or_else(hidden)?);
        let defines = |it: &Inventory| it.globals.get(name).is_some_and(|it| it.is_defined && !it.is_static);
        let owner = global.is_defined.then_some(unit).or_else(|| units.iter().position(defines));
        self.needed.extend(owner);
        if global.is_systems && ["stdin", "stdout", "stderr"].contains(&name) {
            return Ok(None);
        } else if !global.is_const {
            let is_same = |it: &&Global| unit == self.home || !it.is_static && !global.is_static;
            self.globals.insert(name, units[self.home].globals.get(name).filter(is_same).ok_or_else(hidden)?);
        }
        Ok(match owner {
            None => Some(format!("uses `{name}`, which the subject does not define")),
            Some(owner) if global.has_attributes || units[owner].globals[name].has_attributes => {
                Some(format!("uses `{name}`, which has an attribute"))
            }
            Some(_) => global.ty.has_pointers().then(|| format!("uses `{name}`, which holds pointers")),
        })
    }

    /// Each pointer parameter gets one object of its own, which must stand for all that it could point to.
    fn check_sharing(&mut self, name: &str, function: &Definition) {
        let targets = function.parameters.iter().filter_map(|(_, ty)| match &ty.form {
            Form::Pointer(target) => target.as_deref(),
            _ => None,
        });
        let (pointers, has_globals) = (targets.clone().count(), !self.globals.is_empty());
        let by_value = function.parameters.iter().map(|(_, ty)| ty).filter(|ty| !matches!(ty.form, Form::Pointer(_)));
        let mut calls = self.units.iter().flat_map(|unit| unit.functions.values()).flat_map(|it| &it.calls);
        let intruder = calls.find(|it| INTRUDERS.contains(&it.as_str())).filter(|_| pointers > 0 || has_globals);
        let doubt = if targets.chain(by_value).any(|ty| ty.has_pointers()) {
            Some("is given a structure of pointers".to_owned())
        } else if pointers > 0 && self.computes_with_pointers {
            Some("is given a pointer, and indexes, moves, casts or compares one".to_owned())
        } else if self.writes_shared && pointers + usize::from(has_globals) > 1 {
            Some("is given a pointer that may alias what else it uses".to_owned())
        } else if self.writes_shared && self.exits {
            Some("changes state and calls `exit`, after which a destructor or a handler may see it".to_owned())
        } else {
            intruder.map(|it| format!("shares state, and the program calls `{it}`"))
        };
        self.doubt = self.doubt.take().or(doubt.map(|doubt| format!("`{name}` {doubt}")));
    }
}
