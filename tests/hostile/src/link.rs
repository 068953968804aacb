//! Join URLs with their tickets, and the link's messages. Every decoder is given every input.

use npcgrid_advisor::Registry;
use npcgrid_protocol::link::module::{ModuleRequest, RunReply, UploadReply};
use npcgrid_protocol::link::{Hello, Reply, Request, Welcome, blob_len, encoded};
use npcgrid_protocol::module::{Limits, Manifest, Trap};
use npcgrid_protocol::url::{JoinUrl, Ticket};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{
    Blob, MAX_ADVICE_BYTES, MAX_BLOB_BYTES, MAX_BLOBS_PER_JOB, MAX_GLIMPSE_BYTES,
};

/// What is read is within its limits. A message has one spelling, and a URL reads back as written.
pub fn check(input: &[u8]) -> bool {
    let messages = [
        Hello::decode(input).map(|hello| encoded(&hello)),
        Welcome::decode(input).map(|welcome| encoded(&welcome)),
        Request::decode(input).map(|request| {
            assert!(request.glimpse.len() <= MAX_GLIMPSE_BYTES);
            assert!(request.blob_numbers.len() <= MAX_BLOBS_PER_JOB);
            encoded(&request)
        }),
        Reply::decode(input).map(|reply| {
            assert!(!matches!(reply, Reply::Advice(advice) if advice.len() > MAX_ADVICE_BYTES));
            encoded(&reply)
        }),
        ModuleRequest::decode(input).map(|request| request.encoded()),
        UploadReply::decode(input).map(|reply| encoded(&reply)),
        RunReply::decode(input).map(|reply| encoded(&reply)),
    ];
    assert!(messages.iter().flatten().all(|again| again == input));
    let blob_bytes = input.first_chunk().and_then(|&header| blob_len(header).ok());
    assert!(blob_bytes.is_none_or(|bytes| bytes <= MAX_BLOB_BYTES));

    let url = String::from_utf8_lossy(input).parse::<JoinUrl>();
    if let Ok(url) = &url {
        assert_eq!(url.to_string().parse().as_ref(), Ok(url));
        assert!(url.address().bytes().all(|byte| byte.is_ascii_graphic()));
    }
    url.is_ok() || messages.iter().any(Result::is_ok)
}

/// Each form of URL and of message, with the stored jobs and their advice among them.
pub fn seeds() -> Vec<Vec<u8>> {
    let secrets = format!("{}/{}", "0c".repeat(32), "a7".repeat(16));
    let addresses = ["127.0.0.1:4433", "[::1]:1", "[::ffff:127.0.0.1]:9", "play.example:65535"];
    let mut seeds = Vec::from(addresses.map(|at| format!("npcgrid://{at}/{secrets}").into_bytes()));
    seeds.push(format!("npcgrid://play.example:1/{}", "0c".repeat(32)).into_bytes());
    let kinds = Registry::built_in().kinds();
    seeds.push(encoded(&Hello { ticket: None, instance: [9; 8], kinds: kinds.clone() }));
    seeds.push(encoded(&Welcome { kinds: kinds.clone() }));
    seeds.push(encoded(&Hello { ticket: Some(Ticket::new([7; 16])), instance: [9; 8], kinds }));
    seeds.extend([Reply::Busy, Reply::Miss, Reply::Refused].iter().map(encoded));
    let manifest = Manifest::new("boss", &Blob::new(b"code"), &Blob::new(b""), Limits::default());
    let (module, bytes) = (manifest.id(), Packed(&b"code"[..]));
    let requests = [
        ModuleRequest::Offer(manifest),
        ModuleRequest::Piece { module, offset: 0, bytes },
        ModuleRequest::Install(module),
        ModuleRequest::Run { module, glimpse: bytes },
    ];
    seeds.extend(requests.iter().map(ModuleRequest::encoded));
    seeds.push(encoded(&UploadReply::Wants { start: 0, end: 4 }));
    seeds.push(encoded(&RunReply::Advice { advice: bytes, work: 1000 }));
    seeds.push(encoded(&RunReply::Trapped(Trap::OutOfFuel)));
    for sample in npcgrid_corpus::samples() {
        let blob_numbers = (0..sample.blobs.len()).map(|index| 1 << (index % 64)).collect();
        let (kind, is_exam, glimpse) = (sample.kind, sample.blobs.is_empty(), sample.glimpse);
        seeds.push(encoded(&Request { kind, is_exam, blob_numbers, glimpse }));
        seeds.push(encoded(&Reply::Advice(Packed(&sample.advice))));
    }
    seeds
}
