//! The subworlds of one process, played on its threads, and the barrier between seconds.

use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use npcgrid::Server;
use serde::{Deserialize, Serialize};

use super::log::{Entry, Event, Folder, Journal};
use super::peers::{Lost, Peers};
use super::subworld::{Desk, Migrant, Subworld};
use super::truth::Truth;
use super::{Census, Charter};
use crate::Random;

/// One rank's part of a realm, which is all of it if there is no other rank.
///
/// Within a second, no subworld touches another. Between seconds, those who have passed a gate
/// are handed over in the order of their ids. So neither threads nor ranks can change the game.
#[derive(Debug)]
pub struct Shard<'a> {
    charter: &'a Charter,
    peers: &'a mut Peers,
    /// With none, the logs are written out in memory and dropped.
    folder: Option<Folder>,
    /// A run of consecutive numbers.
    subworlds: Vec<Subworld>,
    /// One for each thread.
    desks: Vec<Desk>,
    second: u32,
}

/// What one rank tells another between seconds.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Parcel {
    migrants: Vec<Migrant>,
    wants_to_stop: bool,
}

impl<'a> Shard<'a> {
    /// Founds this rank's subworlds, starts their logs, and brings everyone into play.
    pub fn new(
        charter: &'a Charter,
        peers: &'a mut Peers,
        threads: usize,
        folder: Option<Folder>,
    ) -> Result<Self> {
        let mut random = Random::new(charter.seed);
        let seeds = (0..charter.subworlds()).map(|number| (number, random.seed()));
        let is_ours = |&(number, _): &(u32, u64)| owner(number, charter, peers) == peers.rank();
        let mut plots =
            Vec::from_iter(seeds.filter(is_ours).map(|(number, seed)| (number, seed, None)));
        let desk = |_| Desk {
            journal: Journal::new(&charter.formats, &charter.classes),
            pathfinder: Default::default(),
        };
        let mut desks = Vec::from_iter((0..threads.min(plots.len()).max(1)).map(desk));

        let header = charter.header();
        let founded = share_out(&mut plots, &mut desks, |(number, seed, plot), desk| {
            if let Some(folder) = &folder {
                charter
                    .formats
                    .iter()
                    .try_for_each(|&format| folder.begin(*number, format, &header))?;
            }
            desk.journal.open(0, *number);
            let subworld =
                Subworld::found(*number, charter, Random::new(*seed), &mut desk.journal)?;
            plot.insert(subworld).play(0, charter, desk)?;
            desk.journal.close(folder.as_ref())
        });
        let subworlds = plots.into_iter().filter_map(|(.., plot)| plot).collect();
        let mut shard = Self { charter, peers, folder, subworlds, desks, second: 0 };
        shard.meet(founded, false)?;
        Ok(shard)
    }

    /// The seconds played so far.
    pub fn second(&self) -> u32 {
        self.second
    }

    /// Plays a second on every rank, and returns whether any of them `wants_to_stop`.
    pub fn play(&mut self, wants_to_stop: bool) -> Result<bool> {
        self.second += 1;
        let Self { charter, folder, second, .. } = &*self;
        let (charter, folder, second) = (*charter, folder.clone(), *second);
        let played = share_out(&mut self.subworlds, &mut self.desks, |subworld, desk| {
            desk.journal.open(second, subworld.number);
            subworld.play(second, charter, desk)?;
            desk.journal.close(folder.as_ref())
        });
        self.meet(played, wants_to_stop)
    }

    /// The barrier. If the second has failed on any rank, it fails on all.
    fn meet(&mut self, played: Result<()>, wants_to_stop: bool) -> Result<bool> {
        let mut parcels = Vec::from_iter(
            (0..self.peers.count()).map(|_| Parcel { wants_to_stop, ..Parcel::default() }),
        );
        for migrant in self.subworlds.iter_mut().flat_map(Subworld::departures) {
            parcels[owner(migrant.to, self.charter, self.peers)].migrants.push(migrant);
        }
        let parcels = self.peers.exchange(played.map(|()| parcels)).map_err(|it| self.abort(it))?;
        let is_stopping = parcels.iter().any(|parcel| parcel.wants_to_stop);
        let mut migrants = Vec::from_iter(parcels.into_iter().flat_map(|parcel| parcel.migrants));
        migrants.sort_unstable_by_key(|migrant| migrant.agent.id);
        for migrant in migrants {
            self.subworld(migrant.to).context("a migrant came to the wrong rank")?.receive(migrant);
        }
        Ok(is_stopping)
    }

