//! The tick, its orders, and the reasons for them.

use std::ffi::c_char;

use npcgrid_runtime::exhaustive::{InspectionFields, OrderFields};

use super::changes::Changes;
use super::handle::{Game, Server, lock};
use crate::error::{Code, Result, guard, guard_lookup};
use crate::memory::{Out, OutList, growing, text};

/// What an NPC is doing. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum State {
    /// Nothing moves it.
    Idle = 0,
    /// It is on its way, or trying to be.
    Moving = 1,
    /// It is at its goal, or held back by the crowd that is.
    Arrived = 2,
    /// There is no way to its goal. It sets off as soon as there is one.
    Unreachable = 3,
    /// It has passed the end of its leash and is going home.
    Returning = 4,
}

/// Where the advice behind an order came from. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Source {
    /// Workers computed the newest advice in use.
    Worker = 0,
    /// The server computed it, or the NPC needs none.
    Local = 1,
    /// Advice that the NPC needs is missing or stale.
    Fallback = 2,
}

/// How a binding fights. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Strategy {
    /// Those in front wait for the rest, and all go in together.
    Approach = 0,
    /// Each goes straight for its target, as far as its weapon needs.
    Attack = 1,
    /// They fan out round the players, and close in from all sides.
    Besiege = 2,
    /// They close ranks, and let the players come.
    Defense = 3,
    /// They run from the players.
    Retreat = 4,
    /// They fall back on other NPCs, slowly enough to be followed.
    Allure = 5,
    /// They shadow the players at the edge of sight, and wait for better odds.
    Follow = 6,
}

/// What a behaviour tree has an NPC do. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Conduct {
    /// It stays where it is.
    Resting = 0,
    /// It roams.
    Wandering = 1,
    /// It goes for a player.
    Seeking = 2,
    /// It runs from one.
    Fleeing = 3,
}

same_numbers!(Strategy: Approach, Attack, Besiege, Defense, Retreat, Allure, Follow);
same_numbers!(Conduct: Resting, Wandering, Seeking, Fleeing);
same_numbers!(State: Idle, Moving, Arrived, Unreachable, Returning);
same_numbers!(Source: Worker, Local, Fallback);

/// What one NPC should do until the next tick. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Order {
    /// The game's id for the NPC.
    pub id: u64,
    /// World units a second. Held for `dt`, it leads through no wall. Apply it in every state.
    pub velocity: [f64; 2],
    /// The entity that it is going for, if `has_target`.
    pub target: u64,
    /// An `NpcgridState`.
    pub state: u8,
    /// An `NpcgridSource`.
    pub source: u8,
    /// Whether it is going for an entity.
    pub has_target: bool,
    /// An `NpcgridStrategy`, if it is in a binding.
    pub strategy: u8,
    /// An `NpcgridConduct`, if `has_conduct`.
    pub conduct: u8,
    /// Whether its kind has a behaviour tree.
    pub has_conduct: bool,
    /// Whether it leads its pack.
    pub is_leader: bool,
    /// Zero.
    pub reserved: u8,
    /// The team that it fights in, or 0.
    pub binding: u32,
    /// The pack that it roams with, or 0.
    pub pack: u32,
    /// What its kind's advisor asks the game to have it do now, if `has_action`.
    pub action: u32,
    /// Not zero on the one tick on which the action is asked for.
    pub has_action: u32,
}

impl From<&npcgrid::Order> for Order {
    #[inline]
    fn from(order: &npcgrid::Order) -> Self {
        let OrderFields {
            id,
            velocity,
            state,
            source,
            target,
            binding,
            strategy,
            pack,
            is_leader,
            conduct,
            action,
            link: _,
            vertical_speed: _,
            up: _,
        } = OrderFields::of(*order);
        Self {
            id,
            velocity,
            target: target.unwrap_or(0),
            state: state as u8,
            source: source as u8,
            has_target: target.is_some(),
            strategy: strategy.map_or(0, |strategy| strategy as u8),
            conduct: conduct.map_or(0, |conduct| conduct as u8),
            has_conduct: conduct.is_some(),
            is_leader,
            reserved: 0,
            binding: binding.map_or(0, u32::from),
            pack: pack.map_or(0, u32::from),
            action: action.unwrap_or(0),
            has_action: action.is_some().into(),
        }
    }
}

