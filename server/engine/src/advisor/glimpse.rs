//! Showing a group what it perceives, within its advisor's limit on a glimpse.

use npcgrid_guest::{self as guest, Armour, Entity, Glimpse, Goal, Weapon};
use npcgrid_protocol::{Job, Priority, Rect, View};

use super::ground;
use super::key::{Key, vector};
use super::mind::{Mind, Minds};
use crate::chance::scramble;
use crate::jobs::name_player;
use crate::position::{Layer, Position};
use crate::rules::{Guess, Response, Role};
use crate::slot::Slot;
use crate::terrain::Floor;
use crate::world::{Area, EntityRef, NpcGoal, World};

/// The most entities in a glimpse besides the group and those that it is concerned with.
const MAX_OTHERS: usize = 256;
/// The ground reaches at least this far, so that an NPC with poor sight can still find its way.
const LEAST_GROUND_METRES: f32 = 16.0;
/// About the nanoseconds that it takes to post a job, to look over an entity for one member, to
/// show one, and to trace one cell of a line of sight. Each byte takes about one more.
const JOB_WORK: f32 = 3000.0;
const SCAN_WORK: f32 = 8.0;
const ENTITY_WORK: f32 = 150.0;
const SIGHT_WORK: f32 = 8.0;

/// The header of a table.
const TABLE_BYTES: usize = 12;
/// That of the heights, and each of its records.
const HEIGHTS_BYTES: [usize; 2] = [TABLE_BYTES, 4];

/// The memory in which glimpses are made.
#[derive(Debug, Default)]
pub(super) struct Surveyor {
    /// Whether each entity in sight is no player, the bits of its squared distance, and its slot.
    /// The bits of floats that are not negative sort as the floats do.
    found: Vec<(bool, u32, Slot)>,
    work: f32,
}

impl Surveyor {
    /// Fills in a job for a group, and its key. Returns the work done, and whether the group fitted.
    pub(super) fn show(
        &mut self,
        world: &World,
        minds: &Minds,
        members: &[Slot],
        job: &mut Job,
        key: &mut Key,
    ) -> (f32, bool) {
        let (bodies, limit) = (&world.bodies, job.glimpse_limit());
        let (head, sight) = (bodies.all[members[0]].position, world.traits(members[0]).sight);
        let (layer, floor) = (head.layer, world.terrain.layer(head.layer));
        let cells = members.iter().map(|&npc| Rect::at(bodies.all[npc].position.square()));
        let cells = cells.reduce(Rect::union).expect("no group is empty");
        let margin = sight.max(LEAST_GROUND_METRES) as i32 + 2;
        let planes = if floor.is_none_or(Floor::is_plain) { 1 } else { 2 };
        let window = ground::fit(cells, margin, limit / 3 / planes);
        key.taken = world.clock.stamp;
        key.origin = Position::corner_of(window.min).on(layer).at_height(head.height);
        key.npc_count = members.len();
        key.entities.clear();
        key.entities.extend(members.iter().map(|&npc| EntityRef::to(bodies, npc)));

        let mut glimpse = Glimpse::default();
        glimpse.seed = scramble(0, job.id.0);
        glimpse.delay = minds[members[0]].basis.map_or(0.0, |basis| basis.delay_seconds);
        (glimpse.ground, self.work) = ground::show(world, members, window);
        self.work += JOB_WORK;
        glimpse.entities = members.iter().map(|&npc| entity(world, key, npc)).collect();
        glimpse.npcs = members.iter().map(|&npc| remembering(&minds[npc], world, key)).collect();
        let [table, each] = height_bytes(world);
        let predictions = TABLE_BYTES * usize::from(!world.rulebook.prediction.moves.is_empty());
        let taken = glimpse.byte_count() + predictions + table + each * members.len();
        let Some(room) = limit.checked_sub(taken) else { return (self.work, false) };
        self.add_others(world, members, room, key, &mut glimpse);
        for (shown, &npc) in glimpse.npcs.iter_mut().zip(members) {
            add_concerns(shown, world, key, npc);
        }
        key.landmarks.clear();
        if floor.is_some_and(Floor::has_heights) {
            let entities = key.entities.iter().map(|link| bodies.all[link.slot].position);
            let homes = members.iter().map(|&npc| home(world, npc).0);
            let goals = members.iter().filter_map(|&npc| goal_point(world, npc));
            key.landmarks.extend(entities.chain(goals).chain(homes));
        }
        job.glimpse = glimpse.to_bytes();
        disclose(world, key, (layer, cells.grown(margin)), job);
        key.module.clone_from(&job.module);
        // A glimpse that has waited for a worker is worth less than a new one.
        job.droppable = true;
        (self.work + job.glimpse.len() as f32, true)
    }

