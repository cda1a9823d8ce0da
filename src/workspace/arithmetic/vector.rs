//! Making vectors and matrices, and taking parts of them.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::compute::{self, is_constant};
use super::scalar;
use crate::diagnostic::{Error, ErrorKind, Result, interrupt};
use crate::expr::{Entries, Expr, Function, Shape, Symbol, Value};
use crate::{fail, past_limit};

/// A value from a formula for its entries: written out if it is short, and otherwise kept as that formula.
pub fn tabulated(
    shape: Shape,
    taken: impl Fn(Symbol) -> bool,
    mut entry: impl FnMut(&[Expr]) -> Result<Expr>,
) -> Result<Value> {
    if shape.count() <= Value::SHORT && shape.dimensions().iter().all(|&length| length <= Value::SHORT) {
        return written_out(shape, 1, entry);
    }
    let indexes = Value::fresh_indexes(shape, taken);
    let body = entry(&indexes.iter().copied().map(Expr::symbol).collect_vec())?;
    Ok(Value::formula(shape, indexes, body))
}

/// A value with each entry written out, as `terms` terms.
pub fn written_out(shape: Shape, terms: usize, mut entry: impl FnMut(&[Expr]) -> Result<Expr>) -> Result<Value> {
    check_listed(shape, terms)?;
    let places = shape.dimensions().into_iter().map(|length| (1..=length).map(Expr::from)).multi_cartesian_product();
    Ok(Value::listed(shape, places.map(|at| entry(&at)).collect::<Result<_>>()?))
}

fn check_listed(shape: Shape, terms: usize) -> Result<()> {
    if shape.count().saturating_mul(terms.max(1)) > Value::MAX_LISTED {
        past_limit!("{shape} is past the limit of {} terms written out", Value::MAX_LISTED);
    }
    Ok(())
}

/// Whether any of the values has this symbol in it.
pub fn used_by<'v>(values: impl IntoIterator<Item = &'v Value> + Clone) -> impl Fn(Symbol) -> bool {
    move |symbol| values.clone().into_iter().any(|value| value.depends_on(symbol))
}

/// The entries of all the parts in order, in one shape.
fn gathered(parts: &[Value], shape: Shape) -> Result<Value> {
    let is_long = |part: &Value| part.count() > Value::SHORT && !matches!(part.entries(), Entries::Listed(_));
    if parts.iter().any(is_long) && parts.iter().all(is_constant) {
        compute::check_entries(shape)?;
        return Ok(Value::floats(shape, parts.iter().map(compute::numbers).flatten_ok().collect::<Result<Vec<_>>>()?));
    }
    check_listed(shape, 1)?;
    Ok(Value::listed(shape, parts.iter().map(Value::list).flatten_ok().collect::<Result<_>>()?))
}

/// Numbers and vectors, end to end.
pub fn joined(parts: &[Value]) -> Result<Value> {
    match parts {
        _ if parts.iter().any(|part| matches!(part.shape(), Shape::Matrix(..))) => fail!("a list cannot hold a matrix"),
        [only] if only.shape() != Shape::Scalar => Ok(only.clone()),
        _ => gathered(parts, Shape::Vector(parts.iter().map(Value::count).fold(0, usize::saturating_add))),
    }
}

/// A matrix if every part is a vector, and otherwise the parts end to end.
pub fn stacked(parts: &[Value]) -> Result<Value> {
    if parts.is_empty() || parts.iter().any(|part| part.shape().dimensions().len() != 1) {
        return joined(parts);
    }
    let width = parts[0].count();
    if let Some((row, part)) = parts.iter().find_position(|part| part.count() != width) {
        fail!(
            "the rows of a matrix must be equally long, but row 1 has {width} entries and row {} has {}",
            row + 1,
            part.count()
        );
    }
    gathered(parts, Shape::Matrix(parts.len(), width))
}

/// `1..last`
pub fn counting(last: usize) -> Result<Value> {
    tabulated(Shape::Vector(last), |_| false, |i| Ok(i[0].clone()))
}

/// `v[2]`, `v[1..3]`, `A[1, 2]`, or the row `A[1]`.
pub fn select(value: &Value, indexes: &[Value]) -> Result<Value> {
    // Putting an index into a formula in floats would round at each operation.
    let is_rounded = matches!(value.entries(), Entries::Formula { body, .. } if !body.is_exact() && !body.has_fold());
    let computed = (is_rounded && is_constant(value)).then(|| compute::computed(value).ok()).flatten();
    let (value, mut indexes) = (computed.as_ref().unwrap_or(value), indexes.to_vec());
    if let (Shape::Matrix(_, columns), [_]) = (value.shape(), indexes.as_slice()) {
        indexes.push(counting(columns)?);
    }
    let shape = match *indexes.iter().flat_map(|index| index.shape().dimensions()).collect_vec() {
        [] => Shape::Scalar,
        [length] => Shape::Vector(length),
        [rows, columns] if indexes.iter().all(|index| index.shape().dimensions().len() == 1) => {
            Shape::Matrix(rows, columns)
        }
        _ => fail!("an index cannot be a matrix"),
    };
    tabulated(shape, used_by(indexes.iter().chain([value])), |places| {
        let mut places = places.iter().cloned();
        let mut place =
            |index: &Value| index.entry(&places.by_ref().take(index.shape().dimensions().len()).collect_vec());
        let at = indexes.iter().map(|index| compute::whole(&place(index), "an index")).collect::<Result<Vec<_>>>()?;
        Ok(value.entry(&at))
    })
}

