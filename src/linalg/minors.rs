//! Determinants by Laplace's expansion, which needs no pivot and so suits entries whose values are not known yet.

use rustc_hash::FxHashMap;

/// The minors of a square matrix of fewer than 32 rows, each found once.
pub struct Minors<T, F> {
    entries: Vec<T>,
    one: T,
    alternating_sum: F,
    known: FxHashMap<(u32, u32), T>,
}

impl<T: Clone, F: FnMut(Vec<(T, T)>) -> T> Minors<T, F> {
    /// The entries are by rows. From pairs `(a, b)`, `alternating_sum` makes `a₁b₁ - a₂b₂ + a₃b₃ - ...`.
    pub fn new(entries: Vec<T>, one: T, alternating_sum: F) -> Self {
        Self { entries, one, alternating_sum, known: FxHashMap::default() }
    }

    pub fn determinant(&mut self) -> T {
        self.without(0, 0)
    }

    pub fn minor(&mut self, row: usize, column: usize) -> T {
        self.without(1 << row, 1 << column)
    }

    /// The determinant without the rows and columns whose bits are set.
    fn without(&mut self, rows: u32, columns: u32) -> T {
        let (order, row) = (self.entries.len().isqrt(), rows.trailing_ones() as usize);
        if row == order {
            return self.one.clone();
        }
        if let Some(known) = self.known.get(&(rows, columns)) {
            return known.clone();
        }
        let pair = |j: usize| (self.entries[row * order + j].clone(), self.without(rows | 1 << row, columns | 1 << j));
        let pairs = (0..order).filter(|j| columns >> j & 1 == 0).map(pair).collect();
        let minor = (self.alternating_sum)(pairs);
        self.known.insert((rows, columns), minor.clone());
        minor
    }
}
