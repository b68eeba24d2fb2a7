//! How types are stored: a graph of instructions, with links where the module has ids.
//!
//! A module's types, and the constants that they use, are one shared slice of nodes that link by index, so cycles need
//! no reference cycle. An edited type is a slice of its own that holds handles to the others.
//!
//! Invariant: only a forward-declared pointer links to a later node. Every cycle therefore passes through one, and a
//! walk that stops at them is at most [`MAX_DEPTH`] deep.

use std::sync::Arc;

use rspirv::dr::Operand;
use rspirv::spirv::{Op, Word};

use super::equality::{self, Digests};
use super::{Decoration, Type, layout};
use crate::Result;
use crate::error::ensure;

/// How many levels of types may lie inside a type. This is SPIR-V's universal limit on nested structs, applied to
/// every kind. The count starts again behind a forward-declared pointer.
pub const MAX_DEPTH: usize = 255;

#[derive(Clone)]
pub(super) struct Node {
    pub label: Label,
    /// One for each id in the label: first the operands', then the decorations'.
    pub links: Vec<Link>,
    /// The result id in its module.
    pub id: Word,
    pub name: Option<Arc<str>>,
    /// One for each member of a struct.
    pub member_names: Vec<Option<Arc<str>>>,
    pub is_forward: bool,
    pub depth: usize,
    pub size: Option<u64>,
    pub digests: Digests,
}

/// All that equality sees of a node, apart from its links.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Label {
    pub opcode: Op,
    /// Ids are 0, and a constant's result type comes first. In a type, a `LiteralBit64` stands for the id of a plain
    /// integer constant, so that a length of 4 is the same whichever integer type it has.
    pub operands: Vec<Operand>,
    /// Sorted: the type's own, then each member's.
    pub decorations: Vec<Decoration>,
}

#[derive(Clone)]
pub(super) enum Link {
    Local(usize),
    Foreign(Type),
}

impl Node {
    pub fn new(opcode: Op, operands: Vec<Operand>, links: Vec<Link>) -> Self {
        Self {
            label: Label { opcode, operands, decorations: Vec::new() },
            links,
            id: 0,
            name: None,
            member_names: Vec::new(),
            is_forward: false,
            depth: 0,
            size: None,
            digests: Digests::default(),
        }
    }

    /// The decorations of one member, or of the type itself.
    pub fn decorations(&self, member: Option<u32>) -> &[Decoration] {
        let all = &self.label.decorations;
        &all[all.partition_point(|each| each.member < member)..all.partition_point(|each| each.member <= member)]
    }
}

/// A borrowed place in a graph, which need not be sealed yet.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub nodes: &'a [Node],
    pub index: usize,
}

impl<'a> Cursor<'a> {
    pub fn node(self) -> &'a Node {
        &self.nodes[self.index]
    }

    pub fn address(self) -> usize {
        std::ptr::from_ref(self.node()).addr()
    }

    pub fn links(self) -> impl Iterator<Item = Self> {
        self.node().links.iter().map(move |link| match link {
            Link::Local(index) => Self { index: *index, ..self },
            Link::Foreign(ty) => ty.cursor(),
        })
    }
}

/// Whether an opcode declares a type. `Op::is_type` misses some vendors' kinds.
pub(super) fn is_type(opcode: Op) -> bool {
    opcode.is_type() || rspirv::grammar::INSTRUCTION_TABLE.get(opcode).opname.starts_with("Type")
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, Limit, "a type is nested more than {MAX_DEPTH} levels deep");
    Ok(())
}

/// Appends a node whose links are in place, and returns its index.
pub(super) fn push(nodes: &mut Vec<Node>, node: Node) -> Result<usize> {
    let index = nodes.len();
    nodes.push(node);
    nodes[index].depth = Cursor { nodes, index }.links().map(|link| link.node().depth + 1).max().unwrap_or(0);
    check_depth(nodes[index].depth)?;
    Ok(index)
}

/// Computes what each node caches, so that no later question walks shared subtypes twice.
pub(super) fn seal(mut nodes: Vec<Node>) -> Arc<[Node]> {
    for index in 0..nodes.len() {
        nodes[index].size = layout::measure(Cursor { nodes: &nodes, index });
    }
    equality::digest(&mut nodes);
    nodes.into()
}
