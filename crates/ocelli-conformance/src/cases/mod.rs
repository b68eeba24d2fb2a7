//! The cases of each family: written-out values first, then seeded inputs that the reference judges.

mod boxes;
mod draw;
mod elementwise;
mod folds;
mod images;
mod indexing;
mod labels;
mod morphology;
mod random;
mod storage;
mod written;

use ocelli_core::{DType, Reference, Value};

use crate::arrangement::Arrangement;
use crate::case::{Contents, Expected, Input};
use crate::operation::Operation;
use crate::{Case, Family};
use draw::Draw;

impl Family {
    /// The family's cases, which are the same on every call.
    pub fn cases(self) -> Vec<Case> {
        let (cases, draw) = (&mut Cases { list: written::cases(self), turn: 0 }, &Draw::new(self as u64));
        match self {
            Self::Storage => storage::storage(cases, draw),
            Self::Arithmetic => elementwise::arithmetic(cases, draw),
            Self::Logic => elementwise::logic(cases, draw),
            Self::Casts => elementwise::casts(cases, draw),
            Self::Reductions => folds::reductions(cases, draw),
            Self::Indexing => indexing::indexing(cases, draw),
            Self::Labelling => labels::labelling(cases, draw),
            Self::Regions => labels::regions(cases, draw),
            Self::Images => images::images(cases, draw),
            Self::Morphology => morphology::morphology(cases, draw),
            Self::Boxes => boxes::boxes(cases, draw),
        }
        std::mem::take(&mut cases.list)
    }
}

/// Lengths on each side of the sizes of words, vectors and workgroups.
const LENGTHS: [usize; 20] = [1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 129, 255, 257];

/// A length past 256 workgroups of 256, where a GPU's scans and folds need a third level.
const LONG: usize = 66_003;

fn dtypes(admits: impl Fn(DType) -> bool) -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(move |&dtype| admits(dtype))
}

fn is_number(dtype: DType) -> bool {
    dtype != DType::Bool
}

type Inputs = Vec<Value<Reference>>;

/// A case's inputs, from tensors and numbers.
macro_rules! inputs {
    ($($input:expr),+ $(,)?) => { vec![$(ocelli_core::Value::<ocelli_core::Reference>::from($input)),+] };
}
use inputs;

/// A growing list of cases.
struct Cases {
    list: Vec<Case>,
    /// Counts the odd arrangements handed out, so that each gets its turn.
    turn: usize,
}

impl Cases {
    fn push(&mut self, operation: &Operation, inputs: Inputs, arrange: impl Fn(usize) -> Arrangement) {
        let inputs = inputs.into_iter().enumerate().map(|(index, value)| Input::new(value, arrange(index))).collect();
        self.list.push(Case(Contents { operation: operation.clone(), inputs, expected: Expected::Reference }));
    }

    /// Adds a case with dense inputs.
    fn dense(&mut self, operation: &Operation, inputs: Inputs) {
        self.push(operation, inputs, |_| Arrangement::Dense);
    }

    /// Adds a case whose inputs each lie in another odd arrangement.
    fn odd(&mut self, operation: &Operation, inputs: Inputs) {
        // The extra step after each round keeps a loop of six cases from meeting the same arrangements again.
        let first = self.turn + self.turn / Arrangement::ODD.len();
        self.turn += 1;
        self.push(operation, inputs, |index| Arrangement::ODD[(first + index) % Arrangement::ODD.len()]);
    }

    /// Adds a case for each odd arrangement, in which all inputs lie alike.
    fn in_every_arrangement(&mut self, operation: &Operation, inputs: Inputs) {
        for arrangement in Arrangement::ODD {
            self.push(operation, inputs.clone(), |_| arrangement);
        }
    }

    /// Adds a case that must end in an error.
    fn refused(&mut self, operation: &Operation, inputs: Inputs) {
        self.dense(operation, inputs);
        self.list.last_mut().expect("a case was just added").0.expected = Expected::Refusal;
    }
}
