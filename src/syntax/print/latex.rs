//! Layouts as LaTeX source for math mode.

use itertools::Itertools;

use super::text::{is_trigonometric, spaced};
use super::{Brackets, Layout, Level, Notation, Over};
use crate::diagnostic::stack::deeper;
use crate::syntax::latex::OPERATORS;
use crate::syntax::{Relation, greek_letter, latex_name, latex_text};

pub struct Latex;

impl Notation for Latex {
    fn spell(&self, layout: &Layout) -> String {
        deeper(|| spell(layout))
    }

    fn bracket(&self, inside: &str) -> String {
        round(inside)
    }
}

fn spell(layout: &Layout) -> String {
    match layout {
        Layout::Number(digits) => match digits.split_once('e') {
            Some(("1", exponent)) => format!("10^{{{exponent}}}"),
            Some((digits, exponent)) => format!("{digits} \\cdot 10^{{{exponent}}}"),
            None => digits.replace("inf", "\\infty"),
        },
        Layout::Name(name) => latex_name(name),
        Layout::Spelled(_, text) => text.clone(),
        Layout::Not(inner) => format!("\\neg {}", Latex.within(inner, Level::Not)),
        Layout::Pi => "\\pi".into(),
        Layout::E => "e".into(),
        Layout::Negative(magnitude) => Latex.negative(magnitude),
        Layout::Sum(terms) => Latex.sum(terms),
        Layout::Product(factors) => product(factors),
        Layout::Quotient(parts) => format!("\\frac{{{}}}{{{}}}", Latex.spell(&parts[0]), Latex.spell(&parts[1])),
        Layout::Power(parts) => power(&parts[0], &parts[1]),
        Layout::Root(radicand) => format!("\\sqrt{{{}}}", Latex.spell(radicand)),
        Layout::Call(function, args) => call(function, args),
        Layout::Chain(sides, links) if links[0] == ".^" => {
            format!("{{{}}}^{{\\circ {}}}", Latex.within(&sides[0], Level::Atom), Latex.spell(&sides[1]))
        }
        Layout::Chain(sides, links) => Latex.chain(sides, links, link),
        Layout::Partial(name, orders, args) => partial(&latex_name(name), orders) + &round(&Latex.list(args)),
        Layout::Derivative(parts) => {
            format!("\\frac{{d}}{{d {}}}{}", Latex.spell(&parts[1]), square(&Latex.spell(&parts[0])))
        }
        Layout::Element(array, indexes) => match Latex.within(array, Level::Atom) {
            array if array.contains('_') => format!("{{{array}}}_{{{}}}", Latex.list(indexes)),
            array => format!("{array}_{{{}}}", Latex.list(indexes)),
        },
        Layout::Fold(kind, over, body) => {
            let sign = if *kind == "mean" { operator(kind) } else { format!("\\{kind}") };
            let over = match over {
                Over::Range(index, ends) => {
                    format!("_{{{} = {}}}^{{{}}}", latex_name(index), Latex.spell(&ends[0]), Latex.spell(&ends[1]))
                }
                Over::Rows(rows) => format!("_{{{}}}", latex_text(rows)),
            };
            format!("{sign}{over} {}", Latex.within(body, Level::Quotient))
        }
        Layout::List(Brackets::None, items) => Latex.list(items),
        Layout::List(Brackets::Round, items) => round(&Latex.list(items)),
        Layout::List(Brackets::Square, items) => square(&Latex.list(items)),
        Layout::List(Brackets::Curly, items) => format!("\\{{{}\\}}", Latex.list(items)),
        Layout::Prime(inner) => format!("{{{}'}}", Latex.within(inner, Level::Atom)),
        Layout::Comprehension(body, index, count) => {
            format!("{}_{{{} = 1}}^{{{count}}}", square(&Latex.spell(body)), latex_name(index))
        }
        Layout::Transpose(inner) => format!("{{{}}}^{{\\top}}", Latex.within(inner, Level::Atom)),
        Layout::Inverse(inner) => format!("{{{}}}^{{-1}}", Latex.within(inner, Level::Atom)),
        Layout::Omitted => "\\ldots".into(),
    }
}

fn round(inside: &str) -> String {
    format!("\\left({inside}\\right)")
}

fn square(inside: &str) -> String {
    format!("\\left[{inside}\\right]")
}

fn product(factors: &[Layout]) -> String {
    let factor = |(position, factor): (usize, &Layout)| {
        // A sum sign reaches over everything after it.
        let reaches_on = matches!(factor, Layout::Fold(..)) && position + 1 < factors.len();
        let text = if reaches_on { round(&Latex.spell(factor)) } else { Latex.within(factor, Level::Quotient) };
        let is_numeric = text.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with("\\frac");
        // Upright words would run together.
        let is_word =
            |factor: &Layout| matches!(factor, Layout::Name(name) if latex_name(name).starts_with("\\mathrm"));
        match position.checked_sub(1) {
            Some(_) if is_numeric => format!("\\cdot {text}"),
            Some(before) if is_word(&factors[before]) || is_word(factor) => format!("\\, {text}"),
            _ => text,
        }
    };
    factors.iter().enumerate().map(factor).join(" ")
}

