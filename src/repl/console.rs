//! Standard output and error: results as text or JSON, errors, and the progress of long work.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use crate::commands::files;
use crate::diagnostic::{Error, Result, progress};
use crate::output::{Json, Output, Screen, terminal};
use crate::session::Failure;

const TICK: Duration = Duration::from_millis(100);
/// Progress appears after so many ticks without output.
const PATIENCE: u32 = 4;

#[derive(Default)]
pub struct Console {
    json: bool,
    is_closed: AtomicBool,
    meter: Mutex<Meter>,
}

#[derive(Default)]
struct Meter {
    bar: Option<ProgressBar>,
    quiet_ticks: u32,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub fn show(&self, output: Output) -> Result<()> {
        let bytes = match self.json {
            true => Json::from(output).to_line()?,
            false => terminal::render(&output.blocks, screen(io::stdout()))?.into(),
        };
        let _meter = self.hide_progress();
        let mut stdout = AutoStream::always(io::stdout().lock());
        stdout.write_all(&bytes).and_then(|()| stdout.flush()).map_err(|error| {
            self.is_closed.store(error.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed);
            Error::new(format!("cannot write the output: {}", files::reason(&error)))
        })
    }

    /// Whether the reader of standard output has gone, as `head` does. That is nobody's error.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub fn report(&self, failure: &Failure) {
        let output = failure.output(screen(io::stderr()));
        if !self.json || self.show(output.clone()).is_err() {
            self.remark(&output);
        }
    }

    /// Writes to standard error. If that fails, there is nowhere left to say so.
    pub fn remark(&self, output: &Output) {
        let text = terminal::render(&output.blocks, screen(io::stderr())).unwrap_or_default();
        AutoStream::always(io::stderr()).write_all(text.as_bytes()).ok();
    }

    /// Does `work`, and on a terminal shows how far it has come if it takes long.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        std::thread::scope(|scope| {
            let (_working, done) = mpsc::channel::<()>();
            scope.spawn(move || {
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    self.meter().tick();
                }
                drop(self.hide_progress());
            });
            work()
        })
    }

    fn meter(&self) -> MutexGuard<'_, Meter> {
        self.meter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Clears the progress line, which stays away while the guard is held.
    fn hide_progress(&self) -> MutexGuard<'_, Meter> {
        let mut meter = self.meter();
        std::mem::take(&mut *meter).bar.inspect(|bar| bar.finish_and_clear());
        meter
    }
}

impl Meter {
    fn tick(&mut self) {
        self.quiet_ticks += 1;
        if self.quiet_ticks < PATIENCE {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("the template is valid");
            ProgressBar::new_spinner().with_style(style)
        });
        let grouped = crate::output::grouped;
        let done = progress::current().map_or("working".into(), |progress| match progress.total {
            Some(total) => format!("{} of {} {}", grouped(progress.done), grouped(total), progress.unit),
            None => format!("{} {}", grouped(progress.done), progress.unit),
        });
        bar.set_message(format!("{done}; Ctrl-C stops"));
        bar.tick();
    }
}

/// What a stream can show. Colour follows `NO_COLOR` and the other conventions.
pub fn screen(stream: impl anstream::stream::RawStream) -> Screen {
    let colour = AutoStream::choice(&stream) != ColorChoice::Never;
    match terminal_size::terminal_size().filter(|_| stream.is_terminal()) {
        Some((width, height)) => Screen { width: width.0.into(), height: height.0.into(), colour, wraps: true },
        None => Screen { colour, ..Screen::PLAIN },
    }
}
