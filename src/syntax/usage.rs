//! How one statement uses its names, from a first look at its tokens.

use std::collections::BTreeSet;

use super::{Token, TokenKind};

pub(super) const FOLDS: &[&str] = &["sum", "prod", "mean"];

/// The functions whose later arguments name variables.
const CALCULUS: &[&str] = &["diff", "solve", "taylor", "grad", "hess", "jacobian", "laplacian"];

#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    /// Written with no round bracket or prime after them.
    pub alone: BTreeSet<String>,
    /// Introduced by the statement itself: a parameter, an index, a variable of differentiation, the name in `at x =
    /// 1`.
    pub bound: BTreeSet<String>,
    /// Those of them that are the index of a sum or a list.
    pub indexes: BTreeSet<String>,
    /// Written somewhere else than where they are introduced.
    pub operands: BTreeSet<String>,
    /// Written with a `*` beside them, or before their own last letter as in `kx x`.
    pub multiplied: BTreeSet<String>,
    /// Two-letter names that have an exponent.
    pub raised: BTreeSet<String>,
    /// Two-letter names with the letter that they are set against, as in `x - xc`, `T/Tc` and `Km + m`.
    pub compared: BTreeSet<(String, String)>,
    /// The left side of a `fit`.
    pub responses: BTreeSet<String>,
    /// Whether the statement claims that things are equal.
    pub is_claim: bool,
    pub has_star: bool,
}

/// Where a bracket's entries introduce names.
#[derive(Clone, Copy, PartialEq)]
enum Binder {
    None,
    /// `name = ...`
    Settings,
    /// `name = ...` or `name in ...`, in the first entry.
    Index,
    /// Bare names, once the first entry is over.
    LaterNames,
    Names,
}

fn add(set: &mut BTreeSet<String>, token: &Token) {
    if !set.contains(&token.text) {
        set.insert(token.text.clone());
    }
}

impl Usage {
    /// Of a statement and the lines of its block.
    pub fn of<'a>(first: &[Token], lines: impl Iterator<Item = &'a [Token]>) -> Self {
        let mut usage =
            Self { is_claim: first.first().is_some_and(|t| t.is_any(&["check", "assert"])), ..Self::default() };
        let is_definition = begins_definition(first);
        if !is_definition && first.first().is_some_and(|word| word.is("fit")) {
            let left = first.iter().take_while(|token| !token.is_any(&["=", "~"]));
            // The `x` of `fit y(x) = ...` is no response.
            let is_likelihood = first.get(1).is_some_and(|word| word.is("likelihood"));
            left.take(if is_likelihood || begins_definition(&first[1..]) { 2 } else { usize::MAX })
                .for_each(|name| add(&mut usage.responses, name));
        }
        usage.scan(first, is_definition);
        lines.for_each(|line| usage.scan(line, false));
        usage
    }

    fn scan(&mut self, line: &[Token], is_definition: bool) {
        self.has_star |= line.iter().any(|token| token.is("*"));
        let is_command = matches!(line, [word, next, ..] if word.is_any(CALCULUS) && next.spaced);
        let (mut binder, mut outer) = (if is_command { Binder::LaterNames } else { Binder::None }, Vec::new());
        for (i, token) in line.iter().enumerate() {
            let after = |texts: &[&str]| i > 0 && line[i - 1].is_any(texts);
            let before = |texts: &[&str]| line.get(i + 1).is_some_and(|next| next.is_any(texts));
            if token.opens() {
                outer.push(binder);
                binder = match binder {
                    _ if is_definition && i == 1 => Binder::Names,
                    _ if after(FOLDS) => Binder::Index,
                    _ if after(CALCULUS) => Binder::LaterNames,
                    Binder::Names if after(&[","]) => Binder::Names,
                    _ => Binder::None,
                };
            } else if token.closes() {
                binder = outer.pop().unwrap_or(Binder::None);
            } else if token.is_any(&["at", "from", "over"]) && (binder == Binder::None || outer.is_empty()) {
                binder = Binder::Settings;
            } else if token.is(",") && binder == Binder::LaterNames {
                binder = Binder::Names;
            } else if token.is(",") && binder == Binder::Index {
                binder = Binder::None;
            } else if token.is_name() && !after(&["."]) {
                let starts_entry = after(&["(", "[", ",", "at", "from", "over"]);
                let is_bound = match binder {
                    _ if after(&["for"]) => true,
                    Binder::Names if starts_entry && (before(&[",", ")", "]"]) || i + 1 == line.len()) => true,
                    Binder::Index if after(&["("]) => before(&["=", "in"]),
                    _ => (binder == Binder::Settings || after(&["at"])) && starts_entry && before(&["="]),
                };
                add(if is_bound { &mut self.bound } else { &mut self.operands }, token);
                let opens_sum = i >= 2 && line[i - 2].is_any(FOLDS);
                if is_bound && !outer.is_empty() && (opens_sum || after(&["for"])) {
                    add(&mut self.indexes, token);
                }
                if !before(&["(", "'"]) {
                    add(&mut self.alone, token);
                }
                let is_letter_of =
                    |next: &Token| next.is_name() && next.text.len() == 1 && token.text.ends_with(&next.text);
                if token.text.len() > 1
                    && (after(&["*"]) || before(&["*"]) || line.get(i + 1).is_some_and(is_letter_of))
                {
                    add(&mut self.multiplied, token);
                }
                if token.text.len() == 2
                    && line.get(i + 1).is_some_and(|next| next.is("^") || next.kind == TokenKind::Raised)
                {
                    add(&mut self.raised, token);
                }
                self.compared.extend(compared(line, i));
            }
        }
    }
}

