//! The cells of one column that are neither numbers nor missing.

/// They are stored end to end, since a column of labels may have millions.
#[derive(Clone, Debug, Default)]
pub(super) struct TextCells {
    /// Ascending.
    rows: Vec<u32>,
    /// Where each cell ends in `joined`.
    ends: Vec<usize>,
    joined: String,
}

impl TextCells {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The row is below all that have been added.
    pub fn push(&mut self, row: usize, cell: &str) {
        self.joined.push_str(cell);
        self.rows.push(row.try_into().expect("the limit on cells is lower"));
        self.ends.push(self.joined.len());
    }

    /// Adds cells whose rows count from `offset`.
    pub fn append(&mut self, more: &Self, offset: usize) {
        self.rows.extend(more.rows.iter().map(|row| row + offset as u32));
        self.ends.extend(more.ends.iter().map(|end| end + self.joined.len()));
        self.joined.push_str(&more.joined);
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        self.rows.binary_search(&row.try_into().ok()?).ok().map(|k| self.cell(k))
    }

    /// Each row with its text.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &str)> {
        self.rows.iter().enumerate().map(|(k, &row)| (row as usize, self.cell(k)))
    }

    /// Without the rows from this one on.
    pub fn truncate(&mut self, row: usize) {
        while self.rows.pop_if(|last| *last as usize >= row).is_some() {
            self.ends.pop();
        }
        self.joined.truncate(self.ends.last().copied().unwrap_or(0));
    }

    fn cell(&self, k: usize) -> &str {
        &self.joined[k.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[k]]
    }
}

impl<'a> FromIterator<(usize, &'a str)> for TextCells {
    fn from_iter<I: IntoIterator<Item = (usize, &'a str)>>(cells: I) -> Self {
        let mut text = Self::default();
        cells.into_iter().for_each(|(row, cell)| text.push(row, cell));
        text
    }
}
