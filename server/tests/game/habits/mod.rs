//! Habits, as a game sees them.

mod accuracy;
mod exports;
mod npcs;
mod shared;

use std::time::Duration;

use npcgrid::{Changes, InputError, Move, Response, Server, Settings};

use crate::recordings::{alter_settings, replayed};
use crate::stage::settings;

const HERO: u64 = 7;
const WOLF: u64 = 1;
const MOVES: &str = "prediction.moves = ['a', 'b', 'c', 'd']";

/// A hero whose moves are letters, and a wolf.
struct Dojo(Server);

impl Dojo {
    fn new(rest: &str) -> Self {
        Self::over(Server::lockstep(&settings(rest), Duration::ZERO))
    }

    fn over(mut server: Server) -> Self {
        let mut changes = Changes::new();
        changes.spawn(HERO, server.kind("hero").unwrap(), [0.0, 0.0]);
        changes.spawn(WOLF, server.kind("wolf").unwrap(), [5.0, 0.0]);
        server.tick(0.5, &changes).unwrap();
        Self(server)
    }

    /// Makes a move on each tick, with a full stop for the end of a bout. Gives what was expected
    /// before each.
    fn play(&mut self, moves: &str) -> String {
        let play = |letter: char| {
            let (expected, mut changes) = (self.expected(), Changes::new());
            match letter {
                '.' => changes.end_bout(HERO),
                _ => changes.make_move(HERO, self.0.move_named(&letter.to_string()).unwrap()),
            }
            self.0.tick(0.5, &changes).unwrap();
            expected
        };
        moves.chars().map(play).collect()
    }

    fn expected(&self) -> char {
        let name = |next: Move| self.0.move_names()[usize::from(next.index())].parse().unwrap();
        self.0.predict(HERO).unwrap().next.map_or('?', name)
    }

    fn patterns(&self) -> Vec<(String, f64)> {
        let name = |made: &Move| self.0.move_names()[usize::from(made.index())].as_str();
        let patterns = self.0.habits(HERO).unwrap().patterns.into_iter();
        let mut all = Vec::from_iter(
            patterns
                .map(|it| (String::from_iter(it.moves.iter().map(name)).to_lowercase(), it.count)),
        );
        all.sort_by(|a: &(String, _), b| a.0.cmp(&b.0));
        all
    }
}

#[test]
fn a_habit_that_only_four_moves_of_context_reveal_is_learned() {
    const ROUND: &str = "aaaabaaaab";
    for line in ["", "prediction.merge = 'mss-mb'", "prediction.merge = 'mss-be'"] {
        let mut dojo = Dojo::new(&format!("{MOVES}\n{line}"));
        assert!(dojo.play(&ROUND.repeat(8)).starts_with("?a"), "a move counts at once");
        assert_eq!(dojo.play(ROUND), ROUND);
        assert_eq!(dojo.0.predict(HERO).unwrap().response, Response::Counter);
        assert!(dojo.patterns().iter().any(|(moves, _)| moves == "aaaab"));
    }
}

#[test]
fn a_longer_one_is_learned_from_what_workers_mine_and_by_default_nothing_is_mined() {
    const ROUND: &str = "aaaaabaaaaac";
    let [(short, none), (long, jobs)] = [5, 8].map(|length| {
        let mut dojo = Dojo::new(&format!("{MOVES}\nprediction.pattern_length = {length}"));
        dojo.play(&ROUND.repeat(30));
        (dojo.play(ROUND), dojo.0.status().jobs.local)
    });
    assert!(short != ROUND && none == 0, "{short} after {none} jobs");
    assert!(long == ROUND && jobs > 0, "{long} after {jobs} jobs");
}

#[test]
fn a_habit_of_thousands_of_moves_is_dropped_in_dozens() {
    let mut dojo = Dojo::new(MOVES);
    dojo.play(&"aaaab".repeat(600));
    assert!(dojo.play(&"aaaac".repeat(12)).starts_with("aaaab"));
    assert_eq!(dojo.play("aaaac"), "aaaac");
}

#[test]
fn the_move_that_opens_a_bout_is_learned_too() {
    let mut dojo = Dojo::new(MOVES);
    dojo.play(&"daa.daaaa.daaa.".repeat(8));
    assert_eq!(dojo.play("daaaaaaa.d"), "daaaaaaaad");
}

#[test]
fn a_tick_lists_the_players_whose_predictions_it_made_anew() {
    let mut dojo = Dojo::new(MOVES);
    assert_eq!(dojo.0.predictions(), []);
    dojo.play("abababab");
    let latest = dojo.0.predict(HERO).unwrap();
    assert_eq!(dojo.0.predictions(), [latest]);
    dojo.0.tick(0.5, &Changes::new()).unwrap();
    assert_eq!((dojo.0.predictions(), dojo.0.predict(HERO)), (&[][..], Ok(latest)));
}

#[test]
fn a_new_player_with_an_old_id_inherits_nothing_not_even_a_job() {
    let mining = settings(&format!("{MOVES}\nprediction.batch = 8"));
    let mut dojo = Dojo::over(Server::lockstep(&mining, Duration::from_secs(2)));
    dojo.play(&"ab".repeat(12));
    let mut changes = Changes::new();
    changes.despawn(HERO);
    changes.spawn(HERO, dojo.0.kind("hero").unwrap(), [0.0, 0.0]);
    (0..8).for_each(|_| changes.make_move(HERO, dojo.0.move_named("C").unwrap()));
    dojo.0.tick(0.5, &changes).unwrap();
    assert_eq!(dojo.play("ccccc"), "ccccc");
    assert!(dojo.patterns().iter().all(|(moves, _)| moves.chars().all(|it| it == 'c')));
    assert_eq!(dojo.0.habits(HERO).unwrap().counted_moves, 8);
}

