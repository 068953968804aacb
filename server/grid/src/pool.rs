//! Tickets, the workers that joined with them, and the random draw among them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::JobKind;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::module::ModuleId;
use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

use crate::admission::Connections;
use crate::worker::Worker;
use crate::{TicketId, WorkerId, WorkerState, WorkerStatus};

/// The most workers that may be connected with one ticket.
const MAX_WORKERS_PER_TICKET: usize = 64;
/// The most tickets tried in one draw, so that a large, saturated grid is still cheap to ask.
const MAX_TRIES: usize = 64;

/// The most banned tickets in a status.
pub const MAX_LISTED_BANS: usize = 256;
/// How long a guest's replies are checked against others' before they count.
pub const PROBATION: Duration = Duration::from_secs(60);

/// What a ticket's replies count for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Nothing yet.
    Probation,
    /// One vote.
    Ordinary,
    /// Enough alone.
    Trusted,
}

#[derive(Debug)]
struct Ticket {
    name: String,
    standing: Standing,
    player: Option<u64>,
    /// Its key in [`WorkerPool::banned`].
    ban: Option<u64>,
    has_ended: bool,
    workers: Vec<WorkerId>,
}

/// A worker that a draw came up with.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub worker: WorkerId,
    pub ticket: TicketId,
    pub standing: Standing,
    pub silent: bool,
}

#[derive(Debug)]
pub(crate) struct WorkerPool {
    pub connections: Connections,
    tickets: FxHashMap<TicketId, Ticket>,
    /// In the order of their bans.
    banned: BTreeMap<u64, TicketId>,
    workers: FxHashMap<WorkerId, Worker>,
    /// The tickets that have a worker and a vote, in the order that the last draw left them in.
    present: Vec<TicketId>,
    /// The trusted ones among them, with the last to referee at the back.
    trusted: VecDeque<TicketId>,
    /// Those on probation, oldest first, each with the time of the first job since it came.
    /// They are kept apart so that no flood of them can crowd the others out of a draw.
    probationers: VecDeque<(TicketId, Option<Duration>)>,
    /// How many workers each player has, of those whose tickets name one.
    players: BTreeMap<u64, usize>,
    have_players_changed: bool,
    invitations: u64,
    joins: u64,
    random: ChaCha12Rng,
    /// The random number that picked among each ticket's workers in the last draw.
    turn: u32,
}

impl WorkerPool {
    pub fn new(seed: u64) -> Self {
        Self {
            connections: Connections::default(),
            tickets: FxHashMap::default(),
            banned: BTreeMap::new(),
            workers: FxHashMap::default(),
            present: Vec::new(),
            trusted: VecDeque::new(),
            probationers: VecDeque::new(),
            players: BTreeMap::new(),
            have_players_changed: false,
            invitations: 0,
            joins: 0,
            random: ChaCha12Rng::seed_from_u64(seed),
            turn: 0,
        }
    }

    pub fn add_ticket(&mut self, name: &str, standing: Standing) -> TicketId {
        self.invitations += 1;
        let (id, name) = (TicketId(self.invitations), name.to_owned());
        let (player, ban, has_ended, workers) = Default::default();
        self.tickets.insert(id, Ticket { name, standing, player, ban, has_ended, workers });
        id
    }

    /// It holds for the workers that join from now on.
    pub fn set_player(&mut self, id: TicketId, player: Option<u64>) {
        self.tickets.entry(id).and_modify(|ticket| ticket.player = player);
    }

    pub fn end_ticket(&mut self, id: TicketId) {
        self.tickets.entry(id).and_modify(|ticket| ticket.has_ended = true);
    }

    /// Forgets a ticket that has no workers.
    pub fn remove_ticket(&mut self, id: TicketId) {
        self.set_banned(id, false);
        self.tickets.remove(&id);
    }

    pub fn join(
        &mut self,
        id: TicketId,
        kinds: &[JobKind],
        round_trip: Duration,
    ) -> Result<WorkerId, Dismissal> {
        let ticket = self.tickets.get_mut(&id).ok_or(Dismissal::UnknownTicket)?;
        if ticket.ban.is_some() {
            return Err(Dismissal::Banned);
        }
        if ticket.has_ended {
            return Err(Dismissal::UnknownTicket);
        }
        let is_on_probation = ticket.standing == Standing::Probation;
        let is_trusted = ticket.standing == Standing::Trusted;
        match ticket.workers.len() {
            0 if is_on_probation => self.probationers.push_back((id, None)),
            0 => {
                self.present.push(id);
                self.trusted.extend(is_trusted.then_some(id));
            }
            MAX_WORKERS_PER_TICKET => return Err(Dismissal::Full),
            _ => {}
        }
        self.joins += 1;
        let worker = WorkerId(self.joins);
        ticket.workers.push(worker);
        let mut state = Worker::new(id, kinds, round_trip);
        (state.is_on_probation, state.is_trusted) = (is_on_probation, is_trusted);
        state.player = ticket.player;
        self.workers.insert(worker, state);
        if let Some(player) = ticket.player {
            let count = self.players.entry(player).or_default();
            self.have_players_changed |= *count == 0;
            *count += 1;
        }
        Ok(worker)
    }

