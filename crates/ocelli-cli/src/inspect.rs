//! `ocelli inspect`: prints a kernel's interface, and what each binding takes.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ocelli_spirv::{Access, Argument, Binding, Kind, Module, Resource, Type};

use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ocelli inspect blur.wgsl\n  ocelli inspect blur.spv")]
pub struct Args {
    /// WGSL text if its name ends in .wgsl, and SPIR-V otherwise
    kernel: PathBuf,
}

pub fn run(Args { kernel }: &Args) -> Result<()> {
    let module = load(kernel).with_context(|| format!("cannot read {}", kernel.display()))?;
    terminal::print(&Interface(&module).to_string())
}

fn load(path: &Path) -> Result<Module> {
    Ok(if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl")) {
        Module::from_wgsl(&std::fs::read_to_string(path)?)?
    } else {
        Module::from_bytes(&std::fs::read(path)?)?
    })
}

struct Interface<'a>(&'a Module);

impl Display for Interface<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(module) = self;
        if module.entry_points().is_empty() {
            writeln!(f, "no entry point")?;
        }
        for entry_point in module.entry_points() {
            write!(f, "entry point {}: {:?}", entry_point.name.escape_debug(), entry_point.model)?;
            if let Some([x, y, z]) = entry_point.workgroup_size {
                write!(f, ", workgroup size [{x}, {y}, {z}]")?;
            }
            let used: Vec<_> =
                module.used_by(entry_point).iter().map(|each| each.name().escape_debug().to_string()).collect();
            writeln!(f, "\n  uses   {}", if used.is_empty() { "nothing".into() } else { used.join(", ") })?;
        }
        module.bindings().iter().chain(module.push_constants()).try_for_each(|each| binding(f, each))
    }
}

fn binding(f: &mut Formatter<'_>, binding: &Binding) -> fmt::Result {
    let name = binding.name();
    match binding.slot() {
        Some(slot) => {
            writeln!(f, "\nbinding {slot} {}: {}, {}", name.escape_debug(), binding.resource(), binding.access())?
        }
        None => writeln!(f, "\npush constants {}", name.escape_debug())?,
    }
    let contents = binding.contents();
    writeln!(f, "  type   {contents}")?;
    match binding.argument() {
        Ok(Argument::Tensor(form)) if binding.access() == Access::Read => writeln!(f, "  takes  input {form}")?,
        Ok(Argument::Tensor(form)) => writeln!(f, "  takes  output {form}")?,
        Ok(scalars) => writeln!(f, "  takes  {scalars}")?,
        Err(cause) => writeln!(f, "  takes  nothing, because {cause}")?,
    }
    if binding.resource() == Resource::Handle {
        return Ok(());
    }
    writeln!(f, "  offset    size  stride  member")?;
    // A WGSL variable that is no struct is the one nameless member of its block.
    let is_struct = matches!(contents.kind(), Kind::Struct { .. });
    members(f, if is_struct { &contents } else { binding.ty() }, &name, 0, &mut HashSet::new())
}

/// The structs that have their rows, each with its name, which equality leaves out.
type Listed = HashSet<(Option<String>, Type)>;

/// A row for each member, and indented below it the members of its struct, the first time that one occurs.
fn members(f: &mut Formatter<'_>, ty: &Type, name: &str, depth: usize, listed: &mut Listed) -> fmt::Result {
    let members = match ty.kind() {
        Kind::Array { element, .. } | Kind::RuntimeArray { element } => {
            return members(f, &element, name, depth, listed);
        }
        Kind::Struct { members } if listed.insert((ty.name().map(str::to_owned), ty.clone())) => members,
        _ => return Ok(()),
    };
    let cell = |bytes: Option<u64>| bytes.map_or("-".into(), |bytes| bytes.to_string());
    for (index, member) in members.iter().enumerate() {
        let ty = member.ty();
        let offset = cell(member.offset().map(u64::from));
        let size = cell(member.size().filter(|_| !matches!(ty.kind(), Kind::RuntimeArray { .. })));
        let stride = cell(ty.array_stride().or(member.matrix_stride()).map(u64::from));
        let fallback = if depth == 0 && members.len() == 1 { name.to_owned() } else { index.to_string() };
        let label = member.name().unwrap_or(&fallback).escape_debug();
        writeln!(f, "  {offset:>6}  {size:>6}  {stride:>6}  {:indent$}{label}", "", indent = 2 * depth)?;
        self::members(f, &ty, name, depth + 1, listed)?;
    }
    Ok(())
}
