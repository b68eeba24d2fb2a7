//! An application with a stream and memory of its own shares them with Ocelli.

#[allow(dead_code)]
#[path = "../../../ocelli/examples/detect/pipeline.rs"]
mod pipeline;

use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys;
use ocelli_core::*;
use ocelli_cuda::{Cuda, CudaMemory, CudaStream, CudaTensor};

use crate::card::*;

/// The application. It makes the primary context current, as CUDA's runtime does, and waits only when told to.
struct Model {
    stream: sys::CUstream,
}

/// The application's memory on the card, which is freed at once when this is dropped.
struct Allocation(u64);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: The call touches no memory of the host.
        unsafe { sys::cuMemFree_v2(self.0) }.result().unwrap();
    }
}

impl Model {
    fn new() -> Self {
        let (mut context, mut stream) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: Each call writes at most one handle.
        unsafe {
            sys::cuCtxGetCurrent(&mut context).result().unwrap();
            assert!(context.is_null(), "Ocelli leaves no context current");
            sys::cuDevicePrimaryCtxRetain(&mut context, 0).result().unwrap();
            sys::cuCtxPushCurrent_v2(context).result().unwrap();
            sys::cuStreamCreate(&mut stream, 1).result().unwrap();
        }
        Self { stream }
    }

    fn stream(&self) -> CudaStream {
        // SAFETY: The stream is never destroyed.
        unsafe { CudaStream::from_raw(self.stream.cast()) }
    }

    /// Pinned memory that is never freed.
    fn pin(&self, bytes: usize) -> *mut u8 {
        let mut host = ptr::null_mut();
        // SAFETY: The call writes one pointer.
        unsafe { sys::cuMemHostAlloc(&mut host, bytes, 0) }.result().unwrap();
        host.cast()
    }

    /// Allocates, and queues the filling.
    fn fill(&self, bytes: &[u8]) -> Arc<Allocation> {
        let (host, mut address) = (self.pin(bytes.len()), 0);
        // SAFETY: The pinned memory has room for the bytes, and outlives the copy.
        unsafe {
            host.copy_from(bytes.as_ptr(), bytes.len());
            sys::cuMemAlloc_v2(&mut address, bytes.len()).result().unwrap();
            sys::cuMemcpyHtoDAsync_v2(address, host.cast(), bytes.len(), self.stream).result().unwrap();
        }
        Arc::new(Allocation(address))
    }

    /// Queues a read of dense memory, and returns a function that waits for it.
    fn read(&self, memory: CudaMemory<'_>) -> impl FnOnce() -> Vec<u8> + use<> {
        let (bytes, stream) = (memory.shape.iter().product::<usize>() * memory.dtype.size(), self.stream);
        let host = self.pin(bytes);
        // SAFETY: The pinned memory has room for the bytes, and outlives the copy.
        unsafe { sys::cuMemcpyDtoHAsync_v2(host.cast(), memory.pointer, bytes, stream) }.result().unwrap();
        // SAFETY: The bytes are read after the copy.
        move || unsafe {
            sys::cuStreamSynchronize(stream).result().unwrap();
            std::slice::from_raw_parts(host, bytes).to_vec()
        }
    }

    fn share<const D: usize, K: TensorKind>(
        &self,
        owner: &Arc<Allocation>,
        offset: u64,
        dtype: DType,
        (shape, strides): ([usize; D], [isize; D]),
    ) -> Result<Tensor<Cuda, D, K>> {
        let memory = CudaMemory { pointer: owner.0 + offset, dtype, shape: &shape, strides: &strides };
        // SAFETY: The owner keeps the memory, and it is written only once.
        unsafe { Tensor::from_cuda_memory(memory, owner.clone(), self.stream(), &Cuda::device()?) }
    }
}

/// Detection from the model's pointers to the result's. It orders the two streams four times.
fn detect_on_pointers(device: Device<Cuda>) -> Result<()> {
    // 60 candidates of 3 classes, and 4 prototypes.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = |scale: f32| scale * rng.f32();
    let prototypes: Vec<f32> = (0..4 * 64).map(|_| draw(2.0) - 1.0).collect();
    let head: Vec<f32> = (0..11 * 60).map(|at| draw(if at / 60 < 4 { 32.0 } else { 1.0 })).collect();
    let (cpu, placement) = (ocelli::cpu()?, Placement::new([27, 40], [32, 32])?);
    let expected = pipeline::detect(
        &Tensor::from_vec(head.clone(), [11, 60], &cpu)?,
        &Tensor::from_vec(prototypes.clone(), [4, 8, 8], &cpu)?,
        placement,
    )?;
    assert!((5..60).contains(&expected.rows.dims()[0]));

    let (model, waits, bytes_down) = (Model::new(), count("waits"), count("bytes down"));
    let prototypes = model.fill(bytemuck::cast_slice(&prototypes));
    let prototypes = model.share(&prototypes, 0, DType::F32, ([4, 8, 8], [64, 8, 1]))?;
    let head = model.share(&model.fill(bytemuck::cast_slice(&head)), 0, DType::F32, ([11, 60], [60, 1]))?;
    let masks = pipeline::detect(&head, &prototypes, placement)?.masks;
    let view = masks.to_cuda_view(model.stream())?;
    assert_eq!([count("waits") - waits, count("bytes down") - bytes_down], [1, 4], "only a count reaches the host");

    let (shape, read) = (view.memory().shape.to_vec(), model.read(view.memory()));
    drop((head, prototypes, masks, view));
    // Whichever stream the host waits for first, the other must not fall behind where that matters.
    if this_run().as_deref() == Some("device first") {
        device.sync()?;
    }
    assert!(shape == expected.masks.dims() && read() == expected.masks.to_data()?.as_bytes(), "the masks differ");
    Ok(())
}

