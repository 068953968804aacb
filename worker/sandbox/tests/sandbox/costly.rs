//! Small modules that would take the compiler from many seconds to hours, or gigabytes.

use crate::advisor::Advisor;

const IF: &str = "local.get 0 if ";

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// A function that loads so many locals, does `middle` with that code at hand, and stores them.
fn with_locals(count: usize, middle: impl Fn(&str) -> String) -> String {
    let load = each(count, |it| format!("(local.set {} (i32.load (local.get 0)))", it + 1));
    let store = each(count, |it| format!("(i32.store (local.get 0) (local.get {}))", it + 1));
    format!("(local {}) {load} {} {store}", "i32 ".repeat(count), middle(&load))
}

fn with_function(body: &str) -> Advisor {
    Advisor::default().with(format!("(func $heavy (param i32) {body})"))
}

#[test]
fn a_costly_function_is_refused_by_name() {
    let wide = "i32 ".repeat(1000);
    for (body, cause) in [
        ("(drop (i32.load (local.get 0)))".repeat(80_000), "too many instructions"),
        (
            "(table.copy (local.get 0) (local.get 0) (local.get 0))".repeat(3000),
            "too many instructions",
        ),
        (format!("(local {})", "i32 ".repeat(49_999)), "too many locals"),
        (with_locals(2000, |_| format!("{IF} end ").repeat(2000)), "too many locals for so many"),
        (
            with_locals(700, |load| IF.repeat(700) + load + &"end ".repeat(700)),
            "too many locals that",
        ),
        (
            "(drop (block (result i32) (local.get 0)))".repeat(20_000),
            "too many blocks with results",
        ),
        (format!("(block {})", "(br_if 0 (local.get 0))".repeat(10_000)), "too many branches"),
        (
            format!(
                "(block (result {wide}) unreachable (br_table {})) return",
                "0 ".repeat(50_000)
            ),
            "too many",
        ),
    ] {
        let mut advisor = with_function(&body);
        advisor.rest += "(table 1 funcref)";
        let refusal = advisor.refusal();
        let expected = format!("too costly to compile: the function `heavy` has {cause}");
        assert!(refusal.contains(&expected), "{cause}: {refusal}");
    }
}

#[test]
fn many_functions_that_would_each_pass_are_refused_together() {
    let body = with_locals(500, |load| IF.repeat(500) + load + &"end ".repeat(500));
    let refusal =
        Advisor::default().with(format!("(func (param i32) {body})").repeat(10)).refusal();
    assert!(refusal.contains("the most for its size. Its costliest part is function"), "{refusal}");
}

#[test]
fn padding_buys_time_but_no_more_memory() {
    let copies = "(table.copy (local.get 0) (local.get 0) (local.get 0))".repeat(1000);
    let functions = format!("(func (param i32) {copies})").repeat(100);
    let padding = format!(r#"(data "{}")"#, "p".repeat(6 << 20));
    let refusal =
        Advisor::default().with(format!("(table 1 funcref) {functions} {padding}")).refusal();
    assert!(refusal.contains("1400 MB of memory"), "{refusal}");
}

#[test]
fn too_many_declarations_are_refused() {
    let wide = format!("(type $wide (func (param {})))", "i32 ".repeat(1000));
    for (fields, cause) in [
        ("(func)".repeat(60_000), "60002 functions"),
        ("(type (func))".repeat(10_000), "10002 types"),
        ("(global i32 (i32.const 0))".repeat(10_001), "10001 globals"),
        (wide + &"(func (type $wide))".repeat(2000), "the most for its size"),
    ] {
        let refusal = Advisor::default().with(fields).refusal();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn segments_are_refused_only_if_they_would_be_compiled_into_code() {
    let (constant, sum) = ("(i32.const 0)", "(offset (i32.add (i32.const 0) (i32.const 0)))");
    let data = |offset| format!(r#"(data {offset} "a")"#).repeat(10_000);
    let elements =
        |size| format!("(table {size} funcref) (elem {constant} {})", "0 ".repeat(40_000));
    for fields in [data(constant), elements(40_000)] {
        assert!(Advisor::default().with(fields).run().advice.is_ok());
    }
    let long = format!("(global i32 i32.const 0 {})", "i32.const 1 i32.add ".repeat(250_000));
    for fields in [data(sum), elements(39_999), long] {
        assert!(Advisor::default().with(fields).refusal().contains("too much code to set up"));
    }
}

/// With the optimiser this would take minutes.
#[test]
fn what_only_the_optimiser_finds_costly_is_compiled_without_it() {
    let body = "loop ".repeat(4000) + &"(br_if 0 (i32.eqz (local.get $length))) end ".repeat(4000);
    assert_eq!(Advisor::that(body).run().advice.unwrap(), b"glimpse");
}

#[test]
fn a_module_of_sixteen_megabytes_runs() {
    let weights = format!(r#"(data (i32.const 65536) "{}")"#, "w".repeat(16 << 20));
    let last = Advisor::giving("(i32.load8_u (i32.const 16842751))").with(weights);
    let advisor = Advisor { pages: "257", limits: Default::default(), ..last };
    assert_eq!(advisor.number(), i32::from(b'w'));
}
