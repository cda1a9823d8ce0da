//! The floor of a valley, read off the formula: some variables solved for, exactly, in terms of the others.

use std::sync::Arc;

use itertools::Itertools;

use crate::calculus::limit::multiplied_out;
use crate::calculus::{degree, derivative, simplify};
use crate::eval::Formulas;
use crate::expr::{Expr, Node, Signature, Symbol, postorder};
use crate::optimize::symbolic::Flat;
use crate::optimize::vector::largest;
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::{Compiled, Problem};

/// A sum is taken for the wall of a valley if its terms cancel to this share of their size.
const CANCELLED: f64 = 1e-3;
/// Elimination stops once a polynomial has this many parts.
const LARGEST: u64 = 400;
/// Any other formula swells so fast that it is not begun.
const LARGEST_NONPOLYNOMIAL: u64 = 180;

pub struct Floor {
    /// f on the floor. It keeps all the variables, and does not depend on those that are solved for.
    pub problem: Problem,
    variables: Vec<Symbol>,
    solutions: Vec<(usize, Expr)>,
}

/// A floor in the making.
#[derive(Clone)]
struct Elimination {
    f: Expr,
    solutions: Vec<(usize, Expr)>,
}

impl Floor {
    /// With nothing solved for. `None` if there is no formula.
    pub fn whole(problem: &Problem) -> Option<Self> {
        problem.objective.symbolic().map(|_| Self {
            problem: problem.clone(),
            variables: Vec::new(),
            solutions: Vec::new(),
        })
    }

    /// Where the walls that the candidate lies on are zero, and where f is least in each variable that it is quadratic
    /// in.
    pub fn all(candidate: Candidate<'_>) -> impl Iterator<Item = Self> {
        let flat = candidate.problem.objective.symbolic().and_then(|symbolic| symbolic.flat());
        let is_tractable = |flat: &Flat| {
            flat.formula.tree_size() <= LARGEST_NONPOLYNOMIAL || degree(&flat.formula, &flat.variables).is_some()
        };
        flat.filter(|flat| flat.variables.len() > 1 && is_tractable(flat)).into_iter().flat_map(move |flat| {
            let (n, walls) = (flat.variables.len(), walls(flat, candidate));
            let whole = Elimination { f: flat.formula.clone(), solutions: Vec::new() };
            let orders = [(0..n).rev().collect_vec(), (0..n).collect_vec()];
            let ways = [(true, false), (false, false), (true, true)];
            let eliminations = ways.into_iter().cartesian_product(orders).map(move |((by_walls, by_part), order)| {
                let on_walls = walls
                    .iter()
                    .filter(|_| by_walls)
                    .fold(whole.clone(), |floor, wall| floor.on_wall(wall, &order, flat));
                order.iter().fold(on_walls, |floor, &i| floor.least_in(i, by_part, flat).unwrap_or(floor))
            });
            let distinct = eliminations.filter(|floor| !floor.solutions.is_empty()).unique_by(|floor| floor.f.clone());
            distinct.filter_map(move |Elimination { f, solutions }| {
                let objective = Arc::new(Compiled::new(&f, &Signature::scalars(flat.variables.iter().copied())).ok()?);
                Some(Self {
                    problem: Problem { objective, ..candidate.problem.clone() },
                    variables: flat.variables.clone(),
                    solutions,
                })
            })
        })
    }

    pub fn is_whole(&self) -> bool {
        self.solutions.is_empty()
    }

    /// Whether one variable is left, so that there is no other way to go.
    pub fn is_a_curve(&self) -> bool {
        self.solutions.len() + 1 == self.problem.dimension()
    }

    /// The formula for a coordinate that is solved for, and the symbols of all the coordinates.
    pub fn solution(&self, coordinate: usize) -> Option<(&Expr, &[Symbol])> {
        self.solutions.iter().find(|(i, _)| *i == coordinate).map(|(_, formula)| (formula, &self.variables[..]))
    }

    pub fn equations(&self) -> impl Iterator<Item = String> {
        self.solutions
            .iter()
            .map(|(i, formula)| format!("{} = {}", self.variables[*i], simplify(formula).as_ref().unwrap_or(formula)))
    }

