//! Sums over the lanes, as eight running sums that are added up in an order that is always the same.

use std::hint::black_box;

use super::lanes::keep_groups_apart;
use super::registers::Registers;
use super::registers::{GROUP, Group};
use crate::eval::tape::BlockId;

/// Adds `terms`, each times its weight if there are weights, into eight running sums.
#[inline(always)]
fn accumulate(running: &mut Group, terms: &[f64], weights: Option<&[f64]>) {
    #[inline(always)]
    fn dot<'a>(mut sums: Group, groups: &[Group], weights: impl Iterator<Item = &'a Group>) -> Group {
        for (group, weight) in groups.iter().zip(weights) {
            for lane in 0..GROUP {
                sums[lane] += group[lane] * weight[lane];
            }
            keep_groups_apart();
        }
        sums
    }
    let (groups, rest) = terms.as_chunks::<GROUP>();
    *running = match weights {
        None => dot(*running, groups, std::iter::repeat(&[1.0; GROUP])),
        Some(weights) => dot(*running, groups, weights.as_chunks::<GROUP>().0.iter()),
    };
    keep_groups_apart();
    for (lane, (sum, term)) in running.iter_mut().zip(rest).enumerate() {
        *sum += term * weights.map_or(1.0, |weights| weights[groups.len() * GROUP + lane]);
    }
}

/// Adds each term to its running sums.
#[inline(always)]
pub fn sum_each(registers: &Registers, weight: Option<BlockId>, terms: &[(BlockId, usize)], width: usize) {
    #[inline(always)]
    fn at_width(registers: &Registers, weight: Option<BlockId>, terms: &[(BlockId, usize)], width: usize) {
        let weights = weight.map(|weight| registers.read(weight, width));
        for &(term, total) in terms {
            let term = registers.used(term, width);
            registers.with_sums(
                total,
                #[inline(always)]
                |sums| accumulate(sums, term, weights),
            );
        }
    }
    // With a width that is known to the compiler, the usual batches need no inner loop.
    match (width, weight) {
        (16, Some(_)) => at_width(registers, weight, terms, 16),
        (32, Some(_)) => at_width(registers, weight, terms, 32),
        (64, Some(_)) => at_width(registers, weight, terms, 64),
        _ => at_width(registers, weight, terms, width),
    }
}

#[inline(always)]
pub fn total(sums: &Group) -> f64 {
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

#[inline(always)]
pub fn sum(terms: &[f64]) -> f64 {
    let mut sums = Group::default();
    accumulate(&mut sums, terms, None);
    // Seeing the pairs that `total` adds, the compiler would make the loop above only two lanes wide.
    total(black_box(&sums))
}
