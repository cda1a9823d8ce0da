//! Finding a start: draw many points, descend from the best few, then redraw one part of the model at a time.

use std::sync::Arc;

use itertools::Itertools;

use super::guess::Guesser;
use super::projection::{Projection, Solved};
use super::residuals::LEVEL;
use super::role::Kind;
use super::{Regression, continuation, groups, role, symmetry};
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, Node, rewrite};
use crate::optimize::Objective;
use crate::optimize::methods::{Choice, lm};
use crate::optimize::vector::largest;

/// The most nonlinear parameters that a start is found for.
const MAX_SEARCHED: usize = 40;

/// The search looks at rows from all over, and at so many of the highest and of the lowest.
const EXTREME_ROWS: usize = 10;

/// The level of significance at which a pattern is worth a longer search.
pub(super) const SUSPICION: f64 = 0.05;

/// How many fits are carried from one stretch of the data to the next.
const CARRIED: usize = 6;

/// Points drawn for each parameter that is redrawn.
const DRAWS: usize = 24;

/// The search ends after this many rounds without gain: if the residuals follow a pattern, if they are only large, and
/// if they are small noise.
const PATIENCE_WITH_PATTERN: usize = 16;
const PATIENCE: usize = 8;
const PATIENCE_WITH_NOISE: usize = 2;
const MOST_ROUNDS: usize = 32;

/// Rough operations after which the search settles for what it has.
const BUDGET: u64 = 4_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// Values for the parameters that are not given.
    Rest,
    /// The best fit of all. The given values are only tried first.
    Best,
    /// The same on more rows.
    Closer,
}

impl Aim {
    pub fn rows(self) -> usize {
        if self == Self::Closer { 2000 } else { 300 }
    }
}

struct Search<'a> {
    all: &'a Regression,
    sample: &'a Regression,
    projection: Arc<Projection>,
    /// Made when they are first needed.
    stretches: Option<Vec<Arc<Projection>>>,
    guesser: Guesser<'a>,
    best: Option<Arc<Solved>>,
    spent: u64,
}

/// The best point found, or `None` if the model was undefined at all those tried.
pub(super) fn search(regression: &Regression, given: &[Option<f64>], aim: Aim) -> Result<Option<Vec<f64>>> {
    let is_seeded = !regression.groups.families.is_empty() && given.contains(&None) && !regression.is_linear();
    let given = &if is_seeded { groups::seed(regression, given)? } else { given.to_vec() };
    let all = Regression { model: written_out(&regression.model)?, ..regression.clone() };
    let sample = all.sample(aim.rows().max(10 * given.len()), EXTREME_ROWS);
    let projection = Arc::new(Projection::new(&sample)?);
    let is_too_large = projection.nonlinear.len() > MAX_SEARCHED;
    if is_too_large || projection.nonlinear.is_empty() {
        let Some(start) = projection.nonlinear.iter().map(|&j| given[j]).collect::<Option<Vec<_>>>() else {
            let message =
                format!("the model is nonlinear in more parameters than the limit of {MAX_SEARCHED} for a search");
            return Err(Error::new(message).hint("give them a start with `from`"));
        };
        return Ok(projection.solve(&start).map(|solved| solved.point.clone()));
    }
    let roles = role::roles(&sample, &projection.nonlinear);
    let groups = role::groups(&roles, &sample.parameters);
    let (open, pinned): (Vec<_>, Vec<_>) = (0..roles.len()).partition(|&place| given[roles[place].parameter].is_none());
    let guesser = Guesser::new(&sample, regression.rows(), roles)?;
    let mut search = Search { all: &all, sample: &sample, projection, stretches: None, guesser, best: None, spent: 0 };

    let mut start = given.iter().map(|value| value.unwrap_or(1.0)).collect_vec();
    sample.bounds.project(&mut start);
    search.attempt(&start, &open, 2)?;
    if aim != Aim::Rest || pinned.is_empty() || search.best.is_none() {
        search.improve(&start, &groups)?;
    }
    let Some(best) = search.best else { return Ok(None) };
    let groups =
        groups.iter().map(|group| group.iter().map(|&place| search.guesser.roles[place].parameter).collect_vec());
    Ok(Some(symmetry::plainest(best, &sample, &search.projection, &groups.collect_vec(), given)?))
}

