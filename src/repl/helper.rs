//! Help while typing: colours, and the usage of a command or function.

use std::borrow::Cow;

use itertools::Itertools;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::Validator;
use textwrap::core::display_width;

use super::complete::{self, commands_of, current_statement};
use super::console::{self, PROMPT};
use crate::commands;
use crate::diagnostic::Span;
use crate::output::Style;
use crate::syntax::{self, Meaning, Names, Token, TokenKind};
use crate::workspace::{self, Workspace};

/// A longer line, which must have been pasted, is not read again at every key.
const LONGEST_COLOURED: usize = 4000;

pub struct Helper {
    workspace: Workspace,
    pub is_continuing: bool,
    /// Whether the line is being drawn for the last time, with no cursor in it.
    is_final: std::cell::Cell<bool>,
}

/// A hint that is only to read: no key inserts it.
pub struct Usage(String);

impl Helper {
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, is_continuing: false, is_final: false.into() }
    }

    fn style(&self, tokens: &[Token], index: usize) -> anstyle::Style {
        use anstyle::AnsiColor::{Blue, Cyan, Green, Magenta};
        let token = &tokens[index];
        let statement = current_statement(&tokens[..=index]);
        let is_defined_here = tokens.get(index + 1).is_some_and(|next| next.is_any(&["=", "."]));
        let is_keyword = || {
            let named = |command: &commands::Command| {
                command.name.split(' ').chain(command.words.iter().copied()).any(|word| token.is(word))
            };
            !token.is_name() || token.is("end") || commands_of(statement).any(named)
        };
        match token.kind {
            TokenKind::Name if !is_defined_here && is_keyword() => Blue.on_default().bold(),
            TokenKind::Name if self.workspace.meaning(&token.text).is_function() => Cyan.on_default(),
            TokenKind::Number => Magenta.on_default(),
            TokenKind::Text | TokenKind::Column | TokenKind::Unclosed => Green.on_default(),
            TokenKind::Comment => Style::Faint.ansi(),
            _ => Style::Plain.ansi(),
        }
    }

    fn usage(&self, line: &str) -> Option<String> {
        let tokens = syntax::tokens(line);
        let statement = current_statement(&tokens);
        match statement {
            [] if self.is_continuing && line.is_empty() => {
                Some("go on (a block closes with end), or Ctrl-C to drop it".into())
            }
            [.., name, open] if open.is("(") && self.workspace.meaning(&name.text) == Meaning::Builtin => {
                let usage = workspace::builtins().into_iter().find(|entry| entry.name == name.text)?.usage;
                Some(usage.split_once('(')?.1.replace("), ", ")  or  "))
            }
            [.., name, open] if open.is("(") => {
                let names = commands::runs::option_names(&self.workspace, &name.text);
                let names = if names.is_empty() { self.workspace.variables_of(&name.text) } else { names };
                (!names.is_empty()).then(|| names.join(", ") + ")")
            }
            [_, ..] => {
                let typed = &line[statement[0].span.start..];
                let forms = commands_of(statement).flat_map(|command| command.usage);
                let rests = forms.filter_map(|usage| usage.strip_prefix(typed)).filter(|rest| !rest.is_empty());
                let is_whole_word = |rest: &&str| typed.ends_with(' ') || rest.starts_with([' ', '(']);
                Some(rests.filter(is_whole_word).join("  or  ")).filter(|hint| !hint.is_empty())
            }
            [] => None,
        }
    }
}

/// The bracket that matches the one just before the cursor.
fn partner(tokens: &[Token], cursor: usize) -> Option<Span> {
    let mut open = Vec::new();
    for token in tokens {
        if token.opens() {
            open.push(token.span);
        } else if token.closes()
            && let Some(opening) = open.pop()
        {
            if token.span.end == cursor {
                return Some(opening);
            } else if opening.end == cursor {
                return Some(token.span);
            }
        }
    }
    None
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, cursor: usize) -> Cow<'l, str> {
        if line.len() > LONGEST_COLOURED {
            return line.into();
        }
        let tokens = syntax::tokens(line);
        let partner = partner(&tokens, cursor).filter(|_| !self.is_final.get());
        let (mut painted, mut end) = (String::new(), 0);
        for (index, Token { span, .. }) in tokens.iter().enumerate() {
            // The tokens that one pasted character stands for share its span.
            if span.start >= end {
                let style = if Some(*span) == partner { Style::Warning.ansi() } else { self.style(&tokens, index) };
                painted += &format!("{}{style}{}{style:#}", &line[end..span.start], &line[span.start..span.end]);
                end = span.end;
            }
        }
        (painted + &line[end..]).into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        Style::Strong.paint(prompt).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        Style::Faint.paint(hint).into()
    }

    fn highlight_char(&self, line: &str, _: usize, kind: CmdKind) -> bool {
        self.is_final.set(kind == CmdKind::ForcedRefresh);
        line.len() <= LONGEST_COLOURED
    }
}

impl Hinter for Helper {
    type Hint = Usage;

    fn hint(&self, line: &str, cursor: usize, _: &rustyline::Context) -> Option<Usage> {
        let screen = console::screen(std::io::stdout());
        let room = screen.width.checked_sub(PROMPT.len() + display_width(line) + 1)?;
        // Without colour, a hint would look like typed text.
        let usage = (screen.colour && cursor == line.len()).then(|| self.usage(line))??;
        Some(Usage(usage.chars().take(room).collect()))
    }
}

impl Hint for Usage {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        if syntax::tokens(&line[..cursor])
            .last()
            .is_some_and(|last| last.kind == TokenKind::Unclosed && last.text.starts_with('"'))
        {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let (start, words) = complete::words(&self.workspace, &line[..cursor]);
        Ok((start, words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect()))
    }
}

impl Validator for Helper {}

impl rustyline::Helper for Helper {}
