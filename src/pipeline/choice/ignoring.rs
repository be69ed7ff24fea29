//! The mutants that `exclude` or a comment sets aside.

use super::comments::{self, Ignored};
use super::lines::Lines;
use crate::manifest::{files_matching, functions_matching};
use crate::model::Mutant;
use crate::pipeline::bench::Bench;
use crate::syntax::SourceFile;
use bstr::BString;
use std::collections::{HashMap, HashSet};

type NameTest = Box<dyn Fn(&str) -> bool>;

pub struct Ignoring<'a> {
    files: HashSet<&'a BString>,
    functions: Vec<NameTest>,
    by_comments: HashMap<&'a BString, Vec<Ignored>>,
    lines: &'a Lines<'a>,
}

impl<'a> Ignoring<'a> {
    /// Warns of what is likely to be a slip.
    pub fn read(bench: &Bench, files: &'a [SourceFile], lines: &'a Lines<'a>) -> Ignoring<'a> {
        let (exclude, paths) = (&bench.subject.exclude, || files.iter().map(|file| &file.path));
        for (_, glob) in &exclude.files {
            let matches = files_matching(&[(true, glob.clone())]);
            if !paths().any(|path| matches(path)) {
                bench.warn(format!("`{glob}` in `exclude` matches none of the mutated files"));
            }
        }
        let function = |glob: &String| {
            let matches = functions_matching(glob);
            if !files.iter().flat_map(|file| &file.declarations).any(|tree| matches(&tree.name)) {
                bench.warn(format!("`{glob}` in `exclude_functions` matches no function of the mutated files"));
            }
            Box::new(matches) as NameTest
        };
        let comments = |file: &'a SourceFile| {
            let complain =
                |line, why| bench.warn(format!("{}:{line}: this `mutmake:` comment has no effect: {why}", file.path));
            (&file.path, comments::read(file, lines, &bench.subject.users_operators, complain))
        };
        let is_excluded = files_matching(&exclude.files);
        Ignoring {
            files: paths().filter(|path| is_excluded(path)).collect(),
            functions: exclude.functions.iter().map(function).collect(),
            by_comments: files.iter().map(comments).collect(),
            lines,
        }
    }

    pub fn covers(&self, mutant: &Mutant) -> bool {
        let is_commented = |(file, line): (&BString, usize)| {
            let is_meant = |it: &Ignored| it.operators.is_empty() || it.operators.contains(&mutant.operator);
            self.by_comments.get(file).is_some_and(|all| all.iter().any(|it| it.lines.contains(&line) && is_meant(it)))
        };
        self.files.contains(&mutant.file)
            || self.functions.iter().any(|matches| matches(&mutant.function))
            || self.lines.of_mutant(mutant).any(is_commented)
    }
}
