//! Quadratics by exact linear algebra, which needs no tolerance to tell a valley from a slope.

use std::cmp::Ordering;

use dashu_ratio::RBig;

use super::polynomial::{Atoms, Budget};
use crate::expr::{Expr, ExprMap, FoldKind, Node, Symbol, postorder};
use crate::linalg::Congruence;

const MAX_WORK: usize = 200_000;

/// Its degree as a polynomial in the symbols, with nothing cancelled; `None` if it is no polynomial in them.
pub fn degree(expr: &Expr, symbols: &[Symbol]) -> Option<u64> {
    let mut degrees = ExprMap::<u64>::default();
    for part in postorder([expr]) {
        let of_children = part.children().map(|child| degrees[child]);
        let degree = match part.node() {
            _ if !symbols.iter().any(|&symbol| part.depends_on(symbol)) => 0,
            Node::Symbol(_) => 1,
            Node::Element { .. } if of_children.clone().all(|degree| degree == 0) => 1,
            Node::Fold(fold) if fold.kind != FoldKind::Product => degrees[&fold.body],
            Node::Add(_) => of_children.max()?,
            Node::Mul(_) => of_children.fold(0, u64::saturating_add),
            Node::Pow(base, exponent) => degrees[base].saturating_mul(exponent.as_integer()?.try_into().ok()?),
            _ => return None,
        };
        degrees.insert(part.clone(), degree);
    }
    Some(degrees[expr])
}

/// `xᵀHx/2 + gᵀx + c`
pub struct Quadratic {
    hessian: Congruence,
    linear: Vec<RBig>,
}

impl Quadratic {
    /// `None` unless it is one, with rational coefficients.
    pub fn new(expr: &Expr, variables: &[Symbol]) -> Option<Self> {
        degree(expr, variables).filter(|&degree| degree <= 2 && expr.is_exact())?;
        let n = variables.len();
        let polynomial =
            Atoms::starting_with(variables.iter().copied()).polynomial(expr, &Budget::new(MAX_WORK)).ok()?;
        let (mut hessian, mut linear) = (vec![vec![RBig::ZERO; n]; n], vec![RBig::ZERO; n]);
        for (monomial, coefficient) in polynomial.terms() {
            match *monomial.powers() {
                ref powers if powers.iter().any(|&(variable, _)| variable >= n) => return None,
                [(i, 1)] => linear[i] = coefficient.clone(),
                [(i, _)] => hessian[i][i] = coefficient + coefficient,
                [(i, _), (j, _)] => (hessian[i][j], hessian[j][i]) = (coefficient.clone(), coefficient.clone()),
                _ => {}
            }
        }
        Some(Self { hessian: Congruence::new(hessian), linear })
    }

    /// Those of the Hessian's eigenvalues.
    pub fn signs(&self) -> impl Iterator<Item = Ordering> {
        self.hessian.signs()
    }

    /// Where Newton's step from `x` leads, unless there is no stationary point.
    pub fn stationary_point(&self, x: Vec<RBig>) -> Option<Vec<RBig>> {
        self.hessian.zero_from(x, &self.linear)
    }
}
