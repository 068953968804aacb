//! The smallest game: one wolf hunts one hero.

use std::time::Duration;

use npcgrid::{Changes, Goal, Ground, Map, Server, Settings, State};

const SETTINGS: &str = "kinds.wolf.role = 'npc'\nkinds.hero.role = 'player'";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `Server::listen` takes workers over QUIC, and the rest of the game stays as it is.
    let mut server = Server::lockstep(&Settings::from_toml(SETTINGS)?, Duration::from_millis(200));
    let wall = |x, y| if x == 10 && y < 15 { Ground::Blocked } else { Ground::Open };
    server.set_map(0, &Map::from_fn(20, 20, wall)?)?;

    let (wolf, hero, dt) = (1, 2, 0.05);
    let mut position = [2.5, 2.5];
    let mut changes = Changes::new();
    changes.spawn(wolf, server.kind("wolf")?, position);
    changes.spawn(hero, server.kind("hero")?, [17.5, 2.5]);
    changes.goal(wolf, Goal::Entity(hero));
    for tick in 0..400 {
        let order = server.tick(dt, &changes)?[0];
        if order.state == State::Arrived {
            println!("The wolf got round the wall in {:.1} s.", f64::from(tick) * dt);
            return Ok(());
        }
        position = [0, 1].map(|axis| position[axis] + order.velocity[axis] * dt);
        changes.clear();
        changes.update(wolf, position);
    }
    Err("the wolf never reached the hero".into())
}
