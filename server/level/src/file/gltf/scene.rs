//! The nodes of a glTF scene, and where they put their meshes.

use gltf::json::{Index, Mesh, Node};

use super::document::Root;
use crate::error::{LevelError, invalid};

/// Where the three axes go, and then the origin. It is in double precision, so that a level far from
/// the origin keeps its detail.
#[derive(Debug, Clone, Copy)]
pub(super) struct Transform([[f64; 3]; 4]);

impl Transform {
    const NONE: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]);

    fn of(node: &Node) -> Self {
        if let Some(matrix) = node.matrix {
            return Self(
                [0, 4, 8, 12].map(|column| [0, 1, 2].map(|row| matrix[column + row].into())),
            );
        }
        let [x, y, z, w] = node.rotation.unwrap_or_default().0.map(f64::from);
        // Single precision leaves a rotation a little off unit length.
        let two = 2.0 / (x * x + y * y + z * z + w * w).max(f64::MIN_POSITIVE);
        let axes = [
            [1.0 - two * (y * y + z * z), two * (x * y + z * w), two * (x * z - y * w)],
            [two * (x * y - z * w), 1.0 - two * (x * x + z * z), two * (y * z + x * w)],
            [two * (x * z + y * w), two * (y * z - x * w), 1.0 - two * (x * x + y * y)],
        ];
        let scale = node.scale.unwrap_or([1.0; 3]).map(f64::from);
        let [x, y, z] = [0, 1, 2].map(|axis| axes[axis].map(|part| part * scale[axis]));
        Self([x, y, z, node.translation.unwrap_or_default().map(f64::from)])
    }

    /// What a child of this one comes to.
    fn then(&self, Self([x, y, z, origin]): Self) -> Self {
        Self([self.turn(x), self.turn(y), self.turn(z), self.apply(origin)])
    }

    pub fn apply(&self, point: [f64; 3]) -> [f64; 3] {
        let turned = self.turn(point);
        [0, 1, 2].map(|axis| turned[axis] + self.0[3][axis])
    }

    fn turn(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.0[0][axis] * x + self.0[1][axis] * y + self.0[2][axis] * z)
    }

    /// Whether it turns shapes inside out.
    pub fn mirrors(&self) -> bool {
        let [x, y, z, _] = self.0;
        let term = |a: usize, b: usize, c: usize| x[a] * (y[b] * z[c] - y[c] * z[b]);
        term(0, 1, 2) + term(1, 2, 0) + term(2, 0, 1) < 0.0
    }
}

/// Each mesh of the file's default scene, once for each node that has it. A file with no scene gives
/// those of all its nodes, and one with no nodes its meshes as they are.
pub(super) fn instances(root: &Root) -> Result<Vec<(&Mesh, Transform)>, LevelError> {
    if root.nodes.is_empty() {
        return Ok(root.meshes.iter().map(|mesh| (mesh, Transform::NONE)).collect());
    }
    let tops = match root.scene.or((!root.scenes.is_empty()).then(|| Index::new(0))) {
        Some(scene) => get(&root.scenes, scene, "scene")?.nodes.clone(),
        None => {
            let mut tops =
                Vec::from_iter((0..root.nodes.len() as u32).map(|it| Some(Index::new(it))));
            for child in root.nodes.iter().flat_map(|node| node.children.iter().flatten()) {
                tops.get_mut(child.value()).map(Option::take);
            }
            tops.into_iter().flatten().collect()
        }
    };
    let mut due = Vec::from_iter(tops.into_iter().rev().map(|index| (index, Transform::NONE)));
    let (mut instances, mut is_seen) = (Vec::new(), vec![false; root.nodes.len()]);
    while let Some((index, parent)) = due.pop() {
        let node = get(&root.nodes, index, "node")?;
        if std::mem::replace(&mut is_seen[index.value()], true) {
            return Err(invalid(format!("node {index} is its own ancestor, or has two parents")));
        }
        let transform = parent.then(Transform::of(node));
        if let Some(mesh) = node.mesh {
            instances.push((get(&root.meshes, mesh, "mesh")?, transform));
        }
        due.extend(node.children.iter().flatten().rev().map(|&child| (child, transform)));
    }
    Ok(instances)
}

/// One of the document's lists, which holds things called `what`.
pub(super) fn get<'a, T>(list: &'a [T], index: Index<T>, what: &str) -> Result<&'a T, LevelError> {
    list.get(index.value()).ok_or_else(|| invalid(format!("there is no {what} {index}")))
}
