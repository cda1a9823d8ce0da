//! An objective made from a formula.
