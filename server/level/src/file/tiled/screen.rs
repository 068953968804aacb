//! Rewrites Tiled's XML into what the `tiled` crate can safely be given.
//!
//! That crate inflates tile data without a bound, reserves what `tilecount` says, follows templates
//! in circles, needs every image's size, and does not read tiles that are written as XML. So only
//! the elements that bear on walls and grounds are passed on, and only within the limits.

use encoding_rs::UTF_8;
use npcgrid_engine::position::MAX_COORDINATE_METRES;
use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::Event;

use super::data::{checked, push_data};
use super::element::Element;
use crate::error::{LevelError, invalid};
use crate::limits::Limit;

const TILES: Limit = Limit::new(1 << 24, "tiles in all the layers of a Tiled map");
const ELEMENTS: Limit = Limit::new(1 << 19, "layers, objects and properties in a Tiled map");
const TILESETS: Limit = Limit::new(256, "tilesets in a Tiled map");
const DEPTH: Limit = Limit::new(32, "levels of nesting in a Tiled file");
/// The `tiled` crate keeps an infinite layer in squares of this side.
const CHUNK_SIDE: i64 = 16;

const BLANK_TILESET: &str =
    r#"<tileset firstgid="1" tilewidth="1" tileheight="1" tilecount="0" columns="0"/>"#;

/// The attributes that are passed on. Each of the others is one more thing that could be faulty.
const KEPT: [&str; 21] = [
    "orientation",
    "infinite",
    "width",
    "height",
    "tilewidth",
    "tileheight",
    "firstgid",
    "source",
    "objectalignment",
    "id",
    "gid",
    "name",
    "offsetx",
    "offsety",
    "x",
    "y",
    "rotation",
    "points",
    "encoding",
    "compression",
    "value",
];

/// What all the files of one map have come to so far.
#[derive(Debug, Default)]
pub(super) struct Screen {
    tiles: u64,
    elements: u64,
    tilesets: u64,
    is_infinite: bool,
    /// How many objects are copies of a template.
    pub template_uses: u64,
}

impl Screen {
    /// One file: the map, a tileset or a template.
    pub fn rewrite(&mut self, bytes: &[u8]) -> Result<String, LevelError> {
        let text = UTF_8.decode(bytes).0;
        let mut reader = Reader::from_str(&text);
        reader.expand_empty_elements(true);
        self.copy(&mut reader).map_err(|error| match error {
            LevelError::Invalid(cause) => {
                let before = text.bytes().take(reader.buffer_position());
                invalid(format!("line {}: {cause}", 1 + before.filter(|&it| it == b'\n').count()))
            }
            error => error,
        })
    }

    fn copy(&mut self, reader: &mut Reader<&[u8]>) -> Result<String, LevelError> {
        let (mut out, mut open, mut skipped) = (String::new(), Vec::<Element>::new(), 0);
        loop {
            DEPTH.check(open.len() + skipped)?;
            let is_outside = open.is_empty();
            let holder = open.last_mut().filter(|it| matches!(it.name.as_str(), "data" | "chunk"));
            match (reader.read_event().map_err(invalid)?, holder) {
                (Event::Eof, _) if is_outside => {
                    return Err(invalid("the file is not XML from Tiled"));
                }
                (Event::Eof, _) => return Err(invalid("the file is cut short")),
                (Event::Start(_), _) if skipped > 0 => skipped += 1,
                (Event::End(_), _) if skipped > 0 => skipped -= 1,
                (Event::Text(text), Some(holder)) => push_data(&mut holder.data, &text),
                (Event::CData(text), Some(holder)) => push_data(&mut holder.data, &text),
                (Event::Start(start), Some(holder)) if start.local_name().as_ref() == b"tile" => {
                    holder.data.extend([Element::new(&start)?.get("gid").unwrap_or("0"), ","]);
                    skipped = 1;
                }
                (Event::Start(start), _) => {
                    let element = Element::new(&start)?;
                    if open.last().is_none_or(|parent| element.is_wanted_in(parent)) {
                        self.begin(&element, &open, &mut out)?;
                        open.push(element);
                    } else {
                        skipped = 1;
                    }
                }
                (Event::End(_), _) => {
                    let Some(element) = open.pop() else { continue };
                    self.end(&element, &mut open, &mut out)?;
                    if open.is_empty() {
                        return Ok(out);
                    }
                }
                _ => {}
            }
        }
    }

