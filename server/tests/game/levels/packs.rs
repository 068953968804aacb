//! Packs on grounds, stairs and links.

use npcgrid::{Conduct, Link};

use super::site::{Block, Point3, Site, distance, hall};
use crate::stage::DELAYS;

/// With mobs that join at once and never leave.
fn site(cell: f64, mob: &str, delay: f64) -> Site {
    let rest = format!(
        "cell = {cell}
         [grounds]
         river = {{ symbol = '~', cost = 6 }}
         moat = {{ symbol = 'm', blocks = 'feet' }}
         [kinds.mob]
         sight = 25
         {mob}
         pack = {{ join_chance = 1, merge_chance = 1, leave_chance = 0 }}"
    );
    Site::new(&rest, delay)
}

fn room(side: usize) -> Vec<String> {
    vec![".".repeat(side); side]
}

impl Site {
    /// Six mobs on layer 0, once they are one pack.
    fn pack(&mut self, [x, y, z]: Point3) -> Vec<u64> {
        let place = |index: u32| [x + f64::from(index % 3), y + f64::from(index / 3), z];
        let ids = Vec::from_iter((0..6).map(|index| self.spawn("mob", 0, place(index))));
        self.within(20.0, |site| site.is_one_pack(&ids));
        ids
    }

    fn is_one_pack(&self, ids: &[u64]) -> bool {
        let pack = self.orders[&ids[0]].pack;
        pack.is_some() && ids.iter().all(|id| self.orders[id].pack == pack)
    }

    fn is_in_formation(&self, ids: &[u64]) -> bool {
        let is_in_place = |id: &&u64| {
            let (slot, at) = (self.server.inspect(**id).unwrap().formation_slot, self.at(**id));
            slot.is_some_and(|[x, y]| distance([x, y, at[2]], at) < 1.0)
        };
        self.is_one_pack(ids) && ids.iter().filter(is_in_place).count() == ids.len() - 1
    }

    /// Counts how often all of a pack come to be on another `side`, and the share of the time for
    /// which it is whole.
    fn roam(
        &mut self,
        ids: &[u64],
        seconds: f64,
        mut side: impl FnMut(&Self, u64) -> u32,
    ) -> (u32, f64) {
        let (mut last, mut changes, mut whole) = (side(self, ids[0]), 0, 0.0);
        for _ in 0..(20.0 * seconds) as u32 {
            self.tick();
            whole += f64::from(self.is_one_pack(ids));
            let sides = Vec::from_iter(ids.iter().map(|&id| side(self, id)));
            if sides[0] != last && sides.iter().all(|&it| it == sides[0]) {
                (last, changes) = (sides[0], changes + 1);
            }
        }
        (changes, whole / (20.0 * seconds))
    }
}

#[test]
fn a_pack_files_over_a_bridge_and_does_not_wade_beside_it() {
    for (symbol, delay) in [('~', 0.0), ('~', 0.5), ('~', 1.0), ('m', 0.5)] {
        let mut site = site(1.0, "", delay);
        let cell = |x, y| if (12..16).contains(&x) && !(7..9).contains(&y) { symbol } else { '.' };
        site.lay(
            0,
            &Vec::from_iter((0..16).map(|y| String::from_iter((0..28).map(|x| cell(x, y))))),
        );
        let ids = site.pack([3.5, 3.5, 0.0]);
        let mut wet = 0;
        let (crossings, whole) = site.roam(&ids, 300.0, |site, id| {
            // In the crush at the bridge's corners, one may be pushed over the edge.
            let [x, y, _] = site.at(id);
            let depth = (2.0 - (x - 14.0).abs()).min((y - 8.0).abs() - 1.0);
            assert!(depth < if symbol == '~' { 1.0 } else { 0.0 }, "{x} {y} at {}", site.now);
            wet += u32::from(depth > 0.0);
            u32::from(x > 14.0)
        });
        let is_right = crossings >= 4 && whole > 0.97 && wet < 180;
        assert!(is_right, "{symbol} {delay}: {crossings} crossings, whole {whole}, wet {wet}");
    }
}

#[test]
fn a_pack_takes_stairs_up_and_down() {
    for (cell, delay) in [(0.5, 0.0), (0.5, 1.0), (0.25, 0.5)] {
        let mut site = site(cell, "", delay);
        site.build(0, &hall());
        let ids = site.pack([22.0, 4.0, 4.0]);
        let (climbs, whole) = site.roam(&ids, 1200.0, |site, id| u32::from(site.at(id)[2] > 2.0));
        assert!(climbs >= 2 && whole > 0.97, "{cell} {delay}: {climbs}, {whole}");
    }
}

