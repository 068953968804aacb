//! Where Tiled's objects lie, counted in cells.

use std::f64::consts::{FRAC_PI_2, TAU};

use tiled::{Map, Object, ObjectAlignment as Anchor, ObjectShape, Orientation};

/// The corners that stand for an ellipse.
const ROUND_CORNERS: usize = 64;

/// How a map's pixels turn into cells.
#[derive(Debug, Clone, Copy)]
pub(super) struct Projection {
    tile: [f64; 2],
    is_isometric: bool,
}

/// A point, a line or the border of an area.
#[derive(Debug)]
pub(super) struct Outline {
    pub corners: Vec<[f64; 2]>,
    pub is_closed: bool,
}

impl Projection {
    /// The map is orthogonal or isometric, and its tiles have a size.
    pub fn of(map: &Map) -> Self {
        let tile = [map.tile_width, map.tile_height].map(f64::from);
        Self { tile, is_isometric: map.orientation == Orientation::Isometric }
    }

    /// A way across the screen.
    pub fn cells(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [x, y] = [x / self.tile[0], y / self.tile[1]];
        if self.is_isometric { [y + x, y - x] } else { [x, y] }
    }

    /// Where an object's coordinates are on the screen. On an isometric map they run along the
    /// diagonals, and both count a tile as its height.
    fn screen(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let aspect = self.tile[0] / self.tile[1];
        if self.is_isometric { [0.5 * (x - y) * aspect, 0.5 * (x + y)] } else { [x, y] }
    }

    /// The outline of an object in a layer that is `offset` on the screen. Text has none.
    pub fn outline(self, object: &Object<'_>, offset: [f64; 2]) -> Option<Outline> {
        let wide = |&(x, y): &(f32, f32)| [x, y].map(f64::from);
        let corners: Vec<_> = match &object.shape {
            &ObjectShape::Rect { width, height } => match object.get_tile() {
                Some(tile) => self.base(tile.get_tileset(), wide(&(width, height))).to_vec(),
                None => {
                    rectangle([0.0; 2], wide(&(width, height))).map(|it| self.screen(it)).to_vec()
                }
            },
            &ObjectShape::Ellipse { width, height } => {
                let size = wide(&(width, height));
                rounded(size, size.map(|side| 0.5 * side)).map(|it| self.screen(it)).collect()
            }
            &ObjectShape::Capsule { width, height } => {
                let radius = 0.5 * f64::from(width.min(height));
                rounded(wide(&(width, height)), [radius; 2]).map(|it| self.screen(it)).collect()
            }
            ObjectShape::Polygon { points } | ObjectShape::Polyline { points } => {
                points.iter().map(|point| self.screen(wide(point))).collect()
            }
            ObjectShape::Point(..) => vec![[0.0; 2]],
            ObjectShape::Text { .. } => return None,
        };
        let (sin, cos) = libm::sincos(f64::from(object.rotation).to_radians());
        let [left, top] = self.screen(wide(&(object.x, object.y)));
        let placed = |[x, y]: [f64; 2]| {
            self.cells([offset[0] + left + x * cos - y * sin, offset[1] + top + x * sin + y * cos])
        };
        let is_closed = !matches!(object.shape, ObjectShape::Polyline { .. });
        Some(Outline { corners: corners.into_iter().map(placed).collect(), is_closed })
    }

    /// What a picture of a tile stands on, from its anchor on the screen: all of it, or on an
    /// isometric map the diamond at its foot.
    fn base(self, tileset: &tiled::Tileset, size: [f64; 2]) -> [[f64; 2]; 4] {
        let usual = [tileset.tile_width, tileset.tile_height].map(f64::from);
        let [width, height] = if size == [0.0; 2] { usual } else { size };
        let [across, down] = match tileset.object_alignment {
            Anchor::Unspecified if self.is_isometric => [0.5, 1.0],
            Anchor::TopLeft => [0.0, 0.0],
            Anchor::Top => [0.5, 0.0],
            Anchor::TopRight => [1.0, 0.0],
            Anchor::Left => [0.0, 0.5],
            Anchor::Center => [0.5, 0.5],
            Anchor::Right => [1.0, 0.5],
            Anchor::BottomLeft | Anchor::Unspecified => [0.0, 1.0],
            Anchor::Bottom => [0.5, 1.0],
            Anchor::BottomRight => [1.0, 1.0],
        };
        let [left, top] = [-across * width, -down * height];
        if !self.is_isometric {
            return rectangle([left, top], [width, height]);
        }
        let (middle, foot, depth) =
            (left + 0.5 * width, top + height, width * self.tile[1] / self.tile[0]);
        [
            [middle, foot],
            [left, foot - 0.5 * depth],
            [middle, foot - depth],
            [left + width, foot - 0.5 * depth],
        ]
    }
}

fn rectangle([x, y]: [f64; 2], [width, height]: [f64; 2]) -> [[f64; 2]; 4] {
    [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]
}

/// A rectangle whose corners are quarters of an ellipse with these `radii`.
fn rounded(size: [f64; 2], radii: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
    let quarters = [[true, true], [false, true], [false, false], [true, false]];
    (0..).zip(quarters).flat_map(move |(quarter, is_far): (u8, _)| {
        let centre = [0, 1].map(|it| if is_far[it] { size[it] - radii[it] } else { radii[it] });
        (0..=ROUND_CORNERS / 4).map(move |step| {
            let angle = f64::from(quarter) * FRAC_PI_2 + step as f64 * TAU / ROUND_CORNERS as f64;
            let (sin, cos) = libm::sincos(angle);
            [centre[0] + radii[0] * cos, centre[1] + radii[1] * sin]
        })
    })
}
