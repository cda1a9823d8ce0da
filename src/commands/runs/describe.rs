//! What `help` and completion say about optimizers.

use itertools::Itertools;

use crate::optimize::Optimizer;
use crate::output::{Output, Table, Text};
use crate::workspace::Workspace;
use crate::workspace::rules::About;

/// The rule, the comment on it, and its options with their defaults.
fn facts(workspace: &Workspace, name: &str) -> Option<(String, About, String)> {
    Some(match workspace.optimizer(name).ok()? {
        Optimizer::Rule(rule) => {
            let about = workspace
                .about_rule(&rule.name)
                .unwrap_or(About { summary: "your own rule".into(), sections: Vec::new() });
            let options = rule.options.iter().map(|(name, value)| format!("{name} = {value}"));
            let defaults = options.chain(rule.batching.size.map(|size| format!("batch = {size}"))).join(", ");
            (workspace.rule(&rule.name)?.text, about, defaults)
        }
        Optimizer::Method(method) => {
            let recipe = method.recipe;
            let knobs = recipe.options.iter().map(|knob| {
                ("Option", format!("`{} = {}`: {}; {}.", knob.name, knob.default, knob.meaning, knob.range))
            });
            let sections = [
                ("Idea", recipe.idea),
                ("Strengths", recipe.strengths),
                ("Weaknesses", recipe.weaknesses),
                ("Source", recipe.citation),
            ];
            let sections = sections.into_iter().map(|(label, text)| (label, text.into())).chain(knobs).collect();
            let defaults = method.settings().map(|(name, value)| format!("{name} = {value}")).join(", ");
            (recipe.rule.into(), About { summary: recipe.summary.into(), sections }, defaults)
        }
    })
}

pub fn describe_optimizer(workspace: &Workspace, name: &str) -> Option<Output> {
    let (rule, about, _) = facts(workspace, name)?;
    let output = Output::new("text").heading(format!("{}: {}", name.to_lowercase(), about.summary)).code(rule).gap();
    let section = |output: Output, (label, text): &(&str, String)| {
        output.line(Text::new().strong(format!("{label}: ")).append(Text::prose(text)))
    };
    Some(about.sections.iter().fold(output, section))
}

pub fn optimizer_table(workspace: &Workspace) -> Table {
    let row = |name: String| facts(workspace, &name).map(|(_, about, defaults)| [name, about.summary, defaults]);
    Table::new(["name", "what it is", "defaults"]).with_rows(workspace.optimizer_names().into_iter().filter_map(row))
}

pub fn option_names(workspace: &Workspace, optimizer: &str) -> Vec<String> {
    match workspace.optimizer(optimizer) {
        Ok(Optimizer::Rule(rule)) => rule.option_names().map(String::from).collect(),
        Ok(Optimizer::Method(method)) => method.settings().map(|(name, _)| name.into()).collect(),
        Err(_) => Vec::new(),
    }
}
