//! The program that an objective's formula and its constraints make.

use std::sync::Arc;

use itertools::Itertools;

use super::lifting::Lifting;
use super::{Nlp, Point, Structure};
use crate::calculus::degree;
use crate::diagnostic::Result;
use crate::eval::{Builder, Circuit, Place, Tape};
use crate::expr::{Expr, Signature, Value};
use crate::optimize::compiled::{Rows, has_kinks};
use crate::optimize::{Bounds, Compiled, Objective};

/// Its first variables and rows are the user's. The rest were added to make it smooth and sparse.
pub struct StandardForm {
    objective: Arc<dyn Objective>,
    rows: Rows,
    structure: Structure,
    bounds: Bounds,
    /// How many of the variables are the user's.
    pub own: usize,
    /// Writes the added variables, from the user's.
    definitions: Tape,
    /// As polynomials in the variables, and `None` if they are not: the objective, and each row.
    pub degree: Option<u64>,
    pub degrees: Vec<Option<u64>>,
    /// Whether a kink is left in it.
    pub has_kinks: bool,
}

impl StandardForm {
    /// `compiled` is the objective, if it is at hand.
    pub fn new(
        f: &Expr,
        compiled: Option<&Arc<dyn Objective>>,
        blocks: &[(Value, bool)],
        bounds: &Bounds,
        own: &Signature,
    ) -> Result<Self> {
        let mut lifting = Lifting::new(own);
        let lifted = lifting.objective(f)?;
        let mut all: Vec<(Value, bool)> = Vec::new();
        for (block, is_equation) in blocks {
            all.push((lifting.block(block, *is_equation)?, *is_equation));
        }
        all.append(&mut lifting.blocks);
        let signature = lifting.signature();
        let objective = match compiled.filter(|_| signature == *own) {
            Some(compiled) => compiled.clone(),
            None => Arc::new(Compiled::new(&lifted, &signature)?),
        };

        let blocks = all.iter().map(|(block, _)| block.clone()).collect_vec();
        let mut rows = Rows::new(&lifted, &blocks, &signature)?;
        let is_equation = all.iter().flat_map(|(block, is)| std::iter::repeat_n(*is, block.count())).collect();
        let structure = Structure::new(is_equation, std::mem::take(&mut rows.cells), rows.hessian_pattern.clone());
        let names = signature.parameters.iter().map(|parameter| parameter.name).collect_vec();
        let degrees = blocks.iter().flat_map(|block| {
            let of_formulas = block.formulas().iter().map(|formula| degree(formula, &names)).collect_vec();
            (0..block.count()).map(move |k| of_formulas.get(k).or(of_formulas.first()).copied().unwrap_or(Some(1)))
        });
        let mut formulas = blocks.iter().flat_map(Value::formulas).chain([&lifted]);
        Ok(Self {
            has_kinks: formulas.any(|formula| has_kinks(formula, &signature)),
            degree: degree(&lifted, &names),
            degrees: degrees.collect(),
            definitions: definitions(&lifting.definitions, own)?,
            own: own.dimension(),
            bounds: bounds.clone(),
            objective,
            rows,
            structure,
        })
    }

    /// The user's point, with the added variables at what they stand for.
    pub fn lift(&self, x: &[f64]) -> Vec<f64> {
        let mut lifted = x.to_vec();
        lifted.resize(self.structure.size().0, 0.0);
        self.definitions.run(&[x], &mut [&mut lifted[self.own..]], &mut []);
        lifted
    }

    /// Whether the rows are linear, and the objective of at most this degree.
    pub fn is_linear_with_degree(&self, most: u64) -> bool {
        self.degree.is_some_and(|degree| degree <= most) && self.degrees.iter().all(|&row| matches!(row, Some(0 | 1)))
    }

    /// Rough operations in one Newton's step.
    pub fn cost(&self) -> u64 {
        let (n, m) = self.structure.size();
        3 * self.objective.cost() + self.rows.cost() + self.structure.cost() + 200 * (n + m) as u64
    }

    pub fn rounding(&self, x: &[f64]) -> f64 {
        self.objective.rounding(x)
    }
}

fn definitions(values: &[Value], own: &Signature) -> Result<Tape> {
    let (mut circuit, mut effects, mut offset) = (Circuit::default(), Vec::new(), 0);
    let mut builder = Builder::new(&mut circuit);
    builder.bind_point(own, 0);
    for value in values {
        effects.extend(builder.store(value, Place::given(0).part(offset, value.count()))?);
        offset += value.count();
    }
    Ok(circuit.tape(&effects))
}

impl Nlp for StandardForm {
    fn structure(&self) -> &Structure {
        &self.structure
    }

    fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    fn values(&self, x: &[f64]) -> (f64, Vec<f64>) {
        (self.objective.value(x), self.rows.values(x))
    }

    fn at(&self, x: Vec<f64>) -> Point {
        let ((f, g), [c, terms, jacobian]) = (self.objective.value_and_gradient(&x), self.rows.linearized(&x));
        Point { x, f, g, c, terms, jacobian }
    }

    fn hessian(&self, x: &[f64], weight: f64, y: &[f64]) -> Vec<f64> {
        self.rows.hessian(x, weight, y)
    }
}
