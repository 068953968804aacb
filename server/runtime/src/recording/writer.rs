//! The thread that writes a recording, and encodes what is too large for the tick.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender};

use npcgrid_engine::ground::number_of;
use npcgrid_engine::terrain::tiles_of;
use npcgrid_protocol::{Blob, wire};

use super::file;
use super::format::Event;
use super::tile::StoredTile;
use crate::Level;
use crate::size_limit::WithinLimit;

/// What the writer is handed.
#[derive(Debug)]
pub(super) enum Frame {
    Events(Vec<u8>),
    Blob(Blob),
    /// With its number.
    Level(u64, Level),
}

pub(super) struct Writer {
    pub(super) queue: Receiver<Frame>,
    /// Takes back the memory of events.
    pub(super) written: SyncSender<Vec<u8>>,
    pub(super) queued_bytes: Arc<AtomicUsize>,
}

impl Writer {
    /// Flushes whenever it has caught up, so that a killed server loses only its last moments.
    pub(super) fn run(self, file: &File) -> io::Result<()> {
        let mut buffer = BufWriter::new(WithinLimit(file));
        while let Ok(first) = self.queue.recv() {
            for frame in std::iter::once(first).chain(self.queue.try_iter()) {
                self.write(&mut buffer, frame)?;
            }
            buffer.flush()?;
        }
        file.sync_all()
    }

    fn write(&self, out: &mut impl Write, frame: Frame) -> io::Result<()> {
        match frame {
            Frame::Events(mut events) => {
                file::write_frame(out, &events)?;
                self.queued_bytes.fetch_sub(events.capacity(), Relaxed);
                events.clear();
                drop(self.written.try_send(events));
                Ok(())
            }
            Frame::Blob(blob) => write_event(out, &Event::Blob(blob.bytes())),
            Frame::Level(number, level) => write_level(out, number, &level),
        }
    }
}

/// Each tile is a frame, so that a level of any size takes little memory to write and to read.
fn write_level(out: &mut impl Write, number: u64, level: &Level) -> io::Result<()> {
    let tiles = tiles_of(level);
    let mut listed = Vec::from_iter(tiles.listed());
    listed.sort_unstable_by_key(|at| (at.y, at.x));
    for at in listed {
        write_event(
            out,
            &Event::Tile { at: [at.x, at.y], tile: StoredTile::new(tiles.stack(at)) },
        )?;
    }
    let (fill, is_baked) = (number_of(tiles.fill()), tiles.baked_for().is_some());
    write_event(out, &Event::Level { number, fill, is_baked })
}

fn write_event(out: &mut impl Write, event: &Event) -> io::Result<()> {
    let mut frame = Vec::new();
    wire::encode(event, &mut frame);
    file::write_frame(out, &frame)
}
