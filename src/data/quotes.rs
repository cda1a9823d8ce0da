//! Where CSV text is between quotes, by the rules of the csv crate.

use std::ops::Range;

use memchr::memchr_iter;

/// The quoted stretches of text that starts with a record. One that is never closed runs past the end.
///
/// A quote opens only at the start of a cell, so that of `5" pipe` is an ordinary character. One space may stand before
/// it, which `Separator::tighten` removes.
pub(super) fn quoted(text: &[u8], delimiter: u8) -> impl Iterator<Item = Range<usize>> {
    let mut quotes = memchr_iter(b'"', text).peekable();
    let opens = move |&at: &usize| match text[..at] {
        [] | [.., b'\n' | b'\r'] => true,
        [.., before, b' '] | [.., before] => before == delimiter,
    };
    std::iter::from_fn(move || {
        let start = quotes.find(opens)?;
        while let Some(at) = quotes.next() {
            if quotes.next_if_eq(&(at + 1)).is_none() {
                return Some(start..at + 1);
            }
        }
        Some(start..usize::MAX)
    })
}
