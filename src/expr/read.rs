//! Plain scalar formulas from text, and what each operator and elementary function of the language builds.

use super::{Expr, Function, Number};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Locate, Result};
use crate::fail;
use crate::syntax::{self, Ast, Connective, Meaning, Names, Node, Operator, Relation};

/// Reads a formula of numbers, symbols and elementary functions. Each name is one symbol, so `xy` is not `x*y`.
pub fn formula(text: &str) -> Result<Expr> {
    lower(&syntax::parse_formula(text, &Elementary)?)
}

struct Elementary;

impl Names for Elementary {
    fn meaning(&self, name: &str) -> Meaning {
        match name {
            "and" | "or" | "not" | "gamma" => Meaning::Unknown,
            _ if is_elementary(name) => Meaning::Builtin,
            _ => Meaning::Variable,
        }
    }
}

fn lower(ast: &Ast) -> Result<Expr> {
    let operands = deeper(|| ast.children().into_iter().map(lower).collect::<Result<Vec<_>>>())?;
    match &ast.node {
        Node::Name(name) => Ok(constant(name).unwrap_or_else(|| Expr::named(name))),
        node => operation(node, &operands).at(ast.span),
    }
}

pub fn constant(name: &str) -> Option<Expr> {
    match name {
        "pi" => Some(Expr::pi()),
        "e" => Some(Expr::one().exp()),
        _ => None,
    }
}

/// `gamma` is a name like any other, which only the reader takes for a function.
pub fn is_elementary(name: &str) -> bool {
    matches!(name, "sqrt" | "cbrt") || Function::named(name).is_some_and(|function| function != Function::Gamma)
}

/// What a node stands for when its operands, in the order of [`Ast::children`], are these scalars.
pub fn operation(node: &Node, operands: &[Expr]) -> Result<Expr> {
    let operated = |parts: &[(Operator, Ast)]| {
        let operate = |((operator, _), operand): (&(Operator, Ast), &Expr)| match operator {
            Operator::Plus | Operator::Times | Operator::Dot | Operator::EachTimes => operand.clone(),
            Operator::Minus => -operand,
            Operator::Over => operand.recip(),
        };
        parts.iter().zip(operands).map(operate).collect::<Vec<_>>()
    };
    Ok(match node {
        Node::Number(digits) => Number::parse(digits)?.into(),
        Node::Negate(_) => -&operands[0],
        Node::Sum(terms) => Expr::sum(operated(terms)),
        Node::Product(factors) => Expr::product(operated(factors)),
        Node::Power(..) | Node::EachPower(..) => operands[0].pow(&operands[1]),
        Node::Abs(_) | Node::Norm(_) => operands[0].abs(),
        Node::Call { name, primes: 0, .. } => elementary(name, operands)?,
        Node::Compare(_, rest) => {
            let links =
                rest.iter().zip(operands.windows(2)).map(|((kind, _), sides)| relation(*kind, &sides[0], &sides[1]));
            pairwise(Function::And, &links.collect::<Result<Vec<_>>>()?)
        }
        Node::Logic(Connective::And, _) => pairwise(Function::And, operands),
        Node::Logic(Connective::Or, _) => pairwise(Function::Or, operands),
        Node::Not(_) => operands[0].with(Function::Equal, 0),
        _ => fail!("expected a plain formula"),
    })
}

/// 1 where the relation holds and 0 where it does not.
pub fn relation(relation: Relation, left: &Expr, right: &Expr) -> Result<Expr> {
    Ok(match relation {
        Relation::Equal => left.with(Function::Equal, right),
        Relation::NotEqual => left.with(Function::NotEqual, right),
        Relation::Less => left.with(Function::Less, right),
        Relation::LessEqual => left.with(Function::LessEqual, right),
        Relation::Greater => right.with(Function::Less, left),
        Relation::GreaterEqual => right.with(Function::LessEqual, left),
        Relation::About => fail!("`~` compares to the digits typed, and belongs in a `check`"),
    })
}

/// An associative function of two arguments applied to one or more, as a balanced tree.
pub fn pairwise(function: Function, items: &[Expr]) -> Expr {
    match items.split_at(items.len().div_ceil(2)) {
        ([only], []) => only.clone(),
        (first, second) => pairwise(function, first).with(function, pairwise(function, second)),
    }
}

pub fn elementary(name: &str, arguments: &[Expr]) -> Result<Expr> {
    let function = Function::named(name);
    let arity = function.map_or(1, Function::arity);
    match (name, function, arguments) {
        ("sqrt", _, [u]) => Ok(u.sqrt()),
        ("cbrt", _, [u]) => Ok(u.pow(Expr::ratio(1, 3))),
        ("log", _, [u, base]) => Ok(logarithm(u, base)),
        (_, Some(function @ (Function::Min | Function::Max)), [_, _, ..]) => Ok(pairwise(function, arguments)),
        (_, Some(Function::NormalCdf | Function::NormalPdf), [_, _, sd]) if sd.sign().is_nonpositive() => {
            fail!("a standard deviation must be positive, and this is {sd}")
        }
        (_, Some(function @ Function::NormalCdf), [x, mean, sd]) => Ok(((x - mean) / sd).apply(function)),
        (_, Some(function @ Function::NormalPdf), [x, mean, sd]) => Ok(((x - mean) / sd).apply(function) / sd),
        (_, Some(function), _) if arguments.len() == arity => Ok(Expr::call(function, arguments)),
        _ if function.is_some() || is_elementary(name) => Err(wrong_count(name, arity, arguments.len())),
        _ => fail!("`{name}` is not a function"),
    }
}

fn logarithm(u: &Expr, base: &Expr) -> Expr {
    let quotient = u.ln() / base.ln();
    let nearest = quotient.approximation().map(|near| Expr::integer(near.value.round() as i64));
    match base.as_integer() {
        Some(2) => u.apply(Function::Log2),
        Some(10) => u.apply(Function::Log10),
        _ => nearest.filter(|n| quotient.is_total() && base.pow(n) == *u).unwrap_or(quotient),
    }
}

pub fn wrong_count(function: &str, wanted: usize, given: usize) -> Error {
    let noun = if wanted == 1 { "argument" } else { "arguments" };
    Error::new(format!("`{function}` takes {wanted} {noun}, not {given}"))
}

#[cfg(test)]
mod tests {
    use super::formula;
    use crate::expr::Expr;

    #[test]
    fn constants_fold_exactly() {
        for (text, value) in
            [("2^3^2", 512), ("(-8)^(1/3)", -2), ("log(81, 3)", 4), ("max(1, 7, 3)", 7), ("1 < 2 <= 2", 1)]
        {
            assert_eq!(formula(text).unwrap(), Expr::integer(value), "{text}");
        }
        assert_eq!(formula("0.1 + 0.2").unwrap(), Expr::ratio(3, 10));
    }

    #[test]
    fn a_wrong_count_of_arguments_is_named() {
        assert_eq!(formula("atan2(x)").unwrap_err().message, "`atan2` takes 2 arguments, not 1");
    }
}
