//! Equality, hashing and interning against a naive model, on random graphs with cycles.

use std::hash::{BuildHasher, RandomState};

use fastrand::Rng;
use ocelli_spirv::spirv::{Decoration, Op};
use ocelli_spirv::{Interner, Type};

use crate::assembly::{Assembly, BUFFER_POINTER};

/// A type in a list. Only a pointer may link to a later one.
struct Model {
    opcode: Op,
    /// An integer's width, or an array's length.
    number: u32,
    /// One bit for each of `MARKS`.
    marks: u8,
    links: Vec<usize>,
}

const MARKS: [Decoration; 3] = [Decoration::Block, Decoration::CPacked, Decoration::GLSLShared];

/// Draws from few labels, so that many pairs are equal or differ only deep down.
fn random_models(rng: &mut Rng) -> Vec<Model> {
    let count = rng.usize(2..12);
    let model = |index| {
        let (opcode, number, links) = match if index == 0 { 0 } else { rng.u8(..8) } {
            0 => (Op::TypeInt, 16 << rng.u8(..2), vec![]),
            1 => (Op::TypeArray, rng.u32(1..3), vec![rng.usize(..index)]),
            2..5 => (Op::TypeStruct, 0, (0..rng.u8(1..3)).map(|_| rng.usize(..index)).collect()),
            _ => (Op::TypePointer, 0, vec![rng.usize(..count)]),
        };
        Model { opcode, number, marks: if rng.u8(..5) == 0 { rng.u8(5..8) } else { 0 }, links }
    };
    (0..count).map(model).collect()
}

/// Starts from all pairs with the same label, and strikes out those with unequal links until none is left.
fn naive_equality(models: &[Model]) -> Vec<Vec<bool>> {
    let label = |model: &Model| (model.opcode, model.number, model.marks, model.links.len());
    let table = |equal: &dyn Fn(&Model, &Model) -> bool| -> Vec<Vec<bool>> {
        models.iter().map(|a| models.iter().map(|b| label(a) == label(b) && equal(a, b)).collect()).collect()
    };
    let mut equal = table(&|_, _| true);
    loop {
        let next = table(&|a, b| a.links.iter().zip(&b.links).all(|(&a, &b)| equal[a][b]));
        if next == equal {
            return equal;
        }
        equal = next;
    }
}

/// Writes up to three copies of each model and links to any of them, which unrolls cycles at random. Ids, the order of
/// decorations and the types of lengths are random too.
fn spell(models: &[Model], rng: &mut Rng) -> Vec<Type> {
    let mut assembly = Assembly::new();
    let mut copies = Vec::new();
    for model in models {
        let ids: Vec<_> = (0..rng.u8(1..4)).map(|_| assembly.id()).collect();
        for &id in ids.iter().filter(|_| model.opcode == Op::TypePointer) {
            assembly.push(Op::TypeForwardPointer, &[id, BUFFER_POINTER]);
        }
        copies.push(ids);
    }
    // Pointers come last, so that each pointee is defined before.
    let (pointers, others): (Vec<_>, Vec<_>) =
        models.iter().zip(&copies).partition(|(model, _)| model.opcode == Op::TypePointer);
    for (model, id) in
        others.into_iter().chain(pointers).flat_map(|(model, ids)| ids.iter().map(move |&id| (model, id)))
    {
        let links: Vec<_> = model.links.iter().map(|&link| *rng.choice(&copies[link]).unwrap()).collect();
        let operands = match model.opcode {
            Op::TypeInt => vec![model.number, 0],
            Op::TypeArray => {
                let integer = assembly.ty(Op::TypeInt, &[32, rng.u32(..2)]);
                vec![links[0], assembly.value(Op::Constant, integer, &[model.number])]
            }
            Op::TypePointer => vec![BUFFER_POINTER, links[0]],
            _ => links,
        };
        assembly.push(model.opcode, &[&[id], &operands[..]].concat());
        let mut marks: Vec<_> = (0..3).filter(|bit| model.marks >> bit & 1 == 1).map(|bit| MARKS[bit]).collect();
        rng.shuffle(&mut marks);
        marks.into_iter().for_each(|mark| assembly.push(Op::Decorate, &[id, mark as u32]));
    }
    let module = assembly.load().unwrap();
    copies.iter().map(|ids| module.type_with_id(*rng.choice(ids).unwrap()).unwrap().clone()).collect()
}

