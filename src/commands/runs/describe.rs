//! What `help` and completion say about optimizers.

use crate::optimize::Optimizer;
use crate::optimize::methods::MethodOption;
use crate::output::{Output, Table, Text};
use crate::workspace::Workspace;
use crate::workspace::rules::About;

pub fn describe_optimizer(workspace: &Workspace, name: &str) -> Option<Output> {
    let optimizer = workspace.optimizer(name).ok()?;
    let about = about(workspace, &optimizer);
    let heading = format!("{}: {}", name.to_lowercase(), about.summary);
    let output = Output::new("text").heading(heading).code(text(workspace, &optimizer)?).gap();
    let section = |output: Output, (label, text): &(&str, String)| {
        output.line(Text::new().strong(format!("{label}: ")).append(Text::prose(text)))
    };
    Some(about.sections.iter().fold(output, section))
}

pub fn optimizer_table(workspace: &Workspace) -> Table {
    let row = |name: String| {
        let optimizer = workspace.optimizer(&name).ok()?;
        Some([name, about(workspace, &optimizer).summary, settings(&optimizer).join(", ")])
    };
    Table::new(["name", "what it is", "defaults"]).with_rows(workspace.optimizer_names().into_iter().filter_map(row))
}

pub fn option_names(workspace: &Workspace, optimizer: &str) -> Vec<String> {
    match workspace.optimizer(optimizer) {
        Ok(Optimizer::Rule(rule)) => rule.option_names().map(String::from).collect(),
        Ok(Optimizer::Method(method)) => method.settings().map(|(name, _)| name.into()).collect(),
        Err(_) => Vec::new(),
    }
}

/// A rule's definition, or a method's step in symbols.
pub(super) fn text(workspace: &Workspace, optimizer: &Optimizer) -> Option<String> {
    match optimizer {
        Optimizer::Rule(rule) => Some(workspace.rule(&rule.name)?.text),
        Optimizer::Method(method) => Some(method.rule()),
    }
}

/// Each option, as `name = value`.
pub(super) fn settings(optimizer: &Optimizer) -> Vec<String> {
    match optimizer {
        Optimizer::Rule(rule) => {
            let own = rule.options.iter().map(|(name, value)| format!("{name} = {value}"));
            own.chain(rule.batching.size.map(|size| format!("batch = {size}"))).collect()
        }
        Optimizer::Method(method) => method.settings().map(|(name, value)| format!("{name} = {value}")).collect(),
    }
}

fn about(workspace: &Workspace, optimizer: &Optimizer) -> About {
    let recipe = match optimizer {
        Optimizer::Rule(rule) => {
            let own = About { summary: "your own rule".into(), sections: Vec::new() };
            return workspace.about_rule(&rule.name).unwrap_or(own);
        }
        Optimizer::Method(method) => method.recipe,
    };
    let prose = [
        ("Idea", recipe.idea),
        ("Strengths", recipe.strengths),
        ("Weaknesses", recipe.weaknesses),
        ("Source", recipe.citation),
    ];
    let option = |MethodOption { name, default, meaning, range }: &MethodOption| {
        format!("`{name} = {default}`: {meaning}; {range}.")
    };
    let options = recipe.options.iter().map(|knob| ("Option", option(knob)));
    let sections = prose.into_iter().map(|(label, text)| (label, text.into())).chain(options).collect();
    About { summary: recipe.summary.into(), sections }
}
