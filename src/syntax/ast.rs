//! An expression as it was understood, before any name is looked up.

use crate::diagnostic::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Ast {
    pub node: Node,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// The digits as typed, such as `0.10` or `1e-3`.
    Number(String),
    Name(String),
    /// `` `Time (s)` ``
    Column(String),
    Text(String),
    /// `run.t`
    Field(String, String),
    Negate(Box<Ast>),
    /// Left to right. The first operator is `Plus`.
    Sum(Vec<(Operator, Ast)>),
    /// Left to right. The first operator is `Times`.
    Product(Vec<(Operator, Ast)>),
    Power(Box<Ast>, Box<Ast>),
    /// `A.^2`
    EachPower(Box<Ast>, Box<Ast>),
    /// `f''(x)`. In `sum(i = 1..n, x[i])` the first argument is an equation with a range on its right.
    Call {
        name: String,
        primes: usize,
        arguments: Vec<Ast>,
    },
    /// A transpose, or the derivative of a function that is named without arguments.
    Prime(Box<Ast>),
    Index(Box<Ast>, Vec<Ast>),
    /// `|x|`
    Abs(Box<Ast>),
    /// `||v||`
    Norm(Box<Ast>),
    /// `[1, 2]`
    List(Vec<Ast>),
    /// `(1, 2)`
    Tuple(Vec<Ast>),
    /// `{x: [1, 2], y: [3, 4]}`
    Record(Vec<(String, Ast)>),
    Range(Box<Ast>, Box<Ast>),
    /// `[body for index = over]`, or with an empty index `[body for dataset]`
    Comprehension {
        body: Box<Ast>,
        index: String,
        over: Box<Ast>,
    },
    /// `a < b <= c`, `a = b = c`
    Compare(Box<Ast>, Vec<(Relation, Ast)>),
    Logic(Connective, Vec<Ast>),
    Not(Box<Ast>),
    /// `f at (1, 2)`
    At(Box<Ast>, Box<Ast>),
    /// `f at x = 1, y = 2`
    AtNames(Box<Ast>, Vec<(String, Ast)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Plus,
    Minus,
    Times,
    /// `/` or `./`
    Over,
    /// `·` or `×`: the same as `Times`, except that between two vectors it is refused.
    Dot,
    /// `.*`
    EachTimes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// `~`: equal to the digits typed.
    About,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    And,
    Or,
}

impl Operator {
    pub const ALL: [Operator; 4] = [Self::Plus, Self::Minus, Self::Times, Self::Over];

    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "*", ".*"][self as usize]
    }
}

impl Relation {
    pub const ALL: [Relation; 7] =
        [Self::Equal, Self::NotEqual, Self::Less, Self::LessEqual, Self::Greater, Self::GreaterEqual, Self::About];

    pub fn symbol(self) -> &'static str {
        ["=", "!=", "<", "<=", ">", ">=", "~"][self as usize]
    }

    pub fn latex(self) -> &'static str {
        ["=", "\\ne", "<", "\\le", ">", "\\ge", "\\approx"][self as usize]
    }
}

/// Whether this name, as an exponent without brackets, may be a transpose and what follows it: `x^T`, `x^TAx`.
pub fn looks_transposed(exponent: &str) -> bool {
    exponent.starts_with('T') && exponent.len() <= 4 && exponent.bytes().all(|b| b.is_ascii_alphabetic())
}

impl Connective {
    pub fn word(self) -> &'static str {
        ["and", "or"][self as usize]
    }
}

impl Ast {
    /// The name of the index that takes a whole row or column, as in `A[:, 1]`.
    pub const WHOLE: &str = ":";

    pub fn new(node: Node, span: Span) -> Self {
        Self { node, span }
    }

    pub fn name(name: &str, span: Span) -> Self {
        Self::new(Node::Name(name.into()), span)
    }

    pub fn as_name(&self) -> Option<&str> {
        if let Node::Name(name) = &self.node { Some(name) } else { None }
    }

    /// The name and arguments of a call without primes.
    pub fn as_call(&self) -> Option<(&str, &[Ast])> {
        if let Node::Call { name, primes: 0, arguments } = &self.node { Some((name, arguments)) } else { None }
    }

    pub fn as_range(&self) -> Option<(&Ast, &Ast)> {
        if let Node::Range(low, high) = &self.node { Some((low, high)) } else { None }
    }

    /// The entries of `[a, b]` or `(a, b)`.
    pub fn as_list(&self) -> Option<&[Ast]> {
        if let Node::List(items) | Node::Tuple(items) = &self.node { Some(items) } else { None }
    }

    /// The entries of a list, or else this alone.
    pub fn items(&self) -> &[Ast] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    /// The sides of `a = b`.
    pub fn as_equation(&self) -> Option<(&Ast, &Ast)> {
        let Node::Compare(left, rest) = &self.node else { return None };
        if let [(Relation::Equal, right)] = rest.as_slice() { Some((left, right)) } else { None }
    }

