//! Custom kernels.

#[cfg(feature = "khronos-tests")]
mod glsl;
mod launch;
mod mismatch;

use ocelli_core::{Device, Element, Tensor, Value};
use ocelli_wgpu::{Kernel, KernelSource, Wgpu};

/// Numbers the `var` declarations in set 0, and runs `body` once for each `i`.
fn wgsl(declarations: &[&str], body: &str) -> String {
    let declare = |(number, declaration): (usize, &&str)| match declaration.starts_with("var<") {
        true => format!("@group(0) @binding({number}) {declaration};\n"),
        false => format!("{declaration}\n"),
    };
    let declarations: String = declarations.iter().enumerate().map(declare).collect();
    let main = "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>)";
    format!("{declarations}{main} {{ let i = id.x; {body} }}")
}

fn kernel(device: &Device<Wgpu>, declarations: &[&str], body: &str) -> Kernel {
    Kernel::new(device, KernelSource::Wgsl(&wgsl(declarations, body))).unwrap()
}

fn tensor<E: Element<Kind: ocelli_core::TensorKind>, const D: usize>(
    device: &Device<Wgpu>,
    values: &[E],
    shape: [usize; D],
) -> Value<Wgpu> {
    Tensor::from_slice(values, shape, device).unwrap().into()
}
