//! Plain scalar formulas from text.
