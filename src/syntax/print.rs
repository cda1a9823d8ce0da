//! The echo: a tree in the order it was typed, with every product and bracket made explicit.

use std::fmt;

use itertools::Itertools;

use super::{Ast, Head, Node, Operator, is_accent, latex, latex_name, latex_text};
use crate::diagnostic::stack::deeper;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// Text that reads back to the same tree.
    Plain,
    Latex,
}

/// How tightly a piece of text holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Logic,
    Not,
    Compare,
    At,
    Range,
    Sum,
    Negate,
    Product,
    Power,
    Atom,
}

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    notation: Notation,
    is_rule: bool,
    replace: &'a dyn Fn(&Ast) -> Option<String>,
}

impl<'a> Printer<'a> {
    pub fn new(notation: Notation) -> Self {
        Self { notation, is_rule: false, replace: &|_| None }
    }

    /// LaTeX for a line of a rule, where the argument of `grad`, `hess` or `value` is a point of the objective `f`.
    pub fn for_rule() -> Self {
        Self { is_rule: true, ..Self::new(Notation::Latex) }
    }

    /// Prints the nodes that `replace` chooses as its text, such as a name as its value. A negative number or a
    /// fraction gets the brackets that it needs.
    pub fn replacing(self, replace: &'a dyn Fn(&Ast) -> Option<String>) -> Self {
        Self { replace, ..self }
    }

    pub fn print(&self, ast: &Ast) -> String {
        self.within(Level::Logic, ast)
    }

    pub fn head(&self, head: &Head) -> String {
        let Some(parameters) = &head.parameters else { return self.name(&head.name) };
        let mut parameters = parameters.iter().map(|parameter| match &parameter.length {
            Some(length) => format!("{}[{}]", self.name(&parameter.name), self.print(length)),
            None => self.name(&parameter.name),
        });
        format!("{}({})", self.name(&head.name), parameters.join(", "))
    }

    fn is_latex(&self) -> bool {
        self.notation == Notation::Latex
    }

    fn either<'t>(&self, plain: &'t str, latex: &'t str) -> &'t str {
        if self.is_latex() { latex } else { plain }
    }

    fn name(&self, name: &str) -> String {
        if self.is_latex() { latex_name(name) } else { name.into() }
    }

    fn word(&self, word: &str) -> String {
        if self.is_latex() { format!("\\text{{ {word} }}") } else { format!(" {word} ") }
    }

    fn round(&self, inside: &str) -> String {
        format!("{}{inside}{}", self.either("(", "\\left("), self.either(")", "\\right)"))
    }

    fn square(&self, inside: &str) -> String {
        format!("{}{inside}{}", self.either("[", "\\left["), self.either("]", "\\right]"))
    }

    /// `a at x = 1` needs brackets in a list, where it would take in a `y = 2` after it.
    fn list(&self, items: &[Ast]) -> String {
        let level = |item: &Ast| {
            if items.len() > 1 && matches!(item.node, Node::AtNames(..)) { Level::Range } else { Level::Logic }
        };
        items.iter().map(|item| self.within(level(item), item)).join(", ")
    }

    fn within(&self, needed: Level, ast: &Ast) -> String {
        let (level, text) = match (self.replace)(ast) {
            Some(text) => (level_of_number(&text), text),
            None => deeper(|| self.node(ast)),
        };
        if level < needed { self.round(&text) } else { text }
    }

