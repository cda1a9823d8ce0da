//! What a user can say about a file, where it could be read in two ways.

use encoding_rs::Encoding;

use super::number::Convention;
use super::separator::Separator;
use super::time;
use crate::diagnostic::{Error, Result};

/// Whatever is not set is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(super) separator: Option<Separator>,
    pub(super) decimal: Option<Convention>,
    pub(super) dates: Option<Convention>,
    pub(super) header: Header,
    pub(super) last: Option<usize>,
    pub(super) names: Vec<String>,
    pub(super) missing: Vec<String>,
    /// Whether a number such as -999 is to be believed.
    pub(super) has_no_codes: bool,
    /// Letters that may follow a number.
    pub(super) flags: Vec<String>,
    /// Whether each row is a series.
    pub(super) transpose: bool,
    pub(super) time: Option<time::Unit>,
    pub(super) origin: Option<f64>,
    pub(super) sheet: Option<String>,
    pub(super) encoding: Option<&'static Encoding>,
}

/// The line of the column names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Header {
    #[default]
    Found,
    Absent,
    At(usize),
}

impl Options {
    pub const NAMES: &[&str] = &[
        "separator",
        "decimal",
        "dates",
        "header",
        "last",
        "names",
        "missing",
        "time",
        "origin",
        "sheet",
        "encoding",
        "flags",
        "transpose",
    ];

    /// Sets one option from the text of its value. `names`, `missing` and `flags` add to a list.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let takes = |what: &str| Error::new(format!("`{name}` takes {what}, not `{value}`"));
        let one_of = |choices: [&str; 2]| {
            let index = choices.iter().position(|&choice| choice == value);
            index.ok_or_else(|| takes(&format!("\"{}\" or \"{}\"", choices[0], choices[1])))
        };
        let line = || value.parse().map_err(|_| takes("the number of a line"));
        match name {
            "separator" | "sep" | "delimiter" => {
                let separator = Separator::named(value);
                self.separator = Some(separator.ok_or_else(|| takes("one ASCII character, \"tab\" or \"space\""))?);
            }
            "decimal" => self.decimal = Some(one_of([".", ","])?),
            "dates" => self.dates = Some(one_of(["dmy", "mdy"])?),
            "header" if value.eq_ignore_ascii_case("none") || value == "0" => self.header = Header::Absent,
            "header" => self.header = Header::At(line()?),
            "last" => self.last = Some(line()?),
            "names" => self.names.push(value.into()),
            "missing" if value.eq_ignore_ascii_case("none") => self.has_no_codes = true,
            "missing" => self.missing.push(value.into()),
            "flags" if value.is_empty() || value.contains(|c: char| c.is_ascii_digit()) => {
                return Err(takes("letters or signs"));
            }
            "flags" => self.flags.push(value.into()),
            "transpose" => self.transpose = one_of(["false", "true"])? == 1,
            "time" => {
                let unit = time::UNITS.iter().find(|unit| !value.is_empty() && unit.name.starts_with(value));
                self.time = Some(*unit.ok_or_else(|| takes("seconds, minutes, hours, days, weeks or years"))?);
            }
            "origin" => match time::date(value) {
                [Some(date), Some(same)] if date == same => self.origin = Some(date),
                _ => return Err(takes("a date such as \"2024-01-31\"")),
            },
            "sheet" => self.sheet = Some(value.into()),
            "encoding" => {
                let encoding = Encoding::for_label(value.replace("latin-1", "latin1").as_bytes());
                self.encoding = Some(encoding.ok_or_else(|| takes("a name such as \"utf-16le\" or \"windows-1252\""))?);
            }
            _ => {
                let error = Error::new(format!("a data file has no option `{name}`"));
                let error = error.hint(format!("the options are {}", Self::NAMES.join(", ")));
                return Err(error.suggest(name, Self::NAMES.iter().copied()));
            }
        }
        Ok(())
    }

    pub(super) fn is_below_header(&self, line: usize) -> bool {
        !matches!(self.header, Header::At(header) if line <= header)
    }

    /// Whether the table goes on as far as this line.
    pub(super) fn reaches(&self, line: usize) -> bool {
        self.last.is_none_or(|last| line <= last)
    }
}
