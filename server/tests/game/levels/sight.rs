//! Which sources pull, on any cell size, ground and storey.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use npcgrid::{Ground, Source, Status};
use npcgrid_advisor::Registry;
use npcgrid_protocol::{Cell, Job, JobKind, Outcome};
use npcgrid_runtime::drivers::{Driver, Lockstep, with_driver};

use super::site::{Block, Point3, Site, distance, hall};
use crate::dice::Dice;
use crate::stage::HUNGER;

/// The default of three quarters of the headroom.
const EYES: f64 = 1.5;
const GROUNDS: &str = "
grounds.moat = { symbol = 'm', blocks = 'feet' }
grounds.hedge = { symbol = 'h', blocks = 'sight' }
grounds.gate = { symbol = '+', door = true }";

/// With posts, which stand still and feel bones within `sight`.
fn site(rest: &str, cell: f64, sight: f64) -> Site {
    let text = format!(
        "world = {{ up = 'z', cell = {cell} }}\n{rest}\n{GROUNDS}
         influence = [{{ from = 'bone', weight = 20 }}]
         kinds.post = {{ speed = 0, sight = {sight} }}
         kinds.bone.role = 'item'"
    );
    Site::with(&text, 0.0)
}

impl Site {
    fn near(&self, id: u64) -> BTreeSet<u64> {
        self.server.inspect(id).unwrap().near.into_iter().collect()
    }

    fn feels(&self, id: u64) -> bool {
        self.server.inspect(id).unwrap().field != [0.0; 2]
    }

    fn until_advised(&mut self, ids: &[u64]) {
        let is_advised = |site: &Self, &id: &u64| site.server.inspect(id).unwrap().advice_age;
        self.within(30.0, |site| ids.iter().all(|id| is_advised(site, id).is_some()));
    }
}

/// Whether the line between two eyes meets a block that has grown by `margin`.
fn meets(Block(least, most): Block, margin: Point3, [from, to]: [Point3; 2]) -> bool {
    let (enter, leave) = (0..3).fold((0.0f64, 1.0f64), |(enter, leave), axis| {
        let start = from[axis] + if axis == 2 { EYES } else { 0.0 };
        let [a, b] = [least[axis] - margin[axis], most[axis] + margin[axis]]
            .map(|side| (side - start) / (to[axis] - from[axis]));
        (enter.max(a.min(b)), leave.min(a.max(b)))
    });
    enter < leave
}

/// Holds what each post tracks to the blocks, but for lines that pass within `margin` of an edge.
/// Returns how many pairs were plainly hidden, and how many plainly in view.
fn judge(site: &Site, blocks: &[Block], ids: [&[u64]; 2], margin: Point3, sight: f64) -> [u32; 2] {
    let mut counts = [0; 2];
    for (&post, &bone) in ids[0].iter().flat_map(|post| ids[1].iter().map(move |it| (post, it))) {
        let line = [site.at(post), site.at(bone)];
        let is_met = |margin| blocks.iter().any(|&block| meets(block, margin, line));
        let is_hidden = is_met([-margin[0], -margin[1], -0.01]);
        if is_hidden || !is_met(margin) && distance(line[0], line[1]) < sight - 0.1 {
            assert_eq!(site.near(post).contains(&bone), !is_hidden, "{line:?}");
            counts[usize::from(!is_hidden)] += 1;
        }
    }
    counts
}

