//! The seams through a point: where a function has a kink or a jump, or a root ends its domain. Held as equations, they
//! leave a smooth problem, which is solved and judged like any other with constraints.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::compiled::{root_exponent, varies};
use super::curvature::SMALL;
use super::vector::{add, axis, dot, largest, plus, zip};
use super::{Compiled, Objective, Problem};
use crate::expr::{Expr, Function, Node, Signature, postorder, rewrite};

/// The most seams in a formula, and through one point.
const MOST_SEAMS: usize = 12;
const MOST_HELD: usize = 4;
/// Newton's steps allowed in getting onto them.
const MOST_STEPS: usize = 30;

pub struct Face {
    /// Its objective equals the function on the face, and is smooth across it.
    pub problem: Problem,
    /// Each is zero on one seam.
    pub levels: Vec<Compiled>,
    /// Short of a jump, the function changes no faster than this power of the distance from the face.
    pub order: f64,
    /// How freely each coordinate moves toward the face.
    weights: Vec<f64>,
}

impl Face {
    /// Of the seams that pass within `reach` of `x`. `None` if there are none, or too many.
    pub fn through(whole: &Problem, x: &[f64], reach: &[f64]) -> Option<Self> {
        let symbolic = whole.objective.symbolic().filter(|_| x.len() <= SMALL && whole.form().is_none())?;
        let signature = &symbolic.signature;
        let reach = (0..x.len()).map(|i| if whole.bounds.touches(i, x[i]) { 0.0 } else { reach[i] }).collect_vec();
        let crosses = |level: &Compiled| {
            let normal = level.value_and_gradient(x).1;
            let i = (0..x.len())
                .position_max_by(|&i, &j| (normal[i] * reach[i]).abs().total_cmp(&(normal[j] * reach[j]).abs()));
            let i = i.unwrap_or(0);
            let across = axis(x.len(), i, reach[i]);
            let [ahead, behind] = [1.0, -1.0].map(|sign| level.value(&plus(x, sign, &across)));
            // A staircase's level is a sawtooth, which also changes sign, against its slope, between the seams.
            ahead < 0.0 && behind > 0.0 && normal[i] <= 0.0 || ahead > 0.0 && behind < 0.0 && normal[i] >= 0.0
        };
        let (mut f, mut equations, mut levels) = (symbolic.stable.clone(), Vec::new(), Vec::new());
        while let Some((own, compiled)) = all_levels(&f, signature)?.into_iter().find(|(_, level)| crosses(level)) {
            (levels.len() < MOST_HELD.min(x.len())).then_some(())?;
            let is_own = |part: &Expr| level(part).is_some_and(|level| is_same(&level, &own));
            f = rewrite(&f, |part| Ok(if is_own(&part) { on_seam(&part) } else { part })).ok()?;
            equations.push(own);
            levels.push(compiled);
        }
        (!levels.is_empty()).then_some(())?;
        let kept = postorder([&f]);
        let lost = postorder([&symbolic.stable]).into_iter().filter(|part| !kept.contains(part));
        let order = lost.filter_map(order).product();
        let equations = equations.iter().map(|level| Some((on_one_stair(level, signature, x)?, true)));
        let (f, equations) = (on_one_stair(&f, signature, x)?, equations.collect::<Option<Vec<_>>>()?);
        let problem = Problem::of_formulas(&f, &equations, signature, |j| whole.bounds.of(j)).ok()?.toward(whole.sense);
        let weights = reach.iter().map(|each| each / largest(&reach)).collect();
        Some(Self { problem, levels, order, weights })
    }

    /// For each seam, the shortest move that raises its level by 1 and leaves the others as they are.
    pub fn normals(&self, x: &[f64]) -> Option<Vec<Vec<f64>>> {
        let gradients = self.levels.iter().map(|level| level.value_and_gradient(x).1).collect_vec();
        let rows = DMatrix::from_fn(gradients.len(), x.len(), |i, j| gradients[i][j] * self.weights[j]);
        let inverse = rows.transpose() * (&rows * rows.transpose()).try_inverse()?;
        Some(inverse.as_slice().chunks(x.len()).map(|column| zip(column, &self.weights, |a, b| a * b)).collect())
    }

    /// The point of the face that Newton's method reaches from `x`.
    pub fn nearest(&self, x: &[f64]) -> Option<Vec<f64>> {
        let mut x = self.problem.bounds.along(x, 0.0, x);
        for _ in 0..MOST_STEPS {
            let (values, noises) = (self.levels.iter().map(|level| level.value(&x)).collect_vec(), self.noises(&x));
            if values.iter().all(|&value| value == 0.0) {
                return Some(x);
            }
            values.iter().zip(self.normals(&x)?).for_each(|(value, normal)| add(&mut x, -value, &normal));
            self.problem.bounds.project(&mut x);
            if values.iter().zip(noises).all(|(value, noise)| value.abs() <= noise) {
                return Some(x);
            }
        }
        None
    }

