//! Judges routes over grounds, storeys and links: by steering's walls, and by a plain Dijkstra's
//! search that asks those about every step.

use std::collections::HashMap;

use npcgrid_protocol::route::DIRECTIONS;
use pathfinding::prelude::dijkstra_all;

use super::*;
use crate::position::{Height, Layer};
use crate::rules::{Rulebook, Tables};
use crate::terrain::{Floor, Hop, Level, PlacedLink, SpanRef, Walls};

const GROUNDS: &str = "
road = { cost = 0.1 }
path = { cost = 0.7 }
scrub = { cost = 1.5 }
river = { cost = 6 }
lava = { cost = 1000 }
moat = { blocks = 'feet' }
";

/// The cell that holds a body's centre, on one storey.
pub type Node = (Layer, Cell, Height);

pub fn rulebook(cell: f64) -> Rulebook {
    let tables = Tables {
        world: toml::from_str(&format!("cell = {cell}")).unwrap(),
        kinds: toml::from_str("wolf = {}").unwrap(),
        grounds: toml::from_str(GROUNDS).unwrap(),
        ..Tables::default()
    };
    Rulebook::new(&tables).unwrap()
}

pub fn ground(name: &str) -> Ground {
    rulebook(1.0).grounds().named(name).unwrap()
}

impl Rig {
    /// An open world with grounds, for a body whose radius is given in cells.
    pub fn with_grounds(cell: f64, radius: f32) -> Self {
        let rules = rulebook(cell);
        let Filter { closed, costs } = rules.grounds().filter(Kind::default(), 0);
        let terrain = Terrain::new(rules.world(), rules.grounds());
        Self {
            terrain,
            radius: Some(radius * cell as f32),
            closed,
            costs: costs.clone(),
            ..Self::open()
        }
    }

    pub fn set_level(&mut self, layer: Layer, level: &Level) {
        self.terrain.set_level(layer, level).unwrap();
        self.router.terrain_changed(layer, Rect::EVERYWHERE.min, Rect::EVERYWHERE.max);
    }

    pub fn link(&mut self, link: u64, [from, to]: [Position; 2], cost: f32, is_two_way: bool) {
        let (hop, kinds) = (Hop { link, from, to, cost }, Box::default());
        self.terrain.set_link(PlacedLink { hop, is_two_way, kinds, is_on: true }).unwrap();
        self.router.link_changed([from.layer, to.layer]);
    }

    fn floor(&self, layer: Layer) -> &Floor {
        self.terrain.layer(layer).unwrap()
    }

    pub fn position(&self, (layer, cell, height): Node) -> Position {
        let within = 0.5 * f32::from(self.footprint().size % 2);
        self.floor(layer).position(cell, Vec2::new(within, within)).at_height(height)
    }

    fn node(&self, position: Position) -> Node {
        let cell = self.floor(position.layer).cell_of(position.moved(Vec2::new(0.01, 0.01)));
        (position.layer, cell, position.height)
    }

