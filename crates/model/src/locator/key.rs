//! The numbers under which a page's texts are filed, so that those that could make up a name are found at once.
//!
//! A name is made of pieces: text nodes and attributes. Its first piece is a start of it, and its last an end. So it is
//! enough to file each piece whole, and to look under all starts or all ends of the name.

use crate::text::{is_glyph, is_invisible};

/// A longer piece is in no whole name that is searched for.
const LONGEST: usize = 120;
/// A name that was cut short is looked up by this much of it.
const OPENING: usize = 24;
const BASE: u32 = 0x0100_0193;

/// Keeps apart what is filed for different ends.
#[derive(Clone, Copy)]
enum Drawer {
    Whole,
    Opening,
    Id,
}

/// Small enough for JavaScript to keep as an integer.
fn key(drawer: Drawer, hash: u32) -> u32 {
    (hash.wrapping_mul(0x9e37_79b1) >> 4) << 2 | drawer as u32
}

fn hash(signs: &[u32]) -> u32 {
    signs.iter().fold(0, |hash: u32, sign| hash.wrapping_mul(BASE).wrapping_add(*sign))
}

/// What counts of a text: its letters and digits without their case, or if it has none, its other signs.
pub fn signs(text: &str) -> Vec<u32> {
    let mut signs = Vec::with_capacity(text.len().min(LONGEST + 1));
    for c in text.chars().filter(|c| c.is_alphanumeric()).take(LONGEST + 1) {
        match c {
            c if c.is_ascii() => signs.push(c.to_ascii_lowercase().into()),
            'ς' => signs.push('σ'.into()),
            c => signs.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()).map(u32::from)),
        }
    }
    if signs.is_empty() {
        let counts = |c: &char| !c.is_whitespace() && !is_glyph(*c) && !is_invisible(*c) && *c != '\u{feff}';
        signs.extend(text.chars().filter(counts).take(LONGEST + 1).map(u32::from));
    }
    signs
}

/// Where a piece is filed.
pub fn of_piece(text: &str) -> [Option<u32>; 2] {
    let signs = signs(text);
    let whole = (1..=LONGEST).contains(&signs.len()).then(|| key(Drawer::Whole, hash(&signs)));
    [whole, signs.get(..OPENING).map(|opening| key(Drawer::Opening, hash(opening)))]
}

/// Where an element that takes its name from the one with this id is filed.
pub fn of_id(id: &str) -> u32 {
    key(Drawer::Id, crate::text::hash(id))
}

/// Where a name's first piece can be, and where its last. A name that is `cut` short has no last.
pub fn of_name(name: &str, cut: bool) -> [Vec<u32>; 2] {
    let signs = signs(name);
    let (mut firsts, mut lasts) = (Vec::new(), Vec::new());
    let (mut start, mut end, mut weight) = (0_u32, 0_u32, 1_u32);
    for (first, last) in signs.iter().zip(signs.iter().rev()) {
        start = start.wrapping_mul(BASE).wrapping_add(*first);
        end = end.wrapping_add(last.wrapping_mul(weight));
        weight = weight.wrapping_mul(BASE);
        firsts.push(key(Drawer::Whole, start));
        lasts.push(key(Drawer::Whole, end));
    }
    // The whole name is the likeliest piece.
    firsts.reverse();
    lasts.reverse();
    if cut || signs.len() > LONGEST {
        firsts.extend(signs.get(..OPENING).map(|opening| key(Drawer::Opening, hash(opening))));
        lasts.clear();
    }
    [firsts, lasts]
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn is_under(piece: &str, keys: &[u32]) -> bool {
        of_piece(piece).into_iter().flatten().any(|key| keys.contains(&key))
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_first_and_last_piece_of_a_name_are_found(pieces in prop::collection::vec("\\PC{0,8}\\p{Lu}\\PC{0,8}", 1..4)) {
            let [firsts, lasts] = of_name(&pieces.join(" "), false);
            prop_assert!(is_under(&pieces[0], &firsts) && is_under(&pieces[pieces.len() - 1], &lasts));
        }
    }

    #[test]
    fn case_decoration_and_a_cut_make_no_difference_but_a_word_does() {
        let finds = |piece: &str, name: &str, cut| is_under(piece, &of_name(name, cut)[0]);
        assert!(
            finds(" USER\u{ad}NAME *", "Username:", false) && finds("ΟΔΟΣ", "οδος", false) && finds(" × ", "×", false)
        );
        assert!(finds(&"word ".repeat(90), &"word ".repeat(15), true));
        assert!(!finds("Orders archive", "Orders", false) && !finds("+", "×", false));
    }
}