    fn begin(
        &mut self,
        element: &Element,
        open: &[Element],
        out: &mut String,
    ) -> Result<(), LevelError> {
        self.elements += 1;
        ELEMENTS.check(self.elements)?;
        let is_in_map = open.first().is_some_and(|root| root.name == "map");
        let mut added = Vec::new();
        match element.name.as_str() {
            "map" => {
                self.is_infinite = element.get("infinite") == Some("1");
                added.push(("version", "1.0"));
            }
            "tileset" => {
                // Templates name the same few tilesets over and over.
                self.tilesets += u64::from(is_in_map);
                if !element.is_reference() {
                    added.extend([("tilecount", "0"), ("columns", "0")]);
                }
            }
            "data" if element.get("encoding").is_none() => added.push(("encoding", "csv")),
            "layer" if !self.is_infinite => self.count_tiles(element, [0, 0], 1)?,
            "chunk" if self.is_infinite => {
                let [x, y] = ["x", "y"].map(|key| element.number(key, -MAX_COORDINATE_METRES));
                self.count_tiles(element, [x?, y?], CHUNK_SIDE)?;
            }
            "chunk" => return Err(invalid("a map with chunks must have infinite=\"1\"")),
            // Only the map's own objects may name templates, so that none leads back to itself.
            "object" if is_in_map => {
                added.extend(element.get("template").map(|path| ("template", path)));
                self.template_uses += added.len() as u64;
            }
            _ => {}
        }
        TILESETS.check(self.tilesets)?;
        let attributes =
            element.attributes.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let kept = attributes.filter(|(key, value)| KEPT.contains(key) && !value.is_empty());
        out.extend(["<", &element.name]);
        kept.chain(added)
            .for_each(|(key, value)| out.extend([" ", key, "=\"", &escape(value.trim()), "\""]));
        // The `tiled` crate would take a reference's end tag for its parent's.
        out.push_str(if element.is_reference() { "/>" } else { ">" });
        if element.name == "map" {
            // Or the `tiled` crate would drop the tiles that no tileset has, on collision layers too.
            out.push_str(BLANK_TILESET);
        }
        Ok(())
    }

    /// Counts the tiles of a layer or a chunk, in whole squares of `side`.
    fn count_tiles(
        &mut self,
        element: &Element,
        first: [i64; 2],
        side: i64,
    ) -> Result<(), LevelError> {
        let rounded = |first: i64, key| -> Result<u64, LevelError> {
            let last = first + element.number(key, 1)? - 1;
            Ok(((last.div_euclid(side) - first.div_euclid(side) + 1) * side) as u64)
        };
        self.tiles += rounded(first[0], "width")? * rounded(first[1], "height")?;
        TILES.check(self.tiles)
    }

    fn end(
        &self,
        element: &Element,
        open: &mut [Element],
        out: &mut String,
    ) -> Result<(), LevelError> {
        match (element.name.as_str(), &*open) {
            ("data", [.., layer]) if layer.has_data => {
                return Err(invalid("a layer has its data twice"));
            }
            ("data", [.., layer]) if !self.is_infinite => {
                out.push_str(checked(element, element, layer)?);
            }
            ("chunk", [.., data]) => out.push_str(checked(element, data, element)?),
            _ => {}
        }
        if let [.., parent] = open {
            parent.has_data |= element.name == "data";
        }
        if !element.is_reference() {
            out.extend(["</", &element.name, ">"]);
        }
        Ok(())
    }
}
