//! The subworlds of one process, played on its threads, and the barrier between seconds.

use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result};
use npcgrid::Server;
use serde::{Deserialize, Serialize};

use super::log::{Entry, Event, Folder, LogBuffer};
use super::peers::{Lost, Peers};
use super::subworld::{Migrant, Subworld, ThreadContext};
use super::truth::Truth;
use super::{Census, Config};
use crate::Random;

/// One rank's part of a realm, which is all of it if there is no other rank.
///
/// Within a second, no subworld touches another. Between seconds, those who have passed a gate
/// are handed over in the order of their ids. So neither threads nor ranks can change the game.
#[derive(Debug)]
pub struct Shard<'a> {
    config: &'a Config,
    peers: &'a mut Peers,
    /// With none, the logs are written out in memory and dropped.
    folder: Option<Folder>,
    /// A run of consecutive numbers.
    subworlds: Vec<Subworld>,
    /// One for each thread.
    contexts: Vec<ThreadContext>,
    second: u32,
}

/// What one rank tells another between seconds.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Message {
    migrants: Vec<Migrant>,
    wants_to_stop: bool,
}

impl<'a> Shard<'a> {
    /// Creates this rank's subworlds, starts their logs, and brings everyone into play.
    pub fn new(
        config: &'a Config,
        peers: &'a mut Peers,
        threads: usize,
        folder: Option<Folder>,
    ) -> Result<Self> {
        let mut random = Random::new(config.seed);
        let seeds = (0..config.subworlds()).map(|number| (number, random.seed()));
        let is_ours = |&(number, _): &(u32, u64)| owner(number, config, peers) == peers.rank();
        let mut plots =
            Vec::from_iter(seeds.filter(is_ours).map(|(number, seed)| (number, seed, None)));
        let context = |_| ThreadContext {
            log: LogBuffer::new(&config.formats, &config.classes),
            pathfinder: Default::default(),
        };
        let mut contexts = Vec::from_iter((0..threads.min(plots.len()).max(1)).map(context));

        let header = config.header();
        let created =
            for_each_parallel(&mut plots, &mut contexts, |(number, seed, plot), context| {
                if let Some(folder) = &folder {
                    config
                        .formats
                        .iter()
                        .try_for_each(|&format| folder.begin(*number, format, &header))?;
                }
                context.log.open(0, *number);
                let subworld =
                    Subworld::new(*number, config, Random::new(*seed), &mut context.log)?;
                plot.insert(subworld).play(0, config, context)?;
                context.log.close(folder.as_ref())
            });
        let subworlds = plots.into_iter().filter_map(|(.., plot)| plot).collect();
        let mut shard = Self { config, peers, folder, subworlds, contexts, second: 0 };
        shard.barrier(created, false)?;
        Ok(shard)
    }

    /// The seconds played so far.
    pub fn second(&self) -> u32 {
        self.second
    }

    /// Plays a second on every rank, and returns whether any of them `wants_to_stop`.
    pub fn play(&mut self, wants_to_stop: bool) -> Result<bool> {
        self.second += 1;
        let Self { config, folder, second, .. } = &*self;
        let (config, folder, second) = (*config, folder.clone(), *second);
        let played =
            for_each_parallel(&mut self.subworlds, &mut self.contexts, |subworld, context| {
                context.log.open(second, subworld.number);
                subworld.play(second, config, context)?;
                context.log.close(folder.as_ref())
            });
        self.barrier(played, wants_to_stop)
    }

    /// The barrier. If the second has failed on any rank, it fails on all.
    fn barrier(&mut self, played: Result<()>, wants_to_stop: bool) -> Result<bool> {
        let mut messages = Vec::from_iter(
            (0..self.peers.count()).map(|_| Message { wants_to_stop, ..Message::default() }),
        );
        for migrant in self.subworlds.iter_mut().flat_map(Subworld::departures) {
            messages[owner(migrant.to, self.config, self.peers)].migrants.push(migrant);
        }
        let messages =
            self.peers.exchange(played.map(|()| messages)).map_err(|it| self.abort(it))?;
        let is_stopping = messages.iter().any(|message| message.wants_to_stop);
        let mut migrants =
            Vec::from_iter(messages.into_iter().flat_map(|message| message.migrants));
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
        let log = &mut self.contexts[0].log;
        let written = self.subworlds.iter().map(|subworld| {
            log.open(self.second, subworld.number);
            log.announce(entry);
            log.close(self.folder.as_ref())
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
            Truth::save(truths, &self.config.header().run, &folder.truth())?;
        }
        Ok(census)
    }

    fn count(&mut self) -> Result<Census> {
        let logged = self.contexts.iter().map(|ThreadContext { log, .. }| Census {
            entries: log.entries,
            bytes: log.bytes,
            ..Census::default()
        });
        let own: Census = self.subworlds.iter().map(Subworld::census).chain(logged).sum();
        let census: Census = self.peers.broadcast(Ok(own))?.into_iter().sum();
        census.check(self.config).map(|()| census)
    }
}

/// The rank that plays a subworld.
fn owner(number: u32, config: &Config, peers: &Peers) -> usize {
    number as usize * peers.count() / config.subworlds() as usize
}

/// Does `work` on all `items`, with a thread for each context. A failure stops no other item's work.
fn for_each_parallel<T: Send>(
    items: &mut [T],
    contexts: &mut [ThreadContext],
    work: impl Fn(&mut T, &mut ThreadContext) -> Result<()> + Sync,
) -> Result<()> {
    let queue = Mutex::new(items.iter_mut());
    let next = || queue.lock().expect("taking an item does not panic").next();
    let drain = |context: &mut ThreadContext| {
        let mut outcome = Ok(());
        while let Some(item) = next() {
            outcome = outcome.and(work(item, context));
        }
        outcome
    };
    let (own, others) = contexts.split_first_mut().expect("there is a thread");
    thread::scope(|scope| {
        let threads =
            Vec::from_iter(others.iter_mut().map(|context| scope.spawn(|| drain(context))));
        let mut outcome = drain(own);
        for thread in threads {
            outcome = outcome.and(thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        }
        outcome
    })
}
