//! Says where in a body the engine found a fault. The engine itself names only the entity.

use npcgrid::InputError;
use npcgrid_runtime::http::Refusal;

use super::report::Report;
use crate::api::json::{List, Object, Pair};

/// An id may be named in many places, each of them faulty.
const MAX_PLACES: usize = 3;

/// The refusal for `error`, as in `update[3].id: there is no entity with id 9`.
pub fn locate(report: &Report, error: &InputError) -> Refusal {
    let Report { despawn, spawn, update, layers, health, tags, attacks, .. } = report;
    let Report { gear, homes, goals, moves, .. } = report;
    let mut places = Places::default();
    match *error {
        InputError::UnknownId(id) => {
            places.note("despawn", "", despawn.0.iter().map(|it| it.0 == id));
            places.find("update", ".id", update, |it| it.id.0 == id);
            places.find("layers", ".id", layers, |it| it.id.0 == id);
            places.find("health", ".id", health, |it| it.id.0 == id);
            places.find("tags", ".id", tags, |it| it.id.0 == id);
            places.find("attacks", ".victim", attacks, |it| it.victim.0 == id);
            places.find("attacks", ".attacker", attacks, |it| it.attacker.0 == id);
            places.find("gear", ".id", gear, |it| it.id.0 == id);
            places.find("homes", ".id", homes, |it| it.id.0 == id);
            places.find("goals", ".id", goals, |it| it.id.0 == id);
            places.find("goals", ".entity", goals, |it| it.entity.is_some_and(|to| to.0 == id));
            places.find("moves", ".id", moves, |it| it.id.0 == id);
        }
        InputError::DoubleDespawn(id) => {
            places.note("despawn", "", despawn.0.iter().map(|it| it.0 == id));
        }
        InputError::DuplicateId(id) => places.find("spawn", ".id", spawn, |it| it.id.0 == id),
        InputError::Coordinates(id, at) => {
            let is_at = |given: Option<Pair<f64>>| given.is_some_and(|given| given.0 == at);
            places.find("spawn", ".pos", spawn, |it| it.id.0 == id && it.pos.0 == at);
            places.find("update", ".pos", update, |it| it.id.0 == id && it.pos.0 == at);
            places.find("homes", ".pos", homes, |it| it.id.0 == id && it.pos.0 == at);
            places.find("goals", ".point", goals, |it| it.id.0 == id && is_at(it.point));
            places.find("goals", ".heading", goals, |it| it.id.0 == id && is_at(it.heading));
        }
        InputError::Health(id, given) => {
            places.find("health", ".fraction", health, |it| (it.id.0, it.fraction) == (id, given));
        }
        InputError::Gear(id, _) => places.find("gear", "", gear, |it| it.id.0 == id),
        InputError::NotAnNpc(id) => {
            places.find("homes", ".id", homes, |it| it.id.0 == id);
            places.find("goals", ".id", goals, |it| it.id.0 == id);
        }
        InputError::NotAPlayer(id) => places.find("moves", ".id", moves, |it| it.id.0 == id),
        InputError::OwnGoal(id) => places.find("goals", ".entity", goals, |it| {
            it.id.0 == id && it.entity.is_some_and(|to| to.0 == id)
        }),
        _ => {}
    }
    match places.0.join(", ") {
        places if places.is_empty() => Refusal::bad(error),
        places => Refusal::bad(format!("{places}: {error}")),
    }
}

#[derive(Default)]
struct Places(Vec<String>);

impl Places {
    fn find<T>(
        &mut self,
        list: &str,
        field: &str,
        rows: &List<Object<T>>,
        is: impl Fn(&T) -> bool,
    ) {
        self.note(list, field, rows.iter().map(is));
    }

    fn note(&mut self, list: &str, field: &str, verdicts: impl Iterator<Item = bool>) {
        let rows = verdicts.enumerate().filter(|&(_, is_faulty)| is_faulty);
        let room = MAX_PLACES - self.0.len();
        self.0.extend(rows.take(room).map(|(row, _)| format!("{list}[{row}]{field}")));
    }
}
