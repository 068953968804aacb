//! The settings file.

use std::collections::BTreeSet;
use std::fs;

use npcgrid::{Server, Settings};
use npcgrid_runtime::tools::text_of;

const FILE: &str = r#"[grid]
placement = "auto"
replicas = 2
vote = "plurality"

[navigation]
mode = "near-far"
max_age = 3.0

[kinds.wolf]
role = "npc"
speed = 5.0
radius = 0.3
sight = 40.0

[kinds.hero]
role = "player"

[[influence]]
on = "wolf"
from = "hero"
weight = 20.0
decay = 2.0
"#;

fn read(text: &str) -> String {
    format!("{:?}", Settings::from_toml(text).unwrap())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved_and_with_its_defaults_left_out() {
    let windows = format!("\u{feff}\r\n{}", FILE.replace('\n', "\r\n"));
    let terse = "kinds.wolf = {}\nkinds.hero.role = 'player'\n[[influence]]\nfrom = ['hero']";
    for text in [&windows, &FILE.to_uppercase(), &FILE.replace(".0\n", "\n"), terse] {
        assert_eq!(read(text).to_lowercase(), read(FILE).to_lowercase());
    }
    assert_ne!(read(&FILE.replace("5.0", "5.5")), read(FILE));
}

#[test]
fn keys_that_differ_only_in_case_are_one_key_and_rules_keep_their_order() {
    let plain = "kinds.Elk.pack = { formation = 'herd', mob_tree = 'explorer', odds = 2 }
        kinds.Elk.leash = inf\nkinds.bat.bindings = true\nbindings.seed = 0xffffffffffffffff
        influence = [{ weight = 1 }, { weight = 2 }, { weight = 3 }]";
    let mixed = "[Kinds.Elk]\nLEASH = INF\n[kinds.bat]\nBindings = True
        [[Influence]]\nweight = 1\n[[influence]]\nWeight = 2\n[[Influence]]\nweight = 3
        [KINDS.ELK.Pack]\nFormation = 'Herd'\nmob_tree = 'Explorer'\nodds = 2
        [Bindings]\nSeed = 18446744073709551615";
    assert_eq!(read(mixed), read(plain));
    for text in [plain, mixed, FILE] {
        assert_eq!(read(text_of(&Settings::from_toml(text).unwrap())), read(text));
    }
    for twice in ["world.unit = 1\nWorld.Unit = 2", "tags = ['a']\nTags = ['b']", "[grid]\n[Grid]"]
    {
        assert_eq!(Settings::from_toml(twice).unwrap_err().to_string(), "line 2: duplicate key");
    }
}

#[test]
fn a_name_matches_in_any_case_and_comes_back_as_it_was_declared() {
    let text = "tags = 'Sly'\nkinds = { Wolf = {}, bat = {} }\nprediction.moves = ['HeavyAttack']";
    let mut server = Server::lockstep(&Settings::from_toml(text).unwrap(), Default::default());
    assert_eq!(server.move_names(), ["HeavyAttack"]);
    let handles = |server: &Server| {
        (
            server.kind("WOLF").unwrap(),
            server.tag("sly").unwrap(),
            server.move_named("heavyattack").unwrap(),
        )
    };
    let before = handles(&server);
    server.reload(&Settings::from_toml(&text.to_lowercase()).unwrap()).unwrap();
    assert_eq!((handles(&server), server.move_names()), (before, &["heavyattack".to_owned()][..]));
}

#[test]
fn a_file_and_its_tree_may_be_in_utf_16() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let bytes = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
        fs::write(folder.path().join(name), bytes).unwrap();
    };
    let tree = include_str!("../../engine/trees/explorer.tree");
    save("Own.tree", tree);
    save("npcgrid.toml", "[kinds.elk.pack]\nmob_tree = 'Own.tree'\n");
    let loaded = Settings::load(folder.path().join("npcgrid.toml")).unwrap();
    let built_in = read("kinds.elk.pack.mob_tree = 'explorer'");
    assert_eq!([format!("{loaded:?}"), read(text_of(&loaded))], [built_in.clone(), built_in]);
}

#[test]
fn every_key_word_and_bound_in_the_manual_is_accepted_and_each_default_is_as_it_says() {
    let load = |name: &str| {
        let path = format!("{}/tests/game/settings/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        format!("{:?}", Settings::load(path).unwrap_or_else(|error| panic!("{error}")))
    };
    let distinct = BTreeSet::from(["least", "most", "small-units", "words"].map(load));
    assert_eq!(distinct.len(), 4);
    assert_eq!(load("defaults-left-out"), load("defaults"));
}

#[test]
fn each_fault_is_named_with_its_line() {
    for (right, wrong, message) in [
        ("speed", "sped", "line 12: unknown field `sped`"),
        ("[navigation]", "[navigate]", "line 6: unknown field `navigate`"),
        ("= 5.0", "= -1", "line 12: `speed` must be from 0 to 200 world units a second, not -1"),
        ("= 5.0", "= 'fast'", "line 12: invalid type: string \"fast\""),
        ("= 0.3", "= nan", "line 13: `radius` must be from 0 to 8 world units, not NaN"),
        ("= 20.0", "= inf", "line 22: `weight` must be from -1000000 to 1000000, not inf"),
        ("= 3.0", "= -3.0", "line 8: `max_age` must be from 0 to inf seconds, not -3"),
        ("= 2\n", "= 0\n", "line 3: `replicas` must be from 1 to 9"),
        ("near-far", "nearfar", "line 7: unknown variant `nearfar`, expected one of `near-far`"),
        ("from = \"hero\"", "from = 'heor'", "line 21: there is no kind \"heor\" under [kinds]"),
        ("from = \"hero\"", "from = []", "line 21: the list is empty"),
        ("on = \"wolf\"", "on = 'hero'", "line 20: \"hero\" is not an NPC"),
        ("decay = 2.0", "tags = 'sly'", "line 23: there is no tag \"sly\" in the top-level `tags`"),
        ("[kinds.hero]", "[kinds.Wolf]", "line 16: duplicate key"),
        ("= 40.0", "= 40 m", "line 14: "),
    ] {
        let error = Settings::from_toml(&FILE.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn limits_are_stated_when_they_are_passed() {
    let refusal = |text: String| Settings::from_toml(&text).unwrap_err().to_string();
    let kinds = (0..1025).map(|n| format!("[kinds.k{n}]\n")).collect();
    assert!(refusal(kinds).contains("at most 1024 kinds"));
    let rules = format!("{FILE}{}", "[[influence]]\n".repeat(32));
    assert_eq!(refusal(rules), "line 55: \"wolf\" has more than 32 influences");
    let tags: Vec<_> = (0..65).map(|n| format!("t{n}")).collect();
    assert!(refusal(format!("tags = {tags:?}")).contains("at most 64 tags"));
    assert!(refusal(" ".repeat(2 << 20)).contains("over 1048576 bytes"));
}

#[test]
fn a_fault_in_a_file_names_the_file() {
    let missing = Settings::load("no/such.toml").unwrap_err();
    assert!(missing.to_string().starts_with("no/such.toml: cannot read the file"));
    let other = Settings::load("Cargo.toml").unwrap_err();
    assert!(other.line().is_some() && other.to_string().starts_with("Cargo.toml: line "));
}
