//! An objective's formula, in the forms that proofs use. Each is made when it is first needed.

use std::sync::OnceLock;

use crate::calculus::Quadratic;
use crate::diagnostic::interrupt::once;
use crate::expr::{Expr, Signature, Symbol, Value, rewrite};
use crate::interval::Program;

/// Exact algebra is tried up to this many variables, and operations in the formula.
const MOST_VARIABLES: usize = 20;
const MOST_OPERATIONS: u64 = 3000;

pub struct Symbolic {
    pub as_written: Expr,
    pub signature: Signature,
    /// The same function, in the form that rounds least.
    pub stable: Expr,
    program: OnceLock<Program>,
    flat: OnceLock<Option<Flat>>,
    quadratic: OnceLock<Option<Quadratic>>,
}

/// A short formula with its sums written out, and a symbol for each coordinate.
pub struct Flat {
    pub formula: Expr,
    pub variables: Vec<Symbol>,
}

impl Symbolic {
    pub fn new(as_written: Expr, stable: Expr, signature: Signature) -> Self {
        let (program, flat, quadratic) = Default::default();
        Self { as_written, signature, stable, program, flat, quadratic }
    }

    pub fn program(&self) -> &Program {
        self.program.get_or_init(|| Program::new(&self.stable, &self.signature))
    }

    pub fn flat(&self) -> Option<&Flat> {
        let is_short =
            || self.signature.dimension() <= MOST_VARIABLES && self.program().operations() <= MOST_OPERATIONS;
        once(&self.flat, || is_short().then(|| Flat::new(&self.as_written, &self.signature))?)
    }

    pub fn quadratic(&self) -> Option<&Quadratic> {
        once(&self.quadratic, || self.flat().and_then(|flat| Quadratic::new(&flat.formula, &flat.variables)))
    }
}

impl Flat {
    pub fn new(formula: &Expr, signature: &Signature) -> Option<Self> {
        (signature.dimension() <= MOST_VARIABLES).then(|| Self::of_any_dimension(formula, signature))?
    }

    pub fn of_any_dimension(formula: &Expr, signature: &Signature) -> Option<Self> {
        let n = signature.dimension();
        let write_out =
            |part: Expr| part.as_fold().and_then(|fold| fold.unrolled(MOST_OPERATIONS as usize)).unwrap_or(part);
        // The ends of an inner sum may be known only once the outer one is written out.
        let formula = (0..2).try_fold(formula.clone(), |formula, _| rewrite(&formula, |part| Ok(write_out(part))));
        let variables: Vec<Symbol> = (0..n).map(|i| Symbol::new(&signature.name(i))).collect();
        let point = signature.bind(&Value::vector(variables.iter().copied().map(Expr::symbol).collect())).ok()?;
        let formula = formula.ok().filter(|formula| !formula.has_fold())?;
        Some(Self { formula: point.apply(&formula).ok()?, variables })
    }
}
