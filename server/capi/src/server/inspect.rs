//! The reasons for an NPC's order.

use npcgrid_runtime::exhaustive::InspectionFields;

use super::handle::{Game, Server, lock};
use crate::error::{Code, Result, guard_lookup};
use crate::memory::{Out, OutList};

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
        let InspectionFields { field, near, route, waypoints: _, advice_age, formation_slot } =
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

/// The same in the game's three axes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Waypoint3d {
    /// Where it is.
    pub position: [f64; 3],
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

/// The same in the game's three axes. The heights are zero unless the NPC is reported with one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_inspect_route_3d(
    server: *mut Server,
    id: u64,
    route: *mut Waypoint3d,
    capacity: usize,
    count: *mut usize,
) -> i32 {
    guard_lookup(|| {
        // SAFETY: the caller keeps the contract.
        let (game, out) =
            unsafe { (lock(server)?, OutList::new("route", route, capacity, count)?) };
        let up = game.server.settings().up();
        out.fill(inspect(&game, id)?.waypoints.into_iter().map(|point| {
            let on_ground = |_| up.join(point.along_ground(up), 0.0);
            Waypoint3d { position: point.coordinates().try_into().unwrap_or_else(on_ground) }
        }))
    })
}

fn inspect(game: &Game, id: u64) -> Result<npcgrid::Inspection> {
    let missing = || Code::Input.because(format_args!("there is no NPC with id {id}"));
    game.server.inspect(id).ok_or_else(missing)
}
