//! The bytes of glimpses and advice: what they are today, how they grow, and when they are damaged.

use npcgrid_guest::{Advice, Glimpse, MAX_MEMORY_BYTES, MAX_STEPS, Plan, Random, Step, Vec2};

use crate::samples::{advice, duel, glimpse, grown, storeys};

/// Modules that users have built read and write these. They are never recorded again.
const FIRST_GLIMPSE: &[u8] = include_bytes!("format-1.glimpse");
const FIRST_ADVICE: &[u8] = include_bytes!("format-1.advice");

#[test]
fn the_first_format_is_still_read_and_written() {
    assert_eq!(Glimpse::from_bytes(FIRST_GLIMPSE), Ok(glimpse()));
    assert_eq!(Advice::from_bytes(FIRST_ADVICE), Ok(advice()));
    assert_eq!(glimpse().to_bytes(), FIRST_GLIMPSE);
    assert_eq!(advice().to_bytes(), FIRST_ADVICE);
    assert_eq!(glimpse().byte_count(), FIRST_GLIMPSE.len());
}

#[test]
fn new_tables_and_longer_records_are_skipped() {
    assert_eq!(Glimpse::from_bytes(&grown(FIRST_GLIMPSE)), Ok(glimpse()));
    assert_eq!(Advice::from_bytes(&grown(FIRST_ADVICE)), Ok(advice()));
}

#[test]
fn heights_and_what_blocks_sight_are_tables_that_leave_the_first_format_as_it_was() {
    let bytes = storeys().to_bytes();
    assert_eq!(Glimpse::from_bytes(&grown(&bytes)), Ok(storeys()));
    assert_eq!(storeys().byte_count(), bytes.len());
    let same = bytes.iter().zip(FIRST_GLIMPSE).take_while(|(a, b)| a == b).count();
    assert!(bytes.ends_with(&FIRST_GLIMPSE[same..]));
}

#[test]
fn a_prediction_travels_with_its_player() {
    let bytes = duel().to_bytes();
    assert_eq!(Glimpse::from_bytes(&grown(&bytes)), Ok(duel()));
    assert_eq!(duel().byte_count(), bytes.len());
}

#[test]
fn a_message_that_is_cut_short_is_refused() {
    for length in 0..FIRST_GLIMPSE.len() {
        assert!(Glimpse::from_bytes(&FIRST_GLIMPSE[..length]).is_err(), "{length}");
    }
    // The magic word alone is advice with no plans.
    for length in (0..FIRST_ADVICE.len()).filter(|&length| length != 4) {
        assert!(Advice::from_bytes(&FIRST_ADVICE[..length]).is_err(), "{length}");
    }
}

#[test]
fn damaged_messages_are_refused_or_read_within_their_limits() {
    let (mut random, mut read) = (Random::new(1), 0);
    for _ in 0..20_000 {
        let [glimpse, advice] = [FIRST_GLIMPSE, FIRST_ADVICE].map(|message| {
            let mut bytes = message.to_vec();
            for _ in 0..=random.below(3) {
                let (at, any) = (random.below(bytes.len() / 4), random.next_u64() as u32);
                let word = random.pick(&[0, 1, 33, 1 << 31, u32::MAX, any]).unwrap().to_le_bytes();
                bytes.as_chunks_mut().0[at] = word;
            }
            bytes
        });
        if let (Ok(glimpse), Ok(advice)) =
            (Glimpse::from_bytes(&glimpse), Advice::from_bytes(&advice))
        {
            assert!(glimpse.npcs.len() <= glimpse.entities.len());
            assert!(advice.plans.iter().all(|plan| plan.steps.len() <= MAX_STEPS));
            read += usize::from(advice.check(&glimpse).is_ok());
        }
    }
    assert!((100..19_000).contains(&read), "{read}");
}

#[test]
fn the_check_names_what_is_wrong_with_advice() {
    let (glimpse, nan) = (glimpse(), f32::NAN);
    assert_eq!(advice().check(&glimpse), Ok(()));
    let cases: [(Advice, &str); 13] = [
        (Step::follow(6, 1.0).into(), "not in the glimpse"),
        (Step::stay().target(usize::MAX).into(), "not in the glimpse"),
        (Step::keep_distance(0, 1.0).into(), "itself"),
        (Step::go_to(Vec2::new(nan, 0.0), 0.0).into(), "a place"),
        (Step::heading(Vec2::new(0.0, 1e30)).into(), "a heading"),
        (Step::follow(4, -1.0).into(), "a distance"),
        (Step::go_to(Vec2::ZERO, nan).into(), "a distance"),
        (Step::stay().pace(1.01).into(), "a pace"),
        (Step::stay().pace(nan).into(), "a pace"),
        (Step::stay().lasting(nan).into(), "seconds"),
        (Plan::from_iter([Step::stay(); MAX_STEPS + 1]).into(), "steps"),
        (Step::stay().remember([0; MAX_MEMORY_BYTES + 1]).into(), "memory"),
        (Advice::from_iter([Step::stay(); 5]), "more plans"),
    ];
    for (advice, cause) in cases {
        let travelled = Advice::from_bytes(&advice.to_bytes()).and_then(|it| it.check(&glimpse));
        assert_eq!(travelled, advice.check(&glimpse));
        assert!(travelled.unwrap_err().to_string().contains(cause), "{advice:?}");
    }
}

#[test]
fn the_generator_gives_the_published_values_of_splitmix64() {
    let mut random = Random::new(0);
    assert_eq!([(); 2].map(|()| random.next_u64()), [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
}
