//! The rows that sum up the others, such as `Total` and `SD`. Among labels, these words may also be ordinary names.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

/// So many rows of statistics may end a table.
const LONGEST_FOOTER: usize = 12;
/// How far a total, and a statistic of few digits, may be from the exact value, as a share of it.
const TOTAL_ROUNDING: f64 = 2e-3;
const STATISTIC_ROUNDING: f64 = 3e-2;

/// What a label says of its row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Total,
    /// Begins or ends with such a word, as `A Total`, `Mean (n=4)` and `Total protein` do.
    Mention,
    /// With a hash of its word.
    Statistic(u64),
}

impl Label {
    /// Only totals are looked for past the first column, since `n` is a common cell there.
    pub fn of(cell: &str, column: usize) -> Option<Self> {
        let whole = Self::of_word(cell);
        if column > 0 {
            return whole.filter(|&label| label == Self::Total);
        }
        whole.or_else(|| {
            let ends = [cell.split_once([' ', '('])?.0, cell.rsplit(' ').next()?];
            ends.into_iter().any(|word| Self::of_word(word) == Some(Self::Total)).then_some(Self::Mention)
        })
    }

    fn of_word(word: &str) -> Option<Self> {
        let (mut letters, mut length) = ([0; 24], 0);
        for byte in word.bytes().filter(|byte| !byte.is_ascii_punctuation() && *byte != b' ') {
            *letters.get_mut(length)? = byte.to_ascii_lowercase();
            length += 1;
        }
        match str::from_utf8(&letters[..length]).ok()? {
            "total" | "totals" | "subtotal" | "grandtotal" | "sum" | "mean" | "average" | "avg" | "summe"
            | "gesamt" | "mittelwert" | "合计" | "合計" => Some(Self::Total),
            "sd" | "std" | "stdev" | "stddev" | "standarddeviation" | "se" | "sem" | "stderr" | "stderror"
            | "standarderror" | "var" | "variance" | "cv" | "rsd" | "min" | "minimum" | "max" | "maximum"
            | "median" | "range" | "95ci" | "n" | "count" => Some(Self::Statistic(xxh3_64(&letters))),
            _ => None,
        }
    }
}

/// A row with such a label: its number among the rows, from 0, and its line in the file.
#[derive(Clone)]
pub(super) struct Labelled {
    pub row: usize,
    pub line: usize,
    pub label: Label,
    pub cell: String,
    /// Whether its column holds other words, and not numbers.
    pub is_among_labels: bool,
}

/// The labelled rows that are summaries: those whose numbers show it, and those directly below one.
pub(super) fn summaries(columns: &[Vec<f64>], labelled: &[Labelled]) -> Vec<Labelled> {
    // A word that is more common than the totals names a group.
    let uses = labelled.iter().counts_by(|labelled| labelled.label);
    let totals = labelled.iter().filter(|labelled| !matches!(labelled.label, Label::Statistic(_))).count();
    let is_rare = |labelled: &&Labelled| !labelled.is_among_labels || uses[&labelled.label] <= totals.max(1);
    let candidates: Vec<&Labelled> = labelled.iter().filter(is_rare).collect();
    let mut sums = vec![Sums::default(); columns.len()];
    let (mut found, mut summed): (Vec<Labelled>, usize) = (Vec::new(), 0);
    for (position, &labelled) in candidates.iter().enumerate() {
        let Labelled { row, label, .. } = *labelled;
        sums.iter_mut().zip(columns).for_each(|(sums, column)| sums.add(&column[summed..row]));
        let left = columns[0].len() - row;
        let in_footer = left == candidates.len() - position && left <= LONGEST_FOOTER;
        let mut filled = sums.iter().zip(columns).filter(|(_, column)| !column[row].is_nan());
        let width = filled.clone().count();
        let holds_total = |(sums, column): (&Sums, &Vec<f64>)| sums.has_total(column[row]);
        let is_summary = match label {
            _ if !labelled.is_among_labels => true,
            Label::Mention => width > 0 && filled.all(holds_total),
            _ if found.last().is_some_and(|above| above.row + 1 == row) => true,
            Label::Total => filled.any(holds_total),
            // One number is too little to tell the maximum from a pupil named Max.
            Label::Statistic(_) => {
                in_footer && width * left > 1 && filled.all(|(_, column)| is_statistic(column[row], &column[..row]))
            }
        };
        summed = row + usize::from(is_summary);
        if is_summary {
            sums.iter_mut().for_each(|sums| sums.group = (0.0, 0.0));
            found.push(labelled.clone());
        }
    }
    found
}

/// The sum and count of a column's numbers since the last summary, and from the top.
#[derive(Clone, Default)]
struct Sums {
    group: (f64, f64),
    all: (f64, f64),
}

impl Sums {
    fn add(&mut self, values: &[f64]) {
        let values = values.iter().filter(|value| !value.is_nan());
        let (sum, count) = (values.clone().sum::<f64>(), values.count() as f64);
        for (total, number) in [&mut self.group, &mut self.all] {
            (*total, *number) = (*total + sum, *number + count);
        }
    }

    fn has_total(&self, value: f64) -> bool {
        let mut totals = [self.group, self.all].into_iter().flat_map(|(sum, count)| [sum, sum / count]);
        totals.any(|total| (value - total).abs() < TOTAL_ROUNDING * total.abs())
    }
}

fn is_statistic(value: f64, above: &[f64]) -> bool {
    let mut values: Vec<f64> = above.iter().copied().filter(|value| !value.is_nan()).collect();
    if values.len() < 3 {
        return false;
    }
    values.sort_unstable_by(f64::total_cmp);
    let (last, n) = (values.len() - 1, values.len() as f64);
    let mean = values.iter().sum::<f64>() / n;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let spreads = [squares / (n - 1.0), squares / n]
        .into_iter()
        .flat_map(|variance| [variance, variance.sqrt(), (variance / n).sqrt(), 100.0 * variance.sqrt() / mean]);
    let median = values[last / 2].midpoint(values[last.div_ceil(2)]);
    let is_near = |exact: f64, rounding: f64| (value - exact).abs() <= rounding * exact.abs();
    [values[0], values[last], n].contains(&value)
        || is_near(median, TOTAL_ROUNDING)
        || spreads.into_iter().any(|spread| is_near(spread, STATISTIC_ROUNDING))
}
