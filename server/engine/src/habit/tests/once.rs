//! A batch is counted exactly once and in order, whatever becomes of its jobs.

use std::collections::BTreeMap;
use std::time::Duration;

use npcgrid_protocol::mining::{Count, MiningGlimpse, take_counts};
use npcgrid_protocol::{Failure, Job, Origin, Outcome};

use super::{Dice, PLAYER, Rig};
use crate::habit::recount::Recounter;

/// The trees are small and fade fast, so that the order of two batches shows.
const SETTINGS: [&str; 4] = [
    "nodes = 40\nlong_half_life = 100",
    "merge = 'mss-be'\nprune_every = 3\nsupport = 0.2\nbatch = 3",
    "predictor = 'paper'\nnodes = 12",
    "predictor = 'paper'\nmerge = 'mss-be'\nprune_every = 2\nsupport = 0.4\nsequence_length = 3",
];

fn failed(job: &Job) -> Outcome {
    Outcome::Failed { id: job.id, failure: Failure::Unplaced }
}

/// Plays 40 players over a grid that loses, delays, repeats and garbles answers, and that revokes
/// honest and dishonest ones. Gives the moves of each player's last life.
fn play_badly(rig: &mut Rig, dice: &mut Dice) -> BTreeMap<u64, String> {
    let (mut lives, mut due) = (BTreeMap::<u64, String>::new(), Vec::new());
    for tick in 0..160 {
        for id in (0..40).filter(|_| tick < 120) {
            if dice.below(150) == 0 {
                rig.changes.despawn(id);
                lives.remove(&id);
            }
            let count = dice.below(3);
            let moves = dice.moves(count, 6) + if dice.below(20) == 0 { "." } else { "" };
            rig.report(id, &moves);
            *lives.entry(id).or_default() += &moves;
        }
        for job in rig.tick().into_iter().filter(|_| tick < 130) {
            let (id, mut advice, at) = (job.id, rig.advice(&job), tick + dice.below(12));
            let fate = dice.below(10);
            if fate >= 8 {
                let place = dice.below(advice.len() as u32) as usize;
                advice[place] ^= 1 << dice.below(2);
            }
            let origin = if fate == 5 { Origin::Local } else { Origin::Worker };
            let accepted = Outcome::Accepted { id, advice, origin };
            match fate {
                0 => {}
                1 => due.extend([(at, failed(&job)), (at + 1, accepted)]),
                2 => due.extend([(at, accepted.clone()), (at + dice.below(5), accepted)]),
                3..=5 => due.push((at, accepted)),
                _ => due.extend([(at, accepted), (at + dice.below(15), Outcome::Revoked { id })]),
            }
        }
        due.extract_if(.., |(at, _)| *at == tick).for_each(|(_, outcome)| rig.handle(&outcome));
    }
    rig.settle();
    lives
}

#[test]
fn a_grid_at_its_worst_leaves_the_trees_that_a_perfect_one_does() {
    for (seed, settings) in (0..40).zip(SETTINGS.iter().cycle()) {
        let settings = format!("{settings}\nrecall = {}", if seed % 8 < 4 { 120 } else { 1024 });
        let (mut rig, mut perfect) = (Rig::new(&settings), Rig::new(&settings));
        let lives = play_badly(&mut rig, &mut Dice::new(seed));
        lives.iter().for_each(|(&id, moves)| perfect.report(id, moves));
        perfect.settle();
        for (&id, moves) in lives.iter().filter(|(_, moves)| !moves.is_empty()) {
            assert_eq!(rig.tree(id), perfect.tree(id), "seed {seed}, player {id}");
            let habits = rig.habits(id);
            let made = moves.bytes().filter(|&letter| letter != b'.').count() as u64;
            assert_eq!(habits.counted_moves + habits.waiting_moves, made, "seed {seed}");
        }
    }
}

#[test]
fn a_forgery_that_passes_the_quick_checks_reaches_neither_the_tree_nor_an_export() {
    let [mut rig, mut honest] = [(); 2].map(|()| Rig::new("predictor = 'paper'"));
    rig.report(PLAYER, "ab ab ab ab");
    let [job] = &rig.tick()[..] else { panic!("one batch is one job") };
    let mut glimpse = job.glimpse.clone();
    glimpse.iter_mut().rev().take(8).for_each(|symbol| *symbol = 1 - *symbol);
    let forgery = rig.advice(&Job { glimpse, ..Job::clone(job) });
    let counts = take_counts(&mut &forgery[..]).unwrap();
    assert_eq!(rig.rules.recipe.check_counts(&[0, 1].repeat(4), counts), Ok(()));

    let before = rig.export();
    rig.accept(job, forgery);
    assert_eq!(rig.export(), before);
    rig.settle();
    honest.play("ab ab ab ab");
    assert_eq!((rig.tree(PLAYER), rig.habits(PLAYER).counted_moves), (honest.tree(PLAYER), 8));
}

