//! Advice as it travels. Built modules write these bytes, so a field is only ever appended.

use super::{Advice, Movement, Plan, Step, check_sizes};
use crate::format::{BYTES, FormatError, Layout, Record, Table, Writer, fail, require};
use crate::glimpse::MAX_NPCS;

const MAGIC: &[u8; 4] = b"npcA";
const PLANS: Layout = Layout { id: 2, record_bytes: 16 };
const STEPS: Layout = Layout { id: 3, record_bytes: 40 };

const HAS_ACTION: u32 = 1;

impl Advice {
    /// Reads untrusted bytes, and skips whatever is newer than this crate. What they say has still
    /// to be [checked](Self::check).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let Some(tables) = bytes.strip_prefix(MAGIC) else {
            return fail("it is not advice from a kind's advisor");
        };
        let [bytes, plans, steps] = Table::find(tables, [BYTES, PLANS, STEPS])?;
        require(plans.records().len() <= MAX_NPCS, "it has over 32 plans")?;
        let plans = plans.records().map(|mut plan| {
            let (steps, memory) =
                (steps.part(plan.span())?.records(), bytes.part(plan.span())?.bytes);
            check_sizes(steps.len(), memory.len())?;
            Ok(Plan {
                steps: steps.map(read_step).collect::<Result<_, _>>()?,
                memory: memory.into(),
            })
        });
        plans.collect()
    }

    /// Its bytes, as a module returns them.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut bytes, mut listed) = (Vec::new(), 0);
        let mut out = Writer::new(MAGIC, &mut bytes);
        out.table(PLANS, &self.plans, |out, plan| {
            out.span(&mut listed, plan.steps.len()).bytes(&plan.memory);
        });
        out.table(STEPS, self.plans.iter().flat_map(|plan| &plan.steps), write_step);
        out.finish();
        bytes
    }
}

fn write_step(out: &mut Writer, step: &Step) {
    let movement = match step.movement {
        Movement::Usual => 0,
        Movement::Stay => 1,
        Movement::GoTo { .. } => 2,
        Movement::Follow { .. } => 3,
        Movement::KeepDistance { .. } => 4,
        Movement::Heading(_) => 5,
    };
    let (entity, vector, metres) = step.movement.parts();
    out.u32(movement).entity(entity).vec2(vector).f32(metres).f32(step.pace).entity(step.target);
    out.u32(HAS_ACTION * u32::from(step.action.is_some())).u32(step.action.unwrap_or(0));
    out.f32(step.seconds);
}

fn read_step(mut it: Record) -> Result<Step, FormatError> {
    Ok(Step {
        movement: match (it.u32(), it.entity(), it.vec2(), it.f32()) {
            (0, ..) => Movement::Usual,
            (1, ..) => Movement::Stay,
            (2, _, place, within) => Movement::GoTo { place, within },
            (3, Some(entity), _, within) => Movement::Follow { entity, within },
            (4, Some(entity), _, distance) => Movement::KeepDistance { entity, distance },
            (3 | 4, None, ..) => return fail("an NPC is to follow nobody"),
            (5, _, direction, _) => Movement::Heading(direction),
            _ => return fail("a step has an unknown movement"),
        },
        pace: it.f32(),
        target: it.entity(),
        action: (it.u32() & HAS_ACTION != 0).then_some(it.u32()),
        seconds: it.f32(),
    })
}
