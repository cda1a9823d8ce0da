//! A pole whose place has no formula, such as that of `tan(x)` or `1/(x^2 - 2)`.

use itertools::Itertools;

use super::curve::parameter;
use super::{Destination, Escape};
use crate::expr::{Expr, Function, Node, Signature, by_definitions, postorder};
use crate::interval::{Asymptotic, Asymptotics, Interval, Jet, Jets, Limit, Program, Ranges};
use crate::optimize::verdict::candidate::Candidate;

/// How near the pole must be, as a share of a long move.
const REACH: f64 = 1e-7;

/// A divisor, or the argument of a logarithm, changes sign along an axis, so it has a zero there by the intermediate
/// value theorem. With `1/t` in its place, f tends to minus infinity wherever in that stretch the zero is.
pub fn beside(Candidate { problem, x, scales, .. }: Candidate) -> Option<Escape> {
    let flat = problem.objective.symbolic()?.flat()?;
    let has_poles = |function: Function| !function.row().domain.is_empty() && function.is_smooth();
    let formula = by_definitions(&flat.formula, has_poles).ok()?;
    let signature = Signature::scalars(flat.variables.iter().copied().chain([parameter()]));
    let divisor = |part: &Expr| match part.node() {
        Node::Pow(base, exponent) if exponent.has_minus_sign() => Some(base.clone()),
        Node::Call(Function::Ln, args) => Some(args[0].base().clone()),
        _ => None,
    };
    let divisors = postorder([&formula]).into_iter().filter_map(divisor).filter(|divisor| !divisor.is_constant());
    let divisors =
        divisors.map(|divisor| divisor.as_call(Function::Abs).map_or(divisor.clone(), |inner| inner[0].clone()));
    divisors.unique().cartesian_product(0..x.len()).find_map(|(divisor, i)| {
        let (lower, upper) = problem.bounds.of(i);
        let reach = REACH * scales.coarse[i];
        let stretch = Interval::new((x[i] - reach).max(lower), (x[i] + reach).min(upper));
        let with = |range: Interval| (0..x.len()).map(move |j| if j == i { range } else { Interval::point(x[j]) });
        let program = Program::new(&divisor, &signature);
        let sign = |at: f64| program.run(&mut Ranges, &with(Interval::point(at)).collect_vec()).sign();
        let over_stretch = program.run(
            &mut Jets::smooth(),
            &with(stretch).enumerate().map(|(j, range)| Jet::variable(j, range)).collect_vec(),
        );
        let crosses = sign(stretch.low)? as i8 * sign(stretch.high)? as i8 == -1 && over_stretch.value.is_defined();
        let side = sign(x[i]).filter(|_| crosses)?;

        let falling =
            formula.replace_part(&divisor, &(Expr::from(parameter()).recip() * i32::from(side as i8))).ok()?;
        let growing = Asymptotic::monomial(Interval::ZERO, Interval::ONE, 1.0);
        let point = with(stretch).map(Asymptotic::within).chain([growing]).collect_vec();
        (Program::new(&falling, &signature).run(&mut Asymptotics, &point).limit() == Limit::MinusInfinity).then(|| {
            Escape {
                limit: None,
                destinations: vec![(i, Destination::Value(x[i]))],
                path: None,
                lower: None,
                evidence: crate::optimize::Evidence::Proved(None),
            }
        })
    })
}
