//! A rule's state after any number of steps: its lines as recurrences, solved in the order in which they need each other.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::named_by;
use crate::calculus::check::{equal, is_followed_by, successor};
use crate::calculus::{self, Recurrence, solve_recurrences};
use crate::diagnostic::{Error, Result};
use crate::expr::{self, Array, Contents, Expr, Function, Substitution, Symbol, Value};
use crate::optimize::rule::plan::bare_name;
use crate::optimize::rule::trace::follow;
use crate::optimize::rule::{Plan, RuleChoice, Stage, Work};

/// A formula in [`Plan::time`], which holds from the first step on.
pub struct Unrolled {
    pub value: Expr,
    pub conditions: Vec<Expr>,
    /// The states that it is made of, each after those that it needs.
    pub lemmas: Vec<Lemma>,
}

pub struct Lemma {
    name: Symbol,
    pub start: Expr,
    /// In terms of entries such as `v[t - 1]` and `g[t]`.
    pub recurrence: Expr,
    pub formula: Expr,
    /// What the recurrence gives for step `t + 1` from the formulas for step `t`, and for the first step.
    following: Expr,
    first: Expr,
}

impl Lemma {
    pub fn entry(&self, step: Expr) -> Expr {
        entry(self.name.name(), step)
    }

    /// Whether the formula gives the first step, and then obeys the recurrence.
    pub fn is_proved(&self) -> bool {
        let (t, always) = (Plan::time(), Expr::one());
        let at_first = |formula: &Expr| expr::rewrite(&formula.replace(t, &always), written_out);

        matches!([&self.formula, &self.first].map(at_first), [Ok(a), Ok(b)] if equal(&a, &b, &always))
            && is_followed_by(&self.formula, &self.following, t)
    }
}

fn written_out(part: Expr) -> Result<Expr> {
    part.as_fold().and_then(|fold| fold.unrolled(1)).map_or(Ok(part), |term| expr::rewrite(&term, written_out))
}

/// One state, with symbols for it before and after a step.
struct State {
    name: Symbol,
    recurrence: Recurrence,
    after: Symbol,
}

fn entry(name: &str, index: Expr) -> Expr {
    Array::new(Symbol::new(name), Vec::new(), Contents::Variable).element(vec![index])
}

impl RuleChoice {
    pub fn unroll_any(&self, name: &str) -> Result<Unrolled> {
        let plan = self.source.plan(1)?;
        let (slot, stage) = self.place_of(name, &plan)?;
        let (states, known) = self.recurrences(&plan)?;
        let wanted = slot.map(|slot| states[slot].after.into()).or_else(|| Some(known.get(stage?)?.at(0)));
        let wanted: Expr = wanted.ok_or_else(|| Error::new(format!("`{name}` has no formula")))?;
        let mut solver =
            Solver { states: &states, values: Substitution::new(), conditions: Vec::new(), lemmas: Vec::new() };
        solver.solve_all(&wanted)?;
        let value = solver.values.apply(&wanted)?;
        Ok(Unrolled { value, conditions: solver.conditions.into_iter().unique().collect(), lemmas: solver.lemmas })
    }

    /// One step in symbols, and every value in it.
    fn recurrences(&self, plan: &Plan) -> Result<(Vec<State>, Substitution)> {
        let (t, spellings) = (Plan::time(), self.spellings());
        let options = |at: &Expr| {
            let value = |name: Symbol, value: &Expr| match value.is_constant() {
                true => spellings.get(name).cloned().unwrap_or_else(|| Expr::from(name).into()),
                false => value.replace(t, at).into(),
            };
            let options = self.options.iter().map(|(name, own)| (*name, value(*name, own)));
            options.chain([(t, at.clone().into())]).collect::<Substitution>()
        };
        let sequences = |at: Expr| named_by(move |letter, suffix| entry(&format!("{letter}{suffix}"), at.clone()));
        let filled = |shape: expr::Shape, entry: Expr| Value::listed(shape, vec![entry; shape.count()]);
        let mut known = options(&Expr::one());
        known.insert(plan.point().name, Value::vector(vec![Expr::named("theta0")]));
        let starts = follow(&plan.start, &mut known, sequences(Expr::zero()))?;

        let symbols =
            |mark: &str| plan.slots.iter().map(|slot| Symbol::new(&format!("{}`{mark}", slot.name))).collect_vec();
        let (before, after) = (symbols("before"), symbols("after"));
        known = options(&t.into());
        plan.slots
            .iter()
            .zip(&before)
            .for_each(|(slot, &name)| known.insert(slot.name, filled(slot.shape, name.into())));
        // A later line sees a state's new value as a symbol, and so gets its formula whole.
        let (mut nexts, mut compute) = (vec![None; before.len()], sequences(t.into()));
        let results = follow(&plan.step, &mut known, |stage: &Stage, work: Work| {
            let value = compute(stage, work)?;
            let Some(k) = plan.step.results.iter().position(|result| bare_name(result) == Some(stage.name)) else {
                return Ok(value);
            };
            nexts[k] = value.map(|value| value.at(0));
            Ok(Some(filled(stage.shape, after[k].into())))
        })?;
        let state = |k: usize| {
            let next = nexts[k].take().unwrap_or_else(|| results[k].at(0));
            let recurrence = Recurrence { before: before[k], start: starts[k].at(0), next };
            State { name: plan.slots[k].name, recurrence, after: after[k] }
        };
        Ok(((0..before.len()).map(state).collect(), known))
    }
}

