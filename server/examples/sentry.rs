//! A thief walks into a sentry's yard. The sentry's advisor, in `worker/guest/examples/sentry`, is
//! written in C.

use std::error::Error;
use std::time::Duration;

use npcgrid::{Changes, Server, Settings};

pub(crate) const SETTINGS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../worker/guest/examples/sentry/npcgrid.toml");
const DT: f64 = 0.05;
/// The action that `sentry.c` gives.
const SHOUT: u32 = 1;

/// One tick of the scene.
#[derive(Debug)]
pub(crate) struct Moment {
    pub(crate) seconds: f64,
    pub(crate) sentry: [f64; 2],
    pub(crate) metres_to_thief: f64,
    pub(crate) shouts: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let server = Server::lockstep(&Settings::load(SETTINGS)?, Duration::from_millis(200));
    for (tick, moment) in watch(server)?.into_iter().enumerate() {
        let Moment { seconds, sentry: [x, y], metres_to_thief, shouts } = moment;
        if shouts {
            println!("{seconds:4.1} s  The sentry shouts.");
        } else if tick % 50 == 0 {
            println!(
                "{seconds:4.1} s  The sentry is at ({x:.0}, {y:.0}), {metres_to_thief:.0} m from the thief."
            );
        }
    }
    Ok(())
}

/// Plays 40 seconds, in which the thief walks north at 2 m a second from 70 m to the south.
pub(crate) fn watch(mut server: Server) -> Result<Vec<Moment>, Box<dyn Error>> {
    let (mut sentry, mut thief, mut changes) = ([0.0, 0.0], [6.0, 70.0], Changes::new());
    changes.spawn(1, server.kind("sentry")?, sentry);
    changes.spawn(2, server.kind("thief")?, thief);
    let mut moments = Vec::new();
    for tick in 0..800 {
        let order = server.tick(DT, &changes)?[0];
        sentry = [0, 1].map(|axis| sentry[axis] + order.velocity[axis] * DT);
        thief[1] -= 2.0 * DT;
        changes.clear();
        changes.update(1, sentry);
        changes.update(2, thief);
        let [east, south] = [0, 1].map(|axis| thief[axis] - sentry[axis]);
        let (seconds, metres_to_thief) =
            (f64::from(tick) * DT, (east * east + south * south).sqrt());
        moments.push(Moment {
            seconds,
            sentry,
            metres_to_thief,
            shouts: order.action == Some(SHOUT),
        });
    }
    Ok(moments)
}
