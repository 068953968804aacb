use std::sync::Arc;

use npcgrid_protocol::link::module::{RunReply, UploadReply};
use npcgrid_protocol::module::{Limits, Manifest, ModuleId, Program, Supervisor};

use super::*;
use crate::Options;

const KIND: JobKind = JobKind { id: 9, version: 1 };
const START: Duration = Duration::ZERO;

fn welcomed(budget: Budget) -> Session {
    let mut session = Session::new(START, &[KIND], 1, Holdings { budget, ..Holdings::default() });
    let welcome = link::encoded(&Welcome { kinds: vec![KIND] });
    assert_eq!(session.handle_welcome(&welcome), Ok(None));
    session
}

fn ask(session: &mut Session, stream: u64, is_exam: bool) {
    let request = Request { kind: KIND, is_exam, blob_numbers: vec![], glimpse: Packed(&[]) };
    session.handle_request(START, stream, &link::encoded(&request)).unwrap();
}

fn compute(stream: u64) -> Option<Action> {
    Some(Action::Compute(Task { stream, kind: KIND, glimpse: vec![], blobs: vec![] }))
}

fn reply(stream: u64, reply: Reply) -> Option<Action> {
    Some(Action::Reply(stream, link::encoded(&reply)))
}

#[test]
fn a_job_waits_half_a_second_for_its_turn_and_an_exam_for_as_long_as_it_takes() {
    let mut session = welcomed(Budget::default());
    (0..3).for_each(|stream| ask(&mut session, stream, stream == 1));
    assert_eq!([(); 2].map(|()| session.poll_action(START)), [compute(0), None]);
    assert_eq!(session.poll_timeout(), Some(LONGEST_WAIT));
    assert_eq!(session.poll_action(LONGEST_WAIT), reply(2, Reply::Busy));
    assert_eq!(session.poll_timeout(), None);

    // A job that is taken back keeps its advisor busy, and gets no reply.
    session.handle_stream_end(0);
    assert_eq!(session.poll_action(LONGEST_WAIT), None);
    session.handle_computed(0, Some(b"go"));
    assert_eq!([(); 2].map(|()| session.poll_action(LONGEST_WAIT)), [compute(1), None]);
}

#[test]
fn a_resting_worker_takes_one_exam_of_each_kind_and_nothing_else() {
    let mut session = welcomed(Budget::new(&Options::default().max_upload(20_000)));
    session.handle_usage(START, Usage { bytes_sent: 50_000, ..Usage::default() });
    assert_eq!(session.state(), State::Resting(Cap::Upload));
    (0..3).for_each(|stream| ask(&mut session, stream, stream > 0));
    let expected = [compute(1), reply(0, Reply::Busy), reply(2, Reply::Busy), None];
    assert_eq!([(); 4].map(|()| session.poll_action(START)), expected);
    session.handle_computed(1, Some(b"go"));
    assert_eq!(session.take_counts(), JobCounts { computed: 0, declined: 2 });
}

#[test]
fn it_leaves_once_the_server_has_its_last_reply() {
    let mut session = welcomed(Budget::default());
    ask(&mut session, 0, false);
    session.set_leaving(START, true);
    assert_eq!(session.poll_action(START), compute(0));
    session.handle_computed(0, None);
    assert_eq!([(); 2].map(|()| session.poll_action(START)), [reply(0, Reply::Refused), None]);
    assert_eq!(session.poll_timeout(), Some(FINISH_TIMEOUT));
    session.handle_stream_end(0);
    assert_eq!(session.poll_action(START), Some(Action::Leave));
}

#[test]
fn it_gives_up_on_a_server_that_sends_no_welcome() {
    let mut session = Session::new(START, &[KIND], 1, Holdings::default());
    assert_eq!((session.poll_action(START), session.state()), (None, State::Connecting));
    let deadline = session.poll_timeout().unwrap();
    assert_eq!(session.poll_action(deadline), Some(Action::GiveUp));
}

