//! Canonical bytes: postcard messages that carry their bulk as packed records.
//!
//! Votes compare bytes, so a value must have one encoding. postcard alone accepts many.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// Why some bytes are not a valid message.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// The message is over its size limit.
    #[error("the message has {bytes} bytes, over the limit of {limit}")]
    TooLong {
        /// Its size.
        bytes: usize,
        /// The limit.
        limit: usize,
    },
    /// The message stops in the middle of a field.
    #[error("the message is cut short")]
    CutShort,
    /// A field cannot be read as its type.
    #[error("the message has a malformed field")]
    Malformed,
    /// A number is written with more bytes than it needs.
    #[error("the message is not in its canonical form")]
    NotCanonical,
    /// Bytes follow the last field.
    #[error("the message is followed by {0} stray bytes")]
    Trailing(usize),
    /// The message decodes, but breaks the rule given.
    #[error("the message is invalid: {0}")]
    Invalid(&'static str),
}

/// Fails with [`WireError::Invalid`] and `fault` unless `holds`.
#[inline]
pub fn require(holds: bool, fault: &'static str) -> Result<(), WireError> {
    if holds { Ok(()) } else { Err(WireError::Invalid(fault)) }
}

/// Fails with [`WireError::TooLong`] if there are more than `limit` bytes.
pub fn within(bytes: &[u8], limit: usize) -> Result<(), WireError> {
    if bytes.len() > limit { Err(WireError::TooLong { bytes: bytes.len(), limit }) } else { Ok(()) }
}

/// Appends `message` to `out`.
pub fn encode(message: &impl Serialize, out: &mut Vec<u8>) {
    postcard::to_io(message, out)
        .expect("wire types have known lengths, and a Vec takes any write");
}

/// The number of bytes that [`encode`] would append.
pub fn encoded_len(message: &impl Serialize) -> usize {
    let counter = postcard::ser_flavors::Size::default();
    postcard::serialize_with_flavor(message, counter).expect("wire types have known lengths")
}

/// Reads `bytes` as exactly one canonical message of at most `limit` bytes.
pub fn decode<'a, T>(mut bytes: &'a [u8], limit: usize) -> Result<T, WireError>
where
    T: Serialize + Deserialize<'a>,
{
    within(bytes, limit)?;
    let message = take(&mut bytes)?;
    if bytes.is_empty() { Ok(message) } else { Err(WireError::Trailing(bytes.len())) }
}

/// Reads one canonical message from the front of `bytes`, and leaves the rest there.
pub fn take<'a, T>(bytes: &mut &'a [u8]) -> Result<T, WireError>
where
    T: Serialize + Deserialize<'a>,
{
    let (message, rest) = postcard::take_from_bytes(bytes).map_err(|error| match error {
        postcard::Error::DeserializeUnexpectedEnd => WireError::CutShort,
        _ => WireError::Malformed,
    })?;
    // Wire types hold no maps, so every other encoding of a value is a longer one.
    if encoded_len(&message) != bytes.len() - rest.len() {
        return Err(WireError::NotCanonical);
    }
    *bytes = rest;
    Ok(message)
}

/// A fixed-size little-endian record that any bytes of its length spell.
pub trait Record: FromBytes + IntoBytes + Immutable + KnownLayout + Unaligned {}

impl<T: FromBytes + IntoBytes + Immutable + KnownLayout + Unaligned> Record for T {}

/// Declares structs that are [`Record`]s.
macro_rules! records {
    ($($record:item)*) => {$(
        #[derive(Debug, Clone, Copy, Default, PartialEq)]
        #[derive(zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
        #[derive(zerocopy::KnownLayout, zerocopy::Unaligned)]
        #[repr(C)]
        $record
    )*};
}
pub(crate) use records;

/// Records that travel as one byte string and are read in place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Packed<'a, T>(pub &'a [T]);

impl<T> std::ops::Deref for Packed<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

impl<T: Record> Serialize for Packed<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_bytes())
    }
}

impl<'de: 'a, 'a, T: Record> Deserialize<'de> for Packed<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        <[T]>::ref_from_bytes(bytes).map(Self).map_err(|_| D::Error::custom("a partial record"))
    }
}

#[cfg(test)]
mod tests {
    use zerocopy::little_endian::U16;

    use super::*;

    #[test]
    fn packed_records_are_little_endian_bytes_after_their_length() {
        let mut bytes = Vec::new();
        encode(&Packed(&[U16::new(1), U16::new(0x0203)]), &mut bytes);
        assert_eq!(bytes, [4, 1, 0, 3, 2]);
        assert_eq!(decode::<Packed<U16>>(&bytes, 5).unwrap()[1].get(), 0x0203);
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        assert_eq!(decode::<u32>(&[5], 8), Ok(5));
        assert_eq!(decode::<u32>(&[0x85, 0], 8), Err(WireError::NotCanonical));
        assert_eq!(decode::<u32>(&[5, 0], 8), Err(WireError::Trailing(1)));
        assert_eq!(decode::<u32>(&[0x85], 8), Err(WireError::CutShort));
        assert_eq!(decode::<u32>(&[0; 9], 8), Err(WireError::TooLong { bytes: 9, limit: 8 }));
        assert_eq!(decode::<Packed<U16>>(&[3, 1, 2, 3], 8), Err(WireError::Malformed));
    }
}