    /// Adds as many as fit in `room` bytes: goals and attackers, then players, then the rest.
    fn add_others<'a>(
        &mut self,
        world: &'a World,
        members: &[Slot],
        mut room: usize,
        key: &mut Key,
        glimpse: &mut Glimpse<'a>,
    ) {
        let layer = world.bodies.all[members[0]].position.layer;
        let concerns = members
            .iter()
            .map(|&npc| world.npc(npc))
            .flat_map(|npc| [npc.goal.entity(), npc.attacker]);
        let is_here = |&slot: &Slot| {
            world.bodies.all[slot].is_alive() && world.bodies.all[slot].position.layer == layer
        };
        let mut others = Vec::new();
        for slot in concerns.filter(is_here) {
            others.extend((!members.contains(&slot) && !others.contains(&slot)).then_some(slot));
        }
        let count = others.len() + self.look_round(world, members, &others);
        others.extend(self.found.iter().map(|&(.., slot)| slot));
        for slot in others {
            let mut entity = entity(world, key, slot);
            let Some(rest) = room.checked_sub(entity.byte_count() + height_bytes(world)[1]) else {
                continue;
            };
            room = rest;
            entity.is_seen = members.iter().any(|&npc| self.sees(world, npc, slot));
            glimpse.entities.push(entity);
            key.entities.push(EntityRef::to(&world.bodies, slot));
        }
        self.work += ENTITY_WORK * key.entities.len() as f32;
        glimpse.left_out = (members.len() + count - key.entities.len()) as u32;
    }

    /// Finds the nearest that are within sight of a member and not `listed`, and counts all such.
    fn look_round(&mut self, world: &World, members: &[Slot], listed: &[Slot]) -> usize {
        let World { bodies, regions, rulebook, .. } = world;
        let (region, sight) =
            (&regions[bodies.marks[members[0]].region], world.traits(members[0]).sight);
        let places =
            Vec::from_iter(members.iter().map(|&npc| region.origin().to(bodies.spots[npc])));
        self.found.clear();
        regions.visit(region, Area::around(places.iter().copied()).grown(sight), |entry, place| {
            self.work += SCAN_WORK * places.len() as f32;
            let squares = places.iter().zip(members).map(|(&member, &npc)| {
                let rise = world.rise(npc, entry.slot);
                (place - member).length_squared() + rise * rise
            });
            let squared = squares.fold(f32::INFINITY, f32::min);
            if squared <= sight * sight
                && !members.contains(&entry.slot)
                && !listed.contains(&entry.slot)
            {
                let is_player = rulebook.traits(entry.kind).role == Role::Player;
                self.found.push((!is_player, squared.to_bits(), entry.slot));
            }
        });
        let count = self.found.len();
        if count > MAX_OTHERS {
            self.found.select_nth_unstable(MAX_OTHERS);
            self.found.truncate(MAX_OTHERS);
        }
        self.found.sort_unstable();
        count
    }

    fn sees(&mut self, world: &World, npc: Slot, other: Slot) -> bool {
        let (body, to) = (&world.bodies.all[npc], world.bodies.all[other].position);
        let distance = body.position.distance(to);
        distance <= world.traits(npc).sight * world.statuses.of(other).visibility
            && world.terrain.layer(body.position.layer).is_none_or(|floor| {
                self.work += SIGHT_WORK * distance * floor.world().cells_per_metre as f32;
                floor.is_in_view(body.position, to)
            })
    }
}

fn height_bytes(world: &World) -> [usize; 2] {
    if world.has_heights || world.terrain.has_heights() { HEIGHTS_BYTES } else { [0; 2] }
}

/// An NPC's goal, if that is a point of its own layer.
fn goal_point(world: &World, npc: Slot) -> Option<Position> {
    let NpcGoal::Point(point) = world.npc(npc).goal else { return None };
    (point.layer == world.bodies.all[npc].position.layer).then_some(point)
}

