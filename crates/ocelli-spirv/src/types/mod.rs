//! SPIR-V's types as values that outlive their module and compare by structure.
//!
//! [`graph`] stores them, [`load`] fills it and [`write`] turns it back into instructions. Equality, hashing and writing
//! work on the stored form alone, so they cover kinds newer than this crate; [`Kind`] is the typed view of it.

pub(crate) mod decoration;
mod display;
mod equality;
mod graph;
mod kind;
mod layout;
mod load;
mod write;

use std::collections::HashMap;
use std::sync::Arc;

use rspirv::spirv::Op;

pub use self::decoration::Decoration;
pub use self::equality::Interner;
pub use self::graph::MAX_DEPTH;
use self::graph::{Cursor, Link, Node};
pub use self::kind::{Constant, Image, Kind};
pub use self::layout::Member;
pub(crate) use self::load::{Loader, Types};
pub use self::write::{Declarations, TypeWriter};
use crate::Result;
use crate::error::ensure;

/// A SPIR-V type: a cheap, immutable handle.
///
/// Two types are equal if they have the same kind, operands and decorations all the way down, whichever modules they
/// come from. Ids, debug names and the order of decorations do not count, and recursive types are equal if they unfold
/// alike. `Display` reads much like WGSL, and `{:#}` adds the decorations.
#[derive(Clone)]
pub struct Type {
    nodes: Arc<[Node]>,
    index: usize,
}

impl Type {
    /// The kind of type, with its operands.
    pub fn kind(&self) -> Kind {
        Kind::of(self).expect("a type's operands are checked when it is made")
    }

    /// The debug name that its module gives it.
    pub fn name(&self) -> Option<&str> {
        self.node().name.as_deref()
    }

    /// The decorations on the type itself, sorted. A struct's [`Member`]s have their own.
    pub fn decorations(&self) -> &[Decoration] {
        self.node().decorations(None)
    }

    /// A struct's members. Any other type has none.
    pub fn members(&self) -> Vec<Member> {
        (0..self.node().member_names.len()).map(|index| Member { parent: self.clone(), index }).collect()
    }

    /// How many components a vector, columns a matrix, elements an array or members a struct has; 0 for a type that is
    /// not composite. `None` if specialisation, the buffer or the device decides.
    pub fn component_count(&self) -> Option<u64> {
        match self.kind() {
            Kind::Vector { count, .. } | Kind::Matrix { count, .. } => Some(count.into()),
            Kind::Array { length: Constant::Literal(length), .. } => Some(length),
            Kind::Struct { members } => Some(members.len() as u64),
            Kind::Array { .. } | Kind::RuntimeArray { .. } | Kind::CooperativeMatrix { .. } => None,
            Kind::Unknown { .. } => None,
            _ => Some(0),
        }
    }

    /// Whether a module may declare this type only once. Structs and arrays may repeat, so that they can be decorated
    /// differently, and so may pointers in a module [with variable pointers](crate::Module::has_variable_pointers).
    pub fn must_be_unique(&self, variable_pointers: bool) -> bool {
        match self.node().label.opcode {
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => false,
            Op::TypePointer | Op::TypeUntypedPointerKHR => !variable_pointers,
            _ => true,
        }
    }

    /// A copy with no decoration on itself, on its members or on any type inside it.
    #[must_use]
    pub fn without_decorations(&self) -> Self {
        self.stripped(&mut HashMap::new())
    }

    /// A copy of an array, a vector, a matrix or a cooperative matrix with another element, component or column type.
    /// The decorations stay, a stride included.
    ///
    /// Fails for any other type, for an element that the type cannot hold, and past [`MAX_DEPTH`].
    pub fn with_element(&self, element: &Self) -> Result<Self> {
        use Kind::{Array, CooperativeMatrix, Matrix, RuntimeArray, Vector};
        let has_element = matches!(
            self.kind(),
            Array { .. } | RuntimeArray { .. } | Vector { .. } | Matrix { .. } | CooperativeMatrix { .. }
        );
        ensure!(has_element, Invalid, "{self} has no element type");
        self.with_first_link(element)
    }

    /// A copy of a pointer that points to another type. Fails for any other type, and past [`MAX_DEPTH`].
    pub fn with_pointee(&self, pointee: &Self) -> Result<Self> {
        ensure!(matches!(self.kind(), Kind::Pointer { .. }), Invalid, "{self} is not a pointer");
        self.with_first_link(pointee)
    }

    /// A copy of a function type that returns another type. Fails for any other type, and past [`MAX_DEPTH`].
    pub fn with_return_type(&self, returns: &Self) -> Result<Self> {
        ensure!(matches!(self.kind(), Kind::Function { .. }), Invalid, "{self} is not a function");
        self.with_first_link(returns)
    }

    /// Tells this handle's node from every other that is alive, even an equal one.
    pub(crate) fn address(&self) -> usize {
        self.cursor().address()
    }

    fn cursor(&self) -> Cursor<'_> {
        Cursor { nodes: &self.nodes, index: self.index }
    }

    fn node(&self) -> &Node {
        &self.nodes[self.index]
    }

    /// The type or constant that the `position`th id operand refers to.
    fn link(&self, position: usize) -> Self {
        match &self.node().links[position] {
            Link::Local(index) => Self { nodes: self.nodes.clone(), index: *index },
            Link::Foreign(ty) => ty.clone(),
        }
    }

    fn links(&self) -> impl Iterator<Item = Self> {
        (0..self.node().links.len()).map(|position| self.link(position))
    }

    fn with_first_link(&self, first: &Self) -> Result<Self> {
        let links = std::iter::once(first.clone()).chain(self.links().skip(1)).map(Link::Foreign).collect();
        let mut nodes = Vec::new();
        let index = graph::push(&mut nodes, Node { links, is_forward: false, ..self.node().clone() })?;
        let copy = Self { nodes: graph::seal(nodes), index };
        ensure!(Kind::of(&copy).is_some(), Invalid, "{self} cannot be made of {first}");
        Ok(copy)
    }

    /// Strips the whole graph that holds this type, and each graph that it links to once.
    fn stripped(&self, done: &mut HashMap<*const Node, Arc<[Node]>>) -> Self {
        let key = self.nodes.as_ptr();
        if !done.contains_key(&key) {
            let mut nodes = self.nodes.to_vec();
            for node in nodes.iter_mut().filter(|node| graph::is_type(node.label.opcode)) {
                node.label.decorations.clear();
                node.links.truncate(node.label.operands.iter().filter(|each| each.id_ref_any().is_some()).count());
                for link in &mut node.links {
                    if let Link::Foreign(ty) = link {
                        *ty = ty.stripped(done);
                    }
                }
            }
            done.insert(key, graph::seal(nodes));
        }
        Self { nodes: done[&key].clone(), index: self.index }
    }
}
