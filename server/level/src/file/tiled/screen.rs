//! Rewrites Tiled's XML into what the `tiled` crate can safely be given.
//!
//! That crate inflates tile data without a bound, reserves what `tilecount` says, follows templates
//! in circles, needs every image's size, and does not read tiles that are written as XML. So only
//! the elements that bear on walls and grounds are passed on, and only within the limits.

use std::io::{self, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs::UTF_8;
use npcgrid_engine::position::MAX_COORDINATE_METRES;
use quick_xml::Reader;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

use crate::error::{LevelError, invalid};
use crate::limits::Limit;

const TILES: Limit = Limit::new(1 << 24, "tiles in all the layers of a Tiled map");
const ELEMENTS: Limit = Limit::new(1 << 19, "layers, objects and properties in a Tiled map");
const TILESETS: Limit = Limit::new(256, "tilesets in a Tiled map");
const DEPTH: Limit = Limit::new(32, "levels of nesting in a Tiled file");
const ATTRIBUTES: Limit = Limit::new(64, "attributes of one element");
/// The `tiled` crate keeps an infinite layer in squares of this side.
const CHUNK_SIDE: i64 = 16;

const BLANK_TILESET: &str =
    r#"<tileset firstgid="1" tilewidth="1" tileheight="1" tilecount="0" columns="0"/>"#;

/// The properties that count, in any letter case.
pub(super) const COLLIDES: &str = "collides";
pub(super) const GROUND: &str = "ground";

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

/// An element that has begun.
#[derive(Debug, Default)]
struct Element {
    name: String,
    attributes: Vec<(String, String)>,
    /// The tiles that it holds, as the file has them or else as CSV.
    data: String,
    has_data: bool,
}

impl Element {
    fn new(start: &BytesStart<'_>) -> Result<Self, LevelError> {
        ATTRIBUTES.check(
            start.attributes().with_checks(false).take(ATTRIBUTES.most as usize + 1).count(),
        )?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes = start.attributes().map(|attribute| {
            let attribute = attribute.map_err(invalid)?;
            Ok((text(attribute.key.as_ref()), attribute.unescape_value().map_err(invalid)?.into()))
        });
        let attributes = attributes.collect::<Result<_, LevelError>>()?;
        Ok(Self { name: text(start.local_name().as_ref()), attributes, ..Self::default() })
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    fn number(&self, key: &str, least: i32) -> Result<i64, LevelError> {
        let range = i64::from(least)..=MAX_COORDINATE_METRES.into();
        self.get(key).and_then(|it| it.parse().ok()).filter(|it| range.contains(it)).ok_or_else(
            || {
                let (name, most) = (&self.name, range.end());
                invalid(format!(
                    "the {key} of a {name} must be a whole number from {least} to {most}"
                ))
            },
        )
    }

    fn is_wanted_in(&self, parent: &Self) -> bool {
        match (parent.name.as_str(), self.name.as_str()) {
            _ if is_reference(parent) => false,
            ("map" | "group", "layer" | "objectgroup" | "group")
            | ("map" | "template", "tileset")
            | ("tileset", "tile")
            | ("tile", "objectgroup")
            | ("objectgroup" | "template", "object")
            | ("object", "ellipse" | "capsule" | "point" | "polygon" | "polyline" | "text")
            | ("layer", "data")
            | ("data", "chunk")
            | ("tileset" | "tile" | "layer" | "objectgroup" | "group" | "object", "properties") => {
                true
            }
            ("properties", "property") => self.get("name").is_some_and(|name| {
                [COLLIDES, GROUND].iter().any(|known| known.eq_ignore_ascii_case(name.trim()))
            }),
            _ => false,
        }
    }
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
        let mut added = Vec::new();
        match element.name.as_str() {
            "map" => {
                self.is_infinite = element.get("infinite") == Some("1");
                added.push(("version", "1.0"));
            }
            "tileset" if is_reference(element) => self.tilesets += 1,
            "tileset" => {
                self.tilesets += u64::from(!open.is_empty());
                added.extend([("tilecount", "0"), ("columns", "0")]);
            }
            "data" if element.get("encoding").is_none() => added.push(("encoding", "csv")),
            "layer" if !self.is_infinite => self.count_tiles(element, [0, 0], 1)?,
            "chunk" if self.is_infinite => {
                let [x, y] = ["x", "y"].map(|key| element.number(key, -MAX_COORDINATE_METRES));
                self.count_tiles(element, [x?, y?], CHUNK_SIDE)?;
            }
            "chunk" => return Err(invalid("a map with chunks must have infinite=\"1\"")),
            // Only the map's own objects may name templates, so that none leads back to itself.
            "object" if open.first().is_some_and(|root| root.name == "map") => {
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
        out.push_str(if is_reference(element) { "/>" } else { ">" });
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
        if !is_reference(element) {
            out.extend(["</", &element.name, ">"]);
        }
        Ok(())
    }
}

fn is_reference(element: &Element) -> bool {
    element.name == "tileset" && element.get("source").is_some()
}

/// Leaves out white space, and all that could be taken for markup.
fn push_data(data: &mut String, text: &[u8]) {
    let plain =
        |&byte: &u8| if byte.is_ascii() && !b"<&".contains(&byte) { byte.into() } else { '?' };
    data.extend(text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(plain));
}

/// The data of `holder`, if it comes to as many tiles as `sized` has. `format` tells its encoding.
fn checked<'a>(
    holder: &'a Element,
    format: &Element,
    sized: &Element,
) -> Result<&'a str, LevelError> {
    let expected = (sized.number("width", 1)? * sized.number("height", 1)?) as u64;
    let data = holder.data.trim_end_matches(',');
    let found = match (format.get("encoding"), format.get("compression").unwrap_or_default()) {
        (None | Some("csv"), "") => data.split_terminator(',').count() as u64,
        (Some("base64"), compression) => {
            let faulty = |error: &dyn std::fmt::Display| {
                invalid(format!("the tile data is faulty: {error}"))
            };
            let bytes = BASE64_STANDARD.decode(data).map_err(|error| faulty(&error))?;
            let tiles: Box<dyn Read> = match compression {
                "" => Box::new(&bytes[..]),
                "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(&bytes[..])),
                "gzip" => Box::new(flate2::bufread::GzDecoder::new(&bytes[..])),
                "zstd" => {
                    Box::new(zstd::Decoder::with_buffer(&bytes[..]).map_err(|it| faulty(&it))?)
                }
                _ => return Err(invalid("the compression must be zlib, gzip or zstd")),
            };
            io::copy(&mut tiles.take(4 * expected + 4), &mut io::sink())
                .map_err(|it| faulty(&it))?
                / 4
        }
        _ => {
            return Err(invalid(
                "the encoding must be csv or base64, and only base64 is compressed",
            ));
        }
    };
    let name = &sized.name;
    match found.cmp(&expected) {
        std::cmp::Ordering::Equal => Ok(data),
        std::cmp::Ordering::Less => {
            Err(invalid(format!("a {name} of {expected} tiles has data for {found}")))
        }
        std::cmp::Ordering::Greater => {
            Err(invalid(format!("a {name} of {expected} tiles has data for more")))
        }
    }
}
