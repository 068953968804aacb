//! What a module must export, and that it imports nothing.

use std::ops::Range;

use wasmparser::ValType::{self, I32, I64};
use wasmparser::types::{EntityType, TypesRef};
use wasmparser::{FuncType, ImportSectionReader};

use crate::error::ModuleError;
use crate::text;

const MAX_IMPORTS_NAMED: usize = 32;

pub const MEMORY: &str = "memory";
pub const RESERVE: Function = Function { name: "reserve", params: &["length"], result: I32 };
pub const RESERVE_DATA: Function = Function { name: "reserve_data", ..RESERVE };
pub const ADVISE: Function = Function { name: "advise", params: &["place", "length"], result: I64 };
pub const TRAP_MESSAGE: Function = Function { name: "trap_message", params: &[], result: I64 };

/// A function that the host calls. Every parameter is an `i32`.
pub struct Function {
    pub name: &'static str,
    params: &'static [&'static str],
    result: ValType,
}

impl Function {
    fn ty(&self) -> FuncType {
        FuncType::new(self.params.iter().map(|_| I32), [self.result])
    }

    fn signature(&self) -> String {
        let params: Vec<_> = self.params.iter().map(|name| format!("{name}: i32")).collect();
        format!("`{}({}) -> {}`", self.name, params.join(", "), self.result)
    }
}

/// The bytes that a result of `advise` or `trap_message` points to.
pub fn unpack(result: u64) -> Range<usize> {
    let (place, length) = ((result >> 32) as usize, result as u32 as usize);
    place..place.saturating_add(length)
}

/// Fails if the section has any import.
pub fn check_imports(section: ImportSectionReader<'_>) -> Result<(), ModuleError> {
    let (mut names, mut count) = (Vec::new(), 0);
    let mut hint = "Define each in the module, or remove the code that uses it";
    for import in section.into_imports() {
        let import = import?;
        count += 1;
        if count <= MAX_IMPORTS_NAMED {
            names.push(format!("`{}.{}`", text::name(import.module), text::name(import.name)));
        }
        if import.module.starts_with("wasi") {
            hint = "There is no WASI, so no files, clock or printing: build for \
                wasm32-unknown-unknown, or with clang's `--target=wasm32 -nostdlib`";
        } else if import.module.contains("wbindgen") || import.name.starts_with("__wb") {
            hint = "There is no JavaScript: turn off the feature that brings in wasm-bindgen, \
                which is often getrandom's, and seed random numbers from the glimpse";
        }
    }
    if count > MAX_IMPORTS_NAMED {
        names.push(format!("and {} more", count - MAX_IMPORTS_NAMED));
    }
    if count == 0 { Ok(()) } else { Err(ModuleError::Imports { names: names.join(", "), hint }) }
}

/// Fails with every export that is missing or has the wrong type.
pub fn check_exports(types: TypesRef<'_>, has_data: bool) -> Result<(), ModuleError> {
    let export = |name| Some(types.core_exports()?.find(|export| export.0 == name)?.1);
    let mut faults = Vec::new();
    if !matches!(export(MEMORY), Some(EntityType::Memory(_))) {
        faults.push(format!("it must export its memory as `{MEMORY}`"));
    }
    for (function, need) in [
        (RESERVE, Some("")),
        (ADVISE, Some("")),
        (RESERVE_DATA, has_data.then_some(", since the advisor has `data`")),
        (TRAP_MESSAGE, None),
    ] {
        let (name, signature) = (function.name, function.signature());
        let found = match export(name) {
            Some(EntityType::Func(id)) if *types[id].unwrap_func() == function.ty() => continue,
            Some(EntityType::Func(id)) => describe(types[id].unwrap_func()),
            Some(_) => "no function".into(),
            None => {
                faults.extend(need.map(|reason| format!("it must export {signature}{reason}")));
                continue;
            }
        };
        faults.push(format!("its export `{name}` is {found}, and must be {signature}"));
    }
    if faults.is_empty() { Ok(()) } else { Err(ModuleError::Exports(faults)) }
}

fn describe(ty: &FuncType) -> String {
    let list =
        |types: &[ValType]| types.iter().map(ValType::to_string).collect::<Vec<_>>().join(", ");
    let arrow = if ty.results().is_empty() { "" } else { " -> " };
    text::line(format_args!("`({}){arrow}{}`", list(ty.params()), list(ty.results())))
}
