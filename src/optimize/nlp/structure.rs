//! Which derivatives of a program can be nonzero, and the KKT matrix `[H Jᵀ; J 0]` that they make.

use std::sync::{Arc, OnceLock};

use itertools::izip;

use crate::diagnostic::interrupt;
use crate::linalg::{Pattern, Saddle, SaddlePattern};
use crate::optimize::vector::zip;

pub struct Structure {
    pub is_equation: Vec<bool>,
    /// The row and column of each entry of the Jacobian.
    pub cells: Vec<[u32; 2]>,
    pub hessian: Arc<Pattern>,
    kkt: OnceLock<Option<Assembly>>,
}

struct Assembly {
    saddle: SaddlePattern,
    /// Where each entry of the Hessian, and then of the Jacobian, belongs.
    slots: Vec<u32>,
}

/// A factored KKT matrix. Its unknowns are the variables and then the multipliers.
pub struct Kkt {
    factors: Saddle,
    scales: Vec<f64>,
}

impl Structure {
    pub fn new(is_equation: Vec<bool>, cells: Vec<[u32; 2]>, hessian: Arc<Pattern>) -> Self {
        Self { is_equation, cells, hessian, kkt: OnceLock::new() }
    }

    /// The numbers of variables and of rows.
    pub fn size(&self) -> (usize, usize) {
        (self.hessian.order(), self.is_equation.len())
    }

    /// The row, column and value of each entry of a Jacobian.
    pub fn entries(&self, jacobian: &[f64]) -> impl Iterator<Item = (usize, usize, f64)> {
        self.cells.iter().zip(jacobian).map(|(&[i, j], &entry)| (i as usize, j as usize, entry))
    }

    /// The same for the lower triangle of a Hessian.
    pub fn curvatures(&self, hessian: &[f64]) -> impl Iterator<Item = (usize, usize, f64)> {
        self.hessian.cells().zip(hessian).map(|((i, j), &entry)| (i, j, entry))
    }

    /// `J v`
    pub fn jacobian_times(&self, jacobian: &[f64], v: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.is_equation.len()];
        self.entries(jacobian).filter(|&(_, j, _)| v[j] != 0.0).for_each(|(i, j, entry)| product[i] += entry * v[j]);
        product
    }

    /// `H v`
    pub fn hessian_times(&self, hessian: &[f64], v: &[f64]) -> Vec<f64> {
        self.hessian.times(hessian, v)
    }

    /// By how much each row fails.
    pub fn violations(&self, c: &[f64]) -> impl Iterator<Item = f64> {
        c.iter().zip(&self.is_equation).map(|(&c, &is_equation)| if is_equation || c > 0.0 { c.abs() } else { 0.0 })
    }

    fn assembly(&self) -> Option<&Assembly> {
        let assemble = || {
            interrupt::check().ok()?;
            let (n, m) = self.size();
            let cells = self.hessian.cells().chain(self.cells.iter().map(move |&[i, j]| (n + i as usize, j as usize)));
            let pattern = Pattern::of_cells(n + m, cells.clone());
            let slots = cells.map(|(row, column)| pattern.slot(row, column) as u32).collect();
            Some(Assembly { saddle: SaddlePattern::new(pattern, n)?, slots })
        };
        interrupt::once(&self.kkt, assemble)
    }

    /// Rough operations in factoring the KKT matrix.
    pub fn cost(&self) -> u64 {
        self.assembly().map_or(u64::MAX >> 20, |assembly| assembly.saddle.cost())
    }

    /// A scaled curvature below this cannot be told from the factorization's own regularization.
    pub fn resolution(&self) -> f64 {
        self.assembly().map_or(1.0, |assembly| assembly.saddle.regularization())
    }

    /// With `diagonal` added, and `hessian` empty if it is zero. `scales` bring the entries to about 1 from each side,
    /// and an unknown whose scale is 0 is left out.
    pub fn factor(&self, hessian: &[f64], jacobian: &[f64], diagonal: &[f64], scales: Vec<f64>) -> Option<Kkt> {
        let (Assembly { saddle, slots }, (n, _)) = (self.assembly()?, self.size());
        let mut values = vec![0.0; saddle.pattern.rows.len()];
        let mut add = |((i, j, entry), &slot): ((usize, usize, f64), &u32)| {
            if scales[i] != 0.0 && scales[j] != 0.0 {
                values[slot as usize] += entry * scales[i] * scales[j];
            }
        };
        self.curvatures(hessian).zip(slots).for_each(&mut add);
        self.entries(jacobian)
            .map(|(i, j, entry)| (n + i, j, entry))
            .zip(&slots[self.hessian.rows.len()..])
            .for_each(add);
        for (k, (&slot, &scale, entry)) in izip!(&saddle.pattern.starts, &scales, diagonal).enumerate() {
            values[slot] += match scale {
                0.0 if k < n => 1.0,
                0.0 => -1.0,
                _ => entry * scale * scale,
            };
        }
        Some(Kkt { factors: saddle.factor(values)?, scales })
    }
}

impl Kkt {
    /// How many more negative eigenvalues it has than `rows`: those of `H` along the constraints.
    pub fn downward_directions(&self, rows: usize) -> isize {
        self.factors.negatives as isize - rows as isize
    }

    /// Zero in the unknowns that are left out.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let scaled = |v: &[f64]| zip(v, &self.scales, |entry, scale| if scale == 0.0 { 0.0 } else { entry * scale });
        scaled(&self.factors.solve(&scaled(right)))
    }
}
