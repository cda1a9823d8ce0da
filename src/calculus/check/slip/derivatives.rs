//! The wrong rules of differentiation, each one step deep.

use itertools::Itertools;

use super::missteps::{Misstep, Topic, quoted};
use crate::calculus::derivative;
use crate::calculus::derivative::Differentiator;
use crate::calculus::rules::{Link, Rule, Step, Variable, step};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Node, Symbol, cancel};

/// Functions whose derivatives are taken for each other's.
const CONFUSED: [&[Function]; 2] =
    [&[Function::Asin, Function::Atan], &[Function::Tan, Function::Tanh, Function::Atan]];

/// A wrong rule, and which term or factor it concerns.
pub type Name = (&'static str, usize);

/// One formula to differentiate, and the wrong results found for it.
pub struct Place<'a> {
    part: &'a Expr,
    by: &'a Variable,
    differentiator: &'a mut Differentiator,
    wrong: Vec<(Name, Misstep)>,
}

impl<'a> Place<'a> {
    pub fn new(part: &'a Expr, by: &'a Variable, differentiator: &'a mut Differentiator) -> Self {
        Self { part, by, differentiator, wrong: Vec::new() }
    }

    fn add(&mut self, name: &'static str, topic: Topic, result: Expr, message: String) {
        let number = self.wrong.iter().filter(|((other, _), _)| *other == name).count();
        self.wrong.push(((name, number), Misstep { topic, message, result }));
    }

    pub fn wrong_results(mut self) -> Result<Vec<(Name, Misstep)>> {
        match step(self.part, self.by)? {
            (Rule::Sum, Step::Links(links)) => self.sum(&links)?,
            (Rule::ConstantMultiple, Step::Links(links)) => self.constant_multiple(&links[0])?,
            (Rule::Product, Step::Links(links)) => self.product(&links)?,
            (Rule::Quotient, Step::Fraction(links, _)) => self.quotient(&links[0].inner, &links[1].inner)?,
            (Rule::GeneralPower, Step::Links(links)) => self.general_power(&links)?,
            (rule @ (Rule::Power | Rule::Exponential | Rule::Function), Step::Links(links)) if links.len() == 1 => {
                let Link { outer, inner } = &links[0];
                let slope = self.differentiator.of(inner)?;
                self.chain(outer, inner, &slope)?;
                match rule {
                    Rule::Power => self.power(&slope),
                    Rule::Exponential => self.exponential(self.part.base(), inner, &slope),
                    _ => self.function(outer, inner, &slope),
                }
            }
            _ => {}
        }
        Ok(self.wrong)
    }

    fn chain(&mut self, outer: &Expr, inner: &Expr, slope: &Expr) -> Result<()> {
        if *inner == self.by.expr {
            return Ok(());
        }
        let (part, u, du) = (self.part, quoted(inner), quoted(&plain(slope)));
        let mut add = |name, result, what: String| self.add(name, Topic::Chain, result, format!("{what} (chain rule)"));
        add("no inner", outer.clone(), format!("a factor of {du} is missing: the inner derivative of {u}"));
        add(
            "times inner",
            outer * inner,
            format!("the last factor should be the derivative of {u}, {du}, and not {u} itself"),
        );
        add("over inner", outer / slope, format!("the inner derivative {du} should multiply, and not divide"));
        if part.called().is_some() || part.base() == inner {
            add(
                "no outer",
                part * slope,
                format!("only the inside of {} was differentiated, and not the outer function", quoted(part)),
            );
        }
        let hole = Symbol::new("`u");
        let hollow = part.with_children(
            part.children().map(|child| if child == inner { hole.into() } else { child.clone() }).collect(),
        );
        let outer_at = derivative(&hollow, &hole.into())?;
        let stays = format!("the inside {u} must stay as it is, with its derivative {du} as a factor outside");
        if !slope.is_constant() {
            let what = format!(
                "only the inside of {} was differentiated, and not the outer function (chain rule)",
                quoted(part)
            );
            self.add("inside only", Topic::Chain, hollow.replace(hole, slope), what);
            self.add("slope inside", Topic::Chain, outer_at.replace(hole, slope), format!("{stays} (chain rule)"));
            self.add(
                "slope inside twice",
                Topic::Chain,
                outer_at.replace(hole, slope) * slope,
                format!("{stays} (chain rule)"),
            );
        }
        let at_variable = outer_at.replace(hole, &self.by.expr) * slope;
        self.add("inside lost", Topic::Chain, at_variable, format!("{stays} (chain rule)"));
        Ok(())
    }

