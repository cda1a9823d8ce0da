//! `fit`: the parameters of a model that bring it nearest to the data.

use std::sync::Arc;

use itertools::Itertools;

use super::rows::Rows;
use super::{estimates, report};
use crate::commands::posed::Clause;
use crate::commands::{Command, Context};
use crate::data::{Column, Dataset};
use crate::diagnostic::{Error, Locate, Result, closest};
use crate::expr::{Expr, Signature, Symbol};
use crate::optimize::constraints::Constraints;
use crate::optimize::fit::{self, Loss, Regression, Robust};
use crate::syntax::{Arguments, Ast, Meaning, Names, Node, Setting};
use crate::workspace::fitted::Fitted;
use crate::workspace::{Definition, Formula, Scope, Workspace};

pub const COMMAND: Command = Command {
    name: "fit",
    usage: &[
        "fit y = MODEL on DATA [sigma EXPR] [from a = 1, ...] [where CONSTRAINTS] [with loss = huber]",
        "fit [residuals | covariance | correlation] [to \"file.csv\"]",
    ],
    summary: "fit a model to data by least squares, with errors",
    help: "The names in the model that are neither columns nor defined are its parameters. A name with a value stays \
           fixed, unless `from` gives it a start. No start is needed: gradus searches the scales of the data for one.

           A letter before a column is a factor, so `kt` is `k*t`. `Tm`, `Kd`, and `xc` beside `x` are single parameters.

           `where` takes bounds and other constraints on the parameters, such as `k > 0, a + b = 1`.

           Standard errors are scaled by the residuals. With `sigma`, the absolute error of each observation, they are \
           not, and chi-square is shown. `with loss = huber` (or `soft_l1`, `cauchy`) resists outliers; `scale = 0.1` \
           after it gives the size of the ordinary noise, which is otherwise estimated.

           Afterwards `fit(x)` is the fitted model and `fit.tau` a parameter, and a formula in them prints with its \
           propagated error. There are also `fit.tau_stderr`, `fit.rss`, `fit.dof`, `fit.sd`, `fit.r2`, `fit.values`, \
           `fit.stderr`, `fit.covariance`, `fit.correlation`, `fit.predicted` and `fit.residuals`. `plot fit` draws \
           it, and it is the current run, so `table` shows its steps.",
    examples: &[
        "data d = {t: [0, 1, 2, 4, 8], y: [10.1, 7.1, 5.2, 2.6, 0.7]}\nfit y = a*exp(-t/tau) on d\nfit.tau*ln(2)\nfit(3)",
        "data d = {x: [0, 1, 3, 5], y: [1.1, 2.9, 7.2, 10.8]}\nfit y = a*x + b on d sigma 0.2 where b >= 0\nfit residuals",
    ],
    words: &[
        "on",
        "sigma",
        "from",
        "where",
        "with",
        "loss",
        "scale",
        "huber",
        "soft_l1",
        "cauchy",
        "residuals",
        "covariance",
        "correlation",
    ],
    run,
};

/// The statement as typed.
struct Request<'a> {
    response: Ast,
    model: Ast,
    data: Ast,
    sigma: Option<Ast>,
    start: Vec<Setting>,
    /// At `where`.
    clause: Option<Arguments<'a>>,
    robust: Option<Robust>,
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if !arguments.tokens().iter().any(|token| token.is_any(&["=", "~", "on"])) {
        return estimates::recall(context, arguments);
    }
    let request = Request::read(&context.workspace, arguments)?;
    let mut scope = context.workspace.scope();
    let (regression, constraints, response) =
        request.lower(&context.workspace, &mut scope, arguments.source(request.data.span))?;
    let fixed = scope.constants;
    let start = |name: &Symbol| request.start.iter().find(|setting| setting.name == name.name());
    let given =
        regression.parameters.iter().map(|name| start(name).map(|start| context.workspace.number(&start.value)));
    let given: Vec<_> = given.map(Option::transpose).try_collect()?;

    let signature = regression.signature();
    let found = fit::fit(regression, constraints, &given, request.robust).at(request.model.span)?;
    context.emit(report::report(&found, &response, &fixed, context.workspace.remarks.take()));
    context.workspace.set_run(Formula { name: "rss".into(), body: found.objective, signature }, found.run);
    context.workspace.fitted = Some(Arc::new(Fitted::new(found.estimate, response)));
    Ok(())
}