/// Gives the number by which this server knows the kind called `name`. It is never 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_kind(
    server: *mut Server,
    name: *const c_char,
    kind: *mut u32,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, name, out) =
            unsafe { (lock(server)?, text("name", name)?, Out::new("kind", kind)?) };
        let kind = game.server.kind(name)?;
        out.set(intern(&mut game.batch.kinds, kind));
        Ok(())
    })
}

/// Gives the number by which this server knows the tag called `name`. It is never 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_tag(
    server: *mut Server,
    name: *const c_char,
    tag: *mut u32,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, name, out) =
            unsafe { (lock(server)?, text("name", name)?, Out::new("tag", tag)?) };
        let tag = game.server.tag(name)?;
        out.set(intern(&mut game.batch.tags, tag));
        Ok(())
    })
}

/// Numbers count from 1, so that a field left at zero is refused.
fn intern<T: PartialEq>(table: &mut Vec<T>, item: T) -> u32 {
    let index = table.iter().position(|known| *known == item).unwrap_or(table.len());
    if index == table.len() {
        table.push(item);
    }
    index as u32 + 1
}

/// Applies `changes`, and decides what each NPC does for the next `dt` seconds.
///
/// It never waits for the network. After a failure nothing has changed, and no time has passed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_tick(
    server: *mut Server,
    dt: f64,
    changes: *const Changes,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (mut game, changes) = unsafe { (lock(server)?, growing("changes", changes, size)?) };
        let Game { server, batch, .. } = &mut *game;
        // SAFETY: the contract covers the lists that the changes point to.
        server.tick(dt, unsafe { batch.read(&changes)? })?;
        Ok(())
    })
}

/// Lists the last tick's orders: one for each NPC, in no set order. `size` is that of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_orders(
    server: *mut Server,
    orders: *mut Order,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::growing("orders", orders, size, capacity, count)?) };
        out.fill(game.server.orders().iter().map(Order::from))
    })
}

/// Why an NPC moves as it does. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Inspection {
    /// The pull of the influences as its advice gives it, without its goal's and its attacker's.
    pub field: [f64; 2],
    /// The seconds since the glimpse behind its field advice, or -1 if it has none.
    pub advice_age: f64,
    /// The length of the list of `npcgrid_inspect_near`.
    pub near_count: usize,
    /// The length of the list of `npcgrid_inspect_route`.
    pub route_count: usize,
    /// Where in its pack's formation it should be, if `has_formation_slot`.
    pub formation_slot: [f64; 2],
    /// Whether it follows a leader.
    pub has_formation_slot: bool,
    /// Zero.
    pub reserved: [u8; 7],
}

impl From<npcgrid::Inspection> for Inspection {
    fn from(inspection: npcgrid::Inspection) -> Self {
        let InspectionFields { field, near, route, advice_age, formation_slot } =
            InspectionFields::of(inspection);
        Self {
            field,
            advice_age: advice_age.unwrap_or(-1.0),
            near_count: near.len(),
            route_count: route.len(),
            formation_slot: formation_slot.unwrap_or_default(),
            has_formation_slot: formation_slot.is_some(),
            reserved: [0; _],
        }
    }
}

/// A point of a route.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Waypoint {
    /// Where it is.
    pub position: [f64; 2],
}

/// Tells why the NPC `id` moved as it did on the last tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_inspect(
    server: *mut Server,
    id: u64,
    inspection: *mut Inspection,
    size: usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) = unsafe { (lock(server)?, Out::growing("inspection", inspection, size)?) };
        out.set(inspect(&game, id)?.into());
        Ok(())
    })
}

/// Lists the sources that the NPC `id` tracks live.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_inspect_near(
    server: *mut Server,
    id: u64,
    sources: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::new("sources", sources, capacity, count)?) };
        out.fill(inspect(&game, id)?.near.into_iter())
    })
}

/// Lists what is left of the route of the NPC `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_inspect_route(
    server: *mut Server,
    id: u64,
    route: *mut Waypoint,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::new("route", route, capacity, count)?) };
        out.fill(inspect(&game, id)?.route.into_iter().map(|position| Waypoint { position }))
    })
}

fn inspect(game: &Game, id: u64) -> Result<npcgrid::Inspection> {
    let missing = || Code::Input.because(format_args!("there is no NPC with id {id}"));
    game.server.inspect(id).ok_or_else(missing)
}
