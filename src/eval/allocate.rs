//! Keeps the lanes in the first-level cache, with few blocks in use at once.

use rustc_hash::FxHashMap;

use super::tape::{Indexes, Register, Step};

/// Renumbers the blocks so that one is reused once its value is dead, and gives how many are needed.
pub fn allocate(steps: &mut [Step]) -> usize {
    let mut pool = Pool::default();
    pool.assign(steps);
    pool.count as usize
}

#[derive(Default)]
struct Pool {
    assigned: FxHashMap<u32, u32>,
    free: Vec<u32>,
    count: u32,
}

impl Pool {
    fn assign(&mut self, steps: &mut [Step]) {
        // A block that is live on entry belongs to an outer loop, and must outlast every pass through this one.
        let mut last_use = FxHashMap::default();
        for (position, step) in steps.iter_mut().enumerate() {
            let mut note = |block: &mut u32| {
                if !self.assigned.contains_key(block) {
                    last_use.insert(*block, position);
                }
            };
            blocks(step, true, &mut note);
        }
        let mut dying: Vec<(usize, u32)> = last_use.into_iter().map(|(block, position)| (position, block)).collect();
        dying.sort_unstable_by(|a, b| b.cmp(a));
        for (position, step) in steps.iter_mut().enumerate() {
            blocks(step, false, &mut |block| {
                *block = *self.assigned.entry(*block).or_insert_with(|| {
                    self.count += u32::from(self.free.is_empty());
                    self.free.pop().unwrap_or(self.count - 1)
                });
            });
            if let Step::Loop(inner) = step {
                self.assign(&mut inner.body);
            }
            while let Some((_, block)) = dying.pop_if(|(last, _)| *last == position) {
                self.free.extend(self.assigned.remove(&block));
            }
        }
    }
}

/// Visits the blocks that a step reads or writes.
fn blocks(step: &mut Step, nested: bool, visit: &mut dyn FnMut(&mut u32)) {
    fn of(register: &mut Register) -> Option<&mut u32> {
        if let Register::Block(block) = register { Some(block) } else { None }
    }
    fn behind(indexes: &mut Indexes) -> Option<&mut u32> {
        if let Indexes::Block(block) = indexes { Some(block) } else { None }
    }
    match step {
        Step::Apply { .. } | Step::Fetch { .. } | Step::Put { .. } | Step::Load { .. } | Step::Write { .. } => {}
        Step::Push { value, .. } => of(value).into_iter().for_each(visit),
        Step::ApplyLanes { out, operands, .. } => operands.iter_mut().filter_map(of).chain([out]).for_each(visit),
        Step::Combine { out, start, terms } => {
            terms.iter_mut().map(|(_, block)| block).chain(of(start)).chain([out]).for_each(visit)
        }
        Step::Blend { out, factors, old, .. } => factors.iter_mut().filter_map(of).chain([old, out]).for_each(visit),
        Step::Ramp { out, .. } => visit(out),
        Step::LoadLanes { out: block, indexes, .. } | Step::WriteLanes { value: block, indexes, .. } => {
            behind(indexes).into_iter().chain([block]).for_each(visit);
        }
        Step::Collect { term, .. } => visit(term),
        Step::Columns { tables, .. } => tables.iter_mut().map(|(out, _)| out).for_each(visit),
        Step::Sum { weight, terms } => terms.iter_mut().map(|(term, _)| term).chain(weight).for_each(visit),
        Step::Accumulate { total, term, .. } => of(term).into_iter().chain([total]).for_each(visit),
        Step::Loop(inner) => {
            inner.totals.iter_mut().filter_map(|(_, total)| of(total)).for_each(&mut *visit);
            inner.body.iter_mut().filter(|_| nested).for_each(|step| blocks(step, true, visit));
        }
    }
}
