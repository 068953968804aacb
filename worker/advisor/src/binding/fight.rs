//! A binding glimpse, unpacked, with what each could do to each.

use npcgrid_protocol::Vec2;
use npcgrid_protocol::binding::{Arms, BindingGlimpse, Character, Choice, NONE, Post, Team};

/// A set of players, a bit for each.
pub(super) type Players = u64;

/// The numbers in a set, upwards.
pub(super) fn each(mut set: Players) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Fighter {
    pub(super) place: Vec2,
    pub(super) health: f32,
    pub(super) speed: f32,
    pub(super) sight_metres: f32,
    pub(super) reach_metres: f32,
    pub(super) arms: Arms,
    pub(super) post: Post,
    pub(super) is_pledged: bool,
}

impl Fighter {
    fn new((character, arms): (&Character, Arms)) -> Self {
        Self {
            place: character.place.offset(),
            health: character.health.get(),
            speed: character.speed.get(),
            sight_metres: character.sight.get(),
            reach_metres: arms.reach_metres(),
            arms,
            post: character.post,
            is_pledged: character.is_pledged != 0,
        }
    }

    pub(super) fn distance(&self, other: &Self) -> f32 {
        (other.place - self.place).length()
    }

    pub(super) fn choose(&self, foe: &Self) -> Choice {
        self.arms.choose(&foe.arms, self.distance(foe))
    }

    /// Its damage a second against `foe`, times its own health.
    pub(super) fn strength(&self, foe: &Self) -> f32 {
        self.choose(foe).worth * self.health
    }

    fn sees(&self, other: &Self) -> bool {
        (other.place - self.place).length_squared() <= self.sight_metres * self.sight_metres
    }
}

#[derive(Debug)]
pub(super) struct Fight<'a> {
    pub(super) teams: &'a [Team],
    pub(super) players: Vec<Fighter>,
    pub(super) npcs: Vec<Fighter>,
    /// For each NPC, the players that it is coupled with.
    pub(super) couplings: Vec<Players>,
    pub(super) min_members: usize,
    pub(super) max_members: usize,
}

impl<'a> Fight<'a> {
    pub(super) fn new(glimpse: BindingGlimpse<'a>) -> Self {
        let mut players =
            Vec::from_iter(glimpse.characters().zip(glimpse.arms()).map(Fighter::new));
        let npcs = players.split_off(glimpse.players.len());
        let seen = |npc: &Fighter| {
            players.iter().rev().fold(0, |set, player| set << 1 | Players::from(npc.sees(player)))
        };
        Self {
            teams: glimpse.teams.0,
            couplings: npcs.iter().map(seen).collect(),
            players,
            npcs,
            min_members: glimpse.min_members.into(),
            max_members: glimpse.max_members.into(),
        }
    }

    pub(super) fn are_allied(&self, one: usize, other: usize) -> bool {
        self.npcs[one].sees(&self.npcs[other]) || self.npcs[other].sees(&self.npcs[one])
    }

    /// The binding that an NPC is in now.
    pub(super) fn team_of(&self, npc: usize) -> Option<Team> {
        self.teams.get(usize::from(self.npcs[npc].post.team)).copied()
    }

    /// All whom any of `npcs` is coupled with.
    pub(super) fn seen_by(&self, npcs: &[usize]) -> Players {
        npcs.iter().fold(0, |set, &npc| set | self.couplings[npc])
    }

    /// The one of `players` for which `worth` is greatest, or the first of equals.
    pub(super) fn best(&self, players: Players, worth: impl Fn(&Fighter) -> f32) -> u8 {
        let worths = each(players).map(|player| (worth(&self.players[player]), player as u8));
        greatest(worths).map_or(NONE, |(_, player)| player)
    }

    pub(super) fn centre_of_npcs(&self, npcs: &[usize]) -> Vec2 {
        centre(npcs.iter().map(|&npc| self.npcs[npc].place))
    }

    pub(super) fn centre_of_players(&self, players: Players) -> Vec2 {
        centre(each(players).map(|player| self.players[player].place))
    }

    /// The nearest of the `free` NPCs that a binding at `centre` can get to by going away from its
    /// foes, and then a little further, so that they come to see those.
    pub(super) fn reserves(&self, free: &[usize], centre: Vec2, foes: Vec2) -> Option<Vec2> {
        const BEYOND_METRES: f32 = 30.0;
        let offsets = free.iter().map(|&npc| self.npcs[npc].place - centre);
        let behind = offsets.filter(|offset| offset.dot(centre - foes) > 0.0);
        let nearest =
            behind.reduce(|a, b| if b.length_squared() < a.length_squared() { b } else { a })?;
        Some(centre + nearest + nearest.direction()? * BEYOND_METRES)
    }

    /// The sets of `members` that are allied through each other.
    pub(super) fn split(&self, mut members: Vec<usize>) -> Vec<Vec<usize>> {
        let mut parts = Vec::new();
        while !members.is_empty() {
            let (mut part, mut next) = (vec![members.remove(0)], 0);
            while let Some(&member) = part.get(next) {
                part.extend(members.extract_if(.., |&mut other| self.are_allied(member, other)));
                next += 1;
            }
            parts.push(part);
        }
        parts
    }
}

/// The item with the greatest number, or the first of equals.
pub(super) fn greatest<T>(items: impl Iterator<Item = (f32, T)>) -> Option<(f32, T)> {
    items.reduce(|a, b| if b.0 > a.0 { b } else { a })
}

pub(super) fn centre(places: impl Iterator<Item = Vec2>) -> Vec2 {
    let (sum, count) =
        places.fold((Vec2::ZERO, 0u16), |(sum, count), place| (sum + place, count + 1));
    sum * f32::from(count.max(1)).recip()
}
