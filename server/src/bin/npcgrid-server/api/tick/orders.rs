//! The reply to a tick. It is written by hand, since serde would scan every key and name for
//! characters to escape, for every NPC, on every tick.

use std::io::Write;

use npcgrid::{Order, Server, Source, State};
use serde::Serialize;

use crate::api::Foretold;

/// What the last tick gave. `run` needs no escapes.
pub fn write(server: &Server, run: &str, out: &mut Vec<u8>) {
    let tick = server.activity().ticks;
    write!(out, r#"{{"tick":{tick},"run":"{run}","orders":["#).expect("a vector takes any text");
    write_orders(server.orders(), out);
    if !server.predictions().is_empty() {
        out.extend(br#"],"predictions":["#);
        for prediction in server.predictions() {
            let foretold = Foretold::new(prediction, server);
            serde_json::to_writer(&mut *out, &foretold).expect("a vector takes any text");
            out.push(b',');
        }
        out.pop();
    }
    out.extend(b"]}");
}

fn write_orders(orders: &[Order], out: &mut Vec<u8>) {
    for order in orders {
        out.extend(br#"{"id":"#);
        number(order.id, out);
        out.extend(br#","velocity":["#);
        number(order.velocity[0], out);
        out.push(b',');
        number(order.velocity[1], out);
        out.extend(br#"],"state":"#);
        match order.state {
            State::Idle => out.extend(br#""idle""#),
            State::Moving => out.extend(br#""moving""#),
            State::Arrived => out.extend(br#""arrived""#),
            State::Unreachable => out.extend(br#""unreachable""#),
            State::Returning => out.extend(br#""returning""#),
            other => name(other, out),
        }
        out.extend(br#","source":"#);
        match order.source {
            Source::Worker => out.extend(br#""worker""#),
            Source::Local => out.extend(br#""local""#),
            Source::Fallback => out.extend(br#""fallback""#),
            other => name(other, out),
        }
        if let Some(target) = order.target {
            out.extend(br#","target":"#);
            number(target, out);
        }
        if let Some((binding, strategy)) = order.binding.zip(order.strategy) {
            out.extend(br#","binding":"#);
            number(binding, out);
            out.extend(br#","strategy":"#);
            name(strategy, out);
        }
        if let Some(pack) = order.pack {
            out.extend(br#","pack":"#);
            number(pack, out);
        }
        if order.is_leader {
            out.extend(br#","leader":true"#);
        }
        if let Some(conduct) = order.conduct {
            out.extend(br#","conduct":"#);
            name(conduct, out);
        }
        out.extend(b"},");
    }
    out.pop_if(|last| *last == b',');
}

/// The fewest digits that read back as the same number.
fn number(value: impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, &value).expect("a vector takes any number");
}

/// The slower way, for the variants that are not in every order.
fn name(variant: impl std::fmt::Debug, out: &mut Vec<u8>) {
    let start = out.len();
    write!(out, "\"{variant:?}\"").expect("a vector takes any text");
    out[start..].make_ascii_lowercase();
}
