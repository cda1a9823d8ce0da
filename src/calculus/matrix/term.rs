//! The matrix operations, with the simplifications that a reader would make at sight.

use std::fmt;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{self, Expr, ExprMap, Node, Substitution, Symbol};

/// A vector is a column, and a scalar is 1 by 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    pub rows: Expr,
    pub columns: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Its operand is a symbol.
    Name,
    Symmetric,
    Identity,
    Ones,
    Zeros,
    Product,
    Transpose,
    Inverse,
    Trace,
    Determinant,
    Sum,
    Norm,
    /// The matrix with this diagonal.
    Diag,
    /// The diagonal of a matrix.
    Diagonal,
    Softmax,
    LogSumExp,
}

/// The name of the unknown function that holds an operation. No one can type it.
const OPERATION: &str = "matrix operation";

impl Size {
    pub fn new(rows: impl Into<Expr>, columns: impl Into<Expr>) -> Self {
        Self { rows: rows.into(), columns: columns.into() }
    }

    pub fn scalar() -> Self {
        Self::new(1, 1)
    }

    pub fn of(expr: &Expr) -> Self {
        let own = |part: &Expr| part.children().next_tuple().map(|(rows, columns)| Self::new(rows, columns));
        atoms(expr).iter().filter_map(own).find(|size| !size.is_scalar()).unwrap_or_else(Self::scalar)
    }

    pub fn is_scalar(&self) -> bool {
        self.rows.is_one() && self.columns.is_one()
    }

    pub fn is_vector(&self) -> bool {
        !self.rows.is_one() && self.columns.is_one()
    }

    pub fn is_square(&self) -> bool {
        self.rows == self.columns
    }

    pub fn transposed(&self) -> Self {
        Self::new(&self.columns, &self.rows)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.rows.is_one(), self.columns.is_one()) {
            (true, true) => write!(f, "a scalar"),
            (false, true) => write!(f, "a vector of {}", self.rows),
            (true, false) => write!(f, "a transposed vector of {}", self.columns),
            (false, false) => write!(f, "a matrix of {} by {}", self.rows, self.columns),
        }
    }
}

impl Op {
    #[rustfmt::skip]
    const ALL: [Self; 16] = [
        Self::Name, Self::Symmetric, Self::Identity, Self::Ones, Self::Zeros, Self::Product, Self::Transpose, Self::Inverse,
        Self::Trace, Self::Determinant, Self::Sum, Self::Norm, Self::Diag, Self::Diagonal, Self::Softmax, Self::LogSumExp,
    ];

    /// The operation as it stands, with nothing simplified.
    pub fn node(self, size: Size, operands: impl IntoIterator<Item = Expr>) -> Expr {
        let arguments = [size.rows, size.columns].into_iter().chain(operands).collect();
        Expr::unknown(Symbol::new(OPERATION), vec![self as u32], arguments)
    }

    pub fn of(expr: &Expr) -> Option<(Self, &[Expr])> {
        let Node::Unknown(call) = expr.node() else { return None };
        (call.name.name() == OPERATION).then(|| (Self::ALL[call.orders[0] as usize], &call.args[2..]))
    }

    /// The operand, if `expr` is this operation.
    pub fn operand(self, expr: &Expr) -> Option<&Expr> {
        Self::of(expr).filter(|(op, _)| *op == self)?.1.first()
    }

    pub fn is(self, expr: &Expr) -> bool {
        Self::of(expr).is_some_and(|(op, _)| op == self)
    }

