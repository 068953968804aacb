//! The `mine` command, and duels.

use std::fs;
use std::time::Duration;

use npcgrid_sim::Random;
use npcgrid_sim::game::network::{Conditions, Volunteer};
use npcgrid_sim::game::scenario::duel::{Behaviour, Duel, Engine, Guesser, Score};
use serde_json::Value;

use crate::program::{assert_fails, folder, printed, sim};

const PAPERS_PATTERNS: &str = "a #SUP: 2\na c #SUP: 2\na c d #SUP: 2\na d #SUP: 2\nb #SUP: 2\n\
    b c #SUP: 2\nb c d #SUP: 2\nb d #SUP: 2\nc #SUP: 3\nc d #SUP: 3\nd #SUP: 3\n";

fn mined(test: &str, text: &str, flags: &str) -> String {
    let folder = folder(test);
    fs::write(folder.join("file"), text).unwrap();
    printed(sim(&folder, format!("mine file {flags}").trim()))
}

#[test]
fn a_plain_file_has_the_same_patterns_however_it_was_saved() {
    for text in [
        "a b c d\na c d\nb c d\n",
        "\u{feff}# moves\r\n\r\na b  c d \r\nA C D\r\n\r\nb c d",
        "a,b,c,d\n\"a\",\"c\",\"d\",\n,,,\nb, c, d\n",
        "a;b;c;d\na;c;d\nb; c; d\n",
        "a\tb\tc\td\na\t\tc\td\t\nb\tc\td\n",
    ] {
        assert_eq!(mined("plain", text, ""), PAPERS_PATTERNS, "{text:?}");
    }
}

#[test]
fn a_cell_is_one_item_whatever_it_holds() {
    for (text, flags, item) in [
        ("low kick,jab\n\"low  kick\"", "", "low kick"),
        ("low kick\tjab\nhook\tlow kick", "", "low kick"),
        ("\"low kick\" jab\nhook \"low kick\"", "", "low kick"),
        ("\"jab, left\",hook\nkick, \"jab, left\"", "", "jab, left"),
        ("low kick,jab\nlow kick", "--format commas", "low kick"),
        ("jab, left;hook\njab, left", "--format semicolons", "jab, left"),
    ] {
        let patterns = mined("cells", text, &format!("--support 1 {flags}"));
        assert_eq!(patterns, format!("\"{item}\" #SUP: 2\n"), "{text:?}");
    }
    assert_eq!(mined("cells", "a\tb c d\na c\td\nb c d", "--format spaces"), PAPERS_PATTERNS);
}

#[test]
fn an_spmf_file_gets_spmfs_output_with_any_names_that_it_gives() {
    let text = "10 -1 9 -1 -2\n% a remark\n10 -1 9 -1 10 -1 -2\n-2\n";
    let patterns = "9 -1 #SUP: 2\n10 -1 #SUP: 2\n10 -1 9 -1 #SUP: 2\n";
    assert_eq!(mined("spmf", text, "--min-count 2"), patterns);
    let named = format!("@CONVERTED_FROM_TEXT\n@ITEM=9=jab\n@ITEM=-1=|\n{text}");
    assert_eq!(mined("spmf", &named, "--max-length 1"), "jab -1 #SUP: 2\n10 -1 #SUP: 2\n");
    assert_eq!(mined("spmf", "-1 x\n-1", "--format plain --support 1"), "-1 #SUP: 2\n");
}

#[test]
fn rounding_does_not_move_the_support() {
    let text = "a\n".repeat(7) + &"b\n".repeat(93);
    for (support, lines) in [("0.07", 2), ("7%", 2), ("0.0701", 1)] {
        let patterns = mined("support", &text, &format!("--support {support}"));
        assert_eq!(patterns.lines().count(), lines, "{support}");
    }
}

