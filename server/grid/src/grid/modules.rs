//! The jobs of a game's own advisors: their queues, and what their replies and runs bring.
//!
//! A built-in job is placed at once or shed. A module's job may take a worker's thread for a second,
//! so it waits here until there is one free, or until the local budget can pay for it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::module::RunReply;
use npcgrid_protocol::module::{Module, Run, Trap};
use npcgrid_protocol::{Failure, JobId, Priority};

use super::placing::{DROPPABLE_WAIT, SPILL_WAIT};
use super::{Grid, MAX_OPEN_JOBS, OpenJob, OwnAnswer, Reported, Response};
use crate::ballot::Answer;
use crate::module_cost::ModuleCost;
use crate::{Hindrance, Placement, WorkerId};

/// How often jobs and uploads that wait are looked at again, when nothing else gives cause.
const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// A job stops waiting when it has only so many times its usual work left before its deadline,
/// and a margin for the way there and back.
const WORK_MARGIN: f64 = 1.5;
const LINK_MARGIN: Duration = Duration::from_millis(200);
/// How many jobs that are kept from the free workers may be passed over for a later one.
const MAX_PASSED_OVER: usize = 16;

/// What the grid keeps for one advisor, over all its versions.
#[derive(Debug, Default)]
pub(super) struct Queue {
    waiting: BTreeSet<(Reverse<Priority>, JobId)>,
    /// The work that has been placed for it, which is least for the advisor whose turn is next.
    served: Duration,
    pub cost: ModuleCost,
    /// What last kept one of its jobs from workers, and so holds up those behind it too.
    obstacle: Option<Hindrance>,
    /// Its jobs whose advice could still be revoked.
    vouched: BTreeSet<JobId>,
}

/// A [`Queue`] for each advisor's name.
#[derive(Debug, Default)]
pub(super) struct Queues {
    by_name: BTreeMap<String, Queue>,
    /// What the last queue to have its turn had been served. An idle one saves up no more than that.
    served: Duration,
}

impl Queues {
    pub fn of(&mut self, module: &Module) -> &mut Queue {
        self.by_name.entry(module.manifest.name.clone()).or_default()
    }

    /// Forgets a job that was accepted on workers' word. Returns its advisor's name, if it had one.
    pub fn withdraw_advice(&mut self, id: JobId) -> Option<&str> {
        self.by_name
            .iter_mut()
            .find_map(|(name, queue)| queue.vouched.remove(&id).then_some(&**name))
    }

    fn have_waiting(&self) -> bool {
        self.by_name.values().any(|queue| !queue.waiting.is_empty())
    }

    /// The next job of the least served queue, and that queue's place. `passed_over` says how many
    /// jobs at the head of each have been tried in vain.
    fn next(&self, passed_over: &[usize]) -> Option<(usize, JobId)> {
        let queues = self.by_name.values().zip(passed_over).enumerate();
        let heads = queues.filter_map(|(place, (queue, &passed))| {
            let &(_, id) = queue.waiting.iter().take(MAX_PASSED_OVER).nth(passed)?;
            Some((queue.served, place, id))
        });
        heads.min().map(|(_, place, id)| (place, id))
    }
}

impl Grid {
    /// A worker answered a module's job with these bytes. There are none if the stream broke.
    pub fn handle_run_reply(&mut self, now: Duration, worker: WorkerId, id: JobId, reply: &[u8]) {
        let response = match RunReply::decode(reply) {
            Ok(RunReply::Advice { advice, work }) => Response::Advice(advice.to_vec(), work),
            Ok(RunReply::Trapped(Trap::Stopped) | RunReply::Busy) | Err(_) => Response::Declined,
            Ok(RunReply::Trapped(trap)) => Response::Trapped(trap),
            Ok(RunReply::Miss) => {
                let module = self.jobs.get(&id).and_then(|open| open.job.module.as_ref());
                if let Some((module, state)) = module.zip(self.pool.worker_mut(worker)) {
                    state.uploads.lose(module.id);
                    self.review_uploads(worker);
                }
                Response::Declined
            }
        };
        self.handle_response(now, worker, id, response);
    }

    /// The server ran a module's job, which took this much `cpu` time.
    pub fn handle_run(&mut self, now: Duration, id: JobId, run: Run, cpu: Duration) {
        for budget in self.budgets() {
            budget.modules.finish(id, Some(cpu.as_nanos() as u64));
        }
        self.update(now, id, |grid, open| {
            let Some(module) = &open.job.module else { return };
            if open.own == OwnAnswer::Refereeing {
                grid.tallies.of(module).add_overhead(cpu.as_secs_f64());
            } else {
                grid.tallies.of(module).cpu_spent += cpu.as_secs_f64();
            }
            match run.advice {
                Ok(advice) => {
                    grid.queues.of(module).cost.learn_timed(run.work, cpu);
                    open.own = OwnAnswer::Known(open.ballot.enter(advice));
                }
                // Nobody is convicted, but what the referee cannot repeat is not kept either.
                Err(trap) => {
                    open.own = OwnAnswer::Unknowable;
                    open.is_challenged = true;
                    grid.fail(now, open, trap.into());
                }
            }
        });
        self.catch_up(now);
    }

