//! A formula as a person arranges it, and how tightly each of its parts holds together.

use std::borrow::Cow;

pub enum Layout {
    /// Digits without a sign.
    Number(String),
    Name(String),
    /// Text that is already in the notation that will spell the rest.
    Spelled(Level, String),
    Pi,
    E,
    Negative(Box<Layout>),
    Not(Box<Layout>),
    Sum(Vec<Layout>),
    Product(Vec<Layout>),
    Quotient(Box<[Layout; 2]>),
    Power(Box<[Layout; 2]>),
    Root(Box<Layout>),
    Call(Cow<'static, str>, Vec<Layout>),
    /// A function, how often it is differentiated by each argument, and the arguments. One order alone is primes.
    Partial(String, Vec<u32>, Vec<Layout>),
    /// Operands with a sign or a word, in its plain spelling, between each two. They are all of one [`Level`].
    Chain(Vec<Layout>, Vec<&'static str>),
    /// A formula and the variable that it is to be differentiated by.
    Derivative(Box<[Layout; 2]>),
    Element(Box<Layout>, Vec<Layout>),
    /// `sum`, `prod` or `mean`.
    Fold(&'static str, Over, Box<Layout>),
    List(Brackets, Vec<Layout>),
    /// A body, its index, and how many entries there are.
    Comprehension(Box<Layout>, String, usize),
    Transpose(Box<Layout>),
    /// Of a matrix.
    Inverse(Box<Layout>),
    /// A prime as it was typed, which may be a transpose or a derivative.
    Prime(Box<Layout>),
    Omitted,
}

pub enum Over {
    Range(String, Box<[Layout; 2]>),
    Rows(String),
}

#[derive(Clone, Copy)]
pub enum Brackets {
    None,
    Round,
    Square,
    Curly,
}

/// Precedence, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Clause,
    Logic,
    Not,
    Relation,
    At,
    Range,
    Sum,
    Negative,
    Quotient,
    Product,
    Power,
    Atom,
}

impl Level {
    /// That of a chain with this link, and the least that its operands can have without brackets.
    pub fn of_link(link: &str) -> (Self, Self) {
        match link {
            "for" | ":" => (Self::Clause, Self::Logic),
            "and" | "or" => (Self::Logic, Self::Not),
            "at" => (Self::At, Self::At),
            ".." => (Self::Range, Self::Sum),
            "*" | "/" | ".*" | "./" => (Self::Product, Self::Power),
            ".^" => (Self::Power, Self::Atom),
            _ => (Self::Relation, Self::Range),
        }
    }
}

impl Layout {
    pub fn level(&self) -> Level {
        match self {
            Self::Spelled(level, _) => *level,
            Self::Chain(_, links) => Level::of_link(links[0]).0,
            Self::Not(_) => Level::Not,
            Self::Sum(_) => Level::Sum,
            Self::Negative(_) => Level::Negative,
            Self::Quotient(_) => Level::Quotient,
            Self::Product(_) => Level::Product,
            Self::Power(_) | Self::Root(_) | Self::Inverse(_) => Level::Power,
            _ => Level::Atom,
        }
    }

    pub fn product(mut factors: Vec<Layout>) -> Self {
        match factors.len() {
            0 => Self::Number("1".into()),
            1 => factors.remove(0),
            _ => Self::Product(factors),
        }
    }

    pub fn bracketed(self) -> Self {
        Self::List(Brackets::Round, vec![self])
    }
}