#[test]
fn a_faulty_move_is_refused_with_all_that_came_with_it() {
    let mut dojo = Dojo::new(MOVES);
    let (a, beyond) = (Move::from_index(0), Move::from_index(4));
    for (id, made, error) in [
        (99, a, InputError::UnknownId(99)),
        (WOLF, a, InputError::NotAPlayer(WOLF)),
        (HERO, beyond, InputError::OtherSettings(HERO)),
    ] {
        let mut changes = Changes::new();
        changes.make_move(HERO, a);
        changes.make_move(id, made);
        assert_eq!(dojo.0.tick(0.5, &changes), Err(error));
    }
    assert_eq!(dojo.0.habits(HERO).unwrap().counted_moves, 0);
    assert_eq!(dojo.0.move_named("z"), Err(InputError::UnknownMove("z".into())));
    assert_eq!(dojo.0.predict(WOLF), Err(InputError::NotAPlayer(WOLF)));
    assert_eq!(dojo.0.export_habits(99), Err(InputError::UnknownId(99)));
}

#[test]
fn a_faulty_setting_is_named_with_its_line() {
    let many = format!("moves = {:?}", Vec::from_iter((0..256).map(|it| it.to_string())));
    for (lines, cause) in [
        ("moves = ['jab', 'JAB']", "the move \"JAB\" is listed twice"),
        ("moves = ['']", "must have 1 to 64 bytes"),
        (&many, "at most 255 moves"),
        ("predictor = 'oracle'", "expected `adaptive` or `paper`"),
        ("batch = 0", "`batch` must be from 1 to 255, not 0"),
        ("nodes = -3", "`nodes` must be from 2 to 8192, not -3"),
        ("support = nan", "`support` must be from 0.002 to 1, not NaN"),
        ("support = 0.0305", "`support` must be a multiple of 0.001"),
        ("error = 0.5\nsupport = 0.5", "`error` must be from 0.001 to 0.499, not 0.5"),
        ("prune_every = 2", "`prune_every` needs `merge = \"mss-be\"`"),
        ("sequence_length = 3", "`sequence_length` needs `predictor = \"paper\"`"),
        ("pattern_length = 3\npredictor = 'paper'", "`pattern_length` must be from 2 to 2"),
        ("sequence_length = 16\npattern_length = 8\npredictor = 'paper'", "more than a job can"),
    ] {
        let error = Settings::from_toml(&format!("[prediction]\n{lines}")).unwrap_err();
        assert!(error.line() == Some(2) && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_reload_changes_the_response_at_once_and_never_what_the_counts_mean() {
    let mut dojo = Dojo::new(MOVES);
    dojo.play(&"ab".repeat(20));
    let mut reload = |line: &str| {
        dojo.0
            .reload(&settings(&format!("{MOVES}\nprediction.{line}")))
            .map_err(|it| it.to_string())?;
        Ok::<_, String>(dojo.0.predict(HERO).unwrap().response)
    };
    assert_eq!(reload("short_half_life = 10"), Ok(Response::Counter));
    assert_eq!(reload("counter_from = 1"), Ok(Response::Defend));
    assert_eq!(reload("counter_from = 1\nprediction.defend_above = 1"), Ok(Response::TakeHit));
    for line in ["batch = 4", "predictor = 'paper'", "nodes = 9", "merge = 'mss-be'"] {
        assert!(reload(line).unwrap_err().contains("batches, mines and merges"), "{line}");
    }
    let error = dojo.0.reload(&settings("prediction.moves = ['b', 'a', 'c', 'd']")).unwrap_err();
    assert!(error.to_string().contains("prediction.moves"));
}

#[test]
fn moves_and_imports_replay_and_a_build_that_predicts_otherwise_says_for_whom() {
    let mut teacher = Dojo::new(MOVES);
    teacher.play(&"abc".repeat(21));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("duel.npcrec");
    let text = format!("{MOVES}\nprediction.short_half_life = 40");
    let mut server = Server::lockstep(&settings(&text), Duration::from_secs(1));
    server.record(&path).unwrap();
    let mut dojo = Dojo::over(server);
    dojo.play("dd.dddddd");
    dojo.0.import_habits(HERO, &teacher.0.export_habits(HERO).unwrap()).unwrap();
    assert!(dojo.0.import_habits(HERO, b"refused, and so not recorded").is_err());
    assert!(dojo.play("abcabc.abdabd").starts_with("abcabc"));
    dojo.0.stop_recording().unwrap();

    let (ticks, _) = replayed(&path).unwrap();
    assert!(ticks.iter().all(|tick| tick.differing_predictions.is_empty()));
    assert_eq!(ticks.last().unwrap().predictions, [dojo.0.predict(HERO).unwrap()]);

    alter_settings(&path, "= 40", "= 10");
    let (ticks, _) = replayed(&path).unwrap();
    assert_eq!(ticks.last().unwrap().differing_predictions, [HERO]);
}
