//! A symmetric matrix of fractions made diagonal, by Lagrange's reduction to a sum of squares.

use std::cmp::Ordering;

use dashu_ratio::RBig;

pub struct Congruence {
    matrix: Vec<Vec<RBig>>,
    /// A basis in which the matrix `H` is diagonal: each `v` with `vᵀHv`.
    conjugate: Vec<(Vec<RBig>, RBig)>,
}

impl Congruence {
    pub fn new(matrix: Vec<Vec<RBig>>) -> Self {
        Self { conjugate: conjugate_directions(&matrix), matrix }
    }

    /// Those of the eigenvalues, by Sylvester's law of inertia.
    pub fn signs(&self) -> impl Iterator<Item = Ordering> {
        self.conjugate.iter().map(|(_, curvature)| curvature.cmp(&RBig::ZERO))
    }

    /// A vector `v` for which `vᵀHv` has this sign.
    pub fn direction(&self, sign: Ordering) -> Option<&[RBig]> {
        self.signs().position(|found| found == sign).map(|k| &self.conjugate[k].0[..])
    }

    /// The solution of `Hx + g = 0` that Newton's step from `x` leads to, unless there is none.
    pub fn zero_from(&self, mut x: Vec<RBig>, g: &[RBig]) -> Option<Vec<RBig>> {
        let residual: Vec<RBig> = self.matrix.iter().zip(g).map(|(row, g)| dot(row, &x) + g).collect();
        for (direction, curvature) in &self.conjugate {
            let slope = dot(&residual, direction);
            match curvature.is_zero() {
                true if slope.is_zero() => {}
                true => return None,
                false => add(&mut x, &(-slope / curvature), direction),
            }
        }
        Some(x)
    }
}

fn conjugate_directions(matrix: &[Vec<RBig>]) -> Vec<(Vec<RBig>, RBig)> {
    let n = matrix.len();
    let times = |v: &[RBig]| matrix.iter().map(|row| dot(row, v)).collect::<Vec<_>>();
    let mut left: Vec<Vec<RBig>> = (0..n).map(|i| (0..n).map(|j| RBig::from(u8::from(i == j))).collect()).collect();
    let mut found = Vec::new();
    while !left.is_empty() {
        let mut direction = left.remove(left.iter().position(|v| !dot(v, &times(v)).is_zero()).unwrap_or(0));
        let mut image = times(&direction);
        // With no square left, a product `x y` gives one in `x + y`.
        if dot(&direction, &image).is_zero()
            && let Some(partner) = left.iter().find(|other| !dot(other, &image).is_zero())
        {
            add(&mut direction, &RBig::ONE, partner);
            image = times(&direction);
        }
        let curvature = dot(&direction, &image);
        for other in left.iter_mut().filter(|_| !curvature.is_zero()) {
            let share = -dot(other, &image) / &curvature;
            add(other, &share, &direction);
        }
        found.push((direction, curvature));
    }
    found
}

fn dot(a: &[RBig], b: &[RBig]) -> RBig {
    a.iter().zip(b).filter(|(a, b)| !a.is_zero() && !b.is_zero()).fold(RBig::ZERO, |sum, (a, b)| sum + a * b)
}

fn add(a: &mut [RBig], factor: &RBig, b: &[RBig]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
}