#[test]
fn walls_and_hedges_hide_and_moats_do_not_at_any_cell_size_and_range() {
    for (cell, sight) in [(0.05, 20.0), (0.05, 256.0), (0.3, 40.0), (1.0, 256.0), (16.0, 256.0)] {
        let (mut site, dice) = (site("", cell, sight), &mut Dice::new(1));
        let (side, corner) = (1.2 * sight, -(700.0 / cell).round() * cell);
        let cells = |dice: &mut Dice, most: f64| f64::from(dice.below((most / cell) as u32)) * cell;
        let mut blocks = Vec::new();
        for number in 0..12 {
            let [x, y] = [(); 2].map(|()| corner + cells(dice, side));
            let length = cell + cells(dice, side / 3.0);
            let [width, depth] = if number % 2 == 0 { [cell, length] } else { [length, cell] };
            let named = |name| site.server.ground(name).unwrap();
            let ground = [named("moat"), named("hedge"), Ground::Blocked][number / 4];
            site.server.paint(0, [[x, y], [x + width, y + depth]], ground).unwrap();
            blocks.extend((number >= 4).then(|| Block::wall([x, y, x + width, y + depth], 0.0)));
        }
        let [posts, bones] = [("post", 60), ("bone", 8)].map(|(kind, count)| {
            let spawn = |_| loop {
                let [x, y] = [(); 2].map(|()| corner + f64::from(dice.below(9999)) * side / 1e4);
                if site.server.ground_at(0, [x, y]) == Ok(Ground::Open) {
                    break site.spawn(kind, 0, [x, y, 0.0]);
                }
            };
            Vec::from_iter((0..count).map(spawn))
        });
        let has_source =
            |&post: &u64| bones.iter().any(|&it| distance(site.at(post), site.at(it)) < sight);
        let posts = Vec::from_iter(posts.into_iter().filter(has_source));
        site.until_advised(&posts);
        let counts = judge(&site, &blocks, [&posts, &bones], [0.02; 3], sight);
        assert!(counts.iter().all(|&count| count > 40), "{cell}: {counts:?}");
    }
}

#[test]
fn among_storeys_workers_see_just_what_no_block_hides() {
    for (cell, seed) in [(0.1, 1), (0.25, 2), (0.5, 3), (0.5, 4)] {
        let (mut site, dice, mut blocks) = (site("", cell, 40.0), &mut Dice::new(seed), hall());
        blocks.push(Block::slab([0.0, 12.0, 24.0, 20.0], 8.0));
        blocks.push(Block::wall([6.0, 5.0, 6.5, 14.0], 0.0));
        blocks.push(Block::wall([20.0, 9.0, 27.0, 9.5], 4.0));
        blocks.push(Block([12.0, 8.0, 0.0], [15.0, 10.0, 1.0]));
        site.build(0, &blocks);
        let [posts, bones] = [("post", 150), ("bone", 8)].map(|(kind, count)| {
            let spawn = |_| loop {
                let [x, y] = [3000, 2000].map(|side| (f64::from(dice.below(side)) + 0.5) / 100.0);
                let top = blocks[dice.below(blocks.len() as u32) as usize].1[2];
                let is_met = |low: f64, high: f64| {
                    let line = [low, high].map(|height| [x, y, height - EYES]);
                    blocks.iter().any(|&block| meets(block, [0.0; 3], line))
                };
                if is_met(top - 0.1, top) && !is_met(top + 0.01, top + 2.0) {
                    break site.spawn(kind, 0, [x, y, top]);
                }
            };
            Vec::from_iter((0..count).map(spawn))
        });
        site.until_advised(&posts);
        let counts = judge(&site, &blocks, [&posts, &bones], [0.02, 0.02, 0.3], 40.0);
        assert!(counts.iter().all(|&count| count > 250), "{cell}: {counts:?}");
    }
}

#[test]
fn in_every_mode_a_floor_hides_and_a_stair_or_a_balcony_does_not() {
    for mode in ["near-far", "taylor", "exact", "classic"] {
        for (wolf, hero, is_seen) in [
            ([25.0, 10.0, 0.0], [25.0, 10.0, 4.0], false),
            ([25.0, 10.0, 0.0], [27.0, 14.0, 4.0], false),
            ([27.0, 14.0, 4.0], [22.0, 10.0, 0.0], false),
            ([5.0, 1.5, 0.0], [16.2, 1.5, 3.25], true),
            ([4.0, 10.0, 0.0], [18.5, 10.0, 4.0], true),
        ] {
            let mut site =
                Site::new(&format!("cell = 0.5\n[navigation]\nmode = '{mode}'\n{HUNGER}"), 0.0);
            site.build(0, &hall());
            let id = site.spawn("wolf", 0, wolf);
            site.spawn("hero", 0, hero);
            site.run(1.0);
            assert_eq!(distance(site.at(id), wolf) > 2.0, is_seen, "{mode}: {wolf:?}");
            assert!(is_seen || site.at(id) == wolf, "{mode}: {wolf:?}");
        }
    }
}

