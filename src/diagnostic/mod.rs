//! Errors that point at their cause, spelling suggestions, and control over long work.

pub mod digits;
pub mod interrupt;
pub mod monitor;
pub mod progress;
pub mod stack;

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in the text being run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}

/// What went wrong, where, and what to type instead.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub span: Option<Span>,
    pub hint: Option<String>,
    /// Whether the message already says in which function it arose.
    pub(crate) names_its_function: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text does not have the form of a statement.
    Syntax,
    /// It has, but what it asks for makes no sense or cannot be done.
    Mistake,
    /// It needs the size of a vector or matrix that has none in numbers.
    UnknownSize,
    /// It is past a limit on size or work.
    Limit,
    Interrupted,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Mistake, message: message.into(), span: None, hint: None, names_its_function: false }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Places the error, unless code nearer to the cause already has.
    pub fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Offers the candidate that `typed` most resembles, if any is close.
    pub fn suggest<'a>(self, typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(typed, candidates) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

impl std::error::Error for Error {}

/// Places the error of a `Result`.
pub trait Locate {
    fn at(self, span: Span) -> Self;
}

impl<T> Locate for Result<T> {
    fn at(self, span: Span) -> Self {
        self.map_err(|error| error.at(span))
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::diagnostic::Error::new(format!($($message)*)))
    };
}
pub(crate) use fail;

/// As [`fail`], for input that is past a limit.
macro_rules! past_limit {
    ($($message:tt)*) => {
        return Err($crate::diagnostic::Error::new(format!($($message)*)).of_kind($crate::diagnostic::ErrorKind::Limit))
    };
}
pub(crate) use past_limit;

/// The candidate that `typed` is most likely a slip for. Ties go to the earliest.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = typed.chars().count() / 3;
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= allowed + 2)
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn suggests_only_near_misses() {
        assert_eq!(closest("sine", ["cos", "sin", "sinh"]), Some("sin"));
        assert_eq!(closest("ADAM", ["adamw", "adam"]), Some("adam"));
        assert_eq!(closest("x", ["y"]), None);
    }
}
