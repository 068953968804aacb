//! Writes each fuzzer's first inputs under the folder given.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = env::args_os().nth(1).ok_or(io::Error::other("usage: write-seeds FOLDER"))?;
    for target in npcgrid_hostile::TARGETS {
        let folder = PathBuf::from(&root).join(target.name);
        fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
