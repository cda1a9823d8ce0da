//! `check`: a verdict for each link of a derivation.

mod chain;
mod report;
mod rounded;

use itertools::Itertools;

use super::{Command, Context};
use crate::calculus;
use crate::calculus::check::{self, Comparison, Judgement, Verdict};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Function, Shape, Symbol, Value, read};
use crate::syntax::{Arguments, Ast, Connective, Node, Relation};
use crate::workspace::{self, Definition, Scope, Workspace};
use chain::{Chain, Link};

pub const COMMANDS: &[Command] = &[Command {
    name: "check",
    usage: &[
        "check EXPR = EXPR = ... [given CONDITION]",
        "check EXPR ~ ROUNDED",
        "check EQUATION => EQUATION => ... [for x]",
        "check [for x] [given CONDITION] ... end",
    ],
    summary: "check a derivation line by line, and find the line that is wrong",
    help: "Each link of the chain gets its own verdict. `proved`: equal by exact algebra wherever both sides are defined. \
           `agrees`: not proved, but equal in high precision at many points. `differs`: shown with a point, both values \
           and the likely slip. `undecided`: no point was found where both sides are defined.\n\n\
           `=` joins scalars, vectors, matrices and sums; `<`, `<=`, `>`, `>=` and `!=` work too. `~` holds to the digits \
           typed. `=>` joins equations that must have the same solutions `for` a variable; write several solutions with \
           `or`, and a system with `and` or as a list.\n\n\
           `given` states assumptions. `function g` declares a function without a formula. In a block, each line after \
           the first begins with `=`, `~` or `=>`. A script exits with status 1 if a check fails.",
    examples: &[
        "check diff(x^2 sin x, x) = 2x sin x + x^2 cos x = x(2 sin x + x cos x)",
        "check log(x^2) = 2 log(x) given x > 0",
        "check [1/3, 2/3] ~ [0.333, 0.667]",
        "check x^2 = 3x => x = 0 or x = 3",
        "function g\ncheck for x\n  diff(taylor(g(x), x, x0, 2), x) = 0\n  => x = x0 - g'(x0)/g''(x0)\nend",
    ],
    words: &["for", "given"],
    run,
}];

const MAX_WORKED_SIZE: u64 = 60;

/// The outcome of one link.
struct Step {
    judgement: Judgement,
    /// What the line before comes to, where that helps to see the slip.
    worked: Option<Value>,
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let chain = Chain::read(&context.workspace, arguments)?;
    let mut scope = context.workspace.scope();
    chain.unknowns.iter().for_each(|(name, _)| scope.free(name));
    scope.tidies = false;
    chain.lines().for_each(|line| scope.free_variables_of(line));
    chain.lines().for_each(|line| bind_parameters(&mut scope, &context.workspace, line));
    let given = chain.given.iter().map(|ast| condition(&mut scope, ast)).collect::<Result<Vec<_>>>()?;
    let given = all(&Expr::one(), &given);
    if let Some(first) = chain.given.first().filter(|_| given.is_zero()) {
        return Err(Error::new("this assumption never holds").hint(constants_hint(&scope)).at(first.span));
    }

    let steps = if chain.is_of_equations() {
        judge_equations(&mut scope, &chain, &given)?
    } else {
        judge_values(&mut scope, &chain, &given)?
    };
    let output = report::output(&chain, &steps, &scope.notes);
    if !steps.iter().all(|step| step.judgement.verdict.holds()) {
        context.mark_failed();
    }
    context.emit(output);
    Ok(())
}

/// In `grad f = 2x`, `x` is the parameter of `f`: a vector if that is one, and no constant of the same name.
fn bind_parameters(scope: &mut Scope, workspace: &Workspace, line: &Ast) {
    let has_point = line.walk().any(|ast| matches!(ast.node, Node::At(..) | Node::AtNames(..)));
    for name in line.names().unique() {
        let Some(Definition::Function(function)) = workspace.get(name) else { continue };
        let is_bare = !has_point && line.walk().any(|ast| ast.as_name() == Some(name));
        let has_vector = function.head.parameters.iter().flatten().any(|parameter| parameter.length.is_some());
        let named = Ast::new(Node::Name(name.into()), line.span);
        let Some((_, mut signature)) = (is_bare || has_vector).then(|| scope.mapping(&named).ok()).flatten() else {
            continue;
        };
        signature.parameters.retain(|parameter| is_bare || workspace.get(parameter.name.name()).is_none());
        scope.bind_signature(&signature);
    }
}

fn constants_hint(scope: &Scope) -> String {
    match scope.notes.constants.first() {
        Some((name, value)) => format!("`{name}` is the constant {value}"),
        None => "look at the direction of each inequality".into(),
    }
}

