//! The interface agrees with `spirv-cross --reflect`.

use ocelli_spirv::{Access, Binding, Constant, Kind, Member, Resource, Slot, Type};
use serde_json::{Value, json};

use crate::tools::{self, SOURCES};

const SECTIONS: [(&str, Resource); 8] = [
    ("ssbos", Resource::Storage),
    ("ubos", Resource::Uniform),
    ("push_constants", Resource::PushConstants),
    ("images", Resource::Handle),
    ("textures", Resource::Handle),
    ("separate_images", Resource::Handle),
    ("separate_samplers", Resource::Handle),
    ("acceleration_structures", Resource::Handle),
];

#[test]
fn bindings_offsets_and_strides_agree() {
    for (name, target) in SOURCES {
        println!("{name} for {target}");
        let module = tools::build(name, target);
        if module.bindings().is_empty() {
            assert!(["cooperative.comp", "opencl.spvasm"].contains(&name));
            continue;
        }
        let theirs = tools::reflect(&module);
        let mut ours: Vec<_> = module.bindings().iter().chain(module.push_constants()).collect();
        for (section, resource) in SECTIONS {
            for entry in theirs[section].as_array().into_iter().flatten() {
                let number = |key: &str| entry[key].as_u64().map(|number| number as u32);
                let slot = number("set").zip(number("binding")).map(|(set, binding)| Slot { set, binding });
                let binding = ours.remove(ours.iter().position(|binding| binding.slot() == slot).unwrap());
                assert_eq!(binding.resource(), resource, "{entry}");
                compare_binding(binding, entry, &theirs["types"]);
            }
        }
        assert!(ours.is_empty(), "spirv-cross does not list {ours:?}");
    }
}

fn compare_binding(binding: &Binding, entry: &Value, types: &Value) {
    let is_storage = binding.resource() == Resource::Storage || entry["format"].is_string();
    assert_eq!(is_storage && binding.access() == Access::Read, entry["readonly"] == true, "{entry}");
    assert_eq!(binding.access() == Access::Write, entry["writeonly"] == true, "{entry}");
    if matches!(binding.resource(), Resource::Storage | Resource::Uniform) {
        assert_eq!(json!(binding.ty().size()), entry["block_size"], "{entry}");
    }
    if binding.resource() != Resource::Handle {
        compare_struct(binding.ty(), entry, types);
    }
}

fn compare_struct(ty: &Type, entry: &Value, types: &Value) {
    let theirs = types[entry["type"].as_str().unwrap()]["members"].as_array().unwrap();
    assert_eq!(ty.members().len(), theirs.len(), "{ty}");
    for (member, entry) in ty.members().iter().zip(theirs) {
        compare_member(member, entry);
        let mut inner = member.ty();
        while let Kind::Array { element, .. } | Kind::RuntimeArray { element } = inner.kind() {
            inner = element;
        }
        if matches!(inner.kind(), Kind::Struct { .. }) {
            compare_struct(&inner, entry, types);
        }
    }
}

fn compare_member(member: &Member, entry: &Value) {
    assert_eq!(member.name().unwrap_or("_m0"), entry["name"]);
    assert_eq!(json!(member.offset()), entry["offset"], "{entry}");
    assert_eq!(json!(member.ty().array_stride()), entry["array_stride"], "{entry}");
    assert_eq!(json!(member.matrix_stride()), entry["matrix_stride"], "{entry}");
    assert_eq!(member.is_row_major(), entry["row_major"] == true, "{entry}");
}

#[test]
fn members_have_the_sizes_of_std140() {
    let module = tools::build("buffers.comp", "vulkan1.2");
    let camera = module.bindings().iter().find(|binding| binding.name() == "camera").unwrap();
    let sizes: Vec<_> = camera.ty().members().iter().map(|member| member.size().unwrap()).collect();
    assert_eq!(sizes, [4, 3 * 16, 4 * 16, 3 * 2 * 16, 12]);
}

#[test]
fn the_workgroup_size_is_the_same_as_a_built_in_and_as_a_mode() {
    let expected = [Constant::Specialized { spec_id: 7, default: 16 }, Constant::Literal(4), Constant::Literal(1)];
    for target in ["vulkan1.0", "vulkan1.3"] {
        assert_eq!(tools::build("buffers.comp", target).entry_points()[0].workgroup_size, Some(expected));
    }
}

#[test]
fn each_glsl_binding_says_what_it_takes() {
    let module = tools::build("buffers.comp", "vulkan1.2");
    let takes = |name: &str| {
        let binding = module.bindings().iter().chain(module.push_constants()).find(|each| each.name() == name).unwrap();
        binding.argument().map_or_else(|error| error.to_string(), |argument| argument.to_string())
    };
    assert_eq!(takes("Boxes"), "f32 tensor [N, 4]");
    assert_eq!(takes("weights"), "f32 tensor of at least 5 elements");
    assert_eq!(takes("step"), "index: u32, shift.x: f32, shift.y: f32");
    assert_eq!(takes("nearest"), "sampler is not a buffer");
}
