//! `help`, and the reference, which is all of it in one file.

use itertools::Itertools;

use super::guides::{GUIDES, Guide};
use super::subjects::topics_for;
use crate::commands::{self, Command, Context, GROUPS, define, runs};
use crate::diagnostic::{Error, Result};
use crate::expr::Function;
use crate::output::{Block, Output, Table, Text, html, markdown};
use crate::syntax::Arguments;
use crate::workspace::{self, Workspace};

pub const COMMAND: Command = Command {
    name: "help",
    usage: &["help [TOPIC]", "help to \"FILE.html\""],
    summary: "explain a statement, function or optimizer",
    help: "A topic is any statement, function or optimizer, a name of your own, a word from your course such as `lagrange`, or one of \
           `expressions`, `vectors`, `derivatives`, `algebra`, `constraints`, `homework`, `functions`, `optimizers`, `verdicts`, \
           `scripts` and `keys`. `to` writes the whole reference, as `.html` or `.md`.",
    examples: &["help table", "help nesterov", "help lagrange", "help optimizers"],
    words: &[],
    run,
};

const FIRST_RUN: &str = "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\ngrad f\nuse newton\nstart f at (-1.2, 1)\nstep\n\
                         explain step\nrun\ntable\nplot path";

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.tokens().len() > 1
        && let Some(to) = context.destination(arguments, &["html", "md"])?
    {
        arguments.finish()?;
        let (title, blocks) = ("gradus reference", reference().blocks);
        let document = match to.extension.as_str() {
            "html" => html::render(title, &blocks)?,
            _ => markdown::render(title, &blocks, |svg| svg)?,
        };
        return context.write(&to, document.as_bytes());
    }
    let start = arguments.span();
    let topic = arguments.tokens().iter().filter(|token| !token.is_any(&["(", ")"])).map(|token| &token.text).join(" ");
    let typed = arguments.rest_text();
    // `Newton's method` finds `newton`, and `Gauss-Newton` finds `gauss_newton`.
    let lower = topic.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect_vec();
    let named = |spelling: &str| page(&context.workspace, spelling);
    let page = [&topic, &lower, &words.join("_")]
        .into_iter()
        .filter(|own| own.is_empty() == topic.is_empty())
        .find_map(|own| named(own));
    let page = page
        .or_else(|| topics_for(&words.join(" ")).iter().filter_map(|topic| named(topic)).reduce(followed_by))
        .or_else(|| words.first().and_then(|first| named(first)));
    let page = page.or_else(|| mentions(&topic)).or_else(|| search(&words)).ok_or_else(|| {
        let error = Error::new(format!("there is no help on `{typed}`")).hint("`help` lists the topics");
        error.at(start.to(arguments.last_span())).suggest(&topic, topics(&context.workspace).iter().map(String::as_str))
    })?;
    context.emit_aside(page);
    Ok(())
}

pub fn topics(workspace: &Workspace) -> Vec<String> {
    let fixed = commands::all().map(Command::first_word).chain(GUIDES.iter().map(|guide| guide.name));
    let functions = workspace::builtins().into_iter().map(|entry| entry.name.to_string());
    let fixed = fixed.chain(["functions", "optimizers"]).map(String::from);
    fixed.chain(functions).chain(workspace.optimizer_names()).collect()
}

/// Everything that goes by this name.
fn page(workspace: &Workspace, topic: &str) -> Option<Output> {
    match topic {
        "" | "commands" | "statements" => return Some(overview()),
        "functions" => return Some(functions()),
        "optimizers" | "methods" => return Some(optimizers(workspace)),
        _ => {}
    }
    let own = workspace.get(topic).map(|definition| Output::text(define::describe(topic, definition)));
    let is_topic = |command: &&Command| [command.name, command.first_word()].contains(&topic);
    let commands = commands::all().filter(is_topic).map(command).collect_vec();
    let function = function(topic).filter(|_| commands.is_empty());
    let guide = GUIDES.iter().find(|guide| guide.name == topic).map(Guide::page);
    let optimizer = runs::describe_optimizer(workspace, topic);
    own.into_iter().chain(commands).chain(function).chain(guide).chain(optimizer).reduce(followed_by)
}

/// The statements that have a word in their usage, such as `until`, or else the guide that shows it.
fn mentions(topic: &str) -> Option<Output> {
    let has = |usage: &str| topic.split(' ').all(|word| usage.split(|c: char| !c.is_alphanumeric()).contains(&word));
    let commands = commands::all().filter(|command| command.usage.iter().any(|usage| has(usage))).map(command);
    let guide = || GUIDES.iter().find(|guide| guide.rows.iter().any(|[typed, _]| has(typed))).map(Guide::page);
    commands.reduce(followed_by).or_else(guide)
}

