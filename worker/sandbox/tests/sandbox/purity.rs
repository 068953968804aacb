//! Advice depends on the module, its data and the glimpse alone.

use crate::advisor::{Advisor, PAGE, run};

#[test]
fn the_glimpse_goes_in_and_the_advice_comes_out() {
    let program = Advisor::default().compile().unwrap();
    for glimpse in [&b""[..], b"a", &[0xff; 60_000]] {
        let run = run(&*program, glimpse);
        assert_eq!((run.advice.as_deref(), &*run.detail), (Ok(glimpse), ""));
    }
}

#[test]
fn a_job_leaves_nothing_for_the_next() {
    let advisor = Advisor::giving(
        "(global.set $count (i32.add (global.get $count) (i32.const 1)))
        (i32.store8 (i32.const 0) (i32.add (i32.load8_u (i32.const 0)) (i32.const 1)))
        (i32.store8 (i32.const 1) (global.get $count))
        (i32.store8 (i32.const 2) (memory.grow (i32.const 1)))
        (i32.store8 (i32.const 3) (table.grow (ref.null func) (i32.const 1)))
        (i32.load (i32.const 0))",
    )
    .with(
        r#"(global $count (mut i32) (i32.const 20)) (table 5 funcref) (data (i32.const 0) "\0a")"#,
    );
    let program = advisor.compile().unwrap();
    let first = run(&*program, b"");
    assert_eq!(first.advice, Ok(vec![11, 21, 1, 5]));
    assert_eq!(run(&*program, b""), first);
}

#[test]
fn data_is_copied_in_before_the_glimpse_for_every_job_and_costs_fuel() {
    let advisor = |bytes: usize| Advisor {
        pages: "8",
        reserve: "(global.get $free)".into(),
        data: [&b"data"[..], &vec![0; bytes]].concat(),
        ..Advisor::that(
            "(i32.store (local.get $place) (i32.load (i32.const 16)))
            (i32.store (i32.const 16) (i32.const 0))",
        )
        .with(
            r#"(global $free (mut i32) (i32.const -1))
            (func (export "reserve_data") (param i32) (result i32)
                (global.set $free (i32.add (local.get 0) (i32.const 16))) (i32.const 16))"#,
        )
    };
    let program = advisor(0).compile().unwrap();
    for _ in 0..2 {
        assert_eq!(run(&*program, b"glimpse").advice.unwrap(), b"datapse");
    }
    assert!(advisor(7 * PAGE as usize).run().work > advisor(0).run().work + 20_000);
}

/// `tests/corpus` has every instruction, on every platform.
#[test]
fn arithmetic_gives_the_canonical_nan_and_moves_keep_the_bits() {
    const CANONICAL: u32 = 0x7fc0_0000;
    let zero = "(f32.load (i32.const 0))";
    let odd_nan = "(f32.load (i32.const 4))";
    for (value, bits) in [
        (format!("(f32.div {zero} {zero})"), CANONICAL),
        (format!("(f32.add {odd_nan} {zero})"), CANONICAL),
        (format!("(f32x4.extract_lane 2 (f32x4.sqrt (f32x4.splat {odd_nan})))"), CANONICAL),
        (format!("(f32.abs {odd_nan})"), 0x7f81_2345),
    ] {
        let advisor = Advisor::giving(&format!("(i32.reinterpret_f32 {value})"))
            .with(r#"(data (i32.const 4) "\45\23\81\ff")"#);
        assert_eq!(advisor.number() as u32, bits, "{value}");
    }
}

#[test]
fn what_compilers_emit_is_accepted() {
    let advisor = Advisor::giving(
        "(memory.fill (i32.const 0) (i32.const 0xfe) (i32.const 4))
        (i32.add (call_indirect $second (result i32 i32) (i32.const 0)))",
    )
    .with(
        "(table 0 funcref) (table $second funcref (elem $tail))
        (global $sum i32 (i32.add (i32.const 40) (i32.const 2)))
        (func $tail (result i32 i32) (return_call $pair))
        (func $pair (result i32 i32)
            (i32.extend8_s (i32.load (i32.const 0)))
            (i32.trunc_sat_f32_s (f32.convert_i32_s (global.get $sum))))",
    );
    assert_eq!(advisor.number(), 40);
}
