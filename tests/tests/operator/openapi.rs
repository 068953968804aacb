//! The OpenAPI file says all that the server does, and nothing that it does not.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use npcgrid_tests::source;
use serde_json::{Value, json};

use crate::program::{JSON, Program, Reply};
use crate::schema::{Age, Checker, required};

/// Where routes are made. The dashboard's are its own affair, and are not promised.
const ROUTERS: [&str; 3] = [
    "server/runtime/src/http/mod.rs",
    "server/src/bin/npcgrid-server/api/tickets.rs",
    "server/src/bin/npcgrid-server/api/mod.rs",
];

fn agree<T: PartialEq + std::fmt::Debug>(at: &str, file: T, server: T) -> Result<(), String> {
    let differ = || format!("{at}: the file has {file:?}, but the server has {server:?}");
    (file == server).then_some(()).ok_or_else(differ)
}

/// As [`agree`], but the server may have more than an earlier file.
fn covers(
    age: Age,
    at: &str,
    file: BTreeSet<&str>,
    mut server: BTreeSet<&str>,
) -> Result<(), String> {
    server.retain(|name| age == Age::Present || file.contains(name));
    agree(at, file, server)
}

fn entries(node: &Value) -> impl Iterator<Item = (&str, &Value)> {
    node.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// Sends each example in the file, in order, to a new server.
pub fn compare(file: &Value, age: Age) -> Result<(), String> {
    let (program, code) = (Program::listening(), ROUTERS.map(source).concat());
    let routes = code.split(".route(").skip(1).map(|rest| rest.split('"').nth(1).unwrap());
    let listed: BTreeSet<_> = entries(&file["paths"]).map(|(path, _)| path).collect();
    covers(age, "the paths", listed, routes.collect())?;

    let mut checker = Checker::new(file, age);
    for (template, item) in entries(&file["paths"]) {
        let parameters = item["parameters"].as_array().into_iter().flatten();
        let path = parameters.fold(template.to_owned(), |path, it| {
            let name = format!("{{{}}}", it["name"].as_str().unwrap());
            path.replace(&name, &it["example"].to_string())
        });
        let operations = || entries(item).filter(|&(key, _)| key != "parameters");
        let wrong_method = program.send("OPTIONS", &path, &[], "");
        let allowed = wrong_method.headers["allow"].to_str().unwrap().to_lowercase();
        let allowed: BTreeSet<_> = allowed.split(',').filter(|&it| it != "head").collect();
        covers(age, template, operations().map(|(method, _)| method).collect(), allowed)?;

        for (method, operation) in operations() {
            check_reply(&mut checker, operation, &wrong_method, template)?;
            let send = |media: &str, body: &str| {
                program.send(&method.to_uppercase(), &path, &[("content-type", media)], body)
            };
            let mut replies = Vec::new();
            for (media, content) in entries(&operation["requestBody"]["content"]) {
                let example = &content["example"];
                replies.push(send(media, example.as_str().unwrap_or(&example.to_string())));
                checker.objects.clear();
                checker.check(&content["schema"], example, "")?;
                for (pointer, schema) in &checker.objects {
                    check_fields(age, schema, example, pointer, |body| {
                        send(JSON.1, &body.to_string())
                    })?;
                }
            }
            if replies.is_empty() {
                replies.push(send(JSON.1, ""));
            }
            for reply in replies {
                agree(&format!("{template}: {}", reply.text), 2, reply.status / 100)?;
                check_reply(&mut checker, operation, &reply, template)?;
            }
        }
    }
    for reply in play_in_company() {
        check_reply(&mut checker, &file["paths"]["/v1/tick"]["post"], reply, "a later tick")?;
    }
    let out_of_turn = program.post("/v1/tick", json!({"dt": 1, "tick": 99}));
    check_reply(&mut checker, &file["paths"]["/v1/tick"]["post"], &out_of_turn, "a refused tick")?;
    checker.unseen(file).map_or(Ok(()), |name| Err(format!("nothing had the field `{name}`")))
}

/// The replies to a game that goes on long enough for orders to have every field.
fn play_in_company() -> &'static [Reply] {
    static REPLIES: LazyLock<Vec<Reply>> = LazyLock::new(|| {
        let program = Program::lockstep();
        program.tick(json!({"dt": 0.5, "spawn": [
            {"id": 1, "kind": "orc", "pos": [0, 0]},
            {"id": 2, "kind": "deer", "pos": [900, 0]},
            {"id": 3, "kind": "deer", "pos": [903, 0]},
            {"id": 7, "kind": "hero", "pos": [9, 0]},
        ]}));
        (0..20).map(|_| program.post("/v1/tick", json!({"dt": 0.5}))).collect()
    });
    &REPLIES
}

