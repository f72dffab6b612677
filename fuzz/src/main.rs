//! Gives libFuzzer the target that FUZZ_TARGET names. scripts/fuzz.sh runs it.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use reenact_fuzz::mutate::Mutator;
use reenact_fuzz::{TARGETS, Target};
use std::sync::LazyLock;
use std::{env, fs};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

static MUTATOR: LazyLock<Mutator> = LazyLock::new(|| {
    let path = |name| env::var(name).expect(name);
    let dictionary = fs::read_to_string(path("FUZZ_DICTIONARY")).expect("the dictionary");
    let seeds = fs::read_dir(path("FUZZ_SEEDS")).expect("the folder of seeds");
    Mutator::new(&dictionary, seeds.map(|seed| seed.and_then(|seed| fs::read(seed.path())).expect("a seed")))
});

fuzz_target!(|bytes: &[u8]| (TARGET.run)(bytes));

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    // One change in eight is to the bytes, for the JSON reader's own sake.
    let changed = (TARGET.is_json && !seed.is_multiple_of(8)).then(|| MUTATOR.mutate(&buffer[..size], seed));
    match changed.flatten().filter(|changed| changed.len() <= most) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(changed.as_bytes());
            changed.len()
        }
        None => fuzzer_mutate(buffer, size, most),
    }
});
