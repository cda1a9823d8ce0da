//! The BFGS quasi-Newton method.

use nalgebra::{DMatrix, DVector, DVectorView};

use super::descent::Descent;
use super::exact::Direction;
use super::quasi_newton::{Inverse, QuasiNewton};
use super::search::{C1, C2, Search};
use super::{MethodOption, Range, Recipe, Scope, Setting};

/// Its matrix has the square of this many entries.
const MOST_VARIABLES: usize = 3000;

pub static RECIPE: Recipe = Recipe {
    name: "bfgs",
    summary: "quasi-Newton: learns the inverse Hessian from gradients",
    rule: "d = -B*grad(theta)\nalpha = {search} search along d\ns = alpha*d\ny = grad(theta + s) - grad(theta)\n\
           B = (I - s*y'/dot(s, y))*B*(I - y*s'/dot(s, y)) + s*s'/dot(s, y)\ntheta = theta + s",
    idea: "Keep an estimate B of the inverse Hessian, and after each step change it as little as possible \
           so that it explains the change in the gradient.",
    strengths: "It converges faster than linearly with gradients alone, and copes surprisingly well with kinks.",
    weaknesses: "It stores n^2 numbers, and needs about n steps to learn the curvature.",
    citation: "Broyden, Fletcher, Goldfarb and Shanno (each 1970)",
    options: &[
        super::search::OPTION,
        C1,
        C2,
        MethodOption {
            name: "initial",
            meaning: "B before its first update: the identity, or that scaled by dot(s, y)/dot(y, y)",
            default: Setting::Word("scaled"),
            range: Range::Words(&["scaled", "identity"]),
        },
    ],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        choice.admit(start.len(), MOST_VARIABLES, "lbfgs")?;
        let scaled = choice.word("initial") == "scaled";
        let inverse = Dense { matrix: None, dimension: start.len(), scaled };
        Descent::begin(choice, problem, start, QuasiNewton::new(inverse, Search::of(choice)))
    },
};

#[derive(Clone)]
struct Dense {
    matrix: Option<DMatrix<f64>>,
    dimension: usize,
    scaled: bool,
}

impl Inverse for Dense {
    fn is_fresh(&self) -> bool {
        self.matrix.is_none()
    }

    fn reset(&mut self) {
        self.matrix = None;
    }

    fn times(&self, v: &[f64]) -> Vec<f64> {
        self.matrix.as_ref().map_or_else(|| v.to_vec(), |b| (b * DVectorView::from(v)).data.into())
    }

    fn learn(&mut self, s: Vec<f64>, y: Vec<f64>) {
        let (s, y, n) = (DVector::from_vec(s), DVector::from_vec(y), self.dimension);
        let rho = 1.0 / s.dot(&y);
        let scale = if self.scaled { s.dot(&y) / y.dot(&y) } else { 1.0 };
        let b = self.matrix.get_or_insert_with(|| DMatrix::from_diagonal_element(n, n, scale));
        let by = &*b * &y;
        b.ger(rho * (1.0 + rho * y.dot(&by)), &s, &s, 1.0);
        b.ger(-rho, &by, &s, 1.0);
        b.ger(-rho, &s, &by, 1.0);
    }

    fn direction(&self) -> Direction {
        Direction::Secant { scaled: self.scaled, memory: None }
    }

    fn size(&self) -> usize {
        self.dimension * self.dimension
    }
}
