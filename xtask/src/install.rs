//! Installs Ocelli as its users do, in empty folders outside the checkout. Nothing is published.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::target_dir;

/// How the names of the crates for GPUs start.
const GPU_CRATES: [&str; 7] = ["ash", "cubecl", "cudarc", "ocelli-cubecl", "ocelli-cuda", "ocelli-wgpu", "wgpu"];

/// An empty folder for a user's work, with a shell in it.
struct User {
    sh: Shell,
    checkout: PathBuf,
    _folder: xshell::TempDir,
}

/// Checks the library, the command and the Python package: from the last commit by its git URL, and from the working
/// tree's packages.
pub fn check(sh: &Shell, no_verify: bool) -> Result<()> {
    ensure_no_gpu_crate(sh, "ocelli-cli")?;
    ensure_no_gpu_crate(sh, "ocelli-python")?;
    // One target folder serves every build, so that each dependency is compiled once.
    let target = target_dir(sh).join("install");
    let (_target, _debug) = (sh.push_env("CARGO_TARGET_DIR", &target), sh.push_env("CARGO_PROFILE_DEV_DEBUG", "0"));
    let _incremental = sh.push_env("CARGO_INCREMENTAL", "0");
    let _profile = sh.push_env("MATURIN_PEP517_ARGS", "--profile dev");

    forget_packages(sh, &target)?;
    let flag = no_verify.then_some("--no-verify");
    cmd!(sh, "cargo package --workspace --exclude ocelli-python --allow-dirty {flag...}").run()?;
    let user = User::new(sh)?;
    let command = user.unpack(&target.join("package"))?;
    user.install_command(&["--path", &command])?;
    user.run_readme(&format!("{:?}", split_name(&command)?.1))?;
    user.run_python_readme(&user.build_wheel()?)?;

    let (user, commit) = (User::new(sh)?, cmd!(sh, "git rev-parse HEAD").read()?);
    let url = format!("file://{}", user.checkout.display());
    user.install_command(&["--git", &url, "--rev", &commit, "ocelli-cli"])?;
    user.run_readme(&format!("{{ git = {url:?}, rev = {commit:?} }}"))?;
    user.run_python_readme(&format!("git+{url}@{commit}"))?;

    println!("The library, the command and the Python package install from packages and from git.");
    if no_verify {
        println!("Skipped: building the packages of the GPU backends and of the conformance suite.");
    }
    Ok(())
}

/// Removes an earlier run's packages, and Cargo's copies and builds of them. Cargo takes a version never to change, and
/// so would check the new packages against the old ones.
fn forget_packages(sh: &Shell, target: &Path) -> Result<()> {
    sh.remove_path(target.join("package"))?;
    let home = std::env::home_dir().unwrap_or_default().join(".cargo");
    let sources = sh.var_os("CARGO_HOME").map_or(home, PathBuf::from).join("registry/src");
    let named = |folder: PathBuf, prefix: &'static str| {
        let paths = sh.read_dir(folder).unwrap_or_default().into_iter();
        paths.filter(move |path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix)))
    };
    // The folder of a registry that has no host, as that of `cargo package`, begins with a dash.
    for folder in named(sources, "-").chain([target.join("debug/.fingerprint")]) {
        named(folder, "ocelli").try_for_each(|path| sh.remove_path(path))?;
    }
    Ok(())
}

/// Prints how long a CPU user waits for the first release build of the README's code. Downloads are not timed.
pub fn time_build(sh: &Shell) -> Result<()> {
    let user = User::new(sh)?;
    let (sh, library) = (&user.sh, user.checkout.join("crates/ocelli"));
    user.enter_new_crate(&format!("{{ path = {library:?} }}"))?;
    cmd!(sh, "cargo fetch").run()?;
    let start = Instant::now();
    cmd!(sh, "cargo build --release --target-dir target").run()?;
    let (seconds, cores) = (start.elapsed().as_secs_f64(), std::thread::available_parallelism()?);
    println!("A CPU user's clean release build takes {seconds:.0} s on {cores} cores.");
    Ok(())
}

/// The crate and the version in a name such as `ocelli-core-0.1.0`.
fn split_name(package: &str) -> Result<(&str, &str)> {
    let digit = package.find(|letter: char| letter.is_ascii_digit()).context("a package's name has a version")?;
    Ok((&package[..digit - 1], &package[digit..]))
}

impl User {
    fn new(workspace: &Shell) -> Result<Self> {
        let (sh, folder) = (workspace.clone(), workspace.create_temp_dir()?);
        sh.change_dir(folder.path());
        Ok(Self { sh, checkout: workspace.current_dir().canonicalize()?, _folder: folder })
    }

