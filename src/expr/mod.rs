//! Formulas as shared graphs: exact numbers, the table of functions, vectors, and printing.
//!
//! Constructors collect like terms and powers but never enlarge a formula's domain, so `x/x` stays `x/x`.
//! [`cancel`] is the one pass that may.

mod approximation;
mod array;
mod call;
mod facts;
mod fold;
mod functions;
mod node;
mod number;
mod operators;
mod order;
mod power;
pub mod print;
mod product;
pub mod read;
mod sign;
mod signature;
pub mod special;
mod substitute;
mod sum;
mod symbol;
#[cfg(test)]
mod tests;
mod value;
mod walk;

pub use approximation::Approximation;
pub use array::{Array, Contents};
pub use fold::{Domain, Fold, FoldKind, Rows};
pub use functions::{Enclosure, Function, Parity};
pub use node::{Expr, Node, Unknown};
pub use number::Number;
pub use sign::Sign;
pub use signature::{Parameter, Signature};
pub use substitute::Substitution;
pub use symbol::Symbol;
pub use value::{Entries, Shape, Value};
pub use walk::{ExprMap, ExprSet, MAX_NODES, by_definitions, cancel, postorder, rewrite};

/// Whether a constructor may drop a factor or term that only restricts the domain.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    KeepDomain,
    Cancel,
}
