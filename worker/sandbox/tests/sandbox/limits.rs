//! Fuel, memory, tables and the sizes of what goes in and out.

use npcgrid_protocol::module::{Limits, Trap};

use crate::advisor::{Advisor, ENDLESS, PAGE, run};

/// Does `body` so many times.
fn repeating(times: u32, body: &str) -> Advisor {
    Advisor::that(format!(
        "(local $done i32)
        (loop $again {body}
            (local.tee $done (i32.add (local.get $done) (i32.const 1)))
            (br_if $again (i32.lt_u (i32.const {times}))))"
    ))
}

#[test]
fn an_endless_loop_anywhere_uses_up_the_fuel() {
    let in_reserve_data =
        format!(r#"(func (export "reserve_data") (param i32) (result i32) {ENDLESS} unreachable)"#);
    for advisor in [
        Advisor::that(ENDLESS),
        Advisor { reserve: format!("{ENDLESS} unreachable"), ..Advisor::default() },
        Advisor { data: vec![1], ..Advisor::default().with(in_reserve_data) },
        Advisor::default().with(format!("(func $start {ENDLESS}) (start $start)")),
        Advisor::that("(call $spin)").with("(func $spin (return_call $spin))"),
        Advisor::that("(loop (memory.fill (i32.const 0) (i32.const 0) (i32.const 65536)) (br 0))"),
    ] {
        let run = advisor.run();
        assert_eq!((run.advice, run.work), (Err(Trap::OutOfFuel), advisor.limits.work));
        assert!(run.detail.starts_with("it used up its fuel"), "{}", run.detail);
    }
}

#[test]
fn the_work_that_a_job_reports_is_the_fuel_that_it_needs() {
    let work = repeating(1_000_000, "").run().work;
    let with =
        |work| Advisor { limits: Limits { work, ..Limits::default() }, ..repeating(1_000_000, "") };
    assert!(with(work).run().advice.is_ok());
    with(work - 10).assert_fails(Trap::OutOfFuel, "fuel");
}

#[test]
fn slow_instructions_cost_more_than_quick_ones() {
    let work = |body| repeating(1000, body).with("(func $nothing)").run().work;
    let bare = work("");
    let add = work("(drop (i32.add (local.get $place) (local.get $length)))") - bare;
    for (body, least_adds) in [
        ("(drop (i32.div_u (local.get $place) (local.get $length)))", 5),
        ("(call $nothing)", 10),
        ("(drop (memory.grow (i32.const 0)))", 50),
        ("(memory.copy (i32.const 0) (i32.const 1) (local.get $place))", 250),
    ] {
        assert!(add > 0 && work(body) - bare >= least_adds * add, "{body}");
    }
}

#[test]
fn new_memory_costs_fuel() {
    let work =
        |pages| Advisor::that(format!("(drop (memory.grow (i32.const {pages})))")).run().work;
    assert!(work(10) > work(0) + 100_000);
}

#[test]
fn memory_grows_up_to_the_limit_and_asking_for_more_ends_the_job() {
    let growing = |pages: i32| Advisor::giving(&format!("(memory.grow (i32.const {pages}))"));
    assert_eq!(growing(15).number(), 1);
    for pages in [16, 65_535, 65_536, i32::MAX, -1] {
        growing(pages).assert_fails(Trap::OutOfMemory, "its limit is 1048576");
    }
    let page_by_page = Advisor::that("(loop (drop (memory.grow (i32.const 1))) (br 0))");
    page_by_page.assert_fails(Trap::OutOfMemory, "asked for 1114112 bytes");
}

#[test]
fn a_limit_need_not_be_whole_pages() {
    let limits = Limits { memory_bytes: 2 * PAGE + 1, ..Limits::default() };
    let growing = |pages| Advisor {
        limits,
        ..Advisor::giving(&format!("(memory.grow (i32.const {pages}))"))
    };
    assert_eq!(growing(1).number(), 1);
    growing(2).assert_fails(Trap::OutOfMemory, "131073");
}

#[test]
fn growth_past_the_modules_own_maximum_fails_as_the_standard_says() {
    assert_eq!(
        Advisor { pages: "1 2", ..Advisor::giving("(memory.grow (i32.const 2))") }.number(),
        -1
    );
    let table = Advisor::giving("(table.grow (ref.null func) (i32.const 2))");
    assert_eq!(table.with("(table 1 2 funcref)").number(), -1);
}

#[test]
fn tables_share_one_limit() {
    let grow = |table| format!("(table.grow {table} (ref.null func) (i32.const 600000))");
    let tables = "(table 0 funcref) (table 0 funcref)";
    assert_eq!(Advisor::giving(&grow(1)).with(tables).number(), 0);
    let both = Advisor::giving(&format!("(i32.add {} {})", grow(0), grow(1))).with(tables);
    both.assert_fails(Trap::OutOfMemory, "1200000 table elements");
}

#[test]
fn advice_must_be_within_its_limit_and_within_the_memory() {
    let at = |place: u32, length: u32| Advisor {
        pages: "3",
        ..Advisor::that(format!(
            "(local.set $place (i32.const {place})) (local.set $length (i32.const {length}))"
        ))
    };
    assert_eq!(at(PAGE, 2 * PAGE).run().advice.unwrap().len(), 128 << 10);
    at(0, 2 * PAGE + 1).assert_fails(Trap::BadAdvice, "131073 bytes, and its limit is 131072");
    at(0, u32::MAX).assert_fails(Trap::BadAdvice, "its limit");
    for (place, length) in [(3 * PAGE - 1, 2), (3 * PAGE + 1, 0), (u32::MAX, 2)] {
        at(place, length).assert_fails(Trap::BadAdvice, "outside its memory");
    }
}

#[test]
fn a_place_that_is_reserved_must_be_within_the_memory() {
    let at = |place| Advisor { reserve: format!("(i32.const {place})"), ..Advisor::default() };
    assert_eq!(at(PAGE - 7).run().advice.unwrap(), b"glimpse");
    for place in [PAGE - 6, 1 << 31, u32::MAX] {
        at(place).assert_fails(Trap::Fault, "`reserve` put 7 bytes");
    }
    let reserve_data = r#"(func (export "reserve_data") (param i32) (result i32) (i32.const -1))"#;
    Advisor { data: vec![1, 2], ..Advisor::default().with(reserve_data) }
        .assert_fails(Trap::Fault, "`reserve_data` put 2 bytes at 0xffffffff");
}

#[test]
fn a_glimpse_over_the_limit_is_not_run() {
    let limits = Limits { glimpse_bytes: 3, ..Limits::default() };
    let program = Advisor { limits, ..Advisor::default() }.compile().unwrap();
    assert!(run(&*program, b"abc").advice.is_ok());
    assert_eq!(run(&*program, b"abcd").detail, "its glimpse has 4 bytes, and its limit is 3");
}
