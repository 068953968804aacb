//! The jobs that a worker answers on joining.

use npcgrid_advisor::{Advisor, Registry};
use npcgrid_protocol::field::Region;
use npcgrid_protocol::route::{RouteAdvice, Verdict};
use npcgrid_protocol::{Job, JobKind, Rect};

fn exam(kind: JobKind) -> Job {
    Registry::built_in().exams().find(|job| job.kind == kind).unwrap()
}

fn answer(job: &Job) -> (u32, Vec<u8>) {
    let mut advice = Vec::new();
    (Advisor::new().advise(job.kind, &job.glimpse, &job.blobs, &mut advice).unwrap(), advice)
}

#[test]
fn every_kind_has_a_small_cheap_exam() {
    for job @ Job { kind, .. } in Registry::built_in().exams() {
        let blob_bytes: usize = job.blobs.iter().map(|blob| blob.bytes().len()).sum();
        let (bytes, work) = (job.glimpse.len() + blob_bytes, answer(&job).0);
        assert!(bytes < 4000 && work < 400_000, "{kind}: {bytes} bytes, work {work}");
    }
}

#[test]
fn an_error_of_a_few_bits_in_any_falloff_changes_the_answer_to_the_field_exam() {
    let job = exam(JobKind::FIELD);
    let (mut rest, right, mut tried) = (&job.glimpse[..], answer(&job).1, 0);
    while !rest.is_empty() {
        for falloff in Region::take(&mut rest, job.blobs.len()).unwrap().falloffs.iter() {
            let mut wrong = job.clone();
            // A falloff begins with the lowest byte of its weight.
            wrong.glimpse[std::ptr::from_ref(falloff).addr() - job.glimpse.as_ptr().addr()] ^= 2;
            assert_ne!(answer(&wrong).1, right, "{falloff:?}");
            tried += 1;
        }
    }
    assert_eq!(tried, 20);
}

#[test]
fn the_searches_have_many_ways_to_find() {
    for kind in [JobKind::ROUTE, JobKind::ITINERARY] {
        let (_, advice) = answer(&exam(kind));
        let advice = RouteAdvice::decode(&advice, 12, Rect::EVERYWHERE).unwrap();
        let found = advice.verdicts.iter().filter(|&&it| matches!(it.into(), Verdict::Found(_)));
        let counts = (found.count(), advice.waypoints.count());
        assert!(counts.0 >= 8 && counts.1 >= 8, "{kind}: {counts:?}");
    }
}
