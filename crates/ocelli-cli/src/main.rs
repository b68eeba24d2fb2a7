//! The `ocelli` command: the library's operations on files.

#![forbid(unsafe_code)]

mod devices;
mod distance;
mod files;
mod fill_holes;
mod foreground;
mod input;
mod inspect;
mod label;
mod measure;
mod morph;
mod nms;
mod options;
mod overlay;
mod pixels;
mod session;
mod spacing;
mod split;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::options::Misuse;

const EXAMPLES: &str = "\
Examples:
  ocelli label photo.png --threshold otsu --overlay found.png
  ocelli morph open mask.png --kernel disk:3 -o clean.png
  ocelli nms detections.json --iou 0.6 -o kept.json

The exit code is 0 for success, 2 for a call that is wrong whatever the files hold, and 1 for any other failure.";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  ocelli completions bash > ~/.local/share/bash-completion/completions/ocelli
  ocelli completions fish > ~/.config/fish/completions/ocelli.fish
  ocelli completions zsh > ~/.zfunc/_ocelli";

/// Connected components, morphology and non-maximum suppression on .npy files and pictures
#[derive(Parser)]
#[command(name = "ocelli", version, after_help = EXAMPLES)]
enum Command {
    /// Number the connected components of a mask, and measure them
    #[command(after_help = label::EXAMPLES)]
    Label(label::Args),
    /// Number the objects of a mask, cutting apart those that touch
    Split(split::Args),
    /// Tabulate the size, shape and intensity of each region of a label image
    Measure(measure::Args),
    /// Erode, dilate, open or close an image, or take a difference of those
    Morph(morph::Args),
    /// Suppress boxes that overlap a better one
    Nms(nms::Args),
    /// Measure the Euclidean distance from each element to the background
    Distance(distance::Args),
    /// Fill the background regions that do not reach the border
    FillHoles(fill_holes::Args),
    /// List each backend's devices and their limits
    #[command(after_help = "Examples:\n  ocelli devices")]
    Devices,
    /// Print a GPU kernel's interface, and what each binding takes
    Inspect(inspect::Args),
    /// Print a completion script for a shell
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions { shell: Shell },
}

fn main() -> ExitCode {
    terminal::show_warnings();
    let outcome = match Command::parse() {
        Command::Label(args) => label::run(&args),
        Command::Split(args) => split::run(&args),
        Command::Measure(args) => measure::run(&args),
        Command::Morph(args) => morph::run(&args),
        Command::Nms(args) => nms::run(&args),
        Command::Distance(args) => distance::run(&args),
        Command::FillHoles(args) => fill_holes::run(&args),
        Command::Devices => devices::run(),
        Command::Inspect(args) => inspect::run(&args),
        Command::Completions { shell } => print_completions(shell),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::report(&error);
    ExitCode::from(if error.is::<Misuse>() { 2 } else { 1 })
}

fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "ocelli", &mut script);
    terminal::print(&String::from_utf8(script)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_help_has_examples_and_each_is_a_valid_call() {
        let root = Command::command();
        for command in root.get_subcommands().chain([&root]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  ocelli ")).collect();
            assert!(!examples.is_empty(), "{command} has no example");
            for example in examples {
                let words = example.split_whitespace().take_while(|&word| word != ">");
                assert_eq!(Command::try_parse_from(words).err().map(|error| error.to_string()), None, "{example}");
            }
        }
    }
}
