//! Ctrl-C, as a flag that long loops poll.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Error, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

pub fn clear() {
    REQUESTED.store(false, Ordering::Relaxed);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Fails once an interrupt is requested. Cheap enough for inner loops.
pub fn check() -> Result<()> {
    if requested() { Err(Error::new("interrupted")) } else { Ok(()) }
}
