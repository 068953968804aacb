//! `npcgrid-server check`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use npcgrid::{LevelFormat, Settings};
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Limits, Manifest, Module};
use npcgrid_runtime::tools::{advisors_of, load_module};

use crate::check_level;

#[derive(clap::Args)]
pub struct Arguments {
    /// A settings file, an advisor's module, or a level: .map, .tmx, .obj, .gltf or .glb
    file: PathBuf,
    /// The settings to read and bake a level with
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(Arguments { file, config }: &Arguments) -> Result<()> {
    let findings = if is_module(file) {
        let (Manifest { code, .. }, _) = load_module(file, &Blob::new(&[]), Limits::default())?;
        vec![
            format!("a module of {} bytes, with the hash {}", code.bytes, code.hash),
            "it imports nothing, exports `memory`, `reserve` and `advise`, and compiles".into(),
        ]
    } else if config.is_some() || LevelFormat::of(file).is_ok() {
        check_level::findings(file, config.as_deref())?
    } else {
        match Settings::load(file) {
            Ok(settings) => advisors_of(&settings).iter().flat_map(|it| describe(it)).collect(),
            // Settings may have any name, and so may a Moving AI map.
            Err(error) if file.is_file() && extension_of(file) != "toml" => {
                let neither = |other| anyhow!("{error}\nNor is it a level: {other}");
                check_level::findings(file, None).map_err(neither)?
            }
            Err(error) => return Err(error.into()),
        }
    };
    writeln!(stdout(), "{}: ok", file.display())?;
    Ok(findings.iter().try_for_each(|line| writeln!(stdout(), "  {line}"))?)
}

/// By its name, or else by its first bytes. A pipe can be read only once, so it is left alone.
fn is_module(path: &Path) -> bool {
    let extension = extension_of(path);
    let mut start = [0; 4];
    let mut read_start = || File::open(path)?.read_exact(&mut start);
    extension == "wasm"
        || extension == "wat"
        || (path.is_file() && read_start().is_ok() && start == *b"\0asm")
}

fn extension_of(path: &Path) -> OsString {
    path.extension().unwrap_or_default().to_ascii_lowercase()
}

fn describe(Module { id, manifest, deadline, max_open_jobs, .. }: &Module) -> [String; 2] {
    let Manifest { name, code, data, limits } = manifest;
    let Limits { work, memory_bytes, glimpse_bytes, advice_bytes } = limits;
    let (deadline, fuel) = (deadline.as_secs_f64(), *work as f64 / 1e9);
    [
        format!(
            "advisor {name:?}, version {}: a module of {} bytes, and {} bytes of data",
            id.0, code.bytes, data.bytes
        ),
        format!(
            "  deadline = {deadline}, fuel = {fuel}, memory = {memory_bytes}, \
             max_glimpse = {glimpse_bytes}, max_advice = {advice_bytes}, queue = {max_open_jobs}"
        ),
    ]
}
