//! What the eigenvectors of its midpoint show of a symmetric matrix of intervals.

use std::cmp::Ordering::{self, Less};

use itertools::Itertools;
use nalgebra::DMatrix;

use super::region::points;
use super::witness::{enclosure, to_digits};
use crate::diagnostic::interrupt;
use crate::expr::{Expr, Number};
use crate::interval::Interval;
use crate::linalg::symmetric_eigen;

/// At the point, `vᵀAv` is about `value`, and has its sign.
#[derive(Clone)]
pub struct Witness {
    pub point: Vec<f64>,
    pub direction: Vec<Expr>,
    pub value: f64,
}

/// With the eigenvectors of its midpoint in the order of their eigenvalues.
pub struct Enclosed {
    entries: DMatrix<Interval>,
    eigenvectors: Vec<Vec<f64>>,
}

impl Enclosed {
    pub fn new(entries: DMatrix<Interval>) -> Option<Self> {
        let eigen = symmetric_eigen(entries.map(Interval::middle))?;
        let order = (0..entries.nrows()).sorted_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
        let eigenvectors = order.map(|k| eigen.eigenvectors.column(k).iter().copied().collect()).collect();
        Some(Self { entries, eigenvectors })
    }

    fn times(&self, v: &[Interval]) -> Vec<Interval> {
        self.entries.column_iter().map(|column| column.iter().zip(v).map(|(&a, &v)| a * v).sum()).collect()
    }

    /// An axis, or an eigenvector with as few digits as will do.
    pub fn witness(&self, sign: Ordering, point: &[f64]) -> Option<Witness> {
        let n = self.entries.nrows();
        let axis = (0..n).find(|&i| self.entries[(i, i)].sign() == Some(sign));
        let axis = axis.map(|i| (0..n).map(|j| f64::from(i == j)).collect_vec());
        let extreme = &self.eigenvectors[if sign == Less { 0 } else { n - 1 }];
        let largest = extreme.iter().fold(0.0, |most: f64, &x| if x.abs() > most.abs() * 1.001 { x } else { most });
        let scaled = extreme.iter().map(|x| x / largest).collect_vec();
        let whole = [1.0, 2.0, 3.0, 10.0].map(|size| scaled.iter().map(|x| (x * size).round() + 0.0).collect_vec());
        axis.into_iter().chain(whole).chain([3, 15].into_iter().map(|digits| to_digits(&scaled, digits))).find_map(
            |v| {
                let enclosed = enclosure(&v);
                let value: Interval = self.times(&enclosed).into_iter().zip(enclosed).map(|(a, b)| a * b).sum();
                let direction = || v.iter().map(|&x| Number::decimal(x).into()).collect();
                (value.sign() == Some(sign)).then(|| Witness {
                    point: point.to_vec(),
                    direction: direction(),
                    value: value.middle(),
                })
            },
        )
    }

    /// By Gershgorin's theorem, in the basis of the eigenvectors.
    pub fn definite_sign(&self) -> Option<Ordering> {
        let sign = |(i, v): (usize, &Vec<f64>)| {
            let image = self.times(&points(v));
            let row = self.eigenvectors.iter().map(|w| image.iter().zip(w).map(|(&a, &w)| a * w).sum::<Interval>());
            let disc = row.enumerate().map(|(j, entry)| if i == j { entry } else { entry.hull(-entry) });
            disc.sum::<Interval>().sign().filter(|sign| sign.is_ne() && !interrupt::requested())
        };
        self.eigenvectors.iter().enumerate().map(sign).all_equal_value().ok()?
    }
}
