//! The reply to a tick.

use npcgrid::{Advice, Failure, Order, Server, Source, Way, WayLength};
use npcgrid_runtime::exhaustive::OrderFields;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::api::players::NamedPrediction;
use crate::api::values::Base64;

/// What the last tick gave.
#[derive(Serialize, JsonSchema)]
pub struct Orders<'a> {
    /// The tick's number, from 1.
    tick: u64,
    /// A name that is new at each start of the server.
    run: &'a str,
    /// One for each NPC. Its fields that do not apply are left out, and so is `leader` if false.
    #[schemars(with = "Vec<Order>")]
    orders: NamedOrders<'a>,
    /// One for each player who moved, or whose counts changed. Left out if there is none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    predictions: Vec<NamedPrediction<'a>>,
    /// The game's jobs that ended on this tick. A game with no advisors has no such list.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<Vec<JobEnd<'a>>>,
    /// The ids of jobs whose advice is no longer believed. Left out if there is none.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    revoked: &'a [u64],
    /// The ways that were measured on this tick. Left out if there is none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ways: Vec<WayAnswer>,
}

/// With the names of the game's moves.
struct NamedOrders<'a>(&'a [Order], &'a [String]);

impl Serialize for NamedOrders<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|order| order_json(order, self.1)))
    }
}

/// The answer to one query about a way.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum WayAnswer {
    Found {
        id: u64,
        /// The world units that are walked, as seen from above.
        length: f64,
        /// The same with each ground and link counted at its cost.
        cost: f64,
    },
    NotFound {
        id: u64,
        /// `unreachable` if there is no way, or `failed` if it is not known.
        #[schemars(extend("enum" = ["unreachable", "failed"]))]
        failure: &'static str,
    },
}

impl From<&WayLength> for WayAnswer {
    fn from(&WayLength { id, way, .. }: &WayLength) -> Self {
        match way {
            Way::Found { length, cost, .. } => Self::Found { id, length, cost },
            Way::Unreachable => Self::NotFound { id, failure: "unreachable" },
            _ => Self::NotFound { id, failure: "failed" },
        }
    }
}

/// How one job ended.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Advice")]
pub enum JobEnd<'a> {
    Answered {
        id: u64,
        bytes: Base64<&'a [u8]>,
        /// Who computed the bytes.
        #[schemars(with = "String", extend("enum" = [Source::Worker, Source::Local]))]
        source: Source,
    },
    Failed {
        id: u64,
        /// Why there is no advice.
        #[schemars(extend("enum" = Vec::from_iter(Failure::VARIANTS.iter().map(<&str>::from))))]
        failure: &'static str,
    },
}

impl<'a> From<&'a Advice> for JobEnd<'a> {
    fn from(&Advice { id, ref result, source, .. }: &'a Advice) -> Self {
        match result {
            Ok(bytes) => Self::Answered { id, bytes: Base64(bytes), source },
            Err(failure) => Self::Failed { id, failure: failure.into() },
        }
    }
}

impl<'a> Orders<'a> {
    pub fn new(server: &'a Server, run: &'a str) -> Self {
        let predictions = server.predictions().iter().map(|it| NamedPrediction::new(it, server));
        let (tick, orders) =
            (server.activity().ticks, NamedOrders(server.orders(), server.move_names()));
        // Jobs may outlast a reload that removes the last advisor.
        let has_advice = server.advisor_names().next().is_some() || !server.advice().is_empty();
        let advice = has_advice.then(|| server.advice().iter().map(JobEnd::from).collect());
        let (predictions, revoked) = (predictions.collect(), server.revoked());
        let ways = server.way_lengths().iter().map(WayAnswer::from).collect();
        Self { tick, run, orders, predictions, advice, revoked, ways }
    }

