//! Least-squares fits and their uncertainties.
