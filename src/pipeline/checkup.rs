//! Checks that this machine has what a study needs.

use super::class_path::find_jdk;
use crate::compile::java::Jdk;
use crate::error::{Doing, Result};
use crate::manifest::Experiment;
use crate::paths::bytes_of;
use crate::sandbox::{Job, Means, Sandbox, Setup, Sockets};
use crate::{suite, toolchain};
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Studies run, with less than all that mutmake offers.
    Limited,
    Missing,
}

#[derive(PartialEq, Serialize)]
pub struct Check {
    pub name: String,
    pub health: Health,
    pub detail: String,
}

/// Without an experiment it checks what the default settings need.
pub fn check_machine(experiment: Option<&Experiment>) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |name: &str, otherwise: Health, found: Result<String, String>| {
        let check = Check {
            name: name.to_owned(),
            health: if found.is_ok() { Health::Ok } else { otherwise },
            detail: found.unwrap_or_else(|problem| problem),
        };
        if !checks.contains(&check) {
            checks.push(check);
        }
    };
    let located = |found: Result<std::path::PathBuf>| {
        found.map(|path| path.display().to_string()).map_err(|error| error.to_string())
    };
    let here = Path::new(".");
    if experiment.is_none() {
        add("compiler", Health::Missing, located(toolchain::require_program("compiler", "cc", here)));
        let jdk = toolchain::require_program("compiler", "javac", here).and_then(|javac| Jdk::home_of(&javac));
        add("JDK (optional, for Java)", Health::Limited, located(jdk));
        for checker in ["cbmc", "jbmc", "frama-c", "spin"] {
            add(
                &format!("{checker} (optional)"),
                Health::Limited,
                located(toolchain::require_program("checker", checker, here)),
            );
        }
    }
    for subject in experiment.iter().flat_map(|experiment| &experiment.subjects) {
        let compiler = toolchain::require_program("compiler", &subject.compiler, &subject.dir);
        add("compiler", Health::Missing, located(compiler.clone()));
        if let (Some(java), Ok(javac)) = (&subject.java, compiler) {
            add("JDK and class path", Health::Missing, located(find_jdk(subject, java, &javac).map(|jdk| jdk.home)));
        }
        super::own_build::tools(subject)
            .filter_map(Result::transpose)
            .for_each(|tool| add("build tool", Health::Missing, located(tool)));
        suite::tools(subject).for_each(|tool| add("test command", Health::Missing, located(tool)));
        super::bench::checkers(subject, &subject.properties)
            .for_each(|tool| add("checker", Health::Missing, located(tool)));
    }
    if experiment.is_none_or(|it| it.subjects.iter().any(|subject| subject.java.is_none())) {
        add("libclang", Health::Missing, located(toolchain::libclang().map(|library| library.path().to_owned())));
        add(
            "valgrind (optional, for `audit`)",
            Health::Limited,
            located(toolchain::require_program("tool", "valgrind", here)),
        );
    }
    match means().map(|means| means.gaps()) {
        Ok(gaps) if gaps.is_empty() => {
            add("containment", Health::Ok, Ok("namespaces, Landlock and seccomp, with tracing".to_owned()))
        }
        Ok(gaps) => gaps.iter().for_each(|gap| add("containment", Health::Limited, Err(gap.to_string()))),
        Err(error) => add("containment", Health::Missing, Err(error.to_string())),
    }
    checks
}

fn means() -> Result<Means> {
    let empty = tempfile::tempdir().doing(|| "make a temporary folder")?;
    let sandbox = Sandbox::new(Setup {
        tree: bytes_of(empty.path()),
        programs: bytes_of(empty.path()),
        visible: Vec::new(),
        sockets: Sockets::None,
    });
    sandbox.run(&Job::default())?;
    Ok(sandbox.means().expect("a job has run"))
}
