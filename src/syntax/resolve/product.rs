//! A run of factors, with their powers, primes and indexes.

use super::{Pair, Resolver, bracketed, quotient};
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::grammar::Rule;
use crate::syntax::parse::expected;
use crate::syntax::{Ast, Node, Operator, TokenKind, looks_transposed, token};

/// An operand or a sign in a run.
#[derive(Clone)]
pub(super) struct Item<'a> {
    pub pair: Pair<'a>,
    pub rule: Rule,
    /// Of its first token, or of the letter of a name that was split.
    pub text: &'a str,
    pub span: Span,
    /// Of its first token.
    pub position: usize,
    pub spaced: bool,
    /// Whether it is a letter of a name that was split.
    pub is_letter: bool,
}

impl Item<'_> {
    pub fn is_operand(&self) -> bool {
        use Rule::*;
        !matches!(
            self.rule,
            times
                | over
                | dot
                | each_times
                | each_over
                | raise
                | each_raise
                | raised
                | negative
                | positive
                | prime
                | factorial
                | transposed
                | field
                | order
        )
    }

    pub fn is_number(&self) -> bool {
        self.rule == Rule::number
    }

    pub fn is_bracket(&self) -> bool {
        matches!(self.rule, Rule::round | Rule::square | Rule::index | Rule::braces)
    }
}

pub(super) struct Run<'r, 'a> {
    pub resolver: &'r Resolver<'a>,
    /// Those still to come, last first.
    pub items: Vec<Item<'a>>,
    /// Of the item taken last.
    pub last: Span,
}

impl<'a> Resolver<'a> {
    pub(super) fn product(&self, pair: Pair<'a>, rest: Vec<Pair<'a>>) -> Result<Ast> {
        let last = self.span(&pair);
        let items = pair.into_inner().chain(rest).rev().map(|pair| self.item(pair)).collect();
        let mut run = Run { resolver: self, items, last };
        let product = run.product()?;
        if run.items.is_empty() { Ok(product) } else { Err(run.expected("an operator")) }
    }

