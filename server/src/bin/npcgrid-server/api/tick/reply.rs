//! The reply to a tick.

use npcgrid::{Order, Server};
use npcgrid_runtime::exhaustive::OrderFields;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::players::NamedPrediction;

/// What the last tick gave.
#[derive(Serialize, JsonSchema)]
pub struct Orders<'a> {
    /// The tick's number, from 1.
    tick: u64,
    /// A name that is new at each start of the server.
    run: &'a str,
    /// One for each NPC. Its fields that do not apply are left out, and so is `leader` if false.
    orders: &'a [Order],
    /// One for each player who moved, or whose counts changed. Left out if there is none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    predictions: Vec<NamedPrediction<'a>>,
}

impl<'a> Orders<'a> {
    pub fn new(server: &'a Server, run: &'a str) -> Self {
        let predictions = server.predictions().iter().map(|it| NamedPrediction::new(it, server));
        let (tick, orders) = (server.activity().ticks, server.orders());
        Self { tick, run, orders, predictions: predictions.collect() }
    }

    /// Writes what serde would, without scanning each key of each order for characters to escape.
    pub fn write(&self, out: &mut Vec<u8>) {
        let Self { tick, run, orders, predictions } = self;
        field(r#"{"tick":"#, tick, out);
        field(r#","run":"#, run, out);
        out.extend(br#","orders":["#);
        orders.iter().for_each(|&order| write_order(order, out));
        out.pop_if(|last| *last == b',');
        out.push(b']');
        optional(r#","predictions":"#, (!predictions.is_empty()).then_some(predictions), out);
        out.push(b'}');
    }
}

fn write_order(order: Order, out: &mut Vec<u8>) {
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
    } = OrderFields::of(order);
    field(r#"{"id":"#, id, out);
    field(r#","velocity":"#, velocity, out);
    word(r#","state":""#, state.into(), out);
    word(r#","source":""#, source.into(), out);
    optional(r#","target":"#, target, out);
    optional(r#","binding":"#, binding, out);
    optional(r#","strategy":"#, strategy, out);
    optional(r#","pack":"#, pack, out);
    optional(r#","leader":"#, is_leader.then_some(true), out);
    optional(r#","conduct":"#, conduct, out);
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

    use npcgrid::{Conduct, Source, State, Strategy};
    use npcgrid_engine::lone_order;

    use super::*;

    #[test]
    fn what_is_written_by_hand_is_what_serde_would_write() {
        let alone = lone_order(1, [0.1, -2.0], State::Idle, Source::Local, None);
        let mut full = lone_order(u64::MAX, [1e-30, 3.0], State::Moving, Source::Worker, Some(7));
        (full.binding, full.strategy) = (NonZeroU32::new(2), Some(Strategy::Besiege));
        (full.pack, full.is_leader) = (NonZeroU32::new(3), true);
        full.conduct = Some(Conduct::Seeking);
        for orders in [&[][..], &[alone, full]] {
            let reply = Orders { tick: 4, run: "5f", orders, predictions: vec![] };
            let mut out = vec![];
            reply.write(&mut out);
            assert_eq!(String::from_utf8(out).unwrap(), serde_json::to_string(&reply).unwrap());
        }
        let ending =
            r#""binding":2,"strategy":"besiege","pack":3,"leader":true,"conduct":"seeking"}"#;
        assert!(serde_json::to_string(&full).unwrap().ends_with(ending));
    }
}
