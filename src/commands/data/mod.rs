//! Statements: data.
