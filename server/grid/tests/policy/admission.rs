//! Who gets in: versions, limits, exams, and a worker that connects again.

use std::net::Ipv4Addr;

use npcgrid_grid::WorkerState::Active;
use npcgrid_grid::{Action, Arrival, Greeter, Limits, Site, TicketId};
use npcgrid_protocol::link::{Dismissal, Hello};
use npcgrid_protocol::url::Ticket;
use npcgrid_protocol::{Failure, Job, JobId, JobKind};

use crate::world::Conduct::{Honest, Lying, Silent};
use crate::world::{KIND, ON_GRID, World, failed, millis, truth};

fn hello(instance: u64, is_guest: bool) -> Hello {
    let ticket = (!is_guest).then_some(Ticket::new([1; 16]));
    Hello { ticket, instance: instance.to_le_bytes(), kinds: vec![KIND] }
}

fn arrival(ticket: TicketId, hello: Hello) -> Arrival {
    Arrival { hello, ticket, site: Site::of(Ipv4Addr::LOCALHOST.into()), round_trip: millis(10) }
}

#[test]
fn a_worker_may_lack_a_kind_or_have_more_but_none_in_another_version() {
    let [other, unknown] = [1, 2].map(|id| JobKind { id, version: 2 });
    let greeter = Greeter { kinds: vec![KIND, other], admits_guests: false };
    let greet = |kinds| greeter.handle_hello(Hello { kinds, ..hello(0, false) }).map(|it| it.kinds);
    assert_eq!(greet(vec![unknown, KIND]), Ok(vec![KIND]));
    for version in [1, 3] {
        assert_eq!(greet(vec![KIND, JobKind { version, ..other }]), Err(Dismissal::WrongVersion));
    }
    assert_eq!(greet(vec![unknown]), Err(Dismissal::WrongVersion));
}

#[test]
fn a_worker_that_connects_again_takes_its_own_place_in_a_full_grid() {
    let World { mut grid, now, .. } = World::new(ON_GRID);
    grid.set_limits(Limits { holders: 1, ..Limits::default() });
    let ticket = grid.add_ticket("alice", false);
    let mut arrive = |instance| grid.handle_arrival(now, &arrival(ticket, hello(instance, false)));
    let old = arrive(0).unwrap();
    assert_eq!(arrive(1), Err(Dismissal::Full));
    assert_ne!(arrive(0).unwrap(), old);
    assert!(
        matches!(grid.poll_action(), Some(Action::Dismiss(it, Dismissal::Replaced)) if it == old)
    );

    // A dismissal makes room, as a departure does.
    grid.set_banned(ticket, true);
    let other = grid.add_ticket("bob", false);
    assert!(grid.handle_arrival(now, &arrival(other, hello(0, false))).is_ok());
}

#[test]
fn a_faulty_or_silent_build_is_turned_away_at_its_exam_and_not_banned() {
    let mut world = World::new(ON_GRID);
    world.grid.add_exam(Job { kind: KIND, ..Job::default() }, truth(JobId(u64::MAX)));
    let workers = [Honest, Honest, Lying(0), Silent].map(|conduct| {
        let arrival = arrival(world.grid.add_ticket("new", false), hello(0, false));
        let worker = world.grid.handle_arrival(world.now, &arrival).unwrap();
        world.play(worker, arrival.ticket, conduct, arrival.round_trip);
        worker
    });
    world.submit(|_| {});
    assert_eq!(
        (world.states(), &world.outcomes[..]),
        (vec![], &[failed(0, Failure::Unplaced)][..])
    );
    world.settle();
    assert_eq!(workers.map(|it| world.volunteer(it).is_dismissed), [false, false, true, true]);
    assert_eq!(world.states(), [Active, Active]);
    let ticket = world.volunteer(workers[2]).ticket;
    assert!(world.grid.handle_join(ticket, &[KIND], millis(10)).is_ok());
}

#[test]
fn joining_again_and_again_takes_only_its_share_of_the_egress_and_a_banned_ticket_none() {
    let World { mut grid, .. } = World::new("egress_cap = 100_000");
    grid.add_exam(Job { kind: KIND, glimpse: vec![0; 5000], ..Job::default() }, Vec::new());
    let [holder, banned, guest] = ["holder", "banned", "guest"].map(|it| grid.add_guest(it));
    grid.set_banned(banned, true);
    let mut admitted = [0; 2];
    for now in (0..10_000).map(|step| millis(10 * step)) {
        let mut arrive =
            |ticket, is_guest| grid.handle_arrival(now, &arrival(ticket, hello(0, is_guest)));
        assert_eq!(arrive(banned, true), Err(Dismissal::Banned));
        admitted[0] += u32::from(arrive(holder, false).is_ok());
        admitted[1] += u32::from(arrive(guest, true).is_ok());
    }
    assert!((600..660).contains(&admitted[0]) && (200..220).contains(&admitted[1]), "{admitted:?}");
}
