//! Keeps the lanes in the first-level cache, with few blocks in use at once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::eval::tape::{Blend, BlockId, Indexes, Register, Step};

/// Renumbers the blocks so that one is reused once its value is dead, and gives how many are needed.
pub fn allocate(steps: &mut [Step]) -> usize {
    let mut pool = Pool::default();
    pool.assign(steps);
    pool.count as usize
}

#[derive(Default)]
struct Pool {
    assigned: FxHashMap<BlockId, BlockId>,
    free: Vec<BlockId>,
    count: u32,
}

impl Pool {
    fn assign(&mut self, steps: &mut [Step]) {
        let mut last_uses = self.last_uses(steps);
        for (position, step) in steps.iter_mut().enumerate() {
            visit_blocks(step, &mut |block| *block = self.new_number(*block));
            if let Step::Loop(inner) = step {
                self.assign(&mut inner.body);
            }
            while let Some((_, block)) = last_uses.pop_if(|(last, _)| *last == position) {
                self.free.extend(self.assigned.remove(&block));
            }
        }
    }

    /// The position of each block's last use, latest first. A block that is live on entry belongs to an outer loop,
    /// and must outlast every pass through this one.
    fn last_uses(&self, steps: &mut [Step]) -> Vec<(usize, BlockId)> {
        let mut last_uses = FxHashMap::default();
        for (position, step) in steps.iter_mut().enumerate() {
            visit_nested_blocks(step, &mut |block| _ = last_uses.insert(*block, position));
        }
        let own = last_uses.into_iter().filter(|(block, _)| !self.assigned.contains_key(block));
        own.map(|(block, position)| (position, block)).sorted_unstable().rev().collect()
    }

    fn new_number(&mut self, block: BlockId) -> BlockId {
        *self.assigned.entry(block).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count - 1
            })
        })
    }
}

fn visit_nested_blocks(step: &mut Step, visit: &mut dyn FnMut(&mut BlockId)) {
    visit_blocks(step, visit);
    if let Step::Loop(inner) = step {
        inner.body.iter_mut().for_each(|step| visit_nested_blocks(step, visit));
    }
}

/// Visits the blocks that a step itself reads or writes.
fn visit_blocks(step: &mut Step, visit: &mut dyn FnMut(&mut BlockId)) {
    fn of(register: &mut Register) -> Option<&mut BlockId> {
        if let Register::Block(block) = register { Some(block) } else { None }
    }
    fn behind(indexes: &mut Indexes) -> Option<&mut BlockId> {
        if let Indexes::Block(block) = indexes { Some(block) } else { None }
    }
    match step {
        Step::Apply { .. } | Step::Fetch { .. } | Step::Put { .. } | Step::Load { .. } | Step::Write { .. } => {}
        Step::Push { value, .. } => of(value).into_iter().for_each(visit),
        Step::ApplyLanes { out, operands, .. } => operands.iter_mut().filter_map(of).chain([out]).for_each(visit),
        Step::Combine { out, start, terms } => {
            terms.iter_mut().map(|(_, block)| block).chain(of(start)).chain([out]).for_each(visit)
        }
        Step::Blend { out, blend: Blend { factors, old, .. } } => {
            factors.iter_mut().filter_map(of).chain([old, out]).for_each(visit)
        }
        Step::Ramp { out, .. } => visit(out),
        Step::LoadLanes { out: block, indexes, .. } | Step::WriteLanes { value: block, indexes, .. } => {
            behind(indexes).into_iter().chain([block]).for_each(visit);
        }
        Step::Collect { term, .. } => visit(term),
        Step::Columns { tables, .. } => tables.iter_mut().map(|(out, _)| out).for_each(visit),
        Step::Sum { weight, terms } => terms.iter_mut().map(|(term, _)| term).chain(weight).for_each(visit),
        Step::Accumulate { total, term, .. } => of(term).into_iter().chain([total]).for_each(visit),
        Step::Loop(inner) => inner.totals.iter_mut().filter_map(|(_, total)| of(total)).for_each(visit),
    }
}