    /// The rounding error of each level, that of the point included.
    fn noises(&self, x: &[f64]) -> Vec<f64> {
        let sizes = |v: &[f64]| v.iter().map(|entry| entry.abs()).collect_vec();
        let noise = |level: &Compiled| {
            level.rounding(x) + f64::EPSILON * dot(&sizes(&level.value_and_gradient(x).1), &sizes(x))
        };
        self.levels.iter().map(noise).collect()
    }

    /// As [`Self::nearest`], or a neighbour if rounding has left that on the wrong side; and the function's value there.
    pub fn landing(&self, whole: &Problem, x: &[f64]) -> Option<(Vec<f64>, f64)> {
        let end = self.nearest(x)?;
        let (normals, noises) = (self.normals(&end).unwrap_or_default(), self.noises(&end));
        let sides = normals.iter().map(|_| [1.0, -1.0]).multi_cartesian_product().map(|signs| {
            let mut side = vec![0.0; x.len()];
            itertools::izip!(signs, &noises, &normals)
                .for_each(|(sign, noise, normal)| add(&mut side, sign * noise, normal));
            side
        });
        let beside = (-2..12)
            .cartesian_product(sides.collect_vec())
            .map(|(k, side)| whole.bounds.along(&end, 2.0_f64.powi(k), &side));
        let valued = std::iter::once(end.clone()).chain(beside).map(|x| (whole.objective.value(&x), x));
        valued.filter(|(f, _)| f.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(f, x)| (x, f))
    }
}

/// Inner ones first. `None` if there are too many, or one for each term of a sum, whose index has no value.
fn all_levels(formula: &Expr, signature: &Signature) -> Option<Vec<(Expr, Compiled)>> {
    let mut levels: Vec<(Expr, Compiled)> = Vec::new();
    for level in postorder([formula]).into_iter().filter_map(level).filter(|level| varies(level, signature)) {
        if !levels.iter().any(|(known, _)| is_same(known, &level)) {
            let compiled = Compiled::new(&level, signature).ok().filter(|_| levels.len() < MOST_SEAMS)?;
            levels.push((level, compiled));
        }
    }
    Some(levels)
}

/// With each `floor` fixed at its value at `x`, so that a long step cannot land on another stair's seam.
fn on_one_stair(formula: &Expr, signature: &Signature, x: &[f64]) -> Option<Expr> {
    let height = |part: &Expr| match part.node() {
        Node::Call(Function::Floor, _) => Some(Expr::from(Compiled::new(part, signature).ok()?.value(x) as i64)),
        _ => None,
    };
    rewrite(formula, |part| Ok(height(&part).unwrap_or(part))).ok()
}

fn is_same(level: &Expr, other: &Expr) -> bool {
    level == other || (level + other).is_zero()
}

/// What is zero on the seam of this operation, if it has one.
fn level(part: &Expr) -> Option<Expr> {
    match part.node() {
        Node::Pow(base, exponent) => {
            let exponent = exponent.as_number()?;
            let ends_at_zero = !exponent.is_negative() && !exponent.is_integer() && !exponent.allows_negative_base();
            (ends_at_zero && !base.sign().is_nonnegative()).then(|| base.clone())
        }
        Node::Call(Function::Asin | Function::Acos | Function::Acosh, args) => Some(args[0].pow(2) - 1),
        Node::Call(function, args) => function.kink(args),
        _ => None,
    }
}

/// The value of an operation on its own seam.
fn on_seam(part: &Expr) -> Expr {
    let Node::Call(function, args) = part.node() else { return Expr::zero() };
    match function {
        Function::LessEqual | Function::Equal => Expr::one(),
        Function::Min | Function::Max => args[0].clone(),
        Function::Floor | Function::Ceil => (&args[0] + Expr::ratio(1, 2)).apply(Function::Floor),
        Function::Asin | Function::Acos => args[0].apply(Function::Sign).apply(*function),
        _ => Expr::zero(),
    }
}

/// The power of the distance from its seam by which an operation changes, if that is less than 1.
fn order(part: &Expr) -> Option<f64> {
    match part.node() {
        Node::Call(Function::Asin | Function::Acos | Function::Acosh, _) => Some(0.5),
        _ => root_exponent(part),
    }
}
