//! Sweep files, run as a researcher runs them.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::program::{assert_fails, folder, printed, sim};

const HUNT: &str = "version = 1\nscenario = 'hunt'\n";

fn results(folder: &Path, name: &str) -> Value {
    let text = fs::read_to_string(folder.join(format!("results/{name}.json"))).unwrap();
    serde_json::from_str(&text).unwrap()
}

fn column(results: &Value, key: &str) -> Vec<f64> {
    let rows = results["tables"][0]["rows"].as_array().unwrap();
    rows.iter().map(|row| row[key].as_f64().unwrap_or(f64::NAN)).collect()
}

/// The results of a small hunt with these further lines, from a file in a folder of its own.
fn hunt(folder: &Path, lines: &str) -> Value {
    fs::create_dir_all(folder.join("study")).unwrap();
    let text = format!("{HUNT}npcs = 25\nseconds = 20\nseeds = 2\n{lines}");
    fs::write(folder.join("study/mine.toml"), text).unwrap();
    printed(sim(folder, "sweep study/mine.toml"));
    results(folder, "mine")
}

#[test]
fn every_example_gives_a_table_json_csv_and_a_plot() {
    let folder = folder("examples");
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/sweeps")).unwrap();
    for path in examples.map(|entry| entry.unwrap().path()) {
        if path.extension().unwrap() != "toml" {
            continue;
        }
        let mut command = sim(&folder, "sweep --quick --seed 5");
        command.arg(&path);
        let (text, name) = (printed(command), path.file_stem().unwrap().to_str().unwrap());
        let read =
            |ending| fs::read_to_string(folder.join(format!("results/{name}{ending}"))).unwrap();
        let json = results(&folder, name);
        let (points, title) =
            (column(&json, "advice_age_s_high").len(), json["title"].as_str().unwrap());
        assert!(text.starts_with(title) && text.contains(" ± "), "{text}");
        assert_eq!(read(".csv").lines().count(), 1 + points);
        assert_eq!(read("-trials.csv").lines().count(), 1 + 3 * points);
        assert!(read(".svg").contains("95% intervals") && json["seed"] == 5);
    }
    let errors = column(&results(&folder, "latency"), "error_p90_degrees");
    assert!(errors[6] > 3.0 * errors[7], "at 2 s, taylor is far worse than near-far: {errors:?}");
}

#[test]
fn advice_is_older_by_the_round_trip_whether_given_or_drawn_from_a_file() {
    let folder = folder("round-trips");
    fs::create_dir(folder.join("study")).unwrap();
    fs::write(folder.join("study/far.txt"), "0 1.1\n1.1 0\n").unwrap();
    let results = hunt(&folder, "network.round_trip = [0.1, 1.1, 'far.txt']");
    let ages = column(&results, "advice_age_s");
    assert!((0.8..1.2).contains(&(ages[1] - ages[0])) && ages[1] == ages[2], "{ages:?}");
    assert_eq!(results["data"], "far.txt");
}

#[test]
fn each_network_condition_takes_effect() {
    let folder = folder("conditions");
    for (lines, worse) in [
        ("workers = [1, 0]", "by_fallback_share"),
        ("jitter = [0, 2]", "advice_age_s"),
        ("round_trip = 0.5\nloss = [0, 0.2]", "advice_age_s"),
        ("outage = [0, 8]", "by_fallback_share"),
        ("outage = 8\noutage_share = [0.5, 1]", "by_fallback_share"),
        ("outage = 5\noutage_at = [19, 5]", "by_fallback_share"),
        ("outage = 6\noutage_at = 2\noutage_every = [inf, 8]", "by_fallback_share"),
        ("slowness = [1, 1e6]", "by_fallback_share"),
        ("slowness = 1e6\nslow_share = [0, 1]", "by_fallback_share"),
        ("churn_stay = [inf, 0.5]\nchurn_away = 100", "by_fallback_share"),
    ] {
        let values = column(&hunt(&folder, &format!("[network]\n{lines}")), worse);
        assert!(values[1] > values[0] + 0.05, "{lines}: {worse} is {values:?}");
    }
}

