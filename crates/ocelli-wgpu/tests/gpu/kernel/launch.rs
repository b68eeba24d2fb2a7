//! Calls that fit give the right result, and stay on the device.

use ocelli_core::{DType, Tensor, f16};
use ocelli_spirv::Module;
use ocelli_wgpu::{Kernel, KernelSource};

use super::{kernel, tensor, wgsl};
use crate::fresh_device;

#[test]
fn numbers_and_bools_reach_their_members_in_wgsl_and_in_spirv() {
    let device = fresh_device();
    let declarations = [
        "struct Window { shift: i32, size: vec2<u32> } struct Params { gain: f32, @align(16) window: Window, @align(16) on: u32 }",
        "var<uniform> params: Params",
        "var<uniform> bias: f32",
        "var<storage, read_write> seen: array<f32>",
    ];
    let body = "let w = params.window;
        seen[i] = array(params.gain, f32(w.shift), f32(w.size.x), f32(w.size.y), f32(params.on), bias)[i];";
    let text = wgsl(&declarations, body);
    let binary = Module::from_wgsl(&text).unwrap();
    for source in [KernelSource::Wgsl(&text), KernelSource::Spirv(bytemuck::cast_slice(binary.words()))] {
        let inputs = [
            ("gain", 0.5.into()),
            ("window.shift", (-3).into()),
            ("params.window.size.x", 640.into()),
            ("window.size.y", 480.0.into()),
            ("on", true.into()),
            ("bias", 7.into()),
        ];
        let [seen] = Kernel::new(&device, source).unwrap().launch(&inputs, [("seen", &[6])], [6, 1, 1]).unwrap();
        assert_eq!(seen.to_vec::<f32>().unwrap(), [0.5, -3.0, 640.0, 480.0, 1.0, 7.0]);
    }
}

#[test]
fn masks_and_views_are_converted_without_the_host() {
    let device = fresh_device();
    let declarations = [
        "var<storage> mask: array<u32>",
        "var<storage> values: array<i32>",
        "var<storage, read_write> kept: array<i32>",
    ];
    let kernel = kernel(&device, &declarations, "kept[i] = i32(mask[i]) * values[i];");
    let mask = Tensor::from_slice(&[true, false, true, true, true, false], [6], &device).unwrap().flip(0).unwrap();
    let values = Tensor::from_slice(&[1, 2, 3, 4, 5, 6], [2, 3], &device).unwrap().permute([1, 0]).unwrap();

    let before = device.counters();
    let inputs = [("mask", mask.into()), ("values", values.into())];
    let [kept] = kernel.launch(&inputs, [("kept", &[3, 2])], [6, 1, 1]).unwrap();
    let moved = device.counters().since(before);
    assert_eq!((moved.downloads, moved.uploads, moved.fallbacks), (0, 0, 0));
    assert_eq!((kept.shape(), kept.dtype()), (&[3, 2][..], DType::I32));
    assert_eq!(kept.to_vec::<i32>().unwrap(), [0, 4, 2, 5, 0, 6]);
}

#[test]
fn a_kernel_sees_only_its_slice_of_a_buffer() {
    let device = fresh_device();
    let declarations = ["var<storage> values: array<u32>", "var<storage, read_write> ends: vec3<u32>"];
    let kernel =
        kernel(&device, &declarations, "let n = arrayLength(&values); ends = vec3(n, values[0], values[n - 1]);");
    let all = Tensor::from_vec((0..100u32).collect(), [100], &device).unwrap();
    for (range, expected) in [(0..5, [5, 0, 4]), (97..100, [3, 97, 99])] {
        let inputs = [("values", all.slice(0, range).unwrap().into())];
        let [ends] = kernel.launch(&inputs, [("ends", &[3])], [1, 1, 1]).unwrap();
        assert_eq!(ends.to_vec::<u32>().unwrap(), expected);
    }
}

#[test]
fn outputs_start_as_zeros_and_come_in_the_order_asked_for() {
    let device = fresh_device();
    let declarations = ["var<storage, read_write> count: atomic<u32>", "var<storage, read_write> marks: array<f32>"];
    let kernel = kernel(&device, &declarations, "atomicAdd(&count, 1u); marks[i] += 2.0;");
    // The later rounds get the memory of the earlier ones from the pool.
    for _ in 0..4 {
        let [marks, count] = kernel.launch(&[], [("marks", &[4]), ("count", &[])], [3, 1, 1]).unwrap();
        assert_eq!((marks.to_vec::<f32>().unwrap(), count.item::<u32>().unwrap()), (vec![2.0, 2.0, 2.0, 0.0], 3));
    }
}

