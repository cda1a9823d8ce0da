//! The kinks, jumps and roots of a rule's formulas, seen from very near its fixed point.

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::eval::unchecked_numbers;
use crate::expr::{Expr, Function, Node, Substitution, Symbol, rewrite};
use crate::optimize::vector::scattered;

/// The distance of the probes. What vanishes at the fixed point as fast as a square root is below `VANISHING` at them, and
/// what vanishes in proportion to the distance is below `PROPORTIONAL`.
const NEAR: f64 = 1e-60;
const VANISHING: f64 = 1e-25;
const PROPORTIONAL: f64 = 1e-45;
const PROBES: u64 = 8;

pub struct Neighbourhood {
    /// The numbers of the options and the other symbols that stay.
    pub constants: Substitution,
    /// The symbols that are 0 at the fixed point.
    pub small: Vec<Symbol>,
    /// Those of them that stand for a kink such as `norm(g)`, each with that kink and the stage that has it.
    pub kinks: Vec<(Symbol, Expr, Symbol)>,
    /// The parts that are worse than a kink, each with its stage.
    pub breaks: Vec<(Expr, Symbol)>,
}

impl Neighbourhood {
    pub fn new(constants: Substitution, small: Vec<Symbol>) -> Self {
        Self { constants, small, kinks: Vec::new(), breaks: Vec::new() }
    }

    /// Still a formula in the options.
    pub fn at_the_point(&self, formula: &Expr) -> Result<Expr> {
        self.small.iter().map(|&symbol| (symbol, Expr::zero())).collect::<Substitution>().apply(formula)
    }

    /// NaN if it has no value.
    pub fn number(&self, formula: &Expr) -> f64 {
        self.constants.apply(formula).and_then(|known| unchecked_numbers(&known.into())).map_or(f64::NAN, |all| all[0])
    }

    /// Its values at the probes where it has one.
    fn probed(&self, formula: &Expr) -> Vec<f64> {
        let formula =
            &self.kinks.iter().rfold(formula.clone(), |formula, (symbol, kink, _)| formula.replace(*symbol, kink));
        let at = |seed: u64| {
            // The first is positive throughout, for states such as sums of squares.
            let offsets = scattered(self.small.len(), seed).into_iter().map(|u| if seed == 0 { u.abs() } else { u });
            let point: Substitution = self.small.iter().copied().zip(offsets.map(|u| Expr::float(NEAR * u))).collect();
            point.apply(formula).map_or(f64::NAN, |near| self.number(&near))
        };
        (0..PROBES).map(at).filter(|value| !value.is_nan()).collect()
    }

    /// Whether it is positive, if it keeps one sign and stays clear of 0.
    fn side(&self, switch: &Expr) -> Option<bool> {
        let mut sides = self.probed(switch).into_iter().map(|value| (value.abs() > VANISHING).then_some(value > 0.0));
        sides.all_equal_value().ok()?
    }

    /// Keeps the branches that hold all round the fixed point, and puts a small symbol in place of each kink on it.
    pub fn smoothed(&mut self, formula: &Expr, stage: Symbol) -> Result<Expr> {
        rewrite(formula, |part| {
            let switch = match part.node() {
                Node::Call(function, arguments) => function.kink(arguments),
                Node::Pow(base, exponent) if exponent.as_integer().is_none_or(|power| power < 0) => Some(base.clone()),
                _ => None,
            };
            let moves = |switch: &Expr| self.small.iter().any(|&symbol| switch.depends_on(symbol));
            let Some(switch) = switch.filter(moves) else { return Ok(part) };
            Ok(match (self.side(&switch), part.node()) {
                (Some(is_above), Node::Call(Function::Max, pair)) => pair[usize::from(!is_above)].clone(),
                (Some(is_above), Node::Call(Function::Min, pair)) => pair[usize::from(is_above)].clone(),
                (Some(_), _) if part.is_condition() => Expr::from(i32::from(self.probed(&part).contains(&1.0))),
                (Some(_), _) => part,
                // Its condition has been dealt with.
                (None, Node::Call(Function::If, _)) => part,
                (None, _) if !part.is_condition() && self.is_proportional(&part) => {
                    let symbol = Symbol::new(&format!("kink'{}", self.kinks.len()));
                    self.small.push(symbol);
                    self.kinks.push((symbol, part.clone(), stage));
                    symbol.into()
                }
                (None, _) => {
                    self.breaks.push((part.clone(), stage));
                    part
                }
            })
        })
    }

    fn is_proportional(&self, part: &Expr) -> bool {
        let values = self.probed(part);
        values.len() == PROBES as usize && values.iter().all(|value| value.abs() <= PROPORTIONAL)
    }
}
