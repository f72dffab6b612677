//! A page's words as identifiers that TypeScript, Python and Robot Framework all accept.

use std::collections::{BTreeMap, BTreeSet};

const MOST_WORDS: usize = 6;

/// The keywords of those languages, and what the exports themselves use as a variable or function.
const RESERVED: &str = "and answering arguments as assert async await baseurl break case catch chain class click \
    const constructor continue curdir debugger def default del delete dialog do drag driver element elif else empty \
    enum eval except expect export extends false fill finally find for from function global hover if implements import \
    in input instanceof interface is lambda let library new none nonlocal not null or package page pass press private \
    protected public raise resolve return scroll select self setchecked settimeout setvalue sleep space static str \
    super switch then this throw time timeout true try typeof undefined var visible void wheel while window windows \
    with yield answerdialog dropon focus loading pointat scrolltofind typetext waitfor";

/// Letters that are legal in identifiers, and that Python's normalisation of those leaves alone.
fn is_legal(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | 'ß'..='ö' | 'ø'..='ı' | 'ĵ'..='ľ' | 'ł'..='ň' | 'ŋ'..='ž')
        || matches!(c, 'ά'..='ώ' | 'а'..='џ' | 'א'..='ת' | 'ء'..='ي')
        || matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー' | '一'..='龥' | '가'..='힣')
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(Vec<String>);

fn capitalized(word: &str) -> String {
    let mut chars = word.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

impl Name {
    /// The first words of a text. `kind` stands in for none, and before a digit.
    pub fn of(text: &str, kind: &str) -> Self {
        let text = text.to_lowercase().replace(['\'', '’'], "");
        let words = text.split(|c| !is_legal(c)).filter(|word| !word.is_empty()).take(MOST_WORDS);
        let mut words: Vec<String> = words.map(|word| word.chars().take(24).collect()).collect();
        if words.first().is_none_or(|word| word.starts_with(|c: char| c.is_ascii_digit())) {
            words.insert(0, kind.to_owned());
        }
        Self(words)
    }

    /// A text and what kind of thing it names, said once: `saveButton`, but `button1`.
    pub fn with_kind(text: &str, kind: &str) -> Self {
        let name = Self::of(text, kind);
        if name == Self::of(text, "") { name.ending(kind) } else { name }
    }

    /// With `word` at its end, unless it is there already.
    pub fn ending(mut self, word: &str) -> Self {
        if self.0.last().is_none_or(|last| last != word) {
            self.0.push(word.to_owned());
        }
        self
    }

    pub fn after(mut self, word: &str) -> Self {
        if self.0.first().is_none_or(|first| first != word) {
            self.0.insert(0, word.to_owned());
        }
        self
    }

    pub fn is_reserved(&self) -> bool {
        let joined = self.0.concat();
        RESERVED.split_whitespace().any(|word| word == joined)
    }

    pub fn snake(&self) -> String {
        self.0.join("_")
    }

    pub fn kebab(&self) -> String {
        self.0.join("-")
    }

    pub fn camel(&self) -> String {
        self.0.iter().enumerate().map(|(at, word)| if at == 0 { word.clone() } else { capitalized(word) }).collect()
    }

    pub fn pascal(&self) -> String {
        self.0.iter().map(|word| capitalized(word)).collect()
    }

    pub fn title(&self) -> String {
        self.0.iter().map(|word| capitalized(word)).collect::<Vec<_>>().join(" ")
    }
}

/// The names of one scope. Robot ignores case and separators, so names must differ in more than those.
#[derive(Default)]
pub struct Names {
    taken: BTreeSet<String>,
    /// The last number given to each wanted name, so that a thousand alike do not each count from the start.
    numbers: BTreeMap<String, usize>,
}

impl Names {
    pub fn unique(&mut self, wanted: Name) -> Name {
        let (number, mut name) = (self.numbers.entry(wanted.snake()).or_insert(1), wanted.clone());
        while name.is_reserved() || !self.taken.insert(name.0.concat().to_uppercase()) {
            *number += 1;
            name = Name([wanted.0.clone(), vec![number.to_string()]].concat());
        }
        name
    }
}
