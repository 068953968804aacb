//! What minting a ticket costs as a state folder fills, beside a bare append to the same disk.

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use npcgrid::{Invite, Server, Settings, StateDir};

const SAMPLE: usize = 2000;
/// About the length of a ticket's line.
const LINE: [u8; 200] = [b'x'; 200];

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("state");
    let (settings, state) = (Settings::from_toml("")?, StateDir::open(&path)?);
    let mut server = Server::listen_with(&settings, "127.0.0.1:0".parse()?, &state)?;
    let mut mint = || -> Outcome {
        server.invite(Invite::new("player").expires_in(Duration::from_secs(86_400)))?;
        Ok(())
    };
    let mut file = File::create(folder.path().join("bare"))?;
    let mut append = || -> Outcome { Ok(file.write_all(&LINE).and_then(|()| file.sync_data())?) };

    println!("Microseconds of CPU (and of wall time) for each call");
    println!("{:>8} {:>20} {:>20} {:>20}", "tickets", "mint", "bare append", "open the folder");
    let mut minted = 0;
    for tickets in [SAMPLE, 16_384, 65_536] {
        (minted..tickets - SAMPLE).try_for_each(|_| mint())?;
        minted = tickets;
        let (mint, append) = (measure(SAMPLE, &mut mint)?, measure(SAMPLE, &mut append)?);
        let open = measure(5, || Ok(StateDir::open(&path).map(drop)?))?;
        println!("{tickets:>8} {mint:>20} {append:>20} {open:>20}");
    }
    Ok(())
}

fn measure(calls: usize, mut call: impl FnMut() -> Outcome) -> Result<String, Box<dyn Error>> {
    let (cpu, wall) = (ThreadTime::now(), Instant::now());
    (0..calls).try_for_each(|_| call())?;
    let each = |time: Duration| time.as_micros() / calls as u128;
    Ok(format!("{} ({})", each(cpu.elapsed()), each(wall.elapsed())))
}
