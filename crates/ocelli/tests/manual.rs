//! The manual holds together: every page is listed, its snippets are compiled, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

/// Its snippets are parts of one backend, so `ocelli-conformance` compares them with that backend's code.
const BACKEND_GUIDE: &str = "docs/writing-a-backend.md";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

/// The paths of the pages under `docs/`.
fn topics() -> Vec<String> {
    let names = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md")).collect()
}

fn pages() -> impl Iterator<Item = String> {
    topics().into_iter().chain(["README.md".into()])
}

/// The anchor of a heading, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for page in topics() {
        assert!(readme.contains(&format!("]({page}) |")), "the README's table lacks {page}");
    }
}

#[test]
fn every_rust_snippet_is_compiled() {
    for page in pages().filter(|page| page != BACKEND_GUIDE) {
        for fence in read(&page).lines().filter(|line| line.starts_with("```rust")) {
            assert!(!fence.contains("ignore"), "{page} has a snippet that is ignored");
            assert!(include_str!("../src/manual.rs").contains(&page), "add {page} to src/manual.rs");
        }
    }
}

#[test]
fn every_link_into_the_repository_leads_somewhere() {
    for page in pages() {
        let text = read(&page);
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { PathBuf::from(&page) } else { Path::new(&page).with_file_name(path) };
            assert!(root().join(&target).exists(), "{page} links to {link}, which does not exist");
            let is_wanted = |line: &str| line.starts_with('#') && anchor(line) == wanted;
            assert!(
                wanted.is_empty() || read(&target).lines().any(is_wanted),
                "{page} links to {link}: no such heading"
            );
        }
    }
}
