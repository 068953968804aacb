//! The bytes of each event. A recording would still play if two of the same shape changed places,
//! so they are spelt out here. Lines may be added, and none may be changed.

use npcgrid_engine::ground::ground_numbered;
use npcgrid_engine::position::Height;
use npcgrid_engine::terrain::{Ground, Heightfield, Span};
use npcgrid_engine::{ChangeType, Conduct, Source, State};
use npcgrid_protocol::binding::Strategy;

use super::*;
use crate::{Link, Map, Point};

/// `1.0` and `2.0`.
const X: &[u8] = &[0, 0, 0, 0, 0, 0, 0xf0, 0x3f];
const Y: &[u8] = &[0, 0, 0, 0, 0, 0, 0, 0x40];

#[track_caller]
fn assert_stored(event: Event, parts: &[&[u8]]) {
    assert_eq!(postcard::to_stdvec(&event).unwrap(), parts.concat(), "{event:?}");
}

#[test]
fn each_event_keeps_its_bytes() {
    let cells = || Cells { width: 3, height: 1, words: vec![[5, 4]] };
    let start = Event::Start { build: "b", settings: "s", kinds: vec!["k"], tags: vec!["t"] };
    assert_stored(start, &[b"\0\x01b\x01s\x01\x01k\x01\x01t"]);
    assert_stored(Event::Reload { settings: "s" }, &[&[1, 1, b's']]);
    assert_stored(Event::SetMap { layer: 7, map: cells() }, &[&[2, 7, 3, 1, 1, 5, 4]]);
    assert_stored(Event::Fill { layer: 7, ground: 2 }, &[&[3, 7, 2]]);
    let edit = Event::Edit { layer: 7, origin: [-1, 4], patch: cells() };
    assert_stored(edit, &[&[4, 7, 1, 8, 3, 1, 1, 5, 4]]);
    assert_stored(Event::Tick { dt: 1.0 }, &[&[5], X]);
    assert_stored(Event::Accepted { job: 9, by_worker: true, advice: &[4] }, &[&[7, 9, 1, 1, 4]]);
    assert_stored(Event::Failed { job: 3 }, &[&[8, 3]]);
    assert_stored(Event::Revoked { job: 3 }, &[&[9, 3]]);
    let order = StoredOrder { id: 7, velocity: [1.0, 2.0], state: 4, source: 2, target: Some(9) };
    assert_stored(Event::Order(order), &[&[10, 7], X, Y, &[4, 2, 1, 9]]);
    assert_stored(Event::LeastDeadline { nanos: 3 }, &[&[11, 3]]);
    let (binding, pack) = (NonZeroU32::new(7), NonZeroU32::new(9));
    let group =
        StoredGroup { binding, strategy: Some(6), pack, is_leader: false, conduct: Some(3) };
    assert_stored(Event::Group(group), &[&[12, 1, 7, 1, 6, 1, 9, 0, 1, 3]]);
    assert_stored(Event::ImportHabits { id: 7, habits: &[4] }, &[&[13, 7, 1, 4]]);
    let prediction = StoredPrediction { id: 7, next: Some(2), chance: 1.0 };
    assert_stored(Event::Prediction(prediction), &[&[14, 7, 1, 2], X]);
    assert_stored(Event::Blob(&[4]), &[&[15, 1, 4]]);
    let hash = npcgrid_protocol::Blob::new(&[4]).hash();
    let files = Event::Files(vec![("f", hash)]);
    assert_stored(files, &[&[16, 1, 1, b'f'], blake3::hash(&[4]).as_bytes()]);
    assert_stored(Event::Posted { job: 3, id: 7 }, &[&[17, 3, 7]]);
    assert_stored(Event::FailedBecause { job: 3, failure: 5 }, &[&[18, 3, 5]]);
    assert_stored(Event::Action(3), &[&[19, 3]]);
    assert_stored(Event::ImportSharedHabits(&[4]), &[&[37, 1, 4]]);
    assert_stored(Event::Expects { next: 3, response: 1 }, &[&[38, 3, 1]]);
}

