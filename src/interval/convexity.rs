//! Convexity by the rules of composition (Boyd and Vandenberghe, 2004, section 3.2), in one pass over the formula.
//!
//! Each result is about the points of a box where the formula is defined, and includes that they form a convex set.

use itertools::Itertools;

use super::{Graph, Interval, Program, Ranges, Regularity};
use crate::calculus::{Quadratic, degree, diff};
use crate::diagnostic::stack::deeper;
use crate::expr::{Contents, Enclosure, Expr, ExprMap, FoldKind, Function, Node, Number, Signature, Symbol};

/// The largest part whose range is enclosed, in operations; whose second derivative is taken, in nodes; and whose
/// quadratic form is reduced, in variables.
const MOST_ENCLOSED: u64 = 2000;
const LARGEST_DERIVED: u64 = 60;
const MOST_IN_QUADRATIC: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Curvature {
    pub is_convex: bool,
    pub is_concave: bool,
}

const AFFINE: Curvature = Curvature { is_convex: true, is_concave: true };
const CONVEX: Curvature = Curvature { is_convex: true, is_concave: false };
const CONCAVE: Curvature = Curvature { is_convex: false, is_concave: true };
const UNKNOWN: Curvature = Curvature { is_convex: false, is_concave: false };

const RISING: Interval = Interval::NONNEGATIVE;

impl Curvature {
    /// From the range of a second derivative.
    pub fn of(second: Interval) -> Self {
        Self { is_convex: second.low >= 0.0, is_concave: second.high <= 0.0 }
    }

    pub fn name(self) -> &'static str {
        ["undecided", "convex", "concave", "affine"][usize::from(self.is_convex) + 2 * usize::from(self.is_concave)]
    }

    pub fn is_known(self) -> bool {
        self != UNKNOWN
    }

    fn plus(self, other: Self) -> Self {
        Self { is_convex: self.is_convex && other.is_convex, is_concave: self.is_concave && other.is_concave }
    }

    fn times(self, weight: Interval) -> Self {
        match self {
            _ if self == AFFINE || weight.low >= 0.0 => self,
            _ if weight.high <= 0.0 => Self { is_convex: self.is_concave, is_concave: self.is_convex },
            _ => UNKNOWN,
        }
    }
}

/// A part, what it is, and why.
pub type Step = (Expr, Curvature, &'static str);

pub struct Rules<'a> {
    signature: &'a Signature,
    region: &'a [Interval],
    known: ExprMap<Curvature>,
    /// Inner parts first.
    pub steps: Vec<Step>,
}

impl<'a> Rules<'a> {
    pub fn new(signature: &'a Signature, region: &'a [Interval]) -> Self {
        Self { signature, region, known: ExprMap::default(), steps: Vec::new() }
    }

    pub fn curvature(&mut self, expr: &Expr) -> Curvature {
        if !self.varies(expr) {
            return AFFINE;
        } else if let Some(&known) = self.known.get(expr) {
            return known;
        }
        let (curvature, why) = deeper(|| self.by_rule(expr));
        if curvature.is_known() && curvature != AFFINE && !why.is_empty() {
            self.steps.push((expr.clone(), curvature, why));
        }
        self.known.insert(expr.clone(), curvature);
        curvature
    }

    fn varies(&self, expr: &Expr) -> bool {
        expr.free_symbols().iter().any(|&symbol| self.signature.contains(symbol))
    }

