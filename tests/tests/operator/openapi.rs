//! Real requests and replies fit the OpenAPI document that the server gives.

use npcgrid_tests::{blocks, source};
use serde_json::{Value, json};

use crate::jobs::{MIRROR, job, sentry, start};
use crate::program::{JSON, Program, Reply, SETTINGS};

struct Document(Value);

impl Document {
    fn served() -> Self {
        Self(Program::lockstep().get("/openapi.json").ok())
    }

    /// Checks `value` against one of the document's schemas.
    fn check(&self, schema: &Value, value: &Value) -> Result<(), String> {
        let schema = json!({"allOf": [schema], "components": self.0["components"]});
        let validator = jsonschema::draft202012::new(&schema).unwrap();
        validator.validate(value).map_err(|error| format!("{}: {error}", error.instance_path()))
    }

    fn check_reply(&self, operation: &Value, reply: &Reply) -> Result<(), String> {
        let listed = match reply.status {
            400..500 => operation["responses"]["4XX"]["$ref"]
                .as_str()
                .and_then(|to| self.0.pointer(&to[1..])),
            status => operation["responses"].get(status.to_string()),
        };
        let content = &listed.ok_or(format!("{} is not listed", reply.status))?["content"];
        let media =
            reply.headers.get("content-type").and_then(|it| it.to_str().ok()?.split(';').next());
        if !entries(content).map(|(listed, _)| listed).eq(media) {
            return Err(format!("{media:?} is not listed"));
        }
        match media {
            Some("application/json") => {
                self.check(&content[JSON.1]["schema"], &reply.text.parse().unwrap())
            }
            _ => Ok(()),
        }
    }

    /// Sends each example, in order, to a new server, which must accept it.
    fn check_examples(&self) -> Result<(), String> {
        let program = Program::listening();
        for (template, item) in entries(&self.0["paths"]) {
            for (method, operation) in entries(item) {
                let checked =
                    self.check_operation(&program, &method.to_uppercase(), template, operation);
                checked.map_err(|fault| format!("{method} {template}: {fault}"))?;
            }
        }
        Ok(())
    }

    fn check_operation(
        &self,
        program: &Program,
        method: &str,
        template: &str,
        operation: &Value,
    ) -> Result<(), String> {
        let parameters = operation["parameters"].as_array().into_iter().flatten();
        let path = parameters.fold(template.to_owned(), |path, it| {
            path.replace(
                &format!("{{{}}}", it["name"].as_str().unwrap()),
                &it["example"].to_string(),
            )
        });
        let send =
            |media, body: &str| program.send(method, &path, &[("content-type", media)], body);
        let mut replies = Vec::new();
        for (media, content) in entries(&operation["requestBody"]["content"]) {
            let Some(example) = content.get("example") else { continue };
            self.check(&content["schema"], example)?;
            replies.push(send(media, example.as_str().unwrap_or(&example.to_string())));
        }
        if replies.is_empty() {
            replies.push(send(JSON.1, ""));
        }
        if let Some(refused) = replies.iter().find(|reply| reply.status >= 300) {
            return Err(refused.text.clone());
        }
        replies.push(program.send("OPTIONS", &path, &[], ""));
        replies.iter().try_for_each(|reply| self.check_reply(operation, reply))
    }
}

