//! Linear equations in one vector or matrix, and any equation between scalars in one scalar.

use itertools::Itertools;

use super::collect::{collected, content};
use super::derivative::jacobian;
use super::normal::{Normalizer, expanded};
use super::print::text;
use super::term::*;
use crate::calculus;
use crate::diagnostic::{Error, Result};
use crate::expr::print::Style;
use crate::expr::{Expr, Substitution, Symbol, cancel};
use crate::fail;

/// The values of the unknown at which `zero` is 0, and what they assume.
pub fn solve(zero: &Expr, unknown: &Expr) -> Result<(Vec<Expr>, Vec<String>)> {
    let Some(name) = name_of(unknown).filter(|&name| zero.depends_on(name)) else {
        fail!("the unknown is not in this equation")
    };
    let size = Size::of(unknown);
    if size.is_scalar() {
        return for_scalar(zero, name);
    }
    if let Some(solved) = for_inverse_or_transpose(zero, unknown, name) {
        return solved.or_else(|error| cleared(zero, unknown).ok_or(error));
    }
    if size.is_square() && zero.has_part(|part| *part == Op::Inverse.apply(unknown)) {
        return cleared(zero, unknown).ok_or_else(|| not_linear(name));
    }
    let constant = -replaced(zero, unknown, &sized(&Expr::zero(), &size));
    let (left, right) = match size.is_vector() {
        true if Size::of(zero).rows.is_one() => (jacobian(&transpose(zero), unknown)?, Expr::one()),
        true if Size::of(zero).is_vector() => (jacobian(zero, unknown)?, Expr::one()),
        _ => sides(zero, unknown, name)?,
    };
    if left.depends_on(name) || right.depends_on(name) {
        return Err(not_linear(name));
    }
    let (mut inverses, mut notes) = (Vec::new(), Vec::new());
    for (factor, order) in [(left, &size.rows), (right, &size.columns)] {
        let (scale, matrix) = content(&factor);
        let has_rank_one = chain(&matrix).iter().any(|factor| Size::of(factor).is_vector());
        if Size::of(&matrix) != Size::new(order, order) || has_rank_one || Op::Zeros.is(&matrix) {
            let problem = format!("`{name}` is multiplied by `{}`, which has no inverse", text(&matrix, Style::Plain)?);
            return Err(Error::new(problem).hint("for least squares, solve `grad(norm(A*x - b)^2, x) = 0`"));
        }
        if !Op::Identity.is(&matrix) && !Op::Inverse.is(&matrix) && !matrix.is_constant() {
            notes.push(format!("provided `{}` is invertible", text(&matrix, Style::Plain)?));
        }
        notes.extend(
            (!scale.is_constant())
                .then(|| text(&scale, Style::Plain))
                .transpose()?
                .map(|scale| format!("provided `{scale}` is not 0")),
        );
        inverses.push(Op::Inverse.apply(&matrix) / scale);
    }
    let constant =
        collected(&if Size::of(zero).rows.is_one() && size.is_vector() { transpose(&constant) } else { constant });
    let solution = entrywise(&product([&inverses[0], &constant, &inverses[1]]), cancel)?;
    notes.extend(
        (Op::Symmetric.is(unknown) && transpose(&solution) != solution).then(|| "provided this is symmetric".into()),
    );
    Ok((vec![collected(&sized(&solution, &size))], notes))
}

/// Where the unknown appears only as its inverse, or only transposed, that is solved for first.
fn for_inverse_or_transpose(zero: &Expr, unknown: &Expr, name: Symbol) -> Option<Result<(Vec<Expr>, Vec<String>)>> {
    let operations =
        [Op::Inverse, Op::Transpose].into_iter().filter(|&op| op == Op::Transpose || Size::of(unknown).is_square());
    operations.into_iter().find_map(|op| {
        let part = op.apply(unknown);
        let stand_in = named(Symbol::new(&format!("{}({name})", op.name())), Size::of(&part));
        let simpler =
            Some(replaced(zero, &part, &stand_in)).filter(|simpler| part != *unknown && !simpler.depends_on(name))?;
        (!Size::of(unknown).is_vector()).then(|| {
            let (solutions, mut notes) = solve(&simpler, &stand_in)?;
            notes.extend((op == Op::Inverse).then(|| {
                format!("provided `{}` is invertible", text(&solutions[0], Style::Plain).unwrap_or_default())
            }));
            Ok((solutions.iter().map(|solution| collected(&op.apply(solution))).collect(), notes))
        })
    })
}

