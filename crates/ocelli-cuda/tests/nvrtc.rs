//! Compiles every kernel to CUDA with NVRTC, which needs no card and no driver.
//!
//! NVRTC must be on the library path, and `CUDA_PATH` must lead to its headers. Without them this test fails.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};

use cubecl::Compiler;
use cubecl::cuda::{CudaCompiler, install};
use cubecl::prelude::{CubeCount, CubeKernel, ExecutionMode, KernelId, KernelMetadata};
use cubecl::server::{Handle, KernelArguments};
use cubecl::stream_id::StreamId;
use cubecl_cpp::shared::{CompilationOptions, CppSupportedFeatures};
use cudarc::nvrtc::{CompileError, CompileOptions, compile_ptx_with_opts};
use ocelli_core::backend::{Op, ReduceOp, View};
use ocelli_core::*;
use ocelli_cubecl::{Buffer, Driver, Gpu, Kernel, Limits};

/// A device that runs nothing, reads as zeros, and keeps each kernel that it is given.
#[derive(Default)]
struct Recorder {
    kernels: Mutex<HashMap<KernelId, Kernel>>,
}

impl Driver for Recorder {
    /// WebGPU's default limits, so that a kernel that needs more fails here.
    fn limits(&self) -> Limits {
        Limits { buffer_bytes: 128 << 20, bindings: 7, shared_bytes: 16 << 10, units: 256, cubes: [65_535; 2] }
    }

    fn run(&self, job: &mut (dyn FnMut() + Send)) -> Result<()> {
        job();
        Ok(())
    }

    fn allocate(&self, bytes: usize) -> Result<Handle> {
        Ok(Handle::new(StreamId::current(), bytes as u64))
    }

    fn write(&self, bytes: usize, _: &[u8]) -> Result<Handle> {
        self.allocate(bytes)
    }

    fn launch(&self, kernel: Kernel, _: CubeCount, _: KernelArguments) -> Result<()> {
        self.kernels.lock().unwrap().insert(kernel.id(), kernel);
        Ok(())
    }

    fn read(&self, handle: Handle, reader: &mut dyn FnMut(&[u8])) -> Result<()> {
        reader(&vec![0; handle.size_in_used() as usize]);
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }
}

/// Calls every tensor operation that takes this dtype.
fn tensor_operations(device: &Device<Gpu>, dtype: DType) -> Result<()> {
    let x = Tensor::<_, 2, AnyKind>::zeros([3, 20_000], dtype, device)?;
    let mask = x.greater(&x)?;
    for to in [DType::Bool, DType::I8, DType::U32, DType::I64, DType::F16, DType::BF16, DType::F64] {
        let _ = x.cast_to::<AnyKind>(to)?;
    }
    let _ = mask.if_else(&x, &x)?;
    let _ = x.sort(1, SortOrder::Ascending)?;
    let _ = Tensor::concat([&x; 7], 0)?.resize([2, 2], Interpolation::Nearest)?;
    let _ = x.contiguous()?;
    let _ = (x.sum()?, x.mean()?, x.min()?, x.argmax()?);
    if dtype == DType::Bool {
        let _ = (mask.not()?, mask.nonzero_padded(5)?);
        compute(&mask, Op::RunningCount, &[]);
    } else if dtype.is_int() {
        arithmetic(&x.typed::<2, Int>()?)?;
    } else {
        let x = x.typed::<2, Float>()?;
        arithmetic(&x)?;
        let _ = (x.sqrt()?, x.exp()?, x.log()?, x.sigmoid()?, x.round()?, x.resize([2, 2], Interpolation::Bilinear)?);
    }
    Ok(())
}

fn arithmetic<K: Numeric>(x: &Tensor<Gpu, 2, K>) -> Result<()> {
    let _ = (x.neg()?, x.abs()?, x.add(x)?, x.sub(x)?, x.mul(x)?, x.div(x)?, x.minimum(x)?);
    let _ = (x.affine(x, x)?, x.clamp(x, x)?, x.matmul(&x.permute([1, 0])?)?);
    compute(x, Op::Histogram, &[x.slice(1, ..1)?.reshape([3])?.view()]);
    Ok(())
}

/// Calls every image operation that takes this dtype.
fn image_operations(device: &Device<Gpu>, dtype: DType) -> Result<()> {
    let image = Tensor::<_, 2, AnyKind>::zeros([40, 301], dtype, device)?;
    let _ = image.gradient(StructuringElement::disk(2), MorphOptions::default())?;
    if dtype.is_int() {
        let _ = image.typed::<2, Int>()?.connected_components(Connectivity::Eight)?;
    }
    let mask = image.greater(&image)?;
    let (components, _) = mask.connected_components_with_stats(Connectivity::Eight, StatsOptions::default())?;
    let _ = components.stats(StatsOptions::default())?;
    let _ = mask.erode(StructuringElement::cross([81, 601]), MorphOptions::default())?;
    let (labels, capacity) = (components.labels().reshape([1, 1, 40, 301])?, 3);
    for op in [ReduceOp::Sum, ReduceOp::Mean, ReduceOp::Min] {
        compute(&labels, Op::ReduceLabels { op, capacity }, &[image.reshape([1, 1, 40, 301])?.view()]);
    }
    compute(&labels.reshape([1, 40, 301])?, Op::MinAreaRects { capacity }, &[]);
    mask.distance_transform([1.0, 1.0]).map(drop)
}