    fn by_rule(&mut self, expr: &Expr) -> (Curvature, &'static str) {
        match expr.node() {
            Node::Symbol(_) => (AFFINE, ""),
            Node::Element { indexes, .. } if !indexes.iter().any(|index| self.varies(index)) => (AFFINE, ""),
            Node::Fold(fold)
                if fold.kind != FoldKind::Product && !expr.children().skip(1).any(|end| self.varies(end)) =>
            {
                (self.curvature(&fold.body), "so is each of its terms")
            }
            Node::Add(terms) => (self.sum(terms), "it is a sum of such terms, and affine ones"),
            Node::Mul(factors) => self.product(factors),
            Node::Pow(base, exponent) => match exponent.as_number() {
                Some(p) => self.power(base, p),
                None if !self.varies(base) && self.range(base).is_positive() => {
                    let rate = self.range(base) - Interval::ONE;
                    self.composed(CONVEX, |_| rate, exponent)
                }
                None => (UNKNOWN, ""),
            },
            Node::Call(function, args) => self.call(*function, args),
            _ => (UNKNOWN, ""),
        }
    }

    /// Terms that fail alone may pass together: the quadratic ones, or those in one variable.
    fn sum(&mut self, terms: &[Expr]) -> Curvature {
        let each =
            |rules: &mut Self, terms: &[Expr]| terms.iter().fold(AFFINE, |all, term| all.plus(rules.curvature(term)));
        let plain = each(self, terms);
        if plain.is_known() {
            return plain;
        }
        let symbols = self.signature.parameters.iter().map(|parameter| parameter.name).collect_vec();
        let (quadratic, rest): (Vec<Expr>, Vec<Expr>) =
            terms.iter().cloned().partition(|term| matches!(degree(term, &symbols), Some(..=2)));
        let others = each(self, &rest);
        let together = if others.is_known() { others.plus(self.quadratic(&Expr::sum(quadratic))) } else { UNKNOWN };
        if together.is_known() {
            return together;
        }
        let groups = terms.iter().into_group_map_by(|term| term.free_symbols().iter().copied().exactly_one().ok());
        let mut groups = groups.into_iter().sorted_by_key(|group| group.0);
        let add = |all: Curvature, (x, terms): (Option<Symbol>, Vec<&Expr>)| {
            let terms = terms.into_iter().cloned().collect_vec();
            let own = Some(each(self, &terms)).filter(|own| own.is_known());
            Some(all.plus(own.or_else(|| self.by_second_derivative(&Expr::sum(terms), x?))?))
                .filter(|all| all.is_known())
        };
        groups.try_fold(AFFINE, add).unwrap_or(UNKNOWN)
    }

    fn quadratic(&mut self, form: &Expr) -> Curvature {
        let is_plain = form.free_symbols().len() <= MOST_IN_QUADRATIC && !form.has_fold();
        let Some(quadratic) = is_plain.then(|| Quadratic::new(form, form.free_symbols())).flatten() else {
            return UNKNOWN;
        };
        let curvature =
            quadratic.signs().fold(AFFINE, |all, sign| all.plus(Curvature::of(Interval::point((sign as i8).into()))));
        self.steps.extend(
            (curvature != AFFINE).then(|| (form.clone(), curvature, "its Hessian is constant and semidefinite")),
        );
        curvature
    }

    fn by_second_derivative(&mut self, f: &Expr, x: Symbol) -> Option<Curvature> {
        let (_, offset) =
            self.signature.offsets().find(|(parameter, _)| parameter.name == x && parameter.is_scalar())?;
        let second = diff(Some(f).filter(|f| f.tree_size() <= LARGEST_DERIVED)?, &[(x.into(), 2)]).ok()?;
        let (range, regularity) = Graph::new(&[second, f.clone()], &[x])?.over(&[self.region[offset]]);
        let curvature = Some(Curvature::of(range)).filter(|_| regularity == Regularity::Smooth)?;
        self.steps.push((f.clone(), curvature, "its second derivative keeps that sign"));
        Some(curvature)
    }

