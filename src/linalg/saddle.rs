//! `LDLᵀ` of a saddle-point matrix `[H Jᵀ; J -D]`, with its inertia. The entries are taken to be scaled to about 1.
//!
//! A small one is pivoted as by Bunch and Kaufman. A large one keeps its sparse ordering, which a slight regularization
//! of the two blocks allows (Vanderbei, 1995), and iterative refinement makes up for that.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::ldlt;
use faer::sparse::linalg::cholesky::supernodal::SupernodalLdltRef;
use faer::sparse::linalg::cholesky::{LdltRef, SymbolicCholesky, SymbolicCholeskyRaw, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, Mat, MatMut, Par, Side};
use nalgebra::{DVector, Dyn, LBLT};

use super::{Pattern, SparseSymmetric};
use crate::diagnostic::{Result, interrupt};

const MOST_PIVOTED: usize = 150;
const MOST_REFINEMENTS: usize = 8;
/// Refinement ends at this residual, as a share of the right side.
const REFINED: f64 = 1e-11;

/// What the matrices of one pattern share.
pub struct SaddlePattern {
    pub pattern: Arc<Pattern>,
    /// The rows of `H`.
    primal: usize,
    analysis: Option<Arc<SymbolicCholesky<usize>>>,
}

pub struct Saddle {
    matrix: SparseSymmetric,
    form: Form,
    /// How many eigenvalues are negative.
    pub negatives: usize,
}

enum Form {
    Pivoted(LBLT<f64, Dyn>),
    Sparse(Arc<SymbolicCholesky<usize>>, Vec<f64>),
    /// The factors in the ordering of the analysis.
    Dense(Arc<SymbolicCholesky<usize>>, Mat<f64>),
}

impl SaddlePattern {
    /// `None` if the factors would not fit in memory, and on Ctrl-C.
    pub fn new(pattern: Pattern, primal: usize) -> Option<Self> {
        let pattern = Arc::new(pattern);
        let (own, work) = (pattern.clone(), 30 * pattern.rows.len());
        let analyse =
            move || factorize_symbolic_cholesky(shape(&own), Side::Lower, Default::default(), Default::default()).ok();
        let analysis = match pattern.order() {
            ..=MOST_PIVOTED => None,
            _ => Some(Arc::new(interrupt::aside_if_long(work, analyse).ok()??)),
        };
        Some(Self { pattern, primal, analysis })
    }

    /// What is added to the diagonal of `H`.
    pub fn regularization(&self) -> f64 {
        if self.analysis.is_some() { 1e-10 } else { 1e-13 }
    }

    /// What is taken from the diagonal of `-D`: as little as leaves no zero pivot, like Wächter and Biegler's δc. Near a
    /// solution `D` is tiny for an active row, and refinement cannot make up for a regularization that dwarfs it.
    fn dual_regularizations(&self) -> [f64; 3] {
        if self.analysis.is_some() { [1e-12, 1e-9, 1e-6] } else { [1e-13, 1e-10, 1e-7] }
    }

    /// Rough operations in a factorization.
    pub fn cost(&self) -> u64 {
        let n = self.pattern.order() as u64;
        let sparse = |filled: u64| 50 * filled + filled.saturating_mul(filled / n) / 8;
        self.analysis.as_ref().map_or(n * n * n / 3, |analysis| sparse(analysis.len_val() as u64))
    }

    /// `None` if an entry is not finite or a pivot is zero, and on Ctrl-C.
    pub fn factor(&self, values: Vec<f64>) -> Option<Saddle> {
        values.iter().all(|value| value.is_finite()).then_some(())?;
        for dual in self.dual_regularizations() {
            if let Some((form, negatives)) = self.regularized(&values, dual).ok()? {
                let matrix = SparseSymmetric { pattern: self.pattern.clone(), values };
                return Some(Saddle { matrix, form, negatives });
            }
        }
        None
    }

