//! Grounds, meshes, instances and queries.

use std::{fs, ptr};

use npcgrid_capi::*;

use crate::rig::{Handle, Outcome, assert_refused, c_path, list, one, options};

const WEST: [f64; 2] = [0.5, 0.5];
const EAST: [f64; 2] = [6.5, 0.5];

fn start() -> Handle {
    let settings = c"kinds.wolf = {}\ngrounds = { gate.door = true, river.cost = 5 }".as_ptr();
    Handle::create(&Options { settings, ..options(Driver::Lockstep) }).unwrap()
}

impl Handle {
    fn ground(&self, name: &std::ffi::CStr) -> u32 {
        one(|to, _| call!(npcgrid_ground(self.0, name.as_ptr(), to)))
    }

    fn ground_at(&self, layer: u32, point: &[f64]) -> u32 {
        one(|to, _| call!(npcgrid_ground_at(self.0, layer, point.as_ptr(), point.len() as u32, to)))
    }

    /// From west to east.
    fn sees(&self, layer: u32) -> bool {
        one(|to, _| {
            call!(npcgrid_line_of_sight(self.0, layer, WEST.as_ptr(), EAST.as_ptr(), 2, to))
        })
    }

    /// From west to east.
    fn way(&self) -> WayLength {
        let ([from, to], kind) = ([WEST, EAST].map(|[x, y]| [x, y, 0.0]), self.kind(c"wolf"));
        let query = WayQuery { id: 9, from, to, dimensions: 2, kind, ..WayQuery::default() };
        let mut changes = Changes { ways: &query, way_count: 1, ..Changes::default() };
        let answer = (0..20).find_map(|_| {
            self.tick(&std::mem::take(&mut changes)).unwrap();
            let size = size_of::<WayLength>();
            list(|to, room, count| call!(npcgrid_way_lengths(self.0, to, size, room, count))).pop()
        });
        answer.unwrap()
    }

    fn set_link(&self, link: &Link) -> Outcome {
        call!(npcgrid_set_link(self.0, 5, link, size_of::<Link>()))
    }
}

#[test]
fn grounds_doors_and_links_show_in_the_queries_and_an_instance_has_its_own() {
    let server = start();
    let [gate, river] = [c"gate", c"river"].map(|name| server.ground(name));
    let cells = [0, 0, gate as u8, 0, 0, 0, 0];
    call!(npcgrid_set_map(server.0, 0, cells.as_ptr(), 7, 1)).unwrap();
    call!(npcgrid_paint(server.0, 0, [4.0, 0.0].as_ptr(), [5.0, 1.0].as_ptr(), 2, river)).unwrap();
    call!(npcgrid_copy_layer(server.0, 0, 3)).unwrap();
    assert_eq!(server.way().way, Way::Unreachable as u64);

    let (from, to) = ([6.5, 0.5, 0.0], [0.5, 0.5, 0.0]);
    let link = Link { from, to, dimensions: 2, has_cost: 1, cost: 40.0, ..Link::default() };
    server.set_link(&Link { is_two_way: 1, is_off: 1, ..link }).unwrap();
    assert_eq!(server.way().way, Way::Unreachable as u64);
    call!(npcgrid_switch_link(server.0, 5, true)).unwrap();
    assert!((server.way().cost - 40.0).abs() < 1.0);
    call!(npcgrid_remove_link(server.0, 5)).unwrap();

    call!(npcgrid_set_door(server.0, 0, [2.5, 0.5].as_ptr(), 2, true)).unwrap();
    assert_eq!([0, 3].map(|layer| server.ground_at(layer, &[2.5, 0.5])), [gate + 1, gate]);
    assert_eq!([0, 3].map(|layer| server.sees(layer)), [true, false]);
    let WayLength { id, length, cost, .. } = server.way();
    assert!(id == 9 && (length - 6.0).abs() < 0.3 && (cost - 10.0).abs() < 0.5, "{length} {cost}");

    let kind = server.kind(c"wolf");
    let search =
        Search { point: [0.5, 3.5, 0.0], range: 9.0, dimensions: 2, layer: 3, kind, reserved: 0 };
    let size = size_of::<Search>();
    let nearest = one(|to, _| call!(npcgrid_nearest_place(server.0, &search, size, to)));
    assert!(nearest.is_found == 1 && nearest.point[1] < 1.0, "{nearest:?}");
    let random = |search| one(|to, _| call!(npcgrid_random_place(server.0, &search, size, 7, to)));
    assert_eq!(random(search), Found::default());
    let place = random(Search { point: nearest.point, ..search });
    assert!(place.is_found == 1 && place.point[0] < 2.0, "{place:?}");

    let spawn = Spawn3d { id: 8, position: [0.5, 0.0, 0.5], kind, layer: 3 };
    server.tick(&Changes { spawns_3d: &spawn, spawn_3d_count: 1, ..Changes::default() }).unwrap();
    call!(npcgrid_remove_layer(server.0, 3)).unwrap();
    assert_eq!(list(|to, room, count| call!(npcgrid_removed(server.0, to, room, count))), [8]);
    assert!(server.orders().is_empty() && server.sees(3));
}

