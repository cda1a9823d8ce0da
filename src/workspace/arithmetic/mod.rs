//! What the operators and built-in functions do to values. Nothing here looks up a name.

pub mod compute;
pub mod decompose;
mod eigenvalues;
pub mod linear;
pub mod square;
pub mod vector;

pub use eigenvalues::eigenvalues;
use itertools::Itertools;

use crate::diagnostic::Result;
use crate::expr::{Expr, Value};
use crate::fail;

pub fn scalar(value: &Value) -> Result<Expr> {
    if value.count() != 1 {
        fail!("expected a single value, but this is {}", value.shape());
    }
    Ok(value.at(0))
}

/// `a`, `b` and the first few more, for a message.
pub fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    const MOST: usize = 8;
    let names = names.into_iter().take(MOST + 1).enumerate();
    names.map(|(i, name)| if i < MOST { format!("`{name}`") } else { "...".into() }).join(", ")
}