    /// The factors, with `dual` taken from the diagonal of `-D`, and how many pivots are negative. `None` if one is zero.
    fn regularized(&self, values: &[f64], dual: f64) -> Result<Option<(Form, usize)>> {
        let mut regular = SparseSymmetric { pattern: self.pattern.clone(), values: values.to_vec() };
        for (j, &diagonal) in self.pattern.starts[..self.pattern.order()].iter().enumerate() {
            regular.values[diagonal] += if j < self.primal { self.regularization() } else { -dual };
        }
        let Some(analysis) = self.analysis.clone() else { return Ok(pivoted(&regular)) };
        // Blocked products repay the zeros once a quarter of the factor is filled.
        let factor = if 8 * analysis.len_val() >= regular.order().pow(2) { dense } else { sparse };
        interrupt::aside_if_long(self.cost() as usize, move || factor(analysis, &regular))
    }
}

fn shape(pattern: &Pattern) -> SymbolicSparseColMatRef<'_, usize> {
    SymbolicSparseColMatRef::new_checked(pattern.order(), pattern.order(), &pattern.starts, None, &pattern.rows)
}

fn pivoted(matrix: &SparseSymmetric) -> Option<(Form, usize)> {
    let factors = LBLT::new(matrix.to_dense());
    let (blocks, n) = (factors.d(), matrix.order());
    let is_paired = |i: usize| (1..n).contains(&i) && blocks[(i, i - 1)] != 0.0;
    // A block of two rows has one eigenvalue of each sign.
    let is_negative = |&i: &usize| is_paired(i) || !is_paired(i + 1) && blocks[(i, i)] < 0.0;
    let negatives = (0..n).filter(is_negative).count();
    blocks.iter().all(|entry| entry.is_finite()).then_some((Form::Pivoted(factors), negatives))
}

fn sparse(analysis: Arc<SymbolicCholesky<usize>>, matrix: &SparseSymmetric) -> Option<(Form, usize)> {
    let mut values = vec![0.0; analysis.len_val()];
    let lower = SparseColMatRef::new(shape(&matrix.pattern), &matrix.values);
    with_scratch(analysis.factorize_numeric_ldlt_scratch::<f64>(Par::Seq, Default::default()), |stack| {
        let (exact, usual) = Default::default();
        analysis.factorize_numeric_ldlt(&mut values, lower, Side::Lower, exact, Par::Seq, stack, usual).ok().map(drop)
    })?;
    let negatives = match analysis.raw() {
        SymbolicCholeskyRaw::Simplicial(columns) => {
            columns.col_ptr()[..matrix.order()].iter().filter(|&&pivot| values[pivot] < 0.0).count()
        }
        SymbolicCholeskyRaw::Supernodal(blocks) => {
            let factors = SupernodalLdltRef::new(blocks, &values);
            let blocks = (0..blocks.n_supernodes()).map(|block| factors.supernode(block).val());
            blocks.map(|block| (0..block.ncols()).filter(|&k| block[(k, k)] < 0.0).count()).sum()
        }
    };
    Some((Form::Sparse(analysis, values), negatives))
}

fn dense(analysis: Arc<SymbolicCholesky<usize>>, matrix: &SparseSymmetric) -> Option<(Form, usize)> {
    let (n, places) = (matrix.order(), analysis.perm()?.arrays().1);
    let mut factors = Mat::zeros(n, n);
    for (i, j, entry) in matrix.lower_entries() {
        factors[(places[i].max(places[j]), places[i].min(places[j]))] = entry;
    }
    with_scratch(ldlt::factor::cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default()), |stack| {
        ldlt::factor::cholesky_in_place(factors.as_mut(), Default::default(), Par::Seq, stack, Default::default()).ok()
    })?;
    let negatives = (0..n).filter(|&k| factors[(k, k)] < 0.0).count();
    Some((Form::Dense(analysis, factors), negatives))
}

fn with_scratch<T>(size: StackReq, work: impl FnOnce(&mut MemStack) -> T) -> T {
    work(MemStack::new(&mut MemBuffer::new(size)))
}

