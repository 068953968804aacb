//! An advisor is an ordinary function, so these need no WebAssembly and no server.

use npcgrid_guest::{Advice, Entity, Glimpse, Plan, Random, Vec2};

use crate::rules::{Ability, Action, Aim, Fight, Hero, Move, Zone};
use crate::{BossNote, HeroNote, Schedule, TimedMove, advise, sample};

/// The plan against one archer, who stands at `h`, once `arrange` has set the fight up.
fn plan_in(rows: &[&str], arrange: impl FnOnce(&mut Fight)) -> Plan {
    let legend = [('B', Entity::npc("boss")), ('h', Entity::player("hero"))];
    let mut glimpse = Glimpse::from_rows(rows, &legend);
    let mut fight = Fight::new(glimpse.entities[0].position);
    fight.heroes[0] = Hero::new(glimpse.entities[1].position, 100.0, 10.0);
    arrange(&mut fight);
    let notes = [BossNote::write(&fight, 500), HeroNote::write(&fight, 0)];
    (glimpse.entities[0].attached, glimpse.entities[1].attached) = (&notes[0], &notes[1]);
    advise(&glimpse)
}

fn actions(plan: &Plan) -> Vec<Option<Action>> {
    let moves = plan
        .steps
        .iter()
        .filter_map(|step| Some(TimedMove::from_action(step.action?, step.target)));
    moves.map(|timed| timed.what.map(|what| what.action)).collect()
}

#[test]
fn it_throws_a_hero_under_a_meteor_only_when_there_is_no_time_left_to_run() {
    let open = ".".repeat(24);
    let mut rows = [open.as_str(); 17];
    rows[8] = "....B.....h.............";
    let plan = plan_in(&rows, |fight| {
        let (boss, hero) = (fight.boss.position, fight.heroes[0].position);
        let meteor = Zone::aimed(Ability::Meteor, Aim::Long, boss, hero);
        fight.zones[0] = Some(Zone { age: 12, ..meteor });
        fight.boss.cooldowns = [1000; Ability::COUNT];
        fight.boss.cooldowns[Ability::Gust as usize] = 0;
    });
    // The cheap rule would gust at once, and the hero would have a second to run out again.
    assert_eq!(actions(&plan)[0], Some(Action::Chase), "{plan:?}");
}

#[test]
fn a_newer_plan_takes_over_from_its_first_move_even_as_the_clock_wraps() {
    let chase = |target| Some(Move { action: Action::Chase, target });
    let (mut schedule, now) = (Schedule::default(), 65_520_u16);
    for (wait, target) in [(0, 0), (12, 1), (24, 2), (14, 3)] {
        let timed = TimedMove { due: now.wrapping_add(wait), what: chase(target) };
        schedule.add(TimedMove::from_action(timed.to_action(), Some(target)), now);
    }
    let due = [0, 12, 24].map(|wait| schedule.due(now.wrapping_add(wait)));
    assert_eq!(due, [chase(0), chase(3), None]);
}

#[test]
fn a_glimpse_gives_one_plan_which_the_engine_accepts() {
    for seed in 0..5 {
        let bytes = sample::glimpse(100, seed);
        let glimpse = Glimpse::from_bytes(&bytes).unwrap();
        let plan = advise(&glimpse);
        assert!(!actions(&plan).is_empty() && plan == advise(&glimpse));
        Advice::from(plan).check(&glimpse).unwrap();
    }
}

#[test]
fn with_nothing_attached_the_boss_behaves_as_usual() {
    let legend = [('B', Entity::npc("boss")), ('h', Entity::player("hero"))];
    assert_eq!(advise(&Glimpse::from_rows(&["B..h"], &legend)), Plan::default());
}

#[test]
fn a_zone_covers_what_its_shape_says_and_the_way_out_leads_out() {
    let mut random = Random::new(1);
    let zone = |ability| Zone::aimed(ability, Aim::At, Vec2::ZERO, Vec2::new(6.0, 0.0));
    for _ in 0..2000 {
        let place @ Vec2 { x, y } = Vec2::from([(); 2].map(|()| 24.0 * random.unit() - 12.0));
        let is_near = |centre: f32, radius: f32| place.distance(Vec2::new(centre, 0.0)) < radius;
        let is_on_line = (0.0..6.0).contains(&x) && y.abs() < 1.5;
        for (zone, is_inside) in [
            (zone(Ability::Slam), is_near(0.0, 4.5)),
            (zone(Ability::Fire), is_near(6.0, 3.0)),
            (zone(Ability::Gust), is_near(0.0, 9.0) && 3.0 * y.abs() < 4.0 * x),
            (zone(Ability::Charge), is_on_line || is_near(0.0, 1.5) || is_near(6.0, 1.5)),
        ] {
            let (depth, out) = zone.depth(place);
            assert_eq!(zone.covers(place), is_inside, "{zone:?} {place:?}");
            assert!(!is_inside || !zone.covers(place + out * (depth + 0.01)));
        }
    }
}
