//! Cuts many small pieces of work into batches, runs them in parallel, and stores each as it ends.

use super::baselines::Entrant;
use crate::error::Result;
use crate::graph::{Item, Ledger};
use crate::profile::timed;
use rayon::prelude::*;
use serde::Serialize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// About what `kill -9` can cost each worker.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// Of a slow test. Nothing of a piece is kept until it ends, but each has a price of its own.
const LONGEST_PIECE: Duration = Duration::from_secs(30);

/// A piece of resident work is shorter, so that the workers finish together.
const SWEEP_TIME: Duration = Duration::from_millis(250);
/// A sweep holds the input and the output of each of its tests in memory.
pub const MOST_IN_A_SWEEP: usize = 256;

/// In one file of a ledger.
pub const MOST_INHERITED: usize = 256;

/// How many runs of a test, each with a process, take about a batch's time.
pub fn at_once(entrant: &Entrant) -> usize {
    let standing = &entrant.standing.value;
    let fitting = |time: Duration| time.div_duration_f64(standing.cost + standing.blocked) as usize;
    fitting(BATCH_TIME).clamp(fitting(LONGEST_PIECE).clamp(2, 16), 2048)
}

/// How many of a test's cells make a piece of work.
pub fn cells_at_once(entrant: &Entrant) -> usize {
    if entrant.is_resident() {
        (SWEEP_TIME.div_duration_f64(entrant.time_of_a_run()) as usize).max(16)
    } else {
        at_once(entrant)
    }
}

/// Puts resident work together in sweeps, given each piece's test and number of runs. Other pieces stay alone.
pub fn in_sweeps<'e, P>(
    pieces: impl IntoIterator<Item = P>,
    size: impl Fn(&P) -> (&'e Entrant<'e>, usize),
) -> Vec<Vec<P>> {
    let (mut sweeps, mut time, mut target) = (Vec::<Vec<P>>::new(), Duration::MAX, None);
    for piece in pieces {
        let (entrant, runs) = size(&piece);
        if target.replace(&entrant.programs.name) != Some(&entrant.programs.name) {
            time = Duration::MAX;
        }
        let own =
            if entrant.is_resident() { entrant.time_of_a_run().saturating_mul(runs as u32) } else { Duration::MAX };
        match sweeps.last_mut().filter(|last| last.len() < MOST_IN_A_SWEEP && time.saturating_add(own) <= SWEEP_TIME) {
            Some(last) => {
                last.push(piece);
                time += own;
            }
            None => {
                sweeps.push(vec![piece]);
                time = own;
            }
        }
    }
    sweeps
}

/// With `MUTMAKE_SHUFFLE=seed`, puts work in a random order. No verdict may depend on that.
pub fn shuffle_if_asked<T>(work: &mut [T]) {
    static SEED: LazyLock<Option<u64>> = LazyLock::new(|| std::env::var("MUTMAKE_SHUFFLE").ok()?.parse().ok());
    SEED.iter().for_each(|seed| fastrand::Rng::with_seed(seed ^ work.len() as u64).shuffle(work));
}

/// Does every piece, and gives each result to `done`. What is finished is stored even if the rest fails.
pub fn work_through<P: Sync, T: Serialize + Send>(
    ledger: &Ledger,
    pieces: &[P],
    work: impl Fn(&P) -> Result<Vec<Item<T>>> + Sync,
    done: impl Fn(Item<T>) + Sync,
) -> Result<()> {
    work_in_pool(ledger, pieces, usize::MAX, work, |items| Ok(items.into_iter().flatten().collect()), done)
}

/// The same with at most `pool` pieces under way at once, and in two steps: a batch's pieces are finished together.
pub fn work_in_pool<'p, P: Sync, Half, T: Serialize + Send>(
    ledger: &Ledger,
    pieces: &'p [P],
    pool: usize,
    begin: impl Fn(&'p P) -> Result<Half> + Sync,
    finish: impl Fn(Vec<Half>) -> Result<Vec<Item<T>>> + Sync,
    done: impl Fn(Item<T>) + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let take = || pieces.get(next.fetch_add(1, Ordering::Relaxed));
    let batch = || {
        let (began, mut halves, mut result) = (Instant::now(), Vec::new(), Ok(true));
        while matches!(result, Ok(true)) && began.elapsed() < BATCH_TIME && halves.len() < MOST_IN_A_SWEEP {
            result = take().map_or(Ok(false), |piece| begin(piece).map(|half| halves.push(half)).map(|()| true));
        }
        let items = finish(halves)?;
        let stored = ledger.add(&items);
        items.into_iter().for_each(&done);
        stored.and(result)
    };
    let worker = |_| {
        while timed(&ledger.name, batch).inspect_err(|_| next.store(pieces.len(), Ordering::Relaxed))? {}
        Ok(())
    };
    (0..rayon::current_num_threads().min(pieces.len()).min(pool)).into_par_iter().with_max_len(1).try_for_each(worker)
}
