//! Log-sum-exp and softmax without overflow: the largest exponent is taken out of the sum first.

use super::Builder;
use crate::diagnostic::Result;
use crate::eval::op::Reduction;
use crate::eval::{Circuit, Op, Wire};
use crate::expr::{Expr, FoldKind, Function, Node};

impl Builder<'_> {
    /// The logarithm of a sum of exponentials, or a product that divides by one.
    pub(super) fn without_overflow(&mut self, expr: &Expr) -> Result<Option<Wire>> {
        if let Some([sum]) = expr.as_call(Function::Ln)
            && is_sum_of_exponentials(sum)
        {
            let (rest, shift) = self.shifted(sum)?;
            let logarithm = self.circuit.call(Function::Ln, &[rest]);
            return Ok(Some(self.circuit.add(shift, logarithm)));
        }
        let divides = |factor: &Expr| is_power_of_sum(factor) && factor.exponent().has_minus_sign();
        if !matches!(expr.node(), Node::Mul(factors) if factors.iter().any(divides)) {
            return Ok(None);
        }
        let (mut exponents, mut rests, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for factor in expr.factors() {
            match (factor.as_call(Function::Exp), factor.exponent().as_number()) {
                (Some(exponent), _) => exponents.push(self.build(&exponent[0])?),
                (_, Some(power)) if is_power_of_sum(factor) => {
                    let (rest, shift) = self.shifted(factor.base())?;
                    exponents.push(self.circuit.scale(power.to_f64(), shift));
                    rests.push(self.circuit.power(rest, power));
                }
                _ => others.push(factor.clone()),
            }
        }
        let exponent = self.circuit.sum(exponents);
        rests.push(self.circuit.call(Function::Exp, &[exponent]));
        self.product(&others, rests).map(Some)
    }

    /// `rest` and `shift` with `sum = rest*exp(shift)`. The shift is arbitrary, so it needs no derivative.
    fn shifted(&mut self, sum: &Expr) -> Result<(Wire, Wire)> {
        let largest = self.largest_exponent(sum)?;
        let shift = self.circuit.detached(largest);
        Ok((self.scaled_down(sum, shift)?, shift))
    }

    fn largest_exponent(&mut self, sum: &Expr) -> Result<Wire> {
        match sum.node() {
            Node::Add(terms) => {
                let exponents = terms.iter().map(|term| self.largest_exponent(term)).collect::<Result<_>>()?;
                Ok(self.circuit.combine(Op::Call(Function::Max), exponents).unwrap_or(Circuit::ZERO))
            }
            Node::Fold(fold) if is_sum_of_exponentials(sum) => {
                let span = self.span(fold, None)?;
                self.reduce(fold, &span, Reduction::Max, |builder| builder.largest_exponent(&fold.body))
            }
            _ => exponent_of(sum).map_or(Ok(Circuit::ZERO), |exponent| self.build(exponent)),
        }
    }

    fn scaled_down(&mut self, sum: &Expr, shift: Wire) -> Result<Wire> {
        match sum.node() {
            Node::Add(terms) => {
                let terms = terms.iter().map(|term| self.scaled_down(term, shift)).collect::<Result<_>>()?;
                Ok(self.circuit.sum(terms))
            }
            Node::Fold(fold) if is_sum_of_exponentials(sum) => {
                let outer = self.scope_of(sum.free_symbols().iter().copied());
                let span = self.span(fold, Some(self.circuit.inner(outer, self.circuit.scope(shift))))?;
                let total =
                    self.reduce(fold, &span, Reduction::Sum, |builder| builder.scaled_down(&fold.body, shift))?;
                Ok(self.weigh(&span, total))
            }
            _ => {
                let exponent = exponent_of(sum).map_or(Ok(Circuit::ZERO), |exponent| self.build(exponent))?;
                let lowered = self.circuit.sub(exponent, shift);
                let exponential = self.circuit.call(Function::Exp, &[lowered]);
                let others = sum.factors().iter().filter(|factor| factor.as_call(Function::Exp).is_none());
                self.product(&others.cloned().collect::<Vec<_>>(), vec![exponential])
            }
        }
    }
}

fn exponent_of(term: &Expr) -> Option<&Expr> {
    term.factors().iter().find_map(|factor| factor.as_call(Function::Exp)?.first())
}

fn is_power_of_sum(factor: &Expr) -> bool {
    is_sum_of_exponentials(factor.base()) && factor.exponent().as_number().is_some()
}

/// Whether it has several exponential terms, and at most constants besides.
fn is_sum_of_exponentials(sum: &Expr) -> bool {
    let is_exponential = |term: &Expr| exponent_of(term).is_some() || is_sum_of_exponentials(term);
    match sum.node() {
        Node::Add(terms) => {
            terms.iter().all(|term| is_exponential(term) || term.is_constant())
                && (terms.iter().filter(|term| is_exponential(term)).count() > 1
                    || terms.iter().any(is_sum_of_exponentials))
        }
        Node::Fold(fold) => fold.kind != FoldKind::Product && is_exponential(&fold.body),
        _ => false,
    }
}
