//! A game client that lends its spare CPU to the server in the lobby, and keeps it during a match.
//!
//! With the join URL in the variable `NPCGRID_URL`: `cargo run -p npcgrid-worker --example client`

use std::error::Error;
use std::thread::sleep;
use std::time::Duration;

use npcgrid_worker::{JoinUrl, Options, State, Worker};

fn main() -> Result<(), Box<dyn Error>> {
    // A real client gets the URL from the game's login.
    let url: JoinUrl =
        std::env::var("NPCGRID_URL").or(Err("set NPCGRID_URL to the join URL"))?.parse()?;
    let options = Options::default().max_cpu(0.25).max_download(200_000).max_upload(50_000);
    let worker = Worker::start(&url, &options)?;

    for (scene, needs_the_machine) in [("lobby", false), ("match", true), ("lobby", false)] {
        if needs_the_machine {
            worker.pause();
        } else {
            worker.resume();
        }
        sleep(Duration::from_secs(2));
        let status = worker.status();
        if let State::Failed(error) = status.state {
            return Err(error.to_string().into());
        }
        println!("{scene}: {:?}, {} jobs so far", status.state, status.jobs);
    }
    println!("computed {} jobs", worker.stop().jobs);
    Ok(())
}
