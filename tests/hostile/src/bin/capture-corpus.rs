//! Rewrites the stored jobs with the dearest of each kind that some scenes ask, and the exams.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fs, io};

use npcgrid_advisor::{Advisor, Registry};
use npcgrid_corpus::{Sample, file_of};
use npcgrid_engine::terrain::{Ground, Map};
use npcgrid_hostile::game::{Game, Scene, fighting_rules, hedged_rules, learning_rules, rules};
use npcgrid_hostile::maps::{Dice, maze, noise, rooms};
use npcgrid_hostile::storeys;
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Job, JobKind, Origin, Outcome};

const TICKS: usize = 30;
/// Larger jobs would swell the repository, and slow the fuzzers that start from them.
const MAX_JOB_BYTES: usize = 16_000;

fn scenes() -> Vec<(&'static str, Scene)> {
    let dice = &mut Dice::new(0);
    let scene = |mode, decay, map, npcs, bones| {
        let rules = rules(mode, decay);
        Scene { rules, map, is_bounded: true, npcs, bones, destination: None }
    };
    let open = |destination, scene| Scene { is_bounded: false, destination, ..scene };
    let with = |rules, map, npcs| Scene { rules, ..scene("near-far", 2.0, map, npcs, 0) };
    let subsequences = "predictor = 'paper'\nbatch = 12\nsequence_length = 5\npattern_length = 4\n\
                        support = 0.3";
    let (near, far) = (Some([-400.5, 300.5]), Some([90_000.5, -7000.5]));
    vec![
        ("den", scene("near-far", 2.0, rooms(48, 12, dice), 4, 12)),
        ("plain den", scene("taylor", 0.7, noise(40, 200, dice), 4, 12)),
        ("meadow", open(None, scene("near-far", 2.0, noise(120, 0, dice), 60, 200))),
        ("plain meadow", open(None, scene("taylor", 2.0, noise(120, 0, dice), 40, 200))),
        ("rooms", scene("near-far", 1.5, rooms(150, 16, dice), 80, 300)),
        ("rubble", scene("taylor", 5.3, noise(128, 330, dice), 50, 300)),
        ("maze", scene("near-far", 6.0, maze(190, 1, dice), 50, 50)),
        ("hoard", scene("near-far", 2.4, noise(60, 30, dice), 30, 3000)),
        ("open hoard", open(None, scene("taylor", 1.0, noise(60, 0, dice), 20, 3000))),
        ("journey", open(near, scene("near-far", 0.1, rooms(400, 24, dice), 40, 0))),
        ("maze journey", open(near, scene("near-far", 3.0, maze(500, 3, dice), 40, 0))),
        ("horizon", open(far, scene("near-far", 1.0, noise(200, 380, dice), 30, 0))),
        ("skirmish", with(fighting_rules(""), noise(40, 30, dice), 8)),
        ("brawl", with(fighting_rules("difficulty = 0.9"), noise(40, 30, dice), 30)),
        ("scored brawl", with(fighting_rules("tuning = 'score'"), noise(40, 30, dice), 30)),
        ("duel", with(learning_rules(""), noise(20, 0, dice), 1)),
        ("paper duel", with(learning_rules(subsequences), noise(20, 0, dice), 1)),
        ("garden", garden(scene("near-far", 2.0, rooms(100, 16, dice), 30, 100))),
    ]
}

/// The same scene with hedges for its walls.
fn garden(scene: Scene) -> Scene {
    let (rules, walls) = (hedged_rules(), &scene.map);
    let hedge = rules.grounds().named("hedge").expect("a known ground");
    let ground = |x, y| if walls.ground(x, y) == Ground::Open { Ground::Open } else { hedge };
    let map = Map::from_fn(walls.width(), walls.height(), ground).expect("it was a map");
    Scene { rules, map, ..scene }
}

struct Answered {
    job: Arc<Job>,
    work: u32,
    advice: Vec<u8>,
}

fn answer(job: Arc<Job>) -> Answered {
    let mut advice = Vec::new();
    let work = Advisor::new().advise(job.kind, &job.glimpse, &job.blobs, &mut advice);
    Answered { work: work.expect("an honest job"), job, advice }
}

/// The dearest job of each kind.
fn play(scene: &Scene) -> Vec<Answered> {
    let (mut game, mut dearest) = (Game::new(scene, 1), BTreeMap::<JobKind, Answered>::new());
    for _ in 0..TICKS {
        for answered in game.tick().into_iter().map(answer) {
            let Job { id, kind, ref glimpse, ref blobs, .. } = *answered.job;
            let advice = answered.advice.clone();
            game.engine.handle(&Outcome::Accepted { id, advice, origin: Origin::Local });
            let bytes = glimpse.len() + blobs.iter().map(|blob| blob.bytes().len()).sum::<usize>();
            if bytes <= MAX_JOB_BYTES
                && dearest.get(&kind).is_none_or(|it| answered.work >= it.work)
            {
                dearest.insert(kind, answered);
            }
        }
    }
    dearest.into_values().collect()
}

fn main() -> io::Result<()> {
    let mut played: Vec<_> = scenes().iter().map(|(name, scene)| (*name, play(scene))).collect();
    for (name, length) in [("ramps", 120), ("ramps journey", 9000)] {
        played.push((name, storeys::jobs(length).into_iter().map(answer).collect()));
    }
    played.push(("exam", Registry::built_in().exams().map(Arc::new).map(answer).collect()));
    let mut samples = Vec::new();
    for (scene, answers) in &played {
        for Answered { job, work, advice } in answers {
            println!("{scene}, {}: work {work}, estimated at {}", job.kind, job.work);
            let (glimpse, advice) = (Packed(&job.glimpse), Packed(advice));
            let blobs = job.blobs.iter().map(|blob| Packed(blob.bytes())).collect();
            samples.push(Sample { scene, kind: job.kind, glimpse, blobs, advice });
        }
    }
    fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/jobs.bin"), file_of(&samples))
}
