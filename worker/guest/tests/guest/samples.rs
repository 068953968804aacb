//! A glimpse and advice in which every field has a value of its own.

use npcgrid_guest::{
    Advice, Armour, Entity, Glimpse, Goal, Plan, Prediction, Response, Step, Vec2, Weapon,
};

pub fn glimpse() -> Glimpse<'static> {
    let long = format!("#.W..#{}#", ".".repeat(60));
    let rows = ["######", "#WW.h#", &long, "#W#t.#"];
    let legend =
        [('W', Entity::npc("Wolf")), ('h', Entity::player("hero")), ('t', Entity::item("torch"))];
    let mut glimpse = Glimpse::from_rows(&rows, &legend);
    (glimpse.seed, glimpse.delay, glimpse.left_out) = (0x0123_4567_89ab_cdef, 0.25, 7);
    let goals =
        [Goal::Point(Vec2::new(-3.0, 90.5)), Goal::Entity(4), Goal::Heading([0.6, -0.8].into())];
    glimpse.npcs.iter_mut().zip(goals).for_each(|(npc, goal)| npc.goal = goal);
    let npc = &mut glimpse.npcs[1];
    (npc.leash, npc.attacker, npc.memory) = (Some(12.0), Some(4), b"\0memory");
    (npc.memory_age, npc.memory_origin) = (1.5, Vec2::new(-2.0, 3.0));
    glimpse.entities[0].tags = vec!["angry"];
    glimpse.entities[0].weapons = vec![Weapon::new(1, 5.0, 2.0)];
    let hero = &mut glimpse.entities[4];
    (hero.velocity, hero.radius, hero.speed) = (Vec2::new(1.25, -2.5), 0.375, 6.0);
    (hero.sight, hero.health, hero.hit_points) = (40.0, 0.75, 250.0);
    (hero.tags, hero.attached) = (vec!["Burning", "hasted"], &[9, 8, 7]);
    hero.weapons = vec![Weapon::new(0, 10.0, 1.5), Weapon::new(3, 4.0, 20.0)];
    hero.armours = vec![Armour::new(1, 0.5)];
    glimpse.entities[5].is_seen = false;
    glimpse
}

/// The same with the hero on a gallery, and a hedge as all that blocks sight.
pub fn storeys() -> Glimpse<'static> {
    let mut glimpse = glimpse();
    glimpse.ground = glimpse.ground.hiding(|x, _| if x == 0 { 1 << 3 } else { 0 });
    glimpse.entities[4].height = 4.5;
    glimpse
}

/// The same as the first, with the hero's next move.
pub fn duel() -> Glimpse<'static> {
    let mut glimpse = glimpse();
    glimpse.entities[4].prediction = Some(Prediction::new("Jab", 0.75, Response::Counter));
    glimpse
}

pub fn advice() -> Advice {
    let first = Step::go_to(Vec2::new(3.5, -1.0), 0.5).pace(0.75).lasting(1.5);
    Advice::from_iter([
        first.then(Step::follow(4, 2.0).target(5).action(0)).remember(*b"abc"),
        Plan::default(),
        Step::keep_distance(4, 8.0).then(Step::heading(Vec2::new(0.0, 2.0)).action(u32::MAX)),
        Step::usual().then(Step::stay()).remember([1]),
    ])
}

/// A message as a later release might write it: with a new table before each, and longer records.
pub fn grown(message: &[u8]) -> Vec<u8> {
    let (magic, mut rest) = message.split_at(4);
    let mut out = magic.to_vec();
    while let Some((header, body)) = rest.split_first_chunk::<12>() {
        let [id, size, count] = [0, 1, 2].map(|at| u32::from_le_bytes(header.as_chunks().0[at]));
        let more = if id == 1 { 0 } else { 5 };
        out.extend([100 + id, 3, 2].map(u32::to_le_bytes).as_flattened());
        out.extend(b"future");
        out.extend([id, size + more, count].map(u32::to_le_bytes).as_flattened());
        let records;
        (records, rest) = body.split_at((size * count) as usize);
        for record in records.chunks(size as usize) {
            out.extend(record.iter().chain(&[0xee; 5][..more as usize]));
        }
    }
    out
}
