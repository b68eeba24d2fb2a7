//! Every kind of type is read with its operands.

use std::collections::HashSet;

use ocelli_spirv::spirv::{Decoration, StorageClass};
use ocelli_spirv::{Constant, Kind, Module, Type};

use crate::tools::{self, SOURCES};

fn named<'a>(module: &'a Module, name: &str) -> &'a Type {
    module.types().iter().find(|ty| ty.name() == Some(name)).unwrap()
}

#[test]
fn the_sources_cover_all_26_kinds_with_their_operands() {
    let types: Vec<_> = SOURCES.iter().flat_map(|(name, target)| tools::build(name, target).types().to_vec()).collect();
    assert!(!types.iter().any(|ty| matches!(ty.kind(), Kind::Unknown { .. })));
    assert_eq!(types.iter().map(|ty| std::mem::discriminant(&ty.kind())).collect::<HashSet<_>>().len(), 26);

    let printed: HashSet<_> = types.iter().map(Type::to_string).collect();
    for expected in [
        "void",
        "bool",
        "i64",
        "u8",
        "f16",
        "vec16<f32>",
        "mat2x3<f32>",
        "image<f32, 2D, storage, R32f>",
        "image<void, 2D, maybe depth, arrayed, Unknown, ReadOnly>",
        "sampler",
        "sampled<image<f32, 2D, depth, arrayed, sampled, Unknown>>",
        "array<f32, 5000000000>",
        "array<f32, spec(3) = 5>",
        "array<f16>",
        "struct Box { low: vec2<f32>, high: vec2<f32> }",
        "opaque<\"context\">",
        "ptr<Workgroup, f32>",
        "fn(pipe<WriteOnly>, queue) -> u32",
        "event",
        "device_event",
        "reserve_id",
        "forward ptr<PhysicalStorageBuffer, struct Node { value: f32, next: ptr<PhysicalStorageBuffer, Node> }>",
        "pipe_storage",
        "named_barrier",
        "acceleration_structure",
        "cooperative_matrix<f16, 16, 8, scope 3>",
        "ray_query",
    ] {
        assert!(printed.contains(expected), "{expected} is not among {printed:#?}");
    }
}

#[test]
fn a_length_that_is_an_expression_is_given_by_its_id() {
    let module = tools::build("buffers.comp", "vulkan1.2");
    let is_computed = |ty: &&Type| matches!(ty.kind(), Kind::Array { length: Constant::Defined { .. }, .. });
    let tile = module.types().iter().find(is_computed).unwrap();
    assert_eq!((tile.component_count(), tile.size()), (None, None));
}

#[test]
fn a_linked_list_leads_back_to_itself_in_any_module() {
    let [module, other] = ["vulkan1.1", "vulkan1.3"].map(|target| tools::build("linked_list.comp", target));
    let node = named(&module, "Node");
    let Kind::Pointer { storage_class, pointee } = node.members()[1].ty().kind() else { panic!("{node}") };
    assert_eq!((storage_class, &pointee), (StorageClass::PhysicalStorageBuffer, node));
    assert_eq!(node, named(&other, "Node"));
    assert_ne!(node, &node.without_decorations());
    assert_eq!(node.size(), Some(16));
}

#[test]
fn a_group_decorates_its_targets() {
    let module = tools::build("opencl.spvasm", "spv1.3");
    let even = named(&module, "Even");
    assert_eq!(even.decorations()[0].kind(), Decoration::CPacked);
    assert_eq!(even.members()[0].decorations()[0].kind(), Decoration::Volatile);
    assert_eq!(even.members()[1].decorations(), []);
}
