//! Level files as bodies. They are read alone: no file that they name is opened.

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use npcgrid::{Level, LevelError, LevelFile, LevelFormat, Settings};
use npcgrid_runtime::http::Refusal;
use tokio::sync::Mutex;

use super::blocking;
use super::json::has_type;

const WARNING: HeaderName = HeaderName::from_static("npcgrid-warning");

/// A format that a body may have.
pub struct FileType {
    pub media_type: &'static str,
    pub description: &'static str,
    pub example: Option<&'static str>,
    format: LevelFormat,
}

pub const MOVING_AI: FileType = FileType {
    media_type: "text/plain",
    description: "A Moving AI map.",
    example: Some("type octile\nheight 1\nwidth 3\nmap\n.@.\n"),
    format: LevelFormat::MovingAi,
};
pub const TILED: FileType = FileType {
    media_type: "application/xml",
    description: "A Tiled map, with its tilesets in it.",
    example: None,
    format: LevelFormat::Tiled,
};
pub const OBJ: FileType = FileType {
    media_type: "model/obj",
    description: "An OBJ mesh.",
    example: Some("v 0 0 0\nv 0 0 9\nv 9 0 0\nf 1 2 3\n"),
    format: LevelFormat::Obj,
};
pub const GLTF: FileType = FileType {
    media_type: "model/gltf+json",
    description: "A glTF scene, with its buffers in it.",
    example: None,
    format: LevelFormat::Gltf,
};
pub const GLB: FileType = FileType {
    media_type: "model/gltf-binary",
    description: "A binary glTF scene.",
    example: None,
    format: LevelFormat::Gltf,
};

/// The format of a body that is one of `types`, or none if it is JSON.
pub fn format_of(headers: &HeaderMap, types: &[FileType]) -> Result<Option<LevelFormat>, Refusal> {
    let format = types.iter().find(|it| has_type(headers, it.media_type)).map(|it| it.format);
    if format.is_some() || has_type(headers, "application/json") {
        return Ok(format);
    }
    let others = Vec::from_iter(types.iter().map(|it| it.media_type)).join(", ");
    let cause = format!("the Content-Type must be application/json, or for a file one of {others}");
    Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, cause))
}

/// Reads a file, and logs what may be amiss with it.
pub fn read(bytes: &[u8], format: LevelFormat, settings: &Settings) -> Result<LevelFile, Refusal> {
    let file = LevelFile::parse(bytes, format, settings).map_err(bad_level)?;
    file.warnings().iter().for_each(|cause| tracing::warn!(?cause, "a level may be faulty"));
    Ok(file)
}

/// Reads and bakes a file in its turn, and gives its warnings as headers.
pub async fn bake(
    bytes: Bytes,
    format: LevelFormat,
    settings: Settings,
) -> Result<(Level, HeaderMap), Refusal> {
    static TURN: Mutex<()> = Mutex::const_new(());
    let turn = TURN.lock().await;
    blocking(move || {
        // A bake goes on if its client leaves, so the turn must be the thread's and not the request's.
        let _turn = turn;
        let file = read(&bytes, format, &settings)?;
        let warnings = file.warnings().iter().filter_map(|it| Some((WARNING, it.parse().ok()?)));
        Ok((file.bake().map_err(bad_level)?, warnings.collect()))
    })
    .await
}

pub fn bad_level(error: LevelError) -> Refusal {
    match error.is_too_large() {
        true => Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error),
        false => Refusal::bad(error),
    }
}
