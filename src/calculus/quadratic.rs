//! Quadratics by exact linear algebra, which needs no tolerance to tell a valley from a slope.

use std::cmp::Ordering;

use dashu_ratio::RBig;

use super::polynomial::{Atoms, Budget};
use crate::expr::{Expr, ExprMap, Node, Symbol, postorder};

const MAX_WORK: usize = 200_000;

/// Its degree as a polynomial in the symbols, with nothing cancelled; `None` if it is no polynomial in them.
pub fn degree(expr: &Expr, symbols: &[Symbol]) -> Option<u64> {
    let mut degrees = ExprMap::<u64>::default();
    for part in postorder([expr]) {
        let of_children = part.children().map(|child| degrees[child]);
        let degree = match part.node() {
            _ if !symbols.iter().any(|&symbol| part.depends_on(symbol)) => 0,
            Node::Symbol(_) => 1,
            Node::Add(_) => of_children.max()?,
            Node::Mul(_) => of_children.fold(0, u64::saturating_add),
            Node::Pow(base, exponent) => degrees[base].saturating_mul(exponent.as_integer()?.try_into().ok()?),
            _ => return None,
        };
        degrees.insert(part.clone(), degree);
    }
    Some(degrees[expr])
}

/// `xᵀHx/2 + gᵀx + c`, with directions along which `H` is diagonal.
pub struct Quadratic {
    hessian: Vec<Vec<RBig>>,
    linear: Vec<RBig>,
    /// Each with the second derivative along it.
    conjugate: Vec<(Vec<RBig>, RBig)>,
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
        Some(Self { conjugate: conjugate_directions(&hessian), hessian, linear })
    }

    /// Those of the Hessian's eigenvalues, by Sylvester's law of inertia.
    pub fn signs(&self) -> impl Iterator<Item = Ordering> {
        self.conjugate.iter().map(|(_, curvature)| curvature.cmp(&RBig::ZERO))
    }

    /// Where Newton's step from `x` leads, unless there is no stationary point.
    pub fn stationary_point(&self, mut x: Vec<RBig>) -> Option<Vec<RBig>> {
        let gradient: Vec<RBig> = self.hessian.iter().zip(&self.linear).map(|(row, g)| dot(row, &x) + g).collect();
        for (direction, curvature) in &self.conjugate {
            let slope = dot(&gradient, direction);
            match curvature.is_zero() {
                true if slope.is_zero() => {}
                true => return None,
                false => add(&mut x, &(-slope / curvature), direction),
            }
        }
        Some(x)
    }
}

/// Lagrange's reduction to a sum of squares.
fn conjugate_directions(hessian: &[Vec<RBig>]) -> Vec<(Vec<RBig>, RBig)> {
    let n = hessian.len();
    let times = |v: &[RBig]| hessian.iter().map(|row| dot(row, v)).collect::<Vec<_>>();
    let mut left: Vec<Vec<RBig>> = (0..n).map(|i| (0..n).map(|j| RBig::from(u8::from(i == j))).collect()).collect();
    let mut found = Vec::new();
    while !left.is_empty() {
        let mut direction = left.remove(left.iter().position(|v| !dot(v, &times(v)).is_zero()).unwrap_or(0));
        let mut image = times(&direction);
        // With no square left, a product `x y` gives one in `x + y`.
        if dot(&direction, &image).is_zero()
            && let Some(partner) = left.iter().find(|other| !dot(other, &image).is_zero())
        {
            add(&mut direction, &RBig::ONE, partner);
            image = times(&direction);
        }
        let curvature = dot(&direction, &image);
        for other in left.iter_mut().filter(|_| !curvature.is_zero()) {
            let share = -dot(other, &image) / &curvature;
            add(other, &share, &direction);
        }
        found.push((direction, curvature));
    }
    found
}

fn dot(a: &[RBig], b: &[RBig]) -> RBig {
    a.iter().zip(b).filter(|(a, b)| !a.is_zero() && !b.is_zero()).fold(RBig::ZERO, |sum, (a, b)| sum + a * b)
}

fn add(a: &mut [RBig], factor: &RBig, b: &[RBig]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
}
