//! A glimpse as it travels. Built modules read these bytes, so a field is only ever appended.

use super::{Glimpse, Goal, Npc};
use crate::entity::{Armour, Entity, Prediction, Response, Role, Weapon};
use crate::format::{
    BYTES, FormatError, HEADER_BYTES, Layout, Record, Table, Writer, fail, require,
};
use crate::ground::Ground;
use crate::vec2::Vec2;

const MAGIC: &[u8; 4] = b"npcG";
const SCENE: Layout = Layout { id: 2, record_bytes: 24 };
const NPCS: Layout = Layout { id: 3, record_bytes: 52 };
const ENTITIES: Layout = Layout { id: 4, record_bytes: 88 };
const TAGS: Layout = Layout { id: 5, record_bytes: 8 };
const WEAPONS: Layout = Layout { id: 6, record_bytes: 12 };
const ARMOURS: Layout = Layout { id: 7, record_bytes: 8 };
const WALLS: Layout = Layout { id: 8, record_bytes: 8 };
/// These are left out where they have nothing to tell.
const OPAQUE: Layout = Layout { id: 9, record_bytes: 8 };
const HEIGHTS: Layout = Layout { id: 10, record_bytes: 4 };
const PREDICTIONS: Layout = Layout { id: 11, record_bytes: 20 };
const TABLES: [Layout; 11] =
    [BYTES, SCENE, NPCS, ENTITIES, TAGS, WEAPONS, ARMOURS, WALLS, OPAQUE, HEIGHTS, PREDICTIONS];

const IS_SEEN: u32 = 1;

impl<'a> Glimpse<'a> {
    /// Reads one, and skips whatever is newer than this crate.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let Some(tables) = bytes.strip_prefix(MAGIC) else {
            return fail("it is not a glimpse for a kind's advisor");
        };
        let [
            bytes,
            scene,
            npcs,
            entities,
            tags,
            weapons,
            armours,
            walls,
            opaque,
            heights,
            predictions,
        ] = Table::find(tables, TABLES)?;
        let Some(mut scene) = scene.records().next() else { return fail("it has no scene") };
        let (seed, delay, left_out) = (scene.u64(), scene.f32(), scene.u32());
        let words = [walls, opaque].map(|it| it.records().map(|mut word| word.u64()).collect());
        let Some(ground) = Ground::from_words(scene.u32(), scene.u32(), words) else {
            return fail("its walls do not fit its ground");
        };
        let count = entities.records().len();
        require(npcs.records().len() <= count, "it has more NPCs than entities")?;
        let npcs = npcs.records().map(|it| read_npc(it, bytes, count));
        let entities =
            entities.records().map(|it| read_entity(it, [bytes, tags, weapons, armours]));
        let (npcs, mut entities) =
            (npcs.collect::<Result<_, _>>()?, entities.collect::<Result<Vec<_>, _>>()?);
        entities.iter_mut().zip(heights.records()).for_each(|(it, mut up)| it.height = up.f32());
        for mut record in predictions.records() {
            let entity = record.entity().and_then(|number| entities.get_mut(number));
            let Some(entity) = entity else { return fail("a prediction is for no entity") };
            entity.prediction = Some(read_prediction(record, bytes)?);
        }
        Ok(Self { seed, delay, npcs, entities, left_out, ground, data: &[] })
    }

    /// Its bytes, as a module gets them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.byte_count());
        self.write(&mut bytes);
        bytes
    }

    /// Appends them to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let Self { seed, delay, npcs, entities, left_out, ground, data: _ } = self;
        let mut out = Writer::new(MAGIC, out);
        out.table(SCENE, [ground], |out, ground| {
            out.u64(*seed).f32(*delay).u32(*left_out).u32(ground.width()).u32(ground.height());
        });
        out.table(NPCS, npcs, write_npc);
        let mut listed = [0; 3];
        out.table(ENTITIES, entities, |out, entity| write_entity(out, entity, &mut listed));
        out.table(TAGS, entities.iter().flat_map(|it| &it.tags), |out, tag| {
            out.bytes(tag.as_bytes());
        });
        out.table(WEAPONS, entities.iter().flat_map(|it| &it.weapons), |out, weapon| {
            out.u32(weapon.damage_type).f32(weapon.damage).f32(weapon.range);
        });
        out.table(ARMOURS, entities.iter().flat_map(|it| &it.armours), |out, armour| {
            out.u32(armour.damage_type).f32(armour.absorbs);
        });
        let [walls, opaque] = ground.words();
        out.table(WALLS, walls, |out, &word| _ = out.u64(word));
        if !opaque.is_empty() {
            out.table(OPAQUE, opaque, |out, &word| _ = out.u64(word));
        }
        if self.has_heights() {
            out.table(HEIGHTS, entities, |out, entity| _ = out.f32(entity.height));
        }
        if self.predictions().next().is_some() {
            out.table(PREDICTIONS, self.predictions(), |out, (entity, it)| {
                out.entity(Some(entity)).bytes(it.next.as_bytes());
                out.f32(it.chance).u32(it.response as u32);
            });
        }
        out.finish();
    }

    /// How many bytes it takes.
    pub fn byte_count(&self) -> usize {
        let [walls, opaque] = self.ground.words().map(size_of_val);
        let heights = usize::from(self.has_heights()) * self.entities.len() * HEIGHTS.record_bytes;
        let absent = [opaque == 0, heights == 0, self.predictions().next().is_none()];
        let tables = TABLES.len() - absent.into_iter().map(usize::from).sum::<usize>();
        let frame = MAGIC.len() + tables * HEADER_BYTES + SCENE.record_bytes;
        let npcs = self.npcs.iter().map(|npc| NPCS.record_bytes + npc.memory.len());
        let entities = self.entities.iter().map(Entity::byte_count);
        frame + npcs.chain(entities).sum::<usize>() + walls + opaque + heights
    }

    fn predictions(&self) -> impl Iterator<Item = (usize, Prediction<'a>)> {
        self.entities.iter().enumerate().filter_map(|(number, it)| Some((number, it.prediction?)))
    }

    fn has_heights(&self) -> bool {
        self.entities.iter().any(|entity| entity.height != 0.0)
    }
}

