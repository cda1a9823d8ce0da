//! What follows the name of a function: `sin 2x`, `sin^2(x)`, `f''(x)`, `f^(4)(x)`, `∇f(1, 2)`, `log_3 x`.

use super::product::{Item, Run};
use super::{bracketed, call, quotient};
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::grammar::Rule;
use crate::syntax::usage::FOLDS;
use crate::syntax::{Ast, Meaning, Node, Operator, foreign};

/// The functions for which `f^-1` is the inverse.
const INVERTIBLE: &[&str] = &["sin", "cos", "tan", "sinh", "cosh", "tanh"];

/// A higher order is not echoed in primes.
const MOST_PRIMES: usize = 6;

/// Whether an exponent could count derivatives, as `4` and `n + 1` can, but not `-2`, `0.5` and `1/2`.
fn is_order(exponent: &Ast) -> bool {
    let text = exponent.to_string();
    !text.starts_with('-') && !text.contains(['.', '/'])
}

impl Run<'_, '_> {
    fn meaning(&self, name: &str) -> Meaning {
        self.resolver.context.meaning(name)
    }

    /// Whether the next item is a name that acts as a function.
    pub fn sees_function(&self) -> bool {
        let Some(item) = self.ahead(0).filter(|item| item.rule == Rule::name) else { return false };
        let is_followed_by = |rules: &[Rule]| self.ahead(1).is_some_and(|next| rules.contains(&next.rule));
        let is_logarithm = || {
            self.base_of_logarithm(item.text).is_some()
                && is_followed_by(&[Rule::round, Rule::braces, Rule::name, Rule::number])
        };
        (self.meaning(item.text).is_function() || is_logarithm())
            && (is_followed_by(&[Rule::round, Rule::prime]) || !self.resolver.context.is_declared(item.text))
    }

    /// The `3` of `log_3` or the `b` of `log_b`, unless that name means something else.
    fn base_of_logarithm(&self, name: &str) -> Option<Node> {
        let (context, subscript) = (self.resolver.context, name.strip_prefix("log")?);
        let base = subscript.strip_prefix('_').unwrap_or(subscript);
        let node = match base {
            _ if !context.is_undefined(name) => return None,
            _ if base.parse::<u32>().is_ok() => Node::Number,
            _ if base.len() == 1 && base != subscript && !context.is_variable(name) => Node::Name,
            _ => return None,
        };
        Some(node(base.into()))
    }

    /// Primes, a power as in `sin^2 x`, then arguments with or without brackets.
    pub fn call(&mut self, function: &Item) -> Result<Ast> {
        let (mut name, start) = (function.text.to_string(), function.span);
        let (is_own, primes) = (self.meaning(&name) == Meaning::Function, self.primes());
        if name == "sqrt" && self.sees(Rule::index) && self.ahead(1).is_some_and(|next| next.rule == Rule::braces) {
            return self.root(start);
        }
        let may_be_order = is_own && primes == 0 && self.sees_bracketed_exponent();
        let mut exponent = match self.take(Rule::raise) {
            Some(_) => Some(self.signed(Self::exponent)?),
            None => self.raised()?,
        };
        let has_argument = if is_own {
            self.sees_own_argument(function, primes + usize::from(may_be_order), exponent.is_some() && !may_be_order)?
        } else {
            self.sees_operand() || self.sees(Rule::negative)
        };
        match exponent.as_ref().map(Ast::to_string).as_deref() {
            Some("2") if name == "grad" => (name, exponent) = ("hess".into(), None),
            Some("-1") if INVERTIBLE.contains(&name.as_str()) => (name, exponent) = (format!("a{name}"), None),
            Some("-1") if has_argument => {
                let message = format!("the inverse of `{name}` is not known: write `1/{name}(x)` for the reciprocal");
                return Err(Error::new(message).at(start.to(self.last)));
            }
            _ => {}
        }
        if let Some(order) = exponent.take_if(|exponent| may_be_order && has_argument && is_order(exponent)) {
            return self.higher_derivative(name, order, start);
        }
        let base = if has_argument {
            let node = self.applied(name, primes, start)?;
            self.refuse_open_sum(function)?;
            self.since(start, node)
        } else {
            self.primed(Ast::new(Node::Name(name), start), primes)?
        };
        Ok(match exponent {
            Some(exponent) => self.since(start, Node::Power(base.into(), exponent.ungrouped().into())),
            None => base,
        })
    }

