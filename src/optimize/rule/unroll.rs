//! A rule followed in symbols, with a name for each gradient.

mod any_step;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::plan::bare_name;
use super::trace::follow;
use super::{Plan, RuleChoice, Stage, Work, Written};
use crate::diagnostic::{Error, Result};
use crate::expr::{self, Expr, Substitution, Symbol, Value};
use crate::{eval, past_limit};

impl RuleChoice {
    /// The most steps that are written out.
    pub const MAX_UNROLLED: usize = 100;

    /// A state or a temporary of one coordinate after some steps, in terms of the options and the gradients `g1`, `g2`,
    /// ... An option has the name that it was set by.
    pub fn unroll(&self, name: &str, steps: usize) -> Result<Expr> {
        let plan = self.source.plan(1)?;
        let (slot, stage) = self.place_of(name, &plan)?;
        if steps > Self::MAX_UNROLLED {
            past_limit!("unrolling is limited to {} steps, unless there is a formula for any step", Self::MAX_UNROLLED);
        }
        let wanted = slot.map(|slot| plan.slots[slot].name).or(stage);
        let (state, known) = self.symbolically(&sources(&plan, wanted), steps)?;
        let value = slot.map(|slot| &state[slot]).or_else(|| known.get(stage?));
        let value = value.ok_or_else(|| Error::new(format!("`{name}` has no value before the first step")))?;
        Ok(gathered(&expr::cancel(&self.spellings().apply(&value.at(0))?)?))
    }

    /// The slot of a state, and the last stage that gives a value to the name.
    fn place_of(&self, name: &str, plan: &Plan) -> Result<(Option<usize>, Option<Symbol>)> {
        let assigned = |line: &&Written| line.assignment.head.parameters.is_none();
        let names = plan.lines.iter().filter(assigned).map(|line| line.assignment.head.name.as_str());
        let names = plan.slots.iter().map(|slot| slot.name.name()).chain(names).unique().collect_vec();
        if !names.contains(&name) {
            let error = Error::new(format!("`{}` has no state `{name}`; it has {}", self.name, names.join(", ")));
            return Err(error.suggest(name, names));
        }
        let slot = plan.slots.iter().position(|slot| slot.name.name() == name);
        let last = plan.lines.iter().rfind(|line| assigned(line) && line.assignment.head.name == name);
        Ok((slot, last.map(|line| plan.step.stages[line.stages.end - 1].name)))
    }

    /// The rate, if every step is `theta -= rate*grad(theta)`.
    pub(super) fn fixed_rate(&self) -> Option<f64> {
        let is_steady = self.options.iter().all(|(_, value)| value.is_constant());
        let plan = self.source.plan(1).ok().filter(|plan| is_steady && plan.slots.len() == 1)?;
        let is_plain = |stage: &Stage| match &stage.work {
            Work::Formula(value) => !value.depends_on(Plan::time()),
            Work::Gradient(point) => bare_name(point) == Some(plan.point().name),
            _ => false,
        };
        let moved = self.symbolically(&plan, 1).ok().filter(|_| plan.step.stages.iter().all(is_plain))?.0[0].at(0);
        let rate = expr::cancel(&((Expr::named("theta0") - moved) / Expr::named("g1"))).ok()?;
        eval::number(&self.options.iter().cloned().collect::<Substitution>().apply(&rate).ok()?).ok()
    }

    /// The state after some steps from `theta0`, and every value in the last of them. Only schedules are filled in.
    fn symbolically(&self, plan: &Plan, steps: usize) -> Result<(Vec<Value>, Substitution)> {
        let at_step = |t: usize| {
            let schedules = self.options.iter().filter(|(_, value)| !value.is_constant());
            let filled = schedules.map(move |(name, value)| (*name, value.replace(Plan::time(), &t.into())));
            filled.chain([(Plan::time(), t.into())]).map(|(name, value)| (name, Value::from(value)))
        };
        let mut known: Substitution =
            at_step(1).chain([(plan.point().name, Value::vector(vec![Expr::named("theta0")]))]).collect();
        let mut state = follow(&plan.start, &mut known, in_symbols(0))?;
        for t in 1..=steps {
            known = plan.slots.iter().map(|slot| slot.name).zip(state).chain(at_step(t)).collect();
            state = follow(&plan.step, &mut known, in_symbols(t))?;
        }
        Ok((state, known))
    }
}

/// Does a stage's work in symbols. The gradients of step 3 are `g3`, `g3_2`, ...; values are `f` and Hessians `h`.
fn in_symbols(t: usize) -> impl FnMut(&Stage, Work) -> Result<Option<Value>> {
    named_by(move |letter, suffix| Expr::named(&format!("{letter}{t}{suffix}")))
}

