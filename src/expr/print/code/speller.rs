//! Layouts as expressions of a programming language.

use itertools::Itertools;

use super::language::Language::{self, C, Python, Rust};
use super::language::helper_name;
use crate::diagnostic::stack::deeper;
use crate::expr::Function;
use crate::syntax::print::{Layout, Level, Notation};

/// Spells floating-point numbers.
pub struct Speller<'a> {
    pub language: Language,
    /// The loop counters, which are integers.
    pub counters: &'a [String],
}

impl Notation for Speller<'_> {
    fn spell(&self, layout: &Layout) -> String {
        let language = self.language;
        deeper(|| match layout {
            Layout::Number(digits) => language.number(digits),
            Layout::Name(name) if self.counters.contains(name) => {
                language.pick(name.clone(), format!("(double){name}"), format!("({name} as f64)"))
            }
            Layout::Name(name) => name.clone(),
            Layout::Pi => language.pick("math.pi", "3.141592653589793", "std::f64::consts::PI").into(),
            Layout::E => language.pick("math.e", "2.718281828459045", "std::f64::consts::E").into(),
            Layout::Power(parts) => self.power(parts),
            Layout::Root(radicand) => format!("{}({})", language.library("sqrt"), self.spell(radicand)),
            Layout::Call(name, args) if name == "if" => {
                self.choice(&args[0], &self.spell(&args[1]), &self.spell(&args[2]))
            }
            Layout::Chain(..) => self.choice(layout, &language.number("1"), &language.number("0")),
            // Adding 0 turns -0 into 0, whose angle is pi and not -pi.
            Layout::Call(name, args) if name == "atan2" => {
                format!("{}({} + 0.0, {} + 0.0)", language.library("atan2"), self.spell(&args[0]), self.spell(&args[1]))
            }
            Layout::Call(name, args) if let Some(function) = Function::named(name) => {
                let name = language.library_name(function).unwrap_or_else(|| helper_name(function));
                format!("{name}({})", self.list(args))
            }
            Layout::Element(array, indexes) => format!("{}[{}]", self.spell(array), self.subscript(&indexes[0])),
            _ => arithmetic(self, layout),
        })
    }
}

impl Speller<'_> {
    fn power(&self, parts @ [base, exponent]: &[Layout; 2]) -> String {
        let small_whole = if let Layout::Number(digits) = exponent { digits.parse::<u16>().ok() } else { None };
        match (small_whole, self.language) {
            (Some(n), Python) => format!("{}**{n}", self.within(base, Level::Atom)),
            (Some(n), Rust) => format!("f64::powi({}, {n})", self.spell(base)),
            (_, language) => format!("{}({})", language.pick("pow", "pow", "f64::powf"), self.list(parts)),
        }
    }

    fn choice(&self, condition: &Layout, then: &str, otherwise: &str) -> String {
        let condition = self.condition(condition);
        match self.language {
            Python => format!("({then} if {condition} else {otherwise})"),
            C => format!("({condition} ? {then} : {otherwise})"),
            Rust => format!("(if {condition} {{ {then} }} else {{ {otherwise} }})"),
        }
    }

    fn subscript(&self, index: &Layout) -> String {
        let needs_cast = self.language == Rust && !matches!(index, Layout::Number(_));
        if needs_cast { format!("({}) as usize", self.whole(index)) } else { self.whole(index) }
    }

    /// As an integer, for a subscript or the end of a loop.
    pub fn whole(&self, layout: &Layout) -> String {
        if self.is_whole(layout) {
            return Integers.spell(layout);
        }
        let real = self.spell(layout);
        self.language.pick(format!("round({real})"), format!("llround({real})"), format!("(f64::round({real}) as i64)"))
    }

    fn is_whole(&self, layout: &Layout) -> bool {
        match layout {
            Layout::Number(digits) => digits.parse::<u32>().is_ok(),
            Layout::Name(name) => self.counters.contains(name),
            Layout::Negative(part) => self.is_whole(part),
            Layout::Sum(parts) | Layout::Product(parts) => parts.iter().all(|part| self.is_whole(part)),
            _ => false,
        }
    }

    /// As a truth value.
    pub fn condition(&self, layout: &Layout) -> String {
        let Layout::Chain(sides, links) = layout else { return format!("{} != 0.0", self.spell(layout)) };
        let [and, or] = if self.language == Python { [" and ", " or "] } else { [" && ", " || "] };
        if layout.level() == Level::Logic {
            let joint = if links[0] == "and" { and } else { or };
            return sides.iter().map(|side| format!("({})", self.condition(side))).join(joint);
        }
        let are_whole = sides.iter().all(|side| self.is_whole(side));
        let sides = sides.iter().map(|side| if are_whole { Integers.spell(side) } else { self.spell(side) });
        sides.tuple_windows().zip(links).map(|((left, right), link)| format!("{left} {link} {right}")).join(and)
    }
}

/// Spells arithmetic on whole numbers and loop counters.
struct Integers;

impl Notation for Integers {
    fn spell(&self, layout: &Layout) -> String {
        match layout {
            Layout::Number(text) | Layout::Name(text) => text.clone(),
            _ => arithmetic(self, layout),
        }
    }
}

/// Signs, sums, products and quotients, which all three languages write alike.
fn arithmetic(notation: &impl Notation, layout: &Layout) -> String {
    match layout {
        Layout::Negative(magnitude) => notation.negative(magnitude),
        Layout::Sum(terms) => notation.sum(terms),
        Layout::Product(factors) => notation.product(factors, " * "),
        Layout::Quotient(parts) => notation.quotient(parts, " / "),
        // Folds have become loops, and anything else has been refused or will be.
        _ => String::new(),
    }
}
