//! The formats, the ground, and the C header.

mod format;
mod ground;
mod header;
mod ogre;
mod samples;
