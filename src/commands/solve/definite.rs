//! `definite`, and `check A ≻ B`.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::calculus::check::Verdict;
use crate::calculus::{derivative, expand, tidy};
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result, Span};
use crate::expr::print::{self, Style};
use crate::expr::{Expr, Shape, Symbol, Value};
use crate::optimize::vector::listed;
use crate::output::{Json, Math, Output, Text, numbers};
use crate::proofs::definite::{Definiteness, MOST_ROWS, Witness, classify, symmetric_part};
use crate::proofs::witness::Samples;
use crate::syntax::{Arguments, Ast};
use crate::workspace::{Workspace, computed};
use crate::{fail, past_limit};

/// Each sign of the Loewner order, with the sign that it claims and whether strictly.
const ORDERS: [(&str, Ordering, bool); 4] = [
    ("≻", Ordering::Greater, true),
    ("⪰", Ordering::Greater, false),
    ("≺", Ordering::Less, true),
    ("⪯", Ordering::Less, false),
];

pub const COMMAND: Command = Command {
    name: "definite",
    usage: &["definite A [where CONDITION]"],
    summary: "tell whether a matrix is positive definite, with its minors or a vector against it",
    help: "The status is `positive definite`, `positive semidefinite`, the same with `negative`, or `indefinite`. With \
           formulas in the matrix, a definite status holds for all their values, `indefinite` means that `vᵀAv` takes \
           both signs, and `undecided` that neither was shown. A matrix that is not symmetric is judged by its \
           symmetric part, and a quadratic form such as `x^2 + x*y` by its matrix.\n\n\
           `check A ≻ 0` makes the same test a claim, as do `⪰`, `≺` and `⪯`, with 0 or another matrix.",
    examples: &["definite [[2, -1], [-1, 2]]", "definite hess(x^2/y) where y > 0", "check hess(x^2 - x*y + y^2) ≻ 0"],
    words: &["where"],
    run: |context, arguments| {
        let matrix = arguments.expression(&context.workspace)?;
        let judged = Judged::new(&context.workspace, &matrix, None, arguments)?;
        let (status, sign) = (judged.found.name(), judged.found.sign);
        let heading = if sign.is_some() { Text::new().good(status) } else { Text::new().warning(status) };
        context.emit(judged.explain(Output::new("definite").field("status", status).line(heading))?);
        Ok(())
    },
};

/// Whether the statement compares matrices, in which case it is checked.
pub fn check(context: &mut Context, arguments: &mut Arguments) -> Result<bool> {
    let Some((symbol, sign, is_strict)) = ORDERS.into_iter().find(|order| arguments.after(&[order.0]).is_some()) else {
        return Ok(false);
    };
    let left = arguments.expression_until(&context.workspace, &[symbol])?;
    arguments.expect(symbol)?;
    let right = arguments.expression(&context.workspace)?;
    let judged = Judged::new(&context.workspace, &left, Some(&right), arguments)?;
    let found = &judged.found;
    let against = if sign.is_gt() { &found.negative } else { &found.positive };
    let verdict = match found.sign {
        Some((own, is_definite)) if own != sign.reverse() && (is_definite || !is_strict) => Verdict::Proved,
        _ if against.is_some() || is_strict && found.singular.is_some() => Verdict::Differs,
        _ => Verdict::Undecided,
    };
    let mark = crate::commands::check::mark(verdict).plain(format!("  {left} {symbol} {right}"));
    let output = Output::new("check")
        .field("ok", verdict.holds())
        .field("steps", Json::list([Json::object([("verdict", verdict.name().into())])]))
        .field("status", found.name())
        .line(mark);
    let mut output = judged.explain(output)?;
    if let Some(witness) = against.as_ref().filter(|_| found.sign.is_some()) {
        output = output.line(witness_line(witness, &judged.variables, "A"));
    }
    if !verdict.holds() {
        context.mark_failed();
    }
    context.emit(output);
    Ok(true)
}

struct Judged {
    found: Definiteness,
    variables: Vec<Symbol>,
    is_symmetric: bool,
}

