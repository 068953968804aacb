//! What is stored of a ticket.

use std::fmt;
use std::ops::Not;

use hex::FromHex;
use serde::{Deserialize, Serialize};

use npcgrid_grid::Site;

/// A ticket's public name: the start of its digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Id(#[serde(with = "hex")] [u8; 8]);

impl Id {
    pub const MIN: Self = Self([0; 8]);
    pub const MAX: Self = Self([u8::MAX; 8]);

    pub fn of(digest: &[u8; 32]) -> Self {
        Self(std::array::from_fn(|index| digest[index]))
    }

    pub fn parse(text: &str) -> Option<Self> {
        FromHex::from_hex(text).ok().map(Self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// What is kept of a ticket. Nobody can join with it. Times count from the Unix epoch.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Record {
    #[serde(with = "hex")]
    pub digest: [u8; 32],
    pub name: String,
    pub trusted: bool,
    pub player: Option<u64>,
    pub expires_millis: Option<u64>,
    pub banned: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revoked_millis: Option<u64>,
    /// Whether it is a ban on guests that the referee made, and the operator has not confirmed.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub convicted_guest: bool,
}

impl Record {
    pub fn id(&self) -> Id {
        Id::of(&self.digest)
    }

    /// All that is ever kept of the guests from one site.
    pub fn guest_ban(site: Site) -> Self {
        Self { digest: site.digest(), name: site.guest_name(), banned: true, ..Self::default() }
    }

    pub fn is_guest_ban(&self) -> bool {
        Site::of_guest(&self.name).is_some_and(|site| site.digest() == self.digest)
    }
}
