//! How Python, C and Rust spell expressions and statements.

use itertools::Itertools;

use crate::expr::print::layout::{Layout, Level};
use crate::expr::{Function, deeper};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    C,
    Rust,
}

use Language::{C, Python, Rust};

/// The keywords of all three languages, and the names that generated code or its headers use.
const RESERVED: &str = "abstract and as assert async auto await become bool box break case char class const continue \
    crate def default del do double dyn elif else enum except extern false False final finally float fn for from gen \
    global goto if impl import in inline int is lambda let long loop macro match mod move mut None nonlocal not or \
    override pass priv pub raise ref register restrict return self Self short signed sizeof static struct super switch \
    trait true True try type typedef typeof union unsafe unsized unsigned use virtual void volatile where while with \
    yield _ f grad hess out math range round pow sqrt log fabs fmin fmax lround Some Ok Err NAN INFINITY HUGE_VAL M_PI M_E \
    linux unix";

pub fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').contains(name) || Function::named(name).is_some()
}

impl Language {
    pub const EXTENSIONS: [&str; 3] = ["py", "c", "rs"];

    pub fn of_extension(extension: &str) -> Option<Self> {
        Self::EXTENSIONS.iter().position(|known| *known == extension).map(|position| [Python, C, Rust][position])
    }

    pub(super) fn pick<T>(self, python: T, c: T, rust: T) -> T {
        match self {
            Python => python,
            C => c,
            Rust => rust,
        }
    }

    /// Its name in the standard library, if it is there.
    pub(super) fn library_name(self, function: Function) -> Option<String> {
        const EVERYWHERE: &str =
            "exp log10 log2 sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh floor ceil";
        let name = match function.name() {
            "ln" => self.pick("log", "log", "ln"),
            "expm1" => self.pick("expm1", "expm1", "exp_m1"),
            "log1p" => self.pick("log1p", "log1p", "ln_1p"),
            name @ ("abs" | "min" | "max") => return Some(self.pick("", "f", "f64::").to_string() + name),
            name @ ("erf" | "erfc") if self != Rust => name,
            name => EVERYWHERE.split(' ').find(|known| *known == name)?,
        };
        Some(self.library(name))
    }

    fn library(self, name: &str) -> String {
        format!("{}{name}", self.pick("math.", "", "f64::"))
    }

    pub(super) fn number(self, digits: &str) -> String {
        match digits {
            "inf" => self.pick("math.inf", "INFINITY", "f64::INFINITY").into(),
            "nan" => self.pick("math.nan", "NAN", "f64::NAN").into(),
            _ if self == Python || digits.contains(['.', 'e']) => digits.into(),
            _ => format!("{digits}.0"),
        }
    }
}

/// The name of a function that the generated file defines for itself.
pub fn helper_name(function: Function) -> String {
    if function == Function::Mod { "modulo".into() } else { function.name().into() }
}

pub struct Speller<'a> {
    pub language: Language,
    /// The loop counters, which are integers.
    pub counters: &'a [String],
}

