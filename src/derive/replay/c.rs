//! The text of a test file in C, and of values in it.

use super::{HEADER, Named, Script, Setting, comment};
use crate::model::Datum;
use crate::paths::relative;
use bstr::BString;

const WIDTH: usize = 100;

pub fn file(script: &Script, setting: Setting, cases: &Named) -> Vec<u8> {
    let mut text = String::new();
    for (name, candidate) in cases {
        let statements = String::from_iter(candidate.case.statements.iter().map(|it| format!("    {it}\n")));
        text += &format!("\n{}static void {name}(void)\n{{\n{statements}}}\n", comment(&candidate.remarks, ""));
    }
    if setting == Setting::Address {
        text += "\n/* A case need not free what it allocates. */\n";
        text += "const char *__asan_default_options(void)\n{\n    return \"detect_leaks=0\";\n}\n";
    }
    text += "\nstatic const struct replay_case replay_cases[] = {\n";
    text.extend(cases.iter().map(|(name, _)| format!("    {{\"{name}\", {name}}},\n")));
    text += "    {0, 0},\n};\n\nint main(int argc, char **argv)\n{\n    return replay_main(replay_cases, argv);\n}\n";
    [format!("#include \"{HEADER}\"\n\n").as_bytes(), &script.head, text.as_bytes()].concat()
}

/// Some code, in which the subject's `main` has another name.
pub fn without_main(code: &[u8]) -> BString {
    [b"#define main program_main\n", code.trim_ascii_end(), b"\n#undef main\n"].concat().into()
}

/// Both paths are from the subject's `dir`.
pub fn inclusion(folder: &[u8], file: &[u8]) -> Vec<u8> {
    [b"#include \"", &relative(folder, file)[..], b"\""].concat()
}

/// As it would initialise a variable. What is left out is zero.
pub fn literal(datum: &Datum) -> String {
    match datum {
        Datum::Integer(value) if *value == i64::MIN.into() => format!("({} - 1)", value + 1),
        Datum::Integer(value) if *value > i64::MAX.into() => format!("{value}u"),
        Datum::Integer(value) => value.to_string(),
        Datum::Float(value) if value.is_nan() => "__builtin_nan(\"\")".to_owned(),
        Datum::Float(value) if value.is_infinite() => format!("{}__builtin_inf()", if *value < 0.0 { "-" } else { "" }),
        Datum::Float(value) => format!("{value:?}"),
        Datum::Array(_) | Datum::Record(_) if datum.is_zero() => "{0}".to_owned(),
        Datum::Array(elements) => format!("{{{}}}", list(elements)),
        Datum::Record(members) => format!("{{{}}}", designated(members).join(", ")),
        Datum::Null | Datum::Pointer(_) | Datum::Unknown => "0".to_owned(),
    }
}

/// Parted by commas, without the zeros at the end, and on several lines if it is long.
pub fn list(values: &[Datum]) -> String {
    let length = values.iter().rposition(|it| !it.is_zero()).map_or(1, |last| last + 1);
    let (mut text, mut line_start) = (String::new(), 0);
    for value in values.iter().take(length).map(literal) {
        if text.len() - line_start + value.len() > WIDTH && !text.is_empty() {
            line_start = text.len();
            text += ",\n        ";
        } else if !text.is_empty() {
            text += ", ";
        }
        text += &value;
    }
    text
}

fn designated(members: &[(String, Datum)]) -> Vec<String> {
    let member = |(name, value): &(String, Datum)| match value {
        Datum::Record(inner) if name.is_empty() => designated(inner),
        _ => vec![format!(".{name} = {}", literal(value))],
    };
    members.iter().filter(|(_, value)| !value.is_zero()).flat_map(member).collect()
}
