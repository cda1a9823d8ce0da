//! The ways to make a system simpler. Each gives the cases that replace it, or `None` if it does not apply.

use itertools::Itertools;

use super::search::{Case, RoundedRoot, Solver, System};
use super::sign;
use crate::calculus::factor::irreducible_factors;
use crate::calculus::polynomial::{Atoms, Monomial, Polynomial, Variable};
use crate::calculus::precise::is_zero;
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Node};

type Cases = Result<Option<Vec<Case>>>;

/// What a linear equation may be divided by.
#[derive(Clone, Copy, PartialEq)]
pub enum Pivots {
    /// A coefficient free of the unknowns, in an equation that is a polynomial in them.
    Fixed,
    /// Any coefficient, at the cost of a case for its being zero.
    Any,
}

/// An equation that reads `slope*unknown + ... = 0`.
struct Linear {
    equation: usize,
    unknown: Variable,
    slope: Expr,
}

impl Solver {
    fn is_unknown(&self, variable: Variable) -> bool {
        variable < self.unknowns.len()
    }

    /// The variables of `f` that are unknowns or have one inside.
    fn varying(&self, f: &Polynomial, atoms: &Atoms) -> Vec<Variable> {
        f.variables().into_iter().filter(|&variable| self.involves_unknown(atoms.atom(variable))).collect()
    }

    /// The unknowns in which `f` is a polynomial.
    fn plain_unknowns(&self, f: &Polynomial, atoms: &Atoms) -> Vec<Variable> {
        let (plain, others): (Vec<_>, Vec<_>) = self.varying(f, atoms).into_iter().partition(|&v| self.is_unknown(v));
        plain.into_iter().filter(|&x| others.iter().all(|&v| !atoms.atom(v).depends_on(self.unknowns[x]))).collect()
    }

    /// Two equations in the same single variable hold where their greatest common divisor is 0.
    pub fn merge_pair(&self, System { case, polynomials, atoms, .. }: &System) -> Cases {
        let only_variable = |f: &Polynomial| f.variables().into_iter().exactly_one().ok();
        let single = polynomials.iter().enumerate().filter_map(|(k, f)| Some((k, only_variable(f)?)));
        let Some([(first, _), (second, _)]) = single.array_combinations().find(|[(_, x), (_, y)]| x == y) else {
            return Ok(None);
        };
        let common = polynomials[first].gcd(&polynomials[second], &self.budget)?;
        Ok(Some(vec![case.replacing(second, []).replacing(first, [atoms.expr(&common)])]))
    }

    /// Solves `a*x + b = 0` for `x`. Where `a` involves unknowns, `a = b = 0` is a case too.
    pub fn substitute_linear(&mut self, system: &mut System, pivots: Pivots) -> Cases {
        let Some(Linear { equation: k, unknown: x, slope: a }) = self.simplest_linear(system, pivots) else {
            return Ok(None);
        };
        let System { case, polynomials, atoms, .. } = system;
        let b = atoms.expr(&polynomials[k].coefficients(x).remove(&0).unwrap_or_default());
        let mut solved = case.replacing(k, []);
        let mut cases = Vec::new();
        if self.involves_unknown(&a) {
            solved.nonzero.push(a.clone());
            cases.push(case.replacing(k, [a.clone(), b.clone()]));
        } else {
            let cleared = atoms.fraction(&case.equations[k], &self.budget)?;
            let denominator = atoms.expr(cleared.denominator());
            self.assume_nonzero(&if self.involves_unknown(&denominator) { a.clone() } else { &a / denominator });
        }
        let mut solved = solved.given(self.unknowns[x], &(-b / a))?;
        for formula in solved.equations.iter_mut().chain(&mut solved.values) {
            // Dividing by zero here is caught by the list of what must not be zero.
            if let Ok(fraction) = atoms.fraction(formula, &self.budget) {
                *formula = atoms.quotient(&fraction);
            }
        }
        cases.push(solved);
        Ok(Some(cases))
    }

    fn simplest_linear(&self, System { polynomials, atoms, .. }: &System, pivots: Pivots) -> Option<Linear> {
        let mut usable = Vec::new();
        for (equation, f) in polynomials.iter().enumerate() {
            let is_polynomial = self.varying(f, atoms).into_iter().all(|variable| self.is_unknown(variable));
            for unknown in self.plain_unknowns(f, atoms).into_iter().filter(|&x| f.degree(x) == 1) {
                let slope = atoms.expr(&f.leading_in(unknown));
                if !is_zero(&slope) && (pivots == Pivots::Any || is_polynomial && !self.involves_unknown(&slope)) {
                    usable.push(Linear { equation, unknown, slope });
                }
            }
        }
        usable.into_iter().min_by_key(|linear| (!linear.slope.is_constant(), linear.slope.tree_size()))
    }

