//! A case that calls one function on an input, and checks what the original does there.

use super::c::{inclusion, literal, without_main};
use super::{Case, Script, stem_of};
use crate::model::Datum;
use crate::syntax::Class;
use crate::verify::cbmc::miter::{Example, Leaf, Role, Variable};
use bstr::BString;
use std::sync::Arc;

/// It includes the function's `unit`, to get at what is static there.
pub fn case_of_example(example: &Example, unit: &BString, folder: &BString) -> Case {
    let Example { function, variables, ends } = example;
    let (mut declarations, mut settings, mut arguments, mut checks) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut receiver = String::new();
    for (position, variable @ Variable { ty, role, leaves, .. }) in variables.iter().enumerate() {
        let is_taken = variable.name == *function
            || variables.iter().enumerate().any(|(other, it)| other != position && it.name == variable.name);
        let name = if is_taken && *role != Role::Global {
            format!("{}_{position}", variable.name)
        } else {
            variable.name.clone()
        };
        let place =
            |leaf: &Leaf| format!("{name}{}", if *role == Role::Target(1) { &leaf.path[3..] } else { &leaf.path });
        let zero = if leaves.iter().all(|leaf| place(leaf) == name) { "0" } else { "{0}" };
        match (role, &leaves[..]) {
            (Role::Argument, [Leaf { path, given: Some(value), class, .. }]) if path.is_empty() => {
                // Without a prototype, nothing would convert it.
                let is_int = matches!(
                    class,
                    Class::Integer { bits: ..=32, .. } | Class::Enum | Class::Bool | Class::Float { .. }
                );
                arguments.push(if is_int { literal(value) } else { format!("({ty}){}", literal(value)) });
                continue;
            }
            (Role::Target(0), _) => arguments.push("(void *)0".to_owned()),
            (Role::Argument | Role::Target(1), _) => {
                declarations.push(format!("{ty} {name} = {zero};"));
                arguments.push(if *role == Role::Argument { name.clone() } else { format!("&{name}") });
            }
            (Role::Target(length), _) => {
                declarations.push(format!("{ty} {name}[{length}] = {{0}};"));
                arguments.push(name.clone());
            }
            (Role::Result, _) if !ends => {
                receiver =
                    if ty.contains('(') { format!("__typeof__({ty}) {name} = ") } else { format!("{ty} {name} = ") }
            }
            (Role::Global | Role::Result, _) => {}
        }
        for leaf in leaves {
            let given = leaf.given.as_ref().filter(|it| *role == Role::Global || !it.is_zero());
            settings.extend(given.map(|value| format!("{} = {};", place(leaf), literal(value))));
            checks.extend(
                leaf.expected.as_ref().map(|value| format!("REPLAY_EXPECT({});", condition(&place(leaf), leaf, value))),
            );
        }
    }
    let called = if function == "main" { "program_main" } else { function };
    let call = format!("{}{called}({});", receiver.replace("* ", "*"), arguments.join(", "));
    let script = Script {
        stem: format!("{}_cases", stem_of(unit)),
        head: without_main(&inclusion(folder, unit)),
        is_java: false,
    };
    let statements = [declarations, settings, vec![call], checks].concat();
    Case { script: Arc::new(script), function: function.clone(), statements, needs: None }
}

fn condition(place: &str, leaf: &Leaf, value: &Datum) -> String {
    match (leaf.class, value) {
        (Class::Pointer { .. }, _) => format!("{place} {} 0", if value.is_zero() { "==" } else { "!=" }),
        (_, Datum::Float(value)) if value.is_nan() => format!("{place} != {place}"),
        _ => format!("{place} == {}", literal(value)),
    }
}
