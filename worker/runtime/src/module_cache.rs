//! The modules that a worker holds, which outlast its connections so that each is sent once.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{MAX_MODULES, Manifest, ModuleId, Part, Program};

/// The version before the newest is kept too, since its jobs may still be on their way.
const VERSIONS_KEPT: usize = 2;
const MAX_COUNT: usize = VERSIONS_KEPT * MAX_MODULES;

/// A program, and about how much memory its machine code takes.
pub type Compiled = (Arc<dyn Program>, u64);

/// A module that is ready to run.
#[derive(Debug)]
pub struct Installed {
    id: ModuleId,
    manifest: Manifest,
    code: Blob,
    data: Blob,
    program: Arc<dyn Program>,
    compiled_bytes: u64,
}

/// The latest modules, oldest first.
#[derive(Debug, Default)]
pub struct ModuleCache {
    modules: VecDeque<Installed>,
    /// The most that the volunteer allows for one job, for compiling, or for all that is held here.
    max_memory: u64,
}

impl ModuleCache {
    /// An empty cache, which takes no module whose jobs may use over `max_memory` bytes.
    pub fn new(max_memory: u64) -> Self {
        Self { modules: VecDeque::new(), max_memory }
    }

    pub(crate) fn allows(&self, manifest: &Manifest) -> bool {
        u64::from(manifest.limits.memory_bytes) <= self.max_memory
    }

    /// The program of a module, and the longest glimpse that it takes.
    pub(crate) fn get(&self, id: ModuleId) -> Option<(Arc<dyn Program>, usize)> {
        let Installed { program, manifest, .. } = self.modules.iter().find(|it| it.id == id)?;
        Some((Arc::clone(program), manifest.limits.glimpse_bytes as usize))
    }

    /// Notes that the server has a module again, and says whether it is here.
    pub(crate) fn refresh(&mut self, id: ModuleId) -> bool {
        let place = self.modules.iter().position(|it| it.id == id);
        let module = place.and_then(|place| self.modules.remove(place));
        self.modules.extend(module);
        place.is_some()
    }

    pub(crate) fn insert(&mut self, module: Installed) {
        let is_same = |it: &Installed| it.manifest.name == module.manifest.name;
        if self.modules.iter().filter(|it| is_same(it)).count() >= VERSIONS_KEPT {
            self.modules.iter().position(is_same).and_then(|oldest| self.modules.remove(oldest));
        }
        self.modules.push_back(module);
        while self.modules.len() > MAX_COUNT
            || (self.modules.len() > 1 && self.bytes() > self.max_memory)
        {
            self.modules.pop_front();
        }
    }

    /// Code and data that several modules share are held, and counted, once.
    fn bytes(&self) -> u64 {
        let parts = self.modules.iter().flat_map(|it| [it.manifest.code, it.manifest.data]);
        let parts = BTreeMap::from_iter(parts.map(|part| (part.hash, u64::from(part.bytes))));
        parts.into_values().chain(self.modules.iter().map(|it| it.compiled_bytes)).sum()
    }

    /// The name and the version of the newest of each advisor, in the order of their names.
    pub(crate) fn labels(&self) -> Vec<String> {
        let label = |it: &Installed| {
            // The server chose the name, and it may be shown on a terminal.
            (it.manifest.name.escape_debug().to_string(), it.id.0)
        };
        let newest: BTreeMap<_, _> = self.modules.iter().map(label).collect();
        newest.into_iter().map(|(name, version)| format!("{name} {version}")).collect()
    }

    /// Makes room for those parts of a module that no module here has already.
    pub(crate) fn start_download(&self, manifest: Manifest) -> Download {
        let held = |part: Part| {
            let mut blobs = self.modules.iter().flat_map(|it| [&it.code, &it.data]);
            blobs.find(|blob| Part::of(blob) == part).cloned()
        };
        let (code, data) = (held(manifest.code), held(manifest.data));
        let (code_end, data_bytes) = (manifest.code.bytes, manifest.data.bytes);
        let start = if code.is_some() { code_end } else { 0 };
        let end = if data.is_some() { code_end } else { code_end + data_bytes };
        let bytes = vec![0; (end - start) as usize];
        Download {
            id: manifest.id(),
            max_memory: self.max_memory,
            manifest,
            code,
            data,
            start,
            bytes,
        }
    }
}

/// A module on its way to a worker.
#[derive(Debug, PartialEq)]
pub struct Download {
    pub(crate) id: ModuleId,
    /// What compiling it may take.
    pub(crate) max_memory: u64,
    manifest: Manifest,
    /// The parts that the worker had already.
    code: Option<Blob>,
    data: Option<Blob>,
    /// Where the others begin, in the code followed by the data.
    start: u32,
    bytes: Vec<u8>,
}

impl Download {
    /// The name that the server gave it.
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub(crate) fn wanted(&self) -> Range<u32> {
        self.start..self.start + self.bytes.len() as u32
    }

    /// Stores a piece, unless it is outside what is wanted.
    pub(crate) fn store(&mut self, offset: u32, piece: &[u8]) -> Option<()> {
        let rest = self.bytes.get_mut(offset.checked_sub(self.start)? as usize..)?;
        rest.get_mut(..piece.len()).map(|place| place.copy_from_slice(piece))
    }

    /// Checks the bytes against their hashes, and has them compiled. That may take seconds.
    pub fn install(
        self,
        compile: impl FnOnce(&Manifest, &Blob, &Blob) -> Result<Compiled, String>,
    ) -> Result<Installed, String> {
        let Self { id, manifest, code, data, start, bytes, .. } = self;
        let (new_code, new_data) = bytes.split_at((manifest.code.bytes - start) as usize);
        let code = code.unwrap_or_else(|| Blob::new(new_code));
        let data = data.unwrap_or_else(|| Blob::new(new_data));
        drop(bytes);
        if [Part::of(&code), Part::of(&data)] != [manifest.code, manifest.data] {
            return Err("its bytes do not match their hash".into());
        }
        let (program, compiled_bytes) = compile(&manifest, &code, &data)?;
        Ok(Installed { id, manifest, code, data, program, compiled_bytes })
    }
}
