//! One player's habits. Any change to what is stored needs a new version of [`PLAYER`].

use npcgrid_protocol::mining::{BREAK, MAX_PATTERN_LENGTH};
use npcgrid_protocol::wire::{self, Packed, WireError, require};
use serde::{Deserialize, Serialize};

use super::{ImportError, PLAYER, check_names, renumbering};
use crate::habit::adaptive::{Counted, Fickleness, OwnCounts, Profile, StoredCounts};
use crate::habit::journal::{Context, Journal};
use crate::habit::learner::Learner;
use crate::habit::tree::{MAX_TOTAL, Node, RECENT_ONE, Tree};
use crate::rules::merge::Bound;
use crate::rules::{PredictionRules, Predictor};
use crate::skill::Skill;

/// Formats 1 and 2 have these in the place of a [`StoredProfile`]. They are learned anew.
type ViewWeights = [[f32; MAX_PATTERN_LENGTH]; 2];
type StoredProfile = (StoredCounts, Fickleness);

/// The names, the latest moves, and all that has to do with mining.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    /// Every move below is a place in this list, or 255 for a break.
    #[serde(borrow)]
    names: Vec<&'a str>,
    is_paper: bool,
    is_bounded_error: bool,
    /// Each node's length, last move, count, slack and recent count.
    nodes: Vec<(u8, u8, u32, u32, u16)>,
    total: u32,
    floor: u32,
    period_batches: u32,
    period_slack: u32,
    counted_moves: u64,
    dropped_moves: u64,
    /// The moves that are yet to be counted, oldest first, and those before them, newest first.
    waiting: Packed<'a, u8>,
    lead_in: Packed<'a, u8>,
    context: Context,
}

pub(in crate::habit) fn export(
    rules: &PredictionRules,
    learner: &Learner,
    skill: Skill,
) -> Vec<u8> {
    let (profile, mut unused) = (&learner.profile, Journal::default());
    unused.context.iter_mut().zip(profile.context()).for_each(|(place, made)| *place = made);
    let journal = learner.journal.as_deref().unwrap_or(&unused);
    let Tree { ref nodes, total, floor, period_batches, period_slack, moves } = journal.tree;
    let (waiting, lead_in) = journal.uncounted(rules.recipe);
    let stored = Stored {
        names: rules.moves.iter().map(String::as_str).collect(),
        is_paper: rules.predictor == Predictor::Paper,
        is_bounded_error: rules.merge.bound != Bound::Memory,
        nodes: nodes.iter().map(|it| (it.length, it.last, it.count, it.slack, it.recent)).collect(),
        total,
        floor,
        period_batches,
        period_slack,
        counted_moves: moves,
        dropped_moves: journal.dropped_moves,
        waiting: Packed(&waiting),
        lead_in: Packed(&lead_in),
        context: journal.context,
    };
    PLAYER.seal(&(stored, (profile.counts.store(), profile.fickleness), skill))
}

pub(in crate::habit) fn import(
    rules: &PredictionRules,
    id: u64,
    bytes: &[u8],
) -> Result<(Learner, Skill), ImportError> {
    let (stored, profile, skill) = open(bytes)?;
    let other = |key, word| ImportError::OtherSettings { setting: format!("{key} = \"{word}\"") };
    if stored.is_paper != (rules.predictor == Predictor::Paper) {
        return Err(other("predictor", if stored.is_paper { "paper" } else { "adaptive" }));
    }
    if stored.is_bounded_error != (rules.merge.bound != Bound::Memory) {
        return Err(other("merge", if stored.is_bounded_error { "mss-be" } else { "mss-mb" }));
    }
    let journal = stored.journal(rules);
    let profile = match profile {
        Some(profile) => stored.profile(rules, &profile),
        None if stored.is_paper => Profile::default(),
        None => stored.profile_from(rules, &journal.tree),
    };
    let journal = rules.is_mining.then(|| Box::new(journal));
    Ok((Learner { profile, journal, ..Learner::blank(rules, id) }, skill))
}

fn open(bytes: &[u8]) -> Result<(Stored<'_>, Option<StoredProfile>, Skill), ImportError> {
    let ((version, body), most) = (PLAYER.open(bytes)?, PLAYER.max_bytes);
    let (stored, profile, skill): (Stored, Option<StoredProfile>, Skill) = match version {
        1 => wire::decode(body, most).map(|(it, _): (_, ViewWeights)| (it, None, Skill::default())),
        2 => wire::decode(body, most).map(|(it, _, skill): (_, ViewWeights, _)| (it, None, skill)),
        _ => wire::decode(body, most).map(|(it, profile, skill)| (it, Some(profile), skill)),
    }?;
    stored.check()?;
    require(skill.is_possible(), "the skill is impossible")?;
    if let Some((counts, fickleness)) = &profile {
        let is_possible = counts.are_possible(stored.names.len()) && fickleness.is_possible();
        require(is_possible, "a count is impossible")?;
    }
    Ok((stored, profile, skill))
}

