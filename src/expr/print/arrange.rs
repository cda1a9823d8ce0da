//! Arranging a formula as a person would: with subtractions, fractions and roots, which the graph does not have.

use itertools::Itertools;

use super::rows::{Columns, RowIndexes};
use super::{PENDING, Style, number};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, ErrorKind, Result, interrupt};
use crate::expr::{
    Array, Domain, Entries, Expr, ExprMap, Fold, FoldKind, Function, Node, Number, Shape, Symbol, Unknown, Value,
};
use crate::past_limit;
use crate::syntax::print::{Brackets, Layout, Over};

/// The most numbers, names and operations in one printed result.
pub const MAX_PARTS: usize = 2_000_000;
/// The deepest nesting in one printed formula.
const MAX_DEPTH: usize = 2000;
/// People are shown this many entries of a list inside a formula.
const ENTRIES_SHOWN: usize = 8;

pub fn too_long() -> Error {
    Error::new(format!("written out, this result is past the limit of {MAX_PARTS} parts for printing"))
        .of_kind(ErrorKind::Limit)
        .hint("ask for its value at a point with `at`")
}

/// Lays formulas out within a budget of parts. What does not fit becomes [`Layout::Omitted`].
pub struct Arranger {
    /// Parts that are written as a name.
    pub names: ExprMap<String>,
    style: Style,
    rows: RowIndexes,
    /// Whether `e` is a symbol here, so that Euler's number must be written `exp(1)`.
    e_is_taken: bool,
    parts_left: usize,
    depth: usize,
    too_deep: bool,
}

impl Arranger {
    pub fn new(roots: &[Expr], style: Style, parts_left: usize) -> Self {
        let (rows, e) = (RowIndexes::new(roots), Symbol::new("e"));
        let e_is_taken = roots.iter().any(|root| root.depends_on(e));
        Self { names: ExprMap::default(), style, rows, e_is_taken, parts_left, depth: 0, too_deep: false }
    }

    /// Fails if a limit has left something out.
    pub fn check(&self) -> Result<()> {
        if self.too_deep {
            past_limit!("this formula is nested past the limit of {MAX_DEPTH} levels for printing");
        }
        if self.parts_left == 0 {
            return Err(too_long());
        }
        interrupt::check()
    }

    pub fn value(&mut self, value: &Value) -> Layout {
        let dimensions = value.shape().dimensions();
        let layout = match value.entries() {
            Entries::Formula { indexes, body } => {
                let within =
                    |body, (&index, count)| Layout::Comprehension(Box::new(body), Symbol::to_string(&index), count);
                indexes.iter().zip(dimensions).rfold(self.part(body), within)
            }
            Entries::Array(array) if array.is_variable() => self.array(array),
            _ => self.entries(value, &dimensions, 0),
        };
        if matches!(value.shape(), Shape::Row(_)) { Layout::Transpose(Box::new(layout)) } else { layout }
    }

    /// Nested lists of the entries from `start` on.
    fn entries(&mut self, value: &Value, dimensions: &[usize], start: usize) -> Layout {
        let [count, inner @ ..] = dimensions else { return self.part(&value.at(start)) };
        let stride: usize = inner.iter().product();
        let shown = if self.style == Style::Plain { *count } else { ENTRIES_SHOWN.min(*count) };
        let mut items = self.each(0..shown, |this, k| this.entries(value, inner, start + k * stride));
        items.extend((shown < *count).then_some(Layout::Omitted));
        Layout::List(Brackets::Square, items)
    }

    fn array(&mut self, array: &Array) -> Layout {
        if array.name().name() != Array::ANONYMOUS {
            Layout::Name(array.name().to_string())
        } else if array.is_missing() {
            Layout::List(Brackets::Square, Vec::new())
        } else {
            self.value(&array.clone().into())
        }
    }

    /// Its name if it has one, and otherwise the formula.
    pub fn part(&mut self, expr: &Expr) -> Layout {
        self.names.get(expr).cloned().map_or_else(|| self.written_out(expr), Layout::Name)
    }

    pub fn written_out(&mut self, expr: &Expr) -> Layout {
        self.parts_left = self.parts_left.saturating_sub(1);
        self.too_deep |= self.depth >= MAX_DEPTH;
        if self.parts_left == 0 || self.too_deep || interrupt::requested() {
            return Layout::Omitted;
        }
        self.depth += 1;
        let layout = deeper(|| self.node(expr));
        self.depth -= 1;
        layout
    }

    fn each<T>(&mut self, items: impl IntoIterator<Item = T>, lay: impl Fn(&mut Self, T) -> Layout) -> Vec<Layout> {
        let items = items.into_iter().map(|item| lay(self, item));
        items.take_while_inclusive(|layout| !matches!(layout, Layout::Omitted)).collect()
    }

    fn pair(&mut self, first: &Expr, second: &Expr) -> Box<[Layout; 2]> {
        Box::new([self.part(first), self.part(second)])
    }

    fn parts(&mut self, exprs: &[Expr]) -> Vec<Layout> {
        exprs.iter().map(|expr| self.part(expr)).collect()
    }

    fn node(&mut self, expr: &Expr) -> Layout {
        match expr.node() {
            Node::Pi => Layout::Pi,
            Node::Symbol(symbol) => Layout::Name(symbol.to_string()),
            Node::Add(terms) => self.sum(terms),
            Node::Number(_) | Node::Mul(_) => self.product(expr.factors()),
            Node::Pow(..) if expr.is_divisor() => self.product(expr.factors()),
            Node::Pow(base, exponent) => self.power(base, exponent),
            Node::Call(Function::Exp, args) => self.exponential(&args[0]),
            Node::Call(function, args) if function.is_operator() => self.relation(*function, &args[0], &args[1]),
            Node::Call(function, args) => Layout::Call(function.name().into(), self.parts(args)),
            Node::Unknown(Unknown { name, args, .. }) if name.name() == PENDING => {
                Layout::Derivative(self.pair(&args[0], &args[1]))
            }
            Node::Unknown(Unknown { name, orders, args }) => {
                Layout::Partial(name.to_string(), orders.clone(), self.parts(args))
            }
            Node::Element { array, indexes } => self.element(array, indexes),
            Node::Fold(fold) => self.fold(expr, fold),
        }
    }

