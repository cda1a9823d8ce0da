//! Statements: solve.
