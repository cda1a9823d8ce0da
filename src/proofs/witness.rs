//! Simple points at which to look for a counterexample.

use itertools::Itertools;

use super::claim::search_where;
use super::inequality::rows;
use super::region::{Region, bounded_by, centre};
use crate::diagnostic::digits::rounded;
use crate::expr::{Expr, Symbol};
use crate::interval::{Graph, Interval, Regularity};
use crate::optimize::minimize::starts::spread;
use crate::optimize::vector::{minus, plus};

const SCALES: [f64; 6] = [2.0, 10.0, 0.1, 100.0, 1e-3, 1e4];
const AT_EACH_SCALE: usize = 16;
const MOST_ON_GRID: usize = 40;
const SEARCH_WORK: u64 = 150_000;

/// The points where a condition holds. Each stands for the decimals that it is printed as.
pub struct Samples<'a> {
    pub variables: &'a [Symbol],
    pub given: &'a Expr,
    test: Option<Graph>,
}

pub fn enclosure(point: &[f64]) -> Region {
    point.iter().copied().map(Interval::decimal).collect()
}

pub fn to_digits(point: &[f64], digits: usize) -> Vec<f64> {
    point.iter().map(|&x| rounded(x, digits).parse().unwrap_or(x)).collect()
}

impl<'a> Samples<'a> {
    pub fn new(variables: &'a [Symbol], given: &'a Expr) -> Self {
        Self { variables, given, test: Graph::new(std::slice::from_ref(given), variables) }
    }

    pub fn admits(&self, region: &[Interval]) -> bool {
        self.test.as_ref().is_some_and(
            |test| matches!(test.over(region), (Interval::ONE, regularity) if regularity <= Regularity::Defined),
        )
    }

    /// Small whole numbers first, then points spread at several scales.
    pub fn simple(&self) -> Vec<Vec<f64>> {
        let bounds = rows(self.given).into_iter().map(|row| row.0).collect_vec();
        let Some(region) = bounded_by(&bounds, self.variables) else { return Vec::new() };
        let grid = region.iter().map(|_| [0.0, 1.0, -1.0, 2.0]).multi_cartesian_product().take(MOST_ON_GRID);
        let at_scale = |scale: f64| {
            let near =
                |&x: &Interval| x.meet(Interval::around(centre(x), scale)).map_or((0.0, 0.0), |x| (x.low, x.high));
            spread(&region.iter().map(near).collect_vec(), AT_EACH_SCALE).collect_vec()
        };
        let shortest = |x: Vec<f64>| {
            [2, 6, 15].into_iter().map(|digits| to_digits(&x, digits)).find(|x| self.admits(&enclosure(x)))
        };
        let all = grid.chain(SCALES.into_iter().flat_map(at_scale)).filter_map(shortest);
        all.unique_by(|x| x.iter().map(|x| x.to_bits()).collect_vec()).collect()
    }

    /// Roundings of a point where the formula is negative, if a short search finds one.
    pub fn where_negative(&self, formula: &Expr) -> Vec<Vec<f64>> {
        let Some(mut search) = search_where(formula, self.given, self.variables).filter(|_| !formula.is_constant())
        else {
            return Vec::new();
        };
        search.advance(|best| if best < 0.0 { f64::NEG_INFINITY } else { 0.0 }, SEARCH_WORK, None);
        let Some((_, lowest)) = search.best else { return Vec::new() };
        // It may lie on a bound that is itself left out.
        let inside = self.simple().into_iter().next().unwrap_or_else(|| lowest.clone());
        let moved = [0.0, 1e-2, 1e-4, 1e-7, 1e-10].map(|share| plus(&lowest, share, &minus(&inside, &lowest)));
        let roundings = [2, 4, 8, 15].into_iter().flat_map(|digits| moved.iter().map(move |x| to_digits(x, digits)));
        roundings.filter(|x| self.admits(&enclosure(x))).collect()
    }
}
