//! Finds the results of floating-point arithmetic whose bits a function could come to see.
//!
//! Values are followed along the operand stack and through locals, in no order of execution. One
//! that goes anywhere else, such as to memory, to a call or along a branch, is taken to be seen.

use std::collections::HashMap;

use wasmparser::{Operator, OperatorsReader, Result};

use crate::instruction;

/// The type of a result.
#[derive(Clone, Copy)]
pub enum Shape {
    F32,
    F64,
    F32x4,
    F64x2,
}

/// Where each such instruction ends, in order, and the shape of its result.
pub fn visible_results(mut reader: OperatorsReader<'_>) -> Result<Vec<(usize, Shape)>> {
    use Operator::*;

    let (mut flow, mut results) = (Flow::default(), Vec::new());
    while !reader.eof() {
        let operator = reader.read()?;
        let Some((operands, outputs)) = instruction::arity(&operator) else {
            flow.see(usize::MAX);
            continue;
        };
        match operator {
            LocalGet { local_index } => flow.push_local(local_index),
            LocalSet { local_index } => flow.set_local(local_index, false),
            LocalTee { local_index } => flow.set_local(local_index, true),
            // These give an operand's bits, or all but its sign.
            F32Neg | F32Abs | F64Neg | F64Abs | Select | TypedSelect { .. } => {
                let sources = flow.pop(operands);
                flow.push(sources);
            }
            F32Eq | F32Ne | F32Lt | F32Gt | F32Le | F32Ge | F64Eq | F64Ne | F64Lt | F64Gt
            | F64Le | F64Ge | I32TruncSatF32S | I32TruncSatF32U | I32TruncSatF64S
            | I32TruncSatF64U | I64TruncSatF32S | I64TruncSatF32U | I64TruncSatF64S
            | I64TruncSatF64U => {
                flow.pop(operands);
                flow.push(Vec::new());
            }
            _ => {
                let shape = arithmetic(&operator);
                match shape {
                    Some(Shape::F32 | Shape::F64) => _ = flow.pop(operands),
                    // Vectors have no lane type, so their arithmetic can read a NaN as numbers.
                    _ => flow.see(operands),
                }
                for _ in 0..outputs {
                    let value = flow.push(Vec::new());
                    results.extend(shape.map(|shape| (value, reader.original_position(), shape)));
                }
            }
        }
    }
    let is_visible = flow.visible();
    Ok(results.into_iter().filter(|it| is_visible[it.0]).map(|it| (it.1, it.2)).collect())
}

/// Every instruction for which the standard leaves a NaN's bits open, but those of relaxed SIMD.
fn arithmetic(operator: &Operator<'_>) -> Option<Shape> {
    use Operator::*;

    Some(match operator {
        F32Add | F32Sub | F32Mul | F32Div | F32Min | F32Max | F32Sqrt | F32Ceil | F32Floor
        | F32Trunc | F32Nearest | F32DemoteF64 => Shape::F32,
        F64Add | F64Sub | F64Mul | F64Div | F64Min | F64Max | F64Sqrt | F64Ceil | F64Floor
        | F64Trunc | F64Nearest | F64PromoteF32 => Shape::F64,
        F32x4Add | F32x4Sub | F32x4Mul | F32x4Div | F32x4Min | F32x4Max | F32x4Sqrt | F32x4Ceil
        | F32x4Floor | F32x4Trunc | F32x4Nearest | F32x4DemoteF64x2Zero => Shape::F32x4,
        F64x2Add | F64x2Sub | F64x2Mul | F64x2Div | F64x2Min | F64x2Max | F64x2Sqrt | F64x2Ceil
        | F64x2Floor | F64x2Trunc | F64x2Nearest | F64x2PromoteLowF32x4 => Shape::F64x2,
        _ => return None,
    })
}

/// An instruction's result, or a local.
type Value = usize;

#[derive(Default)]
struct Flow {
    /// For each value, those whose bits it may hold.
    sources: Vec<Vec<Value>>,
    locals: HashMap<u32, Value>,
    /// The top of the operand stack. All that is below has been seen.
    stack: Vec<Value>,
    seen: Vec<Value>,
}

impl Flow {
    fn push(&mut self, sources: Vec<Value>) -> Value {
        let value = self.sources.len();
        self.sources.push(sources);
        self.stack.push(value);
        value
    }

    fn pop(&mut self, count: usize) -> Vec<Value> {
        self.stack.split_off(self.stack.len().saturating_sub(count))
    }

    fn see(&mut self, count: usize) {
        self.seen.extend(self.stack.drain(self.stack.len().saturating_sub(count)..));
    }

    fn local(&mut self, index: u32) -> Value {
        *self.locals.entry(index).or_insert_with(|| {
            self.sources.push(Vec::new());
            self.sources.len() - 1
        })
    }

    fn push_local(&mut self, index: u32) {
        let local = self.local(index);
        self.stack.push(local);
    }

    fn set_local(&mut self, index: u32, keeps_operand: bool) {
        let local = self.local(index);
        self.sources[local].extend(self.stack.last());
        self.pop(usize::from(!keeps_operand));
    }

    /// For each value, whether it was seen or flows into one that was.
    fn visible(mut self) -> Vec<bool> {
        let mut is_visible = vec![false; self.sources.len()];
        while let Some(value) = self.seen.pop() {
            is_visible[value] = true;
            self.seen.append(&mut self.sources[value]);
        }
        is_visible
    }
}
