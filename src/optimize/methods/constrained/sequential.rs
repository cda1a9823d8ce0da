//! The methods whose every step is a whole unconstrained minimization: penalty, barrier and augmented Lagrangian.

use std::sync::Arc;

use super::merit::{Merit, Term};
use super::{Iterate, Iteration, begin, note_constraints, stuck};
use crate::diagnostic::Result;
use crate::optimize::methods::context::{StepContext, number, vector};
use crate::optimize::methods::{Choice, MethodOption, Range, Recipe, Scope, Setting, newton_damped};
use crate::optimize::nlp::interior::Interior;
use crate::optimize::nlp::{Nlp, StandardForm, Units, sizes};
use crate::optimize::vector::minus;
use crate::optimize::{Bounds, Halt, Method, Objective, Problem};

const fn weight(default: f64) -> MethodOption {
    MethodOption {
        name: "rho",
        meaning: "the first weight of the penalty",
        default: Setting::Number(default),
        range: Range::Between(0.0, f64::INFINITY),
    }
}

const GROWTH: MethodOption = MethodOption {
    name: "factor",
    meaning: "what `rho` is multiplied by",
    default: Setting::Number(10.0),
    range: Range::Between(1.0, f64::INFINITY),
};

pub static PENALTY: Recipe = Recipe {
    name: "penalty",
    summary: "the quadratic penalty method, for constraints",
    rule: "theta = the minimizer of f + rho/2*sum(violation^2)\nlambda = rho*violation\nrho = factor*rho",
    idea: "Charge for breaking the constraints, minimize, and raise the charge. The minimizers approach the solution \
           from outside.",
    strengths: "Any start will do, and any unconstrained method solves the subproblems.",
    weaknesses: "The violation falls only as 1/rho, so the subproblems grow ever worse conditioned.",
    citation: "Nocedal and Wright, Numerical Optimization, section 17.1",
    options: &[weight(1.0), GROWTH],
    scope: Scope::Constraints,
    build: |choice, problem, start| Sequential::begin(Kind::Penalty, choice, problem, start),
};

pub static BARRIER: Recipe = Recipe {
    name: "barrier",
    summary: "the logarithmic barrier method, for constraints",
    rule: "theta = the minimizer of f - mu*sum(ln(-c)), with c^2/(2mu) for an equation\nlambda = -mu/c\nmu = factor*mu",
    idea: "Add a term that grows without limit toward the boundary, minimize, and weaken it. The minimizers form the \
           central path, which approaches the solution from inside.",
    strengths: "Every iterate meets the inequalities. On a convex problem f is within mu times their number of its minimum.",
    weaknesses: "It needs a strictly feasible point, which its first step looks for. Its subproblems grow ill \
                 conditioned, which `interior` avoids by keeping the multipliers as unknowns.",
    citation: "Fiacco and McCormick (1968)",
    options: &[
        MethodOption { name: "mu", meaning: "the first weight of the barrier", ..weight(1.0) },
        MethodOption {
            name: "factor",
            meaning: "what `mu` is multiplied by",
            default: Setting::Number(0.1),
            range: Range::Between(0.0, 1.0),
        },
    ],
    scope: Scope::Constraints,
    build: |choice, problem, start| Sequential::begin(Kind::Barrier, choice, problem, start),
};

pub static AUGMENTED_LAGRANGIAN: Recipe = Recipe {
    name: "augmented_lagrangian",
    summary: "the method of multipliers, for constraints",
    rule: "theta = the minimizer of f + rho/2*sum(violation(c + lambda/rho)^2)\n\
           lambda = lambda + rho*c, and at least 0 for an inequality\n\
           rho = factor*rho, unless the violation fell to a quarter",
    idea: "Shift each penalty by an estimate of its multiplier, and improve the estimate after each minimization.",
    strengths: "It converges with a finite rho, so the subproblems stay well conditioned. Any start will do.",
    weaknesses: "The multipliers converge only linearly, and each step is a whole minimization.",
    citation: "Nocedal and Wright, Numerical Optimization, section 17.3",
    options: &[weight(10.0), GROWTH],
    scope: Scope::Constraints,
    build: |choice, problem, start| Sequential::begin(Kind::AugmentedLagrangian, choice, problem, start),
};

/// Whether its iterates approach the constraints from outside.
pub fn is_exterior(choice: &Choice) -> bool {
    [&PENALTY, &AUGMENTED_LAGRANGIAN].into_iter().any(|recipe| std::ptr::eq(recipe, choice.recipe))
}

/// The subproblems' Hessians are dense.
const MOST_VARIABLES: usize = 1000;
const MOST_NEWTON_STEPS: u64 = 300;
/// Past this scaled weight, the objective is lost in the rounding error of the constraints' terms.
const STIFFEST: f64 = 1e14;
/// A minimizer this many long moves away is a sign of a subproblem with none.
const RUNAWAY: f64 = 1e8;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Penalty,
    Barrier,
    AugmentedLagrangian,
}

#[derive(Clone)]
struct Sequential {
    kind: Kind,
    /// `rho` or `mu`, for the next step.
    weight: f64,
    factor: f64,
    units: Units,
    /// After the last step: how far the rows were from what the multipliers ask of them.
    violation: f64,
    end: Option<&'static str>,
}

impl Iteration for Sequential {
    const NEWTON_STEPS: u64 = 10;

