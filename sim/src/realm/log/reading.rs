//! The logs of one run, read as one stream: by second, then by subworld, then as written.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::encoding::Encoding;
use super::format::MAX_SECONDS;
use super::writing::logs_in;
use super::{Class, Entry, Event, Format, Header};
use crate::studies::runner::Progress;

/// How much of each file is read at a time, and so the longest line.
const CHUNK_BYTES: usize = 32 << 10;

/// Logs that are known to be of one run and in one format.
#[derive(Debug)]
pub struct Logs {
    /// The header of the merged log.
    pub header: Header,
    pub format: Format,
    /// In the order of their subworlds.
    sources: Vec<Source>,
}

/// How much of a run its logs turned out to hold.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub entries: u64,
    pub last_second: u32,
    /// The subworlds whose log is missing, or ends before the run came to a stop.
    unfinished: u32,
}

impl Extent {
    /// What a reader should be told, if the logs are not whole.
    pub fn warning(self) -> Option<String> {
        let count = self.unfinished;
        (count > 0).then(|| format!("Subworlds whose log is missing or ends early: {count}."))
    }
}

impl Logs {
    /// Opens files, and the subworlds' logs in folders. Of a folder's formats it takes `wanted`,
    /// or else the first that is there.
    pub fn open(paths: &[PathBuf], wanted: Option<Format>) -> Result<Self> {
        let mut opened = Vec::new();
        for path in paths {
            let mut files = vec![path.clone()];
            if path.is_dir() {
                let logs = logs_in(path)?;
                let present =
                    Format::ALL.into_iter().find(|it| logs.iter().any(|log| log.1 == *it));
                let format = wanted.or(present).unwrap_or(Format::Json);
                files = logs.into_iter().filter(|log| log.1 == format).map(|log| log.0).collect();
                let (folder, extension) = (path.display(), format.extension());
                ensure!(!files.is_empty(), "{folder} has no logs named subworld-N.{extension}");
            }
            for file in files {
                opened.push(Source::open(file)?);
            }
        }
        opened.sort_by(|a, b| (a.1.subworld, &a.0.path).cmp(&(b.1.subworld, &b.0.path)));

        let (first, header, format) = opened.first().context("no logs were named")?;
        let (header, format) = (Header { subworld: None, ..header.clone() }, *format);
        ensure!(
            wanted.is_none_or(|it| it == format),
            "{} is in the format `{}`",
            first.path.display(),
            format.name()
        );
        for pair in opened.windows(2) {
            let ((one, before, _), (other, after, its_format)) = (&pair[0], &pair[1]);
            let both = || format!("{} and {}", one.path.display(), other.path.display());
            ensure!(after.run == header.run, "{} are of different runs", both());
            ensure!(*its_format == format, "{} are in different formats", both());
            let is_distinct = before.subworld.is_some() && before.subworld != after.subworld;
            ensure!(is_distinct, "{} hold the same subworld", both());
        }
        Ok(Self { header, format, sources: opened.into_iter().map(|it| it.0).collect() })
    }

    /// Whether the run logged this class.
    pub fn has(&self, class: Class) -> bool {
        self.header.classes.iter().any(|name| name.eq_ignore_ascii_case(class.name()))
    }

    /// The files.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().map(|source| &source.path)
    }

    /// A bar for [`read`](Self::read) to move.
    pub fn progress(&self, name: &str) -> Progress {
        let bytes: u64 = self.paths().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        Progress::new(name, (bytes >> 20) as usize, "MiB")
    }

    /// Shows `visit` every entry with its line. Memory does not grow with the length of the logs.
    pub fn read(
        mut self,
        progress: Option<&Progress>,
        mut visit: impl FnMut(&Entry, &str) -> Result<()>,
    ) -> Result<Extent> {
        let mut extent = Extent { unfinished: self.header.subworlds, ..Extent::default() };
        let mut queue = BinaryHeap::from_iter((0..self.sources.len()).map(|it| Reverse((0, it))));
        let mut unshown_bytes = 0;
        while let Some(Reverse((second, index))) = queue.pop() {
            let source = &mut self.sources[index];
            while source.fill()? {
                let (line, is_whole) = source.line()?;
                let entry = match self.format.read(line) {
                    Ok(entry) if is_whole || matches!(entry.event, Event::Stop | Event::Abort) => {
                        entry
                    }
                    // A process that is killed may leave half a line.
                    _ if !is_whole => break,
                    fault => fault.with_context(|| source.place())?,
                };
                ensure!(entry.second >= second, "{}: time runs backwards", source.place());
                ensure!(entry.second <= MAX_SECONDS, "{}: no run is so long", source.place());
                if entry.second > second {
                    queue.push(Reverse((entry.second, index)));
                    break;
                }
                visit(&entry, line)?;
                (extent.entries, extent.last_second) = (extent.entries + 1, second);
                extent.unfinished =
                    extent.unfinished.saturating_sub((entry.event == Event::Stop).into());
                unshown_bytes += source.pass();
                if let Some(progress) = progress.filter(|_| unshown_bytes >= 1 << 20) {
                    unshown_bytes -= 1 << 20;
                    progress.advance();
                }
            }
        }
        Ok(extent)
    }
}

