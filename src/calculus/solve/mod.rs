//! All the real solutions of polynomial equations, or an error: never some of them.
//!
//! Equations are factored, and each factor is a case. An unknown that occurs linearly is substituted, one that occurs
//! alone takes each root in turn, and otherwise one equation lowers the degree of another.

mod roots;

use itertools::Itertools;

use super::factor::{irreducible_factors, leading};
use super::polynomial::{Atoms, Budget, Monomial, Polynomial, Variable};
use super::series::is_undefined;
use super::{simplify, value};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Function, Node, Substitution, Symbol, cancel, deeper, postorder};

/// The work allowed for one system.
const MAX_WORK: usize = 20_000_000;

#[derive(Debug)]
pub struct Solutions {
    /// In rising order. An unknown that can be anything is its own value.
    pub points: Vec<Vec<Expr>>,
    /// False if some root has no formula, and is a floating-point number.
    pub exact: bool,
    /// What the solutions assume, and which unknowns are free.
    pub notes: Vec<String>,
}

/// The points where every one of `equations` is 0.
pub fn solve(equations: &[Expr], unknowns: &[Symbol]) -> Result<Solutions> {
    let is_divisor = |part: &&Expr| super::rules::is_divisor(part);
    let nonzero = postorder(equations).into_iter().filter(is_divisor).map(|part| part.base().clone()).collect();
    let values = unknowns.iter().copied().map(Expr::from).collect();
    let mut solver = Solver::new(unknowns);
    solver.solve(Case { equations: equations.to_vec(), nonzero, values, exact: true })?;

    let mut solutions = Solutions { points: Vec::new(), exact: true, notes: Vec::new() };
    for Case { values, exact, .. } in std::mem::take(&mut solver.found) {
        let at = Substitution::from_iter(unknowns.iter().copied().zip(values.iter().cloned()));
        if equations.iter().any(|equation| at.apply(equation).is_ok_and(|residual| is_undefined(&residual))) {
            continue;
        }
        let finished = |x: &Expr| if exact || !x.is_constant() { simplify(x) } else { value(x).map(Expr::float) };
        solutions.points.push(values.iter().map(finished).try_collect()?);
        solutions.exact &= exact;
        for free in unknowns.iter().filter(|&&unknown| values.iter().any(|x| x.depends_on(unknown))) {
            solver.note(format!("infinitely many solutions: {free} is free"));
        }
    }
    let place = |point: &Vec<Expr>| point.iter().map(|x| value(x).ok().filter(|_| x.is_constant())).collect_vec();
    let is_numeric = solutions.points.iter().flatten().all(Expr::is_constant);
    if is_numeric {
        solutions.points.sort_by(|a, b| place(a).partial_cmp(&place(b)).unwrap_or(std::cmp::Ordering::Equal));
    }
    solutions.points.dedup_by(|a, b| is_numeric && place(a) == place(b) && (!solutions.exact || are_equal(a, b)));
    solutions.points = solutions.points.into_iter().unique().collect();
    solutions.notes = solver.conclude()?;
    Ok(solutions)
}

fn are_equal(a: &[Expr], b: &[Expr]) -> bool {
    a.iter().zip(b).all(|(a, b)| sign(&(a - b)) == Some(0))
}

/// -1, 0 or 1, if it is known.
fn sign(expr: &Expr) -> Option<i32> {
    match expr.sign() {
        sign if sign.is_positive() => Some(1),
        sign if sign.is_negative() => Some(-1),
        _ if expr.is_constant() => value(expr).ok().map(|x| i32::from(x > 0.0) - i32::from(x < 0.0)),
        _ => None,
    }
}

/// One branch of the search.
#[derive(Clone)]
struct Case {
    equations: Vec<Expr>,
    /// What this branch has divided by.
    nonzero: Vec<Expr>,
    /// Each unknown in terms of those not yet eliminated.
    values: Vec<Expr>,
    exact: bool,
}

impl Case {
    /// With `others` in place of equation `k`.
    fn replacing(&self, k: usize, others: impl IntoIterator<Item = Expr>) -> Self {
        let mut case = self.clone();
        case.equations.splice(k..=k, others);
        case
    }

    fn given(mut self, unknown: Symbol, value: &Expr) -> Result<Self> {
        let substitution = Substitution::from_iter([(unknown, value.clone())]);
        for formula in self.equations.iter_mut().chain(&mut self.nonzero).chain(&mut self.values) {
            *formula = substitution.apply(formula)?;
        }
        Ok(self)
    }
}

struct Solver {
    unknowns: Vec<Symbol>,
    budget: Budget,
    found: Vec<Case>,
    /// The coefficients free of unknowns that were divided by.
    pivots: Vec<Expr>,
    notes: Vec<String>,
}

impl Solver {
    fn new(unknowns: &[Symbol]) -> Self {
        let budget = Budget::new(MAX_WORK);
        Self { unknowns: unknowns.to_vec(), budget, found: Vec::new(), pivots: Vec::new(), notes: Vec::new() }
    }

    fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    fn assume_nonzero(&mut self, pivot: &Expr) {
        self.pivots.extend((!pivot.is_constant()).then(|| pivot.clone()));
    }

    /// The notes, with the conditions on the pivots. Their product is a determinant, in which much cancels.
    fn conclude(mut self) -> Result<Vec<String>> {
        let mut atoms = Atoms::default();
        let product = atoms.fraction(&Expr::product(self.pivots.iter().cloned()), &self.budget)?;
        let factors = irreducible_factors(product.numerator(), &self.budget)?;
        let conditions = factors.iter().map(|(factor, _)| atoms.expr(factor)).filter(|factor| sign(factor).is_none());
        let conditions = conditions.map(|factor| format!("{factor} != 0")).join(" and ");
        self.notes.splice(..0, (!conditions.is_empty()).then(|| format!("provided {conditions}")));
        Ok(self.notes)
    }