    fn power(&mut self, slope: &Expr) {
        let (u, n, whole) = (self.part.base().clone(), self.part.exponent(), quoted(self.part));
        let (lower, factor) = (quoted(&(&n - 1)), quoted(&n));
        let mut add = |name, result: Expr, what: String| {
            self.add(name, Topic::Power, result * slope, format!("{what} (power rule)"))
        };
        add("not lowered", &n * u.pow(&n), format!("the exponent of {whole} should go down by one, to {lower}"));
        add(
            "raised",
            &n * u.pow(&n + 1),
            format!("the exponent of {whole} should go down by one, to {lower}, and not up"),
        );
        if n.as_integer() != Some(-1) {
            add("no factor", u.pow(&n - 1), format!("the exponent of {whole} should come down as a factor {factor}"));
        }
        let integral = if n.as_integer() == Some(-1) { u.ln() } else { u.pow(&n + 1) / (&n + 1) };
        add("integrated", integral, format!("{whole} was integrated, and not differentiated"));
        if n.has_minus_sign() {
            let below = u.pow(-&n);
            let what = format!(
                "only the denominator {} was differentiated: `(1/v)' = -v'/v^2` (quotient rule)",
                quoted(&below)
            );
            self.add("below only", Topic::Quotient, (-&n * u.pow(-&n - 1) * slope).recip(), what);
        }
    }

    fn exponential(&mut self, base: &Expr, exponent: &Expr, slope: &Expr) {
        let (part, whole) = (self.part, quoted(self.part));
        let as_power = exponent * base.pow(exponent - 1);
        let what = format!("the power rule does not apply to {whole}, whose variable is in the exponent");
        self.add("as power", Topic::Exponential, &as_power * slope, what.clone());
        self.add("as power alone", Topic::Exponential, as_power, what);
        if part.called().is_none() {
            let (logarithm, rule) = (quoted(&base.ln()), "`(a^x)' = a^x*ln(a)`");
            self.add(
                "no logarithm",
                Topic::Exponential,
                part * slope,
                format!("a factor of {logarithm} is missing: {rule}"),
            );
            let what = format!("{logarithm} should multiply, and not divide: {rule}");
            self.add("over logarithm", Topic::Exponential, part * slope / base.ln(), what);
        }
    }

    fn general_power(&mut self, links: &[Link]) -> Result<()> {
        let rules = ["the power rule takes the exponent", "the rule for `a^x` takes the base"];
        for (link, rule) in links.iter().zip(rules) {
            let what = format!("{rule} to be constant, but in {} both base and exponent vary", quoted(self.part));
            let result = &link.outer * self.differentiator.of(&link.inner)?;
            self.add("half of a power", Topic::Exponential, result, what);
        }
        Ok(())
    }

    fn function(&mut self, outer: &Expr, inner: &Expr, slope: &Expr) {
        let Node::Call(function, args) = self.part.node() else { return };
        let hole = [Expr::named("u")];
        if *function == Function::Exp {
            return self.exponential(&Expr::one().exp(), inner, slope);
        } else if args.len() > 1 {
            return;
        }
        let rule = format!(
            "the derivative of {} is {}",
            quoted(&hole[0].apply(*function)),
            quoted(&function.partial(0, &hole))
        );
        // Only among these is a minus sign something to remember.
        if ["sin", "cos", "cot", "csc"].iter().any(|stem| function.name().contains(stem)) {
            self.add("sign", Topic::Table, -outer * slope, format!("the sign is wrong: {rule}"));
        }
        let others = CONFUSED.iter().filter(|group| group.contains(function)).flat_map(|group| group.iter());
        for other in others.filter(|&other| other != function) {
            self.add(
                "confused",
                Topic::Table,
                other.partial(0, args) * slope,
                format!("{rule}; this is that of `{}`", other.name()),
            );
        }
        let cosine = inner.apply(Function::Cos);
        let misremembered = match function {
            Function::Tan => vec![cosine.recip(), self.part / &cosine, cosine.pow(2), self.part.recip()],
            Function::Log2 | Function::Log10 => vec![inner.recip()],
            Function::Ln => vec![self.part / inner, self.part.recip()],
            Function::Atan => vec![(Expr::one() - inner.pow(2)).recip(), (inner + 1).recip()],
            _ => Vec::new(),
        };
        misremembered
            .into_iter()
            .for_each(|outer| self.add("misremembered", Topic::Table, outer * slope, rule.clone()));
    }

    fn product(&mut self, links: &[Link]) -> Result<()> {
        let slopes: Vec<Expr> = links.iter().map(|link| self.differentiator.of(&link.inner)).try_collect()?;
        let terms = links.iter().zip(&slopes).map(|(link, slope)| &link.outer * slope).collect_vec();
        let (right, whole) = (Expr::sum(terms.clone()), quoted(self.part));
        let mut add = |name, result, what: String| {
            self.add(name, Topic::Product, result, format!("{what}: the product rule is `(u*v)' = u'*v + u*v'`"))
        };
        add(
            "product of slopes",
            Expr::product(slopes.clone()),
            format!("the derivatives of the factors of {whole} were multiplied"),
        );
        add("sum of slopes", Expr::sum(slopes), format!("the derivatives of the factors of {whole} were added"));
        for (link, term) in links.iter().zip(&terms) {
            let what = format!(
                "the term {}, with the derivative of {}, is missing",
                quoted(&plain(term)),
                quoted(&link.inner)
            );
            add("one term", &right - term, what);
        }
        for term in &terms {
            let what = format!("the sign of the term {} is wrong", quoted(&plain(term)));
            self.add("minus", Topic::Detail, &right - term * 2, what);
        }
        Ok(())
    }

