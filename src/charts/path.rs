//! `plot path`: iterates on a function's curve or contours.

use std::any::Any;

use itertools::Itertools;
use rayon::prelude::*;

use super::base::BasePlot;
use super::stationary::{StationaryPoint, local_minima, separation};
use super::{View, drawn_steps, feasible, is_diverging, legend_name, roots, sections};
use crate::diagnostic::Result;
use crate::fail;
use crate::optimize::methods::golden;
use crate::optimize::vector::norm;
use crate::optimize::{Run, Status};
use crate::output::figure::{Axis, Figure, Ink, Marker, Point, Series, Style, sorted_finite};
use crate::root_finding::RootFinder;
use crate::workspace::experiments::Comparison;

const MOST_PARABOLAS: usize = 5;

struct Trajectory<'a> {
    run: &'a Run,
    steps: Vec<u64>,
    points: Vec<Vec<f64>>,
    diverges: bool,
}

impl<'a> Trajectory<'a> {
    fn of(run: &'a Run) -> Result<Self> {
        let (steps, mut points) = (drawn_steps(run, run.t()), Vec::new());
        run.visit(steps.iter().copied(), |_, method| {
            points.push(method.point().to_vec());
            Ok(())
        })?;
        let problem = run.problem();
        let diverges = is_diverging(run, problem.sense.shown(problem.objective.value(&points[0])));
        Ok(Self { run, steps, points, diverges })
    }

    fn series(&self, label: String, ink: Ink, base: &BasePlot) -> Series {
        let mut points = self.points.iter().map(|point| base.slice.place(point)).collect_vec();
        if self.diverges {
            // Once it has left for good, its leaps across the picture would only hide the rest.
            let last_seen = points.iter().rposition(|&point| base.panel.holds(point));
            points.truncate(last_seen.map_or(0, |last| last + 2));
        }
        Series { steps: self.steps[..points.len()].to_vec(), ..Series::new(label, ink, Style::Path, points) }
    }
}

pub fn path(Comparison { function, entrants, .. }: &Comparison, view: &View) -> Result<Figure> {
    let first = entrants[0].median();
    let seeks_a_root = first.method().seeks_a_root();
    if seeks_a_root && first.point().len() == 1 {
        return roots::construction(function, first, 0, view);
    }
    if entrants.len() == 1 && golden::RECIPE.made(first.method()) {
        return sections::sections(function, first, view);
    }
    let paths: Vec<Trajectory> =
        entrants.par_iter().map(|entrant| Trajectory::of(entrant.median())).collect::<Result<_>>()?;
    let problem = paths[0].run.problem();
    let start = &paths[0].points[0];
    let stable_ends =
        paths.iter().filter(|path| !path.diverges).map(|path| (problem.sense.shown(path.run.f()), path.run.point()));
    let best = stable_ends.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&start[..], |(_, point)| point);
    let mut stationary = paths.iter().filter_map(|path| StationaryPoint::reached_by(path.run)).collect_vec();
    if stationary.is_empty() && !seeks_a_root {
        stationary = local_minima(problem, [best.to_vec()]);
    }

    let outline =
        problem.form().map(|_| feasible::outline(problem, best, 4.0 * separation(best, start).max(norm(best))));
    let mut shown = worth_showing(&paths, &stationary);
    shown.extend(outline.iter().flatten().map(Vec::as_slice));
    let mut base = BasePlot::around(function, problem, best, &shown, view, view.framing())?;
    base.draw_constraints()?;
    if let Some(finder) = (first.method() as &dyn Any).downcast_ref::<RootFinder>().filter(|_| problem.dimension() == 2)
    {
        feasible::draw(&finder.equations.as_constraints()?, &mut base.panel)?;
    }
    if view.parabolas {
        base.panel.series.extend(parabolas(&paths[0], &base.panel.x)?);
    }
    for (index, (entrant, path)) in entrants.iter().zip(&paths).enumerate() {
        base.panel.series.push(path.series(legend_name(entrant), Ink::Series(index), &base));
    }
    if view.gradients {
        base.draw_gradients(best)?;
    }
    base.panel.series.push(Series::marker("start", Marker::Ring, vec![base.slice.place(start)]));
    if seeks_a_root {
        // The contours are those of the length of the values, whose minima need not be roots.
        base.minima.clear();
        let root = (first.status() == Status::Root).then(|| vec![base.slice.place(first.point())]);
        base.panel.series.extend(root.map(|root| Series::marker("root", Marker::Star, root)));
    }
    let title = format!("{} on {function}", if paths.len() > 1 { "Paths" } else { "Path" });
    Ok(Figure::new(title, vec![base.marked(stationary)]))
}

