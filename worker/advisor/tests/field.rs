//! Field advice, from bytes to bytes.

use fearless_simd::Level;
use npcgrid_advisor::{AdviseError, Advisor, Registry};
use npcgrid_protocol::falloff::Falloff;
use npcgrid_protocol::field::*;
use npcgrid_protocol::tile::Tile;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{Blob, JobKind, Vec2};
use proptest::prelude::*;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const SIGHT: f32 = 40.0;
const SOFTENING: f32 = 0.25;

#[derive(Clone)]
struct Scene {
    expansion: Expansion,
    /// By class, for the one profile.
    falloffs: Vec<FalloffRecord>,
    subjects: Vec<Subject>,
    sources: Vec<Source>,
    centroids: Vec<Centroid>,
    personal: Vec<Personal>,
    tile: Option<Tile>,
}

impl Scene {
    /// Still sources of one falloff, and one subject that is not among them.
    fn plain(subject: [f32; 2], sources: &[[f32; 2]]) -> Self {
        let place = |[x, y]: [f32; 2]| Place::new(Vec2::new(x, y));
        let none = NO_SOURCE.into();
        let subject =
            Subject { place: place(subject), itself: none, special: [none; 2], ..<_>::default() };
        Self {
            expansion: Expansion::Plain,
            falloffs: vec![Falloff { weight: 20.0, decay: 2.0 }.into()],
            subjects: vec![subject],
            sources: sources
                .iter()
                .map(|&at| Source { place: place(at), ..<_>::default() })
                .collect(),
            centroids: vec![],
            personal: vec![],
            tile: None,
        }
    }

    /// Moving sources of three falloffs, the first twenty of which are subjects.
    fn random(seed: u64, sources: usize) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut vector = |size: f32| {
            let [x, y] = [(); 2].map(|()| (rng.next_u32() % 2001) as f32 / 1000.0 - 1.0);
            Vec2::new(x, y) * size
        };
        let mut scene = Self::plain([0.0; 2], &[]);
        let last_decay = if seed.is_multiple_of(2) { 3.0 } else { 2.5 };
        let falloffs = [(20.0, 2.0), (-4.0, 1.0), (30.0, last_decay)];
        scene.falloffs = falloffs.map(|(weight, decay)| Falloff { weight, decay }.into()).into();
        scene.sources = (0..sources)
            .map(|number| {
                let (place, drift) = (Place::new(vector(60.0)), Drift::new(vector(4.0)));
                Source { place, drift, class: (number % 3) as u8 }
            })
            .collect();
        scene.centroids =
            vec![Centroid { place: Place::new(vector(30.0)), class: 1, count: 7.into() }];
        scene.subjects = (0..20u16)
            .zip(&scene.sources)
            .map(|(number, &Source { place, drift, .. })| Subject {
                place,
                drift,
                itself: number.into(),
                ..scene.subjects[0]
            })
            .collect();
        scene
    }

    fn near_far(self, lead_seconds: f32) -> Self {
        Self { expansion: Expansion::NearFar { lead_seconds }, ..self }
    }

    fn job(&self) -> (Vec<u8>, Vec<Blob>) {
        let blobs: Vec<Blob> = self.tile.iter().map(Tile::to_blob).collect();
        let region = Region {
            expansion: self.expansion,
            softening_metres: SOFTENING,
            profiles: Packed(&[Profile { sight: SIGHT.into(), speed: 5.0.into() }]),
            falloffs: Packed(&self.falloffs),
            subjects: Packed(&self.subjects),
            sources: Packed(&self.sources),
            centroids: Packed(&self.centroids),
            personal: Packed(&self.personal),
            walls: Packed(&[Walls::default()][..blobs.len()]),
            grid: None,
            heights: Packed(&[]),
        };
        let mut glimpse = Vec::new();
        wire::encode(&region, &mut glimpse);
        (glimpse, blobs)
    }

    fn bytes(&self, advisor: &mut Advisor) -> Result<Vec<u8>, AdviseError> {
        let ((glimpse, blobs), mut advice) = (self.job(), Vec::new());
        advisor.advise(JobKind::FIELD, &glimpse, &blobs, &mut advice).map(|_| advice)
    }

    fn advice(&self) -> Vec<FieldAdvice> {
        let bytes = self.bytes(&mut Advisor::new()).unwrap();
        FieldAdvice::all(&bytes, self.subjects.len()).unwrap().to_vec()
    }
}

fn pull(offset: Vec2, falloff: Falloff) -> Vec2 {
    let softened = f64::from(offset.length_squared() + SOFTENING * SOFTENING);
    offset
        * (f64::from(falloff.weight) * libm::pow(softened, -f64::from(falloff.decay + 1.0) / 2.0))
            as f32
}

fn polynomial(advice: &FieldAdvice) -> Polynomial {
    Polynomial(advice.terms.map(Into::into))
}

