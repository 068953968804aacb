//! The cost of the code that sets up an instance's globals, tables and memory.
//!
//! Wasmtime works out ordinary segments in advance, however many there are. For any others it
//! compiles instructions, all in one function.

use wasmparser::types::TypesRef;
use wasmparser::{
    ConstExpr, DataKind, DataSectionReader, ElementItems, ElementKind, ElementSectionReader,
    Operator, Payload, Result,
};

use crate::engine::DENSE_IMAGE_BYTES;
use crate::limiter::{MAX_TABLE_ELEMENTS, PAGE_BYTES};

const GLOBAL_COST: u64 = 100;
const DATA_SEGMENT_COST: u64 = 500;
const ELEMENT_SEGMENT_COST: u64 = 200;
const ELEMENT_COST: u64 = 100;
/// For each byte of a constant expression.
const EXPRESSION_COST: u64 = 5;

pub fn cost(section: &Payload<'_>, types: TypesRef<'_>) -> Result<u64> {
    Ok(match section {
        Payload::GlobalSection(globals) => {
            GLOBAL_COST * u64::from(globals.count())
                + EXPRESSION_COST * globals.range().len() as u64
        }
        Payload::ElementSection(segments) => element_cost(segments.clone(), types)?,
        Payload::DataSection(segments) => data_cost(segments.clone(), types)?,
        _ => 0,
    })
}

fn element_cost(segments: ElementSectionReader<'_>, types: TypesRef<'_>) -> Result<u64> {
    let (mut cost, mut are_ordinary) = (0, true);
    for segment in segments {
        let segment = segment?;
        let (count, are_functions) = match segment.items {
            ElementItems::Functions(items) => (u64::from(items.count()), true),
            ElementItems::Expressions(_, items) => (items.count().into(), false),
        };
        let is_compiled = match segment.kind {
            ElementKind::Active { table_index, offset_expr } => {
                let size = types.table_at(table_index.unwrap_or(0)).initial;
                let fits = |start| start + count <= size.min(MAX_TABLE_ELEMENTS as u64);
                // Segments apply in order, so all that follow an unusual one are compiled too.
                are_ordinary &= are_functions && constant(&offset_expr).is_some_and(fits);
                !are_ordinary
            }
            ElementKind::Passive => true,
            ElementKind::Declared => false,
        };
        let expressions = EXPRESSION_COST * segment.range.len() as u64;
        cost += match is_compiled {
            true => ELEMENT_SEGMENT_COST + ELEMENT_COST * count + expressions,
            false => 1 + count,
        };
    }
    Ok(cost)
}

fn data_cost(segments: DataSectionReader<'_>, types: TypesRef<'_>) -> Result<u64> {
    let (mut cost, mut are_ordinary) = (0, true);
    let (mut lowest, mut highest, mut bytes) = (u64::MAX, 0, 0);
    for segment in segments {
        let segment = segment?;
        let DataKind::Active { memory_index, offset_expr } = segment.kind else { continue };
        let (start, length) = (constant(&offset_expr), segment.data.len() as u64);
        let size = types.memory_at(memory_index).initial * PAGE_BYTES;
        match start.filter(|start| start + length <= size) {
            Some(_) if length == 0 => {}
            Some(start) => (lowest, highest) = (lowest.min(start), highest.max(start + length)),
            None => are_ordinary = false,
        }
        bytes += length;
        cost += DATA_SEGMENT_COST + EXPRESSION_COST * (segment.range.len() as u64 - length);
    }
    let is_dense = highest.saturating_sub(lowest) < DENSE_IMAGE_BYTES.max(2 * bytes);
    Ok(if are_ordinary && is_dense { 0 } else { cost })
}

/// The value of an expression that is one `i32.const`.
fn constant(expression: &ConstExpr<'_>) -> Option<u64> {
    let mut reader = expression.get_operators_reader();
    match (reader.read().ok()?, reader.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(value.cast_unsigned().into()),
        _ => None,
    }
}