struct Solver<'a> {
    states: &'a [State],
    /// Formulas for the symbols of the states that are solved.
    values: Substitution,
    conditions: Vec<Expr>,
    lemmas: Vec<Lemma>,
}

impl Solver<'_> {
    /// The states that a formula needs, also by way of others.
    fn needs(&self, formula: &Expr) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![formula]);
        while let Some(formula) = pending.pop() {
            for (k, state) in self.states.iter().enumerate() {
                if (formula.depends_on(state.recurrence.before) || formula.depends_on(state.after)) && found.insert(k) {
                    pending.push(&state.recurrence.next);
                }
            }
        }
        found
    }

    fn solve_all(&mut self, wanted: &Expr) -> Result<()> {
        // States that need each other have the same needs, and more than any state that they need in turn.
        let with_needs = |k: usize| (self.needs(&self.states[k].after.into()), k);
        let order =
            self.needs(wanted).into_iter().map(with_needs).sorted_by_key(|(needs, _)| (needs.len(), needs.clone()));
        let order = order.collect_vec();
        let states = self.states;
        order
            .chunk_by(|a, b| a.0 == b.0)
            .try_for_each(|group| self.solve(&group.iter().map(|&(_, k)| &states[k]).collect_vec()))
    }

    fn solve(&mut self, group: &[&State]) -> Result<()> {
        let t = Plan::time();
        let own: Substitution = group.iter().map(|state| (state.after, state.recurrence.next.clone())).collect();
        let by_earlier = |state: &&State| {
            let next = (0..group.len()).try_fold(state.recurrence.next.clone(), |next, _| own.apply(&next))?;
            Result::<_>::Ok(Recurrence { next: self.values.apply(&next)?, ..state.recurrence.clone() })
        };
        let system: Vec<Recurrence> = group.iter().map(by_earlier).try_collect()?;
        let solutions = solve_recurrences(&system, t)?.ok_or_else(|| unsolved(group))?;
        let formulas: Substitution =
            system.iter().zip(&solutions).map(|(each, own)| (each.before, own.value.clone())).collect();
        let starts: Substitution = system.iter().map(|each| (each.before, each.start.clone())).collect();
        for ((state, Recurrence { start, next, before }), solution) in group.iter().zip(&system).zip(solutions) {
            let formula = solution.value;
            let earlier = formula.replace(t, &(Expr::from(t) - 1));
            let at_start = calculus::simplify(&formula.replace(t, &Expr::zero()))?;
            let earlier = if at_start == *start {
                earlier
            } else {
                Expr::from(t).with(Function::Equal, 1).choose(start, earlier)
            };
            self.values.insert(*before, earlier);
            self.values.insert(state.after, formula.clone());
            self.conditions.extend(solution.conditions);
            self.lemmas.push(Lemma {
                name: state.name,
                start: start.clone(),
                recurrence: self.in_entries(&state.recurrence.next)?,
                formula,
                following: formulas.apply(&successor(next, t))?,
                first: starts.apply(next)?,
            });
        }
        Ok(())
    }

    fn in_entries(&self, formula: &Expr) -> Result<Expr> {
        let t = Expr::from(Plan::time());
        let entries = self.states.iter().flat_map(|state| {
            [(state.recurrence.before, &t - 1), (state.after, t.clone())]
                .map(|(symbol, at)| (symbol, entry(state.name.name(), at)))
        });
        entries.collect::<Substitution>().apply(formula)
    }
}

fn unsolved(group: &[&State]) -> Error {
    let names = group.iter().map(|state| format!("`{}`", state.name)).join(" and ");
    let problem = match group {
        [_] => format!("there is no formula for any step, since {names} is not linear in its last value"),
        _ => format!("no formula was found for any step, since {names} depend on each other"),
    };
    Error::new(problem).hint(format!("a number of steps up to the limit of {} works", RuleChoice::MAX_UNROLLED))
}
