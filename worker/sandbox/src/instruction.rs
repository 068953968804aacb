//! What wasmparser's table of instructions says of each.

use wasmparser::Operator;

macro_rules! define_lookups {
    ($(@$proposal:ident $op:ident $({ $($argument:tt)* })? => $visit:ident (arity $($arity:tt)*))*) => {
        /// Its name in the text format, with `_` for the dot.
        pub fn name(operator: &Operator<'_>) -> &'static str {
            match operator {
                $(Operator::$op { .. } => &stringify!($visit)["visit_".len()..],)*
                _ => "",
            }
        }

        /// How many values it pops and pushes. Calls, branches and blocks have no fixed numbers.
        pub fn arity(operator: &Operator<'_>) -> Option<(usize, usize)> {
            match operator {
                $(Operator::$op { .. } => define_lookups!($($arity)*),)*
                _ => None,
            }
        }
    };
    ($pops:literal -> $pushes:literal) => { Some(($pops, $pushes)) };
    (custom) => { None };
}

wasmparser::for_each_operator!(define_lookups);
