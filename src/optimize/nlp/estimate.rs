//! The multipliers at a given point.

use itertools::{Itertools, izip};

use super::active_set::KktPoint;
use super::{Nlp, Point, QuadraticModel, Units, interior};

impl Point {
    /// `y` with those of the equations fitted by least squares, unless they come out huge.
    pub fn first_multipliers(&self, nlp: &dyn Nlp, y: &[f64], units: &Units) -> Vec<f64> {
        let structure = nlp.structure();
        if !structure.is_equation.contains(&true) {
            return y.to_vec();
        }
        let fixed = (0..self.x.len()).map(|j| nlp.bounds().is_fixed(j));
        let working = fixed.chain(structure.is_equation.iter().copied()).collect();
        let fitted = KktPoint { point: self.clone(), y: y.to_vec(), working }.with_least_squares(structure, &units.x).y;
        let is_modest = fitted.iter().zip(&units.rows).all(|(y, unit)| (y * unit).abs() <= 1e3 * units.f);
        if is_modest { fitted } else { y.to_vec() }
    }
}

impl KktPoint {
    /// The constraints that a move within `reach` would meet, and the multipliers that best balance the gradient.
    /// Where those are not unique they are near the `hint`, and have the right signs if any do.
    pub fn estimate(nlp: &dyn Nlp, point: Point, hint: Option<&[f64]>, reach: &[f64], sizes: &[f64]) -> Self {
        let (structure, n) = (nlp.structure(), point.x.len());
        let held = (0..n).map(|j| (point.x[j] - nlp.bounds().nearest(j, point.x[j])).abs() <= reach[j]);
        let tight = izip!(&point.c, point.tolerances(structure, reach), &structure.is_equation);
        let working =
            held.chain(tight.map(|(&c, tolerance, &is_equation)| is_equation || c >= -tolerance)).collect_vec();
        let y = (0..point.c.len()).map(|i| hint.filter(|_| working[n + i]).map_or(0.0, |hint| hint[i])).collect();
        let given = Self { point, y, working };
        let is_balanced = |guess: &Self, error: f64| guess.errors(&guess.residuals(structure, &[], sizes))[0] <= error;
        let fitted = if is_balanced(&given, 1e-14) { given } else { given.with_least_squares(structure, sizes) };

        let residuals = fitted.residuals(structure, &[], sizes);
        if !fitted.wrong_signs(nlp, &residuals).contains(&true) || !is_balanced(&fitted, 1e-5) {
            return fitted;
        }
        let model = QuadraticModel::steepest_descent(nlp, &fitted.point, &fitted.working, sizes, residuals.unit);
        let steepest = interior::solve(&model, vec![0.0; n], sizes.to_vec()).solution;
        let is_zero = |found: &Self| found.point.x.iter().zip(sizes).all(|(move_, size)| move_.abs() <= 1e-5 * size);
        steepest.filter(is_zero).map_or(fitted.clone(), |found| Self { y: found.y, ..fitted })
    }

    /// The length of what is left of the KKT conditions, each as its natural residual: `min(y, -c)` for an inequality.
    pub fn error(nlp: &dyn Nlp, point: &Point, y: &[f64]) -> f64 {
        let of_variable = |(j, (x, slope)): (usize, (&f64, f64))| {
            let (lower, upper) = nlp.bounds().of(j);
            slope.clamp((x - upper).min(0.0), (x - lower).max(0.0))
        };
        let gradient = point.x.iter().zip(point.lagrangian_gradient(nlp.structure(), y)).enumerate().map(of_variable);
        let rows = izip!(&point.c, y, &nlp.structure().is_equation)
            .map(|(&c, y, &is_equation)| if is_equation { c } else { y.min(-c) });
        crate::optimize::vector::norm(&gradient.chain(rows).collect_vec())
    }
}
