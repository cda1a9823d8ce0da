//! The ways to make a system simpler. Each gives the cases that replace it, or `None` if it does not apply.

use itertools::Itertools;

use super::{Case, Solver, sign};
use crate::calculus::factor::{irreducible_factors, leading};
use crate::calculus::polynomial::{Atoms, Monomial, Polynomial, Variable};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Node};

impl Solver {
    /// The variables of `f` that are unknowns or have one inside.
    fn varying(&self, f: &Polynomial, atoms: &Atoms) -> Vec<Variable> {
        f.variables().into_iter().filter(|&variable| self.involves_unknown(atoms.atom(variable))).collect()
    }

    /// The unknowns in which `f` is a polynomial.
    fn plain_unknowns(&self, f: &Polynomial, atoms: &Atoms) -> Vec<Variable> {
        let (plain, others): (Vec<_>, Vec<_>) =
            self.varying(f, atoms).into_iter().partition(|&v| v < self.unknowns.len());
        plain.into_iter().filter(|&x| others.iter().all(|&v| !atoms.atom(v).depends_on(self.unknowns[x]))).collect()
    }

    /// Two equations in the same single variable hold where their greatest common divisor is 0.
    pub(super) fn merge_pair(&self, case: &Case, system: &[Polynomial], atoms: &Atoms) -> Result<Option<Vec<Case>>> {
        let single =
            system.iter().enumerate().filter_map(|(k, f)| Some((k, f.variables().into_iter().exactly_one().ok()?)));
        let Some([(first, _), (second, _)]) = single.array_combinations().find(|[a, b]| a.1 == b.1) else {
            return Ok(None);
        };
        let common = system[first].gcd(&system[second], &self.budget)?;
        Ok(Some(vec![case.replacing(second, []).replacing(first, [atoms.expr(&common)])]))
    }

