//! The formulas of `plot L, V vs t`.

use itertools::Itertools;

use super::columns::VERSUS;
use crate::charts::View;
use crate::charts::curves::{Reading, curves};
use crate::commands::runs::Readings;
use crate::diagnostic::Result;
use crate::expr::Shape;
use crate::fail;
use crate::optimize::Run;
use crate::output::figure::Figure;
use crate::syntax::{Arguments, Ast, WithVariables};
use crate::workspace::experiments::{Comparison, Length};
use crate::workspace::{Formula, Workspace};

const TIMES: [&str; 5] = ["t", "step", "steps", "epoch", "epochs"];
const MOST_CURVES: usize = 50;

pub struct Curves {
    heights: Vec<Ast>,
    in_epochs: bool,
}

/// The workspace, as it would be if this were its run.
fn during(workspace: &Workspace, name: &str, run: &Run) -> Result<Workspace> {
    let Some(f) = run.problem().objective.symbolic() else { fail!("this run has no formula") };
    let mut workspace = workspace.clone();
    workspace.set_run(
        Formula { name: name.into(), body: f.as_written.clone(), signature: f.signature.clone() },
        run.clone(),
    );
    Ok(workspace)
}

impl Curves {
    /// Whether the statement is against time, and about no dataset.
    pub fn is_asked(arguments: &Arguments) -> bool {
        let is_time = |after: Arguments| TIMES.iter().any(|word| after.sees(word));
        arguments.after(VERSUS).is_some_and(is_time) && arguments.after(&["on"]).is_none()
    }

    pub fn read(workspace: &Workspace, arguments: &mut Arguments, subject: &Comparison) -> Result<Self> {
        let names = Readings::names(&during(workspace, &subject.function, subject.entrants[0].median())?)?;
        let heights =
            arguments.separated(|arguments| arguments.expression_until(&WithVariables(workspace, &names), VERSUS))?;
        if !VERSUS.iter().any(|word| arguments.word(word)) {
            return Err(arguments.expected("`vs`"));
        }
        let time = TIMES.into_iter().find(|word| arguments.word(word)).unwrap_or_default();
        Ok(Self {
            heights,
            in_epochs: time.starts_with("epoch") || time == "t" && matches!(subject.length, Length::Epochs(_)),
        })
    }

    pub fn draw(&self, workspace: &Workspace, subject: &Comparison, view: &View) -> Result<Figure> {
        let read = |run: &Run| Readings::new(&during(workspace, &subject.function, run)?, &self.heights);
        let readings: Vec<Readings> = subject.entrants.iter().map(|entrant| read(entrant.median())).try_collect()?;
        let shapes = readings[0].shapes.clone();
        if shapes.iter().map(|shape| shape.count()).sum::<usize>() * readings.len() > MOST_CURVES {
            fail!("a plot is limited to {MOST_CURVES} curves");
        } else if readings.iter().any(|other| other.shapes != shapes) {
            fail!("these have other sizes in some runs than in others");
        }
        let entries = |(ast, &shape): (&Ast, &Shape)| {
            let entry = |position| format!("{ast}[{}]", shape.indexes(position).iter().join(", "));
            if shape.count() == 1 { vec![ast.to_string()] } else { (0..shape.count()).map(entry).collect() }
        };
        let names = self.heights.iter().zip(&shapes).flat_map(entries).collect_vec();
        let readings =
            readings.iter().map(|readings| -> Reading { Box::new(|method, t| readings.at(method, t)) }).collect_vec();
        curves(&names, &readings, subject, self.in_epochs, view)
    }
}
