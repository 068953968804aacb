//! Exported habits, as a player who can edit their saved game would forge them.
//!
//! An input is the number of a scene, and then the habits without their checksum, which is made to
//! fit.

use std::sync::LazyLock;

use npcgrid_advisor::Advisor;
use npcgrid_protocol::{Blob, BlobHash, Origin, Outcome, wire};

use crate::game::{Game, HERO, Scene, learning_rules};
use crate::maps::{Dice, noise};

static SCENES: LazyLock<[Scene; 5]> = LazyLock::new(|| {
    let (pruned, paper) = ("merge = 'mss-be'\nprune_every = 3", "predictor = 'paper'\nnodes = 20");
    ["nodes = 40".into(), pruned.into(), paper.into(), format!("{paper}\n{pruned}"), String::new()]
        .map(|lines: String| {
            let (rules, map) = (learning_rules(&lines), noise(8, 0, &mut Dice::new(0)));
            Scene { rules, map, is_bounded: true, npcs: 1, bones: 0, destination: None }
        })
});

/// Habits are refused, or the player goes on being learned, predicted and exported soundly.
pub fn check(input: &[u8]) -> bool {
    let Some((&number, habits)) = input.split_first() else { return false };
    let (mut game, mut habits) = (game_of(number), habits.to_vec());
    wire::encode(&Blob::new(&habits).hash(), &mut habits);
    game.tick();
    let engine = &mut game.engine;
    if engine.import_habits(HERO, &habits).or(engine.import_shared_habits(&habits)).is_err() {
        return false;
    }
    let [own, shared] = learn(&mut game);
    assert_eq!(game.engine.import_habits(HERO, &own), Ok(()));
    assert_eq!(game.engine.import_shared_habits(&shared), Ok(()));
    true
}

/// What each scene teaches.
pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |number: u8, habits: &[u8]| {
        [&[number], &habits[..habits.len() - size_of::<BlobHash>()]].concat()
    };
    let own = |number| seed(number, &learn(&mut game_of(number))[0]);
    let shared = include_bytes!("../../../server/tests/game/habits/format-1.shared-habits");
    (0..SCENES.len() as u8).map(own).chain([seed(4, shared)]).collect()
}

/// Plays on with honest workers, and exports the hero's habits and those of all.
fn learn(game: &mut Game) -> [Vec<u8>; 2] {
    let mut advisor = Advisor::new();
    for _ in 0..5 {
        for job in game.tick() {
            let mut advice = Vec::new();
            advisor.advise(job.kind, &job.glimpse, &job.blobs, &mut advice).expect("an honest job");
            game.engine.handle(&Outcome::Accepted { id: job.id, advice, origin: Origin::Worker });
        }
    }
    let own = game.engine.habits(HERO).and(game.engine.export_habits(HERO));
    [own.expect("the hero is a player"), game.engine.export_shared_habits()]
}

fn game_of(number: u8) -> Game<'static> {
    Game::new(&SCENES[usize::from(number) % SCENES.len()], 0)
}
