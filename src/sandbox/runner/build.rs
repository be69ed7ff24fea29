//! Carries out a project's own build, and reports all that it did.

use super::Runner;
use crate::paths::{as_path, bytes_of};
use crate::sandbox::build::{Build, Built, Change, Started};
use crate::sandbox::protocol::{Depth, Ending, Place, ROOT_BY_FD};
use crate::sandbox::recorder::{Recorded, Recorder};
use bstr::ByteSlice;
use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

impl Runner<'_> {
    /// Nothing if the kernel lacks a means that it takes.
    pub fn build(&mut self, build: &Build) -> io::Result<Option<Built>> {
        let Some(tracer) = &self.tracer else { return Ok(None) };
        tracer.record_commands();
        let now = SystemTime::now();
        for (paths, age) in build.touched.iter().rev().zip(1..) {
            for path in paths {
                File::open(self.scratch.tree.join(as_path(path)))?.set_modified(now - Duration::from_secs(age))?;
            }
        }
        let mut failure = None;
        for (index, launch) in build.launches.iter().enumerate() {
            let ending = self.run_process(launch, build.limits, None)?.ending;
            let printed = [self.stdout.take(true)?.bytes, self.stderr.take(true)?.bytes].concat();
            if ending != Ending::Exit(0) {
                failure = Some((index, ending, printed.into()));
                break;
            }
        }
        let recorder = self.tracer.as_ref().and_then(|tracer| tracer.take().recorder);
        let Recorder { commands, written, .. } = recorder.unwrap_or_default();
        let in_tree = written.iter().flat_map(|path| self.scratch.accesses(path, Depth::Presence));
        let in_tree = in_tree.filter(|it| it.place == Place::Tree).map(|it| it.path).collect();
        let trespasses: BTreeSet<_> = written.into_iter().filter(|path| self.scratch.is_off_limits(path)).collect();
        let built = Built {
            commands: commands.into_iter().map(|command| self.started(command)).collect(),
            changes: if failure.is_none() { self.scratch.changes()? } else { Vec::new() },
            written: in_tree,
            trespasses: trespasses.into_iter().map(bytes_of).collect(),
            failure,
        };
        self.scratch.restore()?;
        Ok(Some(if self.scratch.is_private() { built } else { self.for_any_warden(built) }))
    }

    fn for_any_warden(&self, mut built: Built) -> Built {
        let root = bytes_of(&self.scratch.root);
        let commands =
            built.commands.iter_mut().flat_map(|it| [&mut it.program, &mut it.cwd].into_iter().chain(&mut it.args));
        let texts = built.changes.iter_mut().filter_map(|(_, change)| match change {
            Change::File { content: text, .. } | Change::Link(text) => (!text.contains(&0)).then_some(text),
            _ => None,
        });
        commands.chain(texts).for_each(|text| *text = text.replace(&root, ROOT_BY_FD).into());
        built
    }

    fn started(&self, Recorded { parent, program, cwd, args, paths }: Recorded) -> Started {
        // The links that the build has made are in no snapshot yet.
        let with_real = |(path, depth): (PathBuf, Depth)| {
            let real =
                Some(&path).filter(|path| path.starts_with(&self.scratch.tree)).and_then(|it| it.canonicalize().ok());
            real.into_iter().chain([path]).flat_map(move |path| self.scratch.accesses(&path, depth))
        };
        let accesses = Vec::from_iter(BTreeSet::from_iter(paths.into_iter().flat_map(with_real)));
        Started { parent, program: bytes_of(program), cwd: bytes_of(cwd), args, accesses }
    }
}