/// The iterates and stationary points that the picture should hold, leaving out far excursions.
fn worth_showing<'a>(paths: &'a [Trajectory], stationary: &'a [StationaryPoint]) -> Vec<&'a [f64]> {
    let start = &paths[0].points[0];
    let distance = |point: &[f64]| separation(point, start);
    let distances = sorted_finite(paths.iter().filter(|path| !path.diverges).map(|path| distance(path.run.point())));
    let first_steps = sorted_finite(paths.iter().filter_map(|path| path.points.get(1)).map(|point| distance(point)));
    let usual = distances.get(distances.len().saturating_sub(1) / 2).copied();
    let first_step = first_steps.first().copied().filter(|_| stationary.is_empty());
    let scale = usual.unwrap_or(0.0).max(first_step.unwrap_or(0.0)).max(norm(start));
    let near = stationary.iter().map(|found| &found.point[..]).filter(|point| {
        distance(point) <= 20.0 * scale || scale == 0.0 || paths.iter().any(|path| path.run.point() == *point)
    });
    let reach = near.clone().map(distance).fold(scale, f64::max);
    let iterates = paths.iter().flat_map(|path| {
        let allowed = match (path.diverges, usual) {
            (false, _) => 4.0 * reach,
            // If every run diverges, the picture is there to show how they leave.
            (true, None) => 3.0 * reach,
            (true, Some(_)) => reach,
        };
        path.points.iter().map(Vec::as_slice).filter(move |point| distance(point) <= allowed)
    });
    iterates.chain(near).collect()
}

/// The second-order Taylor polynomials at the first iterates, whose vertices are Newton's steps.
fn parabolas(path: &Trajectory, x: &Axis) -> Result<Vec<Series>> {
    let problem = path.run.problem();
    if problem.dimension() != 1 {
        fail!("parabolas need a function of one variable");
    }
    let range @ [low, high] = x.range.unwrap_or_default();
    let moves = path.points.iter().tuple_windows().zip(&path.steps);
    let visible = moves.take(MOST_PARABOLAS).filter(|((from, to), _)| separation(from, to) > 0.01 * (high - low));
    let series = visible.flat_map(|((from, to), &step)| {
        let ((f, slope), mut curvature) = (problem.value_and_gradient(from), [0.0]);
        problem.objective.hessian_times(from, &[1.0], &mut curvature);
        let on_parabola = |at: f64| -> Point {
            let h = at - from[0];
            [at, problem.sense.shown(f + slope[0] * h + curvature[0] * h * h / 2.0)]
        };
        let parabola = x.scale.spread(range, 200).into_iter().map(on_parabola).collect_vec();
        let ink = Ink::Series(1 + step as usize);
        let error_bar = vec![on_parabola(to[0]), [to[0], problem.sense.shown(problem.objective.value(to))]];
        let parts = [
            Series::new(format!("parabola at step {step}"), ink, Style::Guide, parabola),
            Series::new("", ink, Style::Dots, vec![error_bar[0]]),
            Series::new("", ink, Style::Bars, error_bar),
        ];
        parts.map(|part| Series { steps: vec![step + 1; part.points.len()], ..part })
    });
    Ok(series.collect())
}