#[test]
fn the_recount_takes_the_advisors_counts_and_no_others() {
    let longer = "predictor = 'paper'\nsequence_length = 16\npattern_length = 3\nbatch = 3";
    for (seed, settings) in (0..100).zip(SETTINGS.iter().chain([&longer]).cycle()) {
        let (mut rig, dice) = (Rig::new(settings), &mut Dice::new(seed));
        rig.report(PLAYER, &[dice.moves(5, 4), dice.moves(60, 4)].join("."));
        let job = rig.tick().remove(0);
        let batch = MiningGlimpse::decode(&job.glimpse).unwrap().batches().next().unwrap();
        let right = take_counts(&mut &rig.advice(&job)[..]).unwrap().to_vec();
        let is_taken =
            |counts: &[Count]| Recounter::default().check(rig.rules.recipe, batch, counts).is_ok();
        assert!(is_taken(&right), "seed {seed}");
        for at in 0..right.len() {
            let slips: [fn(&mut Vec<Count>, usize); 5] = [
                |counts, at| _ = counts.remove(at),
                |counts, at| counts.push(counts[at]),
                |counts, at| counts[at].count -= 1,
                |counts, at| counts[at].last ^= 1,
                |counts, at| counts[at].length += 1,
            ];
            for slip in slips {
                let mut wrong = right.clone();
                slip(&mut wrong, at);
                assert!(!is_taken(&wrong), "seed {seed}: {wrong:?}");
            }
        }
    }
}

#[test]
fn learning_goes_on_while_the_clock_stands_still_even_after_an_outage() {
    for outage_ticks in [0, 200] {
        let mut rig = Rig::new("");
        for tick in 0..400 {
            rig.now = Duration::ZERO;
            rig.report(PLAYER, "a");
            for job in rig.tick() {
                let advice = rig.advice(&job);
                if tick < outage_ticks {
                    rig.handle(&failed(&job));
                } else {
                    rig.accept(&job, advice);
                }
            }
        }
        let counted = rig.habits(PLAYER).counted_moves;
        assert!(counted >= 376, "{counted} moves after an outage of {outage_ticks} ticks");
    }
}

#[test]
fn the_papers_prediction_rests_on_mined_counts_alone() {
    let mut rig = Rig::new("predictor = 'paper'");
    rig.report(PLAYER, &"abc".repeat(40));
    let [job] = &rig.tick()[..] else { panic!("one player's batches share a job") };
    assert_eq!(rig.predict().next, None);
    let advice = rig.advice(job);
    rig.accept(job, advice);
    rig.tick();
    let prediction = rig.predict();
    assert!(prediction.next.is_some_and(|next| next.index() == 0) && prediction.chance > 0.3);
}

#[test]
fn with_no_workers_one_job_is_tried_a_second_and_the_newest_moves_are_kept() {
    let (mut rig, mut jobs) = (Rig::new("recall = 16"), 0);
    for tick in 0..400 {
        rig.changes.despawn(100 + tick % 3);
        rig.report(100 + tick % 3, "aaaa aaaa");
        (0..64).for_each(|id| rig.report(id, if tick < 380 { "abab" } else { "cdcd" }));
        for job in rig.tick() {
            rig.handle(&failed(&job));
            jobs += 1;
        }
        assert!(rig.system.players.queue.len() <= 2 * 67);
    }
    assert!((100..115).contains(&jobs), "{jobs} jobs in 100 s");
    rig.settle();
    let habits = rig.habits(5);
    assert_eq!((habits.counted_moves, habits.dropped_moves), (48, 1552));
    assert!(habits.patterns.iter().flat_map(|it| &it.moves).all(|it| it.index() >= 2));
}

#[test]
fn a_job_carries_many_players_batches_and_nothing_of_who_they_are() {
    let job_of = |first_id: u64| {
        let mut rig = Rig::new("");
        (first_id..first_id + 32).for_each(|id| rig.report(id, "abcd abcd"));
        let [job] = &rig.tick()[..] else { panic!("they fit in one job") };
        assert!(job.players.iter().copied().eq(first_id..first_id + 32));
        assert!(job.audit_rate == 0.25 && !job.droppable);
        job.glimpse.clone()
    };
    assert_eq!(job_of(0), job_of(u64::MAX - 99));
    assert_eq!(MiningGlimpse::decode(&job_of(0)).unwrap().batches().len(), 32);
}

#[test]
fn in_steady_state_learning_allocates_nothing() {
    // Any longer, and the tables would still be growing.
    let (mut rig, dice) = (Rig::new("recall = 64\npattern_length = 2"), &mut Dice::new(1));
    let (mut outcomes, mut jobs) = (Vec::new(), Vec::with_capacity(64));
    for tick in 0..400 {
        (0..100).for_each(|id| rig.report(id, &dice.moves(2, 6)));
        let memory = allocation_counter::measure(|| {
            outcomes.iter().for_each(|outcome| rig.handle(outcome));
            rig.advance();
            jobs.extend(std::iter::from_fn(|| rig.outbox.poll()));
        });
        assert!(tick < 300 || memory.count_total == 0, "tick {tick}: {memory:?}");
        let origin = Origin::Worker;
        let answer = |job: &Job| Outcome::Accepted { id: job.id, advice: rig.advice(job), origin };
        outcomes = jobs.iter().map(|job| &**job).map(answer).collect();
        jobs.clear();
    }
    assert_eq!(rig.habits(0).counted_moves, 792);
}
