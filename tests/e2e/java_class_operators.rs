//! The class operators, and users' own, on Java.

use crate::project::Project;
use crate::users_operators::define;
use serde_json::Value;
use std::process::Command;

/// All the mutants of the fixture: the operator, the original and its replacement.
const MUTANTS: [(&str, &str, &str); 41] = [
    ("IHD", "int shelf = 2;", ""),
    ("IHI", "}", "public int loans; }"),
    ("ISD", "super.days", "days"),
    ("ISD", "super.note", "note"),
    ("ISD", "Insured.super.deposit", "deposit"),
    ("ISI", "this.shelf", "super.shelf"),
    // Not of `Film.deposit`: javac refuses a class that inherits two defaults.
    ("IOD", "@Override int days(int weeks) { return super.days(weeks) + this.shelf + loans++; }", ""),
    ("IOD", "@Override void note(StringBuilder text) { text.append(pages); super.note(text); }", ""),
    ("IOP", "{ text.append(pages); super.note(text); }", "{ super.note(text); text.append(pages); }"),
    ("IOR", "days", "daysRenamed"),
    ("IPC", "super(title);", ""),
    ("IPC", "super(title);", ""),
    ("IMR", "Insured.super.deposit", "Rated.super.deposit"),
    ("PCD", "(Item) book", "book"),
    ("PCD", "(Book) item", "item"),
    ("PCI", "book", "((Item) book)"),
    ("PCI", "book", "((Item) book)"),
    ("PCC", "item instanceof Film", "item instanceof Book"),
    ("PCC", "(Book) item", "(Film) item"),
    (
        "PMD",
        "private final Book book = new Book(\"Low Tide\", 320);",
        "private final Item book = new Book(\"Low Tide\", 320);",
    ),
    ("PPD", "Book book", "Item book"),
    ("PNC", "new Item(\"Atlas\")", "new Film(\"Atlas\")"),
    ("OMD", "void add(int cents) { total += cents; }", ""),
    ("OMR", "{ total += reason.length() * cents; }", "{ add(cents); }"),
    ("OMR", "{ total += reason.length() + cents; }", "{ add(cents); }"),
    ("OAN", "super(title)", "super()"),
    ("OAN", "super(title)", "super()"),
    ("OAN", "new Item(\"Atlas\")", "new Item()"),
    ("OAN", "fees.add(\"loan\", Integer.parseInt(code))", "fees.add(Integer.parseInt(code))"),
    ("OAO", "fees.add(\"loan\", Integer.parseInt(code))", "fees.add(Integer.parseInt(code), \"loan\")"),
    ("MCO", "fees", "fines"),
    ("MCI", "book", "film"),
    // The checked exception has nowhere else to go.
    ("EHC", "{ fees.total = book.shelf + film.deposit(); }", "{ throw wrong; }"),
    (
        "EHR",
        "try { fees.add(\"loan\", Integer.parseInt(code)); } \
         catch (NumberFormatException wrong) { fees.total = book.shelf + film.deposit(); }",
        "{ fees.add(\"loan\", Integer.parseInt(code)); }",
    ),
    // Not of `title`, which is final.
    ("CTD", "this.pages", "pages"),
    ("CTI", "pages", "this.pages"),
    ("CID", "this.pages = pages;", ";"),
    ("CID", "total = 5;", ";"),
    ("CID", "int shelf = 1;", "int shelf;"),
    ("CID", "int shelf = 2;", "int shelf;"),
    ("CDC", "Till() { total = 5; }", "Till() {}"),
];

/// Each mutant gets a copy of `library` in a package of its own, so that one run of javac does for all.
fn compile_with_plain_javac(project: &Project, mutants: &[Value]) {
    let (copies, mut javac) = (Project::empty(), Command::new("javac"));
    let names = std::fs::read_dir(project.path("library")).unwrap();
    let files = Vec::from_iter(names.map(|it| format!("library/{}", it.unwrap().file_name().display())));
    for mutant in mutants {
        let package = format!("mutant{}", mutant["id"].as_str().unwrap());
        for file in &files {
            let mut text = project.read(file);
            for edit in mutant["edits"].as_array().unwrap().iter().rev().filter(|it| it["file"] == **file) {
                let [start, end] = ["start", "end"].map(|key| edit[key].as_u64().unwrap() as usize);
                text.replace_range(start..end, edit["text"].as_str().unwrap());
            }
            assert_eq!(text.lines().count(), project.read(file).lines().count(), "{mutant}");
            let copy = format!("{package}/{file}");
            copies.write(&copy, text.replace("package library;", &format!("package {package};")));
            javac.arg(copy);
        }
    }
    let compiled = javac.args(["-J-XX:TieredStopAtLevel=1", "-proc:none"]).current_dir(&copies.dir).output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
}

