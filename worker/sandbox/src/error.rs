//! Why a module is refused, in the words that its author needs.

use wasmparser::WasmFeatures;

use crate::text;

/// What is wrong with a module. Its text is one printable line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    /// The file is something else.
    #[error("it is not a WebAssembly module: {0}")]
    NotWasm(&'static str),
    /// It is damaged, or breaks the rules of WebAssembly.
    #[error("it is not valid WebAssembly: {0}")]
    Invalid(String),
    /// It uses a part of WebAssembly that the sandbox leaves out.
    #[error("it uses {feature}, which a module may not: {place}")]
    Feature {
        /// The feature's usual name.
        feature: String,
        /// What uses it, and where.
        place: String,
    },
    /// It has imports.
    #[error("a module may import nothing, and it imports {names}. {hint}")]
    Imports {
        /// The first of them, and how many more there are.
        names: String,
        /// How to be rid of them.
        hint: &'static str,
    },
    /// Exports are missing, or have the wrong types. There is a clause for each.
    #[error("{}", .0.join("; "))]
    Exports(Vec<String>),
    /// It starts with more memory than its advisor allows.
    #[error("its memory starts at {bytes} bytes, and the advisor's `memory` allows {limit}")]
    InitialMemory {
        /// The initial size.
        bytes: u64,
        /// The advisor's limit.
        limit: u32,
    },
    /// Its advisor's data could never be copied in.
    #[error("its data has {bytes} bytes, and its memory can only grow to {limit}")]
    DataOverMemory {
        /// The data's size.
        bytes: u64,
        /// The lower of the advisor's limit and the module's own.
        limit: u64,
    },
    /// It has too much of something.
    #[error("it is too large: it has {count} {what}, and the most is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        count: u64,
        /// How many there may be.
        limit: u64,
    },
    /// Compiling it would take too much time or memory.
    #[error("it is too costly to compile: {0}")]
    TooCostly(String),
    /// This machine could not compile it, as when it lacks the memory or the CPU features.
    #[error("it could not be compiled: {0}")]
    Compiler(String),
}

impl ModuleError {
    /// Fails if there are more than `limit` of `what`.
    pub(crate) fn at_most(limit: u64, what: &'static str, count: u64) -> Result<(), Self> {
        if count > limit { Err(Self::TooLarge { what, count, limit }) } else { Ok(()) }
    }
}

impl From<wasmparser::Error> for ModuleError {
    fn from(error: wasmparser::Error) -> Self {
        let place = text::line(&error);
        let Some(feature) = error.missing_wasm_feature() else { return Self::Invalid(place) };
        let feature = match feature {
            WasmFeatures::THREADS => "threads or atomics".into(),
            WasmFeatures::RELAXED_SIMD => "relaxed SIMD".into(),
            WasmFeatures::MEMORY64 => "64-bit memory".into(),
            WasmFeatures::MULTI_MEMORY => "several memories".into(),
            WasmFeatures::GC | WasmFeatures::GC_TYPES => "garbage-collected references".into(),
            other => {
                other.iter_names().map(|(name, _)| name.to_lowercase().replace('_', " ")).collect()
            }
        };
        Self::Feature { feature, place }
    }
}