#[test]
fn types_are_equal_exactly_if_they_unfold_alike_and_then_hash_and_intern_alike() {
    let hasher = RandomState::new();
    let (mut twins, mut unequal, mut collisions) = (0, 0, 0);
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let models = random_models(rng);
        let expected = naive_equality(&models);
        let (left, right) = (spell(&models, rng), spell(&models, rng));
        let mut interner = Interner::default();
        for (i, a) in left.iter().enumerate() {
            for (j, b) in right.iter().enumerate() {
                assert_eq!(a == b, expected[i][j], "seed {seed}: {a:?} and {b:?}");
                assert_eq!(interner.intern(a) == interner.intern(b), expected[i][j], "seed {seed}");
                let hash_alike = hasher.hash_one(a) == hasher.hash_one(b);
                assert!(hash_alike || !expected[i][j], "seed {seed}: {a:?} and {b:?}");
                twins += usize::from(expected[i][j] && i != j);
                unequal += usize::from(!expected[i][j]);
                collisions += usize::from(hash_alike && !expected[i][j]);
            }
            assert_eq!(&interner.clone().types()[interner.intern(a)], a);
        }
    }
    assert!(twins > 100, "only {twins} pairs of distinct models were equal");
    assert!(collisions * 100 < unequal, "{collisions} of {unequal} unequal pairs collide");
}

#[test]
fn a_difference_beyond_the_reach_of_the_hash_still_counts() {
    let mut assembly = Assembly::new();
    let ends = [assembly.uint(), assembly.float()];
    let chains = ends.map(|end| (0..20).fold(end, |inner, _| assembly.ty(Op::TypePointer, &[BUFFER_POINTER, inner])));
    let [a, b] = assembly.types(chains);
    assert_ne!(a, b);
}

#[test]
fn a_decoration_counts_on_the_member_that_has_it() {
    let mut assembly = Assembly::new();
    let float = assembly.float();
    let structs = [[0, 4], [4, 0], [0, 4]].map(|[a, b]| assembly.structure(&[(float, a), (float, b)]));
    let [a, swapped, same] = assembly.types(structs);
    assert_eq!(a, same);
    assert_ne!(a, swapped);
    assert_eq!(a.without_decorations(), swapped.without_decorations());
}

#[test]
fn lengths_and_strides_given_by_id_compare_by_definition() {
    let array = |skipped_ids, operation: Op, stride| {
        let mut assembly = Assembly::new();
        (0..skipped_ids).for_each(|_| _ = assembly.id());
        let uint = assembly.uint();
        let base = assembly.value(Op::SpecConstant, uint, &[3]);
        assembly.decorate(base, Decoration::SpecId, 1);
        let length = assembly.value(Op::SpecConstantOp, uint, &[operation as u32, base, base]);
        let array = assembly.ty(Op::TypeArray, &[uint, length]);
        let stride = assembly.value(Op::Constant, uint, &[stride]);
        assembly.push(Op::DecorateId, &[array, Decoration::ArrayStrideIdEXT as u32, stride]);
        assembly.types([array])
    };
    assert_eq!(array(0, Op::IAdd, 4), array(9, Op::IAdd, 4));
    assert_ne!(array(0, Op::IAdd, 4), array(0, Op::IMul, 4));
    assert_ne!(array(0, Op::IAdd, 4), array(0, Op::IAdd, 8));
}
