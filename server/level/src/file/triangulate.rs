//! Cuts a face into triangles. A fan would floor over the notch of an L-shaped room.

use crate::LevelError;
use crate::limits::Limit;

/// Finding the ears of a face takes time in the square of its corners, or worse.
const EAR_TESTS: Limit = Limit::new(1 << 28, "steps to triangulate the concave faces");

#[derive(Debug, Default)]
pub(super) struct Triangulator {
    /// What is left of the face in hand, laid flat and anticlockwise.
    ring: Vec<(u32, [f64; 2])>,
    tests: usize,
}

impl Triangulator {
    /// Appends two triangles fewer than the face has corners, and keeps its winding.
    pub fn cut(
        &mut self,
        face: &[u32],
        vertices: &[[f64; 3]],
        triangles: &mut Vec<[u32; 3]>,
    ) -> Result<(), LevelError> {
        self.flatten(face, vertices);
        let ring = &mut self.ring;
        let corner =
            |ring: &[(u32, [f64; 2])], at: usize| [0, 1, 2].map(|it| ring[(at + it) % ring.len()]);
        let is_concave = (0..ring.len()).any(|at| turn(corner(ring, at).map(|it| it.1)) < 0.0);
        let (mut at, mut misses) = (0, 0);
        // A face that crosses itself runs out of ears, and the rest of it is a fan.
        while is_concave && ring.len() > 3 && misses < ring.len() {
            self.tests += ring.len();
            EAR_TESTS.check(self.tests)?;
            let ear = corner(ring, at);
            let [a, b, c] = ear.map(|it| it.1);
            let is_inside = |&(_, point): &(u32, [f64; 2])| {
                ![a, b, c].contains(&point)
                    && [[a, b], [b, c], [c, a]]
                        .iter()
                        .all(|&[from, to]| turn([from, to, point]) >= 0.0)
            };
            if turn([a, b, c]) >= 0.0 && !ring.iter().any(is_inside) {
                triangles.push(ear.map(|it| it.0));
                ring.remove((at + 1) % ring.len());
                misses = 0;
            } else {
                misses += 1;
            }
            at = (at + 1) % ring.len();
        }
        triangles.extend(ring.windows(2).skip(1).map(|pair| [ring[0].0, pair[0].0, pair[1].0]));
        Ok(())
    }

    /// Looks at the face along the axis from which it is largest.
    fn flatten(&mut self, face: &[u32], vertices: &[[f64; 3]]) {
        let seen = |vertex: u32, [x, y]: [usize; 2]| {
            [x, y].map(|axis| vertices[vertex as usize][axis] - vertices[face[0] as usize][axis])
        };
        let area = |axes| -> f64 {
            face.windows(2).map(|it| turn([[0.0; 2], seen(it[0], axes), seen(it[1], axes)])).sum()
        };
        let views = [[0, 1], [1, 0], [1, 2], [2, 1], [2, 0], [0, 2]].map(|axes| (area(axes), axes));
        let (_, axes) = views.into_iter().fold(views[0], |a, b| if b.0 > a.0 { b } else { a });
        self.ring.clear();
        self.ring.extend(face.iter().map(|&vertex| (vertex, seen(vertex, axes))));
    }
}

/// Positive if the way through three points turns left.
fn turn([a, b, c]: [[f64; 2]; 3]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}