/// The name and the letter, if the whole term at `i` and the one after it are such a pair.
fn compared(line: &[Token], i: usize) -> Option<(String, String)> {
    let [left, sign, right, rest @ ..] = &line[i..] else { return None };
    let (name, letter) = if left.text.len() == 2 { (&left.text, &right.text) } else { (&right.text, &left.text) };
    if name.len() != 2 || letter.len() != 1 || !right.is_name() || !name.contains(letter) {
        return None;
    }
    let parts =
        |token: &Token| token.is_any(&["+", "-", ",", "="]) || token.kind == TokenKind::Name && !token.is_name();
    let starts = i == 0 || line[i - 1].opens() || parts(&line[i - 1]);
    let ends = rest.first().is_none_or(|next| next.closes() || parts(next));
    // `x + kx` and `a + ab` are everyday algebra.
    let is_added_subscript =
        name.starts_with(|c: char| c.is_ascii_uppercase()) || name.ends_with(letter) && !"xyzt".contains(letter);
    let is_pair = sign.is("/") || starts && ends && (sign.is("-") || sign.is("+") && is_added_subscript);
    is_pair.then(|| (name.clone(), letter.clone()))
}

pub(super) fn begins_definition(tokens: &[Token]) -> bool {
    match tokens {
        [name, ..] if name.kind != TokenKind::Name => false,
        [_, open, rest @ ..] if open.is("(") => are_parameters_then_equals(rest),
        [_, next, ..] => next.is_any(&["=", "+=", "-=", "*=", "/="]),
        _ => false,
    }
}

/// Whether the tokens begin like `x, w[n + 1]) =`.
fn are_parameters_then_equals(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let mut outside_lengths = tokens.iter().filter(|token| {
        depth += i32::from(token.is("[")) - i32::from(token.is("]"));
        depth == 0 && !token.is("]")
    });
    while outside_lengths.next().is_some_and(|token| token.kind == TokenKind::Name) {
        match outside_lengths.next() {
            Some(token) if token.is(",") => {}
            Some(token) if token.is(")") => return outside_lengths.next().is_some_and(|token| token.is("=")),
            _ => break,
        }
    }
    false
}
