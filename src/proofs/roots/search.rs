//! Branch and prune: every part of a region is shown to hold no root, or exactly one, or is left unsettled.

use std::collections::VecDeque;

use itertools::{Itertools, izip};

use super::newton::Linearized;
use crate::diagnostic::{Result, interrupt, progress};
use crate::expr::Expr;
use crate::interval::{Enclosures, Graph, Interval, Regularity};
use crate::proofs::region::{
    Region, best_cut, centre, clusters, halves, has_shrunk, hull, intersection, is_within, look_at_each, overlap,
};

const LARGEST_ROUND: usize = 128;
pub const MOST_ROOTS: usize = 5000;
/// The memory for boxes, in ranges.
const MOST_RANGES: usize = 2_000_000;
const MOST_CLUSTERS: usize = 200;
const MOST_REPEATS: usize = 8;
/// What each attempt at a proof adds to a box, as a share of its width.
const INFLATIONS: [f64; 6] = [0.1, 0.1, 0.5, 2.0, 8.0, 32.0];
/// A range is not divided below this share of its size.
const FINEST: f64 = 1e-14;

#[derive(Clone)]
pub struct Root {
    pub enclosure: Region,
    /// A box that holds no other root.
    pub zone: Region,
    pub exact: Option<Vec<Expr>>,
}

enum Outcome {
    NoRoot,
    Root(Root),
    Divided([Region; 2]),
    Stuck(Region),
}

pub struct Search {
    graph: Graph,
    pending: VecDeque<Region>,
    stuck: Vec<Region>,
    pub roots: Vec<Root>,
    /// The zones of the roots that Newton's method cannot isolate.
    settled: Vec<Region>,
    pub work: u64,
    boxes: u64,
}

#[derive(Default)]
struct Scratch {
    over: Enclosures,
    centre: Enclosures,
}

impl Search {
    pub fn new(graph: Graph, region: &[Interval]) -> Self {
        let is_open = region.iter().any(|x| !x.is_bounded());
        let confined = is_open.then(|| graph.confine(region, |ranges| ranges.iter().any(|range| !range.contains(0.0))));
        let pending = [confined.flatten().unwrap_or_else(|| region.to_vec())].into();
        Self { graph, pending, stuck: Vec::new(), roots: Vec::new(), settled: Vec::new(), work: 0, boxes: 0 }
    }

    /// Whether more work would change nothing.
    pub fn is_over(&self) -> bool {
        let ranges = self.pending.front().map_or(0, Vec::len) * (self.pending.len() + self.stuck.len());
        self.pending.is_empty() || self.roots.len() >= MOST_ROOTS || ranges > MOST_RANGES
    }

    /// Breadth first, so that what is left at the limit is evenly fine.
    pub fn advance(&mut self, limit: u64) -> Result<()> {
        while !self.is_over() && self.work < limit {
            let round = self.pending.drain(..self.pending.len().min(LARGEST_ROUND)).collect_vec();
            let examine = |scratch: &mut Scratch, region: &Region| {
                let mut work = 0;
                (self.examine(region.clone(), scratch, &mut work).unwrap_or(Outcome::NoRoot), work)
            };
            let outcomes = look_at_each(&round, 4 * self.graph.cost(), examine);
            interrupt::check()?;
            for (outcome, work) in outcomes.into_iter().flatten() {
                (self.work, self.boxes) = (self.work + work, self.boxes + 1);
                match outcome {
                    Outcome::NoRoot => {}
                    Outcome::Root(root) => self.add(root),
                    Outcome::Divided(parts) => self.pending.extend(parts),
                    Outcome::Stuck(region) => self.stuck.push(region),
                }
            }
            progress::report("boxes", self.boxes, None);
        }
        Ok(())
    }

    /// Roots are distinct if their enclosures are, and the same if a box with one root holds both.
    fn add(&mut self, root: Root) {
        self.work += self.roots.len() as u64 / 16;
        let Some(other) = self.roots.iter().find(|other| overlap(&other.enclosure, &root.enclosure)) else {
            return self.roots.push(root);
        };
        let both = hull(&other.enclosure, &root.enclosure);
        let is_same = is_within(&root.enclosure, &other.zone)
            || is_within(&other.enclosure, &root.zone)
            || self.verify(both.clone(), &mut Scratch::default(), &mut 0).is_some();
        if !is_same {
            self.stuck.push(both);
        }
    }

    /// Takes a root whose zone was proved in some other way.
    pub fn settle(&mut self, root: Root) {
        self.stuck.retain(|region| !is_within(region, &root.zone));
        self.pending.retain(|region| !is_within(region, &root.zone));
        self.roots.retain(|other| !is_within(&other.enclosure, &root.zone));
        self.settled.push(root.zone.clone());
        self.add(root);
    }

    /// Where there may be more roots.
    pub fn unsettled(&self) -> Vec<Region> {
        let reach = |x: Interval| if x.is_bounded() { 2.0 * x.width() } else { 0.0 };
        let is_open = |region: &&Region| !self.roots.iter().any(|root| is_within(region, &root.zone));
        let stuck = self.stuck.iter().filter(|region| self.stuck.len() > MOST_ROOTS || is_open(region));
        clusters(stuck.chain(&self.pending).cloned(), reach, MOST_CLUSTERS)
    }

