//! Statements: runs.
