//! `explain diff`, `explain grad` and `explain hess`

use itertools::Itertools;

use super::explain_matrices;
use crate::calculus::explain::{Composition, Reason, WorkedStep, explain};
use crate::calculus::{self, diff};
use crate::commands::define::given::Implicit;
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::print::{self, Style, pending_derivative};
use crate::expr::{Entries, Expr, Shape, Signature, Value};
use crate::output::{Json, Output, Text};
use crate::syntax::{Arguments, Ast, Node};
use crate::workspace::{Scope, Workspace};
use crate::{fail, past_limit};

pub const COMMAND: Command = Command {
    name: "explain",
    usage: &[
        "explain diff(EXPR, x)",
        "explain grad f",
        "explain hess f",
        "explain diff(y, x) given EQUATION",
        "explain directional(f, DIRECTION)",
    ],
    summary: "work out a derivative, one named rule a step",
    help: "The last step is exactly what the statement prints without `explain`. Higher and mixed derivatives are \
           taken one variable at a time, and a gradient or Hessian one entry at a time. In matrix notation, the inner \
           results get names, and the gradient is carried back through them: backpropagation.",
    examples: &[
        "explain diff(x^2 sin(3x), x)",
        "f(x, y) = x^2 y + exp(y)\nexplain grad f",
        "explain diff(y, x) given x^2 + y^2 = 25 at (3, 4)",
    ],
    words: &["diff", "grad", "hess"],
    run,
};

/// The most first derivatives that one statement works out.
const MAX_DERIVATIVES: usize = 100;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let ast = arguments.expression(&context.workspace)?;
    let implicit =
        arguments.sees("given").then(|| Implicit::read(&context.workspace, ast.clone(), arguments)).transpose()?;
    arguments.finish()?;
    let worked = match implicit {
        Some(implicit) => along_a_curve(&context.workspace, &implicit),
        None => work(&mut context.workspace.scope(), &ast),
    };
    let solution = match worked {
        Ok(solution) => solution,
        Err(error) => {
            let derivation =
                context.workspace.in_matrices(error, |algebra| explain_matrices::lower(algebra, &ast)).at(ast.span)?;
            return explain_matrices::output(&context.workspace, &derivation).map(|output| context.emit(output));
        }
    };
    let output = Output::new("explain").field("steps", Json::list(solution.steps));
    context.emit(solution.shown.into_iter().fold(output, Output::line));
    Ok(())
}

fn along_a_curve(
    workspace: &Workspace,
    implicit @ Implicit { asked, equations, point }: &Implicit,
) -> Result<Solution> {
    let ([equation], Some(("diff", [name, by]))) = (&equations[..], asked.as_call()) else {
        fail!("`explain` works a first derivative along one equation, as in `explain diff(y, x) given x^2 + y^2 = 25`")
    };
    let arguments = vec![equation.clone(), by.clone()];
    let both_sides = Ast::new(Node::Call { name: "diff".into(), primes: 0, arguments }, asked.span);
    let mut solution = work(&mut workspace.scope(), &both_sides)?;
    solution.conclude(&format!("solve for the derivative of {name}"), &implicit.value(workspace, None)?)?;
    if point.is_some() {
        solution.conclude("put in the point", &implicit.value(workspace, point.as_ref())?)?;
    }
    Ok(solution)
}

