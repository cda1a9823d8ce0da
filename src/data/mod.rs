//! Files to columns of numbers.
