//! Whether a function is convex: by rules of composition or by its Hessian, or else against it by a point or a chord.

use std::cmp::Ordering;

use itertools::{Itertools, izip};

use super::definite::{Definiteness, classify, is_shown};
use super::region::{around, bounded_by, flattened};
use super::witness::{Samples, enclosure};
use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::{degree, derivative, hessian, tidy};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Signature, Symbol};
use crate::interval::convexity::{Curvature, Rules, Step};
use crate::interval::{Graph, Interval, Regularity};
use crate::optimize::Problem;

/// The most variables, and nodes, of a formula whose Hessian is written out.
const MOST_VARIABLES: usize = 20;
const LARGEST_FORMULA: u64 = 5000;
/// Up to this many variables, a quadratic's minors are a plainer reason than the rules.
const FEW_VARIABLES: usize = 4;
const MOST_CHORD_ENDS: usize = 60;

#[derive(Default)]
pub struct Analysis {
    /// What it is proved to be.
    pub curvature: Option<Curvature>,
    pub steps: Vec<Step>,
    pub variables: Vec<Symbol>,
    /// The variables that linear equations removed, with their values.
    pub eliminated: Vec<(Symbol, Expr)>,
    pub hessian: Option<(Vec<Expr>, Definiteness)>,
    /// Whether the Hessian was examined only away from the boundary of a region.
    pub has_boundary: bool,
    pub chords: Vec<Chord>,
}

/// Two points, and how f at their midpoint compares with the mean of its values: `None` if it is undefined there.
pub struct Chord {
    pub ends: [Vec<f64>; 2],
    pub middle: Option<Ordering>,
}

impl Analysis {
    pub fn name(&self) -> &'static str {
        match self.curvature {
            Some(curvature) => curvature.name(),
            None if self.bends(Ordering::Less) && self.bends(Ordering::Greater) => "neither",
            None => "undecided",
        }
    }

    /// Whether curvature of this sign has been seen, or a gap in the domain.
    pub fn bends(&self, sign: Ordering) -> bool {
        let by_hessian =
            |(_, found): &(_, Definiteness)| if sign.is_lt() { &found.negative } else { &found.positive }.is_some();
        self.hessian.as_ref().is_some_and(by_hessian) || self.chords.iter().any(|chord| chord.middle != Some(sign))
    }
}

/// By the rules alone, which take no longer than reading the formulas.
pub fn is_convex_problem(problem: &Problem) -> bool {
    let Some(f) = problem.objective.symbolic() else { return false };
    let region = around(&problem.bounds, problem.dimension());
    let mut rules = Rules::new(&f.signature, &region);
    let mut is_convex_row = |row: &Expr, is_equation: bool| {
        let curvature = rules.curvature(row);
        curvature.is_convex && (curvature.is_concave || !is_equation)
    };
    let has_vectors =
        || f.as_written.has_fold() || f.signature.parameters.iter().any(|parameter| !parameter.is_scalar());
    let is_convex_quadratic =
        || has_vectors() && f.quadratic().is_some_and(|quadratic| quadratic.signs().all(Ordering::is_ge));
    (is_convex_row(&f.as_written, false) || is_convex_quadratic())
        && problem
            .constraints
            .blocks
            .iter()
            .all(|(block, is_equation)| block.formulas().iter().all(|row| is_convex_row(row, *is_equation)))
}

/// Over the points where it is defined and each row is at most 0, or 0 if it is an equation. `region` holds them all.
pub fn analyze(f: &Expr, signature: &Signature, rows: &[(Expr, bool)], region: &[Interval]) -> Result<Analysis> {
    let mut analysis = Analysis::default();
    let names = signature.parameters.iter().map(|parameter| parameter.name).collect_vec();
    let prefers_minors = degree(f, &names) == Some(2) && signature.dimension() <= FEW_VARIABLES && !f.has_fold();
    if !prefers_minors && analysis.by_rules(f, signature, region) {
        return Ok(analysis);
    }
    let flat =
        |formula: &Expr| flattened(formula, signature).filter(|flat| flat.formula.tree_size() <= LARGEST_FORMULA);
    let rows =
        rows.iter().map(|(row, is_equation)| Some((flat(row)?.formula, *is_equation))).collect::<Option<Vec<_>>>();
    if let (Some(flat), Some(mut rows)) = (flat(f).filter(|flat| flat.variables.len() <= MOST_VARIABLES), rows) {
        analysis.variables = flat.variables;
        let f = analysis.eliminate(flat.formula, &mut rows)?;
        analysis.by_derivatives(&f, &rows)?;
    }
    if analysis.name() == "undecided" && prefers_minors {
        analysis.by_rules(f, signature, region);
    }
    interrupt::check().map(|()| analysis)
}

