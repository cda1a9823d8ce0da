//! A minimization in the form that a search over boxes takes, and its division into independent parts.

use itertools::Itertools;

use crate::expr::{Expr, Function, Symbol};
use crate::interval::Interval;
use crate::optimize::Problem;
use crate::proofs::exact::fraction;
use crate::proofs::region::{Region, around, flattened};

#[derive(Clone)]
pub struct Model {
    pub objective: Expr,
    /// Each is at most 0, or if it is an equation 0.
    pub rows: Vec<(Expr, bool)>,
    pub variables: Vec<Symbol>,
    /// It holds every feasible point.
    pub region: Region,
    /// The bounds on the points that are tried.
    pub limits: Region,
}

const MOST_ROWS: usize = 200;

impl Model {
    /// `None` if it is too large to write out.
    pub fn of(problem: &Problem) -> Option<Self> {
        let formula = problem.objective.symbolic().filter(|_| problem.constraints.row_count() <= MOST_ROWS)?;
        let (flat, n) = (flattened(&formula.as_written, &formula.signature)?, problem.dimension());
        let row = |(row, is_equation)| Some((flattened(&row, &formula.signature)?.formula, is_equation));
        Some(Self {
            objective: flat.formula,
            rows: problem.constraints.rows().map(row).collect::<Option<_>>()?,
            variables: flat.variables,
            region: around(&problem.bounds, n),
            limits: (0..n).map(|j| problem.bounds.of(j)).map(|(lower, upper)| Interval::new(lower, upper)).collect(),
        })
    }

    pub fn unconstrained(objective: Expr, variables: Vec<Symbol>, region: Region) -> Self {
        Self { objective, rows: Vec::new(), variables, limits: region.clone(), region }
    }

    /// The objective, then the rows.
    pub fn formulas(&self) -> Vec<Expr> {
        [&self.objective].into_iter().chain(self.rows.iter().map(|row| &row.0)).cloned().collect()
    }

    /// Problems with no variable in common whose objectives add up to this one's, each with its coordinates here.
    pub fn separated(&self) -> Vec<(Vec<usize>, Self)> {
        let terms = terms(&self.objective);
        let position = |symbol: &Symbol| self.variables.iter().position(|variable| variable == symbol);
        let mut groups = (0..self.variables.len()).collect_vec();
        for formula in terms.iter().chain(self.rows.iter().map(|row| &row.0)) {
            let joined = formula.free_symbols().iter().filter_map(position).map(|j| groups[j]).collect_vec();
            let first = joined.iter().copied().min().unwrap_or(0);
            groups.iter_mut().filter(|group| joined.contains(group)).for_each(|group| *group = first);
        }
        if groups.iter().all_equal() {
            return vec![((0..groups.len()).collect(), self.clone())];
        }
        let group_of = |formula: &Expr| formula.free_symbols().iter().find_map(position).map_or(0, |j| groups[j]);
        let part = |&group: &usize| {
            let own = groups.iter().positions(|&other| other == group).collect_vec();
            let model = Self {
                objective: Expr::sum(terms.iter().filter(|term| group_of(term) == group).cloned()),
                rows: self.rows.iter().filter(|row| group_of(&row.0) == group).cloned().collect(),
                variables: own.iter().map(|&j| self.variables[j]).collect(),
                region: own.iter().map(|&j| self.region[j]).collect(),
                limits: own.iter().map(|&j| self.limits[j]).collect(),
            };
            (own, model)
        };
        groups.iter().unique().map(part).collect()
    }

    /// The same objective, with the terms in each single variable gathered and written `max(terms, floor)`, for a floor that
    /// they never fall below. Far out, that keeps a term such as `x^6 - x^4` from hiding the growth in another variable.
    pub fn with_floors(&self, floor: impl Fn(Self) -> f64) -> Self {
        let mut terms = terms(&self.objective);
        for (&x, &range) in self.variables.iter().zip(&self.region).filter(|(_, range)| !range.is_bounded()) {
            let own = Expr::sum(terms.extract_if(.., |term| term.free_symbols() == [x]));
            let least = own.is_sum().then(|| floor(Self::unconstrained(own.clone(), vec![x], vec![range])));
            let least = least.and_then(|least| fraction(least.floor()));
            terms.push(least.map_or(own.clone(), |least| own.with(Function::Max, least)));
        }
        Self { objective: Expr::sum(terms), ..self.clone() }
    }
}

/// Those of a sum, with constant factors multiplied into the sums that they stand before.
fn terms(sum: &Expr) -> Vec<Expr> {
    let (mut pending, mut found) = (sum.terms().to_vec(), Vec::new());
    while let Some(term) = pending.pop() {
        let (fixed, varying): (Vec<Expr>, Vec<Expr>) = term.factors().iter().cloned().partition(Expr::is_constant);
        match &varying[..] {
            [inner] if inner.is_sum() => {
                pending.extend(inner.terms().iter().map(|term| Expr::product(fixed.iter().chain([term]).cloned())));
            }
            _ => found.push(term),
        }
    }
    found
}
