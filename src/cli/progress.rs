//! A bar with an estimate on a terminal, and a plain line now and then elsewhere.

use super::console::complain;
use crate::pipeline::Observer;
use crate::wording::number;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const TEMPLATE: &str = "{prefix:.bold} {msg} {wide_bar} {human_pos}/{human_len}, {eta} left";
const FIRST_LINE_AFTER: Duration = Duration::from_secs(1);
const LINE_EVERY: Duration = Duration::from_secs(15);

pub struct Progress(Mutex<Option<Stage>>);

struct Stage {
    bar: ProgressBar,
    next_line: Instant,
}

impl Progress {
    pub fn new() -> Progress {
        Progress(Mutex::default())
    }
}

impl Observer for Progress {
    fn begin(&self, subject: &str, stage: &str, units: u64) {
        self.end();
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is well formed");
        let bar = ProgressBar::with_draw_target(Some(units), ProgressDrawTarget::stderr()).with_style(style);
        let bar = bar.with_prefix(subject.to_owned()).with_message(stage.to_owned());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        *self.0.lock().unwrap() = Some(Stage { bar, next_line: Instant::now() + FIRST_LINE_AFTER });
    }

    fn advance(&self, units: u64) {
        let Some(Stage { bar, next_line }) = &mut *self.0.lock().unwrap() else { return };
        bar.inc(units);
        if bar.is_hidden() && Instant::now() >= *next_line {
            *next_line = Instant::now() + LINE_EVERY;
            let (done, total) = (bar.position().max(1), bar.length().unwrap_or(0));
            let left = HumanDuration(bar.elapsed().mul_f64(total.saturating_sub(done) as f64 / done as f64));
            complain(&format!(
                "{}: {}: {} of {}, about {left} left",
                bar.prefix(),
                bar.message(),
                number(done),
                number(total)
            ));
        }
    }

    fn end(&self) {
        if let Some(stage) = self.0.lock().unwrap().take() {
            stage.bar.finish_and_clear();
        }
    }

    fn say(&self, message: &str) {
        match &*self.0.lock().unwrap() {
            Some(stage) => stage.bar.suspend(|| complain(message)),
            None => complain(message),
        }
    }
}
