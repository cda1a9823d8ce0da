//! Interval Newton steps for a square system, preconditioned by the inverse of the Jacobian's midpoint.

use itertools::{Itertools, izip};
use nalgebra::DMatrix;

use crate::interval::{Enclosures, Graph, Interval, Regularity};
use crate::proofs::region::{Region, points};

/// Every root `x` in the box has `matrix*(x - centre) = -values`, for some members of those.
pub struct Linearized {
    centre: Region,
    matrix: Vec<Vec<Interval>>,
    values: Vec<Interval>,
    /// As it was before preconditioning.
    pub jacobian: Vec<Vec<Interval>>,
}

impl Linearized {
    /// `over` must enclose the region. `None` unless that is bounded and the system Lipschitz in it.
    pub fn new(graph: &Graph, region: &[Interval], over: &mut Enclosures, at: &mut Enclosures) -> Option<Self> {
        (graph.regularity(over) <= Regularity::Lipschitz && region.iter().all(|x| x.is_bounded())).then_some(())?;
        let (n, centre) = (region.len(), points(&region.iter().map(|x| x.middle()).collect_vec()));
        graph.enclose(&centre, at);
        let row = |i: usize| graph.gradient(over, &(0..=i).map(|k| f64::from(k == i)).collect_vec()).to_vec();
        let jacobian = (0..n).map(row).collect_vec();
        let inverse = DMatrix::from_fn(n, n, |i, j| jacobian[i][j].middle()).try_inverse();
        let inverse = inverse.filter(|inverse| inverse.iter().all(|entry| entry.is_finite()));
        let inverse = inverse.unwrap_or_else(|| DMatrix::identity(n, n));
        let combined = |i: usize, entry: &dyn Fn(usize) -> Interval| (0..n).map(|k| entry(k) * inverse[(i, k)]).sum();
        let matrix = (0..n).map(|i| (0..n).map(|j| combined(i, &|k| jacobian[k][j])).collect()).collect();
        let values = (0..n).map(|i| combined(i, &|k| graph.range(at, k))).collect();
        Some(Self { centre, matrix, values, jacobian })
    }

    /// One sweep of Gauss-Seidel (Hansen and Sengupta, 1981). `None` if there is no root.
    pub fn narrow(&self, region: &mut [Interval]) -> Option<()> {
        for (i, row) in self.matrix.iter().enumerate() {
            let offset = |j: usize| region[j] - self.centre[j];
            let rest = self.values[i] + (0..row.len()).filter(|&j| j != i).map(|j| row[j] * offset(j)).sum();
            region[i] = region[i].meet(offset(i).solving(row[i], -rest)? + self.centre[i])?;
        }
        Some(())
    }

    fn deviation(&self, i: usize, j: usize) -> Interval {
        Interval::point(f64::from(i == j)) - self.matrix[i][j]
    }

    /// Whether the matrix is so near the identity that Krawczyk's test is worth trying.
    pub fn is_contraction(&self) -> bool {
        let n = self.values.len();
        (0..n).all(|i| (0..n).map(|j| self.deviation(i, j).magnitude()).sum::<f64>() < 0.5)
    }

    /// Krawczyk's operator. It holds every root in the box, and if it lies in the box's interior there is exactly one.
    pub fn image(&self, region: &[Interval]) -> Region {
        let spread =
            |i: usize| izip!(0.., region, &self.centre).map(|(j, &x, &c)| self.deviation(i, j) * (x - c)).sum();
        (0..region.len()).map(|i| self.centre[i] + (-self.values[i] + spread(i))).collect()
    }
}