#[test]
fn each_event_about_levels_keeps_its_bytes() {
    let sunk = Span { floor: Height(-2), ceiling: Height(7), slack: Height(3), ground: None };
    let roof = Span { floor: Height(8), ceiling: Span::SKY, ground: Some(Ground::Open), ..sunk };
    let field = Heightfield::from_fn(|cell, spans| {
        spans.extend([sunk, roof].into_iter().filter(|_| cell.x < 5 && cell.y == 0));
    });
    let tile = StoredTile::new(&field.unwrap().into_stack(&Default::default()));
    let (runs, spans): (&[u8], &[u8]) = (&[2, 5, 2, 0xfb, 0x1f, 0], &[2, 3, 9, 3, 0, 20, 0, 3, 1]);
    assert_stored(Event::Tile { at: [-1, 4], tile }, &[&[20, 1, 8, 1], runs, spans]);
    assert_stored(Event::Level { number: 3, fill: 2, is_baked: true }, &[&[21, 3, 2, 1]]);
    assert_stored(Event::DropLevel { number: 3 }, &[&[22, 3]]);
    assert_stored(Event::SetLevel { layer: 7, number: 3 }, &[&[23, 7, 3]]);
    assert_stored(Event::PasteLevel { layer: 7, number: 3 }, &[&[24, 7, 3]]);
    let map = Map::from_fn(2, 1, |x, _| ground_numbered([1, 5][x as usize])).unwrap();
    let edit = Event::EditNamed { layer: 7, origin: [-1, 4], patch: NamedCells::new(&map) };
    assert_stored(edit, &[&[25, 7, 1, 8, 2, 1, 1, 1, 0, 1, 2, 0, 2, 0, 0, 0]]);
    assert_stored(Event::CopyLayer { from: 7, to: 9 }, &[&[26, 7, 9]]);
    assert_stored(Event::RemoveLayer { layer: 7 }, &[&[27, 7]]);
    let (flat, high) = (Point::from([1.0, 2.0]), Point::from([1.0, 2.0, 1.0]));
    let paint = Event::Paint { layer: 7, corners: [flat.into(), high.into()], ground: 4 };
    assert_stored(paint, &[&[28, 7], X, Y, &[0], X, Y, &[1], X, &[4]]);
    let door = Event::Door { layer: 7, point: flat.into(), is_open: true };
    assert_stored(door, &[&[29, 7], X, Y, &[0, 1]]);
    let link = StoredLink::new(&Link::new((7, flat), (9, flat)).cost(2.0));
    let ends = [&[7], X, Y, &[0, 9], X, Y, &[0]].concat();
    assert_stored(Event::SetLink { id: 3, link }, &[&[30, 3], &ends, &[0, 1], Y, &[0, 1]]);
    assert_stored(Event::SwitchLink { id: 3, is_on: true }, &[&[31, 3, 1]]);
    assert_stored(Event::RemoveLink { id: 3 }, &[&[32, 3]]);
    assert_stored(Event::TakeLink(3), &[&[33, 3]]);
    assert_stored(Event::Rise { speed: 1.0, up: Up::Z }, &[&[34], X, &[1]]);
    let aware = Event::Aware { awareness: 2, place: Some(flat.into()), facing: Some([0.0, 1.0]) };
    assert_stored(aware, &[&[35, 2, 1], X, Y, &[0, 1, 0, 0, 0, 0, 0, 0, 0x80, 0x3f]]);
    assert_stored(Event::Performing("a"), &[&[36, 1, b'a']]);
}

