//! The functions and keywords that an export defines for itself, read from the source files in `snippets/`.
//!
//! A comment line such as `# --- click: eventually, ready` starts a snippet. It gives the snippet's name, then the
//! snippets, imports and constants that it needs. What comes before a file's first snippet is only for the linters.

#[cfg(test)]
mod tests;

use crate::uses::Uses;

pub const CHAOS_RUNNER: Snippets = Snippets(include_str!("../../snippets/chaos-runner.js"));
pub const CYPRESS: Snippets = Snippets(include_str!("../../snippets/cypress.ts"));
pub const K6: Snippets = Snippets(include_str!("../../snippets/k6.js"));
pub const K6_BROWSER: Snippets = Snippets(include_str!("../../snippets/k6-browser.js"));
pub const PLAYWRIGHT: Snippets = Snippets(include_str!("../../snippets/playwright.ts"));
pub const PLAYWRIGHT_PYTEST: Snippets = Snippets(include_str!("../../snippets/playwright_pytest.py"));
pub const PLAYWRIGHT_RUN: Snippets = Snippets(include_str!("../../snippets/playwright_run.ts"));
pub const PLAYWRIGHT_RUN_PY: Snippets = Snippets(include_str!("../../snippets/playwright_run.py"));
pub const PUPPETEER: Snippets = Snippets(include_str!("../../snippets/puppeteer.js"));
pub const ROBOT: Snippets = Snippets(include_str!("../../snippets/keywords.robot"));
pub const SELENIUM: Snippets = Snippets(include_str!("../../snippets/selenium_pytest.py"));
pub const VARIABLES_JS: Snippets = Snippets(include_str!("../../snippets/variables.js"));
pub const VARIABLES_PY: Snippets = Snippets(include_str!("../../snippets/variables.py"));
pub const VARIABLES_TS: Snippets = Snippets(include_str!("../../snippets/variables.ts"));

/// One source file.
#[derive(Clone, Copy)]
pub struct Snippets(&'static str);

struct Snippet {
    name: &'static str,
    needs: Vec<&'static str>,
    code: &'static str,
}

impl Snippet {
    /// `text` starts after the dashes of the snippet's comment line.
    fn parse(text: &'static str) -> Option<Self> {
        let (heading, code) = text.split_once('\n')?;
        let (name, needs) = heading.split_once(": ").unwrap_or((heading, ""));
        Some(Self { name, needs: needs.split_terminator(", ").collect(), code: code.trim_end() })
    }

    fn add_needs(&self, uses: &Uses) {
        for name in &self.needs {
            uses.add(name);
        }
    }
}

impl Snippets {
    fn all(self) -> Vec<Snippet> {
        let parts = self.0.split("\n# --- ").flat_map(|part| part.split("\n// --- "));
        parts.skip(1).filter_map(Snippet::parse).collect()
    }

    /// The code of one snippet, for a caller that places it itself. Adds what it needs to `uses`.
    pub fn get(self, name: &str, uses: &Uses) -> &'static str {
        let snippet = self.all().into_iter().find(|snippet| snippet.name == name);
        debug_assert!(snippet.is_some(), "there is no snippet {name}");
        snippet.inspect(|snippet| snippet.add_needs(uses)).map_or("", |snippet| snippet.code)
    }

    /// The names of the snippets that are in `uses`.
    pub fn names_in(self, uses: &Uses) -> Vec<&'static str> {
        self.all().into_iter().map(|snippet| snippet.name).filter(|name| uses.contains(name)).collect()
    }

    /// The code of the snippets that are in `uses` and of those that they need, in the file's order. Adds what they
    /// need to `uses`, so call this before writing the imports.
    pub fn resolve(self, uses: &Uses) -> Vec<&'static str> {
        let all = self.all();
        let mut unresolved: Vec<&Snippet> = all.iter().collect();
        while let Some(at) = unresolved.iter().position(|snippet| uses.contains(snippet.name)) {
            unresolved.swap_remove(at).add_needs(uses);
        }
        all.iter().filter(|snippet| uses.contains(snippet.name)).map(|snippet| snippet.code).collect()
    }
}
