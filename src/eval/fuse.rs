//! Fewer steps for the same arithmetic, since each costs a pass over the lanes and the time to decode it.

use rustc_hash::FxHashMap;

use super::Op;
use super::op::Fused;
use super::tape::{Register, Step};

/// A longer list in one step would keep too many blocks alive.
const LONGEST_LIST: usize = 32;
/// The scalar register that holds 1.
const ONE: u32 = 1;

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
                // Of two products, the one with a scalar factor leaves the other free for a blend.
                let is_weighted = |side: usize| {
                    product(operands[side])
                        .is_some_and(|inner| inner.operands.iter().any(|r| matches!(r, Register::Scalar(_))))
                };
                let first = usize::from(is_weighted(1) || !is_weighted(0));
                if let Some((fused, Pending { operands: [a, b], positions, .. }, other)) =
                    fusion(first).or_else(|| fusion(1 - first))
                {
                    (*op, *operands) = (Op::Fused(fused), [a, b, other]);
                    positions.into_iter().for_each(|position| folded[position] = true);
                } else if used_once(*out) {
                    let (operands, inner) = match (*op, product(operands[0])) {
                        (Op::Sqrt, Some(product)) => (product.operands, product.positions[0]),
                        (Op::Sqrt, None) => ([operands[0], Register::Scalar(ONE)], position),
                        _ => ([operands[0], operands[1]], position),
                    };
                    pending.insert(Register::Block(*out), Pending { op: *op, operands, positions: [position, inner] });
                }
            }
            Step::Sum { weight, terms } => {
                let term = &mut terms[0].0;
                if let Some(Pending { operands: [Register::Block(a), Register::Block(b)], positions, .. }) =
                    product(Register::Block(*term))
                {
                    (*term, *weight, folded[positions[0]]) = (a, Some(b), true);
                }
            }
            _ => {}
        }
    }
    chain(steps, &mut folded, &used_once);
    blend(steps, &mut folded, &used_once);
    let mut folded = folded.into_iter();
    steps.retain(|_| folded.next() == Some(false));
    steps.dedup_by(merge);
}

/// Turns multiply-adds that feed one another, as in a linear model, into one step.
fn chain(steps: &mut [Step], folded: &mut [bool], used_once: impl Fn(u32) -> bool) {
    // For the last result of each chain: its position, where the chain starts, and its terms.
    let mut open = FxHashMap::default();
    for (position, step) in steps.iter_mut().enumerate() {
        let Some((out, weight, block, before)) = weighted_sum(step) else { continue };
        let (previous, start, mut terms) = open.remove(&before).unwrap_or((position, before, Vec::new()));
        terms.push((weight, block));
        if previous != position {
            (folded[previous], *step) = (true, Step::Combine { out, start, terms: terms.clone() });
        }
        if used_once(out) && terms.len() < LONGEST_LIST {
            open.insert(Register::Block(out), (position, start, terms));
        }
    }
}

/// Folds a product, perhaps with a scalar weight, into the multiply-add that it is added by.
fn blend(steps: &mut [Step], folded: &mut [bool], used_once: impl Fn(u32) -> bool) {
    let mut products = FxHashMap::default();
    for (position, step) in steps.iter_mut().enumerate() {
        match *step {
            _ if folded[position] => {}
            Step::ApplyLanes { op: Op::Mul, out, operands: [a, b, _] } if used_once(out) => {
                products.insert(Register::Block(out), (position, ONE, [a, b]));
            }
            Step::ApplyLanes { op: Op::Fused(Fused::MulMul), out, operands: [a, b, Register::Scalar(weight)] }
                if used_once(out) =>
            {
                products.insert(Register::Block(out), (position, weight, [a, b]));
            }
            _ => {
                let Some((out, decay, old, new)) = weighted_sum(step) else { continue };
                let Some(&(product, weight, factors)) = products.get(&new) else { continue };
                (folded[product], *step) = (true, Step::Blend { out, weights: [weight, decay], factors, old });
            }
        }
    }
}

/// The parts of `out = scalar*block + other`.
fn weighted_sum(step: &Step) -> Option<(u32, u32, u32, Register)> {
    use Register::{Block, Scalar};
    match *step {
        Step::ApplyLanes {
            op: Op::Fused(Fused::MulAdd),
            out,
            operands: [Scalar(weight), Block(block), other] | [Block(block), Scalar(weight), other],
        } => Some((out, weight, block, other)),
        _ => None,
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

/// Adds `next` to the list of the step before it, if they are alike.
fn merge(next: &mut Step, before: &mut Step) -> bool {
    let (list, more) = match (before, next) {
        (Step::Fetch { slice: a, moves }, Step::Fetch { slice: b, moves: more }) if a == b => (moves, more),
        (Step::Put { add, slice: a, moves }, Step::Put { add: also, slice: b, moves: more })
            if (*add, *a) == (*also, *b) =>
        {
            (moves, more)
        }
        (Step::Columns { first: a, length, tables }, Step::Columns { first: b, length: same, tables: more })
            if (*a, *length) == (*b, *same) =>
        {
            (tables, more)
        }
        (Step::Sum { weight, terms }, Step::Sum { weight: other, terms: more }) => {
            // Either factor of a lone product can be the one that the next shares.
            if let (Some(factor), [(term, _)]) = (weight.as_mut(), &mut terms[..])
                && [Some(more[0].0), *other].contains(&Some(*term))
            {
                std::mem::swap(factor, term);
            }
            if let Some(factor) = other.as_mut().filter(|_| Some(more[0].0) == *weight) {
                std::mem::swap(factor, &mut more[0].0);
            }
            if weight != other {
                return false;
            }
            (terms, more)
        }
        _ => return false,
    };
    let has_room = list.len() < LONGEST_LIST;
    if has_room {
        list.append(more);
    }
    has_room
}
