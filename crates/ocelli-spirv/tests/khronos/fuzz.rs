//! A seeded mutation fuzzer for the loader and for all that can be asked of what it loads.
//!
//! `FUZZ_SECONDS=600` turns the short run into a long one, and `FUZZ_SEED` picks the first case.

use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use ocelli_spirv::rspirv::binary::Assemble;
use ocelli_spirv::rspirv::grammar::INSTRUCTION_TABLE;
use ocelli_spirv::spirv::{MAGIC_NUMBER, Op};
use ocelli_spirv::{Module, Type, TypeWriter};

use crate::tools::{self, split};

/// The cases of the short run: about two seconds in the dev profile.
const SHORT_RUN: u64 = 1000;

/// A case takes milliseconds, so one that takes this long hangs.
const PATIENCE: Duration = Duration::from_secs(60);

#[test]
fn a_damaged_module_is_an_error_or_a_consistent_module() {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = setting("FUZZ_SEED").unwrap_or(0);
    let deadline = setting("FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let corpus = tools::SOURCES.map(|(name, environment)| tools::build(name, environment).words().to_vec());

    let (finished, progress) = mpsc::channel();
    let worker = std::thread::spawn(move || {
        let goes_on = |seed: &u64| deadline.map_or(seed - first < SHORT_RUN, |deadline| Instant::now() < deadline);
        for seed in (first..).take_while(goes_on) {
            let mut rng = Rng::with_seed(seed);
            let module = Module::from_words(damage(&corpus, &mut rng));
            finished.send(module.inspect(|module| exercise(module, &mut rng)).is_ok()).unwrap();
        }
    });
    let (mut cases, mut loaded) = (0, 0);
    loop {
        match progress.recv_timeout(PATIENCE) {
            Ok(did_load) => (cases, loaded) = (cases + 1, loaded + u64::from(did_load)),
            Err(RecvTimeoutError::Timeout) => panic!("FUZZ_SEED={} hangs", first + cases),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(worker.join().is_ok(), "FUZZ_SEED={} panics", first + cases);
    println!("{cases} damaged modules, of which {loaded} loaded");
    assert!(loaded > cases / 20 && loaded < cases, "the damage must reach both the checks and the code behind them");
}

/// Changes one to four instructions of a module, mostly so that it still parses.
fn damage(corpus: &[Vec<u32>], rng: &mut Rng) -> Vec<u32> {
    let original = &corpus[rng.usize(..corpus.len())];
    let bound = original[3];
    let mut instructions = split(original);
    for _ in 0..rng.usize(1..=4) {
        let [here, there] = [(); 2].map(|()| rng.usize(..instructions.len()));
        let place = rng.usize(..instructions[here].len());
        match rng.u8(..12) {
            0 => drop(instructions.remove(here)),
            1 => instructions.swap(here, there),
            2 => instructions.insert(here, instructions[there].clone()),
            3 => {
                let mut donor = split(&corpus[rng.usize(..corpus.len())]);
                instructions.insert(here, donor.swap_remove(rng.usize(..donor.len())));
            }
            4 => instructions[here].truncate(place + 1),
            5 => instructions[here].push(word(bound, rng)),
            6 => instructions[here][0] = opcode(rng),
            7 => {
                let mut fresh = vec![opcode(rng), if rng.bool() { bound + rng.u32(..4) } else { rng.u32(..bound) }];
                fresh.extend((0..rng.usize(..6)).map(|_| word(bound, rng)));
                instructions.insert(here, fresh);
            }
            8 => instructions[here][place] ^= 1 << rng.u32(..32),
            _ => *instructions[here].iter_mut().take(place + 2).last().unwrap() = word(bound, rng),
        }
    }
    let mut words = vec![MAGIC_NUMBER, original[1], 0, bound + 4, 0];
    for instruction in instructions {
        words.push((instruction.len() as u32) << 16 | instruction[0] & 0xffff);
        words.extend(&instruction[1..]);
    }
    let place = rng.usize(..words.len());
    match rng.u8(..20) {
        0 => words.truncate(place),
        1 => words[place] = rng.u32(..),
        _ => {}
    }
    words
}

fn word(bound: u32, rng: &mut Rng) -> u32 {
    match rng.u8(..8) {
        0 => rng.choice([0, 0xffff, 1 << 31, u32::MAX]).unwrap(),
        1 => opcode(rng),
        2 | 3 => rng.u32(..48),
        _ => rng.u32(..bound + 4),
    }
}

/// Mostly an opcode that the loader looks into.
fn opcode(rng: &mut Rng) -> u32 {
    let stem = rng.choice(["Type", "Type", "Decorat", "Constant", "Variable", ""]).unwrap();
    let known: Vec<_> = INSTRUCTION_TABLE.iter().filter(|each| each.opname.contains(stem)).collect();
    known[rng.usize(..known.len())].opcode as u32
}

/// Asks a module everything, and checks that its types come back equal from being written and loaded.
fn exercise(module: &Module, rng: &mut Rng) {
    for entry_point in module.entry_points() {
        assert!(module.used_by(entry_point).len() <= module.bindings().len() + module.push_constants().len());
    }
    for binding in module.bindings().iter().chain(module.push_constants()) {
        let argument = binding.argument().map(|argument| argument.to_string());
        std::hint::black_box((binding.name(), binding.contents(), argument.ok()));
    }
    let mut types = module.types().to_vec();
    for ty in module.types() {
        let sizes: Vec<_> = ty.members().iter().map(|member| member.size()).collect();
        std::hint::black_box((format!("{ty:#}"), ty.component_count(), sizes));
        let other = &module.types()[rng.usize(..module.types().len())];
        let edit = rng.choice([Type::with_element, Type::with_pointee, Type::with_return_type]).unwrap();
        types.extend(edit(ty, other));
    }
    types.extend(rng.choice(&types).map(Type::without_decorations));
    types.retain(|ty| !matches!(ty.kind(), ocelli_spirv::Kind::ForwardPointer { .. }));

    let mut writer = TypeWriter::new(1);
    let ids: Vec<_> = types.iter().map(|ty| writer.write(ty).unwrap()).collect();
    let written = writer.finish();
    let mut words = vec![MAGIC_NUMBER, 0x10600, 0, written.bound, 0, 3 << 16 | Op::MemoryModel as u32, 0, 1];
    [written.names, written.annotations, written.types]
        .iter()
        .flatten()
        .for_each(|each| each.assemble_into(&mut words));
    let reloaded = Module::from_words(words).unwrap();
    let hasher = RandomState::new();
    for (ty, id) in types.iter().zip(ids) {
        let twin = reloaded.type_with_id(id).unwrap();
        assert_eq!((ty, hasher.hash_one(ty)), (twin, hasher.hash_one(twin)));
    }
}
