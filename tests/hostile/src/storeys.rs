//! Route and itinerary jobs with all that a level can have: storeys, grounds, links and wide bodies.

use std::sync::Arc;
use std::time::Duration;

use npcgrid_engine::position::Height;
use npcgrid_engine::rules::{Rulebook, Tables};
use npcgrid_engine::terrain::{Ground, Link, Span, level_from_fn};
use npcgrid_engine::{Changes, Engine};
use npcgrid_protocol::{Cell, Job, Rect};

/// The first jobs for some ways through two bands of ramps, which rise past each other through two
/// storeys. A flat strip goes on from them to `length` cells.
pub fn jobs(length: i32) -> Vec<Arc<Job>> {
    let tables = Tables {
        kinds: toml::from_str("bear = { radius = 0.6 }").expect("sound kinds"),
        grounds: toml::from_str("mud = { cost = 3.5 }").expect("sound grounds"),
        ..Tables::default()
    };
    let rules = Rulebook::new(&tables).expect("sound rules");
    let (bear, mud) = (rules.kind("bear").expect("a kind"), rules.grounds().named("mud"));
    let cells = Rect { min: Cell::new(0, 0), max: Cell::new(length, 17) };
    let level = level_from_fn(rules.world(), cells, |Cell { x, y }, spans| {
        let rise = if x > 100 { 0 } else { (if y < 9 { x } else { -x } * 24).rem_euclid(768) };
        let ground = match (x * x + 7 * y) % 41 {
            _ if x > 100 => Some(Ground::Open),
            0 => None,
            _ if x % 30 < 5 && y % 9 > 2 => mud,
            _ => Some(Ground::Open),
        };
        let storeys = (0..if x > 100 { 1 } else { 2 }).map(|storey| 768 * storey + rise);
        let span = |floor| Span {
            floor: Height(floor),
            ceiling: Height(floor + 700),
            slack: Height(0),
            ground,
        };
        spans.extend(storeys.map(span));
    });
    let mut engine = Engine::new(rules, Duration::MAX);
    engine.set_level(0, &level.expect("sound spans")).expect("a small level");
    let link = Link::new((0, [70.0, 3.5, 4.0]), (0, [f64::from(length) - 9.0, 0.0, 4.0]));
    engine.set_link(1, &link.cost(5.0)).expect("a sound link");
    let mut changes = Changes::new();
    for id in 0..16_u32 {
        let start = [f64::from(3 + 4 * id), f64::from(id % 2 * 4), f64::from(2 + id % 3 * 6)];
        changes.measure_way(id.into(), bear, (0, start), (0, [f64::from(length) - 3.0, 0.0, 13.0]));
    }
    let tick = || {
        engine.begin_tick(0.1, &std::mem::take(&mut changes)).expect("sound changes");
        let jobs = Vec::from_iter(std::iter::from_fn(|| engine.poll_job()));
        engine.end_tick();
        jobs
    };
    std::iter::repeat_with(tick).take(100).find(|jobs| !jobs.is_empty()).expect("a job")
}
