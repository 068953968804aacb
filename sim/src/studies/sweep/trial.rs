//! Everything that one point of a sweep has settled, and how to play it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use npcgrid::Server;

use super::scenes::{Readings, Scenario, Scene};
use crate::Random;
use crate::game::network::{Churn, Conditions, Outages, Volunteer};
use crate::game::scenario::Formation;
use crate::game::{Ages, Setup, Terrain, failed_jobs};

#[derive(Debug, Clone)]
pub(super) struct Trial {
    pub scenario: &'static Scenario,
    pub setup: Setup,
    pub length: Duration,
    /// In the scenario's own terms, which also has the default.
    pub size: Option<usize>,
    pub map: Option<Arc<Terrain>>,
    pub formation: Formation,
    pub skill: usize,
    pub rival_skill: usize,
    pub network: Network,
}

/// The workers. The slow ones are the first, and those that outages hit are the last.
#[derive(Debug, Clone)]
pub(super) struct Network {
    pub workers: usize,
    pub link: Conditions,
    pub outages: Outages,
    pub outage_share: f64,
    pub slowness: f64,
    pub slow_share: f64,
    pub churn_stay: Option<Duration>,
    pub churn_away: Duration,
}

impl Trial {
    /// The trial of a file that gives nothing but its scenario.
    pub fn usual(scenario: &'static Scenario) -> Result<Self> {
        let outages =
            Outages { length: Duration::ZERO, first_at: Duration::from_secs(10), every: None };
        let network = Network {
            workers: 8,
            link: Conditions::default(),
            outages,
            outage_share: 1.0,
            slowness: 1.0,
            slow_share: 1.0,
            churn_stay: None,
            churn_away: Duration::from_secs(5),
        };
        Ok(Self {
            scenario,
            setup: (scenario.setup)()?,
            length: Duration::from_secs(scenario.seconds),
            size: None,
            map: None,
            formation: Formation::Crossing,
            skill: 3,
            rival_skill: 3,
            network,
        })
    }

    /// A server whose workers are on the trial's network.
    pub fn server(&self, random: &mut Random) -> Result<Server> {
        self.setup.virtual_server(self.network.volunteers(self.length), random.fork())
    }

    /// Sets the scene without playing it, and returns the headings of what [`play`](Self::play) reads.
    pub fn dry_run(&self) -> Result<Vec<&'static str>> {
        let alone =
            Self { network: Network { workers: 0, ..self.network.clone() }, ..self.clone() };
        let scene = (self.scenario.start)(&alone, Random::new(0))?;
        Ok(readings(&*scene, &Ages::default()).into_iter().map(|(heading, _)| heading).collect())
    }

    /// Plays to the end, or until game time reaches `cut`.
    pub fn play(&self, seed: u64, cut: Duration) -> Result<Vec<f64>> {
        let (mut scene, mut ages) =
            ((self.scenario.start)(self, Random::new(seed))?, Ages::default());
        while scene.game().now() < self.length.min(cut) && !scene.is_over() {
            scene.step()?;
            ages.sample(scene.game());
        }
        Ok(readings(&*scene, &ages).into_iter().map(|(_, value)| value).collect())
    }
}

/// The scene's own readings, and then those of every scenario.
fn readings(scene: &dyn Scene, ages: &Ages) -> Readings {
    let game = scene.game();
    let (share, status) = (game.world().tally().advice_share(), game.server().status());
    let (answered, failed) = (status.jobs.worker + status.jobs.local, failed_jobs(&status.jobs));
    let rate = |count: u64| count as f64 / game.now().as_secs_f64();
    let mut readings = scene.readings();
    readings.extend([
        ("advice age (s)", ages.mean()),
        ("advice age p90 (s)", ages.quantile(0.9)),
        ("by workers (share)", share.worker),
        ("by server (share)", share.local),
        ("by fallback (share)", share.fallback),
        ("jobs (per s)", rate(answered + failed)),
        ("failed jobs (share)", failed as f64 / (answered + failed) as f64),
        ("sent (kB/s)", rate(status.bytes_sent) / 1e3),
        ("received (kB/s)", rate(status.bytes_received) / 1e3),
    ]);
    readings
}

impl Network {
    pub fn volunteers(&self, length: Duration) -> impl Iterator<Item = Volunteer> {
        let [slow, cut_off] = [self.slow_share, self.outage_share]
            .map(|share| (share * self.workers as f64).round() as usize);
        let away = self.churn_away;
        (0..self.workers).map(move |index| {
            let mut link = self.link.clone();
            if index + cut_off >= self.workers {
                link.outages.extend(self.outages.spans().take_while(|span| span.start < length));
            }
            Volunteer {
                slowness: if index < slow { self.slowness } else { 1.0 },
                // A vote takes two.
                trusted: self.workers == 1,
                churn: self.churn_stay.map_or(Churn::Never, |stay| Churn::Random { stay, away }),
                ..Volunteer::behind(link)
            }
        })
    }
}