impl Analysis {
    fn by_rules(&mut self, f: &Expr, signature: &Signature, region: &[Interval]) -> bool {
        let mut rules = Rules::new(signature, region);
        self.curvature = Some(rules.curvature(f)).filter(|curvature| curvature.is_known());
        if self.curvature.is_some() {
            self.steps = rules.steps.into_iter().filter(|step| step.1.is_known()).collect();
        }
        self.curvature.is_some()
    }

    /// Solves each linear equation for its last variable, which keeps convexity as it is.
    fn eliminate(&mut self, mut f: Expr, rows: &mut Vec<(Expr, bool)>) -> Result<Expr> {
        while let Some(k) = rows.iter().position(|row| row.1 && degree(&row.0, &self.variables) == Some(1)) {
            let Some(&x) = rows[k].0.free_symbols().last().filter(|_| self.variables.len() > 1) else { break };
            let slope = derivative(&rows[k].0, &x.into())?;
            if Interval::of_constant(&slope).is_none_or(|slope| slope.contains(0.0)) {
                break;
            }
            let value = tidy(&(-rows.remove(k).0.replace(x, &Expr::zero()) / slope));
            rows.iter_mut().for_each(|row| row.0 = row.0.replace(x, &value));
            f = f.replace(x, &value);
            self.variables.retain(|&variable| variable != x);
            self.eliminated.push((x, value));
        }
        Ok(f)
    }

    fn by_derivatives(&mut self, f: &Expr, rows: &[(Expr, bool)]) -> Result<()> {
        let variables = self.variables.clone();
        let signature = Signature::scalars(variables.iter().copied());
        let Some(region) = bounded_by(&rows.iter().map(|row| row.0.clone()).collect_vec(), &variables) else {
            return Ok(());
        };
        let mut rules = Rules::new(&signature, &region);
        let needs = requirements(f);
        let closed_needs =
            needs.iter().filter_map(as_comparison).filter(|need| need.0 != Function::NotEqual).map(|need| need.1);
        let edges = closed_needs.filter(|gap| rules.curvature(gap).is_convex).collect_vec();
        let inside = |(row, is_equation): &(Expr, bool)| {
            row.with(if *is_equation { Function::Equal } else { Function::Less }, 0)
        };
        let interior = Expr::all(rows.iter().map(inside).chain(edges.iter().map(|gap| gap.with(Function::Less, 0))));

        let entries = hessian(f, &signature)?.list()?.iter().map(tidy).collect_vec();
        let found = classify(&entries, &Samples::new(&variables, &interior), Some(f))?;
        // The Hessian decides only in an open convex set where f is smooth. Continuity then carries it to the boundary.
        let is_convex_set = rows.iter().all(|row| !row.1 && rules.curvature(&row.0).is_convex);
        let is_smooth = || {
            let strictly = |need: Expr| match as_comparison(&need) {
                Some((Function::LessEqual, gap)) => gap.with(Function::Less, 0),
                _ => need,
            };
            !f.has_part(|part| {
                part.called()
                    .is_some_and(|function| !function.is_smooth() || matches!(function, Function::If | Function::Atan2))
            }) && needs
                .iter()
                .cloned()
                .chain(entries.iter().flat_map(requirements))
                .map(strictly)
                .unique()
                .all(|need| is_shown(&need, &interior))
        };
        if let Some((sign, _)) =
            found.sign.filter(|_| (is_convex_set || entries.iter().all(Expr::is_constant)) && is_smooth())
        {
            self.curvature = Some(Curvature::of(Interval::point((sign as i8).into())));
        }
        (self.hessian, self.has_boundary) = (Some((entries, found)), !interior.is_one());
        if self.name() == "undecided" {
            self.by_chords(f, &Samples::new(&variables, &Expr::all(rows.iter().map(inside))));
        }
        Ok(())
    }

    fn by_chords(&mut self, f: &Expr, samples: &Samples) {
        let Some(graph) = Graph::new(std::slice::from_ref(f), samples.variables) else { return };
        let valued =
            |x: Vec<f64>| Some(graph.over(&enclosure(&x))).filter(|at| at.1 <= Regularity::Defined).map(|at| (x, at.0));
        let ends = samples.simple().into_iter().filter_map(valued).take(MOST_CHORD_ENDS).collect_vec();
        for (k, (b, at_b)) in ends.iter().enumerate() {
            for (a, at_a) in &ends[..k] {
                let middle = izip!(enclosure(a), enclosure(b)).map(|(a, b)| (a + b) * 0.5).collect_vec();
                let middle = match graph.over(&middle) {
                    _ if interrupt::requested() || self.name() == "neither" => return,
                    _ if !samples.admits(&middle) => continue,
                    (_, Regularity::Empty) => None,
                    (value, regularity) if regularity <= Regularity::Defined => {
                        match (value - (*at_a + *at_b) * 0.5).sign() {
                            Some(sign) if sign.is_ne() && !self.bends(sign.reverse()) => Some(sign),
                            _ => continue,
                        }
                    }
                    _ => continue,
                };
                self.chords.push(Chord { ends: [a.clone(), b.clone()], middle });
            }
        }
    }
}