#[test]
fn a_map_and_settings_of_ones_own_are_used_and_varied() {
    let folder = folder("own-files");
    fs::create_dir(folder.join("study")).unwrap();
    let map =
        format!("type octile\nheight 20\nwidth 20\nmap\n{}", "....................\n".repeat(20));
    fs::write(folder.join("study/hall.map"), map).unwrap();
    let settings = include_str!("../../settings/hunt.toml").to_uppercase();
    fs::write(folder.join("study/game.toml"), settings).unwrap();
    let results = hunt(
        &folder,
        "map = ['generated', 'hall.map']\nsettings_file = 'game.toml'\nreport.measure = 'reached'\n\
         [settings]\nkinds.wolf.speed = [0.01, 5]\ninfluence.2.weight = -0.1",
    );
    let reached = column(&results, "reached_share");
    assert!(reached[2] < reached[3] && reached[1] < reached[3], "{reached:?}");
    assert_eq!(results["data"], "hall.map, game.toml");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let folder = folder("saved");
    let clean = hunt(&folder, "[network]\nloss = [0, 0.1]");
    let text = fs::read_to_string(folder.join("study/mine.toml")).unwrap();
    let saved = format!("\u{feff}{}", text.to_uppercase().replace('\n', " \r\n\r\n"));
    fs::write(folder.join("saved.toml"), saved).unwrap();
    printed(sim(&folder, "sweep saved.toml"));
    assert_eq!(results(&folder, "saved")["tables"], clean["tables"]);
}

#[test]
fn a_fault_is_refused_with_its_line_before_anything_runs() {
    let folder = folder("faulty-sweeps");
    fs::write(folder.join("small.map"), "type octile\nheight 1\nwidth 2\nmap\n..\n").unwrap();
    fs::write(folder.join("bears.toml"), "[kinds.bear]\nrole = 'npc'").unwrap();
    fs::write(folder.join("broken.toml"), "\n[grid]\nreplicas = 0").unwrap();
    let fails = |text: &str, cause: &str| {
        fs::write(folder.join("bad.toml"), text).unwrap();
        assert_fails(sim(&folder, "sweep bad.toml"), cause);
    };
    fails("scenario = 'hunt'", "bad.toml: the file must open with `version = 1`");
    fails("version = 2\nnew = 1", "line 1: `version`: this program reads version 1, not 2");
    fails("version = 1", "needs a `scenario`, one of: hunt, fidelity, crowd, arena, battle");
    let eleven = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]";
    for (lines, cause) in [
        ("npcs = ", "line 3: "),
        ("sources = 5", "line 3: `sources`: the hunt scenario has no such key; its keys are: "),
        ("[network]\nlatency = 1", "the keys under [network] are: workers, round_trip, "),
        ("[net]\nspeed = 1", "line 4: `net.speed`: there is no such table"),
        ("loss = 0.1", "`loss` belongs under [network]"),
        ("[settings]\nseeds = 3", "`seeds` belongs at the top"),
        (
            "[network]\nloss = [0,\n5]",
            "line 5: `network.loss`: expected a share from 0 to 1, not 5",
        ),
        ("network.jitter = nan", "expected seconds from 0 to 60"),
        ("npcs = 2.5", "expected a whole number"),
        ("npcs = []", "the list is empty"),
        ("npcs = [1, 1.0]", "the list has 1 twice"),
        ("npcs = 1\nNPCS = 2", "line 4: `npcs`: it is given twice"),
        ("seeds = [1, 2]", "takes one value"),
        ("network.round_trip = '0.5'", "without quotes"),
        ("network.round_trip = 'small.map'", "small.map: line 1 has \"type\""),
        ("network.outage_at = 3", "no effect without `network.outage`"),
        ("seconds = 5\nnetwork.outage = 1", "line 4: `network.outage`: `outage_at` is 10s"),
        ("network = { outage = 5, outage_every = 2 }", "leaves no time between"),
        ("map = 'small.map'", "line 3: `map`: the map has 2 connected open cells"),
        ("settings_file = 'bears.toml'", "line 3: `settings_file`: "),
        ("settings_file = 'broken.toml'", "broken.toml: line 3: `replicas`"),
        (
            "[settings]\ngrid.replicas = 3\nnavigation.mode = ['exact', 'x']",
            "line 5: `settings.navigation.mode`: unknown variant",
        ),
        ("settings.kinds.wolfe.speed = 1", "no such kind; the kinds are: hero, wolf"),
        ("settings.influence.3.weight = 1", "not a number from 1 to 2"),
        ("report.plot = 'score_difference'", "is not one of: catches, reached, "),
        ("npcs = [1, 2]\nreport.x = 'loss'", "\"loss\" is not one of: npcs"),
        (&format!("npcs = {eleven}\nseeds = 10000"), "over 100000 trials"),
        (
            &format!("npcs = {eleven}\n[network]\nworkers = {eleven}\njitter = {eleven}"),
            "line 6: `network.jitter`: with this list",
        ),
    ] {
        fails(&format!("{HUNT}{lines}"), cause);
    }
    assert!(!folder.join("results").exists());

    fs::write(folder.join("mine.csv"), "0.1").unwrap();
    fs::write(folder.join("mine.toml"), format!("{HUNT}network.round_trip = 'mine.csv'")).unwrap();
    assert_fails(sim(&folder, "sweep mine.toml --out ."), "would replace");
}

