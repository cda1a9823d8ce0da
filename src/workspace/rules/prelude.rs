//! The rules that ship in the binary, each read only when it is used.

use std::sync::{LazyLock, OnceLock};

use super::Defined;
use crate::syntax;
use crate::workspace::Workspace;

/// The comment above a rule.
#[derive(Clone, Default)]
pub struct About {
    pub summary: String,
    /// Labelled paragraphs, such as `Idea` and `Used by`.
    pub sections: Vec<(&'static str, String)>,
}

struct Entry {
    name: &'static str,
    text: &'static str,
    read: OnceLock<Defined>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entry = |text: &'static str| {
        let header = text.lines().find_map(|line| line.strip_prefix("optimizer "))?;
        Some(Entry { name: header.split(['(', ' ']).next()?, text, read: OnceLock::new() })
    };
    include_str!("../../../prelude/optimizers.grad").split("\n\n").filter_map(entry).collect()
});

fn find(name: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    ENTRIES.iter().map(|entry| entry.name)
}

pub fn rule(name: &str) -> Option<Defined> {
    let entry = find(name)?;
    let read = || {
        let statement = syntax::statements(entry.text).flatten().next()?;
        let mut arguments = statement.arguments();
        arguments.word("optimizer");
        Workspace::default().read_optimizer_definition(&mut arguments).ok()
    };
    Some(entry.read.get_or_init(|| read().expect("a test reads every rule of the prelude")).clone())
}

pub fn about(name: &str) -> Option<About> {
    let mut comments = find(name)?.text.lines().map_while(|line| line.strip_prefix("# "));
    let mut about = About { summary: comments.next()?.into(), sections: Vec::new() };
    for line in comments {
        match (line.strip_prefix(' '), about.sections.last_mut(), line.split_once(": ")) {
            (Some(more), Some((_, text)), _) => text.push_str(more),
            (.., Some((label, text))) => about.sections.push((label, text.into())),
            _ => {}
        }
    }
    Some(about)
}