#[test]
fn mobs_neither_join_nor_seek_through_a_floor() {
    let mut site = site(0.5, "", 0.5);
    site.build(0, &[0.0, 3.0].map(|height| Block::slab([0.0, 0.0, 14.0, 14.0], height)));
    let [below, above] = [0.0, 3.0].map(|height| site.pack([5.0, 5.0, height]));
    (0..8).for_each(|x| _ = site.spawn("hero", 0, [3.0 + f64::from(x), 7.0, 3.0]));
    site.within(3.0, |site| site.orders[&above[0]].conduct == Some(Conduct::Fleeing));
    for _ in 0..400 {
        site.tick();
        assert!(below.iter().all(|id| site.orders[id].conduct == Some(Conduct::Wandering)));
        assert!(
            site.is_one_pack(&below) && site.orders[&below[0]].pack != site.orders[&above[0]].pack
        );
    }
}

/// Two places with no way between but link 1, and which of them an entity is in.
type Crossing = (fn(&mut Site), fn(&Site, u64) -> u32);

const CROSSINGS: [Crossing; 4] = [
    (
        |site| {
            (0..2).for_each(|layer| site.lay(layer, &room(40)));
            site.link(1, Link::new((0, [12.0, 12.0, 0.0]), (1, [5.0, 5.0, 0.0])).two_way());
        },
        |site, id| site.layer(id).into(),
    ),
    (
        |site| {
            site.lay(0, &vec![format!("{0}{1}{0}", ".".repeat(40), "#".repeat(200)); 40]);
            site.link(1, Link::new((0, [12.0, 12.0, 0.0]), (0, [130.0, 9.0, 0.0])).two_way());
        },
        |site, id| u32::from(site.at(id)[0] > 70.0),
    ),
    (
        |site| {
            site.lay(0, &vec![format!("{0}mmmm{0}", ".".repeat(32)); 40]);
            site.link(1, Link::new((0, [15.3, 12.0, 0.0]), (0, [18.7, 12.0, 0.0])).two_way());
        },
        |site, id| u32::from(site.at(id)[0] > 17.0),
    ),
    (
        |site| {
            site.build(0, &hall()[..2]);
            site.link(1, Link::new((0, [17.0, 10.0, 0.0]), (0, [19.0, 10.0, 4.0])).two_way());
        },
        |site, id| u32::from(site.at(id)[2] > 2.0),
    ),
];

#[test]
fn a_whole_pack_wanders_over_a_link_and_falls_in_beyond_it() {
    for (number, (build, side)) in CROSSINGS.into_iter().enumerate() {
        for (delay, link_seconds) in DELAYS.into_iter().zip([0.0, 1.5, 0.0]) {
            let mut site = site(0.5, "", delay);
            build(&mut site);
            site.link_seconds = link_seconds;
            let ids = site.pack([4.5, 4.5, 0.0]);
            let pack = site.orders[&ids[0]].pack;
            for to in [1, 0] {
                site.within(200.0, |site| {
                    let is_whole = ids.iter().all(|id| site.orders[id].pack == pack);
                    assert!(is_whole, "{number}, {delay}: at {}", site.now);
                    ids.iter().all(|&id| side(site, id) == to)
                });
                site.within(15.0, |site| site.is_in_formation(&ids));
            }
        }
    }
}

#[test]
fn those_who_are_shut_out_by_a_link_that_goes_off_are_left_behind() {
    let mut site = site(0.5, "", 0.5);
    CROSSINGS[0].0(&mut site);
    site.link_seconds = 1.0;
    let ids = site.pack([4.5, 4.5, 0.0]);
    site.within(200.0, |site| site.crossed.len() == 3);
    site.server.switch_link(1, false).unwrap();
    let [behind, across] = [0, 1]
        .map(|layer| Vec::from_iter(ids.iter().copied().filter(|&id| site.layer(id) == layer)));
    site.within(25.0, |site| site.is_in_formation(&behind) && site.is_in_formation(&across));
}

#[test]
fn a_pack_follows_its_enemy_over_a_link_unless_its_leash_is_too_short() {
    for (leash, follows) in [("", true), ("leash = 60", true), ("leash = 12", false)] {
        for (number, exit) in [(0, (1, [5.0, 5.0, 0.0])), (1, (0, [130.0, 9.0, 0.0]))] {
            let (mut site, (build, side)) = (site(0.5, leash, 0.5), CROSSINGS[number]);
            build(&mut site);
            site.server.switch_link(1, false).unwrap();
            site.link_seconds = 0.5;
            let ids = site.pack([1.5, 1.5, 0.0]);
            let hero = site.spawn("hero", 0, [7.0, 7.0, 0.0]);
            let are_after = |site: &Site| ids.iter().all(|id| site.orders[id].target == Some(hero));
            site.within(10.0, |site| are_after(site));
            site.server.switch_link(1, true).unwrap();
            site.places.insert(hero, exit);
            site.tick();
            site.places.get_mut(&hero).unwrap().1[0] += 4.0;
            if follows {
                site.within(20.0, |site| {
                    assert!(site.is_one_pack(&ids) && are_after(site), "{number} at {}", site.now);
                    let is_near = |id| distance(site.at(id), site.at(hero)) < 4.0;
                    ids.iter().all(|&id| side(site, id) == 1 && is_near(id))
                });
            } else {
                site.run(10.0);
                assert!(
                    site.crossed.is_empty()
                        && ids.iter().all(|id| site.orders[id].target.is_none())
                );
            }
        }
    }
}
