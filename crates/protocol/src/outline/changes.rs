//! What differs between two outlines.

use super::{Line, Piece};
use std::collections::HashMap;

/// A line as it is told, and as it is compared. A text that was drawn afresh has a new ref, and has not changed.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenLine {
    text: String,
    key: String,
}

impl WrittenLine {
    pub fn new(line: &Line, write: &dyn Fn(&Line) -> String) -> Self {
        let pieces = line.pieces.iter().filter(|piece| !matches!(piece, Piece::TextRef(_))).cloned().collect();
        Self { text: write(line).trim_start().to_owned(), key: write(&Line { depth: 0, pieces }) }
    }
}

/// The lines that `others` has too, and the rest.
fn split<'a>(lines: &'a [WrittenLine], others: &[WrittenLine]) -> (Vec<&'a WrittenLine>, Vec<&'a WrittenLine>) {
    let mut counts: HashMap<&str, isize> = HashMap::new();
    others.iter().for_each(|line| *counts.entry(&line.key).or_default() += 1);
    lines.iter().partition(|line| {
        counts.get_mut(line.key.as_str()).is_some_and(|left| {
            *left -= 1;
            *left >= 0
        })
    })
}

/// The lines that stand elsewhere now, in their new order. Which of two equal lines has gone cannot be told, so those
/// count only where nothing came or went.
fn moved<'a>(before: &[WrittenLine], after: &'a [WrittenLine], is_only_reordered: bool) -> Vec<&'a WrittenLine> {
    let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
    before.iter().for_each(|line| counts.entry(&line.key).or_default().0 += 1);
    after.iter().for_each(|line| counts.entry(&line.key).or_default().1 += 1);
    let stays = |line: &&WrittenLine| is_only_reordered || counts.get(line.key.as_str()) == Some(&(1, 1));
    let (then, now): (Vec<_>, Vec<_>) = (before.iter().filter(stays).collect(), after.iter().filter(stays).collect());
    let differs = |(then, now): (&&WrittenLine, &&WrittenLine)| then.key != now.key;
    let (first, last) = (then.iter().zip(&now).position(differs), then.iter().zip(&now).rposition(differs));
    first.zip(last).map(|(first, last)| now[first..=last].to_vec()).unwrap_or_default()
}

/// The lines that went, after `- `; those that came, after `+ `; and those in a new order, after `~ `.
pub fn changes(before: &[WrittenLine], after: &[WrittenLine]) -> Vec<String> {
    let (went, came) = (split(before, after).1, split(after, before).1);
    let moved = moved(before, after, went.is_empty() && came.is_empty());
    let signed = |(sign, lines): (char, Vec<&WrittenLine>)| -> Vec<String> {
        lines.iter().map(|line| format!("{sign} {}", line.text)).collect()
    };
    [('-', went), ('+', came), ('~', moved)].into_iter().flat_map(signed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(before: &str, after: &str) -> Vec<String> {
        let lines = |text: &str| -> Vec<WrittenLine> {
            text.split(',').map(|word| WrittenLine { text: word.into(), key: word.to_lowercase() }).collect()
        };
        changes(&lines(before), &lines(after))
    }

    #[test]
    fn repeated_lines_are_counted() {
        assert_eq!(between("b,a,b", "a,b,c"), ["- b", "+ c"]);
        assert_eq!(between("a,b", "A,B"), [""; 0]);
    }

    #[test]
    fn a_new_order_is_told_from_its_first_line_to_its_last() {
        assert_eq!(between("top,a,b,c,end", "top,c,b,a,end"), ["~ c", "~ b", "~ a"]);
        assert_eq!(between("up,a,b", "down,b,a"), ["- up", "+ down", "~ b", "~ a"]);
    }
}
