//! Maps from the Tiled editor. Tile `(x, y)` is cell `(x, y)`, on isometric and infinite maps too.

mod canvas;
mod data;
mod element;
mod marks;
mod outline;
mod screen;

use std::io::Cursor;
use std::path::Path;

use npcgrid_engine::ground::GroundSet;
use npcgrid_engine::position::MAX_COORDINATE_METRES;
use npcgrid_engine::rules::GroundRules;
use npcgrid_protocol::{Cell, Rect};
use tiled::{ChunkData, Layer, LayerType, Loader, Orientation, ResourceReader, TileLayer};

use self::canvas::Canvas;
use self::marks::{Mark, Marks};
use self::outline::Projection;
use self::screen::Screen;
use super::folder::Folder;
use super::{Contents, Geometry};
use crate::Ground;
use crate::error::{LevelError, invalid};
use crate::limits::Limit;

const TEMPLATE_BYTES: Limit =
    Limit::new(1 << 27, "bytes of a template, once for each object that has one");
const NOT_XML: &str = "the file is JSON: in Tiled, save a tileset as .tsx and a template as .tx";
const NOTHING_BLOCKS: &str = "nothing in this map blocks. To make walls, put tiles or shapes on a layer \
    whose name starts with \"collision\", give a tile, an object or a layer the property `collides` = \
    true, or draw a collision shape on a tile";

pub(super) fn read(
    bytes: &[u8],
    folder: &mut Folder<'_>,
    grounds: &GroundRules,
) -> Result<Contents, LevelError> {
    let map = parse(bytes, folder)?;
    let (projection, mut marks) = (Projection::of(&map), Marks::new(grounds));
    let mut leaves = Vec::new();
    flatten(map.layers(), (Mark::default(), [0.0; 2]), &mut marks, &mut leaves);
    let area = if map.infinite() {
        extent(&leaves, projection)?
    } else {
        finite_area(map.width, map.height)
    };
    let mut canvas = Canvas::new(area)?;
    for leaf in &leaves {
        leaf.lay(&mut canvas, projection, &mut marks)?;
    }
    let walls = grounds.obstacles() | GroundSet::of(Ground::Blocked);
    let blocks = canvas.grounds().any(|ground| walls.contains(ground));
    Ok(Contents {
        geometry: Geometry::Map(canvas.to_map()?, area.min),
        warnings: Vec::from_iter((!blocks).then(|| NOTHING_BLOCKS.into())),
        unknown_grounds: marks.unknown_grounds,
    })
}

fn parse(bytes: &[u8], folder: &mut Folder<'_>) -> Result<tiled::Map, LevelError> {
    let mut screen = Screen::default();
    let map = Some(screen.rewrite(bytes)?);
    let loaded = Loader::with_reader(Files { map, screen, folder }).load_tmx_map("map.tmx");
    let map = loaded.map_err(|error| match error {
        tiled::Error::ResourceLoadingError { err, .. } => {
            err.downcast().map_or_else(invalid, |it| *it)
        }
        error => invalid(error),
    })?;
    if !matches!(map.orientation, Orientation::Orthogonal | Orientation::Isometric) {
        Err(invalid(format!("a map must be orthogonal or isometric, not {}", map.orientation)))
    } else if map.tile_width == 0 || map.tile_height == 0 {
        Err(invalid("a map's tiles must be at least one pixel wide and high"))
    } else {
        Ok(map)
    }
}

/// Gives the `tiled` crate the map, and then the files that it asks for, each through the screen.
struct Files<'a, 'b> {
    map: Option<String>,
    screen: Screen,
    folder: &'a mut Folder<'b>,
}

impl ResourceReader for Files<'_, '_> {
    type Resource = Cursor<String>;
    type Error = LevelError;

    fn read_from(&mut self, path: &Path) -> Result<Cursor<String>, LevelError> {
        if let Some(map) = self.map.take() {
            return Ok(Cursor::new(map));
        }
        let bytes = self.folder.read(path)?;
        if bytes.trim_ascii_start().starts_with(b"{") {
            return Err(invalid(NOT_XML).in_file(path));
        }
        let text = self.screen.rewrite(&bytes).map_err(|it| it.in_file(path))?;
        if text.starts_with("<template") {
            TEMPLATE_BYTES.check(text.len() as u64 * self.screen.template_uses)?;
        }
        Ok(Cursor::new(text))
    }
}

/// A layer of tiles or of objects, with what its groups add to it.
struct Leaf<'a> {
    layer: LayerType<'a>,
    mark: Mark,
    /// In pixels on the screen.
    offset: [f64; 2],
}

