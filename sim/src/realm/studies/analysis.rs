//! How right `analyze` is, in realms whose truth is known.

use anyhow::{Context, Result};

use crate::realm::analysis::{Accuracy, Balance, Findings, MOODS};
use crate::realm::log::{Folder, Logs};
use crate::realm::truth::Truth;
use crate::realm::{Config, Peers, Shard};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study};

/// `experiment analysis`.
pub const STUDY: Study = Study {
    name: "analysis",
    title: "What the analysis of a realm's logs finds, against the truth that they hide",
    measure,
};

/// The usual realm, with something changed.
#[derive(Debug, Clone, Copy, PartialEq)]
struct World {
    name: &'static str,
    change: &'static str,
    /// The weapon that the change makes too strong.
    planted: Option<&'static str>,
}

const BALANCED: World = World { name: "even", change: "", planted: None };
const DOUBLED: World =
    World { name: "+100%", change: "weapons.axe.damage = 38", planted: Some("axe") };
const OTHERS: [World; 9] = [
    World { name: "+45%", change: "weapons.sword.damage = 16", planted: Some("sword") },
    World { name: "+18%", change: "weapons.sword.damage = 13", planted: Some("sword") },
    World { name: "range", change: "weapons.spear.range = 8", planted: Some("spear") },
    World { name: "Markov", change: "reasoners = { greedy = 0, plan = 0 }", planted: None },
    World { name: "plans", change: "reasoners = { greedy = 0, markov = 0 }", planted: None },
    World { name: "sparse", change: "world.across = 10", planted: None },
    World { name: "vast", change: "world.across = 16", planted: None },
    World {
        name: "achievers",
        change: "reasoners.greedy = 0\ntypes = { socializer = 0, killer = 0, explorer = 0 }",
        planted: None,
    },
    World {
        name: "explorers",
        change: "reasoners.greedy = 0\ntypes = { achiever = 0, socializer = 0, killer = 0 }",
        planted: None,
    },
];

#[derive(Debug)]
struct Outcome {
    accuracy: Accuracy,
    /// Of the planted weapon.
    edge: f64,
    is_found: bool,
    /// Other weapons that were flagged either way.
    false_alarms: usize,
}

fn measure(run: &Run) -> Result<Report> {
    let (others, seeds) = run.pick((&OTHERS[..], 10), (&[], 2));
    let sweep = run.sweep([&[BALANCED, DOUBLED], others].concat(), seeds, trial)?;
    let worlds = sweep.iter().map(|(world, trials)| {
        let found = |it: &Outcome| world.planted.map_or(f64::NAN, |_| it.is_found.into());
        Row::of("world", world.name)
            .and("types named (share)", trials.mean(|it| it.accuracy.types_named))
            .and(
                "worst seed (share)",
                Estimate::from(trials.iter().map(|it| it.accuracy.types_named).fold(1.0, f64::min)),
            )
            .and("planted weapon's edge", trials.mean(|it| it.edge))
            .and("found (share of runs)", trials.mean(found))
            .and(
                "false alarms (in all runs)",
                trials.iter().map(|it| it.false_alarms).sum::<usize>(),
            )
    });
    let panels =
        [("Player types", "types named (share)"), ("Planted weapons", "found (share of runs)")]
            .map(|(title, y)| Panel::by_category(title, "world", y));

    let balanced = sweep.at(BALANCED);
    let moods = MOODS.into_iter().enumerate().map(|(mood, name)| {
        Row::of("mood", name)
            .and("truly so (share)", balanced.mean(|it| it.accuracy.moods[mood].prevalence))
            .and("precision", balanced.mean(|it| it.accuracy.moods[mood].precision))
            .and("recall", balanced.mean(|it| it.accuracy.moods[mood].recall))
            .and(
                "area under ROC curve",
                balanced.mean(|it| it.accuracy.moods[mood].area_under_curve),
            )
    });
    Ok(Report::default()
        .table("Types and weapons", worlds, panels)
        .table("Moods, in the even world", moods, [])
        .note(
            "A percentage is one weapon's extra damage, and `range` a spear that reaches 8 cells.",
        )
        .note("In `Markov` and `plans` all players have that reasoner, and in the last two that type.")
.note("`sparse` has 100 subworlds and `vast` has 256, in place of 9.")
        .figure("types_named", balanced.mean(|it| it.accuracy.types_named))
        .figure("planted_found", sweep.at(DOUBLED).mean(|it| it.is_found.into()))
        .figure("false_alarms_when_balanced", balanced.mean(|it| it.false_alarms as f64))
        .figure("boredom_auc", balanced.mean(|it| it.accuracy.moods[0].area_under_curve))
        .figure("frustration_auc", balanced.mean(|it| it.accuracy.moods[1].area_under_curve)))
}

/// The analysis is given the logs on disk, as a user would give them.
fn trial(world: &World, seed: u64) -> Result<Outcome> {
    let config = Config::parse(&format!("version = 1\nlog.formats = 'paper'\n{}", world.change))?
        .with_seed(seed);
    let (scratch, mut peers) =
        (tempfile::tempdir().context("cannot make a folder for the logs")?, Peers::alone());
    let folder = Folder::prepare(scratch.path())?;
    let mut shard = Shard::new(&config, &mut peers, 1, Some(folder.clone()))?;
    while shard.second() < config.seconds() {
        shard.play(false)?;
    }
    shard.finish()?;

    let logs = Logs::open(&[scratch.path().to_owned()], None)?;
    let run = logs.header.run.clone();
    let findings = Findings::new(logs, None)?;
    let [over, under] =
        [Balance::Overpowered, Balance::Underpowered].map(|it| findings.weapons(it));
    let is_found = world.planted.is_some_and(|weapon| over.contains(&weapon));
    Ok(Outcome {
        accuracy: findings.accuracy(&Truth::load(&folder.truth(), &run)?),
        edge: world.planted.and_then(|weapon| findings.edge(weapon)).map_or(f64::NAN, |it| it.mean),
        is_found,
        false_alarms: over.len() + under.len() - usize::from(is_found),
    })
}