/// `name` gets the letter of each call of the objective, and a suffix from the second call on.
fn named_by(name: impl Fn(char, &str) -> Expr) -> impl FnMut(&Stage, Work) -> Result<Option<Value>> {
    let mut calls: BTreeMap<char, usize> = BTreeMap::new();
    let mut next = move |letter: char| match calls.entry(letter).and_modify(|count| *count += 1).or_insert(1) {
        1 => name(letter, ""),
        count => name(letter, &format!("_{count}")),
    };
    move |stage, work| {
        let entry = match work {
            Work::Formula(value) => spread(&value.at(0)),
            Work::Objective(_) => next('f'),
            Work::Gradient(_) => next('g'),
            Work::Hessian(_) => next('h'),
            Work::Solve(matrix, vector) => vector.at(0) / matrix.at(0),
            Work::Projection(point) => Expr::unknown(Symbol::new("project"), vec![0], vec![point.at(0)]),
            Work::Proximal(rate, point) => {
                Expr::unknown(Symbol::new("prox"), vec![0; 2], vec![point.at(0), rate.at(0)])
            }
        };
        Ok(Some(Value::listed(stage.shape, vec![entry; stage.shape.count()])))
    }
}

/// The plan without the stages that `wanted` does not depend on. The point is the dearest, and seldom needed.
fn sources(plan: &Plan, wanted: Option<Symbol>) -> Plan {
    let (mut needed, mut pending) = (BTreeSet::new(), Vec::from_iter(wanted));
    while let Some(name) = pending.pop() {
        if needed.insert(name) {
            let result = plan.slots.iter().position(|slot| slot.name == name).map(|slot| &plan.step.results[slot]);
            let stage = plan.step.stages.iter().find(|stage| stage.name == name);
            let work = stage
                .map(|stage| &stage.work)
                .filter(|work| !matches!(work, Work::Objective(_) | Work::Gradient(_) | Work::Hessian(_)));
            let values = result.into_iter().chain(work.into_iter().flat_map(Work::operands));
            pending.extend(values.flat_map(Value::free_symbols));
        }
    }
    let mut plan = plan.clone();
    plan.step.stages.retain(|stage| needed.contains(&stage.name) || !matches!(stage.work, Work::Formula(_)));
    plan
}

/// Multiplies into the brackets that hold gradients, so that each gradient gets one weight: `beta^2*g1 + beta*g2 + g3`.
fn spread(sum: &Expr) -> Expr {
    let holds_gradients = |factor: &Expr| factor.terms().len() > 1 && has_gradient(factor);
    let spread_term = |term: &Expr| {
        let (brackets, weight): (Vec<Expr>, Vec<Expr>) = term.factors().iter().cloned().partition(holds_gradients);
        let weight = Expr::product(weight);
        match &brackets[..] {
            [bracket] if !has_gradient(&weight) => Expr::sum(bracket.terms().iter().map(|inner| inner * &weight)),
            _ => term.clone(),
        }
    };
    Expr::sum(sum.terms().iter().map(spread_term))
}

/// One term for each gradient, with what they all share outside: `theta0 - lr*((beta + 1)*g1 + g2)`.
fn gathered(sum: &Expr) -> Expr {
    let (terms, others): (Vec<Expr>, Vec<Expr>) = sum.terms().iter().cloned().partition(has_gradient);
    let [first, _, ..] = &terms[..] else { return sum.clone() };
    let is_shared = |factor: &&Expr| !has_gradient(factor) && terms.iter().all(|term| term.factors().contains(factor));
    let shared: Vec<Expr> = first.factors().iter().filter(is_shared).cloned().collect();
    let mut weights: BTreeMap<Expr, Vec<Expr>> = BTreeMap::new();
    for term in &terms {
        let own = term.factors().iter().filter(|factor| !shared.contains(factor)).cloned();
        let (gradient, weight): (Vec<Expr>, Vec<Expr>) = own.partition(has_gradient);
        weights.entry(Expr::product(gradient)).or_default().push(Expr::product(weight));
    }
    let inside = Expr::sum(weights.into_iter().map(|(gradient, weights)| gradient * Expr::sum(weights)));
    Expr::sum(others) + Expr::product(shared) * inside
}

fn has_gradient(part: &Expr) -> bool {
    let is_numbered = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    part.free_symbols().iter().any(|symbol| symbol.name().strip_prefix('g').is_some_and(is_numbered))
}
