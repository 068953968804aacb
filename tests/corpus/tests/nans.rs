//! Modules that make NaNs give the same bytes on every platform. `check-platforms` runs this on each.
//!
//! CPUs differ in a new NaN's sign, and in which operand's payload they keep. The reference here is
//! Rust's arithmetic, with every NaN that it computes replaced by the canonical one.

use std::ops::ControlFlow;

use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Limits, Manifest};

/// An instruction, how many operands it takes, and the bits that it must give.
type Instruction<Bits> = (&'static str, usize, fn(Bits, Bits) -> Bits);

/// Compiles a module that stores each of `values` in 16 bytes of its advice.
fn module(values: &[(&str, String)]) -> impl Fn(&[u8]) -> Vec<u8> + use<> {
    let store = |(row, (ty, value))| format!("({ty}.store (i32.const {}) {value})", 32 + 16 * row);
    let stores: String = values.iter().cloned().enumerate().map(store).collect();
    let text = format!(
        r#"(module (memory (export "memory") 1)
            (func (export "reserve") (param i32) (result i32) (i32.const 0))
            (func (export "advise") (param i32 i32) (result i64) {stores} (i64.const {})))"#,
        32 << 32 | (16 * values.len() as u64)
    );
    let (code, data) = (Blob::new(&wat::parse_str(text).unwrap()), Blob::new(&[]));
    let manifest = Manifest::new("nans", &code, &data, Limits::default());
    let program = npcgrid_sandbox::compile(&manifest, &code, &data).unwrap();
    move |glimpse| program.run(glimpse, Box::new(|| ControlFlow::Continue(()))).advice.unwrap()
}

