//! From a `fit` statement to its problem in numbers, and which kind of fit that is.

use std::sync::Arc;

use itertools::Itertools;

use super::names::{self, Indexed};
use super::request::Request;
use super::rows::Rows;
use crate::commands::posed::Clause;
use crate::data::Dataset;
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Signature, Substitution, Symbol, Value};
use crate::optimize::constraints::Constraints;
use crate::optimize::fit::{Equation, Form, Groups, Regression, Series, with_limits};
use crate::syntax::{Ast, Node, Setting};
use crate::workspace::{Scope, Workspace};

pub(super) struct Model {
    pub regression: Regression,
    pub equation: Option<Equation>,
    pub constraints: Arc<Constraints>,
    /// What the model predicts, such as `ln(y)`.
    pub response: String,
    /// The constants in it.
    pub fixed: Vec<(String, Value)>,
}

/// The statement's formulas, in which each column is a symbol.
struct Lowered<'a> {
    request: &'a Request<'a>,
    dataset: &'a Dataset,
    rows: Rows<'a>,
    groups: Groups,
    /// Zero for a likelihood.
    left: Expr,
    right: Expr,
    sigmas: Vec<(Option<Expr>, Expr)>,
}

impl Model {
    pub fn new(request: &Request, workspace: &Workspace, source: &str) -> Result<Self> {
        let mut scope = workspace.scope();
        let mut dataset = scope.dataset(&request.data)?;
        scope.constants.clear();
        let zero = || Ast::new(Node::Number("0".into()), request.model.span);
        let mut sides = [request.left.clone().unwrap_or_else(zero), request.model.clone()];
        let indexed = names::take_indexed(&mut sides, request, workspace, &dataset)?;
        names::free_parameters(&mut sides, request, workspace, &mut scope, &dataset)?;
        let labels = number_labels(&indexed, &sides, &mut dataset)?;
        let mut lowered = Lowered::new(request, &mut scope, &dataset, &sides, &indexed, labels)?;

        let form = lowered.form();
        let parameters = lowered.parameters(form)?;
        let constraints = lowered.constraints(workspace, &parameters, source)?;
        names::doubt(request, &scope, &parameters, &dataset);
        lowered.take_limits(&scope)?;
        let (regression, equation) = lowered.regression(form, parameters, &constraints, source, &scope)?;
        let response = if form == Form::Solved { regression.observed.name.into() } else { lowered.left };
        let response = response.as_symbol().map_or_else(|| response.to_string(), |name| name.to_string());
        Ok(Self { regression, equation, constraints, response, fixed: scope.constants })
    }
}

/// Gives numbers to the columns of text that divide the rows into groups, and returns the labels of each.
fn number_labels(indexed: &[Indexed], sides: &[Ast], dataset: &mut Dataset) -> Result<Vec<(Ast, Vec<String>)>> {
    let name =
        |ast: &Ast| if let Node::Name(name) | Node::Column(name) = &ast.node { Some(name.clone()) } else { None };
    let mut labels = Vec::new();
    for index in indexed.iter().flat_map(|indexed| &indexed.columns) {
        let typed = name(index).unwrap_or_default();
        let Some(column) = dataset.find(&typed).filter(|column| column.text() > 0) else { continue };
        if let Some(as_number) = sides.iter().flat_map(Ast::walk).find(|part| name(part) == name(index)) {
            column.values().at(as_number.span)?;
        }
        labels.push((index.clone(), dataset.number_labels(&typed)?));
    }
    Ok(labels)
}

impl<'a> Lowered<'a> {
    fn new(
        request: &'a Request<'a>,
        scope: &mut Scope,
        dataset: &'a Dataset,
        sides: &[Ast; 2],
        indexed: &[Indexed],
        labels: Vec<(Ast, Vec<String>)>,
    ) -> Result<Self> {
        let of_sigmas = request.sigmas.iter().flat_map(|(column, sigma)| column.iter().chain([sigma]));
        let indexes = indexed.iter().flat_map(|indexed| &indexed.columns);
        let asts = sides.iter().chain(of_sigmas).chain(indexes).collect_vec();
        let (formulas, mut columns) = scope.columns(dataset, &asts)?;
        columns.sort_by_key(|(_, used)| dataset.columns().iter().position(|column| column.name() == used.name()));
        let rows = Rows::new(dataset, &columns)?;
        let formula = |ast: &Ast| formulas[asts.iter().position(|&own| own == ast).expect("it was lowered")].clone();

        let (mut groups, mut choices) = (Groups::default(), Substitution::new());
        for (index, labels) in labels {
            groups.labels.insert(rows.series(&formula(&index), "group")?.name, labels);
        }
        for Indexed { name, symbol, columns } in indexed {
            let series: Vec<Series> =
                columns.iter().map(|index| rows.series(&formula(index), "group")).try_collect()?;
            choices.insert(
                Symbol::new(symbol),
                groups.add(Symbol::new(name), &series.iter().collect_vec()).at(columns[0].span)?,
            );
        }
        let sigmas =
            request.sigmas.iter().map(|(column, sigma)| (column.as_ref().map(formula), formula(sigma))).collect();
        let (left, right) = (choices.apply(&formulas[0])?, choices.apply(&formulas[1])?);
        let mut lowered = Self { request, dataset, rows, groups, left, right, sigmas };
        // `a*x + b = y`
        if request.left.is_some()
            && lowered.has_parameter(&lowered.left)
            && !lowered.has_parameter(&lowered.right)
            && lowered.right.as_symbol().is_some()
            && !lowered.measured(&lowered.left).is_empty()
        {
            std::mem::swap(&mut lowered.left, &mut lowered.right);
        }
        Ok(lowered)
    }