fn check_reply<'a>(
    checker: &mut Checker<'a>,
    operation: &'a Value,
    reply: &Reply,
    at: &str,
) -> Result<(), String> {
    let status = if reply.status / 100 == 4 { "4XX".to_owned() } else { reply.status.to_string() };
    let listed =
        operation["responses"].get(&status).ok_or(format!("{at}: {status} is unlisted"))?;
    let content = &checker.resolve(listed)["content"];
    let media =
        reply.headers.get("content-type").and_then(|it| it.to_str().ok()?.split(';').next());
    agree(at, entries(content).next().map(|(media, _)| media), media)?;
    match media {
        Some(media) if media == JSON.1 => checker.check(
            &content[media]["schema"],
            &serde_json::from_str(&reply.text).unwrap(),
            at,
        ),
        _ => Ok(()),
    }
}

/// Learns from the server's refusals which fields an object in a request has, and which it needs.
fn check_fields(
    age: Age,
    schema: &Value,
    example: &Value,
    pointer: &str,
    send: impl Fn(&Value) -> Reply,
) -> Result<(), String> {
    let refusal_of = |object: Value| {
        let mut body = example.clone();
        *body.pointer_mut(pointer).unwrap() = object;
        send(&body).text
    };
    let refusal = refusal_of(json!({"stranger": 0}));
    let known = refusal.split_once("expected").unwrap_or_default().1.split('`').skip(1).step_by(2);
    let listed = entries(&schema["properties"]).map(|(name, _)| name);
    covers(age, pointer, listed.collect(), known.collect())?;

    let object = example.pointer(pointer).unwrap().as_object().unwrap();
    for name in object.keys() {
        let mut rest = object.clone();
        rest.remove(name);
        let is_needed = refusal_of(rest.into()).contains(&format!("missing field `{name}`"));
        let at = format!("whether {pointer}/{name} is required");
        if is_needed || age == Age::Present {
            agree(&at, required(schema).any(|it| it == name), is_needed)?;
        }
    }
    Ok(())
}

#[test]
fn the_file_that_is_served_matches_the_server() {
    assert_eq!(compare(&Program::lockstep().get("/openapi.json").ok(), Age::Present), Ok(()));
}

#[test]
fn the_comparison_finds_a_slip_in_either_direction() {
    let file = Program::lockstep().get("/openapi.json").ok();
    let (text, gone) = (Some(json!({"type": "string"})), None);
    for (parent, key, value, finding) in [
        ("/paths", "/v1/reload", &gone, "the paths"),
        ("/paths", "/v1/packs", &Some(json!({})), "the paths"),
        ("/paths/~1v1~1reload", "get", &Some(json!({})), "/v1/reload"),
        ("/paths/~1v1~1reload/post/responses", "204", &gone, "204 is unlisted"),
        ("/components/schemas/Order/properties", "target", &gone, "`target` is not listed"),
        ("/components/schemas/Order/properties", "mood", &text, "the field `mood`"),
        ("/components/schemas/Order/properties", "id", &text, "does not fit"),
        ("/components/schemas/Goal/properties", "speed", &text, "speed"),
        ("/components/schemas/Place", "required", &Some(json!(["id"])), "pos is required"),
    ] {
        let mut slipped = file.clone();
        let parent = slipped.pointer_mut(parent).unwrap().as_object_mut().unwrap();
        match value {
            Some(value) => parent.insert(key.to_owned(), value.clone()),
            None => parent.shift_remove(key),
        };
        let error = compare(&slipped, Age::Present).unwrap_err();
        assert!(error.contains(finding), "{key}: {error}");
    }
}

#[test]
fn an_earlier_file_may_lack_what_the_server_has_but_not_have_what_it_lacks() {
    let mut file = Program::lockstep().get("/openapi.json").ok();
    for (parent, key) in
        [("/paths", "/v1/reload"), ("/components/schemas/Order/properties", "target")]
    {
        file.pointer_mut(parent).unwrap().as_object_mut().unwrap().shift_remove(key).unwrap();
    }
    assert_eq!(compare(&file, Age::Earlier), Ok(()));
    file["components"]["schemas"]["Order"]["properties"]["mood"] = json!({"type": "string"});
    assert!(compare(&file, Age::Earlier).unwrap_err().contains("the field `mood`"));
}
