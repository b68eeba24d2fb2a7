//! The interface of WGSL kernels, and what each binding takes.

use ocelli_spirv::{Access, Argument, Constant, ErrorKind, Module, Resource, Result};

const STRUCTS: &str = "enable f16;
    struct Box { low: vec2<f32>, high: vec2<f32> }
    struct Mixed { score: f32, label: i32 }
    struct Gap { weight: f32, point: vec2<f32> }
    struct Tail { point: vec3<f32> }
    struct Counted { count: atomic<u32>, pairs: array<array<u32, 2>> }";

fn argument(space: &str, ty: &str) -> Result<Argument> {
    let source = format!("{STRUCTS} @group(0) @binding(0) var<{space}> data: {ty};");
    Module::from_wgsl(&source).unwrap().bindings()[0].argument()
}

#[test]
fn a_binding_takes_the_tensor_with_its_bytes() {
    for (ty, form) in [
        ("f32", "f32 tensor"),
        ("array<f16>", "f16 tensor"),
        ("array<atomic<i32>>", "i32 tensor"),
        ("array<u64, 6>", "u64 tensor of at least 6 elements"),
        ("mat2x2<f32>", "f32 tensor of at least 4 elements"),
        ("array<vec4<u32>>", "u32 tensor of a multiple of 4 elements"),
        ("array<vec3<f32>>", "f32 tensor [.., 4] (padded vectors)"),
        ("array<Box>", "f32 tensor [N, 4]"),
        ("array<Box, 3>", "f32 tensor [N, 4] of at least 12 elements"),
        ("Counted", "u32 tensor of 1 + 2 N elements"),
    ] {
        assert_eq!(argument("storage, read_write", ty).unwrap().to_string(), form, "{ty}");
    }
}

#[test]
fn a_layout_that_no_tensor_has_is_refused_with_the_reason() {
    for (ty, reason) in [
        ("array<Mixed>", "struct Mixed { score: f32, label: i32 } mixes f32 and i32"),
        ("array<Gap>", "struct Gap { weight: f32, point: vec2<f32> } has padding between members"),
        (
            "array<Tail>",
            "array<struct Tail { point: vec3<f32> }> has padding: its items of 12 bytes lie 16 bytes apart",
        ),
        ("mat3x3<f32>", "mat3x3<f32> has padding"),
    ] {
        let error = argument("storage", ty).unwrap_err();
        assert_eq!((error.kind(), error.to_string()), (ErrorKind::Unbindable, reason.into()));
    }
}

#[test]
fn a_form_admits_only_shapes_that_line_up_with_its_items() {
    let admits = |ty, shape: &[usize]| match argument("storage, read_write", ty).unwrap() {
        Argument::Tensor(form) => form.admits(shape),
        _ => panic!("a storage buffer takes a tensor"),
    };
    assert!(admits("array<Box>", &[3, 4]) && !admits("array<Box>", &[4, 3]) && !admits("array<Box>", &[12]));
    assert!(admits("array<vec3<f32>>", &[2, 2, 4]) && !admits("array<vec3<f32>>", &[4, 3]));
    assert!(admits("array<vec2<f32>>", &[2, 3]) && !admits("array<vec2<f32>>", &[3, 3]));
    assert!(admits("Counted", &[5]) && !admits("Counted", &[4]));
}

#[test]
fn a_uniform_takes_scalars_unless_it_holds_an_array() {
    assert_eq!(argument("uniform", "f32").unwrap().to_string(), "f32");
    assert_eq!(argument("uniform", "array<vec4<f32>, 2>").unwrap().to_string(), "f32 tensor of at least 8 elements");
    let source = "struct Params { gain: f32, size: vec2<u32> } @group(0) @binding(0) var<uniform> params: Params;";
    let Ok(Argument::Scalars(fields)) = Module::from_wgsl(source).unwrap().bindings()[0].argument() else { panic!() };
    let places: Vec<_> = fields.iter().map(|field| (field.path.as_str(), field.offset)).collect();
    assert_eq!(places, [("gain", 0), ("size.x", 8), ("size.y", 12)]);
}

#[test]
fn each_entry_point_has_its_own_size_and_bindings() {
    let module = Module::from_wgsl(include_str!("../khronos/sources/kernel.wgsl")).unwrap();
    let [count, reset] = module.entry_points() else { panic!("{:?}", module.entry_points()) };
    assert_eq!((count.name.as_str(), count.workgroup_size), ("count", Some([8, 4, 1].map(Constant::Literal))));
    let used = |entry_point| -> Vec<_> {
        module
            .used_by(entry_point)
            .iter()
            .map(|each| (each.name().into_owned(), each.resource(), each.access()))
            .collect()
    };
    let histogram = ("histogram".into(), Resource::Storage, Access::ReadWrite);
    let pixels = ("pixels".into(), Resource::Storage, Access::Read);
    assert_eq!(used(count), [pixels, histogram.clone(), ("params".into(), Resource::Uniform, Access::Read)]);
    assert_eq!(used(reset), [histogram]);
}

#[test]
fn an_override_takes_its_default() {
    let module = Module::from_wgsl("override side = 8u; @compute @workgroup_size(side, side) fn main() {}").unwrap();
    assert_eq!(module.entry_points()[0].workgroup_size, Some([8, 8, 1].map(Constant::Literal)));
}

#[test]
fn a_mistake_in_wgsl_is_shown_with_its_line() {
    let message = Module::from_wgsl("fn main() {\n let x = missing; }").unwrap_err().to_string();
    assert!(
        message.starts_with("invalid WGSL: ") && message.contains("`missing`") && message.contains(":2:"),
        "{message}"
    );
}

#[test]
fn long_chains_in_wgsl_do_not_exhaust_the_stack() {
    for body in [format!("_ = a{};", "+a".repeat(3000)), format!("if b {{}}{}", "else if b{}".repeat(500))] {
        let source = format!("@compute @workgroup_size(1) fn main() {{ let a = 1; let b = true; {body} }}");
        assert_eq!(Module::from_wgsl(&source).unwrap().entry_points().len(), 1);
    }
}
