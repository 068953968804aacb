//! Rewrites a module so that every NaN that its arithmetic makes looks the same on every CPU.
//!
//! Wasmtime can do this too, and the results are the same bit for bit. But it puts a blend after
//! every operation, which makes floating-point code take over half as long again. Most results only
//! feed more arithmetic or a comparison, where no NaN can be told from another. So only the rest
//! get a test here, and for scalars it is a branch that the CPU predicts.

mod flow;

use wasmparser::types::TypesRef;
use wasmparser::{BinaryReader, FunctionBody, Result};

use self::flow::{Shape, visible_results};

const HEADER_BYTES: usize = 8;
const CODE_SECTION: u8 = 10;

const LOCAL_GET: u8 = 0x20;
const LOCAL_TEE: u8 = 0x22;
const SELECT: u8 = 0x1b;
const F32_CONST: u8 = 0x43;
const F64_CONST: u8 = 0x44;
const F32_GE: u8 = 0x60;
const F64_GE: u8 = 0x66;
const V128_CONST: [u8; 2] = [0xfd, 0x0c];
const F32X4_EQ: [u8; 2] = [0xfd, 0x41];
const F64X2_EQ: [u8; 2] = [0xfd, 0x47];
const V128_BITSELECT: [u8; 2] = [0xfd, 0x52];
/// Declares one `f32`, one `f64` and one `v128`.
const SCRATCH_LOCALS: [[u8; 2]; 3] = [[1, 0x7d], [1, 0x7c], [1, 0x7b]];

const F32_NAN: [u8; 4] = 0x7fc0_0000_u32.to_le_bytes();
const F64_NAN: [u8; 8] = 0x7ff8_0000_0000_0000_u64.to_le_bytes();

/// `code`, which is valid, imports nothing and has these `types`, with canonical NaNs.
pub fn canonicalize(code: &[u8], types: TypesRef<'_>) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(code, 0);
    let mut module = reader.read_bytes(HEADER_BYTES)?.to_vec();
    while !reader.eof() {
        let (id, mut section) = (reader.read_u8()?, reader.read_reader()?);
        module.push(id);
        match id {
            CODE_SECTION => write_sized(&mut module, &code_section(section, types)?),
            _ => write_sized(&mut module, section.read_bytes(section.bytes_remaining())?),
        }
    }
    Ok(module)
}

fn code_section(mut reader: BinaryReader<'_>, types: TypesRef<'_>) -> Result<Vec<u8>> {
    let (mut section, count) = (Vec::new(), reader.read_var_u32()?);
    write_number(&mut section, count);
    for index in 0..count {
        let params = types[types.core_function_at(index)].unwrap_func().params().len();
        write_sized(&mut section, &function(&reader.read()?, params as u32)?);
    }
    Ok(section)
}

fn function(body: &FunctionBody<'_>, params: u32) -> Result<Vec<u8>> {
    let mut locals = body.get_locals_reader()?;
    let (groups, mut copied) = (locals.get_count(), locals.original_position());
    let scratch = (0..groups).try_fold(params, |count, _| locals.read().map(|it| count + it.0))?;
    let results = visible_results(body.get_operators_reader()?)?;
    if results.is_empty() {
        return Ok(body.as_bytes().to_vec());
    }

    let mut copy_up_to = |end: usize, out: &mut Vec<u8>| {
        let start = body.range().start;
        out.extend(&body.as_bytes()[copied - start..end - start]);
        copied = end;
    };
    let mut out = Vec::new();
    write_number(&mut out, groups + SCRATCH_LOCALS.len() as u32);
    copy_up_to(locals.original_position(), &mut out);
    out.extend(SCRATCH_LOCALS.as_flattened());
    for (end, shape) in results {
        copy_up_to(end, &mut out);
        write_test(&mut out, shape, scratch);
    }
    copy_up_to(body.range().end, &mut out);
    Ok(out)
}

/// Replaces `x`, on top of the stack, with `if x == x { x } else { NAN }`. For scalars `>=` is the
/// same test, and takes x86-64 one branch where `==` takes two.
fn write_test(out: &mut Vec<u8>, shape: Shape, scratch: u32) {
    let (local, constant, nan, lanes, choice): (_, &[u8], &[u8], _, &[&[u8]]) = match shape {
        Shape::F32 => (scratch, &[F32_CONST], &F32_NAN, 1, &[&[F32_GE, SELECT]]),
        Shape::F64 => (scratch + 1, &[F64_CONST], &F64_NAN, 1, &[&[F64_GE, SELECT]]),
        Shape::F32x4 => (scratch + 2, &V128_CONST, &F32_NAN, 4, &[&F32X4_EQ, &V128_BITSELECT]),
        Shape::F64x2 => (scratch + 2, &V128_CONST, &F64_NAN, 2, &[&F64X2_EQ, &V128_BITSELECT]),
    };
    out.push(LOCAL_TEE);
    write_number(out, local);
    out.extend(constant);
    (0..lanes).for_each(|_| out.extend(nan));
    for _ in 0..2 {
        out.push(LOCAL_GET);
        write_number(out, local);
    }
    out.extend(choice.iter().copied().flatten());
}

fn write_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    write_number(out, bytes.len() as u32);
    out.extend(bytes);
}

/// In LEB128.
fn write_number(out: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}
