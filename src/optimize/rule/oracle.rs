//! The objective as a step sees it: on all the rows, or on that step's batch.

use std::sync::Arc;

use super::Batching;
use crate::diagnostic::{Error, Result};
use crate::optimize::compiled::{Batched, Window};
use crate::optimize::objective::Hessian;
use crate::optimize::{Compiled, Objective};

#[derive(Clone)]
pub struct Oracle {
    pub compiled: Arc<Compiled>,
    batches: Option<Batches>,
}

#[derive(Clone)]
struct Batches {
    objective: Arc<Batched>,
    batching: Batching,
    rows: usize,
    size: usize,
    ends: [f64; 2],
    /// An epoch, and the order of the rows in it.
    order: (u64, Arc<Vec<f64>>),
}

impl Oracle {
    pub fn new(compiled: &Arc<Compiled>, batching: Batching) -> Result<Self> {
        let Some(size) = batching.size else { return Ok(Self { compiled: compiled.clone(), batches: None }) };
        let rows = compiled.rows().ok_or_else(|| {
            Error::new("this optimizer takes batches of rows, but the function has no sum or mean over data")
                .hint("write the loss as `mean(d, ...)`, or use an optimizer without `batch`, such as `gd`")
        })?;
        let batches = match rows.count {
            count if size >= count => None,
            count => {
                let objective = Arc::new(Batched::new(compiled, rows, size, batching.shuffle)?);
                Some(Batches {
                    objective,
                    batching,
                    rows: count,
                    size,
                    ends: [1.0, size as f64],
                    order: (u64::MAX, Arc::default()),
                })
            }
        };
        Ok(Self { compiled: compiled.clone(), batches })
    }

    pub fn steps_per_epoch(&self) -> Option<u64> {
        self.batches.as_ref().map(|batches| batches.rows.div_ceil(batches.size) as u64)
    }

    /// Moves to the batch of the step that follows `taken` steps. It depends on nothing else, so steps replay exactly.
    pub fn seek(&mut self, taken: u64) {
        let (Some(steps), Some(batches)) = (self.steps_per_epoch(), &mut self.batches) else { return };
        let (epoch, skipped) = (taken / steps, (taken % steps) as usize * batches.size);
        batches.ends = [skipped + 1, batches.rows.min(skipped + batches.size)].map(|end| end as f64);
        if batches.batching.shuffle && batches.order.0 != epoch {
            let seed = xxhash_rust::xxh3::xxh3_64_with_seed(&epoch.to_le_bytes(), batches.batching.seed);
            let mut order: Vec<f64> = (1..=batches.rows).map(|row| row as f64).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut order);
            batches.order = (epoch, Arc::new(order));
        }
    }

    /// The rows of the current batch, counting from 1.
    pub fn batch(&self) -> Option<Vec<usize>> {
        let Batches { ends: [first, last], order: (_, order), .. } = self.batches.as_ref()?;
        Some(
            (*first as usize..=*last as usize).map(|row| order.get(row - 1).map_or(row, |&row| row as usize)).collect(),
        )
    }

    fn on_batch(&self) -> Option<(&Batched, Window<'_>)> {
        self.batches
            .as_ref()
            .map(|batches| (&*batches.objective, Window { ends: batches.ends, order: &batches.order.1 }))
    }

    pub fn value(&self, x: &[f64]) -> f64 {
        self.on_batch().map_or_else(|| self.compiled.value(x), |(objective, window)| objective.value(window, x))
    }

    pub fn gradient(&self, x: &[f64], gradient: &mut [f64]) {
        match self.on_batch() {
            Some((objective, window)) => objective.gradient(window, x, gradient),
            None => drop(self.compiled.gradient(x, gradient)),
        }
    }

    /// The reason, if it cannot be formed.
    pub fn hessian(&self, x: &[f64]) -> Result<Hessian, String> {
        let hessian = self
            .on_batch()
            .map_or_else(|| self.compiled.hessian(x), |(objective, window)| objective.hessian(window, x));
        hessian.ok_or_else(|| "the Hessian is dense and too large to form; `trust` and `lbfgs` do without it".into())
    }

    pub fn cost(&self) -> u64 {
        self.on_batch().map_or_else(|| self.compiled.cost(), |(objective, _)| objective.cost())
    }

    /// Rough bytes that a clone may keep alive.
    pub fn footprint(&self) -> usize {
        self.batches.as_ref().map_or(0, |batches| size_of_val(batches.order.1.as_slice()))
    }
}
