//! How the cells of one column are written, judged from the first rows.

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::cell::{is_missing, is_stars};
use super::number::{self, Convention, DECIMAL_COMMA, DECIMAL_POINT, Readings};
use super::separator::Separator;
use super::{Options, time};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number,
    Date,
    Clock,
    Truth,
}

#[derive(Clone, Debug)]
pub(super) struct Format {
    pub kind: Kind,
    /// Which of a cell's two readings holds, if the file shows it.
    pub convention: Option<Convention>,
    /// Whether the convention is only the custom for this separator, which is too little to take `1,234` for thousands.
    presumed: bool,
    /// A cell that the presumed convention reads one way, and that may well be meant the other.
    pub doubtful: Option<String>,
    /// The currency or unit written beside the numbers.
    pub unit: Option<String>,
    /// Whether most cells are words.
    pub is_text: bool,
}

pub(super) enum Cell {
    Value(f64),
    Missing,
    Text,
    Ambiguous,
}

/// Whether a cell would be a number in a column of the right format.
pub(super) fn is_value(cell: &str) -> bool {
    // `yes` and `no` are left out, since `No` is a common header.
    fast_float2::parse::<f64, _>(cell).is_ok_and(f64::is_finite)
        || Format { unit: number::unit_of(cell).map(String::from), ..Format::of(Kind::Number) }.reads(cell)
        || [Kind::Date, Kind::Clock].into_iter().any(|kind| Format::of(kind).reads(cell))
        || cell.len() > 3 && number::truth(cell).is_some()
}

impl Format {
    fn of(kind: Kind) -> Self {
        Self { kind, convention: None, presumed: false, doubtful: None, unit: None, is_text: false }
    }

    /// The format of each column, from samples of their cells.
    pub fn infer(samples: &[Vec<&str>], separator: Separator, options: &Options) -> Vec<Self> {
        let mut formats: Vec<_> = samples.par_iter().with_min_len(64).map(|cells| Self::best_for(cells)).collect();
        let shown: Vec<_> = formats
            .par_iter()
            .zip(samples)
            .with_min_len(64)
            .map(|(format, cells)| format.conventions_in(cells))
            .collect();
        let in_file = |kind| {
            let of_kind = formats.iter().zip(&shown).filter(|(format, _)| format.kind == kind && !format.is_text);
            of_kind.flat_map(|(_, shown)| shown.iter().copied()).unique().collect_vec()
        };
        let (marks, orders) = (in_file(Kind::Number), in_file(Kind::Date));
        for (format, shown, cells) in izip!(&mut formats, &shown, samples) {
            let (option, in_file) =
                if format.kind == Kind::Number { (options.decimal, &marks) } else { (options.dates, &orders) };
            let evidence = if shown.is_empty() { in_file } else { shown };
            format.convention = option.or(evidence.iter().copied().exactly_one().ok());
            if format.kind == Kind::Number && option.is_none() && evidence.is_empty() {
                format.presume_decimal_mark(cells, separator);
            }
        }
        formats
    }

    /// Goes by custom: semicolons separate the cells where commas are decimal marks.
    fn presume_decimal_mark(&mut self, cells: &[&str], separator: Separator) {
        let custom = if separator == Separator::SEMICOLON { DECIMAL_COMMA } else { DECIMAL_POINT };
        let reads_two_ways = |cell: &&&str| matches!(self.readings(cell), [Some(a), Some(b)] if a != b);
        let two_way = cells.iter().filter(reads_two_ways).collect_vec();
        let is_whole = |cell: &&str| cell.parse::<i16>().is_ok_and(|whole| whole != 0);
        // `56` beside `1.234` is how thousands look. Beside `1.200` it is hardly how decimals do.
        let may_be_thousands = separator != Separator::COMMA && cells.iter().any(is_whole);
        if !(may_be_thousands && custom == DECIMAL_POINT && two_way.iter().any(|cell| cell.ends_with('0'))) {
            (self.convention, self.presumed) = (Some(custom), true);
            let is_read = |cell: &&str| may_be_thousands && matches!(self.read(cell), Cell::Value(_));
            self.doubtful = two_way.first().map(|&&cell| cell).filter(is_read).map(String::from);
        }
    }

