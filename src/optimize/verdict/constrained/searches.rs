//! Where derivatives cannot tell: the lowest feasible point on each face of a box around the candidate.

use itertools::{Itertools, izip};

use super::Examined;
use crate::optimize::Bounds;
use crate::optimize::nlp::{Nlp, Point, QuadraticModel, Restricted, interior};
use crate::optimize::vector::{add, plus, scattered, times, zip};

/// Up to this many variables every face is searched. Past it, the box is searched from a few points within.
const MOST_FACED: usize = 20;
const STARTS: usize = 4;
/// Half widths of boxes, as shares of a long move: the first, and those in which a fall is confirmed.
const FIRST: f64 = 0.01;
const SMALLER: [f64; 3] = [1e-3, 1e-4, 1e-5];
/// Those in which a level face is looked into. A coordinate that is all but 0 has a very short long move.
const LARGER: [f64; 5] = [0.1, 1.0, 30.0, 1e3, 1e6];
/// A slope that is slight beside the objective's own, and still clear of the solver's tolerance.
const TILT: f64 = 1e-7;
/// Out of a cusp, the crossing is a high power of the width away.
const BISECTIONS: usize = 200;

pub(super) enum Outcome {
    Lower {
        point: Vec<f64>,
        also_rises: bool,
    },
    Higher,
    Level,
    /// Level without end to one side and higher to the other, as on an asymptote.
    LevelOneWay,
    /// With too many variables to know more.
    NoLower,
}

#[derive(Clone, PartialEq)]
enum Height {
    Lower(Vec<f64>),
    Level,
    Higher,
    /// No feasible point was found.
    Unknown,
}

pub(super) struct Searches<'a>(&'a Examined<'a>);

impl<'a> Searches<'a> {
    pub fn around(examined: &'a Examined<'a>) -> Self {
        Self(examined)
    }

    /// A lower point, where one is known to exist.
    pub fn way_down(&self) -> Option<Vec<f64>> {
        [LARGER[0], FIRST].into_iter().chain(SMALLER).find_map(|radius| self.heights(radius).find_map(Height::lower))
    }

    /// Whether a solution of a convex quadratic program is the only one: it then stays put when the objective is tilted
    /// slightly, either way (Mangasarian, 1979).
    pub fn is_unique(&self) -> Option<bool> {
        let Examined { form, kkt, sizes, .. } = self.0;
        let (point, hessian) = (&kkt.point, form.hessian(&kkt.point.x, 1.0, &kkt.y));
        let unit = kkt.residuals(form.structure(), &hessian, sizes).unit;
        let tilt = zip(&scattered(form.own, 0), sizes, |v, size| TILT * unit * v / size);
        let shift = |share: f64| {
            let mut centre = point.clone();
            add(&mut centre.g, share, &tilt);
            let (structure, bounds, hessian) = (form.structure(), self.box_of(LARGER[0]), hessian.clone());
            let model = QuadraticModel { structure, bounds, centre, hessian };
            let end = interior::solve(&model, point.x.clone(), sizes.clone()).solution?.point.x;
            Some((0..form.own).map(|j| (end[j] - point.x[j]).abs() / sizes[j]).fold(0.0, f64::max))
        };
        for sign in [1.0, -1.0] {
            // Across a short level stretch, it moves as far for a slighter tilt.
            let moved = shift(sign)?;
            if moved > SMALLER[0] || moved > 1e-9 && shift(sign / 8.0)? > moved / 2.0 {
                return Some(false);
            }
        }
        Some(true)
    }

    pub fn outcome(&self) -> Outcome {
        let mut heights = self.heights(FIRST).collect_vec();
        if let Some(point) = heights.iter().cloned().find_map(Height::lower) {
            // A small basin has lower points beyond it, but none in a box within it.
            let within = SMALLER
                .into_iter()
                .map(|radius| self.heights(radius).take_while_inclusive(|h| h.clone().lower().is_none()).collect_vec());
            let mut unfallen = within.filter(|heights| !matches!(heights.last(), Some(Height::Lower(_))));
            let is_basin = |within: &Vec<Height>| {
                let has_risen =
                    |(outer, inner): (&Height, &Height)| !matches!(outer, Height::Lower(_)) || *inner == Height::Higher;
                !within.contains(&Height::Level) && heights.iter().zip(within).all(has_risen)
            };
            match unfallen.next().filter(is_basin) {
                Some(within) => heights = within,
                None => return Outcome::Lower { point, also_rises: heights.contains(&Height::Higher) },
            }
        }
        if self.0.form.own > MOST_FACED {
            return Outcome::NoLower;
        }
        let level = heights.iter().positions(|height| *height == Height::Level).collect_vec();
        for &face in &level {
            let beyond = LARGER.into_iter().map(|radius| self.on_face(face, radius));
            let beyond =
                beyond.take_while_inclusive(|height| matches!(height, Height::Level | Height::Unknown)).collect_vec();
            if let Some(Height::Lower(point)) = beyond.last().cloned() {
                return Outcome::Lower { point, also_rises: false };
            } else if beyond.iter().all(|height| *height == Height::Level)
                && LARGER.iter().any(|&radius| self.on_face(face ^ 1, radius) == Height::Higher)
            {
                return Outcome::LevelOneWay;
            }
        }
        if level.is_empty() { Outcome::Higher } else { Outcome::Level }
    }

    /// For a point that is not known to be stationary.
    pub fn rises_at_every_scale(&self) -> bool {
        let rises = |radius: f64| self.heights(radius).all(|height| matches!(height, Height::Higher | Height::Unknown));
        self.0.form.own <= MOST_FACED && [SMALLER[0], SMALLER[2]].into_iter().all(rises)
    }

