//! The functions that ship in the binary, each read only when it is used.

use std::sync::{Arc, LazyLock, OnceLock};

use super::{Function, Sealed};
use crate::syntax;

/// A function that is there without being defined, for help and completion.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: &'static str,
    pub usage: String,
    pub summary: &'static str,
}

struct Source {
    name: &'static str,
    text: &'static str,
    read: OnceLock<Arc<Function>>,
}

static SOURCES: LazyLock<Vec<Source>> = LazyLock::new(|| {
    let lines = include_str!("../../prelude/functions.grad").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|text| Some(Source { name: text.split_once('(')?.0, text, read: OnceLock::new() })).collect()
});

pub(super) fn defines(name: &str) -> bool {
    SOURCES.iter().any(|line| line.name == name)
}

pub(super) fn function(name: &str) -> Option<&'static Arc<Function>> {
    let line = SOURCES.iter().find(|line| line.name == name)?;
    Some(line.read.get_or_init(|| {
        let statement = syntax::statements(line.text).flatten().next();
        let definition = statement.and_then(|statement| statement.arguments().assignment(&Sealed).ok());
        Arc::new(definition.expect("a test reads every line of the prelude").into())
    }))
}

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    SOURCES.iter().filter_map(|line| {
        let (definition, summary) = line.text.split_once("  # ")?;
        Some(Entry { name: line.name, usage: definition.split_once(" = ")?.0.into(), summary })
    })
}