fn work(scope: &mut Scope, ast: &Ast) -> Result<Solution> {
    let mut solution = Solution::default();
    match &ast.node {
        Node::Call { name, primes: 0, arguments }
            if name == "diff"
                && let [equation, rest @ ..] = &arguments[..]
                && let Some((left, right)) = equation.as_equation() =>
        {
            let (sides, by) = scope.implicit_sides(equation, [left, right], rest)?;
            for side in sides.list()? {
                solution.derivative(&side, std::slice::from_ref(&by))?;
                solution.show(Text::new());
            }
            solution.state("the two sides have equal derivatives", &scope.value(ast)?)?;
        }
        Node::Call { name, primes: 0, arguments } if name == "directional" && arguments.len() > 1 => {
            let (slope, direction) = (scope.value(ast)?, scope.value(&arguments[1])?);
            let (value, signature) = scope.operand(&[&arguments[..1], &arguments[2..]].concat())?;
            solution.gradient(&scalar(&value)?, &signature)?;
            let length = Expr::sum(direction.list()?.iter().map(|entry| entry.pow(2))).sqrt();
            solution.conclude(
                "divide the direction by its length",
                &direction.map(|entry| calculus::simplify(&(entry / &length)))?,
            )?;
            solution.conclude("take the dot product of the two", &slope)?;
        }
        Node::Call { name, primes: 0, arguments } if name == "diff" => {
            let (value, variables) = scope.differentiation(arguments)?;
            let by: Vec<_> =
                variables.iter().map(|(variable, order)| scalar(variable).map(|x| (x, *order))).try_collect()?;
            solution.derivative(&scalar(&value)?, &by)?;
        }
        Node::Call { name, primes: 0, arguments } if name == "grad" => {
            let (value, signature) = scope.operand(arguments)?;
            solution.gradient(&scalar(&value)?, &signature)?;
        }
        Node::Call { name, primes: 0, arguments } if name == "hess" => {
            let (value, signature) = scope.operand(arguments)?;
            solution.hessian(&scalar(&value)?, &signature)?;
        }
        Node::Call { name, primes: order @ 1.., arguments }
            if let [variable] = &arguments[..]
                && variable.as_name().is_some() =>
        {
            let call = Ast { node: Node::Call { name: name.clone(), primes: 0, arguments: arguments.clone() }, ..*ast };
            let (value, variables) = scope.differentiation(&[call, variable.clone()])?;
            solution.derivative(&scalar(&value)?, &[(scalar(&variables[0].0)?, *order)])?;
        }
        Node::Prime(function) if function.as_name().is_some() => {
            let (value, variables) = scope.differentiation(std::slice::from_ref(function))?;
            solution.derivative(&scalar(&value)?, &[(scalar(&variables[0].0)?, 1)])?;
        }
        Node::At(derivative, point) => {
            solution = work(scope, derivative)?;
            solution.conclude(&format!("put in the point {point}"), &scope.computed(ast)?)?;
        }
        Node::AtNames(derivative, _) => {
            solution = work(scope, derivative)?;
            solution.conclude("put in the values", &scope.computed(ast)?)?;
        }
        _ => {
            let hint = "write `explain diff(EXPR, x)`, `explain grad f`, `explain hess f` or `explain step`";
            return Err(Error::new("this is not a derivative to explain").hint(hint));
        }
    }
    Ok(solution)
}

fn scalar(value: &Value) -> Result<Expr> {
    let message = || format!("`explain` works on one scalar at a time, and this is {}", value.shape());
    value.as_scalar().cloned().ok_or_else(|| Error::new(message()).hint("for a vector variable, use `explain grad f`"))
}

/// The steps so far, for people and for programs.
#[derive(Default)]
struct Solution {
    shown: Vec<Text>,
    steps: Vec<Json>,
    derivatives: usize,
}

impl Solution {
    fn derivative(&mut self, expr: &Expr, by: &[(Expr, usize)]) -> Result<()> {
        let answer = diff(expr, by)?;
        let variables = by.iter().flat_map(|(variable, order)| std::iter::repeat_n(variable, *order)).collect_vec();
        let still_to_do =
            |formula: &Expr, done| variables.iter().skip(done).fold(formula.clone(), |f, x| pending_derivative(&f, x));
        self.show(Text::new().math(&still_to_do(expr, 0)));
        let mut before = expr.clone();
        for (done, &variable) in (1..).zip(&variables) {
            let after = if done == variables.len() { answer.clone() } else { diff(&before, &[(variable.clone(), 1)])? };
            for WorkedStep { reason, formula } in self.lines(&before, variable, &after)? {
                self.step(&reason, &still_to_do(&formula, done).into())?;
            }
            before = after;
        }
        if variables.is_empty() { self.conclude("order 0 changes nothing", &answer.into()) } else { Ok(()) }
    }

