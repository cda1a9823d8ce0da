//! The formulas of `plot y vs t on d` and `plot f = 0 on d by y`.

use itertools::Itertools;

use crate::charts::View;
use crate::charts::classes::{Boundary, Classes, classes};
use crate::charts::scatter::{Quantity, scatter};
use crate::commands::data::Rows;
use crate::data::Dataset;
use crate::diagnostic::digits::number;
use crate::diagnostic::{Error, Locate, Result};
use crate::eval::Formulas;
use crate::expr::{Expr, Signature, Substitution, Symbol};
use crate::output::figure::Figure;
use crate::syntax::{Arguments, Ast, Node, Operator, Token};
use crate::workspace::{Definition, Workspace};

pub const VERSUS: &[&str] = &["vs", "against"];
pub const ADVICE: &str = "write `plot y vs t on d`, with columns or formulas in them";
const MOST_CLASSES: usize = 10;

pub struct Columns {
    subject: Subject,
    data: Ast,
    /// What the rows are coloured by.
    class: Option<Ast>,
}

enum Subject {
    /// What is across, and then the heights.
    Dots(Vec<Ast>),
    Boundary(Ast),
}

fn plain(ast: &Ast) -> String {
    ast.to_string().replace('`', "")
}

impl Columns {
    /// `None` unless the statement is about a dataset.
    pub fn read(workspace: &Workspace, arguments: &mut Arguments) -> Result<Option<Self>> {
        if let [name] = arguments.tokens()
            && let Some(Definition::Data(dataset)) = workspace.get(&name.text)
        {
            return Err(Error::new(format!("say which columns: {ADVICE}")).hint(dataset.listing()).at(name.span));
        }
        let is_versus = |pair: &[Token]| pair[0].is_name() && pair[1].is_any(VERSUS);
        if !arguments.tokens().iter().any(|token| token.is("on")) && !arguments.tokens().windows(2).any(is_versus) {
            return Ok(None);
        }
        let mut asts = arguments.separated(|arguments| arguments.expression_until(workspace, VERSUS))?;
        let subject = match &asts[..] {
            _ if VERSUS.iter().any(|word| arguments.word(word)) => {
                asts.insert(0, arguments.expression(workspace)?);
                Subject::Dots(asts)
            }
            [only] if only.as_equation().is_some() => Subject::Boundary(asts.remove(0)),
            _ => return Err(arguments.expected("`vs`").hint(format!("{ADVICE}, or `plot f = 0 on d by y`"))),
        };
        arguments.expect("on").map_err(|error| error.hint(ADVICE))?;
        let data = arguments.expression_until(workspace, &["by"])?;
        let class = arguments.word("by").then(|| arguments.expression(workspace)).transpose()?;
        Ok(Some(Self { subject, data, class }))
    }

    pub fn draw(&self, workspace: &Workspace, view: &View) -> Result<Figure> {
        let (dataset, title) = (workspace.dataset(&self.data)?, plain(&self.data));
        let (axes, boundary) = match (&self.subject, &self.class) {
            (Subject::Dots(asts), None) => {
                let quantities = quantities(workspace, &dataset, asts)?;
                return scatter(&title, &quantities[0], &quantities[1..], view);
            }
            (Subject::Dots(asts), Some(class)) if asts.len() > 2 => {
                return Err(Error::new("the colours can tell apart classes or columns, but not both").at(class.span));
            }
            (Subject::Dots(asts), _) => (asts.clone(), None),
            (Subject::Boundary(equation), _) => {
                let (axes, boundary) = self.boundary(workspace, &dataset, equation).at(equation.span)?;
                (axes, Some(boundary))
            }
        };
        let (axes, groups) = self.grouped(workspace, dataset, axes)?;
        let (figure, is_in_view) = classes(&title, &axes, &groups, boundary.as_ref(), view)?;
        if !is_in_view {
            workspace.remarks.add("the boundary does not pass through the picture; `over` widens it");
        }
        Ok(figure)
    }

    /// The two axes in every row, and the class of each row.
    fn grouped(
        &self,
        workspace: &Workspace,
        mut dataset: Dataset,
        mut asts: Vec<Ast>,
    ) -> Result<([Quantity; 2], Classes)> {
        let column =
            |ast: &Ast| if let Node::Name(name) | Node::Column(name) = &ast.node { dataset.find(name) } else { None };
        let mut labels = Vec::new();
        match (
            &self.class,
            self.class.as_ref().and_then(column).filter(|column| column.range().is_none() && column.text() > 0),
        ) {
            (Some(class), Some(words)) => {
                let name = words.name().to_string();
                labels = dataset.number_labels(&name)?;
                asts.push(class.clone());
            }
            (class, _) => asts.extend(class.clone()),
        }
        let mut quantities = quantities(workspace, &dataset, &asts)?;
        let class = quantities.split_off(2).pop();
        let axes = quantities.into_iter().collect_array::<2>().expect("a plot has two axes");
        let (Some(Quantity { name, values }), Some(ast)) = (class, &self.class) else {
            let of_rows = vec![0; axes[0].values.len()];
            return Ok((axes, Classes { names: vec![plain(&self.data)], of_rows }));
        };
        let levels = values.iter().copied().sorted_by(f64::total_cmp).dedup().collect_vec();
        if levels.len() > MOST_CLASSES {
            let error = Error::new(format!(
                "`{name}` has {} values, and the colours are limited to {MOST_CLASSES}",
                levels.len()
            ));
            return Err(error.hint(format!("colour by a condition, as in `by {ast} > 0`")).at(ast.span));
        }
        let label = |&level: &f64| match labels.get(level as usize) {
            Some(label) => format!("{name} = {label}"),
            None if ast.is_condition() => format!("{}{name}", if level == 0.0 { "not " } else { "" }),
            None => format!("{name} = {}", number(level)),
        };
        let of_rows = values.iter().map(|value| levels.partition_point(|level| level < value)).collect();
        Ok((axes, Classes { names: levels.iter().map(label).collect(), of_rows }))
    }

