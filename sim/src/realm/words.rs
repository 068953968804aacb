//! Enums whose variants are words in a file.

/// Defines an enum with a list of `ALL` its variants, and the `name` of each.
macro_rules! words {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$doc])* $variant,)+
        }

        impl $name {
            /// Every one, in order.
            pub const ALL: [Self; [$($word),+].len()] = [$(Self::$variant),+];

            /// As files spell it.
            pub fn name(self) -> &'static str {
                [$($word),+][self as usize]
            }
        }
    };
}