/// A list of the topics whose text has all of the words.
fn search(words: &[&str]) -> Option<Output> {
    let has_all = |texts: &[&str]| {
        let text = texts.join(" ").to_lowercase();
        words.iter().all(|word| {
            text.split(|c: char| !c.is_alphanumeric())
                .any(|own| own.trim_end_matches('s') == word.trim_end_matches('s'))
        })
    };
    let commands = commands::all().filter(|own| has_all(&[own.summary, own.help])).map(|own| (own.name, own.summary));
    let functions =
        workspace::builtins().into_iter().filter(|own| has_all(&[own.summary])).map(|own| (own.name, own.summary));
    let row = |(name, summary): (&str, &str)| [Text::new().code(format!("help {name}")), Text::prose(summary)];
    let rows = commands.chain(functions).map(row).collect_vec();
    (!rows.is_empty() && !words.is_empty())
        .then(|| Output::text("These speak of it:").table(Table::aligned().with_rows(rows)))
}

fn followed_by(first: Output, second: Output) -> Output {
    second.blocks.into_iter().fold(first.gap(), Output::block)
}

fn overview() -> Output {
    let mut output = Output::new("text").heading("A first run").block(Block::Statement(FIRST_RUN.into()));
    for (heading, commands) in GROUPS {
        let rows = commands.iter().map(|command| [Text::new().code(command.name), Text::prose(command.summary)]);
        output = output.gap().heading(*heading).table(Table::aligned().with_rows(rows));
    }
    let guides = GUIDES.iter().map(|guide| format!("`help {}`", guide.name)).join(", ");
    output.gap().prose(&format!(
        "`help NAME` explains a statement, function or optimizer. See also `help functions` (`diff`, `grad`, `sum` \
         and the rest), `help optimizers`, {guides}."
    ))
}

fn command(command: &Command) -> Output {
    let heading = Text::new().code(command.name).plain(": ").append(Text::prose(command.summary));
    let mut output = Output::new("text").heading(heading).code(command.usage.join("\n"));
    if !command.help.is_empty() {
        output = output.gap().prose(command.help);
    }
    command.examples.iter().fold(output, |output, example| output.example(example))
}

fn function(name: &str) -> Option<Output> {
    let row = Function::named(name).map(Function::row);
    let entry = workspace::builtins().into_iter().find(|entry| entry.name == row.map_or(name, |row| row.name))?;
    let output = Output::text(Text::new().code(entry.usage).plain(": ").append(Text::prose(entry.summary)));
    let Some(row) = row else { return Some(output) };
    let facts = [
        ("also spelt", row.aliases.join(", ")),
        ("equal to", row.definition.into()),
        ("defined where", row.domain.into()),
        (if row.partials.len() > 1 { "partial derivatives" } else { "derivative" }, row.partials.join(", ")),
    ];
    let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
    Some(output.table(Table::aligned().with_rows(facts.map(|(label, fact)| [label.into(), Text::new().code(fact)]))))
}

fn functions() -> Output {
    let rows =
        workspace::builtins().into_iter().map(|entry| [Text::new().code(entry.usage), Text::prose(entry.summary)]);
    Output::new("text").heading("Functions").table(Table::new(["function", "meaning"]).whole().with_rows(rows))
}

fn optimizers(workspace: &Workspace) -> Output {
    let advice = "`use NAME(option = value)` picks one, and `help NAME` gives its rule and who uses that form.";
    Output::new("text").heading("Optimizers").table(runs::optimizer_table(workspace).whole()).gap().prose(advice)
}

fn reference() -> Output {
    let origin = "This page is the text of `help`. `gradus -e 'help to \"docs/reference.md\"'` writes it.";
    let mut output = Output::new("text").prose(origin);
    output = GUIDES.iter().map(Guide::page).fold(output, followed_by);
    for (heading, commands) in GROUPS {
        let blocks = commands.iter().flat_map(|each| command(each).blocks).map(Block::demoted);
        output = blocks.fold(output.heading(*heading), Output::block);
    }
    [functions(), optimizers(&Workspace::default())].into_iter().fold(output, followed_by)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test of the manual then runs those examples, as part of the reference.
    #[test]
    fn every_command_has_usage_and_an_example() {
        assert!(commands::all().all(|command| !command.examples.is_empty() && !command.usage.is_empty()));
    }

    #[test]
    fn every_topic_has_a_page() {
        let workspace = Workspace::default();
        for topic in topics(&workspace) {
            assert!(page(&workspace, &topic).is_some_and(|page| !page.blocks.is_empty()), "{topic}");
        }
    }
}
