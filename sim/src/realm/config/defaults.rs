//! The files of the usual realm. They are built in, and they hold every default.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Config, keys};
use crate::game::Setup;
use crate::studies::sweep::document;

macro_rules! files {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../../realms/", $name)))),+]
    };
}

/// Each one's name and text. The first is the realm file.
const FILES: &[(&str, &str)] = files![
    "realm.toml",
    "npcgrid.toml",
    "monsters.toml",
    "markov/achiever.csv",
    "markov/socializer.csv",
    "markov/killer.csv",
    "markov/explorer.csv",
    "plans/achiever.xml",
    "plans/socializer.xml",
    "plans/killer.xml",
    "plans/explorer.xml",
];

fn text(name: &str) -> Result<String> {
    FILES
        .iter()
        .find(|file| file.0 == name)
        .map(|file| file.1.to_owned())
        .context("it is not built in")
}

pub(super) fn usual() -> Result<Config> {
    let mut config = Config::default();
    keys::apply(&mut config, &document::entries(FILES[0].1)?, &text)?;
    Ok(config)
}

/// The keys of the realm file.
pub(super) fn keys() -> Vec<String> {
    document::entries(FILES[0].1).into_iter().flatten().map(|entry| entry.key).collect()
}

/// The settings of the monsters' servers.
pub(super) fn setup() -> Result<Setup> {
    Setup::parse(&text("monsters.toml")?)
}

/// Writes the files into `folder` for a user to edit, and returns the realm file's path.
pub fn write_defaults(folder: &Path) -> Result<PathBuf> {
    for path in FILES.iter().map(|(name, _)| folder.join(name)) {
        ensure!(path.symlink_metadata().is_err(), "{} is there already", path.display());
    }
    for (name, text) in FILES {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(folder.join(FILES[0].0))
}