    fn walls(&self, position: Position) -> Option<Walls<'_>> {
        let walls = Walls::round(self.floor(position.layer), position, self.radius?, self.closed);
        walls.filter(|walls| walls.relief == Vec2::ZERO)
    }

    /// A node of an area at which the body has room.
    pub fn room(&self, layer: Layer, area: Rect, dice: &mut Dice) -> Node {
        let draw = |_| {
            let spans = Vec::from_iter(self.floor(layer).spans(dice.cell(area, |_| true)));
            let span = spans.get(dice.below(spans.len().max(1) as u32) as usize)?;
            Some((layer, span.cell, span.height()))
                .filter(|&it| self.walls(self.position(it)).is_some())
        };
        (0..100_000).find_map(draw).unwrap()
    }

    /// The cost of the dearest ground under the body, which on storeys must be even for a disc.
    fn cost_at(&self, floor: &Floor, span: SpanRef) -> f64 {
        let (Footprint { size, half, .. }, mut cost) =
            (self.footprint(), self.costs.of(span.ground()));
        let gap =
            |cells: i32| ((cells as f32 + 0.5 * f32::from(1 - size % 2)).abs() - 0.5).max(0.0);
        let reach = if floor.has_heights() { 0 } else { i32::from(size) / 2 };
        for Cell { x, y } in Rect::at(Cell::default()).grown(reach).cells() {
            if (x, y) != (0, 0) && Vec2::new(gap(x), gap(y)).length() < half {
                let other = floor.spans(span.cell.shifted(x, y)).next().unwrap();
                cost = cost.max(self.costs.of(other.ground()));
            }
        }
        cost.into()
    }

    /// The metres that the cheapest way to `goal` counts as, from everywhere that has one.
    pub fn costs_to(&self, goal: Node) -> HashMap<Node, f64> {
        let links = self.terrain.links();
        let mut arrivals = HashMap::<Node, Vec<(Node, u64)>>::new();
        for hop in self.terrain.layers().flat_map(|it| links.on(it)).flat_map(PlacedLink::hops) {
            let cost = (f64::from(hop.cost) * 1e6) as u64;
            arrivals.entry(self.node(hop.to)).or_default().push((self.node(hop.from), cost));
        }
        let steps = |&(layer, cell, height): &Node| {
            let (floor, node) = (self.floor(layer), (layer, cell, height));
            let (from, walls) =
                (floor.span_at(cell, height).unwrap(), self.walls(self.position(node)));
            let node_of = |span: SpanRef| (layer, span.cell, span.height());
            let fits = |span: &SpanRef| self.walls(self.position(node_of(*span))).is_some();
            let step = |from, dx, dy| floor.step(from, dx, dy).filter(fits);
            let walks = DIRECTIONS.into_iter().filter_map(|(dx, dy)| {
                let way =
                    Vec2::new(dx as f32, dy as f32) * (1.0 / floor.world().cells_per_metre as f32);
                let to = match (dx * dy != 0).then(|| [step(from, dx, 0), step(from, 0, dy)]) {
                    None => step(from, dx, dy)?,
                    Some([Some(a), Some(b)]) => {
                        step(a, 0, dy).filter(|&it| Some(it) == step(b, dx, 0))?
                    }
                    Some([None, None]) if self.footprint().is_disc() && walls?.is_clear(way) => {
                        let by = |x, y| step(floor.step(from, x, y)?, dx - x, dy - y);
                        by(dx, 0).or_else(|| by(0, dy))?
                    }
                    Some(_) => return None,
                };
                let cost = (self.cost_at(floor, from) + self.cost_at(floor, to)) / 2.0;
                Some((node_of(to), (cost * f64::from(way.length()) * 1e6) as u64))
            });
            Vec::from_iter(walks.chain(arrivals.get(&node).into_iter().flatten().copied()))
        };
        let costs =
            dijkstra_all(&goal, steps).into_iter().map(|(it, (_, cost))| (it, cost as f64 / 1e6));
        costs.chain([(goal, 0.0)]).collect()
    }

    /// What an agent's route counts as. Steering must be able to walk every leg of it.
    pub fn cost_of(&self, agent: u32, waypoints: &[Position]) -> f64 {
        let legs = waypoints.windows(2).enumerate().map(|(index, leg)| {
            let (from, to, floor) = (leg[0], leg[1], self.floor(leg[0].layer));
            if let Some(Crossing { hop, .. }) =
                self.crossings[&agent].iter().find(|it| it.waypoint == index)
            {
                assert!(from.distance(hop.from) < 1.0 && to.distance(hop.to) < 1.0);
                return f64::from(hop.cost);
            }
            let walls =
                self.walls(from).unwrap_or_else(|| panic!("no room at {:?}", self.node(from)));
            let ends = [from, to].map(|end| self.node(end));
            assert!(walls.is_clear(from.to(to)) && walls.lands_on(to), "{ends:?}");
            let [(_, first, height), (_, last, _)] = ends;
            let line = [(0, 0), (last.x - first.x, last.y - first.y)]
                .map(|(x, y)| Vec2::new(x as f32 + 0.5, y as f32 + 0.5));
            let spans =
                Vec::from_iter(floor.spans_along(floor.span_at(first, height).unwrap(), line));
            let shares = spans.iter().skip(1).map(|it| it.1).chain([1.0]);
            // Rounding leaves a sliver of the cells whose corners a line only touches.
            let parts =
                spans.iter().zip(shares).map(|(&(span, since), until)| (span, until - since));
            let parts = parts.filter(|&(_, share)| share > 1e-5);
            let cost: f64 =
                parts.map(|(span, share)| self.cost_at(floor, span) * f64::from(share)).sum();
            cost * f64::from(from.to(to).length())
        });
        legs.sum()
    }

    /// Goes from the end of one leg to the end of the next, and gives what the whole way counts as.
    pub fn journey(&mut self, start: Node, goal: Node) -> Result<f64, Heard> {
        let (mut at, goal, mut cost) = (self.position(start), self.position(goal), 0.0);
        self.router.forget(0);
        for _ in 0..500 {
            self.request(0, at, goal);
            match self.settle(1).remove(0) {
                Heard::Route(waypoints) => {
                    assert_eq!([waypoints[0], waypoints[waypoints.len() - 1]], [at, goal]);
                    return Ok(cost + self.cost_of(0, &waypoints));
                }
                Heard::Leg(leg) => (at, cost) = (leg[leg.len() - 1], cost + self.cost_of(0, &leg)),
                other => return Err(other),
            }
        }
        panic!("still on the way at {:?}", self.node(at));
    }

    /// For each start that has a way, what the router's costs as a share of the cheapest.
    pub fn shares(&mut self, starts: &[Node], goal: Node) -> Vec<Option<f64>> {
        let costs = self.costs_to(goal);
        let share = |&start: &Node| match (self.journey(start, goal), costs.get(&start)) {
            (Ok(cost), Some(least)) => Some((cost + 1e-3) / (least + 1e-3)),
            (Err(Heard::Unreachable), None) => None,
            mismatch => panic!("{start:?} to {goal:?}: {mismatch:?}"),
        };
        starts.iter().map(share).collect()
    }
}
