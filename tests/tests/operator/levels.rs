//! Grounds, links, storeys and instances over HTTP.

use serde_json::{Value, json};

use crate::program::{JSON, Program, SETTINGS, folder, wait_for};
use crate::recordings::play;

const DT: f64 = 0.1;

/// Wolf 1, moved as it is ordered.
struct Wolf<'a> {
    program: &'a Program,
    pos: Vec<f64>,
}

impl<'a> Wolf<'a> {
    fn spawn(program: &'a Program, pos: &[f64], goal: Value) -> Self {
        let spawn = json!([{"id": 1, "kind": "wolf", "pos": pos}]);
        program.tick(json!({"dt": 0, "spawn": spawn, "goals": [goal]}));
        Self { program, pos: pos.to_vec() }
    }

    fn step(&mut self) -> Value {
        let tick = json!({"dt": DT, "update": [{"id": 1, "pos": self.pos}]});
        let order = self.program.tick(tick).remove(0);
        let velocity = order["velocity"].as_array().unwrap();
        assert_eq!(velocity.len(), self.pos.len(), "{order}");
        self.pos.iter_mut().zip(velocity).for_each(|(at, it)| *at += it.as_f64().unwrap() * DT);
        order
    }

    /// Walks until an order has `value` under `key`, and gives each position on the way.
    #[track_caller]
    fn until(&mut self, key: &str, value: impl Into<Value>) -> Vec<Vec<f64>> {
        let (value, mut trail) = (value.into(), Vec::new());
        while self.step()[key] != value {
            trail.push(self.pos.clone());
            assert!(trail.len() < 300, "no order had {key} {value}, at {:?}", self.pos);
        }
        trail
    }
}

fn start(world: &str, arguments: &str) -> Program {
    let settings = format!("{SETTINGS}[world]\n{world}");
    Program::start(folder(&settings), format!("run --config npcgrid.toml {arguments}").trim())
}

fn ask(program: &Program, query: &str, body: Value) -> Value {
    program.post(&format!("/v1/queries/{query}"), body).ok()
}

/// The answer about a wolf's way between two points of layer 0.
fn way(program: &Program, from: &[f64], to: &[f64]) -> Value {
    let query = json!({"id": 9, "kind": "wolf", "from": {"pos": from}, "to": {"pos": to}});
    let mut tick = json!({"dt": DT, "ways": [query]});
    wait_for("the way", || {
        let reply = program.post("/v1/tick", std::mem::replace(&mut tick, json!({"dt": DT}))).ok();
        reply["ways"].get(0).cloned()
    })
}

/// A ramp that rises by one in four from x = 8 to 16, between two floors.
fn ramp_height(x: f64) -> f64 {
    (x - 8.0).clamp(0.0, 8.0) / 4.0
}

#[test]
fn a_velocity_follows_a_meshs_floor_in_its_own_axes() {
    for (up, height) in [("y", 1), ("z", 2)] {
        let point = |x: f64, across: f64| {
            let mut point = vec![x, across];
            point.insert(height, ramp_height(x));
            point
        };
        let corners = [0.0, 8.0, 16.0, 24.0].map(|x| [point(x, 0.0), point(x, 6.0)]).concat();
        let vertices = corners.iter().map(|it| format!("v {} {} {}\n", it[0], it[1], it[2]));
        let faces = [[1, 2, 4, 3], [3, 4, 6, 5], [5, 6, 8, 7]].map(|mut face| {
            if up == "z" {
                face.reverse();
            }
            format!("f {}\n", face.map(|corner| corner.to_string()).join(" "))
        });
        let program = start(&format!("cell = 0.25\nup = '{up}'"), "--lockstep");
        let obj = String::from_iter(vertices.chain(faces));
        program.send("PUT", "/v1/terrain/0", &[("content-type", "model/obj")], &obj).ok();

        let goal = point(21.0, 3.0);
        let mut wolf = Wolf::spawn(&program, &point(2.0, 2.0), json!({"id": 1, "point": goal}));
        for at in wolf.until("state", "arrived") {
            assert!((at[height] - ramp_height(at[0])).abs() < 0.2, "{at:?}");
        }
        assert!(wolf.pos[0] > 19.0, "{:?}", wolf.pos);

        let heading = json!([{"id": 1, "heading": point(-1.0, 0.0)}]);
        program.tick(json!({"dt": 0, "goals": heading}));
        assert!(wolf.step()["velocity"][0].as_f64() < Some(0.0));
        wolf.pos.remove(height);
        wolf.step();
    }
}