    /// The point of the floor with the same free coordinates.
    pub fn lift(&self, mut point: Vec<f64>) -> Vec<f64> {
        let formulas = self.solutions.iter().map(|(_, formula)| formula.clone()).collect_vec();
        for ((i, _), value) in self.solutions.iter().zip(values(&formulas, &self.variables, &point)) {
            point[*i] = value;
        }
        point
    }
}

impl Elimination {
    fn on_wall(self, wall: &Expr, order: &[usize], flat: &Flat) -> Self {
        let wall = self.solutions.iter().fold(wall.clone(), |wall, (i, value)| wall.replace(flat.variables[*i], value));
        order.iter().find_map(|&i| self.solved(&wall, i, flat)).unwrap_or(self)
    }

    /// Where f is least in one variable; or `by_part`, where its polynomial terms are, since the others may die away.
    fn least_in(&self, i: usize, by_part: bool, flat: &Flat) -> Option<Self> {
        (self.f.tree_size() <= LARGEST).then_some(())?;
        let (variable, (factor, sum)) = (flat.variables[i], self.f.split_coefficient());
        let terms = sum.terms().iter().filter(|term| degree(term, &[variable]).is_some());
        let f = if by_part { Expr::from(factor) * Expr::sum(terms.cloned()) } else { self.f.clone() };
        degree(&f, &[variable]).filter(|&degree| degree == 2)?;
        let slope = derivative(&f, &variable.into()).ok()?;
        let curvature = multiplied_out(&derivative(&slope, &variable.into()).ok()?)?;
        self.solved(&slope, i, flat).filter(|_| !curvature.sign().is_nonpositive())
    }

    /// With `level = 0` solved for one variable, if it is linear in that and another is left.
    fn solved(&self, level: &Expr, i: usize, flat: &Flat) -> Option<Self> {
        let variable = flat.variables[i];
        degree(level, &[variable]).filter(|&degree| degree == 1 && self.solutions.len() + 1 < flat.variables.len())?;
        let slope = multiplied_out(&derivative(level, &variable.into()).ok()?).filter(|slope| !slope.is_zero())?;
        let value = multiplied_out(&(-level.replace(variable, &Expr::zero()) / slope))?;
        let put = |formula: &Expr| multiplied_out(&formula.replace(variable, &value));
        let mut solutions: Vec<_> =
            self.solutions.iter().map(|(j, old)| Some((*j, put(old)?))).collect::<Option<_>>()?;
        let f = put(&self.f)?;
        solutions.push((i, value));
        Some(Self { f, solutions })
    }
}

/// The parts under powers and kinks that are about zero at `x`.
fn walls(flat: &Flat, Candidate { x, scales, .. }: Candidate) -> Vec<Expr> {
    let level = |part: &Expr| match part.node() {
        Node::Pow(base, _) => Some(base.clone()),
        Node::Call(function, args) => function.kink(args).or_else(|| args.first().cloned()),
        _ => None,
    };
    let is_cancelled = |sum: &Expr| {
        let terms = values(sum.terms(), &flat.variables, x);
        terms.iter().sum::<f64>().abs() <= CANCELLED * terms.iter().map(|term| term.abs()).sum::<f64>()
    };
    // Where the terms all tend to zero, nothing cancels.
    let has_vanished = |level: &Expr| {
        let [here, at_full_size] = [x, &scales.coarse].map(|x| largest(&values(level.terms(), &flat.variables, x)));
        here <= f64::EPSILON * at_full_size
    };
    let sums = postorder([&flat.formula]).into_iter().filter_map(level).filter(|level| !level.is_constant());
    let sums = sums.map(|level| level.split_coefficient().1);
    sums.unique()
        .filter(|level| level.tree_size() <= LARGEST && (level.is_sum() && is_cancelled(level) || has_vanished(level)))
        .collect()
}

pub fn values(formulas: &[Expr], variables: &[Symbol], x: &[f64]) -> Vec<f64> {
    let compiled = Formulas::new(formulas, &Signature::scalars(variables.iter().copied()));
    compiled.map_or_else(|_| vec![f64::NAN; formulas.len()], |compiled| compiled.at(x))
}
