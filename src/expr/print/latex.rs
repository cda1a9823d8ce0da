//! Layouts as LaTeX source for math mode.

use itertools::Itertools;

use super::layout::{Layout, Level, Over};
use super::text::is_trigonometric;
use crate::expr::{FoldKind, Function, deeper};
use crate::syntax::{latex_name, latex_text};

pub fn spell(layout: &Layout) -> String {
    deeper(|| match layout {
        Layout::Number(digits) => match digits.split_once('e') {
            Some(("1", exponent)) => format!("10^{{{exponent}}}"),
            Some((digits, exponent)) => format!("{digits} \\cdot 10^{{{exponent}}}"),
            None => digits.replace("inf", "\\infty"),
        },
        Layout::Name(name) => latex_name(name),
        Layout::Pi => "\\pi".into(),
        Layout::E => "e".into(),
        Layout::Negative(magnitude) => format!("-{}", within(magnitude, Level::Quotient)),
        Layout::Sum(terms) => Layout::join_terms(terms, within),
        Layout::Product(factors) => product(factors),
        Layout::Quotient(parts) => format!("\\frac{{{}}}{{{}}}", spell(&parts[0]), spell(&parts[1])),
        Layout::Power(parts) => power(&parts[0], &parts[1]),
        Layout::Root(radicand) => format!("\\sqrt{{{}}}", spell(radicand)),
        Layout::Call(function, args) => call(*function, args),
        Layout::Chain(sides, links) => {
            let level = if layout.level() == Level::Logic { Level::Relation } else { Level::Sum };
            sides.iter().map(|side| within(side, level)).interleave(links.iter().map(|name| link(name))).join(" ")
        }
        Layout::Unknown(name, orders, args) => unknown(&latex_name(name.name()), orders) + &round(&list(args)),
        Layout::Derivative(parts) => format!("\\frac{{d}}{{d {}}}{}", spell(&parts[1]), square(&spell(&parts[0]))),
        Layout::Element(array, indexes) => match spell(array) {
            array if array.contains('_') => format!("{{{array}}}_{{{}}}", list(indexes)),
            array => format!("{array}_{{{}}}", list(indexes)),
        },
        Layout::Fold(kind, over, body) => {
            let sign = match kind {
                FoldKind::Sum => "\\sum",
                FoldKind::Product => "\\prod",
                FoldKind::Mean => "\\operatorname{mean}",
            };
            let over = match over {
                Over::Range(index, ends) => {
                    format!("_{{{} = {}}}^{{{}}}", latex_name(index.name()), spell(&ends[0]), spell(&ends[1]))
                }
                Over::Rows(rows) => format!("_{{{}}}", latex_text(rows)),
            };
            format!("{sign}{over} {}", within(body, Level::Quotient))
        }
        Layout::List(items) => square(&list(items)),
        Layout::Comprehension(body, index, count) => {
            format!("{}_{{{} = 1}}^{{{count}}}", square(&spell(body)), latex_name(index.name()))
        }
        Layout::Transpose(vector) => format!("{{{}}}^{{\\top}}", spell(vector)),
        Layout::Omitted => "\\ldots".into(),
    })
}

fn round(inside: &str) -> String {
    format!("\\left({inside}\\right)")
}

fn square(inside: &str) -> String {
    format!("\\left[{inside}\\right]")
}

fn within(layout: &Layout, level: Level) -> String {
    if layout.level() < level { round(&spell(layout)) } else { spell(layout) }
}

fn list(items: &[Layout]) -> String {
    items.iter().map(spell).join(", ")
}

fn product(factors: &[Layout]) -> String {
    let factor = |(position, factor): (usize, &Layout)| {
        // A sum sign reaches over everything after it.
        let reaches_on = matches!(factor, Layout::Fold(..)) && position + 1 < factors.len();
        let text = if reaches_on { round(&spell(factor)) } else { within(factor, Level::Quotient) };
        let is_numeric = text.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with("\\frac");
        if position > 0 && is_numeric { format!("\\cdot {text}") } else { text }
    };
    factors.iter().enumerate().map(factor).join(" ")
}

fn power(base: &Layout, exponent: &Layout) -> String {
    let raised = match exponent {
        Layout::Quotient(parts) if parts.iter().all(|part| part.level() >= Level::Power) => {
            parts.iter().map(spell).join("/")
        }
        _ => spell(exponent),
    };
    let base = match (base, exponent) {
        (Layout::Call(function, args), Layout::Number(_)) if is_trigonometric(*function) => {
            return format!("{}^{{{raised}}}{}", operator(*function), round(&list(args)));
        }
        (Layout::Number(digits), _) if digits.contains('e') => round(&spell(base)),
        (Layout::Fold(..) | Layout::Derivative(_), _) => round(&spell(base)),
        _ => within(base, Level::Atom),
    };
    format!("{base}^{{{raised}}}")
}

fn call(function: Function, args: &[Layout]) -> String {
    match function {
        Function::Abs => format!("\\left|{}\\right|", list(args)),
        Function::Floor => format!("\\left\\lfloor {} \\right\\rfloor", list(args)),
        Function::Ceil => format!("\\left\\lceil {} \\right\\rceil", list(args)),
        Function::If => {
            let (mut rows, mut rest) = (String::new(), args);
            loop {
                rows += &format!("{} & \\text{{if }} {} \\\\ ", spell(&rest[1]), spell(&rest[0]));
                let Layout::Call(Function::If, nested) = &rest[2] else { break };
                rest = nested;
            }
            format!("\\begin{{cases}} {rows}{} & \\text{{otherwise}} \\end{{cases}}", spell(&rest[2]))
        }
        _ => operator(function) + &round(&list(args)),
    }
}

fn operator(function: Function) -> String {
    const BUILT_IN: &str = "exp ln sin cos tan sec csc cot sinh cosh tanh coth min max";
    match function.name() {
        name if BUILT_IN.split(' ').contains(name) => format!("\\{name}"),
        name @ ("asin" | "acos" | "atan") => format!("\\arc{}", &name[1..]),
        name @ ("log2" | "log10") => format!("\\log_{{{}}}", &name[3..]),
        name => format!("\\operatorname{{{name}}}"),
    }
}

fn link(name: &str) -> String {
    match name {
        "<=" => "\\le".into(),
        ">=" => "\\ge".into(),
        "!=" => "\\ne".into(),
        "==" => "=".into(),
        "and" | "or" => format!("\\text{{ {name} }}"),
        _ => name.into(),
    }
}

fn unknown(name: &str, orders: &[u32]) -> String {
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