#[test]
fn detection_runs_from_pointer_to_pointer_and_needs_each_ordering() {
    if this_run().is_some() {
        return detect_on_pointers(open()).unwrap();
    }
    run("model first", &[]);
    run("device first", &[]);
    // The first ordering, of the prototypes, is implied by the second.
    for (ordering, name, complaint) in
        [("2", "model first", "panicked"), ("3", "model first", "panicked"), ("4", "device first", "after its free")]
    {
        let text = outcome(command(name, &[("CUDA_SIM_DROP_ORDERING", ordering)])).expect_err(ordering);
        assert!(text.contains(complaint), "{text}");
    }
}

#[test]
fn any_view_of_narrow_elements_comes_in_without_a_copy() {
    on_card(&[], |_| {
        let model = Model::new();
        let owner = model.fill(&(0..32).collect::<Vec<u8>>());
        for (dtype, size) in [(DType::U8, 1), (DType::U16, 2)] {
            for (first, stride) in (8..12).flat_map(|first| [1, 2, 0, -1, -3].map(|stride| (first, stride))) {
                let copies = count("copies");
                let tensor: Tensor<_, 1, Int> = model.share(&owner, (first * size) as u64, dtype, ([3], [stride]))?;
                let view = tensor.to_cuda_view(model.stream())?;
                assert_eq!((count("copies"), view.memory().pointer), (copies, owner.0 + (first * size) as u64));

                let value = |byte: i32| if size == 1 { byte } else { byte + 256 * (byte + 1) };
                let expected = [0, 1, 2].map(|index| value(((first + index * stride) * size) as i32));
                assert_eq!(tensor.cast::<i32>()?.to_vec::<i32>()?, expected);
                assert_eq!(tensor.to_vec::<i32>()?, expected);
            }
        }
        Ok(())
    });
}

#[test]
fn an_allocation_that_ends_inside_a_word_is_not_read_past() {
    on_card(&[], |_| {
        let model = Model::new();
        let tensor: Tensor<_, 1, Int> = model.share(&model.fill(&[9, 1, 2, 3, 4, 5]), 1, DType::U8, ([5], [1]))?;
        assert_eq!(tensor.cast::<i32>()?.to_vec::<i32>()?, [1, 2, 3, 4, 5]);
        Ok(())
    });
}

#[test]
fn the_owner_lives_until_the_work_that_reads_it_is_done() {
    on_card(&[], |device| {
        let model = Model::new();
        let owner = model.fill(bytemuck::cast_slice(&[1, 2, 3]));
        let (alive, waits) = (Arc::downgrade(&owner), count("waits"));
        let sum = model.share::<1, Int>(&owner, 0, DType::I32, ([3], [1]))?.add(1)?;
        drop(owner);
        let sum = sum.add(1)?;
        assert!(alive.upgrade().is_some() && count("waits") == waits);
        device.sync()?;
        assert!(alive.upgrade().is_none() && count("events") == 0);
        assert_eq!(sum.to_vec::<i32>()?, [3, 4, 5]);
        Ok(())
    });
}

#[test]
fn exhausted_memory_is_retried_after_owners_are_released() {
    on_card(&[("CUDA_SIM_MEMORY", "64")], |device| {
        let model = Model::new();
        let _sum = model.share::<1, Int>(&model.fill(&vec![0; 20 << 20]), 0, DType::I32, ([3], [1]))?.add(1)?;
        assert!(count("device bytes") > 32 << 20);
        blank(40, &device).map(drop)
    });
}

#[test]
fn memory_that_is_not_as_described_is_refused() {
    on_card(&[], |device| {
        let model = Model::new();
        let owner = model.fill(&[0; 16]);
        let share = |offset, len, stride| model.share::<1, Int>(&owner, offset, DType::I32, ([len], [stride]));
        assert_error(share(2, 1, 1), ErrorKind::InvalidArgument, "not aligned");
        assert_error(share(4, 4, 1), ErrorKind::Shape, "leaves the pointer's allocation");
        assert_error(share(4, 3, -1), ErrorKind::Shape, "leaves the pointer's allocation");
        assert_error(share(0, 3, isize::MAX), ErrorKind::Shape, "leaves");
        assert_error(model.share::<1, Float>(&owner, 0, DType::I32, ([1], [1])), ErrorKind::DType, "i32");

        let at = |pointer, len| {
            let memory = CudaMemory { pointer, dtype: DType::I32, shape: &[len], strides: &[1] };
            // SAFETY: No element is on the card.
            unsafe { Tensor::<_, 1, Int>::from_cuda_memory(memory, (), CudaStream::DEFAULT, &device) }
        };
        for pointer in [0, model.pin(4) as u64, ptr::from_ref(&1i32) as u64] {
            assert_error(at(pointer, 1), ErrorKind::InvalidArgument, "not to memory on this card");
        }
        // PyTorch's empty tensors have a null pointer.
        assert!(at(0, 0)?.to_vec::<i32>()?.is_empty());
        Ok(())
    });
}