impl Judged {
    /// Of a matrix less another, under the conditions that come next.
    fn new(workspace: &Workspace, matrix: &Ast, less: Option<&Ast>, arguments: &mut Arguments) -> Result<Self> {
        let has_conditions = arguments.word("where") || arguments.word("given");
        let conditions = if has_conditions { arguments.expressions(workspace)? } else { Vec::new() };
        arguments.finish()?;
        let mut scope = workspace.scope();
        [matrix].into_iter().chain(less).for_each(|ast| scope.free_variables_of(ast));
        let value = scope.value(matrix)?;
        // A second derivative in one variable is a matrix of one entry, though it may look like a form.
        let is_derived =
            matrix.walk().any(|part| part.as_call().is_some_and(|(name, _)| ["hess", "diff"].contains(&name)));
        let is_typed = matrix.as_name().is_none() && matrix.as_call().is_none() || value.free_symbols().len() > 1;
        let form = value.as_scalar().filter(|_| less.is_none() && is_typed && !is_derived).and_then(matrix_of_form);
        if let Some(form) = &form {
            workspace
                .remarks
                .add(format!("this is the quadratic form of the matrix `{}`", print::value(form, Style::Plain)?));
        }
        let mut entries = square(form.as_ref().unwrap_or(&value)).at(matrix.span)?;
        if let Some(ast) = less {
            let other = scope.value(ast)?;
            if !other.as_scalar().is_some_and(Expr::is_zero) {
                let other = square(&other)
                    .ok()
                    .filter(|other| other.len() == entries.len())
                    .ok_or_else(|| mismatch(ast.span))?;
                entries = entries.iter().zip(other).map(|(a, b)| tidy(&(a - b))).collect();
            }
        }
        let condition = |ast: &Ast| match ast.is_condition() {
            true => scope.scalar(ast),
            false => Err(Error::new("this is not a condition").hint("write one such as `x > 0`").at(ast.span)),
        };
        let given = Expr::all(conditions.iter().map(condition).collect::<Result<Vec<_>>>()?);
        let variables =
            entries.iter().chain([&given]).flat_map(Expr::free_symbols).copied().sorted().dedup().collect_vec();
        let symmetric = symmetric_part(&entries);
        let found = classify(&symmetric, &Samples::new(&variables, &given), None).at(matrix.span)?;
        Ok(Self { found, variables, is_symmetric: symmetric == entries })
    }

    fn explain(&self, output: Output) -> Result<Output> {
        let note = "The matrix is not symmetric, so this is about its symmetric part, which has the same vᵀAv.";
        reasons(
            if self.is_symmetric { output } else { output.line(Text::new().faint(note)) },
            &self.found,
            &self.variables,
            "A",
        )
    }
}

/// The symmetric `A` of `xᵀAx`, if the formula is that in its symbols.
fn matrix_of_form(formula: &Expr) -> Option<Value> {
    let x = formula.free_symbols().iter().map(|&symbol| Expr::from(symbol)).collect_vec();
    let pairs = x.iter().cartesian_product(&x).take(MOST_ROWS * MOST_ROWS + 1);
    let entry =
        |(a, b)| expand(&(derivative(&derivative(formula, a).ok()?, b).ok()? / 2)).ok().filter(Expr::is_constant);
    let entries: Vec<Expr> = pairs.clone().map(entry).collect::<Option<_>>()?;
    let rest = formula - Expr::sum(pairs.zip(&entries).map(|((a, b), entry)| entry * a * b));
    let is_form = !x.is_empty() && entries.len() == x.len() * x.len() && expand(&rest).ok()?.is_zero();
    is_form.then(|| Value::listed(Shape::Matrix(x.len(), x.len()), entries))
}

fn mismatch(span: Span) -> Error {
    Error::new("a matrix is compared with 0, or with a matrix of the same size").at(span)
}

