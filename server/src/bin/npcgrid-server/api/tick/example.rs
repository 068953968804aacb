//! The tick that the OpenAPI document shows. Its orc fights in teams, and its deer forms packs.

use serde_json::{Value, json};

use super::request::Tick;

impl Tick {
    pub fn example() -> Value {
        json!({
            "dt": 0.05, "tick": 1, "run": null,
            "despawn": [],
            "spawn": [
                {"id": 1, "kind": "wolf", "pos": [3.5, 4.5], "layer": 0},
                {"id": 2, "kind": "orc", "pos": [3.5, 6.5]},
                {"id": 3, "kind": "wolf", "pos": [3.5, 8.5]},
                {"id": 4, "kind": "wolf", "pos": [3.5, 0, 10.5]},
                {"id": 5, "kind": "wolf", "pos": [5.5, 4.5]},
                {"id": 6, "kind": "wolf", "pos": [5.5, 6.5]},
                {"id": 8, "kind": "wolf", "pos": [5.5, 8.5]},
                {"id": 9, "kind": "wolf", "pos": [7.5, 4.5]},
                {"id": 10, "kind": "deer", "pos": [7.5, 6.5]},
                {"id": 7, "kind": "hero", "pos": [20, 4.5]},
            ],
            "update": [{"id": 7, "pos": [20.1, 4.5]}, {"id": 4, "pos": [3.6, 0, 10.5]}],
            "moved_as_ordered": true,
            "layers": [{"id": 3, "layer": 1}],
            "health": [{"id": 1, "fraction": 0.5}],
            "tags": [{"id": 7, "tag": "armed", "set": true}],
            "attacks": [{"victim": 1, "attacker": 7}],
            "facings": [{"id": 1, "heading": [1, 0]}],
            "visibility": [{"id": 7, "fraction": 0.5}],
            "speeds": [{"id": 1, "factor": 0.4}],
            "threats": [{"id": 2, "enemy": 7, "amount": 50}],
            "forced_targets": [{"id": 2, "target": 7, "seconds": 3}],
            "strategies": [{"id": 2, "strategy": "besiege"}],
            "ended_actions": [2],
            "gear": [{
                "id": 7, "hit_points": 120,
                "weapons": [{"type": 1, "damage": 12, "range": 30}],
                "armours": [{"type": 0, "absorbs": 0.4}],
            }],
            "homes": [{"id": 1, "pos": [2, 2]}, {"id": 4, "pos": [2, 0, 9]}],
            "goals": [
                {"id": 1, "entity": 7}, {"id": 2, "point": [40.5, 7.5]}, {"id": 3, "heading": [0, 1]},
                {"id": 4, "point": [15.5, 0, 15.5], "layer": 1},
                {"id": 5, "entity": 7, "distance": 4}, {"id": 6, "entity": 7, "flee": 20},
                {"id": 8, "point": [9, 9], "nearest": true}, {"id": 9, "entity": 7, "intercept": true},
                {"id": 10, "patrol": [[2, 2], [9, 2]], "pack": true},
            ],
            "noises": [{"pos": [30, 34], "range": 25, "maker": 7}],
            "moves": [{"id": 7, "move": "jab"}, {"id": 7}],
            "attachments": [{"id": 1, "bytes": "AQID"}],
            "jobs": [],
            "ways": [{"id": 1, "kind": "wolf", "from": {"pos": [2, 2]}, "to": {"layer": 0, "pos": [9, 9]}}],
            "only_changed_orders": true,
        })
    }
}
