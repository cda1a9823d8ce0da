//! What is known about a node, worked out once from what is known about its children.

use std::sync::Arc;

use super::{Contents, Expr, FoldKind, Function, Node, Number, Symbol};

pub(super) struct Facts {
    pub free: Option<Arc<[Symbol]>>,
    pub total: bool,
    pub exact: bool,
    pub has_fold: bool,
    pub sign: Sign,
    pub approximation: Option<Approximation>,
    pub depth: u32,
    pub tree_size: u64,
}

/// A floating-point value with a first-order bound on its error.
#[derive(Clone, Copy, Debug)]
pub struct Approximation {
    pub value: f64,
    pub error: f64,
}

/// The signs that a value may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sign {
    negative: bool,
    zero: bool,
    positive: bool,
}

impl Sign {
    pub const ANY: Self = Self { negative: true, zero: true, positive: true };
    pub const ZERO: Self = Self { negative: false, zero: true, positive: false };
    pub const POSITIVE: Self = Self { negative: false, zero: false, positive: true };
    pub const NEGATIVE: Self = Self { negative: true, zero: false, positive: false };
    pub const NONNEGATIVE: Self = Self { negative: false, zero: true, positive: true };

    pub fn is_positive(self) -> bool {
        self == Self::POSITIVE
    }

    pub fn is_negative(self) -> bool {
        self == Self::NEGATIVE
    }

    pub fn is_nonnegative(self) -> bool {
        !self.negative
    }

    pub fn is_nonpositive(self) -> bool {
        !self.positive
    }

    pub fn is_nonzero(self) -> bool {
        !self.zero
    }

    fn plus(self, other: Self) -> Self {
        let cancels = self.negative && other.positive || self.positive && other.negative;
        Self { zero: cancels || self.zero && other.zero, ..self.or(other) }
    }

    fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative && other.positive || self.positive && other.negative,
            zero: self.zero || other.zero,
            positive: self.positive && other.positive || self.negative && other.negative,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            negative: self.negative || other.negative,
            zero: self.zero || other.zero,
            positive: self.positive || other.positive,
        }
    }

    fn magnitude(self) -> Self {
        Self { negative: false, zero: self.zero, positive: self.positive || self.negative }
    }
}

impl Facts {
    pub fn of(node: &Node) -> Self {
        let children = node.children();
        let approximation = approximate(node);
        let sign = match approximation {
            Some(Approximation { value, error }) if value > 8.0 * error => Sign::POSITIVE,
            Some(Approximation { value, error }) if value < -8.0 * error => Sign::NEGATIVE,
            _ => sign(node),
        };
        let exact_here = match node {
            Node::Number(number) => number.exact().is_some(),
            Node::Element { array, .. } => array.is_exact(),
            _ => true,
        };
        Self {
            free: free_symbols(node),
            total: children.clone().all(Expr::is_total) && is_total(node),
            exact: exact_here && children.clone().all(Expr::is_exact),
            has_fold: matches!(node, Node::Fold(_)) || children.clone().any(Expr::has_fold),
            sign,
            approximation,
            depth: children.clone().map(|child| child.depth() + 1).max().unwrap_or(0),
            tree_size: children.fold(1, |size, child| size.saturating_add(child.tree_size())),
        }
    }
}

fn free_symbols(node: &Node) -> Option<Arc<[Symbol]>> {
    let own = match node {
        Node::Symbol(symbol) => Some(*symbol),
        Node::Unknown(unknown) => Some(unknown.name),
        Node::Element { array, .. } if matches!(array.contents(), Contents::Variable) => Some(array.name()),
        _ => None,
    };
    let mut symbols: Vec<Symbol> = own.into_iter().collect();
    if let Node::Fold(fold) = node {
        symbols.extend(fold.body.free_symbols().iter().filter(|&&symbol| symbol != fold.index));
        symbols.extend(node.children().skip(1).flat_map(Expr::free_symbols));
    } else {
        let widest = node.children().max_by_key(|child| child.free_symbols().len());
        let known = |symbol: &Symbol| widest.is_some_and(|widest| widest.depends_on(*symbol));
        symbols.retain(|symbol| !known(symbol));
        let others = node.children().filter(|&child| Some(child) != widest);
        symbols.extend(others.flat_map(Expr::free_symbols).filter(|symbol| !known(symbol)));
        if symbols.is_empty() {
            return widest?.facts().free.clone();
        }
        symbols.extend(widest.into_iter().flat_map(Expr::free_symbols));
    }
    symbols.sort();
    symbols.dedup();
    (!symbols.is_empty()).then(|| symbols.into())
}

