//! Vectors and functions in exact fractions, for answer keys.

use dashu_ratio::RBig;
use itertools::Itertools;

use crate::calculus::{self, derivative};
use crate::diagnostic::digits::number;
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Number, Substitution, Symbol, rewrite};
use crate::optimize::Objective;
use crate::optimize::symbolic::Flat;
use crate::past_limit;

/// Exact arithmetic redoes the whole run, so it is for the first steps of a small one.
pub const MOST_STEPS: u64 = 100;
const MOST_VARIABLES: usize = 12;
/// A longer fraction says less than its digits do.
const LONGEST_SHOWN: usize = 60;
/// Of a numerator and its denominator together.
const MOST_DIGITS: usize = 2000;

pub fn check_size(taken: u64, variables: usize) -> Result<()> {
    if taken >= MOST_STEPS || variables > MOST_VARIABLES {
        past_limit!("`exact` is limited to {MOST_STEPS} steps and {MOST_VARIABLES} variables");
    }
    Ok(())
}

pub fn not_rational(reason: &str) -> Error {
    Error::new(format!("this step has no form in fractions: {reason}")).hint("`explain step` shows it in digits")
}

pub fn off_the_path() -> Error {
    not_rational("a bound, a safeguard or rounding error has led the run off the textbook's path")
}

/// A number as it was typed, or the simplest fraction that rounds to within a few digits of its last.
pub fn simplest(x: f64) -> Expr {
    let ends = [1.0 - 1e-14, 1.0 + 1e-14].map(|share| RBig::try_from(x * share).ok());
    let fraction = match ends {
        [Some(low), Some(high)] => Expr::number(Number::from(RBig::simplest_in(low, high))),
        _ => return Expr::float(x),
    };
    let decimal = Expr::number(Number::decimal(x));
    if fraction.to_string().len() < decimal.to_string().len() { fraction } else { decimal }
}

pub fn float(x: &Expr) -> f64 {
    x.as_number().map_or(f64::NAN, Number::to_f64)
}

/// Its fraction, unless it has none that is short enough to read.
pub fn fraction(x: &Expr) -> Option<String> {
    Some(x.as_number()?.exact()?.to_string()).filter(|fraction| fraction.len() <= LONGEST_SHOWN)
}

pub fn shown(x: &Expr) -> String {
    fraction(x).unwrap_or_else(|| number(float(x)))
}

/// In brackets, if it could not stand beside a sign.
pub fn bracketed(text: String) -> String {
    if text.contains(['-', '/']) { format!("({text})") } else { text }
}

pub fn operand(x: &Expr) -> String {
    bracketed(shown(x))
}

pub fn shown_vector(v: &[Expr]) -> String {
    if let [only] = v { shown(only) } else { format!("({})", v.iter().map(shown).join(", ")) }
}

pub fn shown_matrix(rows: &[Vec<Expr>]) -> String {
    format!("[[{}]]", rows.iter().map(|row| row.iter().map(shown).join(", ")).join("], ["))
}

pub fn dot(a: &[Expr], b: &[Expr]) -> Expr {
    Expr::sum(a.iter().zip(b).map(|(a, b)| a * b))
}

/// `a + factor·b`
pub fn plus(a: &[Expr], factor: impl Into<Expr>, b: &[Expr]) -> Vec<Expr> {
    let factor = factor.into();
    a.iter().zip(b).map(|(a, b)| a + &factor * b).collect()
}

pub fn negated(v: &[Expr]) -> Vec<Expr> {
    v.iter().map(|entry| -entry).collect()
}

pub fn times(matrix: &[Vec<Expr>], v: &[Expr]) -> Vec<Expr> {
    matrix.iter().map(|row| dot(row, v)).collect()
}

/// `-inv(matrix)*v`
pub fn newton_step(matrix: &[Vec<Expr>], v: &[Expr]) -> Result<Vec<Expr>> {
    let unknowns = (0..v.len()).map(|i| Symbol::new(&format!("d'{i}"))).collect_vec();
    let equations = plus(&times(matrix, &unknowns.iter().map(|&d| d.into()).collect_vec()), 1, v);
    let solution = calculus::solve(&equations, &unknowns)?.points.into_iter().next();
    solution.filter(|d| d.iter().all(Expr::is_constant)).ok_or_else(|| not_rational("the matrix is singular"))
}

/// Whether exact numbers are those that floating point came to, on the `scale` of the run.
pub fn agree(exact: &[Expr], floats: &[f64], scale: f64) -> bool {
    exact.iter().zip(floats).all(|(exact, x)| (float(exact) - x).abs() <= 1e-9 * x.abs().max(scale))
}

/// A function that is evaluated in fractions.
pub struct Rational {
    formula: Expr,
    variables: Vec<Symbol>,
    slopes: Vec<Expr>,
}

impl Rational {
    pub fn new(objective: &dyn Objective) -> Result<Self> {
        let flat = objective.symbolic().and_then(|f| f.flat());
        let Flat { formula, variables } = flat.ok_or_else(|| not_rational("the formula is too long"))?;
        // The cells of data are doubles, which stand for the decimals that were typed.
        let formula = rewrite(formula, |part| {
            let double = part.as_number().filter(|number| number.exact().is_none()).map(Number::to_f64);
            Ok(double.map_or(part, |x| Number::decimal(x).into()))
        })?;
        let slopes = variables.iter().map(|&variable| derivative(&formula, &variable.into())).try_collect()?;
        Ok(Self { formula, variables: variables.clone(), slopes })
    }

    pub fn is_quadratic(&self) -> bool {
        calculus::degree(&self.formula, &self.variables).is_some_and(|degree| degree <= 2)
    }

    fn at(&self, formula: &Expr, x: &[Expr]) -> Result<Expr> {
        let point: Substitution = self.variables.iter().copied().zip(x.iter().cloned()).collect();
        let value = point.apply(formula)?;
        match value.as_number().and_then(Number::exact) {
            Some(exact) if exact.to_string().len() <= MOST_DIGITS => Ok(value),
            Some(_) => Err(not_rational(&format!("they have grown past {MOST_DIGITS} digits"))),
            None => Err(not_rational(&format!("the function is not rational at {}", shown_vector(x)))),
        }
    }

    pub fn value(&self, x: &[Expr]) -> Result<Expr> {
        self.at(&self.formula, x)
    }

    pub fn gradient(&self, x: &[Expr]) -> Result<Vec<Expr>> {
        self.slopes.iter().map(|slope| self.at(slope, x)).collect()
    }

    pub fn hessian(&self, x: &[Expr]) -> Result<Vec<Vec<Expr>>> {
        let row = |slope| self.variables.iter().map(|&by| self.at(&derivative(slope, &by.into())?, x)).collect();
        self.slopes.iter().map(row).collect()
    }
}
