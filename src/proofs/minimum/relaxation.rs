//! Multipliers for one box, from the linear program that its linearization gives. They need not be accurate: any with the
//! right signs give a true bound (Neumaier and Shcherbina, 2004).

use itertools::Itertools;

use crate::optimize::vector::dot;

/// `normal·d <= limit`
pub struct HalfSpace {
    pub normal: Vec<f64>,
    pub limit: f64,
}

/// Minimizes `gradient·d` over the half-spaces and `|d| <= 1`, by the dual simplex method. Gives the weight of the objective,
/// which is 0 if they leave no point, and of each half-space.
pub fn multipliers(gradient: &[f64], rows: &[HalfSpace]) -> (f64, Vec<f64>) {
    const TOLERANCE: f64 = 1e-10;
    let n = gradient.len();
    let unit = |j: usize, sign: f64| (0..n).map(|i| if i == j { sign } else { 0.0 }).collect_vec();
    let sides =
        (0..n).flat_map(|j| [1.0, -1.0].map(|sign| HalfSpace { normal: unit(j, sign), limit: 1.0 })).collect_vec();
    let all = rows.iter().chain(&sides).collect_vec();
    let sizes =
        all.iter().map(|row| row.normal.iter().map(|a| a.abs()).sum::<f64>().max(f64::MIN_POSITIVE)).collect_vec();

    // The vertex, the rows that meet there with their multipliers, and the columns of those rows' inverse.
    let mut vertex = gradient.iter().map(|&g| if g > 0.0 { -1.0 } else { 1.0 }).collect_vec();
    let mut active =
        (0..n).map(|j| (rows.len() + 2 * j + usize::from(vertex[j] < 0.0), gradient[j].abs())).collect_vec();
    let mut edges = (0..n).map(|j| unit(j, vertex[j])).collect_vec();
    let spread = |weights: &mut dyn Iterator<Item = (usize, f64)>| {
        let mut y = vec![0.0; rows.len()];
        weights.filter(|&(i, _)| i < rows.len()).for_each(|(i, weight)| y[i] = weight.max(0.0));
        y
    };
    for _ in 0..3 * (n + rows.len()) {
        let excess = |i: usize| dot(&all[i].normal, &vertex) - all[i].limit;
        let worst = (0..all.len()).map(|i| (i, excess(i) / sizes[i])).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((entering, _)) = worst.filter(|worst| worst.1 > TOLERANCE) else { break };
        let (excess, rates) =
            (excess(entering), edges.iter().map(|edge| dot(&all[entering].normal, edge)).collect_vec());
        let blocking = (0..n).filter(|&k| rates[k] * sizes[active[k].0] > TOLERANCE * sizes[entering]);
        let Some(k) = blocking.min_by(|&a, &b| (active[a].1 / rates[a]).total_cmp(&(active[b].1 / rates[b]))) else {
            return (
                0.0,
                spread(&mut active.iter().zip(&rates).map(|(row, rate)| (row.0, -rate)).chain([(entering, 1.0)])),
            );
        };
        let (step, pivot) = (active[k].1 / rates[k], edges[k].iter().map(|entry| entry / rates[k]).collect_vec());
        for (j, edge) in edges.iter_mut().enumerate() {
            edge.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= rates[j] * pivot);
            active[j].1 -= step * rates[j];
        }
        vertex.iter_mut().zip(&pivot).for_each(|(x, pivot)| *x -= excess * pivot);
        (active[k], edges[k]) = ((entering, step), pivot);
    }
    (1.0, spread(&mut active.into_iter()))
}