    /// What it is called in the language.
    pub fn name(self) -> &'static str {
        match self {
            Self::Name | Self::Symmetric | Self::Product => "",
            Self::Identity => "eye",
            Self::Ones => "ones",
            Self::Zeros => "zeros",
            Self::Transpose => "transpose",
            Self::Inverse => "inv",
            Self::Trace => "trace",
            Self::Determinant => "det",
            Self::Sum => "sum",
            Self::Norm => "norm",
            Self::Diag | Self::Diagonal => "diag",
            Self::Softmax => "softmax",
            Self::LogSumExp => "logsumexp",
        }
    }

    /// An operation of one operand.
    pub fn apply(self, operand: &Expr) -> Expr {
        let (size, (scale, matrix)) = (Size::of(operand), split(operand));
        let plain = |size: Size, operand: &Expr| self.node(size, [operand.clone()]);
        let Some(matrix) = matrix else {
            return match self {
                Self::Inverse => scale.recip(),
                Self::Norm => scale.abs(),
                Self::Softmax => Expr::one(),
                _ => scale,
            };
        };
        let inner = Self::of(&matrix).map(|(op, operands)| (op, operands.first()));
        match (self, inner) {
            (Self::Transpose, _) => scale * deeper(|| transposed(&matrix)),
            (Self::Inverse, Some((Self::Inverse, Some(a)))) => a / scale,
            (Self::Inverse, Some((Self::Identity, _))) => matrix / scale,
            (Self::Inverse, Some((Self::Diag, Some(v)))) => Self::Diag.apply(&(v * scale).recip()),
            (Self::Inverse, _) => plain(size, &matrix) / scale,
            (Self::Trace | Self::Sum | Self::Norm | Self::Determinant, Some((Self::Zeros, _))) => Expr::zero(),
            (Self::Trace | Self::Sum, Some((Self::Identity, _))) | (Self::Trace, Some((Self::Ones, _))) => {
                scale * size.rows
            }
            (Self::Trace | Self::Sum, Some((Self::Transpose, Some(a)))) => scale * self.apply(a),
            (Self::Trace | Self::Sum, Some((Self::Diag, Some(v)))) => scale * Self::Sum.apply(v),
            (Self::Trace, _)
                if let Some(k) = chain(&matrix).iter().position(|factor| Size::of(factor).rows.is_one()) =>
            {
                scale * product(chain(&matrix)[k..].iter().chain(&chain(&matrix)[..k]))
            }
            (Self::Sum, Some((Self::Ones, _))) => scale * size.rows * size.columns,
            (Self::Sum, Some((Self::Softmax, _))) => scale,
            (Self::Sum, _) if let Some(identity) = matrix.factors().iter().find(|factor| Self::Identity.is(factor)) => {
                let others = matrix.factors().iter().filter(|&factor| factor != identity).cloned();
                scale * Self::Trace.apply(&Expr::product(others))
            }
            (Self::Trace | Self::Sum, _) => scale * plain(Size::scalar(), &matrix),
            (Self::Determinant, Some((Self::Identity, _))) => scale.pow(size.rows),
            (Self::Diag, Some((Self::Ones, _))) => scale * identity(&size.rows),
            (Self::Diag, _) => scale * plain(Size::new(&size.rows, &size.rows), &matrix),
            (Self::Diagonal, Some((Self::Diag, Some(v)))) => scale * v,
            (Self::Diagonal, Some((Self::Identity, _))) => sized(&scale, &Size::new(size.rows, 1)),
            (Self::Diagonal, _) => scale * plain(Size::new(size.rows, 1), &matrix),
            (Self::Softmax, _) => plain(size, operand),
            _ => plain(Size::scalar(), operand),
        }
    }
}

pub fn named(name: Symbol, size: Size) -> Expr {
    if size.is_scalar() { name.into() } else { Op::Name.node(size, [name.into()]) }
}

/// That of a vector, a matrix or a scalar that is just a name.
pub fn name_of(expr: &Expr) -> Option<Symbol> {
    Op::Name.operand(expr).or(Op::Symmetric.operand(expr)).unwrap_or(expr).as_symbol()
}

/// The named vectors and matrices, and then the scalars, sizes included.
pub fn names_in<'a>(formulas: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
    let named = expr::postorder(formulas).into_iter().filter(|part| name_of(part).is_some());
    named
        .sorted_by_key(|part| (part.as_symbol().is_some(), name_of(part)))
        .unique_by(|part| name_of(part))
        .cloned()
        .collect()
}

pub fn identity(order: &Expr) -> Expr {
    if order.is_one() { Expr::one() } else { Op::Identity.node(Size::new(order, order), []) }
}

pub fn transpose(expr: &Expr) -> Expr {
    Op::Transpose.apply(expr)
}

