//! Runs Khronos's tools.

use std::path::Path;
use std::process::Command;

use ocelli_spirv::Module;
use tempfile::NamedTempFile;

/// Each source, with the environment that it is built and validated for. Vulkan 1.0 has `BufferBlock`, and Vulkan 1.3
/// has `LocalSizeId`.
pub const SOURCES: [(&str, &str); 8] = [
    ("buffers.comp", "vulkan1.0"),
    ("buffers.comp", "vulkan1.2"),
    ("buffers.comp", "vulkan1.3"),
    ("linked_list.comp", "vulkan1.2"),
    ("rays.comp", "vulkan1.2"),
    ("cooperative.comp", "vulkan1.2"),
    ("kernel.wgsl", "vulkan1.1"),
    ("opencl.spvasm", "spv1.3"),
];

/// Builds a file of `sources/`, has `spirv-val` accept it, and loads it.
pub fn build(name: &str, environment: &str) -> Module {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/khronos/sources").join(name);
    let module = if name.ends_with(".wgsl") {
        Module::from_wgsl(&std::fs::read_to_string(source).unwrap())
    } else {
        let tool = if name.ends_with(".comp") { "glslangValidator" } else { "spirv-as" };
        let binary = NamedTempFile::new().unwrap();
        run(Command::new(tool).args(["--target-env", environment, "-o"]).arg(binary.path()).arg(source));
        Module::from_bytes(&std::fs::read(binary.path()).unwrap())
    };
    let module = module.unwrap_or_else(|error| panic!("{name} does not load: {error}"));
    validate(module.words(), environment);
    module
}

pub fn validate(words: &[u32], environment: &str) {
    run(Command::new("spirv-val").args(["--target-env", environment]).arg(save(words).path()));
}

pub fn reflect(module: &Module) -> serde_json::Value {
    serde_json::from_slice(&run(Command::new("spirv-cross").arg(save(module.words()).path()).arg("--reflect"))).unwrap()
}

/// The instructions of a valid module, as words.
pub fn split(module: &[u32]) -> Vec<Vec<u32>> {
    let mut rest = &module[5..];
    std::iter::from_fn(|| rest.split_off(..(*rest.first()? >> 16) as usize).map(<[u32]>::to_vec)).collect()
}

fn save(words: &[u32]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(file.path(), words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()).unwrap();
    file
}

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    output.stdout
}
