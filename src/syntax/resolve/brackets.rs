//! What stands between brackets: a formula, a list, or a table.

use itertools::Itertools;

use super::product::Run;
use super::{Pair, Resolver, call, quotient};
use crate::diagnostic::{Error, Result};
use crate::syntax::grammar::Rule;
use crate::syntax::{Ast, Node, Token, TokenKind, leibniz};

/// The pairs between the two brackets.
fn inside(pair: Pair<'_>) -> impl Iterator<Item = Pair<'_>> {
    pair.into_inner().dropping(1).dropping_back(1)
}

impl<'a> Resolver<'a> {
    pub(super) fn enclosed(&self, pair: Pair<'a>) -> Result<Node> {
        let (rule, span, tokens) = (pair.as_rule(), self.span(&pair), &self.tokens[self.position(&pair)..]);
        match rule {
            Rule::square | Rule::index if has_spaced_entries(tokens) => {
                Err(Error::new("this may be one entry or two").hint("write `[a, -b]` or `[a - b]`").at(span))
            }
            Rule::square | Rule::index => self.list(pair),
            Rule::record => {
                let field = |(label, value): (Pair<'a>, Pair<'a>)| {
                    Ok((self.token(&label).text.clone(), self.operators(value.into_inner())?))
                };
                inside(pair).tuples().map(field).try_collect().map(Node::Record)
            }
            Rule::fraction if let Some(error) = leibniz::refusal(self.context, self.source, tokens) => Err(error),
            Rule::fraction => {
                let items = pair.into_inner().skip(1).rev().map(|part| self.item(part)).collect();
                let mut parts = Run { resolver: self, items, last: span };
                let fraction = quotient(parts.atom()?, parts.atom()?);
                if parts.items.is_empty() { Ok(fraction) } else { Err(parts.expected("`{`")) }
            }
            Rule::floor => Ok(call("floor", self.entries(pair)?)),
            Rule::ceiling => Ok(call("ceil", self.entries(pair)?)),
            Rule::inner => Ok(call("dot", self.entries(pair)?)),
            _ => match self.entries(pair)? {
                entries if entries.is_empty() => Err(Error::new("these brackets are empty").at(span)),
                mut entries if entries.len() == 1 => Ok(entries.remove(0).node),
                entries if rule == Rule::round => Ok(Node::Tuple(entries)),
                _ => Err(Error::new("braces hold one formula").hint("a list is `[1, 2]`").at(span)),
            },
        }
    }

    /// Expressions with commas between, or one that is generated, as in `i^2 for i = 1..n`.
    fn list(&self, pair: Pair<'a>) -> Result<Node> {
        let mut entries = Vec::new();
        for part in inside(pair) {
            if part.as_rule() == Rule::expression {
                entries.push(self.operators(part.into_inner())?);
            } else if part.as_rule() == Rule::whole {
                entries.push(Ast::name(Ast::WHOLE, self.span(&part)));
            } else if let [_, named @ .., over] = &part.into_inner().collect_vec()[..] {
                let index =
                    named.first().map_or(Ok(String::new()), |index| self.name(index, "the name of an index"))?;
                let over = self.operators(over.clone().into_inner())?;
                return Ok(Node::Comprehension { body: entries.remove(0).into(), index, over: over.into() });
            }
        }
        Ok(Node::List(entries))
    }

    pub(super) fn entries(&self, pair: Pair<'a>) -> Result<Vec<Ast>> {
        let span = self.span(&pair);
        Ok(match self.list(pair)? {
            Node::List(entries) => entries,
            generated => vec![Ast::new(generated, span)],
        })
    }
}

/// `[1 -2]`, which MATLAB reads as two entries.
fn has_spaced_entries(tokens: &[Token]) -> bool {
    let [first, sign, second, ..] = &tokens[1 + usize::from(tokens[1].is("-"))..] else { return false };
    [first, second].iter().all(|token| token.kind == TokenKind::Number) && sign.is("-") && sign.spaced && !second.spaced
}