#[test]
fn a_source_that_is_put_upstairs_stops_pulling_on_that_tick() {
    let mut site = site("", 0.5, 40.0);
    site.build(0, &hall());
    let post = site.spawn("post", 0, [22.0, 10.0, 0.0]);
    let bone = site.spawn("bone", 0, [26.0, 10.0, 0.0]);
    site.within(2.0, |site| site.feels(post));
    site.places.insert(bone, (0, [26.0, 10.0, 4.0]));
    for _ in 0..30 {
        site.tick();
        assert!(!site.feels(post));
    }
}

#[test]
fn a_crowd_upstairs_is_not_merged_with_one_below() {
    let pull = |upstairs: u32| {
        let (mut site, dice) = (site("", 0.5, 40.0), &mut Dice::new(5));
        site.build(0, &hall());
        let post = site.spawn("post", 0, [24.0, 10.0, 0.0]);
        for (count, height, top) in [(1500, 0.0, 12.0), (upstairs, 4.0, 0.0)] {
            for _ in 0..count {
                let [x, y] = [1000, 800].map(|side| f64::from(dice.below(side)) / 100.0);
                site.spawn("bone", 0, [19.0 + x, top + y, height]);
            }
        }
        site.until_advised(&[post]);
        site.server.inspect(post).unwrap().field[1]
    };
    assert!((pull(3000) / pull(0) - 1.0).abs() < 0.1, "{} {}", pull(3000), pull(0));
}

#[test]
fn a_door_hides_while_it_is_shut_in_just_the_instance_where_it_is() {
    let mut site = site("", 0.25, 40.0);
    let row = |y| format!("{0}{1}{0}", ".".repeat(200), if y / 4 == 2 { '+' } else { '#' });
    site.lay(0, &Vec::from_iter((0..20).map(row)));
    (1..3).for_each(|layer| site.server.copy_layer(0, layer).unwrap());
    let posts = [0, 1, 2].map(|layer| {
        site.spawn("bone", layer, [55.0, 2.5, 0.0]);
        site.spawn("post", layer, [45.0, 2.5, 0.0])
    });
    site.until_advised(&posts);
    let mut expected = [false; 3];
    for (layer, is_open) in [(0, true), (2, true), (0, false), (1, true)] {
        assert_eq!(posts.map(|post| site.feels(post)), expected);
        site.server.set_door(layer, [50.1, 2.5], is_open).unwrap();
        expected[usize::from(layer)] = is_open;
        site.run(0.4);
    }
    assert_eq!(posts.map(|post| site.feels(post)), expected);
    assert!(posts.iter().all(|post| site.orders[post].source == Source::Local));
}

/// Lockstep, which keeps the jobs.
#[derive(Debug)]
struct Tap(Lockstep, Arc<Mutex<Vec<Arc<Job>>>>);

impl Driver for Tap {
    fn submit(&mut self, now: Duration, job: Arc<Job>) {
        self.1.lock().unwrap().push(Arc::clone(&job));
        self.0.submit(now, job);
    }

    fn poll(&mut self, now: Duration) -> Option<Outcome> {
        self.0.poll(now)
    }

    fn status(&self) -> Status {
        self.0.status()
    }
}

#[test]
fn a_job_tells_in_metres_what_ground_its_blocks_give_away() {
    // The blocks are 32 m and 256 m wide.
    for (cell, [least, most]) in [(0.25, [960, 1055]), (4.0, [768, 1279])] {
        let (mut site, jobs) = (site("", cell, 40.0), Arc::default());
        let tap = Tap(Lockstep::new(&Registry::built_in(), Duration::ZERO), Arc::clone(&jobs));
        site.server = with_driver(&site.settings, Box::new(tap));
        site.server.paint(0, [[1020.0, 1020.0], [1024.0, 1024.0]], Ground::Blocked).unwrap();
        let post = site.spawn("post", 0, [1010.0, 1010.0, 0.0]);
        site.spawn("bone", 0, [1015.0, 1010.0, 0.0]);
        site.until_advised(&[post]);
        let job = jobs.lock().unwrap().pop().unwrap();
        let view = job.views[0];
        assert_eq!((job.kind, job.blobs.len()), (JobKind::FIELD, 1));
        assert_eq!([view.ground.min, view.ground.max], [least, most].map(|it| Cell::new(it, it)));
        assert_eq!([view.bodies.min.x, view.bodies.max.y], [969, 1050]);
    }
}