/// One file, which is open only while a chunk is read from it.
#[derive(Debug)]
struct Source {
    path: PathBuf,
    encoding: Encoding,
    /// As UTF-8.
    chunk: Vec<u8>,
    /// Where in the file the chunk ends.
    offset: u64,
    /// Where in the chunk the present line starts, and its length with its end.
    start: usize,
    length: usize,
    line_number: u64,
}

impl Source {
    fn open(path: PathBuf) -> Result<(Self, Header, Format)> {
        let mut source = Self {
            path,
            encoding: Encoding::default(),
            chunk: Vec::new(),
            offset: 0,
            start: 0,
            length: 0,
            line_number: 1,
        };
        ensure!(source.fill()?, "{} is empty", source.path.display());
        let line = source.line()?.0.trim_start_matches('\u{feff}').trim();
        let (header, format) = Header::read(line).with_context(|| source.place())?;
        source.pass();
        Ok((source, header, format))
    }

    fn place(&self) -> String {
        format!("{}: line {}", self.path.display(), self.line_number)
    }

    /// Finds the next line that is not blank, if there is one.
    fn fill(&mut self) -> Result<bool> {
        loop {
            self.length = self.measure_line()?;
            let is_blank = self.bytes().iter().all(|&byte| byte.is_ascii_whitespace());
            if self.length == 0 || !is_blank {
                return Ok(!is_blank);
            }
            self.pass();
        }
    }

    /// Reads on to the end of the present line or of the file, and returns the line's length.
    fn measure_line(&mut self) -> Result<usize> {
        loop {
            let rest = &self.chunk[self.start..];
            if let Some(at) = memchr::memchr(b'\n', rest) {
                return Ok(at + 1);
            }
            ensure!(rest.len() < CHUNK_BYTES, "{}: it is too long", self.place());
            if !self.refill().with_context(|| format!("cannot read {}", self.path.display()))? {
                return Ok(self.chunk.len());
            }
        }
    }

    /// Drops the lines that are passed, and tells whether the file had more.
    fn refill(&mut self) -> std::io::Result<bool> {
        self.chunk.drain(..std::mem::take(&mut self.start));
        let kept = self.chunk.len();
        let room = (CHUNK_BYTES - kept).max(Encoding::MAX_CHAR_BYTES);
        self.chunk.reserve_exact(room);
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        file.take(room as u64).read_to_end(&mut self.chunk)?;
        if self.offset == 0 {
            self.encoding = Encoding::of(&self.chunk);
        }
        let used = self.encoding.decode(&mut self.chunk, kept);
        self.offset += used as u64;
        Ok(used > 0)
    }

    fn bytes(&self) -> &[u8] {
        &self.chunk[self.start..][..self.length]
    }

    /// The present line, and whether it has its end.
    fn line(&self) -> Result<(&str, bool)> {
        let text = str::from_utf8(self.bytes()).ok();
        let text = text.with_context(|| format!("{}: it is not UTF-8 text", self.place()))?;
        Ok((text.trim_ascii(), text.ends_with('\n')))
    }

    /// Leaves the present line behind, and returns about how much of the file it took.
    fn pass(&mut self) -> usize {
        (self.start, self.line_number) = (self.start + self.length, self.line_number + 1);
        self.length * self.encoding.unit_bytes()
    }
}
