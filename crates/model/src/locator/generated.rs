//! Recognises the ids, classes and texts that will differ on the next load or build.

/// Libraries that number their elements, by the prefix that they put before the number.
const NUMBERED_BY: [&str; 30] = [
    "ember",
    "ext",
    "gwt-uid",
    "yui",
    "mui",
    "mat",
    "cdk",
    "react",
    "radix",
    "headlessui",
    "downshift",
    "rc",
    "ui-id",
    "select2",
    "el-id",
    "v",
    "pv_id",
    "pr_id",
    "pn_id",
    "ng",
    "ngb",
    "j_id",
    "jss",
    "uid",
    "__",
    "dijit",
    "tippy",
    "mantine",
    "input",
    "field",
];

/// Libraries whose class names are a prefix and a hash.
const HASHED_BY: [&str; 8] = ["css-", "sc-", "jsx-", "svelte-", "emotion-", "astro-", "makeStyles-", "ng-tns-"];

/// Words in a class that tell a passing state, not what the element is.
const STATES: [&str; 31] = [
    "active",
    "animate",
    "checked",
    "collapsed",
    "current",
    "dirty",
    "disabled",
    "dragging",
    "editing",
    "empty",
    "error",
    "even",
    "expanded",
    "focus",
    "focused",
    "full",
    "half",
    "highlighted",
    "hover",
    "hovered",
    "invalid",
    "loading",
    "odd",
    "open",
    "over",
    "pristine",
    "selected",
    "show",
    "touched",
    "valid",
    "zero",
];

/// The words in which a design system names its widgets. They are code, whatever language the page is in.
const KINDS: &str = "action area base body box btn button card cell check checkbox child component container content \
    control danger default div dropdown element field form ghost group icon inner input item label large link list main \
    medium menu number option outer outline outlined primary radio root row secondary select slider small st switch tab \
    tertiary text textarea textbox title toggle ui value widget wrapper";

/// The words of an id or the like, which may be in camel case.
pub fn identifier_words(value: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in value.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    crate::text::words(&spaced)
}

/// Whether a test id says only what kind of widget this is, like `button-secondary`.
pub fn names_a_kind(value: &str) -> bool {
    let is_kind = |word: &String| word.chars().all(char::is_numeric) || KINDS.split(' ').any(|kind| kind == word);
    identifier_words(value).iter().all(is_kind)
}

/// An id's words without one at the end that names a kind of widget, which a link loses when it becomes a button.
pub fn id_stem(id: &str) -> Vec<String> {
    let mut words = identifier_words(id);
    words.pop_if(|last| ["link", "btn", "button"].contains(&last.as_str()));
    words
}

/// Whether an id or name has a number in it, which the next element inherits once this one is gone.
pub fn is_numbered(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

/// Whether a text is a count or an age, like "60 rows" or "vor 5 Minuten", and so no name for what stands beside it.
pub fn is_passing_text(text: &str) -> bool {
    let words: Vec<&str> = text.split(' ').collect();
    let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit()) && !word.ends_with(['.', ')']);
    is_volatile_text(text) || (words.len() <= 4 && words.iter().rev().skip(1).any(is_number))
}

/// A name without the number that ends it, as in "Inbox (3)" or "Inbox 3".
pub fn without_count(name: &str) -> &str {
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || " ()[]+".contains(c));
    if name[bare.len()..].contains(|c: char| c.is_ascii_digit()) { bare } else { name }
}

/// Whether an id, name or similar value looks made up by a program.
pub fn is_generated(value: &str) -> bool {
    // React's useId, in its three spellings.
    let react = [":r", ":R", "«r", "_r_", "_R_"].iter().any(|mark| {
        value.match_indices(mark).any(|(at, _)| !value[..at].ends_with(|c: char| c.is_ascii_alphanumeric()))
    });
    let numbered = value.contains(|c: char| c.is_ascii_digit())
        && NUMBERED_BY.iter().any(|prefix| {
            value.strip_prefix(prefix).is_some_and(|rest| *prefix == "__" || !rest.starts_with(char::is_alphabetic))
        });
    let bare_number = value.chars().all(|c| c.is_ascii_digit());
    react || numbered || bare_number || has_random_part(value)
}

/// Whether any word of the value is a hash, a long number or part of a UUID.
pub fn has_random_part(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random)
}