    /// Solves `a*x + b = 0` for `x`. As a last resort `a` may involve unknowns, and `a = b = 0` is a case too.
    pub(super) fn substitute_linear(
        &mut self,
        case: &Case,
        system: &[Polynomial],
        atoms: &mut Atoms,
        last_resort: bool,
    ) -> Result<Option<Vec<Case>>> {
        let pairs =
            system.iter().enumerate().flat_map(|(k, f)| self.plain_unknowns(f, atoms).into_iter().map(move |x| (k, x)));
        let linear =
            pairs.filter(|&(k, x)| system[k].degree(x) == 1).map(|(k, x)| (k, x, atoms.expr(&leading(&system[k], x))));
        let usable = linear.filter(|(_, _, a)| sign(a) != Some(0) && (last_resort || !self.involves_unknown(a)));
        let is_polynomial = |f| self.varying(f, atoms).iter().all(|&variable| variable < self.unknowns.len());
        let usable = usable.filter(|&(k, ..)| last_resort || is_polynomial(&system[k]));
        let Some((k, x, a)) = usable.min_by_key(|(_, _, a)| (!a.is_constant(), a.tree_size())) else { return Ok(None) };
        let b = atoms.expr(&system[k].coefficients(x).remove(&0).unwrap_or_default());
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
            let fraction = atoms.fraction(formula, &self.budget);
            // Dividing by zero here is caught by the list of what must not be zero.
            *formula = fraction.map_or_else(|_| formula.clone(), |fraction| atoms.quotient(&fraction));
        }
        cases.push(solved);
        Ok(Some(cases))
    }

    /// One case for each factor of the first equation that is not irreducible, or cannot be 0 as it stands.
    pub(super) fn split_into_factors(
        &mut self,
        case: &Case,
        system: &[Polynomial],
        excluded: &[Polynomial],
        atoms: &Atoms,
    ) -> Result<Option<Vec<Case>>> {
        for (k, f) in system.iter().enumerate() {
            let factors = irreducible_factors(f, &self.budget)?;
            let mut possible = Vec::new();
            for (factor, _) in &factors {
                let divides = excluded.iter().any(|other| matches!(other.divide(factor, &self.budget), Ok(Some(_))));
                match atoms.expr(factor) {
                    factor if !self.involves_unknown(&factor) => self.assume_nonzero(&factor),
                    factor => possible.extend((!divides && sign(&factor).is_none()).then_some(factor)),
                }
            }
            if possible.is_empty() || !matches!(factors[..], [(_, 1)]) {
                return Ok(Some(possible.into_iter().map(|factor| case.replacing(k, [factor])).collect()));
            }
        }
        Ok(None)
    }

    /// One case for each root of an equation in a single unknown, or in a single function of the unknowns.
    pub(super) fn take_roots(
        &mut self,
        case: &Case,
        system: &[Polynomial],
        atoms: &Atoms,
    ) -> Result<Option<Vec<Case>>> {
        for (k, f) in system.iter().enumerate() {
            let [x] = self.varying(f, atoms)[..] else { continue };
            let (mut rest, atom) = (case.replacing(k, []), atoms.atom(x));
            let is_alone = atom.as_symbol().is_some_and(|x| rest.equations.iter().all(|other| !other.depends_on(x)));
            let roots = match self.exact_roots(f, x, atoms)? {
                Some(roots) => roots,
                // A rounded root must not decide whether another equation holds.
                None if is_alone && let Some(roots) = self.approximate_roots(f, x, atoms)? => {
                    rest.exact = false;
                    roots
                }
                None => continue,
            };
            if let Some(unknown) = atom.as_symbol() {
                return roots.iter().map(|root| rest.clone().given(unknown, root)).try_collect().map(Some);
            }
            let inverted: Option<Vec<_>> = roots.iter().map(|root| self.invert(atom, root)).collect();
            if let Some(equations) = inverted {
                return Ok(Some(
                    equations.into_iter().flatten().map(|equation| case.replacing(k, [equation])).collect(),
                ));
            }
        }
        Ok(None)
    }

    /// The equations for the argument of a function that has `value`, unless there are endlessly many.
    fn invert(&self, call: &Expr, value: &Expr) -> Option<Vec<Expr>> {
        let if_positive = |equation: Expr| Some(if sign(value)? > 0 { vec![equation] } else { Vec::new() });
        match call.node() {
            Node::Call(Function::Ln, args) => Some(vec![&args[0] - value.exp()]),
            Node::Call(Function::Exp, args) => if_positive(&args[0] - value.ln()),
            Node::Pow(base, exponent) if base.is_constant() && sign(base) == Some(1) => {
                if_positive(exponent - value.ln() / base.ln())
            }
            _ if call.sign().is_nonnegative() && sign(value)? < 0 => Some(Vec::new()),
            _ => None,
        }
    }

    /// Cancels the top power of an unknown in one equation with another, `a*x^n + ... = 0`. That `a` is 0 is a case too.
    pub(super) fn lower_degree(
        &mut self,
        case: &Case,
        system: &[Polynomial],
        atoms: &Atoms,
    ) -> Result<Option<Vec<Case>>> {
        let holders = |x: Variable| {
            let holders = (0..system.len()).filter(|&k| self.plain_unknowns(&system[k], atoms).contains(&x));
            Some((x, holders.sorted_by_key(|&k| system[k].degree(x)).next_tuple::<(_, _)>()?))
        };
        // Always the same unknown while it can be, or the degrees could go round in a circle.
        let Some((x, (low, high))) = (0..self.unknowns.len()).rev().find_map(holders) else { return Ok(None) };
        let (f, g, budget) = (&system[low], &system[high], &self.budget);
        let (a, power) = (leading(f, x), |n: usize| Polynomial::from(Monomial::power(x, n)));
        let multiple = leading(g, x).mul(&power(g.degree(x) - f.degree(x)), budget)?;
        let lowered = g.mul(&a, budget)? - &f.mul(&multiple, budget)?;
        let mut cases = vec![case.replacing(high, [atoms.expr(&lowered.primitive().1)])];
        let tail = f.clone() - &a.mul(&power(f.degree(x)), budget)?;
        match atoms.expr(&a) {
            a if self.involves_unknown(&a) => {
                cases[0].nonzero.push(a.clone());
                cases.push(case.replacing(low, [a, atoms.expr(&tail)]));
            }
            a => self.assume_nonzero(&a),
        }
        Ok(Some(cases))
    }
}
