//! What a kind's advisor answers.

mod bytes;

use crate::format::{FormatError, require};
use crate::glimpse::Glimpse;
use crate::vec2::Vec2;

/// The most steps in one plan.
pub const MAX_STEPS: usize = 16;
/// The most bytes that one NPC remembers.
pub const MAX_MEMORY_BYTES: usize = 4096;
/// No coordinate or distance in advice is greater than this.
pub const MAX_METRES: f32 = 100_000.0;

/// The answer to a glimpse. For a lone NPC, a [`Plan`] or a [`Step`] will do.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// One for each of the glimpse's NPCs, in their order. Any that are missing are empty.
    pub plans: Vec<Plan>,
}

/// What one NPC is to do, from the moment at which the advice arrives.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// At most [`MAX_STEPS`]. The last holds until the advice is replaced or stale. With none, the
    /// NPC behaves as its kind usually does.
    pub steps: Vec<Step>,
    /// At most [`MAX_MEMORY_BYTES`], which come back in its next glimpse.
    pub memory: Vec<u8>,
}

/// One part of a plan.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Where it goes.
    pub movement: Movement,
    /// A share of its top speed, from 0 to 1.
    pub pace: f32,
    /// The entity that its order names as the target.
    pub target: Option<usize>,
    /// A number of the game's own, which is in the order on the step's first tick alone.
    pub action: Option<u32>,
    /// How long before the next step begins. Every step lasts at least one tick.
    pub seconds: f32,
}

/// Where an NPC goes. The engine finds the route, and keeps it out of walls and other bodies.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Movement {
    /// Wherever it would with no advisor.
    Usual,
    /// Nowhere.
    Stay,
    /// To a place.
    GoTo {
        /// In the glimpse's coordinates.
        place: Vec2,
        /// It stops this near, once no wall is between.
        within: f32,
    },
    /// After an entity, wherever that goes.
    Follow {
        /// Its number.
        entity: usize,
        /// It stops this near, from centre to centre, once no wall is between.
        within: f32,
    },
    /// The same, but it also backs away from an entity that comes nearer.
    KeepDistance {
        /// Its number.
        entity: usize,
        /// From centre to centre.
        distance: f32,
    },
    /// In a direction, whose length does not matter. With none it stays.
    Heading(Vec2),
}

impl Step {
    /// A step at full pace, with no target and no action.
    pub fn new(movement: Movement) -> Self {
        Self { movement, pace: 1.0, target: None, action: None, seconds: 0.0 }
    }

    /// Leaves the moving to the kind's ordinary behaviour.
    pub fn usual() -> Self {
        Self::new(Movement::Usual)
    }

    /// Stands still.
    pub fn stay() -> Self {
        Self::new(Movement::Stay)
    }

    /// Goes to `within` metres of a place.
    pub fn go_to(place: Vec2, within: f32) -> Self {
        Self::new(Movement::GoTo { place, within })
    }

    /// Goes to `within` metres of an entity, and keeps up with it.
    pub fn follow(entity: usize, within: f32) -> Self {
        Self::new(Movement::Follow { entity, within })
    }

    /// Closes in or backs away, to be `distance` from an entity.
    pub fn keep_distance(entity: usize, distance: f32) -> Self {
        Self::new(Movement::KeepDistance { entity, distance })
    }

    /// Walks in a direction.
    pub fn heading(direction: Vec2) -> Self {
        Self::new(Movement::Heading(direction))
    }

    /// The same at a share of its top speed.
    #[must_use]
    pub fn pace(self, pace: f32) -> Self {
        Self { pace, ..self }
    }

    /// The same with a target.
    #[must_use]
    pub fn target(self, entity: usize) -> Self {
        Self { target: Some(entity), ..self }
    }

    /// The same, beginning with an action.
    #[must_use]
    pub fn action(self, action: u32) -> Self {
        Self { action: Some(action), ..self }
    }

    /// The same for so long.
    #[must_use]
    pub fn lasting(self, seconds: f32) -> Self {
        Self { seconds, ..self }
    }

