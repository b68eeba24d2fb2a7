//! Damaged modules are errors, and extreme ones cost time in proportion to their size.

use std::collections::HashSet;

use ocelli_spirv::spirv::{Decoration, Op, StorageClass};
use ocelli_spirv::{ErrorKind, MAX_DEPTH, Module, TypeWriter};

use crate::assembly::{Assembly, BUFFER_POINTER};

/// The error for a module in which `%1` is `u32`.
fn refusal(instructions: &[(Op, &[u32])]) -> String {
    let mut assembly = Assembly::new();
    assembly.uint();
    instructions.iter().for_each(|(opcode, operands)| assembly.push(*opcode, operands));
    assembly.load().unwrap_err().to_string()
}

#[test]
fn each_broken_rule_is_named() {
    let array = (Op::TypeArray, &[3, 1, 2][..]);
    assert_eq!(refusal(&[(Op::TypeBool, &[1])]), "%1 is defined twice");
    assert_eq!(refusal(&[(Op::TypeBool, &[0])]), "%0 is outside the module's bound of 4294967295");
    assert_eq!(refusal(&[(Op::TypeStruct, &[2, 7])]), "%7 is used but never defined");
    assert_eq!(refusal(&[(Op::TypeStruct, &[2, 2])]), "%2 uses %2 before its definition");
    assert_eq!(refusal(&[(Op::TypeVector, &[2, 1, 1])]), "%2 is an OpTypeVector with invalid operands");
    assert_eq!(refusal(&[(Op::Constant, &[1, 2, 0]), array]), "%3 is an OpTypeArray with invalid operands");
    assert_eq!(refusal(&[(Op::TypeBool, &[2]), array]), "%3 is an OpTypeArray with invalid operands");
    assert_eq!(refusal(&[(Op::Label, &[2]), array]), "%2 is neither a type nor a constant");
    assert_eq!(refusal(&[(Op::TypeForwardPointer, &[1, BUFFER_POINTER])]), "%1 is not the pointer that was announced");
    assert_eq!(refusal(&[(Op::MemberDecorate, &[1, 0, 35, 0])]), "%1 lacks a member that is decorated");
    assert_eq!(refusal(&[(Op::Variable, &[1, 2, 12])]), "variable %2 does not point to a type");
    assert_eq!(refusal(&[(Op::Function, &[1, 2, 0, 1])]), "the module ends inside a function");
}

#[test]
fn an_unknown_opcode_is_given_by_number() {
    let mut assembly = Assembly::new();
    assembly.words.push(1 << 16 | 65_000);
    let error = assembly.load().unwrap_err();
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::UnknownOpcode, "unknown opcode 65000 at byte 32".into()));
}

#[test]
fn input_on_which_rspirv_panics_is_an_error() {
    let mut assembly = Assembly::new();
    assembly.words.extend([9 << 16 | Op::Extension as u32, 0x41]);
    assert_eq!(assembly.load().unwrap_err().to_string(), "OpExtension at byte 32 claims 9 words, and 2 are left");
    let wraps_a_constant = (Op::SpecConstantOp, &[1, 2, Op::Constant as u32, 77][..]);
    assert_eq!(refusal(&[wraps_a_constant, (Op::TypeArray, &[3, 1, 2])]), "%77 is used but never defined");
}

#[test]
fn bytes_load_in_either_order_and_only_as_whole_words() {
    let mut assembly = Assembly::new();
    assembly.float();
    for to_bytes in [u32::to_le_bytes, u32::to_be_bytes] {
        let bytes: Vec<_> = assembly.words.iter().copied().flat_map(to_bytes).collect();
        assert_eq!(Module::from_bytes(&bytes).unwrap().words(), assembly.words);
        for damaged in [&bytes[1..], &bytes[4..], &bytes[..20], &[]] {
            assert_eq!(Module::from_bytes(damaged).unwrap_err().kind(), ErrorKind::Invalid);
        }
    }
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let mut assembly = Assembly::new();
    let float = assembly.float();
    let runtime = assembly.ty(Op::TypeRuntimeArray, &[float]);
    let deepest = (0..MAX_DEPTH).fold(float, |inner, _| assembly.structure(&[(inner, 0)]));
    let [runtime, ty] = assembly.types([runtime, deepest]);
    assert_eq!(runtime.with_element(&ty).unwrap_err().kind(), ErrorKind::Limit);
    assembly.structure(&[(deepest, 0)]);
    assert_eq!(assembly.load().unwrap_err().to_string(), "a type is nested more than 255 levels deep");
}

#[test]
fn a_type_with_two_to_the_250_leaves_is_handled_at_once() {
    let mut assembly = Assembly::new();
    let float = assembly.float();
    // The first 30 levels are packed, so that finding their tensor has to visit them too.
    let double = |inner, level: u32| assembly.structure(&[(inner, 0), (inner, 4 << level.min(29))]);
    let top = (0..250).fold(float, double);
    assembly.binding(StorageClass::StorageBuffer, top, 0);
    assembly.binding(StorageClass::Uniform, top, 1);

    let ([a], [b]) = (assembly.types([top]), assembly.types([top]));
    assert_eq!(HashSet::from([a.without_decorations(), b.without_decorations(), a.clone(), b]).len(), 2);
    assert!(format!("{a:#}").len() < 10_000);
    let mut writer = TypeWriter::new(1);
    writer.write(&a).unwrap();
    assert_eq!(writer.finish().types.len(), 251);
    for binding in assembly.load().unwrap().bindings() {
        assert!(binding.argument().unwrap_err().to_string().ends_with("has padding between members"));
    }
}

#[test]
fn a_long_ring_of_pointers_does_not_exhaust_the_stack() {
    let mut assembly = Assembly::new();
    let pointers: Vec<_> = (0..3000).map(|_| assembly.id()).collect();
    pointers.iter().for_each(|&id| assembly.push(Op::TypeForwardPointer, &[id, BUFFER_POINTER]));
    for (place, &id) in pointers.iter().enumerate() {
        let node = assembly.structure(&[(pointers[(place + 1) % pointers.len()], place as u32)]);
        assembly.push(Op::TypePointer, &[id, BUFFER_POINTER, node]);
    }
    let ([a], [b]) = (assembly.types([pointers[0]]), assembly.types([pointers[0]]));
    assert_eq!(a, b);
    assert!(a.to_string().contains(".."));
    let mut writer = TypeWriter::new(1);
    writer.write(&a).unwrap();
    assert_eq!(writer.finish().types.len(), 3 * pointers.len());
}

#[test]
fn decoration_groups_cannot_fill_the_memory() {
    let mut assembly = Assembly::new();
    let group = assembly.ty(Op::DecorationGroup, &[]);
    assembly.decorate(group, Decoration::Offset, 0);
    assembly.push(Op::GroupDecorate, &[group; 64]);
    assert_eq!(assembly.load().unwrap_err().kind(), ErrorKind::Limit);
}
