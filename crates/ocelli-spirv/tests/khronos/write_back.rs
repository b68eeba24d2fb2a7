//! Types that are written back pass `spirv-val` in the place of the originals.

use std::collections::HashMap;

use ocelli_spirv::rspirv::binary::Assemble;
use ocelli_spirv::rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use ocelli_spirv::spirv::Op;
use ocelli_spirv::{Module, TypeWriter};

use crate::tools::{self, SOURCES};

#[test]
fn a_module_stays_valid_with_its_types_rewritten() {
    for (name, target) in SOURCES {
        println!("{name} for {target}");
        let module = tools::build(name, target);
        let bound = module.words()[3];
        let mut writer = TypeWriter::new(bound);
        // Last type first, so that the writer has to find a valid order by itself.
        let new_ids: HashMap<_, _> =
            (1..bound).rev().filter_map(|id| Some((id, writer.write(module.type_with_id(id)?).unwrap()))).collect();
        let written = writer.finish();

        let ours =
            [written.names, written.annotations, written.types].into_iter().flatten().map(|each| each.assemble());
        let others = tools::split(module.words()).into_iter().filter_map(|each| with_new_types(each, &new_ids));
        let mut instructions: Vec<_> = ours.chain(others).collect();
        instructions.sort_by_key(|instruction| section(opcode(instruction)));
        let words = [&module.words()[..3], &[written.bound, 0], &instructions.concat()].concat();
        tools::validate(&words, target);

        let rewritten = Module::from_words(words).unwrap();
        for (old, new) in new_ids {
            let (old, new) = (module.type_with_id(old).unwrap(), rewritten.type_with_id(new).unwrap());
            assert_eq!((old, old.name()), (new, new.name()));
        }
    }
}

fn opcode(instruction: &[u32]) -> Op {
    Op::from_u32(instruction[0] & 0xffff).unwrap()
}

/// Drops an instruction that declares, names or decorates a type, and points any other to the new types.
fn with_new_types(mut instruction: Vec<u32>, new_ids: &HashMap<u32, u32>) -> Option<Vec<u32>> {
    let opcode = opcode(&instruction);
    let is_about_a_type = matches!(section(opcode), Section::Names | Section::Annotations)
        && (new_ids.contains_key(&instruction[1]) || matches!(opcode, Op::GroupDecorate | Op::GroupMemberDecorate));
    if opcode.is_type() || is_about_a_type {
        return None;
    }
    if INSTRUCTION_TABLE.get(opcode).operands.first().is_some_and(|first| first.kind == OperandKind::IdResultType) {
        instruction[1] = new_ids[&instruction[1]];
    }
    if opcode == Op::Function {
        instruction[4] = new_ids[&instruction[4]];
    }
    Some(instruction)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Preamble,
    Names,
    Annotations,
    Definitions,
}

fn section(opcode: Op) -> Section {
    match opcode {
        Op::Capability | Op::Extension | Op::ExtInstImport | Op::MemoryModel | Op::EntryPoint => Section::Preamble,
        Op::ExecutionMode | Op::ExecutionModeId | Op::Source | Op::SourceExtension => Section::Preamble,
        Op::Name | Op::MemberName => Section::Names,
        _ if opcode.is_annotation() => Section::Annotations,
        _ => Section::Definitions,
    }
}
