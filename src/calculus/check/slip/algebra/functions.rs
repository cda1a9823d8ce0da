//! The wrong rules for powers, roots, logarithms and other functions.

use itertools::Itertools;

use super::{LOGARITHMS, Wrong, values};
use crate::calculus::check::slip::missteps::{Topic, quoted};
use crate::calculus::check::slip::typed::Typed;
use crate::expr::Expr;
use crate::syntax::Node;

impl Wrong<'_> {
    pub(super) fn power(&mut self) {
        let (whole, [base, exponent]) = (self.part.quoted(), [&self.part.parts[0], &self.part.parts[1]]);
        let (b, n) = (&base.value, &exponent.value);
        let message = match n.as_integer() {
            Some(2) => format!(
                "the square {whole} was taken term by term, which loses the cross term: `(a + b)^2 = a^2 + 2*a*b + b^2`"
            ),
            _ => format!("the power {whole} was taken term by term, which holds for a product but not for a sum"),
        };
        self.term_by_term(base, |_, term| Some(term.pow(n)), message);
        if let ([a, c], Some(2)) = (&base.addends()[..], n.as_integer()) {
            let cross = format!("the cross term of {whole} is {}", quoted(&(a * c * 2)));
            self.add(Topic::Brackets, a.pow(2) + a * c + c.pow(2), format!("{cross}: it has a factor of 2"));
            self.add(Topic::Brackets, (a - c).pow(2), format!("the sign is wrong: {cross}"));
            let last = format!("the sign of the last term of {whole} is wrong: it is the square {}", quoted(&c.pow(2)));
            self.add(Topic::Brackets, a.pow(2) + a * c * 2 - c.pow(2), last);
        }
        let (above, below) = base.factors();
        let factors = values(&above).into_iter().chain(values(&below).iter().map(Expr::recip)).collect_vec();
        for factor in factors.iter().filter(|_| factors.len() > 1) {
            let what = format!("in {whole} the exponent applies to every factor, {} too", quoted(factor));
            self.add(Topic::Exponents, (b / factor).pow(n) * factor, &what);
            self.add(Topic::Exponents, (b / factor).pow(n) * factor * n, what);
        }
        if let Some((inner, m)) = base.as_power() {
            let what = format!("in {whole} the exponents multiply: `(a^m)^n = a^(m*n)`");
            self.add(Topic::Exponents, inner.pow(&m + n), &what);
            self.add(Topic::Exponents, inner.pow(m.pow(n)), what);
        }
        if matches!(base.ast.node, Node::Negate(_)) {
            self.add(Topic::Brackets, -(-b).pow(n), format!("in {whole} the minus sign is inside the power"));
        }
        if n.has_minus_sign() {
            let what = format!("the negative exponent of {whole} makes a reciprocal, and not a negative number");
            self.add(Topic::Exponents, -b.pow(-n), what);
        }
        if base.terms().len() == 1 {
            self.add(Topic::Detail, b * n, format!("{whole} is a power, and not the product {}", quoted(&(b * n))));
        }
        if n.is_zero() {
            self.add(Topic::Exponents, b.clone(), format!("{whole} is 1"));
        }
        self.exponential(b, exponent);
    }

    fn exponential(&mut self, base: &Expr, exponent: &Typed) {
        let what = format!(
            "a sum in the exponent of {} makes a product, and not a sum: `a^(m + n) = a^m*a^n`",
            self.part.quoted()
        );
        self.term_by_term(exponent, |_, term| Some(base.pow(term)), what);
        if let (factors @ [_, _], []) = (&exponent.factors().0[..], &exponent.factors().1[..]) {
            let what = format!(
                "a product in the exponent of {} makes a power of a power: `a^(m*n) = (a^m)^n`",
                self.part.quoted()
            );
            self.add(Topic::Exponents, Expr::product(values(factors).iter().map(|m| base.pow(m))), what);
        }
    }

    pub(super) fn function(&mut self) {
        let (part, inside) = (self.part, &self.part.parts[0]);
        let whole = part.quoted();
        if part.argument_of(&["exp"]).is_some() {
            return self.exponential(&Expr::one().exp(), inside);
        }
        let apply = |own: &mut Self, value: &Expr| part.with(std::slice::from_ref(value), own.lowering);
        self.term_by_term(
            inside,
            apply,
            format!("{whole} was taken term by term, but `f(a + b)` is not `f(a) + f(b)`"),
        );
        if let [a, b] = &inside.addends()[..] {
            let what = format!("{} was taken out of {whole}, but `f(a + b)` is not `f(a) + b`", quoted(b));
            apply(self, a).into_iter().for_each(|first| self.add(Topic::Linearity, first + b, &what));
        }
        let (above, below) = inside.factors();
        for factor in above.iter().filter(|factor| above.len() > 1 && factor.value.is_constant()) {
            let what = format!("{} was taken out of {whole}, but `f(c*a)` is not `c*f(a)`", factor.quoted());
            let rest = apply(self, &(&inside.value / &factor.value));
            rest.into_iter().for_each(|rest| self.add(Topic::Linearity, rest * &factor.value, &what));
        }
        if part.argument_of(LOGARITHMS).is_none() {
            return;
        }
        let mut logarithms = |values: Vec<Expr>| values.iter().filter_map(|value| apply(self, value)).collect_vec();
        let (tops, bottoms, terms) =
            (logarithms(values(&above)), logarithms(values(&below)), logarithms(inside.addends()));
        let raised = inside.as_power().map(|(base, n)| Expr::product(logarithms(vec![base])).pow(n));
        if tops.len() + bottoms.len() > 1 {
            let rule = if bottoms.is_empty() {
                "a sum: `ln(a*b) = ln(a) + ln(b)`"
            } else {
                "a difference: `ln(a/b) = ln(a) - ln(b)`"
            };
            self.add(
                Topic::Logarithms,
                Expr::product(tops) / Expr::product(bottoms),
                format!("the logarithm {whole} makes {rule}"),
            );
        }
        if terms.len() > 1 {
            self.add(
                Topic::Logarithms,
                Expr::product(terms),
                format!("the logarithm of a sum, {whole}, does not come apart"),
            );
        }
        let what = format!("in the logarithm {whole} the exponent becomes a factor: `ln(a^n) = n*ln(a)`");
        raised.into_iter().for_each(|result| self.add(Topic::Logarithms, result, &what));
    }
}
