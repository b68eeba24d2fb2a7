//! SPIR-V from `glslangValidator`, which must be on the path.

use std::io::Write;
use std::process::{Command, Stdio};

use ocelli_wgpu::{Kernel, KernelSource};

use super::tensor;
use crate::fresh_device;

const SCALE: &str = "#version 460
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Samples { float samples[]; };
layout(binding = 1) writeonly buffer Result { float values[]; } scaled;
layout(set = 1, binding = 0) uniform Params { float gain; bool negate; };
layout(push_constant) uniform Step { int bias; } step;
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < samples.length()) scaled.values[i] = (negate ? -gain : gain) * samples[i] + step.bias;
}";

fn compile(flags: [&str; 2]) -> Vec<u8> {
    let path = format!("{}/scale-{}.spv", env!("CARGO_TARGET_TMPDIR"), flags.concat());
    let mut command = Command::new("glslangValidator");
    command.args(["--stdin", "-S", "comp", "-o", &path]).args(flags).stdin(Stdio::piped());
    let mut compiler = command.spawn().expect("glslangValidator is installed");
    compiler.stdin.take().unwrap().write_all(SCALE.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
    std::fs::read(path).unwrap()
}

#[test]
fn glsl_runs_by_its_names_or_without_them_by_its_slots() {
    let device = fresh_device();
    let named = ["samples", "gain", "negate", "bias", "scaled"];
    let stripped = ["0.0", "1.0.0", "1.0.1", "push_constants", "0.1"];
    for (flags, [samples, gain, negate, bias, scaled]) in
        [(["--target-env", "vulkan1.0"], named), (["--target-env", "vulkan1.2"], named), (["-V", "-g0"], stripped)]
    {
        let kernel = Kernel::new(&device, KernelSource::Spirv(&compile(flags))).unwrap();
        let values = tensor(&device, &[1.0f32, 2.0, 3.0], [3]);
        let inputs = [(samples, values), (gain, 2.into()), (negate, true.into()), (bias, 10.into())];
        let [result] = kernel.launch(&inputs, [(scaled, &[3])], [1, 1, 1]).unwrap();
        assert_eq!(result.to_vec::<f32>().unwrap(), [8.0, 6.0, 4.0], "{flags:?}");
    }
}
