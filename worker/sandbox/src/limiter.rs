//! Holds an instance to its memory and its tables.
//!
//! A module must never see a failure that another machine would not have had, since it could then
//! give other advice. So growth either succeeds, or fails by the module's own declared maximum, or
//! ends the job.

use npcgrid_protocol::module::Trap;
use wasmtime::{Error, ResourceLimiter, Result};

use crate::trap::Failure;

pub const PAGE_BYTES: u64 = 64 << 10;
pub const MAX_TABLES: usize = 16;
/// In all of a module's tables together.
pub const MAX_TABLE_ELEMENTS: usize = 1 << 20;

pub struct Limiter {
    max_memory_bytes: usize,
    table_elements: usize,
}

impl Limiter {
    pub fn new(max_memory_bytes: u32) -> Self {
        Self { max_memory_bytes: max_memory_bytes as usize, table_elements: 0 }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, _: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        let limit = self.max_memory_bytes;
        if desired > limit {
            let cause = format!("it asked for {desired} bytes of memory, and its limit is {limit}");
            return Err(Failure::new(Trap::OutOfMemory, cause).into());
        }
        Ok(maximum.is_none_or(|maximum| desired <= maximum))
    }

    fn memory_grow_failed(&mut self, error: Error) -> Result<()> {
        Err(error)
    }

    fn table_growing(
        &mut self,
        now: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        let total = (self.table_elements - now).saturating_add(desired);
        if total > MAX_TABLE_ELEMENTS {
            let cause = format!(
                "it asked for {total} table elements, and the most is {MAX_TABLE_ELEMENTS}"
            );
            return Err(Failure::new(Trap::OutOfMemory, cause).into());
        }
        let is_allowed = maximum.is_none_or(|maximum| desired <= maximum);
        if is_allowed {
            self.table_elements = total;
        }
        Ok(is_allowed)
    }

    fn table_grow_failed(&mut self, error: Error) -> Result<()> {
        Err(error)
    }

    fn instances(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }

    fn memories(&self) -> usize {
        1
    }
}
