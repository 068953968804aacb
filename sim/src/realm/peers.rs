//! The other processes of a run, if `mpirun` has started any.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Signals;

/// How Open MPI, and MPICH's or Slurm's launchers, tell a process how many there are.
const SIZE_VARIABLES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// Carries bytes between ranks.
pub(super) trait Transport: fmt::Debug {
    /// Sends one message to each rank, and returns one from each. Every rank must call it.
    fn exchange(&mut self, messages: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Lost>;
}

/// A rank that has died or hangs.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Lost(pub String);

/// All the ranks of a run, as one of them sees them.
#[derive(Debug)]
pub struct Peers {
    rank: usize,
    count: usize,
    transport: Option<Box<dyn Transport>>,
}

impl Peers {
    /// A run of one process.
    pub fn alone() -> Self {
        Self { rank: 0, count: 1, transport: None }
    }

    /// Joins the others if a launcher has started this process. One that has not been heard from
    /// for `patience` counts as lost.
    pub(super) fn find(patience: Duration, signals: &Signals) -> Result<Self> {
        let size = SIZE_VARIABLES.into_iter().find_map(|name| std::env::var(name).ok());
        match size {
            #[cfg(feature = "mpi")]
            Some(_) => {
                let (transport, [rank, count]) = super::mpi::Mpi::start(patience, signals.clone())?;
                Ok(Self { rank, count, transport: Some(Box::new(transport)) })
            }
            #[cfg(not(feature = "mpi"))]
            Some(size) if size != "1" => {
                _ = (patience, signals);
                Err(anyhow!(
                    "this build cannot use {size} ranks; build it with `--features npcgrid-sim/mpi`"
                ))
            }
            _ => Ok(Self::alone()),
        }
    }

    pub(super) fn rank(&self) -> usize {
        self.rank
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Sends one of `messages` to each rank, and returns what each has sent here. If any rank has an
    /// error in place of its messages, all get that error.
    pub(super) fn exchange<T: Serialize + DeserializeOwned>(
        &mut self,
        messages: Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let Some(transport) = &mut self.transport else { return messages };
        let letters: Vec<Result<T, String>> = match messages {
            Ok(messages) => messages.into_iter().map(Ok).collect(),
            Err(error) => (0..self.count).map(|_| Err(format!("{error:#}"))).collect(),
        };
        let sealed = letters.iter().map(postcard::to_stdvec).collect::<Result<_, _>>()?;
        let open = |(rank, bytes): (usize, &Vec<u8>)| {
            let letter: Result<T, String> = postcard::from_bytes(bytes)?;
            letter.map_err(|cause| anyhow!("rank {rank}: {cause}"))
        };
        transport.exchange(sealed)?.iter().enumerate().map(open).collect()
    }

    /// The same, with one thing for all.
    pub(super) fn broadcast<T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        news: Result<T>,
    ) -> Result<Vec<T>> {
        self.exchange(news.map(|news| vec![news; self.count]))
    }

    /// Returns what this rank has `done`, unless any rank has failed.
    pub(super) fn agree<T>(&mut self, done: Result<T>) -> Result<T> {
        let mut kept = None;
        self.broadcast(done.map(|it| kept = Some(it)))?;
        Ok(kept.expect("a failure here fails the exchange"))
    }
}
