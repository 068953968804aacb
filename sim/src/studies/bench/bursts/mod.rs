//! The worst tick after a burst of each kind of change, at a usual size and at ten times that.

mod stage;

use anyhow::Result;
use npcgrid::{Goal, Ground, Link, Map, Noise};

use self::stage::{Scene, Stage};
use crate::studies::runner::{Estimate, Panel, Report, Row, Run, Study, Trials, cross, quantile};

pub(super) const STUDY: Study = Study {
    name: "bursts",
    title: "The worst tick after a burst of changes, beside the usual tick",
    measure,
};

const SCALES: [usize; 2] = [1, 10];
const WARM_UP_TICKS: usize = 40;
const USUAL_TICKS: usize = 15;
/// Work that is spread over ticks has so many to show in.
const LATER_TICKS: usize = 15;
const WORST: &str = "worst tick (over usual)";

/// So many changes of one kind, all between two ticks.
#[derive(Debug, Clone, Copy)]
struct Burst {
    name: &'static str,
    scene: Scene,
    usual_count: usize,
    /// Makes the change of this number.
    change: fn(&mut Stage, usize) -> Result<()>,
}

impl PartialEq for Burst {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const fn burst(
    name: &'static str,
    scene: Scene,
    usual_count: usize,
    change: fn(&mut Stage, usize) -> Result<()>,
) -> Burst {
    Burst { name, scene, usual_count, change }
}

const BURSTS: [Burst; 16] = [
    burst("spawns", Scene::Routes, 300, |stage, _| stage.spawn_traveller()),
    burst("despawns", Scene::Routes, 300, |stage, npc| {
        stage.despawn(stage.npcs[npc]);
        Ok(())
    }),
    burst("teleports", Scene::Routes, 300, |stage, npc| {
        stage.positions[stage.npcs[npc] as usize] = Some(stage.any_point());
        Ok(())
    }),
    burst("goals", Scene::Routes, 300, |stage, npc| {
        let goal = Goal::Point(stage.any_point());
        stage.changes.goal(stage.npcs[npc], goal);
        Ok(())
    }),
    burst("layers", Scene::Routes, 300, |stage, npc| {
        stage.changes.layer(stage.npcs[npc], 1);
        Ok(())
    }),
    burst("speeds", Scene::Routes, 300, |stage, npc| {
        stage.changes.speed(stage.npcs[npc], 1.5);
        Ok(())
    }),
    burst("edited cells", Scene::Routes, 64, |stage, _| {
        let (cell, wall) =
            (stage.any_point().map(|at| at as i32), Map::from_fn(1, 1, |_, _| Ground::Blocked)?);
        Ok(stage.server.edit_terrain(0, cell, &wall)?)
    }),
    burst("links", Scene::Routes, 16, |stage, id| {
        let link = Link::new((0, stage.any_point()), (0, stage.any_point()));
        Ok(stage.server.set_link(id as u64, &link)?)
    }),
    burst("instances", Scene::Routes, 200, |stage, layer| stage.spawn_instance(layer as u16 + 1)),
    burst("deaths", Scene::Melee, 300, |stage, player| {
        stage.changes.health(stage.players[player], 0.0);
        Ok(())
    }),
    burst("log-outs", Scene::Melee, 300, |stage, player| {
        stage.despawn(stage.players[player]);
        Ok(())
    }),
    burst("wounds", Scene::Melee, 300, |stage, npc| {
        stage.changes.health(stage.npcs[npc], 0.4);
        stage.changes.attacked_by(stage.npcs[npc], stage.players[npc]);
        Ok(())
    }),
    burst("tags", Scene::Melee, 300, |stage, player| {
        stage.changes.tag(stage.players[player], stage.server.tag("marked")?, true);
        Ok(())
    }),
    burst("hiding", Scene::Melee, 300, |stage, player| {
        stage.changes.visibility(stage.players[player], 0.0);
        Ok(())
    }),
    burst("taunts", Scene::Melee, 300, |stage, npc| {
        stage.changes.force_target(stage.npcs[npc], stage.players[npc], 3.0);
        Ok(())
    }),
    burst("noises", Scene::Melee, 30, |stage, player| {
        let noise = Noise::new(stage.any_point(), 20.0).made_by(stage.players[player]);
        stage.changes.noise(noise);
        Ok(())
    }),
];

/// One trial, in milliseconds of the game thread's CPU time.
#[derive(Debug)]
struct Cost {
    usual: f64,
    /// The first of those after the burst includes the calls that made it.
    worst: f64,
}

fn measure(run: &Run) -> Result<Report> {
    let (seeds, shrink) = run.pick((3, 1), (1, 10));
    let sweep = run.sweep(cross(&BURSTS, &SCALES), seeds, |&(burst, scale), seed| {
        let mut stage = Stage::new(burst.scene, shrink, seed)?;
        stage.play(WARM_UP_TICKS, |_| Ok(()))?;
        let usual = quantile(&stage.play(USUAL_TICKS, |_| Ok(()))?, 0.5);
        let count = scale * burst.usual_count / shrink;
        let later =
            stage.play(LATER_TICKS, |it| (0..count).try_for_each(|n| (burst.change)(it, n)))?;
        Ok(Cost { usual, worst: quantile(&later, 1.0) })
    })?;

    let over_usual = |trials: &Trials<Cost>| trials.mean(|cost| cost.worst / cost.usual);
    let rows = sweep.iter().map(|&((burst, scale), ref trials)| {
        Row::of("change", burst.name)
            .and("size", format!("×{scale}").as_str())
            .and("count", scale * burst.usual_count / shrink)
            .and("usual tick (ms)", trials.mean(|cost| cost.usual))
            .and("worst tick (ms)", trials.mean(|cost| cost.worst))
            .and(WORST, over_usual(trials))
    });
    let panel = Panel::by_category("After a burst", "change", WORST).series("size");
    let at = |name, scale| {
        let burst = BURSTS.into_iter().find(|it| it.name == name).expect("it is listed");
        sweep.at((burst, scale))
    };
    let [few, many] = SCALES.map(|scale| at("instances", scale).samples(|it| it.worst - it.usual));
    Ok(Report::default()
        .table("Cost, by CPU time", rows, [panel])
        .figure("instances_growth", Estimate::ratio(&many, &few))
        .figure("edits_over_usual", over_usual(at("edited cells", 1)))
        .figure("deaths_over_usual", over_usual(at("deaths", 1)))
        .figure("log_outs_over_usual", over_usual(at("log-outs", 10))))
}