impl<'a> Request<'a> {
    fn read(workspace: &Workspace, arguments: &mut Arguments<'a>) -> Result<Self> {
        // `y(x) = ...` is a habit from mathematics, and no product.
        let is_head = arguments.is_definition()
            && arguments.peek_word().is_some_and(|name| workspace.meaning(name) == Meaning::Unknown);
        let response = if is_head {
            arguments.head(workspace).map(|head| Ast::new(Node::Name(head.name), head.span))?
        } else {
            arguments.expression_until(workspace, &["=", "~"])?
        };
        if let Some(derivative) = response.walk().find(|ast| matches!(ast.as_call(), Some(("diff", _)))) {
            let hint = "for a differential equation, fit the formula of its solution";
            return Err(Error::new("`fit` cannot differentiate the data").hint(hint).at(derivative.span));
        }
        if !arguments.word("~") {
            arguments.expect("=")?;
        }
        let model = arguments.expression(workspace)?;
        arguments.expect("on")?;
        let data = arguments.expression_until(workspace, &["sigma"])?;
        let mut request = Self { response, model, data, sigma: None, start: Vec::new(), clause: None, robust: None };
        loop {
            if request.sigma.is_none() && arguments.word("sigma") {
                arguments.word("=");
                request.sigma = Some(arguments.expression(workspace)?);
            } else if request.start.is_empty() && arguments.word("from") {
                request.start = arguments.settings(workspace)?;
            } else if request.clause.is_none() && arguments.sees("where") {
                // Its names have a meaning only once the parameters are known.
                request.clause = Some(*arguments);
                *arguments = arguments.before(&["from", "with"]);
            } else if request.robust.is_none() && arguments.word("with") {
                request.robust = Some(robust(workspace, arguments)?);
            } else {
                return arguments.finish().map(|()| request);
            }
        }
    }

    /// The problem in numbers, its constraints, and its left side.
    fn lower(
        &self,
        workspace: &Workspace,
        scope: &mut Scope,
        source: &str,
    ) -> Result<(Regression, Arc<Constraints>, Expr)> {
        let dataset = scope.dataset(&self.data)?;
        scope.constants.clear();
        self.free_parameters(workspace, scope, &dataset)?;
        let asts = [&self.response, &self.model].into_iter().chain(&self.sigma).collect_vec();
        let (formulas, mut columns) = scope.columns(&dataset, &asts)?;
        columns.sort_by_key(|(_, used)| dataset.columns().iter().position(|column| column.name() == used.name()));
        let rows = Rows::new(&dataset, &columns)?;
        let [response, model, sigma @ ..] = &formulas[..] else { unreachable!("there is a formula for each tree") };
        let observed = rows.series(response, "observed").at(self.response.span)?;
        let sigma = self.sigma.as_ref().map(|ast| rows.errors(&sigma[0]).at(ast.span)).transpose()?;

        let model = model.clone();
        let inputs = rows.columns.into_iter().filter(|column| model.depends_on(column.name)).collect_vec();
        let is_parameter = |symbol: &Symbol| inputs.iter().all(|input| input.name != *symbol);
        let parameters = model.free_symbols().iter().copied().filter(is_parameter).collect_vec();
        self.check(&parameters, inputs.is_empty(), &dataset)?;
        let constraints = self.constraints(workspace, &parameters, &dataset, source)?;
        let bounds = constraints.bounds.clone();
        self.doubt_names(scope, &parameters, &dataset);
        let regression = Regression { model, parameters, bounds, inputs, observed, sigma, source: source.into() };
        Ok((regression, constraints, response.clone()))
    }

    fn constraints(
        &self,
        workspace: &Workspace,
        parameters: &[Symbol],
        dataset: &Dataset,
        source: &str,
    ) -> Result<Arc<Constraints>> {
        let Some(mut arguments) = self.clause else { return Ok(Arc::default()) };
        let (signature, mut conditions) = (Signature::scalars(parameters.iter().copied()), arguments);
        let read = Clause::read(workspace, &arguments, &["where"], &signature).and_then(|clause| {
            clause.skip(&mut arguments);
            if !arguments.sees("from") && !arguments.sees("with") {
                arguments.finish()?;
            }
            clause.in_numbers(&signature)
        });
        conditions.word("where");
        read.map_err(|error| match conditions.peek_word().and_then(|name| dataset.column(name)) {
            Some(_) => error.hint(format!(
                "`where` constrains parameters; choose rows by `on {source}[{}]`",
                conditions.rest_text()
            )),
            None => error,
        })
    }

