//! The fault simulator: the production code keeps its invariants, and each checker can fail.

use std::time::Duration;

use npcgrid_grid::{ADVICE_LIFETIME, MAX_OPEN_JOBS};
use npcgrid_protocol::{Failure, Origin};
use npcgrid_sim::studies::faults::Event::{self, *};
use npcgrid_sim::studies::faults::{
    Conduct, Digest, Fault, Invariant, Path, Scenario, Trace, Verdict, check, play, simulate,
};
use strum::VariantArray;

use crate::program::{folder, printed, sim};

#[test]
fn three_hundred_seeds_try_everything_and_break_nothing() {
    let verdicts = Vec::from_iter((0..300).map(simulate));
    for verdict in &verdicts {
        assert!(verdict.violations.is_empty(), "{verdict}");
    }
    for &fault in Fault::VARIANTS {
        assert!(verdicts.iter().any(|it| it.coverage.of_fault(fault) > 0), "{fault:?}");
    }
    // The largest floods are too rare for so few seeds.
    for path in
        Path::VARIANTS.iter().copied().filter(|it| ![Path::GridFull, Path::WorkerFull].contains(it))
    {
        assert!(verdicts.iter().any(|it| it.coverage.of_path(path) > 0), "{path:?}");
    }
}

#[test]
fn a_seed_replays_as_a_trace_that_can_be_read() {
    let replay = |arguments| printed(sim(&folder("faults"), arguments));
    let text = replay("faults --seed 3");
    assert!(text.starts_with("Seed 3: ") && text.ends_with("Every invariant held.\n"));
    assert!(text.contains("job 1 is submitted") && !text.contains("is to move"));
    assert_eq!(text, replay("faults --seed 3"));
    assert!(replay("faults --seed 3 --orders").contains("is to move"));
}

/// Plants a fault in one sound run after another, as if the production code had behaved so, until
/// the checker of `invariant` names `cause`. Not every run gives a fault the chance to show.
#[track_caller]
fn assert_caught(invariant: Invariant, cause: &str, plant: impl Fn(&mut Scenario, &mut Trace)) {
    let names_it = |verdict: &Verdict| {
        verdict.violations.iter().any(|it| it.invariant == invariant && it.cause.contains(cause))
    };
    for seed in 0..300 {
        let mut scenario = Scenario::new(seed);
        let mut trace = play(&scenario);
        assert_eq!(check(&scenario, &trace, None).violations, []);
        plant(&mut scenario, &mut trace);
        let verdict = check(&scenario, &trace, None);
        if names_it(&verdict) {
            return assert!(verdict.to_string().ends_with(&format!("faults --seed {seed}")));
        }
    }
    panic!("{invariant:?} never said {cause:?}");
}

fn omit(trace: &mut Trace, is_omitted: impl Fn(&Event) -> bool) {
    trace.retain(|(_, event)| !is_omitted(event));
}

fn change(trace: &mut Trace, change: impl FnMut(&mut Event)) {
    trace.iter_mut().map(|(_, event)| event).for_each(change);
}

/// Adds an event after the first that `follower` has one for.
fn follow(trace: &mut Trace, follower: impl Fn(&Event) -> Option<Event>) {
    let mut steps = trace.iter().enumerate();
    if let Some((step, new)) = steps.find_map(|(step, (at, it))| Some((step, (*at, follower(it)?))))
    {
        trace.insert(step + 1, new);
    }
}

fn repeat(trace: &mut Trace, is_repeated: impl Fn(&Event) -> bool) {
    follow(trace, |event| is_repeated(event).then(|| event.clone()));
}

#[test]
fn a_job_that_ends_never_twice_or_late_is_caught() {
    let caught = |cause, plant: fn(&mut Trace)| {
        assert_caught(Invariant::OneEnding, cause, |_, trace| plant(trace));
    };
    caught("never ends", |trace| omit(trace, |it| matches!(it, Failed { .. })));
    caught("ends again", |trace| repeat(trace, |it| matches!(it, Accepted { .. })));
    caught("no advice to revoke", |trace| repeat(trace, |it| matches!(it, Revoked { .. })));
    caught("ends after", |trace| {
        let late =
            trace.iter_mut().filter(|it| matches!(it.1, Failed { failure: Failure::Late, .. }));
        late.for_each(|(at, _)| *at += Duration::from_nanos(1));
    });
}

