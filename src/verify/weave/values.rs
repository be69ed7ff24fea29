//! The C that makes a function report its arguments and its result.

use crate::syntax::Class;
use crate::syntax::outline::Signature;
use crate::verify::values::{Sort, sort_of};

const RESULT: &str = "__mutmake_result";

pub fn declarations(signature: &Signature) -> String {
    let result = type_of(signature.result).map_or_else(String::new, |ty| format!("__extension__ {ty} {RESULT}; "));
    format!("{result}struct __mutmake_value __mutmake_kept[{}]; ", signature.parameters.len() + 1)
}

/// An expression, as are those below.
pub fn at_entry(signature: &Signature, call: u32) -> String {
    let arguments = signature.parameters.iter().zip(1..).map(|((name, class), at)| keep(at, name, *class));
    format!("{}, {}{}", keep(0, "", Class::Other), String::from_iter(arguments.map(|it| it + ", ")), report(call))
}

/// Without a result.
pub fn at_return(call: u32) -> String {
    report(call + 1)
}

/// What goes before and after the value of a `return`, if that can be reported. `leave` ends the function.
pub fn around_result(signature: &Signature, leave: &str) -> Option<(String, String)> {
    let cast = if sort_of(signature.result)? == Sort::Pointer { "(void *)" } else { "" };
    Some((format!("({RESULT} = {cast}("), format!("), {}, {leave}, {RESULT})", keep(0, RESULT, signature.result))))
}

fn report(event: u32) -> String {
    format!("__mutmake_values({event}, __mutmake_kept)")
}

fn keep(position: usize, name: &str, class: Class) -> String {
    let value = format!("__mutmake_kept[{position}]");
    match sort_of(class).filter(|_| !name.is_empty()) {
        Some(Sort::Number) => format!("{value}.sign = -({name} < 0), {value}.bits = {name}"),
        Some(Sort::Pointer) => format!("{value}.sign = 0, {value}.bits = {name} != 0"),
        None => format!("{value}.sign = 1"),
    }
}

/// One to which a value converts as it does to the function's result.
fn type_of(class: Class) -> Option<String> {
    Some(match (sort_of(class)?, class) {
        (Sort::Pointer, _) => "void *".to_owned(),
        (_, Class::Bool) => "_Bool".to_owned(),
        (_, Class::Integer { bits, signed }) => {
            let size = match bits {
                ..=8 => "char",
                9..=16 => "short",
                17..=32 => "int",
                _ => "long long",
            };
            format!("{} {size}", if signed { "signed" } else { "unsigned" })
        }
        _ => "long long".to_owned(),
    })
}
