//! Binding advice: who should fight whom, and how.

mod fight;
mod muster;
mod rollout;
mod scoring;

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::{BindingAdvice, BindingGlimpse, Plan, Post, Strategy, Tuning};
use npcgrid_protocol::field::Place;
use npcgrid_protocol::wire::{self, Packed, WireError};

use self::fight::{Fight, Players};
use self::rollout::Rollouts;

/// The work of weighing one NPC against one player, as often as tuning does.
const WORK_PER_PAIR: usize = 25;

/// A binding as it should be.
#[derive(Debug)]
struct Squad {
    /// Each NPC with its target.
    members: Vec<(usize, u8)>,
    strategy: Strategy,
    rally: Vec2,
    foes: Players,
}

pub(crate) fn advise(glimpse: &[u8], advice: &mut Vec<u8>) -> Result<u32, WireError> {
    let glimpse = BindingGlimpse::read(glimpse)?;
    let fight = Fight::new(glimpse);
    let mut work = (WORK_PER_PAIR * (fight.npcs.len() + 1) * (fight.players.len() + 1)) as u32;
    let squads = match glimpse.tuning {
        Tuning::Score(scores) => scoring::tune(&fight, scores),
        Tuning::Rollouts { difficulty, rollouts, seed } => {
            let mut rollouts = Rollouts::new(&fight, rollouts, seed);
            let squads = muster::tune(&fight, difficulty, &mut rollouts);
            work += rollouts.work();
            squads
        }
    };

    let mut posts = vec![Post::FREE; fight.npcs.len()];
    let mut plans = Vec::new();
    for Squad { members, strategy, rally, foes } in
        squads.iter().filter(|it| !it.members.is_empty())
    {
        for &(npc, target) in members {
            posts[npc] = Post { team: plans.len() as u8, target };
        }
        plans.push(Plan {
            strategy: *strategy as u8,
            rally: Place::new(*rally),
            foes: (*foes).into(),
        });
    }
    wire::encode(&BindingAdvice { plans: Packed(&plans), posts: Packed(&posts) }, advice);
    Ok(work)
}
