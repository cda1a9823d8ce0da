//! The objective as a step sees it: on all the rows, or on that step's batch.

use std::sync::Arc;

use super::nonsmooth::ProximalMap;
use super::{Batching, Plan, Work};
use crate::diagnostic::{Error, Result};
use crate::optimize::compiled::{Batched, Window};
use crate::optimize::objective::Hessian;
use crate::optimize::{Compiled, Objective, Problem};

#[derive(Clone)]
pub struct Oracle {
    /// Without its nonsmooth terms, if the rule leaves those to `prox`.
    pub compiled: Arc<Compiled>,
    projection: Option<Arc<ProximalMap>>,
    proximal: Option<Arc<ProximalMap>>,
    batches: Option<Batches>,
}

#[derive(Clone)]
struct Batches {
    objective: Arc<Batched>,
    batching: Batching,
    rows: usize,
    size: usize,
    /// The first and last positions of the batch, counting from 1.
    ends: [f64; 2],
    /// The order of the rows in this epoch, if they are shuffled.
    epoch: Option<u64>,
    order: Arc<Vec<f64>>,
    extended: Option<Extended>,
}

/// The epoch in which rows last arrived.
#[derive(Clone)]
struct Extended {
    /// The steps that had been taken, and the rows of this epoch that they had used.
    taken: u64,
    used: usize,
    epoch: u64,
    order: Arc<Vec<f64>>,
}

impl Batches {
    /// The epoch of the step that follows `taken` steps, and how many of its rows come before that step's.
    fn place(&self, taken: u64) -> (u64, usize) {
        let steps_for = |rows: usize| rows.div_ceil(self.size) as u64;
        let (first, since) = match &self.extended {
            None => (0, taken),
            Some(extended) => {
                let since = taken.saturating_sub(extended.taken);
                match since.checked_sub(steps_for(self.rows - extended.used)) {
                    None => return (extended.epoch, extended.used + since as usize * self.size),
                    Some(since) => (extended.epoch + 1, since),
                }
            }
        };
        (first + since / steps_for(self.rows), (since % steps_for(self.rows)) as usize * self.size)
    }

    /// An order for an epoch, which begins with the `used` rows of an `earlier` order of the first rows.
    fn shuffled(&self, epoch: u64, earlier: &[f64], used: usize) -> Arc<Vec<f64>> {
        let seed = xxhash_rust::xxh3::xxh3_64_with_seed(&epoch.to_le_bytes(), self.batching.seed);
        let mut order: Vec<f64> = (0..self.rows).map(|i| earlier.get(i).copied().unwrap_or(i as f64 + 1.0)).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut order[used..]);
        Arc::new(order)
    }
}

impl Oracle {
    pub fn new(whole: &Arc<Compiled>, problem: &Problem, plan: &Plan, batching: Batching) -> Result<Self> {
        let projection =
            plan.has(|work| matches!(work, Work::Projection(_))).then(|| ProximalMap::projection(whole, problem));
        let split = plan.has(|work| matches!(work, Work::Proximal(..))).then(|| ProximalMap::of_kinks(whole, problem));
        let (proximal, smooth) = split.transpose()?.unzip();
        let compiled = smooth.as_ref().unwrap_or(whole);
        let (projection, proximal) = (projection.transpose()?.map(Arc::new), proximal.map(Arc::new));
        if problem.form().is_some() && projection.is_none() && proximal.is_none() {
            let error = Error::new("this rule keeps to bounds, but not to other constraints");
            return Err(error.hint("use `projected`, `interior` or `sqp`, or end a rule with `theta = project(theta)`"));
        }
        let mut oracle = Self { compiled: compiled.clone(), projection, proximal, batches: None };
        let Some(size) = batching.size else { return Ok(oracle) };
        let all = compiled.rows().ok_or_else(|| {
            Error::new("this optimizer takes batches of rows, but the function has no sum or mean over data")
                .hint("write the loss as `mean(d, ...)`, or use an optimizer without `batch`, such as `gd`")
        })?;
        if size < all.count {
            let (rows, objective) = (all.count, Arc::new(Batched::new(compiled, all, size, batching.shuffle)?));
            let (ends, epoch, order, extended) = Default::default();
            oracle.batches = Some(Batches { objective, batching, rows, size, ends, epoch, order, extended });
            oracle.seek(0);
        }
        Ok(oracle)
    }

