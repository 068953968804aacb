//! The routes for players' habits.

use axum::extract::State;
use axum::http::{Method, StatusCode};
use axum::response::Response;
use npcgrid::{ImportError, InputError, Move, Prediction, Server};
use npcgrid_runtime::http::{Refusal, json_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::VariantArray;

use super::Api;
use super::json::Json;
use super::values::Id;
use crate::game::Handle;

const EXAMPLE_HABITS: &str = "\
    6e706367726964206861626974730a0100000001036a616200000f0100c03e0080040200d83600c0030300f02e00\
    80030400882700c0020500a01f00800205ffe807004004ffe807004005ffe807004003ffe807004004ffe8070040\
    05ffe807004002ffe807004003ffe807004004ffe807004005ffe8070040c03e0000000800000000000000000000\
    cecccc3dcecccc3dcecccc3dcecccc3dcecccc3dcdcccc3dcdcccc3dcdcccc3dcecccc3dcecccc3dcecccc3dcecc\
    cc3dcecccc3dcdcccc3dcdcccc3dcdcccc3d1dff382049ded883f0a47e5c2ba5d578988e0d44cda5376a576f4814\
    45cd8bd5";

/// Those of a game in which nobody has moved.
const EXAMPLE_SHARED_HABITS: &str = include_str!("shared-habits.hex");

pub(super) fn add_routes(api: &mut Api) {
    api.route(Method::GET, "/v1/players/{id}/prediction", predict)
        .named("predict", "What a player is likely to do next")
        .note("404 if the id is not a player's.")
        .parameter::<Id>("id", 7)
        .reply::<NamedPrediction>("As of the last tick or import.");
    api.route(Method::GET, "/v1/players/{id}/habits/export", export)
        .named("export_habits", "All that has been learned of a player, for the game to keep")
        .note("A despawn forgets it. 404 if the id is not a player's.")
        .parameter::<Id>("id", 7)
        .reply::<ExportedHabits>("The bytes that the library and the C ABI give.");
    api.route(Method::POST, "/v1/players/{id}/habits/import", import)
        .named("import_habits", "Replace what has been learned of a player")
        .note("Moves are matched by name. 404 if the id is not a player's.")
        .parameter::<Id>("id", 7)
        .body::<ExportedHabits>(json!({"habits": EXAMPLE_HABITS}))
        .empty_reply();
    api.route(Method::GET, "/v1/players/{id}/habits", habits)
        .named("habits", "A player's frequent patterns")
        .note("404 if the id is not a player's.")
        .parameter::<Id>("id", 7)
        .reply::<Habits>("As of the last tick or import.");
    api.route(Method::GET, "/v1/habits/export", export_shared)
        .named("export_shared_habits", "What all players do, for the game to keep")
        .note("It has no ids, and only the patterns that at least five players have made.")
        .reply::<ExportedHabits>("The bytes that the library and the C ABI give.");
    api.route(Method::POST, "/v1/habits/import", import_shared)
        .named("import_shared_habits", "Replace what all players do")
        .note("Moves are matched by name.")
        .body::<ExportedHabits>(json!({"habits": EXAMPLE_SHARED_HABITS}))
        .empty_reply();
}

/// What a player is likely to do next.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Prediction")]
pub struct NamedPrediction<'a> {
    id: u64,
    /// The likeliest move. Null if nothing is known.
    next: Option<&'a str>,
    #[schemars(range(min = 0, max = 1))]
    chance: f64,
    /// What an NPC should do about it.
    #[schemars(with = "String", extend("enum" = npcgrid::Response::VARIANTS))]
    response: npcgrid::Response,
}

impl<'a> NamedPrediction<'a> {
    pub fn new(
        &Prediction { id, next, chance, response, .. }: &Prediction,
        server: &'a Server,
    ) -> Self {
        Self { id, next: next.map(|next| name(next, server)), chance, response }
    }
}

#[derive(Serialize, JsonSchema)]
struct Habits<'a> {
    /// The frequent ones, the commonest first.
    patterns: Vec<Pattern<'a>>,
    /// Whether every pattern with the set support is listed.
    complete: bool,
    /// How many the counts are out of.
    sequences: f64,
    counted_moves: u64,
    /// Those that are yet to be mined.
    waiting_moves: u64,
    /// Those that never will be.
    dropped_moves: u64,
    /// How many times as strong they have proved in fights as their gear says.
    skill: f64,
}

#[derive(Serialize, JsonSchema)]
struct Pattern<'a> {
    /// The earliest first.
    moves: Vec<&'a str>,
    /// How many sequences hold them. It fades.
    count: f64,
    /// How much of the count MSS-MB assumed.
    overestimate: f64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExportedHabits {
    /// Bytes, in hexadecimal.
    habits: String,
}

async fn predict(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    ask(&game, move |server| Ok(json_of(&NamedPrediction::new(&server.predict(id)?, server)))).await
}

async fn habits(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    ask(&game, move |server| {
        let habits = server.habits(id)?;
        let patterns = habits.patterns.iter().map(|pattern| Pattern {
            moves: pattern.moves.iter().map(|&made| name(made, server)).collect(),
            count: pattern.count,
            overestimate: pattern.overestimate,
        });
        Ok(json_of(&Habits {
            patterns: patterns.collect(),
            complete: habits.is_complete,
            sequences: habits.sequences,
            counted_moves: habits.counted_moves,
            waiting_moves: habits.waiting_moves,
            dropped_moves: habits.dropped_moves,
            skill: habits.skill,
        }))
    })
    .await
}

async fn export(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    let bytes = ask(&game, move |server| server.export_habits(id)).await?;
    Ok(json_of(&ExportedHabits { habits: hex::encode(bytes) }))
}

async fn import(State(game): State<Handle>, Id(id): Id, body: Json) -> Result<StatusCode, Refusal> {
    let bytes = bytes_of(body).await?;
    game.call(move |game| game.server.import_habits(id, &bytes).map_err(refusal)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn export_shared(State(game): State<Handle>) -> Result<Response, Refusal> {
    let bytes = ask(&game, |server| Ok(server.export_shared_habits())).await?;
    Ok(json_of(&ExportedHabits { habits: hex::encode(bytes) }))
}

async fn import_shared(State(game): State<Handle>, body: Json) -> Result<StatusCode, Refusal> {
    let bytes = bytes_of(body).await?;
    game.call(move |game| game.server.import_shared_habits(&bytes).map_err(refusal)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn bytes_of(body: Json) -> Result<Vec<u8>, Refusal> {
    let read = move || {
        hex::decode(body.parse::<ExportedHabits>()?.habits.trim())
            .map_err(|_| Refusal::bad("habits: it must be pairs of hexadecimal digits"))
    };
    super::blocking(read).await
}

fn refusal(error: ImportError) -> Refusal {
    match error {
        ImportError::Input(error) => no_player(error),
        error => Refusal::bad(format!("habits: {error}")),
    }
}

async fn ask<T: Send + 'static>(
    game: &Handle,
    question: impl FnOnce(&Server) -> Result<T, InputError> + Send + 'static,
) -> Result<T, Refusal> {
    game.call(|game| question(&game.server).map_err(no_player)).await
}

fn no_player(error: InputError) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, error)
}

fn name(made: Move, server: &Server) -> &str {
    &server.move_names()[usize::from(made.index())]
}
