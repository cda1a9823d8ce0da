//! The Hessian, assembled from the second derivatives of each term, so that it is as sparse as the formula.

use std::sync::Arc;

use itertools::Itertools;

use super::tapes::Inputs;
use crate::diagnostic::interrupt;
use crate::eval::{Adjoint, Circuit, Effect, Scope, Tape, Wire};
use crate::linalg::{Pattern, SparseSymmetric};
use crate::optimize::objective::Hessian;

/// Second derivatives may take this many gates, plus [`GROWTH`] for each of the gradient's.
const SPARE_GATES: usize = 200_000;
const GROWTH: usize = 10;
const MOST_ENTRIES: f64 = 1e8;
/// A Hessian of up to this many rows is dense, however many zeros it has.
const ALWAYS_DENSE: usize = 100;

pub struct Assembly {
    tape: Tape,
    streams: Vec<Stream>,
    pub pattern: Arc<Pattern>,
}

/// Where the numbers in one of the tape's streams belong among the Hessian's entries.
struct Stream {
    /// Past the last entry for an index that is out of range.
    slots: Vec<u32>,
    /// The positions of mixed derivatives by two indexes that coincide, which count twice on the diagonal.
    doubled: Vec<usize>,
}

/// A second derivative, once in each pass through `scope`.
struct Entry {
    scope: Scope,
    row: Wire,
    column: Wire,
    value: Wire,
    /// Whether it is by two different variables of the formula, which may yet be one coordinate.
    is_mixed: bool,
}

/// The lower triangle's row and column for two coordinates, unless one is out of range.
type Cell = Option<(u32, u32)>;

/// One of each symmetric pair, as gates.
pub struct SecondDerivatives {
    circuit: Circuit,
    entries: Vec<Entry>,
    /// How many numbers they make.
    pub count: f64,
}

impl Assembly {
    /// `None` on Ctrl-C.
    pub fn new(SecondDerivatives { circuit, entries, .. }: &SecondDerivatives, inputs: Inputs) -> Option<Self> {
        // Entries outside loops share the first stream, and each of the others has its own.
        let (outside, inside): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(|entry| entry.scope == Scope::TOP);
        let groups: Vec<&[&Entry]> = std::iter::once(&outside[..]).chain(inside.chunks(1)).collect();
        let tape_of = |part: fn(&Entry) -> Wire| {
            let streams = groups.iter().enumerate().flat_map(|(stream, group)| group.iter().map(move |e| (stream, e)));
            let pushes = streams.map(|(stream, entry)| Effect::Push { scope: entry.scope, stream, value: part(entry) });
            circuit.tape(&pushes.collect_vec())
        };
        let numbers_of = |part: fn(&Entry) -> Wire| {
            let mut streams = vec![Vec::new(); groups.len()];
            tape_of(part).run(&inputs.slices(&[]), &mut [], &mut streams);
            streams
        };
        let n = inputs.x.len();
        let coordinates = numbers_of(|entry| entry.row).into_iter().zip(numbers_of(|entry| entry.column));
        let cells = coordinates.map(|(rows, columns)| cells(n, &rows, &columns)).collect_vec();
        interrupt::check().ok()?;
        let pattern = Pattern::of_cells(
            n,
            cells.iter().flatten().flatten().map(|&(row, column)| (row as usize, column as usize)),
        );
        interrupt::check().ok()?;
        let streams =
            cells.into_iter().zip(&groups).map(|(cells, group)| Stream::new(&cells, group, &pattern)).collect();
        Some(Self { tape: tape_of(|entry| entry.value), streams, pattern: Arc::new(pattern) })
    }

    /// In the order of the pattern.
    pub fn entries(&self, inputs: Inputs) -> Vec<f64> {
        let mut parts: Vec<Vec<f64>> =
            self.streams.iter().map(|stream| Vec::with_capacity(stream.slots.len())).collect();
        self.tape.run(&inputs.slices(&[]), &mut [], &mut parts);
        let mut values = vec![0.0; self.pattern.rows.len() + 1];
        for (stream, parts) in self.streams.iter().zip(&parts) {
            stream.slots.iter().zip(parts).for_each(|(&slot, part)| values[slot as usize] += part);
            stream.doubled.iter().for_each(|&position| values[stream.slots[position] as usize] += parts[position]);
        }
        values.pop();
        values
    }

    pub fn at(&self, inputs: Inputs) -> Hessian {
        let (values, n) = (self.entries(inputs), self.pattern.order());
        let stays_sparse = n > ALWAYS_DENSE && (n > Hessian::LARGEST_DENSE || values.len() < n * n / 10);
        let hessian = Hessian::Sparse(SparseSymmetric { pattern: self.pattern.clone(), values });
        if stays_sparse { hessian } else { Hessian::Dense(hessian.into_dense()) }
    }
}

impl Stream {
    /// The stream takes a number from each of the `entries` in turn.
    fn new(cells: &[Cell], entries: &[&Entry], pattern: &Pattern) -> Self {
        let slot = |(row, column): (u32, u32)| pattern.slot(row as usize, column as usize);
        let is_doubled = |(cell, entry): (&Cell, &&Entry)| entry.is_mixed && cell.is_some_and(|(i, j)| i == j);
        Self {
            slots: cells.iter().map(|cell| cell.map_or(pattern.rows.len(), slot) as u32).collect(),
            doubled: cells.iter().zip(entries.iter().cycle()).positions(is_doubled).collect(),
        }
    }
}

impl SecondDerivatives {
    /// `None` if a term is coupled to the others through a sum, if they are too many, or on Ctrl-C.
    pub fn new(circuit: &Circuit, adjoints: &[Adjoint]) -> Option<Self> {
        let mut circuit = circuit.clone();
        let budget = SPARE_GATES + GROWTH * circuit.size();
        let mut entries = Vec::new();
        for first in adjoints {
            let seconds = circuit.adjoints(first.derivative, first.scope)?;
            if circuit.size() + entries.len() > budget || interrupt::requested() {
                return None;
            }
            entries.extend(seconds.into_iter().filter(|second| second.variable <= first.variable).map(|second| {
                Entry {
                    scope: second.scope,
                    row: first.coordinate,
                    column: second.coordinate,
                    value: second.derivative,
                    is_mixed: second.variable != first.variable,
                }
            }));
        }
        let count: f64 = entries.iter().map(|entry| circuit.passes(entry.scope)).sum();
        (count <= MOST_ENTRIES).then_some(Self { circuit, entries, count })
    }
}

fn cells(n: usize, rows: &[f64], columns: &[f64]) -> Vec<Cell> {
    let is_inside = |coordinate: f64| (1.0..=n as f64).contains(&coordinate);
    let cell =
        |(&i, &j): (&f64, &f64)| (is_inside(i) && is_inside(j)).then(|| (i.max(j) as u32 - 1, i.min(j) as u32 - 1));
    rows.iter().zip(columns).map(cell).collect()
}
