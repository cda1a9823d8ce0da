//! A line as it was typed, with the value of each part. Formulas lose their brackets and fractions as they are built,
//! and those are where algebra goes wrong.

use itertools::Itertools;

use super::missteps::{Misstep, Topic};
use crate::expr::{self, Expr, read};
use crate::syntax::{Ast, Node, Operator};

/// What a line needs from the workspace.
pub trait Lowering {
    fn scalar(&mut self, ast: &Ast) -> Option<Expr>;

    /// A call with other values for its arguments, if it is of `diff` or of a user's function.
    fn call(&mut self, call: &Ast, arguments: &[Expr]) -> Option<Expr>;
}

pub struct Typed<'a> {
    pub ast: &'a Ast,
    pub value: Expr,
    /// Empty for what is taken whole.
    pub parts: Vec<Typed<'a>>,
}

impl<'a> Typed<'a> {
    pub fn new(ast: &'a Ast, lowering: &mut dyn Lowering) -> Option<Self> {
        let mut typed = Self { ast, value: lowering.scalar(ast)?, parts: Vec::new() };
        let parts: Option<Vec<_>> = ast.children().into_iter().map(|part| Self::new(part, lowering)).collect();
        let values = |parts: &[Self]| parts.iter().map(|part| part.value.clone()).collect_vec();
        typed.parts = parts.filter(|parts| typed.with(&values(parts), lowering).is_some()).unwrap_or_default();
        Some(typed)
    }

    /// The same operation on other values.
    pub fn with(&self, values: &[Expr], lowering: &mut dyn Lowering) -> Option<Expr> {
        read::operation(&self.ast.node, values).ok().or_else(|| lowering.call(self.ast, values))
    }

    /// The missteps that `wrong` finds at this part and within it, each with what it makes of the whole.
    pub fn missteps(
        &self,
        lowering: &mut dyn Lowering,
        wrong: fn(&Self, &mut dyn Lowering) -> Vec<Misstep>,
    ) -> Vec<Misstep> {
        let mut found = wrong(self, lowering);
        for (k, part) in self.parts.iter().enumerate() {
            for misstep in part.missteps(lowering, wrong) {
                let mut values = self.parts.iter().map(|part| part.value.clone()).collect_vec();
                values[k] = misstep.result;
                // Where a rule of differentiation gives the same, it is the likelier account.
                let topic = if matches!(self.ast.as_call(), Some(("diff", _))) { Topic::Detail } else { misstep.topic };
                found.extend(self.with(&values, lowering).map(|result| Misstep {
                    result,
                    topic,
                    message: misstep.message,
                }));
            }
        }
        found
    }

    pub fn quoted(&self) -> String {
        format!("`{}`", self.ast)
    }

    fn operated(&self, operators: &[(Operator, Ast)], wanted: bool) -> Vec<&Self> {
        let is_inverse = |operator: &Operator| matches!(operator, Operator::Minus | Operator::Over);
        operators
            .iter()
            .zip(&self.parts)
            .filter(|((operator, _), _)| is_inverse(operator) == wanted)
            .map(|pair| pair.1)
            .collect()
    }

    /// Each term with the sign before it, 1 or -1. Anything but a sum is its own term.
    pub fn terms(&self) -> Vec<(i32, &Self)> {
        match &self.ast.node {
            Node::Sum(terms) if !self.parts.is_empty() => {
                let sign = |(operator, _): &(Operator, Ast)| if *operator == Operator::Minus { -1 } else { 1 };
                terms.iter().map(sign).zip(&self.parts).collect()
            }
            _ => vec![(1, self)],
        }
    }

    /// The values of the terms, with their signs.
    pub fn addends(&self) -> Vec<Expr> {
        self.terms().into_iter().map(|(sign, term)| &term.value * sign).collect()
    }

    /// The factors above the line, and those below it.
    pub fn factors(&self) -> (Vec<&Self>, Vec<&Self>) {
        match &self.ast.node {
            Node::Product(factors) if !self.parts.is_empty() => {
                (self.operated(factors, false), self.operated(factors, true))
            }
            _ => (vec![self], Vec::new()),
        }
    }

    /// The numerator and the denominator.
    pub fn fraction(&self) -> (Expr, Expr) {
        let product = |factors: Vec<&Self>| Expr::product(factors.into_iter().map(|factor| factor.value.clone()));
        let (above, below) = self.factors();
        (product(above), product(below))
    }

    /// The base and the exponent, also of `sqrt(u)` and `exp(u)`.
    pub fn as_power(&self) -> Option<(Expr, Expr)> {
        match (&self.ast.node, &self.parts[..]) {
            (Node::Power(..), [base, exponent]) => Some((base.value.clone(), exponent.value.clone())),
            _ if let Some(u) = self.argument_of(&["sqrt"]) => Some((u.value.clone(), Expr::ratio(1, 2))),
            _ => self.argument_of(&["exp"]).map(|u| (Expr::one().exp(), u.value.clone())),
        }
    }

    pub fn argument_of(&self, functions: &[&str]) -> Option<&Self> {
        let is_called = self.ast.as_call().is_some_and(|(name, _)| functions.contains(&name));
        self.parts.iter().exactly_one().ok().filter(|_| is_called)
    }

    /// The value, with `(3x)^2` and `x^2*x^3` left as they are.
    pub fn uncollected(&self) -> Expr {
        let parts = self.parts.iter().map(Self::uncollected).collect_vec();
        let (above, below) = self.factors();
        let power = |base: Expr, exponent: Expr| match base.factors() {
            [_, _, ..] => Expr::verbatim(expr::Node::Pow(base, exponent)),
            _ => base.pow(exponent),
        };
        match (&self.ast.node, self.as_power()) {
            (Node::Product(_), _)
                if above.iter().chain(&below).filter(|part| !part.value.is_constant()).count() > 1 =>
            {
                let below =
                    below.iter().map(|part| Expr::verbatim(expr::Node::Pow(part.value.clone(), Expr::integer(-1))));
                Expr::verbatim(expr::Node::Mul(above.iter().map(|part| part.uncollected()).chain(below).collect()))
            }
            (Node::Sum(_), _) if parts.len() > 1 => {
                let signed = |(sign, term): (i32, &Self)| if sign > 0 { term.uncollected() } else { -&term.value };
                Expr::verbatim(expr::Node::Add(self.terms().into_iter().map(signed).collect()))
            }
            (_, Some((base, exponent))) => power(base, exponent),
            _ => self.value.clone(),
        }
    }
}
