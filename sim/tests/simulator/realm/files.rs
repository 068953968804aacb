//! The files that a user edits, and the logs that an older version wrote.

use std::fs;

use super::rig::Rig;
use crate::program::complaint;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/simulator/realm/format-1");

#[test]
fn the_files_that_init_writes_are_the_usual_realm_and_editing_them_changes_it() {
    let rig = Rig::new("init", "");
    rig.run("realm --init mine");
    assert!(complaint(rig.sim("realm --init mine")).contains("is there already"));
    let play = |file: &str| {
        rig.run(format!("realm --seconds 5 --out logs {file}").trim());
        rig.run("merge logs --format paper")
    };
    let usual = play("");
    assert!(usual == play("mine/realm.toml"));
    play("mine/npcgrid.toml");

    let edit =
        |file: &str, text: &str| fs::write(rig.folder.join("mine").join(file), text).unwrap();
    edit("markov/socializer.csv", "\u{feff}Version;1\r\n\r\n;Wander\r\nwander;1\r\n");
    edit(
        "plans/socializer.xml",
        "<plan version='1'><goal name='a'><behaviour><act name='idle'/></behaviour></goal></plan>",
    );
    edit("realm.toml", &rig.read("mine/realm.toml").replace("sideline = 0.15", "sideline = 0"));
    let count = |log: &str, event: &str, agent: &str| {
        log.lines().filter(|it| it.contains(event) && it.ends_with(agent)).count()
    };
    let edited = play("mine/realm.toml");
    for (event, agent) in [("| chat", "MarkovSocializer"), ("| walk", "PlanSocializer")] {
        assert!(count(&usual, event, agent) > 0 && count(&edited, event, agent) == 0, "{agent}");
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_line_before_anything_is_written() {
    for (keys, cause) in [
        ("[world]\nvision = 32", "line 3: `world.vision`: expected a whole number from 1 to 31"),
        (
            "[world]\nvison = 3",
            "line 3: `world.vison`: there is no such key; the keys under [world] are: across,",
        ),
        ("[wrld]\nvision = 3", "line 3: `wrld.vision`: there is no such table"),
        ("seed = -1", "line 2: `seed`"),
        ("seconds = [1, 2]", "line 2: `seconds`: it takes one value"),
        (
            "world.across = 1\nplayers.count = 9000",
            "line 3: `players.count`: the world has room for 1080 agents",
        ),
        ("world = { across = 100, rooms = 32 }", "line 2: `world.rooms`: the realm has over"),
        ("reasoners = { greedy = 0, markov = 0, plan = 0 }", "all the shares are zero"),
        ("weapons.'a|b'.damage = 1", "line 2: `weapons.a|b.damage`: a weapon's name"),
        ("weapons.food.damage = 1", "the logs use \"food\" for something else"),
        ("log.formats = 'xml'", "line 2: `log.formats`: \"xml\" is not one of: jsonl, paper"),
        ("network.round_trip = 1", "line 2: `network.round_trip`: it has no effect without"),
        (
            "monsters.driver = 'npcgrid'\nnetwork.los = 1",
            "line 3: `network.los`: there is no such key",
        ),
        (
            "monsters.driver = 'npcgrid'\nsettings.kinds.monster.speed = -1",
            "line 3: `settings.kinds.monster.speed`",
        ),
        (
            "markov.killer = 'bad.csv'",
            "line 2: `markov.killer`: bad.csv: line 3: expected a number",
        ),
        (
            "plans.killer = 'bad.xml'",
            "line 2: `plans.killer`: bad.xml: line 2: <goal>: it is empty",
        ),
        ("plans.killer = 'missing.xml'", "line 2: `plans.killer`: missing.xml"),
    ] {
        let rig = Rig::new("faulty", keys);
        fs::write(rig.folder.join("bad.csv"), "version,1\n,idle\nidle,often").unwrap();
        fs::write(rig.folder.join("bad.xml"), "<plan version='1'>\n<goal name='a'/></plan>")
            .unwrap();
        let message = complaint(rig.sim("realm realm.toml"));
        assert!(message.starts_with("error: realm.toml: ") && message.contains(cause), "{message}");
        assert!(!rig.folder.join("results").exists());
    }
}

#[test]
fn logs_of_the_first_format_are_still_read_however_they_were_saved() {
    let rig = Rig::new("format-1", "");
    for file in fs::read_dir(FORMAT_1).unwrap().map(Result::unwrap) {
        let text = fs::read_to_string(file.path()).unwrap();
        fs::write(
            rig.folder.join(file.file_name()),
            format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")),
        )
        .unwrap();
    }
    for (format, extension) in [("jsonl", "jsonl"), ("paper", "log")] {
        let clean = fs::read_to_string(format!("{FORMAT_1}/subworld-0000.{extension}")).unwrap();
        assert!(
            rig.run(&format!("merge . --format {format}"))
                .lines()
                .skip(1)
                .eq(clean.lines().skip(1))
        );
        let report = rig.run(&format!("analyze subworld-0000.{extension} --truth truth.csv"));
        assert!(report.contains("Types against the truth"), "{report}");
        assert_eq!(rig.read("results/report-players.csv").lines().count(), 1 + 4);
    }
}

#[test]
fn a_log_in_utf_16_reads_as_it_does_in_utf_8() {
    let rig = Rig::new("utf-16", "seconds = 20\nworld.across = 1\nplayers.count = 100");
    rig.run("realm realm.toml --out logs");
    let merged = rig.run("merge logs");
    assert!(merged.len() > 100_000, "it is read in many pieces");
    let saved = format!("\u{feff}{}", merged.replace('\n', "\r\n"));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes = Vec::from_iter(saved.encode_utf16().flat_map(order));
        fs::write(rig.folder.join("saved.jsonl"), bytes).unwrap();
        assert!(rig.run("merge saved.jsonl") == merged);
    }
}

#[test]
fn logs_that_do_not_belong_together_or_are_damaged_are_refused() {
    let rig = Rig::new("damaged", "seconds = 3\nworld.across = 2\nplayers.count = 20");
    rig.run("realm realm.toml --out one");
    rig.run("realm realm.toml --out two --seed 2");
    let log = rig.read("one/subworld-0001.log");
    for (file, text) in [
        ("newer.log", log.replacen("log\":1", "log\":2", 1)),
        ("garbled.log", log.replacen("issue", "tissue", 1)),
        ("backwards.log", log.replacen("12:0:0", "12:0:2", 1)),
    ] {
        fs::write(rig.folder.join(file), text).unwrap();
    }
    // A byte that is no text, in the name of the first weapon.
    let mut bytes = format!("\u{feff}{log}").into_bytes();
    bytes.insert(3 + log.find(" | (").unwrap(), 0xff);
    fs::write(rig.folder.join("binary.log"), bytes).unwrap();
    for (arguments, cause) in [
        ("analyze binary.log", "binary.log: line 2: it is not UTF-8 text"),
        ("merge one/subworld-0000.log two/subworld-0001.log", "are of different runs"),
        ("merge one/subworld-0000.log one/subworld-0001.jsonl", "are in different formats"),
        ("merge one one", "hold the same subworld"),
        ("merge one --out one/subworld-0002.jsonl", "is one of the logs"),
        ("merge .", "has no logs"),
        ("merge realm.toml", "realm.toml: line 1: this is not the header"),
        ("merge newer.log", "reads version 1, not 2"),
        ("merge garbled.log --out merged", "garbled.log: line 2: there is no event \"tissue\""),
        ("analyze backwards.log", "backwards.log: line 3: time runs backwards"),
        ("analyze one --truth two/truth.csv", "of another run"),
    ] {
        let message = complaint(rig.sim(arguments));
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert!(!rig.folder.join("merged").exists());
}