    /// The plan of this step and then `next`.
    pub fn then(self, next: Self) -> Plan {
        Plan::from(self).then(next)
    }

    /// The plan of this step alone, which leaves `memory`.
    pub fn remember(self, memory: impl Into<Vec<u8>>) -> Plan {
        Plan::from(self).remember(memory)
    }

    fn check(&self, npc: usize, entity_count: usize) -> Result<(), FormatError> {
        let (entity, vector, metres) = self.movement.parts();
        let are_listed = [entity, self.target].iter().flatten().all(|&it| it < entity_count);
        require(are_listed, "a step names an entity that is not in the glimpse")?;
        require(entity != Some(npc), "an NPC is to follow itself")?;
        let is_near = vector.x.abs() <= MAX_METRES && vector.y.abs() <= MAX_METRES;
        require(is_near, "a place or a heading is not a number, or is beyond 100 km")?;
        require((0.0..=MAX_METRES).contains(&metres), "a distance is not from 0 to 100 km")?;
        require((0.0..=1.0).contains(&self.pace), "a pace is not from 0 to 1")?;
        require(self.seconds >= 0.0, "a step's seconds are negative, or not a number")
    }
}

impl Movement {
    /// Its entity, its place or direction, and its distance, as far as it has them.
    fn parts(self) -> (Option<usize>, Vec2, f32) {
        match self {
            Self::Usual | Self::Stay => (None, Vec2::ZERO, 0.0),
            Self::GoTo { place, within } => (None, place, within),
            Self::Follow { entity, within: metres }
            | Self::KeepDistance { entity, distance: metres } => (Some(entity), Vec2::ZERO, metres),
            Self::Heading(direction) => (None, direction, 0.0),
        }
    }
}

impl Plan {
    /// The same with one more step.
    #[must_use]
    pub fn then(mut self, next: Step) -> Self {
        self.steps.push(next);
        self
    }

    /// The same, leaving `memory`.
    #[must_use]
    pub fn remember(self, memory: impl Into<Vec<u8>>) -> Self {
        Self { memory: memory.into(), ..self }
    }
}

impl Advice {
    /// Fails if the engine would drop it as an answer to `glimpse`.
    pub fn check(&self, glimpse: &Glimpse) -> Result<(), FormatError> {
        self.check_for(glimpse.npcs.len(), glimpse.entities.len())
    }

    /// The same for a glimpse with so many NPCs and entities.
    pub fn check_for(&self, npc_count: usize, entity_count: usize) -> Result<(), FormatError> {
        require(self.plans.len() <= npc_count, "it has more plans than the glimpse has NPCs")?;
        for (npc, Plan { steps, memory }) in self.plans.iter().enumerate() {
            check_sizes(steps.len(), memory.len())?;
            steps.iter().try_for_each(|step| step.check(npc, entity_count))?;
        }
        Ok(())
    }
}

fn check_sizes(step_count: usize, memory_bytes: usize) -> Result<(), FormatError> {
    require(step_count <= MAX_STEPS, "a plan has over 16 steps")?;
    require(memory_bytes <= MAX_MEMORY_BYTES, "a plan has over 4096 bytes of memory")
}

impl From<Step> for Plan {
    fn from(step: Step) -> Self {
        Self::from_iter([step])
    }
}

impl FromIterator<Step> for Plan {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self { steps: Vec::from_iter(steps), memory: Vec::new() }
    }
}

impl From<Step> for Advice {
    fn from(step: Step) -> Self {
        Self::from_iter([step])
    }
}

impl From<Plan> for Advice {
    fn from(plan: Plan) -> Self {
        Self::from_iter([plan])
    }
}

/// Takes a plan, or a step, for each NPC.
impl<P: Into<Plan>> FromIterator<P> for Advice {
    fn from_iter<I: IntoIterator<Item = P>>(plans: I) -> Self {
        Self { plans: plans.into_iter().map(Into::into).collect() }
    }
}