#[test]
fn a_job_for_a_ticket_that_has_had_it_is_banned_or_has_not_passed_is_caught() {
    let caught = |cause, plant: fn(&mut Trace)| {
        assert_caught(Invariant::Dispatch, cause, |_, trace| plant(trace));
    };
    caught("has had job", |trace| repeat(trace, |it| matches!(it, Sent { job: ..1000, .. })));
    caught("is let in", |trace| omit(trace, |it| matches!(it, Pardoned { .. })));
    caught("keeps a worker", |trace| omit(trace, |it| matches!(it, Dismissed { .. })));
    caught("its exams", |trace| omit(trace, |it| matches!(it, Replied { job: u64::MAX, .. })));
}

#[test]
fn a_grid_that_ignores_whose_ticket_it_is_is_caught() {
    assert_caught(Invariant::Privacy, "goes to a player", |scenario, trace| {
        let mut anonymous = scenario.clone();
        anonymous.holders.iter_mut().for_each(|holder| holder.player = None);
        *trace = play(&anonymous);
    });
}

#[test]
fn a_grid_that_keeps_half_the_distance_from_players_is_caught() {
    assert_caught(Invariant::Privacy, "goes to a player", |scenario, trace| {
        let mut lax = scenario.clone();
        lax.player_distance /= 2.0;
        *trace = play(&lax);
    });
}

#[test]
fn a_grid_that_believes_the_first_reply_unasked_is_caught() {
    assert_caught(Invariant::Quorum, "is decided by", |scenario, trace| {
        let mut credulous = scenario.clone();
        credulous.believes_first = true;
        *trace = play(&credulous);
    });
}

#[test]
fn the_conviction_of_a_worker_that_only_declined_is_caught() {
    assert_caught(Invariant::Innocence, "has told no lie", |scenario, trace| {
        let honest = scenario.holders.iter().position(|it| it.conduct == Conduct::Honest);
        follow(trace, |event| match event {
            Replied { advice: None, .. } => Some(Convicted { ticket: honest? }),
            _ => None,
        });
    });
}

#[test]
fn advice_that_is_garbled_or_depends_on_its_worker_is_caught() {
    assert_caught(Invariant::Truth, "no quorum of liars", |_, trace| {
        change(trace, |event| {
            if let Accepted { advice, origin: Origin::Worker, .. } = event {
                advice.0 ^= 1;
            }
        });
    });
    assert_caught(Invariant::Truth, "otherwise", |_, trace| {
        change(trace, |event| {
            if let Replied { worker: 0, advice, .. } = event {
                *advice = Some(Digest(0));
            }
        });
    });
}

#[test]
fn a_ban_or_an_audit_that_revokes_nothing_is_caught() {
    assert_caught(Invariant::Revocation, "still rests on", |_, trace| {
        omit(trace, |it| matches!(it, Revoked { .. }));
    });
    assert_caught(Invariant::Revocation, "found it wrong", |_, trace| {
        omit(trace, |it| matches!(it, Revoked { .. } | Banned { .. } | Convicted { .. }));
    });
    assert_caught(Invariant::Revocation, "still rests on", |_, trace| {
        change(trace, |event| {
            if let Withdrawn { ticket } = *event {
                *event = Forgotten { ticket };
            }
        });
    });
}

#[test]
fn advice_that_outlasts_a_dispute_or_its_lifetime_is_caught() {
    for (invariant, cause, delay) in [
        (Invariant::Revocation, "no referee takes it", Duration::from_nanos(1)),
        (Invariant::Lifetime, "outlives", ADVICE_LIFETIME / 4),
    ] {
        assert_caught(invariant, cause, |_, trace| {
            let revocations = trace.iter_mut().filter(|it| matches!(it.1, Revoked { .. }));
            revocations.for_each(|(at, _)| *at += delay);
        });
    }
}

#[test]
fn a_liar_who_goes_free_once_their_ticket_is_revoked_is_caught() {
    assert_caught(Invariant::Conviction, "revoked ticket", |_, trace| {
        change(trace, |event| {
            if let Convicted { ticket } = *event {
                *event = Withdrawn { ticket };
            }
        });
    });
}