    /// Writes what serde would, without scanning each key of each order for characters to escape.
    pub fn write(&self, out: &mut Vec<u8>) {
        let Self { tick, run, orders, predictions, advice, revoked, ways } = self;
        field(r#"{"tick":"#, tick, out);
        field(r#","run":"#, run, out);
        out.extend(br#","orders":["#);
        orders.0.iter().for_each(|&order| write_order(order, orders.1, out));
        out.pop_if(|last| *last == b',');
        out.push(b']');
        optional(r#","predictions":"#, (!predictions.is_empty()).then_some(predictions), out);
        optional(r#","advice":"#, advice.as_ref(), out);
        optional(r#","revoked":"#, (!revoked.is_empty()).then_some(revoked), out);
        optional(r#","ways":"#, (!ways.is_empty()).then_some(ways), out);
        out.push(b'}');
    }
}

/// An order as a game reads it: its velocity has as many numbers as the NPC's position, and a
/// move has its name.
pub fn order_json(order: &Order, moves: &[String]) -> Value {
    let mut shown = json!(order);
    if let Some(velocity) = order.velocity_3d() {
        shown["velocity"] = json!(velocity);
    }
    if let Some(name) = order.expects.and_then(|it| moves.get(usize::from(it.index()))) {
        shown["expects"] = json!(name);
    }
    shown
}

fn write_order(order: Order, moves: &[String], out: &mut Vec<u8>) {
    let OrderFields {
        id,
        velocity,
        state,
        source,
        target,
        binding,
        strategy,
        pack,
        is_leader,
        conduct,
        action,
        link,
        awareness,
        place,
        facing,
        performing,
        response,
        expects,
        vertical_speed,
        up,
    } = OrderFields::of(order);
    field(r#"{"id":"#, id, out);
    match up {
        None => field(r#","velocity":"#, velocity, out),
        Some(up) => field(r#","velocity":"#, up.join(velocity, vertical_speed), out),
    }
    word(r#","state":""#, state.into(), out);
    word(r#","source":""#, source.into(), out);
    optional(r#","target":"#, target, out);
    optional(r#","binding":"#, binding, out);
    optional(r#","strategy":"#, strategy, out);
    optional(r#","pack":"#, pack, out);
    optional(r#","leader":"#, is_leader.then_some(true), out);
    optional(r#","conduct":"#, conduct, out);
    optional(r#","action":"#, action, out);
    optional(r#","link":"#, link, out);
    optional(r#","awareness":"#, awareness, out);
    optional(r#","place":"#, place, out);
    // `order_json` widens these, and a replay is to print the very digits that the game was sent.
    optional(r#","facing":"#, facing.map(|it| it.map(f64::from)), out);
    optional(r#","performing":"#, performing, out);
    optional(r#","response":"#, response, out);
    optional(r#","expects":"#, expects.and_then(|it| moves.get(usize::from(it.index()))), out);
    out.extend(b"},");
}

#[inline(always)]
fn field(key: &str, value: impl Serialize, out: &mut Vec<u8>) {
    out.extend(key.as_bytes());
    serde_json::to_writer(out, &value).expect("a vector takes any value");
}

#[inline(always)]
fn optional(key: &str, value: Option<impl Serialize>, out: &mut Vec<u8>) {
    if let Some(value) = value {
        field(key, value, out);
    }
}

/// A string that needs no escapes, whose opening quote is at the end of `key`.
#[inline(always)]
fn word(key: &str, word: &str, out: &mut Vec<u8>) {
    out.extend(key.as_bytes());
    out.extend(word.as_bytes());
    out.push(b'"');
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroU32;

    use npcgrid::{Action, Awareness, Conduct, Move, Response, State, Strategy, Up};
    use npcgrid_engine::lone_order;

    use super::*;

    #[test]
    fn what_is_written_by_hand_is_what_serde_would_write() {
        let alone = lone_order(1, [0.1, -2.0], State::Idle, Source::Local, None);
        let mut full = lone_order(u64::MAX, [1e-30, 3.0], State::Moving, Source::Worker, Some(7));
        (full.binding, full.strategy) = (NonZeroU32::new(2), Some(Strategy::Besiege));
        (full.pack, full.is_leader) = (NonZeroU32::new(3), true);
        full.conduct = Some(Conduct::Seeking);
        (full.action, full.link) = (Some(0), Some(8));
        (full.awareness, full.place) = (Some(Awareness::Alert), Some([1.0, 2.0].into()));
        (full.facing, full.performing) = (Some([0.6, 0.8]), Action::named("howl"));
        (full.vertical_speed, full.up) = (-0.5, Some(Up::Y));
        (full.response, full.expects) = (Some(Response::TakeHit), Some(Move::from_index(0)));
        let moves = ["a \"jab\"".to_owned()];
        let ended = Some(vec![JobEnd::Failed { id: 5, failure: "late" }]);
        for (orders, advice, revoked) in [(&[][..], None, &[][..]), (&[alone, full], ended, &[6])] {
            let found = |&id| WayAnswer::Found { id, length: 2.5, cost: 4.0 };
            let (predictions, ways) = (vec![], revoked.iter().map(found).collect());
            let orders = NamedOrders(orders, &moves);
            let reply = Orders { tick: 4, run: "5f", orders, predictions, advice, revoked, ways };
            let mut out = vec![];
            reply.write(&mut out);
            assert_eq!(String::from_utf8(out).unwrap(), serde_json::to_string(&reply).unwrap());
        }
        let ending = concat!(
            r#""strategy":"besiege","pack":3,"leader":true,"conduct":"seeking","action":0,"link":8,"#,
            r#""awareness":"alert","place":[1.0,2.0],"facing":[0.6,0.8],"performing":"howl","#,
            r#""response":"take_hit"}"#,
        );
        assert!(serde_json::to_string(&full).unwrap().ends_with(ending));
    }
}