    fn quotient(&mut self, u: &Expr, v: &Expr) -> Result<()> {
        let (du, dv) = (self.differentiator.of(u)?, self.differentiator.of(v)?);
        let (first, second) = (&du * v, u * &dv);
        let mut add = |name, result, what: &str| {
            self.add(
                name,
                Topic::Quotient,
                result,
                format!("{what}: the quotient rule is `(u/v)' = (u'*v - u*v')/v^2`"),
            )
        };
        add("quotient of slopes", &du / &dv, "the numerator and the denominator were differentiated separately");
        add(
            "reversed",
            (&second - &first) / v.pow(2),
            "the sign is wrong, as the terms of the numerator are in the wrong order",
        );
        add("plus", (&first + &second) / v.pow(2), "the terms of the numerator were added");
        add("not squared", (&first - &second) / v, "the denominator is not squared");
        add("no denominator", &first - &second, "the denominator is missing");
        add("slope squared", (&first - &second) / dv.pow(2), "the derivative of the denominator was squared");
        add("above only", &du / v, "the denominator was taken for a constant");
        add("as product", &first + &second, "it was differentiated as a product");
        Ok(())
    }

    fn constant_multiple(&mut self, Link { outer, inner }: &Link) -> Result<()> {
        let slope = self.differentiator.of(inner)?;
        for factor in outer.factors().iter().chain([outer]).unique().filter(|factor| !(-*factor).is_one()) {
            let what = format!("the constant factor {} of {} was lost", quoted(factor), quoted(self.part));
            self.add("factor lost", Topic::Detail, outer / factor * &slope, what);
        }
        for other in others(outer) {
            let (own, what) = (derivative(outer, &other)?, self.held_constant(&other));
            self.add("both vary", Topic::Constant, outer * &slope + &own * inner, what.clone());
            let topic = if (&own * &slope).is_constant() { Topic::Detail } else { Topic::Constant };
            self.add("both at once", topic, &own * &slope, what.clone());
            self.add("other variable", Topic::Constant, own * inner, what);
        }
        Ok(())
    }

    fn sum(&mut self, links: &[Link]) -> Result<()> {
        let slopes: Vec<Expr> = links.iter().map(|link| self.differentiator.of(&link.inner)).try_collect()?;
        let right = Expr::sum(slopes.clone());
        for (Link { inner: term, .. }, slope) in links.iter().zip(slopes) {
            let shown = quoted(term);
            if term.depends_on(self.by.name) {
                let what =
                    format!("the derivative of the term {shown}, which is {}, is missing", quoted(&plain(&slope)));
                self.add("term dropped", Topic::Detail, &right - &slope, what);
                self.add(
                    "term kept",
                    Topic::Detail,
                    &right - slope + term,
                    format!("the term {shown} was not differentiated"),
                );
                continue;
            }
            let what = format!("the term {shown} is constant in {}, so its derivative is 0", quoted(&self.by.expr));
            self.add("constant kept", Topic::Constant, &right + term, what.clone());
            let as_if_varying = match term.node() {
                _ if !term.is_constant() => others(term).map(|other| derivative(term, &other)).try_collect()?,
                Node::Pow(base, n) => vec![n * base.pow(n - 1)],
                Node::Call(Function::Exp, n) => vec![&n[0] * (&n[0] - 1).exp()],
                Node::Call(function, args) => vec![function.partial(0, args)],
                _ => Vec::new(),
            };
            as_if_varying
                .into_iter()
                .for_each(|slope| self.add("constant varies", Topic::Constant, &right + slope, what.clone()));
        }
        Ok(())
    }

    fn held_constant(&self, other: &Expr) -> String {
        format!(
            "{} was differentiated in {}, but it is constant in {}",
            quoted(other),
            quoted(self.part),
            quoted(&self.by.expr)
        )
    }
}

/// The plain symbols in a formula.
fn others(formula: &Expr) -> impl Iterator<Item = Expr> {
    let symbols = formula.free_symbols().iter().map(|&symbol| Expr::from(symbol));
    symbols.filter(|symbol| formula.has_part(|part| part == symbol) && derivative(formula, symbol).is_ok())
}

fn plain(formula: &Expr) -> Expr {
    cancel(formula).unwrap_or_else(|_| formula.clone())
}
