//! Cuts a failing case down to one that a person can read.

use std::collections::BTreeSet;
use std::ops::Range;

use ocelli_core::Value;

use crate::arrangement::Arrangement;
use crate::case::{Contents, Expected, Input};
use crate::host::Host;

/// The input elements spent on one failure, which is a second or two in an unoptimised build.
const BUDGET: usize = 400_000;
/// What the smallest try counts as, so that there are at most 200.
const LEAST_COST: usize = BUDGET / 200;

/// The smallest case found that `fault` still describes, with that description.
pub(crate) fn shrink(
    mut case: Contents,
    mut description: String,
    fault: impl Fn(&Contents) -> Option<String>,
) -> (Contents, String) {
    if let Expected::Remembered(_) = case.expected {
        case.expected = Expected::Reference;
    }
    let mut spent = 0;
    let mut can_afford = |case: &Contents| {
        spent += case.tensors().map(Host::len).sum::<usize>().max(LEAST_COST);
        spent <= BUDGET
    };
    // Written values hold for their own inputs alone.
    while matches!(case.expected, Expected::Reference) {
        let affordable = simpler(&case).into_iter().take_while(&mut can_afford);
        let mut valid = affordable.filter(|simpler| simpler.reference(Value::clone).is_ok());
        match valid.find_map(|simpler| fault(&simpler).map(|description| (simpler, description))) {
            Some(found) => (case, description) = found,
            None => break,
        }
    }
    (case, description)
}

/// The cases one step simpler, the boldest first. Axes of one size are cut alike, so that the inputs still agree.
fn simpler(case: &Contents) -> Vec<Contents> {
    let sizes: BTreeSet<_> = case.tensors().flat_map(|tensor| tensor.shape()).filter(|&&size| size > 1).collect();
    let halves = sizes.iter().rev().flat_map(|&&size| [(size, 0..size / 2), (size, size / 2..size)]);
    let trims = sizes.iter().rev().flat_map(|&&size| [(size, 0..size - 1), (size, 1..size)]);
    let mut cases: Vec<_> = halves.chain(trims).map(|(size, kept)| cut(case, size, kept)).collect();
    for (index, input) in case.inputs.iter().enumerate() {
        if input.arrangement != Arrangement::Dense {
            cases.insert(0, case.clone());
            cases[0].inputs[index].arrangement = Arrangement::Dense;
        }
    }
    cases
}

fn cut(case: &Contents, size: usize, kept: Range<usize>) -> Contents {
    let cut_input = |input: &Input| {
        let Value::Tensor(whole) = &input.value else { return input.clone() };
        let mut axes = (0..whole.rank()).filter(|&axis| whole.shape()[axis] == size);
        let part = axes.try_fold(whole.clone(), |part, axis| part.slice(axis, kept.clone()));
        Input::new(part.expect("the range lies on each such axis"), input.arrangement)
    };
    Contents { inputs: case.inputs.iter().map(cut_input).collect(), ..case.clone() }
}
