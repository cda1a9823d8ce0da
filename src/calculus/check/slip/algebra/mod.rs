//! The wrong rules of algebra. Most take a function for a linear one (Matz, 1982).

mod functions;

use itertools::Itertools;

use super::malrule::Malrule;
use super::missteps::{Misstep, Topic, quoted};
use super::typed::{Lowering, Typed};
use crate::calculus::diff;
use crate::expr::{Expr, Fold, FoldKind, Function, postorder, rewrite};
use crate::syntax::Node;

const LOGARITHMS: &[&str] = &["ln", "log", "log2", "log10"];

/// What may go wrong in the outermost operation of a part.
pub fn missteps(part: &Typed, lowering: &mut dyn Lowering) -> Vec<Misstep> {
    let mut wrong = Wrong { part, lowering, found: Vec::new() };
    match &part.ast.node {
        _ if part.parts.is_empty() => part.value.as_fold().into_iter().for_each(|fold| wrong.fold(fold)),
        Node::Sum(_) => wrong.sum(),
        Node::Negate(_) => wrong.negation(),
        Node::Product(_) => {
            wrong.brackets();
            wrong.fraction();
            wrong.like_factors();
        }
        Node::Power(..) => wrong.power(),
        Node::Call { name, .. } if name == "diff" => wrong.derivative(),
        Node::Call { .. } | Node::Abs(_) if part.parts.len() == 1 => wrong.function(),
        _ => {}
    }
    wrong.found
}

struct Wrong<'a> {
    part: &'a Typed<'a>,
    lowering: &'a mut dyn Lowering,
    found: Vec<Misstep>,
}

fn values(parts: &[&Typed]) -> Vec<Expr> {
    parts.iter().map(|part| part.value.clone()).collect()
}

/// The bases of its powers, which change where factors are collected.
fn bases(formula: &Expr) -> Vec<Expr> {
    let powers = postorder([formula]).into_iter().filter(|part| !part.exponent().is_one());
    powers.map(|power| power.base().clone()).sorted().collect()
}

/// All but those in two places.
fn without(values: &[Expr], places: [usize; 2]) -> Vec<Expr> {
    values.iter().enumerate().filter(|(k, _)| !places.contains(k)).map(|(_, value)| value.clone()).collect()
}