    fn product(&mut self, factors: &[Expr]) -> (Curvature, &'static str) {
        let (varying, fixed): (Vec<Expr>, Vec<Expr>) = factors.iter().cloned().partition(|factor| self.varies(factor));
        let (curvature, why) = match &varying[..] {
            [only] => (self.curvature(only), ""),
            [u, log] | [log, u]
                if log.as_call(Function::Ln) == Some(std::slice::from_ref(u)) && self.curvature(u) == AFFINE =>
            {
                (CONVEX, "u*ln(u) has the second derivative 1/u")
            }
            [u, log] | [log, u]
                if log.as_call(Function::Ln).is_some_and(|ratio| self.is_relative_entropy(u, &ratio[0])) =>
            {
                (CONVEX, "u*ln(u/v) is the perspective of u*ln(u)")
            }
            _ => self.monomial(&varying, &Number::integer(1)),
        };
        if curvature == AFFINE || !curvature.is_known() {
            return (curvature, why);
        }
        let scaled = curvature.times(self.range(&Expr::product(fixed)));
        (
            scaled,
            if why.is_empty() && scaled != curvature { "a negative factor turns the curvature round" } else { why },
        )
    }

    /// Whether the ratio is `u/v`, for affine `u` and a positive affine `v`.
    fn is_relative_entropy(&mut self, u: &Expr, ratio: &Expr) -> bool {
        let v = Expr::product(
            ratio.factors().iter().filter(|&factor| factor != u).map(|factor| factor.base().pow(-factor.exponent())),
        );
        ratio.factors().contains(u)
            && self.curvature(u) == AFFINE
            && self.curvature(&v) == AFFINE
            && self.range(&v).low >= 0.0
    }

    /// A product of powers of affine functions that are not negative, all to the power `outer`.
    fn monomial(&mut self, factors: &[Expr], outer: &Number) -> (Curvature, &'static str) {
        let mut powers = Vec::new();
        for factor in factors {
            let (base, power) = (factor.base(), factor.exponent() * outer.clone());
            let Some(own) = factor.exponent().as_number().cloned().filter(|_| self.curvature(base) == AFFINE) else {
                return (UNKNOWN, "");
            };
            let is_size = !own.allows_negative_base() || self.range(base).low >= 0.0;
            // An even power is a power of the absolute value, which is convex.
            if !is_size && (own.is_negative() || !own.has_even_numerator()) {
                return (UNKNOWN, "");
            }
            powers.extend(self.varies(base).then_some((power, is_size)));
        }
        let excess = (Expr::sum(powers.iter().map(|power| power.0.clone())) - 1).sign();
        match powers.iter().filter(|power| !power.0.sign().is_negative()).count() {
            0 if powers.iter().all(|power| power.1) => (CONVEX, "it is a product of negative powers of positive terms"),
            1 if excess.is_nonnegative() && powers.iter().all(|power| power.1 || power.0.sign().is_positive()) => {
                (CONVEX, "like x^2/y, it has one positive power, and its powers add up to at least 1")
            }
            count if count == powers.len() && excess.is_nonpositive() && powers.iter().all(|power| power.1) => {
                (CONCAVE, "like a geometric mean, its powers are positive and add up to at most 1")
            }
            _ => (UNKNOWN, ""),
        }
    }

    fn power(&mut self, base: &Expr, number: &Number) -> (Curvature, &'static str) {
        let (p, inner) = (number.to_f64(), self.curvature(base));
        let is_even = number.allows_negative_base() && number.has_even_numerator();
        if is_even && p > 1.0 {
            return self.composed(CONVEX, |rules| rules.range(base), base);
        } else if p == 0.5 && self.is_sum_of_squares(base) {
            return (CONVEX, "it is a Euclidean norm");
        } else if !inner.is_known() {
            return if base.factors().len() > 1 { self.monomial(base.factors(), number) } else { (UNKNOWN, "") };
        }
        let (range, slope) = (self.range(base), if p > 0.0 { RISING } else { -RISING });
        let bend = if 0.0 < p && p < 1.0 { CONCAVE } else { CONVEX };
        match number.allows_negative_base() {
            _ if p == 0.0 => (UNKNOWN, ""),
            _ if range.low >= 0.0 => self.composed(bend, |_| slope, base),
            false if inner.is_concave => self.composed(bend, |_| slope, base),
            true if range.high <= 0.0 && is_even => self.composed(bend, |_| -slope, base),
            true if range.high <= 0.0 => self.composed(bend.times(-RISING), |_| slope, base),
            _ => (UNKNOWN, ""),
        }
    }