fn judge_values(scope: &mut Scope, chain: &Chain, given: &Expr) -> Result<Vec<Step>> {
    let values: Vec<Value> = chain.lines().map(|line| scope.value(line)).collect::<Result<_>>()?;
    let mut steps = Vec::new();
    for ((before, (link, after)), values) in chain.lines().zip(&chain.links).zip(values.windows(2)) {
        let comparison = match link {
            Link::Implies | Link::Relation(Relation::Equal) => Comparison::Equal,
            Link::Relation(Relation::About) => Comparison::Within(rounded::tolerance(scope, before, after)?),
            Link::Relation(Relation::NotEqual) => Comparison::Relation(Function::NotEqual, false),
            Link::Relation(less @ (Relation::Less | Relation::Greater)) => {
                Comparison::Relation(Function::Less, *less == Relation::Greater)
            }
            Link::Relation(other) => Comparison::Relation(Function::LessEqual, *other == Relation::GreaterEqual),
        };
        let mut judgement = check::compare(&values[0], &values[1], &comparison, given).at(after.span)?;
        let mut worked = None;
        if judgement.verdict == Verdict::Undecided {
            let fault = values
                .iter()
                .filter(|value| value.free_symbols().is_empty())
                .find_map(|v| workspace::computed(v).err());
            judgement.hint = fault.map(|error| error.message);
        } else if judgement.verdict == Verdict::Differs {
            // A derivative means nothing where its function is undefined, though its formula may have a value there.
            let conditions =
                [before, after].into_iter().flat_map(|line| differentiated_domain(scope, line)).collect_vec();
            if !conditions.is_empty() {
                let mut within = check::compare(&values[0], &values[1], &comparison, &all(given, &conditions))?;
                within.conditions.extend(conditions.into_iter().filter(|_| within.verdict.holds()));
                judgement = if within.verdict == Verdict::Undecided { judgement } else { within };
            }
            worked = worked_out(before, &values[0]).filter(|_| judgement.verdict == Verdict::Differs);
        }
        steps.push(Step { judgement, worked });
    }
    Ok(steps)
}

fn all(first: &Expr, others: &[Expr]) -> Expr {
    others.iter().fold(first.clone(), |all, condition| all.with(Function::And, condition))
}

fn differentiated_domain(scope: &mut Scope, ast: &Ast) -> Vec<Expr> {
    match (&ast.node, ast.as_call()) {
        (_, Some(("diff" | "grad" | "hess", [target, ..]))) => {
            scope.scalar(target).map_or(Vec::new(), |f| check::domain(&f))
        }
        (Node::Sum(_) | Node::Product(_) | Node::Negate(_) | Node::List(_), _) => {
            ast.children().into_iter().flat_map(|part| differentiated_domain(scope, part)).collect()
        }
        _ => Vec::new(),
    }
}

/// What a line that asks for a derivative or an expansion comes to, if that is short.
fn worked_out(line: &Ast, value: &Value) -> Option<Value> {
    let asks = |ast: &Ast| match &ast.node {
        Node::Call { name, primes, .. } => {
            *primes > 0 || ["diff", "grad", "hess", "jacobian", "taylor", "unroll"].contains(&name.as_str())
        }
        _ => false,
    };
    let size =
        |value: &Value| value.formulas().iter().fold(0, |size: u64, formula| size.saturating_add(formula.tree_size()));
    let is_worth_it = line.walk().any(asks) && !value.free_symbols().is_empty() && size(value) <= 10 * MAX_WORKED_SIZE;
    let tidied = is_worth_it.then(|| value.map(|entry| Ok(calculus::tidy(entry))).ok())??;
    (size(&tidied) <= MAX_WORKED_SIZE && tidied.to_string() != line.to_string()).then_some(tidied)
}

fn judge_equations(scope: &mut Scope, chain: &Chain, given: &Expr) -> Result<Vec<Step>> {
    let equations: Vec<Expr> = chain.lines().map(|line| condition(scope, line)).collect::<Result<_>>()?;
    let occurs = |symbol: Symbol| equations.iter().any(|equation| equation.depends_on(symbol));
    if let Some((name, span)) = chain.unknowns.iter().find(|(name, _)| !occurs(Symbol::new(name))) {
        return Err(Error::new(format!("`{name}` is in none of the equations")).at(*span));
    }
    let mut unknowns: Vec<Symbol> = chain.unknowns.iter().map(|(name, _)| Symbol::new(name)).collect();
    if unknowns.is_empty() {
        unknowns = equations[0].free_symbols().to_vec();
    }
    if let [first, _, ..] = unknowns[..]
        && chain.unknowns.is_empty()
    {
        let error = Error::new("it is not clear which variable these equations are to be solved for");
        return Err(error.hint(format!("name it, as in `check for {first}`")).at(chain.first.span));
    }
    let links = equations.windows(2).zip(&chain.links);
    let judgements =
        links.map(|(pair, (_, after))| check::same_solutions(&pair[0], &pair[1], &unknowns, given).at(after.span));
    judgements.map_ok(|judgement| Step { judgement, worked: None }).collect()
}

/// One truth value for a comparison, of scalars or entry by entry, or for several joined by `and`, `or` or a list.
fn condition(scope: &mut Scope, ast: &Ast) -> Result<Expr> {
    let mut joined = |function, parts: &[Ast]| {
        let parts = parts.iter().map(|part| condition(scope, part)).collect::<Result<Vec<_>>>()?;
        Ok(read::pairwise(function, &parts))
    };
    match &ast.node {
        Node::Logic(Connective::Or, parts) => joined(Function::Or, parts),
        Node::Logic(_, parts) | Node::List(parts) | Node::Tuple(parts) if !parts.is_empty() => {
            joined(Function::And, parts)
        }
        Node::Compare(..) | Node::Not(_) => match scope.value(ast)? {
            value if value.shape() == Shape::Scalar || value.count() > 0 => {
                Ok(read::pairwise(Function::And, &value.list()?))
            }
            _ => Ok(Expr::one()),
        },
        _ => Err(Error::new("expected an equation or an inequality, such as `x = 1` or `x > 0`").at(ast.span)),
    }
}