    fn subworld(&mut self, number: u32) -> Option<&mut Subworld> {
        let index = number.checked_sub(self.subworlds.first()?.number)?;
        self.subworlds.get_mut(index as usize)
    }

    /// Adds `entry` to every log that will take it.
    fn announce(&mut self, entry: Entry) -> Result<()> {
        let journal = &mut self.desks[0].journal;
        let written = self.subworlds.iter().map(|subworld| {
            journal.open(self.second, subworld.number);
            journal.announce(entry);
            journal.close(self.folder.as_ref())
        });
        Vec::from_iter(written).into_iter().collect()
    }

    fn abort(&mut self, cause: anyhow::Error) -> anyhow::Error {
        let name = if cause.is::<Lost>() { "lost-rank" } else { "failure" };
        // A full disk may have no room for it, and then the first error is the one to tell.
        _ = self.announce(Entry { name, ..Entry::of(Event::Abort) });
        cause.context(format!("the run ended in second {}", self.second))
    }

    /// The server that shows a subworld, if that is one of this rank's.
    pub fn server(&mut self, number: u32) -> Result<Option<&mut Server>> {
        self.subworld(number).map(Subworld::server).transpose()
    }

    /// The ranks that it plays with.
    pub(super) fn peers(&mut self) -> &mut Peers {
        self.peers
    }

    /// Ends the run on every rank: checks that nothing was lost or doubled, and closes the logs.
    /// The first rank also writes the truth about the players.
    pub fn finish(mut self) -> Result<Census> {
        let census = self.count().map_err(|cause| self.abort(cause))?;
        let stopped = self.announce(Entry::of(Event::Stop));
        let mut truths = Vec::from_iter((0..self.peers.count()).map(|_| Vec::new()));
        if self.folder.is_some() {
            truths[0]
                .extend(self.subworlds.iter().flat_map(Subworld::agents).filter_map(Truth::of));
        }
        let truths = self.peers.exchange(stopped.map(|()| truths))?.concat();
        if let Some(folder) = self.folder.filter(|_| self.peers.rank() == 0) {
            Truth::save(truths, &self.charter.header().run, &folder.truth())?;
        }
        Ok(census)
    }

    fn count(&mut self) -> Result<Census> {
        let logged = self.desks.iter().map(|Desk { journal, .. }| Census {
            entries: journal.entries,
            bytes: journal.bytes,
            ..Census::default()
        });
        let own: Census = self.subworlds.iter().map(Subworld::census).chain(logged).sum();
        let census: Census = self.peers.tell_all(Ok(own))?.into_iter().sum();
        census.check(self.charter).map(|()| census)
    }
}

/// The rank that plays a subworld.
fn owner(number: u32, charter: &Charter, peers: &Peers) -> usize {
    number as usize * peers.count() / charter.subworlds() as usize
}

/// Does `work` on all `items`, with a thread for each desk. A failure stops no other item's work.
fn share_out<T: Send>(
    items: &mut [T],
    desks: &mut [Desk],
    work: impl Fn(&mut T, &mut Desk) -> Result<()> + Sync,
) -> Result<()> {
    let queue = Mutex::new(items.iter_mut());
    let next = || queue.lock().expect("taking an item does not panic").next();
    let toil = |desk: &mut Desk| {
        let mut outcome = Ok(());
        while let Some(item) = next() {
            outcome = outcome.and(work(item, desk));
        }
        outcome
    };
    let (own, others) = desks.split_first_mut().expect("there is a desk");
    thread::scope(|scope| {
        let threads = Vec::from_iter(others.iter_mut().map(|desk| scope.spawn(|| toil(desk))));
        let mut outcome = toil(own);
        for thread in threads {
            outcome = outcome.and(thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        }
        outcome
    })
}
