//! Tickets that are banned, pardoned or removed while jobs are under way.

use npcgrid_grid::WorkerState::Active;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::{JobId, Origin, Outcome};

use crate::world::Conduct::{Honest, Lying};
use crate::world::{KIND, ON_GRID, World, millis, truth};

#[test]
fn the_vote_of_a_ticket_that_is_banned_or_removed_counts_no_longer() {
    for is_removed in [false, true] {
        let mut world = World::new(ON_GRID);
        let ticket = world.grid.add_ticket("quick", false);
        let quick = world.join(ticket, Lying(0), 10);
        world.hire("slow", Lying(0), 100);
        world.submit(|_| {});
        world.pass(millis(20));
        world.hire("honest", Honest, 10);
        if is_removed {
            world.grid.remove_ticket(ticket, Dismissal::Revoked);
        } else {
            world.grid.set_banned(ticket, true);
        }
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
