//! Tells tokens and ids from ordinary values, by their looks and by the names that they go under.

use reenact_model::text::words;

pub const SHORTEST: usize = 16;

pub fn is_narrow(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// With the rest of base64.
pub fn is_wide(c: char) -> bool {
    is_narrow(c) || matches!(c, '+' | '/' | '=')
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// Whether most of a text could be spoken, as "getUserProfileById2" can.
fn is_wordy(text: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c);
    let speakable = |word: &&String| {
        word.len() >= 2 && word.contains(is_vowel) && word.split(is_vowel).all(|consonants| consonants.len() <= 3)
    };
    let words = name_words(text);
    let long = words.iter().filter(|word| word.len() >= 4).filter(speakable).count();
    long >= 2 && words.iter().filter(speakable).map(String::len).sum::<usize>() * 10 >= text.len() * 7
}

/// Whether a text looks random: digits and letters, or the two cases, keep taking turns, and make no words.
pub fn looks_random(text: &str) -> bool {
    let class = |c: u8| c.is_ascii_alphanumeric().then_some((c.is_ascii_digit(), c.is_ascii_uppercase()));
    let turn = |pair: &[u8]| matches!((class(pair[0]), class(pair[1])), (Some(a), Some(b)) if a != b);
    let is_hex = || text.chars().all(|c| c.is_ascii_hexdigit()) && text.contains(|c: char| c.is_ascii_alphabetic());
    let is_mixed = || text.as_bytes().windows(2).filter(|pair| turn(pair)).count() * 100 > text.len() * 22;
    text.len() >= SHORTEST
        && text.chars().all(|c| is_wide(c) || matches!(c, ':' | '|' | '~'))
        && (is_hex() || is_uuid(text) || (is_mixed() && !is_wordy(text)))
}

/// The longest runs of such characters in a text, each with where it starts.
pub fn runs(text: &str, within: fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next + text[next..].find(within)?;
        next = text[start..].find(|c| !within(c)).map_or(text.len(), |length| start + length);
        Some((start, &text[start..next]))
    })
}

fn name_words(name: &str) -> Vec<String> {
    words(&reenact_model::secret::spaced(name))
}

/// Whether a field or header with this name holds a credential.
pub fn names_token(name: &str) -> bool {
    let (words, parts) = (name_words(name), ["csrf", "xsrf", "token", "secret", "nonce", "apikey", "sessionid"]);
    let whole = ["authorization", "auth", "jwt", "session", "sid", "signature", "sig", "viewstate", "authkey"];
    let joined = words.concat();
    let about = |word: &String| ["type", "count", "name", "method", "tokens"].contains(&word.as_str());
    !words.last().is_some_and(about)
        && (parts.iter().any(|part| joined.contains(part)) || whole.contains(&joined.trim_start_matches('x')))
}

pub fn names_id(name: &str) -> bool {
    let ids = ["id", "ids", "uuid", "guid", "pk", "slug", "key", "ref", "reference", "number", "version", "revision"];
    name_words(name).last().is_some_and(|last| ids.contains(&last.as_str()))
}

/// A name for a variable, from that of a field or header.
pub fn variable_name(name: &str) -> String {
    let words: Vec<String> =
        name_words(name).into_iter().filter(|word| word.is_ascii() && word != "x").take(5).collect();
    let name = words.join("_");
    if reenact_model::variable::is_name(&name) && !looks_random(&words.concat()) { name } else { "value".into() }
}

pub fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_look_random_and_words_do_not() {
        let tokens = [
            "9f86d081884c7d659a2f",
            "Zk3+q9/Lm0aXw7Tt1bQ=",
            "123e4567-e89b-12d3-a456-426614174000",
            "qWmZrTbYcLkPoAsDfGhJ",
        ];
        assert_eq!(tokens.map(looks_random), [true; 4]);
        let plain = [
            "2024-01-01T10:00:00Z",
            "delete_selected_users",
            "getUserProfileById",
            "1700000000000000",
            "/auth/user/17/change/",
        ];
        assert_eq!(plain.map(looks_random), [false; 5]);
    }

    #[test]
    fn names_tell_credentials() {
        assert_eq!(["csrfmiddlewaretoken", "X-Api-Key", "Authorization", "__VIEWSTATE"].map(names_token), [true; 4]);
        assert_eq!(["author", "token_type", "design", "max_tokens"].map(names_token), [false; 4]);
    }
}
