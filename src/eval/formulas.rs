//! The numbers that formulas stand for.

use std::sync::OnceLock;

use super::build::no_value;
use super::{Builder, Circuit, Effect, Place, Scope, Tape, stabilize};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Entries, Expr, Signature, Value};
use crate::past_limit;

/// A guess at how many points [`Formulas::at_many`] is given.
const USUAL_POINTS: f64 = 1000.0;
/// How many rows [`Formulas::at_rows`] takes at a time.
const BLOCK: usize = 1 << 16;

/// Formulas compiled together, to be evaluated at many points. Outside its domain a formula gives NaN.
pub struct Formulas {
    exprs: Vec<Expr>,
    signature: Signature,
    single: Tape,
    many: OnceLock<Option<Tape>>,
}

impl Formulas {
    pub fn new(exprs: &[Expr], signature: &Signature) -> Result<Self> {
        let exprs: Vec<Expr> = exprs.iter().map(stabilize).collect::<Result<_>>()?;
        let mut circuit = Circuit::default();
        let mut builder = Builder::new(&mut circuit);
        builder.bind_point(signature, 0);
        let store = |(position, expr)| Ok(Circuit::output(0, position, builder.build(expr)?));
        let effects: Vec<Effect> = exprs.iter().enumerate().map(store).collect::<Result<_>>()?;
        Ok(Self { single: circuit.tape(&effects), exprs, signature: signature.clone(), many: OnceLock::new() })
    }

    /// Each formula at one flat point.
    pub fn at(&self, point: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.exprs.len()];
        self.single.run(&[point], &mut [&mut values], &mut []);
        values
    }

    /// Each formula at many points, given as one column for each coordinate.
    pub fn at_many(&self, columns: &[&[f64]]) -> Vec<Vec<f64>> {
        let count = columns.iter().map(|column| column.len()).min().unwrap_or(1);
        let mut values: Vec<Vec<f64>> = self.exprs.iter().map(|_| Vec::with_capacity(count)).collect();
        match self.many.get_or_init(|| self.in_lanes()) {
            Some(tape) => tape.run(&[&[&[count as f64][..]], columns].concat(), &mut [], &mut values),
            None => (0..count).for_each(|row| {
                let point: Vec<f64> = columns.iter().map(|column| column[row]).collect();
                values.iter_mut().zip(self.at(&point)).for_each(|(column, value)| column.push(value));
            }),
        }
        values
    }

    /// As [`Self::at_many`], where the first coordinates are the same at every point. Ctrl-C leaves NaN for the rest.
    pub fn at_rows(&self, fixed: &[f64], columns: &[&[f64]]) -> Vec<Vec<f64>> {
        let count = columns.first().map_or(1, |column| column.len());
        let repeated: Vec<Vec<f64>> = fixed.iter().map(|&value| vec![value; count.min(BLOCK)]).collect();
        let mut values: Vec<Vec<f64>> = self.exprs.iter().map(|_| Vec::with_capacity(count)).collect();
        for first in (0..count).step_by(BLOCK).take_while(|_| !interrupt::requested()) {
            let block: Vec<&[f64]> = repeated
                .iter()
                .map(Vec::as_slice)
                .chain(columns.iter().map(|column| &column[first..count.min(first + BLOCK)]))
                .collect();
            values.iter_mut().zip(self.at_many(&block)).for_each(|(all, more)| all.extend(more));
        }
        values.iter_mut().for_each(|column| column.resize(count, f64::NAN));
        values
    }

    /// One point to a lane, unless the formulas have loops of their own that fill the lanes.
    fn in_lanes(&self) -> Option<Tape> {
        if self.single.has_loops() {
            return None;
        }
        let mut circuit = Circuit::default();
        let count = circuit.input(0, 0);
        let scope = circuit.open(Scope::TOP, Circuit::ONE, count, USUAL_POINTS);
        let row = circuit.counter(scope);
        let point: Vec<_> = (1..=self.signature.dimension()).map(|k| circuit.load(Place::given(k), row)).collect();
        let mut builder = Builder::new(&mut circuit);
        builder.bind_wires(&self.signature, &point);
        let push = |(stream, expr)| Some(Effect::Push { scope, stream, value: builder.build(expr).ok()? });
        let effects: Vec<Effect> = self.exprs.iter().enumerate().map(push).collect::<Option<_>>()?;
        Some(circuit.tape(&effects))
    }
}

/// The entries of a constant, with NaN outside the domain.
pub fn unchecked_numbers(value: &Value) -> Result<Vec<f64>> {
    if let Some(&symbol) = value.free_symbols().first() {
        return Err(no_value(symbol));
    }
    if value.count() > Value::MAX_ENTRIES {
        past_limit!("{} is past the limit of {} entries", value.shape(), Value::MAX_ENTRIES);
    }
    match value.entries() {
        Entries::Array(array) => return Ok(array.floats().unwrap_or_default().to_vec()),
        Entries::Listed(entries) if let Some(numbers) = entries.iter().map(known_value).collect() => {
            return Ok(numbers);
        }
        _ => {}
    }
    let mut circuit = Circuit::default();
    let mut builder = Builder::new(&mut circuit);
    let effects = match value.entries() {
        Entries::Listed(entries) => builder.store_each(entries, Place::given(0))?,
        _ => builder.store(value, Place::given(0))?,
    };
    let mut numbers = vec![0.0; value.count()];
    circuit.tape(&effects).abandonable().run(&[], &mut [&mut numbers], &mut []);
    interrupt::check().map(|()| numbers)
}

/// The value that a constant carries with it, if that is accurate to the last digits.
fn known_value(constant: &Expr) -> Option<f64> {
    let near = constant.approximation()?;
    (near.value.is_finite() && near.error <= 1e-15 * near.value.abs()).then_some(near.value)
}
