//! Whether letters that are run together are one name or a product.
//!
//! Books put a coefficient before its variable, as in `ax` and `kt`, and a subscript after its letter, as in `xc` and
//! `Km`. What fits both conventions is refused, and what is decided gets a note.

use super::names::Context;
use super::{Meaning, Token, TokenKind, greek_letter};
use crate::diagnostic::{Error, Result};

/// A longer name is never taken apart.
pub(super) const LONGEST: usize = 24;

/// So many tokens of an exponent are searched for its variable.
const LONGEST_EXPONENT: usize = 12;

/// The learning rate and the acidity, even beside a radius or a concentration.
const ABBREVIATIONS: [&str; 2] = ["lr", "pH"];

/// Functions of other programs and of other countries' books, which are neither products nor factors.
pub(super) const OTHER_FUNCTIONS: [&str; 11] =
    ["erfi", "sinc", "expm", "logm", "sqrtm", "lg", "tg", "ctg", "cotg", "arctg", "arcctg"];

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// One name, which nothing suggests is a product.
    Plain,
    Whole,
    Product,
    Ambiguous,
}

fn is_axis(letter: &str) -> bool {
    matches!(letter, "x" | "y" | "z")
}

fn is_usual_variable(letter: &str) -> bool {
    is_axis(letter) || letter == "t"
}

fn is_capital(letter: &str) -> bool {
    letter.starts_with(|c: char| c.is_ascii_uppercase())
}

/// Whether it reads aloud, as `mass` and `xmax` do. `abc` and `axy` have a vowel, but only follow the alphabet.
fn is_word(name: &str) -> bool {
    let head = name.trim_end_matches(['x', 'y', 'z']).as_bytes();
    name.contains(['a', 'e', 'i', 'o', 'u']) && !head.windows(2).all(|pair| pair[0] + 1 == pair[1])
}

/// Each letter with the digits after it.
fn letters(name: &str) -> Vec<&str> {
    let starts: Vec<usize> =
        name.match_indices(|c: char| !c.is_ascii_digit()).map(|(i, _)| i).chain([name.len()]).collect();
    starts.windows(2).map(|ends| &name[ends[0]..ends[1]]).collect()
}