    fn element(&mut self, array: &Array, indexes: &[Expr]) -> Layout {
        let row = indexes[0].as_symbol().filter(|_| array.is_column());
        let array = match row.and_then(|row| self.rows.get(row)) {
            Some(Columns::Bare) => return self.array(array),
            Some(Columns::Qualified(data)) => Layout::Name(format!("{data}.{}", array.name())),
            None => self.array(array),
        };
        Layout::Element(Box::new(array), self.parts(indexes))
    }

    fn fold(&mut self, expr: &Expr, &Fold { kind, index, ref domain, ref body }: &Fold) -> Layout {
        let outer = self.rows.enter(expr, index);
        let over = match domain {
            Domain::Rows(rows) if self.rows.get(index) == Some(&Columns::Bare) => Over::Rows(rows.name.to_string()),
            _ => Over::Range(index.to_string(), self.pair(&domain.ends().0, &domain.ends().1)),
        };
        let body = self.part(body);
        self.rows.leave(index, outer);
        let name = match kind {
            FoldKind::Sum => "sum",
            FoldKind::Product => "prod",
            FoldKind::Mean => "mean",
        };
        Layout::Fold(name, over, Box::new(body))
    }

    /// A lone positive term leads, as in `1 - x^2 - y^2`.
    fn sum(&mut self, terms: &[Expr]) -> Layout {
        let mut terms = self.each(terms, Self::part);
        if let Ok(positive) = terms.iter().positions(|term| !matches!(term, Layout::Negative(_))).exactly_one() {
            terms[..=positive].rotate_right(1);
        }
        Layout::Sum(terms)
    }

    fn product(&mut self, factors: &[Expr]) -> Layout {
        let coefficient = factors[0].as_number();
        let (mut above, mut below) = (Vec::new(), Vec::new());
        if let Some(coefficient) = coefficient {
            let (numerator, denominator) = number::digits(coefficient, self.style);
            // A factor of exactly 1 was put there on purpose, to show work.
            above.extend((numerator != "1" || coefficient.is_one()).then_some(Layout::Number(numerator)));
            below.extend(denominator.map(Layout::Number));
        }
        let mut rest = factors[usize::from(coefficient.is_some())..].iter().collect_vec();
        for k in 1..rest.len() {
            if is_coefficient_of(rest[k], rest[k - 1]) {
                rest.swap(k - 1, k);
            }
        }
        for factor in rest {
            match factor.exponent().as_number().filter(|exponent| exponent.is_negative()).map(Number::abs) {
                Some(exponent) if exponent.is_one() => below.push(self.part(factor.base())),
                Some(exponent) => below.push(self.power(factor.base(), &exponent.into())),
                None => above.push(self.part(factor)),
            }
        }
        let magnitude = match below[..] {
            [] => Layout::product(above),
            _ => Layout::Quotient(Box::new([above, below].map(Layout::product))),
        };
        if coefficient.is_some_and(Number::is_negative) { Layout::Negative(Box::new(magnitude)) } else { magnitude }
    }

    fn power(&mut self, base: &Expr, exponent: &Expr) -> Layout {
        match exponent.as_number() {
            Some(half) if !half.is_decimal() && *half == Number::ratio(1, 2) => Layout::Root(Box::new(self.part(base))),
            _ => Layout::Power(self.pair(base, exponent)),
        }
    }

    /// A power of `e` for people, while the exponent is small enough to read there.
    fn exponential(&mut self, exponent: &Expr) -> Layout {
        let longest = match self.style {
            Style::Plain => 0,
            Style::Terminal => 1,
            Style::Latex => 12,
        };
        match self.part(exponent) {
            _ if exponent.is_one() && !self.e_is_taken => Layout::E,
            power if exponent.tree_size() <= longest && !self.e_is_taken => Layout::Power(Box::new([Layout::E, power])),
            power => Layout::Call("exp".into(), vec![power]),
        }
    }

    /// `x > 0` rather than `0 < x`, and `1 <= i <= n` for two conditions that share a side.
    fn relation(&mut self, function: Function, left: &Expr, right: &Expr) -> Layout {
        let order = |expr: &Expr| match expr.node() {
            Node::Call(order @ (Function::Less | Function::LessEqual), sides) => Some((order.name(), sides.clone())),
            _ => None,
        };
        if let (Function::And, Some((first, low)), Some((second, high))) = (function, order(left), order(right))
            && low[1] == high[0]
        {
            return Layout::Chain([&low[0], &low[1], &high[1]].map(|side| self.part(side)).into(), vec![first, second]);
        }
        let (left, link, right) = match function {
            Function::Less if left.is_constant() && !right.is_constant() => (right, ">", left),
            Function::LessEqual if left.is_constant() && !right.is_constant() => (right, ">=", left),
            _ => (left, function.name(), right),
        };
        Layout::Chain(vec![self.part(left), self.part(right)], vec![link])
    }
}

/// Whether a bracket belongs before a power, as in `(n - 1)*x^(n - 2)`.
fn is_coefficient_of(bracket: &Expr, power: &Expr) -> bool {
    let Node::Pow(base, exponent) = power.node() else { return false };
    bracket.is_sum() && !exponent.is_constant() && !base.free_symbols().iter().any(|&s| bracket.depends_on(s))
}