#[test]
fn results_replace_only_those_that_they_repeat() {
    let folder = folder("earlier-results");
    let read = |file: &str| fs::read_to_string(folder.join("results").join(file)).unwrap();
    let sweep = |npcs: usize, flags: &str| {
        let text = format!("{HUNT}npcs = {npcs}\nseconds = 5\nseeds = 2");
        fs::write(folder.join("mine.toml"), text).unwrap();
        printed(sim(&folder, &format!("sweep mine.toml{flags}")))
    };
    fs::create_dir(folder.join("results")).unwrap();
    fs::write(folder.join("results/mine.csv"), "a user's own").unwrap();
    assert!(sweep(5, "").contains("mine-1"));
    assert_eq!(read("earlier/mine-1/mine.csv"), "a user's own");

    let others = [(5, " --quick"), (5, " --quick --seed 2"), (6, " --quick --seed 2")];
    for (number, (npcs, flags)) in (2..).zip(others) {
        let files = ["mine.json", "mine.svg", "mine.csv", "mine-trials.csv"];
        let before = files.map(read);
        sweep(npcs, flags);
        assert_eq!(files.map(|file| read(&format!("earlier/mine-{number}/{file}"))), before);
    }
    sweep(6, " --quick --seed 2");
    sweep(6, " --seed 2");
    assert_eq!(fs::read_dir(folder.join("results/earlier")).unwrap().count(), 4);
}

#[test]
fn the_kill_ratio_counts_the_trials_in_which_no_npc_fell() {
    let folder = folder("kill-ratio");
    let text = "version = 1\nscenario = 'battle'\nnpcs = 40\nseconds = 30\nseeds = 12";
    fs::write(folder.join("mine.toml"), text).unwrap();
    printed(sim(&folder, "sweep mine.toml"));
    let trials = fs::read_to_string(folder.join("results/mine-trials.csv")).unwrap();
    let counts = |key: &str| {
        let place = trials.lines().next().unwrap().split(',').position(|it| it == key).unwrap();
        let cells = trials.lines().skip(1).map(|line| line.split(',').nth(place).unwrap());
        Vec::from_iter(cells.map(|cell| cell.parse::<f64>().unwrap()))
    };
    let [players, npcs] = ["players_killed", "npcs_killed"].map(counts);
    assert!(npcs.contains(&0.0), "{trials}");
    let pooled = players.iter().sum::<f64>() / npcs.iter().sum::<f64>();
    let reported = column(&results(&folder, "mine"), "kill_ratio")[0];
    assert!((reported - pooled).abs() < 1e-9, "{reported} against {pooled}");
}
