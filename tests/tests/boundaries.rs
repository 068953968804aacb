//! What each core crate must not know.

use std::fs;
use std::path::{Path, PathBuf};

use npcgrid_tests::in_repository;

/// Each core crate, with the only crates of the workspace that it may depend on.
const CORE: [(&str, &[&str]); 6] = [
    ("protocol", &[]),
    ("worker/float", &[]),
    ("worker/guest", &[]),
    ("worker/advisor", &["npcgrid-float", "npcgrid-protocol"]),
    ("server/engine", &["npcgrid-guest", "npcgrid-protocol"]),
    ("server/grid", &["npcgrid-protocol"]),
];
/// The worker's policy, which shares a crate with its driver.
const WORKER_POLICY: [&str; 3] =
    ["worker/runtime/src/backoff.rs", "worker/runtime/src/budget.rs", "worker/runtime/src/session"];
const OUTSIDE_WORLD: [&str; 3] = ["tokio", "quinn", "getrandom"];
/// The standard hash maps count too: they iterate in a random order.
const AMBIENT: [&str; 9] = [
    "Instant",
    "SystemTime",
    "thread",
    "UdpSocket",
    "TcpStream",
    "RandomState",
    "HashMap",
    "HashSet",
    "from_os_rng",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn ambient_names(source: &str) -> Vec<&str> {
    let code = source.lines().take_while(|line| *line != "mod tests {");
    let code = code.filter_map(|line| line.split("//").next());
    let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| AMBIENT.contains(word)).collect()
}

#[test]
fn core_crates_depend_only_on_those_below_them() {
    for (name, allowed) in CORE {
        let manifest = fs::read_to_string(in_repository(name).join("Cargo.toml")).unwrap();
        let manifest: toml::Table = manifest.parse().unwrap();
        let dependencies = manifest.get("dependencies").map(|it| it.as_table().unwrap().keys());
        for dependency in dependencies.into_iter().flatten().map(String::as_str) {
            let is_stranger = dependency.starts_with("npcgrid") && !allowed.contains(&dependency);
            assert!(!is_stranger && !OUTSIDE_WORLD.contains(&dependency), "{name}: {dependency}");
        }
    }
}

#[test]
fn core_crates_have_no_sockets_threads_clocks_or_ambient_randomness() {
    let crates = CORE.map(|(name, _)| in_repository(name).join("src"));
    for path in
        crates.into_iter().chain(WORKER_POLICY.map(in_repository)).flat_map(|it| sources(&it))
    {
        let source = fs::read_to_string(&path).unwrap();
        assert_eq!(ambient_names(&source), [""; 0], "{}", path.display());
    }
}

#[test]
fn the_check_finds_the_threads_of_a_driver() {
    let source =
        fs::read_to_string(in_repository("server/runtime/src/driver/threaded/mod.rs")).unwrap();
    assert!(ambient_names(&source).contains(&"thread"));
}
