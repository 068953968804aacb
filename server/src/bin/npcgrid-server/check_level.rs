//! `npcgrid-server check` on a level.

use std::path::Path;

use anyhow::Result;
use npcgrid::{LevelFile, Settings};
use npcgrid_protocol::{Cell, Rect};
use npcgrid_runtime::tools::{Survey, load_with_any_grounds, rulebook_of, survey};

/// Reads and bakes a level, and gives the lines to print. With no `config`, any ground will do.
pub fn findings(path: &Path, config: Option<&Path>) -> Result<Vec<String>> {
    let settings = config.map_or(Settings::from_toml(""), Settings::load)?;
    let (file, unknown_grounds) = match config {
        Some(_) => (LevelFile::load(path, &settings)?, Vec::new()),
        None => load_with_any_grounds(path, &settings)?,
    };
    let rulebook = rulebook_of(&settings);
    let Survey { bounds, heights, storeys, cells, islands, largest_island } =
        survey(&file.bake()?, rulebook)?;
    let world = rulebook.world();
    let units = |metres: f64| (metres * world.unit * 1000.0).round() / 1000.0 + 0.0;
    let length = |cells: i32| units(f64::from(cells) / world.cells_per_metre);
    let area = file.map().map(|(map, [x, y])| {
        let min = Cell::new(x, y);
        Rect { min, max: min.shifted(map.width() as i32 - 1, map.height() as i32 - 1) }
    });
    let area @ Rect { min, max } = area.or(bounds).unwrap_or_default();
    let corners = [[min.x, min.y], [max.x + 1, max.y + 1]].map(|corner| corner.map(length));
    let [from, to] = [0, 1].map(|end| match heights.filter(|_| file.mesh().is_some()) {
        Some(heights) => format!("{:?}", world.up.join(corners[end], units(heights[end].metres()))),
        None => format!("{:?}", corners[end]),
    });
    let (width, height, cell) = (area.width(), area.height(), length(1));
    let mut lines = vec![format!("size: {width} x {height} cells of {cell}, from {from} to {to}")];
    lines.extend(file.mesh().map(|mesh| format!("triangles: {}", mesh.triangles().len())));
    lines.push(format!("storeys: {storeys}"));
    lines.push(format!(
        "islands: {islands}, of which the largest has {largest_island} of the {cells} cells of floor"
    ));
    lines.extend(file.warnings().iter().map(|warning| format!("warning: {warning}")));
    lines.extend(unknown_grounds.iter().map(|name| {
        format!("warning: the ground {name:?} must be under [grounds]: check that with --config")
    }));
    Ok(lines)
}
