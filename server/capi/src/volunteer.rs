//! The worker that a game client runs. It needs none of the server.

use std::ffi::c_char;
use std::ptr;

use npcgrid_worker::{Cap, JoinUrl, Options, State, Status, Worker, WorkerError};

use crate::error::{Code, Result, guard};
use crate::memory::{Growing, Out, chars, check, free, growing, text};

/// A worker on threads of this process. Of the calls on it, only the one that frees it ever waits.
#[derive(Debug)]
pub struct Volunteer(Worker);

/// How much of the machine a worker may use. It can grow. All zeros are the defaults.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct VolunteerOptions {
    /// How many jobs it computes at once, up to 256. The default is 1.
    pub threads: u32,
    /// Any but zero has jobs compete for the CPU, rather than give way to all else.
    pub normal_priority: u32,
    /// The most CPU time on average, in cores: 0.01 or more. The default is no cap.
    pub max_cpu: f64,
    /// The most bytes received a second on average: 20,000 or more. The default is no cap.
    pub max_download: u64,
    /// The same for bytes sent.
    pub max_upload: u64,
    /// It declines a module that could take more bytes for a job or to compile: 1.4 GB by default.
    pub max_memory: u64,
    /// Any but zero declines the game's own advisors, which are WebAssembly modules.
    pub no_modules: u64,
}

// SAFETY: it holds only numbers.
unsafe impl Growing for VolunteerOptions {}

impl From<VolunteerOptions> for Options {
    fn from(given: VolunteerOptions) -> Self {
        let mut options = Self::default().low_priority(given.normal_priority == 0);
        if given.threads != 0 {
            options = options.threads(given.threads as usize);
        }
        if given.max_cpu != 0.0 {
            options = options.max_cpu(given.max_cpu);
        }
        if given.max_download != 0 {
            options = options.max_download(given.max_download);
        }
        if given.max_upload != 0 {
            options = options.max_upload(given.max_upload);
        }
        if given.max_memory != 0 {
            options = options.max_memory(given.max_memory);
        }
        options.modules(given.no_modules == 0)
    }
}

/// What a worker is doing. Take any state that you do not know as "running".
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub enum VolunteerState {
    /// Trying to reach the server, for the first time or again.
    Connecting = 0,
    /// Computing whatever jobs come.
    Joined = 1,
    /// Taking no jobs until it is back under a cap.
    Resting = 2,
    /// Finishing its last jobs, to pause or to stop.
    Leaving = 3,
    /// Away from the server until it is resumed.
    Paused = 4,
    /// Stopped for good, as it was asked to.
    Stopped = 5,
    /// Stopped for good, by something that trying again would not cure.
    Failed = 6,
}

/// A worker's state, and its totals since it started. It can grow.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub struct VolunteerStatus {
    /// An `NpcgridVolunteerState`.
    pub state: u32,
    /// Why it is in that state, as a fixed name, or empty. Resting: "cpu", "download" or "upload".
    /// Failed: "certificate", "version", "ticket" (get a new URL), "banned" or "other".
    pub reason: [c_char; 28],
    /// Why it has failed, or is not connected, in a sentence. Otherwise empty.
    pub message: [c_char; 256],
    /// Jobs that it computed.
    pub jobs: u64,
    /// Jobs that it turned down, mostly for resting or for being too busy.
    pub declined_jobs: u64,
    /// The seconds of CPU time of its jobs and of its networking.
    pub cpu_time: f64,
    /// What it received, packet headers included.
    pub bytes_received: u64,
    /// What it sent, packet headers included.
    pub bytes_sent: u64,
    /// The name and the version of each of the game's own advisors that it runs, between commas.
    pub modules: [c_char; 512],
}

