//! Layouts on one line: in ASCII that reads back, or with a textbook's signs for the terminal.

use itertools::Itertools;

use super::{Brackets, Layout, Level, Notation, Over};
use crate::diagnostic::stack::deeper;
use crate::syntax::{CLAUSE_WORDS, greek_letter, is_accent, looks_transposed};

pub struct Text {
    textbook: bool,
}

pub const PLAIN: Text = Text { textbook: false };
pub const TERMINAL: Text = Text { textbook: true };

const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const SUBSCRIPTS: &str = "₀₁₂₃₄₅₆₇₈₉";

impl Notation for Text {
    fn spell(&self, layout: &Layout) -> String {
        deeper(|| self.textbook.then(|| self.in_signs(layout)).flatten().unwrap_or_else(|| self.in_ascii(layout)))
    }
}

impl Text {
    pub fn name(&self, name: &str) -> String {
        let is_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || is_accent(c) || c == '_' || c == '.');
        let (stem, suffix) = name.split_at(name.find(|c: char| !c.is_alphabetic()).unwrap_or(name.len()));
        match greek_letter(stem) {
            _ if !is_word || CLAUSE_WORDS.contains(&name) => format!("`{name}`"),
            Some(letter) if self.textbook => format!("{letter}{suffix}"),
            _ => name.into(),
        }
    }

    fn in_ascii(&self, layout: &Layout) -> String {
        match layout {
            Layout::Number(digits) => digits.clone(),
            Layout::Name(name) => self.name(name),
            Layout::Spelled(_, text) => text.clone(),
            Layout::Not(inner) => format!("not {}", self.within(inner, Level::Not)),
            Layout::Pi => self.name("pi"),
            Layout::E => "e".into(),
            Layout::Negative(magnitude) => self.negative(magnitude),
            Layout::Sum(terms) => self.sum(terms),
            Layout::Product(factors) => self.product(factors, "*"),
            Layout::Quotient(parts) => self.quotient(parts, "/"),
            Layout::Power(parts) if matches!(&parts[1], Layout::Name(name) if looks_transposed(name)) => {
                format!("{}^({})", self.within(&parts[0], Level::Atom), self.spell(&parts[1]))
            }
            Layout::Power(parts) => parts.iter().map(|part| self.within(part, Level::Atom)).join("^"),
            Layout::Root(radicand) => format!("sqrt({})", self.spell(radicand)),
            Layout::Call(function, args) if function == "factorial" && args.len() == 1 => match &args[0] {
                Layout::Name(_) | Layout::Number(_) | Layout::Spelled(..) => self.within(&args[0], Level::Atom) + "!",
                operand => format!("({})!", self.spell(operand)),
            },
            Layout::Call(function, args) => format!("{function}({})", self.list(args)),
            Layout::Chain(sides, links) => self.chain(sides, links, spaced),
            Layout::Partial(name, orders, args) => self.partial(name, orders, args),
            Layout::Derivative(parts) => format!("diff({})", self.list(&parts[..])),
            Layout::Element(array, indexes) => format!("{}[{}]", self.within(array, Level::Atom), self.list(indexes)),
            Layout::Fold(name, over, body) => {
                let over = match over {
                    Over::Range(index, ends) => {
                        format!("{} = {}..{}", self.name(index), self.spell(&ends[0]), self.spell(&ends[1]))
                    }
                    Over::Rows(rows) => rows.clone(),
                };
                format!("{name}({over}, {})", self.spell(body))
            }
            Layout::List(brackets, items) => {
                let [open, close] = match brackets {
                    Brackets::None => ["", ""],
                    Brackets::Round => ["(", ")"],
                    Brackets::Square => ["[", "]"],
                    Brackets::Curly => ["{", "}"],
                };
                format!("{open}{}{close}", self.list(items))
            }
            Layout::Comprehension(body, index, count) => format!("[{} for {index} = 1..{count}]", self.spell(body)),
            Layout::Transpose(inner) | Layout::Prime(inner) => format!("{}'", self.within(inner, Level::Atom)),
            Layout::Inverse(inner) => format!("inv({})", self.spell(inner)),
            Layout::Omitted => "...".into(),
        }
    }

    /// The layouts that a textbook writes otherwise than a keyboard does.
    fn in_signs(&self, layout: &Layout) -> Option<String> {
        Some(match layout {
            Layout::Product(factors) => {
                let mut text = self.within(&factors[0], Level::Product);
                for (before, factor) in factors.iter().tuple_windows() {
                    let spelled = self.within(factor, Level::Product);
                    text += self.joint(before, factor, &spelled);
                    text += &spelled;
                }
                text
            }
            Layout::Power(parts) => {
                let Layout::Number(exponent) = &parts[1] else { return None };
                let exponent = shifted(exponent, SUPERSCRIPTS)?;
                match &parts[0] {
                    Layout::Call(function, args) if is_trigonometric(function) => {
                        format!("{function}{exponent}({})", self.list(args))
                    }
                    base => self.within(base, Level::Atom) + &exponent,
                }
            }
            Layout::Root(radicand) => match **radicand {
                Layout::Number(_) | Layout::Name(_) | Layout::Pi => format!("√{}", self.spell(radicand)),
                _ => format!("√({})", self.spell(radicand)),
            },
            Layout::Call(function, args) if function == "abs" => format!("|{}|", self.list(args)),
            Layout::Call(function, args) if function == "gamma" => format!("Γ({})", self.list(args)),
            Layout::Call(function, args) if function == "norm" => format!("‖{}‖", self.list(args)),
            Layout::Transpose(inner) => self.within(inner, Level::Atom) + "ᵀ",
            Layout::Inverse(inner) => self.within(inner, Level::Atom) + "⁻¹",
            Layout::Derivative(parts) => format!("d/d{}[{}]", self.spell(&parts[1]), self.spell(&parts[0])),
            Layout::Chain(sides, links) => self.chain(sides, links, |link| spaced(relation_sign(link))),
            Layout::Partial(name, orders, args) if orders.len() > 1 => {
                format!("{}{}({})", partials(orders), self.name(name), self.list(args))
            }
            Layout::Omitted => "…".into(),
            _ => return None,
        })
    }

    /// What stands between two factors: nothing in `2xy(x + 1)`, a space in `2 sin(x)`, and otherwise a dot.
    fn joint(&self, before: &Layout, factor: &Layout, spelled: &str) -> &'static str {
        let is_coefficient = matches!(before, Layout::Number(digits) if digits != "1" && !digits.contains('e'));
        let letters = spelled.chars().take_while(|c| c.is_alphabetic()).count();
        match factor {
            _ if self.runs_together(factor) && (is_coefficient || self.runs_together(before)) => "",
            Layout::Call(function, _) if is_coefficient && function == "abs" => "",
            Layout::Root(_) if is_coefficient => "",
            _ if !is_coefficient || letters == 0 || matches!(factor, Layout::Derivative(_)) => "·",
            _ if letters == 1 => "",
            _ => " ",
        }
    }

    /// Whether it is one letter or a bracket, perhaps with a raised power.
    fn runs_together(&self, factor: &Layout) -> bool {
        match factor {
            Layout::Name(name) => self.name(name).chars().count() == 1,
            Layout::Pi | Layout::Sum(_) | Layout::List(Brackets::Round, _) => true,
            Layout::Transpose(inner) | Layout::Inverse(inner) => {
                inner.level() < Level::Atom || self.runs_together(inner)
            }
            Layout::Product(factors) => self.runs_together(&factors[0]),
            Layout::Call(function, _) => function == "norm",
            Layout::Power(parts) => {
                matches!(&parts[1], Layout::Number(n) if n.parse::<u32>().is_ok()) && self.runs_together(&parts[0])
            }
            _ => false,
        }
    }

    /// A partial derivative is spelled by names: its own arguments if they will do, or else stand-ins and `at`.
    fn partial(&self, name: &str, orders: &[u32], args: &[Layout]) -> String {
        let name = self.name(name);
        let given = args.iter().map(|arg| self.spell(arg)).collect_vec();
        let total = orders.iter().sum::<u32>() as usize;
        if orders.len() == 1 || total == 0 {
            return format!("{name}{}({})", "'".repeat(total), given.join(", "));
        }
        let derivative = |variables: &[String]| {
            let mut by = variables.iter().zip(orders).flat_map(|(v, &order)| std::iter::repeat_n(v, order as usize));
            format!("diff({name}({}), {})", variables.join(", "), by.join(", "))
        };
        if args.iter().all(|arg| matches!(arg, Layout::Name(_))) && given.iter().all_unique() {
            return derivative(&given);
        }
        let stand_ins = (1..=args.len()).map(|k| format!("{name}_{k}")).collect_vec();
        let values = stand_ins.iter().zip(&given).map(|(stand_in, value)| format!("{stand_in} = {value}")).join(", ");
        format!("({} at {values})", derivative(&stand_ins))
    }
}