fn power(base: &Layout, exponent: &Layout) -> String {
    let raised = match exponent {
        Layout::Quotient(parts) if parts.iter().all(|part| part.level() >= Level::Power) => {
            parts.iter().map(|part| Latex.spell(part)).join("/")
        }
        _ => Latex.spell(exponent),
    };
    let base = match (base, exponent) {
        (Layout::Call(function, args), Layout::Number(_)) if is_trigonometric(function) => {
            return format!("{}^{{{raised}}}{}", operator(function), round(&Latex.list(args)));
        }
        (Layout::Number(digits), _) if digits.contains('e') => round(&Latex.spell(base)),
        (Layout::Fold(..) | Layout::Derivative(_), _) => round(&Latex.spell(base)),
        _ => Latex.within(base, Level::Atom),
    };
    format!("{base}^{{{raised}}}")
}

fn call(function: &str, args: &[Layout]) -> String {
    match (function, args) {
        ("abs", [inner]) => format!("\\left|{}\\right|", Latex.spell(inner)),
        ("norm", [inner]) => format!("\\left\\|{}\\right\\|", Latex.spell(inner)),
        ("floor", [inner]) => format!("\\left\\lfloor {} \\right\\rfloor", Latex.spell(inner)),
        ("ceil", [inner]) => format!("\\left\\lceil {} \\right\\rceil", Latex.spell(inner)),
        ("gamma", [_]) => format!("\\Gamma{}", round(&Latex.list(args))),
        ("factorial", [operand @ (Layout::Name(_) | Layout::Number(_) | Layout::Spelled(..))]) => {
            Latex.within(operand, Level::Atom) + "!"
        }
        ("factorial", [operand]) => round(&Latex.spell(operand)) + "!",
        ("binomial", [n, k]) => format!("\\binom{{{}}}{{{}}}", Latex.spell(n), Latex.spell(k)),
        ("besselj", [n, x]) => format!("J_{{{}}}{}", Latex.spell(n), round(&Latex.spell(x))),
        ("grad", [operand]) => format!("\\nabla {}", Latex.within(operand, Level::Atom)),
        ("hess", [operand]) => format!("\\nabla^{{2}} {}", Latex.within(operand, Level::Atom)),
        ("if", [_, _, _]) => {
            let (mut rows, mut rest) = (String::new(), args);
            loop {
                rows += &format!("{} & \\text{{if }} {} \\\\ ", Latex.spell(&rest[1]), Latex.spell(&rest[0]));
                match &rest[2] {
                    Layout::Call(function, nested) if function == "if" && nested.len() == 3 => rest = nested,
                    _ => break,
                }
            }
            format!("\\begin{{cases}} {rows}{} & \\text{{otherwise}} \\end{{cases}}", Latex.spell(&rest[2]))
        }
        _ => operator(function) + &round(&Latex.list(args)),
    }
}

fn operator(function: &str) -> String {
    let stem = function.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_word = stem.len() > 2 && stem.bytes().all(|b| b.is_ascii_alphanumeric()) && greek_letter(stem).is_none();
    match function {
        _ if OPERATORS.contains(&function) || function == "coth" => format!("\\{function}"),
        "asin" | "acos" | "atan" => format!("\\arc{}", &function[1..]),
        "log2" | "log10" => format!("\\log_{{{}}}", &function[3..]),
        "grad f" => "\\nabla f".into(),
        "hess f" => "\\nabla^{2} f".into(),
        _ if is_word => format!("\\operatorname{{{function}}}"),
        _ => latex_name(function),
    }
}

fn link(name: &str) -> String {
    match name {
        ".*" => " \\odot ".into(),
        "./" => " \\oslash ".into(),
        ".." => " \\ldots ".into(),
        "==" => spaced("="),
        "and" | "or" | "at" | "for" => format!(" \\text{{ {name} }} "),
        _ => spaced(Relation::ALL.into_iter().find(|relation| relation.symbol() == name).map_or(name, |r| r.latex())),
    }
}

fn partial(name: &str, orders: &[u32]) -> String {
    match orders {
        [order @ 0..=3] => format!("{name}{}", "'".repeat(*order as usize)),
        [order] => format!("{name}^{{({order})}}"),
        _ => {
            let partial = |(order, place): (&u32, usize)| match order {
                0 => String::new(),
                1 => format!("\\partial_{{{place}}} "),
                _ => format!("\\partial_{{{place}}}^{{{order}}} "),
            };
            orders.iter().zip(1..).map(partial).join("") + name
        }
    }
}
