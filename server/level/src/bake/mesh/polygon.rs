//! What is left of a triangle between some lines of the grid.

/// Four cuts leave a triangle with at most seven corners. Rounding may add a few.
const MAX_CORNERS: usize = 10;

/// A convex polygon. Each corner is cells along the ground, and a height in metres.
#[derive(Debug, Clone, Copy)]
pub(super) struct Polygon {
    corners: [[f64; 3]; MAX_CORNERS],
    count: usize,
}

impl Polygon {
    const EMPTY: Self = Self { corners: [[0.0; 3]; MAX_CORNERS], count: 0 };

    pub fn new(triangle: [[f64; 3]; 3]) -> Self {
        let mut polygon = Self::EMPTY;
        triangle.into_iter().for_each(|corner| polygon.push(corner));
        polygon
    }

    #[inline]
    pub fn corners(&self) -> &[[f64; 3]] {
        &self.corners[..self.count]
    }

    /// The least and the greatest coordinate along `axis`.
    #[inline]
    pub fn range(&self, axis: usize) -> [f64; 2] {
        range_of(self.corners().iter().map(|corner| corner[axis]))
    }

    /// Seen from above.
    #[inline]
    pub fn area(&self) -> f64 {
        let [x, y, _] = self.corners[0];
        let fan =
            |it: &[[f64; 3]]| (it[0][0] - x) * (it[1][1] - y) - (it[0][1] - y) * (it[1][0] - x);
        0.5 * self.corners().windows(2).map(fan).sum::<f64>().abs()
    }

    /// The part from `least` to `most` along `axis`, if there is one.
    #[inline]
    pub fn between(&self, axis: usize, [least, most]: [f64; 2]) -> Option<Self> {
        let mut part = Self::EMPTY;
        let mut from = *self.corners().last()?;
        for &to in self.corners() {
            let lines = if from[axis] < to[axis] { [least, most] } else { [most, least] };
            for line in lines {
                if (from[axis] - line) * (to[axis] - line) < 0.0 {
                    let share = (line - from[axis]) / (to[axis] - from[axis]);
                    part.push([0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * share));
                }
            }
            if (least..=most).contains(&to[axis]) {
                part.push(to);
            }
            from = to;
        }
        (part.count > 0).then_some(part)
    }

    #[inline]
    fn push(&mut self, corner: [f64; 3]) {
        if let Some(slot) = self.corners.get_mut(self.count) {
            *slot = corner;
            self.count += 1;
        }
    }
}

/// The least and the greatest of some numbers.
#[inline]
pub(super) fn range_of(numbers: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let none = [f64::INFINITY, f64::NEG_INFINITY];
    numbers.into_iter().fold(none, |[least, most], number| [least.min(number), most.max(number)])
}