    fn heights(&self, radius: f64) -> impl Iterator<Item = Height> {
        let own = self.0.form.own;
        (0..if own <= MOST_FACED { 2 * own } else { STARTS }).map(move |face| self.on_face(face, radius))
    }

    fn box_of(&self, radius: f64) -> Bounds {
        let Examined { form, kkt, sizes, .. } = self.0;
        let mut bounds = form.bounds().clone();
        for (j, (x, size)) in kkt.point.x.iter().zip(sizes).enumerate().take(form.own) {
            drop(bounds.restrict(j, x - radius * size, x + radius * size, String::new));
        }
        bounds
    }

    /// Faces `2j` and `2j + 1` are the two across coordinate `j`.
    fn on_face(&self, face: usize, radius: f64) -> Height {
        let Examined { form, kkt, sizes, .. } = self.0;
        let (x, widths, sign) = (&kkt.point.x, times(radius, sizes), if face.is_multiple_of(2) { 1.0 } else { -1.0 });
        let mut bounds = self.box_of(radius);
        if form.own <= MOST_FACED {
            let (j, (lower, upper)) = (face / 2, bounds.of(face / 2));
            let side = if sign > 0.0 { upper } else { lower };
            if (side - x[j]).abs() < 0.01 * widths[j] || bounds.restrict(j, side, side, String::new).is_err() {
                return Height::Unknown;
            }
        }
        let mut start = plus(
            &x[..form.own],
            sign / 2.0,
            &zip(&scattered(form.own, face as u64 / 2), &widths, |v, width| v * width),
        );
        bounds.project(&mut start);
        let crossing = self.crossings(&bounds).into_iter().min_by(|a, b| a.f.total_cmp(&b.f)).map(|point| {
            let noise = 4.0 * (self.noise(&kkt.point, &kkt.y) + self.noise(&point, &kkt.y));
            match point.f - kkt.point.f {
                rise if rise < -noise => Height::Lower(point.x[..form.own].to_vec()),
                rise if rise > noise => Height::Higher,
                _ => Height::Level,
            }
        });
        let end = interior::solve(&Restricted { nlp: *form, bounds }, form.lift(&start), widths);
        if !end.last.is_feasible(form.structure()) {
            return crossing.unwrap_or(Height::Unknown);
        }
        let noise = 4.0 * (self.noise(&kkt.point, &kkt.y) + self.noise(&end.last, &end.y));
        // The least value on the face may be below the one found, by the duality gap.
        let gap: f64 = izip!(&end.y, &end.last.c).map(|(y, c)| (y * c).abs()).sum();
        let span: f64 = izip!(&end.last.g, sizes).map(|(slope, size)| (slope * radius * size).abs()).sum();
        match end.last.f - kkt.point.f {
            rise if rise < -noise => Height::Lower(end.last.x[..form.own].to_vec()),
            _ if let Some(lower @ Height::Lower(_)) = crossing => lower,
            rise if rise > noise + 2.0 * gap + if end.solution.is_some() { 0.0 } else { TILT * span } => Height::Higher,
            _ => Height::Level,
        }
    }

    /// The feasible points that bisection finds along the axes of a face. It needs no derivatives, and so follows each
    /// branch of a constraint out of a cusp, where Newton's method finds one or none.
    fn crossings(&self, face: &Bounds) -> Vec<Point> {
        let Examined { form, kkt, .. } = self.0;
        if form.own > MOST_FACED {
            return Vec::new();
        }
        let mut centre = kkt.point.x[..form.own].to_vec();
        face.project(&mut centre);
        let rows = |x: &[f64]| form.values(&form.lift(x)).1;
        let at_centre = rows(&centre);
        let violations = form.structure().violations(&at_centre).collect_vec();
        let Some(worst) = violations.into_iter().position_max_by(f64::total_cmp) else { return Vec::new() };
        let crossing = |(j, mut far): (usize, f64)| {
            let (mut x, mut near) = (centre.clone(), centre[j]);
            let mut has_crossed = |at: f64| {
                x[j] = at;
                rows(&x)[worst] * at_centre[worst].signum() <= 0.0
            };
            has_crossed(far).then_some(())?;
            for _ in 0..BISECTIONS {
                let middle = near.midpoint(far);
                if middle == near || middle == far {
                    break;
                }
                *if has_crossed(middle) { &mut far } else { &mut near } = middle;
            }
            x[j] = far;
            Some(form.at(form.lift(&x))).filter(|point| point.f.is_finite() && point.is_feasible(form.structure()))
        };
        let ends = (0..form.own).flat_map(|j| [(j, face.of(j).0), (j, face.of(j).1)]);
        ends.filter_map(crossing).collect()
    }

    /// The change in f that rounding the formula, the point and the constraints could explain.
    fn noise(&self, point: &Point, y: &[f64]) -> f64 {
        let form = self.0.form;
        let of_point = izip!(&point.x, &point.g).map(|(x, slope)| (f64::EPSILON * x * slope).abs());
        let of_rows = izip!(y, form.structure().violations(&point.c), point.magnitudes(form.structure()));
        let of_rows = of_rows.map(|(y, violation, size)| y.abs() * (violation + f64::EPSILON * size));
        let nearby: f64 = izip!(&point.g, &self.0.sizes).map(|(slope, size)| (slope * size).abs()).sum();
        let floor = 1e-30 * self.0.candidate.variation_over_a_long_move().min(nearby.max(1.0));
        [form.rounding(&point.x), f64::EPSILON * point.f.abs(), floor]
            .into_iter()
            .chain(of_point)
            .chain(of_rows)
            .filter(|error| error.is_finite())
            .sum()
    }
}

impl Height {
    fn lower(self) -> Option<Vec<f64>> {
        if let Self::Lower(point) = self { Some(point) } else { None }
    }
}