    /// The two columns that an equation is in, and the equation. Its other variables are those of the current run.
    fn boundary(&self, workspace: &Workspace, dataset: &Dataset, equation: &Ast) -> Result<(Vec<Ast>, Boundary)> {
        let (left, right) = equation.as_equation().expect("it was read as one");
        let difference =
            Ast::new(Node::Sum(vec![(Operator::Plus, left.clone()), (Operator::Minus, right.clone())]), equation.span);
        let mut scope = workspace.scope();
        let run = workspace.runs.formula().ok().map(|formula| &formula.signature);
        let learned = run
            .iter()
            .flat_map(|run| &run.parameters)
            .filter(|p| workspace.get(p.name.name()).is_none() && dataset.column(p.name.name()).is_none());
        let learned = learned.copied().collect_vec();
        scope.bind_signature(&Signature { parameters: learned.clone() });
        let formula = scope.columns(dataset, &[&difference])?.0.remove(0);
        let used =
            learned.iter().map(|parameter| parameter.name).filter(|&name| formula.depends_on(name)).collect_vec();
        if !used.is_empty() {
            workspace.remarks.add(format!("the current run gives the values of `{}`", used.iter().join("`, `")));
        }
        let values: Substitution =
            used.iter().map(|&name| workspace.runs.variable(name.name()).map(|value| (name, value))).try_collect()?;
        let formula = values.apply(&formula)?;

        let class = self
            .class
            .iter()
            .flat_map(Ast::names)
            .filter_map(|name| dataset.find(name))
            .map(|column| column.name())
            .collect_vec();
        let features =
            dataset.columns().iter().filter(|column| column.values().is_ok() && !class.contains(&column.name()));
        let features = features.map(|column| column.name()).collect_vec();
        let (difference, columns) = in_two_columns(workspace, dataset, &features, left, &formula)?;
        let axes = columns.iter().map(|&name| Ast::new(Node::Column(name.into()), equation.span)).collect();
        Ok((axes, Boundary { text: plain(equation), above: format!("{} > {}", plain(left), plain(right)), difference }))
    }
}

/// A formula as a function of two columns, which come in the order of the data. If the data have just two `features`, a
/// function of two variables takes those, whatever it calls them.
fn in_two_columns<'a>(
    workspace: &Workspace,
    dataset: &'a Dataset,
    features: &[&'a str],
    left: &Ast,
    formula: &Expr,
) -> Result<(Formulas, Vec<&'a str>)> {
    let column = |symbol: &Symbol| dataset.find(symbol.name().trim_matches('`')).map(|column| column.name());
    let mut axes = formula.free_symbols().iter().filter_map(|symbol| Some((*symbol, column(symbol)?))).collect_vec();
    let stranger = formula.free_symbols().iter().find(|symbol| column(symbol).is_none());
    let own = left.as_name().and_then(|_| workspace.function(left).ok()).map(|function| function.signature.parameters);
    let is_in_features = axes.iter().all(|(_, name)| features.contains(name));
    match (own.as_deref(), features, stranger) {
        (Some([u, v]), &[first, second], _)
            if u.is_scalar() && v.is_scalar() && (stranger.is_some() || !is_in_features) =>
        {
            axes = vec![(u.name, first), (v.name, second)];
        }
        (.., Some(stranger)) => return Err(dataset.no_column(stranger.name())),
        (_, [_, _], _) if axes.len() < 2 => {
            let unused = features.iter().filter(|&name| axes.iter().all(|(_, used)| used != name));
            axes.extend(unused.map(|&name| (Symbol::new(&format!("{name}'")), name)).collect_vec());
        }
        _ => {}
    }
    if axes.len() != 2 {
        let error = Error::new(format!("a boundary is drawn in two columns, and this is in {}", axes.len()));
        return Err(error.hint("give the others values, as in `f(x1, x2, 0) = 0`"));
    }
    axes.sort_by_key(|(_, name)| dataset.columns().iter().position(|column| column.name() == *name));
    let (symbols, names): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
    Ok((Formulas::new(std::slice::from_ref(formula), &Signature::scalars(symbols))?, names))
}

/// Each formula in every row that has all their columns.
fn quantities(workspace: &Workspace, dataset: &Dataset, asts: &[Ast]) -> Result<Vec<Quantity>> {
    let (formulas, columns) = workspace.scope().columns(dataset, &asts.iter().collect_vec())?;
    let rows = Rows::new(dataset, &columns)?;
    let quantity = |(formula, ast): (_, &Ast)| -> Result<Quantity> {
        Ok(Quantity { name: plain(ast), values: rows.series(formula, "plotted").at(ast.span)?.values.to_vec() })
    };
    formulas.iter().zip(asts).map(quantity).collect()
}
