//! Best-first branch and bound (Moore and Skelboe). Boxes are examined in rounds, with the cutoff fixed during each, so the
//! result does not depend on the number of threads.
//!
//! Whatever point is taken for the best, no feasible point is below [`Search::lower_bound`].

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use itertools::Itertools;

use super::bound::{Bounder, Findings, Open, Scratch};
use super::model::Model;
use crate::diagnostic::{interrupt, progress};
use crate::interval::{Enclosures, Interval};
use crate::proofs::region::{Region, best_cut, clusters, halves, is_within, look_at_each};

const LARGEST_ROUND: usize = 256;
/// The memory for boxes, in ranges of 16 bytes. Each box takes about 4 beside its own.
const MOST_RANGES: usize = 16_000_000;
/// Values within this share of the best are ties.
pub const TIE: f64 = 1e-10;
/// Minimizers are told apart down to this share of their size.
const RESOLUTION: f64 = 1e-3;
const MOST_CLUSTERS: usize = 100;
/// The work for the floor under the terms in one variable.
const FLOOR_WORK: u64 = 50_000;

/// A local search from a start: a feasible point, with its value.
pub type Descent<'a> = &'a dyn Fn(&[f64]) -> Option<(f64, Vec<f64>)>;

pub struct Search {
    pub bounder: Bounder,
    open: BinaryHeap<Queued>,
    /// The least bound of the boxes that were set aside.
    floor: f64,
    /// Boxes that need no search, with their bounds.
    excluded: Vec<(Region, f64)>,
    pub best: Option<(f64, Vec<f64>)>,
    pub boxes: u64,
    pub work: u64,
    /// The count of boxes at which a local search is next due.
    next_descent: u64,
    is_best_polished: bool,
}

/// With its serial number, so that ties go to the oldest.
struct Queued(Open, u64);

impl Ord for Queued {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.lower.total_cmp(&self.0.lower).then(other.1.cmp(&self.1))
    }
}

impl PartialOrd for Queued {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Queued {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1
    }
}

impl Eq for Queued {}

impl Search {
    /// `None` if the formulas cannot be enclosed.
    pub fn new(model: Model) -> Option<Self> {
        let (bounder, open) = (Bounder::new(model)?, BinaryHeap::new());
        let mut search = Self {
            bounder,
            open,
            floor: f64::INFINITY,
            excluded: Vec::new(),
            best: None,
            boxes: 0,
            work: 0,
            next_descent: 32,
            is_best_polished: true,
        };
        search.begin();
        Some(search)
    }

    fn begin(&mut self) {
        self.open.clear();
        self.floor = f64::INFINITY;
        let mut found = self.findings();
        let region = self.bounder.model.region.clone();
        let open = self.bounder.examine(region, f64::NEG_INFINITY, &mut Scratch::default(), &mut found);
        self.keep(open, found);
    }

    fn findings(&self) -> Findings {
        let best = self.best_value();
        Findings { cutoff: best + TIE * best.abs().max(f64::MIN_POSITIVE), lowest: None, work: 0 }
    }

    fn keep(&mut self, open: impl IntoIterator<Item = Open>, found: Findings) {
        self.work += found.work;
        if let Some((value, x)) = found.lowest {
            self.is_best_polished &= !self.offer(value, x);
        }
        for open in open {
            self.boxes += 1;
            match self.excluded.iter().find(|(zone, _)| is_within(&open.region, zone)) {
                Some(&(_, lower)) => self.floor = self.floor.min(lower),
                None => self.open.push(Queued(open, self.boxes)),
            }
        }
    }

    /// Takes a feasible point if it is the best so far, and says so.
    pub fn offer(&mut self, value: f64, x: Vec<f64>) -> bool {
        let is_best = value < self.best_value();
        if is_best {
            self.best = Some((value, x));
        }
        is_best
    }

    /// The same, if it can be shown to be feasible.
    pub fn try_point(&mut self, x: Vec<f64>) {
        if let Some(value) = self.bounder.value_at(&x, &mut Enclosures::default()) {
            self.offer(value, x);
        }
    }

