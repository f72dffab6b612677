//! Holds the code to the two orders that docs/architecture.md gives: that of the crates, and that of `background`.
#![allow(clippy::unwrap_used, reason = "all of this file is tests")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Each crate, and those of ours that it may use.
const CRATES: [(&str, &[&str]); 16] = [
    ("model", &[]),
    ("mqtt", &[]),
    ("chrome", &["model"]),
    ("protocol", &["model"]),
    ("codegen", &["model"]),
    ("import", &["model"]),
    ("recorder", &["model", "protocol"]),
    ("player", &["model", "protocol"]),
    ("agent", &["model", "protocol", "player"]),
    ("api", &["model", "protocol", "codegen", "import", "agent"]),
    ("content", &["model", "protocol", "chrome"]),
    ("widgets", &["model", "codegen", "agent", "api", "chrome"]),
    ("popup", &["model", "widgets"]),
    ("ui", &["model", "protocol", "codegen", "agent", "api", "chrome", "widgets"]),
    ("cli", &["model", "protocol", "player", "codegen", "import", "agent", "api", "mqtt"]),
    ("background", &["model", "protocol", "codegen", "import", "recorder", "player", "agent", "api", "chrome", "mqtt"]),
];
/// Only these may reach a browser or do I/O.
const SHELLS: [&str; 7] = ["chrome", "content", "widgets", "popup", "ui", "cli", "background"];
const IMPURE_LIBRARIES: [&str; 6] = ["web-sys", "js-sys", "wasm-bindgen", "gloo", "tokio", "getrandom"];

/// Each uses only those before it.
const BACKGROUND_MODULES: [&str; 11] = [
    "storage",
    "state",
    "driver",
    "broker",
    "editing",
    "library",
    "recording",
    "agent",
    "replay",
    "scanning",
    "router",
];

fn crates_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    let stem =
        |entry: std::io::Result<fs::DirEntry>| entry.unwrap().path().file_stem().unwrap().to_string_lossy().into();
    fs::read_dir(folder).unwrap().map(stem).collect()
}

fn dependencies(name: &str) -> Vec<String> {
    let manifest = fs::read_to_string(crates_folder().join(name).join("Cargo.toml")).unwrap();
    let section = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
    let lines = section.take_while(|line| !line.starts_with('['));
    lines.filter_map(|line| line.split(['.', ' ']).next()).map(str::to_owned).collect()
}

/// The code of a module, which is a file or a folder.
fn source(module: &Path) -> String {
    match fs::read_dir(module) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(module.with_extension("rs")).unwrap(),
    }
}

/// The modules that `code` names after `crate::`, alone or in braces.
fn modules_used(code: &str) -> BTreeSet<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(str::trim).collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next()).collect()
}

#[test]
fn crates_use_only_what_the_table_allows() {
    assert_eq!(names_in(&crates_folder()), CRATES.iter().map(|(name, _)| name.to_string()).collect());
    for (name, allowed) in CRATES {
        for dependency in dependencies(name) {
            if let Some(ours) = dependency.strip_prefix("reenact-") {
                assert!(allowed.contains(&ours), "{name} may not use {ours}");
            }
            let is_impure = IMPURE_LIBRARIES.iter().any(|library| dependency.starts_with(library));
            assert!(!is_impure || SHELLS.contains(&name), "{name} is logic, and may not use {dependency}");
        }
    }
}

#[test]
fn the_modules_of_background_use_only_those_before_them() {
    let folder = crates_folder().join("background/src");
    assert_eq!(names_in(&folder), BACKGROUND_MODULES.iter().chain(&["lib"]).map(|name| name.to_string()).collect());
    for (at, module) in BACKGROUND_MODULES.into_iter().enumerate() {
        let code = source(&folder.join(module));
        let used = modules_used(&code);
        let later: Vec<_> = BACKGROUND_MODULES[at + 1..].iter().filter(|later| used.contains(**later)).collect();
        assert!(later.is_empty(), "{module} may not use {later:?}");
    }
}

#[test]
fn both_ways_to_name_a_module_are_seen() {
    let code = "use crate::{agent, broker::status};\nfn f() { crate::router::go() }";
    assert_eq!(modules_used(code), BTreeSet::from(["agent", "broker", "router"]));
}