    /// In `∑(y - m)²` and `∑ p log p`, a book's sum goes on past what a function would take.
    fn refuse_open_sum(&self, function: &Item) -> Result<()> {
        let is_sign =
            FOLDS.contains(&function.text) && !function.pair.as_str().starts_with(|c: char| c.is_ascii_alphabetic());
        if is_sign && (self.sees_operand() || self.sees(Rule::raise) || self.sees(Rule::raised)) {
            let hint = format!("write `{}(...)`, with all of the term between the brackets", function.text);
            return Err(Error::new("it is not clear how far this reaches").hint(hint).at(function.span));
        }
        Ok(())
    }

    /// The `n` of `sin^n(x)`, which does not take the bracket for itself.
    fn exponent(&mut self) -> Result<Ast> {
        if self.sees(Rule::name) && !self.sees_function() && self.ahead(1).is_some_and(|next| next.rule == Rule::round)
        {
            let item = self.next()?;
            return Ok(Ast::new(Node::Name(self.resolver.name(&item.pair, "a value")?), item.span));
        }
        let exponent = self.nested(Self::atom)?;
        if exponent.as_name().is_some() && self.sees_tight(Rule::index) { self.indexed(exponent) } else { Ok(exponent) }
    }

    /// A function of the user's also stands for its formula, so what follows it may be a factor, as in `3y^2 y'`.
    fn sees_own_argument(&self, function: &Item, primes: usize, is_raised: bool) -> Result<bool> {
        let Some(next) = self.ahead(0).filter(|next| next.is_operand() && next.rule != Rule::string) else {
            return Ok(false);
        };
        if self.sees_function() {
            if primes == 0 && !is_raised && self.ahead(1).is_some_and(Item::is_operand) {
                self.resolver
                    .context
                    .note_reading(format!("`{} {}` as a product, not a call of `{0}`", function.text, next.text));
            }
            return Ok(false);
        }
        let is_bracketed = next.is_bracket() && !(is_raised && next.spaced);
        if is_bracketed || next.is_number() && !is_raised {
            return Ok(true);
        }
        if is_raised && !next.is_bracket() {
            return Ok(false);
        }
        let head = self.resolver.source.get(function.span.start..self.last.end).unwrap_or(function.text);
        if primes == 0 && !is_raised {
            self.resolver.context.note_reading(format!("`{head} {}` as a call of `{head}`, not a product", next.text));
            return Ok(true);
        }
        let spellings = format!("write `{head}*...` for a product, or `{head}(...)` for a call");
        Err(Error::new(format!("this can be read two ways: {spellings}")).at(function.span.to(next.span)))
    }

    /// Whether `^(n)`, `^{(n)}` or `⁽ⁿ⁾` comes next.
    fn sees_bracketed_exponent(&self) -> bool {
        match (self.ahead(0), self.ahead(1)) {
            (Some(raised), _) if raised.rule == Rule::raised => raised.text.starts_with('('),
            (Some(caret), Some(next)) if caret.rule == Rule::raise => {
                next.rule == Rule::round || next.rule == Rule::braces && self.resolver.tokens[next.position + 1].is("(")
            }
            _ => false,
        }
    }

