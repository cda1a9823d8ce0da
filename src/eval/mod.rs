//! Formulas to tapes, and the ways to run a tape.
