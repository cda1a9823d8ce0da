//! `LDLᵀ` of a banded matrix, which needs no analysis of its pattern.

use super::SINGULAR;

/// Each column holds `1/D`, then `width - 1` entries of `L` from below the diagonal.
pub struct Band {
    width: usize,
    columns: Vec<f64>,
}

impl Band {
    /// From `width` entries of each column, from the diagonal down. `None` unless the matrix is positive definite.
    pub fn factor(width: usize, mut columns: Vec<f64>) -> Option<Self> {
        let inverse = |pivot: f64, diagonal: f64| (pivot > SINGULAR * diagonal.abs()).then(|| pivot.recip());
        if width == 2 {
            // A chain of neighbours is the commonest band, and its recurrence can stay in registers.
            let mut carried = 0.0;
            for [diagonal, below] in columns.as_chunks_mut().0 {
                *diagonal = inverse(*diagonal - carried, *diagonal)?;
                (carried, *below) = (*below * *below * *diagonal, *below * *diagonal);
            }
            return Some(Self { width, columns });
        }
        let diagonals: Vec<f64> = columns.iter().step_by(width).copied().collect();
        for (j, diagonal) in diagonals.into_iter().enumerate() {
            let (column, mut later) = columns[j * width..].split_at_mut(width);
            column[0] = inverse(column[0], diagonal)?;
            for k in 1..width {
                let Some((target, rest)) = later.split_at_mut_checked(width) else { break };
                let multiplier = column[k] * column[0];
                target.iter_mut().zip(&column[k..]).for_each(|(target, entry)| *target -= multiplier * entry);
                (column[k], later) = (multiplier, rest);
            }
        }
        Some(Self { width, columns })
    }

    pub fn solve(&self, x: &mut [f64]) {
        if self.width == 2 {
            let columns = self.columns.as_chunks().0;
            x.iter_mut().zip(columns).fold(0.0, |carried, (x, [_, below])| {
                *x -= carried;
                below * *x
            });
            x.iter_mut().zip(columns).rfold(0.0, |next, (x, [inverse, below])| {
                *x = *x * inverse - below * next;
                *x
            });
            return;
        }
        let columns = self.columns.chunks_exact(self.width).enumerate();
        for (j, column) in columns.clone() {
            let pivot = x[j];
            x[j + 1..].iter_mut().zip(&column[1..]).for_each(|(x, entry)| *x -= entry * pivot);
        }
        for (j, column) in columns.rev() {
            x[j] = x[j + 1..].iter().zip(&column[1..]).fold(x[j] * column[0], |sum, (x, entry)| sum - entry * x);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Band;

    #[test]
    fn solves_the_second_difference_matrix_at_any_stored_width() {
        for width in [2, 3, 4] {
            let column = |j: usize| (0..width).map(move |k| [2.0, -f64::from(j < 4), 0.0, 0.0][k]);
            let mut x = [1.0; 5];
            Band::factor(width, (0..5).flat_map(column).collect()).unwrap().solve(&mut x);
            assert!(x.iter().zip([2.5, 4.0, 4.5, 4.0, 2.5]).all(|(x, wanted)| (x - wanted).abs() < 1e-14), "{x:?}");
        }
    }

    #[test]
    fn refuses_an_indefinite_matrix() {
        assert!(Band::factor(2, vec![1.0, 2.0, 1.0, 0.0]).is_none());
    }
}
