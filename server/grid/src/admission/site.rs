//! Where a peer comes from. Limits count by it, and it stands in for the ticket of a guest.

use std::collections::btree_map::{BTreeMap, Entry};
use std::net::{IpAddr, Ipv6Addr};

const GUEST_PREFIX: &str = "guest ";

/// An IPv4 address or an IPv6 /64: as much of the internet as one household is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site(IpAddr);

impl Site {
    /// The site that `address` is part of.
    pub fn of(address: IpAddr) -> Self {
        // A socket that takes both families reports IPv4 peers as IPv6 addresses in a single /64.
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }

    /// Reads a [`guest_name`](Self::guest_name), in which any of the site's addresses will do.
    pub fn of_guest(name: &str) -> Option<Self> {
        let address = name.strip_prefix(GUEST_PREFIX)?;
        let network = address.strip_suffix("/64").filter(|network| network.contains(':'));
        network.unwrap_or(address).parse().ok().map(Self::of)
    }

    /// The name under which its guests are listed.
    pub fn guest_name(self) -> String {
        let length = if self.0.is_ipv6() { "/64" } else { "" };
        format!("{GUEST_PREFIX}{}{length}", self.0)
    }

    /// Takes the place of a ticket's digest. The context differs, so that no ticket leads to it.
    pub fn digest(self) -> [u8; 32] {
        blake3::derive_key("npcgrid guest digest 1", self.guest_name().as_bytes())
    }
}

/// Counts peers by site. It remembers no site whose count is zero.
#[derive(Debug, Default)]
pub(super) struct SiteCounts {
    by_site: BTreeMap<Site, usize>,
    total: usize,
}

impl SiteCounts {
    pub fn total(&self) -> usize {
        self.total
    }

    pub fn at(&self, site: Site) -> usize {
        self.by_site.get(&site).copied().unwrap_or(0)
    }

    pub fn add(&mut self, site: Site) {
        *self.by_site.entry(site).or_default() += 1;
        self.total += 1;
    }

    pub fn remove(&mut self, site: Site) {
        let Entry::Occupied(mut count) = self.by_site.entry(site) else { return };
        self.total -= 1;
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_an_ipv4_address_or_the_first_half_of_an_ipv6_one() {
        for (address, name) in [
            ("192.0.2.1", "guest 192.0.2.1"),
            ("::ffff:192.0.2.2", "guest 192.0.2.2"),
            ("2001:db8:0:1::1", "guest 2001:db8:0:1::/64"),
            ("2001:db8:0:1:ffff:ffff:ffff:ffff", "guest 2001:db8:0:1::/64"),
            ("2001:db8::1", "guest 2001:db8::/64"),
        ] {
            let site = Site::of(address.parse().unwrap());
            assert_eq!(site.guest_name(), name);
            assert_eq!(Site::of_guest(name), Some(site));
            assert_eq!(Site::of_guest(&format!("guest {address}")), Some(site));
        }
        for name in ["guest", "guest alice", "192.0.2.1", "guest 192.0.2.1/64", "guest ::/48"] {
            assert_eq!(Site::of_guest(name), None, "{name}");
        }
    }
}