    fn node(&self, ast: &Ast) -> (Level, String) {
        let atom = |text| (Level::Atom, text);
        match &ast.node {
            Node::Number(digits) => match digits.split_once(['e', 'E']).filter(|_| self.is_latex()) {
                Some((digits, exponent)) => (Level::Product, format!("{digits} \\cdot 10^{{{exponent}}}")),
                None => atom(digits.clone()),
            },
            Node::Name(name) => atom(self.name(name)),
            Node::Column(text) | Node::Text(text) if self.is_latex() => atom(latex_text(text)),
            Node::Column(name) => atom(format!("`{name}`")),
            Node::Text(text) => atom(format!("\"{text}\"")),
            Node::Field(owner, field) => atom(format!("{}.{}", self.name(owner), self.label(field))),
            Node::Negate(inner) => (Level::Negate, format!("-{}", self.within(Level::Product, inner))),
            Node::Sum(terms) => {
                let mut text = self.within(Level::Negate, &terms[0].1);
                for (sign, term) in &terms[1..] {
                    text += &format!(" {} {}", sign.symbol(), self.within(Level::Product, term));
                }
                (Level::Sum, text)
            }
            Node::Product(factors) if self.is_latex() => (Level::Product, self.latex_product(factors)),
            Node::Product(factors) => (Level::Product, self.plain_product(factors)),
            Node::Power(base, exponent) => self.power(base, self.either("^", ""), exponent),
            Node::EachPower(base, exponent) => self.power(base, self.either(".^", "\\circ "), exponent),
            Node::Call { name, primes, arguments } => self.call(name, *primes, arguments),
            Node::Prime(inner) => atom(format!("{}'", self.within(Level::Atom, inner))),
            Node::Index(base, indexes) => {
                let (base, indexes) = (self.within(Level::Atom, base), self.list(indexes));
                atom(if self.is_latex() { format!("{{{base}}}_{{{indexes}}}") } else { format!("{base}[{indexes}]") })
            }
            Node::Abs(inner) => self.call("abs", 0, std::slice::from_ref(inner)),
            Node::Norm(inner) => self.call("norm", 0, std::slice::from_ref(inner)),
            Node::List(items) => atom(self.square(&self.list(items))),
            Node::Tuple(items) => atom(self.round(&self.list(items))),
            Node::Record(fields) => {
                let mut fields =
                    fields.iter().map(|(name, value)| format!("{}: {}", self.label(name), self.print(value)));
                atom(format!("{}{}{}", self.either("{", "\\{"), fields.join(", "), self.either("}", "\\}")))
            }
            Node::Range(low, high) => {
                let [low, high] = [low, high].map(|end| self.within(Level::Sum, end));
                (Level::Range, format!("{low}{}{high}", self.either("..", " \\ldots ")))
            }
            Node::Comprehension { body, index, over } => {
                let over = self.within(Level::Range, over);
                atom(self.square(&format!("{}{}{} = {over}", self.print(body), self.word("for"), self.name(index))))
            }
            Node::Compare(first, rest) => {
                let rest = rest.iter().map(|(relation, side)| {
                    format!(" {} {}", self.either(relation.symbol(), relation.latex()), self.within(Level::Range, side))
                });
                (Level::Compare, self.within(Level::Range, first) + &rest.collect::<String>())
            }
            Node::Logic(connective, parts) => (
                Level::Logic,
                parts.iter().map(|part| self.within(Level::Not, part)).join(&self.word(connective.word())),
            ),
            Node::Not(inner) => {
                (Level::Not, self.either("not ", "\\neg ").to_string() + &self.within(Level::Not, inner))
            }
            Node::At(body, point) => self.at(body, &self.within(Level::Range, point)),
            Node::AtNames(body, values) => {
                let setting = |(name, value): &(String, Ast)| {
                    format!("{} = {}", self.name(name), self.within(Level::Range, value))
                };
                self.at(body, &values.iter().map(setting).join(", "))
            }
        }
    }

    fn power(&self, base: &Ast, sign: &str, exponent: &Ast) -> (Level, String) {
        let base = self.within(Level::Atom, base);
        match self.notation {
            // After a function's name, a prime or an index would apply to the whole power.
            Notation::Plain if matches!(exponent.node, Node::Prime(_) | Node::Index(..)) => {
                (Level::Power, format!("{base}{sign}({})", self.print(exponent)))
            }
            Notation::Plain => (Level::Power, format!("{base}{sign}{}", self.within(Level::Atom, exponent))),
            Notation::Latex => (Level::Power, format!("{{{base}}}^{{{sign}{}}}", self.print(exponent))),
        }
    }

    fn call(&self, name: &str, primes: usize, arguments: &[Ast]) -> (Level, String) {
        let name = match name {
            "grad" if self.is_rule => return (Level::Atom, format!("\\nabla f{}", self.round(&self.list(arguments)))),
            "hess" if self.is_rule => {
                return (Level::Atom, format!("\\nabla^{{2}} f{}", self.round(&self.list(arguments))));
            }
            "value" if self.is_rule => "f",
            _ => name,
        };
        if self.is_latex() && primes == 0 {
            return self.latex_call(name, arguments);
        }
        (Level::Atom, format!("{}{}{}", self.name(name), "'".repeat(primes), self.round(&self.list(arguments))))
    }

