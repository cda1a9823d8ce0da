//! Exact determinants and inverses of matrices of fractions, by Bareiss's elimination in whole numbers.

use dashu_base::BitTest;
use dashu_int::IBig;
use dashu_ratio::RBig;
use itertools::Itertools;

use crate::diagnostic::{Result, interrupt};

/// A square matrix of fractions: each row is whole numbers over its own denominator.
pub struct RationalMatrix {
    rows: Vec<Vec<IBig>>,
    denominators: Vec<IBig>,
}

impl RationalMatrix {
    /// From its entries by rows. `None` if a result could have more than `most_bits`.
    pub fn new(fractions: &[&RBig], most_bits: usize) -> Result<Option<Self>> {
        let (mut matrix, mut bits) = (Self { rows: Vec::new(), denominators: Vec::new() }, 0);
        for row in fractions.chunks(fractions.len().isqrt()) {
            interrupt::check()?;
            let common =
                row.iter().fold(RBig::ONE, |common, &x| RBig::from((x * &common).denominator().clone()) * common);
            let whole = row.iter().map(|&x| (x * &common).into_parts().0).collect_vec();
            bits += whole.iter().chain([common.numerator()]).map(BitTest::bit_len).max().unwrap_or(0);
            if bits > most_bits {
                return Ok(None);
            }
            matrix.rows.push(whole);
            matrix.denominators.push(common.into_parts().0);
        }
        Ok(Some(matrix))
    }

    /// Clears each column below its pivot, and above it too if `fully`. Gives the determinant of the whole numbers.
    fn eliminate(&mut self, fully: bool) -> Result<IBig> {
        let (order, mut previous) = (self.rows.len(), IBig::ONE);
        for k in 0..order {
            let Some(found) = (k..order).find(|&i| !self.rows[i][k].is_zero()) else { return Ok(IBig::ZERO) };
            if found != k {
                // An exchange that negates one of its rows keeps the determinant.
                self.rows.swap(k, found);
                self.rows[k].iter_mut().for_each(|entry| *entry = -&*entry);
            }
            let pivot = self.rows[k].clone();
            for (_, row) in self.rows.iter_mut().enumerate().filter(|&(i, _)| i > k || fully && i < k) {
                interrupt::check()?;
                for j in k + 1..row.len() {
                    row[j] = (&row[j] * &pivot[k] - &row[k] * &pivot[j]) / &previous;
                }
            }
            previous = pivot[k].clone();
        }
        Ok(previous)
    }

    pub fn determinant(mut self) -> Result<RBig> {
        let whole = self.eliminate(false)?;
        Ok(RBig::from_parts_signed(whole, self.denominators.iter().product()))
    }

    /// By rows, or `None` if the matrix is singular.
    pub fn inverse(mut self) -> Result<Option<Vec<RBig>>> {
        let order = self.rows.len();
        for (i, row) in self.rows.iter_mut().enumerate() {
            row.extend((0..order).map(|j| IBig::from(u8::from(i == j))));
        }
        let determinant = self.eliminate(true)?;
        if determinant.is_zero() {
            return Ok(None);
        }
        let adjugate = self.rows.iter().flat_map(|row| row[order..].iter().zip(&self.denominators));
        adjugate
            .map(|(entry, scale)| {
                interrupt::check().map(|()| Some(RBig::from_parts_signed(entry * scale, determinant.clone())))
            })
            .collect()
    }
}
