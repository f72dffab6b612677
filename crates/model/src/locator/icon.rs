//! Reads the classes by which icon sets call their pictures.

use crate::text::words;

/// The class that turns each set on. The styles of one set are one entry: a page swaps them to show a state.
const SETS: [&[&str]; 7] = [
    &["fa"],
    &["fas", "far", "fal"],
    &["fa-solid", "fa-regular", "fa-light"],
    &["glyphicon"],
    &["bi"],
    &["mdi"],
    &["pi"],
];
/// Words that tell how a picture is drawn, and not what it shows.
const STYLES: [&str; 9] = ["o", "alt", "fw", "lg", "sm", "fill", "outline", "solid", "regular"];

/// The set that these classes belong to, and the words for what they show.
fn read(classes: &str) -> Option<(usize, Vec<String>)> {
    let set = SETS.iter().position(|set| classes.split(' ').any(|class| set.contains(&class)))?;
    let prefix = if SETS[set][0].starts_with("fa") { "fa" } else { SETS[set][0] };
    let names = classes.split(' ').filter_map(|class| class.strip_prefix(prefix)?.strip_prefix('-'));
    let subject: Vec<String> = names.flat_map(words).filter(|word| !STYLES.contains(&word.as_str())).collect();
    (!subject.is_empty()).then_some((set, subject))
}

/// Whether two icons show the same thing in different sets, as after an app has moved to a newer one.
pub fn is_redrawn(then: &str, now: &str) -> bool {
    read(then).zip(read(now)).is_some_and(|(then, now)| then.0 != now.0 && then.1 == now.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_set_draws_the_same_thing_but_another_style_shows_another_state() {
        assert!(is_redrawn("fa fa-trash-o", "far fa-trash-alt fa-fw"));
        assert!(is_redrawn("glyphicon glyphicon-search", "bi bi-search"));
        assert!(!is_redrawn("fa fa-trash-o", "fas fa-pen"));
        assert!(!is_redrawn("far fa-star", "fas fa-star") && !is_redrawn("fa fa-star-o", "fa fa-star"));
    }
}
