//! PrefixSpan against the paper's values and against brute force, alone and as a job.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use npcgrid_advisor::Advisor;
use npcgrid_advisor::mining::{Found, PrefixSpan, Search, Sequences};
use npcgrid_protocol::JobKind;
use npcgrid_protocol::mining::{BREAK, MiningGlimpse, Recipe, Shape, take_counts};
use npcgrid_protocol::wire::{self, Packed};
use proptest::collection::vec;
use proptest::prelude::*;

type Patterns = Vec<(Vec<u8>, u32)>;

/// Spells out patterns that are each given by their length, last symbol and count.
fn spelled(found: impl IntoIterator<Item = (usize, u8, u32)>) -> Patterns {
    let mut path = Vec::new();
    let spell = |(length, last, count)| {
        path.truncate(length - 1);
        path.push(last);
        (path.clone(), count)
    };
    found.into_iter().map(spell).collect()
}

fn mined(rows: &[impl AsRef<[u8]>], search: Search) -> Patterns {
    let (mut sequences, mut found) = (Sequences::default(), Vec::new());
    rows.iter().for_each(|row| sequences.push(row.as_ref().iter().map(|&it| it.into())));
    _ = PrefixSpan::default().mine(&sequences, search, |Found { length, last, count }| {
        found.push((length as usize, last as u8, count));
        ControlFlow::Continue(())
    });
    spelled(found)
}

/// Tries every choice of each row's items.
fn brute_force(rows: &[impl AsRef<[u8]>], search: Search) -> Patterns {
    let mut counts = BTreeMap::new();
    for row in rows.iter().map(AsRef::as_ref) {
        let choices = (1..1_u32 << row.len()).filter(|choice| {
            choice.count_ones() <= search.max_length
                && (search.has_gaps || (choice + 1).is_power_of_two())
        });
        let chosen = |choice: u32| {
            Vec::from_iter((0..row.len()).filter(|at| choice >> at & 1 == 1).map(|at| row[at]))
        };
        for pattern in choices.map(chosen).collect::<BTreeSet<_>>() {
            *counts.entry(pattern).or_default() += 1;
        }
    }
    counts.into_iter().filter(|&(_, count)| count >= search.least_count).collect()
}

fn twice_or_more(rows: &[&str]) -> String {
    let patterns = mined(rows, Search { least_count: 2, max_length: 9, has_gaps: true });
    let word = |(moves, count): (Vec<u8>, u32)| format!("{}{count}", moves.escape_ascii());
    Vec::from_iter(patterns.into_iter().map(word)).join(" ")
}

#[test]
fn the_papers_first_example_has_two_more_patterns_than_it_lists() {
    let all = "a2 ac2 acd2 ad2 b2 bc2 bcd2 bd2 c3 cd3 d3";
    assert_eq!(twice_or_more(&["abcd", "acd", "bcd"]), all);
}

#[test]
fn the_papers_two_batches_have_their_counts() {
    assert_eq!(twice_or_more(&["ab", "ca", "ab", "ca"]), "a4 ab2 b2 c2 ca2");
    assert_eq!(twice_or_more(&["ab", "bc", "ca", "bc"]), "a2 b3 bc2 c3");
}

fn recipes() -> impl Strategy<Value = Recipe> {
    (0..7_u8, 3..9_u8, 1..6_u8, 1..4_u8).prop_map(|(length, sequences, pattern_length, least)| {
        let (shape, least_count) =
            if length < 2 { (Shape::Contexts, 1) } else { (Shape::Subsequences(length), least) };
        Recipe { shape, sequences, pattern_length, least_count }
    })
}

proptest! {
    #[test]
    fn the_patterns_are_those_of_brute_force_in_order(
        rows in vec(vec(0..4_u8, 0..8), 0..12),
        (least_count, max_length, has_gaps) in (0..5_u32, 0..9_u32, any::<bool>()),
    ) {
        let search = Search { least_count, max_length, has_gaps };
        prop_assert_eq!(mined(&rows, search), brute_force(&rows, search));
    }

    #[test]
    fn each_batch_of_a_job_is_mined_by_itself_and_passes_the_engines_checks(
        recipe in recipes(),
        moves in vec(prop_oneof![9 => 0..5_u8, 1 => Just(BREAK)], 150),
    ) {
        let moves = Packed(&moves[..3 * recipe.batch_bytes()]);
        let (glimpse, mut bytes, mut advice) = (MiningGlimpse { recipe, moves }, vec![], vec![]);
        wire::encode(&glimpse, &mut bytes);
        Advisor::new().advise(JobKind::MINING, &bytes, &[], &mut advice).unwrap();
        let search = Search {
            least_count: recipe.least_count.into(),
            max_length: recipe.pattern_length.into(),
            has_gaps: recipe.shape != Shape::Contexts,
        };
        let mut rest = &advice[..];
        for batch in glimpse.batches() {
            let counts = take_counts(&mut rest).unwrap();
            let found = counts.iter().map(|it| (it.length.into(), it.last, it.count.into()));
            let rows = Vec::from_iter(recipe.sequences_of(batch));
            prop_assert_eq!(spelled(found), brute_force(&rows, search));
            prop_assert_eq!(recipe.check_counts(batch, counts), Ok(()));
            prop_assert!(counts.len() <= recipe.most_patterns());
        }
        prop_assert!(rest.is_empty());
    }
}
