//! Who is connected, and the id by which a ticket names each person.
//!
//! OpenArena has no accounts. A client's number is given to the next to come, and a name can be
//! changed in the middle of a match. What lasts is `cl_guid`, which a client derives from a key file
//! of its own.

use crate::engine::Engine;
use crate::level::CLIENTS;

const GUID_DIGITS: usize = 32;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlayerError {
    #[error("no connected player has the name or the number {0:?}")]
    Unknown(String),
    #[error("several players are called {0:?}; add the number that `status` shows")]
    Ambiguous(String),
    #[error("{0:?} has no cl_guid, and so cannot be known again")]
    Anonymous(String),
}

/// A connected player or bot.
#[derive(Debug)]
pub struct Client {
    number: u8,
    /// Without colour codes, in lower case.
    name: String,
    /// A bot has none.
    pub player: Option<u64>,
}

pub fn connected(engine: Engine) -> Vec<Client> {
    // The engine ends the map if it is asked about a client past its limit.
    let limit = engine.variable(c"sv_maxclients").trim().parse().unwrap_or(0).min(CLIENTS as u8);
    let client = |number| {
        let info = engine.user_info(number);
        let player = value(&info, "cl_guid").and_then(player_id);
        Some(Client { number, name: plain(value(&info, "name")?), player })
    };
    (0..limit).filter_map(client).collect()
}

/// The id of the player whom `who` stands for: a name, a client's number or a `cl_guid`.
pub fn find_player(clients: &[Client], who: &str) -> Result<u64, PlayerError> {
    // A player chooses any name, and so must not be found by another's number or `cl_guid`.
    if let Some(id) = player_id(who) {
        return Ok(id);
    }
    match who.parse::<u8>() {
        Ok(number) => only(clients.iter().filter(|it| it.number == number), who),
        Err(_) => find_named(clients, who),
    }
}

/// The id of the player who is called `name`.
pub fn find_named(clients: &[Client], name: &str) -> Result<u64, PlayerError> {
    only(clients.iter().filter(|it| it.name == plain(name)), name)
}

fn only<'a>(mut found: impl Iterator<Item = &'a Client>, who: &str) -> Result<u64, PlayerError> {
    match (found.next(), found.next()) {
        (None, _) => Err(PlayerError::Unknown(who.to_owned())),
        (Some(client), None) => client.player.ok_or_else(|| PlayerError::Anonymous(who.to_owned())),
        (Some(_), Some(_)) => Err(PlayerError::Ambiguous(who.to_owned())),
    }
}

/// The first half of a `cl_guid`. Tickets are stored with it, so it must never change.
fn player_id(guid: &str) -> Option<u64> {
    let is_guid = guid.len() == GUID_DIGITS && guid.bytes().all(|it| it.is_ascii_hexdigit());
    is_guid.then(|| u64::from_str_radix(&guid[..GUID_DIGITS / 2], 16).ok())?
}

/// A value among a client's `\key\value` pairs.
pub fn value<'a>(user_info: &'a str, key: &str) -> Option<&'a str> {
    let mut words = user_info.split('\\').skip(1);
    let mut pairs = std::iter::from_fn(|| words.next().zip(words.next()));
    pairs.find(|pair| pair.0.eq_ignore_ascii_case(key)).map(|pair| pair.1)
}

/// A name without its colour codes, such as `^1`, in lower case.
pub fn plain(name: &str) -> String {
    let mut letters = name.chars().peekable();
    let mut plain = String::new();
    while let Some(letter) = letters.next() {
        if letter != '^' || letters.next_if(char::is_ascii_alphanumeric).is_none() {
            plain.push(letter.to_ascii_lowercase());
        }
    }
    plain.trim().to_owned()
}
