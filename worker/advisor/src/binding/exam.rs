//! The exam for binding jobs.

use npcgrid_protocol::binding::{
    Amount, Arms, BindingGlimpse, Character, Post, Team, Tuning, Weapon,
};
use npcgrid_protocol::wire::{self, Packed};

use crate::exam_random::ExamRandom;

/// One NPC that has met a few players, with more at hand than a fair fight needs.
pub(super) fn write(glimpse: &mut Vec<u8>) {
    let random = &mut ExamRandom::new();
    let mut weapons = Vec::new();
    let mut characters = [(); 8].map(|()| {
        let mut arms = Arms::default();
        for _ in 0..3 {
            let (damage, range_metres) =
                (5.3 + random.below(9) as f32, 2.0 + random.below(30) as f32);
            arms.add_weapon(Weapon { damage, range_metres, damage_type: random.below(4) as u8 });
            arms.add_armour(random.below(4) as u8, 0.07 * random.below(9) as f32);
        }
        let [health, speed, sight] = [70.0 + random.below(60) as f32, 5.3, 80.0].map(Amount::new);
        let mut character = Character {
            place: random.place(),
            health,
            speed,
            sight,
            post: Post::FREE,
            ..Character::default()
        };
        character.arm(&arms, &mut weapons);
        character
    });
    let (players, npcs) = characters.split_at_mut(2);
    npcs[0].post = Post { team: 0, target: 0 };
    let fight = BindingGlimpse {
        tuning: Tuning::Rollouts { difficulty: 0.5, rollouts: 4, seed: 1 },
        min_members: 1,
        max_members: 100,
        teams: Packed(&[Team::default()]),
        players: Packed(players),
        npcs: Packed(npcs),
        weapons: Packed(&weapons),
    };
    wire::encode(&fight, glimpse);
}
