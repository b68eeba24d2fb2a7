//! An array in host memory, on its way between a file and a device.

use anyhow::{Result, anyhow, bail};
use ocelli::backend::match_dtype;
use ocelli::{DType, HostData, Layout, Primitive};

/// Elements and where they lie. One that was read keeps its file's order; one to be written is row-major.
#[derive(Clone)]
pub struct Array {
    pub data: HostData,
    pub layout: Layout,
}

impl Array {
    /// A row-major array.
    pub fn new(data: impl Into<HostData>, shape: &[usize]) -> Result<Self> {
        Ok(Self { data: data.into(), layout: Layout::contiguous(shape)? })
    }

    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }
}

/// `len` zeros, or an error where the allocator refuses.
///
/// The system provides the pages only when they are written, so a header that lies about its size costs no time.
pub fn zeroed<T: Primitive>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| anyhow!("there is no memory for {len} {} elements", T::DTYPE))
}

/// Checks that there are `bytes` for a decoder, which would abort the program if the allocator refused them.
pub fn check_memory(bytes: usize) -> Result<()> {
    let block =
        zeroed::<u8>(bytes).map_err(|_| anyhow!("there is no memory for the {bytes} bytes that decoding takes"));
    block.map(|block| drop(std::hint::black_box(block)))
}

/// `len` elements whose bytes `fill` writes, in the host's byte order. Any byte but 0 is a true `bool`.
pub fn filled(dtype: DType, len: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<HostData> {
    if dtype == DType::Bool {
        let bytes = filled(DType::U8, len, fill)?.into_vec::<u8>()?;
        return Ok(bytes.into_iter().map(|byte| byte != 0).collect::<Vec<_>>().into());
    }
    match_dtype!(dtype, T in numbers => {
        let mut values = zeroed::<T>(len)?;
        fill(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values.into())
    }, _ => bail!("no file holds {dtype} elements"))
}

/// Collects `items`, with an error where the allocator refuses.
pub fn collected<T: Primitive>(items: impl ExactSizeIterator<Item = T>) -> Result<HostData> {
    let mut values = zeroed(items.len())?;
    values.iter_mut().zip(items).for_each(|(value, item)| *value = item);
    Ok(values.into())
}
