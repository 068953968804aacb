//! `[advisors]`.

use std::fs::{self, File};
use std::time::Duration;

use npcgrid::Settings;
use npcgrid_protocol::module::Limits;
use npcgrid_runtime::tools::advisors_of;

use super::jobs::{mirror, settings};

#[test]
fn each_key_is_read_in_any_letter_case_and_has_its_default() {
    let read = |text: &str| {
        let module = advisors_of(&settings(text, b'!'))[0].clone();
        (module.manifest.limits, module.deadline, module.max_open_jobs, module.data.bytes().len())
    };
    let usual = Limits {
        work: 1_000_000_000,
        memory_bytes: 256 << 20,
        glimpse_bytes: 131_072,
        advice_bytes: 131_072,
    };
    let text = "grid.deadline = 5\nadvisors.a.module = 'mirror.wasm'";
    assert_eq!(read(text), (usual, Duration::from_secs(5), 1024, 0));
    let text = "[Advisors.A]\nMODULE = 'mirror.wasm'\nData = 'rules.bin'\ndeadline = 9\nfuel = 0.25
        memory = 1_000_000\nmax_glimpse = 10\nMax_Advice = 20\nqueue = 30";
    let given =
        Limits { work: 250_000_000, memory_bytes: 1_000_000, glimpse_bytes: 10, advice_bytes: 20 };
    assert_eq!(read(text), (given, Duration::from_secs(9), 30, 5));
}

#[test]
fn each_fault_is_named_with_its_line_and_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("good.wasm"), mirror(b'!')).unwrap();
    fs::write(path("empty.wasm"), wat::parse_str("(module)").unwrap()).unwrap();
    fs::create_dir(path("folder")).unwrap();
    File::create(path("huge")).unwrap().set_len((128 << 20) + 1).unwrap();
    let refusal = |text: &str| {
        fs::write(path("npcgrid.toml"), text).unwrap();
        let error = Settings::load(path("npcgrid.toml")).unwrap_err().to_string();
        error.replace(folder.path().to_str().unwrap(), "").replace(['/', '\\'], "")
    };
    let mut faults = vec![
        ("", "1: missing field `module`"),
        ("module = 'none'", "2: cannot read the module \"none\": "),
        ("module = 'folder'", "2: cannot read the module \"folder\": it is a folder"),
        ("module = 'huge'", "2: cannot read the module \"huge\": it is over the limit of 33554432"),
        ("module = 'empty.wasm'", "2: the module \"empty.wasm\" cannot be used: it must export"),
        ("module = 'good.wasm'\ndata = 'huge'", "3: cannot read the data \"huge\": it is over"),
        ("module = 'good.wasm'\nfule = 1", "3: unknown field `fule`"),
        ("module = 'good.wasm'\nfuel = nan", "3: `fuel` must be from 0.001 to 60 seconds, not NaN"),
        ("module = 'good.wasm'\ndeadline = 0", "3: `deadline` must be from 0.05 to 60 seconds"),
        (
            "module = 'good.wasm'\nmemory = 256",
            "3: `memory` must be from 65536 to 1073741824 bytes",
        ),
        (
            "module = 'good.wasm'\nmax_advice = -1",
            "3: `max_advice` must be from 1 to 1048576 bytes",
        ),
        ("module = 'good.wasm'\nqueue = 0", "3: `queue` must be from 1 to 65536 jobs, not 0"),
        ("module = 'good.wasm'\n[advisors.BOSS]", "3: duplicate key"),
        ("module = 'good.wasm'\n[advisors.\"\\n\"]\nmodule = ''", "3: an advisor's name must have"),
    ];
    if cfg!(unix) {
        assert!(std::process::Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
        faults.push(("module = 'pipe'", "2: cannot read the module \"pipe\": it is a pipe"));
        faults.push((
            "module = '/dev/zero'",
            "2: cannot read the module \"devzero\": it is a pipe or",
        ));
    }
    for (keys, message) in faults {
        let error = refusal(&format!("[advisors.boss]\n{keys}"));
        assert!(error.starts_with(&format!("npcgrid.toml: line {message}")), "{error}");
    }
    let many = String::from_iter((0..33).map(|n| format!("advisors.a{n}.module = 'good.wasm'\n")));
    assert_eq!(refusal(&many), "npcgrid.toml: line 33: there may be at most 32 advisors");
}

#[test]
fn settings_as_text_open_no_file_and_may_be_given_trees_too() {
    let error = Settings::from_toml("advisors.a.module = 'Cargo.toml'").unwrap_err().to_string();
    assert!(error.ends_with("came as text, and no file of that name came with them"), "{error}");
    let tree = include_bytes!("../../../engine/trees/explorer.tree");
    let given = Settings::from_toml_with("kinds.elk.pack.mob_tree = 'own'", &[("own", tree)]);
    let built_in = Settings::from_toml("kinds.elk.pack.mob_tree = 'explorer'");
    assert_eq!(format!("{:?}", given.unwrap()), format!("{:?}", built_in.unwrap()));
}
