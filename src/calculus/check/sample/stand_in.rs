//! Formulas to put for unknown functions and long vectors.

use itertools::Itertools;

use crate::calculus::check::condition::Linear;
use crate::calculus::simplify;
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Symbol, read};

/// So many stand-ins have no special property, and are all that is needed if nothing is assumed.
pub const GENERIC: usize = 4;
/// The others are these and their mirror images. Between them they are convex, monotonic, positive, bounded, periodic,
/// even or odd, of bounded slope or curvature, and the usual combinations of those.
const SHAPES: [&str; 14] = [
    "u^2",
    "exp(u)",
    "sqrt(1 + u^2)",
    "sin(u)",
    "u",
    "1/(1 + u^2)",
    "2*u + sin(u)",
    "2*u^2 + cos(u)",
    "2 + atan(u)",
    "ln(1 + exp(u))",
    "cos(u)",
    "u^3",
    "u^4",
    "1",
];
pub const CHOICES: usize = GENERIC + 4 * SHAPES.len();
/// The most terms of the polynomial that makes a stand-in pass through given values.
const MAX_CORRECTIONS: usize = 20;

/// A change that keeps much of a function's shape, but not what is true only because it is gentle near the origin.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    Tilted,
    Compressed,
}

impl Variant {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Tilted, Self::Compressed];

    pub fn of(self, parameters: &[Expr], choice: usize, variety: i64) -> Expr {
        match self {
            Self::Plain => function(parameters, choice, variety),
            Self::Tilted => function(parameters, choice, variety) - Expr::sum(parameters.iter().cloned()) * 3,
            Self::Compressed => function(&parameters.iter().map(|u| u * 11 / 2).collect_vec(), choice, variety),
        }
    }
}

/// A cubic that is easy to work with by hand, then functions with no derivative that vanishes, then the shapes.
fn function(parameters: &[Expr], choice: usize, variety: i64) -> Expr {
    let weighted = |first: i64| Expr::sum(parameters.iter().zip(first..).map(|(parameter, weight)| parameter * weight));
    let (u, v) = (weighted(1), weighted(variety + 2));
    match choice {
        0 => u.pow(3) - v,
        1 => (u / 2).exp() + (v / 3).pow(2),
        2 => u.apply(Function::Sin) * 3 + (-v / 5).exp() - 2,
        3 => -(-u / 3).exp() - v.apply(Function::Cos) / 2,
        _ => Expr::sum(parameters.iter().map(|parameter| shape(parameter, choice - GENERIC))),
    }
}

/// The index itself, then entries of both signs, small ones, irregular ones, and the shapes.
pub fn sequence(indexes: &[Expr], choice: usize, variety: i64) -> Expr {
    let i = Expr::sum(indexes.iter().zip(1..).map(|(index, weight)| index * weight)) + variety;
    match choice {
        0 => i,
        1 => (i.pow(2) * 3 + i).with(Function::Mod, 7) - 3,
        2 => (i + 1).recip(),
        3 => i.apply(Function::Sin) * 2,
        _ => shape(&i, choice - GENERIC),
    }
}

fn shape(argument: &Expr, choice: usize) -> Expr {
    let [outside, inside] = [choice & 1, choice & 2].map(|bit| if bit == 0 { 1 } else { -1 });
    let shape = read::formula(SHAPES[choice / 4]).expect("a test reads every shape");
    shape.replace(Symbol::new("u"), &(argument * inside)) * outside
}

/// A polynomial with an unknown coefficient for each term, the lowest first.
pub fn correction(name: Symbol, parameters: &[Expr], degree: usize) -> (Expr, Vec<Symbol>) {
    let monomials = (0..=degree).flat_map(|degree| parameters.iter().cloned().combinations_with_replacement(degree));
    let terms = monomials.take(MAX_CORRECTIONS).enumerate().map(|(k, factors)| {
        let coefficient = Symbol::new(&format!("`{name} {k}"));
        (Expr::product(factors) * coefficient, coefficient)
    });
    let (terms, coefficients): (Vec<_>, _) = terms.unzip();
    (Expr::sum(terms), coefficients)
}

/// Hermite interpolation: values for the coefficients, to be put in one after the other, that make each residual zero.
/// Each residual takes the first coefficient that it is linear in, if possible without a divisor. The rest are 0.
pub fn interpolate(residuals: &[Expr], coefficients: &[Symbol]) -> Result<Option<Vec<(Symbol, Expr)>>> {
    let mut values: Vec<(Symbol, Expr)> = Vec::new();
    for residual in residuals {
        let residual = simplify(&values.iter().fold(residual.clone(), |rest, (c, value)| rest.replace(*c, value)))?;
        let solved = coefficients.iter().filter_map(|&c| Some((c, Linear::of(&residual, c)?)));
        match solved.min_by_key(|(_, linear)| !linear.slope.is_constant()) {
            Some((c, linear)) => values.push((c, linear.zero)),
            None if residual.is_zero() => {}
            None => return Ok(None),
        }
    }
    values.extend(coefficients.iter().map(|&c| (c, Expr::zero())));
    Ok(Some(values))
}

#[test]
fn the_shapes_are_formulas() {
    assert!((0..CHOICES).map(|choice| function(&[Expr::named("t")], choice, 0)).unique().count() > 2 * SHAPES.len());
}
