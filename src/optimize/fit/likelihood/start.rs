//! Starts for a likelihood: the best of many draws that suit the data, each followed to a maximum on a sample.

use itertools::Itertools;
use nalgebra::DVector;

use super::mass::{Mass, Scale};
use super::negative_log_likelihood;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function};
use crate::optimize::Problem;
use crate::optimize::constraints::Constraints;
use crate::optimize::fit::guess::Guesser;
use crate::optimize::fit::{Regression, role};
use crate::optimize::methods::{Choice, trust};

/// The search looks at so many rows.
pub(super) const ROWS: usize = 400;
const DRAWS: usize = 48;
const MOST_DRAWS: usize = 1000;
const MOST_STEPS: usize = 100;
/// The search ends once so many descents have found the best maximum.
const CONFIRMATIONS: usize = 3;
/// Rough operations after which it settles for what it has.
const BUDGET: u64 = 2_000_000_000;

struct Found {
    point: Vec<f64>,
    f: f64,
    /// Whether it is a maximum. A mixture also grows without end, as one part shrinks onto a single row.
    is_regular: bool,
}

/// The most promising first. With `holds_given`, only the other parameters are drawn.
pub(super) fn search(
    regression: &Regression,
    log: &Expr,
    constraints: &Constraints,
    given: &[Option<f64>],
    holds_given: bool,
) -> Result<Vec<Vec<f64>>> {
    let groups = &regression.groups;
    let (pooled, kept) = regression.with_model(groups.pooled(&regression.model)?)?;
    let sample = pooled.sample(ROWS.max(10 * kept.len()), 0);
    // A penalty keeps the search near the constraints, without which the formula may be no density.
    let mut objective = negative_log_likelihood(&sample, &groups.pooled(log)?)?;
    for (sides, is_equation) in constraints.blocks.iter().filter(|_| groups.families.is_empty()) {
        let excess = |side: Expr| if *is_equation { side } else { side.apply(Function::Relu) };
        objective =
            objective + Expr::sum(sides.list()?.into_iter().map(|side| excess(side).pow(2))) * (200 * sample.rows());
    }
    let problem = sample.problem(&objective)?;
    let given_kept = kept.iter().map(|&j| given[j]).collect_vec();
    let draws = draw(&sample, &problem, &given_kept, holds_given)?;
    let mut found = maxima(&problem, draws.iter(), false)?;
    // A formula that is a density for some parameters can be larger for others, where it is none. Then the best draws
    // all lead there, and the best with each pattern of signs are tried, and keep those signs.
    let scale = Scale::new(&sample)?;
    let is_density = |found: &Found| found.is_regular && matches!(scale.weigh(&found.point), Mass::One(_));
    let first_density = |found: &[Found]| found.iter().take(4).position(is_density);
    if let Some(first) = first_density(&found) {
        found[..=first].rotate_right(1);
    } else {
        let signs = |point: &&Vec<f64>| point.iter().map(|&x| x < 0.0).collect_vec();
        let patterns = draws
            .iter()
            .into_group_map_by(signs)
            .into_iter()
            .sorted_by_key(|(signs, _)| (signs.iter().filter(|&&is_negative| is_negative).count(), signs.clone()));
        let mut others = maxima(&problem, patterns.flat_map(|(_, draws)| draws.into_iter().take(3)), true)?;
        let first = first_density(&others).or_else(|| {
            others.iter().position(|other| other.is_regular).filter(|_| found.iter().all(|own| !own.is_regular))
        });
        found.splice(..0, first.map(|first| others.swap_remove(first)));
    }
    let whole = |found: &Found| {
        let place = |parameter| sample.parameters.iter().position(|&own| own == groups.leader(parameter));
        regression.parameters.iter().map(|&parameter| place(parameter).map_or(1.0, |j| found.point[j])).collect()
    };
    // What runs away on the sample will on all the rows, and a verdict on that takes long.
    let worthwhile = found.iter().enumerate().filter(|(rank, found)| *rank == 0 || found.is_regular);
    Ok(worthwhile.map(|(_, found)| whole(found)).collect())
}

