//! Statements: define.