/// What each module is said to take once it is compiled.
const COMPILED_BYTES: u64 = 200 << 20;

/// Its advice is its code.
#[derive(Debug)]
struct Echo(Blob);

impl Program for Echo {
    fn run(&self, _: &[u8], _: Supervisor) -> Run {
        Run { advice: Ok(self.0.bytes().to_vec()), work: 1, detail: String::new() }
    }

    fn interrupt(&self) {}
}

fn running_modules(options: &Options) -> Session {
    let holdings =
        Holdings { budget: Budget::new(options), modules: ModuleCache::new(options.max_memory) };
    let mut session = Session::new(START, &[KIND, JobKind::MODULE], 1, holdings);
    session.handle_welcome(&link::encoded(&Welcome { kinds: vec![KIND] })).unwrap();
    session
}

/// The reply to a step of an upload, if one comes at once.
fn upload_step(session: &mut Session, request: &ModuleRequest) -> Option<UploadReply> {
    session.handle_request(START, 99, &request.encoded()).unwrap();
    loop {
        match session.poll_action(START)? {
            Action::Install(stream, download) => {
                let installed = download
                    .install(|_, code, _| Ok((Arc::new(Echo(code.clone())), COMPILED_BYTES)));
                session.handle_installed(stream, installed.ok());
            }
            Action::Reply(99, bytes) => return UploadReply::decode(&bytes).ok(),
            other => panic!("{other:?}"),
        }
    }
}

fn manifest(code: &[u8], data: &[u8]) -> Manifest {
    Manifest::new("boss\x1b", &Blob::new(code), &Blob::new(data), Limits::default())
}

/// Uploads a module, and returns the bytes that the worker wanted.
fn upload(session: &mut Session, code: &[u8], data: &[u8]) -> Vec<u8> {
    let (manifest, whole) = (manifest(code, data), [code, data].concat());
    let module = manifest.id();
    let offered = upload_step(session, &ModuleRequest::Offer(manifest));
    let Some(UploadReply::Wants { start, end }) = offered else { return Vec::new() };
    for offset in (start..end).rev() {
        let piece =
            ModuleRequest::Piece { module, offset, bytes: Packed(&whole[offset as usize..][..1]) };
        assert_eq!(upload_step(session, &piece), Some(UploadReply::Stored));
    }
    let ready = Some(UploadReply::Ready { threads: 1 });
    assert_eq!(upload_step(session, &ModuleRequest::Install(module)), ready);
    whole[start as usize..end as usize].to_vec()
}

fn start_run(session: &mut Session, stream: u64, module: ModuleId) -> Option<Action> {
    let request = ModuleRequest::Run { module, glimpse: Packed(&[]) };
    session.handle_request(START, stream, &request.encoded()).unwrap();
    session.poll_action(START)
}

#[test]
fn only_the_parts_that_have_changed_are_sent_even_on_a_new_connection() {
    let mut session = running_modules(&Options::default());
    assert_eq!(upload(&mut session, b"one", b"table"), b"onetable");
    assert_eq!(upload(&mut session, b"two", b"table"), b"two");
    let mut session = Session::new(START, &[JobKind::MODULE], 1, session.into_holdings());
    assert_eq!(upload(&mut session, b"two", b"table"), b"");
    assert_eq!(upload(&mut session, b"two", b"weights"), b"weights");
    let newest = manifest(b"two", b"weights").id();
    assert_eq!(session.module_labels(), [format!("boss\\u{{1b}} {}", newest.0)]);

    let miss = Action::Reply(0, link::encoded(&RunReply::Miss));
    assert_eq!(start_run(&mut session, 0, manifest(b"one", b"table").id()), Some(miss));
    let previous = start_run(&mut session, 1, manifest(b"two", b"table").id());
    assert!(matches!(previous, Some(Action::Run(_))));
}

