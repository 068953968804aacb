//! Exported habits, as a player who can edit their saved game would forge them.
//!
//! An input is the number of a scene, and then the habits without their checksum, which is made to
//! fit.

use std::sync::LazyLock;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::{Blob, BlobHash, Origin, Outcome, wire};

use crate::game::{Game, HERO, Scene, learning_rules};
use crate::maps::{Dice, noise};

static SCENES: LazyLock<[Scene; 4]> = LazyLock::new(|| {
    let (pruned, paper) = ("merge = 'mss-be'\nprune_every = 3", "predictor = 'paper'\nnodes = 20");
    ["nodes = 40".into(), pruned.into(), paper.into(), format!("{paper}\n{pruned}")].map(
        |lines: String| {
            let (rules, map) = (learning_rules(&lines), noise(8, 0, &mut Dice::new(0)));
            Scene { rules, map, is_bounded: true, npcs: 1, bones: 0, destination: None }
        },
    )
});

/// Habits are refused, or the player goes on being learned, predicted and exported soundly.
pub fn check(input: &[u8]) -> bool {
    let Some((&number, habits)) = input.split_first() else { return false };
    let (mut game, mut habits) = (game_of(number), habits.to_vec());
    wire::encode(&Blob::new(&habits).hash(), &mut habits);
    game.tick();
    if game.engine.import_habits(HERO, &habits).is_err() {
        return false;
    }
    let again = learn(&mut game);
    assert_eq!(game.engine.import_habits(HERO, &again), Ok(()));
    true
}

/// What each scene teaches.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |number| {
        let habits = learn(&mut game_of(number));
        [&[number], &habits[..habits.len() - size_of::<BlobHash>()]].concat()
    };
    (0..SCENES.len() as u8).map(seed).collect()
}

/// Plays on with honest workers, and exports the hero's habits.
fn learn(game: &mut Game) -> Vec<u8> {
    let mut advisor = Advisor::new();
    for _ in 0..5 {
        for job in game.tick() {
            let mut advice = Vec::new();
            advisor.advise(job.kind, &job.glimpse, &job.blobs, &mut advice).expect("an honest job");
            game.engine.handle(&Outcome::Accepted { id: job.id, advice, origin: Origin::Worker });
        }
    }
    game.engine.habits(HERO).and(game.engine.export_habits(HERO)).expect("the hero is a player")
}

fn game_of(number: u8) -> Game<'static> {
    Game::new(&SCENES[usize::from(number) % SCENES.len()], 0)
}
