//! What can be asked of one type, and made from it.

use ocelli_spirv::spirv::{Capability, Decoration, FPEncoding, Op, StorageClass};
use ocelli_spirv::{Constant, ErrorKind, Kind, Type, TypeWriter};

use crate::assembly::{Assembly, BUFFER_POINTER};

/// `f32`, `u32`, `vec3<f32>`, `mat2x3<f32>`, `array<f32, 5>`, `array<f32>`, a struct, a pointer and a function.
fn samples() -> [Type; 9] {
    let mut assembly = Assembly::new();
    let (float, uint) = (assembly.float(), assembly.uint());
    let vector = assembly.ty(Op::TypeVector, &[float, 3]);
    let matrix = assembly.ty(Op::TypeMatrix, &[vector, 2]);
    let five = assembly.value(Op::Constant, uint, &[5]);
    let array = assembly.ty(Op::TypeArray, &[float, five]);
    assembly.decorate(array, Decoration::ArrayStride, 4);
    let runtime = assembly.ty(Op::TypeRuntimeArray, &[float]);
    let structure = assembly.structure(&[(uint, 0), (array, 4)]);
    let pointer = assembly.ty(Op::TypePointer, &[StorageClass::Function as u32, structure]);
    let function = assembly.ty(Op::TypeFunction, &[float, uint, vector]);
    assembly.types([float, uint, vector, matrix, array, runtime, structure, pointer, function])
}

#[test]
fn composites_count_their_components() {
    let counts = samples().map(|ty| ty.component_count());
    assert_eq!(counts, [Some(0), Some(0), Some(3), Some(2), Some(5), None, Some(2), Some(0), Some(0)]);
}

#[test]
fn only_aggregates_and_variable_pointers_may_repeat() {
    let unique = |variable_pointers| samples().map(|ty| ty.must_be_unique(variable_pointers));
    assert_eq!(unique(false), [true, true, true, true, false, false, false, true, true]);
    assert_eq!(unique(true), [true, true, true, true, false, false, false, false, true]);

    let mut assembly = Assembly::new();
    assert!(!assembly.load().unwrap().has_variable_pointers());
    assembly.push(Op::Capability, &[Capability::VariablePointers as u32]);
    assert!(assembly.load().unwrap().has_variable_pointers());
}

#[test]
fn a_copy_without_decorations_has_none_at_any_depth() {
    let [_, uint, _, _, array, _, structure, pointer, _] = samples();
    assert_eq!(format!("{structure:#}"), "struct %8 { @Offset(0) u32, @Offset(4) @ArrayStride(4) array<f32, 5> }");
    assert_eq!(format!("{:#}", structure.without_decorations()), "struct %8 { u32, array<f32, 5> }");
    let edited = pointer.with_pointee(&array.with_element(&uint).unwrap()).unwrap();
    assert_eq!(format!("{:#}", edited.without_decorations()), "ptr<Function, array<u32, 5>>");
}

#[test]
fn an_edited_type_equals_the_same_type_from_a_module() {
    let [float, uint, vector, matrix, array, runtime, structure, pointer, function] = samples();
    let edits = [
        (vector.with_element(&uint), "vec3<u32>"),
        (array.with_element(&vector), "@ArrayStride(4) array<vec3<f32>, 5>"),
        (runtime.with_element(&matrix), "array<mat2x3<f32>>"),
        (pointer.with_pointee(&float), "ptr<Function, f32>"),
        (function.with_return_type(&uint), "fn(u32, vec3<f32>) -> u32"),
    ];
    for (edited, text) in edits {
        assert_eq!(format!("{:#}", edited.unwrap()), text);
    }
    let restored = pointer.with_pointee(&float).unwrap().with_pointee(&structure).unwrap();
    assert!(std::collections::HashSet::from([pointer]).contains(&restored));
}