fn entries(node: &Value) -> impl Iterator<Item = (&str, &Value)> {
    node.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

#[test]
fn every_example_is_accepted_and_its_reply_fits() {
    assert_eq!(Document::served().check_examples(), Ok(()));
}

#[test]
fn orders_with_every_field_fit_and_so_does_a_refused_tick() {
    let cow = "[kinds.cow]\nfield_of_view = 90\npack.mob_tree = '''format 1\nperform graze'''";
    let (document, program) =
        (Document::served(), start(&(sentry() + SETTINGS + cow), "--lockstep"));
    let (start, end) = (json!([500, 0, 500]), json!([520, 0, 500]));
    program
        .put("/v1/links/1", json!({"from": {"pos": start}, "to": {"layer": 1, "pos": end}}))
        .ok();
    program.tick(json!({"dt": 0.5, "goals": [{"id": 5, "point": end, "layer": 1}], "spawn": [
        {"id": 5, "kind": "wolf", "pos": start},
        {"id": 1, "kind": "orc", "pos": [0, 0]},
        {"id": 2, "kind": "deer", "pos": [900, 0]},
        {"id": 3, "kind": "deer", "pos": [903, 0]},
        {"id": 6, "kind": "cow", "pos": [9, -9]},
        {"id": 7, "kind": "hero", "pos": [9, 0]},
    ], "facings": [{"id": 6, "heading": [0, 1]}]}));
    let spawn = json!([{"id": 4, "kind": "sentry", "pos": [9, 9]}]);
    let mut replies = vec![program.post("/v1/tick", json!({"dt": 0.5, "spawn": spawn}))];
    program.tick(json!({"dt": 0.5, "moves": [{"id": 7, "move": "jab"}]}));
    replies.extend((0..20).map(|_| program.post("/v1/tick", json!({"dt": 0.5}))));
    replies.push(program.post("/v1/tick", json!({"dt": 1, "tick": 99})));
    for reply in &replies {
        assert_eq!(document.check_reply(&document.0["paths"]["/v1/tick"]["post"], reply), Ok(()));
    }
    for id in 1..=6 {
        let (operation, path) = (&document.0["paths"]["/v1/npcs/{id}"], format!("/v1/npcs/{id}"));
        assert_eq!(document.check_reply(&operation["get"], &program.get(&path)), Ok(()));
    }
    for (field, _) in entries(&document.0["components"]["schemas"]["Order"]["properties"]) {
        let key = format!("\"{field}\":");
        assert!(replies.iter().any(|reply| reply.text.contains(&key)), "no order had {field}");
    }
}

#[test]
fn jobs_and_their_ends_fit() {
    let (document, program) = (Document::served(), start(MIRROR, "--lockstep"));
    let tick = json!({"dt": 1, "jobs": [job(1, "a"), job(2, "Trap")]});
    assert_eq!(document.check(&json!({"$ref": "#/components/schemas/Tick"}), &tick), Ok(()));
    let (reply, paths) = (program.post("/v1/tick", tick), &document.0["paths"]);
    assert!(reply.text.contains("bytes") && reply.text.contains("failure"), "{}", reply.text);
    assert_eq!(document.check_reply(&paths["/v1/tick"]["post"], &reply), Ok(()));
    assert_eq!(
        document.check_reply(&paths["/v1/status"]["get"], &program.get("/v1/status")),
        Ok(())
    );
}

#[test]
fn the_schema_of_a_tick_takes_what_the_server_takes() {
    let (document, program) = (Document::served(), Program::lockstep());
    program.tick(json!({"dt": 1, "spawn": [{"id": 1, "kind": "orc", "pos": [0, 0]}]}));
    let patrol = |count| json!({"dt": 1, "goals": [{"id": 1, "patrol": vec![[1, 1]; count]}]});
    for (tick, is_sound) in [
        (json!({"dt": 1, "update": {}, "goals": null}), true),
        (json!({"dt": 1, "goals": [{"id": 1.0, "entity": null}]}), true),
        (json!({"update": []}), false),
        (json!({"dt": 61}), false),
        (json!({"dt": 1, "updates": []}), false),
        (json!({"dt": 1, "update": {"id": 1}}), false),
        (json!({"dt": 1, "update": [[1, [2, 2]]]}), false),
        (json!({"dt": 1, "update": [{"id": 1, "pos": [2, 2, 2]}]}), true),
        (json!({"dt": 1, "update": [{"id": 1, "pos": [2, 2, 2, 2]}]}), false),
        (json!({"dt": 1, "goals": [{"id": 1, "point": [2], "layer": 1}]}), false),
        (json!({"dt": 1, "layers": [{"id": 1, "layer": 65536}]}), false),
        (json!({"dt": 1, "health": [{"id": 1, "fraction": 80}]}), false),
        (json!({"dt": 1, "visibility": [{"id": 1, "fraction": 1.1}]}), false),
        (json!({"dt": 1, "speeds": [{"id": 1, "factor": 4}]}), true),
        (json!({"dt": 1, "speeds": [{"id": 1, "factor": 4.1}]}), false),
        (json!({"dt": 1, "noises": [{"pos": [1, 1], "range": -1}]}), false),
        (json!({"dt": 1, "strategies": [{"id": 1, "strategy": "allure"}]}), true),
        (json!({"dt": 1, "strategies": [{"id": 1, "strategy": null}]}), true),
        (json!({"dt": 1, "strategies": [{"id": 1, "strategy": "panic"}]}), false),
        (json!({"dt": 1, "goals": [{"id": 1, "patrol": null}]}), true),
        (patrol(0), false),
        (patrol(256), true),
        (patrol(257), false),
    ] {
        let fits = document.check(&json!({"$ref": "#/components/schemas/Tick"}), &tick).is_ok();
        let is_taken = program.post("/v1/tick", &tick).status == 200;
        assert_eq!([fits, is_taken], [is_sound; 2], "{tick}");
    }
}

#[test]
fn the_manual_shows_a_tick_that_fits_and_has_every_field() {
    let document = Document::served();
    let shown: Value = blocks(&source("docs/reference/http.md"), "json")[0].parse().unwrap();
    let schema = &document.0["components"]["schemas"]["Tick"];
    assert_eq!(document.check(schema, &shown), Ok(()));
    let names = |node| Vec::from_iter(entries(node).map(|(name, _)| name));
    assert_eq!(names(&shown), names(&schema["properties"]));
}

#[test]
fn the_check_finds_a_document_that_is_wrong() {
    let Document(served) = Document::served();
    for (pointer, wrong, finding) in [
        ("/components/schemas/Order/properties/id/type", json!("string"), "/orders/0/id"),
        ("/components/schemas/Place/required", json!(["speed"]), "speed"),
        ("/paths/~1v1~1tick/post/responses", json!({}), "200 is not listed"),
        ("/paths/~1v1~1orders", json!({"delete": {}}), "this route's methods are"),
    ] {
        let mut document = Document(served.clone());
        *document.0.pointer_mut(pointer).unwrap() = wrong;
        let fault = document.check_examples().unwrap_err();
        assert!(fault.contains(finding), "{pointer}: {fault}");
    }
}
