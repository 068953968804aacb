//! The tiles of a layer or a chunk, as the file has them.

use std::io::{self, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::element::Element;
use crate::error::{LevelError, invalid};

/// Leaves out white space, and all that could be taken for markup.
pub(super) fn push_data(data: &mut String, text: &[u8]) {
    let plain =
        |&byte: &u8| if byte.is_ascii() && !b"<&".contains(&byte) { byte.into() } else { '?' };
    data.extend(text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(plain));
}

/// The data of `holder`, if it comes to as many tiles as `sized` has. `format` tells its encoding.
pub(super) fn checked<'a>(
    holder: &'a Element,
    format: &Element,
    sized: &Element,
) -> Result<&'a str, LevelError> {
    let expected = (sized.number("width", 1)? * sized.number("height", 1)?) as u64;
    let data = holder.data.trim_end_matches(',');
    let found = match (format.get("encoding"), format.get("compression").unwrap_or_default()) {
        (None | Some("csv"), "") => data.split_terminator(',').count() as u64,
        (Some("base64"), compression) => {
            let faulty = |error: &dyn std::fmt::Display| {
                invalid(format!("the tile data is faulty: {error}"))
            };
            let bytes = BASE64_STANDARD.decode(data).map_err(|error| faulty(&error))?;
            let tiles: Box<dyn Read> = match compression {
                "" => Box::new(&bytes[..]),
                "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(&bytes[..])),
                "gzip" => Box::new(flate2::bufread::GzDecoder::new(&bytes[..])),
                "zstd" => {
                    Box::new(zstd::Decoder::with_buffer(&bytes[..]).map_err(|it| faulty(&it))?)
                }
                _ => return Err(invalid("the compression must be zlib, gzip or zstd")),
            };
            io::copy(&mut tiles.take(4 * expected + 4), &mut io::sink())
                .map_err(|it| faulty(&it))?
                / 4
        }
        _ => {
            return Err(invalid(
                "the encoding must be csv or base64, and only base64 is compressed",
            ));
        }
    };
    let name = &sized.name;
    match found.cmp(&expected) {
        std::cmp::Ordering::Equal => Ok(data),
        std::cmp::Ordering::Less => {
            Err(invalid(format!("a {name} of {expected} tiles has data for {found}")))
        }
        std::cmp::Ordering::Greater => {
            Err(invalid(format!("a {name} of {expected} tiles has data for more")))
        }
    }
}
