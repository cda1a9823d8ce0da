//! Ctrl-C, as a flag in the session's monitor that long loops poll.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::monitor::{Monitor, with_current};
use super::{Error, ErrorKind, Result};

/// In operations: about a millisecond.
const LEAST_LONG_WORK: usize = 4_000_000;

#[inline]
pub fn requested() -> bool {
    with_current(Monitor::is_interrupted).unwrap_or(false)
}

/// Fails once an interrupt is requested. Cheap enough for inner loops.
pub fn check() -> Result<()> {
    if requested() { Err(Error::new("interrupted").of_kind(ErrorKind::Interrupted)) } else { Ok(()) }
}

/// Whether an evaluation, which has no way to fail, should stop where it is. If so, [`has_abandoned`] tells of it.
pub fn abandon() -> bool {
    let abandon = |monitor: &Monitor| {
        let stops = monitor.is_interrupted() && monitor.shields.load(Ordering::Relaxed) == 0;
        if stops {
            monitor.abandoned.store(true, Ordering::Relaxed);
        }
        stops
    };
    with_current(abandon).unwrap_or(false)
}

/// Whether the numbers computed since Ctrl-C may be meaningless.
pub fn has_abandoned() -> bool {
    with_current(|monitor| monitor.abandoned.load(Ordering::Relaxed)).unwrap_or(false)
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
    with_current(|monitor| monitor.shields.fetch_add(1, Ordering::Relaxed));
    let result = work();
    with_current(|monitor| monitor.shields.fetch_sub(1, Ordering::Relaxed));
    result
}

/// Runs work as if no interrupt had been requested so far. A request stands again afterwards.
pub fn postponed<T>(work: impl FnOnce() -> T) -> T {
    if !requested() {
        return work();
    }
    with_current(Monitor::clear_interrupt);
    let result = work();
    with_current(Monitor::interrupt);
    result
}

/// Runs work that cannot poll the flag, such as a library's, on a thread. After Ctrl-C that is left to finish, unused.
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