#[test]
fn each_change_keeps_its_bytes() {
    use npcgrid_engine::StoredAim;
    let changes: [(Change, &[&[u8]]); ChangeType::VARIANTS.len()] = [
        (Change::Despawn(7), &[]),
        (Change::Spawn(7, 3, [1.0, 2.0]), &[&[3], X, Y]),
        (Change::Update(7, [1.0, 2.0]), &[X, Y]),
        (Change::Layer(7, 3), &[&[3]]),
        (Change::Health(7, 1.0), &[X]),
        (Change::Tag(7, 3, true), &[&[3, 1]]),
        (Change::Attack(7, 9), &[&[9]]),
        (Change::Home(7, [1.0, 2.0]), &[X, Y]),
        (Change::NoGoal(7), &[]),
        (Change::PointGoal(7, [1.0, 2.0]), &[X, Y]),
        (Change::EntityGoal(7, 9), &[&[9]]),
        (Change::HeadingGoal(7, [1.0, 2.0]), &[X, Y]),
        (Change::Gear(7, 1.0), &[X]),
        (Change::Weapon(7, 3, 1.0, 2.0), &[&[3], X, Y]),
        (Change::Armour(7, 3, 1.0), &[&[3], X]),
        (Change::MakeMove(7, 3), &[&[3]]),
        (Change::EndBout(7), &[]),
        (Change::Attach(7, &[4]), &[&[1, 4]]),
        (Change::Job(7, "a", &[4], Some(9)), &[&[1, b'a', 1, 4, 1, 9]]),
        (Change::KeepFrom(7, 9), &[&[9]]),
        (Change::SpawnAt(7, 3, [1.0, 2.0, 1.0]), &[&[3], X, Y, X]),
        (Change::UpdateAt(7, [1.0, 2.0, 1.0]), &[X, Y, X]),
        (Change::HomeAt(7, [1.0, 2.0, 1.0]), &[X, Y, X]),
        (Change::GoalAt(7, Some(3), [1.0, 2.0], Some(1.0)), &[&[1, 3], X, Y, &[1], X]),
        (
            Change::MeasureWay(7, 3, [(4, [1.0, 2.0], None), (5, [1.0, 2.0], Some(1.0))]),
            &[&[3, 4], X, Y, &[0, 5], X, Y, &[1], X],
        ),
        (Change::Facing(7, [1.0, 2.0]), &[X, Y]),
        (Change::Visibility(7, 1.0), &[X]),
        (Change::Speed(7, 1.0), &[X]),
        (Change::AddThreat(7, 9, 1.0), &[&[9], X]),
        (Change::ForceTarget(7, 9, 1.0), &[&[9], X]),
        (Change::Strategy(7, Some(3)), &[&[1, 3]]),
        (Change::EndAction(7), &[]),
        (Change::NearGoal(7, StoredAim::Entity(9)), &[&[0, 9]]),
        (
            Change::DistanceGoal(7, StoredAim::Point((Some(3), [1.0, 2.0], None)), 1.0),
            &[&[1, 1, 3], X, Y, &[0], X],
        ),
        (Change::FleeGoal(7, StoredAim::Entity(9), 1.0), &[&[0, 9], X]),
        (Change::InterceptGoal(7, 9), &[&[9]]),
        (Change::Patrol(7), &[]),
        (Change::PatrolPoint(7, [1.0, 2.0], Some(1.0)), &[X, Y, &[1], X]),
        (Change::ForPack(7), &[]),
        (Change::Noise((None, [1.0, 2.0], None), 1.0, Some(9)), &[&[0], X, Y, &[0], X, &[1, 9]]),
        (Change::MovedAsOrdered, &[]),
        (Change::OnlyChangedOrders, &[]),
    ];
    for (number, (change, rest)) in (0..).zip(changes) {
        let id: &[u8] = match change {
            Change::Noise(..) | Change::MovedAsOrdered | Change::OnlyChangedOrders => &[],
            _ => &[7],
        };
        assert_stored(Event::Change(change), &[&[6, number], id, &rest.concat()]);
    }
}

#[test]
fn each_number_keeps_its_meaning() {
    use Conduct::{
        Fleeing, Investigating, Performing, Resting, Seeking, Stalking, Travelling, Wandering,
    };
    use State::{Arrived, Idle, Moving, Returning, Unreachable};
    use Strategy::{Allure, Approach, Attack, Besiege, Defense, Follow, Retreat};
    use npcgrid_engine::Awareness::{self, Alert, Searching, Suspicious, Unaware};
    assert_eq!([0, 1, 2].map(ground_numbered), [Ground::Open, Ground::Blocked, Ground::Unknown]);
    assert!(State::VARIANTS.starts_with(&[Idle, Moving, Arrived, Unreachable, Returning]));
    assert!(Source::VARIANTS.starts_with(&[Source::Worker, Source::Local, Source::Fallback]));
    assert!(Conduct::VARIANTS.starts_with(&[
        Resting,
        Wandering,
        Seeking,
        Fleeing,
        Investigating,
        Stalking,
        Travelling,
        Performing
    ]));
    assert!(Awareness::VARIANTS.starts_with(&[Unaware, Suspicious, Alert, Searching]));
    assert!(
        Strategy::VARIANTS
            .starts_with(&[Approach, Attack, Besiege, Defense, Retreat, Allure, Follow])
    );
    let failures = Vec::from_iter(Failure::VARIANTS.iter().map(<&str>::from)).join(" ");
    assert!(failures.starts_with(
        "unplaced shed late disputed refused queue_full replaced trapped out_of_fuel out_of_memory \
         bad_advice"
    ));
}
