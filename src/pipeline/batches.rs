//! Cuts many small pieces of work into batches, runs them in parallel, and stores each as it ends.

use super::baselines::Entrant;
use crate::error::Result;
use crate::graph::{Item, Ledger};
use rayon::prelude::*;
use serde::Serialize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// About what `kill -9` can cost each worker.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// How many runs of a test take about a batch's time.
pub fn at_once(entrant: &Entrant) -> usize {
    let standing = &entrant.standing.value;
    (BATCH_TIME.div_duration_f64(standing.cost + standing.blocked) as usize).clamp(16, 2048)
}

/// Does every piece, and gives each result to `done`. What is finished is stored even if the rest fails.
pub fn work_through<P: Sync, T: Serialize + Send>(
    ledger: &Ledger,
    pieces: &[P],
    work: impl Fn(&P) -> Result<Item<T>> + Sync,
    done: impl Fn(Item<T>) + Sync,
) -> Result<()> {
    work_in_pool(ledger, pieces, usize::MAX, work, done)
}

/// The same, with at most `pool` pieces under way at once.
pub fn work_in_pool<P: Sync, T: Serialize + Send>(
    ledger: &Ledger,
    pieces: &[P],
    pool: usize,
    work: impl Fn(&P) -> Result<Item<T>> + Sync,
    done: impl Fn(Item<T>) + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let take = || pieces.get(next.fetch_add(1, Ordering::Relaxed));
    let worker = |_| loop {
        let (began, mut items) = (Instant::now(), Vec::new());
        let mut result = Ok(true);
        while matches!(result, Ok(true)) && began.elapsed() < BATCH_TIME {
            result = take().map_or(Ok(false), |piece| work(piece).map(|item| items.push(item)).map(|()| true));
        }
        let stored = ledger.add(&items);
        items.into_iter().for_each(&done);
        match stored.and(result) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => {
                next.store(pieces.len(), Ordering::Relaxed);
                return Err(error);
            }
        }
    };
    (0..rayon::current_num_threads().min(pieces.len()).min(pool)).into_par_iter().with_max_len(1).try_for_each(worker)
}
