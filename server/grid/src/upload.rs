//! Which modules a worker has, and the upload of the next that it lacks.

use std::ops::Range;
use std::sync::Arc;

use npcgrid_protocol::link::module::{MAX_OPEN_PIECES, ModuleRequest, PIECE_BYTES, UploadReply};
use npcgrid_protocol::module::{Module, ModuleId};
use npcgrid_protocol::wire::Packed;
use rustc_hash::FxHashMap;

/// How often one connection is offered one module, so that no worker can have it sent for ever.
const MAX_OFFERS: u8 = 3;
/// No worker is believed to have more.
const MAX_THREADS: usize = 256;

#[derive(Debug)]
enum Stage {
    Offered,
    /// These bytes have yet to be sent.
    Sending(Range<usize>),
    Installing,
}

/// A worker is sent one module at a time.
#[derive(Debug, Default)]
pub(crate) struct Uploads {
    ready: Vec<ModuleId>,
    threads: usize,
    offers: FxHashMap<ModuleId, u8>,
    current: Option<(Arc<Module>, Stage)>,
    /// The requests that await a reply, which may be those of an upload that was abandoned.
    unanswered: usize,
}

impl Uploads {
    pub fn has(&self, module: ModuleId) -> bool {
        self.ready.contains(&module)
    }

    /// How many jobs of modules the worker runs at once.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The worker says that it no longer holds `module`.
    pub fn lose(&mut self, module: ModuleId) {
        self.ready.retain(|&id| id != module);
    }

    /// The game's modules are now `wanted`. Jobs may still be open for the `previous` ones.
    pub fn follow(&mut self, wanted: &[Arc<Module>], previous: &[Arc<Module>]) {
        let lists = |modules: &[Arc<Module>], id| modules.iter().any(|module| module.id == id);
        self.ready.retain(|&id| lists(wanted, id) || lists(previous, id));
        self.offers.retain(|&id, _| lists(wanted, id));
        self.current.take_if(|(module, _)| !lists(wanted, module.id));
    }

    /// The next request that brings the worker nearer to having all of `wanted`, if one may go now.
    pub fn next_request(&mut self, wanted: &[Arc<Module>]) -> Option<Vec<u8>> {
        let request = match &mut self.current {
            Some((module, Stage::Sending(left))) if left.start < left.end => {
                (self.unanswered < MAX_OPEN_PIECES).then(|| next_piece(module, left))?
            }
            _ if self.unanswered > 0 => return None,
            Some((module, stage)) => {
                *stage = Stage::Installing;
                ModuleRequest::Install(module.id).encoded()
            }
            None => self.offer(wanted)?,
        };
        self.unanswered += 1;
        Some(request)
    }

    fn offer(&mut self, wanted: &[Arc<Module>]) -> Option<Vec<u8>> {
        let may_offer = |id| self.offers.get(&id).is_none_or(|&count| count < MAX_OFFERS);
        let module = wanted.iter().find(|module| !self.has(module.id) && may_offer(module.id))?;
        *self.offers.entry(module.id).or_default() += 1;
        self.current = Some((Arc::clone(module), Stage::Offered));
        Some(ModuleRequest::Offer(module.manifest.clone()).encoded())
    }

    /// The worker answered a request, or gave nothing that could be read as an answer.
    pub fn on_reply(&mut self, reply: Option<UploadReply>) {
        self.unanswered = self.unanswered.saturating_sub(1);
        let Some((module, stage)) = self.current.take() else { return };
        let bytes = module.code.bytes().len() + module.data.bytes().len();
        match (stage, reply) {
            (Stage::Offered, Some(UploadReply::Wants { start, end })) if end as usize <= bytes => {
                self.current = Some((module, Stage::Sending(start as usize..end as usize)));
            }
            (stage @ Stage::Sending(_), Some(UploadReply::Stored)) => {
                self.current = Some((module, stage));
            }
            (Stage::Offered | Stage::Installing, Some(UploadReply::Ready { threads })) => {
                self.ready.push(module.id);
                self.threads = usize::from(threads).clamp(1, MAX_THREADS);
            }
            (_, Some(UploadReply::Refused)) => _ = self.offers.insert(module.id, MAX_OFFERS),
            _ => {}
        }
    }
}

/// The request for the first bytes of those that are `left`, which it takes from them.
fn next_piece(module: &Module, left: &mut Range<usize>) -> Vec<u8> {
    let (code, offset) = (module.code.bytes(), left.start);
    let rest = match offset.checked_sub(code.len()) {
        None => &code[offset..],
        Some(into_data) => &module.data.bytes()[into_data..],
    };
    let bytes = Packed(&rest[..rest.len().min(left.len()).min(PIECE_BYTES)]);
    left.start += bytes.len();
    ModuleRequest::Piece { module: module.id, offset: offset as u32, bytes }.encoded()
}
