//! The three languages, their standard libraries, and the names that are legal in all of them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::expr::{Function, read};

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
    yield _ f grad hess out math range round pow sqrt log fabs fmax fmod isnan llround modulo minimum maximum OverflowError \
    Some Ok Err NAN INFINITY HUGE_VAL M_PI M_E \
    linux unix tgamma jn";

fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').contains(name) || read::is_elementary(name)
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

    /// Its name in the standard library, if it is there and has gradus's values.
    pub(super) fn library_name(self, function: Function) -> Option<String> {
        const EVERYWHERE: &str =
            "exp log10 log2 sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh floor ceil";
        let name = match function.name() {
            "exp" | "expm1" | "sinh" | "cosh" if self == Python => return None,
            "asinh" | "acosh" if self == Rust => return None,
            "ln" => self.pick("log", "log", "ln"),
            "expm1" => self.pick("expm1", "expm1", "exp_m1"),
            "log1p" => self.pick("log1p", "log1p", "ln_1p"),
            name @ "abs" => return Some(self.pick("", "f", "f64::").to_string() + name),
            "gamma" if self == C => "tgamma",
            name @ ("erf" | "erfc" | "lgamma") if self != Rust => name,
            name => EVERYWHERE.split(' ').find(|known| *known == name)?,
        };
        Some(self.library(name))
    }

    pub(super) fn library(self, name: &str) -> String {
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
    let name = match function {
        Function::Gamma => "tgamma",
        Function::Mod => "modulo",
        Function::Min => "minimum",
        Function::Max => "maximum",
        _ => function.name(),
    };
    name.into()
}

/// Hands out names that are legal in all three languages and are not in use.
#[derive(Clone, Default)]
pub struct Identifiers {
    taken: FxHashSet<String>,
    last_number: FxHashMap<String, usize>,
}

impl Identifiers {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name: String = wanted.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, 'v');
        }
        if is_reserved(&name) {
            name.push('_');
        }
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_string();
        while is_reserved(&name) || !self.taken.insert(name.clone()) {
            let number = self.last_number.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}{number}");
        }
        name
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }
}
