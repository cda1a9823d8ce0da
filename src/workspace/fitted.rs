//! The last fit.
