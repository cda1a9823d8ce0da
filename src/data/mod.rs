//! Files to columns of numbers.
//!
//! `chunks` (or `sheet`) turns a file into text, and `records` that into cells. `layout`, `header` and `format` study
//! the first lines, to find the table and how each column is written. `parser` then reads the chunks in parallel,
//! `end` and `summary` find what is below the rows, `reading` makes the columns, and `remarks` says what was skipped or
//! assumed.

mod cell;
mod chunks;
mod code;
mod dataset;
mod end;
mod flags;
mod format;
mod header;
mod layout;
mod line;
mod number;
mod options;
mod parser;
mod quotes;
mod read;
mod reading;
mod records;
mod remarks;
mod rows;
mod separator;
mod sheet;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod time;
mod transpose;

pub use dataset::{Column, Dataset};
pub use options::Options;
pub use read::read;
pub use reading::Reading;
