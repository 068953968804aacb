//! Wavefront OBJ. Only vertices, faces and the names of materials count, so no other file is read.

use encoding_rs::UTF_8;
use npcgrid_engine::rules::GroundRules;

use super::materials::ground_of;
use super::triangulate::Triangulator;
use super::{Contents, Geometry};
use crate::error::{LevelError, invalid};
use crate::{Ground, Mesh, limits};

pub(super) fn read(bytes: &[u8], grounds: &GroundRules) -> Result<Contents, LevelError> {
    let (text, face_grounds) = screen(&UTF_8.decode(bytes).0, grounds)?;
    let mut unread = text.as_bytes();
    let no_materials = |_: &_| Err(tobj::LoadError::OpenFileFailed);
    let loaded = tobj::load_obj_buf(&mut unread, &tobj::LoadOptions::default(), no_materials);
    let (mut models, _) = loaded.map_err(|error| {
        let line = text[..text.len() - unread.len()].lines().count();
        invalid(match error {
            tobj::LoadError::PositionParseError => {
                format!("line {line}: a vertex must be three numbers")
            }
            tobj::LoadError::FaceParseError => {
                format!("line {line}: a face must be numbers of vertices")
            }
            tobj::LoadError::FaceVertexOutOfBounds => {
                "a face names a vertex that the file lacks".into()
            }
            error => error.to_string(),
        })
    })?;
    drop(text);
    let tobj::Mesh { positions, indices, face_arities, .. } =
        models.pop().map(|model| model.mesh).unwrap_or_default();
    let vertices = positions.as_chunks().0.to_vec();
    let (mut triangles, mut grounds, mut rest) = (Vec::new(), Vec::new(), &indices[..]);
    let mut triangulator = Triangulator::default();
    for (index, ground) in face_grounds.into_iter().enumerate() {
        let corners = face_arities.get(index).map_or(3, |&corners| corners as usize);
        let Some(face) = rest.split_off(..corners) else { break };
        match *face {
            [a, b, c] => triangles.push([a, b, c]),
            _ => triangulator.cut(face, &vertices, &mut triangles)?,
        }
        grounds.resize(triangles.len(), ground);
    }
    if triangles.is_empty() {
        return Err(invalid("the file has no faces"));
    }
    Ok(Contents::new(Geometry::Mesh(Mesh::new(vertices, triangles)?.with_grounds(grounds)?)))
}

/// The vertices and faces alone, each on the line where it ended, and the ground of each face.
///
/// It holds them to the limits, and spares the parser the faults of what plays no part.
fn screen(text: &str, grounds: &GroundRules) -> Result<(String, Vec<Ground>), LevelError> {
    let (mut kept, mut faces, mut ground) = (String::new(), Vec::new(), Ground::Open);
    let (mut vertices, mut triangles, mut joined) = (0, 0, String::new());
    for line in text.lines().flat_map(|line| line.split('\r')) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        // Names end in backslashes too, and only lists are long enough to go on.
        let goes_on = line.strip_suffix('\\').filter(|_| !joined.is_empty() || is_list(line));
        joined.extend([goes_on.unwrap_or(line), " "]);
        let mut words = joined.split_whitespace();
        match words.next().filter(|_| goes_on.is_none()) {
            Some("v") => {
                vertices += 1;
                limits::VERTICES.check(vertices)?;
                kept.push('v');
                kept.extend(words.take(3).flat_map(|number| [" ", number]));
            }
            Some("f") => {
                if let corners @ 3.. = words.clone().count() {
                    triangles += corners - 2;
                    limits::TRIANGLES.check(triangles)?;
                    faces.push(ground);
                    kept.push('f');
                    let vertices =
                        words.map(|corner| corner.split('/').next().filter(|it| !it.is_empty()));
                    kept.extend(vertices.flat_map(|vertex| [" ", vertex.unwrap_or("?")]));
                }
            }
            Some("usemtl") => {
                ground = ground_of(joined.trim().trim_start_matches("usemtl").trim(), grounds);
            }
            _ => {}
        }
        kept.push('\n');
        if goes_on.is_none() {
            joined.clear();
        }
    }
    Ok((kept, faces))
}

fn is_list(line: &str) -> bool {
    matches!(line.split_whitespace().next(), Some("v" | "f"))
}
