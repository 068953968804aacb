//! The body of a tick. Each list is the method of [`Changes`] with the same name.

use npcgrid::{Changes, Server};
use npcgrid_runtime::http::Refusal;
use serde::Deserialize;

use crate::api::json::{List, Object, Pair, Text, Whole};

type Id = Whole<u64>;
type Rows<T> = List<Object<T>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report<'a> {
    pub dt: f64,
    pub tick: Option<Whole<u64>>,
    #[serde(borrow)]
    pub run: Option<Text<'a>>,
    #[serde(default)]
    pub despawn: List<Id>,
    #[serde(default, borrow)]
    pub spawn: Rows<Spawn<'a>>,
    #[serde(default)]
    pub update: Rows<Place>,
    #[serde(default)]
    pub layers: Rows<Layer>,
    #[serde(default)]
    pub health: Rows<Health>,
    #[serde(default, borrow)]
    pub tags: Rows<Tagging<'a>>,
    #[serde(default)]
    pub attacks: Rows<Attack>,
    #[serde(default)]
    pub gear: Rows<Gear>,
    #[serde(default)]
    pub homes: Rows<Place>,
    #[serde(default)]
    pub goals: Rows<Goal>,
    #[serde(default, borrow)]
    pub moves: Rows<Move<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spawn<'a> {
    pub id: Id,
    #[serde(borrow)]
    kind: Text<'a>,
    pub pos: Pair<f64>,
    layer: Option<Whole<u16>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub id: Id,
    pub pos: Pair<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub id: Id,
    layer: Whole<u16>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Health {
    pub id: Id,
    pub fraction: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tagging<'a> {
    pub id: Id,
    #[serde(borrow)]
    tag: Text<'a>,
    set: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    pub victim: Id,
    pub attacker: Id,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gear {
    pub id: Id,
    hit_points: f64,
    #[serde(default)]
    weapons: Rows<Weapon>,
    #[serde(default)]
    armours: Rows<Armour>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Weapon {
    #[serde(rename = "type")]
    damage_type: Option<Whole<u8>>,
    damage: f64,
    range: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Armour {
    #[serde(rename = "type")]
    damage_type: Option<Whole<u8>>,
    absorbs: f64,
}

impl Gear {
    fn read(&self) -> npcgrid::Gear {
        let number = |damage_type: Option<Whole<u8>>| damage_type.map_or(0, |it| it.0);
        let armed = self.weapons.iter().fold(npcgrid::Gear::new(self.hit_points), |gear, it| {
            gear.weapon(number(it.damage_type), it.damage, it.range)
        });
        self.armours.iter().fold(armed, |gear, it| gear.armour(number(it.damage_type), it.absorbs))
    }
}

/// With an id alone it clears the goal, which is what Lua makes of `{id = 1, entity = nil}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    pub id: Id,
    pub entity: Option<Id>,
    pub point: Option<Pair<f64>>,
    pub heading: Option<Pair<f64>>,
}

/// With an id alone it ends the player's bout.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move<'a> {
    pub id: Id,
    #[serde(borrow, rename = "move")]
    name: Option<Text<'a>>,
}

impl Report<'_> {
    /// Replaces what `changes` holds with this report, in the kinds, tags and moves of `server`.
    pub fn fill(&self, changes: &mut Changes, server: &Server) -> Result<(), Refusal> {
        changes.clear();
        self.despawn.0.iter().for_each(|id| changes.despawn(id.0));
        for (row, Spawn { id, kind, pos, layer }) in self.spawn.iter().enumerate() {
            let unknown = |error| Refusal::bad(format!("spawn[{row}].kind: {error}"));
            changes.spawn(id.0, server.kind(&kind.0).map_err(unknown)?, pos.0);
            if let Some(layer) = layer {
                changes.layer(id.0, layer.0);
            }
        }
        self.update.iter().for_each(|Place { id, pos }| changes.update(id.0, pos.0));
        self.layers.iter().for_each(|Layer { id, layer }| changes.layer(id.0, layer.0));
        self.health.iter().for_each(|Health { id, fraction }| changes.health(id.0, *fraction));
        for (row, Tagging { id, tag, set }) in self.tags.iter().enumerate() {
            let unknown = |error| Refusal::bad(format!("tags[{row}].tag: {error}"));
            changes.tag(id.0, server.tag(&tag.0).map_err(unknown)?, *set);
        }
        self.attacks.iter().for_each(|hit| changes.attacked_by(hit.victim.0, hit.attacker.0));
        self.gear.iter().for_each(|gear| changes.gear(gear.id.0, &gear.read()));
        self.homes.iter().for_each(|Place { id, pos }| changes.home(id.0, pos.0));
        for (row, &Goal { id, entity, point, heading }) in self.goals.iter().enumerate() {
            let goal = match (entity, point, heading) {
                (None, None, None) => npcgrid::Goal::None,
                (Some(entity), None, None) => npcgrid::Goal::Entity(entity.0),
                (None, Some(point), None) => npcgrid::Goal::Point(point.0),
                (None, None, Some(heading)) => npcgrid::Goal::Heading(heading.0),
                _ => {
                    let cause = "a goal has at most one of `entity`, `point` and `heading`";
                    return Err(Refusal::bad(format!("goals[{row}]: {cause}")));
                }
            };
            changes.goal(id.0, goal);
        }
        for (row, Move { id, name }) in self.moves.iter().enumerate() {
            let unknown = |error| Refusal::bad(format!("moves[{row}].move: {error}"));
            match name {
                Some(name) => changes.make_move(id.0, server.move_named(&name.0).map_err(unknown)?),
                None => changes.end_bout(id.0),
            }
        }
        Ok(())
    }
}
