//! A run of a line-search method, redone in fractions.
//!
//! The run itself says which lengths it tried and which it took. All else is computed again by the textbook's formulas,
//! and each point is held against the run's.

use super::search::Search;
use super::trials::{Outcome, SearchRecord, TrialNumbers};
use super::{cg, coordinate, nelder_mead, quasi_newton};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Number};
use crate::optimize::fractions::{
    self, Rational, agree, dot, float, negated, not_rational, operand, plus, shown, shown_matrix, shown_vector,
    simplest, times,
};
use crate::optimize::vector::largest;
use crate::optimize::{Method, Problem, StepExplanation, StepLine};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Steepest,
    Coordinate(usize),
    Conjugate {
        fletcher_reeves: bool,
        is_mixed: bool,
    },
    /// BFGS, from all its steps or from the last few.
    Secant {
        scaled: bool,
        memory: Option<usize>,
    },
    Newton,
}

/// What a step decided in floating point.
pub struct Decisions {
    pub(super) direction: Direction,
    pub(super) search: Search,
    /// `None` if it did not move.
    pub(super) record: Option<SearchRecord>,
    pub(super) reached: Vec<f64>,
}

/// The working of the step that follows `taken` steps of a method.
pub fn explain(problem: &Problem, mut method: Box<dyn Method>, taken: u64) -> Result<StepExplanation> {
    fractions::check_size(taken, problem.dimension())?;
    if let Some(lines) = nelder_mead::explain_exactly(&*method, taken) {
        return Ok(StepExplanation { lines: lines?, arrows: Vec::new() });
    }
    let refusal = not_rational(&format!("`{}` works in floating point", method.label()));
    method.decisions().ok_or_else(|| refusal.clone())?;
    let (x, mut scale) = (method.point().iter().map(|&x| Number::decimal(x).into()).collect(), largest(method.point()));
    let mut replay =
        Replay { problem, f: Rational::new(&*problem.objective)?, x, last: None, pairs: Vec::new(), lines: Vec::new() };
    for _ in 0..=taken {
        interrupt::check()?;
        let decisions = method.decisions().ok_or_else(|| refusal.clone())?;
        replay.step(&decisions)?;
        scale = scale.max(largest(&decisions.reached));
        if !agree(&replay.x, &decisions.reached, scale) {
            return Err(fractions::off_the_path());
        }
        method.advance(1);
    }
    Ok(StepExplanation { lines: replay.lines, arrows: Vec::new() })
}

struct Replay<'a> {
    problem: &'a Problem,
    f: Rational,
    x: Vec<Expr>,
    /// The gradient and direction of the last step.
    last: Option<[Vec<Expr>; 2]>,
    /// Each step `s`, with the change `y` in the gradient.
    pairs: Vec<[Vec<Expr>; 2]>,
    /// Of the last step.
    lines: Vec<StepLine>,
}

