//! Binding advice, from glimpses written by hand and at random.

use npcgrid_advisor::Advisor;
use npcgrid_protocol::binding::{
    Amount, Arms, BindingAdvice, BindingGlimpse, Character, MAX_NPCS, MAX_PLAYERS, MAX_POINTS,
    MAX_ROLLOUTS, NONE, Post, STRATEGIES, Scores, Strategy, Team, Tuning, Weapon, WeaponRecord,
};
use npcgrid_protocol::field::Place;
use npcgrid_protocol::wire::{self, Packed};
use npcgrid_protocol::{JobKind, Vec2};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const SCORES: Tuning =
    Tuning::Score(Scores { weak_margin: 0.2, target_score: 0.4, dead_band: 0.5 });

fn rollouts(difficulty: f32) -> Tuning {
    Tuning::Rollouts { difficulty, rollouts: 16, seed: 7 }
}

/// Players are added before NPCs.
#[derive(Default)]
struct Scene {
    teams: Vec<Team>,
    players: Vec<Character>,
    npcs: Vec<Character>,
    weapons: Vec<WeaponRecord>,
}

struct Answer {
    strategies: Vec<Strategy>,
    teams: Vec<u8>,
    bytes: Vec<u8>,
    work: u32,
}

impl Answer {
    fn sent(&self) -> usize {
        self.teams.iter().filter(|&&team| team != NONE).count()
    }
}

impl Scene {
    fn character(
        &mut self,
        [x, y]: [f32; 2],
        health: f32,
        damage: f32,
        range_metres: f32,
    ) -> Character {
        let mut arms = Arms::default();
        arms.add_weapon(Weapon { damage, range_metres, damage_type: 0 });
        let [health, speed, sight] = [health, 5.0, 40.0].map(Amount::new);
        let place = Place::new(Vec2::new(x, y));
        let mut character =
            Character { place, health, speed, sight, post: Post::FREE, ..Character::default() };
        character.arm(&arms, &mut self.weapons);
        character
    }

    fn player(&mut self, at: [f32; 2], health: f32) {
        let player = self.character(at, health, 10.0, 60.0);
        self.players.push(player);
    }

    fn npc(&mut self, at: [f32; 2], health: f32, team: u8) {
        let npc = self.character(at, health, 10.0, 60.0);
        self.npcs.push(Character {
            post: if team == NONE { Post::FREE } else { Post { team, target: 0 } },
            ..npc
        });
        self.teams.resize(self.teams.len().max(usize::from(team.wrapping_add(1))), Team::default());
    }

    /// Players and NPCs who are all alike and in range, with the first NPC in a binding.
    fn lines(players: u8, npcs: u8, npc_health: f32) -> Self {
        let mut scene = Self::default();
        (0..players).for_each(|number| scene.player([0.0, 0.2 * f32::from(number)], 100.0));
        (0..npcs).for_each(|number| {
            scene.npc(
                [30.0, 0.2 * f32::from(number)],
                npc_health,
                if number == 0 { 0 } else { NONE },
            );
        });
        scene
    }

    fn advise(&self, tuning: Tuning) -> Answer {
        let (mut glimpse, mut bytes) = (Vec::new(), Vec::new());
        let (teams, weapons) = (Packed(&self.teams[..]), Packed(&self.weapons[..]));
        let (players, npcs) = (Packed(&self.players[..]), Packed(&self.npcs[..]));
        wire::encode(
            &BindingGlimpse {
                tuning,
                min_members: 1,
                max_members: 128,
                teams,
                players,
                npcs,
                weapons,
            },
            &mut glimpse,
        );
        let work = Advisor::new().advise(JobKind::BINDING, &glimpse, &[], &mut bytes).unwrap();
        let advice = BindingAdvice::read(&bytes, npcs.len(), players.len()).unwrap();
        let strategies =
            advice.plans.iter().map(|plan| STRATEGIES[usize::from(plan.strategy)]).collect();
        Answer {
            strategies,
            teams: advice.posts.iter().map(|post| post.team).collect(),
            work,
            bytes,
        }
    }

    fn random(seed: u64) -> Self {
        let (mut random, mut scene) = (ChaCha8Rng::seed_from_u64(seed), Self::default());
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        let (players, teams, side) = (below(12), 1 + below(3), [20, 120, 1000][below(3)]);
        scene.teams.resize_with(teams, || Team {
            luck: (below(65_536) as u16).into(),
            strategy: below(7) as u8,
            flags: below(8) as u8,
        });
        for number in 0..players + below(30) {
            let [health, damage] = [100.0, 10.0]
                .map(|usual| [usual, usual, usual, 1.7 * usual, 0.0, MAX_POINTS][below(6)]);
            let at = [(); 2].map(|()| below(side) as f32 - 0.5 * side as f32);
            let mut character = scene.character(at, health, damage, below(40) as f32);
            if number >= players && players > 0 && below(3) == 0 {
                character.post = Post { team: below(teams) as u8, target: below(players) as u8 };
                character.is_pledged = (below(5) == 0).into();
            }
            if number < players { &mut scene.players } else { &mut scene.npcs }.push(character);
        }
        scene
    }
}

