//! The moves that a simplex made, redone in fractions.

use std::any::Any;

use itertools::Itertools;

use super::{CENTRE, Moves, RANKED, RANKED_ANEW, Simplex, Vertex, step};
use crate::diagnostic::Result;
use crate::expr::{Expr, Number};
use crate::optimize::fractions::{Rational, agree, off_the_path, operand, plus, shown, shown_vector, simplest};
use crate::optimize::methods::context::StepContext;
use crate::optimize::vector::largest;
use crate::optimize::{Method, StepLine};

/// The working of the step that follows `taken` steps, if the method is a simplex at its start.
pub fn explain_exactly(method: &dyn Method, taken: u64) -> Option<Result<Vec<StepLine>>> {
    (method as &dyn Any).downcast_ref().map(|simplex| replay(simplex, taken))
}

fn replay(Simplex { problem, vertices, .. }: &Simplex, taken: u64) -> Result<Vec<StepLine>> {
    let (f, mut floats, n) = (Rational::new(&*problem.objective)?, vertices.clone(), vertices.len() - 1);
    let typed = |vertex: &Vertex| {
        vertex
            .x
            .iter()
            .zip(&vertices[0].x)
            .map(|(&x, &start)| if x == start { Number::decimal(x).into() } else { simplest(x) })
            .collect()
    };
    let mut exact: Vec<Vec<Expr>> = vertices.iter().map(typed).collect();
    let scale = vertices.iter().map(|vertex| largest(&vertex.x)).fold(0.0, f64::max);
    let in_order = |exact: &[Vec<Expr>], floats: &[Vertex]| -> Result<Vec<Vec<Expr>>> {
        let same = |vertex: &Vertex| exact.iter().filter(|x| agree(x, &vertex.x, scale)).exactly_one().ok().cloned();
        floats.iter().map(same).collect::<Option<_>>().ok_or_else(off_the_path)
    };
    let value = |x: &Vec<Expr>| Ok(format!("f({}) = {}", x.iter().map(shown).join(", "), shown(&f.value(x)?)));
    let values = |all: &[Vec<Expr>]| all.iter().map(value).collect::<Result<Vec<_>>>().map(|all| all.join(", "));
    let mut lines = Vec::new();
    floats.sort_by(|a, b| a.f.total_cmp(&b.f));
    exact = in_order(&exact, &floats)?;
    for _ in 0..=taken {
        let Moves { tried, kept, shrinkage } = step(&mut floats, &mut StepContext::new(problem));
        let centre = exact[..n].iter().fold(vec![Expr::zero(); n], |sum, x| plus(&sum, Expr::ratio(1, n as u64), x));
        let away = plus(&centre, -1, &exact[n]);
        lines = vec![
            StepLine::new("simplex", RANKED, values(&exact)?),
            StepLine::new("centre", CENTRE, format!("c = {}, w = {}", shown_vector(&centre), shown_vector(&exact[n]))),
        ];
        for (name, reach) in tried.into_iter().map(|(name, reach)| (name, simplest(reach))) {
            let formula = format!("p = c + {}*(c - w)", operand(&reach));
            lines.push(StepLine::new(name, formula, value(&plus(&centre, reach, &away))?));
        }
        if let Some(reach) = kept {
            exact[n] = plus(&centre, simplest(reach), &away);
            lines.push(StepLine::new("update", "w = p", format!("w = {}", shown_vector(&exact[n]))));
        } else {
            let (best, share) = (exact[0].clone(), simplest(shrinkage));
            exact = exact.iter().map(|x| plus(&best, &share, &plus(x, -1, &best))).collect();
            let formula = format!("v = b + {}*(v - b) for each vertex v", operand(&share));
            lines.push(StepLine::new("shrink", formula, format!("b = {}, the best vertex", shown_vector(&best))));
        }
        exact = in_order(&exact, &floats)?;
        lines.push(StepLine::new("simplex", RANKED_ANEW, values(&exact)?));
    }
    Ok(lines)
}
