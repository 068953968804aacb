//! One game with senses, played through C and through Rust side by side.

use std::ffi::{CStr, CString};
use std::fs;
use std::time::Duration;

use npcgrid::Point;
use npcgrid_capi::*;
use tempfile::TempDir;

use crate::rig::{Handle, c_path, list, one, options, string};

const SETTINGS: &CStr = c"
kinds.guard = { bindings = true, field_of_view = 100 }
kinds.wolf = {}
kinds.deer = { enemies = [], pack = { join_chance = 1, leave_chance = 0 } }
kinds.hero.role = 'player'
kinds.cow.pack.mob_tree = '''format 1
selector
  sequence
    not finished chew_the_cud_15 60
    perform chew_the_cud_15
  rest'''
";

pub const GUARD: u64 = 1;
pub const WOLF: u64 = 2;
pub const DEER: u64 = 3;
pub const COW: u64 = 4;
/// It stands ten metres east of the guard.
pub const HERO: u64 = u64::MAX;

pub struct Twins {
    pub c: Handle,
    rust: npcgrid::Server,
    folder: TempDir,
    pub dimensions: u32,
}

impl Twins {
    /// Everyone is reported with so many numbers. The guard faces west, and has seen nobody.
    pub fn start(dimensions: u32) -> Self {
        let settings = npcgrid::Settings::from_toml(SETTINGS.to_str().unwrap()).unwrap();
        let mut rust = npcgrid::Server::lockstep(&settings, Duration::ZERO);
        let c = Options { settings: SETTINGS.as_ptr(), ..options(Driver::Lockstep) };
        let (c, folder) = (Handle::create(&c).unwrap(), tempfile::tempdir().unwrap());
        rust.record(folder.path().join("rust")).unwrap();
        call!(npcgrid_record(c.0, c_path(&folder.path().join("c")).as_ptr())).unwrap();
        let mut twins = Self { c, rust, folder, dimensions };

        let (mut spawns, mut spawns_3d, mut batch) = (vec![], vec![], npcgrid::Changes::new());
        for (id, name, position) in [
            (GUARD, "guard", [0.0, 2.0]),
            (WOLF, "wolf", [0.0, 30.0]),
            (DEER, "deer", [0.0, 200.0]),
            (COW, "cow", [0.0, 400.0]),
            (HERO, "hero", [10.0, 2.0]),
        ] {
            let (kind, point) = (twins.c.kind(&CString::new(name).unwrap()), twins.point(position));
            batch.spawn_at(id, twins.rust.kind(name).unwrap(), point);
            match dimensions {
                2 => spawns.push(Spawn { id, position, kind, layer: 0 }),
                _ => spawns_3d.push(Spawn3d { id, position: padded(point), kind, layer: 0 }),
            }
        }
        let changes = Changes {
            spawns: spawns.as_ptr(),
            spawn_count: spawns.len(),
            spawns_3d: spawns_3d.as_ptr(),
            spawn_3d_count: spawns_3d.len(),
            facings: &Facing { id: GUARD, heading: [-1.0, 0.0] },
            facing_count: 1,
            ..Changes::default()
        };
        batch.facing(GUARD, [-1.0, 0.0]);
        twins.play(&changes, |it| *it = batch);
        twins
    }

    /// A point of the ground.
    pub fn point(&self, [x, y]: [f64; 2]) -> Point {
        if self.dimensions == 2 { [x, y].into() } else { [x, 0.0, y].into() }
    }

    /// Tells each of a change, and plays a second in which nobody moves and both must say the same.
    pub fn play(&mut self, changes: &Changes, change: impl FnOnce(&mut npcgrid::Changes)) {
        let (mut changes, mut batch) = (*changes, npcgrid::Changes::new());
        change(&mut batch);
        for _ in 0..20 {
            let orders = self.c.tick(&std::mem::take(&mut changes)).unwrap();
            self.rust.tick(0.05, &std::mem::take(&mut batch)).unwrap();
            assert_eq!(orders.len(), self.rust.orders().len());
            for (found, expected) in orders.iter().zip(self.rust.orders()) {
                assert_same_order(found, expected);
                self.assert_same_inspection(found.id);
            }
        }
    }

    pub fn order(&self, id: u64) -> Order {
        self.c.orders().into_iter().find(|order| order.id == id).unwrap()
    }

    pub fn inspect(&self, id: u64) -> Inspection {
        one(|to, size| call!(npcgrid_inspect(self.c.0, id, to, size)))
    }

    pub fn known(&self, id: u64) -> Vec<Known> {
        let size = size_of::<Known>();
        list(|to, room, count| call!(npcgrid_inspect_known(self.c.0, id, to, size, room, count)))
    }

    fn assert_same_inspection(&self, id: u64) {
        let (found, expected) = (self.inspect(id), self.rust.inspect(id).unwrap());
        let npcgrid::Details { entity, place, seconds, .. } = expected.details;
        assert_eq!(found.reason, expected.reason as u32);
        assert_eq!((found.has_entity != 0).then_some(found.entity), entity);
        assert_eq!((found.has_place != 0).then_some(found.place), place.map(padded));
        assert_eq!(found.seconds, seconds.unwrap_or(-1.0));

        let known = self.known(id);
        assert_eq!([found.known_count, known.len()], [expected.known.len(); 2]);
        for (found, it) in known.iter().zip(&expected.known) {
            assert_eq!((found.has_id.then_some(found.id), found.place), (it.id, padded(it.place)));
            assert_eq!((found.sense, found.is_out_of_reach), (it.sense as u32, it.is_out_of_reach));
            assert_eq!(
                [found.age, found.certainty, found.threat],
                [it.age, it.certainty, it.threat]
            );
        }
    }

    /// A recording holds every input, so equal recordings show that none was lost or bent.
    pub fn finish(mut self) {
        call!(npcgrid_stop_recording(self.c.0)).unwrap();
        self.rust.stop_recording().unwrap();
        let [c, rust] = ["c", "rust"].map(|name| fs::read(self.folder.path().join(name)).unwrap());
        assert!(c == rust);
    }
}

pub fn padded(point: Point) -> [f64; 3] {
    [point.coordinates(), &[0.0]].concat()[..3].try_into().unwrap()
}

fn assert_same_order(found: &Order, expected: &npcgrid::Order) {
    assert_eq!((found.id, found.velocity), (expected.id, expected.velocity));
    let awareness = (found.has_awareness != 0).then_some(found.awareness);
    assert_eq!(awareness, expected.awareness.map(|it| it as u32));
    // The header promises a place whenever the NPC is not unaware.
    let has_place = found.awareness != Awareness::Unaware as u32;
    assert_eq!(has_place.then_some(found.place), expected.place.map(padded));
    assert_eq!((found.facing != [0.0; 2]).then_some(found.facing), expected.facing);
    assert_eq!(found.expects, expected.expects.map_or(0, |it| u32::from(it.index()) + 1));
    assert_eq!(found.response, expected.response.map_or(0, |it| it as u32));
    let performing = expected.performing.as_ref().map_or("", npcgrid::Action::as_str);
    assert_eq!(string(&found.performing), performing);
}