    fn is_sum_of_squares(&mut self, expr: &Expr) -> bool {
        match expr.node() {
            _ if !self.varies(expr) => self.range(expr).low >= 0.0,
            Node::Add(terms) => terms.iter().all(|term| self.is_sum_of_squares(term)),
            Node::Mul(factors) => {
                factors.iter().filter(|factor| self.varies(factor)).count() == 1
                    && factors.iter().all(|factor| self.is_sum_of_squares(factor))
            }
            Node::Fold(fold) => fold.kind != FoldKind::Product && self.is_sum_of_squares(&fold.body),
            Node::Pow(base, exponent) if exponent.as_integer() == Some(2) => {
                self.call(Function::Abs, std::slice::from_ref(base)).0.is_convex
            }
            _ => false,
        }
    }

    fn call(&mut self, function: Function, args: &[Expr]) -> (Curvature, &'static str) {
        let (row, u) = (function.row(), &args[0]);
        match function {
            Function::If if !self.varies(u) => {
                (self.curvature(&args[1]).plus(self.curvature(&args[2])), "so is each of its cases")
            }
            Function::Max => (
                CONVEX.plus(self.curvature(u)).plus(self.curvature(&args[1])),
                "it is the larger of two convex functions",
            ),
            Function::Min => (
                CONCAVE.plus(self.curvature(u)).plus(self.curvature(&args[1])),
                "it is the smaller of two concave functions",
            ),
            Function::Abs | Function::Cosh => self.composed(CONVEX, |rules| rules.range(u), u),
            Function::Exp | Function::Expm1 | Function::Softplus | Function::Relu => {
                self.composed(CONVEX, |_| RISING, u)
            }
            Function::Ln | Function::Log2 | Function::Log10 => self.logarithm(u),
            Function::Log1p => self.logarithm(&(u + 1)),
            _ if row.domain.is_empty()
                && !matches!(row.enclosure, Enclosure::ByDefinition)
                && self.curvature(u).is_known() =>
            {
                let range = self.range(u);
                self.composed(Curvature::of(range.derivative(function, 2)), |_| range.derivative(function, 1), u)
            }
            _ => (UNKNOWN, ""),
        }
    }

    /// That of `ln(u)`.
    fn logarithm(&mut self, u: &Expr) -> (Curvature, &'static str) {
        let of_affine =
            |rules: &mut Self, args: &[Expr], bend| if rules.curvature(&args[0]) == AFFINE { bend } else { UNKNOWN };
        let complement = u.negated() + 1;
        let curvature = match u.node() {
            _ if !self.varies(u) => {
                if self.range(u).is_positive() || u.sign().is_positive() {
                    AFFINE
                } else {
                    UNKNOWN
                }
            }
            Node::Call(Function::Exp, args) => self.curvature(&args[0]),
            // A case with no variable in it is constant, if it is defined at all.
            Node::Call(Function::If, args) if !self.varies(&args[0]) => {
                let cases = args[1..].iter().filter(|case| self.varies(case)).collect_vec();
                let curvature = cases.into_iter().fold(AFFINE, |all, case| all.plus(deeper(|| self.logarithm(case)).0));
                return (curvature, "so is each of its cases");
            }
            Node::Call(Function::Cosh, args) => of_affine(self, args, CONVEX),
            Node::Call(Function::Sigmoid, args) => of_affine(self, args, CONCAVE),
            _ if let Some(args) = complement.as_call(Function::Sigmoid) => of_affine(self, args, CONCAVE),
            _ if self.curvature(u).is_concave => {
                return (CONCAVE, "it is the logarithm of a concave or affine function");
            }
            Node::Mul(factors) if factors.iter().all(|factor| self.range(factor).low >= 0.0) => {
                factors.iter().fold(AFFINE, |all, factor| all.plus(deeper(|| self.logarithm(factor)).0))
            }
            Node::Pow(base, power) if !self.varies(power) && self.range(base).low >= 0.0 => {
                deeper(|| self.logarithm(base)).0.times(self.range(power))
            }
            Node::Add(_) | Node::Fold(_) => {
                let terms = u
                    .as_fold()
                    .filter(|fold| fold.kind != FoldKind::Product)
                    .map(|fold| std::slice::from_ref(&fold.body));
                let Some(terms) = terms.or(u.is_sum().then(|| u.terms())) else { return (UNKNOWN, "") };
                // A term that can be 0 has no logarithm there, though the sum has.
                let mut is_log_convex =
                    |term: &Expr| term.sign().is_positive() && deeper(|| self.logarithm(term)).0.is_convex;
                let curvature = if terms.iter().all(&mut is_log_convex) { CONVEX } else { UNKNOWN };
                return (curvature, "it is a log-sum-exp: the logarithm of a sum of terms with convex logarithms");
            }
            _ => UNKNOWN,
        };
        (curvature, "so are the logarithms of its factors")
    }

