//! The advisor that `docs/advisors.md` builds.

use npcgrid_guest::{Glimpse, Plan, Step, Vec2};

const SLAM: u32 = 1;
const SLAM_METRES: f32 = 3.0;
const COOLDOWN_SECONDS: f32 = 4.0;

npcgrid_guest::advisor!(advise);

fn advise(glimpse: &Glimpse) -> Plan {
    let (me, npc) = (&glimpse.entities[0], &glimpse.npcs[0]);
    let cooldown = npc.memory.try_into().map_or(0.0, f32::from_le_bytes) - npc.memory_age;
    // How many players a slam there would hit, once this advice has arrived.
    let hits = |place: Vec2| {
        let places = glimpse.players().map(|(_, it)| it.position + it.velocity * glimpse.delay);
        let near = places.filter(|&it| it.distance(place) < SLAM_METRES);
        near.filter(|&it| glimpse.ground.line_of_sight(place, it)).count() as f32
    };

    let (walks, mut random) =
        (glimpse.ground.distances_to(me.position, me.radius), glimpse.random());
    let (mut best, mut best_score) = (me.position, hits(me.position));
    for _ in 0..20_000 {
        let place = me.position + Vec2::new(random.unit() - 0.5, random.unit() - 0.5) * 40.0;
        let Some(metres) = walks.distance(place) else { continue };
        let score = hits(place) - 0.1 - 0.02 * metres;
        if score > best_score {
            (best, best_score) = (place, score);
        }
    }

    let (step, cooldown) = match best == me.position {
        true if best_score == 0.0 => (Step::usual(), cooldown),
        true if cooldown <= 0.0 => (Step::stay().action(SLAM), COOLDOWN_SECONDS),
        _ => (Step::go_to(best, 0.0), cooldown),
    };
    step.remember(cooldown.to_le_bytes())
}

#[test]
fn it_slams_a_lone_hero_but_would_rather_have_two() {
    use npcgrid_guest::{Entity, Movement};
    let legend = [('O', Entity::npc("ogre")), ('h', Entity::player("hero"))];
    let step = |rows| advise(&Glimpse::from_rows(rows, &legend)).steps[0];

    assert_eq!(step(&["hO....."]).action, Some(SLAM));
    let movement = step(&["hO..#....h", "..........", "....#....h"]).movement;
    assert!(matches!(movement, Movement::GoTo { place, .. } if place.x > 6.0));
}
