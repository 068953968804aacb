//! Imports go one way: no crate has a circle among its top-level modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use npcgrid_tests::{contents, in_repository};

/// For each top-level module, the others that it names.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// Every file under `path`, but for tests and what was built or installed.
fn files(path: &Path) -> Vec<PathBuf> {
    let stem = path.file_stem().unwrap_or_default();
    match path.is_dir() {
        _ if ["tests", "target", "node_modules", ".git"].iter().any(|it| stem == *it) => Vec::new(),
        true => contents(path).iter().flat_map(|path| files(path)).collect(),
        false => Vec::from_iter((path.extension() == Some("rs".as_ref())).then(|| path.to_owned())),
    }
}

/// Without comments, and without the tests at its end.
fn code(path: &Path) -> String {
    let source = fs::read_to_string(path).unwrap();
    let lines = source.lines().take_while(|line| *line != "mod tests {");
    Vec::from_iter(lines.filter_map(|line| line.split("//").next())).join(" ")
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap()
}

/// The first word of each path that `text` begins with: one, or those of a `{...}` group.
fn heads(text: &str) -> Vec<&str> {
    let Some(group) = text.strip_prefix('{') else { return vec![first_word(text)] };
    let (mut heads, mut depth) = (vec![first_word(group)], 0);
    for (at, letter) in group.char_indices() {
        match letter {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ',' if depth == 0 => heads.push(first_word(&group[at + 1..])),
            _ => {}
        }
    }
    heads
}

/// `modules` has each file's path within the crate, and its code.
fn graph(root: &str, modules: &[(PathBuf, String)]) -> Graph {
    let top = |path: &Path| Path::new(path.iter().next().unwrap()).with_extension("");
    let tops = BTreeSet::from_iter(modules.iter().map(|(path, _)| top(path).display().to_string()));
    // A name that the root takes from a module stands for that module.
    let mut owners = BTreeMap::from_iter(tops.iter().map(|top| (top.clone(), top.clone())));
    for import in root.split("use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let import = import.trim_start_matches("self::").trim_start_matches("crate::");
        let Some((module, names)) = import.split_once("::").filter(|it| tops.contains(it.0)) else {
            continue;
        };
        let its = modules.iter().filter(|(path, _)| top(path) == Path::new(module));
        let declared = its.flat_map(|(_, code)| {
            ["pub struct ", "pub enum ", "pub fn "].map(|it| code.split(it).skip(1).map(first_word))
        });
        let names = if names == "*" { Vec::from_iter(declared.flatten()) } else { heads(names) };
        for name in names {
            owners.entry(name.to_owned()).or_insert_with(|| module.to_owned());
        }
    }
    let mut graph = Graph::new();
    for (path, code) in modules {
        let module = top(path).display().to_string();
        let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
        let to_root = ["crate::".to_owned(), "super::".repeat(depth)];
        let named = to_root.iter().flat_map(|prefix| code.split(prefix).skip(1)).flat_map(heads);
        let others = named.filter_map(|name| owners.get(name)).filter(|it| **it != module);
        graph.entry(module.clone()).or_default().extend(others.cloned());
    }
    graph
}

/// What is left once every module that is on no circle, and between none, has been taken away.
fn circles(mut graph: Graph) -> Graph {
    loop {
        let named = BTreeSet::from_iter(graph.values().flatten().cloned());
        let before = graph.clone();
        graph.retain(|module, imports| named.contains(module) && !imports.is_empty());
        graph.values_mut().for_each(|imports| imports.retain(|it| before.contains_key(it)));
        if graph == before {
            return graph;
        }
    }
}

#[test]
fn no_crate_has_a_circle_among_its_top_level_modules() {
    let all = files(&in_repository(""));
    let roots =
        Vec::from_iter(all.iter().filter(|it| it.ends_with("lib.rs") || it.ends_with("main.rs")));
    assert!(roots.len() > 10, "{roots:?}");
    let found = BTreeMap::from_iter(roots.into_iter().filter_map(|root| {
        let own = all.iter().filter_map(|path| {
            let within = path.strip_prefix(root.parent()?).ok()?;
            let is_module = !["lib.rs", "main.rs", "bin"].iter().any(|it| within.starts_with(it));
            is_module.then(|| (within.to_owned(), code(path)))
        });
        let circles = circles(graph(&code(root), &Vec::from_iter(own)));
        (!circles.is_empty()).then_some((root, circles))
    }));
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn the_check_finds_a_circle_however_its_imports_are_written() {
    let root = "pub use self::c::{Cat, Cow}; pub use d::*;";
    for (back, is_circle) in
        [("crate::a::Ant", true), ("super::super::{x, a}", true), ("super::a", false)]
    {
        let modules = [
            ("a.rs", "use super::b;"),
            ("b/mod.rs", "use crate::{e::{a, d}, Cow};"),
            ("c.rs", "fn f(_: crate::Dog) {}"),
            ("d/inner.rs", &format!("use {back}; pub struct Dog;")),
            ("e.rs", ""),
        ];
        let found = circles(graph(root, &modules.map(|(path, code)| (path.into(), code.into()))));
        assert_eq!(found.len(), if is_circle { 4 } else { 0 }, "{back}");
    }
}