#[test]
fn voxels_are_baked_off_the_tick_and_the_replay_needs_no_baker() {
    let program = start("climb = 1", "--record game.npcrec");
    // A wall stands across x = 6, but for z = 7. From x = 9 on, the floor is a step higher.
    let is_solid = |x, y, z| y == 0 || x == 6 && z != 7 && y < 4 || x >= 9 && y == 1;
    let cell = |at: u32| if is_solid(at % 12, at / 12 % 7, at / 84) { '@' } else { '.' };
    let (first, counts, cells) = ([0; 3], [12, 7, 9], String::from_iter((0..756).map(cell)));
    let voxels = json!({"first": first, "counts": counts, "size": 1, "cells": cells});
    program.post("/v1/terrain/0/voxels", voxels).ok();
    let baking = |wait: bool| program.post("/v1/terrain/0/baking", json!({"wait": wait})).ok();
    wait_for("the bake", || {
        program.tick(json!({"dt": DT}));
        (baking(false)["baking"] == false).then_some(())
    });

    let goal = json!({"id": 1, "point": [10.5, 2.0, 1.5]});
    let mut wolf = Wolf::spawn(&program, &[1.5, 1.0, 1.5], goal);
    let route = wait_for("a route", || {
        program.tick(json!({"dt": DT}));
        program.get("/v1/npcs/1").ok()["route"].as_array().filter(|it| it.len() > 1).cloned()
    });
    assert!(route[0][1] == 1.0 && route[0][2].as_f64() > Some(6.0), "{route:?}");
    wolf.until("state", "arrived");
    assert!((wolf.pos[1] - 2.0).abs() < 0.5, "{:?}", wolf.pos);

    program.post("/v1/terrain/0/unload", json!({"first": first, "counts": counts})).ok();
    assert_eq!(baking(true), json!({"baking": false, "failures": []}));
    assert_eq!(ask(&program, "ground", json!({"pos": wolf.pos}))["ground"], "unknown");
    wolf.step();
    program.post("/v1/recording/stop", "").ok();
    let ticks = play(&program.path("game.npcrec"));
    assert!(ticks.iter().all(|tick| tick.differences.is_empty()));
    assert!(ticks.iter().flat_map(|tick| &tick.orders).any(|order| order.vertical_speed > 0.0));
}

#[test]
fn meshes_come_and_go_piece_by_piece() {
    let program = Program::lockstep();
    let square = |x: i32| {
        let vertices = [[x, 0, 0], [x, 0, 8], [x + 8, 0, 8], [x + 8, 0, 0]];
        json!({"vertices": vertices, "triangles": [[0, 1, 2], [0, 2, 3]], "grounds": ["river", "open"]})
    };
    program.put("/v1/terrain/0/meshes/1", square(0)).ok();
    program.put("/v1/terrain/0/meshes/2", square(8)).ok();
    let ground =
        |x: f64, z: f64| ask(&program, "ground", json!({"pos": [x, 0, z]}))["ground"].clone();
    assert_eq!([ground(9.5, 6.5), ground(14.5, 1.5)], ["river", "open"]);
    program.send("DELETE", "/v1/terrain/0/meshes/2", &[], "").ok();
    assert!(ground(1.5, 6.5) == "river" && ground(14.5, 1.5) != "open");
}

