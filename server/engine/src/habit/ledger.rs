//! Whose trees rest on each job that may yet be revoked, so that a ban shakes no other player's.

use std::collections::{BTreeMap, VecDeque};

use npcgrid_protocol::JobId;

use crate::outbox::MAX_PLAYERS_PER_JOB;

/// As many as the grid can revoke.
const MAX_JOBS: usize = 1 << 15;

/// A job that was taken on workers' word, and the players who took its counts.
#[derive(Debug)]
pub(super) struct Receipt {
    job: JobId,
    players: [u64; MAX_PLAYERS_PER_JOB],
    player_count: usize,
}

impl Receipt {
    pub(super) fn new(job: JobId) -> Self {
        Self { job, players: [0; _], player_count: 0 }
    }

    pub(super) fn add(&mut self, player: u64) {
        self.players[self.player_count] = player;
        self.player_count += 1;
    }

    fn players(&self) -> &[u64] {
        &self.players[..self.player_count]
    }
}

/// The latest receipts, oldest first. It takes all its memory with the first.
#[derive(Debug, Default)]
pub(super) struct Ledger(VecDeque<Receipt>);

impl Ledger {
    pub(super) fn file(&mut self, receipt: Receipt) {
        self.0.reserve_exact(MAX_JOBS - self.0.len());
        if self.0.len() == MAX_JOBS {
            self.0.pop_front();
        }
        self.0.push_back(receipt);
    }

    /// Forgets the jobs in `revoked`, which is sorted, and lists them by the players they served.
    pub(super) fn take(&mut self, revoked: &[JobId]) -> BTreeMap<u64, Vec<JobId>> {
        let mut served = BTreeMap::<_, Vec<_>>::new();
        self.0.retain(|receipt| {
            let is_revoked = revoked.binary_search(&receipt.job).is_ok();
            if is_revoked {
                receipt
                    .players()
                    .iter()
                    .for_each(|&id| served.entry(id).or_default().push(receipt.job));
            }
            !is_revoked
        });
        served
    }

    /// Strikes each player off the jobs whose counts they have let go of.
    pub(super) fn strike(&mut self, is_void: impl Fn(JobId, u64) -> bool) {
        for receipt in &mut self.0 {
            for at in (0..receipt.player_count).rev() {
                if is_void(receipt.job, receipt.players[at]) {
                    receipt.player_count -= 1;
                    receipt.players.swap(at, receipt.player_count);
                }
            }
        }
    }
}
