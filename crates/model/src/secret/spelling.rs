//! Finds a secret in a text, however a page has spelled it in an address.
//!
//! `encodeURIComponent`, `encodeURI`, `escape`, forms and the browser itself each escape other characters, and an
//! address inside another is escaped twice. So the text is decoded, and the secret is sought in that.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use std::ops::Range;

/// How many addresses deep a secret is found, as in `?next=` inside `?return_to=`.
const MOST_DECODINGS: usize = 4;
/// A shorter run of base64 could be there by chance.
const SHORTEST_BASE64: usize = 6;

/// A byte of decoded text, and the part of the original text that it came from.
#[derive(Clone)]
struct Byte {
    value: u8,
    source: Range<usize>,
}

fn bytes_of(text: &str) -> Vec<Byte> {
    text.bytes().enumerate().map(|(at, value)| Byte { value, source: at..at + 1 }).collect()
}

fn hexadecimal(digits: &[Byte]) -> Option<u32> {
    digits.iter().try_fold(0, |number, digit| Some(number * 16 + char::from(digit.value).to_digit(16)?))
}

/// The UTF-16 unit of a `%uXXXX` at the start, which is how `escape` writes what is beyond Latin-1.
fn wide_escape(bytes: &[Byte]) -> Option<u16> {
    let [percent, letter, digits @ ..] = bytes.get(..6)? else { return None };
    hexadecimal(digits).filter(|_| [percent.value, letter.value] == *b"%u").and_then(|unit| unit.try_into().ok())
}

/// What an escape at the start stands for, and how long it is.
fn escape_at(bytes: &[Byte]) -> Option<(Vec<u8>, usize)> {
    if bytes.first()?.value != b'%' {
        return None;
    }
    let Some(first) = wide_escape(bytes) else {
        return Some((vec![hexadecimal(bytes.get(1..3)?)?.try_into().ok()?], 3));
    };
    let units = [first].into_iter().chain(bytes.get(6..).and_then(wide_escape));
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character.to_string().into_bytes(), 6 * character.len_utf16()))
}

/// The bytes with one layer of escapes undone, unless they have none.
fn decode(bytes: &[Byte]) -> Option<Vec<Byte>> {
    let (mut decoded, mut rest) = (Vec::new(), bytes);
    while let Some(first) = rest.first() {
        let (values, length) = escape_at(rest).unwrap_or((vec![first.value], 1));
        let source = first.source.start..rest.get(length - 1)?.source.end;
        decoded.extend(values.into_iter().map(|value| Byte { value, source: source.clone() }));
        rest = rest.get(length..)?;
    }
    (decoded.len() < bytes.len()).then_some(decoded)
}

/// The text as it is, and after each round of decoding.
fn readings(text: &str) -> impl Iterator<Item = Vec<Byte>> {
    std::iter::successors(Some(bytes_of(text)), |bytes| decode(bytes)).take(1 + MOST_DECODINGS)
}

/// A form writes a space as a plus, and the browser turns a backslash in a path into a slash.
fn folded(byte: u8) -> u8 {
    match byte {
        b'+' => b' ',
        b'\\' => b'/',
        other => other,
    }
}

fn latin_1(secret: &str) -> Option<Vec<u8>> {
    secret.chars().map(|character| u8::try_from(character).ok()).collect()
}

/// The byte sequences that decoding an address can leave of a secret.
fn forms(secret: &str) -> Vec<Vec<u8>> {
    // The browser leaves a percent sign alone, so one in the secret may be decoded with the rest.
    let decoded = readings(secret).map(|bytes| bytes.iter().map(|byte| byte.value).collect());
    decoded.chain(latin_1(secret)).collect()
}

/// The characters of base64 that a secret alone decides, for each place that it can have in a group of three bytes.
fn base64_forms(secret: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for offset in 0..3 {
        let shifted = [&[0; 2][..offset], secret].concat();
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        for alphabet in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            forms.extend(alphabet.encode(&shifted).as_bytes().get(own.clone()).map(<[u8]>::to_vec));
        }
    }
    forms.retain(|form| form.len() >= SHORTEST_BASE64);
    forms
}

