//! Statements: general.
