//! The constraints on a plot in one or two variables: their curves, the region that they rule out, and their gradients.

use std::f64::consts::TAU;

use itertools::{Itertools, iproduct};

use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::expr::Expr;
use crate::expr::print::{self, Style as Notation};
use crate::optimize::constraints::{Constraint, Placement};
use crate::optimize::nlp::{Proximal, StandardForm};
use crate::optimize::symbolic::Flat;
use crate::optimize::vector::{largest, minus, norm, plus};
use crate::optimize::{Compiled, Objective, Problem};
use crate::output::figure::{Field, Ink, Panel, Series, Style};

/// Grid points along each axis.
const SIDE: usize = 241;
const MOST_DRAWN: usize = 200;
/// The colours of the constraints, which leave the first few to paths.
const INKS: [usize; 4] = [6, 7, 8, 2];

/// Draws those in view. Bounds keep their dashed lines, and are only shaded here.
pub(super) fn draw(problem: &Problem, panel: &mut Panel) -> Result<()> {
    let (Some(symbolic), n @ ..=2) = (problem.objective.symbolic(), problem.dimension()) else { return Ok(()) };
    let [xs, ys] = [&panel.x, &panel.y].map(|axis| axis.scale.spread(axis.range.unwrap_or_default(), SIDE));
    let (rows, columns): (Vec<f64>, Vec<f64>) = iproduct!(ys.iter().copied(), xs.iter().copied()).unzip();
    let field = |values: Vec<f64>| Field { label: String::new(), xs: xs.clone(), ys: ys.clone(), values };
    let (mut worst, mut inks, mut left) =
        (vec![-1.0_f64; rows.len()], INKS.into_iter().cycle().map(Ink::Series), MOST_DRAWN);
    for (constraint, placements) in &problem.constraints.typed {
        let (entries, mut ink) = (entries(constraint).take(left).collect_vec(), None);
        left -= entries.len();
        let Some(flat) = entries.iter().map(|entry| Flat::new(entry, &symbolic.signature)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let Some(signature) =
            flat.first().map(|first| crate::expr::Signature::scalars(first.variables.iter().copied()))
        else {
            continue;
        };
        let formulas = Formulas::new(&flat.into_iter().map(|flat| flat.formula).collect_vec(), &signature)?;
        for values in formulas.at_many(&[&columns[..], &rows][..n]) {
            let size =
                largest(&values.iter().copied().filter(|value| value.is_finite()).collect_vec()).max(f64::MIN_POSITIVE);
            for (worst, value) in worst.iter_mut().zip(&values).filter(|_| !constraint.is_equation) {
                *worst = worst.max(if value.is_finite() { value / size } else { 1.0 });
            }
            let is_bound = placements.iter().all(|placement| matches!(placement, Placement::Bounds(_)));
            if !is_bound && values.iter().any(|&value| value < 0.0) && values.iter().any(|&value| value > 0.0) {
                panel.boundaries.push((*ink.get_or_insert_with(|| inks.next().unwrap_or(Ink::Text)), field(values)));
            }
        }
        panel.series.extend(ink.map(|ink| Series::new(&constraint.text, ink, Style::Line, Vec::new())));
    }
    if worst.iter().any(|&value| value > 0.0) {
        panel.excluded = Some(field(worst));
        panel.series.push(Series::new("infeasible", Ink::Excluded, Style::Swatch, Vec::new()));
    }
    Ok(())
}

fn entries(constraint: &Constraint) -> impl Iterator<Item = Expr> {
    constraint.sides.iter().flat_map(|side| (0..side.count()).map(|k| side.at(k)))
}

/// The outermost feasible points in eight directions from `centre`, as far as they are within some way of it.
pub(super) fn outline(problem: &Problem, centre: &[f64], reach: f64) -> Vec<Vec<f64>> {
    let signature =
        problem.objective.symbolic().map(|symbolic| &symbolic.signature).filter(|_| problem.dimension() <= 2);
    let form = signature
        .and_then(|own| StandardForm::new(&Expr::zero(), None, &problem.constraints.blocks, &problem.bounds, own).ok());
    let nearest = |k: i32| {
        let (sin, cos) = (TAU * (f64::from(k) + 0.1) / 8.0).sin_cos();
        Proximal { form: form.as_ref()?, centre: &plus(centre, 30.0 * reach, &[cos, sin]), rate: 1.0 }.solve()
    };
    (0..8).filter_map(nearest).filter(|point| norm(&minus(point, centre)) <= reach).collect()
}

/// Arrows at `x` along the gradient of f, and of each constraint that is active there.
pub(super) fn gradients(problem: &Problem, x: &[f64], panel: &Panel) -> Result<Vec<Series>> {
    let Some(symbolic) = problem.objective.symbolic() else { return Ok(Vec::new()) };
    let [low, high] = panel.y.range.unwrap_or_default();
    let arrow = |label: String, ink: Ink, gradient: &[f64], share: f64| {
        let tip = plus(x, share * (high - low) / norm(gradient), gradient);
        tip.iter()
            .all(|x| x.is_finite())
            .then(|| Series::new(label, ink, Style::Arrow, vec![[x[0], x[1]], [tip[0], tip[1]]]))
    };
    let g = problem.value_and_gradient(x).1.into_iter().map(|slope| problem.sense.shown(slope)).collect_vec();
    let mut arrows = Vec::from_iter(arrow("∇f".into(), Ink::Text, &g, 0.22));
    let typed = problem.constraints.typed.iter().flat_map(|(constraint, _)| entries(constraint));
    for formula in typed.take(MOST_DRAWN) {
        let (value, normal) = Compiled::new(&formula, &symbolic.signature)?.value_and_gradient(x);
        if value.abs() <= 1e-6 * (high - low) * norm(&normal) {
            let label = format!("∇({})", print::formula(&formula, Notation::Terminal)?);
            arrows.extend(arrow(label, Ink::Series(1 + arrows.len() * 2 % 5), &normal, 0.14));
        }
    }
    Ok(arrows)
}
