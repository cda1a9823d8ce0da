//! Derivatives, other forms of a value, solving, and deciding equality.

pub mod check;
pub mod polynomial;