#[test]
fn an_engine_that_keeps_a_revoked_field_or_route_is_caught() {
    for cause in ["has field advice", "has a route"] {
        assert_caught(Invariant::Disuse, cause, |_, trace| {
            follow(trace, |event| match *event {
                Accepted { job, .. } => Some(Revoked { job }),
                _ => None,
            });
        });
    }
}

#[test]
fn an_engine_that_goes_back_to_older_advice_is_caught() {
    assert_caught(Invariant::Freshness, "goes from advice", |_, trace| {
        let mut first = None;
        change(trace, |event| {
            if let Ordered { npc: 0, glimpsed: Some(at), .. } = event {
                let first = *first.get_or_insert(*at);
                *at = if at.as_secs() >= 5 { first } else { *at };
            }
        });
    });
}

#[test]
fn a_grid_that_takes_twice_its_budgets_or_its_cap_is_caught() {
    let caught = |invariant, cause, double: fn(&mut Scenario)| {
        assert_caught(invariant, cause, |scenario, trace| {
            let mut lavish = scenario.clone();
            double(&mut lavish);
            *trace = play(&lavish);
        });
    };
    caught(Invariant::Budgets, "the local advisor", |it| it.local_budget *= 2.0);
    caught(Invariant::Egress, "over the cap", |it| it.egress_cap *= 2.0);
}

#[test]
fn a_referee_with_no_limit_is_caught() {
    assert_caught(Invariant::Budgets, "over all its budgets", |scenario, _| {
        scenario.referee_budget = 0.0;
    });
}

#[test]
fn a_queue_that_overflows_or_leaks_is_caught() {
    assert_caught(Invariant::Queues, "is left with a job", |_, trace| {
        omit(trace, |it| matches!(it, Cancelled { .. }));
    });
    for (cause, event) in [
        ("the grid holds", Holding { jobs: MAX_OPEN_JOBS + 1 }),
        ("is left with 1 jobs", Drained { jobs: 1, has_timer: false }),
    ] {
        assert_caught(Invariant::Queues, cause, |_, trace| follow(trace, |_| Some(event.clone())));
    }
    let overflows = |cause, event: fn(u64) -> Event| {
        assert_caught(Invariant::Queues, cause, |_, trace| {
            trace.splice(1..1, (0..2000).map(|job| (Duration::ZERO, event(job))));
        });
    };
    overflows("the advisor has no room", |job| Computing { job, estimate: 0, work: 0 });
    overflows("worker 0 has no room", |job| Sent { job, worker: 0, bytes: 0 });
}

#[test]
fn an_order_that_overshoots_or_is_no_number_is_caught() {
    for (cause, factor) in [("hits a wall", 3.0), ("is to move at", f64::NAN)] {
        assert_caught(Invariant::Orders, cause, |_, trace| {
            change(trace, |event| {
                if let Ordered { velocity, .. } = event {
                    velocity[0] *= factor;
                }
            });
        });
    }
}

#[test]
fn a_grid_or_an_engine_that_never_recovers_is_caught() {
    let caught = |cause, plant: fn(&mut Event)| {
        assert_caught(Invariant::Recovery, cause, |_, trace| change(trace, plant));
    };
    caught("no job gets advice", |event| {
        if let Accepted { job, .. } = *event {
            *event = Failed { job, failure: Failure::Shed };
        }
    });
    caught("still fails", |event| match *event {
        Accepted { job, .. } if job % 2 == 0 => *event = Failed { job, failure: Failure::Late },
        _ => {}
    });
    caught("no NPC ends with advice", |event| {
        if let Ordered { glimpsed, .. } = event {
            *glimpsed = glimpsed.filter(|at| at.as_secs() < 5);
        }
    });
}

#[test]
fn a_run_that_differs_from_its_twin_is_caught() {
    let scenario = Scenario::new(1);
    let (trace, mut twin) = (play(&scenario), play(&scenario));
    assert!(!check(&scenario, &trace, Some(&twin)).breaks(Invariant::Repetition));
    twin[100].0 += Duration::from_nanos(1);
    assert!(check(&scenario, &trace, Some(&twin)).breaks(Invariant::Repetition));
}

#[test]
fn a_run_that_cannot_go_on_is_caught() {
    assert_caught(Invariant::Survival, "egress_cap", |scenario, trace| {
        scenario.egress_cap = 0.0;
        *trace = play(scenario);
    });
}
