//! Formulas as text. A tree is first arranged as a [`Layout`], and a [`Notation`] then spells that.
//!
//! `echo` arranges what was typed, and `expr::print` what was computed.

mod echo;
mod latex;
mod layout;
mod notation;
mod text;

pub use latex::Latex;
pub use layout::{Brackets, Layout, Level, Over};
pub use notation::Notation;
pub use text::{PLAIN, TERMINAL};