/// Points at which every row is possible, the likeliest first.
fn draw(sample: &Regression, problem: &Problem, given: &[Option<f64>], holds_given: bool) -> Result<Vec<Vec<f64>>> {
    let roles = role::roles(sample, &(0..given.len()).collect_vec());
    let open = (0..roles.len()).filter(|&place| !holds_given || given[roles[place].parameter].is_none()).collect_vec();
    let mut guesser = Guesser::new(sample, sample.rows(), roles)?;
    guesser.aim_at(&vec![1.0; sample.rows()]);
    let mut point = given.iter().map(|value| value.unwrap_or(0.5)).collect_vec();
    problem.bounds.project(&mut point);
    let mut draws = Vec::new();
    for _ in 0..=(DRAWS * open.len()).min(MOST_DRAWS) {
        interrupt::check()?;
        draws.push((problem.objective.value(&point), point.clone()));
        open.iter().for_each(|&place| guesser.redraw(place, &mut point));
    }
    let draws = draws.into_iter().filter(|(f, _)| f.is_finite()).sorted_by(|a, b| a.0.total_cmp(&b.0));
    Ok(draws.map(|(_, point)| point).collect())
}

/// Where the first few starts lead, the best first.
fn maxima<'a>(problem: &Problem, starts: impl Iterator<Item = &'a Vec<f64>>, keeps_signs: bool) -> Result<Vec<Found>> {
    let (mut found, mut spent) = (Vec::<Found>::new(), 0);
    let is_level = |a: &Found, b: &Found| a.is_regular == b.is_regular && (a.f - b.f).abs() <= 1e-5;
    for start in starts.take(4 + 4 * problem.dimension()) {
        let mut problem = problem.clone();
        for (j, &x) in start.iter().enumerate().filter(|_| keeps_signs) {
            let far = f64::INFINITY.copysign(x);
            problem.bounds.restrict(j, far.min(0.0), far.max(0.0), String::new)?;
        }
        found.extend(descend(&problem, start, &mut spent)?);
        found.sort_by(|a, b| b.is_regular.cmp(&a.is_regular).then(a.f.total_cmp(&b.f)));
        let agreeing = found.iter().take_while(|other| is_level(other, &found[0])).count();
        // Where the descents disagree, there may be maxima that none has found.
        if agreeing >= CONFIRMATIONS.max(problem.dimension()) && agreeing == found.len() || spent > BUDGET {
            break;
        }
    }
    // Among equal fits, the one with positive parameters and like components in ascending order.
    let oddness = |found: &&Found| {
        let inversions = found.point.iter().array_combinations().filter(|[a, b]| a > b).count();
        (found.point.iter().filter(|&&x| x < 0.0).count(), inversions)
    };
    let plainest = found.chunk_by(is_level).filter_map(|equals| equals.iter().min_by_key(oddness));
    Ok(plainest.map(|found| Found { point: found.point.clone(), ..*found }).collect())
}

fn descend(problem: &Problem, start: &[f64], spent: &mut u64) -> Result<Option<Found>> {
    let Ok(mut method) = Choice::new(&trust::RECIPE).begin(problem, start) else { return Ok(None) };
    let mut f = f64::INFINITY;
    for step in 0..MOST_STEPS {
        interrupt::check()?;
        let has_moved = method.advance(1).taken == 1;
        let before = std::mem::replace(&mut f, method.value_and_gradient().map_or(f64::NAN, |(f, _)| f));
        *spent += method.cost();
        if !has_moved || step >= 3 && before - f < 1e-9 {
            break;
        }
    }
    let mut point = method.point().to_vec();
    let f = problem.objective.value(&point);
    for j in 0..point.len() {
        let mut mirrored = point.clone();
        mirrored[j] = point[j].abs().min(problem.bounds.of(j).1);
        if point[j] < 0.0 && problem.objective.value(&mirrored) <= f + 1e-9 {
            point = mirrored;
        }
    }
    let is_regular = newton_gain(problem, &point).is_some_and(|gain| gain < 1e-4);
    Ok(f.is_finite().then_some(Found { point, f, is_regular }))
}

/// What a Newton step would still gain, if the Hessian is positive definite in the parameters that no bound holds.
fn newton_gain(problem: &Problem, x: &[f64]) -> Option<f64> {
    let free = (0..x.len()).filter(|&j| !problem.bounds.touches(j, x[j])).collect_vec();
    let gradient = DVector::from_vec(problem.value_and_gradient(x).1).select_rows(&free);
    let hessian = problem.objective.hessian(x)?.into_dense().select_rows(&free).select_columns(&free);
    Some(gradient.dot(&hessian.cholesky()?.solve(&gradient)) / 2.0)
}
