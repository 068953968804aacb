//! The logs of one run, read as one stream: by second, then by subworld, then as written.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytes;
use strum::VariantArray;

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
                    Format::VARIANTS.iter().copied().find(|it| logs.iter().any(|log| log.1 == *it));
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
            "{} is in the format `{format}`",
            first.path.display()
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
        self.header.classes.iter().any(|name| name.eq_ignore_ascii_case(class.into_str()))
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
                unshown_bytes += source.line.len();
                source.line.clear();
                if let Some(progress) = progress.filter(|_| unshown_bytes >= 1 << 20) {
                    unshown_bytes -= 1 << 20;
                    progress.advance();
                }
            }
        }
        Ok(extent)
    }
}

/// A file that is open only during each read, since a realm may have more subworlds than a process
/// may have open files.
#[derive(Debug)]
struct ClosedFile {
    path: PathBuf,
    offset: u64,
}

impl Read for ClosedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        file.read(buffer).inspect(|&count| self.offset += count as u64)
    }
}

/// One log, a line at a time.
#[derive(Debug)]
struct Source {
    path: PathBuf,
    reader: BufReader<DecodeReaderBytes<ClosedFile, Vec<u8>>>,
    /// The current line, with its end. It is empty once it has been passed.
    line: Vec<u8>,
    line_number: u64,
}

impl Source {
    fn open(path: PathBuf) -> Result<(Self, Header, Format)> {
        let file = DecodeReaderBytes::new(ClosedFile { path: path.clone(), offset: 0 });
        let reader = BufReader::with_capacity(CHUNK_BYTES, file);
        let mut source = Self { path, reader, line: Vec::new(), line_number: 0 };
        ensure!(source.fill()?, "{} is empty", source.path.display());
        let (header, format) = Header::read(source.line()?.0).with_context(|| source.place())?;
        source.line.clear();
        Ok((source, header, format))
    }

    fn place(&self) -> String {
        format!("{}: line {}", self.path.display(), self.line_number)
    }

    /// Reads on until the current line is not blank, and returns whether there is such a line.
    fn fill(&mut self) -> Result<bool> {
        while self.line.iter().all(u8::is_ascii_whitespace) {
            self.line.clear();
            self.line_number += 1;
            let read =
                (&mut self.reader).take(CHUNK_BYTES as u64).read_until(b'\n', &mut self.line);
            let length = read.with_context(|| format!("cannot read {}", self.path.display()))?;
            ensure!(length < CHUNK_BYTES, "{}: it is too long", self.place());
            if length == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The current line, and whether it has its end.
    fn line(&self) -> Result<(&str, bool)> {
        let text = str::from_utf8(&self.line).ok();
        let text = text.filter(|it| it.is_ascii() || !it.contains(char::REPLACEMENT_CHARACTER));
        let text = text.with_context(|| format!("{}: it is not UTF-8 text", self.place()))?;
        Ok((text.trim_ascii(), text.ends_with('\n')))
    }
}
