//! The routes under `/v1/players`.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use npcgrid::{Habits, ImportError, InputError, Move, Pattern, Prediction, Server};
use npcgrid_protocol::hex;
use npcgrid_runtime::http::{self, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json::{Json, Text};
use super::path::Id;
use crate::game::Handle;

/// A prediction as it is written.
#[derive(Serialize)]
pub struct Foretold<'a> {
    id: u64,
    next: Option<&'a str>,
    chance: f64,
    response: &'static str,
}

impl<'a> Foretold<'a> {
    pub fn new(
        &Prediction { id, next, chance, response, .. }: &Prediction,
        of: &'a Server,
    ) -> Self {
        let response = match response {
            npcgrid::Response::Counter => "counter",
            npcgrid::Response::Defend => "defend",
            _ => "take_hit",
        };
        Self { id, next: next.map(|next| name(next, of)), chance, response }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exported<'a> {
    #[serde(borrow)]
    habits: Text<'a>,
}

pub async fn predict(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    ask(&game, move |server| Ok(json!(Foretold::new(&server.predict(id)?, server)))).await
}

pub async fn habits(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    ask(&game, move |server| {
        let habits: Habits = server.habits(id)?;
        let patterns =
            habits.patterns.iter().map(|Pattern { moves, count, overestimate, .. }| {
                let moves = Vec::from_iter(moves.iter().map(|&made| name(made, server)));
                json!({"moves": moves, "count": count, "overestimate": overestimate})
            });
        Ok(json!({
            "patterns": Vec::from_iter(patterns),
            "complete": habits.is_complete,
            "sequences": habits.sequences,
            "counted_moves": habits.counted_moves,
            "waiting_moves": habits.waiting_moves,
            "dropped_moves": habits.dropped_moves,
        }))
    })
    .await
}

pub async fn export(State(game): State<Handle>, Id(id): Id) -> Result<Response, Refusal> {
    ask(&game, move |server| Ok(json!({"habits": hex::encode(&server.export_habits(id)?)}))).await
}

pub async fn import(
    State(game): State<Handle>,
    Id(id): Id,
    body: Json,
) -> Result<StatusCode, Refusal> {
    let read = move || {
        let bytes = hex::decode::<Vec<u8>>(body.parse::<Exported>()?.habits.0.trim());
        bytes.ok_or_else(|| Refusal::bad("habits: it must be pairs of hexadecimal digits"))
    };
    let bytes = super::blocking(read).await?;
    let refusal = |error| match error {
        ImportError::Input(error) => no_player(error),
        error => Refusal::bad(format!("habits: {error}")),
    };
    game.call(move |game| game.server.import_habits(id, &bytes).map_err(refusal)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn ask(
    game: &Handle,
    question: impl FnOnce(&Server) -> Result<Value, InputError> + Send + 'static,
) -> Result<Response, Refusal> {
    let answer = game.call(|game| question(&game.server).map_err(no_player)).await?;
    Ok(http::json(answer.to_string()))
}

fn no_player(error: InputError) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, error)
}

fn name(made: Move, server: &Server) -> &str {
    &server.move_names()[usize::from(made.index())]
}