impl Context<'_> {
    /// The factors of the undefined name at `position`, if it is a product.
    pub fn factors<'t>(&self, tokens: &'t [Token], position: usize) -> Result<Option<Vec<&'t str>>> {
        let (name, rest) = (tokens[position].text.as_str(), &tokens[position + 1..]);
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_simple = stem.len() < 2
            || greek_letter(stem).is_some()
            || ABBREVIATIONS.contains(&name)
            || OTHER_FUNCTIONS.contains(&name);
        if is_simple || name.len() > LONGEST || !name.is_ascii() || !self.is_undefined(name) {
            return Ok(None);
        }
        if name.contains('_') {
            // `C_1e^x`
            if let Some(first) = name.strip_suffix('e').filter(|first| first.ends_with(|c: char| c.is_ascii_digit()))
                && self.exponential(first, rest) == Some(Reading::Product)
            {
                return Ok(Some(self.noted_product(name, vec![first, "e"])));
            }
            return self.run_together_subscript(name).map_or(Ok(None), |(a, b)| Err(ambiguous(name, &[a, b])));
        }
        if let Some(letter) = name.strip_prefix("pi").filter(|letter| letter.len() == 1 && self.is_input(letter)) {
            return Err(Error::new(format!("`{name}` is not defined: write `pi {letter}` for a product")));
        }
        let factors = letters(name);
        let is_called = rest.first().is_some_and(|next| next.is("(") && !next.spaced);
        let reading = match factors[..] {
            [first, "e"] if let Some(reading) = self.exponential(first, rest) => reading,
            // `uv` and `yy'`
            [_, _]
                if !is_called
                    && factors
                        .iter()
                        .all(|letter| self.meaning(letter) == Meaning::Function && !self.is_input(letter)) =>
            {
                Reading::Product
            }
            [first, second] => self.pair(name, first, second),
            _ => self.run(name, &factors),
        };
        let follows_letter = position > 0
            && !tokens[position].spaced
            && tokens[position - 1].is_name()
            && !self.meaning(&tokens[position - 1].text).is_function();
        let reading = match reading {
            Reading::Product if self.usage.multiplied.contains(name) => self.beside_star(&factors),
            // Whoever writes `2πrh` leaves out every sign.
            Reading::Whole if follows_letter && factors.len() == 2 && factors[0] != "d" && !is_capital(name) => {
                Reading::Ambiguous
            }
            reading => reading,
        };

        match reading {
            Reading::Product => return Ok(Some(self.noted_product(name, factors))),
            _ if is_called => {}
            _ if let Some(spelling) = self.run_together_call(name) => {
                return Err(Error::new(format!("`{name}` is not defined: write `{spelling}`")));
            }
            Reading::Ambiguous => return Err(ambiguous(name, &factors)),
            // A fit lists its parameters anyway.
            Reading::Whole if self.usage.responses.is_empty() => {
                self.note_reading(format!("`{name}` as one name, not `{}`", factors.join("*")));
            }
            _ => {}
        }
        Ok(None)
    }

    fn noted_product<'t>(&self, name: &str, factors: Vec<&'t str>) -> Vec<&'t str> {
        self.note_reading(format!("`{name}` as `{}`", factors.join("*")));
        factors
    }

    /// A parameter, an index, a column, or a variable of differentiation.
    fn is_input(&self, letter: &str) -> bool {
        (self.meaning(letter) == Meaning::Variable || self.is_declared(letter))
            && !self.usage.responses.contains(letter)
    }

    fn has_value(&self, letter: &str) -> bool {
        letter != "e" && self.meaning(letter) == Meaning::Constant && self.names.variables_of(letter).is_empty()
    }

    /// An input, or a letter that the statement also uses on its own.
    fn is_used(&self, letter: &str) -> bool {
        let is_plain = self.meaning(letter) == Meaning::Unknown || self.has_value(letter);
        self.is_input(letter) || is_plain && self.usage.alone.contains(letter) && !self.usage.responses.contains(letter)
    }

    fn is_known(&self, letter: &str) -> bool {
        self.is_used(letter) || self.has_value(letter)
    }

    /// Whether the statement introduces it and then never writes it, as `U(h) = mgh` would if `mgh` were a name.
    fn is_unused(&self, letter: &str) -> bool {
        self.usage.bound.contains(letter) && !self.usage.operands.contains(letter)
    }

    /// Whether it has the likes of `ax^2 + bx`, and not the components `ax`, `ay`, `bx` and `by`.
    fn has_polynomial_in(&self, letter: &str) -> bool {
        let (usage, others) = (self.usage, ["ax", "ay", "az"].iter().filter(|name| self.usage.alone.contains(**name)));
        usage.raised.contains(&format!("a{letter}"))
            && usage.alone.contains(&format!("b{letter}"))
            && others.count() <= 1
            && !usage.has_star
    }

    fn pair(&self, name: &str, first: &str, second: &str) -> Reading {
        let is_against = |letter: &str| self.usage.compared.contains(&(name.into(), letter.into()));
        let is_doubtful =
            self.is_used(first) || self.is_used(second) || self.has_value(first) && self.has_value(second);
        let whole = if is_doubtful { Reading::Whole } else { Reading::Plain };
        let product_if = |condition: bool| if condition { Reading::Product } else { whole };
        let is_variable = self.is_input(second)
            || is_usual_variable(second) && (self.is_used(second) || self.has_polynomial_in(second));
        match () {
            // `fx` is no call.
            _ if self.meaning(first).is_function() && !self.is_input(first) => whole,
            _ if self.usage.responses.contains(first) || self.usage.responses.contains(second) => whole,
            // An increment, unless `d` is a variable, or a coefficient after `cx`.
            _ if first == "d" => {
                let is_coefficient = self.is_input("d") || self.usage.alone.contains(&format!("c{second}"));
                if is_variable && is_coefficient { Reading::Ambiguous } else { whole }
            }
            // `v0t` and `w1x1`
            _ if first.len() > 1 && !self.is_used(first) => {
                if self.is_used(second) {
                    Reading::Ambiguous
                } else {
                    whole
                }
            }
            // `CO2` beside `O2`
            _ if second.len() > 1 && !self.is_used(first) => product_if(is_variable && is_axis(&second[..1])),
            _ if is_variable => {
                let has_named_twin = || {
                    let mut twins = ('A'..='Z').chain('a'..='z').map(|first| format!("{first}{second}"));
                    self.usage.has_star
                        && twins.any(|twin| self.usage.multiplied.contains(&twin) && self.is_undefined(&twin))
                };
                let may_be_name = !self.is_known(first)
                    && !self.usage.multiplied.contains(name)
                    && (is_against(second) || has_named_twin());
                if may_be_name { Reading::Ambiguous } else { Reading::Product }
            }
            _ if is_axis(first) && is_axis(second) => product_if(first != second),
            // `xf(x)`
            _ if self.meaning(second).is_function() && !self.usage.alone.contains(name) => {
                product_if(self.is_used(first))
            }
            _ if is_against(first) && (is_usual_variable(first) || is_capital(first) || !self.is_known(second)) => {
                whole
            }
            _ if self.is_column(first) && self.usage.operands.contains(first) => whole,
            _ if is_axis(second) => product_if(self.is_used(first)),
            _ if !self.is_known(second) => {
                if self.is_unused(first) && !self.usage.multiplied.contains(name) {
                    Reading::Ambiguous
                } else {
                    whole
                }
            }
            // `Tc` and `Ea`, but not `Av` for a matrix and a vector.
            _ if is_capital(first) && !is_capital(second) && !self.is_unused(first) => product_if(
                self.has_value(first) && self.has_value(second) && (self.is_used(first) || self.is_used(second)),
            ),
            _ if self.is_known(first) => product_if(self.is_used(first) || self.is_used(second)),
            _ => product_if(self.is_used(second) && !self.usage.has_star && self.brought().columns.is_empty()),
        }
    }

    /// Three letters or more.
    fn run(&self, name: &str, factors: &[&str]) -> Reading {
        let are_known = factors.iter().all(|letter| self.is_known(letter));
        let has_variable = factors.iter().any(|letter| self.is_used(letter));
        let is_coefficient = |first: &str| self.is_known(first) || matches!(first, "a" | "b" | "c" | "h" | "k");
        let is_monomial =
            |rest: &[&str]| rest.is_sorted_by(|a, b| a < b) && rest.iter().all(|v| is_axis(&v[..1]) && self.is_used(v));
        match () {
            _ if is_word(&name.replace(|c: char| c.is_ascii_digit(), "")) => {
                if are_known {
                    Reading::Whole
                } else {
                    Reading::Plain
                }
            }
            _ if are_known && has_variable || name == "xyz" => Reading::Product,
            _ if is_coefficient(factors[0]) && is_monomial(&factors[1..]) => Reading::Product,
            _ if factors.iter().any(|letter| self.is_unused(letter)) && !self.usage.multiplied.contains(name) => {
                Reading::Ambiguous
            }
            _ if are_known || has_variable => Reading::Whole,
            _ => Reading::Plain,
        }
    }

    /// Whoever writes `kx*x` would have written `k*x` for a product. In `2*xy` nothing speaks for a name either.
    fn beside_star(&self, factors: &[&str]) -> Reading {
        let is_subscript = |letter: &&str| self.usage.operands.contains(*letter);
        if !self.is_used(factors[0]) && factors[1..].iter().all(is_subscript) {
            Reading::Whole
        } else {
            Reading::Ambiguous
        }
    }

    /// `Ce^x` and `ae^(-kt)` are products, while `Re^n` and `Te^4` are powers of one name.
    fn exponential(&self, first: &str, rest: &[Token]) -> Option<Reading> {
        let raised =
            rest.first().filter(|token| token.kind == TokenKind::Raised).map(|token| super::tokens(&token.text));
        let exponent = match (&raised, rest) {
            (Some(raised), _) => &raised[..],
            (None, [caret, rest @ ..]) if caret.is("^") => {
                let sign = usize::from(rest.first()?.is("-"));
                let length = if rest.get(sign)?.opens() { LONGEST_EXPONENT } else { 1 };
                &rest[..rest.iter().take(sign + length).take_while(|token| !token.closes()).count()]
            }
            _ => return None,
        };
        let names = || exponent.iter().filter(|token| token.is_name()).map(|token| token.text.as_str());
        let is_usual = |name: &str| name == "theta" || name.len() <= 2 && name.ends_with(['x', 'y', 'z', 't']);
        let decays = exponent.iter().find(|token| !token.opens()).is_some_and(|token| token.is("-")) && first != "R";
        let is_factor = !is_capital(first) && self.is_used(first);
        let has_name = names().next().is_some();
        (has_name && (names().any(is_usual) || decays || is_factor))
            .then_some(Reading::Product)
            .or(has_name.then_some(Reading::Whole))
    }

    /// The two parts of `a_1x`, `w_ix_i` or `k_BT`.
    fn run_together_subscript<'n>(&self, name: &'n str) -> Option<(&'n str, &'n str)> {
        let (stem, rest) = name.split_once('_')?;
        let subscript = rest.split('_').next()?;
        let (index, letter) = subscript.split_at(subscript.len().checked_sub(1)?);
        let is_number = index.parse::<u8>().is_ok();
        let is_product = if subscript.len() < rest.len() {
            is_number || matches!(index, "i" | "j" | "k") && self.usage.indexes.contains(index)
        } else {
            is_number && self.is_used(letter)
                || index.len() == 1
                    && !is_word(subscript)
                    && self.is_unused(letter)
                    && !self.usage.indexes.contains(letter)
        };
        let is_symbol = stem.len() == 1 || greek_letter(stem).is_some();
        (is_symbol && is_product && letter.starts_with(char::is_alphabetic))
            .then(|| name.split_at(stem.len() + 1 + index.len()))
    }

    /// The `x` and `i` of an undefined `x_i`, or the `A`, `i` and `j` of `A_ij`, where those are indexes.
    pub fn subscripted<'n>(&self, name: &'n str) -> Option<(&'n str, Vec<&'n str>)> {
        let (base, subscript) = name.rsplit_once('_').filter(|(_, subscript)| subscript.is_ascii())?;
        let are_indexes = |names: &Vec<&str>| names.iter().all(|name| self.usage.indexes.contains(*name));
        let pair = (subscript.len() == 2).then(|| vec![&subscript[..1], &subscript[1..]]);
        let indexes = [Some(vec![subscript]), pair].into_iter().flatten().find(are_indexes)?;
        (!base.is_empty() && !self.is_declared(name)).then_some((base, indexes))
    }

    /// `sin(2x)` for `sin2x`, and `x sin(x)` for `xsinx`.
    fn run_together_call(&self, name: &str) -> Option<String> {
        let is_operand = |text: &str| is_axis(text) || text == "theta" || self.is_variable(text);
        let is_multiple = |text: &str| is_operand(text.trim_start_matches(|c: char| c.is_ascii_digit()));
        let mut cuts = (0..name.len()).flat_map(|start| (start + 2..name.len()).rev().map(move |end| (start, end)));
        cuts.find_map(|(start, end)| {
            let (factor, function, argument) = (&name[..start], &name[start..end], &name[end..]);
            let fits = is_multiple(argument) && self.meaning(function) == Meaning::Builtin;
            match factor {
                "" if fits => Some(format!("{function}({argument})")),
                _ if fits && is_operand(factor) => Some(format!("{factor} {function}({argument})")),
                _ => None,
            }
        })
    }
}

fn ambiguous(name: &str, factors: &[&str]) -> Error {
    let subscripted = format!("{}_{}", factors[0], factors[1..].concat());
    let one_name = if name.contains('_') { "define it first".into() } else { format!("`{subscripted}`") };
    let product = factors.join("*");
    Error::new(format!("`{name}` can be read two ways: write `{product}` for a product, or {one_name} for one name"))
}
