//! End-to-end tests, in one binary so that they link once.

mod calculus;
mod check;
mod claims;
mod constraints;
mod constructed;
mod data;
mod docs;
mod evidence;
mod experiments;
mod files;
mod fit;
mod language;
mod limits;
mod matrices;
mod minimize;
mod plots;
mod proofs;
mod readings;
mod repl;
mod runs;
mod scripts;
mod support;
