//! Statements: check.