    fn examine(&self, mut region: Region, scratch: &mut Scratch, work: &mut u64) -> Option<Outcome> {
        let (graph, n) = (&self.graph, region.len());
        let (zeros, mut step) = (vec![Interval::ZERO; n], None);
        for _ in 0..MOST_REPEATS {
            let before = region.clone();
            *work += 2 * graph.cost() + 10;
            graph.enclose(&region, &mut scratch.over);
            (graph.regularity(&scratch.over) != Regularity::Empty).then_some(())?;
            graph.narrow(&mut scratch.over, &zeros, &mut region)?;
            (!self.settled.iter().any(|zone| is_within(&region, zone))).then_some(())?;
            if has_shrunk(&before, &region, 0.5) {
                step = None;
                continue;
            }
            step = self.linearize(&region, scratch, work);
            if let Some(step) = &step {
                step.narrow(&mut region)?;
                if step.is_contraction()
                    && let Some(root) = self.verify(region.clone(), scratch, work)
                {
                    return Some(Outcome::Root(root));
                }
            }
            if !has_shrunk(&before, &region, 0.3) {
                break;
            }
        }
        let is_fine = |x: &Interval| x.is_bounded() && x.width() <= FINEST * x.magnitude() + 1e-100;
        if region.iter().all(is_fine) || step.is_some() && self.is_lost_in_rounding(scratch) {
            return Some(self.verify(region.clone(), scratch, work).map_or(Outcome::Stuck(region), Outcome::Root));
        }
        if !self.graph.range(&scratch.over, 0).is_bounded() && self.overflows_throughout(&region, scratch, work) {
            return Some(Outcome::Stuck(region));
        }
        // Each equation's smears are taken relative to their sum (Trombettoni and others, 2011).
        let mut scores = vec![0.0; n];
        for row in step.iter().flat_map(|step| &step.jacobian) {
            let smears = izip!(row, &region).map(|(slope, x)| slope.magnitude() * x.width());
            let total = smears.clone().sum::<f64>().max(f64::MIN_POSITIVE);
            scores.iter_mut().zip(smears).for_each(|(score, smear)| *score += smear / total);
        }
        let has_scores = step.is_some() && scores.iter().all(|score| score.is_finite());
        let score = |j: usize| {
            if is_fine(&region[j]) {
                -1.0
            } else if has_scores {
                scores[j]
            } else {
                region[j].width()
            }
        };
        Some(
            best_cut(&region, score)
                .map_or(Outcome::Stuck(region.clone()), |(j, at)| Outcome::Divided(halves(&region, j, at))),
        )
    }

    /// Whether the ranges over the box are hardly wider than at its centre, so that dividing it would show nothing.
    fn is_lost_in_rounding(&self, Scratch { over, centre }: &Scratch) -> bool {
        (0..self.graph.output_count())
            .map(|k| [over, centre].map(|at| self.graph.range(at, k).width()))
            .all(|[whole, at_centre]| whole.is_finite() && whole <= 4.0 * at_centre)
    }

    /// Whether single points at both ends and between give the whole line, as `inf - inf` does. The parts of such a box
    /// would crowd out those that can be settled.
    fn overflows_throughout(
        &self,
        region: &[Interval],
        Scratch { centre: at, .. }: &mut Scratch,
        work: &mut u64,
    ) -> bool {
        let places: [fn(Interval) -> f64; 3] = [centre, |x| x.low, |x| x.high];
        places.into_iter().all(|place| {
            *work += self.graph.cost();
            self.graph.enclose(
                &region.iter().map(|&x| Interval::point(place(x).clamp(f64::MIN, f64::MAX))).collect_vec(),
                at,
            );
            let ranges = (0..self.graph.output_count()).map(|k| self.graph.range(at, k)).collect_vec();
            ranges.iter().all(|range| range.contains(0.0) && !range.is_bounded())
        })
    }

    fn linearize(&self, region: &[Interval], scratch: &mut Scratch, work: &mut u64) -> Option<Linearized> {
        let n = region.len() as u64;
        *work += (2 + n.div_ceil(2)) * self.graph.cost() + n * n * n + 30;
        self.graph.enclose(region, &mut scratch.over);
        Linearized::new(&self.graph, region, &mut scratch.over, &mut scratch.centre)
    }

    /// Krawczyk's test on a box around this one, with Rump's inflation, so that a root on its face is proved too.
    fn verify(&self, mut zone: Region, scratch: &mut Scratch, work: &mut u64) -> Option<Root> {
        for share in INFLATIONS {
            let margin = |x: &Interval| share * x.width() + 4.0 * f64::EPSILON * x.magnitude() + 1e-280;
            zone = zone.iter().map(|x| *x + Interval::around(0.0, margin(x))).collect();
            let step = self.linearize(&zone, scratch, work)?;
            let mut enclosure = step.image(&zone);
            if !izip!(&enclosure, &zone).all(|(inner, outer)| outer.low < inner.low && inner.high < outer.high) {
                zone = Some(hull(&zone, &enclosure)).filter(|_| step.is_contraction())?;
                continue;
            }
            for _ in 0..2 * MOST_REPEATS {
                let image = self.linearize(&enclosure, scratch, work)?.image(&enclosure);
                let narrower = intersection(&enclosure, &image)?;
                let before = std::mem::replace(&mut enclosure, narrower);
                if !has_shrunk(&before, &enclosure, 0.1) {
                    break;
                }
            }
            return Some(Root { enclosure, zone, exact: None });
        }
        None
    }
}