impl Wrong<'_> {
    fn add(&mut self, topic: Topic, result: Expr, message: impl Into<String>) {
        self.found.push(Misstep { topic, message: message.into(), result });
    }

    /// The terms of a sum under a function, each under it alone, with minus signs inside it or outside.
    fn term_by_term(&mut self, sum: &Typed, apply: impl Fn(&mut Self, &Expr) -> Option<Expr>, message: String) {
        let terms = sum.terms();
        if terms.len() < 2 {
            return;
        }
        let outside: Option<Vec<_>> =
            terms.iter().map(|(sign, term)| Some(apply(self, &term.value)? * *sign)).collect();
        let inside: Option<Vec<_>> = sum.addends().iter().map(|term| apply(self, term)).collect();
        for result in outside.into_iter().chain(inside).map(Expr::sum) {
            // Who takes a root term by term also takes `sqrt(a^2)` for `a`.
            let bare = rewrite(&result, |part| Ok(part.as_call(Function::Abs).map_or(part.clone(), |u| u[0].clone())));
            let bare = bare.ok().filter(|_| !self.part.value.has_part(|part| part.called() == Some(Function::Abs)));
            [result].into_iter().chain(bare).for_each(|result| self.add(Topic::Linearity, result, &message));
        }
    }

    fn negation(&mut self) {
        let inner = &self.part.parts[0];
        self.add_unsigned(Expr::zero(), inner);
        if let (Node::Power(..), Some((base, n))) = (&inner.ast.node, inner.as_power()) {
            self.add(
                Topic::Brackets,
                (-base).pow(n),
                format!("in {} the minus sign is outside the power", self.part.quoted()),
            );
        }
    }

    /// `rest - term`, with the minus sign on only the first term in its bracket.
    fn add_unsigned(&mut self, rest: Expr, term: &Typed) {
        let (above, below) = term.factors();
        for (k, bracket) in above.iter().enumerate().filter(|(_, bracket)| bracket.terms().len() > 1) {
            let weight = Expr::product(without(&values(&above), [k, k])) / Expr::product(values(&below));
            let turned = &bracket.value - &bracket.addends()[0] * 2;
            let what =
                format!("the minus sign before the bracket changes the sign of every term of {}", bracket.quoted());
            self.add(Topic::Brackets, &rest + weight * turned, what);
        }
    }

    fn sum(&mut self) {
        let (terms, addends) = (self.part.terms(), self.part.addends());
        for (k, (_, term)) in terms.iter().enumerate().filter(|(_, (sign, _))| *sign < 0) {
            self.add_unsigned(Expr::sum(without(&addends, [k, k])), term);
        }
        for [(i, &(s, a)), (j, &(t, b))] in terms.iter().enumerate().array_combinations() {
            let (rest, both) = (Expr::sum(without(&addends, [i, j])), format!("{} and {}", a.quoted(), b.quoted()));
            let ((p, q), (u, v)) = (a.fraction(), b.fraction());
            if !q.is_one() && !v.is_one() {
                let what = format!("the fractions {both} need a common denominator: `a/b + c/d = (a*d + b*c)/(b*d)`");
                let above = p * s + u * t;
                for below in [&q + &v, &q * s + &v * t, &q * &v] {
                    self.add(Topic::Fractions, &rest + &above / below, &what);
                }
            } else if q != v {
                let what = format!("{both} need a common denominator: `a + c/d = (a*d + c)/d`");
                self.add(Topic::Detail, &rest + (p * s + u * t) / (q * v), what);
            }
            if let Some((x, y)) = a.argument_of(LOGARITHMS).zip(b.argument_of(LOGARITHMS)).filter(|_| s > 0) {
                let rule = if t > 0 {
                    "a product: `ln(a) + ln(b) = ln(a*b)`"
                } else {
                    "a quotient: `ln(a) - ln(b) = ln(a/b)`"
                };
                let joined = a.with(&[&x.value + &y.value * t], self.lowering);
                for result in joined.into_iter().chain([&a.value * b.value.pow(t)]) {
                    self.add(Topic::Logarithms, &rest + result, format!("the logarithms {both} make that of {rule}"));
                }
            } else if let Some((x, y)) = a.argument_of(&["sqrt"]).zip(b.argument_of(&["sqrt"])) {
                let what =
                    format!("the roots {both} were added term by term, but `sqrt(a) + sqrt(b)` is not `sqrt(a + b)`");
                self.add(Topic::Linearity, &rest + (&x.value * s + &y.value * t).sqrt(), what);
            }
            let [(c, x), (d, y)] = [i, j].map(|k| addends[k].split_coefficient());
            if x.base() != y.base() && !(x.is_constant() && y.is_constant()) && addends.len() == 2 {
                let what = format!("{both} are not like terms, so they do not add up to one");
                self.add(Topic::Detail, (Expr::from(c) + d) * &x * &y, what);
            } else if x.base() == y.base() && !x.is_constant() {
                let what = format!("exponents add in a product, and not in a sum such as that of {both}");
                let weights = [Expr::from(c.clone()) + d.clone(), Expr::from(c) * d];
                weights.into_iter().for_each(|weight| self.add(Topic::Exponents, &rest + weight * &x * &y, &what));
            }
        }
    }

    fn brackets(&mut self) {
        let (above, below) = self.part.factors();
        let (factors, divisor) = (values(&above), Expr::product(values(&below)));
        let brackets = above.iter().enumerate().filter(|(_, factor)| factor.terms().len() > 1).collect_vec();
        for &(k, bracket) in brackets.iter().filter(|_| factors.len() > 1) {
            let (weight, first) = (Expr::product(without(&factors, [k, k])), &bracket.addends()[0]);
            let (others, shown) = (&bracket.value - first, quoted(&weight));
            let what =
                format!("{shown} multiplies every term in the bracket {}, and not only the first", bracket.quoted());
            self.add(Topic::Brackets, (&weight * first + &others) / &divisor, what);
            if weight.has_minus_sign() {
                let what = format!(
                    "the minus sign of {shown} changes the sign of every term in the bracket {}",
                    bracket.quoted()
                );
                self.add(Topic::Brackets, weight * (first - others) / &divisor, what);
            }
        }
        for [(i, a), (j, b)] in brackets.into_iter().array_combinations() {
            let paired = Expr::sum(a.addends().into_iter().zip(b.addends()).map(|(x, y)| x * y));
            let what = format!(
                "the brackets {} and {} were multiplied term by term, which loses the cross terms",
                a.quoted(),
                b.quoted()
            );
            self.add(Topic::Brackets, paired * Expr::product(without(&factors, [i, j])) / &divisor, what);
        }
    }

    fn fraction(&mut self) {
        let (whole, (top, bottom)) = (self.part.quoted(), self.part.fraction());
        let (above, below) = self.part.factors();
        let [denominator] = below[..] else { return };
        let what = format!("a fraction does not come apart at a sum in its denominator, as in {whole}");
        self.term_by_term(denominator, |_, term| Some(&top / term), what);
        let (tops, bottoms) =
            (if let [only] = above[..] { only.addends() } else { vec![top.clone()] }, denominator.addends());
        let cancelled = format!(
            "in {whole} only a factor of the whole numerator and the whole denominator cancels, and not a term"
        );
        for (a, b) in tops.iter().cartesian_product(&bottoms).filter(|_| tops.len() + bottoms.len() > 2) {
            let (over, under) = (&top - a, &bottom - b);
            let Ok(ratio) = crate::expr::cancel(&(a / b)) else { continue };
            if bottoms.len() == 1 {
                let what = format!(
                    "{} divides every term of the numerator of {whole}, so it does not cancel with just one",
                    denominator.quoted()
                );
                self.add(Topic::Fractions, &ratio + &over, what);
            } else if tops.len() == 1 {
                self.add(Topic::Fractions, &ratio / (&under + 1), &cancelled);
            } else if a.split_coefficient().1.base() == b.split_coefficient().1.base() {
                self.add(Topic::Fractions, (&ratio + &over) / (&under + 1), &cancelled);
                self.add(Topic::Fractions, &ratio + &over / &under, &cancelled);
            }
            if a == b {
                let or_one = |rest: Expr| if rest.is_zero() { Expr::one() } else { rest };
                self.add(Topic::Fractions, or_one(over) / or_one(under), &cancelled);
            }
        }
        if let (inner, lowest) = denominator.fraction()
            && !lowest.is_one()
        {
            let what = format!("to divide by the fraction {}, multiply by its reciprocal", denominator.quoted());
            self.add(Topic::Fractions, &top * &bottom, &what);
            self.add(Topic::Fractions, &top / (inner * lowest), what);
        }
    }

    /// Powers of one base, and logarithms.
    fn like_factors(&mut self) {
        let (above, below) = self.part.factors();
        let factors = above.iter().map(|&part| (1, part)).chain(below.iter().map(|&part| (-1, part))).collect_vec();
        let all = factors.iter().map(|(sign, part)| part.value.pow(*sign)).collect_vec();
        for [(i, &(s, a)), (j, &(t, b))] in factors.iter().enumerate().array_combinations() {
            let (rest, both) = (Expr::product(without(&all, [i, j])), format!("{} and {}", a.quoted(), b.quoted()));
            let [(x, m), (y, n)] = [a, b].map(|part| part.as_power().unwrap_or((part.value.clone(), Expr::one())));
            if s > 0 && x == y && !(m.is_one() && n.is_one()) {
                let rule = if t > 0 { "add: `a^m*a^n = a^(m + n)`" } else { "subtract: `a^m/a^n = a^(m - n)`" };
                let results = [x.pow(&m * n.pow(t)), x.pow(&m - &n * t), x.pow(&n * -t - &m), (&x * &y).pow(&m + &n)];
                for result in results.into_iter().take(if t > 0 { 4 } else { 3 }) {
                    self.add(Topic::Exponents, result * &rest, format!("the exponents of {both} {rule}"));
                }
            }
            if let Some((x, y)) = a.argument_of(LOGARITHMS).zip(b.argument_of(LOGARITHMS)).filter(|_| s > 0) {
                let what = format!(
                    "the logarithms {both} do not combine: `ln(a*b)` is their sum, and `ln(a/b)` their difference"
                );
                for joined in [&x.value * y.value.pow(t), &x.value + &y.value * t] {
                    a.with(&[joined], self.lowering)
                        .into_iter()
                        .for_each(|one| self.add(Topic::Logarithms, one * &rest, &what));
                }
            }
        }
    }

    fn fold(&mut self, fold: &Fold) {
        if fold.kind == FoldKind::Product {
            return;
        }
        let over = |body: &Expr| Expr::fold(fold.kind, fold.index, fold.domain.clone(), body.clone());
        let varies = |part: &Expr| part.depends_on(fold.index);
        if fold.body.factors().iter().filter(|factor| varies(factor)).count() > 1 || !fold.body.exponent().is_one() {
            let apart = |factor: &Expr| {
                if varies(factor.base()) { over(factor.base()).pow(factor.exponent()) } else { factor.clone() }
            };
            let what = "the sum of a product or a power is not the product or the power of the sums";
            self.add(Topic::Linearity, Expr::product(fold.body.factors().iter().map(apart)), what);
        }
        let (varying, fixed): (Vec<_>, Vec<_>) = fold.body.terms().iter().cloned().partition(varies);
        if fold.kind == FoldKind::Sum && !fixed.is_empty() {
            let fixed = Expr::sum(fixed);
            let what = format!("{} is in every term of the sum, so it counts once for each", quoted(&fixed));
            self.add(Topic::Linearity, over(&Expr::sum(varying)) + fixed, what);
        }
    }

    fn derivative(&mut self) {
        match &self.part.parts[..] {
            [target, by] if bases(&target.uncollected()) != bases(&target.value) => {
                let (typed, by) = (target.uncollected(), &by.value);
                for rule in Malrule::all(&[(typed.clone(), by.clone())]).unwrap_or_default() {
                    self.found.extend(rule.differentiate(&typed, by).map(|result| Misstep { result, ..rule.misstep }));
                }
            }
            [target, by, order] if order.value.as_integer() == Some(2) => {
                let Ok(first) = diff(&target.value, &[(by.value.clone(), 1)]) else { return };
                self.add(Topic::Order, first, "this is the first derivative, and not the second");
            }
            _ => {}
        }
    }
}
