//! Counts boxes that touch in a depth picture, with a kernel of its own between `dilate` and `connected_components`.
//!
//! Run it with `cargo run -p ocelli-wgpu --example custom_kernel`.

use ocelli_core::{
    ConnectedComponents, Connectivity, FallbackPolicy, Int, MorphOptions, Morphology, Result, StructuringElement,
    Tensor,
};
use ocelli_wgpu::{Kernel, KernelSource, Wgpu};

/// Keeps the pixels of a surface, and drops those where the height jumps to the right or below.
const CUT_AT_JUMPS: &str = "
struct Params { width: u32, jump: f32 }
@group(0) @binding(0) var<storage, read> heights: array<f32>;
@group(0) @binding(1) var<storage, read_write> surface: array<u32>;
@group(0) @binding(2) var<uniform> params: Params;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = id.y * params.width + id.x;
    if id.x + 1 >= params.width || i + params.width >= arrayLength(&heights) { return; }
    let rise = max(abs(heights[i + 1] - heights[i]), abs(heights[i + params.width] - heights[i]));
    surface[i] = u32(heights[i] > 0 && rise < params.jump);
}";

const WIDTH: u32 = 200;
const HEIGHT: u32 = 100;

/// The height above the floor: three boxes side by side, seen by a sensor that loses every seventh row.
fn height_at(x: u32, y: u32) -> f32 {
    match (x, y) {
        _ if y.is_multiple_of(7) => 0.0,
        (20..70, 20..80) => 0.3,
        (70..130, 10..60) => 0.5,
        (130..180, 30..90) => 0.2,
        _ => 0.0,
    }
}

fn main() -> Result<()> {
    let device = Wgpu::device()?;
    device.set_fallback_policy(FallbackPolicy::Deny);
    let kernel = Kernel::new(&device, KernelSource::Wgsl(CUT_AT_JUMPS))?;
    let pixels = (0..WIDTH * HEIGHT).map(|index| height_at(index % WIDTH, index / WIDTH)).collect();
    let sensed = Tensor::from_vec(pixels, [HEIGHT as usize, WIDTH as usize], &device)?;

    let heights = sensed.dilate(StructuringElement::rect([3, 3]), MorphOptions::default())?;
    let [surface] = kernel.launch(
        &[("heights", (&heights).into()), ("width", WIDTH.into()), ("jump", 0.05.into())],
        [("surface", heights.shape())],
        [WIDTH.div_ceil(kernel.workgroup_size()[0]), HEIGHT, 1],
    )?;
    let boxes = surface.typed::<2, Int>()?.connected_components(Connectivity::Four)?;

    assert_eq!(device.counters().downloads, 0, "nothing has left the device so far");
    let count = boxes.count()?;
    println!("{count} boxes on {}", device.info());
    assert_eq!(count, 3);
    Ok(())
}

#[test]
fn the_example_finds_its_boxes() -> Result<()> {
    main()
}
