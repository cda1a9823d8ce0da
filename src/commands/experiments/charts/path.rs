//! `plot path` and `plot step`: iterates and arrows on a function's curve or contours.

use itertools::Itertools;
use rayon::prelude::*;

use super::function::{contours, curve_minima, height_name, mark};
use super::landmarks::{Landmark, minima_below, separation};
use super::landscape::Landscape;
use super::view::or_over;
use super::{View, drawn_steps, is_wild, legend_name};
use crate::diagnostic::Result;
use crate::fail;
use crate::optimize::vector::{norm, plus};
use crate::optimize::{Arrow, Problem, Run};
use crate::output::figure::{
    Axis, Figure, Ink, Marker, Panel, Point, Range, Scale, Series, Style, extent, sorted_finite,
};
use crate::workspace::experiments::Comparison;

/// Width over height of a panel on the page.
const ASPECT: f64 = 1.4;
const MOST_PARABOLAS: usize = 5;

struct Trail<'a> {
    run: &'a Run,
    steps: Vec<u64>,
    points: Vec<Vec<f64>>,
    wild: bool,
}

impl<'a> Trail<'a> {
    fn of(run: &'a Run) -> Result<Self> {
        let (steps, mut points) = (drawn_steps(run, run.t()), Vec::new());
        run.visit(steps.iter().copied(), |_, method| {
            points.push(method.point().to_vec());
            Ok(())
        })?;
        let problem = run.problem();
        let wild = is_wild(run, problem.sense.shown(problem.objective.value(&points[0])));
        Ok(Self { run, steps, points, wild })
    }
}

pub fn path(Comparison { function, entrants, .. }: &Comparison, view: &View) -> Result<Figure> {
    let trails: Vec<Trail> = entrants.par_iter().map(|entrant| Trail::of(entrant.median())).collect::<Result<_>>()?;
    let problem = trails[0].run.problem();
    let start = &trails[0].points[0];
    let tame_ends =
        trails.iter().filter(|trail| !trail.wild).map(|trail| (problem.sense.shown(trail.run.f()), trail.run.point()));
    let best = tame_ends.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&start[..], |(_, point)| point);
    let mut landmarks = trails.iter().filter_map(|trail| Landmark::reached_by(trail.run)).collect_vec();
    if landmarks.is_empty() {
        landmarks = minima_below(problem, [best.to_vec()]);
    }

    let shown = worth_showing(&trails, &landmarks);
    let (landscape, mut panel, minima) = ground(function, problem, best, &shown, view, false)?;
    if view.parabolas {
        panel.series.extend(parabolas(&trails[0], &panel.x)?);
    }
    for (index, (entrant, trail)) in entrants.iter().zip(&trails).enumerate() {
        let mut points = trail.points.iter().map(|point| landscape.place(point)).collect_vec();
        if trail.wild {
            // Once it has left for good, its leaps across the picture would only hide the rest.
            let [x, y] = [&panel.x, &panel.y].map(|axis| axis.range.unwrap_or([f64::MIN, f64::MAX]));
            let last_seen = points.iter().rposition(|p| (x[0]..=x[1]).contains(&p[0]) && (y[0]..=y[1]).contains(&p[1]));
            points.truncate(last_seen.map_or(0, |last| last + 2));
        }
        let steps = trail.steps[..points.len()].to_vec();
        panel
            .series
            .push(Series { steps, ..Series::new(legend_name(entrant), Ink::Series(index), Style::Path, points) });
    }
    panel.series.push(Series::marker("start", Marker::Ring, vec![landscape.place(start)]));
    mark(&mut panel, &landscape, &[landmarks, minima].concat());
    Ok(Figure::new(format!("{} on {function}", if trails.len() > 1 { "Paths" } else { "Path" }), vec![panel]))
}