pub(super) fn spaced(link: &str) -> String {
    match link {
        "*" | "/" | ".*" | "./" | ".^" | ".." => link.into(),
        ":" => ": ".into(),
        _ => format!(" {link} "),
    }
}

fn relation_sign(link: &str) -> &str {
    match link {
        "<=" => "≤",
        ">=" => "≥",
        "!=" => "≠",
        "==" => "=",
        ".*" => "⊙",
        _ => link,
    }
}

/// `∂₁∂₂²`, for once by the first argument and twice by the second.
fn partials(orders: &[u32]) -> String {
    let digits = |number: u32, alphabet| shifted(&number.to_string(), alphabet).unwrap_or_default();
    let partial = |(&order, place): (&u32, u32)| match order {
        0 => String::new(),
        1 => format!("∂{}", digits(place, SUBSCRIPTS)),
        _ => format!("∂{}{}", digits(place, SUBSCRIPTS), digits(order, SUPERSCRIPTS)),
    };
    orders.iter().zip(1..).map(partial).collect()
}

/// Whether its powers are written as in `sin²(x)`.
pub(super) fn is_trigonometric(function: &str) -> bool {
    ["sin", "cos", "tan", "sec", "csc", "cot"].contains(&function.strip_suffix('h').unwrap_or(function))
}

/// A whole number in raised or lowered digits.
fn shifted(digits: &str, alphabet: &str) -> Option<String> {
    digits.chars().map(|digit| alphabet.chars().nth(digit.to_digit(10)? as usize)).collect()
}
