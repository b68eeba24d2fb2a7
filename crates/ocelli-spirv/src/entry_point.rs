//! Entry points, their workgroup sizes, and the variables that they reach.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32, LiteralString};
use rspirv::spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op, Word};

use crate::error::{bail, ensure};
use crate::index::Index;
use crate::types::Loader;
use crate::{Constant, Result};

/// A function at which a pipeline can start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The name by which a pipeline picks it.
    pub name: String,
    /// Its stage. A compute shader is `GLCompute`.
    pub model: ExecutionModel,
    /// The invocations in a workgroup along x, y and z, if the stage has workgroups and the module states their size.
    pub workgroup_size: Option<[Constant; 3]>,
    function: Word,
}

pub(crate) fn read(index: &Index<'_>, loader: &mut Loader<'_>) -> Result<Vec<EntryPoint>> {
    let mut sizes = HashMap::new();
    for instruction in index.all(Op::ExecutionMode).chain(index.all(Op::ExecutionModeId)) {
        let [IdRef(function), Operand::ExecutionMode(mode), size @ ..] = &instruction.operands[..] else { continue };
        if matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) {
            sizes.insert(*function, workgroup_size(size, loader)?);
        }
    }
    // A constant decorated as the built-in takes precedence over the execution modes.
    let built_in = (index.all(Op::ConstantComposite).chain(index.all(Op::SpecConstantComposite)))
        .find(|constant| is_workgroup_size(constant, index))
        .map(|constant| workgroup_size(&constant.operands, loader))
        .transpose()?;

    let mut entry_points = Vec::new();
    for instruction in index.all(Op::EntryPoint) {
        let [Operand::ExecutionModel(model), IdRef(function), LiteralString(name), ..] = &instruction.operands[..]
        else {
            bail!(Invalid, "an OpEntryPoint lacks its operands");
        };
        ensure!(index.definition(*function)?.class.opcode == Op::Function, Invalid, "{name:?} is not a function");
        use ExecutionModel::{GLCompute, Kernel, MeshEXT, MeshNV, TaskEXT, TaskNV};
        let has_workgroups = matches!(model, GLCompute | Kernel | MeshEXT | MeshNV | TaskEXT | TaskNV);
        let workgroup_size = built_in.or(sizes.get(function).copied()).filter(|_| has_workgroups);
        entry_points.push(EntryPoint { name: name.clone(), model: *model, workgroup_size, function: *function });
    }
    Ok(entry_points)
}

fn is_workgroup_size(constant: &Instruction, index: &Index<'_>) -> bool {
    let mut decorations = constant.result_id.into_iter().flat_map(|id| index.decorations(id));
    decorations.any(|decoration| decoration.operands == [Operand::BuiltIn(BuiltIn::WorkgroupSize)])
}

fn workgroup_size(operands: &[Operand], loader: &mut Loader<'_>) -> Result<[Constant; 3]> {
    match *operands {
        [LiteralBit32(x), LiteralBit32(y), LiteralBit32(z)] => Ok([x, y, z].map(|n| Constant::Literal(n.into()))),
        [IdRef(x), IdRef(y), IdRef(z)] => Ok([loader.constant(x)?, loader.constant(y)?, loader.constant(z)?]),
        _ => bail!(Invalid, "a workgroup size needs three numbers"),
    }
}

/// The ids that each function's body mentions.
#[derive(Clone, Debug)]
pub(crate) struct References(HashMap<Word, HashSet<Word>>);

impl References {
    pub fn read(index: &Index<'_>) -> Result<Self> {
        let mut functions = HashMap::new();
        let mut open: Option<(Word, HashSet<Word>)> = None;
        for instruction in index.instructions {
            match (instruction.class.opcode, instruction.result_id, &mut open) {
                (Op::Function, Some(id), None) => open = Some((id, HashSet::new())),
                (Op::FunctionEnd, _, Some(_)) => functions.extend(open.take()),
                (Op::Function | Op::FunctionEnd, ..) => bail!(Invalid, "OpFunction and OpFunctionEnd do not pair up"),
                (.., Some((_, mentioned))) => {
                    for id in instruction.operands.iter().filter_map(Operand::id_ref_any) {
                        if matches!(
                            index.definition(id)?.class.opcode,
                            Op::Function | Op::Variable | Op::UntypedVariableKHR
                        ) {
                            mentioned.insert(id);
                        }
                    }
                }
                _ => {}
            }
        }
        ensure!(open.is_none(), Invalid, "the module ends inside a function");
        Ok(Self(functions))
    }

    /// The functions and variables that an entry point mentions, itself or through its calls.
    pub fn reached_from(&self, entry_point: &EntryPoint) -> HashSet<Word> {
        let mut reached = HashSet::new();
        let mut pending = vec![entry_point.function];
        while let Some(id) = pending.pop() {
            pending.extend(self.0.get(&id).into_iter().flatten().filter(|&&mentioned| reached.insert(mentioned)));
        }
        reached
    }
}
