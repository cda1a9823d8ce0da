//! Formulas for what the search found, in the Hessian's extreme eigenvalues.
//!
//! At the edge of stability, and at the best settings, some eigenvalues of the iteration matrix lie on a circle. The
//! numbers tell which. Those conditions are then solved by algebra, and the solution is held against the numbers.

use itertools::Itertools;

use super::{Best, Iteration, Quantity};
use crate::calculus::{self, degree, expand, factor, simplify};
use crate::diagnostic::Result;
use crate::eval;
use crate::expr::{self, Expr, Node, Substitution, Symbol, postorder, rewrite};
use crate::optimize::rule::RuleChoice;

/// How nearly a condition must hold where the search ended, and a formula give its numbers. Beside a cusp a search finds
/// only half the digits.
const ACTIVE: f64 = 1e-6;
const AGREES: f64 = 1e-4;
/// The most rows of a matrix whose determinant is written out.
const MOST_ROWS: usize = 4;

/// The letters of the textbooks, unless an option has taken one.
#[derive(Clone, Copy)]
pub struct Symbols {
    pub eigenvalue: Symbol,
    pub least: Symbol,
    pub greatest: Symbol,
    pub condition: Symbol,
    /// An eigenvalue of the iteration matrix.
    pub factor: Symbol,
}

impl Symbols {
    pub(super) fn beside(rule: &RuleChoice) -> Self {
        let [eigenvalue, least, greatest, condition, factor] = ["lambda", "mu", "L", "kappa", "z"]
            .map(|name| Symbol::fresh(name, |symbol| rule.options.iter().any(|(option, _)| *option == symbol)));
        Self { eigenvalue, least, greatest, condition, factor }
    }
}

fn determinant(rows: &[Vec<Expr>]) -> Expr {
    let Some((first, rest)) = rows.split_first() else { return Expr::one() };
    let minor = |j: usize| rest.iter().map(|row| [&row[..j], &row[j + 1..]].concat()).collect_vec();
    Expr::sum(
        first.iter().enumerate().map(|(j, entry)| entry * determinant(&minor(j)) * if j % 2 == 0 { 1 } else { -1 }),
    )
}

impl Iteration {
    /// `det(z*I - M)` for one mode.
    pub fn characteristic(&self) -> Option<Expr> {
        let (rows, z) = (&self.jacobian.rows, Expr::symbol(self.symbols.factor));
        let row = |(i, row): (usize, &Vec<Expr>)| {
            row.iter().enumerate().map(|(j, entry)| &z * i32::from(i == j) - entry).collect()
        };
        (self.is_modal && rows.len() <= MOST_ROWS)
            .then(|| expand(&determinant(&rows.iter().enumerate().map(row).collect_vec())).ok())?
    }

    /// What is zero if an extreme mode has a factor of `radius`, of `-radius`, or a complex pair of that size.
    fn conditions(&self, radius: &Expr) -> Vec<Expr> {
        let (Symbols { eigenvalue, least, greatest, factor: z, .. }, Some(p)) = (self.symbols, self.characteristic())
        else {
            return Vec::new();
        };
        let pair = (self.jacobian.rows.len() == 2).then(|| p.replace(z, &Expr::zero()) - radius.pow(2));
        let kinds = pair.into_iter().chain([p.replace(z, radius), p.replace(z, &-radius)]);
        kinds
            .cartesian_product([greatest, least])
            .map(|(kind, end)| kind.replace(eigenvalue, &end.into()))
            .unique()
            .collect()
    }

    /// The numbers of the options and the extreme eigenvalues.
    fn numbers(&self, settings: &[f64]) -> Substitution {
        let Symbols { least, greatest, condition, .. } = self.symbols;
        let (low, high) =
            (self.modes.iter().copied().find(|&mode| mode > 0.0).unwrap_or(1.0), self.modes[self.modes.len() - 1]);
        let options = self.options.iter().copied().zip(settings.iter().copied()).filter(|(_, value)| value.is_finite());
        options
            .chain([(least, low), (greatest, high), (condition, high / low)])
            .map(|(name, x)| (name, Expr::float(x)))
            .collect()
    }
}

fn number(formula: &Expr, numbers: &Substitution) -> f64 {
    numbers.apply(formula).and_then(|known| eval::number(&known)).unwrap_or(f64::NAN)
}

/// The solution of the `conditions` that gives the unknowns the values that they have among the `numbers`.
fn matching(conditions: &[Expr], unknowns: &[Symbol], numbers: &Substitution) -> Option<Vec<Expr>> {
    let agrees = |(formula, &unknown): (&Expr, &Symbol)| {
        let (value, wanted) = (number(formula, numbers), number(&unknown.into(), numbers));
        let is_solved = unknowns.iter().all(|&unknown| !formula.depends_on(unknown));
        is_solved && ((value - wanted).abs() <= AGREES * wanted.abs() || formula.is_zero() && wanted.abs() <= AGREES)
    };
    calculus::solve(conditions, unknowns).ok()?.points.into_iter().find(|point| point.iter().zip(unknowns).all(agrees))
}

