//! The interior-point solver as a method.

use std::sync::Arc;

use super::{Counted, Iterate, Iteration, begin, note_constraints, stuck};
use crate::optimize::Halt;
use crate::optimize::methods::context::{StepContext, number, vector};
use crate::optimize::methods::{Recipe, Scope};
use crate::optimize::nlp::interior::{Interior, Step, Stop};
use crate::optimize::nlp::{Nlp, StandardForm, sizes};

pub static RECIPE: Recipe = Recipe {
    name: "interior",
    summary: "primal-dual interior point, for constraints",
    rule: "d = Newton's step on grad(L) = 0, c + s = 0 and lambda*s = mu, with slacks s > 0\n\
           alpha = line search that keeps s > 0, and lowers the violation or the barrier function\n\
           theta = theta + alpha*d\nmu falls whenever those equations nearly hold",
    idea: "Ask each multiplier times its slack to equal a small mu instead of 0. The KKT conditions are then smooth \
           equations for Newton's method, and their solutions lead to the minimum as mu falls. The last step holds \
           the active constraints as equations, which lands on them exactly.",
    strengths: "It needs no feasible start and no guess at which constraints are active, and takes a few dozen sparse \
                factorizations at almost any size.",
    weaknesses: "A start near the solution saves little, since it first moves away from the boundary.",
    citation: "Wächter and Biegler (2006)",
    options: &[],
    scope: Scope::Constraints,
    build: |choice, problem, start| {
        begin(choice, problem, start, |form, x| Interior::new(form, x.to_vec(), sizes(x, form.bounds()), 1.0))
    },
};

impl Iteration for Interior {
    const NEWTON_STEPS: u64 = 1;

    fn step(&mut self, context: &mut StepContext, form: &Arc<StandardForm>, here: &Iterate) -> Result<Iterate, Halt> {
        let (nlp, solver) = (Counted { form, context }, self);
        let from = solver.point.x.clone();
        let step = Interior::step(solver, &nlp).map_err(|stop| match stop {
            Stop::Solved => stuck("it has solved the KKT equations"),
            Stop::Infeasible => stuck("it finds no nearer point to the constraints"),
            Stop::Runaway => stuck("its iterates have run far out"),
            Stop::Stuck => stuck("its line search finds no better point"),
        })?;
        let (x, own) = (&solver.point.x, form.own);
        if from != here.x {
            context.note("interior", "theta = the start, moved inside its bounds", || {
                format!("theta = {}", vector(&from[..own]))
            });
        }
        note_constraints(context, form, &from);
        let update = match step {
            Step::Newton { direction, alpha } => {
                context
                    .note("barrier", "mu = what each lambda*s is to equal", || format!("mu = {}", number(solver.mu)));
                let raised = if direction.is_convexified { ", with the Hessian raised" } else { "" };
                let formula = format!("d = Newton's step on grad(L) = 0, c + s = 0 and lambda*s = mu{raised}");
                context.note("direction", formula, || format!("d = {}", vector(&direction.x[..own])));
                context.note("line search", "alpha = a step that stays inside and gains", || {
                    format!("alpha = {}", number(alpha))
                });
                ("step", "theta = theta + alpha*d")
            }
            Step::Restoration => ("restoration", "theta = a point that breaks the constraints less"),
            Step::ActiveSet => ("active set", "theta = the solution with the active constraints held as equations"),
        };
        context.note(update.0, update.1, || format!("theta = {}", vector(&x[..own])));
        context.note("multipliers", "lambda = those of c in L = f + lambda*c", || {
            format!("lambda = {}", vector(&solver.y))
        });
        Ok(Iterate { x: x.clone(), y: solver.y.clone() })
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("mu", self.mu)]
    }
}
