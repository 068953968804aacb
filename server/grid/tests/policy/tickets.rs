//! Tickets that are banned, pardoned or removed while jobs are under way.

use npcgrid_grid::WorkerState::Active;
use npcgrid_grid::{Grid, MAX_LISTED_BANS, TicketId};
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{JobId, Origin, Outcome};

use crate::world::Conduct::{Honest, Lying};
use crate::world::{KIND, ON_GRID, World, millis, truth};

#[test]
fn the_vote_of_a_ticket_that_is_banned_ended_or_removed_counts_no_longer() {
    let endings: [fn(&mut Grid, TicketId); 3] = [
        |grid, ticket| grid.set_banned(ticket, true),
        |grid, ticket| grid.end_ticket(ticket, Dismissal::Revoked),
        |grid, ticket| grid.remove_ticket(ticket, Dismissal::Revoked),
    ];
    for end in endings {
        let mut world = World::new(ON_GRID);
        let ticket = world.grid.add_ticket("quick", false);
        let quick = world.join(ticket, Lying(0), 10);
        world.hire("slow", Lying(0), 100);
        world.submit(|_| {});
        world.pass(millis(20));
        world.hire("honest", Honest, 10);
        end(&mut world.grid, ticket);
        world.grid.handle_timeout(world.now);
        world.drain();
        world.settle();
        assert!(world.volunteer(quick).is_dismissed);
        let (id, origin) = (JobId(1), Origin::Worker);
        let outcomes = Vec::from_iter(world.outcomes.drain(..).map(|(_, outcome)| outcome));
        assert_eq!(outcomes, [Outcome::Accepted { id, advice: truth(id), origin }]);
    }
}

#[test]
fn a_conviction_is_reported_once_and_a_pardon_or_a_removal_clears_the_status() {
    let mut world = World::new(ON_GRID);
    world.hire("honest", Honest, 50);
    let ticket = world.grid.add_ticket("liar", false);
    for _ in 0..2 {
        world.grid.set_banned(ticket, false);
        assert_eq!(world.states(), [Active]);
        world.join(ticket, Lying(0), 10);
        world.ask();
        assert_eq!(world.grid.take_convictions(), [ticket]);
    }
    world.grid.remove_ticket(ticket, Dismissal::Expired);
    assert_eq!(world.states(), [Active]);
    assert_eq!(world.grid.handle_join(ticket, &[KIND], millis(10)), Err(Dismissal::UnknownTicket));
}

#[test]
fn a_liar_whose_ticket_ends_before_the_other_reply_or_the_referees_is_still_convicted() {
    for ends_at in [20, 120] {
        let mut world = World::new(ON_GRID);
        let ticket = world.grid.add_ticket("liar", false);
        world.join(ticket, Lying(0), 10);
        world.hire("honest", Honest, 100);
        world.submit(|job| job.work = 50_000_000);
        world.hire("spare", Honest, 100);
        world.pass(millis(ends_at));
        world.grid.end_ticket(ticket, Dismissal::Revoked);
        assert!(!world.grid.has_convictions());
        world.grid.handle_timeout(world.now);
        world.drain();
        world.settle();
        assert_eq!(world.grid.take_convictions(), [ticket]);
        assert_eq!(world.grid.handle_join(ticket, &[KIND], millis(10)), Err(Dismissal::Banned));
    }
}

#[test]
fn the_status_lists_only_the_latest_bans_and_counts_them_all() {
    let mut world = World::new(ON_GRID);
    let tickets = Vec::from_iter((0..5000).map(|it| world.grid.add_ticket(&it.to_string(), false)));
    tickets.iter().rev().for_each(|&ticket| world.grid.set_banned(ticket, true));
    world.grid.set_banned(tickets[4999], true);
    world.grid.set_banned(tickets[0], false);
    let status = world.grid.status();
    let names = status.workers.into_iter().map(|worker| worker.name);
    assert!(names.eq((1..=MAX_LISTED_BANS).map(|it| it.to_string())));
    assert_eq!(status.banned_tickets, 4999);
}
