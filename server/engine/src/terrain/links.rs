//! Links: ways between two places that the game performs, such as ladders, drops and teleporters.

use std::collections::{BTreeMap, BTreeSet};

use npcgrid_protocol::Rect;
use npcgrid_protocol::tile::{TILE_SIDE, TileAt};

use super::error::{MAX_LINKS, TerrainError};
use super::level::tiles_over;
use crate::point::Point;
use crate::position::{Layer, Position};
use crate::rules::Kind;

/// A way from one place to another that is no walk: a ladder, a drop, a lift or a teleporter.
///
/// Routes lead over it, and the game performs it: see [`Order::link`](crate::Order::link).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Link {
    /// The layer and the point at which it starts.
    pub from: (Layer, Point),
    /// Those at which it ends.
    pub to: (Layer, Point),
    /// Whether it also leads back.
    pub is_two_way: bool,
    /// The length of a walk that is as dear, in world units. By default it is the distance between
    /// its ends, or a metre if they are on different layers.
    pub cost: Option<f64>,
    /// The kinds that may use it. With none, all may.
    pub kinds: Vec<Kind>,
    /// Whether it can be used now.
    pub is_on: bool,
}

impl Link {
    /// A link that leads one way, for all kinds. Each end is a layer and a point.
    pub fn new(from: (Layer, impl Into<Point>), to: (Layer, impl Into<Point>)) -> Self {
        let (from, to) = ((from.0, from.1.into()), (to.0, to.1.into()));
        Self { from, to, is_two_way: false, cost: None, kinds: Vec::new(), is_on: true }
    }

    /// Has it lead back as well.
    pub fn two_way(self) -> Self {
        Self { is_two_way: true, ..self }
    }

    /// Sets its [`cost`](#structfield.cost).
    pub fn cost(self, cost: f64) -> Self {
        Self { cost: Some(cost), ..self }
    }

    /// Keeps it for these kinds.
    pub fn only_for(self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        Self { kinds: kinds.into_iter().collect(), ..self }
    }
}

/// A link, taken in one direction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hop {
    /// The game's id for the link.
    pub link: u64,
    /// Where it is entered, as the game gave it.
    pub from: Position,
    /// Where it is left.
    pub to: Position,
    /// The metres that it counts as.
    pub cost: f32,
}

/// A link, checked.
#[derive(Debug, Clone, PartialEq)]
pub struct PlacedLink {
    /// Its own direction.
    pub hop: Hop,
    /// Whether it also leads back.
    pub is_two_way: bool,
    /// With none, all may use it.
    pub kinds: Box<[Kind]>,
    /// Whether it can be used now.
    pub is_on: bool,
}

impl PlacedLink {
    /// The one or two ways over it.
    pub fn hops(&self) -> impl Iterator<Item = Hop> + use<> {
        let back = Hop { from: self.hop.to, to: self.hop.from, ..self.hop };
        std::iter::once(self.hop).chain(self.is_two_way.then_some(back))
    }

    /// Whether an NPC of `kind` can use it now.
    pub fn admits(&self, kind: Kind) -> bool {
        self.is_on && (self.kinds.is_empty() || self.kinds.contains(&kind))
    }

    /// Its entries in the index.
    fn ends(&self) -> [End; 2] {
        let Hop { link, from, to, .. } = self.hop;
        [from, to].map(|end| (end.layer, TileAt::of(end.square()), link))
    }
}

/// A layer, a square of 64 x 64 m, and a link that has an end there.
type End = (Layer, TileAt, u64);

/// The links of all layers.
#[derive(Debug, Default)]
pub struct Links {
    by_id: BTreeMap<u64, PlacedLink>,
    ends: BTreeSet<End>,
}

impl Links {
    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// The link with this id.
    pub fn get(&self, id: u64) -> Option<&PlacedLink> {
        self.by_id.get(&id)
    }

    /// Whether an NPC of `kind` can still take `hop`.
    pub fn admit(&self, hop: &Hop, kind: Kind) -> bool {
        let is_it = |other: Hop| (other.from, other.to) == (hop.from, hop.to);
        self.get(hop.link).is_some_and(|link| link.admits(kind) && link.hops().any(is_it))
    }

    /// Whether any has an end on `layer`.
    #[inline]
    pub fn touch(&self, layer: Layer) -> bool {
        !self.is_empty() && self.on(layer).next().is_some()
    }

    /// The links that have an end on `layer`, each once, in a fixed order.
    pub fn on(&self, layer: Layer) -> impl Iterator<Item = &PlacedLink> {
        let [first, last] = [i32::MIN, i32::MAX].map(|at| TileAt { x: at, y: at });
        self.ends.range((layer, first, 0)..=(layer, last, u64::MAX)).filter_map(move |end| {
            let link = &self.by_id[&end.2];
            (link.ends().into_iter().find(|it| it.0 == layer) == Some(*end)).then_some(link)
        })
    }

    /// The link of each end on `layer` that is among some `squares`, or north or south of them.
    pub fn in_columns_of(&self, layer: Layer, squares: Rect) -> impl Iterator<Item = &PlacedLink> {
        let [first, last] = [squares.min, squares.max].map(TileAt::of);
        let ends = self.ends.range((layer, first, 0)..);
        ends.take_while(move |end| (end.0, end.1) <= (layer, last)).map(|end| &self.by_id[&end.2])
    }

    /// The hops that an NPC of `kind` can take from within `metres` of `position`, seen from above.
    pub fn near(&self, position: Position, metres: f32, kind: Kind) -> impl Iterator<Item = Hop> {
        let squares = Rect::at(position.square()).grown((metres as i32).min(8 * TILE_SIDE) + 1);
        tiles_over(squares).flat_map(move |tile| {
            let ends =
                self.ends.range((position.layer, tile, 0)..=(position.layer, tile, u64::MAX));
            let links = ends.map(|end| &self.by_id[&end.2]).filter(move |link| link.admits(kind));
            links.flat_map(PlacedLink::hops).filter(move |Hop { from, .. }| {
                (from.layer, TileAt::of(from.square())) == (position.layer, tile)
                    && position.to(*from).length() <= metres
            })
        })
    }

    /// Adds a link, and gives back the one that had its id.
    pub(super) fn insert(&mut self, link: PlacedLink) -> Result<Option<PlacedLink>, TerrainError> {
        let old = self.remove(link.hop.link);
        if self.by_id.len() == MAX_LINKS {
            return Err(TerrainError::TooManyLinks);
        }
        self.ends.extend(link.ends());
        self.by_id.insert(link.hop.link, link);
        Ok(old)
    }

    pub(super) fn remove(&mut self, id: u64) -> Option<PlacedLink> {
        let link = self.by_id.remove(&id)?;
        link.ends().iter().for_each(|end| _ = self.ends.remove(end));
        Some(link)
    }
}
