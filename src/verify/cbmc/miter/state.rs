//! The state that a function meets, as a list of numbers and pointers, and the driver that compares two runs from it.

use super::reach::Reach;
use crate::model::{Datum, Witness};
use crate::syntax::Class;
use crate::syntax::inventory::{CType, Definition, Form};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const MOST_LEAVES: usize = 1000;
/// Of what a pointer that is indexed points to.
const MOST_ELEMENTS: u32 = 8;
/// An input is easy to read while its numbers are no further from zero.
const SMALL: u32 = 127;

/// One call of the original, with all that it does.
#[derive(Clone, Serialize, Deserialize)]
pub struct Example {
    pub function: String,
    /// The parameters in order, then the globals, and then any result.
    pub variables: Vec<Variable>,
    /// Whether the original ends the program.
    pub ends: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub ty: String,
    pub role: Role,
    pub leaves: Vec<Leaf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Argument,
    /// So many elements that an argument points to, or none if it is null.
    Target(u32),
    Global,
    Result,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Leaf {
    /// What follows the variable's name, such as `.items[2]`.
    pub path: String,
    /// Of a pointer, only whether it is null is known.
    pub class: Class,
    /// Nothing where a global keeps its first value.
    pub given: Option<Datum>,
    /// What the original leaves there, if that is worth checking.
    pub expected: Option<Datum>,
}

pub struct State {
    function: String,
    variables: Vec<Variable>,
}

impl State {
    pub fn of(name: &str, versions: [&Definition; 2], reach: &Reach, unwind: u32) -> Result<State, String> {
        let (function, mut variables, mut count) = (versions[0], Vec::new(), 0);
        let mut add = |own: &str, ty: &CType, role| {
            let whole = match role {
                Role::Target(length) => {
                    &CType { form: Form::Array(Box::new(ty.clone()), Some(length.into())), ..ty.clone() }
                }
                _ => ty,
            };
            let mut leaves = Vec::new();
            let what = if role == Role::Result { format!("the result of `{name}`") } else { format!("`{own}`") };
            flatten(whole, String::new(), &mut leaves).map_err(|why| format!("{what} {why}"))?;
            count += leaves.len();
            variables.push(Variable { name: own.to_owned(), ty: ty.spelling.clone(), role, leaves });
            if count > MOST_LEAVES { Err(format!("`{name}` uses more than {MOST_LEAVES} numbers")) } else { Ok(()) }
        };
        for (own, ty) in &function.parameters {
            let length =
                if reach.computes_with_pointers { unwind.saturating_sub(1).clamp(2, MOST_ELEMENTS) } else { 1 };
            match &ty.form {
                Form::Pointer(Some(target)) if matches!(target.form, Form::Struct(_)) => {
                    add(own, target, Role::Target(length.min(2)))
                }
                Form::Pointer(Some(target)) if matches!(target.form, Form::Number(_)) => {
                    add(own, target, Role::Target(length))
                }
                Form::Pointer(_) => Err(format!("`{own}` points to neither numbers nor a complete struct")),
                _ => add(own, ty, Role::Argument),
            }?;
        }
        reach.globals.iter().try_for_each(|(own, global)| add(own, &global.ty, Role::Global))?;
        // An old function without a result may be declared to return `int`.
        if versions.iter().any(|it| it.returns_a_value) && !matches!(function.result.form, Form::Void) {
            add("result", &function.result, Role::Result)?;
        }
        Ok(State { function: name.to_owned(), variables })
    }

