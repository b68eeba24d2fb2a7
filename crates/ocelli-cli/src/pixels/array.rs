//! An array in host memory, on its way between a file and a device.

use anyhow::{Result, anyhow, bail, ensure};
use ocelli::backend::match_dtype;
use ocelli::{AnyTensor, DType, Dyn, HostData, Layout, Primitive, Tensor};

/// Elements and where they lie, which is in their file's order until something needs another.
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

    /// The same memory as a tensor on the CPU.
    pub fn tensor(&self) -> Result<AnyTensor<Dyn>> {
        Ok(Tensor::from_strided(self.data.clone(), self.layout, &ocelli::cpu()?.erase())?)
    }

    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The elements in row-major order. They are copied only if they lie in another.
    pub fn row_major(&self) -> Result<HostData> {
        Ok(self.tensor()?.to_data()?)
    }

    /// The row-major samples as a picture file stores them: Bool as 0 and 255.
    pub fn samples(&self) -> Result<HostData> {
        ensure!(!self.layout.is_empty(), "a picture cannot be empty; write .npy");
        let data = self.row_major()?;
        match data.dtype() {
            DType::Bool => collected(data.as_slice::<bool>()?.iter().map(|&set| u8::from(set) * u8::MAX)),
            _ => Ok(data),
        }
    }

    /// A view whose axis `i` is this one's axis `order[i]`.
    pub fn permuted(&self, order: &[usize]) -> Result<Self> {
        Ok(Self { data: self.data.clone(), layout: self.layout.permute(order)? })
    }

    /// The same elements under another shape. They are copied only where no strides describe that.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        match self.layout.reshape(shape)? {
            Some(layout) => Ok(Self { data: self.data.clone(), layout }),
            None => Self::new(self.row_major()?, shape),
        }
    }

    /// A view of one `index` along `axis`, without that axis.
    pub fn at(&self, axis: usize, index: usize) -> Result<Self> {
        let mut shape = self.shape().to_vec();
        shape.remove(axis);
        Self { data: self.data.clone(), layout: self.layout.slice(axis, index..index + 1, 1)? }.reshaped(&shape)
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
