//! Variable projection (Golub and Pereyra): parameters that enter linearly are solved for, which leaves a sum of squares
//! in the others alone.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use rustc_hash::FxHashMap;

use super::Regression;
use super::factored::Factored;
use crate::diagnostic::Result;
use crate::expr::{Expr, ExprSet, FoldKind, Function, Node, Symbol, postorder};
use crate::optimize::objective::{Hessian, Squares};
use crate::optimize::{Bounds, Objective, Problem};

pub(super) struct Projection {
    whole: Problem,
    rows: usize,
    pub linear: Vec<usize>,
    pub nonlinear: Vec<usize>,
    /// A method asks for the value, the gradient and the Jacobian at one point in turn.
    last: Mutex<Option<Arc<Solved>>>,
}

/// A point whose linear parameters are the best for its other ones.
pub(super) struct Solved {
    pub point: Vec<f64>,
    pub cost: f64,
    pub residuals: DVector<f64>,
    /// The columns of the linear parameters that no bound holds.
    basis: Option<(DMatrix<f64>, Factored)>,
    jacobian: OnceLock<DMatrix<f64>>,
}

impl Projection {
    pub fn new(regression: &Regression) -> Result<Self> {
        let solved_for = linear_parameters(&regression.model, &regression.parameters);
        let (linear, nonlinear) =
            (0..regression.parameters.len()).partition(|&j| solved_for.contains(&regression.parameters[j]));
        let whole = regression.problem(&regression.sum_of_squares()?)?;
        Ok(Self { whole, rows: regression.rows(), linear, nonlinear, last: Mutex::default() })
    }

    /// The problem in the nonlinear parameters.
    pub fn problem(self: &Arc<Self>) -> Result<Problem> {
        let mut bounds = Bounds::default();
        for (k, (lower, upper)) in self.nonlinear.iter().map(|&j| self.whole.bounds.of(j)).enumerate() {
            if (lower, upper) != Bounds::OPEN {
                bounds.restrict(k, lower, upper, String::new)?;
            }
        }
        Ok(Problem::new(self.clone()).within(bounds))
    }

    pub fn reduce(&self, point: &[f64]) -> Vec<f64> {
        self.nonlinear.iter().map(|&j| point[j]).collect()
    }

    /// `None` where the model is undefined.
    pub fn solve(&self, nonlinear: &[f64]) -> Option<Arc<Solved>> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|solved| self.reduce(&solved.point) != nonlinear) {
            *last = self.solve_afresh(nonlinear).map(Arc::new);
        }
        last.clone()
    }

    fn solve_afresh(&self, nonlinear: &[f64]) -> Option<Solved> {
        let (squares, bounds) = (self.whole.objective.squares()?, &self.whole.bounds);
        let mut point = vec![0.0; self.whole.dimension()];
        self.nonlinear.iter().zip(nonlinear).for_each(|(&j, &value)| point[j] = value);
        let (residuals, jacobian) = squares.jacobian(&point);
        let mut residuals = DMatrix::from_vec(residuals.len(), 1, residuals);
        let (mut free, mut basis) = (self.linear.clone(), None);
        // A parameter that leaves its bounds is held on them, and the others are solved for again.
        while !free.is_empty() && basis.is_none() {
            let columns = jacobian.select_columns(&free);
            let factored = Factored::new(columns.clone())?;
            let best = -factored.solve(&residuals);
            free.iter().zip(&best).for_each(|(&j, &value)| point[j] = value);
            match free.iter().position(|&j| !(bounds.of(j).0..=bounds.of(j).1).contains(&point[j])) {
                Some(outside) => {
                    let j = free.remove(outside);
                    point[j] = point[j].max(bounds.of(j).0).min(bounds.of(j).1);
                    residuals += jacobian.columns(j, 1) * point[j];
                }
                None => {
                    residuals += &columns * best;
                    basis = Some((columns, factored));
                }
            }
        }
        let (cost, residuals) = (residuals.norm_squared(), residuals.column(0).into());
        cost.is_finite().then(|| Solved { point, cost, residuals, basis, jacobian: Default::default() })
    }

    /// Kaufman's Jacobian: that of the whole model, less what the linear parameters can absorb.
    fn slopes<'a>(&self, solved: &'a Solved) -> &'a DMatrix<f64> {
        solved.jacobian.get_or_init(|| {
            let squares = self.whole.objective.squares().expect("a point was solved, so there are squares");
            let slopes = squares.jacobian(&solved.point).1.select_columns(&self.nonlinear);
            match &solved.basis {
                Some((columns, factored)) => &slopes - columns * factored.solve(&slopes),
                None => slopes,
            }
        })
    }
}