/// The model with its short sums written out, so that a parameter's role is known in numbers.
fn written_out(model: &Expr) -> Result<Expr> {
    rewrite(model, |part| match part.node() {
        Node::Fold(fold) if !fold.body.has_fold() && fold.body.tree_size() < 100 => {
            Ok(fold.unrolled(32).unwrap_or(part))
        }
        _ => Ok(part),
    })
}

impl Search<'_> {
    /// Each round redraws every group against the residuals, then a pair of groups, then everything from `start`.
    fn improve(&mut self, start: &[f64], groups: &[Vec<usize>]) -> Result<()> {
        let everything = (0..self.guesser.roles.len()).collect_vec();
        let exact = (1e-12 * self.sample.size()).powi(2);
        let fair = self.all.sample(self.sample.rows(), 0);
        let refit = (fair.rows() < self.all.rows()).then(|| Projection::new(&fair).map(Arc::new)).transpose()?;
        let mut idle = 0;
        for _ in 0..MOST_ROUNDS {
            let before = self.cost();
            let patience = self.patience(&fair, refit.as_ref())?;
            if idle >= patience || before <= exact || self.spent > BUDGET {
                break;
            }
            let pair = self.guesser.random.choose_multiple(groups, 2).into_iter().flatten().copied().sorted().collect();
            for part in groups.iter().filter(|_| groups.len() > 1).chain((groups.len() > 2).then_some(&pair)) {
                let Some(best) = self.best.clone() else { break };
                self.guesser.aim_at(best.residuals.as_slice());
                self.attempt(&best.point, part, 1)?;
            }
            if idle == 0 {
                self.exchange(groups)?;
            }
            self.guesser.forget();
            let is_stuck = patience > PATIENCE_WITH_NOISE && self.cost() >= 0.99 * before;
            match self.phase_input().filter(|_| is_stuck) {
                Some(input) => {
                    self.attempt(start, &everything, 1)?;
                    self.lengthen(input, start, &everything)?;
                }
                None => self.attempt(start, &everything, if is_stuck { 1 + idle.min(PATIENCE) / 2 } else { 1 })?,
            }
            idle = if self.cost() < 0.99 * before { 0 } else { idle + 1 };
        }
        Ok(())
    }

    /// The highest and lowest rows have large errors of one sign, which is no pattern. So the best fit is moved to a
    /// `fair` sample and tested there, unless those rows are further off than the most extreme of normal errors.
    fn patience(&mut self, fair: &Regression, refit: Option<&Arc<Projection>>) -> Result<usize> {
        let Some(best) = self.best.clone() else { return Ok(PATIENCE) };
        let moved = refit.map(|refit| self.descend(refit, &refit.reduce(&best.point), 0.0)).transpose()?;
        let Some(moved) = moved.unwrap_or(Some(best.clone())) else { return Ok(PATIENCE) };
        let (own, residuals) = (best.residuals.as_slice(), moved.residuals.as_slice());
        let deviation = (moved.cost / fair.rows() as f64).sqrt();
        let is_ordinary = largest(own) <= deviation * (1.0 + (2.0 * (self.all.rows() as f64).ln()).sqrt());
        Ok(if fair.has_pattern(residuals, LEVEL) {
            PATIENCE_WITH_PATTERN
        } else if is_ordinary && fair.is_explained(residuals, SUSPICION) || self.sample.is_explained(own, SUSPICION) {
            PATIENCE_WITH_NOISE
        } else {
            PATIENCE
        })
    }

    /// Lets parts of one size trade places, such as a Gaussian and a Lorentzian that each sit on the other's peak.
    fn exchange(&mut self, groups: &[Vec<usize>]) -> Result<()> {
        for [a, b] in groups.iter().array_combinations().filter(|[a, b]| a.len() == b.len()) {
            let Some(mut point) = self.best.as_ref().map(|best| best.point.clone()) else { break };
            let roles = &self.guesser.roles;
            a.iter().zip(b).for_each(|(&i, &j)| point.swap(roles[i].parameter, roles[j].parameter));
            if self.spent < BUDGET {
                self.attempt(&point, &[], 1)?;
            }
        }
        Ok(())
    }

    fn cost(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.cost)
    }

    /// Redraws the roles at `places` many times, and descends from the most promising points.
    fn attempt(&mut self, base: &[f64], places: &[usize], effort: usize) -> Result<()> {
        let starts = self.draw(&self.projection.clone(), base, places, effort, 2 * effort)?;
        self.descend_from(&starts)
    }

    /// The input along which the model has a wave, if it has one.
    fn phase_input(&self) -> Option<usize> {
        let mut waves = self.guesser.roles.iter().filter(|role| role.kind == Kind::Frequency);
        waves.find_map(|wave| self.all.inputs.iter().position(|input| wave.term.depends_on(input.name)))
    }

    /// Finds good fits to one of the shorter stretches of the data, and carries them to all of it.
    fn lengthen(&mut self, input: usize, base: &[f64], places: &[usize]) -> Result<()> {
        let stretches = self.stretches.take().map_or_else(|| continuation::stretches(self.all, input), Ok)?;
        let mut carried: Vec<Vec<f64>> = Vec::new();
        for stretch in &stretches[self.guesser.random.usize(..=stretches.len() / 4)..] {
            if self.spent > BUDGET {
                break;
            }
            // A short stretch leaves some parameters open, so variants and new points join at each length.
            let count = if carried.is_empty() { 2 * CARRIED } else { 2 };
            for leader in carried.iter().take(CARRIED / 2).filter_map(|point| stretch.solve(point)).collect_vec() {
                let part = places.iter().copied().filter(|_| self.guesser.random.bool()).collect_vec();
                carried.extend(self.draw(stretch, &leader.point, &part, 1, 1)?);
            }
            carried.extend(self.draw(stretch, base, places, 2, count)?);
            let fits = carried.iter().map(|start| self.descend(stretch, start, 0.0));
            let fits = fits.process_results(|fits| fits.flatten().sorted_by(|a, b| a.cost.total_cmp(&b.cost)))?;
            let distinct = fits.dedup_by(|a, b| b.cost < 1.001 * a.cost).take(CARRIED);
            carried = distinct.map(|fit| stretch.reduce(&fit.point)).collect();
        }
        self.stretches = Some(stretches);
        self.descend_from(&carried)
    }

    /// The nonlinear parameters of the `count` best among many points with the roles at `places` redrawn.
    fn draw(
        &mut self,
        projection: &Projection,
        base: &[f64],
        places: &[usize],
        effort: usize,
        count: usize,
    ) -> Result<Vec<Vec<f64>>> {
        let (mut point, mut drawn) = (base.to_vec(), Vec::new());
        for _ in 0..(effort * DRAWS * places.len()).max(1) {
            interrupt::check()?;
            if self.spent > BUDGET && !drawn.is_empty() {
                break;
            }
            places.iter().for_each(|&place| self.guesser.redraw(place, &mut point));
            let reduced = projection.reduce(&point);
            drawn.extend(projection.solve(&reduced).map(|solved| (solved.cost, reduced)));
            self.spent += projection.cost();
        }
        Ok(drawn.into_iter().k_smallest_by(count, |a, b| a.0.total_cmp(&b.0)).map(|(_, start)| start).collect())
    }

    fn descend_from(&mut self, starts: &[Vec<f64>]) -> Result<()> {
        for start in starts {
            let found = self.descend(&self.projection.clone(), start, self.cost())?;
            // An equal fit is an alias or a mirror image, and the earlier one is likelier to be the plain one.
            if found.as_ref().is_some_and(|found| found.cost < (1.0 - 1e-4) * self.cost()) {
                self.best = found;
            }
        }
        Ok(())
    }

    /// Steps `lm` until it gains little, and gives up sooner when it is far behind the cost of a `rival`.
    fn descend(&mut self, projection: &Arc<Projection>, start: &[f64], rival: f64) -> Result<Option<Arc<Solved>>> {
        let mut cost = projection.value(start);
        if !cost.is_finite() {
            return Ok(None);
        }
        let mut method = Choice::new(&lm::RECIPE).begin(&projection.problem()?, start)?;
        for step in 0..100 {
            interrupt::check()?;
            let moved = method.advance(1).taken == 1;
            let before = std::mem::replace(&mut cost, method.value_and_gradient().map_or(0.0, |(value, _)| value));
            let enough = if cost > rival { (cost - rival) / 100.0 } else { 1e-7 * cost };
            self.spent += method.cost();
            if !moved || self.spent > BUDGET || step >= 3 && before - cost < enough {
                break;
            }
        }
        Ok(projection.solve(method.point()))
    }
}
