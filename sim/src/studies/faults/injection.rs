//! The faults: what links, workers, the operator and the game do to the grid, until they stop.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use npcgrid_grid::{ADVICE_LIFETIME, MAX_OPEN_JOBS, PROBATION, Path};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{Job, JobId, Priority};

use super::answers::{ECHO, garbage, plausible};
use super::network::{Machine, Network};
use super::trace::is_exam;
use super::{Conduct, Event, Fault, worker};
use crate::Random;

const HEALED_ROUND_TRIP: Duration = Duration::from_millis(20);
/// Far above any id that the engine will give out.
const FIRST_FLOOD_JOB: u64 = 1_000_000;
/// Time for a starved scenario's budget and cap to pay off what the faults cost.
const REST: Duration = Duration::from_secs(300);

impl Network<'_> {
    /// Whether a fault happens now. If so, the trace says so.
    pub fn strikes(&mut self, fault: Fault, machine: Option<usize>) -> bool {
        let strikes = !self.is_healed && self.random.chance(self.scenario.rate(fault));
        if strikes {
            self.record_fault(fault, machine);
        }
        strikes
    }

    fn record_fault(&mut self, fault: Fault, machine: Option<usize>) {
        let connection = machine.and_then(|machine| self.machines[machine].connection.as_ref());
        self.record(Event::Injected { fault, worker: connection.map(|it| it.number) });
    }

    pub fn span(&mut self, seconds: Range<f64>) -> Duration {
        Duration::from_secs_f64(self.random.between(seconds))
    }

    pub fn round_trip(&self, machine: usize) -> Duration {
        let usual = self.scenario.holders[self.machines[machine].ticket].round_trip;
        if self.is_healed { HEALED_ROUND_TRIP } else { usual }
    }

    /// How long a message takes when nothing goes wrong.
    pub fn one_way(&mut self, machine: usize) -> Duration {
        self.round_trip(machine).mul_f64(self.random.between(0.3..0.7))
    }

    /// When a message that leaves at `start` arrives, if it does. Any may overtake another.
    pub fn carry(&mut self, machine: usize, start: Duration) -> Option<Duration> {
        let cut_until = self.machines[machine].cut_until;
        if (start < cut_until && self.random.chance(0.5))
            || self.strikes(Fault::Loss, Some(machine))
        {
            return None;
        }
        let way = self.one_way(machine);
        let delay = self.strikes(Fault::Delay, Some(machine)).then(|| self.span(0.0..2.0));
        Some(start.max(cut_until) + way + delay.unwrap_or_default())
    }

    /// What the worker in `machine` says to a job, knowing the `truth`.
    pub fn answer(&mut self, machine: usize, job: &Job, truth: Vec<u8>) -> Vec<u8> {
        // Colluders need no word between them: the job decides whether they lie, and how.
        let mut shared = Random::new(self.scenario.seed ^ job.id.0);
        let lie = match self.scenario.holders[self.machines[machine].ticket].conduct {
            Conduct::FaultyBuild => Fault::FaultyBuild,
            _ if self.is_healed || is_exam(job.id.0) => return truth,
            Conduct::Lying(Fault::Collusion, share) if shared.chance(share) => Fault::Collusion,
            Conduct::Lying(Fault::Collusion, _) | Conduct::Honest => return truth,
            Conduct::Lying(lie, share) if self.random.chance(share) => lie,
            Conduct::Lying(..) => return truth,
        };
        self.record_fault(lie, Some(machine));
        match lie {
            Fault::Garbage => garbage(&truth, &mut self.random),
            Fault::Collusion => plausible(job.kind, truth, &mut shared),
            _ => plausible(job.kind, truth, &mut self.random),
        }
    }

    /// The faults of one tick.
    pub fn inject_faults(&mut self) -> Result<()> {
        (0..self.machines.len()).try_for_each(|machine| self.inject_at(machine))?;
        if self.strikes(Fault::Partition, None) {
            let (end, share) = (self.now + self.span(0.2..4.0), *self.random.pick(&[0.5, 1.0]));
            let cut = self.machines.iter_mut().filter(|_| self.random.chance(share));
            cut.for_each(|machine| machine.cut_until = end);
        }
        self.operate()?;
        if self.strikes(Fault::Flood, None) {
            self.flood()?;
        }
        if self.strikes(Fault::Pause, None) {
            let pause =
                *self.random.pick(&[PROBATION / 30, PROBATION / 3, PROBATION, ADVICE_LIFETIME]);
            self.pass(pause)?;
        }
        Ok(())
    }

    fn inject_at(&mut self, machine: usize) -> Result<()> {
        let Some(worker) = self.machines[machine].connection.as_ref().map(|it| it.id) else {
            return if self.now >= self.machines[machine].away_until {
                self.join(machine)
            } else {
                Ok(())
            };
        };
        if self.strikes(Fault::Silence, Some(machine)) {
            self.machines[machine].silent_until = self.now + self.span(0.2..3.0);
        }
        if self.strikes(Fault::Throttle, Some(machine)) {
            let bytes_per_second = *self.random.pick(&[0, 2000, 50_000]);
            let path = Path { bytes_per_second, round_trip: self.round_trip(machine) };
            self.grid.handle_path(self.now, worker, path);
        }
        if self.strikes(Fault::Churn, Some(machine)) {
            self.machines[machine].away_until = self.now + self.span(0.0..2.0);
            self.leave(machine)
        } else if self.strikes(Fault::Finish, Some(machine)) {
            self.handle_at_worker(worker, worker::Event::Finish)
        } else if self.strikes(Fault::Reconnect, Some(machine)) {
            self.join(machine)
        } else {
            Ok(())
        }
    }

    fn operate(&mut self) -> Result<()> {
        let any = self.random.below(self.tickets.len());
        let ticket = self.last_withdrawn.filter(|_| self.random.chance(0.5)).unwrap_or(any);
        let id = self.tickets[ticket];
        let event = if self.forgotten.contains(&ticket) {
            return Ok(());
        } else if self.banned.contains(&ticket) && self.strikes(Fault::Pardon, None) {
            self.pardon(ticket);
            return Ok(());
        } else if self.strikes(Fault::Ban, None) {
            self.banned.push(ticket);
            self.grid.set_banned(id, true);
            Event::Banned { ticket }
        } else if ticket >= 2 && self.strikes(Fault::Withdrawal, None) {
            self.last_withdrawn = Some(ticket);
            self.grid.end_ticket(id, Dismissal::Revoked);
            Event::Withdrawn { ticket }
        } else if ticket >= 2 && self.strikes(Fault::Forgetting, None) {
            self.forgotten.push(ticket);
            self.grid.remove_ticket(id, Dismissal::Revoked);
            Event::Forgotten { ticket }
        } else {
            return Ok(());
        };
        self.obey()?;
        self.record(event);
        // The operator's thread wakes the driver, but other calls may get in first.
        if self.random.chance(0.5) {
            self.grid.handle_timeout(self.now);
        }
        self.obey()
    }

    fn pardon(&mut self, ticket: usize) {
        self.banned.retain(|&other| other != ticket);
        self.grid.set_banned(self.tickets[ticket], false);
        self.record(Event::Pardoned { ticket });
    }

    /// Jobs that are not the engine's, since a small world would never fill a queue.
    fn flood(&mut self) -> Result<()> {
        let count = match self.random.below(200) {
            0 => MAX_OPEN_JOBS + 1000,
            1..10 => 1200,
            _ => 40,
        };
        let work = if count > MAX_OPEN_JOBS { 1000 } else { *self.random.pick(&[1000, 50_000]) };
        for _ in 0..count {
            self.flood_jobs += 1;
            let is_unreadable = self.flood_jobs.is_multiple_of(40);
            self.submit(Arc::new(Job {
                id: JobId(FIRST_FLOOD_JOB + self.flood_jobs),
                kind: ECHO,
                glimpse: Vec::from_iter(Some(self.flood_jobs as u8).filter(|_| !is_unreadable)),
                priority: [Priority::Background, Priority::Watched][self.flood_jobs as usize % 2],
                deadline: self.scenario.deadline,
                work,
                droppable: self.flood_jobs.is_multiple_of(3),
                ..Job::default()
            }))?;
        }
        self.record(Event::Holding { jobs: self.grid.open_jobs() });
        Ok(())
    }

    /// Mends the links, lifts the bans and reforms the liars. Connections that work stay as they
    /// are, with whatever the grid has come to think of them.
    pub fn heal(&mut self) -> Result<()> {
        self.is_healed = true;
        for machine in 0..self.machines.len() {
            let Machine { connection, cut_until, silent_until, .. } = &mut self.machines[machine];
            (*cut_until, *silent_until) = (Duration::ZERO, Duration::ZERO);
            match connection {
                Some(connection) if connection.is_working(self.now) => {
                    let path = Path { bytes_per_second: u64::MAX, round_trip: HEALED_ROUND_TRIP };
                    self.grid.handle_path(self.now, connection.id, path);
                }
                _ => self.leave(machine)?,
            }
        }
        self.welcome_back()?;
        if self.scenario.is_starved() {
            // The cap may pay for the exams of only one worker at a time.
            for _ in 0..self.machines.len() {
                self.pass(REST)?;
                self.welcome_back()?;
            }
            self.pass(REST)?;
        }
        self.record(Event::Healed);
        Ok(())
    }

    /// Brings back whoever is missing, but for faulty builds. A lie that was on its way can still
    /// convict after the faults have stopped.
    pub fn welcome_back(&mut self) -> Result<()> {
        while let Some(&ticket) = self.banned.last() {
            self.pardon(ticket);
        }
        for machine in 0..self.machines.len() {
            let Machine { ticket, connection, .. } = &self.machines[machine];
            let is_sound = self.scenario.holders[*ticket].conduct != Conduct::FaultyBuild;
            if is_sound && connection.is_none() {
                self.join(machine)?;
            }
        }
        Ok(())
    }
}
