//! The derivative of a rule's step at a minimum, where the gradient at `p` is `H*(p - minimum)`.

use itertools::Itertools;

use super::plan::bare_name;
use super::roughness::Neighbourhood;
use super::trace::follow;
use super::{Plan, RuleChoice, Stage, Work};
use crate::calculus::derivative;
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{self, Expr, Substitution, Symbol, Value};
use crate::optimize::fractions::{dot, plus, times};

/// The quadratic that a function is near its minimum.
pub struct Bowl {
    pub minimum: Vec<Expr>,
    pub value: Expr,
    pub hessian: Vec<Vec<Expr>>,
    /// Whether the function is this quadratic everywhere.
    pub is_exact: bool,
    /// Typical values of the symbols in it.
    pub numbers: Vec<(Symbol, Expr)>,
}

/// Formulas in the options and in the symbols of the bowl.
pub struct Jacobian {
    /// The entries of the point, and of the states that act on it.
    pub names: Vec<String>,
    /// A row and a column for each of those, and then for each unknown of a linear solve, whose row is its equation.
    pub rows: Vec<Vec<Expr>>,
    /// The step from the minimum, of a rule that converges elsewhere.
    pub drift: Vec<Expr>,
}

/// One step from near the fixed point.
struct Step {
    near: Neighbourhood,
    /// Each entry of the state: its slot, its value at the fixed point, its offset from that, and its next value.
    entries: Vec<(usize, Expr, Symbol, Expr)>,
    /// The unknowns of the linear solves, each with what must be zero.
    solves: Vec<(Symbol, Expr)>,
    /// How far from the minimum the objective was asked for.
    asked: Vec<Expr>,
}

impl Bowl {
    /// Does a stage's work. A solve in several variables gets unknowns, which join `solves`.
    fn answer(&self, work: Work, solves: &mut Vec<(Symbol, Expr)>, asked: &mut Vec<Expr>) -> Result<Vec<Expr>> {
        let mut offset = |point: Value| {
            let offset: Vec<Expr> = point.list()?.iter().zip(&self.minimum).map(|(x, own)| x - own).collect();
            asked.extend(offset.iter().cloned());
            Ok::<_, Error>(offset)
        };
        Ok(match work {
            // There are no constraints, and the function is smooth.
            Work::Formula(value) | Work::Projection(value) | Work::Proximal(_, value) => value.list()?,
            Work::Objective(point) => {
                offset(point).map(|e| vec![&self.value + dot(&e, &times(&self.hessian, &e)) / 2])?
            }
            Work::Gradient(point) => times(&self.hessian, &offset(point)?),
            Work::Hessian(point) => offset(point).map(|_| self.hessian.concat())?,
            Work::Solve(_, vector) if vector.list()?.iter().all(Expr::is_zero) => vector.list()?,
            Work::Solve(matrix, vector) if vector.count() == 1 => vec![vector.at(0) / matrix.at(0)],
            Work::Solve(matrix, vector) => {
                let unknowns =
                    (0..vector.count()).map(|i| Symbol::new(&format!("solved'{}", solves.len() + i))).collect_vec();
                let d = unknowns.iter().copied().map(Expr::symbol).collect_vec();
                let rows = matrix.list()?.chunks(d.len()).map(<[_]>::to_vec).collect_vec();
                solves.extend(unknowns.into_iter().zip(plus(&times(&rows, &d), -1, &vector.list()?)));
                d
            }
        })
    }
}

impl RuleChoice {
    pub fn uses_hessian(&self, variables: usize) -> Result<bool> {
        Ok(self.source.plan(variables)?.has(|work| matches!(work, Work::Hessian(_))))
    }

    /// The Jacobian, or else a clause that says why there is none.
    pub fn linearize(&self, bowl: &Bowl) -> Result<Result<Jacobian, String>> {
        let plan = self.source.plan(bowl.minimum.len())?;
        let mut known: Substitution =
            [(plan.point().name, Value::vector(bowl.minimum.clone())), (Plan::time(), Expr::one().into())]
                .into_iter()
                .collect();
        let mut rest = follow(&plan.start, &mut known, |stage, work| {
            Ok(Some(Value::listed(stage.shape, bowl.answer(work, &mut Vec::new(), &mut Vec::new())?)))
        })?;
        let mut step = self.step_from(&plan, bowl, &rest)?;
        // A state that does not rest at its first value may have died away, as an average of gradients does.
        let moving = step.moving().into_iter().filter(|&slot| slot > 0).collect_vec();
        if !moving.is_empty() {
            for &slot in &moving {
                rest[slot] = Value::listed(rest[slot].shape(), vec![Expr::zero(); rest[slot].count()]);
            }
            step = self.step_from(&plan, bowl, &rest)?;
        }
        let reasons = step.obstacles(&plan);
        if reasons.is_empty() { step.jacobian(&plan, bowl) } else { Ok(Err(reasons.join(", and "))) }
    }