fn find_forms(mut forms: Vec<Vec<u8>>, text: &str) -> Vec<Range<usize>> {
    forms.retain(|form| !form.is_empty());
    forms.iter_mut().flatten().for_each(|byte| *byte = folded(*byte));
    forms.dedup();
    let mut places = Vec::new();
    let mut search = |bytes: &[u8], source: &dyn Fn(usize) -> Range<usize>| {
        for form in &forms {
            let is_form = |window: &[u8]| window.iter().zip(form).all(|(byte, wanted)| folded(*byte) == *wanted);
            let starts = bytes.windows(form.len()).enumerate().filter(|(_, window)| is_form(window));
            places.extend(starts.map(|(at, _)| source(at).start..source(at + form.len() - 1).end));
        }
    };
    search(text.as_bytes(), &|at| at..at + 1);
    if text.contains('%') {
        for reading in readings(text).skip(1) {
            let values: Vec<u8> = reading.iter().map(|byte| byte.value).collect();
            search(&values, &|at| reading[at].source.clone());
        }
    }
    // A Latin-1 form can match part of a character in UTF-8.
    places.retain(|place| text.get(place.clone()).is_some());
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    places
}

/// The places in `text` that spell `secret`, in order and apart from each other.
pub fn find(secret: &str, text: &str) -> Vec<Range<usize>> {
    find_forms(forms(secret), text)
}

/// As `find`, and also as markup escapes it, and in base64, alone or in something longer such as `user:password`.
pub fn find_even_in_base64(secret: &str, text: &str) -> Vec<Range<usize>> {
    // Most texts of a page are a word or two. An escape in the secret is at most six bytes for one.
    if text.len() * if secret.contains('%') { 6 } else { 1 } < secret.len() {
        return Vec::new();
    }
    let mut all = forms(secret);
    all.extend(Some(crate::text::escape_sparingly(secret)).filter(|escaped| escaped != secret).map(String::into_bytes));
    all.extend(base64_forms(secret.as_bytes()));
    all.extend(latin_1(secret).filter(|_| !secret.is_ascii()).iter().flat_map(|bytes| base64_forms(bytes)));
    find_forms(all, text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn found<'a>(secret: &str, text: &'a str) -> Vec<&'a str> {
        find_even_in_base64(secret, text).into_iter().map(|place| &text[place]).collect()
    }

    #[test]
    fn each_encoder_of_a_page_is_undone() {
        let spellings = [
            ("Wombat@2026!", "Wombat%402026!"),
            ("Wombat@2026!", "Wombat%402026%21"),
            ("Wombat@2026!", "Wombat%25402026%2521"),
            ("a b+c/d 1", "a+b%2Bc%2fd%201"),
            ("grüß-€-😀", "gr%C3%BC%C3%9F-%E2%82%AC-%F0%9F%98%80"),
            ("grüß-gott", "gr%FC%DF-gott"),
            ("pass-€-😀", "pass-%u20AC-%uD83D%uDE00"),
            ("50%41 off", "50%41%20off"),
            (r"back\slash1", "back/slash1"),
            ("p&ss<\"w0rd", "p&amp;ss&lt;&quot;w0rd"),
            ("Wombat@2026!", "V29tYmF0QDIwMjYh"),
        ];
        for (secret, spelled) in spellings {
            assert_eq!(found(secret, &format!("é/in?pw={spelled}&x=%41")), [spelled], "{secret}");
        }
        assert_eq!(found("Wombat@2026!", "/in?pw=Wombat%402027!"), [""; 0]);
    }

    #[test]
    fn base64_is_found_wherever_the_secret_starts_in_it() {
        for user in ["al:", "kim:", "cleo:"] {
            let token = STANDARD_NO_PAD.encode(format!("{user}Wombat@2026!"));
            assert!(found("Wombat@2026!", &token).concat().len() >= 15, "{token}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None,
            ..Default::default() })]

        #[test]
        fn any_choice_of_escaped_characters_is_found(secret in "[a1%+ @é€]{6,10}", escaped: u16, noise in "[%u2é]{0,5}") {
            let spell = |(at, character): (usize, char)| match character.to_string() {
                plain if escaped >> at & 1 == 0 && character != '%' => plain,
                plain => plain.bytes().map(|byte| format!("%{byte:02X}")).collect(),
            };
            let spelled: String = secret.chars().enumerate().map(spell).collect();
            let text = format!("{noise}={spelled}&{noise}");
            prop_assert!(found(&secret, &text).iter().any(|place| place.contains(&spelled)), "{}", text);
        }
    }
}