    fn is_column(&self, symbol: Symbol) -> bool {
        self.rows.columns.iter().any(|column| column.name == symbol)
    }

    fn has_parameter(&self, formula: &Expr) -> bool {
        formula.free_symbols().iter().any(|&symbol| !self.is_column(symbol))
    }

    fn columns(&self, formula: &Expr) -> Vec<Series> {
        self.rows.columns.iter().filter(|column| formula.depends_on(column.name)).cloned().collect()
    }

    /// Its columns, but for those that name groups.
    fn measured(&self, formula: &Expr) -> Vec<Series> {
        self.columns(formula).into_iter().filter(|column| !self.groups.divides_by(column.name)).collect()
    }

    /// The left side is what is observed, unless that needs a parameter or the right side has all its columns.
    fn form(&self) -> Form {
        let (own, is_plain) = (self.measured(&self.left), !self.has_parameter(&self.left));
        let is_shared = own.iter().all(|column| self.right.depends_on(column.name));
        let is_named = |(column, _): &(Option<Expr>, Expr)| column.as_ref().is_some_and(|column| *column != self.left);
        match own.len() {
            _ if self.request.left.is_none() => Form::Density,
            // A lone name is a column that was mistyped, and one column makes no curve.
            _ if self.left.as_symbol().is_some() && !is_plain && self.has_parameter(&self.right) => Form::Explicit,
            _ if self.measured(&(&self.right - &self.left)).len() < 2 => Form::Explicit,
            1 if is_plain && (is_shared || self.left.as_symbol().is_none() && self.sigmas.iter().any(is_named)) => {
                Form::Solved
            }
            _ if is_plain && !is_shared => Form::Explicit,
            _ => Form::Implicit,
        }
    }

    /// In alphabetical order, with the members of a family together.
    fn parameters(&self, form: Form) -> Result<Vec<Symbol>> {
        let Request { model, start, left, .. } = self.request;
        if let (Form::Explicit, Some(left)) = (form, left) {
            self.rows.series(&self.left, "observed").at(left.span)?;
        }
        let symbols = [&self.left, &self.right].into_iter().flat_map(Expr::free_symbols).copied();
        let leader = |symbol: Symbol| self.groups.family_of(symbol).map_or(symbol, |family| family.name);
        let names = symbols.filter(|&symbol| !self.is_column(symbol)).map(leader).sorted().dedup().collect_vec();
        let spellings = || names.iter().map(|name| name.name());
        if let Some(Setting { name, span, .. }) = start.iter().find(|start| !spellings().contains(&start.name.as_str()))
        {
            return Err(Error::new(format!("`{name}` is not in the model")).suggest(name, spellings()).at(*span));
        }
        let error = match (names.len(), form) {
            (0, _) => Error::new("the model has no parameter to fit")
                .hint("a name with a value stays fixed; to fit it, give it a start, as in `from a = 1`"),
            (_, Form::Density) if self.measured(&self.right).is_empty() => {
                Error::new("the density uses no column of the data")
                    .hint(format!("{}; write its range into it, as in `if(x <= b, 1/b, 0)`", self.dataset.listing()))
            }
            (2.., Form::Explicit) if self.columns(&self.right).is_empty() => {
                Error::new("the model uses no column of the data").hint(self.dataset.listing())
            }
            (_, Form::Explicit) if self.left.as_symbol().is_some_and(|response| self.right.depends_on(response)) => {
                Error::new(format!("the model uses no column of the data but `{}` itself", self.left))
                    .hint(self.dataset.listing())
            }
            _ => {
                let members = |&name: &Symbol| match self.groups.family(name.name()) {
                    Some(family) => family.members.iter().map(|&(_, member)| member).collect(),
                    None => vec![name],
                };
                return Ok(names.iter().flat_map(members).collect());
            }
        };
        Err(error.at(model.span))
    }