#[test]
fn the_teams_that_should_win_and_lose_lie_either_side_of_the_square_law() {
    // Sides that focus their fire are even when their strengths times their numbers squared are.
    for (players, npc_health, even) in [(10, 100.0, 10), (10, 25.0, 20), (30, 400.0, 15)] {
        let mut scene = Scene::lines(players, 60, npc_health);
        let [winners, losers] = [0, u16::MAX].map(|luck| {
            scene.teams[0].luck = luck.into();
            scene.advise(rollouts(0.5)).sent()
        });
        assert!(
            (even + 1..=even * 14 / 10).contains(&winners),
            "{winners} win where {even} are even"
        );
        assert!((even * 7 / 10..=even).contains(&losers), "{losers} lose where {even} are even");
    }
}

#[test]
fn at_full_difficulty_a_team_takes_a_cheap_victory_and_puts_off_a_dear_one() {
    let fights = |scene: &Scene| scene.advise(rollouts(1.0)).strategies[0].fights();
    let far_off = |npcs| {
        let mut scene = Scene::lines(10, npcs, 100.0);
        scene.npcs.iter_mut().for_each(|npc| {
            (npc.sight, npc.place) = (Amount::new(150.0), Place::new(Vec2::new(120.0, 0.0)));
        });
        scene
    };
    assert!(fights(&far_off(30)) && !fights(&far_off(10)));
    let mut bound = far_off(10);
    bound.teams[0].flags = Team::BOUND_TO_FIGHT;
    assert!(fights(&bound));
}

#[test]
fn enlargement_takes_the_most_useful_and_none_who_would_bring_in_more_than_it_adds() {
    let mut scene = Scene::default();
    scene.player([0.0, 0.0], 200.0);
    scene.player([100.0, 0.0], 900.0);
    scene.npc([30.0, 0.0], 100.0, 0);
    for (x, health) in [(31.0, 50.0), (32.0, 120.0), (65.0, 500.0), (33.0, 80.0)] {
        scene.npc([x, 0.0], health, NONE);
    }
    // 100 + 120 + 80 is the first sum to reach 1.4 times 200.
    assert_eq!(scene.advise(SCORES).teams, [0, NONE, 0, NONE, 0]);
}

#[test]
fn reduction_lets_the_weakest_go_and_stops_short_of_the_target() {
    let mut scene = Scene::default();
    scene.player([0.0, 0.0], 100.0);
    [60.0, 20.0, 90.0, 30.0].into_iter().for_each(|health| scene.npc([30.0, 0.0], health, 0));
    assert_eq!(scene.advise(SCORES).teams, [0, NONE, 0, NONE]);
    scene.npcs[1].is_pledged = 1;
    assert_eq!(scene.advise(SCORES).teams, [0, 0, 0, NONE]);
}

#[test]
fn a_negative_binding_unites_with_an_allied_positive_one_and_otherwise_keeps_away() {
    for (x, teams, first) in [(60.0, [0, 0], Strategy::Attack), (75.0, [0, 1], Strategy::Retreat)] {
        let mut scene = Scene::default();
        scene.player([0.0, 0.0], 100.0);
        scene.player([95.0, 0.0], 100.0);
        scene.npc([30.0, 0.0], 40.0, 0);
        scene.npc([x, 0.0], 300.0, 1);
        let answer = scene.advise(SCORES);
        assert_eq!((&answer.teams[..], answer.strategies[0]), (&teams[..], first));
    }
}

#[test]
fn the_dearest_glimpse_stays_within_the_limit_on_work() {
    for gap in [0.0, 51.0] {
        let mut scene = Scene::default();
        let spot =
            |number: usize| [number % 8, number / 8 % 8].map(|step| gap * step as f32 - 200.0);
        (0..MAX_PLAYERS).for_each(|number| scene.player(spot(number), MAX_POINTS));
        (0..MAX_NPCS).for_each(|number| scene.npc(spot(number), MAX_POINTS, 0));
        (0..MAX_NPCS)
            .for_each(|number| scene.npcs[number].post.target = (number % MAX_PLAYERS) as u8);
        let answer =
            scene.advise(Tuning::Rollouts { difficulty: 0.5, rollouts: MAX_ROLLOUTS, seed: 0 });
        assert!((10_000_000..Advisor::MAX_WORK / 2).contains(&answer.work), "{}", answer.work);
    }
}

#[test]
fn advice_is_well_formed_for_any_fight_and_the_same_in_every_build_of_this_version() {
    let mut hasher = blake3::Hasher::new();
    for seed in 0..300 {
        let tuning =
            [SCORES, Tuning::Rollouts { difficulty: 0.5, rollouts: 3, seed }, rollouts(1.0)];
        hasher.update(&Scene::random(seed).advise(tuning[seed as usize % 3]).bytes);
    }
    let golden = (1, "bb75e471101eae73");
    assert_eq!((JobKind::BINDING.version, &hasher.finalize().to_hex()[..16]), golden);
}
