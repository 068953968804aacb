//! The tick and its orders.

use std::ffi::c_char;

use npcgrid_runtime::exhaustive::OrderFields;

use super::changes::Changes;
use super::handle::{Game, Server, lock};
use super::values::numbers_of;
use crate::error::{guard, guard_lookup};
use crate::memory::{Out, OutList, chars, growing, text};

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
    /// It goes for an enemy.
    Seeking = 2,
    /// It runs from one.
    Fleeing = 3,
    /// It goes to look at something that it has noticed.
    Investigating = 4,
    /// It keeps a distance from an enemy, approaches it or heads it off, and does not fight.
    Stalking = 5,
    /// It walks its tree's patrol, or goes for the goal that the game gave its pack.
    Travelling = 6,
    /// It waits for the game to end its action.
    Performing = 7,
}

/// How much an NPC knows of any enemy. More may be added.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum Awareness {
    /// Nothing.
    Unaware = 0,
    /// It has heard, smelt or glimpsed something.
    Suspicious = 1,
    /// It is sure of an enemy.
    Alert = 2,
    /// It has lost one, and is looking for it.
    Searching = 3,
}

same_numbers!(Strategy: Approach, Attack, Besiege, Defense, Retreat, Allure, Follow);
same_numbers!(
    Conduct: Resting, Wandering, Seeking, Fleeing, Investigating, Stalking, Travelling, Performing
);
same_numbers!(Awareness: Unaware, Suspicious, Alert, Searching);
same_numbers!(State: Idle, Moving, Arrived, Unreachable, Returning);
same_numbers!(Source: Worker, Local, Fallback);

/// What one NPC should do until the next tick. It can grow.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Order {
    /// The game's id for the NPC.
    pub id: u64,
    /// World units a second along the ground: x and z if y is up, or x and y. Held for `dt`, it
    /// leads through no wall. Apply it in every state.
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
    /// Whether the game is to take it across `link`.
    pub has_link: bool,
    /// The team that it fights in, or 0.
    pub binding: u32,
    /// The pack that it roams with, or 0.
    pub pack: u32,
    /// What its kind's advisor asks the game to have it do now, if `has_action`.
    pub action: u32,
    /// Not zero on the one tick on which the action is asked for.
    pub has_action: u32,
    /// The link that it is at the start of, or on, if `has_link`. It stays until the NPC is reported
    /// at the other end.
    pub link: u64,
    /// World units a second upwards, if it is reported in three axes. It follows the floor.
    pub vertical_speed: f64,
    /// The place that it is suspicious of, or where it last knew its enemy to be, unless it is
    /// unaware. It has as many numbers as the NPC's last position, and any other is 0.
    pub place: [f64; 3],
    /// The unit vector along the ground that it looks along. Zeros mean the way that it moves.
    pub facing: [f32; 2],
    /// The name of what its tree asks the game to perform, ended by a zero. It is empty for none.
    /// It stays until the NPC is listed in `ended_actions`, or its tree has it do something else.
    pub performing: [c_char; 16],
    /// An `NpcgridAwareness`, if `has_awareness`.
    pub awareness: u32,
    /// Not zero if its kind has senses.
    pub has_awareness: u32,
    /// The move that is expected of its target, as `npcgrid_move` numbers it, or 0.
    pub expects: u32,
    /// An `NpcgridResponse`: how to meet that move.
    pub response: u32,
}

const _: () = assert!(npcgrid::Action::MAX_LENGTH < 16, "`performing` must hold any name");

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
            link,
            awareness,
            place,
            facing,
            performing,
            response,
            expects,
            vertical_speed,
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
            has_link: link.is_some(),
            binding: binding.map_or(0, u32::from),
            pack: pack.map_or(0, u32::from),
            action: action.unwrap_or(0),
            has_action: action.is_some().into(),
            link: link.unwrap_or(0),
            vertical_speed,
            place: place.map_or([0.0; 3], numbers_of),
            facing: facing.unwrap_or_default(),
            performing: performing.map_or([0; _], |action| chars(action.as_str())),
            awareness: awareness.map_or(0, |awareness| awareness as u32),
            has_awareness: awareness.is_some().into(),
            expects: expects.map_or(0, super::habits::number_of),
            response: response.map_or(0, |response| response as u32),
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
        server.tick(dt, unsafe { batch.read(&changes, server.settings().up())? })?;
        Ok(())
    })
}

/// Lists the last tick's orders: one for each NPC, unless it asked for `only_changed_orders`, in no
/// set order. `size` is that of one.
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