fn near(advice: &FieldAdvice) -> Vec<u16> {
    advice.near.iter().map(|source| source.get()).filter(|&source| source != NO_SOURCE).collect()
}

#[test]
fn near_sources_are_the_strongest_and_the_polynomial_follows_the_rest_to_its_radius() {
    for seed in 0..20 {
        let scene = Scene::random(seed, 300).near_far(0.0);
        for (subject, advice) in scene.subjects.iter().zip(scene.advice()) {
            let centre = subject.place.offset();
            let mut seen: Vec<(u16, Vec2, Falloff)> = (0..)
                .zip(&scene.sources)
                .map(|(n, s)| {
                    (n, s.place.offset() - centre, scene.falloffs[s.class as usize].into())
                })
                .filter(|&(n, offset, _)| n != subject.itself.get() && offset.length() <= SIGHT)
                .collect();
            let strength = |&(_, offset, falloff): &(u16, Vec2, Falloff)| {
                let softened = (offset.length_squared() + SOFTENING * SOFTENING).sqrt();
                falloff.weight.abs() * libm::powf(softened, -falloff.decay)
            };
            let near = near(&advice);
            let kept: Vec<f32> =
                seen.extract_if(.., |seen| near.contains(&seen.0)).map(|s| strength(&s)).collect();
            assert_eq!(kept.len(), NEAR_SOURCES);
            assert!(kept.iter().all(|&kept| seen.iter().all(|far| strength(far) < kept * 1.001)));

            let crowd = scene.centroids[0].place.offset() - centre;
            if crowd.length() <= SIGHT {
                seen.push((NO_SOURCE, crowd, Falloff { weight: -28.0, decay: 1.0 }));
            }
            let scale: f32 = seen.iter().map(strength).sum();
            let radius = f32::from(advice.radius.get()) / Place::STEPS_PER_METRE;
            for (share, tolerance) in [(0.0, 1e-5), (0.25, 0.01), (1.0, 0.25)] {
                let step = Vec2::new(0.6, -0.8) * (radius * share);
                let want = seen.iter().fold(Vec2::ZERO, |sum, s| sum + pull(s.1 - step, s.2));
                assert!((polynomial(&advice).at(step) - want).length() <= tolerance * scale);
            }
        }
    }
}

#[test]
fn a_wall_hides_the_source_behind_it_and_stops_the_prediction() {
    let mut scene = Scene::plain([10.5, 10.5], &[[20.5, 10.5], [10.5, 20.5]]).near_far(2.0);
    scene.subjects[0].drift = Drift::new(Vec2::new(5.0, 0.0));
    let open = scene.advice()[0];
    assert_eq!(near(&open), [0, 1]);
    assert!(open.centre.offset().x > 16.0);

    scene.tile = Some(Tile { rows: [1 << 15; 64] });
    let walled = scene.advice()[0];
    assert_eq!(near(&walled), [1]);
    assert_eq!(polynomial(&walled), Polynomial::default());
    assert!((11.0..15.0).contains(&walled.centre.offset().x));
}

#[test]
fn a_goal_is_never_in_the_far_field_unless_it_comes_as_a_personal_pull() {
    let places: Vec<[f32; 2]> = (1..=12).map(|metres| [metres as f32, 0.0]).collect();
    let mut scene = Scene::plain([0.0; 2], &places);
    scene.subjects[0].special[0] = 11.into();
    assert_eq!(near(&scene.clone().near_far(0.0).advice()[0]), [11, 0, 1, 2, 3, 4, 5, 6]);

    let (far_off, falloff) = (Vec2::new(0.0, 100.0), Falloff { weight: 60.0, decay: 1.0 });
    scene.personal =
        vec![Personal { subject: 0, place: Place::new(far_off), falloff: falloff.into() }];
    let others = places[..11].iter().map(|&[x, y]| pull(Vec2::new(x, y), scene.falloffs[0].into()));
    let want = others.fold(pull(far_off, falloff), |sum, pull| sum + pull);
    assert!((polynomial(&scene.advice()[0]).at(Vec2::ZERO) - want).length() < 1e-4);
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::fallback(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].iter().flatten(),
    );
    levels.push(best);
    levels
}

/// If this fails because the advice was meant to change, raise the version of `JobKind::FIELD`.
#[test]
fn advice_bytes_are_the_same_at_every_simd_level_and_in_every_build_of_this_version() {
    for level in levels() {
        let (mut advisor, mut hasher) =
            (Registry::built_in_at(level).advisor(), blake3::Hasher::new());
        for seed in 0..24 {
            let mut scene = Scene::random(seed, 1000 - 41 * seed as usize);
            if seed % 3 != 0 {
                scene = scene.near_far(seed as f32 / 8.0);
            }
            if seed % 4 < 2 {
                scene.tile = Some(Tile { rows: std::array::from_fn(|y| 0x0101 << (y * 7 % 50)) });
            }
            hasher.update(&scene.bytes(&mut advisor).unwrap());
        }
        let found = (JobKind::FIELD.version, &hasher.finalize().to_hex()[..16]);
        assert_eq!(found, (3, "086855df2a086b24"), "{level:?}");
    }
}