#[test]
fn what_cannot_be_mined_is_named() {
    let (folder, long) = (folder("unmined"), "a ".repeat(1001));
    let varied = Vec::from_iter((0..60).map(|it| it.to_string())).join(" ");
    for (text, flags, cause) in [
        ("1 -1 -2\n\n1 2 -1 3 -1 -2", "", "line 3: an itemset has both 1 and 2, and itemsets of"),
        ("<0> 1 -1 -2", "", "timestamps such as \"<0>\" are not supported"),
        ("1 -1 x -1 -2", "", "line 1: \"x\" is no item"),
        ("1 -1 -2\n1 -1 2", "", "line 2: the sequence does not end with -2"),
        ("a \u{1b}[2J", "", "control character"),
        (
            "a b c d\na c d,\nb c d",
            "",
            "line 2: it has commas between items, but line 1 has spaces",
        ),
        ("a,b\n\na;b", "", "line 3: it has semicolons between items, but line 1 has commas"),
        ("jab, left\thook", "", "line 1: it has both commas and tabs"),
        ("a,b\n# c\na,\"b\nc,d", "", "line 3: a quote is not closed"),
        ("# nothing\n", "", "it has no sequences"),
        ("a", " --support 3", "from 0% to 100%"),
        (&varied, "", "over 1000000 patterns"),
        (&long, "", "over 1000 items"),
    ] {
        fs::write(folder.join("file"), text).unwrap();
        assert_fails(sim(&folder, &format!("mine file{flags}")), cause);
    }
    assert_fails(sim(&folder, "mine missing"), "cannot read missing");
}

/// The figures of a quick `experiment duel`.
fn duel_figures(test: &str, data: Option<std::ffi::OsString>) -> impl Fn(&str) -> Option<f64> {
    let folder = folder(test);
    let mut command = sim(&folder, "experiment duel --quick");
    command.env_remove("NPCGRID_DATA").envs(data.map(|data| ("NPCGRID_DATA", data)));
    printed(command);
    let text = fs::read_to_string(folder.join("results/duel.json")).unwrap();
    let results: Value = serde_json::from_str(&text).unwrap();
    move |key| results["figures"][key].as_f64()
}

#[test]
fn the_default_predictor_is_near_the_best_recovers_from_a_change_and_is_at_chance_on_random_play() {
    let figure = duel_figures("duel", None);
    assert!((0.9..1.0).contains(&figure("share_of_best").unwrap()));
    assert!(figure("moves_to_recover").unwrap() <= 100.0);
    assert!(figure("share_100_moves_after_change").unwrap() > 0.9);
    assert!((figure("random_accuracy").unwrap() - 1.0 / 6.0).abs() < 0.01);
    // On random play the luckiest of eight chains is half a point ahead in so short a run.
    assert!(figure("least_lead_over_chains").unwrap() > -0.01);
    assert!(figure("worst_calibration_gap").unwrap() < 0.03);
    assert_eq!(figure("recorded_accuracy"), None, "nothing recorded was played");
}

#[test]
#[ignore = "it needs NPCGRID_DATA"]
fn on_recorded_people_it_keeps_up_with_every_chain_that_learns_as_it_goes_and_knows_how_often_it_is_right()
 {
    let figure = duel_figures("recorded", Some(std::env::var_os("NPCGRID_DATA").unwrap()));
    assert!(figure("recorded_least_lead").unwrap() > -0.002);
    assert!(figure("worst_calibration_gap").unwrap() < 0.03);
}

#[test]
fn a_lossy_grid_that_is_away_for_a_minute_teaches_what_a_perfect_one_does() {
    let (setup, second) = (Duel::setup().unwrap(), Duration::from_secs);
    let setup = setup.with("prediction.pattern_length", 8).unwrap();
    let link = Conditions { loss: 0.1, ..Conditions::with_round_trip(second(1)) };
    let fickle = Volunteer { absences: vec![second(20)..second(80)], ..Volunteer::behind(link) };
    let servers = [
        setup.virtual_server(vec![fickle; 3], Random::new(1)).unwrap(),
        npcgrid::Server::lockstep(&setup.settings().unwrap(), Duration::ZERO),
    ];
    let [lossy, perfect] = servers.map(|server| {
        let mut guesser = Engine::new(server, 50).unwrap();
        let mut duel = Duel::new(Behaviour::Combos, 50, Random::new(2));
        let score: Score = (0..240).map(|_| duel.beat(&mut guesser).unwrap()).sum();
        assert!(score.accuracy() > 0.5, "it goes on with what it knows: {score:?}");
        (0..200).for_each(|_| guesser.watch(&[]).unwrap());
        guesser
    });
    assert!(lossy.server().status().jobs.unplaced > 50);
    for &id in lossy.players() {
        assert_eq!(lossy.server().habits(id), perfect.server().habits(id));
    }
}