fn sign(node: &Node) -> Sign {
    match node {
        Node::Number(number) if number.is_zero() => Sign::ZERO,
        Node::Number(number) if number.is_negative() => Sign::NEGATIVE,
        Node::Number(number) if number.exact().is_some() => Sign::POSITIVE,
        Node::Add(terms) => terms.iter().map(Expr::sign).fold(Sign::ZERO, Sign::plus),
        Node::Mul(factors) => factors.iter().map(Expr::sign).fold(Sign::POSITIVE, Sign::times),
        Node::Pow(base, exponent) => match exponent.as_number() {
            Some(power) => {
                let odd = power.allows_negative_base() && !power.has_even_numerator();
                let sign = if odd { base.sign() } else { base.sign().magnitude() };
                match sign {
                    _ if power.is_zero() => Sign::POSITIVE,
                    Sign::ZERO if power.is_negative() => Sign::ANY,
                    _ => Sign { zero: sign.zero && !power.is_negative(), ..sign },
                }
            }
            None if base.sign().is_nonnegative() => base.sign().or(Sign::POSITIVE),
            None => Sign::ANY,
        },
        Node::Call(Function::Abs, args) => args[0].sign().magnitude(),
        Node::Call(Function::If, args) => args[1].sign().or(args[2].sign()),
        Node::Call(Function::Max, args) if args.iter().any(|arg| arg.sign().is_positive()) => Sign::POSITIVE,
        Node::Call(Function::Max, args) if args.iter().any(|arg| arg.sign().is_nonnegative()) => Sign::NONNEGATIVE,
        Node::Call(Function::Min | Function::Max, args) => args[0].sign().or(args[1].sign()),
        Node::Call(function, _) => function.row().sign,
        Node::Fold(fold) if fold.kind == FoldKind::Product && fold.body.sign().is_nonnegative() => {
            fold.body.sign().or(Sign::POSITIVE)
        }
        Node::Fold(fold) if fold.kind != FoldKind::Product => {
            let sign = fold.body.sign().plus(fold.body.sign());
            if fold.domain.count().is_some_and(|count| count > 0) { sign } else { sign.or(Sign::ZERO) }
        }
        _ => Sign::ANY,
    }
}

/// Whether the operation itself is defined for every value that its operands can take.
fn is_total(node: &Node) -> bool {
    match node {
        Node::Number(Number::Float(x)) => x.is_finite(),
        Node::Pow(base, exponent) => match exponent.as_number() {
            Some(power) => {
                (!power.is_negative() || base.sign().is_nonzero())
                    && (power.allows_negative_base() || base.sign().is_nonnegative())
            }
            None => base.sign().is_positive() || base.sign().is_nonnegative() && exponent.sign().is_positive(),
        },
        Node::Call(Function::Ln | Function::Log2 | Function::Log10, args) => args[0].sign().is_positive(),
        Node::Call(function, _) if function.row().domain.is_empty() => true,
        Node::Call(function, args) => {
            args.iter().any(Expr::is_constant) && function.domain(args).is_some_and(|condition| condition.is_one())
        }
        // An entry at a constant index is left standing only if it is a variable's, or out of range.
        Node::Element { array, indexes } => !indexes.iter().all(Expr::is_constant) || array.holds(indexes),
        _ => true,
    }
}

fn approximate(node: &Node) -> Option<Approximation> {
    let rounded = |value: f64, error: f64| {
        let underflow = if value.abs() < f64::MIN_POSITIVE { f64::MIN_POSITIVE } else { 0.0 };
        Approximation { value, error: error + value.abs() * f64::EPSILON + underflow }
    };
    let operands = || node.children().map(Expr::approximation).collect::<Option<Vec<_>>>();
    // Moves each operand by its error in turn, and adds up the effects.
    let through = |operands: Vec<Approximation>, f: &dyn Fn(&[f64]) -> f64| {
        let mut at: Vec<f64> = operands.iter().map(|operand| operand.value).collect();
        let value = f(&at);
        let mut error = 0.0;
        for (k, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.error != 0.0) {
            for shift in [-operand.error, operand.error] {
                at[k] = operand.value + shift;
                error += (f(&at) - value).abs();
            }
            at[k] = operand.value;
            // Both probes could land a whole period away.
            error += if operand.error > 0.1 { operand.error.min(1.0) } else { 0.0 };
        }
        rounded(value, if error.is_nan() { f64::INFINITY } else { error })
    };
    Some(match node {
        Node::Number(number)
            if number.exact().is_none() || number.to_i64().is_some_and(|n| n.unsigned_abs() < 1 << 53) =>
        {
            Approximation { value: number.to_f64(), error: 0.0 }
        }
        Node::Number(number) => rounded(number.to_f64(), 0.0),
        Node::Pi => rounded(std::f64::consts::PI, 0.0),
        Node::Add(_) => operands()?.into_iter().reduce(|a, b| rounded(a.value + b.value, a.error + b.error))?,
        Node::Mul(_) => operands()?.into_iter().reduce(|a, b| {
            rounded(a.value * b.value, a.error * b.value.abs() + b.error * a.value.abs() + a.error * b.error)
        })?,
        Node::Pow(_, exponent) => {
            let real_root = exponent.as_number().filter(|power| power.allows_negative_base());
            through(operands()?, &|at| match real_root {
                _ if at[0].is_nan() || at[1].is_nan() || at[0] == 0.0 && at[1] < 0.0 => f64::NAN,
                Some(power) if power.has_even_numerator() => at[0].abs().powf(at[1]),
                Some(_) => at[0].abs().powf(at[1]).copysign(at[0]),
                None => at[0].powf(at[1]),
            })
        }
        Node::Call(function, args) => {
            let near = through(operands()?, &|at| function.row().numeric.apply(at));
            // Floating point misses the poles of tan and its kin, since it has no exact pi.
            let is_pole = near.value.abs() > 1e6 && function.domain(args).is_some_and(|condition| condition.is_zero());
            if is_pole { Approximation { value: f64::NAN, ..near } } else { near }
        }
        Node::Symbol(_) | Node::Unknown(_) | Node::Element { .. } | Node::Fold(_) => return None,
    })
}
