//! The three programs' commands, arguments and flags, as their help gives them.

use std::env::temp_dir;

use super::{Listing, assert_kept};
use crate::program::printed;

pub const FILE: &str = "commands.txt";

#[test]
fn every_command_and_flag_is_still_there_and_none_more_is_needed() {
    assert_kept(FILE, &listing());
}

pub fn listing() -> Listing {
    let mut listing = Listing::new();
    for program in ["npcgrid-server", "npcgrid-worker", "npcgrid-sim"] {
        list_command(program, &mut listing);
    }
    for studies in ["npcgrid-sim experiment", "npcgrid-sim bench"] {
        let names = printed(studies, &temp_dir());
        listing.extend(names.lines().map(|line| format!("{studies} {}", first_word(line))));
    }
    listing
}

fn list_command(name: &str, listing: &mut Listing) {
    let help = printed(&format!("{name} -h"), &temp_dir());
    let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
    let needed = usage.split(' ').filter_map(|word| match word.chars().next()? {
        '-' => Some(word),
        '<' => Some("VALUE"),
        _ => None,
    });
    listing.insert(format!("{name} needs {:?}", Vec::from_iter(needed)));

    for subcommand in entries(&help, "Commands").iter().map(|entry| first_word(entry)) {
        if subcommand != "help" {
            list_command(&format!("{name} {subcommand}"), listing);
        }
    }
    for (place, argument) in (1..).zip(entries(&help, "Arguments")) {
        let many = if first_word(&argument).ends_with("...") { ", and more" } else { "" };
        listing.insert(format!("{name} takes argument {place}{many}"));
    }
    for option in entries(&help, "Options") {
        let mut words = option.split(' ').skip_while(|word| !word.starts_with("--"));
        let flag = format!("{name} {}", words.next().unwrap());
        let has_value = words.next().is_some_and(|word| word.starts_with('<'));
        listing.insert(if has_value { format!("{flag} VALUE") } else { flag.clone() });
        // One of several words is a description, and no value.
        let default = note(&option, "default").filter(|default| !default.contains(' '));
        listing.extend(default.map(|default| format!("{flag} defaults to {default}")));
        let values = note(&option, "possible values").into_iter().flat_map(|it| it.split(", "));
        listing.extend(values.map(|value| format!("{flag} may be {value}")));
    }
}

/// The entries under a heading of the help, each on one line.
fn entries(help: &str, heading: &str) -> Vec<String> {
    const CONTINUATION: &str = "        ";
    let section = help.split_once(&format!("\n{heading}:\n")).unwrap_or_default().1;
    let mut entries = Vec::<String>::new();
    for line in section.lines().take_while(|line| line.starts_with(' ')) {
        match entries.last_mut() {
            Some(entry) if line.starts_with(CONTINUATION) => *entry += &format!(" {}", line.trim()),
            _ => entries.push(line.trim().to_owned()),
        }
    }
    entries
}

/// What an entry says in `[label: ...]`.
fn note<'a>(entry: &'a str, label: &str) -> Option<&'a str> {
    Some(entry.split_once(&format!("[{label}: "))?.1.split_once(']')?.0)
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap()
}