fn is_random(word: &str) -> bool {
    let bytes = word.as_bytes();
    let changes = |class: fn(&u8) -> bool| bytes.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    let vowels = bytes.iter().filter(|byte| b"aeiouyAEIOUY".contains(byte)).count();
    let length = bytes.len();
    digits >= 4
        || changes(u8::is_ascii_digit) >= 3
        // One number inside a word is common in names (oauth2Login), but those have vowels.
        || (length >= 5 && changes(u8::is_ascii_digit) == 2 && (vowels * 4 < length || bytes[0].is_ascii_digit()))
        || (length >= 6 && digits >= 2 && bytes.iter().all(u8::is_ascii_hexdigit))
        || (length >= 5 && changes(u8::is_ascii_uppercase) * 5 >= length * 3 && vowels * 3 < length)
}

/// Whether a class is likely to mean the same element tomorrow.
pub fn is_stable_class(class: &str) -> bool {
    // An app may put a prefix of its own before the library's.
    let has_prefix = |prefix: &&str| class.match_indices(prefix).any(|(at, _)| at == 0 || class[..at].ends_with('-'));
    let hashed = HASHED_BY.iter().any(has_prefix) || class.starts_with("jss");
    let state = class.starts_with("ng-")
        || class.starts_with("is-")
        || class.starts_with("has-")
        || class.split(['-', '_']).any(|word| STATES.iter().any(|state| state.eq_ignore_ascii_case(word)));
    // row1, col-6, px-4: a place in a list or a size.
    let numbered = class.ends_with(|c: char| c.is_ascii_digit());
    super::selector::is_identifier(class) && !hashed && !state && !numbered && !has_random_part(class)
}

/// Whether a class names a colour, which often stands for a state.
pub fn is_colour(class: &str) -> bool {
    let colours = "red orange yellow green teal blue purple pink grey gray black white";
    class.split(['-', '_']).any(|word| colours.split(' ').any(|colour| colour == word))
}

/// Whether a text is probably a counter, an amount, a date, a colour or a token: a poor name for a row.
pub fn is_volatile_text(text: &str) -> bool {
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let is_hexadecimal = |code: &str| code.len() >= 6 && code.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_code = text.strip_prefix('#').map_or(digits > 0 && is_hexadecimal(text), is_hexadecimal);
    letters <= digits || is_code || text.ends_with(" ago") || (digits >= 3 && text.contains([':', '/', ',']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_ids_are_recognised() {
        let generated = ":r1: :R2m: radix-:rb: «r5» _r_a_ ember412 mat-input-3 input-a1b2c3 f_x9y8z7 ext-gen12 17 \
            550e8400-e29b-41d4-a716-446655440000 react-select-2-input ui-id-7 item-1699999999 kXjQwZ 9f3ac1 v-0-1";
        for value in generated.split_whitespace() {
            assert!(is_generated(value), "{value}");
        }
    }

    #[test]
    fn names_that_people_chose_are_kept() {
        let chosen = "id_username id_password1 address2 oauth2Login h1 firstName step-2 material extra i18n-menu \
            user_r_name lineItems[0].qty _selected_action signInButton facade volume2 isOK";
        for value in chosen.split_whitespace() {
            assert!(!is_generated(value), "{value}");
        }
    }

    #[test]
    fn classes_that_will_change_are_skipped() {
        let unstable = "css-abcdef sc-bdVaJa Button_root__3xK9z active btn--focused row1 md:flex ng-untouched w-1/2";
        for class in unstable.split_whitespace() {
            assert!(!is_stable_class(class), "{class}");
        }
        assert!(["destroy", "btn-primary", "MuiButton-root", "checkbox__control"].into_iter().all(is_stable_class));
    }

    #[test]
    fn kinds_counts_and_ages_identify_nothing() {
        assert!(["button-secondary", "stBaseButton-primary", "row-3"].into_iter().all(names_a_kind));
        assert!(!["save-button", "checkout"].into_iter().any(names_a_kind));
        assert!(["60 rows", "31m ago", "vor 5 Minuten"].into_iter().all(is_passing_text));
        assert!(!["Address line 2", "1. Your name"].into_iter().any(is_passing_text));
        assert_eq!(["Inbox (3)", "Inbox 99+", "C++"].map(without_count), ["Inbox", "Inbox", "C++"]);
        assert!(!is_stable_class("x-emotion-cache-eihkeu"));
    }

    #[test]
    fn dates_and_counters_do_not_name_a_row() {
        assert!(["3", "$12.50", "2031-03-03", "5 minutes ago", "March 3, 2031"].into_iter().all(is_volatile_text));
        assert!(["#facb66", "#FACADE", "9fbeadc"].into_iter().all(is_volatile_text));
        assert!(!["Ben", "Order 1041", "user07", "facade", "#general"].into_iter().any(is_volatile_text));
    }
}
