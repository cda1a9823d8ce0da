//! The rules that ship in the binary, each read only when it is used.

use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;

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
    name: String,
    text: String,
    read: OnceLock<Defined>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| entries(include_str!("../../../prelude/optimizers.grad")));

/// The paragraphs that define a rule. A checkout on Windows has other line ends.
fn entries(prelude: &str) -> Vec<Entry> {
    let lines = prelude.lines().collect_vec();
    let entry = |lines: &[&str]| {
        let header = lines.iter().find_map(|line| line.strip_prefix("optimizer "))?;
        Some(Entry { name: header.split(['(', ' ']).next()?.into(), text: lines.join("\n"), read: OnceLock::new() })
    };
    lines.split(|line| line.trim().is_empty()).filter_map(entry).collect()
}

fn find(name: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.name == name)
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    ENTRIES.iter().map(|entry| entry.name.as_str())
}

pub fn rule(name: &str) -> Option<Defined> {
    let entry = find(name)?;
    let read = || {
        let statement = syntax::statements(&entry.text).flatten().next()?;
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

#[cfg(test)]
mod tests {
    #[test]
    fn line_ends_do_not_matter() {
        let prelude = "# one\noptimizer a(lr = 1)\n theta -= lr\nend\n\n# two\noptimizer b = a\n";
        for text in [prelude.into(), prelude.replace('\n', "\r\n")] {
            let found: Vec<_> =
                super::entries(&text).into_iter().map(|entry| (entry.name, entry.text.lines().count())).collect();
            assert_eq!(found, [("a".into(), 4), ("b".into(), 2)]);
        }
    }
}
