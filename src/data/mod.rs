//! Files to columns of numbers.
//!
//! `chunks` (or `sheet`) turns a file into text. `layout` and `format` study its first lines, to find the table and how
//! each column is written. `parser` then reads the chunks in parallel, and `reading` names the columns and says what was
//! skipped.

mod chunks;
mod dataset;
mod format;
mod layout;
mod number;
mod options;
mod parser;
mod read;
mod reading;
mod records;
mod rows;
mod sheet;
#[cfg(test)]
mod tests;
mod time;

pub use dataset::{Column, Dataset};
pub use options::Options;
pub use read::read;
pub use reading::Reading;
