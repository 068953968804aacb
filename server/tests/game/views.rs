//! The frames that a viewer gets, against what the game itself knows.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use npcgrid::{Changes, Goal, Ground, Link, Map, Server};
use npcgrid_protocol::{Cell, Rect};
use npcgrid_runtime::observe::view::{
    Dot, Frame, Look, MAX_DOTS, MAX_LINKS, Request, Samples, Subject,
};
use npcgrid_runtime::observe::{refresh_watch, watch};

use crate::stage::{HUNGER, Point, distance, map, settings};

fn frame(server: &mut Server, request: Request) -> Frame {
    let mut awaited = watch(server).ask(request).unwrap();
    loop {
        refresh_watch(server);
        match awaited.try_recv() {
            Ok(frame) => return (*frame).clone(),
            Err(_) => thread::sleep(Duration::from_millis(10)),
        }
    }
}

fn within([left, top, right, bottom]: [i32; 4]) -> Request {
    let window = Some(Rect { min: Cell::new(left, top), max: Cell::new(right, bottom) });
    Request { window, ..Request::default() }
}

fn place(frame: &Frame, dot: &Dot) -> Point {
    let window = frame.window.unwrap();
    let [x, y] = dot.place.map(|part| f64::from(part) / 65_536.0);
    [
        f64::from(window.min.x) + x * window.width() as f64,
        f64::from(window.min.y) + y * window.height() as f64,
    ]
}

/// A square of wolves, `gap` apart.
pub fn pack(side: u64, gap: f64) -> Server {
    let mut server = Server::lockstep(&settings(""), Duration::ZERO);
    let (mut changes, wolf) = (Changes::new(), server.kind("wolf").unwrap());
    for id in 0..side * side {
        changes.spawn(id, wolf, [id % side, id / side].map(|at| at as f64 * gap + 0.5));
    }
    server.tick(0.05, &changes).unwrap();
    server
}

#[test]
fn a_frame_has_what_is_in_its_window_and_on_its_layer_far_from_the_origin() {
    let mut server = Server::lockstep(&settings("[world]\nunit = 32"), Duration::ZERO);
    let at = |x: f64| [32.0 * (9e8 + x), 32.0 * -9e8];
    let mut changes = Changes::new();
    let cast = [("wolf", 1.25), ("hero", 5.5), ("bone", 9.75), ("wolf", 10.0), ("wolf", 3.0)];
    for (id, (kind, x)) in (0..).zip(cast) {
        changes.spawn(id, server.kind(kind).unwrap(), at(x));
    }
    changes.layer(4, 7);
    let source = server.tick(0.05, &changes).unwrap()[0].source;

    let seen = frame(&mut server, within([900_000_000, -900_000_005, 900_000_009, -899_999_995]));
    let looks = Vec::from_iter(seen.dots.iter().map(|dot| dot.look));
    assert_eq!(
        (looks, &seen.layers[..]),
        (vec![Look::Npc(source), Look::Player, Look::Item], &[0, 7][..])
    );
    for (dot, (_, x)) in seen.dots.iter().zip(cast) {
        assert!(distance(place(&seen, dot), [9e8 + x, -9e8]) < 0.002);
    }
    assert_eq!(frame(&mut server, Request { layer: 7, ..Request::default() }).dots.len(), 1);
    assert_eq!(frame(&mut server, Request { layer: 8, ..Request::default() }).window, None);
}

#[test]
fn a_crowd_is_thinned_to_the_same_few_and_shown_whole_from_close_by() {
    let mut server = pack(400, 4.0);
    let keys = |frame: &Frame| BTreeSet::from_iter(frame.dots.iter().map(|dot| dot.key));
    let whole = frame(&mut server, Request::default());
    assert!(whole.dots.len() <= MAX_DOTS);
    assert_eq!(whole.dots.len() * whole.thinning as usize, 400 * 400);
    let everywhere = frame(&mut server, within([i32::MIN, i32::MIN, i32::MAX, i32::MAX]));
    assert!(keys(&everywhere) == keys(&whole));

    let quarter = frame(&mut server, within([0, 0, 799, 799]));
    assert!(1 < quarter.thinning && quarter.thinning < whole.thinning);
    let mut inside =
        whole.dots.iter().filter(|dot| place(&whole, dot).iter().all(|&at| at < 800.0));
    let kept = keys(&quarter);
    assert!(inside.all(|dot| kept.contains(&dot.key)));

    let close = frame(&mut server, within([100, 100, 299, 199]));
    assert_eq!((close.dots.len(), close.thinning), (50 * 25, 1));
}

