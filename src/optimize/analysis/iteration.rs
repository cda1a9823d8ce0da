//! The iteration matrix of a rule, as a function of its options.
//!
//! Most rules treat every direction alike. Then the error along each eigenvector of the Hessian has a small matrix of its
//! own, in that eigenvalue. Any other rule has one matrix for the whole state.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::{Minimum, NOISE, Symbols};
use crate::diagnostic::{Result, interrupt};
use crate::eval::{self, Formulas};
use crate::expr::{Expr, Number, Signature, Symbol};
use crate::linalg::dominant_eigenvalue;
use crate::optimize::rule::{Bowl, Jacobian, RuleChoice};
use crate::optimize::vector::scattered;
use crate::past_limit;

/// The most variables of a rule that does not treat every direction alike, and the most rows of its matrix.
const MOST_VARIABLES: usize = 12;
const MOST_ROWS: usize = 36;
/// The most variables of the problem on which that is tested.
const TESTED: usize = 4;

pub struct Iteration {
    pub jacobian: Jacobian,
    pub options: Vec<Symbol>,
    /// Their values now.
    pub settings: Vec<f64>,
    pub symbols: Symbols,
    /// Whether the matrix is that of one eigenvalue.
    pub is_modal: bool,
    /// The distinct eigenvalues, ascending. A matrix of the whole state has one, which it does not use.
    pub modes: Vec<f64>,
    entries: Formulas,
}

fn exact(x: f64) -> Expr {
    Number::decimal(x).into()
}

fn bowl_of(minimum: &Minimum) -> Bowl {
    let hessian = minimum.hessian.row_iter().map(|row| row.iter().copied().map(exact).collect()).collect();
    let point = minimum.x.iter().copied().map(exact).collect();
    Bowl { minimum: point, value: exact(minimum.f), hessian, is_exact: minimum.is_quadratic, numbers: Vec::new() }
}

impl Iteration {
    /// The iteration, or else a clause that says why there is none.
    pub(super) fn new(rule: &RuleChoice, minimum: &Minimum) -> Result<Result<Self, String>> {
        // A rule that is written for a certain size has no plan for one variable.
        let reason = match Self::modal(rule, minimum) {
            Ok(Ok(Some(modal))) => return Ok(Ok(modal)),
            Ok(Err(reason)) => Some(reason),
            _ => interrupt::check().map(|()| None)?,
        };
        match reason {
            _ if minimum.x.len() <= MOST_VARIABLES => Self::whole(rule, minimum),
            Some(reason) => Ok(Err(reason)),
            None => past_limit!(
                "this rule depends on the coordinates or their number, so its analysis is limited to {MOST_VARIABLES} variables"
            ),
        }
    }

    fn compiled(rule: &RuleChoice, jacobian: Jacobian, modes: Option<Vec<f64>>) -> Result<Self> {
        let (options, symbols) = (rule.options.iter().map(|(name, _)| *name).collect_vec(), Symbols::beside(rule));
        // A schedule that the step does not depend on is never looked at.
        let settings = rule.options.iter().map(|(_, value)| eval::number(value).unwrap_or(f64::NAN)).collect();
        let entries = Formulas::new(
            &jacobian.rows.concat(),
            &Signature::scalars(options.iter().copied().chain([symbols.eigenvalue])),
        )?;
        Ok(Self {
            jacobian,
            options,
            settings,
            symbols,
            is_modal: modes.is_some(),
            modes: modes.unwrap_or(vec![1.0]),
            entries,
        })
    }

    fn whole(rule: &RuleChoice, minimum: &Minimum) -> Result<Result<Self, String>> {
        match rule.linearize(&bowl_of(minimum))? {
            Ok(jacobian) if jacobian.names.len() > MOST_ROWS => {
                past_limit!("an iteration matrix is limited to {MOST_ROWS} rows")
            }
            Ok(jacobian) => Self::compiled(rule, jacobian, None).map(Ok),
            Err(reason) => Ok(Err(reason)),
        }
    }

