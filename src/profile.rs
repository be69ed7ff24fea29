//! Notes when each task ran and on which thread, for `run --trace`.

use serde_json::{Value, json};
use std::fmt::Display;
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

static RECORDING: OnceLock<(Instant, Mutex<Vec<Value>>)> = OnceLock::new();

pub fn start_recording() {
    RECORDING.get_or_init(|| (Instant::now(), Mutex::default()));
}

/// In Chrome's trace event format.
pub fn recorded() -> Value {
    let events = RECORDING.get().map_or_else(Vec::new, |(_, events)| events.lock().unwrap().clone());
    let name = |thread: usize| {
        let name = if thread == 0 { "main".to_owned() } else { format!("worker {thread}") };
        json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": thread, "args": { "name": name } })
    };
    let names = (0..=rayon::current_num_threads()).map(name);
    json!({ "displayTimeUnit": "ms", "traceEvents": Vec::from_iter(names.chain(events)) })
}

/// Does some work, and notes its time under a name.
pub fn timed<T>(name: impl Display, work: impl FnOnce() -> T) -> T {
    let Some((origin, events)) = RECORDING.get() else { return work() };
    let began = origin.elapsed().as_micros();
    let result = work();
    let (lasted, thread) = (origin.elapsed().as_micros() - began, rayon::current_thread_index().map_or(0, |it| it + 1));
    let event = json!({ "ph": "X", "name": name.to_string(), "pid": 1, "tid": thread, "ts": began, "dur": lasted });
    events.lock().unwrap().push(event);
    result
}
