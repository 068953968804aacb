//! A worker's advice, through the engine that asked for it.
//!
//! An input is the number of a scene, then a script of answers. Each job gets the next answer of
//! its kind, and the script begins again when it runs out.

use std::sync::LazyLock;

use npcgrid_advisor::{Advisor, Registry};
use npcgrid_engine::Source;
use npcgrid_protocol::{Cell, Job, JobKind, Origin, Outcome};

use crate::frames;
use crate::game::{Game, HERO, Scene, fighting_rules, learning_rules, rules};
use crate::maps::{Dice, maze, noise, rooms};

const TICKS: usize = 24;

static SCENES: LazyLock<[Scene; 7]> = LazyLock::new(|| {
    let dice = &mut Dice::new(0);
    let scene = |mode, decay, map, destination: Option<_>| {
        let (rules, is_bounded) = (rules(mode, decay), destination.is_none());
        Scene { rules, map, is_bounded, npcs: 4, bones: 10, destination }
    };
    let with = |rules, map| Scene { rules, ..scene("near-far", 2.0, map, None) };
    [
        scene("near-far", 2.0, rooms(48, 12, dice), None),
        scene("taylor", 1.5, noise(40, 200, dice), None),
        scene("near-far", 0.5, maze(70, 2, dice), None),
        // Far enough for an itinerary.
        scene("near-far", 2.0, rooms(48, 12, dice), Some([-400.5, -90.5])),
        with(fighting_rules(""), noise(30, 50, dice)),
        with(learning_rules("nodes = 60"), noise(30, 50, dice)),
        with(learning_rules("predictor = 'paper'\nmerge = 'mss-be'"), noise(30, 50, dice)),
    ]
});

/// Some advice, and how it arrives.
struct Answer<'a> {
    kind: JobKind,
    delay_ticks: usize,
    /// Whether it comes again a tick later.
    is_repeated: bool,
    is_revoked: bool,
    /// A wall that goes up while it is on its way.
    wall: Option<Cell>,
    advice: &'a [u8],
}

impl<'a> Answer<'a> {
    fn read(frame: &'a [u8]) -> Option<Self> {
        let (&[kind, flags, x, y], advice) = frame.split_first_chunk()?;
        Some(Self {
            kind: *Registry::built_in().kinds().get(usize::from(kind))?,
            delay_ticks: usize::from(flags & 0x0f),
            is_repeated: flags & 0x10 != 0,
            is_revoked: flags & 0x20 != 0,
            wall: (flags & 0x40 != 0).then(|| Cell::new((x % 64).into(), (y % 64).into())),
            advice,
        })
    }

    /// Each with the ticks after the job at which it comes.
    fn outcomes(&self, &Job { id, .. }: &Job) -> impl Iterator<Item = (usize, Outcome)> {
        let accepted = Outcome::Accepted { id, advice: self.advice.into(), origin: Origin::Worker };
        let again = self.is_repeated.then(|| (self.delay_ticks + 1, accepted.clone()));
        let revoked = self.is_revoked.then_some((self.delay_ticks + 3, Outcome::Revoked { id }));
        [(self.delay_ticks, accepted)].into_iter().chain(again).chain(revoked)
    }
}

/// Whatever the advice, every order is within the NPC's speed and leads into no wall, and
/// what is learned of the hero is as sound as an import must be.
pub fn check(input: &[u8]) -> bool {
    let Some((&number, script)) = input.split_first() else { return false };
    let mut script: Vec<Answer> = frames::split(script).filter_map(Answer::read).collect();
    let (mut game, mut due, mut was_used) = (game_of(number), Vec::new(), false);
    for tick in 0..TICKS {
        for job in game.tick() {
            let Some(next) = script.iter().position(|it| it.kind == job.kind) else { continue };
            let answer = script.remove(next);
            due.extend(answer.outcomes(&job).map(|(delay, outcome)| (tick + delay, outcome)));
            answer.wall.into_iter().for_each(|cell| game.build(cell));
            script.push(answer);
        }
        for (_, outcome) in due.extract_if(.., |&mut (at, _)| at == tick) {
            game.engine.handle(&outcome);
        }
        was_used |= game.engine.orders().iter().any(|order| order.source == Source::Worker);
    }
    let habits = game.engine.export_habits(HERO).expect("the hero is a player");
    assert_eq!(game.engine.import_habits(HERO, &habits), Ok(()));
    was_used
}

/// The advisor's own answers, in each scene from two sets of places.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut advisor = Advisor::new();
    let seed = |number: u8| {
        let (mut game, mut script) = (game_of(number), Vec::new());
        for _ in 0..TICKS / 2 {
            for job in game.tick() {
                let Job { id, kind, glimpse, blobs, .. } = &*job;
                let mut advice = Vec::new();
                advisor.advise(*kind, glimpse, blobs, &mut advice).expect("an honest glimpse");
                let kind = Registry::built_in()
                    .kinds()
                    .iter()
                    .position(|it| it == kind)
                    .expect("a known kind");
                script.push([&[kind as u8, 0, 0, 0], &advice[..]].concat());
                game.engine.handle(&Outcome::Accepted { id: *id, advice, origin: Origin::Worker });
            }
        }
        [vec![number], frames::join(script.iter().map(Vec::as_slice))].concat()
    };
    (0..2 * SCENES.len() as u8).map(seed).collect()
}

fn game_of(number: u8) -> Game<'static> {
    let number = usize::from(number);
    Game::new(&SCENES[number % SCENES.len()], (number / SCENES.len()) as u64)
}
