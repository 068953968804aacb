//! Faults, and what the author is told of them.

use npcgrid_protocol::module::Trap;

use crate::advisor::{Advisor, ENDLESS};

fn with_message(body: &str) -> Advisor {
    Advisor::that("unreachable").with(format!(
        r#"(data (i32.const 0) "no\1b[2J\nway\ff") (func (export "trap_message") (result i64) {body})"#
    ))
}

#[test]
fn each_fault_names_its_cause() {
    for (body, cause) in [
        ("unreachable", "unreachable"),
        ("(drop (i32.load (i32.const 65533)))", "out of bounds memory access"),
        ("(i32.store offset=4294967295 (i32.const -1) (i32.const 0))", "out of bounds"),
        ("(memory.fill (i32.const 1) (i32.const 0) (i32.const 65536))", "out of bounds"),
        ("(drop (i32.div_u (i32.const 1) (i32.load (i32.const 0))))", "divide by zero"),
        ("(drop (i32.div_s (i32.const 0x80000000) (i32.const -1)))", "integer overflow"),
        ("(drop (i32.trunc_f32_s (f32.const nan)))", "invalid conversion"),
        ("(call_indirect (i32.const 0))", "uninitialized element"),
        ("(call_indirect (i32.const 1))", "out of bounds table access"),
    ] {
        Advisor::that(body).with("(table 1 funcref)").assert_fails(Trap::Fault, cause);
    }
    let past_the_end = Advisor::default().with(r#"(data (i32.const 65535) "ab")"#);
    past_the_end.assert_fails(Trap::Fault, "out of bounds");
}

#[test]
fn deep_recursion_is_a_fault_with_a_short_backtrace() {
    let recursion = "(func $deeper (call $deeper) (call $deeper))";
    for advisor in [
        Advisor::that("(call $deeper)").with(recursion),
        Advisor::default().with(format!("{recursion} (start $deeper)")),
    ] {
        let run = advisor.run();
        assert_eq!(run.advice, Err(Trap::Fault));
        assert!(run.detail.starts_with("it overflowed its stack\n   0: deeper"), "{}", run.detail);
        assert!(run.detail.lines().count() < 40);
    }
}

#[test]
fn a_backtrace_has_demangled_names_with_the_innermost_first() {
    let advisor = Advisor::that("(call 0)")
        .with("(func (call 1)) (func $_ZN4boss6search17h0123456789abcdefE unreachable)");
    let detail = advisor.run().detail;
    let frames: Vec<_> = detail.lines().skip(1).collect();
    assert_eq!(frames, ["   0: boss::search", "   1: function 0", "   2: advise"]);
}

#[test]
fn the_modules_message_is_shown_as_printable_text() {
    let detail = with_message("(i64.const 11)").run().detail;
    assert!(detail.lines().next().unwrap().ends_with(": no\\u{1b}[2J way\u{fffd}"), "{detail}");
    assert!(with_message("(i64.const 65536)").run().detail.len() < 1200);
}

#[test]
fn a_message_that_cannot_be_had_leaves_the_fault_as_it_was() {
    let plain = with_message("(i64.const 0)").run();
    for body in ["unreachable", "(i64.const -1)", &format!("{ENDLESS} unreachable")] {
        let run = with_message(body).run();
        assert_eq!((&run.advice, run.work), (&Err(Trap::Fault), plain.work));
        assert_eq!(run.detail.lines().next(), plain.detail.lines().next());
    }
}
