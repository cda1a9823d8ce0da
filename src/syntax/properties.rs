//! What holds for any text, tried on random formulas and on damaged ones.

use fastrand::Rng;
use itertools::Itertools;

use super::tests::Textbook;
use super::{Ast, Node, is_incomplete, parse_formula, statements};

const LEAVES: &[&str] =
    &["x", "y", "a", "2", "0.5", "1e-3", "θ", "x₁", "x̄", "mass", "xy", "f", "p", "T", "½", "run.t", "`a b`"];

/// Each `_` stands for a formula.
const FORMS: &[&str] = &[
    "_ + _",
    "_ − _",
    "-_",
    "_*_",
    "_ _",
    "_/_",
    "_ · _",
    "_ .* _",
    "_^_",
    "_^(_)",
    "_^-_",
    "_.^_",
    "(_)²",
    "(_)",
    "(_)(_)",
    "_'",
    "x[_]",
    "(_)[_, _]",
    "[_]",
    "[_, _]",
    "(_, _)",
    "|_|",
    "‖_‖",
    "⌊_⌋",
    "⟨_, _⟩",
    "sin _",
    "sin -_",
    "sin^2(_)",
    "√_",
    "f(_)",
    "f''(_)",
    "f^(3)(_)",
    "max{_, _}",
    "\\frac{_}{_}",
    "\\sqrt[3]{_}",
    "_.._",
    "_ < _",
    "_ = _ ≥ _",
    "_ in [_, _]",
    "_ and _",
    "_ or _",
    "not _",
    "_ at _",
    "_ at x = _, y = _",
    "[_ for i = _]",
    "sum(i = 1.._, _)",
    "{u: _, v: _}",
];

const DAMAGE: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "|", "‖", "^", "'", ",", ".", "..", "=", "-", "*", "/", "_", "\\", "\"", "`", "#",
    ";", ":", "\n", " ", " at ", " for ", " in ", " to ", "d/dx", "d", "²", "⁻", "⁽", "₁", "∞", "∑", "\\frac",
    "\\left", "\\hat{", "\u{304}", "\u{200b}", "（", "é", "e", "T", "1", "diff ", "solve ", "log_", "=>", "!", "″",
    "^\\top",
];

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

pub(super) fn formula(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(rng, LEAVES).into();
    }
    let mut parts = pick(rng, FORMS).split('_');
    let first = parts.next().unwrap().to_string();
    parts.fold(first, |text, part| {
        let shallower = rng.u32(..depth);
        text + &formula(rng, shallower) + part
    })
}

pub(super) fn damaged(rng: &mut Rng) -> String {
    let mut letters = formula(rng, 4).chars().collect_vec();
    for _ in 0..rng.u32(1..4) {
        let start = rng.usize(..=letters.len());
        let end = (start + rng.usize(..3)).min(letters.len());
        letters.splice(start..end, pick(rng, DAMAGE).chars());
    }
    letters.into_iter().collect()
}

/// The tree without its places, and with bars as the calls that they are echoed as.
fn outline(ast: &Ast) -> String {
    let label = match &ast.node {
        Node::Abs(_) => "abs/0".into(),
        Node::Norm(_) => "norm/0".into(),
        Node::Call { name, primes, .. } => format!("{name}/{primes}"),
        Node::Sum(parts) | Node::Product(parts) => parts.iter().map(|(operator, _)| operator.symbol()).join(""),
        Node::Compare(_, rest) => rest.iter().map(|(relation, _)| relation.symbol()).join(" "),
        Node::Logic(connective, _) => connective.word().into(),
        Node::Comprehension { index, .. } => format!("for {index}"),
        Node::Record(fields) => format!("{:?}", fields.iter().map(|(name, _)| name).collect_vec()),
        Node::AtNames(_, values) => format!("at {:?}", values.iter().map(|(name, _)| name).collect_vec()),
        leaf if ast.children().is_empty() => format!("{leaf:?}"),
        node => format!("{:?}", std::mem::discriminant(node)),
    };
    format!("{label}({})", ast.children().into_iter().map(outline).join(", "))
}

/// Whether the text is a formula. If so, insists that its echo is the same one.
pub(super) fn reads_back(text: &str) -> bool {
    let Ok(ast) = parse_formula(text, &Textbook) else { return false };
    let again = parse_formula(&ast.to_string(), &Textbook).unwrap_or_else(|error| panic!("{text} as {ast}: {error}"));
    assert_eq!(outline(&again), outline(&ast), "{text} as {ast}");
    true
}

/// Insists that every tree and error lies within the text.
pub(super) fn stays_within(text: &str) {
    is_incomplete(text);
    let lines = statements(text).map(|line| line.and_then(|line| line.formula(&Textbook)));
    for result in lines.chain([parse_formula(text, &Textbook)]) {
        let spans = match result {
            Ok(ast) => ast.walk().map(|part| part.span).collect(),
            Err(error) => vec![error.span.unwrap_or_else(|| panic!("{text}: {error}"))],
        };
        assert!(spans.iter().all(|span| text.get(span.start..span.end).is_some()), "{text}");
    }
}

#[test]
fn printed_text_reads_back_to_the_same_tree() {
    let mut rng = Rng::with_seed(1);
    assert!((0..1500).filter(|_| reads_back(&formula(&mut rng, 4))).count() > 700);
}

#[test]
fn damaged_text_gets_a_tree_or_an_error_with_its_place() {
    let mut rng = Rng::with_seed(2);
    (0..1500).for_each(|_| stays_within(&damaged(&mut rng)));
}