    /// The first kind that reads half of the cells. Failing that, the column is text with some cells of the best kind.
    fn best_for(cells: &[&str]) -> Self {
        let filled = cells.iter().filter(|cell| !is_missing(cell)).collect_vec();
        // With no number among them, stars are grades, such as those of significance.
        if filled.is_empty() && cells.iter().filter(|cell| is_stars(cell)).unique().count() > 1 {
            return Self { is_text: true, ..Self::of(Kind::Number) };
        }
        let unit = filled.iter().find_map(|cell| number::unit_of(cell));
        let is_usual = |unit: &&str| 2 * filled.iter().filter(|cell| cell.contains(unit)).count() > filled.len().max(2);
        let (mut best, mut most_read) = (Self::of(Kind::Number), 0);
        for kind in [Kind::Number, Kind::Date, Kind::Clock, Kind::Truth] {
            let unit = unit.filter(is_usual).filter(|_| kind == Kind::Number).map(String::from);
            let format = Self { unit, ..Self::of(kind) };
            let read = filled.iter().filter(|cell| format.reads(cell)).count();
            if read > most_read {
                (best, most_read) = (format, read);
            }
            if 2 * read >= filled.len() {
                return best;
            }
        }
        Self { is_text: true, ..best }
    }

    /// The conventions under which alone some cell makes sense.
    fn conventions_in(&self, cells: &[&str]) -> Vec<Convention> {
        let settled = |cell: &&str| self.readings(cell).iter().positions(Option::is_some).exactly_one().ok();
        cells.iter().filter_map(settled).unique().collect()
    }

    fn reads(&self, cell: &str) -> bool {
        self.readings(cell) != [None; 2]
    }

    pub fn readings(&self, cell: &str) -> Readings {
        match self.kind {
            Kind::Date => time::date(cell),
            Kind::Clock => [time::clock(cell); 2],
            Kind::Truth => [number::truth(cell); 2],
            Kind::Number => match &self.unit {
                Some(unit) if number::unit_of(cell) == Some(unit) => {
                    let divisor = if unit == "%" { 100.0 } else { 1.0 };
                    number::readings(cell.replacen(unit, "", 1).trim()).map(|reading| Some(reading? / divisor))
                }
                _ => number::readings(cell),
            },
        }
    }

    /// Whether a cell that is a number to a program means that same number here.
    pub fn is_plain(&self) -> bool {
        self.kind == Kind::Number && self.convention == Some(DECIMAL_POINT)
    }

    /// The value of a cell that is just digits with this column's decimal mark.
    pub fn quick(&self, cell: &[u8]) -> Option<f64> {
        let mut buffer = [0; 32];
        let digits = match (self.kind, self.convention?) {
            (Kind::Number, DECIMAL_POINT) => cell,
            (Kind::Number, _) => {
                let swapped = cell.iter().map(|&byte| match byte {
                    b',' => b'.',
                    b'.' => b',',
                    _ => byte,
                });
                buffer.iter_mut().set_from(swapped);
                buffer.get(..cell.len())?
            }
            _ => return None,
        };
        fast_float2::parse(digits).ok().filter(|value: &f64| value.is_finite())
    }

    pub fn shows_decimal_commas(&self) -> bool {
        self.kind == Kind::Number && self.convention == Some(DECIMAL_COMMA) && !self.presumed
    }

    pub fn read(&self, cell: &str) -> Cell {
        match (self.readings(cell), self.convention) {
            ([None, None], _) if is_missing(cell) && !(self.is_text && is_stars(cell)) => Cell::Missing,
            ([None, None], _) => Cell::Text,
            ([Some(a), Some(b)], Some(convention)) if a != b => {
                let (chosen, other) = ([a, b][convention], [b, a][convention]);
                if self.presumed && chosen.abs() > other.abs() { Cell::Ambiguous } else { Cell::Value(chosen) }
            }
            ([Some(a), Some(b)], None) if a != b => Cell::Ambiguous,
            ([Some(value), _] | [_, Some(value)], _) => Cell::Value(value),
        }
    }
}
