//! A minimization in the form that a search over boxes takes, and its division into independent parts.

use itertools::Itertools;

use crate::expr::{Expr, Function, Symbol, cancel};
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
        let model = Self {
            objective: flat.formula,
            rows: problem.constraints.rows().map(row).collect::<Option<_>>()?,
            variables: flat.variables,
            region: around(&problem.bounds, n),
            limits: (0..n).map(|j| problem.bounds.of(j)).map(|(lower, upper)| Interval::new(lower, upper)).collect(),
        };
        Some(Self { objective: model.presolved(), ..model })
    }

    /// The objective without the unbounded variables that an equation gives, as `h*r^2 = 1` gives `h`. Where `r` nears 0
    /// and `h` grows, no box is small enough to bound `r*h`.
    fn presolved(&self) -> Expr {
        let is_unbounded =
            |x: &Symbol| self.variables.iter().zip(&self.region).any(|(own, range)| own == x && !range.is_bounded());
        let without_one = |objective: &Expr, equation: &Expr| {
            let [term, constant] = equation.terms() else { return None };
            let plain = term.factors().iter().filter_map(Expr::as_symbol).filter(|x| objective.depends_on(*x));
            let mut solved = plain.filter(is_unbounded).map(|x| (x, term.replace(x, &Expr::one())));
            let (x, weight) = solved.find(|(x, weight)| {
                !weight.is_constant() && term.factors().iter().filter(|factor| factor.depends_on(*x)).count() == 1
            })?;
            // The product is not 0, so neither is the weight.
            (constant.is_constant() && constant.sign().is_nonzero()).then_some(())?;
            cancel(&objective.replace(x, &(-constant / weight))).ok()
        };
        let equations = self.rows.iter().filter(|row| row.1);
        equations.fold(self.objective.clone(), |objective, row| without_one(&objective, &row.0).unwrap_or(objective))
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
