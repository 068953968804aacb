//! The sandbox makes a NaN canonical only where it could be seen. Wasmtime can do so after every
//! operation, and random programs must not be able to tell the two apart.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use wasmtime::{Engine, Instance, Module, Store};

use crate::advisor::{Advisor, run};

const PLACE: usize = 1024;
const LOCALS: usize = 4;
/// NaNs with signs and payloads, and numbers from which arithmetic makes NaNs.
const OPERANDS: [u32; 6] = [0xffc1_2345, 0x7f80_0001, 0xff80_0000, 0x7f80_0000, 0, 0xbf80_0000];

/// Each way in which an `f32` can be computed from, or carried by, the operands `A` and `B`.
const EXPRESSIONS: &[&str] = &[
    "(f32.add A B)",
    "(f32.mul A B)",
    "(f32.div A B)",
    "(f32.min A B)",
    "(f32.sqrt A)",
    "(f32.neg A)",
    "(f32.abs A)",
    "(f32.copysign A B)",
    "(local.tee $N A)",
    "(select A B (i32.const 1))",
    "(select (result f32) A B (f32.lt (local.get $N) (local.get $0)))",
    "(block (result f32) A (br_if 0 (f32.ne (local.get $N) (local.get $N))) drop B)",
    "A (block (param f32) (result f32) B drop)",
    "A (i32.const 0) drop (block) (local.set $N B)",
    "(if (result f32) (f32.ge A (local.get $N)) (then (local.get $N)) (else B))",
    "(call $same A)",
    "(call $sum A B)",
    "(global.set $global A) (global.get $global)",
    "(f32.convert_i32_s (i32.reinterpret_f32 A))",
    "(f32.convert_i32_s (i32.trunc_sat_f32_s A))",
    "(f32.demote_f64 (f64.sub (f64.promote_f32 A) (f64.promote_f32 B)))",
    "(f32.convert_i64_s (i64.reinterpret_f64 (f64.neg (f64.promote_f32 A))))",
    "(f32x4.extract_lane 1 (f32x4.sub (f32x4.splat A) (f32x4.splat B)))",
    "(f32x4.extract_lane 1 (f64x2.add (f32x4.sqrt (f32x4.splat A)) (f32x4.splat B)))",
];

fn expression() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        (0..OPERANDS.len())
            .prop_map(|it| format!("(f32.load offset={} (local.get $place))", 4 * it)),
        (0..LOCALS).prop_map(|local| format!("(local.get ${local})")),
    ];
    leaf.prop_recursive(3, 12, 2, |inner| {
        (select(EXPRESSIONS), inner.clone(), inner, 0..LOCALS).prop_map(|(form, a, b, local)| {
            form.replace('N', &local.to_string()).replace('A', &a).replace('B', &b)
        })
    })
}

/// Goes twice through statements that each set a local or add to the advice.
fn advisor(statements: &[(usize, String)]) -> Advisor {
    let statement = |(target, value): &(usize, String)| match *target < LOCALS {
        true => format!("{value} (local.set ${target})"),
        false => format!(
            "(i32.add (local.get $place) (local.get $length)) {value} (f32.store)
            (local.set $length (i32.add (local.get $length) (i32.const 4)))"
        ),
    };
    let locals: String = (0..LOCALS).map(|local| format!("(local ${local} f32)")).collect();
    let body: String = statements.iter().map(statement).collect();
    Advisor::that(format!(
        "{locals} (local $is_first i32)
        (loop {body} (br_if 0 (local.tee $is_first (i32.eqz (local.get $is_first)))))"
    ))
    .with(
        "(global $global (mut f32) (f32.const 0))
        (func $same (param f32) (result f32) (local.get 0))
        (func $sum (param f32 f32) (result f32) (return (f32.add (local.get 0) (local.get 1))))",
    )
}

fn by_wasmtime(code: &[u8], glimpse: &[u8], is_canonical: bool) -> wasmtime::Result<Vec<u8>> {
    let engine = Engine::new(wasmtime::Config::new().cranelift_nan_canonicalization(is_canonical))?;
    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &Module::new(&engine, code)?, &[])?;
    let memory = instance.get_memory(&mut store, "memory").unwrap();
    memory.write(&mut store, PLACE, glimpse)?;
    let advise = instance.get_typed_func::<_, u64>(&mut store, "advise")?;
    let length = advise.call(&mut store, (PLACE as u32, glimpse.len() as u32))? as u32;
    Ok(memory.data(&store)[PLACE..][..length as usize].to_vec())
}

fn glimpse() -> Vec<u8> {
    OPERANDS.map(u32::to_le_bytes).concat()
}

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn advice_is_as_if_every_operation_gave_the_canonical_nan(
        statements in prop::collection::vec((0..2 * LOCALS, expression()), 1..10),
    ) {
        let advisor = advisor(&statements);
        let right = by_wasmtime(&advisor.code(), &glimpse(), true).unwrap();
        prop_assert_eq!(run(&*advisor.compile().unwrap(), &glimpse()).advice, Ok(right));
    }
}

#[test]
fn a_nan_that_is_left_as_the_cpu_made_it_would_be_noticed() {
    let code = advisor(&[(LOCALS, "(f32.sqrt (f32.load (local.get $place)))".into())]).code();
    let [canonical, raw] = [true, false].map(|it| by_wasmtime(&code, &glimpse(), it).unwrap());
    assert_ne!(canonical, raw);
}
