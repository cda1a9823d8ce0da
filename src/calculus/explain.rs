//! Worked derivatives: the differentiator's own rules, applied one at a time to the derivatives still pending.

use itertools::Itertools;

use super::derivative::derivative;
use super::rules::{Link, Rule, Step, Variable, step};
use crate::diagnostic::{Result, interrupt};
use crate::expr::print::pending_derivative;
use crate::expr::{Expr, ExprMap, Fold, Function, Node, Symbol};
use crate::past_limit;

/// The most numbers, names and operations in a formula whose derivative is explained.
const MAX_EXPLAINED: u64 = 1000;

/// One line of working, which has the value of the one before.
pub struct WorkedStep {
    pub reason: Reason,
    pub formula: Expr,
}

#[derive(Clone, PartialEq)]
pub struct Reason {
    pub rule: String,
    /// The rule as a textbook states it, or nothing.
    pub statement: &'static str,
    pub composition: Option<Composition>,
}

/// What the chain rule is applied to: `outer`, with `name` standing for `inner`.
#[derive(Clone, PartialEq)]
pub struct Composition {
    pub outer: Expr,
    pub name: Expr,
    pub inner: Expr,
}

impl Reason {
    pub fn new(rule: impl Into<String>) -> Self {
        Self { rule: rule.into(), statement: "", composition: None }
    }
}

/// The working from the derivative of `expr` to `answer`, which is its tidied form.
pub fn explain(expr: &Expr, by: &Expr, answer: &Expr) -> Result<Vec<WorkedStep>> {
    if expr.tree_size() > MAX_EXPLAINED {
        past_limit!("this formula is past the limit of {MAX_EXPLAINED} parts for `explain`");
    }
    let mut working = Working { by: Variable::new(by)?, taken: ExprMap::default(), pending: vec![expr.clone()] };
    let mut lines = Vec::new();
    while let Some(reason) = working.advance(expr)? {
        lines.push(WorkedStep { reason, formula: working.show(expr) });
    }
    if expr.has_fold() && by.as_symbol().is_none() {
        conclude(&mut lines, "keep the terms whose index matches", derivative(expr, by)?);
    }
    conclude(&mut lines, "simplify", answer.clone());
    Ok(lines)
}

/// Adds a line, unless it would read like the last.
fn conclude(lines: &mut Vec<WorkedStep>, rule: &str, formula: Expr) {
    match lines.last_mut() {
        Some(last) if last.formula.to_string() == formula.to_string() => last.formula = formula,
        _ => lines.push(WorkedStep { reason: Reason::new(rule), formula }),
    }
}

struct Working {
    by: Variable,
    /// The parts that a rule has been applied to.
    taken: ExprMap<(Rule, Step)>,
    /// The parts whose derivatives are still to be taken, from left to right.
    pending: Vec<Expr>,
}

impl Working {
    /// Applies one rule wherever it is next: a rule that splits a formula if there is one, and else the leftmost.
    fn advance(&mut self, whole: &Expr) -> Result<Option<Reason>> {
        interrupt::check()?;
        let parts =
            std::mem::take(&mut self.pending).into_iter().unique().filter(|part| !self.taken.contains_key(part));
        let steps: Vec<_> = parts.map(|part| step(&part, &self.by).map(|step| (part, step))).try_collect()?;
        let splits = |rule: &Rule| matches!(rule, Rule::Sum | Rule::ConstantMultiple);
        let Some((part, (rule, _))) = steps.iter().find_or_first(|(_, (rule, _))| splits(rule)) else {
            return Ok(None);
        };
        let chosen = self.reason(part, *rule, whole);
        for (part, (rule, step)) in steps {
            if self.reason(&part, rule, whole) == chosen {
                self.take(part, rule, step)?;
            } else {
                self.pending.push(part);
            }
        }
        Ok(Some(chosen))
    }

    fn take(&mut self, part: Expr, rule: Rule, taken: Step) -> Result<()> {
        for inner in taken.inner_parts() {
            if self.goes_unsaid(rule, inner) {
                continue;
            }
            match step(inner, &self.by)? {
                // In a sum, a constant and the variable itself are too plain for lines of their own.
                plain @ (Rule::Constant | Rule::Identity, _) if rule == Rule::Sum => {
                    self.taken.insert(inner.clone(), plain);
                }
                _ => self.pending.push(inner.clone()),
            }
        }
        self.taken.insert(part, (rule, taken));
        Ok(())
    }

