//! Structural equality, a hash that agrees with it, and interning.
//!
//! Types are equal if they unfold into the same, possibly infinite, tree. That is the equivalence of two automata, and
//! is decided as in Hopcroft and Karp, "A linear algorithm for testing equivalence of finite automata" (1971): assume
//! that a pair is equal, merge it in a union-find, and check its links. Each merge removes a class, so cycles and shared
//! subtypes cost nearly linear time.
//!
//! The hash is that of the unfolded tree, cut behind a few pointers. It depends on the tree alone, so equal types agree
//! however their cycles are rolled up.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rspirv::spirv::Op;

use super::Type;
use super::graph::{Cursor, Node};

/// How many pointers in a row the hash looks through. Types that differ only further away collide, which costs time
/// and never a wrong answer; each step is one more pass over a module's types.
const POINTER_STEPS: usize = 3;

/// A node's hash when cut behind 0, 1, ... [`POINTER_STEPS`] pointers.
pub(super) type Digests = [u64; POINTER_STEPS + 1];

/// Fills in the digests. Only pointers link forward, and they read the previous pass.
pub(super) fn digest(nodes: &mut [Node]) {
    for steps in 0..=POINTER_STEPS {
        for index in 0..nodes.len() {
            let label = &nodes[index].label;
            let mut hasher = DefaultHasher::new();
            label.hash(&mut hasher);
            let is_pointer = matches!(label.opcode, Op::TypePointer | Op::TypeUntypedPointerKHR);
            if let Some(steps) = steps.checked_sub(is_pointer.into()) {
                Cursor { nodes, index }.links().for_each(|link| hasher.write_u64(link.node().digests[steps]));
            }
            nodes[index].digests[steps] = hasher.finish();
        }
    }
}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.node().digests[POINTER_STEPS]);
    }
}

impl Eq for Type {}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        let mut classes = Classes::default();
        let mut pending = vec![(self.cursor(), other.cursor())];
        while let Some((a, b)) = pending.pop() {
            if classes.merge(a.address(), b.address()) {
                if a.node().digests != b.node().digests || a.node().label != b.node().label {
                    return false;
                }
                pending.extend(a.links().zip(b.links()));
            }
        }
        true
    }
}

/// A union-find over the addresses of nodes. A root has no entry.
#[derive(Default)]
struct Classes(HashMap<usize, usize>);

impl Classes {
    /// Joins two classes, and says whether they were apart.
    fn merge(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        a != b && self.0.insert(a, b).is_none()
    }

    fn root(&mut self, mut address: usize) -> usize {
        while let Some(&parent) = self.0.get(&address) {
            let grandparent = self.0.get(&parent).copied().unwrap_or(parent);
            self.0.insert(address, grandparent);
            address = grandparent;
        }
        address
    }
}

/// Numbers types from any modules, so that equal types get the same number.
#[derive(Clone, Debug, Default)]
pub struct Interner {
    numbers: HashMap<Type, usize>,
    types: Vec<Type>,
}

impl Interner {
    /// The number of this type: its index in [`types`](Self::types), where it is added if no equal one is there.
    pub fn intern(&mut self, ty: &Type) -> usize {
        *self.numbers.entry(ty.clone()).or_insert_with(|| {
            self.types.push(ty.clone());
            self.types.len() - 1
        })
    }

    /// The first of each set of equal types, in the order in which they came.
    pub fn types(&self) -> &[Type] {
        &self.types
    }
}
