//! What Tab offers.

use itertools::Itertools;

use crate::commands::{self, general, runs};
use crate::syntax::{self, GREEK, Names, Token, TokenKind};
use crate::workspace::fitted::Fitted;
use crate::workspace::runs::Runs;
use crate::workspace::{self, Definition, Workspace};

const SYMBOLS: &[(&str, char)] = &[("nabla", '∇'), ("sqrt", '√'), ("approx", '≈'), ("le", '≤'), ("ge", '≥')];

/// Where the last word of `typed` starts, and the words that it may become.
pub fn words(workspace: &Workspace, typed: &str) -> (usize, Vec<String>) {
    if let Some(Token { kind: TokenKind::Unclosed, text, span, .. }) = syntax::tokens(typed).pop() {
        let columns = workspace.definitions().flat_map(|(_, definition)| match definition {
            Definition::Data(dataset) => {
                dataset.columns().iter().map(|column| format!("`{}`", column.name())).collect()
            }
            _ => Vec::new(),
        });
        return (span.start, columns.filter(|column| column.starts_with(&text)).unique().collect());
    }
    let is_example = typed.trim_start().starts_with("examples ");
    let before = typed.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || (is_example && "/-".contains(c)));
    let word = &typed[before.len()..];
    if let Some(before) = before.strip_suffix('\\') {
        return (before.len(), letters(word));
    }
    // The 2 of `2sin` is not part of the name.
    let word = if is_example { word } else { word.trim_start_matches(|c: char| c.is_ascii_digit()) };
    let tokens = syntax::tokens(before);
    let mut tiers = candidates(workspace, current_statement(&tokens)).into_iter();
    let fitting = |tier: Vec<String>| {
        let found = tier.into_iter().filter(|candidate| candidate.starts_with(word)).sorted().dedup().collect_vec();
        (!found.is_empty()).then_some(found)
    };
    (typed.len() - word.len(), tiers.find_map(fitting).unwrap_or_default())
}

/// `\theta` becomes `θ`. While several names fit, they are offered as names.
fn letters(name: &str) -> Vec<String> {
    let fitting = GREEK.iter().chain(SYMBOLS).filter(|(known, _)| known.starts_with(name)).collect_vec();
    match fitting.iter().find(|(known, _)| *known == name || fitting.len() == 1) {
        Some((_, letter)) => vec![letter.to_string()],
        None => fitting.iter().map(|(known, _)| format!("\\{known}")).collect(),
    }
}

/// What may follow these tokens, in tiers: a later tier is offered only if nothing in an earlier one fits.
fn candidates(workspace: &Workspace, statement: &[Token]) -> Vec<Vec<String>> {
    let own = workspace.definitions().map(|(name, _)| name.to_string()).collect_vec();
    let columns = statement.iter().flat_map(|token| workspace.variables_of(&token.text));
    let builtins = workspace::builtins().into_iter().map(|entry| entry.name.to_string());
    let values = own.iter().cloned().chain(columns).chain(builtins).chain(["here".into()]).collect_vec();
    let commands = commands::all().map(|command| command.first_word().to_string());
    let names_optimizer = |last: &Token| {
        last.is_any(&["use", "with", "compare", "sweep", "analyze"]) || (last.is(",") && statement[0].is("compare"))
    };
    match statement {
        [] => vec![commands.chain(values).collect()],
        [only] if only.is("time") => vec![commands.chain(values).collect()],
        [first, ..] if first.is("help") && statement.len() == 1 => vec![general::help_topics(workspace)],
        [first, ..] if first.is("examples") => vec![general::example_names(), vec!["show".into(), "to".into()]],
        [.., owner, dot] if dot.is(".") => vec![members(workspace, &owner.text)],
        [.., last]
            if last.is_any(&["(", ","])
                && let Some(name) = open_call(statement) =>
        {
            vec![runs::option_names(workspace, name).into_iter().map(|option| option + " = ").collect(), values]
        }
        [.., last] if names_optimizer(last) => vec![workspace.optimizer_names(), values],
        _ => {
            let words = commands_of(statement)
                .flat_map(|command| command.name.split(' ').skip(1).chain(command.words.iter().copied()));
            vec![words.map(String::from).chain(own).collect(), values]
        }
    }
}

/// What may follow `run.` or `fit.`.
fn members(workspace: &Workspace, owner: &str) -> Vec<String> {
    match owner {
        "run" => {
            let state = workspace.runs.current().into_iter().flat_map(|run| run.method().state()).map(|(name, _)| name);
            state.chain(Runs::MEMBERS.into_iter().chain(["status"]).map(String::from)).collect()
        }
        "fit" => {
            let parameters = workspace.fitted.iter().flat_map(|fitted| &fitted.estimate.regression.parameters);
            parameters.map(|name| name.name()).chain(Fitted::MEMBERS.iter().copied()).map(String::from).collect()
        }
        _ => Vec::new(),
    }
}

/// The name before the innermost round bracket that is still open.
fn open_call(statement: &[Token]) -> Option<&str> {
    let mut depth = 0;
    let open = statement.iter().rposition(|token| {
        depth += i32::from(token.is(")")) - i32::from(token.is("("));
        depth < 0
    })?;
    Some(&statement[..open].last()?.text)
}

/// The tokens after the last `;` or line end, without a leading `time`.
pub fn current_statement(tokens: &[Token]) -> &[Token] {
    match tokens.rsplit(|token| token.is(";") || token.kind == TokenKind::Newline).next().unwrap_or_default() {
        [time, rest @ ..] if time.is("time") && !rest.is_empty() => rest,
        statement => statement,
    }
}

/// The commands that begin with the statement's first word.
pub fn commands_of(statement: &[Token]) -> impl Iterator<Item = &'static commands::Command> {
    commands::all().filter(|command| statement.first().is_some_and(|word| word.is(command.first_word())))
}
