//! A step toward a root as a student would write it down, in digits or in fractions.

use itertools::Itertools;

use super::{RootFinder, Scheme};
use crate::diagnostic::digits::rounded;
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, Number};
use crate::optimize::fractions::{self, Rational, agree, float, off_the_path, plus};
use crate::optimize::objective::Hessian;
use crate::optimize::vector::{largest, times};
use crate::optimize::{StepExplanation, StepLine};

/// Root finders are asked for more digits than optimizers are.
const DIGITS: usize = 10;
const MOST_SHOWN: usize = 12;

/// The arithmetic that a step is worked in.
struct Working<'a> {
    finder: &'a RootFinder,
    /// The equations, if it is in fractions.
    exact: Option<Vec<Rational>>,
}

fn floats(numbers: &[f64]) -> Vec<Expr> {
    numbers.iter().copied().map(Expr::float).collect()
}

fn digits(numbers: &[Expr]) -> Vec<f64> {
    numbers.iter().map(float).collect()
}

impl RootFinder {
    pub(super) fn explain(&self) -> Result<StepExplanation> {
        let state = match self.scheme {
            Scheme::Newton => self.here.x.clone(),
            Scheme::Secant => vec![self.last.x[0], self.here.x[0]],
            Scheme::Bisection => self.companions(),
        };
        let (lines, _) = Working { finder: self, exact: None }.step(&floats(&state))?;
        Ok(StepExplanation { lines, arrows: Vec::new() })
    }

    /// The working of the next step, redone from the start in fractions.
    pub fn explain_exactly(&self) -> Result<StepExplanation> {
        fractions::check_size(self.taken, self.here.x.len())?;
        let exact = self.equations.compiled.iter().map(|f| Rational::new(&**f)).try_collect()?;
        let (working, mut start) = (Working { finder: self, exact: Some(exact) }, self.start.clone());
        if self.scheme == Scheme::Bisection {
            start.sort_by(f64::total_cmp);
        }
        let mut state = start.iter().map(|&x| Number::decimal(x).into()).collect_vec();
        for _ in 0..self.taken {
            interrupt::check()?;
            state = working.step(&state)?.1;
        }
        let (own, exact) = match self.scheme {
            Scheme::Bisection => (self.companions(), &state[..]),
            _ => (self.here.x.clone(), &state[state.len() - self.here.x.len()..]),
        };
        if !agree(exact, &own, largest(&start)) {
            return Err(off_the_path());
        }
        Ok(StepExplanation { lines: working.step(&state)?.0, arrows: Vec::new() })
    }
}

