//! The three example pipelines as a C library that takes and gives pointers on the card.
//!
//! The GPU kit's `pipelines.py` calls it with PyTorch's tensors.

#![allow(unsafe_code, dead_code)]

#[path = "../../ocelli/examples/cells/pipeline.rs"]
mod cells;
#[path = "../../ocelli/examples/detect/pipeline.rs"]
mod detect;
#[path = "../../ocelli/examples/text/pipeline.rs"]
mod text;

use std::ffi::c_void;
use std::slice;

use ocelli_core::{AnyTensor, Backend, DType, FallbackPolicy, HostData, Layout, Placement, Result, Tensor};
use ocelli_cuda::{Cuda, CudaMemory, CudaStream, CudaTensor, CudaView};

/// Which pipeline to run.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Pipeline {
    /// From `u8` pixels to `i32` labels.
    Cells,
    /// From an `f32` map to rows of words.
    Text,
    /// From an `f32` head and prototypes to rows of objects. It makes their masks too.
    Detect,
}

impl Pipeline {
    /// The dtype and the number of the inputs.
    fn inputs(self) -> (DType, usize) {
        match self {
            Self::Cells => (DType::U8, 1),
            Self::Text => (DType::F32, 1),
            Self::Detect => (DType::F32, 2),
        }
    }

    fn run<B: Backend>(self, inputs: &[AnyTensor<B>]) -> Result<AnyTensor<B>> {
        match self {
            Self::Cells => cells::find_nuclei(&inputs[0].typed()?)?.labels.into_any(),
            Self::Text => text::find_words(&inputs[0].typed()?, 1.5)?.rows.into_any(),
            Self::Detect => {
                let (head, prototypes): (_, Tensor<B, 3>) =
                    (inputs[0].squeeze::<2>(0)?.typed()?, inputs[1].squeeze::<3>(0)?.typed()?);
                let size = [4 * prototypes.dims()[1], 4 * prototypes.dims()[2]];
                detect::detect(&head, &prototypes, Placement::new(size, size)?)?.rows.into_any()
            }
        }
        .contiguous()
    }
}

/// Dense, row-major elements.
#[repr(C)]
pub struct Array {
    pointer: u64,
    rank: usize,
    shape: [usize; 4],
}

/// Queues a pipeline after the work of `stream`, and describes its result in `output`. Returns null if it fails.
///
/// # Safety
/// `inputs` are the pipeline's, on the first card. They and the stream stay as they are until the stream has finished
/// what is queued after this call, and the result is released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn run_on_card(
    pipeline: Pipeline,
    inputs: *const Array,
    stream: *mut c_void,
    output: &mut Array,
) -> Option<Box<CudaView>> {
    let (dtype, count) = pipeline.inputs();
    // SAFETY: The caller gives that many inputs, and keeps the stream.
    let (inputs, stream) = unsafe { (slice::from_raw_parts(inputs, count), CudaStream::from_raw(stream)) };
    let view = reported(|| {
        let device = Cuda::device()?;
        device.set_fallback_policy(FallbackPolicy::Deny);
        let share = |input: &Array| {
            let layout = Layout::contiguous(&input.shape[..input.rank])?;
            let memory = CudaMemory { pointer: input.pointer, dtype, shape: layout.shape(), strides: layout.strides() };
            // SAFETY: The caller keeps the memory until its stream, which the view orders, has finished.
            unsafe { AnyTensor::from_cuda_memory(memory, (), stream, &device) }
        };
        pipeline.run(&inputs.iter().map(share).collect::<Result<Vec<_>>>()?)?.to_cuda_view(stream)
    })?;
    let CudaMemory { pointer, shape, .. } = view.memory();
    (output.pointer, output.rank) = (pointer, shape.len());
    output.shape[..shape.len()].copy_from_slice(shape);
    Some(Box::new(view))
}

/// Gives a result's memory back, after the work that its stream has queued.
#[unsafe(no_mangle)]
pub extern "C" fn release(result: Option<Box<CudaView>>) {
    drop(result);
}

/// Writes the CPU's result to `output`. Returns false if it fails, or if the result has another shape.
///
/// # Safety
/// `inputs` are the pipeline's, and `output` has room for its elements. All are on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn run_on_host(pipeline: Pipeline, inputs: *const Array, output: &Array) -> bool {
    let (dtype, count) = pipeline.inputs();
    let load = |input: &Array| {
        let shape = &input.shape[..input.rank];
        // SAFETY: The caller's array has these elements.
        let bytes =
            unsafe { slice::from_raw_parts(input.pointer as _, shape.iter().product::<usize>() * dtype.size()) };
        AnyTensor::from_data(HostData::from_bytes(dtype, bytes)?, shape, &ocelli::cpu()?)
    };
    // SAFETY: The caller gives that many inputs.
    let inputs = unsafe { slice::from_raw_parts(inputs, count) };
    let data = reported(|| {
        let result = pipeline.run(&inputs.iter().map(load).collect::<Result<Vec<_>>>()?)?;
        (result.shape() == &output.shape[..output.rank]).then(|| result.to_data()).transpose()
    });
    let Some(Some(data)) = data else { return false };
    // SAFETY: The caller's array has room for a result of this shape.
    unsafe { slice::from_raw_parts_mut(output.pointer as *mut u8, data.as_bytes().len()) }
        .copy_from_slice(data.as_bytes());
    true
}

fn reported<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    work().inspect_err(|error| eprintln!("{error}")).ok()
}
