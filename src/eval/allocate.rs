//! Keeps the lanes in the first-level cache: fewer passes over them, and few blocks in use at once.

use rustc_hash::FxHashMap;

use super::Op;
use super::op::Fused;
use super::tape::{Indexes, Register, Step};

/// A longer chain of multiply-adds would keep too many blocks alive.
const LONGEST_CHAIN: usize = 32;
/// The scalar register that holds 1.
const ONE: Register = Register::Scalar(1);

/// A step that may yet be folded into its only user.
#[derive(Clone, Copy)]
struct Pending {
    op: Op,
    operands: [Register; 2],
    /// Its place among the steps, and that of a product under a root.
    positions: [usize; 2],
}

/// Folds operations whose results are used once into the steps that use them.
pub fn fuse(steps: &mut Vec<Step>, used_once: impl Fn(u32) -> bool) {
    let mut pending: FxHashMap<Register, Pending> = FxHashMap::default();
    let mut folded = vec![false; steps.len()];
    for (position, step) in steps.iter_mut().enumerate() {
        let product = |block: Register| pending.get(&block).copied().filter(|inner| inner.op == Op::Mul);
        match step {
            Step::ApplyLanes { op, out, operands } => {
                let fusion = |side: usize| {
                    let inner = *pending.get(&operands[side])?;
                    Some((fused(inner.op, *op, side)?, inner, operands[1 - side]))
                };
                if let Some((fused, Pending { operands: [a, b], positions, .. }, other)) =
                    fusion(1).or_else(|| fusion(0))
                {
                    (*op, *operands) = (Op::Fused(fused), [a, b, other]);
                    positions.into_iter().for_each(|position| folded[position] = true);
                } else if used_once(*out) {
                    let (operands, inner) = match (*op, product(operands[0])) {
                        (Op::Sqrt, Some(product)) => (product.operands, product.positions[0]),
                        (Op::Sqrt, None) => ([operands[0], ONE], position),
                        _ => ([operands[0], operands[1]], position),
                    };
                    pending.insert(Register::Block(*out), Pending { op: *op, operands, positions: [position, inner] });
                }
            }
            Step::Sum { term, weight, .. } => {
                if let Some(Pending { operands: [Register::Block(a), Register::Block(b)], positions, .. }) =
                    product(Register::Block(*term))
                {
                    (*term, *weight, folded[positions[0]]) = (a, Some(b), true);
                }
            }
            _ => {}
        }
    }
    chain(steps, &mut folded, used_once);
    let mut folded = folded.into_iter();
    steps.retain(|_| folded.next() == Some(false));
}

/// Turns multiply-adds that feed one another, as in a linear model, into one step.
fn chain(steps: &mut [Step], folded: &mut [bool], used_once: impl Fn(u32) -> bool) {
    // For the last result of each chain: its position, where the chain starts, and its terms.
    let mut open = FxHashMap::default();
    for (position, step) in steps.iter_mut().enumerate() {
        let Step::ApplyLanes { op: Op::Fused(Fused::MulAdd), out, operands: [a, b, before] } = *step else { continue };
        let ((Register::Scalar(weight), Register::Block(block)) | (Register::Block(block), Register::Scalar(weight))) =
            (a, b)
        else {
            continue;
        };
        let (previous, start, mut terms) = open.remove(&before).unwrap_or((position, before, Vec::new()));
        terms.push((weight, block));
        if previous != position {
            (folded[previous], *step) = (true, Step::Combine { out, start, terms: terms.clone() });
        }
        if used_once(out) && terms.len() < LONGEST_CHAIN {
            open.insert(Register::Block(out), (position, start, terms));
        }
    }
}

/// `outer` with the result of `inner` as its first or second operand.
fn fused(inner: Op, outer: Op, side: usize) -> Option<Fused> {
    Some(match (inner, outer, side) {
        (Op::Add, Op::Add, _) => Fused::AddAdd,
        (Op::Mul, Op::Add, _) => Fused::MulAdd,
        (Op::Mul, Op::Sub, 0) => Fused::MulSub,
        (Op::Mul, Op::Sub, _) => Fused::SubMul,
        (Op::Mul, Op::Mul, _) => Fused::MulMul,
        (Op::Div, Op::Add, _) => Fused::DivAdd,
        (Op::Div, Op::Sub, 1) => Fused::SubDiv,
        (Op::Sqrt, Op::Add, _) => Fused::MulRootAdd,
        _ => return None,
    })
}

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
        Step::Ramp { out, .. } => visit(out),
        Step::LoadLanes { out: block, indexes, .. } | Step::WriteLanes { value: block, indexes, .. } => {
            behind(indexes).into_iter().chain([block]).for_each(visit);
        }
        Step::Collect { term, .. } => visit(term),
        Step::Sum { term, weight, .. } => weight.iter_mut().chain([term]).for_each(visit),
        Step::Accumulate { total, term, .. } => of(term).into_iter().chain([total]).for_each(visit),
        Step::Loop(inner) => {
            inner.totals.iter_mut().filter_map(|(_, total)| of(total)).for_each(&mut *visit);
            inner.body.iter_mut().filter(|_| nested).for_each(|step| blocks(step, true, visit));
        }
    }
}
