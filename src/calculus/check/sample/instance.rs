//! Concrete stand-ins for what has no value at a point: unknown functions, long vectors, and numbers of terms.

use dashu_ratio::RBig;
use itertools::Itertools;

use crate::calculus::check::precise::{Point, Real};
use crate::calculus::check::{Counterexample, Finding, whole_symbols};
use crate::calculus::derivative;
use crate::diagnostic::Result;
use crate::expr::{Contents, Expr, Function, Node, Number, Substitution, Symbol, postorder, rewrite};

/// Sums up to this long are written out, so that their terms' thresholds and entries are seen.
const MAX_UNROLLED_TERMS: usize = 12;
const MAX_UNROLLED_SIZE: u64 = 5000;
const WHOLE_NUMBERS: [i64; 10] = [2, 3, 1, 5, 4, 8, 13, 21, 101, 1001];
const TRIALS: usize = 4;

/// One choice of stand-ins, after which only scalar symbols are free.
pub struct Instance {
    trial: usize,
    whole: Vec<(Symbol, Expr)>,
    /// Each unknown function or long vector as applied to plain symbols, with its formula in them.
    stand_ins: Vec<(Expr, Expr)>,
}

impl Instance {
    /// Several choices if there is anything to choose, and otherwise one.
    pub fn all(formulas: &[&Expr], given: &Expr) -> Result<Vec<Self>> {
        let formulas = [formulas, &[given]].concat();
        let symbols = whole_symbols(&formulas);
        let mut instances = Vec::new();
        for start in 0..WHOLE_NUMBERS.len() {
            let numbers = WHOLE_NUMBERS.iter().cycle().skip(start).map(|&n| Expr::integer(n));
            let whole = symbols.iter().copied().zip(numbers).collect();
            let mut instance = Self { trial: instances.len(), whole, stand_ins: Vec::new() };
            let unrolled: Vec<Expr> = formulas.iter().map(|formula| instance.unroll(formula)).try_collect()?;
            instance.choose_stand_ins(&unrolled);
            let is_only = symbols.is_empty() && instance.stand_ins.is_empty();
            if is_only || !instance.of(given)?.is_zero() {
                instances.push(instance);
            }
            if is_only || instances.len() == TRIALS {
                break;
            }
        }
        Ok(instances)
    }

    fn choose_stand_ins(&mut self, formulas: &[Expr]) {
        for expr in postorder(formulas) {
            let Some(name) = name_of(expr).filter(|&name| self.stand_in(name).is_none()) else { continue };
            let (count, variety) = (expr.children().count(), self.stand_ins.len() as i64);
            let parameters = |names: [&str; 3]| {
                let name =
                    |k: usize| names.get(k).map_or_else(|| format!("{}{}", names[0], k + 1), |name| name.to_string());
                (0..count).map(|k| Expr::named(&name(k))).collect_vec()
            };
            let stand_in = match expr.node() {
                Node::Unknown(_) => {
                    let parameters = parameters(["u", "v", "w"]);
                    (
                        Expr::unknown(name, vec![0; count], parameters.clone()),
                        function(&parameters, self.trial, variety),
                    )
                }
                _ if expr.children().all(|index| index.as_number().is_some()) => continue,
                _ => {
                    let parameters = parameters(["i", "j", "k"]);
                    (expr.with_children(parameters.clone()), sequence(&parameters, self.trial, variety))
                }
            };
            self.stand_ins.push(stand_in);
        }
    }

    fn stand_in(&self, name: Symbol) -> Option<&(Expr, Expr)> {
        self.stand_ins.iter().find(|(pattern, _)| name_of(pattern) == Some(name))
    }

    fn unroll(&self, formula: &Expr) -> Result<Expr> {
        let formula = Substitution::from_iter(self.whole.iter().cloned()).apply(formula)?;
        if !formula.has_fold() {
            return Ok(formula);
        }
        // Writing out an outer sum can fix the bounds of an inner one.
        let pass = |formula: &Expr| {
            rewrite(formula, |expr| match expr.node() {
                Node::Fold(fold) if expr.tree_size() <= MAX_UNROLLED_SIZE / MAX_UNROLLED_TERMS as u64 => {
                    Ok(fold.unrolled(MAX_UNROLLED_TERMS).unwrap_or(expr))
                }
                _ => Ok(expr),
            })
        };
        pass(&pass(&formula)?)
    }

    /// The formula with the stand-ins put in. An entry such as `w[2]` becomes a symbol of that name.
    pub fn of(&self, formula: &Expr) -> Result<Expr> {
        rewrite(&self.unroll(formula)?, |expr| {
            let Some(name) = name_of(&expr) else { return Ok(expr) };
            let Some((pattern, body)) = self.stand_in(name) else { return Ok(Expr::named(&expr.to_string())) };
            let mut body = body.clone();
            if let Node::Unknown(unknown) = expr.node() {
                for (parameter, &order) in pattern.children().zip(&unknown.orders) {
                    body = (0..order).try_fold(body, |body, _| derivative(&body, parameter))?;
                }
            }
            let parameters = pattern.children().filter_map(Expr::as_symbol);
            Substitution::from_iter(parameters.zip(expr.children().cloned())).apply(&body)
        })
    }

    pub fn counterexample(&self, point: &Point, finding: Finding) -> Counterexample {
        let coordinate = |value: &Real| match value {
            Real::Exact(value) => {
                let is_decimal = (value * RBig::from(10).pow(60)).is_int();
                let decimal = is_decimal && *value.denominator() > 9u8.into();
                Expr::number(Number::Exact { value: value.clone(), decimal })
            }
            _ => Expr::float(value.to_f64()),
        };
        let point = point.iter().map(|(symbol, value)| (*symbol, coordinate(value)));
        let point = self.whole.iter().cloned().chain(point).collect();
        Counterexample { point, stand_ins: self.stand_ins.clone(), entry: Vec::new(), finding }
    }
}

fn name_of(expr: &Expr) -> Option<Symbol> {
    match expr.node() {
        Node::Unknown(unknown) => Some(unknown.name),
        Node::Element { array, .. } if matches!(array.contents(), Contents::Variable) => Some(array.name()),
        _ => None,
    }
}

/// A cubic that is easy to work with by hand, then functions with no derivative that vanishes.
fn function(parameters: &[Expr], trial: usize, variety: i64) -> Expr {
    let weighted = |first: i64| Expr::sum(parameters.iter().zip(first..).map(|(parameter, weight)| parameter * weight));
    let (u, v) = (weighted(1), weighted(variety + 2));
    match trial {
        0 => u.pow(3) - v,
        1 => (u / 2).exp() + (v / 3).pow(2),
        2 => u.apply(Function::Sin) * 3 + (-v / 5).exp() - 2,
        _ => -(-u / 3).exp() - v.apply(Function::Cos) / 2,
    }
}

fn sequence(indexes: &[Expr], trial: usize, variety: i64) -> Expr {
    let i = Expr::sum(indexes.iter().zip(1..).map(|(index, weight)| index * weight)) + variety;
    match trial {
        0 => i,
        1 => (i.pow(2) * 3 + i).with(Function::Mod, 7) - 3,
        2 => (i + 1).recip(),
        _ => i.apply(Function::Sin) * 2,
    }
}
