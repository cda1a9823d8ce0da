//! A name in a run: a function, a part such as `run.t`, an entry such as `x_i`, a product such as `xy`, or only a name.

use super::product::{Item, Run};
use crate::diagnostic::{Error, Locate, Result};
use crate::syntax::grammar::Rule;
use crate::syntax::split::OTHER_FUNCTIONS;
use crate::syntax::{Ast, Meaning, Node, foreign, greek_letter, leibniz};

/// With a subscript and then an operand, these are big operators: `\sum_i x_i`.
const BIG_OPERATORS: &[&str] = &["sum", "prod", "Sigma", "Pi", "min", "max", "lim"];

impl Run<'_, '_> {
    pub fn named(&mut self) -> Result<Ast> {
        let (resolver, is_function) = (self.resolver, self.sees_function());
        let (context, item) = (resolver.context, self.next()?);
        let (name, span) = (item.text, item.span);
        if !item.is_letter {
            resolver.name(&item.pair, "a value")?;
        }
        if self.sees(Rule::field) {
            return self.field(&item);
        }
        if name.starts_with('d')
            && let Some(error) = leibniz::refusal(context, resolver.source, &resolver.tokens[item.position..])
        {
            return Err(error);
        }
        if is_function {
            return self.call(&item);
        }
        if self.calls_gamma(&item) {
            return self.call(&Item { text: "gamma", ..item });
        }
        if item.is_letter || context.meaning(name) != Meaning::Unknown {
            return Ok(Ast::name(name, span));
        }
        if name == "not" && !context.is_declared(name) {
            return Err(Error::new("`not` goes before a whole condition").hint("write `(not a = b)`").at(span));
        }
        self.refuse_foreign(&item).at(span)?;
        if let Some(factors) = context.factors(resolver.tokens, item.position).at(span)? {
            let letter = |(i, text)| Item { text, spaced: i == 0, is_letter: true, ..item.clone() };
            self.items.extend(factors.into_iter().enumerate().rev().map(letter));
            return self.atom();
        }
        if let Some((base, indexes)) = context.subscripted(name) {
            let name = |name: &str| Ast::name(name, span);
            return Ok(Ast::new(Node::Index(name(base).into(), indexes.into_iter().map(name).collect()), span));
        }
        let after_primes = self.items.iter().rev().find(|item| item.rule != Rule::prime);
        if after_primes.is_some_and(|item| item.rule == Rule::round) && !context.is_variable(name) {
            return Err(context.not_a_function(name).at(span));
        }
        // `laplacian f`, where it does not open the statement.
        let is_word = name.len() > 3 && name.bytes().all(|b| b.is_ascii_alphabetic()) && greek_letter(name).is_none();
        if let Some(next) = self
            .ahead(0)
            .filter(|next| is_word && next.rule == Rule::name && context.meaning(next.text) == Meaning::Function)
        {
            context.note_reading(format!("`{name} {}` as a product, since `{name}` is not a function", next.text));
        }
        Ok(Ast::name(name, span))
    }

    /// Whether this is `gamma(` or `Γ(`, and the name has no other meaning. The small letter `γ` is never the function.
    fn calls_gamma(&self, item: &Item) -> bool {
        let (context, name) = (self.resolver.context, item.text);
        let is_spelled = name == "Gamma" || name == "gamma" && item.pair.as_str() == "gamma";
        let is_bracketed = self.sees_tight(Rule::round) || self.sees(Rule::round) && item.pair.as_str() == "\\Gamma";
        if !is_spelled || !is_bracketed || !context.is_undefined(name) {
            return false;
        }
        if context.is_variable(name) {
            context.note_reading(format!("`{name}(...)` as a product, since `{name}` is also a variable here"));
        }
        !context.is_variable(name)
    }

    /// Refuses notation that begins with this undefined name, and would be misread as a product or an entry.
    fn refuse_foreign(&self, item: &Item) -> Result<()> {
        let (context, name) = (self.resolver.context, item.text);
        if !self.sees_operand() || context.is_declared(name) {
            return Ok(());
        }
        if OTHER_FUNCTIONS.contains(&name) {
            return Err(context.not_a_function(name));
        }
        let is_indexed =
            |name: &str| name.split_once('_').is_some_and(|(_, index)| matches!(index, "i" | "j" | "k" | "n" | "t"));
        let is_big_operator = match name.split_once('_') {
            Some(("Sigma" | "Pi", _)) => is_indexed(name),
            Some((stem, index)) => BIG_OPERATORS.contains(&stem) && index.len() == 1,
            None => {
                name == "Sigma"
                    && self.resolver.tokens[item.position + 1..].iter().take(2).any(|next| is_indexed(&next.text))
            }
        };
        if is_big_operator || self.sees_tight(Rule::braces) {
            return Err(Error::new("gradus does not read this notation").hint(foreign::SUBSCRIPTS));
        }
        let lower = name.to_lowercase();
        if self.sees_tight(Rule::index) && context.meaning(&lower) == Meaning::Builtin {
            return Err(Error::new(format!("`{name}` is not a function")).hint(format!("write `{lower}(x)`")));
        }
        Ok(())
    }

    fn field(&mut self, owner: &Item) -> Result<Ast> {
        let is_library =
            foreign::is_library(owner.text) && self.resolver.context.meaning(owner.text) == Meaning::Unknown;
        let mut field = "";
        while (field.is_empty() || is_library)
            && let Some(item) = self.take(Rule::field)
        {
            field = self.resolver.tokens.get(item.position + 1).map_or("", |token| &token.text);
        }
        if is_library {
            let advice = foreign::function(field).unwrap_or_else(|| format!("write `{field}`"));
            let message = format!("there is no `{}.` in gradus: {advice}", owner.text);
            return Err(Error::new(message).at(owner.span.to(self.last)));
        }
        Ok(self.since(owner.span, Node::Field(owner.text.into(), field.into())))
    }
}
