//! Standard output and error: results as text or JSON, errors, and the progress of long work.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};

use crate::commands::paths;
use crate::diagnostic::monitor::{Monitor, Progress};
use crate::diagnostic::{Error, Result};
use crate::output::{Json, Output, Screen, grouped, terminal};
use crate::session::Failure;

pub const PROMPT: &str = "gradus> ";
const TICK: Duration = Duration::from_millis(100);
/// Progress appears after so many ticks without output.
const QUIET_TICKS: u32 = 4;
const ERASE_LINE: &str = "\r\x1b[K";

#[derive(Default)]
pub struct Console {
    /// That of the session whose results are shown here.
    pub monitor: Arc<Monitor>,
    json: bool,
    is_closed: AtomicBool,
    quiet_ticks: Mutex<u32>,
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
        let _hidden = self.hide_progress();
        let mut stdout = AutoStream::always(io::stdout().lock());
        stdout.write_all(&bytes).and_then(|()| stdout.flush()).map_err(|error| {
            self.is_closed.store(error.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed);
            Error::new(format!("cannot write the output: {}", paths::reason(&error)))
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

    /// Writes to standard error.
    pub fn remark(&self, output: &Output) {
        write_error(&terminal::render(&output.blocks, screen(io::stderr())).unwrap_or_default());
    }

    /// Does `work`, and on a terminal shows how far it has come if it takes long.
    pub fn with_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return work();
        }
        std::thread::scope(|scope| {
            let (_working, done) = mpsc::channel::<()>();
            scope.spawn(move || {
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let mut ticks = self.quiet_ticks();
                    *ticks += 1;
                    if *ticks >= QUIET_TICKS {
                        draw_progress(*ticks, self.monitor.progress());
                    }
                }
                drop(self.hide_progress());
            });
            work()
        })
    }

    pub fn without_progress<T>(&self, work: impl FnOnce() -> T) -> T {
        let _hidden = self.hide_progress();
        work()
    }

    fn quiet_ticks(&self) -> MutexGuard<'_, u32> {
        self.quiet_ticks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Clears the progress line, which stays away while the guard is held.
    fn hide_progress(&self) -> MutexGuard<'_, u32> {
        let mut ticks = self.quiet_ticks();
        if std::mem::take(&mut *ticks) >= QUIET_TICKS {
            write_error(ERASE_LINE);
        }
        ticks
    }
}

/// Rewrites the progress line. It stays short of the edge, so that the terminal's own `^C` does not wrap it.
fn draw_progress(ticks: u32, progress: Option<Progress>) {
    let done = progress.map_or("working".into(), |progress| match progress.total {
        Some(total) => format!("{} of {} {}", grouped(progress.done), grouped(total), progress.unit),
        None => format!("{} {}", grouped(progress.done), progress.unit),
    });
    let line = format!("{:.1} s, {done}; Ctrl-C stops", (TICK * ticks).as_secs_f64());
    let room = screen(io::stderr()).width.saturating_sub(8);
    write_error(&format!("{ERASE_LINE}{line:.room$}"));
}

/// If this fails, there is nowhere left to say so.
fn write_error(text: &str) {
    AutoStream::always(io::stderr()).write_all(text.as_bytes()).ok();
}

/// What a stream can show. Colour follows `NO_COLOR` and the other conventions.
pub fn screen(stream: impl anstream::stream::RawStream) -> Screen {
    let colour = AutoStream::choice(&stream) != ColorChoice::Never;
    match stream.is_terminal().then(terminal_size::terminal_size).flatten() {
        Some((width, height)) => Screen { width: width.0.into(), height: height.0.into(), colour, wraps: true },
        None => Screen { colour, ..Screen::PLAIN },
    }
}
