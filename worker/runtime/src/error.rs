//! Why a worker stops for good.

/// Something that trying again would not cure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorkerError {
    /// The number of threads is out of range.
    #[error("the number of threads must be from 1 to 256, not {0}")]
    Threads(usize),
    /// The cap on CPU is out of range.
    #[error("the CPU cap must be at least 1% of a core")]
    CpuCap,
    /// A cap on bandwidth is out of range.
    #[error("a bandwidth cap must be at least 20 KB a second")]
    BandwidthCap,
    /// The system refused a thread or random bytes.
    #[error("the worker cannot run: {0}")]
    System(String),
    /// The server is not the one that the URL names.
    #[error("the server's certificate is not the one in the join URL; ask for a new URL")]
    WrongCertificate,
    /// The server has another version of the protocol, or of the job kinds, than this build.
    #[error("the server runs another version of npcgrid; update the worker to match it")]
    WrongVersion,
    /// The server never minted the URL's ticket, or it ended before this worker connected.
    #[error(
        "the server does not know the ticket in the join URL, which may have expired or been \
         revoked; ask for a new URL"
    )]
    UnknownTicket,
    /// The server's referee caught a worker with this ticket giving wrong advice, or its operator
    /// banned the ticket.
    #[error(
        "the server has banned this ticket or guest, for wrong advice or by its operator's choice"
    )]
    Banned,
    /// The URL has no ticket, and the server admits no guests.
    #[error("this server needs a ticket, and the join URL has none; ask its operator for a URL")]
    NeedsTicket,
    /// This build gave a wrong answer to a job that the server sets every worker as it joins.
    #[error(
        "this build of the worker computes wrongly on this machine, so the server cannot use it; \
         nobody is banned, and another build may work"
    )]
    ComputesWrongly,
    /// The ticket was withdrawn while this worker was connected.
    #[error("the server has revoked this ticket; ask for a new URL")]
    Revoked,
    /// The ticket's time ran out while this worker was connected.
    #[error("this ticket has expired; ask for a new URL")]
    Expired,
    /// A message from the server could not be read.
    #[error("the server broke the protocol: {0}")]
    MalformedByServer(String),
    /// The server could not read a message from this worker.
    #[error("the server says that this worker broke the protocol: {0}")]
    MalformedByWorker(String),
}
