//! `plot step`: the parts of the last step head to tail, their sum, and the direction of steepest descent.

use itertools::Itertools;

use super::base::{BasePlot, Framing};
use super::stationary::separation;
use super::{View, roots};
use crate::diagnostic::Result;
use crate::fail;
use crate::optimize::Arrow;
use crate::optimize::vector::{norm, plus};
use crate::output::figure::{Figure, Ink, Marker, Series, Style};
use crate::workspace::experiments::Comparison;

pub fn step(Comparison { function, entrants, .. }: &Comparison, view: &View) -> Result<Figure> {
    let [entrant] = &entrants[..] else { fail!("`plot step` shows one run, and the last result is a comparison") };
    let run = entrant.median();
    let (before, problem) = (run.before_last_step()?, run.problem());
    if before.seeks_a_root() && problem.dimension() == 1 {
        return roots::construction(function, run, run.t() - 1, view);
    }
    let (from, to) = (before.point(), run.point());
    let mut arrows = before.explanation().arrows;
    arrows.retain(|arrow| arrow.from.iter().chain(&arrow.to).all(|coordinate| coordinate.is_finite()));
    if !arrows.iter().any(|arrow| arrow.from == from && separation(&arrow.to, to) <= 1e-9 * separation(from, to)) {
        arrows.push(Arrow { label: "the step".into(), from: from.to_vec(), to: to.to_vec() });
    }
    let gradient = problem.value_and_gradient(from).1;
    let downhill = plus(from, -separation(from, to) / norm(&gradient).max(f64::MIN_POSITIVE), &gradient);
    let ends = arrows.iter().flat_map(|arrow| [&arrow.from[..], &arrow.to[..]]).chain([&downhill[..]]).collect_vec();

    let mut base = BasePlot::around(function, problem, to, &ends, view, Framing::TrueAngles)?;
    base.draw_constraints()?;
    base.minima.retain(|_| !before.seeks_a_root());
    let BasePlot { slice, panel, .. } = &mut base;
    if problem.dimension() > 1 && !before.seeks_a_root() {
        let label = problem.sense.pick("direction of −∇f", "direction of ∇f");
        let line = vec![slice.place(from), slice.place(&downhill)];
        panel.series.push(Series::new(label, Ink::Text, Style::Guide, line));
    }
    for (index, arrow) in arrows.iter().enumerate() {
        let style = if arrow.from == arrow.to { Style::Marker(Marker::Diamond) } else { Style::Arrow };
        let ink = Ink::Series(if index + 1 == arrows.len() { 0 } else { index + 1 });
        let mut ends = [&arrow.from, &arrow.to].map(|point| slice.place(point));
        if problem.dimension() == 1 && index + 1 < arrows.len() {
            // On a curve the parts run level, so that their lengths can be compared.
            ends = ends.map(|[x, _]| [x, slice.place(from)[1]]);
        }
        panel.series.push(Series::new(&arrow.label, ink, style, ends.to_vec()));
    }
    panel.series.push(Series::marker(format!("point {}", run.t() - 1), Marker::Ring, vec![slice.place(from)]));
    Ok(Figure::new(format!("Step {} of {} on {function}", run.t(), before.label()), vec![base.marked(Vec::new())]))
}