    /// `None` if the rule does not split along the eigenvectors.
    fn modal(rule: &RuleChoice, minimum: &Minimum) -> Result<Result<Option<Self>, String>> {
        let (eigenvalue, place) = (Symbols::beside(rule).eigenvalue, Symbol::new("minimum'"));
        let is_origin = minimum.x.iter().all(|&x| x == 0.0);
        let bowl = Bowl {
            minimum: vec![place.into()],
            value: exact(minimum.f),
            hessian: vec![vec![eigenvalue.into()]],
            is_exact: minimum.is_quadratic || is_origin,
            numbers: vec![(eigenvalue, exact(minimum.hessian.amax().max(f64::MIN_POSITIVE))), (place, exact(0.731))],
        };
        let jacobian = match rule.linearize(&bowl)? {
            Ok(jacobian) if jacobian.rows.iter().flatten().any(|entry| entry.depends_on(place)) => return Ok(Ok(None)),
            Ok(jacobian) => jacobian,
            Err(reason) => return Ok(Err(reason)),
        };
        let modes = minimum.eigenvalues.iter().copied().dedup_by(|a, b| (a - b).abs() <= 1e-13 * b.abs()).collect();
        let modal = Self::compiled(rule, jacobian, Some(modes))?;
        Ok(Ok(modal.holds_in(rule, minimum)?.then_some(modal)))
    }

    /// Whether the whole matrix has the eigenvalues of the small ones, for a Hessian and options in general position.
    fn holds_in(&self, rule: &RuleChoice, minimum: &Minimum) -> Result<bool> {
        let n = minimum.x.len().min(TESTED);
        let short =
            |count: usize, seed: u64| scattered(count, seed).into_iter().map(|u| (100.0 * u).round()).collect_vec();
        let root = DMatrix::from_vec(n, n, short(n * n, 1));
        let unit = (minimum.hessian.amax().max(1e-100) / 1e4).log10().round();
        let hessian = (root.tr_mul(&root) + DMatrix::identity(n, n) * 1e3) * 10_f64.powf(unit);
        let trial = Minimum::new(short(n, 2), minimum.f, hessian, true)?;
        let Ok(whole) = Self::whole(rule, &trial)? else { return Ok(false) };
        let settings = self
            .settings
            .iter()
            .zip(scattered(self.settings.len(), 3))
            .map(|(&value, u)| if value == 0.0 { 0.3 * u.abs() } else { value * u.abs() })
            .collect_vec();
        let matrix = |iteration: &Self, mode: f64| {
            let size = iteration.jacobian.names.len();
            DMatrix::from_row_slice(size, size, &iteration.matrix(&settings, mode)) - DMatrix::identity(size, size)
        };
        let (all, parts) =
            (matrix(&whole, 1.0), trial.eigenvalues.iter().map(|&mode| matrix(self, mode)).collect_vec());
        // The traces of its powers determine the eigenvalues of a matrix.
        Ok(all.nrows() == n * parts[0].nrows()
            && (1..=all.nrows() as u32).all(|power| {
                let traces = parts.iter().map(|part| part.pow(power).trace()).collect_vec();
                (all.pow(power).trace() - traces.iter().sum::<f64>()).abs()
                    <= 1e-9 * all.abs().pow(power).trace() + 1e-14
            }))
    }

    /// By rows. The unknowns of linear solves are eliminated.
    pub fn matrix(&self, settings: &[f64], mode: f64) -> Vec<f64> {
        let (entries, all, n) =
            (self.entries.at(&[settings, &[mode]].concat()), self.jacobian.rows.len(), self.jacobian.names.len());
        if all == n {
            return entries;
        }
        let (blocks, m) = (DMatrix::from_row_slice(all, all, &entries), all - n);
        let solved = blocks.view((n, n), (m, m)).lu().solve(&blocks.view((n, 0), (m, n)));
        let complement = solved.map(|solved| blocks.view((0, 0), (n, n)) - blocks.view((0, n), (n, m)) * solved);
        complement.map_or(vec![f64::NAN; n * n], |matrix| matrix.transpose().data.into())
    }

    /// What the error of a mode is multiplied by in the long run: the real part, and the size of the imaginary part.
    pub fn factor(&self, settings: &[f64], mode: f64) -> [f64; 2] {
        dominant_eigenvalue(self.jacobian.names.len(), &self.matrix(settings, mode)).unwrap_or([f64::INFINITY, 0.0])
    }

    /// A rate or a factor, or 0 if rounding may be all of it.
    pub fn beyond_rounding(&self, factor: f64) -> f64 {
        if self.jacobian.names.len() > 1 && factor.abs() < NOISE { 0.0 } else { factor }
    }

    /// The spectral radius over these modes.
    pub fn rate(&self, settings: &[f64], modes: &[f64]) -> f64 {
        modes
            .iter()
            .map(|&mode| self.factor(settings, mode))
            .map(|[real, imaginary]| real.hypot(imaginary))
            .fold(0.0, f64::max)
    }
}
