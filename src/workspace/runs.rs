//! The chosen optimizer and the current run.
