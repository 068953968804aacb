//! Several byte strings in one input. Any bytes can be read so, and no mutation is wasted.

/// Each string after its length, in two bytes.
pub fn join<'a>(frames: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let framed = |frame: &[u8]| [&(frame.len() as u16).to_le_bytes(), frame].concat();
    frames.into_iter().flat_map(framed).collect()
}

/// The reverse of [`join`]. The last string may be cut short.
pub fn split(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (&length, rest) = bytes.split_first_chunk()?;
        bytes = rest;
        bytes.split_off(..rest.len().min(u16::from_le_bytes(length).into()))
    })
}
