//! How far long work has come. Workers write it; the terminal polls it and draws.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What is being counted, such as "steps".
    pub unit: &'static str,
    pub done: u64,
    pub total: Option<u64>,
}

static CURRENT: Mutex<Option<Progress>> = Mutex::new(None);

fn slot() -> MutexGuard<'static, Option<Progress>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn report(unit: &'static str, done: u64, total: Option<u64>) {
    *slot() = Some(Progress { unit, done, total });
}

pub fn clear() {
    *slot() = None;
}

pub fn current() -> Option<Progress> {
    *slot()
}