impl Entity<'_> {
    /// How many bytes it adds to a glimpse, but for its height.
    pub fn byte_count(&self) -> usize {
        ENTITIES.record_bytes
            + self.kind.len()
            + self.tags.iter().map(|tag| TAGS.record_bytes + tag.len()).sum::<usize>()
            + self.weapons.len() * WEAPONS.record_bytes
            + self.armours.len() * ARMOURS.record_bytes
            + self.attached.len()
            + self.prediction.map_or(0, |it| PREDICTIONS.record_bytes + it.next.len())
    }
}

fn write_npc(out: &mut Writer, npc: &Npc) {
    let (goal, entity, vector) = match npc.goal {
        Goal::None => (0, None, Vec2::ZERO),
        Goal::Point(point) => (1, None, point),
        Goal::Entity(entity) => (2, Some(entity), Vec2::ZERO),
        Goal::Heading(way) => (3, None, way),
    };
    out.u32(goal).entity(entity).vec2(vector);
    out.vec2(npc.home).f32(npc.leash.unwrap_or(0.0)).entity(npc.attacker);
    out.bytes(npc.memory).f32(npc.memory_age).vec2(npc.memory_origin);
}

fn read_npc<'a>(mut it: Record, bytes: Table<'a>, entities: usize) -> Result<Npc<'a>, FormatError> {
    let is_listed = |entity: &usize| *entity < entities;
    Ok(Npc {
        goal: match (it.u32(), it.entity().filter(is_listed), it.vec2()) {
            (1, _, point) => Goal::Point(point),
            (2, Some(entity), _) => Goal::Entity(entity),
            (3, _, way) => Goal::Heading(way),
            _ => Goal::None,
        },
        home: it.vec2(),
        leash: Some(it.f32()).filter(|&leash| leash > 0.0),
        attacker: it.entity().filter(is_listed),
        memory: bytes.part(it.span())?.bytes,
        memory_age: it.f32(),
        memory_origin: it.vec2(),
    })
}

fn write_entity(out: &mut Writer, it: &Entity, [tags, weapons, armours]: &mut [usize; 3]) {
    out.u32(it.key).u32(it.role as u32).bytes(it.kind.as_bytes());
    out.u32(IS_SEEN * u32::from(it.is_seen)).vec2(it.position).vec2(it.velocity);
    out.f32(it.radius).f32(it.speed).f32(it.sight).f32(it.health).f32(it.hit_points);
    out.span(tags, it.tags.len()).span(weapons, it.weapons.len()).span(armours, it.armours.len());
    out.bytes(it.attached);
}

fn read_entity<'a>(
    mut it: Record,
    [bytes, tags, weapons, armours]: [Table<'a>; 4],
) -> Result<Entity<'a>, FormatError> {
    let tag = |mut it: Record| bytes.text(it.span());
    let weapon = |mut it: Record| Weapon::new(it.u32(), it.f32(), it.f32());
    let armour = |mut it: Record| Armour::new(it.u32(), it.f32());
    Ok(Entity {
        key: it.u32(),
        role: match it.u32() {
            1 => Role::Npc,
            2 => Role::Player,
            3 => Role::Item,
            _ => Role::Unknown,
        },
        kind: bytes.text(it.span())?,
        is_seen: it.u32() & IS_SEEN != 0,
        position: it.vec2(),
        height: 0.0,
        velocity: it.vec2(),
        radius: it.f32(),
        speed: it.f32(),
        sight: it.f32(),
        health: it.f32(),
        hit_points: it.f32(),
        tags: tags.part(it.span())?.records().map(tag).collect::<Result<_, _>>()?,
        weapons: weapons.part(it.span())?.records().map(weapon).collect(),
        armours: armours.part(it.span())?.records().map(armour).collect(),
        attached: bytes.part(it.span())?.bytes,
        prediction: None,
    })
}

fn read_prediction<'a>(mut it: Record, bytes: Table<'a>) -> Result<Prediction<'a>, FormatError> {
    Ok(Prediction {
        next: bytes.text(it.span())?,
        chance: it.f32(),
        response: match it.u32() {
            1 => Response::Defend,
            2 => Response::Counter,
            _ => Response::TakeHit,
        },
    })
}
