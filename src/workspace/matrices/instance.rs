//! A formula in matrix notation, with entries for its vectors and matrices.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::size_of;
use crate::calculus::matrix::{self, Op, Size};
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{Expr, FoldKind, Shape, Substitution, Symbol, Value};
use crate::fail;
use crate::workspace::arithmetic::{compute, linear, square, vector};

/// A value for each vector and matrix, and for any of the scalars.
#[derive(Default)]
pub struct Instance {
    pub scalars: Substitution,
    values: FxHashMap<Expr, Value>,
}

impl Instance {
    /// A size that has no value yet takes it from here.
    pub fn give(&mut self, named: &Expr, value: Value) -> Result<()> {
        let (size, given) = (Size::of(named), size_of(value.shape()));
        for (length, given) in [(&size.rows, given.rows), (&size.columns, given.columns)] {
            match self.scalars.apply(length)? {
                length if let Some(open) = length.as_symbol() => self.scalars.insert(open, given),
                length if length == given => {}
                _ => fail!(
                    "`{}` is {size}, which does not fit {}",
                    matrix::name_of(named).map_or("", Symbol::name),
                    value.shape()
                ),
            }
        }
        self.values.insert(named.clone(), value);
        Ok(())
    }

    pub fn shape(&self, size: &Size) -> Result<Shape> {
        let length = |length: &Expr| compute::count(&self.scalars.apply(length)?.into());
        Ok(match (size.rows.is_one(), size.columns.is_one()) {
            (true, true) => Shape::Scalar,
            (false, true) => Shape::Vector(length(&size.rows)?),
            (true, false) => Shape::Row(length(&size.columns)?),
            (false, false) => Shape::Matrix(length(&size.rows)?, length(&size.columns)?),
        })
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Value> {
        if let Some(known) = self.values.get(expr) {
            return Ok(known.clone());
        }
        let value = deeper(|| self.operation(expr))?;
        Ok(self.values.entry(expr.clone()).or_insert(value).clone())
    }

    fn operation(&mut self, expr: &Expr) -> Result<Value> {
        let Some((op, operands)) = Op::of(expr) else {
            let atoms = matrix::atoms(expr);
            let values: Vec<Value> = atoms.iter().map(|atom| self.value(atom)).try_collect()?;
            let entry = self.scalars.apply(&matrix::map_atoms(expr, |atom| matrix::entry_of(atom).into()))?;
            let with = |entries: &[Expr]| {
                Substitution::from_iter(atoms.iter().map(matrix::entry_of).zip(entries.to_vec())).apply(&entry)
            };
            return Value::zip(&values.iter().collect_vec(), with);
        };
        let values: Vec<Value> = operands.iter().map(|operand| self.value(operand)).try_collect()?;
        let shape = self.shape(&Size::of(expr))?;
        match (op, &values[..]) {
            (Op::Identity, _) => vector::identity(shape.dimensions()[0]),
            (Op::Ones | Op::Zeros, _) | (_, []) => {
                vector::tabulated(shape, |_| false, |_| Ok(Expr::from(i64::from(op == Op::Ones))))
            }
            (Op::Product, [first, rest @ ..]) => {
                rest.iter().try_fold(first.clone(), |left, right| linear::multiply(&left, right))
            }
            (Op::Transpose, [a, ..]) => linear::transpose(a),
            (Op::Inverse, [a, ..]) => square::inverse(a),
            (Op::Determinant, [a, ..]) => square::determinant(a).map(Value::from),
            (Op::Trace, [a, ..]) => linear::total(FoldKind::Sum, &vector::diagonal(a)?).map(Value::from),
            (Op::Sum, [a, ..]) => linear::total(FoldKind::Sum, a).map(Value::from),
            (Op::Norm, [a, ..]) => linear::norm(a).map(Value::from),
            (Op::Diag | Op::Diagonal, [a, ..]) => vector::diagonal(a),
            (Op::Softmax, [a, ..]) => linear::softmax(a),
            (Op::LogSumExp, [a, ..]) => linear::logsumexp(a).map(Value::from),
            (Op::Name | Op::Symmetric, _) => fail!("`{}` has no entries", operands[0]),
        }
    }
}