    fn take_limits(&mut self, scope: &Scope) -> Result<()> {
        let (right, places) = with_limits(&self.right, &self.measured(&self.right))?;
        for (column, value) in places {
            scope.remark(format!("where {column} = {value} the model has no value, so its limit there is used"));
        }
        self.right = right;
        Ok(())
    }

    fn regression(
        &self,
        form: Form,
        parameters: Vec<Symbol>,
        constraints: &Constraints,
        source: &str,
        scope: &Scope,
    ) -> Result<(Regression, Option<Equation>)> {
        let gap = &self.right - &self.left;
        let (model, observed) = match form {
            Form::Explicit => (self.right.clone(), self.rows.series(&self.left, "observed")?),
            Form::Solved => (gap.clone(), self.measured(&self.left).remove(0)),
            Form::Implicit | Form::Density => (gap.clone(), self.rows.series(&Expr::zero(), "observed")?),
        };
        let mut inputs = self.columns(&model);
        inputs.retain(|input| input.name != observed.name);
        let (mut sigma, mut errors) = (None, Vec::<Series>::new());
        for ((column, formula), (typed, ast)) in self.sigmas.iter().zip(&self.request.sigmas) {
            let name = column.as_ref().map(Expr::as_symbol);
            let is_response = name.is_none_or(|name| name == Some(observed.name));
            let series = self.rows.errors(formula, !is_response && self.sigmas.len() > 1).at(ast.span)?;
            if let (Some(name), Some(typed)) = (name, typed) {
                let is_new = |name: &Symbol| errors.iter().all(|known| known.name != *name);
                let name =
                    name.filter(|&name| self.measured(&gap).iter().any(|column| column.name == name)).filter(is_new);
                let error = || {
                    Error::new(format!("`{typed}` is not a column of the model, or has its error twice")).at(typed.span)
                };
                errors.push(Series { name: name.ok_or_else(error)?, ..series.clone() });
            }
            sigma = if is_response { Some(series) } else { sigma };
        }
        if errors.is_empty() && matches!(form, Form::Solved | Form::Implicit) {
            let values =
                sigma.as_ref().map_or_else(|| vec![1.0; observed.values.len()].into(), |sigma| sigma.values.clone());
            let moving = if form == Form::Solved { vec![observed.clone()] } else { self.measured(&gap) };
            errors.extend(moving.iter().map(|column| Series { name: column.name, values: values.clone() }));
            scope.remark(match &moving[..] {
                [response] => format!("{} is on both sides, so the equation is solved for it in each row", response.name),
                all => format!(
                    "the residuals are distances to the curve, with equal errors in {}; `sigma {}: ...` gives each its own",
                    all.iter().map(|column| column.name).join(" and "),
                    all[0].name
                ),
            });
        }
        if let Some(row) = (0..observed.values.len()).find(|&row| errors.iter().all(|column| column.values[row] == 0.0))
            && !errors.is_empty()
        {
            return Err(Error::new(format!("every sigma is 0 in row {} of those used", row + 1)));
        }
        let is_plain = form == Form::Explicit && errors.iter().all(|column| column.name == observed.name);
        let equation = (!is_plain && form != Form::Density)
            .then(|| Equation::new(gap.clone(), &parameters, self.columns(&gap), errors, !self.sigmas.is_empty()));
        let (bounds, groups, source) = (constraints.bounds.clone(), Arc::new(self.groups.clone()), source.into());
        let (sigma, auxiliary) = (sigma.filter(|_| form != Form::Implicit), Vec::new());
        let equation = equation.transpose()?;
        Ok((
            Regression { form, model, parameters, bounds, inputs, auxiliary, groups, observed, sigma, source },
            equation,
        ))
    }

    fn constraints(&self, workspace: &Workspace, parameters: &[Symbol], source: &str) -> Result<Arc<Constraints>> {
        let Some(mut arguments) = self.request.clause else { return Ok(Arc::default()) };
        let (signature, mut conditions) = (Signature::scalars(parameters.iter().copied()), arguments);
        let names = parameters.iter().copied().chain(self.groups.families.iter().map(|family| family.name));
        let read =
            Clause::read(workspace, &arguments, &["where"], &Signature::scalars(names)).and_then(|mut clause| {
                clause.skip(&mut arguments);
                if !arguments.sees("from") && !arguments.sees("with") {
                    arguments.finish()?;
                }
                for constraint in clause.constraints.iter_mut().filter(|_| !self.groups.families.is_empty()) {
                    names::in_members(constraint, &self.groups)?;
                }
                clause.in_numbers(&signature)
            });
        conditions.word("where");
        read.map_err(|error| match conditions.peek_word().and_then(|name| self.dataset.column(name)) {
            Some(_) => error.hint(format!(
                "`where` constrains parameters; choose rows by `on {source}[{}]`",
                conditions.rest_text()
            )),
            None => error,
        })
    }
}
