//! Telling the session's monitor how far long work has come.

use super::monitor::{Progress, with_current};

pub fn report(unit: &'static str, done: u64, total: Option<u64>) {
    with_current(|monitor| monitor.set_progress(Some(Progress { unit, done, total })));
}

pub fn clear() {
    with_current(|monitor| monitor.set_progress(None));
}