pub fn stable_limit(iteration: &Iteration, option: usize, limit: f64) -> Option<Expr> {
    let mut settings = iteration.settings.clone();
    settings[option] = Some(limit).filter(|limit| limit.is_finite())?;
    let numbers = iteration.numbers(&settings);
    let mut active =
        iteration.conditions(&Expr::one()).into_iter().filter(|zero| number(zero, &numbers).abs() <= ACTIVE);
    let solved = active.find_map(|zero| matching(&[zero], &[iteration.options[option]], &numbers))?;
    factor(&solved[0]).ok().map(|formula| with_positive_factors(&formula, &numbers))
}

/// `2/(1 - beta)` for `-2/(beta - 1)`.
fn with_positive_factors(formula: &Expr, numbers: &Substitution) -> Expr {
    let turned = |factor: &Expr| match factor.base().terms() {
        terms @ [_, _, ..] if number(factor.base(), numbers) < 0.0 && factor.exponent().as_integer().is_some() => {
            Expr::integer(-1).pow(factor.exponent()) * Expr::sum(terms.iter().map(|term| -term)).pow(factor.exponent())
        }
        _ => factor.clone(),
    };
    Expr::product(formula.factors().iter().map(turned))
}

/// The `settings` that the search found by changing the `varied` options, with formulas and their digits where it can.
pub fn best(iteration: &Iteration, tunable: &[usize], varied: &[usize], settings: &[f64]) -> Best {
    let Symbols { least, greatest, condition, factor: radius, .. } = iteration.symbols;
    let (rate, mut numbers) = (iteration.rate(settings, &iteration.modes), iteration.numbers(settings));
    numbers.insert(radius, Expr::float(rate));
    let unknowns = varied.iter().map(|&option| iteration.options[option]).chain([radius]).collect_vec();
    let active = iteration.conditions(&radius.into()).into_iter().filter(|zero| number(zero, &numbers).abs() <= ACTIVE);
    let active = active
        .filter(|_| iteration.jacobian.rows.len() <= 2)
        .map(|zero| zero.replace(greatest, &(Expr::symbol(condition) * least)));
    let attains = |solution: &Vec<Expr>| {
        let mut settings = settings.to_vec();
        varied.iter().zip(solution).for_each(|(&option, formula)| settings[option] = number(formula, &numbers));
        iteration.rate(&settings, &iteration.modes).max(number(&solution[varied.len()], &numbers)) <= rate + 1e-7
    };
    let neat = |solution: Vec<Expr>| {
        solution.iter().map(|formula| neatest(formula, iteration.symbols, &numbers)).collect_vec()
    };
    let solution = active
        .combinations(unknowns.len())
        .filter_map(|some| matching(&some, &unknowns, &numbers))
        .map(neat)
        .find(attains);
    let quantity = |place: Option<usize>, found: f64| {
        let formula = solution.as_ref().zip(place).map(|(solution, place)| solution[place].clone());
        Quantity { value: formula.as_ref().map_or(found, |formula| number(formula, &numbers)), formula }
    };
    let option = |&option: &usize| quantity(varied.iter().position(|&known| known == option), settings[option]);
    Best { options: tunable.iter().map(option).collect(), rate: quantity(Some(varied.len()), rate) }
}

/// The shortest of some forms that have the same value.
fn neatest(formula: &Expr, Symbols { least, greatest, condition, .. }: Symbols, numbers: &Substitution) -> Expr {
    let in_extremes = || factor(&simplify(&formula.replace(condition, &(Expr::symbol(greatest) / least)))?);
    let forms = [in_its_root(formula, condition), factor(formula)].into_iter();
    let forms = forms.chain((formula.depends_on(least) && square_root(formula, condition).is_none()).then(in_extremes));
    let is_same = |form: &Expr| {
        (number(form, numbers) - number(formula, numbers)).abs() <= AGREES * number(formula, numbers).abs()
    };
    forms
        .flatten()
        .filter(is_same)
        .chain([formula.clone()])
        .min_by_key(Expr::tree_size)
        .unwrap_or_else(|| formula.clone())
}

fn is_root(part: &Expr, x: Symbol) -> bool {
    matches!(part.node(), Node::Pow(base, exponent) if degree(base, &[x]) == Some(1) && exponent.as_integer().is_none())
}

/// What is under a root in the formula, if that is linear in `x`.
fn square_root(formula: &Expr, x: Symbol) -> Option<Expr> {
    postorder([formula]).into_iter().find(|part| is_root(part, x)).map(|root| root.base().clone())
}

/// Factored as a rational function of its square root, so that `(κ - 2√κ + 1)/(κ - 1)` becomes `(√κ - 1)/(√κ + 1)`.
fn in_its_root(formula: &Expr, x: Symbol) -> Result<Expr> {
    let Some(radicand) = square_root(formula, x) else { return Ok(formula.clone()) };
    let (offset, slope) = (radicand.replace(x, &Expr::zero()), calculus::derivative(&radicand, &x.into())?);
    let (unit, q) = (if offset.is_zero() { slope.clone() } else { offset.clone() }, Symbol::new("root'"));
    let plain = expand(&(&radicand / &unit))?;
    let rational = rewrite(formula, |part| match is_root(&part, x) {
        true => Ok(simplify(&(part.base() / &plain))?.pow(part.exponent()) * Expr::symbol(q).pow(part.exponent() * 2)),
        false => Ok(part),
    })?;
    let factored = factor(&rational.replace(x, &((unit * Expr::symbol(q).pow(2) - offset) / slope)))?;
    expr::cancel(&factored.replace(q, &plain.sqrt()))
}
