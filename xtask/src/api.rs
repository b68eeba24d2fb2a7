//! The listing of each crate's public API under `api/`: renews it, or compares it with the code.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The libraries whose API is a promise.
const CRATES: [&str; 7] =
    ["ocelli", "ocelli-conformance", "ocelli-core", "ocelli-cuda", "ocelli-ndarray", "ocelli-spirv", "ocelli-wgpu"];

/// The release of Rust whose rustdoc JSON the `public-api` crate reads. The two are raised together.
const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// Set when Cargo runs this program in place of rustdoc.
pub const AS_RUSTDOC: &str = "XTASK_AS_RUSTDOC";

/// Auto traits that are unstable, or that no caller relies on.
const UNLISTED_TRAITS: [&str; 6] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "UnwindSafe"];

/// Writes the listings.
pub fn renew(sh: &Shell) -> Result<()> {
    for (path, listing) in listings(sh)? {
        sh.write_file(path, listing)?;
    }
    Ok(())
}

/// Fails if a listing differs from the code, and prints the lines.
pub fn check(sh: &Shell) -> Result<()> {
    let mut is_current = true;
    for (path, listing) in listings(sh)? {
        let saved = sh.read_file(&path)?;
        let [old, new] = [&saved, &listing].map(|text| text.lines().collect::<BTreeSet<_>>());
        old.difference(&new).for_each(|line| eprintln!("{path}: - {line}"));
        new.difference(&old).for_each(|line| eprintln!("{path}: + {line}"));
        is_current &= old == new;
    }
    ensure!(is_current, "the public API has changed; if that is meant, run `cargo xtask api` and commit the listing");
    Ok(())
}

/// Runs rustdoc with its unstable options allowed. If Cargo saw that variable, it would rebuild most dependencies.
pub fn run_as_rustdoc() -> Result<()> {
    let status = Command::new("rustdoc").args(env::args_os().skip(1)).env("RUSTC_BOOTSTRAP", "1").status()?;
    ensure!(status.success(), "rustdoc failed");
    Ok(())
}

/// Each listing's path and text.
fn listings(sh: &Shell) -> Result<Vec<(String, String)>> {
    let found = cmd!(sh, "rustdoc --version").read()?;
    ensure!(
        found.starts_with(&format!("rustdoc {RUST_VERSION}.")),
        "the API listing needs Rust {RUST_VERSION}, but this is {found}: run `rustup install {RUST_VERSION}.0`, and \
         repeat the command as `cargo +{RUST_VERSION}.0 xtask ...`"
    );
    cmd!(sh, "cargo doc --locked --workspace --all-features --no-deps")
        .env("RUSTDOC", env::current_exe()?)
        .env(AS_RUSTDOC, "1")
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .run()?;
    let target = crate::target_dir(sh);
    let json = |name: &str| target.join("doc").join(name.replace('-', "_")).with_extension("json");
    CRATES.iter().map(|name| Ok((format!("api/{name}.txt"), listing(json(name))?))).collect()
}

/// A line for each public item. An implemented trait has one line, without the methods that the trait itself fixes.
fn listing(json: PathBuf) -> Result<String> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let items: Vec<_> = api.items().map(|item| (item, item.to_string())).collect();
    let is_trait_impl = |line: &str| line.starts_with("impl") && line.contains(" for ");
    let trait_impls: HashSet<_> =
        items.iter().filter(|(_, line)| is_trait_impl(line)).map(|(item, _)| item.id()).collect();
    let listed = items.iter().filter(|(item, line)| {
        let is_fixed = line.starts_with("pub fn") && item.parent_id().is_some_and(|id| trait_impls.contains(&id));
        !is_fixed && !UNLISTED_TRAITS.iter().any(|name| line.contains(&format!("::{name} for ")))
    });
    Ok(listed.map(|(_, line)| format!("{line}\n")).collect())
}