/// The iterates and landmarks that the picture should hold, leaving out far excursions.
fn worth_showing<'a>(trails: &'a [Trail], landmarks: &'a [Landmark]) -> Vec<&'a [f64]> {
    let start = &trails[0].points[0];
    let distance = |point: &[f64]| separation(point, start);
    let journeys = sorted_finite(trails.iter().filter(|trail| !trail.wild).map(|trail| distance(trail.run.point())));
    let first_steps = sorted_finite(trails.iter().filter_map(|trail| trail.points.get(1)).map(|point| distance(point)));
    let usual = journeys.get(journeys.len().saturating_sub(1) / 2).copied();
    let first_step = first_steps.first().copied().filter(|_| landmarks.is_empty());
    let own = usual.unwrap_or(0.0).max(first_step.unwrap_or(0.0)).max(norm(start));
    let near = landmarks.iter().map(|landmark| &landmark.point[..]).filter(|point| {
        distance(point) <= 20.0 * own || own == 0.0 || trails.iter().any(|trail| trail.run.point() == *point)
    });
    let reach = near.clone().map(distance).fold(own, f64::max);
    let iterates = trails.iter().flat_map(|trail| {
        let allowed = reach
            * if !trail.wild {
                4.0
            } else if usual.is_none() {
                3.0
            } else {
                1.0
            };
        trail.points.iter().map(Vec::as_slice).filter(move |point| distance(point) <= allowed)
    });
    iterates.chain(near).collect()
}

/// The curve or contours around the `shown` points, with the minima in view. Past two variables they lie on a
/// plane through `centre`: that of the two variables that `over` names, or else the one nearest to the points.
fn ground<'a>(
    function: &str,
    problem: &'a Problem,
    centre: &[f64],
    shown: &[&[f64]],
    view: &View,
    true_angles: bool,
) -> Result<(Landscape<'a>, Panel, Vec<Landmark>)> {
    let coordinate = |name: &str| (0..problem.dimension()).find(|&i| problem.objective.name(i) == name);
    let named = view.ranges.iter().filter_map(|over| coordinate(over.name.as_ref()?)).collect_vec();
    let (landscape, shares) = match problem.dimension() {
        1 | 2 => (Landscape::whole(problem), None),
        _ if named.len() == 2 => (Landscape::along(problem, &named, centre), None),
        _ => {
            let sample = shown.iter().copied().step_by(shown.len().div_ceil(60)).collect_vec();
            let (landscape, shares) = Landscape::principal(problem, centre, &sample);
            (landscape, Some(shares))
        }
    };
    let places = shown.iter().map(|point| landscape.place(point)).collect_vec();
    let spans = [0, 1].map(|i| extent(places.iter().map(|place| place[i])).unwrap_or_default());
    let x = view.axis(0, &landscape.names[0], Scale::Linear)?;
    let Some(y_name) = landscape.names.get(1) else {
        let x = or_over(&x, x.scale.widen(spans[0], 0.3));
        let curve = landscape.curve(&x)?;
        let [low, high] = curve.heights.unwrap_or(spans[1]);
        let room = 0.8 * (spans[1][1] - spans[1][0]).max(0.1 * (high - low));
        let heights = [low.max(spans[1][0] - room), high.min(spans[1][1] + room)];
        let heights = if x.range == Some(x.scale.widen(spans[0], 0.3)) { heights } else { [low, high] };
        let y = view.axis(1, height_name(function), Scale::Linear)?;
        let y = or_over(&y, Scale::Linear.widen(heights, if view.parabolas { 0.15 } else { 0.06 }));
        let minima = curve_minima(&landscape, &curve.points);
        return Ok((landscape, Panel::new(x, y, vec![Series::new("", Ink::Muted, Style::Line, curve.points)]), minima));
    };
    let ranges = framed(spans, true_angles);
    let mut axes = [or_over(&x, ranges[0]), or_over(&view.axis(1, y_name, Scale::Linear)?, ranges[1])];
    for (axis, share) in axes.iter_mut().zip(shares.into_iter().flatten()) {
        axis.label += &format!(" ({:.1}% of the path's spread)", 100.0 * share);
    }
    let (panel, minima) = contours(&landscape, function, axes)?;
    Ok((landscape, Panel { true_angles, ..panel }, minima))
}

/// Ranges with a margin around the spans, on one scale unless the variables clearly have different ones.
fn framed(spans: [Range; 2], true_angles: bool) -> [Range; 2] {
    let widths = spans.map(|[low, high]| high - low);
    let [low, high] = Scale::Linear.widen(spans[usize::from(widths[1] > widths[0])], 0.0);
    let common = (widths[0] / ASPECT).max(widths[1]).max((high - low) / ASPECT);
    [(0, ASPECT), (1, 1.0)].map(|(i, aspect)| {
        let apart = !true_angles && widths[i] > 0.0 && widths[i] < common / 40.0 && norm(&spans[i]) < common / 10.0;
        let half = 0.64 * if apart { 3.0 * widths[i] } else { aspect * common };
        let centre = spans[i][0].midpoint(spans[i][1]);
        [centre - half, centre + half]
    })
}

