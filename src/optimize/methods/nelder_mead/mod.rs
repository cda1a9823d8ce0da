//! The Nelder-Mead simplex method.

mod exact;

use std::fmt;

pub(super) use exact::explain_exactly;

use super::context::{StepContext, number, vector};
use super::{Choice, MethodOption, Range, Recipe, Scope, Setting};
use crate::optimize::vector::{add, axis, minus, plus};
use crate::optimize::{Advance, Evaluations, Halt, Method, Problem, StepExplanation};

/// Its simplex has the square of this many entries.
const MOST_VARIABLES: usize = 500;
/// How many steps in a row, for each vertex, may find nothing lower. Rounding can keep a simplex from collapsing.
const PATIENCE: usize = 100;

const MOST_SHOWN: usize = 7;
const RANKED: &str = "the vertices, from the best to the worst";
const RANKED_ANEW: &str = "the new vertices, from the best to the worst";
const CENTRE: &str = "c = the mean of all vertices but the worst, w";

pub static RECIPE: Recipe = Recipe {
    name: "nelder_mead",
    summary: "a simplex of points that needs no derivatives",
    rule: "c = the centre of all vertices but the worst, w\ntry the reflection c + (c - w)\n\
           if it is the best so far, try the expansion c + 2(c - w)\n\
           if it would be the worst, try a contraction c ± (c - w)/2\nif that fails too, shrink toward the best vertex",
    idea: "Keep n + 1 points, and move the worst through the middle of the others. The simplex stretches along \
           valleys and shrinks around a minimum. The point shown is the best vertex. Past two variables it \
           expands and contracts more gently, as Gao and Han advise.",
    strengths: "It only compares values, so kinks, jumps and gaps in the domain do not stop it.",
    weaknesses: "It is slow past a few variables, finds only half the digits of a smooth minimum, and can collapse \
                 at a point that is no minimum.",
    citation: "Nelder and Mead (1965); Gao and Han (2012)",
    options: &[MethodOption {
        name: "size",
        meaning: "the first simplex's edges, as a share of each coordinate (of 1 where that is 0)",
        default: Setting::Number(0.1),
        range: Range::Between(0.0, f64::INFINITY),
    }],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        choice.admit(start.len(), MOST_VARIABLES, "lbfgs")?;
        Ok(Box::new(Simplex::new(choice, problem, start)))
    },
};

#[derive(Clone)]
struct Vertex {
    x: Vec<f64>,
    f: f64,
}

impl Vertex {
    /// A point outside the bounds or the domain is worse than any other.
    fn at(context: &StepContext, mut x: Vec<f64>) -> Self {
        context.problem.bounds.project(&mut x);
        let f = context.value(&x);
        Self { x, f: if f.is_finite() { f } else { f64::INFINITY } }
    }
}

#[derive(Clone)]
struct Simplex {
    choice: Choice,
    problem: Problem,
    /// Best first, once a step has been taken.
    vertices: Vec<Vertex>,
    /// Differences in a coordinate below this do not count, should it converge to zero.
    floors: Vec<f64>,
    /// The steps since the best value fell.
    idle: usize,
    spent: Evaluations,
}

impl Simplex {
    fn new(choice: &Choice, problem: &Problem, start: &[f64]) -> Self {
        let context = StepContext::new(problem);
        let edges: Vec<f64> = start.iter().map(|&x| choice.number("size") * if x == 0.0 { 1.0 } else { x }).collect();
        let corners = edges.iter().enumerate().map(|(i, &edge)| {
            let sign = if problem.bounds.blocks(i, start[i], edge) { -1.0 } else { 1.0 };
            plus(start, sign, &axis(start.len(), i, edge))
        });
        let vertices = std::iter::once(start.to_vec()).chain(corners).map(|x| Vertex::at(&context, x)).collect();
        let floors = edges.iter().map(|edge| 1e-16 * edge.abs()).collect();
        Self { choice: choice.clone(), problem: problem.clone(), vertices, floors, idle: 0, spent: context.spent.get() }
    }

    fn has_collapsed(&self) -> bool {
        let best = &self.vertices[0].x;
        let near = |x: &[f64], i: usize| (x[i] - best[i]).abs() <= self.floors[i].max(4.0 * f64::EPSILON * x[i].abs());
        self.vertices.iter().all(|vertex| (0..best.len()).all(|i| near(&vertex.x, i)))
    }
}

