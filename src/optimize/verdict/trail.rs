//! The few past points that verdicts need: the last steps one by one, and marks spaced ever wider before them.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use super::Scales;
use crate::optimize::vector::plus;
use crate::optimize::{Method, Problem};

/// A mark is left each time a method's age grows by this fraction of itself.
const SPACING: u64 = 16;
/// Enough marks to reach back to a sixteenth of the age.
const MOST_MARKS: usize = 48;
/// Enough consecutive points to see a period of 31 twice.
const MOST_RECENT: usize = 64;
/// The most coordinates kept in either list.
const MOST_NUMBERS: usize = 500_000;

/// When a run is looked at for a verdict.
#[derive(Clone, Copy, PartialEq)]
pub enum Judged {
    OnTheWay,
    AtTheEnd,
}

/// A point that the run passed at step `t`.
pub struct Mark {
    pub t: u64,
    pub x: Vec<f64>,
    f: OnceLock<f64>,
}

impl Mark {
    fn new(t: u64, x: &[f64]) -> Arc<Self> {
        Arc::new(Self { t, x: x.to_vec(), f: OnceLock::new() })
    }

    pub fn f(&self, problem: &Problem) -> f64 {
        *self.f.get_or_init(|| problem.objective.value(&self.x))
    }
}

#[derive(Clone)]
pub struct Trail {
    pub(super) origin: Arc<Mark>,
    /// Where the present method took over, and where its first step led.
    pub(super) start: Arc<Mark>,
    pub(super) first: Option<Arc<Mark>>,
    pub(super) marks: VecDeque<Arc<Mark>>,
    pub(super) recent: VecDeque<Arc<Mark>>,
    /// How far each coordinate has been from the origin, at most.
    reach: Arc<Vec<f64>>,
    /// Whether the last steps are needed one by one.
    consecutive: bool,
}

impl Trail {
    pub fn new(x: &[f64]) -> Self {
        let origin = Mark::new(0, x);
        let (marks, recent) = Default::default();
        Self {
            start: origin.clone(),
            origin,
            first: None,
            marks,
            recent,
            reach: Arc::new(vec![0.0; x.len()]),
            consecutive: true,
        }
    }

    /// Begins afresh for another method.
    pub fn restart(&mut self, t: u64, x: &[f64]) {
        self.start = Mark::new(t, x);
        (self.first, self.consecutive) = (None, true);
        self.marks.clear();
        self.recent.clear();
    }

    pub fn rewind(&mut self, t: u64, x: &[f64]) {
        if t <= self.start.t {
            self.restart(t, x);
        }
        self.marks.retain(|mark| mark.t <= t);
        self.recent.retain(|mark| mark.t <= t);
    }

    /// How many points a list may hold.
    fn room(&self, most: usize) -> usize {
        (MOST_NUMBERS / self.origin.x.len().max(1)).clamp(3, most)
    }

    fn next_mark(&self) -> u64 {
        let last = self.marks.back().unwrap_or(&self.start).t;
        last + ((last - self.start.t) / SPACING).max(1)
    }

    /// How far a run at step `t` may stride toward `target` without missing a point that is needed.
    pub fn next_stop(&self, t: u64, target: u64, judged: Judged) -> u64 {
        if t == self.start.t {
            return t + 1;
        }
        let window = if self.consecutive { self.room(MOST_RECENT) as u64 } else { 0 };
        let stop = match judged {
            Judged::OnTheWay => self.next_mark().min(target).saturating_sub(window),
            Judged::AtTheEnd => {
                // By then the early marks would have been dropped.
                let earliest = self.start.t + (target - self.start.t) / SPACING;
                self.next_mark().max(earliest).min(target.saturating_sub(window))
            }
        };
        stop.max(t + 1)
    }

    /// Notes where the method is, and tells whether that left a mark.
    pub fn record(&mut self, t: u64, method: &dyn Method) -> bool {
        if t <= self.recent.back().unwrap_or(&self.start).t {
            return false;
        }
        let mark = Mark::new(t, method.point());
        // Methods that descend or draw batches cannot cycle.
        self.consecutive = !method.descends() && method.steps_per_epoch().is_none();
        if self.recent.back().is_some_and(|last| last.t + 1 != t) {
            self.recent.clear();
        }
        let recent_room = if self.consecutive { self.room(MOST_RECENT) } else { 2 };
        push(&mut self.recent, &mark, recent_room);
        self.first.get_or_insert_with(|| mark.clone());
        let due = t >= self.next_mark();
        if due {
            let room = self.room(MOST_MARKS);
            push(&mut self.marks, &mark, room);
            let reaches = Arc::make_mut(&mut self.reach).iter_mut().zip(mark.x.iter().zip(&self.origin.x));
            reaches.for_each(|(reach, (x, origin))| *reach = reach.max((x - origin).abs()));
        }
        due
    }

    pub fn scales(&self, x: &[f64]) -> Scales {
        Scales::new(x, [&self.origin.x[..], &plus(x, 1.0, &self.reach)])
    }

    /// A mark from about half the method's age ago.
    pub fn earlier(&self, t: u64) -> &Mark {
        let middle = self.start.t.midpoint(t);
        self.marks.iter().find(|mark| mark.t >= middle && mark.t < t).unwrap_or(&self.start)
    }

    /// The least number of steps after which the points have twice come back; 1 if the point has stopped.
    pub(super) fn period(&self) -> Option<usize> {
        let points: Vec<&[f64]> = self.recent.iter().rev().map(|mark| &mark.x[..]).collect();
        let least = self.room(8);
        let now = *points.first().filter(|_| self.consecutive && points.len() >= least)?;
        if points[..least].iter().all(|&x| x == now) {
            return Some(1);
        }
        let repeats = |period: usize| {
            let span = &points[..(2 * period + 1).max(least)];
            let mut swings = false;
            let returns = (0..now.len()).all(|i| {
                let swing = span.iter().map(|x| (x[i] - now[i]).abs()).fold(0.0, f64::max);
                let miss = span.iter().zip(&span[period..]).map(|(a, b)| (a[i] - b[i]).abs()).fold(0.0, f64::max);
                swings |= miss < 1e-9 * swing;
                miss <= 1e-9 * swing.max((now[i] - self.start.x[i]).abs())
            });
            returns && swings
        };
        (2..=(points.len() - 1) / 2).find(|&period| repeats(period))
    }
}

fn push(list: &mut VecDeque<Arc<Mark>>, mark: &Arc<Mark>, room: usize) {
    list.push_back(mark.clone());
    list.drain(..list.len().saturating_sub(room));
}
