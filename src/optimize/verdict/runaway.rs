//! Whether the function keeps falling for as far as floating point can follow it.

use crate::diagnostic::interrupt;
use crate::optimize::Problem;
use crate::optimize::vector::{dot, is_finite, largest, minus, times, zip};

/// Close rungs, on which the slope is checked too, so that a well on the way is not stepped over.
const FINE_RUNGS: usize = 100;

/// The direction in which the function falls forever from `x`, if the way from `earlier` suggests one, and the
/// limit that it falls to.
pub fn falls_forever(problem: &Problem, x: &[f64], earlier: &[f64], lengths: &[f64]) -> Option<(Vec<f64>, f64)> {
    let (f, g) = problem.slope(x);
    let heading = minus(x, earlier);
    // Coordinates that are only settling would spoil the ray in the end, so it is also tried without them.
    let pace = zip(&heading, lengths, |moved, length| moved / length);
    let fastest =
        |share: f64| zip(&heading, &pace, |moved, p| if p.abs() >= share * largest(&pace) { moved } else { 0.0 });
    let outward = zip(&heading, x, |moved, x| if moved * x > 0.0 { moved } else { 0.0 });
    let downhill = problem.bounds.free_part(x, &g);
    let downhill = times(-0.01 * largest(lengths) / largest(&downhill), &downhill);
    let mut directions = vec![fastest(0.0), fastest(1e-3), fastest(0.3), outward, downhill];
    directions.dedup();
    directions.into_iter().filter(|d| is_finite(d) && largest(d) > 0.0).find_map(|direction| {
        let limit = limit_along(problem, x, f, &direction)?;
        (f - limit > problem.noise(x, f, &g)).then_some((direction, limit))
    })
}

/// The last value on the ray, if the values never rise.
fn limit_along(problem: &Problem, x: &[f64], f: f64, direction: &[f64]) -> Option<f64> {
    let (mut length, mut last, mut previous_point) = (0.05, f, x.to_vec());
    let mut halfway = f;
    for rung in 0.. {
        interrupt::check().ok()?;
        let point = problem.bounds.along(x, length, direction);
        let out_of_range = largest(&point) > 1e100 || last < -1e100;
        let (value, g) =
            if rung < FINE_RUNGS { problem.slope(&point) } else { (problem.objective.value(&point), Vec::new()) };
        if value == f64::NEG_INFINITY || (out_of_range && (!value.is_finite() || !is_finite(&point))) {
            return Some(if value.is_finite() || last > halfway - 10.0 * (f - halfway) && value.is_nan() {
                last
            } else {
                f64::NEG_INFINITY
            });
        }
        let rise = dot(&g, &minus(&point, &previous_point)[..g.len()]).max(value - last);
        let stopped = rung > FINE_RUNGS && point == previous_point;
        if value.is_nan()
            || stopped
            || (rise > 0.0 && rise > 4.0 * problem.noise(&point, value, &[]))
            || value == f64::INFINITY
        {
            return None;
        }
        if rung == FINE_RUNGS {
            halfway = value;
        }
        if rung > FINE_RUNGS && largest(&point) > 1e290 {
            // Past a kink a function may be truly level, and then its least value is attained.
            let still_falling = value < halfway - 0.01 * (f - halfway);
            return (value < halfway || !problem.objective.has_kinks()).then_some(if still_falling {
                f64::NEG_INFINITY
            } else {
                value
            });
        }
        (last, previous_point) = (value, point);
        length *= if rung < FINE_RUNGS {
            1.2
        } else if rung < 2 * FINE_RUNGS {
            4.0
        } else {
            1e6
        };
        length = length.min(1e295 / largest(direction)).min(f64::MAX);
    }
    None
}

/// Whether the function falls without limit as coordinate `i` of `x` closes in on `edge`:
/// each thousandfold approach gains about as much as the one before.
pub fn ends_at_a_pole(problem: &Problem, x: &[f64], i: usize, edge: f64) -> bool {
    let gap = (x[i] - edge).abs().max(f64::EPSILON * edge.abs()).max(1e-300).copysign(x[i] - edge);
    let [near, middle, far] = [1.0, 1e3, 1e6].map(|times| {
        let mut point = x.to_vec();
        point[i] = edge + times * gap;
        problem.objective.value(&point)
    });
    near == f64::NEG_INFINITY
        || (far > middle && middle - near > 0.5 * (far - middle) && far - near > 1e-6 * near.abs())
}