/// Appends the layers within a group, from the bottom up.
fn flatten<'a>(
    layers: impl Iterator<Item = Layer<'a>>,
    (outer, [x, y]): (Mark, [f64; 2]),
    marks: &mut Marks<'_>,
    leaves: &mut Vec<Leaf<'a>>,
) {
    for layer in layers {
        let mark = marks.of_layer(&layer.name, &layer.properties).within(outer);
        let offset = [x + f64::from(layer.offset_x), y + f64::from(layer.offset_y)];
        match layer.layer_type() {
            LayerType::Group(group) => flatten(group.layers(), (mark, offset), marks, leaves),
            layer => leaves.push(Leaf { layer, mark, offset }),
        }
    }
}

impl Leaf<'_> {
    fn lay(
        &self,
        canvas: &mut Canvas,
        projection: Projection,
        marks: &mut Marks<'_>,
    ) -> Result<(), LevelError> {
        match &self.layer {
            LayerType::Tiles(layer) => {
                let [right, down] = self.shift(projection);
                for cell in blocks_of(layer).into_iter().flat_map(Rect::cells) {
                    if let Some(tile) = layer.get_tile(cell.x, cell.y)
                        && let Some(ground) =
                            marks.of_tile(tile.get_tileset(), tile.id()).within(self.mark).ground()
                    {
                        canvas.paint(cell.shifted(right, down), ground);
                    }
                }
            }
            LayerType::Objects(layer) => {
                for object in layer.objects() {
                    let tile = object.get_tile().map(|it| marks.of_tile(it.get_tileset(), it.id()));
                    let mark =
                        marks.of_properties(&object.properties).within(tile.unwrap_or_default());
                    if let Some(ground) = mark.within(self.mark).ground()
                        && let Some(outline) = projection.outline(&object, self.offset)
                    {
                        if !outline.corners.as_flattened().iter().all(|it| it.is_finite()) {
                            return Err(invalid(format!("object {} is not finite", object.id())));
                        }
                        canvas.draw(&outline, ground)?;
                    }
                }
            }
            LayerType::Image(_) | LayerType::Group(_) => {}
        }
        Ok(())
    }

    /// Its offset, to the nearest cell.
    fn shift(&self, projection: Projection) -> [i32; 2] {
        projection.cells(self.offset).map(|cells| within_world((cells + 0.5).floor()))
    }
}

/// The parts of a layer that the file has tiles for.
fn blocks_of(layer: &TileLayer<'_>) -> Vec<Rect> {
    let chunk = |(x, y)| Rect::at(Cell::new(x, y)).in_cells(ChunkData::WIDTH as i32);
    match layer {
        TileLayer::Finite(layer) => vec![finite_area(layer.width(), layer.height())],
        TileLayer::Infinite(layer) => layer.chunks().map(|(at, _)| chunk(at)).collect(),
    }
}

fn finite_area(width: u32, height: u32) -> Rect {
    let [x, y] = [width, height].map(|side| within_world(side.into()) - 1);
    Rect { min: Cell::default(), max: Cell::new(x, y) }
}

/// The bounds of an infinite map: those of its chunks, or if it has none, of its objects.
fn extent(leaves: &[Leaf<'_>], projection: Projection) -> Result<Rect, LevelError> {
    let (mut chunks, mut objects) = (None::<Rect>, None::<Rect>);
    let add = |bounds: &mut Option<Rect>, cells: Rect| {
        *bounds = Some(bounds.unwrap_or(cells).union(cells));
    };
    for leaf in leaves {
        match &leaf.layer {
            LayerType::Tiles(layer @ TileLayer::Infinite(_)) => {
                let [x, y] = leaf.shift(projection);
                for Rect { min, max } in blocks_of(layer) {
                    add(&mut chunks, Rect { min: min.shifted(x, y), max: max.shifted(x, y) });
                }
            }
            LayerType::Objects(layer) => {
                let outlines =
                    layer.objects().filter_map(|it| projection.outline(&it, leaf.offset));
                for corner in outlines.flat_map(|outline| outline.corners) {
                    let [x, y] = corner.map(|cells| within_world(cells.floor()));
                    add(&mut objects, Rect::at(Cell::new(x, y)));
                }
            }
            _ => {}
        }
    }
    let bounds = chunks.or(objects).ok_or_else(|| invalid("the map is infinite, and empty"))?;
    let world = Rect::at(Cell::default()).grown(MAX_COORDINATE_METRES);
    let too_far = || {
        LevelError::TooLarge(format!(
            "the map reaches over {MAX_COORDINATE_METRES} cells from the origin"
        ))
    };
    (world.union(bounds) == world).then_some(bounds).ok_or_else(too_far)
}

fn within_world(cells: f64) -> i32 {
    (cells as i32).clamp(-MAX_COORDINATE_METRES, MAX_COORDINATE_METRES)
}