    /// Counts a new job against its advisor's queue, and settles how long it may wait there.
    pub(super) fn accept_module_job(
        &mut self,
        now: Duration,
        open: &mut OpenJob,
        module: &Module,
    ) -> Result<(), Failure> {
        let queue = self.queues.of(module);
        open.obstacle = queue.obstacle.filter(|_| !queue.waiting.is_empty());
        open.work = queue.cost.usual();
        // The tally has this job already. Half of the grid's room is left for built-in jobs.
        if self.tallies.of(module).open_jobs > module.max_open_jobs
            || self.open_module_jobs >= MAX_OPEN_JOBS / 2
        {
            return Err(Failure::QueueFull);
        }
        if !self.may_run_locally() && self.pool.tickets_present() == 0 {
            return Err(Failure::Unplaced);
        }
        let needed = open.work.mul_f64(WORK_MARGIN) + LINK_MARGIN;
        let wait = open.job.deadline.saturating_sub(needed).max(RETRY_INTERVAL);
        open.last_start_at = open.deadline_at.min(now.saturating_add(wait));
        self.review_wait(now, open, module);
        Ok(())
    }

    /// Has a job wait in its queue for as long as it needs a place, and could still use one.
    pub(super) fn review_wait(&mut self, now: Duration, open: &mut OpenJob, module: &Module) {
        let needs_place = open.reported == Reported::Nothing
            && open.own == OwnAnswer::Unasked
            && !open.ballot.is_on_course();
        let is_fresh = open.ballot.replicas.is_empty();
        let ends_at = match open.job.droppable && is_fresh {
            true => open.last_start_at.min(open.submitted_at + DROPPABLE_WAIT),
            false => open.last_start_at,
        };
        open.waits_until = (needs_place && now < ends_at).then_some(ends_at);
        let (waiting, key) =
            (&mut self.queues.of(module).waiting, (Reverse(open.job.priority), open.job.id));
        if open.waits_until.is_some() {
            waiting.insert(key);
            return;
        }
        waiting.remove(&key);
        if needs_place && !open.ballot.has_a_chance() {
            let had_a_place = self.may_run_locally()
                || matches!(open.obstacle, Some(Hindrance::Overloaded | Hindrance::RefereeBudget));
            let failure = if had_a_place { Failure::Shed } else { Failure::Unplaced };
            self.fail(now, open, failure);
        }
    }

    /// Gives out what waits: audits first, then jobs, then modules themselves.
    pub(super) fn serve_modules(&mut self, now: Duration) {
        if self.modules_due_at.is_none_or(|at| at > now) {
            return;
        }
        self.delegate_audits(now);
        let mut passed_over = vec![0; self.queues.by_name.len()];
        while let Some((place, id)) = self.queues.next(&passed_over) {
            self.update(now, id, |grid, open| match grid.place_module_job(now, open) {
                Ok(()) => {}
                Err(Failure::Shed) => passed_over[place] = MAX_PASSED_OVER,
                Err(_) => passed_over[place] += 1,
            });
            self.start_computing(now);
        }
        self.upload(now);
        let is_waiting = self.queues.have_waiting()
            || !self.uploading.is_empty()
            || self.audits.modules.waiting().next().is_some();
        self.modules_due_at = is_waiting.then_some(now + RETRY_INTERVAL);
    }

    /// Fails with [`Failure::Shed`] if there is no room for this job or any like it.
    fn place_module_job(&mut self, now: Duration, open: &mut OpenJob) -> Result<(), Failure> {
        let job = Arc::clone(&open.job);
        let (Some(module), true) = (&job.module, now < open.last_start_at) else { return Ok(()) };
        open.work = self.queues.of(module).cost.usual();
        let is_free = self.may_run_locally() && self.local.modules.is_free(now);
        let shipped = if self.settings.placement == Placement::Local {
            Err(Failure::Shed)
        } else if is_free && !self.is_worth_shipping(open) {
            Err(Failure::Unplaced)
        } else if open.ballot.replicas.is_empty() {
            self.ship(now, open)
        } else {
            self.replace_replicas(now, open).then_some(()).ok_or(Failure::Unplaced)
        };
        if let Err(failure) = shipped {
            self.queues.of(module).obstacle = open.obstacle;
            // Workers that are only busy get a moment to come free.
            let may_come_free = failure == Failure::Shed
                && self.settings.placement == Placement::Auto
                && now < open.submitted_at + SPILL_WAIT;
            if !is_free || may_come_free {
                return Err(failure);
            }
            self.local.modules.push(&job, open.charge());
            open.own = OwnAnswer::Advising;
        }
        let floor = self.queues.served;
        let served = &mut self.queues.of(module).served;
        let before = floor.max(*served);
        *served = before + open.work;
        self.queues.served = before;
        Ok(())
    }

    /// Learns from the least work that the voters for `answer` report, which no one liar can raise.
    pub(super) fn credit_workers(&mut self, open: &OpenJob, answer: Answer) {
        let Some(module) = &open.job.module else { return };
        let work = open.ballot.voters_for(answer).map(|voter| voter.reported_work).min();
        let work = work.unwrap_or(0).min(module.manifest.limits.work);
        let queue = self.queues.of(module);
        queue.cost.learn(work);
        queue.vouched.insert(open.job.id);
        self.tallies.of(module).cpu_saved += queue.cost.time_for(work as f64).as_secs_f64();
    }

    fn may_run_locally(&self) -> bool {
        self.settings.placement != Placement::Grid && self.local.is_open()
    }
}
