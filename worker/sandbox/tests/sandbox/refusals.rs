//! Modules that are refused, and what their authors are told.

use npcgrid_protocol::module::{Limits, MAX_CODE_BYTES};

use crate::advisor::{Advisor, PAGE, compile};

fn refusal(code: &[u8]) -> String {
    compile(code, &[], Limits::default()).unwrap_err().to_string()
}

#[track_caller]
fn assert_says(refusal: &str, phrases: &[&str]) {
    assert!(phrases.iter().all(|phrase| refusal.contains(phrase)), "{refusal}");
    assert!(!refusal.contains(char::is_control), "{refusal:?}");
}

#[test]
fn another_kind_of_file_is_named() {
    for (file, kind) in [
        (&b""[..], "empty"),
        (b"\n (module)", "WAT"),
        (b"\xef\xbb\xbf;; A boss", "WAT"),
        (b"\x7fELF\x02\x01", "ELF"),
        (b"!<arch>\n", "static library"),
        (b"\0asm\x0d\0\x01\0", "component"),
        (b"<html>", "does not start with"),
    ] {
        assert_says(&refusal(file), &["not a WebAssembly module", kind]);
    }
}

#[test]
fn a_damaged_module_is_refused_or_runs_and_never_panics() {
    let code = Advisor::giving("(i32.const 7)").code();
    assert_says(&refusal(&code[..40]), &["not valid WebAssembly", "offset"]);
    for index in 0..code.len() {
        let mut flipped = code.clone();
        flipped[index] ^= 1 << (index % 8);
        for damaged in [&code[..index], &flipped] {
            match compile(damaged, &[], Advisor::default().limits) {
                Ok(program) => {
                    assert!(!crate::advisor::run(&*program, b"").detail.contains("machine"));
                }
                Err(error) => assert!(!error.to_string().contains("not be compiled"), "{error}"),
            }
        }
    }
}

#[test]
fn every_import_is_named_with_a_hint() {
    let importing = |imports: &str| Advisor::default().with(imports).refusal();
    assert_says(
        &importing(r#"(import "env" "sinf" (func)) (import "env" "seed\1b" (global i32))"#),
        &["`env.sinf`, `env.seed\\u{1b}`", "Define each"],
    );
    assert_says(
        &importing(r#"(import "wasi_snapshot_preview1" "fd_write" (func))"#),
        &["`wasi_snapshot_preview1.fd_write`", "wasm32-unknown-unknown"],
    );
    assert_says(
        &importing(r#"(import "__wbindgen_placeholder__" "__wbg_random" (func))"#),
        &["__wbg_random", "wasm-bindgen"],
    );
    assert_says(&importing(&r#"(import "a" "b" (func))"#.repeat(100)), &["and 68 more"]);
}

#[test]
fn every_wrong_export_is_named_with_its_right_signature() {
    let module = |text| refusal(&wat::parse_str(text).unwrap());
    assert_says(
        &module("(module)"),
        &["`memory`", "`reserve(length: i32) -> i32`", "`advise(place: i32, length: i32) -> i64`"],
    );
    assert_says(
        &module(
            r#"(module (global (export "reserve") i32 (i32.const 0)) (func (export "trap_message"))
                (func (export "advise") (param i32 i32) (result i32) unreachable))"#,
        ),
        &["`reserve` is no function", "`advise` is `(i32, i32) -> i32`", "`trap_message() -> i64`"],
    );
    let with_data = Advisor { data: vec![1], ..Advisor::default() };
    assert_says(&with_data.refusal(), &["`reserve_data(length: i32) -> i32`", "has `data`"]);
}

#[test]
fn a_forbidden_feature_is_named() {
    let with_memory = |pages| Advisor { pages, ..Advisor::default() };
    for (advisor, feature) in [
        (with_memory("1 1 shared"), "threads"),
        (Advisor::that("(drop (i32.atomic.load (i32.const 0)))"), "atomics"),
        (
            Advisor::that("(drop (i32x4.relaxed_trunc_f32x4_s (v128.const i64x2 0 0)))"),
            "relaxed SIMD",
        ),
        (with_memory("i64 1"), "64-bit memory"),
        (Advisor::default().with("(memory 1)"), "memories"),
        (Advisor::default().with("(tag)"), "exceptions"),
        (Advisor::default().with("(type (struct))"), "garbage-collected"),
        (Advisor::default().with("(table 1 externref)"), "garbage-collected"),
    ] {
        assert_says(&advisor.refusal(), &[feature]);
    }
}

#[test]
fn a_module_that_could_never_start_is_refused() {
    assert!(Advisor { pages: "16", ..Advisor::default() }.compile().is_ok());
    let large = Advisor { pages: "17", ..Advisor::default() };
    assert_says(&large.refusal(), &["starts at 1114112 bytes", "1048576"]);

    let reserve_data = r#"(export "reserve_data" (func $reserve))"#;
    let data = vec![0; 2 * PAGE as usize + 1];
    let small = Advisor { pages: "1 2", data, ..Advisor::default().with(reserve_data) };
    assert_says(&small.refusal(), &["data has 131073 bytes", "131072"]);

    let tables = |text: &str| Advisor::default().with(text).refusal();
    assert_says(&tables("(table 2000000 funcref)"), &["2000000 table elements"]);
    assert_says(&tables(&"(table 0 funcref)".repeat(17)), &["17 tables"]);
    assert_says(&refusal(&vec![0; MAX_CODE_BYTES + 1]), &["too large", "33554433 bytes"]);
}
