//! The scenarios that a sweep file can name, and what is measured in each.

use anyhow::Result;

use super::trial::Trial;
use crate::Random;
use crate::game::scenario::arena::{Arena, Navigator, Side, Skill, Strategy};
use crate::game::scenario::battle::{Battle, Deployment, Fallen, USUAL_DENSITY};
use crate::game::scenario::{Crowd, Fidelity, Hunt};
use crate::game::{Game, Setup};

/// Values under their headings. A file names a heading without its unit: `advice_age`.
pub(super) type Readings = Vec<(&'static str, f64)>;

/// Readings that are one count over another. A point's is the ratio of its trials' sums, so that a
/// trial whose divisor is 0 counts too.
pub(super) const RATIOS: [(&str, [&str; 2]); 1] =
    [("kill ratio", ["players killed", "npcs killed"])];

/// A scenario in play.
pub(super) trait Scene {
    fn game(&self) -> &Game;

    fn step(&mut self) -> Result<()>;

    fn is_over(&self) -> bool {
        false
    }

    /// What only this scenario measures. The headings are the same at any time.
    fn readings(&self) -> Readings;
}

#[derive(Debug)]
pub(super) struct Scenario {
    pub name: &'static str,
    /// Its keys, beside those that all scenarios have.
    pub keys: &'static [&'static str],
    /// The default length of a trial.
    pub seconds: u64,
    /// What the table shows by default. The first two are plotted.
    pub measures: [&'static str; 5],
    pub setup: fn() -> Result<Setup>,
    pub start: fn(&Trial, Random) -> Result<Box<dyn Scene>>,
}

pub(super) const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "hunt",
        keys: &["npcs", "map"],
        seconds: 60,
        measures: ["catches", "advice_age", "by_workers", "by_fallback", "wall_violations"],
        setup: Hunt::setup,
        start: |trial, mut random| {
            let wolves = trial.size.unwrap_or(200);
            let map = trial.map.as_deref().cloned();
            let terrain = map.unwrap_or_else(|| Hunt::dungeon_for(wolves, &mut random));
            let server = trial.server(&mut random)?;
            Ok(Box::new(Hunt::new(server, &trial.setup, terrain, wolves, random)?))
        },
    },
    Scenario {
        name: "fidelity",
        keys: &["sources"],
        seconds: 120,
        measures: ["error_p90", "advice_age", "error_median", "by_workers", "by_fallback"],
        setup: Fidelity::setup,
        start: |trial, mut random| {
            let (server, sources) = (trial.server(&mut random)?, trial.size.unwrap_or(300));
            Ok(Box::new(Fidelity::new(server, &trial.setup, sources, random)?))
        },
    },
    Scenario {
        name: "crowd",
        keys: &["npcs", "formation"],
        seconds: 600,
        measures: ["overlap", "length", "there", "advice_age", "by_workers"],
        setup: Crowd::setup,
        start: |trial, mut random| {
            let (server, formation) = (trial.server(&mut random)?, trial.formation);
            let wolves = trial.size.unwrap_or(formation.usual_wolves());
            Ok(Box::new(Crowd::new(server, &trial.setup, formation, wolves, random)?))
        },
    },
    Scenario {
        name: "arena",
        keys: &["scale", "strategy", "skill", "rival_skill"],
        seconds: 600,
        measures: ["score_difference", "advice_age", "mean_score", "by_workers", "by_fallback"],
        setup: || Strategy::SelfAware.setup(),
        start: |trial, mut random| {
            let sides = [
                Side { navigator: Navigator::Steered, skill: Skill::level(trial.skill)? },
                Side { navigator: Navigator::Standard, skill: Skill::level(trial.rival_skill)? },
            ];
            let (server, scale) = (trial.server(&mut random)?, trial.size.unwrap_or(1));
            Ok(Box::new(Arena::new(server, &trial.setup, sides, scale, random)?))
        },
    },
    Scenario {
        name: "battle",
        keys: &["npcs"],
        seconds: 120,
        measures: ["kill_ratio", "players_killed", "npcs_killed", "by_workers", "by_fallback"],
        setup: Battle::setup,
        start: |trial, mut random| {
            let deployment =
                Deployment::battle(trial.size.unwrap_or(500), USUAL_DENSITY, &mut random);
            Ok(Box::new(Battle::new(trial.server(&mut random)?, &trial.setup, deployment, random)?))
        },
    },
];

impl Scene for Hunt {
    fn game(&self) -> &Game {
        &self.game
    }

    fn step(&mut self) -> Result<()> {
        self.step().map(drop)
    }

    fn readings(&self) -> Readings {
        let (tally, minutes) = (self.game.world().tally(), self.game.now().as_secs_f64() / 60.0);
        vec![
            ("catches (per minute)", self.catches() as f64 / minutes),
            ("reached (share)", self.reached() as f64 / self.wolves().count() as f64),
            ("overlap (share)", tally.overlap_share()),
            ("wall violations", tally.wall_violations as f64),
        ]
    }
}

impl Scene for Battle {
    fn game(&self) -> &Game {
        &self.game
    }

    fn step(&mut self) -> Result<()> {
        self.step().map(drop)
    }

    fn readings(&self) -> Readings {
        let Fallen { npcs, players } = self.fallen();
        let ratio = if npcs > 0 { players as f64 / npcs as f64 } else { f64::NAN };
        vec![
            ("kill ratio", ratio),
            ("players killed", players as f64),
            ("npcs killed", npcs as f64),
        ]
    }
}

impl Scene for Fidelity {
    fn game(&self) -> &Game {
        &self.game
    }

    fn step(&mut self) -> Result<()> {
        self.step()
    }

    fn readings(&self) -> Readings {
        vec![
            ("error median (degrees)", self.error_degrees(0.5)),
            ("error p90 (degrees)", self.error_degrees(0.9)),
            ("error p99 (degrees)", self.error_degrees(0.99)),
            ("still (share)", self.still_share()),
        ]
    }
}

impl Scene for Crowd {
    fn game(&self) -> &Game {
        &self.game
    }

    fn step(&mut self) -> Result<()> {
        self.step()
    }

    fn is_over(&self) -> bool {
        self.is_over()
    }

    fn readings(&self) -> Readings {
        vec![
            ("overlap (share)", self.game.world().tally().overlap_share()),
            ("worst second (share)", self.worst_second_share()),
            ("there (share)", self.there_share()),
            ("length (s)", self.game.now().as_secs_f64()),
        ]
    }
}

impl Scene for Arena {
    fn game(&self) -> &Game {
        &self.game
    }

    fn step(&mut self) -> Result<()> {
        self.step()
    }

    fn readings(&self) -> Readings {
        let (kills, bots) = (self.kills(), self.bots().len() as f64);
        let [steered, standard] = kills.by_side.map(f64::from);
        vec![
            ("score difference", (steered - standard) / (bots / 2.0)),
            ("mean score", (steered + standard) / bots),
            ("melee kills (share)", f64::from(kills.melee) / (steered + standard)),
        ]
    }
}