    /// Unpacks the packages in `folder`, and patches the registry with them. Returns the command's folder.
    fn unpack(&self, folder: &Path) -> Result<String> {
        let (sh, mut patch, mut command) = (&self.sh, String::from("[patch.crates-io]\n"), None);
        // Crates that are never published have no version of their own.
        let is_published = |name: &str| name.ends_with(".crate") && !name.ends_with("-0.0.0.crate");
        for archive in sh.read_dir(folder)?.iter().filter(|path| is_published(&path.to_string_lossy())) {
            cmd!(sh, "tar --extract --touch --file {archive}").quiet().run()?;
            let package = archive.file_stem().context("an archive has a name")?.to_string_lossy().into_owned();
            for (file, title) in [("README.md", "# Ocelli"), ("LICENSE", "MIT License")] {
                ensure!(sh.read_file(Path::new(&package).join(file))?.contains(title), "{package} has a wrong {file}");
            }
            match split_name(&package)?.0 {
                "ocelli-cli" => command = Some(package),
                name => patch += &format!("{name} = {{ path = {package:?} }}\n"),
            }
        }
        sh.write_file(".cargo/config.toml", patch)?;
        command.context("the command has no package")
    }

    /// Installs the command from `source`, and has it label the README's photograph.
    fn install_command(&self, source: &[&str]) -> Result<()> {
        let (sh, photo) = (&self.sh, self.checkout.join("crates/ocelli/assets/coins.png"));
        cmd!(sh, "cargo install --debug --root . {source...}").run()?;
        let ocelli = sh.current_dir().join("bin/ocelli");
        cmd!(sh, "{ocelli} label {photo} --threshold otsu --overlay found.png").run()?;
        ensure!(sh.path_exists("found.png"), "the command wrote no overlay");
        Ok(())
    }

    /// Makes a crate of the README's code, with `ocelli = {dependency}`.
    fn enter_new_crate(&self, dependency: &str) -> Result<()> {
        let sh = &self.sh;
        cmd!(sh, "cargo new --quiet --vcs none coins").run()?;
        sh.change_dir("coins");
        sh.write_file("Cargo.toml", format!("{}ocelli = {dependency}\n", sh.read_file("Cargo.toml")?))?;
        Ok(sh.write_file("src/main.rs", self.readme_code("rust")?)?)
    }

    /// The README's first code in a language.
    fn readme_code(&self, language: &str) -> Result<String> {
        let readme = self.sh.read_file(self.checkout.join("README.md"))?;
        let code = readme.split(&format!("```{language}\n")).nth(1).and_then(|rest| rest.split("```").next());
        Ok(code.with_context(|| format!("the README has no {language} code"))?.into())
    }

    /// Builds the one wheel that serves every version of Python, and returns its path.
    fn build_wheel(&self) -> Result<String> {
        let (sh, checkout) = (&self.sh, &self.checkout);
        cmd!(sh, "python3 -m pip wheel --quiet --no-deps --wheel-dir wheels {checkout}").run()?;
        let wheel = sh.read_dir("wheels")?.pop().context("pip made no wheel")?.display().to_string();
        ensure!(wheel.contains("-abi3-"), "{wheel} serves only one version of Python");
        Ok(wheel)
    }

    /// Installs the Python package into a new environment, and has the README's code label its photograph.
    fn run_python_readme(&self, source: &str) -> Result<()> {
        let (sh, code) = (&self.sh, self.readme_code("python")?);
        let python = sh.current_dir().join("environment/bin/python");
        cmd!(sh, "python3 -m venv environment").run()?;
        cmd!(sh, "{python} -m pip install --quiet {source} pillow").run()?;
        sh.create_dir("crates/ocelli/assets")?;
        sh.copy_file(self.checkout.join("crates/ocelli/assets/coins.png"), "crates/ocelli/assets")?;
        let output = cmd!(sh, "{python} -c {code}").read()?;
        ensure!(output.starts_with("24 coins"), "the README's Python printed {output:?}");
        Ok(())
    }

    fn run_readme(&self, dependency: &str) -> Result<()> {
        let sh = &self.sh;
        self.enter_new_crate(dependency)?;
        let output = cmd!(sh, "cargo run").read()?;
        ensure!(output == "[900, 900]", "the README's code printed {output:?}");
        ensure_no_gpu_crate(sh, "coins")
    }
}

/// Fails if a GPU crate is among those that `package` compiles with its default features.
fn ensure_no_gpu_crate(sh: &Shell, package: &str) -> Result<()> {
    let tree = cmd!(sh, "cargo tree --package {package} --edges normal,build --prefix none").read()?;
    ensure!(tree.contains("ocelli-ndarray"), "{package} lacks the CPU backend:\n{tree}");
    let gpu: Vec<_> = tree.lines().filter(|line| GPU_CRATES.iter().any(|name| line.starts_with(name))).collect();
    ensure!(gpu.is_empty(), "the CPU users of {package} compile {gpu:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_copies_of_packages_that_were_made_here_are_forgotten() -> Result<()> {
        let sh = Shell::new()?;
        let folder = sh.create_temp_dir()?;
        sh.change_dir(folder.path());
        sh.set_var("CARGO_HOME", folder.path());
        let stale = ["package/ocelli.crate", "debug/.fingerprint/ocelli-core-1", "registry/src/-1/ocelli-core-0.1.0"];
        let others = ["debug/.fingerprint/half-1", "registry/src/-1/half-2.0.0", "registry/src/host-1/ocelli-0.1.0"];
        stale.iter().chain(&others).try_for_each(|path| sh.write_file(path, ""))?;
        forget_packages(&sh, folder.path())?;
        assert_eq!([stale, others].map(|paths| paths.map(|path| sh.path_exists(path))), [[false; 3], [true; 3]]);
        Ok(())
    }
}