impl Stored<'_> {
    /// Anyone can write a right checksum, so all that a merge relies on is checked too.
    fn check(&self) -> Result<(), WireError> {
        let names = &self.names;
        check_names(names)?;
        let is_move = |symbol: u8| usize::from(symbol) < names.len();
        let mut symbols = self.waiting.iter().chain(&*self.lead_in).chain(&self.context);
        require(symbols.all(|&it| it == BREAK || is_move(it)), "a move has no name")?;
        require(self.floor <= self.total && self.total <= MAX_TOTAL, "the total is impossible")?;

        let least = if self.is_bounded_error { 0 } else { self.floor };
        let (mut path, mut depth) = ([(0, self.total); MAX_PATTERN_LENGTH + 1], 0);
        for &(length, last, count, ..) in &self.nodes {
            let at = usize::from(length);
            let follows = (1..=MAX_PATTERN_LENGTH.min(depth + 1)).contains(&at);
            require(follows && (at > depth || path[at].0 < last), "a pattern is out of order")?;
            let may_be_break = at > 1 && !self.is_paper;
            require(is_move(last) || (may_be_break && last == BREAK), "a move has no name")?;
            require((least..=path[at - 1].1).contains(&count), "a count is impossible")?;
            (path[at], depth) = ((last, count), at);
        }
        Ok(())
    }

    /// A move that the settings no longer have takes its patterns with it, and elsewhere is a break.
    fn journal(&self, rules: &PredictionRules) -> Journal {
        let renumber = renumbering(rules, &self.names);
        let node =
            |&(length, last, count, slack, recent)| Node { count, slack, recent, length, last };
        let mut tree = Tree {
            nodes: self.nodes.iter().map(node).collect(),
            total: self.total,
            floor: self.floor,
            period_batches: self.period_batches,
            period_slack: self.period_slack,
            moves: self.counted_moves,
        };
        let kept = tree.paths().filter(|(_, node)| node.length <= rules.recipe.pattern_length);
        let mut kept = Vec::from_iter(kept.filter_map(|(path, node)| {
            let path: Vec<u8> =
                path[..node.length.into()].iter().copied().map(&renumber).collect::<Option<_>>()?;
            Some((Node { last: *path.last()?, ..*node }, path))
        }));
        kept.sort_unstable_by(|(_, a), (_, b)| a.cmp(b));
        tree.nodes = Vec::new();
        tree.set_nodes(kept.into_iter().map(|(node, _)| node).collect(), &rules.merge);

        let mut journal = Journal::default();
        (journal.tree, journal.dropped_moves) = (tree, self.dropped_moves);
        journal.context = self.context(rules, &self.lead_in);
        self.symbols(rules, &self.waiting).for_each(|symbol| journal.note(rules, symbol));
        journal.context = self.context(rules, &self.context);
        journal
    }

    fn profile(&self, rules: &PredictionRules, (counts, fickleness): &StoredProfile) -> Profile {
        let renumber = renumbering(rules, &self.names);
        let is_in_place = |symbol| renumber(symbol) == Some(symbol);
        let counts = if (0..self.names.len() as u8).all(is_in_place) && counts.fit(rules) {
            counts.restore()
        } else {
            let kept = counts.patterns().into_iter().filter_map(|it| {
                let path = it.path.iter().copied().map(&renumber).collect::<Option<_>>()?;
                Some(Counted { path, ..it })
            });
            OwnCounts::of(rules, &Vec::from_iter(kept), counts.moves())
        };
        Profile::new(counts, *fickleness, &self.context(rules, &self.context))
    }

    /// For the formats that have only what was mined, and the moves that were waiting to be.
    fn profile_from(&self, rules: &PredictionRules, tree: &Tree) -> Profile {
        let patterns = tree.paths().map(|(path, node)| Counted {
            path: path[..node.length.into()].to_vec(),
            long: node.certain_count(&rules.merge),
            short: f32::from(node.recent) / f32::from(RECENT_ONE),
        });
        let moves = [self.counted_moves, self.dropped_moves];
        let counts = OwnCounts::of(rules, &Vec::from_iter(patterns), moves);
        let before = if self.waiting.is_empty() { &self.context[..] } else { &self.lead_in };
        let mut profile = Profile::new(counts, Fickleness::default(), &self.context(rules, before));
        profile.catch_up(rules, self.symbols(rules, &self.waiting));
        profile
    }

    fn symbols(&self, rules: &PredictionRules, stored: &[u8]) -> impl Iterator<Item = u8> {
        let renumber = renumbering(rules, &self.names);
        stored.iter().map(move |&symbol| renumber(symbol).unwrap_or(BREAK))
    }

    fn context(&self, rules: &PredictionRules, stored: &[u8]) -> Context {
        let mut symbols = self.symbols(rules, stored);
        std::array::from_fn(|_| symbols.next().unwrap_or(BREAK))
    }
}
