//! The cheaters' scenario, against what counting says.

use std::time::Duration;

use npcgrid_sim::game::scenario::{Cheat, CheatStats, CheatTrial, Defence, Load};

fn trial(defence: Defence, cheat: Cheat, seconds: u64) -> CheatStats {
    let stats = CheatTrial { defence, cheat, share: 0.3, load: Load::Light }.run(
        Duration::from_secs(seconds),
        None,
        7,
    );
    let stats = stats.unwrap();
    assert_eq!(stats.failed + stats.accepted[0] + stats.accepted[1], 1000 * seconds);
    assert_eq!(stats.honest_banned, 0);
    stats
}

fn wrong(stats: &CheatStats) -> u64 {
    stats.wrong.iter().sum()
}

fn choose(from: u32, count: u32) -> f64 {
    (0..count).map(|taken| f64::from(from - taken) / f64::from(taken + 1)).product()
}

#[test]
fn plain_plurality_accepts_a_lie_whenever_colluders_draw_most_replicas() {
    for (replicas, cheat) in [(3, Cheat::Colluding), (3, Cheat::InMajority), (5, Cheat::Colluding)]
    {
        let draws = |cheating| choose(60, cheating) * choose(140, replicas - cheating);
        let expected =
            (replicas / 2 + 1..=replicas).map(draws).sum::<f64>() / choose(200, replicas);
        let stats = trial(Defence::Plurality(replicas as u8), cheat, 20);
        assert!((wrong(&stats) as f64 / 20_000.0 - expected).abs() < 0.01, "{expected} {stats:?}");
        assert_eq!(stats.cheaters_banned, 0);
    }
}

#[test]
fn the_default_bans_every_lone_liar_and_believes_none() {
    let stats = trial(Defence::Default, Cheat::Alone, 20);
    assert_eq!((wrong(&stats), stats.cheaters_banned), (0, 60));
}

#[test]
fn audits_alone_catch_those_who_lie_only_in_a_majority() {
    let stats = trial(Defence::Default, Cheat::InMajority, 60);
    assert!(stats.cheaters_banned > 40 && (100..30 * 60).contains(&wrong(&stats)), "{stats:?}");
}

#[test]
fn sleepers_are_honest_for_a_minute() {
    assert_eq!(trial(Defence::Default, Cheat::Sleeping, 55).cheaters_banned, 0);
    assert_eq!(trial(Defence::Default, Cheat::Sleeping, 75).cheaters_banned, 60);
}

#[test]
fn banned_guests_come_back_and_decide_nothing_on_probation() {
    let stats = trial(Defence::OpenJoining, Cheat::Colluding, 10);
    assert!(
        stats.cheaters_banned > 2 * stats.cheaters && wrong(&stats) + stats.failed == 0,
        "{stats:?}"
    );
}

/// Three minutes of 100 ms jobs, 200 a second, and how many of them got advice.
fn heavy_trial(defence: Defence) -> (CheatStats, f64) {
    let load = Load::Heavy { interval: Duration::from_millis(5) };
    let trial = CheatTrial { defence, cheat: Cheat::InMajority, share: 0.3, load };
    let stats = trial.run(Duration::from_secs(180), None, 7).unwrap();
    let accepted = stats.accepted[0] + stats.accepted[1];
    assert_eq!((stats.failed + accepted, stats.honest_banned), (36_000, 0));
    assert!(stats.cheaters_banned > 5 && (1..16 * 60).contains(&wrong(&stats)), "{stats:?}");
    (stats, accepted as f64)
}

#[test]
fn a_referee_that_cannot_keep_up_with_heavy_jobs_takes_fewer_and_audits_as_many_of_those() {
    let (stats, accepted) = heavy_trial(Defence::Default);
    assert!(accepted < 9000.0 && stats.audited as f64 > 0.015 * accepted, "{stats:?}");
}

#[test]
fn a_trusted_referee_lets_most_heavy_jobs_be_taken() {
    let (stats, accepted) = heavy_trial(Defence::TrustedReferee);
    assert!(accepted > 18_000.0 && stats.audited as f64 > 0.015 * accepted, "{stats:?}");
}