    pub(super) fn item(&self, pair: Pair<'a>) -> Item<'a> {
        let (position, span) = (self.position(&pair), self.span(&pair));
        let token = &self.tokens[position];
        let rule = if pair.as_rule() == Rule::minus { Rule::negative } else { pair.as_rule() };
        Item { rule, pair, text: &token.text, span, position, spaced: token.spaced, is_letter: false }
    }
}

impl<'a> Run<'_, 'a> {
    pub fn ahead(&self, n: usize) -> Option<&Item<'a>> {
        self.items.iter().rev().nth(n)
    }

    pub fn sees(&self, rule: Rule) -> bool {
        self.ahead(0).is_some_and(|item| item.rule == rule)
    }

    pub fn sees_tight(&self, rule: Rule) -> bool {
        self.ahead(0).is_some_and(|item| item.rule == rule && !item.spaced)
    }

    pub fn sees_operand(&self) -> bool {
        self.ahead(0).is_some_and(Item::is_operand)
    }

    pub fn take(&mut self, rule: Rule) -> Option<Item<'a>> {
        self.items.pop_if(|item| item.rule == rule).inspect(|item| self.last = item.span)
    }

    pub fn next(&mut self) -> Result<Item<'a>> {
        let item = self.items.pop_if(|item| item.is_operand()).ok_or_else(|| self.expected("a value"))?;
        self.last = item.span;
        Ok(item)
    }

    pub fn expected(&self, wanted: &str) -> Error {
        expected(wanted, self.ahead(0).map(|item| &self.resolver.tokens[item.position]), self.last)
    }

    /// A node that reaches from `start` to the item taken last.
    pub fn since(&self, start: Span, node: Node) -> Ast {
        Ast::new(node, start.to(self.last))
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.resolver.nested(1, self.last, || read(self))
    }

    /// Counts the primes that come next. `″` is two.
    pub fn primes(&mut self) -> usize {
        let count =
            |item: Item| ["″", "‴"].iter().position(|sign| *sign == item.pair.as_str()).map_or(1, |more| more + 2);
        std::iter::from_fn(|| self.take(Rule::prime)).map(count).sum()
    }

    pub fn primed(&self, base: Ast, primes: usize) -> Result<Ast> {
        let prime = |inner: Ast, _| self.since(inner.span, Node::Prime(inner.ungrouped().into()));
        self.resolver.nested(primes, self.last, || Ok((0..primes).fold(base, prime)))
    }

    fn product(&mut self) -> Result<Ast> {
        let mut factors = vec![(Operator::Times, self.power()?)];
        loop {
            let operator = match self.ahead(0).map(|item| item.rule) {
                Some(Rule::times) => Operator::Times,
                Some(Rule::dot) => Operator::Dot,
                Some(Rule::each_times) => Operator::EachTimes,
                Some(Rule::over | Rule::each_over) => Operator::Over,
                _ if self.sees_factor_after(&factors[factors.len() - 1].1) => {
                    factors.push((Operator::Times, self.power()?));
                    continue;
                }
                _ => return Ok(self.chain(factors)),
            };
            self.items.pop();
            let factor = self.signed(Self::power)?;
            if operator == Operator::Over && self.sees_tight_factor() {
                let (above, next) = (self.chain(factors), self.power()?);
                return Err(self.ambiguous(above, factor, next, quotient));
            }
            factors.push((operator, factor));
        }
    }

    pub fn chain(&self, mut factors: Vec<(Operator, Ast)>) -> Ast {
        if factors.len() == 1 {
            return factors.remove(0).1;
        }
        let start = factors[0].1.span;
        let mut factors: Vec<_> =
            factors.into_iter().map(|(operator, factor)| (operator, factor.ungrouped())).collect();
        // The echo brackets a leading quotient, and `(a/b)*c` must read back as `a/b*c`.
        if factors[1].0 != Operator::Over
            && let Node::Product(first) = &mut factors[0].1.node
            && matches!(first[..], [_, (Operator::Over, _)])
        {
            let quotient = std::mem::take(first);
            factors.splice(..1, quotient);
        }
        self.since(start, Node::Product(factors))
    }

    /// A number is no factor in `x 2`, `(x + 1)2` or `1½`, which have more likely lost a comma or a sign.
    pub fn sees_factor_after(&self, previous: &Ast) -> bool {
        let is_stray = |next: &Item| match (next.rule, &previous.node) {
            (Rule::number, Node::Number(_) | Node::Name(_) | Node::Negate(_)) | (Rule::vulgar, Node::Number(_)) => true,
            (rule, _) => rule == Rule::number && !next.spaced || rule == Rule::string,
        };
        self.ahead(0).is_some_and(|next| next.is_operand() && !is_stray(next))
    }

    fn sees_tight_factor(&self) -> bool {
        self.ahead(0).is_some_and(|next| next.is_operand() && !next.spaced && !next.is_number())
    }

    pub fn signed(&mut self, operand: fn(&mut Self) -> Result<Ast>) -> Result<Ast> {
        if let Some(sign) = self.take(Rule::negative) {
            let inner = self.nested(|run| run.signed(operand))?;
            Ok(self.since(sign.span, Node::Negate(inner.ungrouped().into())))
        } else if self.take(Rule::positive).is_some() {
            self.nested(|run| run.signed(operand))
        } else {
            operand(self)
        }
    }

    pub fn power(&mut self) -> Result<Ast> {
        self.nested(|run| {
            let base = run.atom().and_then(|atom| run.indexed(atom))?;
            let power = |base: Ast, exponent: Ast| Node::Power(base.ungrouped().into(), exponent.ungrouped().into());
            if let Some(exponent) = run.raised()? {
                return Ok(run.since(base.span, power(base, exponent)));
            }
            let each = |base: Ast, exponent: Ast| Node::EachPower(base.ungrouped().into(), exponent.ungrouped().into());
            let join: fn(Ast, Ast) -> Node = match run.take(Rule::raise).or_else(|| run.take(Rule::each_raise)) {
                Some(caret) if caret.rule == Rule::raise => power,
                Some(_) => each,
                None => return Ok(base),
            };
            if let Some(transpose) = run.transpose(&base)? {
                return Ok(run.since(base.span, join(base, transpose)));
            }
            let first = run.ahead(usize::from(run.sees(Rule::negative)));
            let is_bracketed = first.is_some_and(|item| item.is_bracket() || item.rule == Rule::vulgar);
            let is_round = run.sees(Rule::round);
            let mut exponent = run.signed(Self::power)?;
            if !is_bracketed && run.sees_tight_factor() {
                let next = run.power()?;
                return Err(run.ambiguous(base, exponent, next, join));
            }
            if is_round && exponent.as_name().is_some_and(looks_transposed) {
                exponent = bracketed(exponent);
            }
            Ok(run.since(base.span, join(base, exponent)))
        })
    }

    /// The exponent of `x²`, if one comes next.
    pub fn raised(&mut self) -> Result<Option<Ast>> {
        let Some(Item { text, span, .. }) = self.take(Rule::raised) else { return Ok(None) };
        self.resolver.respelled(text, span).map(Some)
    }

    /// The undefined `T` of `A^T(x + y)`. One that has run into its neighbour, as in `x^TAx`, is refused.
    fn transpose(&mut self, base: &Ast) -> Result<Option<Ast>> {
        let is_transpose = |item: &&Item| {
            item.rule == Rule::name && looks_transposed(item.text) && self.resolver.context.is_undefined(item.text)
        };
        let Some(&Item { text, span, .. }) = self.ahead(0).filter(is_transpose) else { return Ok(None) };
        if text == "T" {
            let is_multiplied = self.ahead(1).is_some_and(|next| next.is_operand() && next.rule != Rule::index);
            return Ok(is_multiplied.then(|| self.take(Rule::name)).map(|_| Ast::name(text, span)));
        }
        if matches!(base.node, Node::Number(_)) || base.as_name() == Some("e") {
            return Ok(None);
        }
        let spellings = format!("`^T {}` for a transpose, or `^({text})` for a power", &text[1..]);
        Err(Error::new(format!("`^{text}` can be read two ways: write {spellings}")).at(span))
    }

    /// With the primes, factorial signs and indexes that follow it.
    pub fn indexed(&mut self, base: Ast) -> Result<Ast> {
        let may_index = !matches!(base.node, Node::Number(_) | Node::Prime(_)) && !base.is_group();
        let is_function = base.as_name().is_some_and(|name| {
            self.resolver.context.meaning(name).is_function() && !self.resolver.context.is_declared(name)
        });
        let longer = match self.primes() {
            0 if self.take(Rule::transposed).is_some() => match base.node {
                // A prime there would be a derivative.
                Node::Name(_) | Node::Prime(_) if is_function || base.as_name().is_none() => {
                    self.since(base.span, super::call("transpose", vec![base]))
                }
                _ => self.primed(base, 1)?,
            },
            0 if self.take(Rule::factorial).is_some() => {
                if let Some(second) = self.take(Rule::factorial) {
                    let hint = "write `(n!)!`, or a double factorial as a product with `prod`";
                    return Err(Error::new("`!!` can be read two ways").hint(hint).at(second.span));
                }
                self.since(base.span, super::call("factorial", vec![base.ungrouped()]))
            }
            0 if may_index && self.sees_tight(Rule::index) => {
                let (brackets, outer) = (self.next()?, self.resolver.is_in_index.replace(true));
                let indexes = self.resolver.entries(brackets.pair)?;
                self.resolver.is_in_index.set(outer);
                let base = if is_function { bracketed(base) } else { base };
                self.since(base.span, Node::Index(base.into(), indexes))
            }
            0 => return Ok(base),
            primes => self.primed(base, primes)?,
        };
        self.nested(|run| run.indexed(longer))
    }

    pub fn atom(&mut self) -> Result<Ast> {
        if self.sees(Rule::name) {
            return self.named();
        }
        let item = self.next()?;
        let node = match item.rule {
            Rule::number => Node::Number(item.text.into()),
            Rule::string => Node::Text(item.text.into()),
            Rule::column => Node::Column(item.text.into()),
            Rule::vulgar => self.resolver.respelled(item.text, item.span)?.node,
            Rule::abs | Rule::norm => self.bars(item.pair)?,
            _ => self.resolver.enclosed(item.pair)?,
        };
        Ok(self.since(item.span, node))
    }

    /// `|x|`, `||v||`, or `‖v‖₁`.
    fn bars(&mut self, pair: Pair<'a>) -> Result<Node> {
        let (rule, position) = (pair.as_rule(), self.resolver.position(&pair));
        let inner = self.resolver.operators(pair.into_inner().filter(|part| part.as_rule() == Rule::barred))?;
        let vector = match inner.node {
            _ if rule == Rule::norm => inner,
            Node::Abs(vector) if self.resolver.tokens[position + 1].is("|") => *vector,
            _ => return Ok(Node::Abs(inner.into())),
        };
        let Some(Item { pair, span, .. }) = self.take(Rule::order) else { return Ok(Node::Norm(vector.into())) };
        let typed = token::plain(pair.as_str());
        let typed =
            typed.strip_prefix("_{").and_then(|rest| rest.strip_suffix('}')).unwrap_or(typed.trim_start_matches('_'));
        let order = match token::tokens(typed).pop() {
            Some(order) if order.is("∞") => Node::Name("inf".into()),
            Some(order) if order.kind == TokenKind::Number => Node::Number(order.text),
            // Frobenius's norm is the plain one.
            Some(order) if order.is("F") && self.resolver.context.is_undefined("F") => {
                return Ok(Node::Norm(vector.into()));
            }
            Some(order) if order.is_name() => Node::Name(order.text),
            _ => return Err(Error::new("expected the order of the norm").at(span)),
        };
        Ok(super::call("norm", vec![vector, Ast::new(order, span)]))
    }

    /// The error for `a/b c` or `a^b c` typed without the space.
    fn ambiguous(&self, a: Ast, b: Ast, c: Ast, join: fn(Ast, Ast) -> Node) -> Error {
        let span = a.span.to(self.last);
        let times = |x, y| Ast::new(Node::Product(vec![(Operator::Times, x), (Operator::Times, y)]), span);
        let outside = times(Ast::new(join(a.clone(), b.clone()), span), c.clone());
        let inside = Ast::new(join(a, times(b, c)), span);
        Error::new(format!("this can be read two ways, so it is ambiguous: write `{outside}` or `{inside}`")).at(span)
    }
}
