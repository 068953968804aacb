//! The terrain's part of a frame. `page/planes.js` and `page/storeys.js` read its bytes.

use npcgrid_engine::ground::number_of;
use npcgrid_engine::terrain::PlacedLink;
use npcgrid_engine::view::{Excerpt, Floors, GroundInfo, Samples, Scenery, Surface};
use npcgrid_protocol::Rect;
use serde_json::{Value, json};

use crate::Ground;

/// Heights travel in 20 bits, counted from the first floor that is met.
const HEIGHT_STEPS_PER_METRE: f64 = 16.0;
const MAX_HEIGHT_STEPS: i32 = (1 << 19) - 1;

/// Its part of the head. Its samples go to the end of `bytes`.
pub(super) fn encode(scenery: &Scenery, cell_metres: f64, bytes: &mut Vec<u8>) -> Value {
    let ground = |GroundInfo { ground, name, is_open }: &GroundInfo| json!({"number": number_of(*ground), "name": name, "isOpen": is_open});
    json!({
        "fill": number_of(scenery.fill),
        "excerpt": scenery.excerpt.as_ref().map(|it| excerpt(it, cell_metres, bytes)),
        "grounds": Vec::from_iter(scenery.grounds.iter().map(ground)),
        "links": Vec::from_iter(scenery.links.iter().map(link)),
    })
}

fn excerpt(excerpt: &Excerpt, cell_metres: f64, bytes: &mut Vec<u8>) -> Value {
    let Excerpt { cells: cells @ Rect { min, .. }, step, samples } = excerpt;
    let (planes, floors) = match samples {
        Samples::Planes(all) => (planes(all, bytes), None),
        Samples::Floors(all) => (Vec::new(), Some(floors(all, bytes))),
    };
    let [width, height] = [cells.width(), cells.height()].map(|side| side / u64::from(*step));
    let origin = [min.x, min.y].map(|at| f64::from(at) * cell_metres);
    json!({
        "origin": origin,
        "width": width,
        "height": height,
        "step": step,
        "side": f64::from(*step) * cell_metres,
        "planes": planes,
        "floors": floors,
    })
}

/// Writes the rows of each plane that has any cell, and gives their grounds.
fn planes(planes: &[(Ground, Vec<u64>)], bytes: &mut Vec<u8>) -> Vec<u8> {
    let filled = planes.iter().filter(|(_, rows)| rows.iter().any(|&row| row != 0));
    bytes.extend(filled.clone().flat_map(|(_, rows)| rows).flat_map(|row| row.to_le_bytes()));
    filled.map(|(ground, _)| number_of(*ground)).collect()
}

/// Writes a word for each floor of each sample. From its lowest bit it has the ground in six,
/// the joins in four, whether it is under the sky, whether another floor follows, and the height.
/// A sample with no floor has one word, for blocked or unknown ground.
fn floors(floors: &Floors, bytes: &mut Vec<u8>) -> Value {
    let mut base = None;
    let mut word = |surface: &Surface, has_next: bool| {
        let metres = surface.height.metres() - *base.get_or_insert(surface.height.metres());
        let steps = (metres * HEIGHT_STEPS_PER_METRE).round() as i32;
        let flags = surface.joins.into_iter().chain([surface.is_under_sky, has_next]);
        let flags: i32 = flags.zip(6..).map(|(flag, bit)| i32::from(flag) << bit).sum();
        let height = steps.clamp(-MAX_HEIGHT_STEPS, MAX_HEIGHT_STEPS) << 12;
        i32::from(number_of(surface.ground)) | flags | height
    };
    floors.sample(|column| match column {
        Ok(surfaces) => {
            for (surface, count) in surfaces.iter().zip(1..) {
                bytes.extend(word(surface, count < surfaces.len()).to_le_bytes());
            }
        }
        Err(ground) => bytes.extend(i32::from(number_of(ground)).to_le_bytes()),
    });
    json!({"base": base.unwrap_or_default(), "headroom": floors.headroom().metres()})
}

fn link(PlacedLink { hop, is_two_way, is_on, .. }: &PlacedLink) -> Value {
    let ends = [hop.from, hop.to].map(
        |end| json!({"layer": end.layer, "at": end.to_metres(), "height": end.height.metres()}),
    );
    json!({"id": hop.link.to_string(), "ends": ends, "isTwoWay": is_two_way, "isOn": is_on})
}