    /// The function `entry`, which chooses a state and runs both versions from it.
    pub fn driver(&self, entry: &str, mutant: &str) -> String {
        let [mut choose, mut turn, mut compare] = [(); 3].map(|()| String::new());
        let (mut arguments, mut stores) = (Vec::new(), String::new());
        for (index, Variable { name, ty, role, leaves }) in self.variables.iter().enumerate() {
            let own = if *role == Role::Global { name.clone() } else { format!("__mutmake_v{index}") };
            match role {
                Role::Global => {}
                Role::Argument => {
                    choose += &format!("{ty} {own};\n");
                    arguments.push(own.clone());
                }
                Role::Target(length) => {
                    choose += &format!(
                        "{ty} {own}[{length}]; int {own}null; __CPROVER_input(\"null {index}\", {own}null);\n"
                    );
                    arguments.push(format!("{own}null ? ({ty} *)0 : &{own}[0]"));
                }
                Role::Result => {
                    (choose, stores) = (choose + &format!("__typeof__({ty}) {own};\n"), format!("{own} = "))
                }
            }
            for (position, Leaf { path, class, .. }) in leaves.iter().enumerate() {
                let (leaf, id) = (format!("{own}{path}"), format!("{index}_{position}"));
                let (given, left) = (format!("__mutmake_in{id}"), format!("__mutmake_out{id}"));
                let is_pointer = matches!(class, Class::Pointer { .. });
                let holder = if is_pointer { format!("__typeof__({leaf})") } else { holder_of(*class).to_owned() };
                let record = |what: &str| {
                    let value = if is_pointer { format!("(int)({leaf} != 0)") } else { format!("({holder}){leaf}") };
                    format!("__CPROVER_input(\"{what} {id}\", {value});\n")
                };
                let ends_a_string = ty == "char" && matches!(role, Role::Target(2..)) && position + 1 == leaves.len();
                let is_small = format!("__mutmake_small &= -{SMALL} <= (double){leaf} && {leaf} <= {SMALL};");
                let is_small = if matches!(class, Class::Float { .. }) {
                    is_small
                } else {
                    is_small.replace("(double)", "(long long)")
                };
                let any = format!("{{ {holder} __mutmake_any; {leaf} = __mutmake_any; }}");
                choose += &match role {
                    Role::Result => String::new(),
                    Role::Global if is_pointer => String::new(),
                    Role::Global => format!(
                        "{}{{ {holder} __mutmake_first = {leaf}; {any} if ({leaf} != __mutmake_first) {{ __mutmake_usual = 0; {is_small} }} }}\n",
                        record("first")
                    ),
                    _ if is_pointer || ends_a_string => format!("{leaf} = 0;\n"),
                    _ => format!("{any} {is_small}\n"),
                };
                if *role != Role::Result {
                    choose += &format!("{holder} {given} = {leaf}; {}", record("given"));
                }
                if *role != Role::Argument {
                    turn += &format!("{holder} {left} = {leaf}; {}", record("original"));
                    turn.extend((*role != Role::Result).then(|| format!("{leaf} = {given};\n")));
                    let are_nan = format!("{left} != {left} && {leaf} != {leaf}");
                    compare +=
                        &format!("__mutmake_same &= {left} == ({holder}){leaf} || {are_nan}; {}", record("mutant"));
                }
            }
        }
        let (arguments, original) = (arguments.join(", "), &self.function);
        format!(
            "void {entry}(void) {{\n_Bool __mutmake_small = 1, __mutmake_usual = 1, __mutmake_same = 1;\n{choose}\
             unsigned long long __mutmake_position;\n\
             __mutmake_begin(!__mutmake_small ? 2 : !__mutmake_usual, __mutmake_position);\n\
             {stores}{original}({arguments});\n{turn}\
             int __mutmake_ends = __mutmake_turn(); __CPROVER_input(\"ends\", __mutmake_ends);\n\
             {stores}{mutant}({arguments});\n{compare}__mutmake_conclude(__mutmake_same);\n}}\n"
        )
    }

    /// Nothing unless the original has finished in that run.
    pub fn example(&self, witness: &Witness) -> Option<Example> {
        let values: HashMap<&str, &Datum> = witness.inputs.iter().map(|(name, value)| (name.as_str(), value)).collect();
        let (ends, mut variables) = (!values.get("ends")?.is_zero(), self.variables.clone());
        for (index, variable) in variables.iter_mut().enumerate() {
            if values.get(&format!("null {index}")[..]).is_some_and(|it| !it.is_zero()) {
                (variable.role, variable.leaves) = (Role::Target(0), Vec::new());
            }
            for (position, leaf) in variable.leaves.iter_mut().enumerate() {
                let [first, given, original, mutant] = ["first", "given", "original", "mutant"]
                    .map(|what| values.get(&format!("{what} {index}_{position}")[..]).copied());
                let is_set = given != first && !matches!(leaf.class, Class::Pointer { .. });
                let matters = !ends && (original != given || mutant.is_some() && mutant != original);
                (leaf.given, leaf.expected) =
                    (given.filter(|_| is_set).cloned(), original.filter(|_| matters).cloned());
            }
        }
        Some(Example { function: self.function.clone(), variables, ends })
    }
}

/// A type that holds every value of a class.
fn holder_of(class: Class) -> &'static str {
    match class {
        Class::Float { .. } => "double",
        Class::Integer { bits: 64, signed: false } => "unsigned long long",
        _ => "long long",
    }
}

fn flatten(ty: &CType, path: String, leaves: &mut Vec<Leaf>) -> Result<(), &'static str> {
    match &ty.form {
        _ if leaves.len() > MOST_LEAVES => return Err("is too large"),
        Form::Number(class) => leaves.push(Leaf { path, class: *class, ..Leaf::default() }),
        Form::Pointer(_) => leaves.push(Leaf { path, class: Class::Pointer { to_object: true }, ..Leaf::default() }),
        Form::Array(element, Some(length)) => {
            (0..*length).try_for_each(|index| flatten(element, format!("{path}[{index}]"), leaves))?
        }
        Form::Array(_, None) => return Err("has no known length"),
        Form::Struct(members) => members.iter().try_for_each(|(name, member)| {
            flatten(member, if name.is_empty() { path.clone() } else { format!("{path}.{name}") }, leaves)
        })?,
        Form::Void | Form::Other => return Err("has a union, or a volatile, atomic or unusual type"),
    }
    Ok(())
}
