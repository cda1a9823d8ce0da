//! The links of a chain of values: `=`, `~` and the inequalities.

use itertools::Itertools;

use super::chain::{Chain, Link};
use super::{Step, indexes, marking, rounded};
use crate::calculus::check::{self, Comparison, Judgement, Premises, Verdict};
use crate::calculus::{self, domain};
use crate::diagnostic::{Locate, Result};
use crate::expr::{Expr, Value};
use crate::syntax::{Ast, Node, Relation};
use crate::workspace::{self, Scope};

/// The longest result that is shown for a line that asks for one.
const MAX_WORKED_SIZE: u64 = 60;

/// A line as it was typed, and what it comes to.
struct LoweredLine<'a> {
    ast: &'a Ast,
    value: Value,
}

pub fn judge(scope: &mut Scope, chain: &Chain, premises: &Premises) -> Result<Vec<Step>> {
    let lines: Vec<LoweredLine> =
        chain.lines().map(|ast| scope.value(ast).map(|value| LoweredLine { ast, value })).try_collect()?;
    let links = lines.iter().tuple_windows().zip(&chain.links);
    links.map(|((before, after), (link, _))| judge_link(scope, before, *link, after, premises)).collect()
}

fn judge_link(
    scope: &mut Scope,
    before: &LoweredLine,
    link: Link,
    after: &LoweredLine,
    premises: &Premises,
) -> Result<Step> {
    let comparison = match link {
        Link::Implies | Link::Relation(Relation::Equal) => Comparison::Equal,
        Link::Relation(Relation::About) => Comparison::Within(rounded::tolerance(scope, before.ast, after.ast)?),
        Link::Relation(relation) => {
            scope.require_order(relation, [before, after].map(|line| (line.ast, &line.value)))?;
            Comparison::Relation(relation)
        }
    };
    let compare =
        |premises: &Premises| check::compare(&before.value, &after.value, &comparison, premises).at(after.ast.span);
    let mut judgement = compare(premises)?;
    match judgement.verdict {
        Verdict::Undecided => judgement.hint = fault(&before.value).or_else(|| fault(&after.value)).or(judgement.hint),
        Verdict::Differs => {
            let conditions = understood(scope, [before, after]);
            judgement = judged_within(conditions, premises, compare)?.unwrap_or(judgement);
        }
        Verdict::Proved | Verdict::Agrees => {}
    }
    if let (Comparison::Equal, Some(counterexample)) = (&comparison, &judgement.counterexample) {
        let slip =
            marking::in_values(scope, before.ast, [&before.value, &after.value], &counterexample.entry, premises)?;
        judgement.hint = slip.or(judgement.hint);
    }
    let worked = if judgement.verdict == Verdict::Differs { worked_out(before) } else { None };
    Ok(Step { worked: worked.as_ref().map(Into::into), ..judgement.into() })
}

/// Why a constant has no value.
fn fault(value: &Value) -> Option<String> {
    value.free_symbols().is_empty().then(|| workspace::computed(value))?.err().map(|error| error.message)
}

/// The verdict under further conditions, if there are some and they leave a point to judge at.
fn judged_within(
    conditions: Vec<Expr>,
    premises: &Premises,
    compare: impl Fn(&Premises) -> Result<Judgement>,
) -> Result<Option<Judgement>> {
    if conditions.is_empty() {
        return Ok(None);
    }
    let mut judgement = compare(&premises.and(&conditions))?;
    if judgement.verdict.holds() {
        judgement.conditions.extend(conditions);
    }
    Ok((judgement.verdict != Verdict::Undecided).then_some(judgement))
}

/// What goes without saying. A derivative means nothing where its function is undefined, though its formula may have a
/// value there, and an index is one of those that the sums run over.
fn understood(scope: &mut Scope, lines: [&LoweredLine; 2]) -> Vec<Expr> {
    let derivatives = lines.iter().flat_map(|line| derivatives(line.ast)).collect_vec();
    let mut scalar = |ast: &Ast| scope.scalar(ast).ok();
    let targets = derivatives.iter().filter_map(|arguments| scalar(arguments.first()?)).collect_vec();
    let variables = derivatives.iter().filter_map(|arguments| scalar(arguments.get(1)?)).collect_vec();
    let sides = lines.iter().filter_map(|line| line.value.as_scalar()).cloned();
    let in_range = indexes::in_range(&sides.chain(variables).chain(targets.iter().cloned()).collect_vec());
    targets.iter().flat_map(domain::strict_requirements).chain(in_range).collect()
}

/// The arguments of each derivative that is a term or factor of a line.
fn derivatives(ast: &Ast) -> Vec<&[Ast]> {
    match (&ast.node, ast.as_call()) {
        (_, Some(("diff" | "grad" | "hess", arguments))) => vec![arguments],
        (Node::Sum(_) | Node::Product(_) | Node::Negate(_) | Node::List(_), _) => {
            ast.children().into_iter().flat_map(derivatives).collect()
        }
        _ => Vec::new(),
    }
}

/// What a line that asks for a derivative or an expansion comes to, if that is short.
fn worked_out(LoweredLine { ast, value }: &LoweredLine) -> Option<Value> {
    const ASKING: [&str; 6] = ["diff", "grad", "hess", "jacobian", "taylor", "unroll"];
    let asks =
        |ast: &Ast| matches!(&ast.node, Node::Call { name, primes, .. } if *primes > 0 || ASKING.contains(&&**name));
    let size = |value: &Value| value.formulas().iter().map(Expr::tree_size).fold(0, u64::saturating_add);
    if !ast.walk().any(asks) || value.free_symbols().is_empty() || size(value) > 10 * MAX_WORKED_SIZE {
        return None;
    }
    let tidied = value.map(|entry| Ok(calculus::tidy(entry))).ok()?;
    (size(&tidied) <= MAX_WORKED_SIZE && tidied.to_string() != ast.to_string()).then_some(tidied)
}
