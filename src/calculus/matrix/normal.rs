//! Proving identities for every size. Both sides are multiplied out to sums of products in a standard order, and the
//! scalar prover compares those.

use itertools::Itertools;

use super::collect::collected;
use super::term::*;
use crate::calculus::{check, expand};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::eval::in_logistic_form;
use crate::expr::{Expr, ExprMap, Function, cancel, postorder, rewrite};
use crate::past_limit;

const MOST_STEPS: usize = 50_000;
/// How many inverses a proof may clear by multiplying through.
const MOST_CLEARED: usize = 2;

#[derive(Default)]
pub struct Normalizer {
    done: ExprMap<Expr>,
    steps: usize,
}

/// Whether it is shown to be zero wherever it is defined.
pub fn is_zero(expr: &Expr) -> bool {
    Normalizer::default().proves_zero(expr, MOST_CLEARED).unwrap_or(false)
}

pub fn expanded(expr: &Expr) -> Result<Expr> {
    let sum = sized(&Normalizer::default().form(expr)?, &Size::of(expr));
    Ok(Expr::sum(sum.terms().iter().map(collected)))
}

/// Whether it is a name, or products, transposes and inverses: not a function taken entry by entry.
fn is_plain(factor: &Expr) -> bool {
    Op::of(factor).is_some()
}

/// One of the many ways to write the logistic and hyperbolic functions, multiplied out.
fn scalar_form(entry: &Expr) -> Result<Expr> {
    let standard = |part: Expr| {
        Ok(match (part.as_call(Function::Sigmoid), part.base().as_call(Function::Sech), part.exponent().as_integer()) {
            (Some([u]), ..) if u.terms()[0].has_minus_sign() => -u.negated().apply(Function::Sigmoid) + 1,
            (_, Some([u]), Some(2)) => -u.apply(Function::Tanh).pow(2) + 1,
            _ => part,
        })
    };
    cancel(&expand(&rewrite(&expand(&cancel(&in_logistic_form(entry)?)?)?, standard)?)?)
}

