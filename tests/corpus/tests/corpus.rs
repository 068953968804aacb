//! The stored jobs, on this machine.

use std::collections::BTreeSet;

use fearless_simd::Level;
use npcgrid_advisor::{Advisor, Registry};
use npcgrid_corpus::{Sample, levels, samples};
use npcgrid_protocol::JobKind;
use npcgrid_protocol::falloff::Exponents;
use npcgrid_protocol::field::{Expansion, Region};
use npcgrid_protocol::wire::Packed;

/// If advice was meant to change, raise the job kind's version and run `capture-corpus`.
#[test]
fn stored_jobs_get_their_stored_advice_at_every_simd_level() {
    for (name, level) in levels().into_iter().chain([("Fallback".into(), Level::fallback())]) {
        let mut advisor = Registry::built_in_at(level).advisor();
        for sample in samples() {
            assert!(
                sample.is_matched_by(&mut advisor),
                "{name}: {}, {}",
                sample.scene,
                sample.kind
            );
        }
    }
}

#[test]
fn advice_that_differs_by_one_bit_is_no_match() {
    let sample = samples().remove(0);
    let mut advice = sample.advice.to_vec();
    advice[6] ^= 1;
    assert!(!Sample { advice: Packed(&advice), ..sample }.is_matched_by(&mut Advisor::new()));
}

#[test]
fn the_engines_jobs_cover_every_kind_and_every_path_through_a_field() {
    let (mut kinds, mut paths) = (BTreeSet::new(), BTreeSet::new());
    for Sample { kind, glimpse, blobs, .. } in samples().iter().filter(|it| it.scene != "exam") {
        kinds.insert(*kind);
        let mut rest = glimpse.0;
        while *kind == JobKind::FIELD && !rest.is_empty() {
            let region = Region::take(&mut rest, blobs.len()).unwrap();
            let exponents = Exponents::of(region.all_falloffs());
            let is_plain = region.expansion == Expansion::Plain;
            paths.insert(format!("{exponents:?} decays, plain: {is_plain}"));
            paths.insert(format!("walls: {}, plain: {is_plain}", !region.walls.is_empty()));
            paths.insert(format!("centroids: {}, plain: {is_plain}", !region.centroids.is_empty()));
            paths.insert(format!("blocks: {}", region.grid.is_some()));
            paths.insert(format!("personal pulls: {}", !region.personal.is_empty()));
        }
    }
    assert!(kinds.iter().eq(&Registry::built_in().kinds()), "{kinds:?}");
    assert_eq!(paths.len(), 4 + 4 + 4 + 2 + 2, "{paths:#?}");
}
