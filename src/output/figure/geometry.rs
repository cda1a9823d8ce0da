//! Lines on the page: clipping them, and dropping the points that nobody could see.

pub type Point = [f64; 2];
pub(super) type Polyline = Vec<Point>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn around([x, y]: Point, half_width: f64, half_height: f64) -> Self {
        Self { left: x - half_width, top: y - half_height, right: x + half_width, bottom: y + half_height }
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(&self) -> Point {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }

    /// False for a point that is not finite.
    pub fn contains(&self, point: Point) -> bool {
        distance(point, self.clamp(point)) < 0.01
    }

    pub fn clamp(&self, [x, y]: Point) -> Point {
        [x.max(self.left).min(self.right), y.max(self.top).min(self.bottom)]
    }

    /// The corners, and the first again.
    pub fn outline(&self) -> Polyline {
        let Self { left, top, right, bottom } = *self;
        vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
    }

    /// The pieces of a line that lie inside. A point that is not finite breaks the line.
    pub fn clip(&self, line: &[Point]) -> Vec<Polyline> {
        let mut pieces: Vec<Polyline> = Vec::new();
        let mut joined = false;
        for pair in line.windows(2) {
            let Some([from, to]) = self.clip_segment(pair[0], pair[1]) else {
                joined = false;
                continue;
            };
            match pieces.last_mut() {
                Some(piece) if joined => piece.push(to),
                _ => pieces.push(vec![from, to]),
            }
            joined = self.contains(pair[1]);
        }
        pieces
    }

    /// Liang and Barsky's clipping.
    fn clip_segment(&self, a: Point, b: Point) -> Option<[Point; 2]> {
        // Measuring from the inner end keeps the digits when the other is astronomically far.
        if self.contains(b) && !self.contains(a) {
            return self.clip_segment(b, a).map(|[from, to]| [to, from]);
        }
        let (mut enter, mut leave) = (0.0f64, 1.0f64);
        for (axis, low, high) in [(0, self.left, self.right), (1, self.top, self.bottom)] {
            let run = b[axis] - a[axis];
            if !run.is_finite() || (run == 0.0 && !(low..=high).contains(&a[axis])) {
                return None;
            } else if run != 0.0 {
                let (first, second) = ((low - a[axis]) / run, (high - a[axis]) / run);
                (enter, leave) = (enter.max(first.min(second)), leave.min(first.max(second)));
            }
        }
        (enter <= leave).then(|| [enter, leave].map(|share| self.clamp(along(a, b, share))))
    }
}

pub(super) fn is_finite(point: Point) -> bool {
    point.iter().all(|coordinate| coordinate.is_finite())
}

pub(super) fn along(a: Point, b: Point, share: f64) -> Point {
    [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share]
}

pub(super) fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// Douglas and Peucker's simplification, to a fraction of a pixel.
pub(super) fn simplify(line: &[Point]) -> Polyline {
    const TOLERANCE: f64 = 0.12;
    // Working in stretches bounds the quadratic worst case, which a zigzag reaches.
    const STRETCH: usize = 256;
    let last = line.len().saturating_sub(1);
    let mut kept: Polyline = line.first().into_iter().copied().collect();
    let mut pending: Vec<_> = (0..last).step_by(STRETCH).map(|from| (from, last.min(from + STRETCH))).rev().collect();
    while let Some((from, to)) = pending.pop() {
        let offsets = (from + 1..to).map(|i| (offset(line[i], line[from], line[to]), i));
        match offsets.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((offset, farthest)) if offset > TOLERANCE => pending.extend([(farthest, to), (from, farthest)]),
            _ => kept.push(line[to]),
        }
    }
    kept
}

/// The distance from a point to the segment from `a` to `b`.
fn offset(point: Point, a: Point, b: Point) -> f64 {
    let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
    let share = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE);
    distance(point, along(a, b, share.clamp(0.0, 1.0)))
}
