//! Each class operator makes the mutants that its rule in the manual names, on the example of a library.

use crate::cpp_shapes::check_against_the_reference;
use crate::project::{Project, repository};
use std::collections::BTreeSet;

/// For each operator: a part of the original, and what one of its mutants makes of that.
const RULES: [(&str, &str, &str); 30] = [
    ("IHD", "int grace_days_ = 0;", ""),
    ("IHI", "}", "public: int grace_days_{}; }"),
    ("ISD", "Item::longest_loan", "longest_loan"),
    ("ISI", "shelf", "Item::shelf"),
    ("IOD", "int Atlas::daily_fine() const { return 50; }", ""),
    (
        "IOP",
        "{ std::printf(\"deposit %d: \", deposit()); Item::describe(); }",
        "{ Item::describe(); std::printf(\"deposit %d: \", deposit()); }",
    ),
    ("IOR", "longest_loan", "Item::longest_loan"),
    ("IPC", ": Item(title)", ""),
    ("IMR", "Insured::deposit", "Item::deposit"),
    ("PVI", "const char *shelf() const", "virtual const char *shelf() const"),
    ("PCD", "static_cast<const Book *>(item)", "item"),
    ("PCI", "book", "static_cast<const Item &>(book)"),
    ("PCC", "dynamic_cast<const Atlas *>(item)", "dynamic_cast<const Film *>(item)"),
    ("PMD", "Film *film_", "Item *film_"),
    ("PPD", "const Book &book", "const Item &book"),
    ("PNC", "new Book(\"Low Tide\", 320)", "new Atlas(\"Low Tide\", 320)"),
    ("OMD", "void Till::add(int cents) { total_ += cents; }", ""),
    ("OMR", "{ total_ += cents * times; }", "{ add(cents); }"),
    ("OAN", "fees_.add(fee, days)", "fees_.add(fee)"),
    ("OAO", "fines_.add(\"late\", novel_->fine(overdue.days))", "fines_.add(novel_->fine(overdue.days), \"late\")"),
    ("MCO", "fees_", "fines_"),
    ("MCI", "atlas_", "film_"),
    ("EHC", "{ fines_.add(\"late\", novel_->fine(overdue.days)); }", "{ throw; }"),
    ("EHR", "catch (const Overdue", "} catch (const Refusal"),
    ("CTD", "this->fee", "fee"),
    ("CTI", "fee", "this->fee"),
    ("CID", ": entries_(1)", ""),
    ("CDC", "Till::Till() : entries_(1) {}", "Till::Till() = default;"),
    ("CDD", "Till::~Till() {", "Till::~Till() = default;"),
    ("CCA", "Loans::Loans(const Loans &other) { *this = other; }", "Loans::Loans(const Loans &other) = default;"),
];

fn library(operators: &str) -> Project {
    let project = Project::copy_of(&repository().join("examples/library"));
    project.replace(
        "mutmake.toml",
        "operators = [\"class\"]",
        &format!("equivalence = 'off'\noperators = [{operators}]"),
    );
    project
}

#[test]
fn every_class_operator_follows_its_rule_and_all_its_mutants_build() {
    let project = library("'class'");
    let ran = project.run();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let mutants = project.table("mutants.csv");
    assert!(mutants.iter().all(|it| it["status"] != "invalid"), "{}", project.stable_files()[0]);
    for (operator, original, replacement) in RULES {
        let mut own = mutants.iter().filter(|it| it["operator"] == operator && it["original"].contains(original));
        let is_it = |made: &String| {
            made == replacement || operator == "EHR" && made.contains(replacement) && !made.contains(original)
        };
        assert!(
            own.any(|it| is_it(&it["replacement"])),
            "no {operator} of `{original}` in:\n{}",
            project.stable_files()[0]
        );
    }
    let operators = BTreeSet::from_iter(mutants.iter().map(|it| it["operator"].as_str()));
    assert_eq!(operators, BTreeSet::from_iter(RULES.map(|rule| rule.0)));

    // Only the ninth visit describes the film, which is when the atlas's fine is shown.
    let override_gone = project.mutant("int Atlas::daily_fine() const { return 50; }", "");
    assert_eq!(project.cells("coverage.csv", &override_gone), "000000001000");
    assert_eq!(project.cells("kills.csv", &override_gone), "000000001000");
    let listed = project.mutants().into_iter().find(|it| it["id"] == override_gone["id"]).unwrap();
    let files = Vec::from_iter(listed["edits"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap()));
    assert_eq!(files, ["items.cpp", "items.hpp"]);
}

#[test]
fn those_that_change_a_body_are_switched_and_give_the_verdicts_of_plain_builds() {
    let project = library("'ISD', 'IOP', 'IMR', 'PCD', 'PCI', 'PCC', 'OMR', 'OAO', 'MCI', 'EHC', 'EHR', 'CTD', 'CTI'");
    let compiles = check_against_the_reference(&project);
    assert!(compiles < 20, "{compiles} compiles");
}

#[test]
fn a_changed_declaration_meets_even_the_tests_that_enter_none_of_its_functions() {
    let project = Project::fixture("cpp_shapes")
        .with_manifest("sources = ['size.cpp']\nsupport = ['main.cpp']\noperators = ['PVI']", "");
    let classes = "struct Base { int kind() { return 1; } };\nstruct Child : Base { int kind() { return 2; } };\n";
    project.write(
        "size.cpp",
        format!("{classes}int run(int n) {{ return n == 7 ? Base().kind() : n * int(sizeof(Base)); }}\n"),
    );
    project.run();
    let mutant = project.mutant("int kind()", "virtual int kind()");
    assert_eq!(project.cells("kills.csv", &mutant), "010", "the class has grown");
    assert_eq!(project.cells("coverage.csv", &mutant), "011", "a test that kills it, and one that calls the method");
}

#[test]
fn edits_keep_the_lines_and_lie_in_mutated_files() {
    let project = library("'class'");
    for mutant in project.mutants() {
        for edit in mutant["edits"].as_array().unwrap() {
            let [start, end] = ["start", "end"].map(|key| edit[key].as_u64().unwrap() as usize);
            let old = project.read(edit["file"].as_str().unwrap());
            assert_eq!(
                old[start..end].matches('\n').count(),
                edit["text"].as_str().unwrap().matches('\n').count(),
                "{mutant}"
            );
        }
    }
    project.replace("mutmake.toml", "\"items.hpp\", ", "");
    let mutants = project.mutants();
    assert!(mutants.iter().all(|it| it["operator"] != "IOD" && it["operator"] != "PVI"), "they would edit items.hpp");
    assert!(mutants.iter().any(|it| it["operator"] == "ISI"), "its classes are still known");
}