/// The outermost matrix operations, of which the formula is an entrywise function.
pub fn atoms(expr: &Expr) -> Vec<Expr> {
    let (mut pending, mut seen, mut atoms) = (vec![expr], expr::ExprSet::default(), Vec::new());
    while let Some(part) = pending.pop() {
        match Op::of(part) {
            _ if part.is_constant() || !seen.insert(part.clone()) => {}
            Some(_) => atoms.push(part.clone()),
            None => pending.extend(part.children().rev()),
        }
    }
    atoms
}

pub fn map_atoms(expr: &Expr, mut change: impl FnMut(&Expr) -> Expr) -> Expr {
    fn replaced(expr: &Expr, done: &mut ExprMap<Expr>) -> Expr {
        done.get(expr).cloned().unwrap_or_else(|| {
            let new = deeper(|| expr.with_children(expr.children().map(|part| replaced(part, done)).collect()));
            done.entry(expr.clone()).or_insert(new).clone()
        })
    }
    replaced(expr, &mut atoms(expr).into_iter().map(|atom| (atom.clone(), change(&atom))).collect())
}

/// The scalar symbol that stands for any entry of an atom.
pub fn entry_of(atom: &Expr) -> Symbol {
    Symbol::new(&format!("entry {:x}", atom.fingerprint()))
}

/// Changes the formula of a typical entry, by any method for scalars.
pub fn entrywise(expr: &Expr, change: impl FnOnce(&Expr) -> Result<Expr>) -> Result<Expr> {
    let expr = without_fillers(expr);
    let back: Substitution = atoms(&expr).into_iter().map(|atom| (entry_of(&atom), atom)).collect();
    back.apply(&change(&map_atoms(&expr, |atom| entry_of(atom).into()))?)
}

fn without_fillers(expr: &Expr) -> Expr {
    map_atoms(expr, |atom| match Op::of(atom) {
        Some((Op::Ones, _)) => Expr::one(),
        Some((Op::Zeros, _)) => Expr::zero(),
        _ => atom.clone(),
    })
}

/// A formula that is the same in every entry shows its size by a factor of ones.
pub fn sized(expr: &Expr, size: &Size) -> Expr {
    match without_fillers(expr) {
        plain if size.is_scalar() || !Size::of(&plain).is_scalar() => plain,
        plain if plain.is_zero() => Op::Zeros.node(size.clone(), []),
        plain => plain * Op::Ones.node(size.clone(), []),
    }
}

/// The scalar factors, and the others if there are any.
pub fn split(expr: &Expr) -> (Expr, Option<Expr>) {
    let (scalars, others): (Vec<_>, Vec<_>) =
        expr.factors().iter().cloned().partition(|factor| Size::of(factor).is_scalar());
    (Expr::product(scalars), (!others.is_empty()).then(|| Expr::product(others)))
}

/// The factors of a matrix product, or else itself.
pub fn chain(expr: &Expr) -> &[Expr] {
    if let Some((Op::Product, factors)) = Op::of(expr) { factors } else { std::slice::from_ref(expr) }
}

fn transposed(matrix: &Expr) -> Expr {
    let size = Size::of(matrix);
    let wrapped = || Op::Transpose.node(size.transposed(), [matrix.clone()]);
    match Op::of(matrix) {
        Some((Op::Symmetric | Op::Identity | Op::Diag, _)) => matrix.clone(),
        Some((op @ (Op::Ones | Op::Zeros), _)) => op.node(size.transposed(), []),
        Some((Op::Transpose, [a])) => a.clone(),
        Some((Op::Product, factors)) => product(&factors.iter().rev().map(transpose).collect_vec()),
        Some((Op::Inverse, [a])) if transpose(a) == *a => matrix.clone(),
        Some(_) => wrapped(),
        None if size.is_vector() => wrapped(),
        None => Some(map_atoms(matrix, transpose))
            .filter(|within| within.tree_size() <= matrix.tree_size())
            .unwrap_or_else(wrapped),
    }
}

