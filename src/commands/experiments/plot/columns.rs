//! The formulas of `plot y vs t on d`.

use itertools::Itertools;

use crate::charts::View;
use crate::charts::scatter::{Quantity, scatter};
use crate::commands::data::Rows;
use crate::diagnostic::{Error, Locate, Result};
use crate::output::figure::Figure;
use crate::syntax::{Arguments, Ast, Token};
use crate::workspace::{Definition, Workspace};

const VERSUS: &[&str] = &["vs", "against"];

pub struct Columns {
    heights: Vec<Ast>,
    across: Ast,
    data: Ast,
}

impl Columns {
    /// `None` unless the statement is about a dataset.
    pub fn read(workspace: &Workspace, arguments: &mut Arguments) -> Result<Option<Self>> {
        let advice = "write `plot y vs t on d`, with columns or formulas in them";
        if let [name] = arguments.tokens()
            && let Some(Definition::Data(dataset)) = workspace.get(&name.text)
        {
            return Err(Error::new(format!("say which columns: {advice}")).hint(dataset.listing()).at(name.span));
        }
        let is_versus = |pair: &[Token]| pair[0].is_name() && pair[1].is_any(VERSUS);
        if !arguments.tokens().iter().any(|token| token.is("on")) && !arguments.tokens().windows(2).any(is_versus) {
            return Ok(None);
        }
        let heights = arguments.separated(|arguments| arguments.expression_until(workspace, VERSUS))?;
        if !VERSUS.iter().any(|word| arguments.word(word)) {
            return Err(arguments.expected("`vs`").hint(advice));
        }
        let across = arguments.expression(workspace)?;
        arguments.expect("on").map_err(|error| error.hint(advice))?;
        Ok(Some(Self { heights, across, data: arguments.expression(workspace)? }))
    }

    pub fn draw(&self, workspace: &Workspace, view: &View) -> Result<Figure> {
        let mut scope = workspace.scope();
        let dataset = scope.dataset(&self.data)?;
        let asts = [&self.across].into_iter().chain(&self.heights).collect_vec();
        let (formulas, columns) = scope.columns(&dataset, &asts)?;
        let rows = Rows::new(&dataset, &columns)?;
        let quantity = |(formula, ast): (_, &&Ast)| -> Result<Quantity> {
            let values = rows.series(formula, "plotted").at(ast.span)?.values.to_vec();
            Ok(Quantity { name: ast.to_string().replace('`', ""), values })
        };
        let quantities: Vec<_> = formulas.iter().zip(&asts).map(quantity).try_collect()?;
        scatter(&self.data.to_string().replace('`', ""), &quantities[0], &quantities[1..], view)
    }
}