#[test]
fn a_module_is_refused_for_wrong_bytes_or_too_much_memory_and_a_stray_piece_is_an_error() {
    let (mut session, offer) = (running_modules(&Options::default()), manifest(b"one", b""));
    let (module, offer) = (offer.id(), ModuleRequest::Offer(offer));
    upload_step(&mut session, &offer);
    for offset in [1, u32::MAX] {
        let stray = ModuleRequest::Piece { module, offset, bytes: Packed(b"one") };
        assert!(session.handle_request(START, 0, &stray.encoded()).is_err());
    }
    upload_step(&mut session, &ModuleRequest::Piece { module, offset: 0, bytes: Packed(b"two") });
    let refused = Some(UploadReply::Refused);
    assert_eq!(upload_step(&mut session, &ModuleRequest::Install(module)), refused);
    let mut frugal = running_modules(&Options::default().max_memory(100 << 20));
    assert_eq!(upload_step(&mut frugal, &offer), refused);
    assert!(welcomed(Budget::default()).handle_request(START, 0, &offer.encoded()).is_err());
}

#[test]
fn a_modules_job_gives_way_to_a_built_in_one_and_to_the_cap_and_stops_when_taken_back() {
    let mut session = running_modules(&Options::default().max_cpu(0.5));
    upload(&mut session, b"one", b"");
    let started = start_run(&mut session, 0, manifest(b"one", b"").id());
    assert!(matches!(started, Some(Action::Run(_))));
    let signal = |signal| Some(Action::Signal(0, signal));

    ask(&mut session, 1, false);
    let expected = [compute(1), signal(Signal::Pause), None];
    assert_eq!([(); 3].map(|()| session.poll_action(START)), expected);
    session.handle_computed(1, None);
    let expected = [reply(1, Reply::Refused), signal(Signal::Go), None];
    assert_eq!([(); 3].map(|()| session.poll_action(START)), expected);

    let usage = Usage { cpu_nanoseconds: 900_000_000, ..Usage::default() };
    session.handle_usage(START, usage);
    assert_eq!(session.poll_action(START), signal(Signal::Pause));
    ask(&mut session, 2, false);
    assert_eq!(session.poll_action(START), compute(2), "the module left no reserve");
    session.handle_computed(2, None);
    assert_eq!(session.poll_action(START), reply(2, Reply::Refused));
    let later = Duration::from_secs(2);
    session.handle_usage(later, usage);
    assert_eq!(session.poll_action(later), signal(Signal::Go));

    session.handle_stream_end(0);
    assert_eq!(session.poll_action(later), signal(Signal::Stop));
    session.handle_run(0, &Echo(Blob::new(b"")).run(&[], Box::new(|| unreachable!())));
    assert_eq!(session.poll_action(later), None);
}

#[test]
fn an_upload_waits_for_the_cap_on_downloads() {
    let mut session = running_modules(&Options::default().max_download(20_000));
    let module = manifest(b"one", b"").id();
    upload_step(&mut session, &ModuleRequest::Offer(manifest(b"one", b"")));
    let usage = Usage { bytes_received: 100_000, ..Usage::default() };
    session.handle_usage(START, usage);
    let piece = ModuleRequest::Piece { module, offset: 0, bytes: Packed(b"one") };
    assert_eq!(upload_step(&mut session, &piece), None);
    let later = Duration::from_secs(5);
    session.handle_usage(later, usage);
    let stored = Action::Reply(99, link::encoded(&UploadReply::Stored));
    assert_eq!(session.poll_action(later), Some(stored));
}

#[test]
fn compiled_modules_are_held_within_the_cap_on_memory() {
    let mut session = running_modules(&Options::default().max_memory(300 << 20));
    for _ in 0..2 {
        assert_eq!(upload(&mut session, b"one", b""), b"one");
        assert_eq!(upload(&mut session, b"two", b""), b"two");
    }
}
