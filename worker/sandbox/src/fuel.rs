//! What each instruction costs, so that a job's fuel tracks its time.

use wasmtime::OperatorCost;

/// Wasmtime counts in whole units. At this scale one of them is a byte of a bulk copy.
pub const PER_NANOSECOND: u64 = 32;
/// For each byte by which the memory grows: the system maps, clears and later frees it.
pub const PER_NEW_BYTE: u64 = 14;
/// For each byte that the host copies into the memory.
pub const PER_COPIED_BYTE: u64 = 4;
/// For making an instance and dropping it.
pub const PER_INSTANCE: u64 = 30_000 * PER_NANOSECOND;

/// A branch that is mispredicted or a load that misses the cache costs no more than any other, so
/// these are set for code that is rarely held up to get about as long as its fuel says.
pub fn costs() -> OperatorCost {
    let mut costs = OperatorCost::new();
    macro_rules! set_each {
        ($(@$proposal:ident $op:ident $({ $($argument:tt)* })? => $visit:ident $arity:tt)*) => {
            $(costs.$op = cost(&stringify!($visit)["visit_".len()..]);)*
        };
    }
    wasmparser::for_each_operator!(set_each);
    costs
}

/// The cost of an instruction, by its name in the text format with `_` for the dot.
fn cost(name: &str) -> u8 {
    let (family, operation) = name.split_once('_').unwrap_or((name, ""));
    let is_float = family.starts_with("f32") || family.starts_with("f64");
    let is_vector = family.contains('x') || family == "v128";
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| operation.starts_with(prefix));
    match name {
        "nop" | "drop" | "block" | "end" | "else" | "unreachable" | "local_get" => 0,
        "local_set" | "local_tee" | "return" => 2,
        "loop" | "if" | "br_if" => 12,
        "br" => 32,
        "br_table" => 64,
        "call" | "return_call" => 80,
        "call_indirect" | "return_call_indirect" => 128,
        "memory_copy" | "memory_fill" | "memory_init" => 160,
        // These call into the runtime.
        "memory_grow" | "table_grow" | "table_init" | "table_copy" | "table_fill" | "elem_drop"
        | "ref_func" => u8::MAX,
        "table_get" | "table_set" => 32,
        _ if is(&["const", "wrap", "reinterpret"]) => 0,
        _ if is(&["load", "store"]) => 8,
        _ if is(&["div", "rem", "sqrt"]) && family.contains("64") => 56,
        _ if is(&["div", "rem", "sqrt"]) => 40,
        _ if is_float && is(&["min", "max", "ceil", "floor", "trunc", "nearest"]) => 24,
        _ if is(&["trunc", "convert", "promote", "demote"]) => 16,
        _ if is_float || is_vector || is(&["mul"]) => 6,
        _ => 4,
    }
}