    /// `\sqrt[3]{x}`, from its index on.
    fn root(&mut self, start: Span) -> Result<Ast> {
        let brackets = self.next()?;
        let Ok([index]) = <[Ast; 1]>::try_from(self.resolver.entries(brackets.pair)?) else {
            return Err(Error::new("a root has one index, as in `\\sqrt[3]{x}`").at(brackets.span));
        };
        let exponent = Ast::new(quotient(Ast::new(Node::Number("1".into()), index.span), index), brackets.span);
        let radicand = self.atom()?;
        Ok(self.since(start, Node::Power(radicand.ungrouped().into(), exponent.into())))
    }

    /// `f^(n)(x)`, from its argument on.
    fn higher_derivative(&mut self, name: String, order: Ast, start: Span) -> Result<Ast> {
        if let Ok(primes @ ..=MOST_PRIMES) = order.to_string().parse() {
            let node = self.applied(name, primes, start)?;
            return Ok(self.since(start, node));
        }
        let [variable] = &self.resolver.context.names.variables_of(&name)[..] else {
            let error = Error::new(format!("`{name}^({order})` needs a function of one variable"));
            return Err(error
                .hint(format!("write `diff({name}, x, {order})`, or `{name}(...)^({order})` for a power"))
                .at(start));
        };
        // As a bare name, `n` could be taken for a second variable.
        let arguments = vec![Ast::name(&name, start), Ast::name(variable, start), bracketed(order)];
        let derivative = self.since(start, call("diff", arguments));
        let point = self.nested(Self::atom)?;
        Ok(self.since(start, Node::At(derivative.into(), point.into())))
    }

    fn applied(&mut self, mut name: String, primes: usize, start: Span) -> Result<Node> {
        let is_operator = ["grad", "hess", "jacobian", "laplacian"].contains(&name.as_str());
        let is_own = |item: &Item| item.rule == Rule::name && self.meaning(item.text) == Meaning::Function;
        let mut arguments = match (self.ahead(0), self.ahead(1)) {
            (Some(next), _) if matches!(next.rule, Rule::round | Rule::braces) => {
                self.resolver.entries(self.next()?.pair)?
            }
            _ if let Some(spelling) = foreign::infix(&name) => {
                return Err(Error::new(format!("`{name}` goes before its arguments: write `{spelling}`")).at(start));
            }
            (Some(next), Some(point)) if is_operator && is_own(next) && point.rule == Rule::round => {
                let function = self.next()?;
                vec![Ast::name(function.text, function.span)]
            }
            _ if is_operator => vec![self.signed(Self::bare_argument)?],
            _ => vec![self.signed(Self::bare_argument)?.ungrouped()],
        };
        if let Some(base) = self.base_of_logarithm(&name) {
            arguments.push(Ast::new(base, start));
            name = "log".into();
        }
        // `∇f(1, 2)` and `grad(f)(1, 2)` are the gradient at a point.
        let names_function = |ast: &Ast| ast.as_name().is_some_and(|f| self.meaning(f).is_function());
        let takes_point = is_operator && self.sees_tight(Rule::round) && arguments.iter().all(names_function);
        let call = Node::Call { name, primes, arguments };
        Ok(if takes_point { Node::At(self.since(start, call).into(), self.nested(Self::atom)?.into()) } else { call })
    }

    /// The product after a function's name, up to the next function's.
    fn bare_argument(&mut self) -> Result<Ast> {
        let sign = self.last;
        let mut factors = vec![(Operator::Times, self.power()?)];
        while self.sees_factor_after(&factors[factors.len() - 1].1) && !self.sees_function() {
            factors.push((Operator::Times, self.power()?));
        }
        // In print, a bar shows how far a root reaches.
        if factors.len() > 1 && self.resolver.source.get(sign.start..sign.end) == Some("√") {
            let error = Error::new("this root can be read two ways: put what is under it in brackets");
            return Err(error.hint("write `√(2) x` or `√(2x)`").at(sign.to(self.last)));
        }
        Ok(self.chain(factors))
    }
}
