//! Structs that the server reports to games and operators, each declared once.

/// Declares a struct that the server reports. Its JSON and its schema follow from its fields.
///
/// The struct is `#[non_exhaustive]`, so our other crates could overlook a new field. The name after
/// `with` is a second, exhaustive struct with the same fields. Code that is written by hand (C,
/// metrics, recordings) destructures that one, and fails to compile until it handles every field.
///
/// The fields after a `..` are private, and are not reported.
#[macro_export]
macro_rules! reported {
    (
        $(#[$meta:meta])*
        pub struct $name:ident with $fields:ident {
            $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)*
            $(.. $($(#[$private_meta:meta])* $vis:vis $private:ident: $private_type:ty,)*)?
        }
    ) => {
        #[derive(serde::Serialize, schemars::JsonSchema)]
        $(#[$meta])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
            $($($(#[$private_meta])* #[serde(skip)] $vis $private: $private_type,)*)?
        }

        #[doc = concat!("The public fields of [`", stringify!($name), "`], to match exhaustively.")]
        #[derive(Debug)]
        #[allow(missing_docs)]
        pub struct $fields {
            $(pub $field: $type,)*
        }

        impl $fields {
            /// Moves the public fields out of `whole`.
            #[inline]
            pub fn of(whole: $name) -> Self {
                Self { $($field: whole.$field,)* }
            }
        }
    };
}
