//! Turns declarations into code that compiles only while they are true.

/// Each type before the colon has all the traits after it.
macro_rules! traits {
    ($($type:ty),+ : $($bounds:tt)+) => {
        const _: fn() = || {
            fn has<T: $($bounds)+>() {}
            $(has::<$type>();)+
        };
    };
}

/// The struct has these public fields, and perhaps more.
macro_rules! fields {
    ($name:ident { $($field:ident: $type:ty),+ $(,)? }) => {
        const _: fn($name) = |$name { $($field,)+ .. }| {
            $(let _: $type = $field;)+
        };
    };
}

/// The enum has these variants, and perhaps more. Those with named fields may have more fields.
macro_rules! variants {
    ($name:ident {
        $($variant:ident $(($($item:ty),+))? $({ $($field:ident: $type:ty),+ })?),+ $(,)?
    }) => {
        $(variants!(@one $name $variant $(($($item),+))? $({ $($field: $type),+ })?);)+
    };
    (@one $name:ident $variant:ident) => {
        const _: fn() -> $name = || $name::$variant;
    };
    (@one $name:ident $variant:ident ($($item:ty),+)) => {
        const _: fn($($item),+) -> $name = $name::$variant;
    };
    (@one $name:ident $variant:ident { $($field:ident: $type:ty),+ }) => {
        const _: fn($name) = |value| {
            if let $name::$variant { $($field,)+ .. } = value {
                $(let _: $type = $field;)+
            }
        };
    };
}

/// The type has these functions, and perhaps more. A wrapper declares each, and passes its call on.
macro_rules! functions {
    ($type:ident { $(fn $name:ident $parameters:tt $(-> $output:ty)?;)+ }) => {
        #[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        const _: () = {
            struct Wrapper($type);
            impl Wrapper {
                $(functions!(@one $type $name $parameters $($output)?);)+
            }
        };
    };
    (@one $type:ident $name:ident (&self $(, $given:ident: $as:ty)*) $($output:ty)?) => {
        fn $name(&self $(, $given: $as)*) $(-> $output)? {
            self.0.$name($($given),*)
        }
    };
    (@one $type:ident $name:ident (&mut self $(, $given:ident: $as:ty)*) $($output:ty)?) => {
        fn $name(&mut self $(, $given: $as)*) $(-> $output)? {
            self.0.$name($($given),*)
        }
    };
    (@one $type:ident $name:ident (self $(, $given:ident: $as:ty)*) $($output:ty)?) => {
        fn $name(self $(, $given: $as)*) $(-> $output)? {
            self.0.$name($($given),*)
        }
    };
    (@one $type:ident $name:ident ($($given:ident: $as:ty),*) $($output:ty)?) => {
        fn $name($($given: $as),*) $(-> $output)? {
            $type::$name($($given),*)
        }
    };
}