impl Saddle {
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let largest = |v: &[f64]| v.iter().fold(0.0_f64, |most, entry| most.max(entry.abs()));
        let residual_of = |x: &[f64]| {
            let mut residual = self.matrix.times(x);
            residual.iter_mut().zip(b).for_each(|(entry, b)| *entry = b - *entry);
            residual
        };
        let mut x = self.solve_regularized(b.to_vec());
        let (mut residual, goal) = (residual_of(&x), REFINED * largest(b));
        for _ in 0..MOST_REFINEMENTS {
            let before = largest(&residual);
            if before <= goal {
                break;
            }
            let mut refined = self.solve_regularized(residual);
            refined.iter_mut().zip(&x).for_each(|(correction, x)| *correction += x);
            residual = residual_of(&refined);
            // A singular matrix leaves a residual, and its regularized solution is the useful one.
            if largest(&residual) > 0.9 * before {
                break;
            }
            x = refined;
        }
        x
    }

    fn solve_regularized(&self, mut b: Vec<f64>) -> Vec<f64> {
        let n = b.len();
        match &self.form {
            Form::Pivoted(factors) => {
                let mut column = DVector::from_vec(b);
                if factors.solve_mut(&mut column) { column.data.into() } else { vec![f64::NAN; n] }
            }
            Form::Sparse(analysis, values) => {
                with_scratch(analysis.solve_in_place_scratch::<f64>(1, Par::Seq), |stack| {
                    let column = MatMut::from_column_major_slice_mut(&mut b, n, 1);
                    LdltRef::new(analysis, values).solve_in_place_with_conj(Conj::No, column, Par::Seq, stack);
                });
                b
            }
            Form::Dense(analysis, factors) => {
                let (order, places) = analysis.perm().expect("the factors were made with it").arrays();
                let mut column = Mat::from_fn(n, 1, |k, _| b[order[k]]);
                let (lower, diagonal) = (factors.as_ref(), factors.diagonal());
                with_scratch(StackReq::EMPTY, |stack| {
                    ldlt::solve::solve_in_place(lower, diagonal, column.as_mut(), Par::Seq, stack)
                });
                places.iter().map(|&k| column[(k, 0)]).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_jacobian_is_factored_densely() {
        let (n, m) = (MOST_PIVOTED, MOST_PIVOTED / 2);
        let cells = (n..n + m).flat_map(|i| (0..n).map(move |j| (i, j)));
        let saddle = SaddlePattern::new(Pattern::of_cells(n + m, cells), n).unwrap();
        let entry = |(i, j): (usize, usize)| if i == j { f64::from(i < n) } else { ((i * i * (j + 1)) as f64).sin() };
        let factors = saddle.factor(saddle.pattern.cells().map(entry).collect()).unwrap();
        assert!(matches!(factors.form, Form::Dense(..)) && factors.negatives == m);
        let wanted: Vec<f64> = (0..n + m).map(|i| (i % 7) as f64).collect();
        let x = factors.solve(&factors.matrix.times(&wanted));
        assert!(x.iter().zip(&wanted).all(|(x, wanted)| (x - wanted).abs() < 1e-7));
    }

    #[test]
    fn counts_negative_eigenvalues_and_solves_at_either_size() {
        // Each row of J ties two neighbours, so that H counts only along the constant vector.
        for (n, curvature) in [(3, 1.0), (3, -1.0), (MOST_PIVOTED, 1.0), (MOST_PIVOTED, -1.0)] {
            let cells = (0..n - 1).flat_map(|i| [(n + i, i), (n + i, i + 1)]);
            let saddle = SaddlePattern::new(Pattern::of_cells(2 * n - 1, cells), n).unwrap();
            let mut values = vec![0.0; saddle.pattern.rows.len()];
            (0..n).for_each(|j| values[saddle.pattern.slot(j, j)] = curvature);
            for i in 0..n - 1 {
                values[saddle.pattern.slot(n + i, i)] = 1.0;
                values[saddle.pattern.slot(n + i, i + 1)] = -1.0;
            }
            let wanted: Vec<f64> = (0..2 * n - 1).map(|i| (i % 7) as f64).collect();
            let factors = saddle.factor(values).unwrap();
            assert_eq!(factors.negatives, n - 1 + usize::from(curvature < 0.0));
            let x = factors.solve(&factors.matrix.times(&wanted));
            assert!(x.iter().zip(&wanted).all(|(x, wanted)| (x - wanted).abs() < 1e-7), "{n}: {x:?}");
        }
    }
}
