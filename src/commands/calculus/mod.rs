//! Statements: calculus.
