//! Enums whose variants are words in a file or a table.

/// Defines an enum with a list of `ALL` its variants, and the `name` of each.
macro_rules! words {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        $visibility enum $name {
            $($(#[$doc])* #[doc = concat!("\n\nSpelt `", $word, "`.")] $variant,)+
        }

        impl $name {
            /// Every one, in order.
            pub const ALL: [Self; [$($word),+].len()] = [$(Self::$variant),+];

            /// As files and tables spell it.
            pub fn name(self) -> &'static str {
                [$($word),+][self as usize]
            }
        }
    };
}
