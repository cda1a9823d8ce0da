//! A script's comments, which are Markdown with `$...$` formulas. Raw HTML and links that could run code stay text.

use std::ops::Range;

use itertools::Itertools;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::html::typeset;
use super::markdown::escape;
use super::{Block, Text};

fn parser(source: &str) -> Parser<'_> {
    Parser::new_ext(source, Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// A page on the web, an address for mail, or a file beside the report.
fn is_safe(address: &str) -> bool {
    let start = address.split(['/', '?', '#']).next().unwrap_or_default();
    start
        .split_once(':')
        .is_none_or(|(scheme, _)| ["http", "https", "mailto"].iter().any(|safe| scheme.eq_ignore_ascii_case(safe)))
}

/// The events with their places. What must stay text is one piece of text, and is marked `true`.
fn events(source: &str) -> Vec<(Event<'_>, Range<usize>, bool)> {
    let (mut events, mut parsed) = (Vec::new(), parser(source).into_offset_iter());
    while let Some((event, place)) = parsed.next() {
        let stays_text = match &event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => !is_safe(dest_url),
            // Stars that follow a name or a number are products and powers, as in `2*x*y`.
            Event::Start(Tag::Emphasis | Tag::Strong) => {
                source[..place.start].ends_with(|before: char| before.is_ascii_alphanumeric() || before == ')')
            }
            Event::Start(Tag::HtmlBlock) | Event::Html(_) | Event::InlineHtml(_) => true,
            _ => false,
        };
        if !stays_text {
            events.push((event, place, false));
            continue;
        }
        let mut depth = usize::from(matches!(event, Event::Start(_)));
        while depth > 0
            && let Some((inner, _)) = parsed.next()
        {
            depth = depth + usize::from(matches!(inner, Event::Start(_))) - usize::from(matches!(inner, Event::End(_)));
        }
        let is_block = event == Event::Start(Tag::HtmlBlock);
        events.extend(is_block.then(|| (Event::Start(Tag::Paragraph), place.clone(), false)));
        events.push((Event::Text(source[place.clone()].into()), place.clone(), true));
        events.extend(is_block.then_some((Event::End(TagEnd::Paragraph), place, false)));
    }
    events
}

/// With the bars in formulas by name, so that they do not part the cells of a table.
fn without_bars(source: &str) -> String {
    let mut text = source.to_owned();
    let parsed = Parser::new_ext(source, Options::ENABLE_MATH).into_offset_iter();
    let formulas = parsed.filter(|(event, _)| matches!(event, Event::InlineMath(_) | Event::DisplayMath(_)));
    for (_, place) in formulas.collect_vec().into_iter().rev() {
        let is_in_a_row =
            source[..place.start].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('|'));
        if is_in_a_row {
            text.replace_range(place.clone(), &source[place].replace("\\|", "\\Vert{}").replace('|', "\\vert{}"));
        }
    }
    text
}

/// A macro would last for one formula only, and a few nested ones can expand without end.
fn defines_macro(latex: &str) -> bool {
    ["\\def", "\\let", "\\futurelet", "newcommand", "providecommand"].iter().any(|word| latex.contains(word))
}

pub fn html(source: &str) -> String {
    let source = &without_bars(source);
    let formula = |latex: &str, is_display| match (!defines_macro(latex)).then(|| typeset(latex, is_display)).flatten()
    {
        Some(markup) => Event::InlineHtml(markup.into()),
        None => Event::Code(latex.to_owned().into()),
    };
    let events = events(source).into_iter().map(|(event, ..)| match event {
        Event::InlineMath(latex) => formula(&latex, false),
        Event::DisplayMath(latex) => formula(&latex, true),
        Event::SoftBreak => Event::Text(" ".into()),
        // The page loads no other file, so a picture is a link to it.
        Event::Start(Tag::Image { dest_url, title, id, .. }) => {
            Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        other => other,
    });
    let mut markup = String::new();
    pulldown_cmark::html::push_html(&mut markup, events);
    markup
}

pub fn markdown(source: &str) -> String {
    let source = &without_bars(source);
    let (mut safe, mut done) = (String::new(), 0);
    for (event, place, stays_text) in events(source) {
        let typed = &source[place.clone()];
        let new = match event {
            _ if stays_text => escape(typed),
            // A viewer without formulas reads them as Markdown.
            Event::InlineMath(_) | Event::DisplayMath(_) => typed.replace('<', "\\lt ").replace("](", "] ("),
            _ => continue,
        };
        safe += &source[done..place.start];
        safe += &new;
        done = place.end;
    }
    safe += &source[done..];
    // A block of code that is left open would take in the rest of the report, and a link's definition reaches all of it.
    let is_open = parser(&format!("{safe}\n\nend")).last() == Some(Event::End(TagEnd::CodeBlock));
    let defines_unsafe = parser(&safe).reference_definitions().iter().any(|(_, link)| !is_safe(&link.dest));
    if is_open || defines_unsafe { escape(source) } else { safe }
}

/// For a terminal, which shows the marks as they were typed.
pub fn plain(source: &str) -> Vec<Block> {
    let flowed = parser(source).into_offset_iter().filter(|(event, _)| *event == Event::SoftBreak);
    let mut text = source.to_owned();
    for (_, place) in flowed.collect_vec().into_iter().rev() {
        text.replace_range(place, " ");
    }
    let block = |line: &str| match line.trim_start_matches('#') {
        "" => Block::Gap,
        title if line.starts_with('#') => Block::Heading(Text::prose(title.trim())),
        _ => Block::Line(Text::prose(line)),
    };
    text.lines().map(block).collect()
}
