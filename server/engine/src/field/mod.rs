//! The influence field: deciding who needs advice, asking for it, and taking the answers in.

mod advice;
mod exact;
mod glimpse;
mod instinct;
mod pending;
mod survey;
mod thinning;

use npcgrid_protocol::field::{Expansion, MAX_LEAD_SECONDS, Source};
use npcgrid_protocol::{MAX_GLIMPSE_BYTES, Outcome};

pub(crate) use self::advice::{Advice, AdviceBlock, Observers, Pulls};
pub(crate) use self::exact::ExactField;
use self::glimpse::{Desk, GlimpseWriter};
use self::instinct::Instinct;
use self::pending::Ledger;
use self::survey::Survey;
use crate::outbox::Outbox;
use crate::rules::Mode;
use crate::steer::Leash;
use crate::world::{Aim, Chore, Region, Rota, Slot, World};

/// No glimpse has room for more sources.
const MAX_SOURCES: usize = MAX_GLIMPSE_BYTES / size_of::<Source>();
/// How much each answer moves the estimate of the round trip.
const ROUND_TRIP_GAIN: f32 = 0.1;

/// Keeps every NPC's field advice fresh.
#[derive(Debug)]
pub(crate) struct Refresher {
    rota: Rota,
    survey: Survey,
    writer: GlimpseWriter,
    ledger: Ledger,
    /// From a glimpse to its advice, in game time, once there has been an answer.
    pub(crate) round_trip_seconds: Option<f32>,
}

impl Default for Refresher {
    fn default() -> Self {
        Self {
            rota: Rota::new(Chore::Field),
            survey: Survey::new(),
            writer: GlimpseWriter::new(),
            ledger: Ledger::default(),
            round_trip_seconds: None,
        }
    }
}

impl Refresher {
    /// Surveys the regions whose turn it is, and posts the jobs that they need.
    pub(crate) fn refresh(&mut self, world: &mut World, outbox: &mut Outbox) {
        self.ledger.expire(&world.clock, outbox.deadline());
        let navigation = world.rulebook.navigation;
        let period = navigation.refresh_seconds;
        // Advice is in use from its arrival until that of the next.
        let lead_seconds = self.round_trip_seconds.unwrap_or(0.0) + 0.5 * period;
        let lead_seconds = lead_seconds.min(MAX_LEAD_SECONDS);
        let expansion = match navigation.mode {
            Mode::NearFar => Some(Expansion::NearFar { lead_seconds }),
            Mode::Taylor => Some(Expansion::Plain),
            Mode::Exact | Mode::Classic => None,
        };

        for &id in self.rota.take_turn(&mut world.regions, &world.clock, period, 0.5 * period) {
            let region = world.regions[id].clone();
            self.survey.begin(world, &region);
            while self.survey.next_round(world, &region, lead_seconds) {
                keep_the_needy(world, &region, &mut self.survey);
                if let Some(expansion) = expansion.filter(|_| !self.survey.subjects.is_empty()) {
                    let ledger = &mut self.ledger;
                    let mut desk = Desk { world, region: &region, expansion, outbox, ledger };
                    self.writer.write(&mut desk, &mut self.survey);
                }
            }
        }
        self.writer.flush(outbox, &mut self.ledger);
    }

    /// Takes in the end of a field job. Faulty advice is as good as none.
    pub(crate) fn handle(&mut self, world: &mut World, outcome: &Outcome) {
        let (Outcome::Accepted { id, .. } | Outcome::Failed { id, .. }) = *outcome else { return };
        let Some(pending) = self.ledger.take(id) else { return };
        if let Outcome::Accepted { advice, origin, .. } = outcome
            && pending.install(world, id, advice, *origin).is_ok()
        {
            let sample = world.clock.seconds_since(pending.taken);
            let estimate = self.round_trip_seconds.get_or_insert(sample);
            *estimate += ROUND_TRIP_GAIN * (sample - *estimate);
        }
        self.ledger.recycle(pending);
    }
}

/// Notes which subjects need advice and drops the others. Those that may have to do without it
/// are given an instinct.
fn keep_the_needy(world: &mut World, region: &Region, survey: &mut Survey) {
    let navigation = world.rulebook.navigation;
    let mut kept = 0;
    for index in 0..survey.subjects.len() {
        let subject = survey.subjects[index];
        let npc = subject.npc as usize;
        let mind = &world.npcs.minds[npc];
        let has_personal_pulls = navigation.mode == Mode::Taylor
            && (matches!(mind.aim, Aim::Point(_) | Aim::Entity(_))
                || mind.attacker != Slot::NOBODY);
        let needs_advice = has_personal_pulls || survey.has_source(&subject);

        let may_go_without = || {
            let advice = world.npcs.advice.get(npc);
            let age = world.clock.seconds_since(advice.taken) + navigation.refresh_seconds;
            navigation.mode != Mode::Exact
                && (advice.origin.is_none() || age > navigation.max_age_seconds)
        };
        let wants_instinct = needs_advice
            && (mind.leash != Leash::Slack || (mind.aim == Aim::None && may_go_without()));
        let instinct = match wants_instinct {
            true => instinct::choose(world, region, survey, &subject),
            false => Instinct::default(),
        };

        if (mind.needs_advice, mind.instinct) != (needs_advice, instinct.source) {
            world.npcs.rouse(npc);
        }
        let mind = &mut world.npcs.minds[npc];
        (mind.needs_advice, mind.instinct, mind.is_torn) =
            (needs_advice, instinct.source, instinct.is_torn);
        mind.is_watched = !survey.players.is_empty();
        if needs_advice {
            survey.subjects[kept] = subject;
            kept += 1;
        } else if world.npcs.advice.get(npc).origin.is_some() {
            world.npcs.advice.set(npc, Advice::default());
        }
    }
    survey.subjects.truncate(kept);
}