    /// Remarks on the names that may have been meant otherwise.
    fn doubt_names(&self, scope: &Scope, parameters: &[Symbol], dataset: &Dataset) {
        if self.operands().contains(&"e") && !parameters.contains(&Symbol::new("e")) && dataset.column("e").is_none() {
            scope.remark("e is the constant 2.718...; `from e = 1` makes it a parameter");
        }
        let used = self.model.names().chain(self.response.names()).map(str::to_lowercase).collect_vec();
        let unused = dataset.columns().iter().map(Column::name).filter(|name| !used.contains(&name.to_lowercase()));
        for name in parameters.iter().map(|parameter| parameter.name()).filter(|name| name.len() > 3) {
            if let Some(meant) = closest(name, unused.clone()) {
                scope.remark(format!("`{name}` is a parameter here; did you mean the column `{meant}`?"));
            }
        }
    }

    /// Makes symbols of the parameters whose names mean something else in the workspace.
    fn free_parameters(&self, workspace: &Workspace, scope: &mut Scope, dataset: &Dataset) -> Result<()> {
        // In `a*x + d on d`, the first `d` can only be a parameter.
        self.operands()
            .filter(|name| matches!(workspace.get(name), Some(Definition::Data(_))))
            .for_each(|name| scope.free(name));
        for Setting { name, span, .. } in &self.start {
            if dataset.column(name).is_some() {
                let problem = format!("`{name}` is a column of the data, so it cannot be a parameter");
                return Err(Error::new(problem).at(*span));
            }
            scope.free(name);
        }
        Ok(())
    }

    /// The names that are terms or factors in the model.
    fn operands(&self) -> impl Iterator<Item = &str> {
        let is_arithmetic = |ast: &&Ast| matches!(ast.node, Node::Sum(_) | Node::Product(_) | Node::Negate(_));
        self.model.walk().filter(is_arithmetic).flat_map(Ast::children).filter_map(Ast::as_name)
    }

    fn check(&self, parameters: &[Symbol], uses_no_column: bool, dataset: &Dataset) -> Result<()> {
        let names = || parameters.iter().map(|parameter| parameter.name());
        if let Some(Setting { name, span, .. }) =
            self.start.iter().find(|start| !names().contains(&start.name.as_str()))
        {
            return Err(Error::new(format!("`{name}` is not in the model")).suggest(name, names()).at(*span));
        }
        let error = match parameters.len() {
            0 => Error::new("the model has no parameter to fit")
                .hint("a name with a value stays fixed; to fit it, give it a start, as in `from a = 1`"),
            2.. if uses_no_column => Error::new("the model uses no column of the data").hint(dataset.listing()),
            _ => return Ok(()),
        };
        Err(error.at(self.model.span))
    }
}

/// `loss = huber, scale = 0.1`, or just `huber`.
fn robust(workspace: &Workspace, arguments: &mut Arguments) -> Result<Robust> {
    if arguments.word("loss") {
        arguments.expect("=")?;
    }
    let name = if arguments.sees_string() { arguments.string()? } else { arguments.name()? };
    if ["sigma", "weights", "weight", "errors"].contains(&name.as_str()) {
        let error = Error::new(format!("`with` takes a loss, not `{name}`")).at(arguments.last_span());
        return Err(error.hint("give the error of each observation as in `on d sigma dy`"));
    }
    let loss = Loss::named(&name).at(arguments.last_span())?;
    if !arguments.comma() {
        return Ok(Robust { loss, scale: None });
    }
    arguments.expect("scale")?;
    arguments.expect("=")?;
    let ast = arguments.expression(workspace)?;
    match workspace.number(&ast)? {
        scale if scale > 0.0 => Ok(Robust { loss, scale: Some(scale) }),
        scale => Err(Error::new(format!("`scale` must be above 0, not {scale}")).at(ast.span)),
    }
}