/// The matrix product of factors whose sizes fit. Scalars go with anything.
pub fn product<'a>(factors: impl IntoIterator<Item = &'a Expr>) -> Expr {
    let (mut scalars, matrices): (Vec<_>, Vec<_>) = factors.into_iter().map(split).unzip();
    let matrices = matrices.into_iter().flatten().collect_vec();
    let Some((first, last)) = matrices.first().zip(matrices.last()) else { return Expr::product(scalars) };
    let (size, mut kept) = (Size::new(Size::of(first).rows, Size::of(last).columns), Vec::new());
    if matrices.iter().any(|matrix| Op::Zeros.is(matrix)) {
        return sized(&Expr::zero(), &size);
    }
    matrices.iter().flat_map(chain).for_each(|factor| append(&mut kept, factor, &mut scalars));
    let matrix = match &kept[..] {
        [] => identity(&size.rows),
        [only] => only.clone(),
        _ => Op::Product.node(size.clone(), kept),
    };
    let scale = Expr::product(scalars);
    if scale.is_zero() { sized(&scale, &size) } else { scale * matrix }
}

fn append(kept: &mut Vec<Expr>, factor: &Expr, scalars: &mut Vec<Expr>) {
    let size = Size::of(factor);
    let undoes = |a: &Expr, b: &[Expr]| Op::Inverse.operand(a).is_some_and(|inverted| chain(inverted) == b);
    let before = kept.len().saturating_sub(Op::Inverse.operand(factor).map_or(0, |inverted| chain(inverted).len()));
    let mut append_all = |kept: &mut Vec<Expr>, factor: Expr| {
        let (scale, matrix) = split(&factor);
        scalars.push(scale);
        matrix.iter().flat_map(chain).for_each(|factor| append(kept, factor, scalars));
    };
    if Op::Identity.is(factor) || undoes(factor, &kept[before..]) {
        return kept.truncate(before);
    } else if let Some((u, v)) = kept.last().and_then(|last| Op::Diag.operand(last)).zip(Op::Diag.operand(factor)) {
        let both = Op::Diag.apply(&sized(&(u * v), &Size::of(v)));
        kept.pop();
        return append_all(kept, both);
    }
    kept.push(factor.clone());
    let opening = kept.iter().rposition(|open| Op::Diag.is(open) || Size::of(open).rows.is_one());
    if let Some(k) = (0..kept.len()).find(|&k| undoes(&kept[k], &kept[k + 1..])) {
        kept.truncate(k);
    } else if let Some(k) = opening.filter(|_| size.is_vector()) {
        let closed = kept.split_off(k);
        let value = match (Op::Diag.operand(&closed[0]), &closed[..]) {
            (Some(v), _) => sized(&(v * product(&closed[1..])), &Size::of(v)),
            (_, [u, v]) if Op::Ones.is(u) && Op::Ones.is(v) => size.rows,
            _ => Op::Product.node(Size::scalar(), closed),
        };
        append_all(kept, value);
    }
}

/// The same operation on changed operands, each of which keeps its size.
pub fn map_operands(expr: &Expr, change: &mut impl FnMut(&Expr) -> Expr) -> Expr {
    let mut changed = |operand: &Expr| sized(&deeper(|| change(operand)), &Size::of(operand));
    match Op::of(expr) {
        None => sized(&map_atoms(expr, changed), &Size::of(expr)),
        Some((Op::Name | Op::Symmetric, _) | (_, [])) => expr.clone(),
        Some((Op::Product, factors)) => product(&factors.iter().map(changed).collect_vec()),
        Some((op, operands)) => op.apply(&changed(&operands[0])),
    }
}

/// With `value` wherever `part` stands.
pub fn replaced(expr: &Expr, part: &Expr, value: &Expr) -> Expr {
    fn visit(expr: &Expr, done: &mut ExprMap<Expr>) -> Expr {
        done.get(expr).cloned().unwrap_or_else(|| {
            let new = match Op::of(expr) {
                Some(_) => map_operands(expr, &mut |operand| visit(operand, done)),
                None => expr.with_children(expr.children().map(|part| deeper(|| visit(part, done))).collect()),
            };
            done.entry(expr.clone()).or_insert(new).clone()
        })
    }
    sized(&visit(expr, &mut ExprMap::from_iter([(part.clone(), value.clone())])), &Size::of(expr))
}
