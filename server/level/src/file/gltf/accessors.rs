//! The numbers in a glTF file's buffers.

use std::borrow::Cow;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Buffer, Index};
use percent_encoding::percent_decode_str;

use super::document::Root;
use super::scene::get;
use crate::error::{LevelError, invalid};
use crate::file::folder::Folder;

/// Reads each buffer when it is first needed, so that one of textures or animations may be missing.
pub(super) struct Buffers<'a, 'b> {
    root: &'a Root,
    /// The one within a binary file.
    embedded: Option<&'a [u8]>,
    folder: &'a mut Folder<'b>,
    loaded: Vec<Option<Cow<'a, [u8]>>>,
}

impl<'a, 'b> Buffers<'a, 'b> {
    pub fn new(root: &'a Root, embedded: Option<&'a [u8]>, folder: &'a mut Folder<'b>) -> Self {
        Self { root, embedded, folder, loaded: vec![None; root.buffers.len()] }
    }

    /// The elements of an accessor whose count is within the limits. Each has `N` numbers.
    pub fn read<const N: usize>(
        &mut self,
        accessor: &Accessor,
    ) -> Result<Vec<[f64; N]>, LevelError> {
        let component = match (accessor.component_type, accessor.type_) {
            (Valid(GenericComponentType(it)), Valid(shape)) if shape.multiplicity() == N => it,
            _ => return Err(invalid("an accessor of positions or indices has the wrong type")),
        };
        let (count, format) = (accessor.count.0, (component, accessor.normalized));
        let mut elements = match accessor.buffer_view {
            Some(view) => {
                self.elements(view, accessor.byte_offset.unwrap_or_default().0, count, format)?
            }
            None => vec![[0.0; N]; count as usize],
        };
        let Some(sparse) = &accessor.sparse else { return Ok(elements) };
        let faulty = || invalid("a sparse accessor's indices are faulty");
        let (indices, values) = (&sparse.indices, &sparse.values);
        let (Valid(IndexComponentType(index)), true) =
            (indices.component_type, sparse.count.0 <= count)
        else {
            return Err(faulty());
        };
        let count = sparse.count.0;
        let indices =
            self.elements(indices.buffer_view, indices.byte_offset.0, count, (index, false))?;
        let values = self.elements(values.buffer_view, values.byte_offset.0, count, format)?;
        for ([index], value) in indices.into_iter().zip(values) {
            *elements.get_mut(index as usize).ok_or_else(faulty)? = value;
        }
        Ok(elements)
    }

    fn elements<const N: usize>(
        &mut self,
        index: Index<View>,
        offset: u64,
        count: u64,
        (component, is_normalised): (ComponentType, bool),
    ) -> Result<Vec<[f64; N]>, LevelError> {
        let view = get(&self.root.buffer_views, index, "buffer view")?;
        let too_short = || invalid(format!("buffer view {index} or its buffer is too short"));
        let bytes = self.buffer(view.buffer)?;
        let bytes = slice(bytes, view.byte_offset.unwrap_or_default().0, view.byte_length.0);
        let (bytes, size) = (bytes.ok_or_else(too_short)?, component.size());
        let stride = view.byte_stride.map_or(0, |stride| stride.0).max(N * size) as u64;
        let element = |index: u64| {
            let bytes =
                slice(bytes, stride.checked_mul(index)?.checked_add(offset)?, (N * size) as u64)?;
            Some(std::array::from_fn(|part| {
                number(&bytes[part * size..], component, is_normalised)
            }))
        };
        (0..count).map(element).collect::<Option<_>>().ok_or_else(too_short)
    }

    fn buffer(&mut self, index: Index<Buffer>) -> Result<&[u8], LevelError> {
        let uri = get(&self.root.buffers, index, "buffer")?.uri.as_deref();
        let bytes = match (self.loaded[index.value()].take(), uri) {
            (Some(bytes), _) => bytes,
            (None, None) => {
                self.embedded.ok_or_else(|| invalid(format!("buffer {index} has no data")))?.into()
            }
            (None, Some(uri)) if uri.starts_with("data:") => {
                let data = uri.split_once(',').unwrap_or_default().1.trim_end_matches('=');
                let bytes = BASE64_STANDARD_NO_PAD.decode(data);
                bytes
                    .map_err(|error| invalid(format!("buffer {index} is not base64: {error}")))?
                    .into()
            }
            (None, Some(uri)) => {
                self.folder.read(Path::new(&*percent_decode_str(uri).decode_utf8_lossy()))?.into()
            }
        };
        Ok(self.loaded[index.value()].insert(bytes))
    }
}

fn slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?)
}

/// The number at the start of `bytes`.
fn number(bytes: &[u8], component: ComponentType, is_normalised: bool) -> f64 {
    let (half, word) = (|| [bytes[0], bytes[1]], || [bytes[0], bytes[1], bytes[2], bytes[3]]);
    let (number, most): (f64, f64) = match component {
        ComponentType::I8 => (bytes[0].cast_signed().into(), i8::MAX.into()),
        ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
        ComponentType::I16 => (i16::from_le_bytes(half()).into(), i16::MAX.into()),
        ComponentType::U16 => (u16::from_le_bytes(half()).into(), u16::MAX.into()),
        ComponentType::U32 => return u32::from_le_bytes(word()).into(),
        ComponentType::F32 => return f32::from_le_bytes(word()).into(),
    };
    if is_normalised { (number / most).max(-1.0) } else { number }
}
