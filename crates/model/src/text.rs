//! A page's text as a person reads it.

use sha2::{Digest, Sha256};

/// Soft hyphens and zero-width spaces: in the markup, but not on the screen.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}')
}

/// A character of an icon font, which means nothing without that font.
pub fn is_glyph(c: char) -> bool {
    matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
}

/// Collapses white space, non-breaking included, and drops invisible characters.
pub fn normalize(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut gap = false;
    for c in text.chars().filter(|c| !is_invisible(*c)) {
        if c.is_whitespace() || c == '\u{feff}' {
            gap = !result.is_empty();
        } else {
            if std::mem::take(&mut gap) {
                result.push(' ');
            }
            result.push(c);
        }
    }
    result
}

/// The lower-case words of a text, without punctuation.
pub fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether two labels differ only in case, typography and decoration, like "Username:" and "USERNAME *".
pub fn same_label(a: &str, b: &str) -> bool {
    fn bare(text: &str) -> String {
        let decoration = |c: char| c.is_whitespace() || is_glyph(c) || ":*.…".contains(c);
        let plain = text.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace(['–', '—'], "-");
        plain.trim_matches(decoration).to_lowercase()
    }
    a == b || (!bare(a).is_empty() && bare(a) == bare(b))
}

pub fn lower_first(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

pub fn upper_first(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// FNV-1a: tells texts apart without keeping them. No defence against someone who looks for a collision.
pub fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Text that stays text in HTML and XML, in content and in quoted attributes. What XML forbids becomes U+FFFD.
pub fn escape_markup(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(c)),
        '\n' | '\t' | '\r' => format!("&#{};", u32::from(c)),
        ..' ' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}'.into(),
        c => c.into(),
    };
    text.chars().map(escape).collect()
}

/// A count as people and programs write it: "3", " 3" or "3.0".
pub fn whole_number(text: &str) -> Option<u64> {
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// "1 row", "3 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A title as a file name that every system accepts.
pub fn slug(title: &str) -> String {
    let slug: String = words(title).join("-").chars().take(60).collect();
    if slug.is_empty() { "test".to_owned() } else { slug }
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// No more than it takes for a page's text not to pass for markup.
pub fn escape_sparingly(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_text_as_it_is_shown() {
        assert_eq!(normalize("\n  Terms\u{a0}of\n sa\u{ad}le "), "Terms of sale");
    }

    #[test]
    fn decoration_is_not_a_new_name_but_a_sign_is() {
        assert!(same_label("Username:", "USERNAME *"));
        assert!(same_label("Yes, I'm sure", "Yes, I’m sure"));
        assert!(!same_label("Orders", "Orders archive"));
        assert!(!same_label("+1", "-1"));
        assert!(!same_label("*", "…"));
    }

    #[test]
    fn slugs_hold_no_path() {
        assert_eq!(slug("../Log in: Köln"), "log-in-köln");
        assert_eq!(slug("///"), "test");
    }
}