impl Squares for Projection {
    fn count(&self) -> usize {
        self.rows
    }

    fn residuals(&self, x: &[f64]) -> Vec<f64> {
        self.solve(x).map_or_else(|| vec![f64::NAN; self.rows], |solved| solved.residuals.as_slice().to_vec())
    }

    fn jacobian(&self, x: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
        let undefined = || DMatrix::from_element(self.rows, x.len(), f64::NAN);
        (self.residuals(x), self.solve(x).map_or_else(undefined, |solved| self.slopes(&solved).clone()))
    }
}

impl Objective for Projection {
    fn dimension(&self) -> usize {
        self.nonlinear.len()
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.solve(x).map_or(f64::NAN, |solved| solved.cost)
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let Some(solved) = self.solve(x) else {
            gradient.fill(f64::NAN);
            return f64::NAN;
        };
        gradient.copy_from_slice((2.0 * self.slopes(&solved).tr_mul(&solved.residuals)).as_slice());
        solved.cost
    }

    /// Gauss-Newton's, which is all that `lm` uses.
    fn hessian(&self, x: &[f64]) -> Option<Hessian> {
        Some(Hessian::Dense(2.0 * self.normal_equations(x).2))
    }

    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]) {
        product.copy_from_slice((2.0 * self.normal_equations(x).2 * DVector::from_column_slice(direction)).as_slice());
    }

    fn squares(&self) -> Option<&dyn Squares> {
        Some(self)
    }

    fn cost(&self) -> u64 {
        self.whole.objective.cost() + (self.rows * self.linear.len().pow(2)) as u64
    }
}

/// A set of parameters in which the model is linear jointly. Of `a` and `b` in `a*(x + b)`, it takes the outer one.
fn linear_parameters(model: &Expr, parameters: &[Symbol]) -> Vec<Symbol> {
    let (mut levels, mut seen) = (vec![model], ExprSet::default());
    let mut next = 0;
    while let Some(&node) = levels.get(next) {
        levels.extend(node.children().filter(|&child| seen.insert(child.clone())));
        next += 1;
    }
    let mut linear = Vec::new();
    for symbol in levels.iter().filter_map(|node| node.as_symbol()).filter(|symbol| parameters.contains(symbol)) {
        linear.push(symbol);
        if degree(model, &linear) > 1 {
            linear.pop();
        }
    }
    linear
}

/// The degree in these symbols: 0, 1, or 2 for anything else.
pub(super) fn degree(formula: &Expr, symbols: &[Symbol]) -> usize {
    let mut degrees = FxHashMap::default();
    for node in postorder([formula]) {
        let parts: Vec<usize> = node.children().map(|child| degrees[&child.fingerprint()]).collect_vec();
        let highest = parts.iter().copied().max().unwrap_or(0);
        let degree = match node.node() {
            Node::Symbol(symbol) => usize::from(symbols.contains(symbol)),
            Node::Add(_) => highest,
            Node::Mul(_) => parts.iter().sum(),
            Node::Call(Function::If, _) if parts[0] == 0 => highest,
            Node::Fold(fold) if fold.kind != FoldKind::Product && parts[1..].iter().all(|&end| end == 0) => highest,
            _ => 2 * highest,
        };
        degrees.insert(node.fingerprint(), degree.min(2));
    }
    degrees[&formula.fingerprint()]
}