macro_rules! width {
    ($name:ident, $float:ident, $bits:ident, $vector:literal, $canonical:literal) => {
        mod $name {
            use super::*;

            const SIGN: $bits = 1 << ($bits::BITS - 1);
            const INFINITY: $bits = $float::INFINITY.to_bits();
            const BYTES: usize = size_of::<$bits>();
            /// Quiet and signalling NaNs with payloads, what makes NaNs, and a subnormal number.
            #[rustfmt::skip]
            pub const OPERANDS: [$bits; 12] = [
                $canonical, SIGN | $canonical, $canonical | 0x12345, INFINITY | 1, SIGN | INFINITY | 0x777,
                INFINITY, SIGN | INFINITY, 0, SIGN, 1, $float::to_bits(2.5), $float::to_bits(-1.0),
            ];

            pub fn number(bits: $bits) -> $float {
                $float::from_bits(bits)
            }

            pub fn computed(result: $float) -> $bits {
                if result.is_nan() { $canonical } else { result.to_bits() }
            }

            /// WebAssembly's `min`, or with `is_max` its `max`: NaN wins, and -0 is less than 0.
            fn extreme(a: $bits, b: $bits, is_max: bool) -> $bits {
                match number(a).total_cmp(&number(b)).is_gt() == is_max {
                    _ if number(a).is_nan() || number(b).is_nan() => $canonical,
                    true => a,
                    false => b,
                }
            }

            const SHARED: [Instruction<$bits>; 13] = [
                ("add", 2, |a, b| computed(number(a) + number(b))),
                ("sub", 2, |a, b| computed(number(a) - number(b))),
                ("mul", 2, |a, b| computed(number(a) * number(b))),
                ("div", 2, |a, b| computed(number(a) / number(b))),
                ("min", 2, |a, b| extreme(a, b, false)),
                ("max", 2, |a, b| extreme(a, b, true)),
                ("sqrt", 1, |a, _| computed(number(a).sqrt())),
                ("ceil", 1, |a, _| computed(number(a).ceil())),
                ("floor", 1, |a, _| computed(number(a).floor())),
                ("trunc", 1, |a, _| computed(number(a).trunc())),
                ("nearest", 1, |a, _| computed(number(a).round_ties_even())),
                ("abs", 1, |a, _| a & !SIGN),
                ("neg", 1, |a, _| a ^ SIGN),
            ];
            const SCALAR: [Instruction<$bits>; 1] = [("copysign", 2, |a, b| a & !SIGN | b & SIGN)];
            const VECTOR: [Instruction<$bits>; 2] = [
                ("pmin", 2, |a, b| if number(b) < number(a) { b } else { a }),
                ("pmax", 2, |a, b| if number(a) < number(b) { b } else { a }),
            ];

            /// Each instruction as a scalar and as a vector, with the lanes that it fills.
            fn instructions() -> impl Iterator<Item = (usize, Instruction<$bits>)> {
                let scalars = SHARED.into_iter().chain(SCALAR).map(|it| (1, it));
                scalars.chain(SHARED.into_iter().chain(VECTOR).map(|it| (16 / BYTES, it)))
            }

            /// A module of every instruction, on the two scalars that `operands` computes.
            fn module_on(operands: [String; 2]) -> impl Fn(&[u8]) -> Vec<u8> {
                let splats = operands.each_ref().map(|it| format!("({}.splat {it})", $vector));
                let float = stringify!($float);
                module(&Vec::from_iter(instructions().map(|(lanes, (name, arity, _))| match lanes {
                    1 => (float, format!("({float}.{name} {})", operands[..arity].concat())),
                    _ => ("v128", format!("({}.{name} {})", $vector, splats[..arity].concat())),
                })))
            }

            fn check(advice: &[u8], a: $bits, b: $bits) {
                assert_eq!(advice.len(), 16 * instructions().count());
                for (row, (lanes, (name, _, right))) in advice.chunks(16).zip(instructions()) {
                    let right = right(a, b).to_le_bytes().repeat(lanes);
                    assert_eq!(row[..right.len()], right, "{name} of {a:#x}, {b:#x} in {lanes} lanes");
                }
            }

            #[test]
            fn operands_from_the_glimpse() {
                let load = |place| format!("({}.load (i32.const {place}))", stringify!($float));
                let advise = module_on([0, BYTES].map(load));
                for (a, b) in OPERANDS.iter().flat_map(|&a| OPERANDS.map(|b| (a, b))) {
                    check(&advise([a, b].map($bits::to_le_bytes).as_flattened()), a, b);
                }
            }

            /// The compiler may work these out itself, with the arithmetic of its own CPU.
            #[test]
            fn constant_operands() {
                let constant = |bits| {
                    let (float, width) = (stringify!($float), $bits::BITS);
                    format!("({float}.reinterpret_i{width} (i{width}.const {bits}))")
                };
                for [a, b] in [[0, SIGN], [SIGN | INFINITY; 2], [OPERANDS[4], OPERANDS[2]]] {
                    check(&module_on([a, b].map(constant))(&[]), a, b);
                }
            }
        }
    };
}

width!(single, f32, u32, "f32x4", 0x7fc0_0000);
width!(double, f64, u64, "f64x2", 0x7ff8_0000_0000_0000);

#[test]
fn conversions_between_the_widths() {
    let advise = module(&[
        ("f64", "(f64.promote_f32 (f32.load (i32.const 0)))".into()),
        ("v128", "(f64x2.promote_low_f32x4 (v128.load32_splat (i32.const 0)))".into()),
        ("f32", "(f32.demote_f64 (f64.load (i32.const 4)))".into()),
        ("v128", "(f32x4.demote_f64x2_zero (v128.load64_splat (i32.const 4)))".into()),
    ]);
    for (narrow, wide) in single::OPERANDS.into_iter().zip(double::OPERANDS) {
        let promoted = double::computed(single::number(narrow).into()).to_le_bytes();
        let demoted = single::computed(double::number(wide) as _).to_le_bytes();
        let right = [
            &promoted[..],
            &[0; 8],
            &promoted.repeat(2),
            &demoted,
            &[0; 12],
            &demoted.repeat(2),
            &[0; 8],
        ];
        let glimpse = [&narrow.to_le_bytes()[..], &wide.to_le_bytes()].concat();
        assert_eq!(advise(&glimpse), right.concat(), "{narrow:#x}, {wide:#x}");
    }
}