/// A number of rows or columns. One with no value is left to matrix notation.
pub fn size(value: &Value) -> Result<usize> {
    let Some(name) = value.free_symbols().into_iter().next() else { return compute::count(value) };
    let error = Error::new(format!("`{name}` has no value")).hint(format!("give it one, as in `{name} = 3`"));
    Err(error.of_kind(ErrorKind::UnknownSize))
}

/// `zeros(n)` or `zeros(rows, columns)`.
pub fn filled(sizes: &[Value], entry: i64) -> Result<Value> {
    let shape = match sizes {
        [rows, columns] => Shape::Matrix(size(rows)?, size(columns)?),
        _ => Shape::Vector(size(&sizes[0])?),
    };
    tabulated(shape, |_| false, |_| Ok(Expr::integer(entry)))
}

pub fn identity(size: usize) -> Result<Value> {
    tabulated(Shape::Matrix(size, size), |_| false, |at| Ok(at[0].with(Function::Equal, &at[1])))
}

/// The diagonal of a matrix, or the matrix with a vector as its diagonal.
pub fn diagonal(value: &Value) -> Result<Value> {
    match value.shape() {
        Shape::Scalar => Ok(value.clone()),
        Shape::Matrix(rows, columns) => tabulated(Shape::Vector(rows.min(columns)), used_by([value]), |i| {
            Ok(value.entry(&[i[0].clone(), i[0].clone()]))
        }),
        Shape::Vector(n) | Shape::Row(n) => tabulated(Shape::Matrix(n, n), used_by([value]), |at| {
            Ok(at[0].with(Function::Equal, &at[1]).choose(value.entry(&at[..1]), 0))
        }),
    }
}

fn floats(count: usize, mut entry: impl FnMut(usize) -> f64) -> Result<Value> {
    compute::check_entries(Shape::Vector(count))?;
    let entries = (0..count).map(|k| interrupt::check().map(|()| entry(k)));
    Ok(Value::floats(Shape::Vector(count), entries.collect::<Result<Vec<_>>>()?))
}

pub fn linspace(arguments: &[Value]) -> Result<Value> {
    let (first, last, count) = (scalar(&arguments[0])?, scalar(&arguments[1])?, compute::count(&arguments[2])?);
    let gaps = count.max(2) - 1;
    tabulated(Shape::Vector(count), used_by(arguments), |i| {
        let done = &i[0] - 1;
        Ok(&first * ((Expr::from(gaps) - &done) / gaps) + &last * (done / gaps))
    })
}

pub fn logspace(arguments: &[Value]) -> Result<Value> {
    let end = |k: usize| compute::number(&scalar(&arguments[k])?);
    let (first, last, count) = (end(0)?, end(1)?, compute::count(&arguments[2])?);
    if !(first > 0.0 && last > 0.0) {
        fail!("`logspace` takes the ends themselves, which must be positive, as in `logspace(1e-4, 1, 5)`");
    }
    let (low, high) = (libm::log10(first), libm::log10(last));
    floats(count, |k| match k {
        0 => first,
        _ if k + 1 == count => last,
        _ => libm::pow(10.0, low + (high - low) * k as f64 / (count - 1) as f64),
    })
}

/// `rand(n)`, `rand(n, seed)` or `rand(rows, columns, seed)`.
pub fn random(arguments: &[Value], draw: fn(&mut fastrand::Rng) -> f64) -> Result<Value> {
    let counts: Vec<usize> = arguments.iter().map(compute::count).try_collect()?;
    let (sizes, seed) = counts.split_at(counts.len().max(2) - 1);
    let (shape, mut generator) =
        (Shape::of(sizes), fastrand::Rng::with_seed(seed.first().map_or(0, |&seed| seed as u64)));
    Ok(floats(shape.count(), |_| draw(&mut generator))?.part(0, shape))
}

/// `reshape(v, rows, columns)` or `reshape(A, length)`, by rows.
pub fn reshaped(value: &Value, sizes: &[Value]) -> Result<Value> {
    let shape = Shape::of(&sizes.iter().map(compute::count).collect::<Result<Vec<_>>>()?);
    if shape.count() != value.count() {
        fail!("{shape} needs {} entries, but this has {}", shape.count(), value.count());
    }
    let is_short = shape.count() <= Value::SHORT;
    if is_short { Ok(Value::listed(shape, value.list()?)) } else { Ok(value.part(0, shape)) }
}

/// By the Box-Muller transform.
pub fn standard_normal(generator: &mut fastrand::Rng) -> f64 {
    (-2.0 * libm::log(1.0 - generator.f64())).sqrt() * libm::cos(TAU * generator.f64())
}