    fn step_from(&self, plan: &Plan, bowl: &Bowl, rest: &[Value]) -> Result<Step> {
        let (mut known, mut entries) = (Substitution::new(), Vec::new());
        self.options
            .iter()
            .filter(|(_, value)| !value.is_constant())
            .for_each(|(name, value)| known.insert(*name, value.clone()));
        for (index, (slot, rest)) in plan.slots.iter().zip(rest).enumerate() {
            let is_constant = index > 0 && bare_name(&plan.step.results[index]) == Some(slot.name);
            let entry = |(position, value): (usize, Expr)| {
                let offset = Symbol::new(&format!("{}'{position}'", slot.name));
                entries.extend((!is_constant).then(|| (index, position, value.clone(), offset)));
                if is_constant { value } else { value + offset }
            };
            known.insert(
                slot.name,
                Value::listed(slot.shape, rest.list()?.into_iter().enumerate().map(entry).collect()),
            );
        }
        let options = self.options.iter().filter(|(_, value)| value.is_constant()).cloned();
        let constants =
            options.chain(bowl.numbers.iter().cloned()).chain([(Plan::time(), Expr::integer(100))]).collect();
        let mut near = Neighbourhood::new(constants, entries.iter().map(|entry| entry.3).collect());
        let (mut solves, mut asked) = (Vec::new(), Vec::new());
        let next = follow(&plan.step, &mut known, |stage: &Stage, work| {
            interrupt::check()?;
            let before = solves.len();
            let values = bowl.answer(work, &mut solves, &mut asked)?;
            near.small.extend(solves[before..].iter().map(|(unknown, _)| *unknown));
            let values = values.iter().map(|value| near.smoothed(value, stage.name)).try_collect()?;
            Ok(Some(Value::listed(stage.shape, values)))
        })?;
        let entries =
            entries.into_iter().map(|(slot, position, rest, offset)| (slot, rest, offset, next[slot].at(position)));
        Ok(Step { near, entries: entries.collect(), solves, asked })
    }
}

/// The line of the rule that has this stage.
fn line_of(plan: &Plan, stage: Symbol) -> String {
    let index = plan.step.stages.iter().position(|known| known.name == stage).unwrap_or(0);
    let Some(line) = plan.lines.iter().find(|line| line.stages.contains(&index)) else { return "a line".into() };
    match line.assignment.entry() {
        Some((entry, value)) => format!("`{entry} = {value}`"),
        None => format!("`{} = {}`", line.assignment.head, line.assignment.value),
    }
}

impl Step {
    fn formulas(&self) -> impl Iterator<Item = &Expr> {
        self.entries.iter().map(|entry| &entry.3).chain(self.solves.iter().map(|(_, equation)| equation))
    }

    /// Whether a formula is 0 at the fixed point, to the rounding of `beside`.
    fn vanishes(&self, formula: &Expr, beside: &Expr) -> bool {
        let size = self.near.at_the_point(formula).map_or(f64::NAN, |there| self.near.number(&there).abs());
        size <= 1e-14 * self.near.number(beside).abs()
    }

    /// The slots that a step from the supposed fixed point changes.
    fn moving(&self) -> Vec<usize> {
        let moves = self.entries.iter().enumerate().filter(|(i, (slot, rest, _, next))| {
            (*slot == 0 || self.is_used(*i)) && !self.vanishes(&(next - rest), rest)
        });
        moves.map(|(_, entry)| entry.0).dedup().collect()
    }

    /// Whether anything else depends on an entry of the state.
    fn is_used(&self, entry: usize) -> bool {
        self.formulas().enumerate().any(|(other, next)| other != entry && next.depends_on(self.entries[entry].2))
    }