    fn step(&mut self, context: &mut StepContext, form: &Arc<StandardForm>, here: &Iterate) -> Result<Iterate, Halt> {
        if let Some(reason) = self.end {
            return Err(stuck(reason));
        }
        let units = self.units.clone();
        let mut start = here.x.clone();
        if self.kind == Kind::Barrier && !self.merit(form, here).value(&start).is_finite() {
            start = self
                .strictly_feasible(form, here, &units)
                .ok_or_else(|| stuck("it finds no point strictly inside the inequalities"))?;
            context.note("phase I", "theta = a point strictly inside", || {
                format!("theta = {}", vector(&start[..form.own]))
            });
        }
        let (merit, x) = loop {
            let merit = Arc::new(self.merit(form, here));
            let x = self.minimizer(context, merit.clone(), &start)?;
            if units.length(&minus(&x, &start)) < RUNAWAY {
                break (merit, x);
            } else if self.is_spent(&units) || form.at(x.clone()).is_feasible(form.structure()) {
                self.end = Some("its iterates have run far out");
                break (merit, x);
            }
            self.weight *= self.factor;
        };
        let c = form.values(&x).1;
        let y = merit.of_rows(&c).1;

        let (name, objective, multipliers) = match self.kind {
            Kind::Penalty => ("rho", "f + rho/2*sum(violation^2)", "rho*violation"),
            Kind::Barrier => ("mu", "f - mu*sum(ln(-c))", "-mu/c"),
            Kind::AugmentedLagrangian => ("rho", "f + rho/2*sum(violation(c + lambda/rho)^2)", "lambda + rho*c"),
        };
        let numbers = || format!("{name} = {}, theta = {}", number(self.weight), vector(&x[..form.own]));
        context.note("subproblem", format!("theta = the minimizer of {objective}"), numbers);
        note_constraints(context, form, &x);
        context.note("multipliers", format!("lambda = {multipliers}"), || format!("lambda = {}", vector(&y)));

        let violation = match self.kind {
            Kind::AugmentedLagrangian => units.total(minus(&y, &here.y).into_iter()) / self.weight,
            _ => units.total(form.structure().violations(&c)),
        };
        let is_still =
            self.kind != Kind::Barrier || self.violation.is_finite() && units.length(&minus(&x, &here.x)) <= 1e-12;
        if violation <= 1e-12 && is_still {
            self.end = self.end.or(Some("its steps have shrunk to rounding error"));
        } else if self.is_spent(&units) {
            self.end = self.end.or(Some("its weight has reached the limit of floating point"));
        } else if self.kind != Kind::AugmentedLagrangian || violation > self.violation / 4.0 {
            self.weight *= self.factor;
            context.note("weight", format!("{name} = factor*{name}"), || format!("{name} = {}", number(self.weight)));
        }
        self.violation = violation;
        Ok(Iterate { x, y })
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![(if self.kind == Kind::Barrier { "mu" } else { "rho" }, self.weight)]
    }
}

impl Sequential {
    fn begin(kind: Kind, choice: &Choice, problem: &Problem, start: &[f64]) -> Result<Box<dyn Method>> {
        choice.admit(problem.standard_form()?.structure().size().0, MOST_VARIABLES, "interior")?;
        let (weight, factor) = (choice.number(choice.recipe.options[0].name), choice.number("factor"));
        begin(choice, problem, start, |form, x| {
            let units = Units::at(form, &form.at(x.to_vec()), sizes(x, form.bounds()));
            Self { kind, weight, factor, units, violation: f64::INFINITY, end: None }
        })
    }

    fn merit(&self, form: &Arc<StandardForm>, here: &Iterate) -> Merit {
        let term = match self.kind {
            Kind::Penalty => Term::Quadratic { rho: self.weight, y: vec![0.0; here.y.len()] },
            Kind::AugmentedLagrangian => Term::Quadratic { rho: self.weight, y: here.y.clone() },
            Kind::Barrier => Term::Logarithmic { mu: self.weight },
        };
        Merit { form: form.clone(), term }
    }

    fn is_spent(&self, units: &Units) -> bool {
        let softest = units.rows.iter().copied().fold(f64::INFINITY, f64::min);
        STIFFEST * units.f
            < if self.kind == Kind::Barrier { units.f * units.f / self.weight } else { self.weight * softest * softest }
    }

    fn minimizer(&self, context: &StepContext, merit: Arc<Merit>, start: &[f64]) -> Result<Vec<f64>, Halt> {
        let own = merit.form.bounds().clone();
        let mut fixed = Bounds::default();
        for j in (0..start.len()).filter(|&j| own.is_fixed(j)) {
            fixed.restrict(j, start[j], start[j], String::new).expect("the ends are equal");
        }
        let problem = Problem::new(merit).within(if self.kind == Kind::Barrier { fixed } else { own });
        let mut newton = Choice::new(&newton_damped::RECIPE)
            .begin(&problem, start)
            .map_err(|_| stuck("its subproblem cannot begin"))?;
        newton.advance(MOST_NEWTON_STEPS);
        context.count(newton.evaluations());
        Ok(newton.point().to_vec())
    }

    /// The first iterate of the interior-point method at which the barrier is finite.
    fn strictly_feasible(&self, form: &Arc<StandardForm>, here: &Iterate, units: &Units) -> Option<Vec<f64>> {
        let (merit, mut solver) =
            (self.merit(form, here), Interior::new(&**form, here.x.clone(), units.x.clone(), 1.0));
        for _ in 0..MOST_NEWTON_STEPS {
            if merit.value(&solver.point.x).is_finite() {
                return Some(solver.point.x);
            }
            solver.step(&**form).ok()?;
        }
        None
    }
}
