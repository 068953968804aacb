//! The modes are judged by what arithmetic gives in them.

use std::hint::black_box;

use super::*;

/// Flush-to-zero, denormals-are-zero, and rounding down, up and towards zero.
#[cfg(target_arch = "x86_64")]
const HOST_MODES: [cpu::Mode; 5] = [0x9f80, 0x1fc0, 0x3f80, 0x5f80, 0x7f80];
/// Flush-to-zero, and rounding up, down and towards zero.
#[cfg(target_arch = "aarch64")]
const HOST_MODES: [cpu::Mode; 4] = [1 << 24, 1 << 22, 2 << 22, 3 << 22];
#[cfg(target_arch = "x86_64")]
const EVERY_TRAP: cpu::Mode = 0;
/// Many CPUs have no traps, and ignore these bits.
#[cfg(target_arch = "aarch64")]
const EVERY_TRAP: cpu::Mode = 0x9f00;

/// What IEEE 754 gives for [`quotients`] by default.
const RIGHT: [u32; 4] = [0x0040_0000, 0x0080_0000, 0x3eaa_aaab, 0xbeaa_aaab];

/// A subnormal result, a subnormal operand, and two results that are rounded away from zero.
fn quotients() -> [u32; 4] {
    [(f32::MIN_POSITIVE, 2.0), (f32::from_bits(0x0040_0000), 0.5), (1.0, 3.0), (-1.0, 3.0)]
        .map(|(above, below)| (black_box(above) / black_box(below)).to_bits())
}

#[test]
fn arithmetic_is_the_default_inside_and_the_hosts_again_afterwards() {
    for mode in HOST_MODES {
        let [before, inside, after] =
            with_mode(mode, || [quotients(), with_default_float_mode(quotients), quotients()]);
        assert_ne!(before, RIGHT, "{mode:#x} changes nothing");
        assert_eq!((inside, after), (RIGHT, before), "{mode:#x}");
    }
}

#[test]
fn a_panic_goes_on_with_the_hosts_mode_restored() {
    for mode in HOST_MODES {
        let (before, outcome, after) = with_mode(mode, || {
            let fail = || with_default_float_mode::<()>(|| panic!("planted"));
            (quotients(), catch_unwind(fail), quotients())
        });
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"planted"));
        assert_eq!(after, before, "{mode:#x}");
    }
}

#[test]
fn no_exception_traps() {
    let faulty = || (quotients(), [0.0_f32, 1.0].map(|above| black_box(above) / black_box(0.0)));
    let (inexact, [invalid, infinite]) = with_mode(EVERY_TRAP, || with_default_float_mode(faulty));
    assert!(inexact == RIGHT && invalid.is_nan() && infinite.is_infinite());
}
