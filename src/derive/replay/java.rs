//! A case in Java: a call of JBMC's entry with the arguments that it chose.

use super::{Case, Named, Script, comment};
use crate::model::{Datum, Method, Witness};
use bstr::BString;
use std::sync::Arc;

/// `harness` is the entry's file, unless that is the subject's own. The error says why there is no case.
pub fn case_in_java(method: &Method, witness: &Witness, harness: Option<BString>) -> Result<Case, String> {
    let (package, class) = method.class.rsplit_once('/').unwrap_or(("", &method.class));
    let (name, class) = (&method.name, class.replace('$', "."));
    let given = witness.inputs.iter().filter(|(name, _)| name != "this").map(|(_, value)| value);
    let arguments = Vec::from_iter(method.parameters.iter().zip(given).filter_map(|(ty, value)| literal(ty, value)));
    if arguments.len() != method.parameters.len() {
        return Err(format!("`{name}` takes an object; write a harness that makes it from numbers"));
    }
    let (arguments, receiver) =
        (arguments.join(", "), if method.is_static { class.clone() } else { format!("new {class}()") });
    let statements = match name.as_str() {
        "<init>" => vec![format!("new {class}({arguments});")],
        _ if !method.is_private => vec![format!("{receiver}.{name}({arguments});")],
        _ => vec![
            format!(
                "java.lang.reflect.Method entry = {class}.class.getDeclaredMethod(\"{name}\"{});",
                String::from_iter(method.parameters.iter().map(|it| format!(", {}.class", type_named(it))))
            ),
            "entry.setAccessible(true);".to_owned(),
            format!(
                "entry.invoke({}, new Object[] {{{arguments}}});",
                if method.is_static { "null" } else { &receiver }
            ),
        ],
    };
    let script = Script { stem: "DerivedTests".to_owned(), head: package.replace('/', ".").into(), is_java: true };
    Ok(Case { script: Arc::new(script), function: name.replace(['<', '>'], ""), statements, needs: harness })
}

pub fn file(script: &Script, class: &str, cases: &Named) -> Vec<u8> {
    let mut text = if script.head.is_empty() { String::new() } else { format!("package {};\n", script.head) };
    text += "\n/** Inputs that JBMC chose. Run it with -ea: `--list` prints the cases, and any other argument runs one. */\n";
    text += &format!("public final class {class} {{\n");
    for (name, candidate) in cases {
        let statements = String::from_iter(candidate.case.statements.iter().map(|it| format!("        {it}\n")));
        text += &comment(&candidate.remarks, "    ");
        text += &format!("    static void {name}() throws Throwable {{\n{statements}    }}\n\n");
    }
    text += "    public static void main(String[] arguments) throws Throwable {\n";
    text += "        for (String argument : arguments) {\n            switch (argument) {\n";
    text.extend(cases.iter().map(|(name, _)| format!("                case \"{name}\": {name}(); break;\n")));
    text += "                case \"--list\":\n";
    text.extend(cases.iter().map(|(name, _)| format!("                    System.out.println(\"{name}\");\n")));
    text += "                    break;\n                default: throw new IllegalArgumentException(argument);\n";
    (text + "            }\n        }\n    }\n}\n").into()
}

fn type_named(descriptor: &str) -> String {
    const PRIMITIVES: [&str; 6] = ["byte", "char", "double", "float", "int", "short"];
    match descriptor.split_at_checked(1).unwrap_or_default() {
        ("[", element) => type_named(element) + "[]",
        ("L", class) => class.trim_end_matches(';').replace(['/', '$'], "."),
        ("J", _) => "long".to_owned(),
        ("Z", _) => "boolean".to_owned(),
        (letter, _) => String::from_iter(PRIMITIVES.into_iter().find(|it| it.starts_with(&letter.to_lowercase()))),
    }
}

/// Nothing for an object.
fn literal(descriptor: &str, datum: &Datum) -> Option<String> {
    let (ty, class) = (type_named(descriptor), if descriptor == "F" { "Float" } else { "Double" });
    Some(match (descriptor, datum) {
        (_, Datum::Null) => format!("({ty}) null"),
        ("Z", Datum::Integer(value)) => (*value != 0).to_string(),
        ("I", Datum::Integer(value)) => value.to_string(),
        ("J", Datum::Integer(value)) => format!("{value}L"),
        (_, Datum::Integer(value)) => format!("({ty}) {value}"),
        (_, Datum::Float(value)) if value.is_nan() => format!("{class}.NaN"),
        (_, Datum::Float(value)) if value.is_infinite() => {
            format!("{class}.{}_INFINITY", if *value < 0.0 { "NEGATIVE" } else { "POSITIVE" })
        }
        ("F", Datum::Float(value)) => format!("{:?}f", *value as f32),
        (_, Datum::Float(value)) => format!("{value:?}"),
        (_, Datum::Pointer(array)) => {
            let element = descriptor.strip_prefix('[')?;
            let elements = elements_of(array)?.iter().map(|it| literal(element, it)).collect::<Option<Vec<_>>>()?;
            format!("new {ty} {{{}}}", elements.join(", "))
        }
        _ => return None,
    })
}

fn elements_of(array: &Datum) -> Option<&[Datum]> {
    let Datum::Record(members) = array else { return None };
    let member = |wanted: &str| members.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
    match (member("length")?, member("data")?) {
        (Datum::Integer(0), _) => Some(&[]),
        (Datum::Integer(length), Datum::Pointer(data)) => match &**data {
            Datum::Array(elements) => elements.get(..usize::try_from(*length).ok()?),
            _ => None,
        },
        _ => None,
    }
}
