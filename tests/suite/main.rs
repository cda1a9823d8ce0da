//! End-to-end tests, in one binary so that they link once.

mod analysis;
mod calculus;
mod check;
mod claims;
mod constraints;
mod constructed;
mod course;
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
mod root_finding;
mod runs;
mod scripts;
mod support;
