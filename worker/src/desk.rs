//! One job, from its request to its reply.

use std::sync::Arc;
use std::time::Duration;

use npcgrid_protocol::link::{self, BlobCache, Reply, Request};
use npcgrid_protocol::wire::Packed;
use quinn::{Connection, ReadError, RecvStream, SendStream};
use tokio::sync::watch;

use crate::error::Ending;
use crate::session::Workshop;

/// A job that would wait longer for a thread is handed back, for the server to send elsewhere.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// What it takes to answer a job.
#[derive(Clone)]
pub(crate) struct Desk {
    pub workshop: Arc<Workshop>,
    pub connection: Connection,
    pub cache: watch::Receiver<BlobCache>,
    /// A server turns away a worker that declines an exam, so no cap or queue makes it do that.
    /// An exam is of no use to the game, and is not counted among the jobs.
    pub is_exam: bool,
}

impl Desk {
    /// Returns when the server has the reply, or no longer wants it.
    pub async fn answer(mut self, mut send: SendStream, receive: RecvStream) -> Result<(), Ending> {
        let reply = tokio::select! {
            // A job that the server has taken back must not start, though its turn has come.
            biased;
            _ = send.stopped() => None,
            reply = self.reply_to(receive) => reply?,
        };
        if let Some(reply) = reply
            && send.write_chunk(reply.into()).await.is_ok()
            && send.finish().is_ok()
        {
            // Closing the connection any sooner would lose the reply.
            let _ = send.stopped().await;
        }
        Ok(())
    }

    /// Turns a job down unread.
    pub async fn decline(self, mut send: SendStream) {
        // This fails only when the server no longer wants the reply.
        let _ = send.write_chunk(self.declining(&Reply::Busy).into()).await;
    }

    async fn reply_to(&mut self, receive: RecvStream) -> Result<Option<Vec<u8>>, Ending> {
        let Some(request) = read_whole(receive, Request::MAX_BYTES).await? else { return Ok(None) };
        let request = Request::decode(&request).map_err(Ending::malformed)?;
        Ok(Some(match self.compute(request).await {
            Ok(advice) => {
                self.workshop.status.lock().jobs += u64::from(!self.is_exam);
                link::encoded(&Reply::Advice(Packed(&advice)))
            }
            Err(reply) => self.declining(&reply),
        }))
    }

    fn declining(&self, reply: &Reply<'_>) -> Vec<u8> {
        self.workshop.status.lock().declined_jobs += u64::from(!self.is_exam);
        link::encoded(reply)
    }

    /// The advice, or else the reply that declines the job.
    async fn compute(&mut self, request: Request<'_>) -> Result<Vec<u8>, Reply<'static>> {
        // A job may overtake its blobs, which come on another stream.
        let newest = request.blob_numbers.iter().max().copied();
        let has_arrived = |cache: &BlobCache| newest.is_none_or(|newest| newest < cache.arrived());
        self.cache.wait_for(has_arrived).await.map(drop).map_err(|_| Reply::Miss)?;

        let Workshop { advisors, meter, .. } = &*self.workshop;
        let patience = if self.is_exam { Duration::MAX } else { LONGEST_WAIT };
        let turn = advisors.turn(patience).await.ok_or(Reply::Busy)?;
        if !self.is_exam && !meter.read(&self.connection).affords_an_answer() {
            return Err(Reply::Busy);
        }
        // Only now, or the queue could keep any number of blobs alive after they leave the cache.
        let blobs = self.cache.borrow().get(&request.blob_numbers).ok_or(Reply::Miss)?;
        turn.advise(request.kind, request.glimpse.to_vec(), blobs).await.ok_or(Reply::Refused)
    }
}

/// All of a stream, or `None` if the server took it back.
///
/// It copies each piece as it comes. quinn's `read_to_end` keeps the whole packet of each until the
/// end, and a server may send one byte to a packet.
pub(crate) async fn read_whole(
    mut stream: RecvStream,
    limit: usize,
) -> Result<Option<Vec<u8>>, Ending> {
    let mut bytes = Vec::new();
    loop {
        match stream.read_chunk(limit + 1, true).await {
            Ok(Some(chunk)) if bytes.len() + chunk.bytes.len() <= limit => {
                bytes.reserve_exact(chunk.bytes.len());
                bytes.extend_from_slice(&chunk.bytes);
            }
            Ok(Some(_)) => {
                let cause = format!("the message is over the limit of {limit} bytes");
                return Err(Ending::malformed(cause));
            }
            Ok(None) => return Ok(Some(bytes)),
            Err(ReadError::ConnectionLost(error)) => return Err(error.into()),
            Err(_) => return Ok(None),
        }
    }
}
