//! Naming the slip in a wrong line, by redoing the line before with one rule misapplied.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;

use crate::calculus::check::Premises;
use crate::calculus::check::slip::{self, Lowering, Malrule, Misstep, Topic, Typed};
use crate::calculus::derivative;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Shape, Symbol, Value};
use crate::syntax::{Ast, Node};
use crate::workspace::Scope;

/// Nobody works a longer line in one step.
const MAX_PARTS: usize = 80;
const MAX_SIZE: u64 = 600;
const MAX_MALRULES: usize = 300;

/// The slip from `line`, whose value is `before`, to `after`, which differs from it at these indexes.
pub fn in_values(
    scope: &mut Scope,
    line: &Ast,
    [before, after]: [&Value; 2],
    entry: &[usize],
    premises: &Premises,
) -> Result<Option<String>> {
    let indexes = entry.iter().map(|&index| Expr::from(index)).collect_vec();
    let (right, wrong) = (before.entry(&indexes), after.entry(&indexes));
    // Too many wrong rules come to 0 for that to tell of one.
    if wrong.is_zero() || !is_by_hand(line, &right) || before.count() > Value::SHORT {
        return Ok(None);
    }
    let mut missteps = differentiated(scope, |scope| Ok(scope.value(line)?.entry(&indexes)))?;
    if before.shape() == Shape::Scalar {
        missteps.extend(Typed::new(line, scope).iter().flat_map(|typed| typed.missteps(scope, slip::in_algebra)));
    } else if let Some(message) = misplaced(before, after) {
        return Ok(Some(message.into()));
    }

    Ok(slip::in_words(slip::giving(&right, &wrong, premises, missteps)?.into_iter()))
}

/// The same for a step between conditions, which `lower` reads.
pub fn in_equations(
    scope: &mut Scope,
    line: &Ast,
    [before, after]: [&Expr; 2],
    unknowns: &[Symbol],
    premises: &Premises,
    lower: fn(&mut Scope, &Ast) -> Result<Expr>,
) -> Result<Option<String>> {
    if !is_by_hand(line, before) {
        return Ok(None);
    }
    let mut missteps = differentiated(scope, |scope| lower(scope, line))?;
    if let Some(typed) = Typed::new(line, scope) {
        missteps.extend(typed.missteps(scope, slip::in_algebra));
        missteps.extend(unknowns.iter().exactly_one().into_iter().flat_map(|&x| slip::in_solving(&typed, after, x)));
    }
    missteps.retain(|misstep| misstep.topic != Topic::Detail);
    Ok(slip::in_words(slip::with_solutions(after, unknowns, premises, missteps)?.into_iter()))
}

fn is_by_hand(line: &Ast, value: &Expr) -> bool {
    line.walk().nth(MAX_PARTS).is_none() && value.tree_size() <= MAX_SIZE
}

/// What `lower` gives under each wrong rule of differentiation.
fn differentiated(scope: &mut Scope, lower: impl Fn(&mut Scope) -> Result<Expr>) -> Result<Vec<Misstep>> {
    let asked = Rc::new(RefCell::new(Vec::new()));
    let record = asked.clone();
    scope.differentiator = Some(Rc::new(move |formula, by| {
        record.borrow_mut().push((formula.clone(), by.clone()));
        derivative(formula, by)
    }));
    let rules = lower(scope).and_then(|_| Malrule::all(&asked.take().into_iter().unique().collect_vec()));
    let mut missteps = Vec::new();
    for rule in rules.unwrap_or_default().into_iter().take(MAX_MALRULES) {
        let misstep = rule.misstep.clone();
        scope.differentiator = Some(Rc::new(move |formula, by| rule.differentiate(formula, by)));
        missteps.extend(lower(scope).map(|result| Misstep { result, ..misstep }));
    }
    scope.differentiator = None;
    interrupt::check().map(|()| missteps)
}

/// The right entries in the wrong places.
fn misplaced(before: &Value, after: &Value) -> Option<&'static str> {
    let (message, place): (_, &dyn Fn(usize) -> usize) = match before.shape() {
        _ if before.shape() != after.shape() || before.free_symbols().is_empty() => return None,
        Shape::Matrix(rows, columns) if rows == columns => {
            ("the matrix is transposed", &move |k| k % rows * rows + k / rows)
        }
        Shape::Vector(2) => ("the two entries are in the wrong order", &|k| 1 - k),
        _ => return None,
    };
    (0..before.count())
        .all(|k| crate::calculus::check::is_zero(&(before.at(place(k)) - after.at(k))))
        .then_some(message)
}

impl Lowering for Scope<'_> {
    fn scalar(&mut self, ast: &Ast) -> Option<Expr> {
        Scope::scalar(self, ast).ok()
    }

    fn call(&mut self, call: &Ast, values: &[Expr]) -> Option<Expr> {
        let Node::Call { name, primes, arguments } = &call.node else { return None };
        let mut arguments = arguments.clone();
        // The later arguments of `diff` are variables and orders.
        let (first, rest) = arguments.split_first_mut()?;
        if name != "diff" && (!rest.is_empty() || ["grad", "hess", "sum", "mean", "prod"].contains(&name.as_str())) {
            return None;
        }
        self.bind("`argument", values[0].clone());
        *first = Ast::name("`argument", first.span);
        Scope::scalar(self, &Ast::new(Node::Call { name: name.clone(), primes: *primes, arguments }, call.span)).ok()
    }
}
