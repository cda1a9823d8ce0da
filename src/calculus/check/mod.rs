//! Deciding whether two formulas are equal.
pub mod precise;