impl From<Status> for VolunteerStatus {
    fn from(status: Status) -> Self {
        let mut message = status.trouble.unwrap_or_default();
        let (state, reason) = match status.state {
            State::Connecting => (VolunteerState::Connecting, ""),
            State::Resting(Cap::Cpu) => (VolunteerState::Resting, "cpu"),
            State::Resting(Cap::Download) => (VolunteerState::Resting, "download"),
            State::Resting(Cap::Upload) => (VolunteerState::Resting, "upload"),
            State::Leaving => (VolunteerState::Leaving, ""),
            State::Paused => (VolunteerState::Paused, ""),
            State::Stopped => (VolunteerState::Stopped, ""),
            State::Failed(error) => {
                message = error.to_string();
                (VolunteerState::Failed, name(&error))
            }
            _ => (VolunteerState::Joined, ""),
        };
        Self {
            state: state as u32,
            reason: chars(reason),
            message: chars(&message),
            jobs: status.jobs,
            declined_jobs: status.declined_jobs,
            cpu_time: status.cpu_time.as_secs_f64(),
            bytes_received: status.bytes_received,
            bytes_sent: status.bytes_sent,
            modules: chars(&status.modules.join(", ")),
        }
    }
}

fn name(error: &WorkerError) -> &'static str {
    match error {
        WorkerError::WrongCertificate => "certificate",
        WorkerError::WrongVersion => "version",
        WorkerError::UnknownTicket | WorkerError::Revoked | WorkerError::Expired => "ticket",
        WorkerError::NeedsTicket => "ticket",
        WorkerError::Banned => "banned",
        _ => "other",
    }
}

/// Starts a worker for the server at the join URL `url`, without waiting to reach it.
///
/// On failure it sets `*volunteer` to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_volunteer_create(
    url: *const c_char,
    options: *const VolunteerOptions,
    size: usize,
    volunteer: *mut *mut Volunteer,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let volunteer = unsafe { Out::new("volunteer", volunteer)? };
        volunteer.set(ptr::null_mut());
        // SAFETY: as above.
        let (url, options) = unsafe { (text("url", url)?, growing("options", options, size)?) };
        let url: JoinUrl = url.parse().map_err(|error| Code::Argument.because(error))?;
        let worker = Worker::start(&url, &options.into()).map_err(|error| match error {
            WorkerError::System(_) => Code::Network.because(error),
            _ => Code::Argument.because(error),
        })?;
        volunteer.set(Box::into_raw(Box::new(Volunteer(worker))));
        Ok(())
    })
}

/// Tells what the worker is doing, and what it has done. It is cheap enough to call every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_volunteer_status(
    volunteer: *mut Volunteer,
    status: *mut VolunteerStatus,
    size: usize,
) -> i32 {
    guard(|| {
        // SAFETY: the caller keeps the contract.
        let (worker, out) = unsafe { (worker(volunteer)?, Out::growing("status", status, size)?) };
        out.set(worker.status().into());
        Ok(())
    })
}

/// Has the worker finish its jobs and leave the server, until it is resumed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_volunteer_pause(volunteer: *mut Volunteer) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { worker(volunteer) }.map(Worker::pause))
}

/// Has a paused worker join again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_volunteer_resume(volunteer: *mut Volunteer) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { worker(volunteer) }.map(Worker::resume))
}

/// Has the worker finish its jobs, for at most five seconds, and stop for good.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_volunteer_finish(volunteer: *mut Volunteer) -> i32 {
    // SAFETY: the caller keeps the contract.
    guard(|| unsafe { worker(volunteer) }.map(Worker::finish))
}

/// Abandons any jobs that the worker holds, tells the server, joins its threads and frees it.
///
/// Null is allowed. No other call on the worker may be under way, or come later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn npcgrid_volunteer_destroy(volunteer: *mut Volunteer) {
    // SAFETY: by the contract it came from `npcgrid_volunteer_create`, and is not used again.
    guard(|| unsafe { free("volunteer", volunteer) });
}

unsafe fn worker<'a>(volunteer: *const Volunteer) -> Result<&'a Worker> {
    check("volunteer", volunteer)?;
    // SAFETY: it is aligned and not null, so by the contract it outlives the call.
    Ok(unsafe { &(*volunteer).0 })
}
