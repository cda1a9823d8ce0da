//! Statements: experiments.