#[test]
fn an_edit_that_makes_no_type_is_refused() {
    let [float, _, vector, matrix, array, _, _, _, function] = samples();
    let refusals = [
        (float.with_element(&float), "f32 has no element type"),
        (array.with_pointee(&float), "array<f32, 5> is not a pointer"),
        (vector.with_return_type(&float), "vec3<f32> is not a function"),
        (vector.with_element(&vector), "vec3<f32> cannot be made of vec3<f32>"),
        (matrix.with_element(&float), "mat2x3<f32> cannot be made of f32"),
        (array.with_element(&function), "array<f32, 5> cannot be made of fn(u32, vec3<f32>) -> f32"),
    ];
    for (result, message) in refusals {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
}

#[test]
fn a_newer_kind_is_kept_with_its_operands() {
    let mut assembly = Assembly::new();
    let (float, uint) = (assembly.float(), assembly.uint());
    let tensors = [2, 3, 2].map(|rank| {
        let rank = assembly.value(Op::Constant, uint, &[rank]);
        assembly.ty(Op::TypeTensorARM, &[float, rank])
    });
    let payload = assembly.ty(Op::TypeAvcImePayloadINTEL, &[]);
    let holder = assembly.ty(Op::TypeStruct, &[tensors[0], payload]);
    let [a, other_rank, same, holder] = assembly.types([tensors[0], tensors[1], tensors[2], holder]);
    assert!(matches!(a.kind(), Kind::Unknown { opcode: Op::TypeTensorARM }));
    assert_eq!(holder.to_string(), "struct %10 { OpTypeTensorARM(f32, 2), OpTypeAvcImePayloadINTEL() }");
    assert!(a == same && a != other_rank);
}

#[test]
fn operands_newer_than_the_tools_are_read() {
    let mut assembly = Assembly::new();
    let uint = assembly.uint();
    let brain = assembly.ty(Op::TypeFloat, &[16, FPEncoding::BFloat16KHR as u32]);
    let tiny = assembly.ty(Op::TypeFloat, &[8, FPEncoding::Float8E4M3EXT as u32]);
    assembly.value(Op::Constant, tiny, &[0x38]);
    let [scope, rows, usage] = [3, 16, 0].map(|value| assembly.value(Op::Constant, uint, &[value]));
    let columns = assembly.value(Op::SpecConstant, uint, &[8]);
    assembly.decorate(columns, Decoration::SpecId, 4);
    let matrix = assembly.ty(Op::TypeCooperativeMatrixKHR, &[brain, scope, rows, columns, usage]);
    let long = assembly.ty(Op::TypeStruct, &[uint]);
    assembly.push(Op::TypeStructContinuedINTEL, &[tiny]);

    let [matrix, long] = assembly.types([matrix, long]);
    assert_eq!(matrix.to_string(), "cooperative_matrix<bf16, 16, spec(4) = 8, scope 3, use 0>");
    assert!(matches!(matrix.kind(), Kind::CooperativeMatrix { columns: Constant::Specialized { spec_id: 4, .. }, .. }));
    assert_eq!(long.to_string(), "struct %10 { u32, f8<Float8E4M3EXT> }");
}

#[test]
fn equal_types_are_written_once() {
    let mut assembly = Assembly::new();
    let [announced, float] = [assembly.id(), assembly.float()];
    assembly.push(Op::TypeForwardPointer, &[announced, BUFFER_POINTER]);
    let node = assembly.ty(Op::TypeStruct, &[float, announced]);
    assembly.push(Op::TypePointer, &[announced, BUFFER_POINTER, node]);
    let outer_node = assembly.ty(Op::TypeStruct, &[float, announced]);
    let outer = assembly.ty(Op::TypePointer, &[BUFFER_POINTER, outer_node]);

    let mut writer = TypeWriter::new(100);
    let [outer, announced] = assembly.types([outer, announced]).map(|ty| writer.write(&ty).unwrap());
    assert_eq!(outer, announced);
    let written = writer.finish();
    let opcodes: Vec<_> = written.types.iter().map(|instruction| instruction.class.opcode).collect();
    assert_eq!(opcodes, [Op::TypeFloat, Op::TypeForwardPointer, Op::TypeStruct, Op::TypePointer]);
    assert_eq!(written.bound, 103);
}

#[test]
fn a_writer_refuses_to_run_out_of_ids() {
    let [_, _, vector, ..] = samples();
    assert_eq!(TypeWriter::new(u32::MAX - 1).write(&vector).unwrap_err().kind(), ErrorKind::Limit);
}