#[test]
fn an_array_of_structs_is_a_table_and_one_tensor_may_fill_two_inputs() {
    let device = fresh_device();
    let declarations = [
        "struct Box { low: vec2<f32>, high: vec2<f32> }",
        "var<storage> a: array<Box>",
        "var<uniform> b: array<vec4<f32>, 2>",
        "var<storage> c: array<Box>",
        "var<storage, read_write> spans: array<vec2<f32>>",
    ];
    let kernel = kernel(&device, &declarations, "spans[i] = a[i].high - c[i].low + b[1].xy;");
    let boxes = tensor(&device, &[0.0f32, 1.0, 4.0, 3.0, 10.0, 20.0, 11.0, 25.0], [2, 4]);
    let [spans] =
        kernel.launch(&["a", "b", "c"].map(|name| (name, boxes.clone())), [("spans", &[2, 2])], [2, 1, 1]).unwrap();
    assert_eq!(spans.to_vec::<f32>().unwrap(), [14.0, 22.0, 11.0, 25.0]);
}

#[test]
fn halves_wide_integers_and_push_constants_work_where_the_device_has_them() {
    let device = fresh_device();
    let declarations = [
        "enable f16; struct Step { scale: f32, base: i64 } var<immediate> step: Step;",
        "var<storage> halves: array<f16>",
        "var<storage, read_write> wide: array<i64>",
    ];
    let text = wgsl(&declarations, "wide[i] = step.base + i64(f32(halves[i]) * step.scale);");
    let needed = wgpu::Features::SHADER_F16 | wgpu::Features::SHADER_INT64 | wgpu::Features::IMMEDIATES;
    let compiled = Kernel::new(&device, KernelSource::Wgsl(&text));
    assert_eq!(compiled.is_ok(), device.backend().wgpu_device().features().contains(needed), "{compiled:?}");
    if let Ok(kernel) = compiled {
        let halves = tensor(&device, &[1.5, 2.0, -4.0].map(f16::from_f32), [3]);
        let inputs = [("halves", halves), ("scale", 2.0.into()), ("base", (1i64 << 40).into())];
        let [wide] = kernel.launch(&inputs, [("wide", &[3])], [3, 1, 1]).unwrap();
        assert_eq!(wide.to_vec::<i64>().unwrap(), [3, 4, -8].map(|step| (1 << 40) + step));
    }
}

#[test]
fn an_entry_point_takes_only_the_bindings_that_it_uses() {
    let device = fresh_device();
    let source = KernelSource::Wgsl(
        "@group(0) @binding(0) var<storage, read_write> a: u32;
         @group(2) @binding(5) var<storage, read_write> b: u32;
         @compute @workgroup_size(1) fn first() { a = 1; }
         @compute @workgroup_size(2, 3) fn second() { b = 2; }",
    );
    let second = Kernel::with_entry_point(&device, source, "second").unwrap();
    assert_eq!(second.workgroup_size(), [2, 3, 1]);
    let [b] = second.launch(&[], [("2.5", &[])], [1, 1, 1]).unwrap();
    assert_eq!(b.item::<u32>().unwrap(), 2);

    assert_eq!(
        Kernel::new(&device, source).unwrap_err().to_string(),
        "Kernel::new: the module has the entry points `first`, `second`: pick one with `with_entry_point`"
    );
    assert_eq!(
        Kernel::with_entry_point(&device, source, "third").unwrap_err().to_string(),
        "Kernel::with_entry_point: the module has no entry point `third`, only `first`, `second`"
    );
}

#[test]
fn an_empty_grid_takes_and_gives_empty_tensors() {
    let device = fresh_device();
    let kernel =
        kernel(&device, &["var<storage> x: array<u32>", "var<storage, read_write> y: array<u32>"], "y[i] = x[i];");
    let [y] = kernel.launch(&[("x", tensor::<bool, 2>(&device, &[], [0, 3]))], [("y", &[0, 3])], [0, 1, 1]).unwrap();
    assert_eq!((y.shape(), y.to_vec::<u32>().unwrap()), (&[0, 3][..], vec![]));
}

#[test]
fn a_write_past_the_end_of_an_output_harms_no_other_tensor() {
    let device = fresh_device();
    let kernel = kernel(&device, &["var<storage, read_write> y: array<u32>"], "y[i] = 9;");
    let neighbour = Tensor::from_slice(&[1u32; 4], [4], &device).unwrap();
    let [y] = kernel.launch(&[], [("y", &[4])], [4096, 1, 1]).unwrap();
    assert_eq!((y.to_vec::<u32>().unwrap(), neighbour.to_vec::<u32>().unwrap()), (vec![9; 4], vec![1; 4]));
}

#[test]
fn a_long_sum_does_not_exhaust_the_stack() {
    let body = format!("let a = i + 1; y = a{};", "+a".repeat(2999));
    let kernel = kernel(&fresh_device(), &["var<storage, read_write> y: u32"], &body);
    let [y] = kernel.launch(&[], [("y", &[])], [1, 1, 1]).unwrap();
    assert_eq!(y.item::<u32>().unwrap(), 3000);
}
