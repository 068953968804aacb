//! `[advisors]`: a game's own advisors, read from their files and compiled.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use npcgrid_engine::rules::Fault;
use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{
    Limits, MAX_CODE_BYTES, MAX_DATA_BYTES, MAX_MODULES, MAX_NAME_BYTES, Manifest, Module, Program,
};
use serde::Deserialize;
use toml::Spanned;

use super::SettingsError;
use super::files::{Files, read_blob};

const USUAL_QUEUE: u32 = 1024;
const MAX_QUEUE: u32 = 1 << 16;
/// The least memory that a module can have.
const PAGE_BYTES: u32 = 1 << 16;
/// One second of `fuel`, in the units of a job's work.
const WORK_PER_SECOND: f64 = 1e9;

/// One `[advisors.NAME]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AdvisorTable {
    module: Spanned<String>,
    data: Option<Spanned<String>>,
    deadline: Option<Spanned<f64>>,
    fuel: Option<Spanned<f64>>,
    memory: Option<Spanned<i64>>,
    max_glimpse: Option<Spanned<i64>>,
    max_advice: Option<Spanned<i64>>,
    queue: Option<Spanned<i64>>,
}

/// Makes modules of the tables, and keeps the files that went into them.
pub(super) struct Loader<'a> {
    pub(super) files: Files<'a>,
    pub(super) usual_deadline: Duration,
    /// By their paths as the settings write them.
    pub(super) blobs: BTreeMap<String, Blob>,
}

impl Loader<'_> {
    /// The modules, in the order of their names.
    pub(super) fn load_all(
        &mut self,
        tables: &BTreeMap<Spanned<String>, AdvisorTable>,
    ) -> Result<Vec<Arc<Module>>, Fault> {
        let mut tables = Vec::from_iter(tables);
        tables.sort_by_key(|(name, _)| name.span().start);
        if let Some((name, _)) = tables.get(MAX_MODULES) {
            return Err(fault(name, format!("there may be at most {MAX_MODULES} advisors")));
        }
        let modules = tables.into_iter().map(|(name, table)| self.load(name, table).map(Arc::new));
        let mut modules = modules.collect::<Result<Vec<_>, _>>()?;
        modules.sort_by_cached_key(|module| module.manifest.name.to_ascii_lowercase());
        Ok(modules)
    }

    fn load(&mut self, key: &Spanned<String>, table: &AdvisorTable) -> Result<Module, Fault> {
        let name = key.get_ref();
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) || name.contains(char::is_control) {
            let rule = format!("1 to {MAX_NAME_BYTES} bytes, and no control character");
            return Err(fault(key, format!("an advisor's name must have {rule}")));
        }
        let deadline = within("deadline", &table.deadline, 0.05..=60.0, "seconds")?;
        let deadline = deadline.map_or(self.usual_deadline, Duration::from_secs_f64);
        let queue = count("queue", &table.queue, 1..=MAX_QUEUE, "jobs")?;
        let max_open_jobs = queue.unwrap_or(USUAL_QUEUE) as usize;
        let limits = table.limits()?;

        let code = self.read("module", &table.module, MAX_CODE_BYTES)?;
        let data = table.data.as_ref().map(|path| self.read("data", path, MAX_DATA_BYTES));
        let data = data.transpose()?.unwrap_or_else(|| Blob::new(&[]));
        let manifest = Manifest::new(name, &code, &data, limits);
        let program = compile(&manifest, &code, &data).map_err(|cause| {
            let path = self.files.path(table.module.get_ref());
            fault(&table.module, format!("the module {path:?} cannot be used: {cause}"))
        })?;
        Ok(Module { id: manifest.id(), manifest, code, data, deadline, max_open_jobs, program })
    }

    /// Reads a file once, however many advisors name it.
    fn read(&mut self, key: &str, path: &Spanned<String>, most: usize) -> Result<Blob, Fault> {
        let written = path.get_ref();
        if let Some(blob) = self.blobs.get(written).filter(|blob| blob.bytes().len() <= most) {
            return Ok(blob.clone());
        }
        let blob = self.files.blob(written, most).map_err(|error| {
            fault(path, format!("cannot read the {key} {:?}: {error}", self.files.path(written)))
        })?;
        self.blobs.insert(written.clone(), blob.clone());
        Ok(blob)
    }
}

impl AdvisorTable {
    fn limits(&self) -> Result<Limits, Fault> {
        let (usual, most) = (Limits::default(), Limits::MAX);
        let most_fuel = most.work as f64 / WORK_PER_SECOND;
        let fuel = within("fuel", &self.fuel, 0.001..=most_fuel, "seconds")?;
        let memory = count("memory", &self.memory, PAGE_BYTES..=most.memory_bytes, "bytes")?;
        let glimpse = count("max_glimpse", &self.max_glimpse, 1..=most.glimpse_bytes, "bytes")?;
        let advice = count("max_advice", &self.max_advice, 1..=most.advice_bytes, "bytes")?;
        Ok(Limits {
            work: fuel.map_or(usual.work, |seconds| (seconds * WORK_PER_SECOND).round() as u64),
            memory_bytes: memory.unwrap_or(usual.memory_bytes),
            glimpse_bytes: glimpse.unwrap_or(usual.glimpse_bytes),
            advice_bytes: advice.unwrap_or(usual.advice_bytes),
        })
    }
}

/// Reads and compiles the module at `path` alone, as an advisor with this data and these limits.
pub fn load_module(
    path: &Path,
    data: &Blob,
    limits: Limits,
) -> Result<(Manifest, Arc<dyn Program>), SettingsError> {
    let refusal = |message| SettingsError::new(message).in_file(path);
    let code = read_blob(path, MAX_CODE_BYTES);
    let code = code.map_err(|error| refusal(format!("cannot read the file: {error}")))?;
    let manifest = Manifest::new("", &code, data, limits);
    let program = compile(&manifest, &code, data).map_err(refusal)?;
    Ok((manifest, program))
}

#[cfg(feature = "wasm")]
fn compile(manifest: &Manifest, code: &Blob, data: &Blob) -> Result<Arc<dyn Program>, String> {
    npcgrid_sandbox::compile(manifest, code, data).map_err(|error| error.to_string())
}

#[cfg(not(feature = "wasm"))]
fn compile(_: &Manifest, _: &Blob, _: &Blob) -> Result<Arc<dyn Program>, String> {
    Err("npcgrid was built without the Cargo feature `wasm`".into())
}

fn count(
    key: &str,
    value: &Option<Spanned<i64>>,
    range: RangeInclusive<u32>,
    unit: &str,
) -> Result<Option<u32>, Fault> {
    let range = i64::from(*range.start())..=i64::from(*range.end());
    Ok(within(key, value, range, unit)?.map(|count| count as u32))
}

fn within<T: Copy + PartialOrd + Display>(
    key: &str,
    value: &Option<Spanned<T>>,
    range: RangeInclusive<T>,
    unit: &str,
) -> Result<Option<T>, Fault> {
    let Some(value) = value else { return Ok(None) };
    let (written, least, most) = (*value.get_ref(), range.start(), range.end());
    if range.contains(&written) {
        return Ok(Some(written));
    }
    Err(fault(value, format!("`{key}` must be from {least} to {most} {unit}, not {written}")))
}

fn fault<T>(value: &Spanned<T>, message: String) -> Fault {
    Fault { span: value.span(), message }
}
