//! The reply to a tick. It is written by hand, since serde would scan every key and name for
//! characters to escape, for every NPC, on every tick.

use npcgrid::{Order, Source, State};
use serde::Serialize;

pub fn write(orders: &[Order], out: &mut Vec<u8>) {
    out.extend(br#"{"orders":["#);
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
        out.extend(b"},");
    }
    out.pop_if(|last| *last == b',');
    out.extend(b"]}");
}

/// The fewest digits that read back as the same number.
fn number(value: impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, &value).expect("a vector takes any number");
}

/// The slow way, for a variant that the library has gained and that is not listed above.
#[cold]
fn name(variant: impl std::fmt::Debug, out: &mut Vec<u8>) {
    out.extend(format!("\"{variant:?}\"").to_lowercase().bytes());
}
