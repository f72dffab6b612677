//! How snippets are chosen, and that each one's comment line lists what its code calls.

use super::*;
use reenact_model::step::{NO_WORDS, YES_WORDS};

#[test]
fn a_snippet_brings_what_it_needs_in_the_order_of_the_file() {
    let file = Snippets("import os\n\n# --- a: os\nA\n\n# --- b: re\nB\n\n# --- c: a, time\nC\n");
    let uses = Uses::default();
    uses.add("c");
    assert_eq!(file.resolve(&uses), ["A", "C"]);
    assert!(uses.contains("os") && uses.contains("time") && !uses.contains("re"));
}

/// Whether `code` calls `name` or takes a member of it.
fn calls(code: &str, name: &str) -> bool {
    code.match_indices(name).any(|(at, _)| {
        let is_part = code[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
        !is_part && code[at + name.len()..].starts_with(['(', '.'])
    })
}

#[test]
fn a_function_lists_the_snippets_and_imports_that_it_calls() {
    for file in [
        CYPRESS,
        K6,
        K6_BROWSER,
        PLAYWRIGHT,
        PLAYWRIGHT_PYTEST,
        PLAYWRIGHT_RUN,
        PLAYWRIGHT_RUN_PY,
        PUPPETEER,
        SELENIUM,
        VARIABLES_PY,
    ] {
        let imports = file.0.lines().filter_map(|line| line.split_once("import ")?.1.split(" from ").next());
        let imported = imports.flat_map(|names| names.split([' ', ',', '{', '}'])).filter(|name| !name.is_empty());
        // An alias hides the name before it, and the `driver` fixture has the name of every function's parameter.
        let names: Vec<_> = imported
            .chain(file.all().into_iter().map(|snippet| snippet.name))
            .filter(|name| !["setTimeout", "driver"].contains(name))
            .collect();
        for Snippet { name, needs, code } in file.all() {
            for called in names.iter().filter(|other| **other != name && calls(code, other)) {
                assert!(needs.contains(called), "{name} calls {called}, and does not list it");
            }
        }
    }
}

#[test]
fn a_keyword_lists_the_keywords_that_it_calls() {
    let all = ROBOT.all();
    for Snippet { name, needs, code } in &all {
        assert_eq!(code.lines().next(), Some(*name));
        for cell in code.lines().skip(1).flat_map(|line| line.split("    ")) {
            let is_snippet = all.iter().any(|other| other.name == cell);
            assert!(!is_snippet || needs.contains(&cell), "{name} calls {cell}, and does not list it");
        }
    }
}

#[test]
fn exports_take_the_same_words_for_yes_and_no_as_replay() {
    for (file, quote) in [(VARIABLES_JS, '\''), (VARIABLES_TS, '\''), (VARIABLES_PY, '"'), (ROBOT, '\'')] {
        for words in [YES_WORDS, NO_WORDS] {
            let list = words.map(|word| format!("{quote}{word}{quote}")).join(", ");
            assert!(file.0.contains(&list), "{list}");
        }
    }
}