#[test]
fn a_faulty_glimpse_is_refused_with_its_fault() {
    let refusal = |spoil: fn(&mut Scene)| {
        let mut scene = Scene::random(1, 30);
        spoil(&mut scene);
        scene.bytes(&mut Advisor::new()).unwrap_err().to_string()
    };
    let nan = |s: &mut Scene| s.falloffs[0] = Falloff { weight: f32::NAN, decay: 1.0 }.into();
    assert!(refusal(nan).contains("a weight or a decay is out of range"));
    assert!(refusal(|s| s.sources[3].class = 3).contains("a class is unknown"));
    assert!(refusal(|s| s.subjects[0].itself = 30.into()).contains("unknown source"));
    assert!(refusal(|s| s.subjects = s.subjects.repeat(7)).contains("too many subjects"));
    assert!(refusal(|s| s.sources = s.sources.repeat(40)).contains("over the limit of 8192"));
}

proptest! {
    #[test]
    fn a_damaged_glimpse_is_refused_or_gets_valid_advice_whatever_ran_before(
        seed in 0u64..1000,
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
    ) {
        let mut scene = Scene::random(seed, 25).near_far(1.0);
        scene.tile = Some(Tile { rows: [1 << 9; 64] });
        let (mut glimpse, blobs) = scene.job();
        for (at, byte) in damage {
            *at.get_mut(&mut glimpse) = byte;
        }
        let mut used = Advisor::new();
        Scene::random(seed + 1, 200).bytes(&mut used).unwrap();
        let [first, second] = [Advisor::new(), used].map(|mut advisor| {
            let mut advice = Vec::new();
            advisor.advise(JobKind::FIELD, &glimpse, &blobs, &mut advice).map(|_| advice)
        });
        prop_assert_eq!(&first, &second);
        if let Ok(advice) = first {
            for answer in FieldAdvice::all(&advice, advice.len() / size_of::<FieldAdvice>())? {
                answer.check(scene.sources.len())?;
            }
        }
    }
}

/// The far field at each subject, and the work, with all of them in one job or each in its own.
fn together_and_alone(scene: &Scene) -> [(Vec<Vec2>, u32); 2] {
    let advise = |subjects: &[Subject]| {
        let scene = Scene { subjects: subjects.to_vec(), ..scene.clone() };
        let (glimpse, blobs) = scene.job();
        let work = Advisor::new().advise(JobKind::FIELD, &glimpse, &blobs, &mut Vec::new());
        let pull = |it: &FieldAdvice| Vec2::new(it.terms[0].get(), it.terms[1].get());
        (Vec::from_iter(scene.advice().iter().map(pull)), work.unwrap())
    };
    let (pulls, work): (Vec<_>, Vec<_>) = scene.subjects.chunks(1).map(advise).unzip();
    [advise(&scene.subjects), (pulls.concat(), work.iter().sum())]
}

#[test]
fn neighbours_share_lines_of_sight_but_never_through_a_wall() {
    let crowd =
        (0..200_u16).map(|it| [20.2 + 0.7 * f32::from(it % 20), 4.0 + 0.7 * f32::from(it / 20)]);
    let mut scene = Scene::plain([0.0; 2], &Vec::from_iter(crowd));
    // A thin wall runs between the crowd and the subjects, with a gap that only some can see through.
    scene.tile =
        Some(Tile { rows: std::array::from_fn(|y| u64::from(!(5..9).contains(&y)) << 14) });
    let subject = |x, y| Subject { place: Place::new(Vec2::new(x, y)), ..scene.subjects[0] };
    let at_gap = (0..16_u16)
        .map(|it| subject(10.2 + 0.5 * f32::from(it % 4), 6.2 + 0.5 * f32::from(it / 4)));
    scene.subjects = at_gap.chain([subject(15.5, 30.5), subject(13.9, 30.5)]).collect();

    let [(shared, work), (own, lone_work)] = together_and_alone(&scene);
    assert!(3 * work < lone_work, "{work} against {lone_work}");
    for (shared, own) in shared.iter().zip(&own) {
        assert!((*shared - *own).length() <= 0.25 * own.length(), "{shared:?} for {own:?}");
    }
    assert!(own[16] != Vec2::ZERO && own[17] == Vec2::ZERO);

    scene.sources = scene.sources.into_iter().step_by(7).collect();
    let [(shared, _), (own, _)] = together_and_alone(&scene);
    assert_eq!(shared, own, "scarce sources have lines of their own");
}