/// After multiplying by the unknown on either side or both, if that rids the equation of its inverse.
fn cleared(zero: &Expr, unknown: &Expr) -> Option<(Vec<Expr>, Vec<String>)> {
    let size = Size::of(unknown);
    let inverse = (size.is_square() && Size::of(zero) == size).then(|| Op::Inverse.apply(unknown))?;
    zero.has_part(|part| *part == inverse).then_some(())?;
    let multiples = [product([unknown, zero]), product([zero, unknown]), product([unknown, zero, unknown])];
    let multiples = multiples.iter().filter_map(|multiple| expanded(multiple).ok());
    let (solutions, mut notes) =
        multiples.filter(|zero| !zero.has_part(|part| *part == inverse)).find_map(|zero| solve(&zero, unknown).ok())?;
    notes.push(format!("provided `{}` is invertible", text(&solutions[0], Style::Plain).ok()?));
    Some((solutions, notes))
}

fn not_linear(name: Symbol) -> Error {
    Error::new(format!("in matrix notation, `solve` needs an equation that comes to `L*{name}*R = C`"))
        .hint("with sizes in numbers it can solve for each entry")
}

/// The `L` and `R` of an equation whose terms in the unknown add up to `L*X*R`.
fn sides(zero: &Expr, unknown: &Expr, name: Symbol) -> Result<(Expr, Expr)> {
    let size = Size::of(unknown);
    let around = |term: &Expr| {
        let (scale, matrix) = split(term);
        let factors = chain(matrix.as_ref()?);
        let k = factors.iter().position(|factor| factor == unknown)?;
        let (rows, columns) = (identity(&size.rows), identity(&size.columns));
        Some((
            scale,
            product(factors[..k].iter().chain([&rows])),
            product([&columns].into_iter().chain(&factors[k + 1..])),
        ))
    };
    let form = Normalizer::default().form(zero)?;
    let terms = form.terms().iter().filter(|term| term.depends_on(name)).map(around).collect::<Option<Vec<_>>>();
    match terms.as_deref() {
        Some(all @ [(_, _, right), ..]) if all.iter().map(|term| &term.2).all_equal() => {
            Ok((Expr::sum(all.iter().map(|(scale, left, _)| scale * left)), right.clone()))
        }
        Some(all @ [(_, left, _), ..]) if all.iter().map(|term| &term.1).all_equal() => {
            Ok((left.clone(), Expr::sum(all.iter().map(|(scale, _, right)| scale * right))))
        }
        _ => Err(not_linear(name)),
    }
}

/// As in an exact line search.
fn for_scalar(zero: &Expr, name: Symbol) -> Result<(Vec<Expr>, Vec<String>)> {
    let zero = expanded(zero)?;
    let atoms = atoms(&zero);
    if !Size::of(&zero).is_scalar() || atoms.iter().any(|atom| atom.depends_on(name)) {
        fail!("`{name}` cannot be taken out of the matrix operations in this equation");
    }
    let spelled: Vec<Symbol> =
        atoms.iter().map(|atom| text(atom, Style::Plain).map(|text| Symbol::new(&text))).try_collect()?;
    let scalar = map_atoms(&zero, |atom| spelled[atoms.iter().position(|other| other == atom).unwrap_or(0)].into());
    let (found, back) = (calculus::solve(&[scalar], &[name])?, Substitution::from_iter(spelled.into_iter().zip(atoms)));
    Ok((
        found.points.concat().iter().map(|root| back.apply(root).map(|root| collected(&root))).try_collect()?,
        found.notes,
    ))
}
