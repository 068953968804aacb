//! Counting peers by where they come from.

use std::collections::hash_map::{Entry, HashMap};

use crate::state::Site;

/// It remembers no site whose count is zero.
#[derive(Debug, Default)]
pub(super) struct Headcount {
    by_site: HashMap<Site, usize>,
    total: usize,
}

impl Headcount {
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
