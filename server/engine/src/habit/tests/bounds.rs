//! What MSS-BE and MSS-MB promise, against brute force, after each batch of many random streams.

use std::collections::{BTreeMap, BTreeSet};

use super::{Dice, PLAYER, Rig, letters, slot};
use crate::habit::Move;
use crate::rules::merge::ONE;

const STREAMS: u64 = 10_000;

/// One stream so far. Shares are in thousandths.
struct Stream {
    rig: Rig,
    support: u32,
    error: u32,
    sequences: u32,
    /// How many sequences hold each pattern.
    truth: BTreeMap<String, u32>,
}

impl Stream {
    /// Plays a stream whose habits shift now and then, and calls `check` after each batch.
    fn play(seed: u64, merge: impl Fn(&mut Dice, u32) -> String, mut check: impl FnMut(&Self)) {
        let dice = &mut Dice::new(seed);
        let (batch, length, support) = (2 + dice.below(9), 2 + dice.below(2), 50 + dice.below(700));
        let error = 1 + dice.below(support - 1);
        let settings = format!(
            "predictor = 'paper'\nbatch = {batch}\nsequence_length = {length}\n\
             pattern_length = {length}\nsupport = {support}e-3\nerror = {error}e-3\n{}",
            merge(dice, error)
        );
        let (rig, truth) = (Rig::new(&settings), BTreeMap::new());
        let (mut stream, mut shift) = (Self { rig, support, error, sequences: 0, truth }, 0);
        for _ in 0..2 + dice.below(7) {
            shift += u8::from(dice.below(3) == 0);
            let moves = dice.moves(batch * length, 4);
            let moves = letters(moves.bytes().map(|letter| (letter - b'a' + shift) % 4));
            moves.as_bytes().chunks(length as usize).for_each(|sequence| stream.count(sequence));
            stream.rig.play(&moves);
            check(&stream);
        }
    }

    fn count(&mut self, sequence: &[u8]) {
        let chosen = |choice: u32| {
            let places = (0..sequence.len()).filter(|at| choice >> at & 1 == 1);
            String::from_iter(places.map(|at| char::from(sequence[at])))
        };
        for pattern in (1..1 << sequence.len()).map(chosen).collect::<BTreeSet<_>>() {
            *self.truth.entry(pattern).or_default() += 1;
        }
        self.sequences += 1;
    }

    /// The count and the overestimate of each result.
    fn results(&self) -> BTreeMap<String, (u32, u32)> {
        let patterns = self.rig.habits(PLAYER).patterns.into_iter();
        let word = |moves: Vec<Move>| letters(moves.into_iter().map(Move::index));
        patterns.map(|it| (word(it.moves), (it.count as u32, it.overestimate as u32))).collect()
    }

    fn frequent(&self) -> impl Iterator<Item = &String> {
        let is_frequent = |count: u32| count * ONE >= self.support * self.sequences;
        self.truth.iter().filter(move |&(_, &count)| is_frequent(count)).map(|(word, _)| word)
    }

    /// Whether `count` falls short of the truth by no more than the error allows.
    fn is_close(&self, word: &str, count: u32) -> bool {
        self.truth[word] * ONE <= count * ONE + self.error * self.sequences
    }
}

#[test]
fn mss_be_misses_no_frequent_pattern_and_keeps_its_error_bound() {
    let merge = |dice: &mut Dice, error: u32| {
        let (batch_support, prune_every) = (dice.below(error + 1), 1 + dice.below(4));
        format!("merge = 'mss-be'\nbatch_support = {batch_support}e-3\nprune_every = {prune_every}")
    };
    let mut undercounts = 0;
    for seed in 0..STREAMS {
        Stream::play(seed, merge, |stream| {
            let results = stream.results();
            assert!(stream.frequent().all(|word| results.contains_key(word)), "seed {seed}");
            for (word, &(count, _)) in &results {
                let truth = stream.truth[word];
                assert!(count <= truth && stream.is_close(word, count), "seed {seed}: {word}");
                let least = (stream.support - stream.error) * stream.sequences;
                assert!(truth * ONE >= least, "seed {seed}: {word} is too rare");
                undercounts += u32::from(count < truth);
            }
        });
    }
    assert!(undercounts > 10_000, "the bound was tried only {undercounts} times");
}

#[test]
fn mss_mb_keeps_its_memory_bound_and_says_when_it_may_have_missed_a_pattern() {
    let (mut misses, mut complete_after_evicting) = (0, 0);
    for seed in 0..STREAMS {
        let nodes = 2 + seed as usize % 24;
        let merge = |_: &mut Dice, _| format!("nodes = {nodes}");
        Stream::play(seed, merge, |stream| {
            let (tree, results) = (stream.rig.tree(PLAYER), stream.results());
            assert!(tree.nodes.len() < nodes && tree.nodes.capacity() < nodes, "seed {seed}");
            for (word, &(count, overestimate)) in &results {
                let is_right = count - overestimate <= stream.truth[word];
                assert!(is_right && stream.is_close(word, count), "seed {seed}: {word}");
            }
            let has_missed = !stream.frequent().all(|word| results.contains_key(word));
            let is_complete = stream.rig.habits(PLAYER).is_complete;
            assert!(!(has_missed && is_complete), "seed {seed}");
            misses += u32::from(has_missed);
            complete_after_evicting += u32::from(is_complete && tree.floor > 0);
        });
    }
    assert!(misses > 1000 && complete_after_evicting > 1000, "{misses} {complete_after_evicting}");
}

#[test]
fn mss_be_is_held_to_the_limit_on_nodes_too_and_then_says_so() {
    let mut rig = Rig::new("predictor = 'paper'\nmerge = 'mss-be'\nnodes = 9");
    rig.play("ab ab ab cd");
    assert!(rig.habits(PLAYER).is_complete);
    rig.play("ef fe ba dc");
    assert_eq!((rig.tree(PLAYER).nodes.len(), rig.habits(PLAYER).is_complete), (8, false));
}

#[test]
fn counts_that_would_overflow_are_halved_and_keep_their_proportions() {
    let mut rig = Rig::new("predictor = 'paper'");
    rig.play("ab ab ab cd");
    let tree = &mut rig.system.players.journal(slot(PLAYER)).unwrap().tree;
    tree.nodes.iter_mut().for_each(|node| node.count *= 1_000_000);
    tree.total *= 1_000_000;
    rig.play("ab ab ab cd a");
    assert_eq!(rig.habits(PLAYER).sequences, 2_000_004.0);
    assert_eq!(rig.predict().chance, 0.75);
}
