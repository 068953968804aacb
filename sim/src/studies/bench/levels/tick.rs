//! The tick in three dimensions, beside the same NPCs on a flat map of the same plan and cell.

use anyhow::Result;
use cpu_time::ThreadTime;
use npcgrid::{Changes, Goal, Level, Point, Server, Source, State};

use super::country::{CELL_METRES, Country};
use crate::Random;
use crate::game::level::{Axes, Place, level_setup, plan};
use crate::game::point::advanced;
use crate::game::{Setup, TICK};
use crate::studies::bench::Pacer;
use crate::studies::runner::{Estimate, Panel, Report, Row, Run};

const LEVELS: [&str; 3] = ["flat", "hills", "hills under a deck"];
/// No NPC gets there before a trial ends.
const GOAL_METRES: f64 = 60.0;
const TICK_COST: &str = "tick thread (ns/NPC)";

/// One level's NPCs, which move just as they are told. No judge runs between their ticks, since
/// it would leave one level less of the CPU's cache than another.
#[derive(Debug)]
struct Herd {
    server: Server,
    pacer: Pacer,
    changes: Changes,
    places: Vec<Place>,
    is_flat: bool,
}

/// For one NPC and one tick.
#[derive(Debug, Clone, Copy, Default)]
struct Cost {
    nanos: f64,
    moving_share: f64,
    advised_share: f64,
}

impl Herd {
    fn new(setup: &Setup, (level, is_flat): (&Level, bool), trips: &[[Place; 2]]) -> Result<Self> {
        let (mut server, pacer) = Pacer::local_server(setup)?;
        server.set_level(0, level)?;
        let (mut changes, wolf) = (Changes::new(), server.kind("wolf")?);
        for (id, &[start, goal]) in (0..).zip(trips) {
            changes.spawn_at(id, wolf, point(start, is_flat));
            changes.goal(id, Goal::at(point(goal, is_flat)));
        }
        Ok(Self {
            server,
            pacer,
            changes,
            places: trips.iter().map(|trip| trip[0]).collect(),
            is_flat,
        })
    }

    fn step(&mut self) -> Result<Cost> {
        let (started, dt) = (ThreadTime::now(), TICK.as_secs_f64());
        for (id, &place) in (0..).zip(&self.places) {
            self.changes.update_at(id, point(place, self.is_flat));
        }
        let orders = self.server.tick(dt, &self.changes)?;
        self.changes.clear();
        let each = (orders.len() as f64).recip();
        let mut cost =
            Cost { nanos: started.elapsed().as_nanos() as f64 * each, ..Cost::default() };
        for order in orders {
            let ([x, y, z], [east, south]) = (self.places[order.id as usize], order.velocity);
            self.places[order.id as usize] =
                [x + east * dt, y + order.vertical_speed * dt, z + south * dt];
            cost.moving_share += each * f64::from(order.state == State::Moving);
            cost.advised_share += each * f64::from(order.source != Source::Fallback);
        }
        self.pacer.wait(&self.server).map(|()| cost)
    }
}

fn point(place: Place, is_flat: bool) -> Point {
    if is_flat { plan(place).into() } else { place.into() }
}

pub(super) fn measure(run: &Run, report: Report) -> Result<Report> {
    let (side_metres, npcs, [warm_up, measured], seeds) =
        run.pick((704, 5000, [100, 100], 5), (224, 500, [40, 30], 2));
    let setup = level_setup(CELL_METRES)?
        .with("grid.placement", "local")?
        .with("grid.local_budget", 1.0)?;
    let (country, axes) = (Country::new(side_metres, &mut Random::new(1)), Axes::of(&setup)?);
    let bake =
        |has_deck| anyhow::Ok(setup.settings()?.bake_mesh(&country.shapes(has_deck).mesh(axes)?)?);
    let levels = [Level::from(&country.flat()?), bake(false)?, bake(true)?];

    let sweep = run.sweep(vec![()], seeds, |(), seed| {
        let mut random = Random::new(seed);
        let trips = std::iter::repeat_with(|| {
            let start = random.point(0.0..side_metres.into());
            let goal = advanced(start, random.direction(), GOAL_METRES);
            Some([country.place(start)?, country.place(goal)?])
        });
        let trips = Vec::from_iter(trips.flatten().take(npcs));
        let herds =
            (0..).zip(&levels).map(|(index, it)| Herd::new(&setup, (it, index == 0), &trips));
        let mut herds = herds.collect::<Result<Vec<_>>>()?;
        let mut costs = LEVELS.map(|_| Vec::new());
        for _ in 0..warm_up + measured {
            for (herd, costs) in herds.iter_mut().zip(&mut costs) {
                costs.push(herd.step()?);
            }
        }
        Ok(costs.map(|mut costs| costs.split_off(warm_up)))
    })?;

    let samples = |level: usize, of: fn(&Cost) -> f64| {
        sweep.at(()).samples(|costs| costs[level].iter().map(of).sum::<f64>() / measured as f64)
    };
    let over_flat =
        |level| Estimate::ratio(&samples(level, |it| it.nanos), &samples(0, |it| it.nanos));
    let rows = LEVELS.iter().enumerate().map(|(level, &name)| {
        Row::of("level", name)
            .and(TICK_COST, Estimate::of(&samples(level, |it| it.nanos)))
            .and("over flat (ratio)", over_flat(level))
            .and("moving (share)", Estimate::of(&samples(level, |it| it.moving_share)))
            .and("advised (share)", Estimate::of(&samples(level, |it| it.advised_share)))
    });
    Ok(report
        .table(
            &format!("The tick with {npcs} NPCs"),
            rows,
            [Panel::by_category("The tick", "level", TICK_COST)],
        )
        .figure("tick_3d_over_flat", over_flat(1))
        .figure("tick_storeys_over_flat", over_flat(2)))
}
