//! Many points tried in floating point, which only nominates them: each is read in high precision before it refutes.

use itertools::Itertools;

use super::{Refutation, Trial};
use crate::calculus::check::claim::Claim;
use crate::calculus::check::sample::{exact_point, scatter, size};
use crate::diagnostic::{Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Signature, Symbol};

/// The most points that are screened, and the operations allowed for them. A false equation fails nearly everywhere,
/// while a false inequality may fail only in one of many wells.
const MAX_POINTS: u64 = 3000;
const MAX_POINTS_FOR_INEQUALITY: u64 = 60_000;
const MAX_OPERATIONS: u64 = 3_000_000;
/// How many are read in high precision: of any kind, of the smallest suspects, and of the worst.
const CONFIRMED: usize = 8;
/// A violation that is a smaller part of the sides is most likely rounding error.
const SUSPECT: f64 = 1e-9;
/// The steps that a compass search tries in each coordinate.
pub const POLLS: usize = 40;

/// A claim compiled for floating point.
pub struct Screen(Formulas);

/// What floating point says of a claim at one point.
#[derive(Clone, Copy)]
pub struct Margin {
    /// Negative where the claim fails.
    pub absolute: f64,
    /// As a part of the size of the sides.
    pub relative: f64,
}

impl Margin {
    pub fn is_suspect(self) -> bool {
        self.relative < -SUSPECT
    }
}

impl Screen {
    pub fn new(claim: &Claim, variables: &[Symbol]) -> Option<Self> {
        let formulas = [claim.left.clone(), claim.right.clone(), claim.given.clone(), claim.margin()?];
        Formulas::new(&formulas, &Signature::scalars(variables.iter().copied())).ok().map(Self)
    }

    /// `None` outside the domain or the assumptions.
    pub fn at(&self, point: &[f64]) -> Option<Margin> {
        let [left, right, given, absolute] = self.0.at(point)[..] else { unreachable!("there are four formulas") };
        let scale = left.abs() + right.abs() + f64::MIN_POSITIVE;
        (given > 0.0 && scale.is_finite() && absolute.is_finite())
            .then(|| Margin { absolute, relative: absolute / scale })
    }

    /// A rough descent from a point with this margin, which costs far less than a minimizer (Kolda, Lewis and Torczon, 2003).
    pub fn compass_search(&self, mut least: f64, mut point: Vec<f64>) -> (f64, Vec<f64>) {
        let mut steps = vec![0.25; point.len()];
        for k in (0..point.len()).cycle().take(POLLS * point.len()) {
            let old = point[k];
            point[k] += steps[k];
            match self.at(&point).filter(|margin| margin.absolute < least) {
                Some(margin) => least = margin.absolute,
                None => (point[k], steps[k]) = (old, -0.6 * steps[k]),
            }
        }
        (least, point)
    }
}

impl Trial<'_> {
    /// Goes on from a search that has exhausted its own points, which are the seeds for these.
    pub fn search_widely(&mut self) -> Result<Option<Refutation>> {
        let is_worthwhile = !self.variables.is_empty() && !self.claim.is_rounded;
        let Some(screen) = is_worthwhile.then(|| Screen::new(&self.claim, &self.variables)).flatten() else {
            return Ok(None);
        };
        let operations = size(&self.claim.left, None).saturating_add(size(&self.claim.right, None));
        let most = if self.claim.test.is_some() { MAX_POINTS_FOR_INEQUALITY } else { MAX_POINTS };
        let tries = (MAX_OPERATIONS / operations).min(most) as usize;
        let points = scatter(&self.inside, tries, |point| !interrupt::requested() && screen.at(point).is_some());
        let points = points.into_iter().filter_map(|point| Some((screen.at(&point)?, point))).collect_vec();

        let suspects = || points.iter().filter(|(margin, _)| margin.is_suspect());
        let extent = |point: &[f64]| point.iter().map(|x| x.abs().max(1e-3).ln().abs()).sum::<f64>();
        let smallest = suspects().k_smallest_by(CONFIRMED, |a, b| extent(&a.1).total_cmp(&extent(&b.1)));
        let worst = suspects().k_smallest_by(CONFIRMED, |a, b| a.0.relative.total_cmp(&b.0.relative));
        let any = points.iter().step_by(1 + points.len() / CONFIRMED);
        self.renew_allowance();
        for (_, point) in smallest.chain(worst).chain(any) {
            if let Some(refutation) = self.confirm(exact_point(&self.variables, point, 0.0), self.is_rough)? {
                return Ok(Some(refutation));
            }
        }
        match self.claim.minimizer.filter(|_| tries > 0) {
            Some(minimizer) => self.descend(minimizer, &screen, &points),
            None => Ok(None),
        }
    }
}
