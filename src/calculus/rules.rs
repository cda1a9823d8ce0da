//! The rules of differentiation, each one step deep. The differentiator follows them and `explain` shows them.

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::expr::{Domain, Expr, Fold, FoldKind, Function, Node, Symbol, Unknown, cancel, postorder};
use crate::fail;

/// Past this many parts a quotient is taken as a product, so that its denominator is not squared at every order.
const LONGEST_QUOTIENT: u64 = 200;
/// A product of more factors is halved, which keeps its derivative from growing with their square.
const MOST_FACTORS: usize = 4;

/// What to differentiate by: a symbol, or an entry of a vector variable.
#[derive(Clone)]
pub struct Variable {
    pub expr: Expr,
    pub name: Symbol,
}

impl Variable {
    pub fn new(expr: &Expr) -> Result<Self> {
        let name = match expr.node() {
            Node::Symbol(symbol) => *symbol,
            Node::Element { array, .. } if array.is_variable() => array.name(),
            _ => fail!("cannot differentiate by `{expr}`, which is not a variable"),
        };
        Ok(Self { expr: expr.clone(), name })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Constant,
    Identity,
    Entry,
    Sum,
    ConstantMultiple,
    Product,
    Quotient,
    Power,
    Exponential,
    GeneralPower,
    Function,
    Branches,
    TermByTerm,
}

/// `outer` times the derivative of `inner`.
pub struct Link {
    pub outer: Expr,
    pub inner: Expr,
}

/// A derivative in terms of the derivatives of smaller formulas.
pub enum Step {
    Known(Expr),
    Links(Vec<Link>),
    /// The links over a denominator.
    Fraction(Vec<Link>, Expr),
    /// A condition and its two branches, each differentiated where it holds.
    Branches(Expr, Expr, Expr),
    /// A sum or mean of the link over the fold's index.
    Fold(FoldKind, Symbol, Domain, Link),
}

impl Step {
    /// The formulas whose derivatives it needs.
    pub fn inner_parts(&self) -> Vec<&Expr> {
        match self {
            Step::Known(_) => Vec::new(),
            Step::Links(links) | Step::Fraction(links, _) => links.iter().map(|link| &link.inner).collect(),
            Step::Branches(_, then, otherwise) => vec![then, otherwise],
            Step::Fold(.., link) => vec![&link.inner],
        }
    }
}

fn link(outer: Expr, inner: &Expr) -> Link {
    Link { outer, inner: inner.clone() }
}

fn sum_rule(terms: &[Expr]) -> (Rule, Step) {
    (Rule::Sum, Step::Links(terms.iter().map(|term| link(Expr::one(), term)).collect()))
}

/// The rule that applies to the outermost operation, and what it gives.
pub fn step(expr: &Expr, by: &Variable) -> Result<(Rule, Step)> {
    let varies = |part: &Expr| part.depends_on(by.name);
    Ok(match expr.node() {
        _ if *expr == by.expr => (Rule::Identity, Step::Known(Expr::one())),
        _ if !varies(expr) => (Rule::Constant, Step::Known(Expr::zero())),
        Node::Add(terms) => sum_rule(terms),
        Node::Mul(factors) => product(expr, factors, varies),
        Node::Pow(base, exponent) => {
            let rule = match (varies(base), varies(exponent)) {
                (true, false) => Rule::Power,
                (false, _) => Rule::Exponential,
                _ => Rule::GeneralPower,
            };
            (rule, Step::Links(partials(expr, varies)))
        }
        Node::Call(Function::If, args) => {
            (Rule::Branches, Step::Branches(args[0].clone(), args[1].clone(), args[2].clone()))
        }
        // A log-likelihood. Where the logarithm is defined, no factor is 0.
        Node::Call(Function::Ln, args) if let Some(fold @ Fold { kind: FoldKind::Product, .. }) = args[0].as_fold() => {
            match over_index(&Fold { kind: FoldKind::Mean, ..fold.clone() }, by)? {
                (_, Step::Fold(_, index, domain, Link { inner, .. })) => {
                    (Rule::TermByTerm, Step::Fold(FoldKind::Sum, index, domain, link(inner.recip(), &inner)))
                }
                _ => (Rule::Function, Step::Links(partials(expr, varies))),
            }
        }
        Node::Unknown(Unknown { name, .. }) if *name == by.name => fail!("cannot differentiate by the function {name}"),
        Node::Call(..) | Node::Unknown(_) => (Rule::Function, Step::Links(partials(expr, varies))),
        Node::Element { array, indexes } if array.name() == by.name && by.expr.children().count() == indexes.len() => {
            let matches = indexes.iter().zip(by.expr.children()).map(|(a, b)| a.with(Function::Equal, b));
            (Rule::Entry, Step::Known(matches.fold(Expr::one(), |all, one| one.choose(all, 0))))
        }
        Node::Element { array, .. } if array.name() == by.name && array.is_variable() => {
            fail!("{0} is a vector: differentiate by one entry, such as {0}[1], or use `grad`", by.name)
        }
        Node::Fold(fold) => over_index(fold, by)?,
        _ => (Rule::Constant, Step::Known(Expr::zero())),
    })
}

/// The chain rule for a power or a call: its partial derivative in each operand that `varies`.
fn partials(expr: &Expr, varies: impl Fn(&Expr) -> bool) -> Vec<Link> {
    let partial = |k: usize| match expr.node() {
        Node::Pow(base, exponent) if k == 0 => exponent * base.pow(exponent - 1),
        // Where `0^b` is defined it does not change with `b`.
        Node::Pow(base, _) if base.is_zero() => Expr::zero(),
        Node::Pow(base, _) => expr * base.ln(),
        Node::Call(function, args) => function.partial(k, args),
        Node::Unknown(Unknown { name, orders, args }) => {
            let mut orders = orders.clone();
            orders[k] += 1;
            Expr::unknown(*name, orders, args.clone())
        }
        _ => Expr::zero(),
    };
    let varying = expr.children().enumerate().filter(|(_, operand)| varies(operand));
    varying.map(|(k, operand)| link(partial(k), operand)).filter(|link| !link.outer.is_zero()).collect()
}

fn product(expr: &Expr, factors: &[Expr], varies: impl Fn(&Expr) -> bool) -> (Rule, Step) {
    let (varying, constant): (Vec<_>, Vec<_>) = factors.iter().cloned().partition(varies);
    if !constant.is_empty() {
        return (Rule::ConstantMultiple, Step::Links(vec![link(Expr::product(constant), &Expr::product(varying))]));
    }
    let (above, below) = expr.split_divisors();
    if !above.is_empty() && !below.is_empty() && expr.tree_size() <= LONGEST_QUOTIENT {
        let u = Expr::product(above);
        let v = Expr::product(below.iter().map(|factor| factor.base().pow(-factor.exponent())));
        return (Rule::Quotient, Step::Fraction(vec![link(v.clone(), &u), link(-&u, &v)], v.pow(2)));
    }
    let size = if factors.len() > MOST_FACTORS { factors.len().div_ceil(2) } else { 1 };
    let parts = factors.chunks(size).map(|chunk| Expr::product(chunk.to_vec())).collect_vec();
    let others = |k: usize| Expr::product(parts[..k].iter().chain(&parts[k + 1..]).cloned());
    (Rule::Product, Step::Links(parts.iter().enumerate().map(|(k, part)| link(others(k), part)).collect()))
}

fn over_index(fold: &Fold, by: &Variable) -> Result<(Rule, Step)> {
    let (first, last) = fold.domain.ends();
    if first.depends_on(by.name) || last.depends_on(by.name) {
        fail!("cannot differentiate by {}, which sets how many terms there are", by.name);
    }
    if let Some(parts) = zeroth_power_apart(fold, by) {
        return Ok(sum_rule(&parts));
    }
    let taken = |symbol| {
        [&by.expr, &first, &last].iter().any(|part| part.depends_on(symbol))
            || symbol != fold.index && fold.body.depends_on(symbol)
    };
    let index = Symbol::fresh(fold.index.name(), taken);
    let term = if index == fold.index { fold.body.clone() } else { fold.term(&index.into()) };
    if fold.kind != FoldKind::Product {
        return Ok((Rule::TermByTerm, Step::Fold(fold.kind, index, fold.domain.clone(), link(Expr::one(), &term))));
    }
    // Dividing by this factor fails where it is 0, so the others are multiplied out, if they have indexes to write.
    let others = if term.sign().is_nonzero() || matches!(fold.domain, Domain::Rows(_)) {
        Expr::verbatim(Node::Fold(fold.clone())) / &term
    } else {
        let other = Symbol::fresh("j", |symbol| symbol == index || taken(symbol));
        let factor = Expr::from(other).with(Function::Equal, index).choose(1, fold.term(&other.into()));
        Expr::fold(FoldKind::Product, other, fold.domain.clone(), factor)
    };
    Ok((Rule::Product, Step::Fold(FoldKind::Sum, index, fold.domain.clone(), link(others, &term))))
}

/// A sum as its end term with `x^0` in it, and the rest. There the general rule gives `0*x^-1`, which fails at 0.
fn zeroth_power_apart(fold: &Fold, by: &Variable) -> Option<[Expr; 2]> {
    let (FoldKind::Sum, Domain::Range(first, last)) = (fold.kind, &fold.domain) else { return None };
    let may_vanish = |base: &Expr| base.depends_on(by.name) && !base.sign().is_nonzero();
    let exponents = postorder([&fold.body]).into_iter().filter(|part| may_vanish(part.base())).map(Expr::exponent);
    let exponents = exponents.filter(|exponent| exponent.depends_on(fold.index)).collect_vec();
    // Each end, with its neighbour and the range that is left without it.
    let ends = [
        (first, first + 1, Domain::Range(first + 1, last.clone())),
        (last, last - 1, Domain::Range(first.clone(), last - 1)),
    ];
    ends.into_iter().find_map(|(end, next, others)| {
        let is_zero = |exponent: &Expr, at| exponent.replace(fold.index, at).is_zero();
        exponents.iter().find(|exponent| is_zero(exponent, end) && !is_zero(exponent, &next))?;
        let term = cancel(&fold.term(end)).ok()?;
        let rest = Expr::fold(fold.kind, fold.index, others, fold.body.clone());
        // A sum of unknown length may be empty, which only a constant term makes no difference to.
        (fold.domain.count().is_some() || !term.depends_on(by.name)).then_some([term, rest])
    })
}
