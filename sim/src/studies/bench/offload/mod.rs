//! Whether offloading pays: the server's CPU and egress, with the same advice computed locally, on
//! the grid and wherever the server thinks best, beside thinking less often.

mod comparison;
mod instance;
mod job_stats;
mod quality;
mod rollouts;
mod scene;
mod tables;
mod tactics;

use anyhow::Result;

use self::comparison::{Comparison, Length};
use self::instance::{ROUND_TRIP, WORKERS};
use self::quality::Quality;
use self::rollouts::{DEFAULT_ROLLOUTS, Search};
use self::scene::{Placement, Scene, Workload};
use crate::game::Terrain;
use crate::studies::runner::{Estimate, Report, Run, Study, Trials};

pub(super) const STUDY: Study = Study {
    name: "offload",
    title: "The server's CPU and egress per NPC, with advice computed locally and on the grid",
    measure,
};

#[derive(Debug, Clone, Copy)]
struct Plan {
    /// In the field, in the hunt, and on each side of the battle.
    npcs: [usize; 3],
    length: Length,
    seeds: usize,
}

const FULL: Plan =
    Plan { npcs: [20_000, 4000, 10_000], length: Length { warm_up: 6, measured: 10 }, seeds: 4 };
const QUICK: Plan =
    Plan { npcs: [10_000, 2000, 5000], length: Length { warm_up: 1, measured: 2 }, seeds: 1 };

fn measure(run: &Run) -> Result<Report> {
    let Plan { npcs: [in_field, in_hunt, in_battle], length, seeds } = run.pick(FULL, QUICK);
    let map = run.data("maps/brc202d.map").map(|path| Terrain::load(&path)).transpose()?;
    let search = Search::run(run)?;

    let field = Scene { workload: Workload::Field, npcs: in_field };
    let [sparse_hunt, hunt] =
        [in_hunt / 4, in_hunt].map(|npcs| Scene { workload: Workload::Hunt, npcs });
    let [battle, default_battle] = [search.fewest, DEFAULT_ROLLOUTS]
        .map(|rollouts| Scene { workload: Workload::Battle { rollouts }, npcs: in_battle });
    let mut scenes =
        run.pick(vec![field, sparse_hunt, hunt, battle, default_battle], vec![field, hunt, battle]);
    scenes.dedup();
    let all_job_stats = run.sweep_on(1, scenes.clone(), seeds.min(3), |&scene, seed| {
        job_stats::take(scene, map.as_ref(), length, seed)
    })?;
    let comparisons = run.sweep_on(1, scenes, seeds, |&scene, seed| {
        Comparison::play(scene, map.as_ref(), length, seed)
    })?;

    let in_hunt = Quality::measure(run, hunt, map.as_ref())?;
    let in_battle = Quality::measure(run, Scene { npcs: in_battle / 10, ..default_battle }, None)?;

    let saving = |scene| cpu_ratio(comparisons.at(scene), Placement::Local, Placement::Grid);
    let over_seldom = |scene| cpu_ratio(comparisons.at(scene), Placement::Seldom, Placement::Grid);
    let over_best = comparisons.iter().map(|(_, trials)| auto_over_best(trials));
    let worst = over_best.max_by(|a, b| a.mean.total_cmp(&b.mean)).expect("there are scenes");
    let advised = comparisons.iter().flat_map(|(_, trials)| {
        Placement::ALL.map(|placement| {
            trials.mean(|comparison| comparison.cost(placement).advised_share).mean
        })
    });
    let report = Report::default()
        .table("Cost, by CPU time", tables::costs(&comparisons), tables::cost_panels())
        .table("What the NPCs got", tables::service(&comparisons), [])
        .table("How well they play", [&in_hunt, &in_battle].into_iter().flat_map(Quality::rows), [])
        .table("Where the grid breaks even", tables::verdicts(&comparisons), [])
        .table("The jobs, computed one by one", tables::jobs(&all_job_stats, length), [])
        .table("Rollouts against the set difficulty", search.rows(), [])
        .note(format!(
            "A server with workers has {WORKERS}, over QUIC with a round trip of {ROUND_TRIP:?}. \
             ×N is a battle with N rollouts."
        ))
        .figure("cpu_saving_field", saving(field))
        .figure("cpu_saving_hunt", saving(hunt))
        .figure("cpu_saving_battle", saving(battle))
        .figure("cpu_saving_over_seldom_hunt", over_seldom(hunt))
        .figure("cpu_saving_over_seldom_battle", over_seldom(battle))
        .figure("seldom_score_hunt", in_hunt.over_local(Some(Placement::Seldom)))
        .figure("seldom_score_battle", in_battle.over_local(Some(Placement::Seldom)))
        .figure("auto_over_best", worst)
        .figure("break_even_micros", comparisons.at(hunt).mean(Comparison::break_even_micros))
        .figure("fewest_rollouts", f64::from(search.fewest))
        .figure("least_advised_share", advised.fold(1.0, f64::min));
    tactics::measure(run, report)
}

fn cpu_ratio(trials: &Trials<Comparison>, above: Placement, below: Placement) -> Estimate {
    let cpu = |placement| trials.samples(|comparison| comparison.cost(placement).cpu());
    Estimate::ratio(&cpu(above), &cpu(below))
}

fn auto_over_best(trials: &Trials<Comparison>) -> Estimate {
    let grid_pays = cpu_ratio(trials, Placement::Local, Placement::Grid).mean > 1.0;
    cpu_ratio(trials, Placement::Auto, if grid_pays { Placement::Grid } else { Placement::Local })
}