    fn gradient(&mut self, expr: &Expr, signature: &Signature) -> Result<()> {
        let gradient = calculus::gradient(expr, signature)?;
        for variable in variables(signature, &gradient, 0) {
            self.entry(expr, &variable, "")?;
        }
        self.conclude("gather the partial derivatives", &gradient)
    }

    /// Each entry of the gradient, then each entry on or above the diagonal.
    fn hessian(&mut self, expr: &Expr, signature: &Signature) -> Result<()> {
        let hessian = calculus::hessian(expr, signature)?;
        let (rows, columns) = (variables(signature, &hessian, 0), variables(signature, &hessian, 1));
        let firsts: Vec<Expr> = rows.iter().map(|x| self.entry(expr, x, "")).try_collect()?;
        for (i, (first, row)) in firsts.iter().zip(&rows).enumerate() {
            for column in &columns[i..] {
                self.entry(first, column, &format!("{row}, then by "))?;
            }
        }
        self.conclude("gather the second derivatives, which are symmetric", &hessian)
    }

    fn entry(&mut self, expr: &Expr, variable: &Expr, before: &str) -> Result<Expr> {
        let answer = diff(expr, &[(variable.clone(), 1)])?;
        self.show(Text::new().strong(format!("By {before}{variable}: ")).math(&pending_derivative(expr, variable)));
        for WorkedStep { reason, formula } in self.lines(expr, variable, &answer)? {
            self.step(&reason, &formula.into())?;
        }
        self.show(Text::new());
        Ok(answer)
    }

    fn lines(&mut self, expr: &Expr, variable: &Expr, answer: &Expr) -> Result<Vec<WorkedStep>> {
        self.derivatives += 1;
        if self.derivatives > MAX_DERIVATIVES {
            past_limit!("this is past the limit of {MAX_DERIVATIVES} derivatives in one `explain`");
        }
        explain(expr, variable, answer)
    }

    fn conclude(&mut self, rule: &str, value: &Value) -> Result<()> {
        self.step(&Reason::new(rule), value)
    }

    /// A line that is an equation by itself.
    fn state(&mut self, rule: &str, equation: &Value) -> Result<()> {
        self.conclude(rule, equation)?;
        self.shown.pop();
        self.show(Text::new().plain("  ").math(equation));
        Ok(())
    }

    fn step(&mut self, reason: &Reason, value: &Value) -> Result<()> {
        let rule = |style| -> Result<String> {
            let Some(Composition { outer, name, inner }) = &reason.composition else { return Ok(reason.rule.clone()) };
            let [outer, name, inner] = [outer, name, inner].map(|part| print::formula(part, style));
            Ok(format!("{}: {} with {} = {}", reason.rule, outer?, name?, inner?))
        };
        self.steps.push(Json::object([("rule", rule(Style::Plain)?.into()), ("text", print::json(value)?.into())]));
        let statement = if reason.statement.is_empty() { String::new() } else { format!(": {}", reason.statement) };
        self.show(Text::new().faint(format!("      {}{statement}", rule(Style::Terminal)?)));
        self.show(Text::new().plain(if value.shape() == Shape::Scalar { "  = " } else { "  " }).math(value));
        Ok(())
    }

    fn show(&mut self, line: Text) {
        self.shown.push(line);
    }
}

/// What is differentiated by along one dimension of a result: every coordinate, or a typical one of each parameter.
fn variables(signature: &Signature, result: &Value, dimension: usize) -> Vec<Expr> {
    match result.entries() {
        Entries::Formula { indexes, .. } => signature.parameters.iter().map(|p| p.entry(indexes[dimension])).collect(),
        _ => (0..signature.dimension()).map(|k| signature.coordinate(k)).collect(),
    }
}
