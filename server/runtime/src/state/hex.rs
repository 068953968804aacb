//! Bytes as hexadecimal text, also for `#[serde(with)]`.

pub(super) use npcgrid_protocol::hex::{decode, encode};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serializer};

pub(super) fn serialize<S: Serializer>(bytes: &[u8], output: S) -> Result<S::Ok, S::Error> {
    output.serialize_str(&encode(bytes))
}

pub(super) fn deserialize<'de, D, T>(input: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: TryFrom<Vec<u8>>,
{
    decode(&String::deserialize(input)?).ok_or_else(|| D::Error::custom("malformed hexadecimal"))
}