impl Working<'_> {
    fn values(&self, x: &[Expr]) -> Result<Vec<Expr>> {
        match &self.exact {
            Some(equations) => equations.iter().map(|f| f.value(x)).collect(),
            None => Ok(floats(&self.finder.equations.values(&digits(x)))),
        }
    }

    fn value(&self, x: &Expr) -> Result<Expr> {
        Ok(self.values(std::slice::from_ref(x))?.remove(0))
    }

    /// The Jacobian, and Newton's step for the values `f`.
    fn newton(&self, x: &[Expr], f: &[Expr]) -> Result<(Vec<Vec<Expr>>, Vec<Expr>)> {
        if let Some(equations) = &self.exact {
            let jacobian: Vec<_> = equations.iter().map(|f| f.gradient(x)).try_collect()?;
            return fractions::newton_step(&jacobian, f).map(|d| (jacobian, d));
        }
        let entries = self.finder.equations.jacobian(&digits(x));
        let d = Hessian::from_rows(x.len(), &entries).solve(&times(-1.0, &digits(f)));
        Ok((
            entries.chunks(x.len()).map(floats).collect(),
            floats(&d.ok_or_else(|| Error::new("the Jacobian is singular"))?),
        ))
    }

    fn shown(&self, x: &Expr) -> String {
        fractions::fraction(x).filter(|_| self.exact.is_some()).unwrap_or_else(|| rounded(float(x), DIGITS))
    }

    fn operand(&self, x: &Expr) -> String {
        fractions::bracketed(self.shown(x))
    }

    fn listed(&self, v: &[Expr]) -> String {
        v.iter().take(MOST_SHOWN).map(|x| self.shown(x)).chain((v.len() > MOST_SHOWN).then(|| "...".into())).join(", ")
    }

    /// The lines of a step, and the state after it: the point, the last two points, or the ends of the interval.
    fn step(&self, state: &[Expr]) -> Result<(Vec<StepLine>, Vec<Expr>)> {
        let name = self.finder.equations.name(0);
        let at = |x: &Expr, f: &Expr| format!("f({}) = {}", self.shown(x), self.shown(f));
        Ok(match (self.finder.scheme, state) {
            (Scheme::Secant, [a, b]) => {
                let (fa, fb) = (self.value(a)?, self.value(b)?);
                let next = b - &fb * (b - a) / (&fb - &fa);
                let values = StepLine::new(
                    "values",
                    format!("f({name}_old), f({name})"),
                    format!("{}, {}", at(a, &fa), at(b, &fb)),
                );
                let formula = format!("{name} = {name} - f({name})*({name} - {name}_old)/(f({name}) - f({name}_old))");
                let [old, x, f_old, f] = [a, b, &fa, &fb].map(|number| self.operand(number));
                let numbers = format!("{name} = {x} - {f}*({x} - {old})/({f} - {f_old}) = {}", self.shown(&next));
                (vec![values, StepLine::new("secant", formula, numbers)], vec![b.clone(), next])
            }
            (Scheme::Bisection, [a, b]) => {
                let middle = (a + b) / 2;
                let (fa, fm, fb) = (self.value(a)?, self.value(&middle)?, self.value(b)?);
                let (kept, ends) = match (float(&fa) < 0.0) == (float(&fm) < 0.0) {
                    true => (format!("f({name}) has the sign of f(a), so a = {name}"), vec![middle.clone(), b.clone()]),
                    false => {
                        (format!("f({name}) has the sign of f(b), so b = {name}"), vec![a.clone(), middle.clone()])
                    }
                };
                let [low, high] = [0, 1].map(|end| self.operand(&ends[end]));
                let next = format!("{name} = ({low} + {high})/2 = {}", self.shown(&((&ends[0] + &ends[1]) / 2)));
                let values = [at(a, &fa), at(&middle, &fm), at(b, &fb)].join(", ");
                let lines = vec![
                    StepLine::new("values", format!("f(a), f({name}), f(b)"), values),
                    StepLine::new("interval", kept, format!("[a, b] = [{}]", self.listed(&ends))),
                    StepLine::new("middle", format!("{name} = (a + b)/2"), next),
                ];
                (lines, ends)
            }
            (_, x) => {
                let f = self.values(x)?;
                let (jacobian, d) = self.newton(x, &f)?;
                let next = plus(x, 1, &d);
                (self.newton_lines(x, &f, &jacobian, &d, &next), next)
            }
        })
    }

    fn newton_lines(&self, x: &[Expr], f: &[Expr], jacobian: &[Vec<Expr>], d: &[Expr], next: &[Expr]) -> Vec<StepLine> {
        let (name, [from, values, step, to]) = (self.finder.equations.name(0), [x, f, d, next].map(|v| self.listed(v)));
        if let [x] = x {
            let slope = &jacobian[0][0];
            let numbers =
                format!("{name} = {} - {}/{} = {to}", self.shown(x), self.operand(&f[0]), self.operand(slope));
            return vec![
                StepLine::new("value", format!("f({name})"), format!("f({from}) = {values}")),
                StepLine::new("slope", format!("f'({name})"), format!("f'({from}) = {}", self.shown(slope))),
                StepLine::new("tangent", format!("{name} = {name} - f({name})/f'({name})"), numbers),
            ];
        }
        let rows = jacobian.iter().take(MOST_SHOWN).map(|row| self.listed(row)).join("], [");
        vec![
            StepLine::new("values", "f(theta)", format!("f({from}) = ({values})")),
            StepLine::new("Jacobian", "J = jacobian(theta)", format!("J = [[{rows}]]")),
            StepLine::new("linear system", "J*d = -f(theta)", format!("d = ({step})")),
            StepLine::new("update", "theta = theta + d", format!("theta = ({from}) + ({step}) = ({to})")),
        ]
    }
}