#[test]
fn meshes_come_from_arrays_and_from_files() {
    let (server, folder) = (start(), tempfile::tempdir().unwrap());
    let vertices = [0.0, 3.0, 0.0, 0.0, 3.0, 9.0, 9.0, 3.0, 0.0];
    let river = server.ground(c"river");
    let mesh = Mesh {
        vertices: vertices.as_ptr(),
        vertex_count: 3,
        triangles: [0, 1, 2].as_ptr(),
        triangle_count: 1,
        grounds: &(river as u8),
    };
    call!(npcgrid_set_mesh(server.0, 0, 1, &mesh, size_of::<Mesh>())).unwrap();
    assert!(!one(|to, _| call!(npcgrid_is_baking(server.0, 0, to))));
    assert_eq!(server.ground_at(0, &[2.5, 3.0, 2.5]), river);
    call!(npcgrid_remove_mesh(server.0, 0, 1)).unwrap();
    assert_ne!(server.ground_at(0, &[2.5, 3.0, 2.5]), river);

    let path = folder.path().join("floor.obj");
    fs::write(&path, "v 0 3 0\nv 0 3 9\nv 9 3 0\nf 1 2 3\n").unwrap();
    call!(npcgrid_load_map(server.0, 1, c_path(&path).as_ptr())).unwrap();
    let grounds = [2.5, 8.5].map(|at| server.ground_at(1, &[at, 3.0, at]));
    assert_eq!(grounds, [Ground::Open as u32, Ground::Blocked as u32]);
}

#[test]
fn what_is_faulty_is_named() {
    let server = start();
    let door = |point, dimensions| call!(npcgrid_set_door(server.0, 0, point, dimensions, true));
    assert_refused(door(WEST.as_ptr(), 4), Code::Argument, "`dimensions` is 4");
    assert_refused(door(ptr::null(), 2), Code::Argument, "`point` is null");
    assert_refused(door(WEST.as_ptr(), 2), Code::Terrain, "no door at [0.5, 0.5]");
    assert_refused(call!(npcgrid_fill_terrain(server.0, 0, 6)), Code::Terrain, "`ground` is 6");

    let link = Link { to: [5.0; 3], dimensions: 3, ..Link::default() };
    assert_refused(
        server.set_link(&Link { kinds: &4, kind_count: 1, ..link }),
        Code::Input,
        "kind 4",
    );
    assert_refused(server.set_link(&Link { to_layer: 70_000, ..link }), Code::Input, "not 70000");
    assert_refused(call!(npcgrid_remove_link(server.0, 5)), Code::Terrain, "no link with id 5");

    let set_voxels = |counts| {
        let voxels = Voxels { cells: [1, 70].as_ptr(), size: 1.0, first: [0; 3], counts };
        call!(npcgrid_set_voxels(server.0, 0, &voxels, size_of::<Voxels>()))
    };
    assert_refused(set_voxels([1, 2, 1]), Code::Terrain, "at [0, 1, 0] in the box is 70");
    assert_refused(set_voxels([u32::MAX; 3]), Code::Terrain, "voxels");
    assert_eq!(server.ground_at(0, &WEST), Ground::Open as u32);
}
