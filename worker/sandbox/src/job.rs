//! One job: a fresh instance, the data and the glimpse copied in, and the advice copied out.

use npcgrid_protocol::module::{Limits, Run, Supervisor, Trap};
use wasmtime::error::Context;
use wasmtime::{Instance, Memory, Module, Result, Store, UpdateDeadline, WasmParams, WasmResults};

use crate::abi::{self, Function};
use crate::fuel;
use crate::limiter::Limiter;
use crate::trap::Failure;

/// What `trap_message` may use, beyond the job's own fuel: a millisecond.
const MESSAGE_FUEL: u64 = 1_000_000 * fuel::PER_NANOSECOND;
const MAX_MESSAGE_BYTES: usize = 4096;

pub fn run(
    module: &Module,
    limits: &Limits,
    data: &[u8],
    glimpse: &[u8],
    supervisor: Supervisor,
) -> Run {
    let host = Host { limiter: Limiter::new(limits.memory_bytes), supervisor };
    let mut store = Store::new(module.engine(), host);
    let fuel = limits.work.saturating_mul(fuel::PER_NANOSECOND);
    let mut guest = None;
    let advice = Guest::start(&mut store, module, fuel)
        .and_then(|started| guest.insert(started).advise(&mut store, limits, data, glimpse));
    let work = (fuel - store.get_fuel().unwrap_or(0)).div_ceil(fuel::PER_NANOSECOND);
    let error = match advice {
        Ok(advice) => return Run { advice: Ok(advice), work, detail: String::new() },
        Err(error) => error,
    };
    let failure = Failure::of(&error);
    let message = guest
        .filter(|_| failure.trap == Trap::Fault)
        .and_then(|guest| guest.trap_message(&mut store));
    Run { advice: Err(failure.trap), work, detail: failure.detail(message, error.downcast_ref()) }
}

struct Host {
    limiter: Limiter,
    supervisor: Supervisor,
}

impl Host {
    fn supervise(&mut self) -> Result<()> {
        let stopped = || Failure::new(Trap::Stopped, "it was stopped").into();
        (self.supervisor)().continue_value().ok_or_else(stopped)
    }
}

struct Guest {
    instance: Instance,
    memory: Memory,
}

impl Guest {
    /// Makes an instance, which runs the module's start function if it has one.
    fn start(store: &mut Store<Host>, module: &Module, fuel: u64) -> Result<Self> {
        store.set_fuel(fuel)?;
        store.limiter(|host| &mut host.limiter);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            store.data_mut().supervise().map(|()| UpdateDeadline::Continue(1))
        });
        store.data_mut().supervise()?;
        burn(store, fuel::PER_INSTANCE)?;
        let instance = Instance::new(&mut *store, module, &[])?;
        let memory = instance.get_memory(store, abi::MEMORY).context("it has no memory")?;
        Ok(Self { instance, memory })
    }

    fn advise(
        &self,
        store: &mut Store<Host>,
        limits: &Limits,
        data: &[u8],
        glimpse: &[u8],
    ) -> Result<Vec<u8>> {
        let (length, limit) = (glimpse.len(), limits.glimpse_bytes);
        if length > limit as usize {
            let cause = format!("its glimpse has {length} bytes, and its limit is {limit}");
            return Err(Failure::new(Trap::Fault, cause).into());
        }
        if !data.is_empty() {
            self.copy_in(store, &abi::RESERVE_DATA, data)?;
        }
        let place = self.copy_in(store, &abi::RESERVE, glimpse)?;
        let range = abi::unpack(self.call(store, &abi::ADVISE, (place, length as u32))?);

        let (place, length, limit) = (range.start, range.len(), limits.advice_bytes);
        let cause = match self.memory.data(store).get(range) {
            _ if length > limit as usize => {
                format!("its advice has {length} bytes, and its limit is {limit}")
            }
            Some(advice) => return Ok(advice.to_vec()),
            None => format!("its advice, {length} bytes at {place:#x}, is outside its memory"),
        };
        Err(Failure::new(Trap::BadAdvice, cause).into())
    }

    /// Copies `bytes` to the place that `reserve` gives for them, and returns that place.
    fn copy_in(&self, store: &mut Store<Host>, reserve: &Function, bytes: &[u8]) -> Result<u32> {
        let (name, length) = (reserve.name, bytes.len());
        let place: u32 = self.call(store, reserve, length as u32)?;
        burn(store, length as u64 * fuel::PER_COPIED_BYTE)?;
        self.memory.write(store, place as usize, bytes).map_err(|_| {
            let cause = format!("`{name}` put {length} bytes at {place:#x}, outside its memory");
            Failure::new(Trap::Fault, cause)
        })?;
        Ok(place)
    }

    /// Calls an export, and then charges for the memory that it added. Wasmtime's own price for a
    /// page cannot be set nearly high enough.
    fn call<P: WasmParams, R: WasmResults>(
        &self,
        store: &mut Store<Host>,
        function: &Function,
        params: P,
    ) -> Result<R> {
        let before = self.memory.data_size(&*store);
        let function = self.instance.get_typed_func(&mut *store, function.name)?;
        let result = function.call(&mut *store, params);
        let added = (self.memory.data_size(&*store) - before) as u64;
        let paid = burn(store, added * fuel::PER_NEW_BYTE);
        result.and_then(|result| paid.map(|()| result))
    }

    /// What the module has to say of its trap, if anything.
    fn trap_message<'a>(&self, store: &'a mut Store<Host>) -> Option<&'a [u8]> {
        store.set_fuel(MESSAGE_FUEL).ok()?;
        let range = abi::unpack(self.call(store, &abi::TRAP_MESSAGE, ()).ok()?);
        let message = self.memory.data(&*store).get(range)?;
        Some(&message[..message.len().min(MAX_MESSAGE_BYTES)])
    }
}

/// Charges for what the host does on the module's behalf.
fn burn(store: &mut Store<Host>, fuel: u64) -> Result<()> {
    let left = store.get_fuel()?.checked_sub(fuel);
    store.set_fuel(left.unwrap_or(0))?;
    left.map(drop).ok_or_else(|| wasmtime::Trap::OutOfFuel.into())
}
