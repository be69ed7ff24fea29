//! Each operator makes exactly the mutants that its rule in the manual names.

use crate::project::Project;
use std::collections::BTreeSet;

#[test]
fn each_operator_follows_its_rule() {
    let mutants = Project::fixture("operators").with_manifest("", "").mutants();
    let rules: [(&str, &str, &[&str]); 20] = [
        ("ROR", "ror", &["a <= b", "a > b", "a >= b", "a == b", "a != b", "1", "0"]),
        ("AOR", "aor", &["a - b", "a * b", "a / b", "a % b"]),
        ("AOR", "aor_float", &["a - b", "a * b", "a / b"]),
        ("LCR", "lcr", &["a || b", "a", "b"]),
        ("BOR", "bor", &["a | b", "a ^ b"]),
        ("BOR", "bor_shift", &["a >> b"]),
        ("ASR", "asr", &["a -= b", "a *= b", "a /= b", "a %= b"]),
        ("ASR", "asr_bits", &["a &= b", "a ^= b"]),
        ("INC", "inc", &["a--", "++a"]),
        ("INC", "inc_unused", &["a--"]),
        ("UOI", "uoi", &["-a", "~a", "!a", "++a", "--a"]),
        ("UOD", "uod", &["~!a", "!a", "a"]),
        ("ABS", "uoi", &["(a < 0 ? -a : a)", "(a > 0 ? -a : a)", "(a == 0 ? (__builtin_trap(), a) : a)"]),
        ("CRP", "crp", &["0", "1", "-1", "8", "6"]),
        ("CRP", "crp_unsigned", &["1u", "-1u"]),
        ("CRP", "crp_char", &["'\\0'", "'c'", "'a'"]),
        ("CRP", "crp_float", &["0.0f", "1.0f", "-1.0f", "3.5f", "1.5f"]),
        ("CRP", "crp_bool", &["false"]),
        ("NEG", "neg", &["!a", "!(a < 3)", "!a"]),
        ("SDL", "neg", &[";", ";", ";"]),
    ];
    for (operator, function, expected) in rules {
        let made = mutants.iter().filter(|it| it["operator"] == operator && it["function"] == function);
        assert_eq!(
            made.map(|it| it["replacement"].as_str().unwrap()).collect::<Vec<_>>(),
            expected,
            "{operator} in {function}"
        );
    }
}

#[test]
fn sets_and_codes_choose_operators_in_any_letter_case() {
    for (chosen, expected) in [
        ("'Sufficient'", "ABS AOR LCR ROR UOI"),
        ("'andrews'", "AOR ASR BOR CRP INC LCR NEG ROR SDL"),
        ("'ALL'", "ABS AOR ASR BOR CRP INC LCR NEG ROR SDL UOD UOI"),
        ("'uod', 'SDL', 'uod'", "SDL UOD"),
    ] {
        let mutants = Project::fixture("operators").with_manifest(&format!("operators = [{chosen}]"), "").mutants();
        let made: BTreeSet<&str> = mutants.iter().map(|it| it["operator"].as_str().unwrap()).collect();
        assert_eq!(Vec::from_iter(made).join(" "), expected);
    }
}

#[test]
fn an_id_survives_every_edit_outside_its_function_and_comments_within() {
    let project = Project::fixture("operators").with_manifest("", "");
    let ids = |function: &str| {
        Vec::from_iter(project.mutants().into_iter().filter(|it| it["function"] == function).map(|it| it["id"].clone()))
    };
    let (ror, aor) = (ids("ror"), ids("aor"));
    project.replace(
        "main.c",
        "int ror(int a, int b) { return a < b; }",
        "int added;\nint ror(int a, int b)\n{ /* why */ return a<b; }",
    );
    project.replace("main.c", "int aor(int a, int b) { return", "int aor(int a, int b) { added = a; return");
    assert_eq!(ids("ror"), ror);
    assert!(ids("aor").iter().all(|id| !aor.contains(id)), "a judgement must not carry over to edited code");
}

/// Users keep ids in their manifests, so the documented recipe for them must hold in every release.
#[test]
fn an_id_is_made_as_documented() {
    let hash = |words: &[&str]| {
        let delimited = words.iter().flat_map(|word| [&(word.len() as u64).to_le_bytes(), word.as_bytes()].concat());
        blake3::hash(&delimited.collect::<Vec<u8>>()).to_string()
    };
    let declaration = hash(&["main.c", "int", "crp", "(", "void", ")", "{", "return", "7", ";", "}"]);
    let text = hash(&[&format!("{declaration} 7 1"), "8"]);
    let mutants = Project::fixture("operators").with_manifest("", "").mutants();
    let mutant = mutants.iter().find(|it| it["function"] == "crp" && it["replacement"] == "8").unwrap();
    assert_eq!(mutant["id"], hash(&["CRP", &text])[..12]);
}