    /// Of `g(inner)`, where g bends so and has slopes of the sign of `slope`.
    fn composed(
        &mut self,
        bend: Curvature,
        slope: impl FnOnce(&Self) -> Interval,
        inner: &Expr,
    ) -> (Curvature, &'static str) {
        let inner = self.curvature(inner);
        if inner == AFFINE || !inner.is_known() {
            let why = if bend.is_convex {
                "it is a convex function of an affine one"
            } else {
                "it is a concave function of an affine one"
            };
            return (bend.plus(inner), why);
        }
        let why = match (bend.is_convex, inner.is_convex) {
            (true, true) => "it is a rising convex function of a convex one",
            (true, false) => "it is a falling convex function of a concave one",
            (false, true) => "it is a falling concave function of a convex one",
            (false, false) => "it is a rising concave function of a concave one",
        };
        (bend.plus(inner.times(slope(self))), why)
    }

    /// Over the region, and over the rows of data if it depends on an index.
    fn range(&self, expr: &Expr) -> Interval {
        let hull = |cells: &[f64]| cells.iter().map(|&cell| Interval::point(cell)).reduce(Interval::hull);
        let range = match expr.node() {
            Node::Number(number) => Some(Interval::of(number)),
            Node::Add(terms) => Some(terms.iter().map(|term| deeper(|| self.range(term))).sum()),
            Node::Mul(factors) => {
                Some(factors.iter().fold(Interval::ONE, |all, factor| all * deeper(|| self.range(factor))))
            }
            _ if expr.free_symbols().iter().all(|&symbol| self.signature.contains(symbol)) => {
                let program = Program::new(expr, self.signature);
                (program.operations() <= MOST_ENCLOSED).then(|| program.run(&mut Ranges, self.region))
            }
            Node::Element { array, .. } => match array.contents() {
                Contents::Column(cells) => {
                    hull(cells).map(|all| Interval::decimal(all.low).hull(Interval::decimal(all.high)))
                }
                Contents::Floats(floats) => hull(floats),
                _ => self.signature.offsets().find(|(parameter, _)| parameter.name == array.name()).and_then(
                    |(parameter, offset)| {
                        self.region[offset..offset + parameter.count()].iter().copied().reduce(Interval::hull)
                    },
                ),
            },
            _ => None,
        };
        let (sign, range) = (expr.sign(), range.filter(|range| range.is_defined()).unwrap_or(Interval::ENTIRE));
        let by_sign = if sign.is_nonnegative() {
            RISING
        } else if sign.is_nonpositive() {
            -RISING
        } else {
            Interval::ENTIRE
        };
        range.meet(by_sign).unwrap_or(range)
    }
}