    /// Nobody writes the factor `dx/dx` after the derivative of `sin(x)`.
    fn goes_unsaid(&self, rule: Rule, inner: &Expr) -> bool {
        *inner == self.by.expr && !matches!(rule, Rule::Sum | Rule::Product | Rule::Quotient | Rule::Branches)
    }

    fn reason(&self, part: &Expr, rule: Rule, whole: &Expr) -> Reason {
        let varying = part.children().filter(|child| child.depends_on(self.by.name)).collect_vec();
        let (name, statement) = match (rule, part.node()) {
            (Rule::Power | Rule::Exponential | Rule::Function, _) if varying != [&self.by.expr] => {
                let composition = varying.iter().exactly_one().ok().map(|inner| composition(part, inner, whole));
                return Reason { composition, ..Reason::new("chain rule") };
            }
            (Rule::Function, Node::Call(function, _)) => {
                return Reason::new(format!("derivative of {}", function.name()));
            }
            (Rule::Function, _) => ("derivative of a declared function", ""),
            (Rule::Constant, _) => ("constant rule", "c' = 0"),
            (Rule::Identity, _) => ("derivative of the variable itself", ""),
            (Rule::Entry, _) => ("derivative of an entry", "1 by itself and 0 by any other"),
            (Rule::Sum, _) => ("sum rule", "(u + v)' = u' + v'"),
            (Rule::ConstantMultiple, _) => ("constant multiple rule", "(c·u)' = c·u'"),
            (Rule::Product, _) => ("product rule", "(u·v)' = u'·v + u·v'"),
            (Rule::Quotient, _) => ("quotient rule", "(u/v)' = (u'·v - u·v')/v²"),
            (Rule::Power, _) => ("power rule", "(x^n)' = n·x^(n - 1)"),
            (Rule::Exponential, _) => ("exponential rule", "(a^x)' = a^x·ln(a)"),
            (Rule::GeneralPower, _) => ("general power rule", "(u^v)' = v·u^(v - 1)·u' + u^v·ln(u)·v'"),
            (Rule::Branches, _) => ("each branch on its own", ""),
            (Rule::TermByTerm, _) => ("sum rule, term by term", ""),
        };
        Reason { statement, ..Reason::new(name) }
    }

    /// The derivative of `expr` as far as it has been taken, with nothing collected.
    fn show(&self, expr: &Expr) -> Expr {
        let Some((rule, step)) = self.taken.get(expr) else { return pending_derivative(expr, &self.by.expr) };
        let term = |(position, link): (usize, &Link)| {
            if self.goes_unsaid(*rule, &link.inner) {
                return link.outer.clone();
            }
            let mut factors = link.outer.factors().iter().filter(|factor| !factor.is_one()).cloned().collect_vec();
            let leads = position == 0 && matches!(rule, Rule::Product | Rule::Quotient) && !link.outer.has_minus_sign();
            factors.insert(if leads { 0 } else { factors.len() }, self.show(&link.inner));
            joined(Node::Mul, factors)
        };
        let sum = |links: &[Link]| {
            joined(Node::Add, links.iter().enumerate().map(term).flat_map(|term| term.terms().to_vec()).collect())
        };
        match step {
            Step::Known(result) => result.clone(),
            Step::Links(links) => sum(links),
            Step::Fraction(links, below) => joined(Node::Mul, [&[sum(links)], below.recip().factors()].concat()),
            Step::Branches(condition, then, otherwise) => {
                Expr::verbatim(Node::Call(Function::If, vec![condition.clone(), self.show(then), self.show(otherwise)]))
            }
            Step::Fold(kind, index, domain, link) => {
                let body = sum(std::slice::from_ref(link));
                Expr::verbatim(Node::Fold(Fold { kind: *kind, index: *index, domain: domain.clone(), body }))
            }
        }
    }
}

fn composition(part: &Expr, inner: &Expr, whole: &Expr) -> Composition {
    let name = Expr::from(Symbol::fresh("u", |symbol| whole.depends_on(symbol)));
    let operands = part.children().map(|operand| if operand == inner { &name } else { operand });
    Composition { outer: part.with_children(operands.cloned().collect()), name, inner: inner.clone() }
}

fn joined(operation: fn(Vec<Expr>) -> Node, operands: Vec<Expr>) -> Expr {
    if operands.len() > 1 { Expr::verbatim(operation(operands)) } else { Expr::sum(operands) }
}
