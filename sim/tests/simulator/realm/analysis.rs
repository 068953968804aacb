//! The analysis, on seeds that it was not tuned on. It was tuned on seeds from 1001 to 1004.

use std::fs;

use serde_json::Value;

use super::rig::Rig;

fn figures(rig: &Rig, arguments: &str) -> Value {
    rig.run(&format!("analyze {arguments}"));
    serde_json::from_str::<Value>(&rig.read("results/report.json")).unwrap()["figures"].take()
}

#[test]
fn types_and_moods_are_found_with_the_type_field_blanked_and_no_weapon_is_blamed() {
    let rig = Rig::new("balanced", "seed = 31\nlog.formats = 'paper'");
    rig.run("realm realm.toml --out logs");
    let log = rig.run("merge logs");
    let blanked = log.lines().map(|line| {
        line.rsplit_once('|').map_or(format!("{line}\n"), |it| format!("{}| ?\n", it.0))
    });
    fs::write(rig.folder.join("blanked.log"), String::from_iter(blanked)).unwrap();
    let figures = figures(&rig, "blanked.log");
    assert_eq!([&figures["overpowered_weapons"], &figures["underpowered_weapons"]], [0.0; 2]);

    // Marked here, and not by the analysis's own code.
    let (verdicts, truths) = (rig.read("results/report-players.csv"), rig.read("logs/truth.csv"));
    let rows = verdicts.lines().skip(1).zip(truths.lines().skip(2));
    let rows =
        Vec::from_iter(rows.map(|rows| [rows.0, rows.1].map(|row| Vec::from_iter(row.split(',')))));
    let named = rows.iter().filter(|[verdict, truth]| verdict[..2] == truth[..2]).count();
    assert!(rows.len() == 800 && named >= 720, "{named} of {}", rows.len());
    for mood in 0..2 {
        let felt = |answer: &str| {
            let truths = rows.iter().filter(|it| it[0][2 + mood] == answer).map(|it| &it[1]);
            let seconds = |column: usize| {
                truths.clone().map(|it| it[column].parse::<f64>().unwrap()).sum::<f64>()
            };
            seconds(3 + mood) / seconds(2)
        };
        assert!(felt("yes") > 3.0 * felt("no"), "mood {mood}: {} and {}", felt("yes"), felt("no"));
    }
}

#[test]
fn most_types_are_named_where_there_is_little_to_find_or_all_are_after_the_same() {
    let achievers = "reasoners.greedy = 0\ntypes = { socializer = 0, killer = 0, explorer = 0 }";
    for (world, least) in [("world.across = 10", 0.78), (achievers, 0.85)] {
        let rig = Rig::new("scarce", &format!("seed = 34\nlog.formats = 'paper'\n{world}"));
        rig.run("realm realm.toml --out logs");
        let named = figures(&rig, "logs --truth logs/truth.csv")["types_named"].as_f64().unwrap();
        assert!(named > least, "{named} with {world}");
    }
}

#[test]
fn a_planted_weapon_is_found() {
    let rig = Rig::new(
        "planted",
        "seed = 32\nseconds = 400\nlog.formats = 'paper'\nweapons.club = { damage = 22 }",
    );
    rig.run("realm realm.toml --out logs");
    assert!(rig.run("analyze logs").contains("Overpowered: club.\n"));
    assert!(rig.read("results/report.svg").contains("club"));
}

#[test]
fn among_two_or_three_weapons_only_the_planted_one_is_blamed() {
    for (count, others) in [(3, "sword.share = 0"), (2, "sword.share = 0, bow.share = 0")] {
        let keys = format!(
            "seed = 33\nseconds = 300\nlog.formats = 'paper'\nweapons = {{ {others}, axe.damage = 40 }}"
        );
        let rig = Rig::new("few-weapons", &keys);
        rig.run("realm realm.toml --out logs");
        let report = rig.run("analyze logs");
        assert!(
            report.contains("Overpowered: axe.\n") && !report.contains("Underpowered"),
            "{report}"
        );
        assert_eq!(report.contains("Of only two weapons"), count == 2);
    }
}

#[test]
fn a_shorter_report_leaves_no_table_of_the_last_one_and_takes_no_other_file() {
    let rig = Rig::new("shorter", "seconds = 5\nplayers.count = 20");
    let exists = |number: u32| rig.folder.join(format!("results/report-{number}.csv")).exists();
    rig.run("realm realm.toml --out logs");
    rig.run("analyze logs --truth logs/truth.csv");
    fs::write(rig.folder.join("results/report-7.csv"), "mine").unwrap();
    assert_eq!([4, 5, 6, 7].map(exists), [true; 4]);
    rig.run("analyze logs");
    assert_eq!([4, 5, 6, 7].map(exists), [true, false, false, true]);
}

#[test]
fn either_format_gives_the_same_report_merged_or_not() {
    let rig = Rig::new("formats", "seconds = 100\nplayers.count = 300");
    rig.run("realm realm.toml --out logs");
    rig.run("merge logs --format paper --out merged.log");
    let [json, paper] = ["logs", "merged.log"]
        .map(|logs| (figures(&rig, logs), rig.read("results/report-players.csv")));
    assert!(json == paper);
}
