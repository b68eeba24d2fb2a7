// Two entry points that share some bindings, with atomics and nested uniforms.
struct Window { size: vec2<u32>, gain: f32 }
struct Params { window: Window, @align(16) invert: u32 }
struct Histogram { total: atomic<u32>, bins: array<atomic<u32>> }

@group(0) @binding(0) var<storage, read> pixels: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> histogram: Histogram;
@group(1) @binding(0) var<uniform> params: Params;

fn bin(i: u32) -> u32 { return u32(pixels[i].x * params.window.gain); }

@compute @workgroup_size(8, 4)
fn count(@builtin(global_invocation_id) id: vec3<u32>) { atomicAdd(&histogram.bins[bin(id.x)], 1u); }

@compute @workgroup_size(1)
fn reset() { atomicStore(&histogram.total, 0u); }
