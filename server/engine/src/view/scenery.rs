//! What a viewer needs again only after a pan or an edit: the ground, its names and the links.

use npcgrid_protocol::Rect;

use super::View;
use super::excerpt::Excerpt;
use crate::ground::{Ground, GroundSet};
use crate::position::Layer;
use crate::terrain::PlacedLink;

/// The most links in a frame.
pub const MAX_LINKS: usize = 2000;
/// The most ends of links that are looked at to find them.
const MAX_ENDS: usize = 1 << 13;

/// The terrain in a window, and for a quarter of its size round it.
#[derive(Debug, Clone, PartialEq)]
pub struct Scenery {
    /// What the ground is outside the excerpt.
    pub fill: Ground,
    /// The ground, unless it is all fill.
    pub excerpt: Option<Excerpt>,
    /// The named grounds of the layer. A door is there both shut and open.
    pub grounds: Vec<GroundInfo>,
    /// The links with an end there, by their ids.
    pub links: Vec<PlacedLink>,
}

/// One named ground.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GroundInfo {
    /// Which.
    pub ground: Ground,
    /// Its name in the settings.
    pub name: String,
    /// Whether it is open, if it is a door.
    pub is_open: Option<bool>,
}

impl View<'_> {
    pub(super) fn scenery(self, layer: Layer, window: Option<Rect>, least_step: u32) -> Scenery {
        let floor = self.world.terrain.layer(layer);
        let window = window.map(|it| it.grown((it.width().max(it.height()) / 4) as i32));
        Scenery {
            fill: floor.map_or(Ground::Open, |floor| floor.tiles().fill()),
            excerpt: floor.zip(window).and_then(|(floor, it)| Excerpt::of(floor, it, least_step)),
            grounds: self.grounds(floor.map_or(GroundSet::NONE, |it| it.tiles().named_grounds())),
            links: window.map_or(Vec::new(), |window| self.links(layer, window)),
        }
    }

    fn grounds(self, present: GroundSet) -> Vec<GroundInfo> {
        let (rules, mut grounds) = (&self.world.rulebook.grounds, Vec::new());
        for (ground, name) in rules.names() {
            let info = |ground, is_open| GroundInfo { ground, name: name.to_owned(), is_open };
            match rules.door(ground) {
                Some([shut, open]) if present.contains(shut) || present.contains(open) => {
                    grounds.extend([info(shut, Some(false)), info(open, Some(true))]);
                }
                _ => grounds.extend(present.contains(ground).then(|| info(ground, None))),
            }
        }
        grounds
    }

    fn links(self, layer: Layer, window: Rect) -> Vec<PlacedLink> {
        let near = self.world.terrain.links().in_columns_of(layer, window).take(MAX_ENDS);
        let mut links = Vec::from_iter(near.filter(|link| {
            let mut ends = [link.hop.from, link.hop.to].into_iter();
            ends.any(|end| end.layer == layer && window.contains(end.square()))
        }));
        links.sort_unstable_by_key(|link| link.hop.link);
        links.dedup_by_key(|link| link.hop.link);
        links.into_iter().take(MAX_LINKS).cloned().collect()
    }
}
