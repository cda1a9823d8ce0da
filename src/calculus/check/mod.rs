//! Deciding whether a line of a derivation follows from the one before: by exact algebra, or else by sampling.

mod assumed;
mod claim;
mod condition;
mod equation;
mod identity;
mod induction;
mod law;
mod proof;
mod sample;
pub mod slip;
#[cfg(test)]
mod tests;
mod trial;

use itertools::Itertools;

pub use condition::conjuncts;
pub use equation::same_solutions;
pub use identity::{Comparison, compare};
pub use induction::{is_followed_by, successor};
pub use law::Law;
pub use proof::{equal, holds};

use crate::expr::{Contents, Expr, Node, Symbol, postorder};

/// Where a descent on a formula in these variables ends, within their bounds and from a start.
pub type Minimizer = fn(&Expr, &[Symbol], &[(f64, f64)], &[f64]) -> Option<Vec<f64>>;

/// Whether a comparison is shown to hold wherever it is defined and a condition holds.
pub type Prover = fn(&Expr, &Expr) -> bool;

/// What a claim is judged under.
#[derive(Clone)]
pub struct Premises {
    pub given: Expr,
    pub laws: Vec<Law>,
    /// These are passed in, since they are built on this module.
    pub minimizer: Option<Minimizer>,
    pub prover: Option<Prover>,
}

impl Premises {
    pub fn none() -> Self {
        Self { given: Expr::one(), laws: Vec::new(), minimizer: None, prover: None }
    }

    pub fn and(&self, conditions: &[Expr]) -> Self {
        Self { given: Expr::all([&self.given].into_iter().chain(conditions)), ..self.clone() }
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// True by exact algebra or by intervals, wherever both sides are defined.
    Proved,
    /// Not proved, but no difference was found.
    Agrees,
    /// No point was found where both sides are defined, or those found say little of the rest.
    Undecided,
    Differs,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Agrees => "agrees",
            Self::Undecided => "undecided",
            Self::Differs => "differs",
        }
    }

    pub fn holds(self) -> bool {
        self <= Self::Agrees
    }
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What one side needs in order to be defined, and the other does not.
    pub conditions: Vec<Expr>,
    /// What `agrees` rests on.
    pub evidence: Option<Evidence>,
    pub counterexample: Option<Counterexample>,
    /// The likely slip, with formulas in backticks.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Evidence {
    /// False where floating-point numbers or very long sums limit the precision.
    pub is_precise: bool,
    pub points: usize,
    /// The most terms that a sum of unknown length was tried with.
    pub terms: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub point: Vec<(Symbol, Expr)>,
    /// The formulas that were put for unknown functions and long vectors.
    pub stand_ins: Vec<(Expr, Expr)>,
    /// The indexes of the entry, in a vector or matrix.
    pub entry: Vec<usize>,
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    Values {
        before: f64,
        after: f64,
        /// It may be too small to show in the two. It is 0 if it is too small to be seen at all.
        difference: f64,
    },
    /// The point solves the first equation only.
    Lost,
    /// The point solves the second equation only.
    Gained,
}

impl From<Verdict> for Judgement {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, conditions: Vec::new(), evidence: None, counterexample: None, hint: None }
    }
}

impl From<Counterexample> for Judgement {
    fn from(counterexample: Counterexample) -> Self {
        Self { counterexample: Some(counterexample), ..Verdict::Differs.into() }
    }
}

/// Whether exact algebra shows `expr` to be zero wherever it is defined.
pub fn is_zero(expr: &Expr) -> bool {
    let judgement = compare(&expr.clone().into(), &Expr::zero().into(), &Comparison::Equal, &Premises::none());
    judgement.is_ok_and(|judgement| judgement.verdict == Verdict::Proved)
}

/// The free symbols of any of the formulas, in order.
fn variables_of<'a>(formulas: impl IntoIterator<Item = &'a Expr>) -> Vec<Symbol> {
    formulas.into_iter().flat_map(Expr::free_symbols).copied().sorted().dedup().collect()
}

/// Whether a number from a run or a fit is in them. A cell of data is exact: it means the decimal that was typed.
fn has_floats<'a>(formulas: impl IntoIterator<Item = &'a Expr>) -> bool {
    postorder(formulas.into_iter().filter(|formula| !formula.is_exact())).iter().any(|expr| match expr.node() {
        Node::Number(number) => number.exact().is_none(),
        Node::Element { array, .. } => matches!(array.contents(), Contents::Floats(floats) if !floats.is_empty()),
        _ => false,
    })
}

/// The free symbols that end a range or pick an entry, and so stand for whole numbers.
fn whole_symbols(formulas: &[&Expr]) -> Vec<Symbol> {
    let places = postorder(formulas.iter().copied()).into_iter().flat_map(|expr| match expr.node() {
        Node::Element { .. } => expr.children().collect(),
        Node::Fold(_) => expr.children().skip(1).collect(),
        _ => Vec::new(),
    });
    let symbols = postorder(places).into_iter().filter_map(Expr::as_symbol);
    symbols.filter(|&symbol| formulas.iter().any(|formula| formula.depends_on(symbol))).sorted().collect()
}
