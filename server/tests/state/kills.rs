//! A real process that changes tickets as fast as it can, and is killed at random moments.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use npcgrid::JoinUrl;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::rig::{address_of, folder, join, serve, stored};

const TEST: &str = "kills::every_change_that_returned_survives_a_kill_and_none_is_half_made";
/// Makes that test the victim, on this folder.
const VICTIM: &str = "NPCGRID_TEST_VICTIM";

/// For each name, whether each of its tickets is banned, and whether it has ended.
type Model = BTreeMap<String, Vec<(bool, bool)>>;

/// Announces each step and its end. Bans of many tickets at once make the file be rewritten often.
fn play_victim(folder: &Path) {
    println!("\nstarting");
    let mut server = serve(folder);
    let mut random = ChaCha8Rng::seed_from_u64(server.tickets().len() as u64);
    for _ in 0..100_000 {
        let verbs = ["invite", "invite", "ban", "unban", "ban", "unban", "revoke"];
        let verb = verbs[random.next_u32() as usize % verbs.len()];
        let is_guest = verb == "revoke" || random.next_u32() % 3 == 0;
        let name = if is_guest { "guest" } else { "regular" };
        println!("step {verb} {name}");
        let result = match verb {
            "invite" => server.invite(name).map(|url| url.to_string()),
            "ban" => server.ban(name).map(|_| String::new()),
            "unban" => server.unban(name).map(|_| String::new()),
            _ => server.revoke(name).map(|_| String::new()),
        };
        println!("done {}", result.unwrap_or_default());
    }
}

fn apply(model: &mut Model, verb: &str, name: &str) {
    let tickets = model.entry(name.to_owned()).or_default();
    match verb {
        "invite" => tickets.push((false, false)),
        "revoke" => tickets.iter_mut().for_each(|(_, ended)| *ended = true),
        _ => tickets.iter_mut().for_each(|(banned, _)| *banned = verb == "ban"),
    }
}

/// What a list shows of `model`.
fn listed(model: &Model) -> Model {
    let mut listed = model.clone();
    listed.values_mut().for_each(|tickets| tickets.retain(|&(banned, ended)| banned || !ended));
    listed.retain(|_, tickets| !tickets.is_empty());
    listed
}

/// Kills a victim a `pause` after it has finished so many `steps`, and returns all that it said.
fn kill_victim(folder: &Path, steps: usize, pause: Duration) -> Vec<String> {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", TEST, "--nocapture"]).env(VICTIM, folder).stdout(Stdio::piped());
    let mut victim = command.spawn().unwrap();
    let mut lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "starting"));
    let mut said = Vec::from_iter(lines.by_ref().take(2 * steps));
    thread::sleep(pause);
    victim.kill().unwrap();
    assert!(!victim.wait().unwrap().success());
    assert_eq!(said.len(), 2 * steps, "the victim died by itself");
    said.extend(lines);
    said
}

#[test]
fn every_change_that_returned_survives_a_kill_and_none_is_half_made() {
    if let Some(folder) = env::var_os(VICTIM) {
        return play_victim(Path::new(&folder));
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..8 {
        let (folder, mut model, mut first_url) = (folder(), Model::new(), None);
        // The first kill comes while the folder is being set up.
        for steps in [0, 200, 50, 50, 0, 50, 1, 50] {
            let pause = Duration::from_micros(u64::from(random.next_u32() % 5000));
            let (mut if_it_finished, mut name) = (model.clone(), "");
            let said = kill_victim(folder.path(), steps, pause);
            for line in &said {
                match line.split(' ').collect::<Vec<_>>()[..] {
                    ["step", verb, whose] => {
                        apply(&mut if_it_finished, verb, whose);
                        name = whose;
                    }
                    ["done", url] => {
                        model.clone_from(&if_it_finished);
                        let url = url.parse::<JoinUrl>().ok().filter(|_| name == "regular");
                        first_url = first_url.or(url);
                    }
                    _ => panic!("the victim said {line:?}"),
                }
            }
            let mut found = Model::new();
            for ticket in stored(&folder) {
                found.entry(ticket.name).or_default().push((ticket.banned, ticket.ended));
            }
            if found != listed(&model) {
                model = if_it_finished;
            }
            assert_eq!(found, listed(&model));
        }
        let mut server = serve(&folder);
        server.unban("regular").unwrap();
        join(&first_url.unwrap().via(address_of(&mut server))).unwrap();
    }
}