impl Speller<'_> {
    /// As a floating-point number.
    pub fn real(&self, layout: &Layout) -> String {
        let language = self.language;
        let list = |items: &[Layout]| items.iter().map(|item| self.real(item)).join(", ");
        deeper(|| match layout {
            Layout::Number(digits) => language.number(digits),
            Layout::Name(name) if self.counters.contains(name) => {
                language.pick(name.clone(), format!("(double){name}"), format!("({name} as f64)"))
            }
            Layout::Name(name) => name.clone(),
            Layout::Pi => language.pick("math.pi", "3.141592653589793", "std::f64::consts::PI").into(),
            Layout::E => language.pick("math.e", "2.718281828459045", "std::f64::consts::E").into(),
            Layout::Power(parts) => match (&parts[1], language) {
                (Layout::Number(n), Python) if n.parse::<u16>().is_ok() => {
                    format!("{}**{n}", self.within(&parts[0], Level::Atom))
                }
                (Layout::Number(n), Rust) if n.parse::<u16>().is_ok() => {
                    format!("f64::powi({}, {n})", self.real(&parts[0]))
                }
                _ => format!("{}({})", language.library(language.pick("pow", "pow", "powf")), list(&parts[..])),
            },
            Layout::Root(radicand) => format!("{}({})", language.library("sqrt"), self.real(radicand)),
            Layout::Call(Function::If, args) => {
                self.choice(&self.condition(&args[0]), &self.real(&args[1]), &self.real(&args[2]))
            }
            Layout::Chain(..) => self.choice(&self.condition(layout), &language.number("1"), &language.number("0")),
            Layout::Call(function, args) => {
                format!(
                    "{}({})",
                    language.library_name(*function).unwrap_or_else(|| helper_name(*function)),
                    list(args)
                )
            }
            Layout::Element(array, indexes) => {
                let position = self.whole(&indexes[0]);
                let needs_cast = language == Rust && !matches!(indexes[0], Layout::Number(_));
                format!(
                    "{}[{}]",
                    self.real(array),
                    if needs_cast { format!("({position}) as usize") } else { position }
                )
            }
            _ => arithmetic(layout, |part, level| self.within(part, level)),
        })
    }

    fn within(&self, layout: &Layout, level: Level) -> String {
        if layout.level() < level { format!("({})", self.real(layout)) } else { self.real(layout) }
    }

    fn choice(&self, condition: &str, then: &str, otherwise: &str) -> String {
        match self.language {
            Python => format!("({then} if {condition} else {otherwise})"),
            C => format!("({condition} ? {then} : {otherwise})"),
            Rust => format!("(if {condition} {{ {then} }} else {{ {otherwise} }})"),
        }
    }

    /// As an integer, for a subscript or the end of a loop.
    pub fn whole(&self, layout: &Layout) -> String {
        let bracketed = |part: &Layout, level| match self.whole(part) {
            text if part.level() < level => format!("({text})"),
            text => text,
        };
        match layout {
            _ if !self.is_whole(layout) => {
                let real = self.real(layout);
                self.language.pick(
                    format!("round({real})"),
                    format!("lround({real})"),
                    format!("(f64::round({real}) as i64)"),
                )
            }
            Layout::Number(text) | Layout::Name(text) => text.clone(),
            _ => arithmetic(layout, bracketed),
        }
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

    pub fn condition(&self, layout: &Layout) -> String {
        let Layout::Chain(sides, links) = layout else { return format!("{} != 0.0", self.real(layout)) };
        let [and, or] = if self.language == Python { [" and ", " or "] } else { [" && ", " || "] };
        if layout.level() == Level::Logic {
            let joint = if links[0] == "and" { and } else { or };
            return sides.iter().map(|side| format!("({})", self.condition(side))).join(joint);
        }
        let are_whole = sides.iter().all(|side| self.is_whole(side));
        let sides = sides.iter().map(|side| if are_whole { self.whole(side) } else { self.real(side) });
        sides.tuple_windows().zip(links).map(|((left, right), link)| format!("{left} {link} {right}")).join(and)
    }
}

/// Signs, sums, products and quotients, which all three languages write alike.
fn arithmetic(layout: &Layout, within: impl Fn(&Layout, Level) -> String) -> String {
    match layout {
        Layout::Negative(magnitude) => format!("-{}", within(magnitude, Level::Quotient)),
        Layout::Sum(terms) => Layout::join_terms(terms, within),
        Layout::Product(factors) => factors.iter().map(|factor| within(factor, Level::Product)).join(" * "),
        Layout::Quotient(parts) => {
            format!("{} / {}", within(&parts[0], Level::Product), within(&parts[1], Level::Power))
        }
        // Folds have become loops, and anything else has been refused or will be.
        _ => String::new(),
    }
}