#[test]
fn an_excerpt_has_the_rows_of_the_map_at_any_step() {
    let grounds = [Ground::Open, Ground::Blocked, Ground::Unknown];
    let map = Map::from_fn(300, 200, |x, y| grounds[(x * x + y * y / 3) as usize % 7 % 3]).unwrap();
    let mut server = Server::lockstep(&settings(""), Duration::ZERO);
    server.set_map(0, &map).unwrap();
    for step in [1, 4, 64, 128] {
        let request = Request { ground_step: Some(step), ..Request::default() };
        let excerpt = frame(&mut server, request).scenery.unwrap().excerpt.unwrap();
        let stride = step.max(64);
        let rows = excerpt.cells.in_squares(stride as i32).cells().flat_map(|square| {
            let [left, top] = [square.x, square.y].map(|at| at as u32 * stride);
            (step.min(64) / 2..64).step_by(step as usize).map(move |y| (left, top + y))
        });
        let bits = |(left, y), holds: fn(Ground) -> bool| {
            (0..64).map(|x| u64::from(holds(map.ground(left + x, y))) << x).sum::<u64>()
        };
        let (solid, unknown) = rows
            .map(|row| (bits(row, |it| it != Ground::Open), bits(row, |it| it == Ground::Unknown)))
            .unzip();
        let expected = Samples::Planes(vec![(Ground::Blocked, solid), (Ground::Unknown, unknown)]);
        assert_eq!((excerpt.step, excerpt.samples), (step, expected));
    }
}

#[test]
fn terrain_across_the_whole_world_is_copied_coarsely() {
    let mut server = Server::lockstep(&settings(""), Duration::ZERO);
    let mut revisions = BTreeSet::new();
    for corner in [[-1_000_000_000; 2], [999_999_999, -1_000_000_000], [999_999_999; 2]] {
        server.edit_terrain(0, corner, &map(1, 1, |_, _| true)).unwrap();
        let everywhere = within([i32::MIN, i32::MIN, i32::MAX, i32::MAX]);
        for request in [Request::default(), everywhere] {
            for step in [0, u32::MAX] {
                let seen = frame(&mut server, Request { ground_step: Some(step), ..request });
                let samples = seen.scenery.unwrap().excerpt.unwrap().samples;
                assert!(matches!(samples, Samples::Planes(all) if all[0].1.len() <= 1 << 17));
                revisions.insert(seen.terrain_revision);
            }
        }
    }
    assert_eq!(revisions.len(), 3);
}

#[test]
fn a_frame_has_the_links_near_its_window_and_no_more_than_its_limit() {
    let mut server = Server::lockstep(&settings(""), Duration::ZERO);
    for id in 0..2 * MAX_LINKS as u64 {
        let start = [10.0 * id as f64, 5.0];
        server.set_link(id, &Link::new((0, start), (1, [0.0, 0.0]))).unwrap();
    }
    let mut ids = |request| {
        let seen = frame(&mut server, Request { ground_step: Some(1), ..request });
        Vec::from_iter(seen.scenery.unwrap().links.iter().map(|link| link.hop.link))
    };
    assert_eq!(ids(within([30_000, 0, 30_019, 19])), [3000, 3001, 3002]);
    assert_eq!(ids(within([30_000, 100, 30_019, 119])), [0; 0]);
    assert_eq!(ids(Request { layer: 1, ..Request::default() }).len(), MAX_LINKS);
}

#[test]
fn an_npcs_pulls_follow_their_falloff_and_add_up_to_its_order() {
    let mut server = Server::lockstep(&settings(HUNGER), Duration::ZERO);
    let (mut changes, id, bone) = (Changes::new(), u64::MAX - 1, [3.0, 8.0]);
    changes.spawn(id, server.kind("wolf").unwrap(), [0.0, 0.0]);
    changes.spawn(2, server.kind("bone").unwrap(), bone);
    changes.goal(id, Goal::Point([6.0, -2.0]));
    let order = server.tick(0.05, &changes).unwrap()[0];

    let of = |subject| Request { subject: Some(subject), arrow_spacing: 1.0, ..Request::default() };
    let npc = frame(&mut server, of(Subject::Id(id))).debug_info.unwrap();
    assert_eq!((npc.order, &*npc.kind, npc.near.len()), (order, "wolf", 1));
    assert_eq!(npc.near[0].entity.as_ref().unwrap().0, 2);
    let way = (npc.near[0].pull + npc.goal.as_ref().unwrap().pull).direction().unwrap();
    assert!(distance(order.velocity, [way.x, way.y].map(|part| 5.0 * f64::from(part))) < 0.01);

    assert!(npc.arrows.len() > 100);
    for arrow in npc.arrows.iter().filter(|it| distance(it.position.to_metres(), bone) > 5.0) {
        let at = arrow.position.to_metres();
        let expected =
            [0, 1].map(|axis| 20.0 * (bone[axis] - at[axis]) / libm::pow(distance(at, bone), 3.0));
        let error = distance(expected, [arrow.pull.x, arrow.pull.y].map(f64::from));
        assert!(error < 0.07 * distance(expected, [0.0; 2]), "{arrow:?}");
    }

    assert_eq!(frame(&mut server, of(Subject::Key(npc.key))).debug_info, Some(npc));
    for nobody in [Subject::Id(2), Subject::Id(3), Subject::Key(0), Subject::Key(u32::MAX)] {
        assert_eq!(frame(&mut server, of(nobody)).debug_info, None);
    }
}
