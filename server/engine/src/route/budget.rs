//! Bounds what routing costs a tick, however much is asked for at once.

/// The most work that each of a tick's four steps may take, in units of about a nanosecond.
const STEP_WORK: i64 = 1_000_000;

/// The work that is left for one step of a tick. A piece of work that has begun is finished.
#[derive(Debug)]
pub struct Budget(i64);

impl Budget {
    pub fn for_step() -> Self {
        Self(STEP_WORK)
    }

    pub fn spend(&mut self, work: u32) {
        self.0 -= i64::from(work);
    }

    pub fn is_spent(&self) -> bool {
        self.0 <= 0
    }
}
