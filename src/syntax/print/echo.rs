//! The echo: a tree in the order it was typed, with every product and bracket made explicit.

use std::fmt;

use itertools::Itertools;

use super::{Brackets, Latex, Layout, Level, Notation, Over, PLAIN};
use crate::diagnostic::stack::deeper;
use crate::syntax::{Ast, Head, Node, Operator, Parameter, is_accent, latex_name, latex_text};

#[derive(Clone, Copy)]
enum Echo<'a> {
    /// Reads back to the same tree, but for the nodes that this function gives a text for.
    Plain(&'a dyn Fn(&Ast) -> Option<String>),
    /// In a rule, the argument of `grad`, `hess` or `value` is a point of the objective `f`.
    Latex { is_rule: bool },
}

impl Echo<'_> {
    fn is_latex(self) -> bool {
        matches!(self, Self::Latex { .. })
    }

    fn part(self, ast: &Ast) -> Layout {
        match self {
            Self::Plain(replace) if let Some(text) = replace(ast) => Layout::Spelled(level_of_number(&text), text),
            _ => deeper(|| self.node(ast)),
        }
    }

    fn within(self, ast: &Ast, level: Level) -> Layout {
        let layout = self.part(ast);
        if layout.level() < level { layout.bracketed() } else { layout }
    }

    fn boxed(self, ast: &Ast) -> Box<Layout> {
        Box::new(self.part(ast))
    }

    /// `a at x = 1` needs brackets in a list, where it would take in a `y = 2` after it.
    fn items(self, items: &[Ast]) -> Vec<Layout> {
        let needs_brackets = |item: &Ast| items.len() > 1 && matches!(item.node, Node::AtNames(..));
        items
            .iter()
            .map(|item| if needs_brackets(item) { self.part(item).bracketed() } else { self.part(item) })
            .collect()
    }

    fn chain(self, left: &Ast, link: &'static str, right: Layout) -> Layout {
        Layout::Chain(vec![self.part(left), right], vec![link])
    }

    /// In plain text it needs no quoting, since it was read as a name.
    fn name(self, name: &str) -> Layout {
        if self.is_latex() { Layout::Name(name.into()) } else { Layout::Spelled(Level::Atom, name.into()) }
    }

    fn binding(self, name: &str, value: &Ast) -> Layout {
        Layout::Chain(vec![self.name(name), self.part(value)], vec!["="])
    }

    /// The name of a column, in backquotes if it needs them.
    fn label(self, name: &str) -> String {
        let is_word = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || is_accent(c) || c == '_');
        match self {
            Self::Latex { .. } => latex_name(name),
            _ if is_word => name.into(),
            _ => format!("`{name}`"),
        }
    }

    fn node(self, ast: &Ast) -> Layout {
        let atom = |text| Layout::Spelled(Level::Atom, text);
        match &ast.node {
            Node::Number(digits) => {
                Layout::Number(if self.is_latex() { digits.to_lowercase() } else { digits.clone() })
            }
            Node::Name(name) => self.name(name),
            Node::Column(text) | Node::Text(text) if self.is_latex() => atom(latex_text(text)),
            Node::Column(name) => atom(format!("`{name}`")),
            Node::Text(text) => atom(format!("\"{text}\"")),
            Node::Field(owner, field) => atom(format!(
                "{}.{}",
                if self.is_latex() { latex_name(owner) } else { owner.clone() },
                self.label(field)
            )),
            Node::Negate(inner) => Layout::Negative(self.boxed(inner)),
            Node::Sum(terms) => {
                let signed = |(sign, term): &(Operator, Ast)| match sign {
                    Operator::Minus => Layout::Negative(self.boxed(term)),
                    _ => self.within(term, Level::Quotient),
                };
                Layout::Sum([self.part(&terms[0].1)].into_iter().chain(terms[1..].iter().map(signed)).collect())
            }
            Node::Product(factors) if self.is_latex() => self.fractions(factors),
            Node::Product(factors) => self.product(factors),
            // After a function's name, a prime or an index would apply to the whole power.
            Node::Power(base, exponent) | Node::EachPower(base, exponent) => {
                let needs_brackets = !self.is_latex() && matches!(exponent.node, Node::Prime(_) | Node::Index(..));
                let exponent = if needs_brackets { self.part(exponent).bracketed() } else { self.part(exponent) };
                match ast.node {
                    Node::Power(..) => Layout::Power(Box::new([self.part(base), exponent])),
                    _ => self.chain(base, ".^", exponent),
                }
            }
            Node::Call { name, primes: 0, arguments } => self.call(name, arguments),
            Node::Call { name, primes, arguments } => {
                Layout::Partial(name.clone(), vec![*primes as u32], self.items(arguments))
            }
            Node::Prime(inner) => Layout::Prime(self.boxed(inner)),
            Node::Index(base, indexes) => Layout::Element(self.boxed(base), self.items(indexes)),
            Node::Abs(inner) => Layout::Call("abs".into(), vec![self.part(inner)]),
            Node::Norm(inner) => Layout::Call("norm".into(), vec![self.part(inner)]),
            Node::List(items) => Layout::List(Brackets::Square, self.items(items)),
            Node::Tuple(items) => Layout::List(Brackets::Round, self.items(items)),
            Node::Record(fields) => {
                let field = |(name, value): &(String, Ast)| {
                    Layout::Chain(vec![atom(self.label(name)), self.part(value)], vec![":"])
                };
                Layout::List(Brackets::Curly, fields.iter().map(field).collect())
            }
            Node::Range(low, high) => self.chain(low, "..", self.part(high)),
            Node::Comprehension { body, index, over } => {
                let over = if index.is_empty() { self.part(over) } else { self.binding(index, over) };
                Layout::List(Brackets::Square, vec![self.chain(body, "for", over)])
            }
            Node::Compare(_, rest) => self.links(ast, rest.iter().map(|(relation, _)| relation.symbol()).collect()),
            Node::Logic(connective, parts) => self.links(ast, vec![connective.word(); parts.len() - 1]),
            Node::Not(inner) => Layout::Not(self.boxed(inner)),
            Node::At(body, point) => self.chain(body, "at", self.within(point, Level::Range)),
            Node::AtNames(body, values) => {
                let settings = values.iter().map(|(name, value)| self.binding(name, value)).collect();
                self.chain(body, "at", Layout::List(Brackets::None, settings))
            }
        }
    }

    fn links(self, ast: &Ast, links: Vec<&'static str>) -> Layout {
        Layout::Chain(ast.children().into_iter().map(|part| self.part(part)).collect(), links)
    }

    /// A quotient that is then multiplied gets brackets, to show that `1/2 x` was read as `(1/2)*x`.
    fn product(self, factors: &[(Operator, Ast)]) -> Layout {
        let mut operands = factors.iter().map(|(_, factor)| self.part(factor)).collect_vec();
        let mut links = factors[1..].iter().map(|(operator, _)| operator.symbol()).collect_vec();
        if matches!(links[..], ["/", next, ..] if next != "/") {
            let quotient = Layout::Chain(operands.drain(..2).collect(), vec![links.remove(0)]);
            operands.insert(0, quotient);
        }
        Layout::Chain(operands, links)
    }

    /// Each divisor goes under all that is before it.
    fn fractions(self, factors: &[(Operator, Ast)]) -> Layout {
        let mut before = Vec::new();
        for (operator, factor) in factors {
            let mut pair = || [Layout::product(std::mem::take(&mut before)), self.part(factor)];
            let next = match operator {
                Operator::Over => Layout::Quotient(Box::new(pair())),
                Operator::EachTimes => Layout::Chain(pair().into(), vec![".*"]),
                _ => self.part(factor),
            };
            before.push(next);
        }
        Layout::product(before)
    }

    fn call(self, name: &str, arguments: &[Ast]) -> Layout {
        let called = |name: &str| Layout::Call(name.to_owned().into(), self.items(arguments));
        let Self::Latex { is_rule } = self else { return called(name) };
        match (name, arguments) {
            ("grad" | "hess", _) if is_rule => called(&format!("{name} f")),
            ("value", _) if is_rule => called("f"),
            ("sqrt", [inner]) => Layout::Root(self.boxed(inner)),
            ("sum" | "prod", [range, body])
                if let Some((index, over)) = range.as_binding()
                    && let Some((low, high)) = over.as_range() =>
            {
                let over = Over::Range(index.into(), Box::new([self.part(low), self.part(high)]));
                Layout::Fold(if name == "sum" { "sum" } else { "prod" }, over, self.boxed(body))
            }
            ("diff", [operand, variable]) if variable.as_name().is_some() => {
                Layout::Derivative(Box::new([self.part(operand), self.part(variable)]))
            }
            _ => called(name),
        }
    }

    fn head(self, head: &Head) -> Layout {
        let Some(parameters) = &head.parameters else { return self.name(&head.name) };
        let parameters = parameters.iter().map(|Parameter { name, sizes }| match self {
            _ if sizes.is_empty() => self.name(name),
            Self::Latex { .. } => Layout::Spelled(
                Level::Atom,
                format!("{}[{}]", latex_name(name), sizes.iter().map(Ast::latex).join(", ")),
            ),
            Self::Plain(_) => Layout::Element(Box::new(self.name(name)), self.items(sizes)),
        });
        Layout::Call(head.name.clone().into(), parameters.collect())
    }
}

fn level_of_number(text: &str) -> Level {
    match text {
        _ if text.starts_with('-') => Level::Negative,
        _ if text.contains('/') && !text.ends_with([')', ']']) => Level::Quotient,
        _ => Level::Atom,
    }
}

impl Ast {
    pub fn latex(&self) -> String {
        Latex.spell(&Echo::Latex { is_rule: false }.part(self))
    }

    /// For a line of a rule, where `grad(x)` is the gradient of the objective at `x`.
    pub fn latex_in_rule(&self) -> String {
        Latex.spell(&Echo::Latex { is_rule: true }.part(self))
    }

    /// With the text that `replace` gives in place of a node, such as a value for a name. A negative number or a
    /// fraction gets the brackets that it needs.
    pub fn filled_in(&self, replace: &dyn Fn(&Ast) -> Option<String>) -> String {
        PLAIN.spell(&Echo::Plain(replace).part(self))
    }
}

impl Head {
    pub fn latex(&self) -> String {
        Latex.spell(&Echo::Latex { is_rule: false }.head(self))
    }
}

impl fmt::Display for Ast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.filled_in(&|_| None))
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&PLAIN.spell(&Echo::Plain(&|_| None).head(self)))
    }
}
