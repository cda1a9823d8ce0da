//! Formulas as shared graphs.

pub mod print;
pub mod read;