#[test]
fn every_class_operator_follows_its_rule_and_all_its_mutants_build() {
    let project = Project::fixture("java_classes");
    let mutants = project.mutants();
    fn described(mutant: &Value) -> (&str, &str, &str) {
        ["operator", "original", "replacement"].map(|key| mutant[key].as_str().unwrap()).into()
    }
    let (mut made, mut expected) = (Vec::from_iter(mutants.iter().map(described)), MUTANTS);
    made.sort_unstable();
    expected.sort_unstable();
    assert_eq!(made, expected);
    compile_with_plain_javac(&project, &mutants);

    project.replace("mutmake.toml", "\"class\"", "'IOR', 'ISI', 'EHR'");
    project.run();
    for (original, replacement, kills) in
        [("days", "daysRenamed", "11"), ("this.shelf", "super.shelf", "11"), (MUTANTS[33].1, MUTANTS[33].2, "01")]
    {
        assert_eq!(project.cells("kills.csv", &project.mutant(original, replacement)), kills, "{original}");
    }
}

#[test]
fn users_operators_know_javas_tokens_and_statements() {
    let rules: [(&str, &str, &str, &[&str]); 13] = [
        ("$a >>> $b", "$a >> $b", "a = a + b >>> 2; a = a >> 1;", &["a + b >> 2"]),
        ("$a >>>= $b", "$a >>>= $b + 1", "switch (a) { case 1: a >>>= b; }", &["a >>>= b + 1"]),
        ("f($x)", "$x >>> 1", "a = f(a | b) + 1;", &["((a | b) >>> 1)"]),
        ("$x instanceof String", "$x == null", "if (!(o instanceof String)) a++;", &["o == null"]),
        ("$x == null", "$x instanceof String", "if (o == null && a > 0) a++;", &["o instanceof String"]),
        ("Math::abs", "x -> -x", "g(Math::abs);", &["x -> -x"]),
        ("g($f);", "g(x -> 0);", "g(x -> x + 1); g(Math::abs);", &["g(x -> 0);", "g(x -> 0);"]),
        ("x -> $e", "x -> $e * 2", "g(x -> x + 1);", &["x -> (x + 1) * 2"]),
        ("f($x)", "-$x", "o = (Integer) f(a);", &["(-a)"]),
        ("f($x)", "Integer.MAX_VALUE", "a = 2 * f(a);", &["Integer.MAX_VALUE"]),
        ("f($x);", "return $x;", "switch (a) { case 1 -> f(b); default -> a++; }", &["{ return b; }"]),
        ("synchronized ($m) { $x++; }", "$x++;", "synchronized (o) { a++; }", &["a++;"]),
        ("try { f($x); } finally { $y++; }", "f($x); $y++;", "try { f(a); } finally { b++; }", &["{ f(a); b++; }"]),
    ];
    let project = Project::empty().with_subject("sources = ['library/*.java']");
    let mut source = "package library;\nclass Cases {\nint f(int n) { return n; }\n".to_owned();
    source += "void g(java.util.function.IntUnaryOperator f) {}\n";
    for (number, (pattern, replacement, body, _)) in rules.iter().enumerate() {
        source += &format!("int case{number}(int a, int b, Object o) {{ {body} return a; }}\n");
        define(&project, &format!("case{number}"), pattern, &[replacement]);
    }
    project.write("library/Cases.java", source + "}\n");
    let mut mutants = project.mutants();
    mutants.retain(|it| it["function"] == format!("library.Cases.{}", it["operator"].as_str().unwrap()));
    for (number, (pattern, replacement, _, expected)) in rules.iter().enumerate() {
        let own = mutants.iter().filter(|it| it["operator"] == format!("case{number}"));
        let texts = Vec::from_iter(own.map(|it| it["edits"][0]["text"].as_str().unwrap()));
        assert_eq!(texts, *expected, "{pattern} to {replacement}");
    }
    compile_with_plain_javac(&project, &mutants);
}
