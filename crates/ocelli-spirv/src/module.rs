//! A loaded module: its types and its interface.

use rspirv::spirv::{Capability, MAGIC_NUMBER, Op, Word};

use crate::entry_point::{self, References};
use crate::error::ensure;
use crate::index::Index;
use crate::types::{Loader, Types};
use crate::{Binding, EntryPoint, Result, Type, binding, parse};

/// The types and the interface of a SPIR-V module.
#[derive(Clone, Debug)]
pub struct Module {
    words: Vec<Word>,
    capabilities: Vec<Capability>,
    types: Types,
    entry_points: Vec<EntryPoint>,
    /// The push constants, then the bindings by set and number.
    variables: Vec<Binding>,
    references: References,
}

impl Module {
    /// Loads the contents of an `.spv` file, in either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (words, rest) = bytes.as_chunks();
        ensure!(rest.is_empty(), Invalid, "not a SPIR-V module: {} bytes are not whole words", bytes.len());
        Self::from_words(words.iter().copied().map(Word::from_le_bytes).collect::<Vec<_>>())
    }

    /// Loads a module from its words, in either byte order.
    pub fn from_words(words: impl Into<Vec<Word>>) -> Result<Self> {
        let mut words = words.into();
        if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let instructions = parse::instructions(&words)?;
        let index = Index::new(&instructions)?;
        let mut loader = Loader::new(&index)?;
        let entry_points = entry_point::read(&index, &mut loader)?;
        let types = loader.finish()?;
        Ok(Self {
            capabilities: index.all(Op::Capability).map(|declared| declared.operands[0].unwrap_capability()).collect(),
            variables: binding::read(&index, &types)?,
            references: References::read(&index)?,
            entry_points,
            types,
            words,
        })
    }

    /// Compiles WGSL with `naga` and loads the result. Each `override` takes its default value.
    #[cfg(feature = "wgsl")]
    pub fn from_wgsl(source: &str) -> Result<Self> {
        Self::from_words(crate::wgsl::compile(source)?)
    }

    /// The module's words in native byte order.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// Every type in the order of declaration, forward pointers included.
    pub fn types(&self) -> &[Type] {
        &self.types.declared
    }

    /// The type with this result id.
    pub fn type_with_id(&self, id: Word) -> Option<&Type> {
        self.types.by_id.get(&id)
    }

    /// Whether the module declares variable pointers, which [`Type::must_be_unique`] depends on.
    pub fn has_variable_pointers(&self) -> bool {
        [Capability::VariablePointers, Capability::VariablePointersStorageBuffer]
            .iter()
            .any(|capability| self.capabilities.contains(capability))
    }

    /// The entry points in the order of declaration.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    /// The buffers, images and other descriptors, by set and then by number.
    pub fn bindings(&self) -> &[Binding] {
        &self.variables[self.push_constants().len()..]
    }

    /// The blocks of push constants, which WGSL calls immediates.
    pub fn push_constants(&self) -> &[Binding] {
        &self.variables[..self.variables.partition_point(|variable| variable.slot().is_none())]
    }

    /// The push constants and bindings that one of this module's entry points uses, itself or through its calls.
    pub fn used_by(&self, entry_point: &EntryPoint) -> Vec<&Binding> {
        let reached = self.references.reached_from(entry_point);
        self.variables.iter().filter(|variable| reached.contains(&variable.id)).collect()
    }
}