impl Normalizer {
    fn proves_zero(&mut self, expr: &Expr, to_clear: usize) -> Result<bool> {
        let (size, form) = (Size::of(expr), self.form(expr)?);
        if form.is_zero() || check::is_zero(&map_atoms(&form, |atom| entry_of(atom).into())) {
            return Ok(true);
        }
        let inverted =
            postorder([&form]).into_iter().filter_map(|part| Op::Inverse.operand(part)).cloned().collect_vec();
        for matrix in inverted.iter().filter(|_| to_clear > 0) {
            let (order, form) = (Size::of(matrix).rows, sized(&form, &size));
            let left = (order == size.rows).then(|| product([matrix, &form]));
            for multiple in left.into_iter().chain((order == size.columns).then(|| product([&form, matrix]))) {
                if self.proves_zero(&multiple, to_clear - 1)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The result may have lost its size, if it is the same in every entry.
    pub fn form(&mut self, expr: &Expr) -> Result<Expr> {
        if let Some(known) = self.done.get(expr) {
            return Ok(known.clone());
        }
        self.spend(1)?;
        let form = deeper(|| match Op::of(expr) {
            Some((op, operands)) => self.of_operation(expr, op, operands),
            None => {
                let forms: ExprMap<Expr> =
                    atoms(expr).iter().map(|atom| self.form(atom).map(|form| (atom.clone(), form))).try_collect()?;
                entrywise(&map_atoms(expr, |atom| forms[atom].clone()), scalar_form)
            }
        })?;
        Ok(self.done.entry(expr.clone()).or_insert(form).clone())
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MOST_STEPS {
            past_limit!("multiplied out, this is past the limit of {MOST_STEPS} steps of matrix algebra");
        }
        interrupt::check()
    }

    /// The terms of the form, each with its size.
    fn terms(&mut self, expr: &Expr) -> Result<Vec<Expr>> {
        let (size, form) = (Size::of(expr), self.form(expr)?);
        Ok(form.terms().iter().map(|term| sized(term, &size)).collect())
    }

    fn of_operation(&mut self, expr: &Expr, op: Op, operands: &[Expr]) -> Result<Expr> {
        let rewritten = match (op, operands) {
            (Op::Ones | Op::Zeros, _) => return Ok(Expr::from(i64::from(op == Op::Ones))),
            (Op::Name | Op::Symmetric, _) | (_, []) => return Ok(expr.clone()),
            (Op::Product, _) => {
                let sums: Vec<Vec<Expr>> = operands.iter().map(|factor| self.terms(factor)).try_collect()?;
                self.spend(sums.iter().map(Vec::len).fold(1, usize::saturating_mul))?;
                Expr::sum(sums.iter().multi_cartesian_product().map(product))
            }
            (Op::Transpose, [a, ..]) => map_atoms(&self.form(a)?, |atom| match Op::Inverse.operand(atom) {
                Some(inverted) => Op::Inverse.apply(&transpose(inverted)),
                None => transpose(atom),
            }),
            (Op::Norm, [a, ..]) => Op::Sum.apply(&a.pow(2)).sqrt(),
            (Op::Softmax, [a, ..]) => a.exp() / Op::Sum.apply(&a.exp()),
            (Op::LogSumExp, [a, ..]) => Op::Sum.apply(&a.exp()).ln(),
            (Op::Inverse | Op::Determinant, [a, ..]) => op.apply(&sized(&self.form(a)?, &Size::of(a))),
            (_, [a, ..]) => Expr::sum(self.terms(a)?.iter().map(|term| op.apply(term))),
        };
        let rewritten = if rewritten == *expr { self.by_identities(expr, op, operands)? } else { rewritten };
        if rewritten == *expr { Ok(rewritten) } else { self.form(&rewritten) }
    }

    /// For an operation whose operands are in standard form already.
    fn by_identities(&mut self, expr: &Expr, op: Op, operands: &[Expr]) -> Result<Expr> {
        let (a, size) = (&operands[0], Size::of(&operands[0]));
        let are_square = chain(a).len() > 1 && chain(a).iter().all(|factor| Size::of(factor).is_square());
        let ones = |length: &Expr| sized(&Expr::one(), &Size::new(length, 1));
        Ok(match op {
            Op::Product if let Some(reduced) = reduced_by_inverse(operands) => reduced,
            Op::Product if Size::of(expr).is_scalar() => {
                let [first, .., last] = operands else { return Ok(expr.clone()) };
                match (is_plain(first), is_plain(last)) {
                    (true, false) => Op::Sum.apply(&(transpose(&product(&operands[..operands.len() - 1])) * last)),
                    (false, is_plain) if is_plain || operands.len() == 2 => {
                        Op::Sum.apply(&(transpose(first) * product(&operands[1..])))
                    }
                    _ => least([expr.clone(), product(&self.flipped(operands)?)]),
                }
            }
            Op::Sum => match (a.factors(), a.exponent().as_integer()) {
                ([u], Some(1)) if is_plain(u) => product([&transpose(&ones(&size.rows)), u, &ones(&size.columns)]),
                ([_], Some(2)) if is_plain(a.base()) => Op::Trace.apply(&product([&transpose(a.base()), a.base()])),
                ([u, v], _) if is_plain(u) && is_plain(v) => Op::Trace.apply(&product([&transpose(u), v])),
                _ if size.is_vector() => expr.clone(),
                _ => {
                    let flipped = op.node(Size::scalar(), [self.form(&transpose(a))?]);
                    if size.rows.is_one() { flipped } else { least([expr.clone(), flipped]) }
                }
            },
            Op::Trace => {
                let factors = chain(a);
                let rotated = |factors: &[Expr], k: usize| product(factors[k..].iter().chain(&factors[..k]));
                if let Ok(k) = factors.iter().positions(|factor| !is_plain(factor)).exactly_one()
                    && factors.len() > 1
                {
                    let others = product(factors[k + 1..].iter().chain(&factors[..k]));
                    return Ok(Op::Sum.apply(&(transpose(&others) * &factors[k])));
                }
                let both = [factors.to_vec(), self.flipped(factors)?];
                least(both.iter().flat_map(|factors| (0..factors.len()).map(|k| op.apply(&rotated(factors, k)))))
            }
            Op::Inverse if are_square => product(&chain(a).iter().rev().map(|factor| op.apply(factor)).collect_vec()),
            Op::Inverse if a.is_sum() => {
                let leading = Expr::number(a.terms()[0].coefficient());
                op.apply(&Expr::sum(a.terms().iter().map(|term| term / &leading))) / leading
            }
            Op::Determinant if are_square => Expr::product(chain(a).iter().map(|factor| op.apply(factor))),
            Op::Determinant if let Some(inverted) = Op::Inverse.operand(a) => op.apply(inverted).recip(),
            Op::Determinant
                if let (scale, Some(matrix)) = split(a)
                    && !scale.is_one() =>
            {
                scale.pow(size.rows) * op.apply(&matrix)
            }
            Op::Determinant if let Some(updated) = by_determinant_lemma(a) => updated,
            Op::Determinant => least([expr.clone(), op.apply(&sized(&self.form(&transpose(a))?, &size))]),
            _ => expr.clone(),
        })
    }

    /// The factors of the transposed product.
    fn flipped(&mut self, factors: &[Expr]) -> Result<Vec<Expr>> {
        factors
            .iter()
            .rev()
            .map(|factor| Ok(sized(&self.form(&transpose(factor))?, &Size::of(factor).transposed())))
            .collect()
    }
}

/// The standard one of several equal formulas.
fn least(formulas: impl IntoIterator<Item = Expr>) -> Expr {
    formulas.into_iter().min_by_key(|formula| (formula.tree_size(), formula.fingerprint())).unwrap_or_else(Expr::zero)
}

/// Beside `inv(L + R)`, where `L` is the longest term, `L` gives way to `I - R*inv(L + R)`.
fn reduced_by_inverse(factors: &[Expr]) -> Option<Expr> {
    factors.iter().enumerate().find_map(|(k, inverse)| {
        let sum = Op::Inverse.operand(inverse).filter(|inverted| inverted.is_sum())?;
        let terms = sum
            .terms()
            .iter()
            .filter_map(|term| Some((term, split(term).1.filter(|matrix| !Op::Identity.is(matrix))?)));
        let (term, longest) = terms.max_by_key(|(_, matrix)| (chain(matrix).len(), matrix.fingerprint()))?;
        let (size, (before, after)) = (Size::of(sum), (&factors[..k], &factors[k + 1..]));
        let rest = sized(&(sum - term), &size);
        let (before, pair, after) = match before.strip_suffix(chain(&longest)) {
            Some(before) => (before, [&rest, inverse], after),
            None => (before, [inverse, &rest], after.strip_prefix(chain(&longest))?),
        };
        let middle = sized(&((identity(&size.rows) - product(pair)) / split(term).0), &size);
        Some(product(before.iter().chain([&middle]).chain(after)))
    })
}

/// `det(A + u*v') = det(A)*(1 + v'*inv(A)*u)`, for a named `A` or the identity.
fn by_determinant_lemma(sum: &Expr) -> Option<Expr> {
    let [a, b] = sum.terms() else { return None };
    let is_outer = |term: &Expr| {
        split(term).1.is_some_and(|matrix| chain(&matrix).iter().any(|factor| Size::of(factor).is_vector()))
    };
    let (base, update) = if is_outer(b) { (a, b) } else { (b, Some(a).filter(|a| is_outer(a))?) };
    split(base).1.filter(|matrix| name_of(matrix).is_some() || Op::Identity.is(matrix))?;
    Some(Op::Determinant.apply(base) * (Op::Trace.apply(&product([&Op::Inverse.apply(base), update])) + 1))
}