    fn involves_unknown(&self, expr: &Expr) -> bool {
        self.unknowns.iter().any(|&unknown| expr.depends_on(unknown))
    }

    fn solve(&mut self, case: Case) -> Result<()> {
        self.budget.spend(100)?;
        deeper(|| self.branches(case)?.into_iter().try_for_each(|branch| self.solve(branch)))
    }

    /// Simpler cases that have, between them, the same solutions.
    fn branches(&mut self, mut case: Case) -> Result<Vec<Case>> {
        let mut atoms = Atoms::default();
        self.unknowns.iter().for_each(|&unknown| _ = atoms.variable(&unknown.into()));
        if case.nonzero.iter().any(|divisor| is_undefined(divisor) || sign(divisor) == Some(0)) {
            return Ok(Vec::new());
        }
        let mut excluded = Vec::new();
        for divisor in &case.nonzero {
            excluded.push(self.numerator(divisor, &mut atoms)?);
        }
        if excluded.iter().any(Polynomial::is_zero) {
            return Ok(Vec::new());
        }
        let mut system = Vec::new();
        for equation in std::mem::take(&mut case.equations) {
            let polynomial = self.numerator(&equation, &mut atoms)?;
            match atoms.expr(&polynomial) {
                rest if self.involves_unknown(&rest) => {
                    case.equations.push(equation);
                    system.push(polynomial);
                }
                rest if sign(&rest) == Some(0) => {}
                rest => {
                    self.assume_nonzero(&rest);
                    return Ok(Vec::new());
                }
            }
        }
        if system.is_empty() {
            self.found.push(case);
            return Ok(Vec::new());
        }
        if let Some(cases) = self.substitute_linear(&case, &system, &mut atoms, false)? {
            return Ok(cases);
        }
        if let Some(cases) = self.split_into_factors(&case, &system, &excluded, &atoms)? {
            return Ok(cases);
        }
        if let Some(cases) = self.take_roots(&case, &system, &atoms)? {
            return Ok(cases);
        }
        if let Some(cases) = self.substitute_linear(&case, &system, &mut atoms, true)? {
            return Ok(cases);
        }
        self.lower_degree(&case, &system, &atoms)?.ok_or_else(|| {
            Error::new(format!("`solve` cannot find every solution of {} = 0", atoms.expr(&system[0])))
                .hint("it covers linear systems, quadratics, and polynomials with numbers for coefficients")
        })
    }

    /// The numerator, read a second time so that the squares of roots are multiplied out.
    fn numerator(&self, expr: &Expr, atoms: &mut Atoms) -> Result<Polynomial> {
        let first = atoms.fraction(expr, &self.budget)?;
        let has_root = first.variables().any(|variable| matches!(atoms.atom(variable).node(), Node::Pow(..)));
        let fraction =
            if has_root { atoms.fraction(&cancel(&atoms.expr(first.numerator()))?, &self.budget)? } else { first };
        Ok(fraction.numerator().clone())
    }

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

    /// Solves `a*x + b = 0` for `x`. If `a` may involve unknowns, `a = b = 0` is a case of its own.
    fn substitute_linear(
        &mut self,
        case: &Case,
        system: &[Polynomial],
        atoms: &mut Atoms,
        any_coefficient: bool,
    ) -> Result<Option<Vec<Case>>> {
        let pairs =
            system.iter().enumerate().flat_map(|(k, f)| self.plain_unknowns(f, atoms).into_iter().map(move |x| (k, x)));
        let linear =
            pairs.filter(|&(k, x)| system[k].degree(x) == 1).map(|(k, x)| (k, x, atoms.expr(&leading(&system[k], x))));
        let usable = linear.filter(|(_, _, a)| sign(a) != Some(0) && (any_coefficient || !self.involves_unknown(a)));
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
    fn split_into_factors(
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
    fn take_roots(&mut self, case: &Case, system: &[Polynomial], atoms: &Atoms) -> Result<Option<Vec<Case>>> {
        for (k, f) in system.iter().enumerate() {
            let [x] = self.varying(f, atoms)[..] else { continue };
            let (mut rest, atom) = (case.replacing(k, []), atoms.atom(x));
            let is_alone = atom.as_symbol().is_some_and(|x| rest.equations.iter().all(|other| !other.depends_on(x)));
            let roots = match self.exact_roots(f, x, atoms)? {
                Some(roots) => roots,
                // A rounded root must not decide whether another equation holds.
                None if is_alone && f.variables().len() == 1 => {
                    rest.exact = false;
                    self.approximate_roots(f)?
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
            Node::Call(Function::Abs, args) if sign(value)? >= 0 => Some(vec![&args[0] - value, &args[0] + value]),
            Node::Pow(base, half) if *half == Expr::ratio(1, 2) && sign(value)? >= 0 => Some(vec![base - value.pow(2)]),
            _ if call.sign().is_nonnegative() && sign(value)? < 0 => Some(Vec::new()),
            _ => None,
        }
    }

    /// Cancels the top power of an unknown in one equation with another, `a*x^n + ... = 0`. That `a` is 0 is a case too.
    fn lower_degree(&mut self, case: &Case, system: &[Polynomial], atoms: &Atoms) -> Result<Option<Vec<Case>>> {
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
