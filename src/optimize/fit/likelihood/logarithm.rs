//! The logarithm of a density, taken factor by factor so that nothing overflows, and what its form demands.

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{Expr, Function, Node, Symbol, rewrite};

pub(super) struct Logarithm {
    pub value: Expr,
    /// What must not be negative in any row: the bases of powers, and the weights of a mixture.
    pub nonnegative: Vec<Expr>,
    /// The same for the conditions outside which the density is 0. They are not in the value.
    pub edges: Vec<Expr>,
}

struct Taker<'a> {
    parameters: &'a [Symbol],
    /// Whether an edge can be kept by other means.
    is_bound: &'a dyn Fn(&Expr) -> bool,
    nonnegative: Vec<Expr>,
    edges: Vec<Expr>,
}

pub(super) fn logarithm(density: &Expr, parameters: &[Symbol], is_bound: &dyn Fn(&Expr) -> bool) -> Result<Logarithm> {
    let mut taker = Taker { parameters, is_bound, nonnegative: Vec::new(), edges: Vec::new() };
    let density = rewrite(density, |part| taker.with_weights_kept_positive(part))?;
    let value = taker.of(&density, true);
    Ok(Logarithm { value, nonnegative: taker.nonnegative, edges: taker.edges })
}

impl Taker<'_> {
    fn has_parameter(&self, formula: &Expr) -> bool {
        self.parameters.iter().any(|&parameter| formula.depends_on(parameter))
    }

    /// In `p*f + q*g + (1 - p - q)*h` a negative weight would raise the likelihood, and make it no density.
    fn with_weights_kept_positive(&mut self, sum: Expr) -> Result<Expr> {
        let factors = || sum.terms().iter().flat_map(Expr::factors);
        let is_weight = |share: &Expr| self.has_parameter(share) && factors().contains(share);
        let shares = |rest: &Expr| (-rest + 1).terms().to_vec();
        let is_rest = |factor: &&Expr| factor.terms().len() > 1 && shares(factor).iter().all(is_weight);
        let Some(rest) = factors().filter(|_| sum.terms().len() > 1).find(is_rest).cloned() else { return Ok(sum) };
        let shares = shares(&rest);
        self.nonnegative.extend(shares.iter().flat_map(|share| [share.clone(), -share + 1]));
        if (self.is_bound)(&rest) { Ok(sum) } else { sum.replace_part(&rest, &rest.sqrt().pow(2)) }
    }

    /// `is_whole` tells that this is a factor in every row, and not in one branch.
    fn of(&mut self, product: &Expr, is_whole: bool) -> Expr {
        // Factors of unknown sign stay together, since two of them may be negative.
        let (mut terms, mut plain) = (Vec::new(), Vec::new());
        for factor in product.factors() {
            match deeper(|| self.of_factor(factor, is_whole)) {
                Some(term) => terms.push(term),
                None => plain.push(factor.clone()),
            }
        }
        Expr::sum(terms) + Expr::product(plain).ln()
    }

    fn of_factor(&mut self, factor: &Expr, is_whole: bool) -> Option<Expr> {
        // This has no value below 0, where `gamma` has one of either sign.
        let ln_gamma = |u: Expr| (&u + 1).apply(Function::Lgamma) - u.ln();
        Some(match factor.node() {
            Node::Pow(base, exponent) if exponent.as_integer().is_some() => self.of_factor(base, false)? * exponent,
            Node::Pow(base, exponent) => {
                self.nonnegative.extend(is_whole.then(|| base.clone()));
                let term = exponent * self.of(base, false);
                // A count of 0 has the probability `0^0`, which is 1.
                let is_count = !self.has_parameter(exponent) && !exponent.is_constant() && !base.sign().is_positive();
                if is_count { exponent.with(Function::Equal, 0).choose(0, term) } else { term }
            }
            Node::Call(Function::Exp, u) => u[0].clone(),
            Node::Call(Function::NormalPdf, u) => -(u[0].pow(2) + (Expr::pi() * 2).ln()) / 2,
            Node::Call(Function::Gamma, u) => ln_gamma(u[0].clone()),
            Node::Call(Function::Factorial, u) => ln_gamma(&u[0] + 1),
            Node::Call(Function::Binomial, u) => {
                let rest = &u[0] - &u[1] + 1;
                self.nonnegative.extend(is_whole.then(|| rest.clone()));
                ln_gamma(&u[0] + 1) - ln_gamma(&u[1] + 1) - ln_gamma(rest)
            }
            Node::Call(Function::If, u) if u[2].is_zero() => self.of(&u[0], is_whole) + self.of(&u[1], is_whole),
            Node::Call(Function::If, u) => match u[0].node() {
                Node::Call(Function::Less | Function::LessEqual, sides) if u[1].is_zero() => {
                    self.of(&sides[1].with(Function::LessEqual, &sides[0]), is_whole) + self.of(&u[2], is_whole)
                }
                _ => u[0].choose(self.of(&u[1], false), self.of(&u[2], false)),
            },
            Node::Call(Function::And, u) => self.of(&u[0], is_whole) + self.of(&u[1], is_whole),
            Node::Call(Function::Less | Function::LessEqual, u) if is_whole && (self.is_bound)(&(&u[1] - &u[0])) => {
                self.edges.push(&u[1] - &u[0]);
                Expr::zero()
            }
            _ if factor.is_condition() || factor.sign().is_positive() => factor.ln(),
            _ => return None,
        })
    }
}
