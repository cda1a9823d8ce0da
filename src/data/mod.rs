//! Files to columns of numbers.

mod dataset;

pub use dataset::{Column, Dataset};
