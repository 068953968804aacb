//! One element of Tiled's XML.

use npcgrid_engine::position::MAX_COORDINATE_METRES;
use quick_xml::events::BytesStart;

use crate::error::{LevelError, invalid};
use crate::limits::Limit;

const ATTRIBUTES: Limit = Limit::new(64, "attributes of one element");

/// The properties that count, in any letter case.
pub(super) const COLLIDES: &str = "collides";
pub(super) const GROUND: &str = "ground";

/// An element that has begun.
#[derive(Debug, Default)]
pub(super) struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    /// The tiles that it holds, as the file has them or else as CSV.
    pub data: String,
    pub has_data: bool,
}

impl Element {
    pub fn new(start: &BytesStart<'_>) -> Result<Self, LevelError> {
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

    pub fn get(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, key: &str, least: i32) -> Result<i64, LevelError> {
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

    /// Whether it stands for a tileset in another file.
    pub fn is_reference(&self) -> bool {
        self.name == "tileset" && self.get("source").is_some()
    }

    /// Whether it bears on walls or grounds.
    pub fn is_wanted_in(&self, parent: &Self) -> bool {
        match (parent.name.as_str(), self.name.as_str()) {
            _ if parent.is_reference() => false,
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
