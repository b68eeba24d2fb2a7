//! NumPy's `.npy` files. `npyz` handles the header, and the elements move as one block of bytes.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use npyz::{Endianness, NpyHeader, Order, TypeStr, WriteOptions, WriterBuilder};
use ocelli::{DType, Layout};

use super::array::{Array, filled};

/// The longest header that is parsed, which is also NumPy's default limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// The most opening brackets in a header. A plain array's has two, and the parser's time doubles with each nested one.
const MAX_HEADER_BRACKETS: usize = 8;

/// Reads an array. One in Fortran order stays so, as a strided view.
pub fn read(file: File) -> Result<Array> {
    let file_bytes = file.metadata()?.len();
    let mut reader = BufReader::with_capacity(2 * MAX_HEADER_BYTES, file);
    let header = read_header(&mut reader)?;
    let (dtype, byte_order) = element_type(&header.dtype())
        .with_context(|| format!("its dtype is {}, not bool, an integer, f16, f32 or f64", header.dtype().descr()))?;
    let layout = layout(&header)?;

    let (needed, held) = ((layout.len() * dtype.size()) as u64, file_bytes.saturating_sub(reader.stream_position()?));
    ensure!(needed <= held, "it is truncated: {dtype} {:?} takes {needed} bytes, and it holds {held}", layout.shape());
    let data = filled(dtype, layout.len(), |bytes| {
        reader.read_exact(bytes)?;
        if byte_order != Endianness::of_machine() && dtype.size() > 1 {
            bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
        }
        Ok(())
    })?;
    Ok(Array { data, layout })
}

/// Reads the header, unless the parser would spend unbounded memory or time on it.
fn read_header(reader: &mut BufReader<File>) -> Result<NpyHeader> {
    let start = reader.fill_buf()?;
    let (length, rest) = match start.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => (u16::from_le_bytes([*a, *b]).into(), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        _ => bail!("it does not start as an .npy file does"),
    };
    ensure!(length <= MAX_HEADER_BYTES, "its header claims to be {length} bytes long");
    let text = rest.get(..length).context("it is truncated within its header")?;
    let brackets = text.iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= MAX_HEADER_BRACKETS, "its header describes records, not a plain array of numbers");

    // Python 2 wrote sizes as `480L`. A plain array's header has no other L.
    let text = text.iter().map(|&byte| if byte == b'L' { b' ' } else { byte });
    let header: Vec<u8> = start[..start.len() - rest.len()].iter().copied().chain(text).collect();
    reader.consume(header.len());
    NpyHeader::from_reader(&header[..]).context("its .npy header is damaged")
}

/// Writes a row-major array in the host's byte order.
pub fn write(array: &Array, file: impl Write) -> Result<()> {
    let dtype = array.data.dtype();
    let byte_order = if dtype.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let code = type_code(dtype).with_context(|| format!(".npy cannot hold {dtype}"))?;
    let descr = npyz::DType::Plain(format!("{byte_order}{code}").parse::<TypeStr>()?);
    let shape: Vec<u64> = array.shape().iter().map(|&size| size as u64).collect();
    let mut file = WriteOptions::new_header_only().dtype(descr).shape(&shape).writer(file).write_header_only()?;
    Ok(file.write_all(array.data.as_bytes())?)
}

/// NumPy's name for `dtype`, such as `f4`.
fn type_code(dtype: DType) -> Option<String> {
    let kind = match dtype {
        DType::Bool => 'b',
        DType::F16 | DType::F32 | DType::F64 => 'f',
        _ if !dtype.is_int() => return None,
        _ if dtype.is_signed() => 'i',
        _ => 'u',
    };
    Some(format!("{kind}{}", dtype.size()))
}

fn element_type(descr: &npyz::DType) -> Option<(DType, Endianness)> {
    let npyz::DType::Plain(plain) = descr else { return None };
    let code = Some(format!("{}{}", plain.type_char(), plain.size_field()));
    DType::ALL.iter().find(|&&dtype| type_code(dtype) == code).map(|&dtype| (dtype, plain.endianness()))
}

fn layout(header: &NpyHeader) -> Result<Layout> {
    let mut shape: Vec<usize> = header.shape().iter().map(|&size| size.try_into().unwrap_or(usize::MAX)).collect();
    if header.order() == Order::C {
        return Ok(Layout::contiguous(&shape)?);
    }
    shape.reverse();
    Ok(Layout::contiguous(&shape)?.permute(&(0..shape.len()).rev().collect::<Vec<_>>())?)
}
