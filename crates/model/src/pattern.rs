//! Regular expressions in assertions and `store` steps. They take linear time, so they have no lookaround.

use crate::variable::spelling::{Syntax, fill};
use regex_lite::{Regex, RegexBuilder};

/// At a pattern's start, this makes it ignore case.
pub const IGNORE_CASE: &str = "(?i)";
const MOST_COMPILED_BYTES: usize = 1 << 20;

pub struct Pattern(Regex);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        let compiled = RegexBuilder::new(source).size_limit(MOST_COMPILED_BYTES).build();
        compiled
            .map(Self)
            .map_err(|error| format!("the pattern \"{}\" is bad: {error}", crate::text::shorten(source, 80)))
    }

    /// Says what is wrong with a pattern that may hold variables.
    pub fn check(template: &str) -> Result<(), String> {
        Self::new(&fill(template, Syntax::Pattern, |_| "1".into())).map(drop)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// The first group of the first match, or all of the match if the pattern has no group.
    pub fn take<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.0.captures(text)?.get(usize::from(self.0.captures_len() > 1))?.as_str())
    }
}

/// Whether all of a text fits a pattern in which `*` stands for any text.
pub fn fits_wildcards(pattern: &str, text: &str) -> bool {
    let (Some((first, _)), Some((middle, last))) = (pattern.split_once('*'), pattern.rsplit_once('*')) else {
        return pattern == text;
    };
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('*').skip(1).try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_group_is_taken_or_else_the_match() {
        let take = |source| Pattern::new(source).unwrap().take("Order 17 of 20");
        assert_eq!([r"of (\d+)", r"\d+", "(x)?Order", "y"].map(take), [Some("20"), Some("17"), None, None]);
        assert!(Pattern::check("(a").unwrap_err().contains("\"(a\" is bad"));
    }

    #[test]
    fn wildcards_cover_the_whole_text() {
        assert!(["/a/*/c", "*", "/a/b/c", "*b*", "/*/*/c"].iter().all(|pattern| fits_wildcards(pattern, "/a/b/c")));
        assert!(!["/a", "/a/b/c*c", "*x*", "a*"].iter().any(|pattern| fits_wildcards(pattern, "/a/b/c")));
    }
}
