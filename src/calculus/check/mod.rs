//! Deciding whether two formulas are equal.
