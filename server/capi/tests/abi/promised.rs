//! The header and the library keep all that each release's header declared.
//!
//! Each earlier header is turned into assertions about the present one, for the C compiler to judge
//! and the linker to resolve. See `docs/compatibility.md`.
#![cfg(unix)]

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::Path;

use crate::programs::run_c;

const PRELUDE: &str = r#"#include <stdio.h>
#include "npcgrid.h"
#define KEEPS(name, fact) _Static_assert(fact, "a release promised otherwise of " #name)
"#;

#[test]
fn every_constant_field_and_function_is_as_it_was_declared() {
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/promised/releases");
    let releases = Vec::from_iter(fs::read_dir(releases).unwrap().map(|it| it.unwrap().path()));
    assert!(!releases.is_empty());
    for release in releases {
        let header = fs::read_to_string(release.join("npcgrid.h")).unwrap().replace('\r', "");
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("promised.c");
        fs::write(&path, program_of(&header)).unwrap();
        let versions = format!("{} 1\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(run_c(path.to_str().unwrap(), DLL_SUFFIX, &[]), versions);
    }
}

/// It relies on cbindgen's layout: a paragraph for each item, and a line for each member.
fn program_of(header: &str) -> String {
    let items = header.split_once("// BEGIN CDEF").unwrap().1.split_once("// END CDEF").unwrap().0;
    let (mut program, mut addresses) = (PRELUDE.to_owned(), String::new());
    for item in items.trim().split("\n\n") {
        let lines = Vec::from_iter(item.lines().map(str::trim).filter(|it| !it.starts_with("//")));
        match (&Vec::from_iter(lines[0].split(' '))[..], &lines[1..]) {
            (["typedef", "enum", name, "{"], [constants @ .., _]) => {
                program += &format!("typedef enum {name} {name};\n");
                program.extend(constants.iter().map(|constant| keeps_constant(constant)));
            }
            (["typedef", "struct", name, "{"], [fields @ .., _]) => {
                program += &keeps_struct(name, fields, item.contains("It can grow"));
            }
            // A declaration that conflicts with the present header's is an error.
            (["typedef", ..], _) => program += &format!("{}\n", lines[0]),
            _ => {
                let name = last_name(lines[0].split_once('(').unwrap().0);
                // The address comes first, since it needs the present header to declare the name.
                program +=
                    &format!("static void (*const has_{name})(void) = (void (*)(void)){name};\n");
                program += &format!("{}\n", lines.join(" "));
                addresses += &format!("has_{name}, ");
            }
        }
    }
    program += &format!("void (*const linked[])(void) = {{{addresses}}};\n");
    let report =
        r#"printf("%s %d\n", npcgrid_version(), npcgrid_abi_version() == NPCGRID_ABI_VERSION)"#;
    program + &format!("int main(void) {{ {report}; }}\n")
}

fn keeps_constant(line: &str) -> String {
    let (name, value) = line.trim_end_matches(',').split_once(" = ").unwrap();
    let relation = if name == "NPCGRID_ABI_VERSION" { ">=" } else { "==" };
    format!("KEEPS({name}, {name} {relation} {value});\n")
}

fn keeps_struct(name: &str, fields: &[&str], can_grow: bool) -> String {
    let (old, relation) = (format!("struct Old{name}"), if can_grow { ">=" } else { "==" });
    let mut facts = format!("{old} {{ {} }};\n", fields.join(" "));
    facts += &format!("KEEPS({name}, sizeof({name}) {relation} sizeof({old}));\n");
    for declaration in fields.iter().map(|field| field.trim_end_matches(';')) {
        let (front, length) =
            declaration.split_at(declaration.find('[').unwrap_or(declaration.len()));
        let field = last_name(front);
        // These may come to have a meaning, under other names.
        if field != "reserved" {
            let pointer = format!("{}(*){length}", front.strip_suffix(field).unwrap());
            let place = format!("offsetof({name}, {field}) == offsetof({old}, {field})");
            let sort = format!("_Generic(&(({name} *)0)->{field}, {pointer}: 1, default: 0)");
            facts += &format!("KEEPS({name}.{field}, {place} && {sort});\n");
        }
    }
    facts
}

fn last_name(declaration: &str) -> &str {
    declaration.rsplit([' ', '*']).next().unwrap()
}