    fn at(&self, body: &Ast, point: &str) -> (Level, String) {
        (Level::At, format!("{}{}{point}", self.within(Level::At, body), self.word("at")))
    }

    /// The name of a column, in backquotes if it needs them.
    fn label(&self, name: &str) -> String {
        let is_plain = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || is_accent(c) || c == '_');
        if is_plain || self.is_latex() { self.name(name) } else { format!("`{name}`") }
    }

    /// A quotient that is then multiplied gets brackets, to show that `1/2 x` was read as `(1/2)*x`.
    fn plain_product(&self, factors: &[(Operator, Ast)]) -> String {
        let mut text = self.within(Level::Power, &factors[0].1);
        for (i, (operator, factor)) in factors.iter().enumerate().skip(1) {
            if i == 2 && *operator != Operator::Over && factors[1].0 == Operator::Over {
                text = self.round(&text);
            }
            text += operator.symbol();
            text += &self.within(Level::Power, factor);
        }
        text
    }

    fn latex_product(&self, factors: &[(Operator, Ast)]) -> String {
        let mut text = String::new();
        for (i, (operator, factor)) in factors.iter().enumerate() {
            let is_numerator = i == 0 && factors[1].0 == Operator::Over;
            if *operator == Operator::Over {
                text = format!("\\frac{{{text}}}{{{}}}", self.print(factor));
            } else {
                let factor = self.within(if is_numerator { Level::Logic } else { Level::Product }, factor);
                let needs_dot = factor.trim_start_matches('{').starts_with(|c: char| c.is_ascii_digit() || c == '.');
                text += if i == 0 {
                    ""
                } else if *operator == Operator::EachTimes {
                    " \\odot "
                } else if needs_dot || factor.starts_with("\\frac") {
                    " \\cdot "
                } else {
                    " \\, "
                };
                text += &factor;
            }
        }
        text
    }

    fn latex_call(&self, name: &str, arguments: &[Ast]) -> (Level, String) {
        let index =
            arguments.first().and_then(Ast::as_binding).and_then(|(index, over)| Some((index, over.as_range()?)));
        let text = match (name, arguments, index) {
            ("sum" | "prod", [_, body], Some((index, (low, high)))) => {
                let (index, low, high) = (self.name(index), self.print(low), self.print(high));
                return (
                    Level::Negate,
                    format!("\\{name}_{{{index}={low}}}^{{{high}}} {}", self.within(Level::Product, body)),
                );
            }
            ("sqrt", [inner], _) => format!("\\sqrt{{{}}}", self.print(inner)),
            ("abs", [inner], _) => format!("\\left|{}\\right|", self.print(inner)),
            ("norm", [inner], _) => format!("\\left\\|{}\\right\\|", self.print(inner)),
            ("grad" | "hess", [operand], _) => {
                let operator = if name == "grad" { "\\nabla" } else { "\\nabla^{2}" };
                format!("{operator} {}", self.within(Level::Atom, operand))
            }
            ("diff", [operand, variable @ Ast { node: Node::Name(_), .. }], _) => {
                let text =
                    format!("\\frac{{d}}{{d{{{}}}}} {}", self.print(variable), self.within(Level::Atom, operand));
                return (Level::Negate, text);
            }
            _ if latex::OPERATORS.contains(&name) => format!("\\{name}{}", self.round(&self.list(arguments))),
            _ => format!("{}{}", self.name(name), self.round(&self.list(arguments))),
        };
        (Level::Atom, text)
    }
}

fn level_of_number(text: &str) -> Level {
    match text {
        _ if text.starts_with('-') => Level::Negate,
        _ if text.ends_with([')', ']']) => Level::Atom,
        _ if ["/", "\\frac", "\\cdot", "\\times"].iter().any(|operator| text.contains(operator)) => Level::Product,
        _ => Level::Atom,
    }
}

impl Ast {
    pub fn latex(&self) -> String {
        Printer::new(Notation::Latex).print(self)
    }
}

impl fmt::Display for Ast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::new(Notation::Plain).print(self))
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::new(Notation::Plain).head(self))
    }
}