/// An NPC's home, or the end of the link by which it has left that layer, with the length of leash
/// that is used up by there.
fn home(world: &World, npc: Slot) -> (Position, f32) {
    let (it, here) = (world.npc(npc), world.bodies.all[npc].position);
    it.leash_anchor(here).filter(|_| it.home.layer != here.layer).unwrap_or((it.home, 0.0))
}

fn entity<'a>(world: &'a World, key: &Key, slot: Slot) -> Entity<'a> {
    let World { rulebook, bodies, loadouts, attachments, clock, .. } = world;
    let (body, traits, kit) =
        (&bodies.all[slot], world.traits(slot), loadouts.kit(rulebook, bodies, slot));
    let role = match traits.role {
        Role::Npc => guest::Role::Npc,
        Role::Player => guest::Role::Player,
        Role::Item => guest::Role::Item,
    };
    let mut it = Entity::new(role, rulebook.kind_name(body.kind));
    it.key = scramble(scramble(0, slot.0.into()), body.since_tick) as u32;
    it.position = key.place(body.position);
    it.height = key.origin.height.to(body.position.height);
    it.velocity = vector(bodies.marks[slot].drift_at(clock.stamp).velocity());
    (it.radius, it.speed, it.sight) = (traits.radius, world.speed(slot), traits.sight);
    (it.health, it.hit_points) = (loadouts.health(slot), kit.hit_points);
    let tags = rulebook.tag_names().enumerate().filter(|(bit, _)| body.tags >> bit & 1 != 0);
    it.tags = tags.map(|(_, name)| name).collect();
    let weapons = kit.arms.weapons().iter();
    it.weapons =
        weapons.map(|it| Weapon::new(it.damage_type.into(), it.damage, it.range_metres)).collect();
    let armours = (0..).zip(kit.arms.absorbs()).filter(|&(_, absorbs)| absorbs > 0.0);
    it.armours = armours.map(|(damage_type, absorbs)| Armour::new(damage_type, absorbs)).collect();
    it.attached = attachments.get(slot);
    it.prediction = world.guess(slot).map(|(Guess { next, chance }, response)| {
        let response = match response {
            Response::TakeHit => guest::Response::TakeHit,
            Response::Defend => guest::Response::Defend,
            Response::Counter => guest::Response::Counter,
        };
        let name = &rulebook.prediction.moves[usize::from(next.index())];
        guest::Prediction::new(name, chance as f32, response)
    });
    it
}

/// An NPC with its memory, and nothing else yet.
fn remembering<'a>(mind: &'a Mind, world: &World, key: &Key) -> guest::Npc<'a> {
    let mut npc = guest::Npc::default();
    if let Some(basis) = mind.basis {
        npc.memory = &mind.memory;
        npc.memory_age = world.clock.seconds_since(basis.taken);
        npc.memory_origin = key.place(basis.origin);
    }
    npc
}

fn add_concerns(shown: &mut guest::Npc, world: &World, key: &Key, slot: Slot) {
    let npc = world.npc(slot);
    shown.goal = match npc.goal {
        NpcGoal::None | NpcGoal::Task(_) => Goal::None,
        NpcGoal::Point(_) => {
            goal_point(world, slot).map_or(Goal::None, |it| Goal::Point(key.place(it)))
        }
        NpcGoal::Entity(goal) => key.number(goal).map_or(Goal::None, Goal::Entity),
        NpcGoal::Heading(way) => Goal::Heading(vector(way)),
    };
    let (home, used) = home(world, slot);
    shown.home = key.place(home);
    shown.leash = world.traits(slot).leash.map(|leash| (leash - used).max(f32::EPSILON));
    shown.attacker = key.number(npc.attacker);
}

/// Says whom and what a job shows, so that it is kept from those players' workers.
fn disclose(world: &World, key: &Key, (layer, cells): (Layer, Rect), job: &mut Job) {
    let slots = || key.entities.iter().map(|link| link.slot);
    for player in slots().filter(|&slot| world.traits(slot).role == Role::Player) {
        name_player(job, world.bodies.all[player].id);
        job.priority = Priority::Watched;
    }
    let goals = slots().take(key.npc_count).filter_map(|npc| goal_point(world, npc));
    let places = slots().map(|slot| world.bodies.all[slot].position).chain(goals);
    let outliers = places.map(Position::square).filter(|&cell| !cells.contains(cell)).map(Rect::at);
    job.views.extend([cells].into_iter().chain(outliers).map(|it| View {
        layer,
        ground: it,
        bodies: it,
    }));
}
