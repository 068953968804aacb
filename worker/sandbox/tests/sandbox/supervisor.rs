//! Pausing and stopping a job from another thread.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use npcgrid_protocol::module::{Limits, Program, Run, STACK_BYTES, Trap};

use crate::advisor::{Advisor, ENDLESS, run};

/// A job whose supervisor pauses it at each call, until it is told what to do.
struct Supervised {
    program: Arc<dyn Program>,
    pauses: Receiver<()>,
    orders: Sender<ControlFlow<()>>,
    thread: JoinHandle<Run>,
}

impl Supervised {
    /// Returns once the job has paused for the first time.
    fn start(advisor: Advisor) -> Self {
        let limits = Limits { work: Limits::MAX.work, ..advisor.limits };
        let program = Advisor { limits, ..advisor }.compile().unwrap();
        let ((paused, pauses), (orders, inbox)) = (mpsc::channel(), mpsc::channel());
        let (inbox, running) = (Mutex::new(inbox), program.clone());
        let supervisor = Box::new(move || {
            paused.send(()).unwrap();
            inbox.lock().unwrap().recv().unwrap_or(Break(()))
        });
        let job = move || running.run(b"glimpse", supervisor);
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(job).unwrap();
        pauses.recv().unwrap();
        Self { program, pauses, orders, thread }
    }

    /// Lets it go on, and interrupts it until it pauses again.
    fn resume_and_pause(&self) {
        self.orders.send(Continue(())).unwrap();
        while self.pauses.recv_timeout(Duration::from_millis(10)).is_err() {
            assert!(!self.thread.is_finished());
            self.program.interrupt();
        }
    }

    fn end(self, order: ControlFlow<()>) -> Run {
        self.orders.send(order).unwrap();
        self.thread.join().unwrap()
    }
}

#[test]
fn a_job_can_be_stopped_before_any_of_it_runs() {
    let run = Supervised::start(Advisor::that("unreachable")).end(Break(()));
    assert_eq!((run.advice, run.work, &*run.detail), (Err(Trap::Stopped), 0, "it was stopped"));
}

#[test]
fn an_endless_job_can_be_paused_again_and_again_and_then_stopped() {
    let in_start = Advisor::default().with(format!("(func $start {ENDLESS}) (start $start)"));
    for advisor in [Advisor::that(ENDLESS), in_start] {
        let job = Supervised::start(advisor);
        (0..3).for_each(|_| job.resume_and_pause());
        assert_eq!(job.end(Break(())).advice, Err(Trap::Stopped));
    }
}

#[test]
fn an_interrupt_during_a_pause_is_not_lost() {
    let job = Supervised::start(Advisor::that(ENDLESS));
    job.resume_and_pause();
    job.program.interrupt();
    job.orders.send(Continue(())).unwrap();
    job.pauses.recv().unwrap();
    assert_eq!(job.end(Break(())).advice, Err(Trap::Stopped));
}

#[test]
fn a_pause_holds_up_no_other_job_and_changes_neither_advice_nor_work() {
    let job = Supervised::start(Advisor::default());
    job.program.interrupt();
    let undisturbed = run(&*job.program, b"glimpse");
    assert!(undisturbed.advice.is_ok());
    // One order for each call: the first, its repeat, and the one from inside the module.
    (0..2).for_each(|_| job.orders.send(Continue(())).unwrap());
    assert_eq!(job.end(Continue(())), undisturbed);
}