impl Replay<'_> {
    fn note(&mut self, rule: &str, formula: &str, numbers: String) {
        self.lines.push(StepLine::new(rule, formula, numbers));
    }

    fn step(&mut self, Decisions { direction, search, record, .. }: &Decisions) -> Result<()> {
        self.lines.clear();
        let g = self.f.gradient(&self.x)?;
        let formula = self.problem.sense.pick("g = grad(theta)", "g = -grad(theta)");
        self.note("gradient", formula, format!("g = {}", shown_vector(&g)));
        let (formula, d) = self.direction(*direction, &g)?;
        self.note("direction", &formula, format!("d = {}", shown_vector(&d)));
        let Some(record) = record.as_ref().filter(|_| !d.iter().all(Expr::is_zero)) else {
            self.note("update", coordinate::STAYS, String::new());
            return Ok(());
        };
        let alpha = self.search(*search, record, &g, &d)?;
        let next = plus(&self.x, &alpha, &d);
        let [from, along, to] = [&self.x, &d, &next].map(|v| shown_vector(v));
        self.note("update", "theta = theta + alpha*d", format!("theta = {from} + {}*{along} = {to}", operand(&alpha)));
        if let Direction::Secant { scaled, memory } = *direction {
            self.learn([plus(&next, -1, &self.x), plus(&self.f.gradient(&next)?, -1, &g)], scaled, memory);
        }
        self.note(
            "value",
            "f(theta)",
            format!("f = {}", shown(&(self.f.value(&next)? * self.problem.sense.pick(1, -1)))),
        );
        (self.x, self.last) = (next, Some([g, d]));
        Ok(())
    }

    /// With its formula.
    fn direction(&mut self, direction: Direction, g: &[Expr]) -> Result<(String, Vec<Expr>)> {
        Ok(match (direction, self.last.clone()) {
            (Direction::Steepest, _) | (Direction::Conjugate { .. }, None) => ("d = -g".into(), negated(g)),
            (Direction::Coordinate(i), _) => {
                let d = (0..g.len()).map(|j| if i == j { -&g[i] } else { Expr::zero() }).collect();
                (coordinate::direction(&self.problem.objective.name(i), i), d)
            }
            (Direction::Conjugate { fletcher_reeves, is_mixed }, Some([g_old, d_old])) => {
                let above =
                    if fletcher_reeves { dot(g, g) } else { dot(g, &plus(g, -1, &g_old)).with(Function::Max, 0) };
                let beta = if is_mixed { above / dot(&g_old, &g_old) } else { Expr::zero() };
                self.note("mixing", cg::mixing(fletcher_reeves), format!("beta = {}", shown(&beta)));
                ("d = -g + beta*d".into(), plus(&negated(g), beta, &d_old))
            }
            (Direction::Secant { scaled, memory }, _) => {
                let b = self.inverse(scaled, memory);
                self.note("estimate", quasi_newton::ESTIMATE, format!("B = {}", shown_matrix(&b)));
                ("d = -B*g".into(), negated(&times(&b, g)))
            }
            (Direction::Newton, _) => {
                let h = self.f.hessian(&self.x)?;
                self.note("Hessian", "H = hess(theta)", format!("H = {}", shown_matrix(&h)));
                ("d = -inv(H)*g".into(), fractions::newton_step(&h, g)?)
            }
        })
    }

    fn search(&mut self, search: Search, record: &SearchRecord, g: &[Expr], d: &[Expr]) -> Result<Expr> {
        let (f0, slope) = (self.f.value(&self.x)?, dot(g, d));
        let bend = self.f.is_quadratic().then(|| self.f.hessian(&self.x)).transpose()?.map(|h| dot(d, &times(&h, d)));
        let lowest = bend.as_ref().filter(|bend| float(bend) > 0.0).map(|bend| -&slope / bend);
        // On a quadratic, interpolation lands on the lowest point of the line.
        let length = |alpha: f64| {
            lowest
                .clone()
                .filter(|lowest| agree(std::slice::from_ref(lowest), &[alpha], 0.0))
                .unwrap_or(simplest(alpha))
        };
        let (c1, c2) = match (search, bend.zip(lowest.clone())) {
            (Search::Armijo { c1, .. }, _) => (c1, None),
            (Search::Wolfe { c1, c2 }, _) => (c1, Some(simplest(c2))),
            (Search::Exact, Some((bend, alpha))) => {
                let numbers = format!("alpha = {}/{} = {}", operand(&-slope), operand(&bend), shown(&alpha));
                self.note("line search", "alpha = -dot(g, d)/dot(d, H*d)", numbers);
                return Ok(alpha);
            }
            (Search::Exact, None) => {
                let alpha = simplest(record.alpha);
                if !dot(&self.f.gradient(&plus(&self.x, &alpha, d))?, d).is_zero() {
                    return Err(not_rational("f is no quadratic, and an exact search has ended at no simple fraction"));
                }
                self.note("line search", search.goal(), format!("alpha = {}", shown(&alpha)));
                return Ok(alpha);
            }
        };
        self.note("line search", search.goal(), format!("f(theta) = {}, dot(g, d) = {}", shown(&f0), shown(&slope)));
        for (index, tried) in record.tried.iter().enumerate() {
            interrupt::check()?;
            let alpha = length(tried.alpha);
            let x = if tried.outcome == Outcome::Undefined { self.x.clone() } else { plus(&self.x, &alpha, d) };
            let there = dot(&self.f.gradient(&x)?, d);
            let numbers = TrialNumbers {
                alpha: shown(&alpha),
                f: shown(&self.f.value(&x)?),
                ceiling: shown(&(&f0 + simplest(c1) * &alpha * &slope)),
                slopes: c2.as_ref().map(|c2| [shown(&there), shown(&-(c2 * &slope))]),
            };
            self.lines.push(tried.outcome.line(index + 1, numbers));
        }
        Ok(length(record.alpha))
    }

    fn learn(&mut self, [s, y]: [Vec<Expr>; 2], scaled: bool, memory: Option<usize>) {
        let bend = dot(&s, &y);
        let numbers = format!("s = {}, y = {}, dot(s, y) = {}", shown_vector(&s), shown_vector(&y), shown(&bend));
        self.note("secant pair", quasi_newton::SECANT, numbers);
        if float(&bend) <= 0.0 {
            return;
        }
        if scaled && memory.is_none() && self.pairs.is_empty() {
            self.note("scaling", quasi_newton::SCALING, format!("B = ({})*I", shown(&(bend / dot(&y, &y)))));
        }
        self.pairs.push([s, y]);
        let formula = if memory.is_none() { quasi_newton::UPDATE } else { quasi_newton::REBUILT };
        self.note("secant update", formula, format!("B = {}", shown_matrix(&self.inverse(scaled, memory))));
    }

    /// BFGS takes its scale from its first pair, and L-BFGS from its last.
    fn inverse(&self, scaled: bool, memory: Option<usize>) -> Vec<Vec<Expr>> {
        let pairs = &self.pairs[memory.map_or(0, |memory| self.pairs.len().saturating_sub(memory))..];
        let scaling = if memory.is_some() { pairs.last() } else { pairs.first() }.filter(|_| scaled);
        let (scale, n) = (scaling.map_or(Expr::one(), |[s, y]| dot(s, y) / dot(y, y)), self.x.len());
        let first = (0..n).map(|i| (0..n).map(|j| &scale * i32::from(i == j)).collect()).collect();
        pairs.iter().fold(first, |b: Vec<Vec<Expr>>, [s, y]| {
            let (rho, by) = (dot(s, y).recip(), times(&b, y));
            let weight = &rho * (&rho * dot(y, &by) + 1);
            (0..n).map(|i| plus(&plus(&b[i], &weight * &s[i] - &rho * &by[i], s), -(&rho * &s[i]), &by)).collect()
        })
    }
}
