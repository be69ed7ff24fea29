//! What makes a framework run only some of a suite's tests, as its users would type it.

use super::framework::Runner;
use super::{Test, as_line, ctest, junit, shown_program};
use crate::manifest::{Framework, Subject, Suite};
use crate::store::Inputs;
use bstr::BString;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Serialize)]
pub struct Filter {
    /// A test program's name, or a tool and its goal.
    pub command: String,
    pub arguments: Vec<String>,
}

impl Filter {
    /// For `kept`, among `all` of the suite's tests. cmocka and Unity have none.
    pub fn all_for(subject: &Subject, suite: &Suite, kept: &[&Test], all: &[&Test], inputs: &Inputs) -> Vec<Filter> {
        let filter = |command: &str, arguments| Filter { command: command.to_owned(), arguments };
        match suite.framework() {
            None | Some(Framework::Cmocka | Framework::Unity) => Vec::new(),
            Some(Framework::Ctest) => {
                let names = Vec::from_iter(kept.iter().map(|it| ctest::escaped(it.name())));
                vec![filter("ctest", vec!["-R".to_owned(), format!("^({})$", names.join("|"))])]
            }
            Some(Framework::Junit) => {
                let mut classes: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
                for (class, method) in kept.iter().filter_map(|it| junit::class_and_method(it)) {
                    classes.entry(class).or_default().insert(method);
                }
                let of_maven = |(class, methods): (_, &BTreeSet<String>)| {
                    format!("{class}#{}", Vec::from_iter(methods.iter().map(String::as_str)).join("+"))
                };
                let methods = classes.iter().flat_map(|(class, all)| all.iter().map(move |it| format!("{class}.{it}")));
                vec![
                    filter(
                        "mvn test",
                        vec![format!("-Dtest={}", Vec::from_iter(classes.iter().map(of_maven)).join(","))],
                    ),
                    filter("gradle test", methods.flat_map(|method| ["--tests".to_owned(), method]).collect()),
                ]
            }
            Some(framework) => {
                let of_program = |program: &BString| {
                    let [kept, all] = [kept, all].map(|tests| {
                        let own = tests.iter().filter(|it| it.program.as_ref() == Some(program));
                        Vec::from_iter(own.filter_map(|it| it.case.as_deref()))
                    });
                    let arguments = Runner::new(subject, suite, framework, program, inputs).filter(&kept, &all);
                    filter(&shown_program(program, &inputs.snapshot).to_string(), arguments)
                };
                BTreeSet::from_iter(kept.iter().flat_map(|it| &it.program)).into_iter().map(of_program).collect()
            }
        }
    }

    pub fn line(&self) -> String {
        format!("{} {}", self.command, as_line(&self.arguments))
    }
}