#[test]
fn a_link_is_in_the_order_until_the_npc_is_reported_at_its_other_end() {
    let program = Program::lockstep();
    let field = json!({"rows": vec![".".repeat(20); 20]});
    for path in ["/v1/terrain/0", "/v1/terrain/1"] {
        program.put(path, &field).ok();
    }
    let mut link = json!({
        "from": {"layer": 1, "pos": [2.5, 2.5]}, "to": {"layer": 0, "pos": [16.5, 15.5]},
        "two_way": true, "kinds": ["orc"],
    });
    program.put("/v1/links/5", &link).ok();
    let goal = json!({"id": 1, "point": [15.5, 15.5], "layer": 1});
    let mut wolf = Wolf::spawn(&program, &[5.5, 15.5], goal);
    wolf.until("state", "unreachable");

    (link["kinds"], link["on"]) = (json!(["wolf"]), json!(false));
    program.put("/v1/links/5", &link).ok();
    assert!((0..20).all(|_| wolf.step().get("link").is_none()));
    program.send("PATCH", "/v1/links/5", &[JSON], r#"{"on": true}"#).ok();
    wolf.until("link", 5);
    assert!((0..5).all(|_| wolf.step()["link"] == 5) && wolf.pos[0] > 15.0);

    wolf.pos = vec![2.5, 2.5];
    let across =
        json!({"dt": 0, "layers": [{"id": 1, "layer": 1}], "update": [{"id": 1, "pos": wolf.pos}]});
    program.tick(across);
    assert_eq!(wolf.step().get("link"), None);
    wolf.until("state", "arrived");
    assert!(wolf.pos.iter().all(|at| (at - 15.5).abs() < 1.5), "{:?}", wolf.pos);
}

#[test]
fn grounds_and_doors_show_in_every_query_and_an_instance_has_its_own() {
    let program = Program::lockstep();
    let rows = ["....@....~~...", "....+....~~...", "....@....~~..."];
    program.put("/v1/terrain/0", json!({"rows": rows})).ok();
    program.put("/v1/layers/4", json!({"copy_of": 0})).ok();
    let (west, east) = ([1.5, 1.5], [12.5, 1.5]);
    let sees =
        |layer: u16| ask(&program, "sight", json!({"layer": layer, "from": west, "to": east}));
    assert_eq!(way(&program, &west, &east), json!({"id": 9, "failure": "unreachable"}));
    for seed in 0..20 {
        let search = json!({"pos": west, "kind": "wolf", "range": 30, "seed": seed});
        assert!(ask(&program, "random", search)["pos"][0].as_f64().unwrap() < 4.0);
    }

    program.post("/v1/terrain/0/door", json!({"pos": [4.5, 1.5], "open": true})).ok();
    assert_eq!([sees(0), sees(4)], [json!({"visible": true}), json!({"visible": false})]);
    let door = ask(&program, "ground", json!({"pos": [4.5, 1.5]}));
    assert_eq!(door, json!({"ground": "gate", "open": true}));
    // Eleven metres, of which two count as six each.
    let found = way(&program, &west, &east);
    let [length, cost] = ["length", "cost"].map(|key| found[key].as_f64().unwrap());
    assert!((length - 11.0).abs() < 0.3 && (cost - 21.0).abs() < 0.6, "{found}");

    let wall = json!({"from": [0, 0], "to": [3, 3], "ground": "blocked"});
    program.post("/v1/terrain/4/paint", wall).ok();
    let nearest = |range: f64| {
        ask(
            &program,
            "nearest",
            json!({"layer": 4, "pos": [0.5, 1.5], "kind": "wolf", "range": range}),
        )
    };
    assert_eq!(nearest(1.0), json!({"pos": null}));
    assert!((3.0..4.0).contains(&nearest(5.0)["pos"][0].as_f64().unwrap()));

    program.tick(json!({"dt": DT, "spawn": [{"id": 3, "kind": "wolf", "pos": east, "layer": 4}]}));
    assert_eq!(program.send("DELETE", "/v1/layers/4", &[], "").ok(), json!({"despawned": [3]}));
    assert!(program.tick(json!({"dt": DT})).is_empty() && sees(4)["visible"] == true);
}

#[test]
fn files_that_come_at_once_are_all_baked_and_each_gets_its_own_warning() {
    let program = &start("", "--lockstep");
    std::thread::scope(|scope| {
        for (layer, name) in ["collision", "walls"].repeat(2).into_iter().enumerate() {
            scope.spawn(move || {
                let map = format!(
                    r#"<map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
                    <layer name="{name}" width="2" height="1"><data encoding="csv">0,1</data></layer></map>"#
                );
                let path = format!("/v1/terrain/{layer}");
                let reply = program.send("PUT", &path, &[("content-type", "application/xml")], &map);
                reply.ok();
                let warning = reply.headers.get("npcgrid-warning").map(|it| it.to_str().unwrap());
                let says_why = warning.map(|it| it.starts_with("nothing in this map blocks"));
                assert_eq!(says_why, (name == "walls").then_some(true));
            });
        }
    });
}