    /// What shows in the formulas themselves.
    fn obstacles(&self, plan: &Plan) -> Vec<String> {
        let is_timed = self.formulas().any(|next| next.depends_on(Plan::time()));
        let is_used = |(part, _): &&(Expr, Symbol)| self.formulas().any(|next| next.has_part(|own| own == part));
        let broken = self.near.breaks.iter().find(is_used).map(|(_, stage)| not_smooth(plan, *stage));
        is_timed.then(|| "its step changes with `t`".into()).into_iter().chain(broken).collect()
    }

    fn jacobian(&self, plan: &Plan, bowl: &Bowl) -> Result<Result<Jacobian, String>> {
        let variables =
            self.entries.iter().map(|entry| entry.2).chain(self.solves.iter().map(|solve| solve.0)).collect_vec();
        let (formulas, mut is_affine) = (self.formulas().collect_vec(), self.near.kinks.is_empty());
        let mut slope = |formula: &Expr, by: Symbol| {
            interrupt::check()?;
            let slope = derivative(formula, &by.into())?;
            is_affine &= !variables.iter().any(|&variable| slope.depends_on(variable));
            expr::cancel(&self.near.at_the_point(&slope)?)
        };
        let rows: Vec<Vec<Expr>> =
            formulas.iter().map(|formula| variables.iter().map(|&by| slope(formula, by)).collect()).try_collect()?;
        let kept = acting_on_the_point(&rows, bowl.minimum.len());
        for (&row, &(kink, _, stage)) in kept.iter().cartesian_product(&self.near.kinks) {
            if !slope(formulas[row], kink)?.is_zero() {
                return Ok(Err(not_smooth(plan, stage)));
            }
        }
        let name = |entry: usize| plan.slots[self.entries[entry].0].name;
        let never_forgets = |&i: &usize| {
            self.is_used(i)
                && rows[i].iter().enumerate().all(|(j, entry)| if i == j { entry.is_one() } else { entry.is_zero() })
        };
        if let Some(i) = (bowl.minimum.len()..self.entries.len()).find(never_forgets) {
            return Ok(Err(format!(
                "its state `{}` never forgets, so the steps near the minimum depend on the way there",
                name(i)
            )));
        }
        let (moving, zero) = (self.moving(), Expr::zero());
        let mut centred = self.asked.iter().chain(self.solves.iter().map(|(_, equation)| equation));
        let is_fixed = moving.is_empty() && centred.all(|offset| self.vanishes(offset, &zero));
        if !(is_fixed || is_affine && bowl.is_exact && kept.len() == rows.len()) {
            return Ok(Err(match moving.last() {
                Some(&slot @ 1..) => {
                    format!("its state `{}` does not come to rest at 0 or at its first value", plan.slots[slot].name)
                }
                _ => "it does not rest at the minimum, as with weight decay".into(),
            }));
        } else if kept.iter().flat_map(|&i| &rows[i]).any(|entry| !self.near.number(entry).is_finite()) {
            return Ok(Err("its step has no finite derivative at the minimum".into()));
        }
        let label = |&i: &usize| match self.entries.iter().positions(|entry| entry.0 == self.entries[i].0).collect_vec()
        {
            siblings if siblings.len() == 1 => name(i).to_string(),
            siblings => format!("{}[{}]", name(i), i - siblings[0] + 1),
        };
        let drift =
            self.entries.iter().filter(|_| !is_fixed).map(|(_, rest, _, next)| self.near.at_the_point(&(next - rest)));
        Ok(Ok(Jacobian {
            names: kept.iter().filter(|&&i| i < self.entries.len()).map(label).collect(),
            rows: kept.iter().map(|&i| kept.iter().map(|&j| rows[i][j].clone()).collect()).collect(),
            drift: drift.try_collect()?,
        }))
    }
}

fn not_smooth(plan: &Plan, stage: Symbol) -> String {
    format!("{} has no derivative at the minimum, where the gradient is 0", line_of(plan, stage))
}

/// The first `n` variables, and those on which they depend to first order, ascending.
fn acting_on_the_point(rows: &[Vec<Expr>], n: usize) -> Vec<usize> {
    let (mut kept, mut seen) = ((0..n).collect_vec(), 0);
    while let Some(&i) = kept.get(seen) {
        let new = (0..rows.len()).filter(|j| !rows[i][*j].is_zero() && !kept.contains(j)).collect_vec();
        kept.extend(new);
        seen += 1;
    }
    kept.into_iter().sorted().collect()
}