    pub fn steps_per_epoch(&self) -> Option<u64> {
        self.batches.as_ref().map(|batches| batches.rows.div_ceil(batches.size) as u64)
    }

    /// Moves to the batch of the step that follows `taken` steps. It depends on nothing else, so steps replay exactly.
    pub fn seek(&mut self, taken: u64) {
        let Some(batches) = &mut self.batches else { return };
        let (epoch, skipped) = batches.place(taken);
        batches.ends = [skipped + 1, batches.rows.min(skipped + batches.size)].map(|end| end as f64);
        if batches.batching.shuffle && batches.epoch != Some(epoch) {
            let extended = batches.extended.as_ref().filter(|extended| extended.epoch == epoch);
            let order = extended.map_or_else(|| batches.shuffled(epoch, &[], 0), |extended| extended.order.clone());
            (batches.epoch, batches.order) = (Some(epoch), order);
        }
    }

    /// Goes on with the epoch that `earlier`, which had fewer rows, was in after `taken` steps, at least one.
    pub fn resume(&mut self, earlier: &Self, taken: u64) {
        let Some(batches) = &mut self.batches else { return };
        let mut last = earlier.clone();
        last.seek(taken - 1);
        let (epoch, used, order) = match &last.batches {
            // Rows may have arrived since the last step too, and were not in its batch.
            Some(Batches { extended: Some(again), .. }) if again.taken == taken => {
                (again.epoch, again.used, &again.order[..])
            }
            Some(old) => (old.place(taken - 1).0, old.ends[1] as usize, &old.order[..]),
            None => (taken - 1, earlier.compiled.rows().map_or(0, |rows| rows.count), &[][..]),
        };
        let used = used.min(batches.rows);
        let order = if batches.batching.shuffle { batches.shuffled(epoch, order, used) } else { Arc::default() };
        (batches.extended, batches.epoch) = (Some(Extended { taken, epoch, used, order }), None);
    }

    /// The passes over the rows after `taken` steps, if the epochs have not all been of one length.
    pub fn epochs(&self, taken: u64) -> Option<f64> {
        let batches = self.batches.as_ref().filter(|batches| batches.extended.is_some())?;
        let (epoch, used) = batches.place(taken);
        Some(epoch as f64 + used as f64 / batches.rows as f64)
    }

    /// The rows of the current batch, counting from 1.
    pub fn batch(&self) -> Option<Vec<usize>> {
        let Batches { ends: [first, last], order, .. } = self.batches.as_ref()?;
        let row = |position: usize| order.get(position - 1).map_or(position, |&row| row as usize);
        Some((*first as usize..=*last as usize).map(row).collect())
    }

    fn on_batch(&self) -> Option<(&Batched, Window<'_>)> {
        let Batches { objective, ends, order, .. } = self.batches.as_ref()?;
        Some((objective, Window { ends: *ends, order }))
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
        let hessian = match self.on_batch() {
            Some((objective, window)) => objective.hessian(window, x),
            None => self.compiled.hessian(x),
        };
        hessian.ok_or_else(|| "the Hessian is dense and too large to form; `trust` and `lbfgs` do without it".into())
    }

    pub fn project(&self, x: &[f64]) -> Result<Vec<f64>, String> {
        self.projection.as_ref().map_or_else(|| Err("the rule itself has no `project`".into()), |map| map.at(x, 1.0))
    }

    pub fn prox(&self, x: &[f64], rate: f64) -> Result<Vec<f64>, String> {
        self.proximal.as_ref().map_or_else(|| Err("the rule itself has no `prox`".into()), |map| map.at(x, rate))
    }

    pub fn cost(&self) -> u64 {
        let maps = self.projection.iter().chain(&self.proximal).map(|map| map.cost()).sum::<u64>();
        maps + self.on_batch().map_or_else(|| self.compiled.cost(), |(objective, _)| objective.cost())
    }

    /// Rough bytes that a clone may keep alive.
    pub fn footprint(&self) -> usize {
        self.batches.as_ref().map_or(0, |batches| size_of_val(batches.order.as_slice()))
    }
}
