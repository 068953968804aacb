//! The examples of Chiu, Hung and Tsay, with their misprints put right.

use super::{PLAYER, Rig, letters, slot};
use crate::habit::{Move, Response};
use crate::rules::merge::ONE;

const BATCHES: [&str; 2] = ["ab ca ab ca", "ab bc ca bc"];

fn mss_be(support: f64, prune_every: u32) -> Rig {
    let merge = format!("merge = 'mss-be'\nbatch_support = 0.4\nprune_every = {prune_every}");
    Rig::new(&format!("predictor = 'paper'\nsupport = {support}\nerror = 0.5\n{merge}"))
}

fn mss_mb(support: f64, nodes: u32) -> Rig {
    Rig::new(&format!("predictor = 'paper'\nsupport = {support}\nerror = 0.5\nnodes = {nodes}"))
}

impl Rig {
    fn results(&self) -> String {
        let words = self.habits(PLAYER).patterns.into_iter().map(|pattern| {
            format!("{}{}", letters(pattern.moves.into_iter().map(Move::index)), pattern.count)
        });
        Vec::from_iter(words).join(" ")
    }

    /// What is expected after a, b and c. Three more moves complete no batch.
    fn predictions(&mut self) -> [(Option<char>, f64, Response); 3] {
        let learned = self.export();
        let predictions = ["a", "b", "c"].map(|latest| {
            self.play(latest);
            let it = self.predict();
            (it.next.map(|next| char::from(b'a' + next.index())), it.chance, it.response)
        });
        self.system
            .import(&self.rules, &mut self.guesses, (slot(PLAYER), PLAYER), &learned)
            .unwrap();
        predictions
    }
}

const UNKNOWN: (Option<char>, f64, Response) = (None, 0.0, Response::TakeHit);

#[test]
fn in_the_first_example_pruning_leaves_single_moves_and_no_prediction() {
    let mut rig = mss_be(0.7, 2);
    rig.play(BATCHES[0]);
    assert_eq!(rig.results(), "a4 ab2 b2 c2 ca2");
    rig.play(BATCHES[1]);
    assert_eq!((rig.results().as_str(), rig.tree(PLAYER).nodes.len()), ("a6 b5 c5", 3));
    assert_eq!(rig.predictions(), [UNKNOWN; 3]);
    assert!(rig.habits(PLAYER).is_complete);
}

#[test]
fn in_the_second_example_ca_is_evicted_and_its_count_is_the_minimum() {
    let mut rig = mss_mb(0.7, 6);
    rig.play(BATCHES[0]);
    assert!(rig.habits(PLAYER).is_complete);
    rig.play(BATCHES[1]);
    assert_eq!(rig.results(), "a6 b5 c5 ab2 bc2");
    assert_eq!((rig.tree(PLAYER).nodes.len(), rig.tree(PLAYER).floor), (5, 2 * ONE));
    // The minimum is over the threshold of 1.6, and ca would have been a result.
    assert!(!rig.habits(PLAYER).is_complete);

    rig.play("ca ca dd ee");
    let ca = rig.habits(PLAYER).patterns.pop_if(|it| it.moves.len() == 2).unwrap();
    assert_eq!((ca.moves[0].index(), ca.count, ca.overestimate), (2, 4.0, 2.0));
}

#[test]
fn after_the_first_batch_the_npc_counters_what_follows_a_and_c() {
    for mut rig in [mss_be(0.7, 2), mss_mb(0.7, 7)] {
        rig.play(BATCHES[0]);
        let [b, a] = ['b', 'a'].map(|next| (Some(next), 0.5, Response::Counter));
        assert_eq!(rig.predictions(), [b, UNKNOWN, a]);
    }
}

#[test]
fn after_the_second_batch_a_tree_of_seven_nodes_defends_against_all_three() {
    let mut rig = mss_mb(0.7, 7);
    rig.play(&BATCHES.concat());
    let expected = ['b', 'c', 'a'].map(|next| (Some(next), 0.25, Response::Defend));
    assert_eq!(rig.predictions(), expected);
}

#[test]
fn prediction_is_lost_after_the_batches_that_the_second_table_gives() {
    let lost_after = |mut rig: Rig| {
        (1..).zip(BATCHES).find_map(|(number, batch)| {
            rig.play(batch);
            (rig.predictions() == [UNKNOWN; 3]).then_some(number)
        })
    };
    let columns = [(0.75, 1), (0.75, 2), (0.9, 2), (0.7, 1), (0.7, 2)];
    let by_error = columns.map(|(support, prune_every)| lost_after(mss_be(support, prune_every)));
    assert_eq!(by_error, [Some(1), Some(2), Some(2), Some(1), Some(2)]);
    let by_memory = columns.map(|(support, _)| lost_after(mss_mb(support, 7)));
    assert_eq!(by_memory, [Some(2), Some(2), Some(2), None, None]);
}

#[test]
fn a_break_ends_a_sequence_early_and_leaves_nothing_to_go_on() {
    let mut rig = Rig::new("predictor = 'paper'");
    rig.play("a. ab.. b. ab");
    assert_eq!(rig.results(), "a3 b3 ab2");
    rig.play("a.");
    assert_eq!(rig.predict().next, None);
}
