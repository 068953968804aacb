//! One pass over a module, which finds all that can be wrong with it before it is compiled.

use npcgrid_protocol::module::{Limits, MAX_CODE_BYTES, MAX_DATA_BYTES};
use wasmparser::types::{Types, TypesRef};
use wasmparser::{Parser, Payload, ValidPayload, Validator};
use wasmtime::OptLevel;

use crate::complexity::{Budget, Footprint};
use crate::engine::FEATURES;
use crate::error::ModuleError;
use crate::{abi, limiter};

/// What is learnt of a module that may be compiled.
pub struct Valid {
    pub types: Types,
    pub opt_level: OptLevel,
    pub footprint: Footprint,
}

pub fn validate(code: &[u8], data_bytes: usize, limits: &Limits) -> Result<Valid, ModuleError> {
    ModuleError::at_most(MAX_CODE_BYTES as u64, "bytes", code.len() as u64)?;
    ModuleError::at_most(MAX_DATA_BYTES as u64, "bytes of data", data_bytes as u64)?;
    check_format(code).map_err(ModuleError::NotWasm)?;

    let (mut validator, mut budget) = (Validator::new_with_features(FEATURES), Budget::new(code));
    for payload in Parser::new(0).parse_all(code) {
        let payload = payload?;
        if let Payload::ImportSection(section) = &payload {
            abi::check_imports(section.clone())?;
        }
        match validator.payload(&payload)? {
            ValidPayload::Func(function, body) => budget.validate_function(function, &body)?,
            ValidPayload::End(types) => {
                abi::check_exports(types.as_ref(), data_bytes > 0)?;
                check_sizes(types.as_ref(), data_bytes as u64, limits)?;
                let (opt_level, footprint) = (budget.opt_level(), budget.footprint());
                return Ok(Valid { types, opt_level, footprint });
            }
            _ => {
                validator
                    .types(0)
                    .map_or(Ok(()), |types| budget.charge_section(&payload, types))?;
            }
        }
    }
    Err(ModuleError::Invalid("it has no end".into()))
}

/// Fails with what the file seems to be instead.
fn check_format(code: &[u8]) -> Result<(), &'static str> {
    let text = code.strip_prefix("\u{feff}".as_bytes()).unwrap_or(code).trim_ascii_start();
    Err(match code {
        [] => "the file is empty",
        [0, b'a', b's', b'm', _, _, 1, 0, ..] => {
            "it is a component. Build a core module, as wasm32-unknown-unknown does"
        }
        [0, b'a', b's', b'm', ..] => return Ok(()),
        [0x7f, b'E', b'L', b'F', ..] => "it is native code (ELF). Build it for wasm32",
        [0xcf, 0xfa, 0xed, 0xfe, ..] => "it is native code (Mach-O). Build it for wasm32",
        [b'M', b'Z', ..] => "it is native code (Windows). Build it for wasm32",
        _ if code.starts_with(b"!<arch>") => "it is a static library. Link it, as a cdylib in Rust",
        _ if text.starts_with(b"(") || text.starts_with(b";;") => {
            "it is WebAssembly text (WAT). Convert it with wat2wasm"
        }
        _ => "it does not start with the bytes `\\0asm`",
    })
}

/// Fails if no job could even start within its limits.
fn check_sizes(types: TypesRef<'_>, data_bytes: u64, limits: &Limits) -> Result<(), ModuleError> {
    let memory = types.memory_at(0);
    let (bytes, limit) = (memory.initial * limiter::PAGE_BYTES, limits.memory_bytes);
    if bytes > limit.into() {
        return Err(ModuleError::InitialMemory { bytes, limit });
    }
    let own_limit = memory.maximum.map_or(u64::MAX, |pages| pages * limiter::PAGE_BYTES);
    let limit = own_limit.min(limit.into());
    if data_bytes > limit {
        return Err(ModuleError::DataOverMemory { bytes: data_bytes, limit });
    }
    let elements = (0..types.table_count()).map(|index| types.table_at(index).initial).sum();
    ModuleError::at_most(limiter::MAX_TABLES as u64, "tables", types.table_count().into())?;
    ModuleError::at_most(limiter::MAX_TABLE_ELEMENTS as u64, "table elements", elements)
}
