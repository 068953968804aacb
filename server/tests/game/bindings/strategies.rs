//! What each strategy does to ten orcs, who start in a loose column 30 to 60 m east of a hero.

use npcgrid::{Gear, State, Strategy};
use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::Plan;
use npcgrid_protocol::field::Place;

use super::{accepted, advised_by, all_together, rules};
use crate::stage::{Point, Stage, distance, map};

struct Scene {
    stage: Stage,
    hero: u64,
    orcs: Vec<u64>,
}

impl Scene {
    /// `rally` counts from the hero.
    fn new(strategy: Strategy, [x, y]: [f32; 2], rest: &str) -> Self {
        let plan = Plan { rally: Place::new(Vec2::new(x, y)), ..Plan::default() };
        let mut stage = advised_by(&(rules("difficulty = 1") + rest), move |job, _| {
            vec![(0.0, accepted(job, all_together(job, strategy, plan)))]
        });
        let hero = stage.spawn("hero", [0.0, 0.0]);
        let place = |number: u32| [30.0 + 3.0 * f64::from(number), f64::from(number % 3) - 1.0];
        let orcs = (0..10).map(|number| stage.spawn("orc", place(number))).collect();
        stage.run(0.5);
        assert!(
            stage
                .orders
                .values()
                .all(|order| (order.strategy, order.target) == (Some(strategy), Some(hero)))
        );
        Self { stage, hero, orcs }
    }

    fn of(strategy: Strategy) -> Self {
        Self::new(strategy, [45.0, 0.0], "")
    }

    /// The distances from the hero to the nearest orc and to the furthest.
    fn span(&self) -> [f64; 2] {
        let distances = || self.orcs.iter().map(|&orc| self.stage.apart(orc, self.hero));
        [distances().fold(f64::MAX, f64::min), distances().fold(0.0, f64::max)]
    }

    fn centre(&self) -> Point {
        [0, 1].map(|axis| self.orcs.iter().map(|&orc| self.stage.at(orc)[axis]).sum::<f64>() / 10.0)
    }

    /// How far the last is behind when the first is within five metres.
    fn straggle(mut self) -> f64 {
        while self.span()[0] > 5.0 {
            self.stage.tick();
            assert!(self.stage.now < 20.0);
        }
        self.span()[1] - self.span()[0]
    }

    fn let_hero_walk(&mut self, velocity: Point, seconds: f64) {
        let hero = self.hero;
        self.stage.run_with(seconds, |stage| stage.walk(hero, velocity));
    }
}

#[test]
fn attackers_arrive_as_they_come_and_those_who_approach_arrive_together() {
    let [attack, approach] =
        [Strategy::Attack, Strategy::Approach].map(|it| Scene::of(it).straggle());
    assert!(attack > 25.0 && approach < 0.65 * attack, "{attack} m and {approach} m");
}

#[test]
fn besiegers_close_in_from_all_sides() {
    let sides = |strategy| {
        let mut scene = Scene::of(strategy);
        let mut sides = std::collections::BTreeMap::new();
        scene.stage.run_with(30.0, |stage| {
            for &orc in scene.orcs.iter().filter(|&&orc| stage.apart(orc, scene.hero) < 8.0) {
                sides.entry(orc).or_insert(stage.at(orc).map(|at| at > 0.0));
            }
        });
        assert_eq!(sides.len(), 10);
        std::collections::BTreeSet::from_iter(sides.into_values()).len()
    };
    assert!(sides(Strategy::Attack) <= 2);
    assert_eq!(sides(Strategy::Besiege), 4);
}

#[test]
fn defenders_close_ranks_where_they_stand() {
    let mut scene = Scene::of(Strategy::Defense);
    scene.let_hero_walk([2.0, 0.0], 5.0);
    let centre = scene.centre();
    assert!(distance(centre, [43.5, 0.0]) < 2.0, "{centre:?}");
    assert!(scene.orcs.iter().all(|&orc| distance(scene.stage.at(orc), centre) < 5.5));
}

#[test]
fn those_who_retreat_run_out_of_sight_and_their_binding_ends() {
    let mut scene = Scene::of(Strategy::Retreat);
    // They go on for as long as they remember the hero.
    scene.stage.run(10.0);
    assert!(scene.span()[0] > 50.0);
    assert!(
        scene
            .stage
            .orders
            .values()
            .all(|order| order.binding.is_none() && order.state == State::Idle)
    );
}

#[test]
fn those_who_allure_fall_back_on_their_rally_only_as_the_player_comes() {
    let mut scene = Scene::new(Strategy::Allure, [60.0, 80.0], "");
    scene.stage.run(3.0);
    assert!(scene.centre()[1].abs() < 1.0);
    scene.let_hero_walk([4.0, 0.0], 8.0);
    assert!(
        scene.centre()[1] > 10.0 && (15.0..40.0).contains(&scene.span()[0]),
        "{:?}",
        scene.centre()
    );
}

#[test]
fn those_who_follow_keep_the_player_at_the_edge_of_sight() {
    let mut scene = Scene::of(Strategy::Follow);
    for velocity in [[-4.0, 0.0], [4.0, 0.0], [0.0, 4.0]] {
        scene.let_hero_walk(velocity, 10.0);
        assert!((24.0..40.0).contains(&scene.span()[0]), "{:?}", scene.span());
        assert!(scene.stage.orders.values().all(|order| order.binding.is_some()));
    }
}

#[test]
fn influences_bend_a_strategy() {
    let sideways = |rest| {
        let mut scene = Scene::new(Strategy::Attack, [0.0; 2], rest);
        scene.stage.spawn("bone", [20.0, 2.0]);
        let mut least: f64 = 0.0;
        scene.stage.run_with(5.0, |stage| least = least.min(stage.at(scene.orcs[0])[1]));
        least
    };
    assert!(sideways("[[influence]]\nfrom = 'bone'\nweight = -100.0") < sideways("") - 1.0);
}

#[test]
fn an_archer_stops_at_its_range_unless_a_wall_is_between() {
    for (has_wall, range) in [(false, 16.0..17.1), (true, 0.0..12.0)] {
        let walls = map(60, 30, |x, y| has_wall && x == 12 && y < 20);
        let mut stage = Stage::new(&rules("difficulty = 1"), 0.5).with_map(walls);
        let (hero, archer) = (stage.spawn("hero", [10.5, 12.5]), stage.spawn("orc", [45.5, 12.5]));
        stage.changes.gear(archer, &Gear::new(1000.0).weapon(0, 50.0, 20.0));
        stage.changes.attacked_by(archer, hero);
        stage.arrives_within(15.0, archer);
        assert!(range.contains(&stage.apart(archer, hero)), "{}", stage.apart(archer, hero));
    }
}
