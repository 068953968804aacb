//! Binding advice: who should fight whom, and how.

mod exam;
mod fight;
mod rollout;
mod scoring;
mod selection;

use npcgrid_protocol::binding::{BindingAdvice, BindingGlimpse, Plan, Post, Strategy, Tuning};
use npcgrid_protocol::field::Place;
use npcgrid_protocol::wire::{self, Packed, WireError};
use npcgrid_protocol::{Blob, JobKind, Vec2};

use self::fight::{Fight, Players};
use self::rollout::Rollouts;
use crate::registry::Advise;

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

#[derive(Debug)]
pub(crate) struct BindingAdvisor;

impl Advise for BindingAdvisor {
    fn kind(&self) -> JobKind {
        JobKind::BINDING
    }

    fn advise(
        &mut self,
        glimpse: &[u8],
        _: &[Blob],
        advice: &mut Vec<u8>,
    ) -> Result<u32, WireError> {
        let glimpse = BindingGlimpse::read(glimpse)?;
        let fight = Fight::new(glimpse);
        let mut work = (WORK_PER_PAIR * (fight.npcs.len() + 1) * (fight.players.len() + 1)) as u32;
        let squads = match glimpse.tuning {
            Tuning::Score(scores) => scoring::tune(&fight, scores),
            Tuning::Rollouts { difficulty, rollouts, seed } => {
                let mut rollouts = Rollouts::new(&fight, rollouts, seed);
                let squads = selection::tune(&fight, difficulty, &mut rollouts);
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

    fn exam(&self, glimpse: &mut Vec<u8>) -> Vec<Blob> {
        exam::write(glimpse);
        Vec::new()
    }
}
