//! Ctrl-C, as a flag that long loops poll.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Error, ErrorKind, Result};

/// In operations: about a millisecond.
const LEAST_LONG_WORK: usize = 4_000_000;

static REQUESTED: AtomicBool = AtomicBool::new(false);
static ABANDONED: AtomicBool = AtomicBool::new(false);
static SHIELDS: AtomicUsize = AtomicUsize::new(0);

pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

pub fn clear() {
    REQUESTED.store(false, Ordering::Relaxed);
    ABANDONED.store(false, Ordering::Relaxed);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Fails once an interrupt is requested. Cheap enough for inner loops.
pub fn check() -> Result<()> {
    if requested() { Err(Error::new("interrupted").of_kind(ErrorKind::Interrupted)) } else { Ok(()) }
}

/// Whether an evaluation, which has no way to fail, should stop where it is. If so, [`has_abandoned`] tells of it.
pub fn abandon() -> bool {
    let stops = requested() && SHIELDS.load(Ordering::Relaxed) == 0;
    if stops {
        ABANDONED.store(true, Ordering::Relaxed);
    }
    stops
}

/// Whether the numbers computed since Ctrl-C may be meaningless.
pub fn has_abandoned() -> bool {
    ABANDONED.load(Ordering::Relaxed)
}

/// What `make` gave the first time. A failure that may be due to Ctrl-C is not remembered.
pub fn once<T>(cell: &OnceLock<Option<T>>, make: impl FnOnce() -> Option<T>) -> Option<&T> {
    if let Some(known) = cell.get() {
        return known.as_ref();
    }
    let made = make();
    let is_in_doubt = made.is_none() && requested() || has_abandoned();
    if is_in_doubt { None } else { cell.get_or_init(|| made).as_ref() }
}

/// Runs work in which no evaluation is abandoned.
pub fn shielded<T>(work: impl FnOnce() -> T) -> T {
    SHIELDS.fetch_add(1, Ordering::Relaxed);
    let result = work();
    SHIELDS.fetch_sub(1, Ordering::Relaxed);
    result
}

/// Runs work that cannot poll the flag, such as a library's, on a thread. After Ctrl-C that is left to finish unheard.
pub fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let failed = || Error::new("this work could not be done");
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work()))).map_err(|_| failed())?;
    loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Err(RecvTimeoutError::Timeout) => check()?,
            result => return result.map_err(|_| failed()),
        }
    }
}

/// As [`aside`], unless the work is too short to be worth a thread.
pub fn aside_if_long<T: Send + 'static>(operations: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if operations < LEAST_LONG_WORK { Ok(work()) } else { aside(work) }
}
