//! Action selection from a hierarchical plan, after Hap: a goal has behaviours, and a behaviour's
//! steps are acts and further goals.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Action, Body, Condition, Outcome};

/// How deep goals may nest.
pub(super) const MAX_DEPTH: usize = 6;
/// The most behaviours that an agent weighs in a second. It then idles, and starts afresh.
const MAX_THOUGHTS: usize = 200;

/// One plan, shared by all who follow it.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// Each goal's behaviours, in the order in which they are tried. The first goal is the root.
    pub(super) goals: Vec<Range<u8>>,
    pub(super) behaviours: Vec<Behaviour>,
}

/// One way to reach a goal.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Behaviour {
    pub goal: u8,
    /// What must be so for it to start.
    pub precondition: Vec<Test>,
    /// What must stay so for it to go on.
    pub context: Vec<Test>,
    /// How often it starts when it could.
    pub chance: f64,
    /// Whether it breaks into the later behaviours of its goal.
    pub is_urgent: bool,
    /// At least one.
    pub steps: Vec<Step>,
}

/// A condition, and whether it should hold.
pub(super) type Test = (Condition, bool);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// It succeeds when the action is done or the time is up, and fails when it is impossible.
    Act { action: Action, seconds: u16 },
    /// It succeeds when one of the goal's behaviours does.
    Goal(u8),
}

/// How far one agent has come in a plan. The default is the beginning.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct PlanState {
    /// The behaviours under way, from the root's down.
    frames: [Frame; MAX_DEPTH],
    depth: u8,
    /// The seconds spent on the present act.
    seconds: u16,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Frame {
    behaviour: u8,
    step: u8,
}

impl PlanState {
    fn begin(&mut self, behaviour: u8) {
        self.frames[usize::from(self.depth)] = Frame { behaviour, step: 0 };
        (self.depth, self.seconds) = (self.depth + 1, 0);
    }

    fn top(&mut self) -> Option<&mut Frame> {
        self.frames[..usize::from(self.depth)].last_mut()
    }
}

impl Plan {
    /// Spends a second on the plan's next act. With none possible, the agent idles.
    pub fn act(&self, state: &mut PlanState, body: &mut impl Body) -> Action {
        // The behaviours to choose from, when one has to be chosen.
        let mut choices = self.review(state, body);
        for _ in 0..MAX_THOUGHTS {
            if let Some(untried) = &mut choices {
                match untried.next() {
                    Some(next) if self.starts(next, body) => state.begin(next),
                    Some(_) => continue,
                    None if state.depth == 0 => break,
                    None => {
                        choices = Some(self.give_up(state, state.depth - 1));
                        continue;
                    }
                }
            }
            let Some(&mut Frame { behaviour, step }) = state.top() else { break };
            choices = Some(match self.behaviour(behaviour).steps[usize::from(step)] {
                Step::Goal(goal) => self.goals[usize::from(goal)].clone(),
                Step::Act { action, seconds } => match body.attempt(action) {
                    Outcome::Impossible => self.give_up(state, state.depth - 1),
                    outcome => {
                        state.seconds += 1;
                        if outcome == Outcome::Done || state.seconds >= seconds {
                            self.advance(state);
                        }
                        return action;
                    }
                },
            });
        }
        *state = PlanState::default();
        Action::Idle
    }

    fn behaviour(&self, index: u8) -> &Behaviour {
        &self.behaviours[usize::from(index)]
    }

    fn starts(&self, index: u8, body: &mut impl Body) -> bool {
        let Behaviour { chance, precondition, context, .. } = self.behaviour(index);
        (*chance >= 1.0 || body.random().chance(*chance))
            && pass(precondition, body)
            && pass(context, body)
    }

    /// Breaks off what the world has overtaken, and returns any behaviours to choose from.
    fn review(&self, state: &mut PlanState, body: &mut impl Body) -> Option<Range<u8>> {
        for depth in 0..state.depth {
            let index = state.frames[usize::from(depth)].behaviour;
            let Behaviour { goal, context, .. } = self.behaviour(index);
            let mut earlier = self.goals[usize::from(*goal)].start..index;
            if let Some(urgent) =
                earlier.find(|&it| self.behaviour(it).is_urgent && self.starts(it, body))
            {
                state.depth = depth;
                state.begin(urgent);
                return None;
            }
            if !pass(context, body) {
                return Some(self.give_up(state, depth));
            }
        }
        (state.depth == 0).then(|| self.goals[0].clone())
    }

    /// Drops the behaviour at `depth` with all below it, and returns the rest of its goal's.
    fn give_up(&self, state: &mut PlanState, depth: u8) -> Range<u8> {
        let failed = state.frames[usize::from(depth)].behaviour;
        state.depth = depth;
        failed + 1..self.goals[usize::from(self.behaviour(failed).goal)].end
    }

    /// Moves on from a step that has succeeded.
    fn advance(&self, state: &mut PlanState) {
        state.seconds = 0;
        while let Some(frame) = state.top() {
            frame.step += 1;
            if usize::from(frame.step) < self.behaviour(frame.behaviour).steps.len() {
                return;
            }
            state.depth -= 1;
        }
    }
}

fn pass(tests: &[Test], body: &impl Body) -> bool {
    tests.iter().all(|&(condition, wanted)| body.holds(condition) == wanted)
}

#[cfg(test)]
mod tests {
    use super::super::mock::MockBody;
    use super::*;

    const PLAN: &str = r#"<plan version="1">
      <goal name="live">
        <behaviour when="attacked" urgent="true"><act name="flee" seconds="2"/></behaviour>
        <behaviour while="!hurt"><subgoal name="arm"/><act name="hunt" seconds="3"/></behaviour>
        <behaviour><act name="wander" seconds="1"/></behaviour>
      </goal>
      <goal name="arm">
        <behaviour><act name="gather"/></behaviour>
        <behaviour><act name="fetch"/></behaviour>
      </goal>
    </plan>"#;

    fn play(body: &mut MockBody, state: &mut PlanState, seconds: usize) -> String {
        let plan = Plan::parse(PLAN).unwrap();
        Vec::from_iter((0..seconds).map(|_| plan.act(state, body).into_str())).join(" ")
    }

    #[test]
    fn steps_follow_each_other_and_a_failure_falls_back_on_the_next_behaviour() {
        let (mut body, mut state) = (MockBody::new(), PlanState::default());
        body.brief = vec![Action::Gather, Action::Fetch];
        assert_eq!(play(&mut body, &mut state, 8), "gather hunt hunt hunt gather hunt hunt hunt");
        for (lost, acts) in [
            (Action::Gather, "fetch hunt hunt hunt"),
            (Action::Fetch, "wander wander wander wander"),
            (Action::Wander, "idle idle idle idle"),
        ] {
            body.impossible.push(lost);
            assert_eq!(play(&mut body, &mut state, 4), acts);
        }
    }

    #[test]
    fn an_urgent_behaviour_or_a_lost_context_breaks_off_a_subgoal() {
        let (mut body, mut state) = (MockBody::new(), PlanState::default());
        for (facts, acts) in [
            (vec![], "gather gather"),
            (vec![Condition::Attacked], "flee flee"),
            (vec![], "gather gather"),
            (vec![Condition::Hurt], "wander wander"),
        ] {
            body.facts = facts;
            assert_eq!(play(&mut body, &mut state, 2), acts);
        }
    }
}