/// What a step did. A point is known by how far beyond the centre it reaches.
#[derive(Default)]
struct Moves {
    tried: Vec<(&'static str, f64)>,
    /// `None` if the simplex shrank.
    kept: Option<f64>,
    shrinkage: f64,
}

fn step(vertices: &mut [Vertex], context: &mut StepContext) -> Moves {
    let rank = |vertices: &mut [Vertex]| vertices.sort_by(|a, b| a.f.total_cmp(&b.f));
    rank(vertices);
    context.note("simplex", RANKED, || shown(vertices));
    let n = vertices.len() - 1;
    let gentleness = 1.0 / n.max(2) as f64;
    let (expansion, contraction, shrinkage) = (1.0 + 2.0 * gentleness, 0.75 - gentleness / 2.0, 1.0 - gentleness);

    let mut centre = vec![0.0; n];
    vertices[..n].iter().for_each(|vertex| add(&mut centre, 1.0 / n as f64, &vertex.x));
    let (best, second_worst, worst) = (vertices[0].f, vertices[n - 1].f, vertices[n].clone());
    let away = minus(&centre, &worst.x);
    context.note("centre", CENTRE, || {
        format!("c = {}, w = {} with f = {}", vector(&centre), vector(&worst.x), number(worst.f))
    });
    let mut moves = Moves { shrinkage, ..Moves::default() };
    let mut attempt = |name: &'static str, reach: f64| {
        moves.tried.push((name, reach));
        let mut vertex = Vertex::at(context, plus(&centre, reach, &away));
        if vertex.f < worst.f && context.barrier(&worst.x, worst.f, &vertex.x).is_some() {
            vertex.f = f64::INFINITY;
        }
        let formula = fmt::from_fn(|f| write!(f, "p = c + {}*(c - w)", number(reach)));
        context.note(name, formula, || format!("p = {} with f = {}", vector(&vertex.x), number(vertex.f)));
        context.arrow(name, &worst.x, 1.0 + reach, &away);
        vertex
    };
    let reflected = attempt("reflection", 1.0);
    let reflection = reflected.f;
    let replacement = if reflected.f < best {
        Some(attempt("expansion", expansion)).filter(|expanded| expanded.f < reflected.f).or(Some(reflected))
    } else if reflected.f < second_worst {
        Some(reflected)
    } else if reflected.f < worst.f {
        Some(attempt("outside contraction", contraction)).filter(|contracted| contracted.f <= reflected.f)
    } else {
        Some(attempt("inside contraction", -contraction)).filter(|contracted| contracted.f < worst.f)
    };
    if let Some(vertex) = replacement {
        let is_reflection = vertex.f == reflection && reflection < second_worst;
        moves.kept = Some(if is_reflection { 1.0 } else { moves.tried[moves.tried.len() - 1].1 });
        context.note("update", "w = p", || format!("w = {}", vector(&vertex.x)));
        vertices[n] = vertex;
    } else {
        let best = vertices[0].x.clone();
        context.note("shrink", format!("v = b + {}*(v - b) for each vertex v", number(shrinkage)), || {
            format!("b = {}, the best vertex", vector(&best))
        });
        for vertex in &mut vertices[1..] {
            *vertex = Vertex::at(context, plus(&best, shrinkage, &minus(&vertex.x, &best)));
        }
    }
    rank(vertices);
    context.note("simplex", RANKED_ANEW, || shown(vertices));
    moves
}

fn shown(vertices: &[Vertex]) -> String {
    let more = if vertices.len() > MOST_SHOWN { ", ..." } else { "" };
    let values = vertices
        .iter()
        .take(MOST_SHOWN)
        .map(|Vertex { x, f }| format!("f({}) = {}", vector(x).trim_matches(['(', ')']), number(*f)));
    values.collect::<Vec<_>>().join(", ") + more
}

impl Method for Simplex {
    fn name(&self) -> String {
        RECIPE.name.into()
    }

    fn label(&self) -> String {
        self.choice.label()
    }

    fn point(&self) -> &[f64] {
        &self.vertices[0].x
    }

    fn advance(&mut self, steps: u64) -> Advance {
        for taken in 0..steps {
            if self.has_collapsed() {
                return Advance { taken, halt: Some(Halt::Stuck("its simplex has collapsed to a point".into())) };
            }
            if self.idle >= PATIENCE * self.vertices.len() {
                return Advance { taken, halt: Some(Halt::Stuck("its steps no longer improve f".into())) };
            }
            let (mut context, best) = (StepContext::new(&self.problem), self.vertices[0].f);
            step(&mut self.vertices, &mut context);
            self.idle = if self.vertices[0].f < best { 0 } else { self.idle + 1 };
            self.spent = self.spent + context.spent.get();
        }
        Advance::all(steps)
    }

    fn evaluations(&self) -> Evaluations {
        self.spent
    }

    fn cost(&self) -> u64 {
        500 + 2 * self.problem.objective.cost() + self.footprint() as u64
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        let reach = |i: usize| self.vertices.iter().map(|v| (v.x[i] - self.point()[i]).abs()).fold(0.0, f64::max);
        vec![("spread".into(), (0..self.floors.len()).map(reach).collect())]
    }

    fn footprint(&self) -> usize {
        8 * self.vertices.len().pow(2)
    }

    fn descends(&self) -> bool {
        true
    }

    fn explanation(&self) -> StepExplanation {
        let mut context = StepContext::with_explanation(&self.problem);
        step(&mut self.vertices.clone(), &mut context);
        context.into_explanation()
    }
}
