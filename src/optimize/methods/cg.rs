//! Nonlinear conjugate gradients.

use std::sync::Arc;

use super::context::{EvaluatedPoint, StepContext, number, vector};
use super::descent::{Descent, Strategy};
use super::exact::Direction;
use super::search::{C1, C2, Search, first_length};
use super::{MethodOption, Range, Recipe, Scope, Setting};
use crate::optimize::Halt;
use crate::optimize::vector::{dot, minus, plus, times};

pub static RECIPE: Recipe = Recipe {
    name: "cg",
    summary: "nonlinear conjugate gradients",
    rule: "g = grad(theta)\n[polak_ribiere] beta = max(0, dot(g, g - g_old)/dot(g_old, g_old))\n\
           [fletcher_reeves] beta = dot(g, g)/dot(g_old, g_old)\nd = -g + beta*d\n\
           alpha = {search} search along d\ntheta = theta + alpha*d",
    idea: "Mix the last direction into the new one, so that a step does not undo the steps before it. \
           It is momentum with both coefficients chosen anew at each step.",
    strengths: "It stores only three vectors. With exact searches it solves a quadratic in n variables in n steps.",
    weaknesses: "It needs accurate searches, and it slows down when the variables are badly scaled.",
    citation: "Fletcher and Reeves (1964); Polak and Ribière (1969)",
    options: &[
        MethodOption {
            name: "formula",
            meaning: "how beta is computed",
            default: Setting::Word("polak_ribiere"),
            range: Range::Words(&["polak_ribiere", "fletcher_reeves"]),
        },
        super::search::OPTION,
        C1,
        // A loose search would spoil the conjugacy of the directions.
        MethodOption { default: Setting::Number(0.1), ..C2 },
    ],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let fletcher_reeves = choice.word("formula") == "fletcher_reeves";
        let search = Search::of(choice);
        Descent::begin(choice, problem, start, Conjugate { fletcher_reeves, search, last: None, alpha: 0.0, beta: 0.0 })
    },
};

pub(super) fn mixing(fletcher_reeves: bool) -> &'static str {
    if fletcher_reeves {
        "beta = dot(g, g)/dot(g_old, g_old)"
    } else {
        "beta = max(0, dot(g, g - g_old)/dot(g_old, g_old))"
    }
}

#[derive(Clone)]
struct Conjugate {
    fletcher_reeves: bool,
    search: Search,
    /// The gradient and direction of the last step.
    last: Option<Arc<(Vec<f64>, Vec<f64>)>>,
    alpha: f64,
    beta: f64,
}

impl Strategy for Conjugate {
    const PATIENCE: u32 = 20;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let g = context.free_gradient(here);
        let mut d = times(-1.0, &g);
        let mut first = first_length(here, &d);
        if let Some((g_old, d_old)) = self.last.as_deref() {
            let numerator = if self.fletcher_reeves { dot(&g, &g) } else { dot(&g, &minus(&g, g_old)).max(0.0) };
            let beta = numerator / dot(g_old, g_old);
            let mut mixed = plus(&d, beta, d_old);
            context.problem.bounds.held(&here.x, &here.g).into_iter().for_each(|i| mixed[i] = 0.0);
            // A mixture that hardly leads downhill is dropped, which restarts the method.
            (self.beta, d) = if dot(&g, &mixed) < -0.01 * dot(&g, &g) { (beta, mixed) } else { (0.0, d) };
            context.note("mixing", mixing(self.fletcher_reeves), || format!("beta = {}", number(self.beta)));
            first = (self.alpha * dot(g_old, d_old) / dot(&g, &d)).min(first_length(here, &d).max(self.alpha));
        }
        context.note("direction", "d = -g + beta*d", || format!("d = {}", vector(&d)));
        let next;
        (next, self.alpha) = self.search.run(context, here, &d, first)?;
        self.last = Some(Arc::new((g, d)));
        Ok(next)
    }

    fn direction(&self) -> Option<Direction> {
        Some(Direction::Conjugate { fletcher_reeves: self.fletcher_reeves, is_mixed: self.beta != 0.0 })
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha), ("beta", self.beta)]
    }

    fn size(&self) -> usize {
        self.last.as_ref().map_or(0, |last| 2 * last.0.len())
    }
}
