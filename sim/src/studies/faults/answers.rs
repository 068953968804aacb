//! What an advisor says to a job, and what a liar says in its place.

use std::mem::offset_of;
use std::sync::LazyLock;

use npcgrid_advisor::{Advisor, Registry};
use npcgrid_grid::Computed;
use npcgrid_protocol::field::FieldAdvice;
use npcgrid_protocol::{Blob, Job, JobKind, MAX_ADVICE_BYTES};

use super::trace::is_exam;
use crate::Random;

/// The kind of the jobs in a flood, whose advice is their glimpse. An empty one is refused.
pub(super) const ECHO: JobKind = JobKind { id: u16::MAX, version: 1 };

/// The real exams with their answers, which are the same in every run.
pub(super) static EXAMS: LazyLock<Vec<(Job, Vec<u8>)>> = LazyLock::new(|| {
    let registry = Registry::built_in();
    let answer = |job: &Job| advise(&mut Advisor::new(), job, &job.glimpse, &job.blobs);
    registry.exams().filter_map(|job| answer(&job).map(|answer| (job, answer.advice))).collect()
});

/// The answer to `job` of an advisor that has been given `glimpse` and `blobs` for it.
pub(super) fn advise(
    advisor: &mut Advisor,
    job: &Job,
    glimpse: &[u8],
    blobs: &[Blob],
) -> Option<Computed> {
    let mut advice = Vec::new();
    let mut work = job.work;
    if job.kind == ECHO {
        advice.push(*glimpse.first()?);
    } else if is_exam(job.id.0) && glimpse == job.glimpse && blobs == job.blobs {
        advice.clone_from(&EXAMS.iter().find(|(exam, _)| exam.kind == job.kind)?.1);
    } else {
        work = advisor.advise(job.kind, glimpse, blobs, &mut advice).ok()?;
    }
    Some(Computed { advice, work })
}

/// Random bytes: none, a few, as many as the truth has, or too many.
pub(super) fn garbage(truth: &[u8], random: &mut Random) -> Vec<u8> {
    let length = *random.pick(&[0, 3, truth.len(), truth.len(), MAX_ADVICE_BYTES + 1]);
    let words = std::iter::repeat_with(|| random.seed().to_le_bytes());
    words.flatten().take(length).collect()
}

/// The truth, changed so little that the engine is likely to read it.
pub(super) fn plausible(kind: JobKind, mut advice: Vec<u8>, random: &mut Random) -> Vec<u8> {
    if advice.is_empty() {
        advice.push(0);
    } else if kind == JobKind::FIELD {
        for answer in advice.chunks_exact_mut(size_of::<FieldAdvice>()) {
            let term = offset_of!(FieldAdvice, terms) + size_of::<f32>() * random.below(9);
            let values = [-3.0, 3.0, 1e4, -1e9, 1e18, f32::MAX, f32::MIN_POSITIVE, f32::NAN];
            let value = random.pick(&values).to_le_bytes();
            answer[term..][..value.len()].copy_from_slice(&value);
        }
    } else {
        let byte = random.below(advice.len());
        advice[byte] ^= 1 << random.below(4);
    }
    advice
}
