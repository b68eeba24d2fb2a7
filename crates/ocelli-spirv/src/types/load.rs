//! Builds the graph of a module's types from its instructions.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{self, Op, Word};

use super::graph::{self, Cursor, Link, Node};
use super::{Constant, Decoration, Kind, Type};
use crate::Result;
use crate::error::{bail, ensure};
use crate::index::Index;

/// The types of a module.
#[derive(Clone, Debug)]
pub(crate) struct Types {
    pub declared: Vec<Type>,
    pub by_id: HashMap<Word, Type>,
}

pub(crate) struct Loader<'a> {
    index: &'a Index<'a>,
    nodes: Vec<Node>,
    loaded: HashMap<Word, usize>,
    declared: Vec<usize>,
}

impl<'a> Loader<'a> {
    /// Loads every type, and the constants that they use.
    pub fn new(index: &'a Index<'a>) -> Result<Self> {
        let mut loader = Self { index, nodes: Vec::new(), loaded: HashMap::new(), declared: Vec::new() };
        for instruction in index.instructions.iter().filter(|each| each.class.opname.starts_with("Type")) {
            let node = match (instruction.result_id, &instruction.operands[..]) {
                (Some(id), _) => loader.declare(id)?,
                (None, &[Operand::IdRef(id), ref class @ Operand::StorageClass(_)]) => loader.forward(id, class)?,
                (None, _) => bail!(Invalid, "Op{} follows no struct", instruction.class.opname),
            };
            loader.declared.push(node);
        }
        Ok(loader)
    }

    /// The integer constant with this id.
    pub fn constant(&mut self, id: Word) -> Result<Constant> {
        let index = self.load(id, 0)?;
        let Some(constant) = Constant::of(Cursor { nodes: &self.nodes, index }) else {
            bail!(Invalid, "%{id} is not a constant count");
        };
        Ok(constant)
    }

    pub fn finish(self) -> Result<Types> {
        let nodes = graph::seal(self.nodes);
        let declared: Vec<_> = self.declared.into_iter().map(|index| Type { nodes: nodes.clone(), index }).collect();
        let mut by_id = HashMap::new();
        for ty in &declared {
            let Node { id, label, .. } = ty.node();
            ensure!(Kind::of(ty).is_some(), Invalid, "%{id} is an Op{:?} with invalid operands", label.opcode);
            if label.opcode != Op::TypeForwardPointer {
                by_id.insert(*id, ty.clone());
            }
        }
        Ok(Types { declared, by_id })
    }

    /// Reserves the node of a pointer that is declared later, and adds one for the forward declaration itself.
    fn forward(&mut self, id: Word, class: &Operand) -> Result<usize> {
        let Instruction { class: grammar, operands, .. } = self.index.definition(id)?;
        let is_pointer = matches!(grammar.opcode, Op::TypePointer | Op::TypeUntypedPointerKHR);
        ensure!(is_pointer && operands.first() == Some(class), Invalid, "%{id} is not the pointer that was announced");
        let pointer = *self.loaded.entry(id).or_insert_with(|| {
            self.nodes.push(Node { is_forward: true, ..Node::new(grammar.opcode, Vec::new(), Vec::new()) });
            self.nodes.len() - 1
        });
        let node =
            Node::new(Op::TypeForwardPointer, vec![Operand::IdRef(0), class.clone()], vec![Link::Local(pointer)]);
        graph::push(&mut self.nodes, Node { id, ..node })
    }

    /// Loads a type at its declaration, where a reserved pointer gets its contents.
    fn declare(&mut self, id: Word) -> Result<usize> {
        let index = self.load(id, 0)?;
        if self.nodes[index].is_forward {
            self.nodes[index] = Node { is_forward: true, ..self.read(id, 0)? };
        }
        Ok(index)
    }

    /// The node of a type or a constant, `depth` levels below the one that was asked for.
    fn load(&mut self, id: Word, depth: usize) -> Result<usize> {
        if let Some(&index) = self.loaded.get(&id) {
            return Ok(index);
        }
        graph::check_depth(depth)?;
        let node = self.read(id, depth)?;
        let index = graph::push(&mut self.nodes, node)?;
        self.loaded.insert(id, index);
        Ok(index)
    }

    fn read(&mut self, id: Word, depth: usize) -> Result<Node> {
        let Instruction { class, result_type, operands, .. } = self.index.definition(id)?;
        let is_constant = result_type.is_some() && (class.opname.contains("Constant") || class.opcode == Op::Undef);
        let is_string = matches!(class.opcode, Op::ConstantStringAMDX | Op::SpecConstantStringAMDX);
        let is_type = class.opname.starts_with("Type");
        ensure!(is_type || is_constant || is_string, Invalid, "%{id} is neither a type nor a constant");

        let mut node = Node { id, name: self.index.name(id, None), ..Node::new(class.opcode, Vec::new(), Vec::new()) };
        for operand in result_type.map(Operand::IdRef).iter().chain(operands) {
            let operand = match operand.id_ref_any() {
                Some(target) => self.link(&mut node, target, depth)?,
                None => operand.clone(),
            };
            node.label.operands.push(operand);
        }
        if class.opcode == Op::TypeStruct {
            node.member_names = (0..operands.len() as u32).map(|member| self.index.name(id, Some(member))).collect();
        }
        for (decoration, targets) in self.sorted_decorations(id) {
            let is_on_member = |member| (member as usize) < node.member_names.len();
            ensure!(decoration.member.is_none_or(is_on_member), Invalid, "%{id} lacks a member that is decorated");
            if is_type || decoration.kind == spirv::Decoration::SpecId {
                node.label.decorations.push(decoration);
                for target in targets {
                    node.links.push(Link::Local(self.load(target, depth + 1)?));
                }
            }
        }
        Ok(node)
    }

    /// Links a node to one of its operands, and returns what stands for that in the label.
    fn link(&mut self, node: &mut Node, target: Word, depth: usize) -> Result<Operand> {
        let is_announced = self.loaded.get(&target).is_some_and(|&index| self.nodes[index].is_forward);
        let is_earlier = self.index.position(target)? < self.index.position(node.id)?;
        ensure!(is_announced || is_earlier, Invalid, "%{} uses %{target} before its definition", node.id);
        let index = self.load(target, depth + 1)?;
        let takes_counts =
            matches!(node.label.opcode, Op::TypeArray | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV);
        Ok(match Constant::of(Cursor { nodes: &self.nodes, index }) {
            Some(Constant::Literal(count)) if takes_counts => Operand::LiteralBit64(count),
            _ => {
                node.links.push(Link::Local(index));
                Operand::IdRef(0)
            }
        })
    }

    /// An id's decorations in a fixed order and without repeats, each beside the ids that were taken out of it.
    fn sorted_decorations(&self, id: Word) -> Vec<(Decoration, Vec<Word>)> {
        let take_ids = |mut decoration: Decoration| {
            let ids = decoration.operands.iter_mut().filter_map(Operand::id_ref_any_mut).map(std::mem::take).collect();
            (decoration, ids)
        };
        let mut decorations: Vec<_> = self.index.decorations(id).iter().cloned().map(take_ids).collect();
        decorations.sort_by_cached_key(|(each, _)| (each.member, each.kind, each.operand_words()));
        decorations.dedup();
        decorations
    }
}