/// Suppresses enough boxes to need every kernel.
fn box_operations(device: &Device<Gpu>, format: BoxFormat) -> Result<()> {
    let boxes = Tensor::<_, 2>::zeros([20_000, format.columns()], DType::F32, device)?;
    let _ =
        boxes.nms_padded(&Tensor::<_, 1>::zeros([20_000], DType::F32, device)?, NmsOptions::iou(0.5).format(format))?;
    boxes.slice(0, ..3)?.box_iou(&boxes, format).map(drop)
}

/// Calls the backend itself, where core would skip the call because the device reads as zeros.
fn compute<const D: usize, K: TensorKind>(first: &Tensor<Gpu, D, K>, op: Op, rest: &[View<'_, Buffer>]) {
    first.device().backend().compute(&op, &[&[first.view()], rest].concat()).unwrap();
}

/// The functions that the sources under `folder` pass to a launch.
fn launched_in_sources(folder: &Path, names: &mut BTreeSet<String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            launched_in_sources(&path, names);
            continue;
        }
        for line in std::fs::read_to_string(&path).unwrap().lines().filter(|line| !line.trim_start().starts_with("//"))
        {
            let before = line.split_once("::expand").map_or("", |(before, _)| before);
            let name = before.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
            names.extend(name.filter(|name| !name.is_empty()).map(String::from));
        }
    }
}

/// Compiles as CubeCL does for an H100, and returns the compiler's complaint if there is one.
fn compile(kernel: &Kernel, shared_limit: usize) -> Option<String> {
    let supports_features = CppSupportedFeatures { grid_constants: true, fast_math: true, ..Default::default() };
    let options = CompilationOptions { supports_features, ..Default::default() };
    let (definition, mode) = (kernel.define(), ExecutionMode::Checked);
    let cuda = CudaCompiler::default().compile(definition, &options, mode, kernel.address_type()).unwrap();
    let options = CompileOptions {
        arch: Some("sm_90a"),
        include_paths: vec![install::include_path().display().to_string()],
        ..Default::default()
    };
    let complaint = match compile_ptx_with_opts(cuda.to_string(), options) {
        Err(CompileError::CompileError { log, .. }) => log.to_string_lossy().into_owned(),
        Err(error) => error.to_string(),
        Ok(_) if cuda.shared_memory_size() > shared_limit => format!("{} shared bytes", cuda.shared_memory_size()),
        Ok(_) => return None,
    };
    Some(format!("{} {}: {complaint}", kernel.name(), kernel.id().stable_format()))
}

#[test]
fn every_kernel_compiles_for_cuda() -> Result<()> {
    let recorder = Arc::new(Recorder::default());
    let device = Device::new(Gpu::new(recorder.clone(), DeviceInfo::new("recorder", "none")));
    device.set_fallback_policy(FallbackPolicy::Deny);
    for &dtype in DType::ALL.iter().filter(|dtype| dtype.size() <= 4) {
        tensor_operations(&device, dtype)?;
        image_operations(&device, dtype)?;
    }
    for format in [BoxFormat::Xyxy, BoxFormat::Xywh, BoxFormat::Cxcywh, BoxFormat::Rotated] {
        box_operations(&device, format)?;
    }
    let wide = Tensor::<_, 1, Int>::zeros([2], DType::I64, &device)?;
    let _ = (wide.contiguous()?, wide.cast::<i32>()?, wide.cast::<f32>()?);
    let kernels: Vec<_> = recorder.kernels.lock().unwrap().drain().map(|(_, kernel)| kernel).collect();

    let mut missed = BTreeSet::new();
    launched_in_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../ocelli-cubecl/src"), &mut missed);
    assert!(missed.contains("merge_runs"), "the search of the sources finds kernels");
    missed.retain(|name| kernels.iter().all(|kernel| kernel.name().rsplit("::").next() != Some(name)));
    assert!(missed.is_empty(), "this test does not reach the kernels {missed:?}");

    let (queue, shared_limit) = (Mutex::new(kernels.iter()), recorder.limits().shared_bytes);
    let next = || queue.lock().unwrap().next();
    let work = || std::iter::from_fn(next).filter_map(|kernel| compile(kernel, shared_limit)).collect::<Vec<_>>();
    let complaints: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> =
            (0..std::thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(
        complaints.is_empty(),
        "{} of {} variants fail:\n{}",
        complaints.len(),
        kernels.len(),
        complaints.join("\n")
    );
    println!("NVRTC compiled {} variants", kernels.len());
    Ok(())
}