    /// Returns the worker's ticket, unless it had left already.
    pub fn leave(&mut self, id: WorkerId) -> Option<TicketId> {
        let worker = self.workers.remove(&id)?;
        self.connections.remove(id);
        if let Some(Entry::Occupied(mut count)) = worker.player.map(|it| self.players.entry(it)) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
                self.have_players_changed = true;
            }
        }
        let ticket = self.tickets.get_mut(&worker.ticket)?;
        ticket.workers.retain(|&other| other != id);
        if ticket.workers.is_empty() {
            self.present.retain(|&other| other != worker.ticket);
            self.trusted.retain(|&other| other != worker.ticket);
            self.probationers.retain(|&(other, _)| other != worker.ticket);
        }
        Some(worker.ticket)
    }

    /// The players who have workers, if they are not those of the last call.
    pub fn take_players(&mut self) -> Option<Arc<[u64]>> {
        std::mem::take(&mut self.have_players_changed)
            .then(|| self.players.keys().copied().collect())
    }

    pub fn is_banned(&self, id: TicketId) -> bool {
        self.tickets.get(&id).is_some_and(|ticket| ticket.ban.is_some())
    }

    pub fn banned_count(&self) -> usize {
        self.banned.len()
    }

    /// Starts a ticket's probation again, if it is on probation.
    pub fn restart_probation(&mut self, id: TicketId) {
        if let Some(place) =
            self.probationers.iter().position(|&(probationer, _)| probationer == id)
        {
            self.probationers.remove(place);
            self.probationers.push_back((id, None));
        }
    }

    /// Decides whether workers may join with a ticket.
    pub fn set_banned(&mut self, id: TicketId, banned: bool) {
        let Some(ticket) = self.tickets.get_mut(&id) else { return };
        if banned {
            let next = self.banned.last_key_value().map_or(0, |(last, _)| last + 1);
            self.banned.insert(*ticket.ban.get_or_insert(next), id);
        } else if let Some(ban) = ticket.ban.take() {
            self.banned.remove(&ban);
        }
    }

    /// Makes a ticket's workers leave, and returns them.
    pub fn evict(&mut self, id: TicketId) -> Vec<WorkerId> {
        let workers = self.tickets.get(&id).map_or(Vec::new(), |ticket| ticket.workers.clone());
        workers.iter().for_each(|&worker| _ = self.leave(worker));
        workers
    }

    pub fn workers_by_ticket(&self) -> impl Iterator<Item = (TicketId, usize)> {
        self.connected().map(|id| (*id, self.tickets[id].workers.len()))
    }

    fn connected(&self) -> impl Iterator<Item = &TicketId> {
        self.present.iter().chain(self.probationers.iter().map(|(id, _)| id))
    }

    pub fn tickets_present(&self) -> usize {
        self.present.len()
    }

    pub fn has_probationers(&self) -> bool {
        !self.probationers.is_empty()
    }

    pub fn worker_count(&self) -> usize {
        self.workers.len()
    }

    /// In the order in which they joined.
    pub fn worker_ids(&self) -> BTreeSet<WorkerId> {
        self.workers.keys().copied().collect()
    }

    /// How many workers are ready to run `module`.
    pub fn workers_with(&self, module: ModuleId) -> usize {
        self.workers.values().filter(|worker| worker.uploads.has(module)).count()
    }

    /// Starts the probation of those who have just come, and ends that of those who have served it.
    pub fn review_probation(&mut self, now: Duration) {
        let newest = self.probationers.iter_mut().rev().take_while(|(_, since)| since.is_none());
        newest.for_each(|(_, since)| *since = Some(now));
        while let Some(&(id, Some(since))) = self.probationers.front()
            && now >= since + PROBATION
            && let Some(ticket) = self.tickets.get_mut(&id)
        {
            self.probationers.pop_front();
            self.present.push(id);
            ticket.standing = Standing::Ordinary;
            for worker in &ticket.workers {
                self.workers.entry(*worker).and_modify(|worker| worker.is_on_probation = false);
            }
        }
    }

    pub fn worker_mut(&mut self, id: WorkerId) -> Option<&mut Worker> {
        self.workers.get_mut(&id)
    }

    /// Yields a `suitable` worker from each ticket that has one, in a random order. The first `kept`
    /// places are those of the last draw, and the rest are fresh.
    ///
    /// Tickets are drawn, not workers, so neither speed nor more connections earn a larger share.
    pub fn draw(
        &mut self,
        kept: usize,
        mut suitable: impl FnMut(&Worker) -> bool,
    ) -> impl Iterator<Item = Candidate> {
        if kept == 0 {
            self.turn = self.random.next_u32();
        }
        // A Fisher-Yates shuffle, taken only as far as the caller reads.
        (0..self.present.len().min(MAX_TRIES)).filter_map(move |place| {
            if place >= kept {
                let pick = place + below(self.random.next_u32(), self.present.len() - place);
                self.present.swap(place, pick);
            }
            self.candidate(self.present[place], self.turn, &mut suitable)
        })
    }

    /// A `suitable` worker of the trusted tickets, which take turns.
    pub fn draw_trusted(&mut self, mut suitable: impl FnMut(&Worker) -> bool) -> Option<Candidate> {
        (0..self.trusted.len().min(MAX_TRIES)).find_map(|_| {
            self.trusted.rotate_left(1);
            let turn = self.random.next_u32();
            self.candidate(*self.trusted.back()?, turn, &mut suitable)
        })
    }

    /// Tries one ticket on probation, at random.
    pub fn draw_probationer(&mut self, suitable: impl FnMut(&Worker) -> bool) -> Option<Candidate> {
        let pick = self
            .has_probationers()
            .then(|| below(self.random.next_u32(), self.probationers.len()))?;
        let turn = self.random.next_u32();
        self.candidate(self.probationers[pick].0, turn, suitable)
    }

    fn candidate(
        &self,
        ticket: TicketId,
        turn: u32,
        mut suitable: impl FnMut(&Worker) -> bool,
    ) -> Option<Candidate> {
        let Ticket { workers, standing, .. } = &self.tickets[&ticket];
        let (before, after) = workers.split_at(below(turn, workers.len()));
        let mut workers = after.iter().chain(before).map(|id| (*id, &self.workers[id]));
        let (id, worker) = workers.find(|(_, worker)| suitable(worker))?;
        Some(Candidate { worker: id, ticket, standing: *standing, silent: worker.is_silent() })
    }

    /// How many tickets have a worker that `counts`, and whether one of them is trusted.
    pub fn voters(&self, counts: impl Fn(&Worker) -> bool) -> (usize, bool) {
        let tickets = self.present.iter().map(|id| &self.tickets[id]);
        let voters = tickets.filter(|it| {
            it.workers.iter().any(|id| self.workers[id].is_ready() && counts(&self.workers[id]))
        });
        voters.fold((0, false), |(count, trusted), ticket| {
            (count + 1, trusted || ticket.standing == Standing::Trusted)
        })
    }

    pub fn status(&self) -> Vec<WorkerStatus> {
        let mut rows = Vec::with_capacity(self.workers.len());
        // Most tickets are neither, when a game mints one for each session.
        let banned = self.banned.values().rev().take(MAX_LISTED_BANS);
        let listed: BTreeSet<_> = self.connected().chain(banned).collect();
        for id in listed {
            let ticket = &self.tickets[id];
            let row = |state, worker: Option<&Worker>| WorkerStatus {
                name: ticket.name.clone(),
                state,
                trusted: ticket.standing == Standing::Trusted,
                round_trip: worker.map(Worker::round_trip),
                outstanding_jobs: worker.map_or(0, Worker::outstanding_jobs),
            };
            if ticket.ban.is_some() {
                rows.push(row(WorkerState::Banned, None));
            }
            for worker in ticket.workers.iter().map(|id| &self.workers[id]) {
                let state = match worker {
                    _ if !worker.is_ready() => continue,
                    _ if worker.is_on_probation => WorkerState::Probation,
                    _ if worker.is_silent() => WorkerState::Silent,
                    _ => WorkerState::Active,
                };
                rows.push(row(state, Some(worker)));
            }
        }
        rows
    }
}

/// A random number below `bound`, which is far too small for the bias to matter.
fn below(random: u32, bound: usize) -> usize {
    ((u64::from(random) * bound as u64) >> 32) as usize
}
