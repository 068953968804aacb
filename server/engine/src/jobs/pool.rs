//! Where the owners of jobs keep their keys.

use std::ops::{Index, IndexMut};

use super::restock_count;

/// What an owner keeps for each of its jobs in flight, by index. Items are reused with whatever
/// they last held, so that their buffers are too.
#[derive(Debug, Default)]
pub(crate) struct Pool<T> {
    items: Vec<T>,
    free: Vec<usize>,
}

impl<T: Default> Pool<T> {
    /// The index of an item that is not in use.
    pub(crate) fn take(&mut self) -> usize {
        self.free.pop().unwrap_or_else(|| {
            let count = self.items.len();
            self.items.resize_with(count + restock_count(count), T::default);
            self.free.reserve(self.items.len());
            self.free.extend(count + 1..self.items.len());
            count
        })
    }

    pub(crate) fn release(&mut self, key_index: usize) {
        self.free.push(key_index);
    }

    /// Those that are not in use too.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut()
    }

    pub(crate) fn in_use(&self) -> usize {
        self.items.len() - self.free.len()
    }
}

impl<T> Index<usize> for Pool<T> {
    type Output = T;
    fn index(&self, key_index: usize) -> &T {
        &self.items[key_index]
    }
}

impl<T> IndexMut<usize> for Pool<T> {
    fn index_mut(&mut self, key_index: usize) -> &mut T {
        &mut self.items[key_index]
    }
}
