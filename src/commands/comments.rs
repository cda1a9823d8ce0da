//! Comments on lines of their own: a report has them as Markdown, and `## Title` as a heading.

use itertools::Itertools;

use crate::output::Block;

/// Each run of comments or heading among these lines, as it was typed and as it is shown.
pub fn paragraphs<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<(String, Block)> {
    let is_prose = |line: &str| line.starts_with('#') && !line.starts_with("##");
    let paragraph = |lines: &[&str]| {
        let words = lines[0].trim_start_matches('#');
        let source = match is_prose(lines[0]) {
            true => {
                textwrap::dedent(&lines.iter().map(|line| line.strip_prefix("# ").unwrap_or(&line[1..])).join("\n"))
            }
            false => format!("{} {}", "#".repeat((lines[0].len() - words.len()).min(6)), words.trim()),
        };
        let has_words = lines.iter().any(|line| !line.trim_matches(['#', ' ']).is_empty());
        (has_words && lines[0].starts_with('#')).then(|| (lines.join("\n"), Block::Prose(source.trim().into())))
    };
    let lines = lines.map(str::trim).filter(|line| !line.starts_with("#!")).collect_vec();
    lines.chunk_by(|a, b| is_prose(a) && is_prose(b)).filter_map(paragraph).collect()
}