    pub fn best_value(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.0)
    }

    pub fn lower_bound(&self) -> f64 {
        self.open.peek().map_or(f64::INFINITY, |top| top.0.lower).min(self.floor).min(self.best_value())
    }

    /// Of the box with the least bound, unless that is unbounded.
    pub fn lowest_centre(&self) -> Option<Vec<f64>> {
        self.open.peek()?.0.region.iter().map(|x| x.is_bounded().then(|| x.middle())).collect()
    }

    /// Leaves out a box in which the objective is known to be at least `lower`.
    pub fn exclude(&mut self, zone: Region, lower: f64) {
        self.open.retain(|open| !is_within(&open.0.region, &zone));
        self.floor = self.floor.min(lower);
        self.excluded.push((zone, lower));
    }

    pub fn is_full(&self) -> bool {
        self.open.len() * (self.bounder.model.variables.len() + 4) > MOST_RANGES
    }

    /// Goes on until no box is below the `goal` for the best value, or the work done reaches the limit.
    pub fn advance(&mut self, goal: impl Fn(f64) -> f64, limit: u64, descend: Option<Descent>) {
        let mut confined_at = (0, f64::NAN);
        while self.work < limit && !self.is_full() {
            let level = goal(self.best_value());
            if self.open.peek().is_none_or(|top| top.0.lower >= level) {
                break;
            }
            if self.boxes >= confined_at.0 && self.best_value() != confined_at.1 {
                confined_at = (self.boxes * 8 + 64, self.best_value());
                self.confine(level);
            }
            if let Some(descend) = descend.filter(|_| self.boxes >= self.next_descent) {
                self.next_descent = 3 * self.boxes;
                self.polish(descend);
            }
            let size = (self.boxes as usize / 16).clamp(1, LARGEST_ROUND);
            let mut round = Vec::new();
            while round.len() < size && self.open.peek().is_some_and(|top| top.0.lower < level) {
                round.extend(self.open.pop());
            }
            if round.is_empty() || !self.divide(round) {
                break;
            }
            progress::report("boxes", self.boxes, None);
        }
    }

    /// A local search from a new best point. Under constraints, where centres are seldom feasible, from the lowest box.
    fn polish(&mut self, descend: Descent) {
        let start = match &self.best {
            Some((_, x)) if !self.is_best_polished => Some(x.clone()),
            _ if self.bounder.model.rows.is_empty() => None,
            _ => self.lowest_centre(),
        };
        if let Some((value, x)) = start.and_then(|start| descend(&start)) {
            self.offer(value, x);
        }
        self.is_best_polished = true;
    }

    /// Starts again within a bounded region, if the formula's growth shows that nothing outside it matters.
    fn confine(&mut self, level: f64) {
        let model = &self.bounder.model;
        if model.region.iter().all(|x| x.is_bounded()) || !level.is_finite() {
            return;
        }
        let cutoff = self.findings().cutoff.min(f64::MAX);
        let within = |bounder: &Bounder, level: f64| {
            let wanted = bounder.wanted(level);
            bounder.graph.confine(&model.region, |ranges| {
                ranges.iter().zip(&wanted).any(|(range, &wanted)| range.meet(wanted).is_none())
            })
        };
        let floor = |part: Model| {
            Self::new(part).map_or(f64::NEG_INFINITY, |mut search| {
                search.advance(|best| best - 1.0 - 0.1 * best.abs().min(f64::MAX), FLOOR_WORK, None);
                search.lower_bound()
            })
        };
        let floored = (model.variables.len() > 1).then(|| Bounder::new(model.with_floors(floor))).flatten();
        let bounder = floored.as_ref().unwrap_or(&self.bounder);
        let by_cutoff = within(bounder, cutoff).map(|region| (region, cutoff));
        if let Some((region, outside)) = by_cutoff.or_else(|| Some((within(bounder, level)?, level))) {
            self.bounder.model.region = region;
            self.begin();
            self.floor = self.floor.min(outside);
        }
    }

    /// Replaces each box by what is left of its halves. On Ctrl-C it puts them back, and says no.
    fn divide(&mut self, round: Vec<Queued>) -> bool {
        let (bounder, cutoff) = (&self.bounder, self.findings().cutoff);
        let examine = |scratch: &mut Scratch, Queued(open, _): &Queued| {
            let mut found = Findings { cutoff, lowest: None, work: 1 };
            let parts = open.cut.into_iter().flat_map(|(j, at)| halves(&open.region, j, at));
            (parts.filter_map(|part| bounder.examine(part, open.lower, scratch, &mut found)).collect_vec(), found)
        };
        let results = look_at_each(&round, 8 * bounder.graph.cost(), examine);
        let Some(results) = results.filter(|_| !interrupt::requested()) else {
            self.open.extend(round);
            return false;
        };
        self.floor = round
            .iter()
            .filter(|whole| whole.0.cut.is_none())
            .fold(self.floor, |floor, whole| floor.min(whole.0.lower));
        results.into_iter().for_each(|(open, found)| self.keep(open, found));
        true
    }

    /// Small boxes, apart from one another, around the points that tie with the best. `None` if that takes more work.
    pub fn isolate(&mut self, work: u64) -> Option<Vec<Region>> {
        let reach = |x: Interval| RESOLUTION * x.magnitude().max(1.0);
        let (limit, mut small) = (self.work + work, Vec::new());
        let is_done = loop {
            let (cutoff, mut round) = (self.findings().cutoff, Vec::new());
            while round.len() < LARGEST_ROUND / 8
                && let Some(Queued(mut open, serial)) = self.open.pop().filter(|top| top.0.lower <= cutoff)
            {
                let excess = |x: &Interval| if x.is_bounded() { x.width() / reach(*x) } else { f64::INFINITY };
                let is_small = open.region.iter().all(|x| excess(x) <= 1.0);
                open.cut = best_cut(&open.region, |j| excess(&open.region[j]));
                if is_small || open.cut.is_none() { &mut small } else { &mut round }.push(Queued(open, serial));
            }
            if round.is_empty() {
                break true;
            } else if !self.divide(round) || self.work > limit {
                break false;
            }
        };
        let cutoff = self.findings().cutoff;
        let kept = small.iter().filter(|open| is_done && open.0.lower <= cutoff).map(|open| open.0.region.clone());
        let found = clusters(kept, reach, MOST_CLUSTERS);
        self.open.extend(small);
        (is_done && found.len() < MOST_CLUSTERS).then_some(found)
    }
}