    /// One case for each factor of the first equation that is not irreducible, or cannot be 0 as it stands.
    pub fn split_into_factors(&mut self, System { case, polynomials, excluded, atoms }: &System) -> Cases {
        for (k, f) in polynomials.iter().enumerate() {
            let factors = irreducible_factors(f, &self.budget)?;
            let mut possible = Vec::new();
            for (factor, _) in &factors {
                let is_excluded =
                    excluded.iter().any(|other| matches!(other.divide(factor, &self.budget), Ok(Some(_))));
                let factor = atoms.expr(factor);
                if !self.involves_unknown(&factor) {
                    self.assume_nonzero(&factor);
                } else if !is_excluded && sign(&factor).is_none() {
                    possible.push(factor);
                }
            }
            if possible.is_empty() || !matches!(factors[..], [(_, 1)]) {
                return Ok(Some(possible.into_iter().map(|factor| case.replacing(k, [factor])).collect()));
            }
        }
        Ok(None)
    }

    /// One case for each root of an equation in a single unknown, or in a single function of the unknowns.
    pub fn take_roots(&mut self, System { case, polynomials, atoms, .. }: &System) -> Cases {
        for (k, f) in polynomials.iter().enumerate() {
            let [x] = self.varying(f, atoms)[..] else { continue };
            let (rest, atom) = (case.replacing(k, []), atoms.atom(x));
            match (self.exact_roots(f, x, atoms)?, atom.as_symbol()) {
                (Some(roots), Some(unknown)) => {
                    return roots.iter().map(|root| rest.clone().given(unknown, root)).try_collect().map(Some);
                }
                (Some(roots), None) => {
                    let inverses: Option<Vec<_>> = roots.iter().map(|root| invert(atom, root)).collect();
                    let Some(equations) = inverses else { continue };
                    return Ok(Some(equations.concat().into_iter().map(|new| case.replacing(k, [new])).collect()));
                }
                // A rounded root must not decide whether another equation holds.
                (None, Some(unknown)) if rest.equations.iter().all(|other| !other.depends_on(unknown)) => {
                    let Some(roots) = self.approximate_roots(f, x, atoms)? else { continue };
                    let roots =
                        roots.into_iter().map(|value| RoundedRoot { unknown, polynomial: atoms.expr(f), value });
                    return Ok(Some(roots.map(|root| rest.clone().given_roughly(root)).collect()));
                }
                (None, _) => {}
            }
        }
        Ok(None)
    }

    /// Cancels the top power of an unknown in one equation with another, `a*x^n + ... = 0`. That `a` is 0 is a case
    /// too.
    pub fn lower_degree(&mut self, System { case, polynomials, atoms, .. }: &System) -> Cases {
        let two_lowest_in = |x: Variable| {
            let holders = polynomials.iter().positions(|f| self.plain_unknowns(f, atoms).contains(&x));
            let (low, high) = holders.sorted_by_key(|&k| polynomials[k].degree(x)).next_tuple()?;
            Some((x, low, high))
        };
        // Always the same unknown while it can be, or the degrees could go round in a circle.
        let Some((x, low, high)) = (0..self.unknowns.len()).rev().find_map(two_lowest_in) else { return Ok(None) };
        let (f, g, budget) = (&polynomials[low], &polynomials[high], &self.budget);
        let power = |n: usize| Polynomial::from(Monomial::power(x, n));
        let a = f.leading_in(x);
        let multiple = g.leading_in(x).mul(&power(g.degree(x) - f.degree(x)), budget)?;
        let lowered = g.mul(&a, budget)? - &f.mul(&multiple, budget)?;
        let tail = f.clone() - &a.mul(&power(f.degree(x)), budget)?;

        let mut case_lowered = case.replacing(high, [atoms.expr(&lowered.primitive().1)]);
        let a = atoms.expr(&a);
        if !self.involves_unknown(&a) {
            self.assume_nonzero(&a);
            return Ok(Some(vec![case_lowered]));
        }
        case_lowered.nonzero.push(a.clone());
        Ok(Some(vec![case_lowered, case.replacing(low, [a, atoms.expr(&tail)])]))
    }
}

/// The equations for the argument of a function that has `value`, unless there are endlessly many.
fn invert(call: &Expr, value: &Expr) -> Option<Vec<Expr>> {
    let if_positive = |equation: Expr| Some(if sign(value)?.is_gt() { vec![equation] } else { Vec::new() });
    match call.node() {
        Node::Call(Function::Ln, args) => Some(vec![&args[0] - value.exp()]),
        Node::Call(Function::Exp, args) => if_positive(&args[0] - value.ln()),
        Node::Pow(base, exponent) if base.is_constant() && sign(base)?.is_gt() => {
            if_positive(exponent - value.ln() / base.ln())
        }
        _ if call.sign().is_nonnegative() && sign(value)?.is_lt() => Some(Vec::new()),
        _ => None,
    }
}