/// Its entries by rows.
fn square(value: &Value) -> Result<Vec<Expr>> {
    match value.shape() {
        Shape::Matrix(rows, columns) if rows == columns && rows > MOST_ROWS => {
            past_limit!("{} is past the limit of {MOST_ROWS} rows for a test of definiteness", value.shape())
        }
        Shape::Matrix(rows, columns) if rows == columns && rows > 0 => computed(value)?.list(),
        _ if value.count() == 1 => computed(value)?.list(),
        shape => fail!("only a square matrix can be definite, and this is {shape}"),
    }
}

/// The minors that show a sign, or the vectors that show that there is none. `name` stands for the matrix.
pub(super) fn reasons(mut output: Output, found: &Definiteness, variables: &[Symbol], name: &str) -> Result<Output> {
    let (leading, others): (Vec<_>, Vec<_>) =
        found.minors.iter().partition(|(rows, _)| rows.last() == Some(&(rows.len() - 1)));
    for (title, minors) in [("leading minors: ", &leading), ("other principal minors: ", &others)] {
        let list = minors.iter().enumerate().fold(Text::new().plain(title), |text, (k, minor)| {
            text.plain(if k > 0 { ",  " } else { "" }).math(&minor.1)
        });
        output = if minors.is_empty() || found.minors.len() == 1 { output } else { output.line(list) };
    }
    output = output.field("minors", Json::list(leading.iter().map(|minor| minor.1.to_string())));
    let why = match found.sign {
        None => "",
        Some((Ordering::Equal, _)) => "Every entry is 0.",
        Some((sign, is_strict)) if leading.len() == 1 => {
            ["It is never positive.", "It is always negative.", "It is never negative.", "It is always positive."]
                [2 * usize::from(sign.is_gt()) + usize::from(is_strict)]
        }
        Some((_, true)) if leading.is_empty() => "Every eigenvalue is proved to have that sign.",
        Some((_, false))
            if leading.is_empty() || others.is_empty() && found.singular.is_some() && leading.len() > 5 =>
        {
            "Exact elimination leaves no pivot of the other sign."
        }
        Some((Ordering::Greater, true)) => "Every leading minor is positive (Sylvester's criterion).",
        Some((_, true)) => "The leading minors alternate in sign, starting negative (Sylvester's criterion).",
        Some((Ordering::Greater, false)) if others.is_empty() => {
            "The last is not negative, and any before it are positive."
        }
        Some((Ordering::Greater, false)) => "No principal minor is negative.",
        Some((_, false)) => "The minors of odd order are not positive, and those of even order are not negative.",
    };
    output = if why.is_empty() { output } else { output.line(why) };
    if let Some(point) = found.singular.as_ref().filter(|_| found.sign.is_some() && name == "A") {
        output = output.line(format!("It is singular{}.", at(point, variables)));
    }
    let witnesses = found.negative.iter().chain(&found.positive).filter(|_| found.sign.is_none()).collect_vec();
    let json = |witness: &&Witness| -> Result<Json> {
        let direction = numbers(&Value::vector(witness.direction.clone()))?;
        Ok(Json::object([
            ("point", witness.point.clone().into()),
            ("direction", direction.into()),
            ("value", witness.value.into()),
        ]))
    };
    output = output.field("witnesses", Json::list(witnesses.iter().map(json).collect::<Result<Vec<_>>>()?));
    Ok(witnesses.iter().fold(output, |output, witness| output.line(witness_line(witness, variables, name))))
}

pub(super) fn witness_line(Witness { point, direction, value }: &Witness, variables: &[Symbol], name: &str) -> Text {
    let text = Text::new().plain("v = ").math(&Value::vector(direction.clone())).plain(format!(" gives vᵀ{name}v = "));
    text.math(Math::rounded(*value, 6)).plain(at(point, variables))
}

fn at(point: &[f64], variables: &[Symbol]) -> String {
    match variables {
        [] => String::new(),
        [x] => format!(" at {x} = {}", listed(point, 15)),
        _ => format!(" at ({}) = {}", variables.iter().join(", "), listed(point, 15)),
    }
}
