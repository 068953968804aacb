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
fn either_format_gives_the_same_report_merged_or_not() {
    let rig = Rig::new("formats", "seconds = 100\nplayers.count = 300");
    rig.run("realm realm.toml --out logs");
    rig.run("merge logs --format paper --out merged.log");
    let [json, paper] = ["logs", "merged.log"]
        .map(|logs| (figures(&rig, logs), rig.read("results/report-players.csv")));
    assert!(json == paper);
}