    /// The sides of `name = value`.
    pub fn as_binding(&self) -> Option<(&str, &Ast)> {
        self.as_equation().and_then(|(name, value)| Some((name.as_name()?, value)))
    }

    /// Whether it is a comparison, or is made of them.
    pub fn is_condition(&self) -> bool {
        matches!(self.node, Node::Compare(..) | Node::Logic(..) | Node::Not(_))
    }

    /// Whether it is a number, or lists of them, so that its value says nothing new.
    pub fn is_literal(&self) -> bool {
        self.walk().all(|part| matches!(part.node, Node::Number(_) | Node::Negate(_) | Node::List(_) | Node::Tuple(_)))
    }

    /// Whether it is one formula in square brackets, which books use as round ones: `2[x + 1]^2`.
    pub(super) fn is_group(&self) -> bool {
        use Node::{Abs, Call, List, Negate, Norm, Power, Product, Sum};
        let List(items) = &self.node else { return false };
        let [only] = &items[..] else { return false };
        matches!(only.node, Sum(_) | Product(_) | Power(..) | Negate(_) | Call { .. } | Abs(_) | Norm(_))
            && !only.is_literal()
    }

    /// As the operand of arithmetic, a group is the formula in it and not a vector of one.
    pub(super) fn ungrouped(self) -> Ast {
        let is_group = self.is_group();
        match self.node {
            Node::List(mut items) if is_group => Ast::new(items.remove(0).node, self.span),
            _ => self,
        }
    }

    pub fn children(&self) -> Vec<&Ast> {
        match &self.node {
            Node::Number(_) | Node::Name(_) | Node::Column(_) | Node::Text(_) | Node::Field(..) => Vec::new(),
            Node::Negate(a) | Node::Prime(a) | Node::Abs(a) | Node::Norm(a) | Node::Not(a) => vec![a],
            Node::Power(a, b) | Node::EachPower(a, b) | Node::Range(a, b) | Node::At(a, b) => vec![a, b],
            Node::Comprehension { body, over, .. } => vec![body, over],
            Node::Sum(parts) | Node::Product(parts) => parts.iter().map(|(_, part)| part).collect(),
            Node::Call { arguments: items, .. } | Node::List(items) | Node::Tuple(items) | Node::Logic(_, items) => {
                items.iter().collect()
            }
            Node::Record(fields) => fields.iter().map(|(_, value)| value).collect(),
            Node::Index(base, indexes) => [&**base].into_iter().chain(indexes).collect(),
            Node::Compare(first, rest) => [&**first].into_iter().chain(rest.iter().map(|(_, side)| side)).collect(),
            Node::AtNames(body, values) => [&**body].into_iter().chain(values.iter().map(|(_, value)| value)).collect(),
        }
    }

    /// Replaces each part for which `change` gives a node, and then looks inside what stands there.
    pub fn replace_parts(&mut self, change: &mut dyn FnMut(&Ast) -> Option<Node>) {
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            if let Some(node) = change(part) {
                part.node = node;
            }
            match &mut part.node {
                Node::Number(_) | Node::Name(_) | Node::Column(_) | Node::Text(_) | Node::Field(..) => {}
                Node::Negate(a) | Node::Prime(a) | Node::Abs(a) | Node::Norm(a) | Node::Not(a) => pending.push(a),
                Node::Power(a, b) | Node::EachPower(a, b) | Node::Range(a, b) | Node::At(a, b) => {
                    pending.extend([&mut **b, a])
                }
                Node::Comprehension { body, over, .. } => pending.extend([&mut **over, body]),
                Node::Sum(parts) | Node::Product(parts) => pending.extend(parts.iter_mut().map(|(_, part)| part)),
                Node::Call { arguments: items, .. }
                | Node::List(items)
                | Node::Tuple(items)
                | Node::Logic(_, items) => pending.extend(items),
                Node::Record(fields) => pending.extend(fields.iter_mut().map(|(_, value)| value)),
                Node::Index(base, indexes) => pending.extend(indexes.iter_mut().chain([&mut **base])),
                Node::Compare(first, rest) => {
                    pending.extend(rest.iter_mut().map(|(_, side)| side).chain([&mut **first]))
                }
                Node::AtNames(body, values) => {
                    pending.extend(values.iter_mut().map(|(_, value)| value).chain([&mut **body]))
                }
            }
        }
    }

    /// This node and all below it, in reading order.
    pub fn walk(&self) -> impl Iterator<Item = &Ast> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// Every name that is used or called, with repeats, in reading order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.walk().filter_map(|ast| match &ast.node {
            Node::Name(name) | Node::Call { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }
}
