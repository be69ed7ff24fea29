//! Carries out a sweep: starts each program once, and sorts out what its runs looked up.

use super::Runner;
use crate::paths::{as_path, bytes_of};
use crate::sandbox::plan::{Placed, Plan};
use crate::sandbox::protocol::{Depth, Job, Launch, Limits};
use crate::sandbox::sweep::{End, Pass, Stay, Sweep, Swept};
use crate::sandbox::tracer::Trace;
use bstr::ByteSlice;
use std::io;
use std::time::Duration;

/// Symbols are bound once and not in every run; and the kernel keeps no data in the program's memory.
const LOADER_SETTINGS: [(&str, &str); 2] = [("LD_BIND_NOW", "1"), ("GLIBC_TUNABLES", "glibc.pthread.rseq=0")];
/// For the runtime's own use. It holds each run to the limit itself.
const SPARE_MEMORY: u64 = 2 << 30;

/// What the runs have looked up so far.
struct Seen {
    by_visit: Vec<Trace>,
    by_all: Trace,
}

impl Runner<'_> {
    pub fn sweep(&mut self, sweep: &Sweep) -> io::Result<Swept> {
        let placed = sweep.visits.iter().map(|visit| {
            let args = visit.launch.args.iter().map(|arg| bytes_of(self.scratch.expand(arg.as_bstr()))).collect();
            Ok(Placed { visit, args, stdin: self.ready_stdin(&visit.launch)? })
        });
        let flags = sweep.passes.iter().map(|pass| pass.flags).max().unwrap_or(0);
        let mut plan = Plan::new(placed, flags, sweep.limits)?;
        let by_visit = sweep.visits.iter().map(|_| Trace::default()).collect();
        let mut seen = Seen { by_visit, by_all: Trace::default() };
        let stays = sweep.passes.iter().map(|pass| self.pass(sweep, pass, &mut plan, &mut seen));
        let stays = stays.collect::<io::Result<_>>()?;
        let accesses = |(visit, seen): (&crate::sandbox::Visit, Trace)| self.accesses(seen, Some(&visit.launch));
        Ok(Swept {
            stays,
            accesses: sweep.visits.iter().zip(seen.by_visit).map(accesses).collect(),
            common_accesses: self.accesses(seen.by_all, None),
        })
    }

    fn pass(&mut self, sweep: &Sweep, pass: &Pass, plan: &mut Plan, seen: &mut Seen) -> io::Result<Vec<Stay>> {
        let launch = |stay: usize| &sweep.visits[pass.stays[stay].0].launch;
        let declined =
            |(_, slots): &(usize, Vec<u32>)| Stay { ends: vec![End::Declined; slots.len()], ..Stay::default() };
        let mut stays: Vec<Stay> = pass.stays.iter().map(declined).collect();
        let sets_the_loader = |(name, _): &(String, String)| LOADER_SETTINGS.iter().any(|(own, _)| own == name);
        let possible: Vec<usize> = (0..stays.len())
            .filter(|&stay| plan.can_pay(pass.stays[stay].0) && !launch(stay).env.iter().any(sets_the_loader))
            .collect();
        for group in possible.chunk_by(|&one, &other| start_alike(launch(one), launch(other))) {
            let (first, wanted) = (launch(group[0]), Vec::from_iter(group.iter().map(|&stay| &pass.stays[stay])));
            self.install(&first.program_name, pass.program)?;
            let settings = LOADER_SETTINGS.map(|(name, value)| (name.to_owned(), value.to_owned()));
            let env = first.env.iter().cloned().chain(settings).collect();
            let resident = Launch { args: first.args[..1].to_vec(), env, stdin: None, ..first.clone() };
            let time =
                |(visit, slots): &&(usize, Vec<u32>)| sweep.visits[*visit].cpu.saturating_mul(2 * slots.len() as u32);
            let cpu = wanted.iter().map(time).fold(sweep.limits.cpu, Duration::saturating_add);
            let limits = Limits { cpu, memory_bytes: sweep.limits.memory_bytes + SPARE_MEMORY, ..sweep.limits };
            self.run_process(&resident, limits, Some(plan.prepare(pass.flags, &wanted)?))?;
            let mut trace = Trace::default();
            self.clean_up(&Job::default(), &mut trace)?;
            // What a library wrote as it started, only the first run would have seen as new.
            let completed = if trace.may_have_written { Vec::new() } else { plan.read_log()? };
            let folder = self.in_tree(&first.cwd);
            for (&stay, (found, paths)) in group.iter().zip(completed) {
                let own = &mut seen.by_visit[pass.stays[stay].0].paths;
                for path in paths.iter().map(|path| (folder.join(as_path(path)).into(), Depth::Lookup)) {
                    trace.paths.remove(&path);
                    own.insert(path);
                }
                if found.ends.len() == stays[stay].ends.len() {
                    stays[stay] = found;
                }
            }
            // The kernel's trace has the last word: what no run owns up to, all have read.
            seen.by_all.paths.extend(trace.paths);
            seen.by_all.incomplete |= trace.incomplete;
        }
        Ok(stays)
    }
}

fn start_alike(one: &Launch, other: &Launch) -> bool {
    (&one.executable, &one.args[0], &one.cwd, &one.env) == (&other.executable, &other.args[0], &other.cwd, &other.env)
}
