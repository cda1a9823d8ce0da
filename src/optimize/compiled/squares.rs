//! Recognises a sum of squares, and gives its residuals.

use std::sync::OnceLock;

use nalgebra::DMatrix;

use super::components::Components;
use super::{POINT, varies};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Result};
use crate::eval::{Builder, Circuit, Effect, Op, Place, Scope, Tape, Wire};
use crate::expr::{Expr, FoldKind, Function, Node, Signature};
use crate::optimize::objective::{Column, Squares, normal_equations_by_jacobian};

/// `JᵀJ` is dense, so least-squares methods stop paying here.
const MOST_VARIABLES: usize = 2000;
/// The most pairs of derivatives that one pass multiplies.
const MOST_PAIRS: usize = 200_000;

/// The slices that the tape of the normal equations writes.
const SUM: usize = 0;
const SLOPE: usize = 1;
const GRAM: usize = 2;

pub struct SumOfSquares {
    residuals: Components,
    normal: OnceLock<Option<Tape>>,
}

impl SumOfSquares {
    pub fn new(formula: &Expr, signature: &Signature) -> Option<Self> {
        if signature.dimension() > MOST_VARIABLES {
            return None;
        }
        let mut circuit = Circuit::default();
        let mut builder = Builder::new(&mut circuit);
        builder.bind_point(signature, POINT);
        let mut search = Search { signature, found: Vec::new() };
        search.terms(&mut builder, formula, Scope::TOP, Circuit::ONE).ok()?;
        let residuals = Components::new(circuit, &search.found, signature.dimension())?;
        (residuals.count > 0).then(|| Self { residuals, normal: OnceLock::new() })
    }

    /// Writes `Σ r²`, `Jᵀr` and `JᵀJ`, unless a residual has a loop over variables inside it.
    fn normal_tape(&self) -> Option<Tape> {
        let Components { circuit, parts, dimension, .. } = &self.residuals;
        let flat = parts.iter().all(|part| part.adjoints.iter().all(|adjoint| adjoint.scope == part.scope));
        if !flat || parts.iter().map(|part| part.adjoints.len().pow(2)).sum::<usize>() > MOST_PAIRS {
            return None;
        }
        let (mut circuit, mut effects) = (circuit.clone(), Vec::new());
        let mut add = |circuit: &mut Circuit, mut scope, slice, index, [a, b]: [Wire; 2]| {
            let mut value = circuit.mul(a, b);
            if circuit.value(index).is_some() {
                (value, scope) = (circuit.gather(vec![(scope, value)], Scope::TOP), Scope::TOP);
            }
            effects.push(Effect::add(scope, Place::given(slice), index, value));
        };
        for part in parts {
            add(&mut circuit, part.scope, SUM, Circuit::ONE, [part.value; 2]);
            for column in &part.adjoints {
                add(&mut circuit, part.scope, SLOPE, column.coordinate, [column.derivative, part.value]);
                for row in &part.adjoints {
                    let index = circuit.matrix_index(column.coordinate, row.coordinate, *dimension);
                    add(&mut circuit, part.scope, GRAM, index, [row.derivative, column.derivative]);
                }
            }
        }
        Some(circuit.tape(&effects))
    }
}

impl Squares for SumOfSquares {
    fn count(&self) -> usize {
        self.residuals.count
    }

    fn residuals(&self, x: &[f64]) -> Vec<f64> {
        self.residuals.values(x)
    }

    fn jacobian(&self, x: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
        self.residuals.jacobian(x)
    }

    fn columns(&self, x: &[f64]) -> Vec<Column> {
        self.residuals.data_columns().unwrap_or_else(|| Column::all(&self.jacobian(x).1))
    }

    fn normal_equations(&self, x: &[f64]) -> (f64, Vec<f64>, DMatrix<f64>) {
        let Some(tape) = self.normal.get_or_init(|| self.normal_tape()) else {
            return normal_equations_by_jacobian(self, x);
        };
        let (mut sum, mut slope, mut gram) = ([0.0], vec![0.0; x.len()], DMatrix::zeros(x.len(), x.len()));
        tape.run(&[x], &mut [&mut sum, &mut slope, gram.as_mut_slice()], &mut []);
        (sum[0], slope, gram)
    }
}

struct Search<'a> {
    signature: &'a Signature,
    found: Vec<(Scope, Wire)>,
}

impl Search<'_> {
    /// Finds the residuals of `weight*sum`, or fails if it is not a sum of squares.
    fn terms(&mut self, builder: &mut Builder, sum: &Expr, scope: Scope, weight: Wire) -> Result<()> {
        let not_squares = || Error::new("not a sum of squares");
        for term in sum.terms() {
            let (varying, fixed): (Vec<Expr>, Vec<Expr>) =
                term.factors().iter().cloned().partition(|factor| varies(factor, self.signature));
            if varying.is_empty() {
                continue;
            }
            let fixed = Expr::product(fixed);
            if !fixed.sign().is_nonnegative() {
                return Err(not_squares());
            }
            let fixed = builder.build(&fixed)?;
            let weight = builder.circuit.mul(weight, fixed);
            match (varying[0].node(), varying.len()) {
                (Node::Add(_), 1) => deeper(|| self.terms(builder, &varying[0], scope, weight))?,
                (Node::Fold(fold), 1) if fold.kind != FoldKind::Product => {
                    builder.each_term(fold, scope, |builder, scope, share| {
                        let weight = builder.circuit.mul(weight, share);
                        self.terms(builder, &fold.body, scope, weight)
                    })?
                }
                _ => {
                    let roots: Option<Vec<Expr>> = varying.iter().map(square_root).collect();
                    let root = builder.build(&Expr::product(roots.ok_or_else(not_squares)?))?;
                    let scale = builder.circuit.apply(Op::Sqrt, &[weight]);
                    self.found.push((scope, builder.circuit.mul(scale, root)));
                }
            }
        }
        Ok(())
    }
}

/// A smooth formula whose square is `factor`.
fn square_root(factor: &Expr) -> Option<Expr> {
    match factor.node() {
        Node::Pow(base, exponent) if exponent.split_coefficient().0.to_i64()? % 2 == 0 => Some(base.pow(exponent / 2)),
        Node::Call(Function::Exp, args) if args[0].split_coefficient().0.to_i64()? % 2 == 0 => {
            Some((&args[0] / 2).exp())
        }
        _ => None,
    }
}