/// The second-order Taylor polynomials at the first iterates, whose vertices are Newton's steps.
fn parabolas(trail: &Trail, x: &Axis) -> Result<Vec<Series>> {
    let problem = trail.run.problem();
    if problem.dimension() != 1 {
        fail!("parabolas need a function of one variable");
    }
    let range @ [low, high] = x.range.unwrap_or_default();
    let moves = trail.points.iter().tuple_windows().zip(&trail.steps);
    let visible = moves.take(MOST_PARABOLAS).filter(|((from, to), _)| separation(from, to) > 0.01 * (high - low));
    let series = visible.flat_map(|((from, to), &step)| {
        let ((f, slope), mut curvature) = (problem.slope(from), [0.0]);
        problem.objective.hessian_times(from, &[1.0], &mut curvature);
        let on_parabola = |at: f64| -> Point {
            let h = at - from[0];
            [at, problem.sense.shown(f + slope[0] * h + curvature[0] * h * h / 2.0)]
        };
        let parabola = x.scale.spread(range, 200).into_iter().map(on_parabola).collect_vec();
        let ink = Ink::Series(1 + step as usize);
        let riser = vec![on_parabola(to[0]), [to[0], problem.sense.shown(problem.objective.value(to))]];
        let parts = [
            Series::new(format!("parabola at step {step}"), ink, Style::Guide, parabola),
            Series::new("", ink, Style::Dots, vec![riser[0]]),
            Series::new("", ink, Style::Bars, riser),
        ];
        parts.map(|part| Series { steps: vec![step + 1; part.points.len()], ..part })
    });
    Ok(series.collect())
}

/// The last step: its parts head to tail, their sum, and the direction of steepest descent.
pub fn step(Comparison { function, entrants, .. }: &Comparison, view: &View) -> Result<Figure> {
    let [entrant] = &entrants[..] else { fail!("`plot step` shows one run, and the last result is a comparison") };
    let run = entrant.median();
    let (before, problem) = (run.before_last_step()?, run.problem());
    let (from, to) = (before.point(), run.point());
    let mut arrows = before.account().arrows;
    arrows.retain(|arrow| arrow.from.iter().chain(&arrow.to).all(|coordinate| coordinate.is_finite()));
    if !arrows.iter().any(|arrow| arrow.from == from && separation(&arrow.to, to) <= 1e-9 * separation(from, to)) {
        arrows.push(Arrow { label: "the step".into(), from: from.to_vec(), to: to.to_vec() });
    }
    let gradient = problem.slope(from).1;
    let downhill = plus(from, -separation(from, to) / norm(&gradient).max(f64::MIN_POSITIVE), &gradient);
    let ends = arrows.iter().flat_map(|arrow| [&arrow.from[..], &arrow.to[..]]).chain([&downhill[..]]).collect_vec();

    let (landscape, mut panel, minima) = ground(function, problem, to, &ends, view, true)?;
    if problem.dimension() > 1 {
        let label = problem.sense.pick("direction of −∇f", "direction of ∇f");
        panel.series.push(Series::new(
            label,
            Ink::Text,
            Style::Guide,
            vec![landscape.place(from), landscape.place(&downhill)],
        ));
    }
    for (index, arrow) in arrows.iter().enumerate() {
        let style = if arrow.from == arrow.to { Style::Marker(Marker::Diamond) } else { Style::Arrow };
        let ink = Ink::Series(if index + 1 == arrows.len() { 0 } else { index + 1 });
        let mut ends = [&arrow.from, &arrow.to].map(|point| landscape.place(point));
        if problem.dimension() == 1 && index + 1 < arrows.len() {
            // On a curve the parts run level, so that their lengths can be compared.
            ends = ends.map(|[x, _]| [x, landscape.place(from)[1]]);
        }
        panel.series.push(Series::new(&arrow.label, ink, style, ends.to_vec()));
    }
    panel.series.push(Series::marker(format!("point {}", run.t() - 1), Marker::Ring, vec![landscape.place(from)]));
    mark(&mut panel, &landscape, &minima);
    Ok(Figure::new(format!("Step {} of {} on {function}", run.t(), before.label()), vec![panel]))
}
