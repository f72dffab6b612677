//! Decides whether an element on the page is the one that was recorded. When in doubt, it is not.

use super::fingerprint::{Family, Fingerprint, MOST_TWINS, overlap};
use super::generated::{identifier_words, is_numbered, without_count};
use super::strategy::is_test_attribute;
use super::{By, Locator};
use crate::text::words;

/// The least similarity that a healed element may have.
const FLOOR: f64 = 0.4;
/// How far ahead of the runner-up it must be.
const MARGIN: f64 = 0.1;
/// What an element needs when only its surroundings speak for it.
const SURROUNDINGS_FLOOR: f64 = 0.7;

/// A rename that brings in one of these words, or loses one, is refused even where `vouches` would allow it.
const GRAVE_WORDS: [&str; 16] = [
    "delete",
    "remove",
    "discard",
    "destroy",
    "erase",
    "cancel",
    "reject",
    "decline",
    "deny",
    "revoke",
    "disable",
    "deactivate",
    "unsubscribe",
    "out",
    "reset",
    "pay",
];

/// An element that might be the recorded one.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub fingerprint: Fingerprint,
    /// The recorded locators, by index, that match this element and no other.
    pub hits: Vec<usize>,
    /// Whether it is in the recorded row, or no row was recorded.
    pub in_row: bool,
    /// How many of the recorded row's further texts its own row has.
    pub row_likeness: usize,
    /// It is the one control of its kind in the row that says its recorded name.
    pub in_named_row: bool,
    /// An earlier step used it as something else, and it has not changed since: the page is still the old one.
    pub taken: bool,
}

/// Why an element is not accepted, from the least to the most telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    OtherKind,
    Unlike,
    Renamed,
    LookAlike,
    OtherRow,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The candidate at this index is the element.
    Same(usize),
    /// This many candidates are too alike to choose from.
    Tie(usize),
    /// None is; the nearest miss, if there was a candidate at all.
    Gone(Option<(usize, Doubt)>),
}

/// The attribute's value, if a match by this locator says which element it is.
fn identifier(locator: &Locator) -> Option<&str> {
    let value = match &locator.by {
        By::Attribute { attribute, value, .. } if attribute == "href" => return Some(value),
        By::Attribute { attribute, value, .. } => {
            (is_test_attribute(attribute) || matches!(attribute.as_str(), "id" | "name" | "for")).then_some(value)
        }
        By::Css { css } => (css.contains("[name=") || css.contains("[src")).then_some(css),
        _ => None,
    };
    value.map(String::as_str).filter(|_| !locator.is_weak())
}

fn identifies(locator: &Locator) -> bool {
    identifier(locator).is_some()
}

/// Whether a match by this locator shows that an element under a new name still does what it did.
///
/// No list of words can tell a rewording from its opposite in every language. But a link is where it leads, a field is
/// what the server calls it, and an id such as `save` is the developer's word that the control which said "Save" is
/// still that. An id such as `main-action` says nothing of the kind.
fn vouches(locator: &Locator, recorded: &Fingerprint, found: &Fingerprint) -> bool {
    let Some(value) = identifier(locator) else { return false };
    let is_link = matches!(&locator.by, By::Attribute { attribute, .. } if attribute == "href");
    let (old, new) = (words(&recorded.name), words(&found.name));
    // "Unfollow" and "deaktivieren" are the same control in its other state.
    let is_negated =
        old.iter().any(|word| !new.contains(word) && new.iter().any(|other| other.ends_with(word.as_str())))
            || new.iter().any(|word| !old.contains(word) && old.iter().any(|other| other.ends_with(word.as_str())));
    let parts = identifier_words(value);
    let says_name = old.iter().any(|word| word.chars().count() > 2 && parts.contains(word))
        || parts.concat().contains(&old.concat());
    match recorded.family() {
        _ if is_link || recorded.name.is_empty() || without_count(&recorded.name) == found.name => true,
        Family::Command => (says_name && !is_negated) || differ_in_numbers_only(&recorded.name, &found.name),
        Family::Frame | Family::Other => true,
        Family::Field | Family::Secret | Family::Choice | Family::Upload | Family::Toggle | Family::Radio => {
            !is_numbered(value) || matches!(locator.by, By::Css { .. }) || recorded.same_neighbours(found)
        }
    }
}

fn differ_in_numbers_only(old: &str, new: &str) -> bool {
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    old.contains(char::is_alphabetic) && letters(old) == letters(new)
}

/// Whether a match by this locator rests on words that the person saw.
fn names(locator: &Locator) -> bool {
    match &locator.by {
        By::Role { name, .. } => !name.is_empty(),
        By::Label { .. } | By::Text { .. } | By::Beside { .. } | By::Holding(_) | By::Xpath { .. } => true,
        By::Attribute { attribute, .. } => matches!(attribute.as_str(), "placeholder" | "title" | "alt"),
        By::Css { .. } | By::Position { .. } => false,
    }
}

fn same_kind(recorded: &Fingerprint, found: &Fingerprint) -> bool {
    // "Show password" turns one into the other.
    let merged = |family| if family == Family::Secret { Family::Field } else { family };
    merged(recorded.family()) == merged(found.family())
}

fn changes_meaning(recorded: &Fingerprint, found: &Fingerprint) -> bool {
    let grave = |name: &str| words(name).iter().any(|word| GRAVE_WORDS.contains(&word.as_str()));
    recorded.family() == Family::Command && !recorded.name.is_empty() && grave(&recorded.name) != grave(&found.name)
}

/// Checks the one element that the step's first locator matched. `Ok` means that no healing is needed.
pub fn confirm(recorded: &Fingerprint, locator: &Locator, found: &Candidate) -> Result<(), Doubt> {
    let now = &found.fingerprint;
    let surroundings = || recorded.before == now.before || recorded.after == now.after;
    // Plain text may be a counter or a message. A control's name is what it does.
    // A field that had no label is the same with one.
    let is_labelled_now = recorded.family() == Family::Field && recorded.name.is_empty();
    let renamed = recorded.family() != Family::Other && !recorded.same_name(now) && !is_labelled_now;
    if !found.in_row {
        Err(Doubt::OtherRow)
    } else if !same_kind(recorded, now) {
        Err(Doubt::OtherKind)
    } else if names(locator) {
        Ok(())
    } else if renamed && (!vouches(locator, recorded, now) || changes_meaning(recorded, now)) {
        Err(Doubt::Renamed)
    } else if locator.is_fragile()
        && ((now.twins != recorded.twins && !recorded.any_text) || !recorded.same_name(now) || !surroundings())
    {
        Err(Doubt::LookAlike)
    } else {
        Ok(())
    }
}

/// Whether anything but likeness says that the candidate is the recorded element; if so, its score.
fn assess(recorded: &Fingerprint, locators: &[Locator], candidate: &Candidate) -> Result<f64, Doubt> {
    let now = &candidate.fingerprint;
    let hits = || candidate.hits.iter().filter_map(|at| locators.get(*at));
    let hit = |test: fn(&Locator) -> bool| hits().any(test);
    let same_form = match (&recorded.submits, &now.submits) {
        (Some(then), Some(now)) => !then.is_empty() && overlap(&then.join(" "), &now.join(" ")) >= 0.6,
        _ => false,
    };
    // A row is known by its text and a field by its name, even where no locator could use the attribute alone.
    let same_attribute = |name| !recorded.attribute(name).is_empty() && recorded.attribute(name) == now.attribute(name);
    let in_its_row = recorded.row.is_some() && ["name", "href"].into_iter().any(same_attribute);
    // It says what it said, and more. Of several links to one place, that is ours.
    let has_gained_words = (same_attribute("href") || (recorded.same_id(now) && same_attribute("class")))
        && words(&now.name).starts_with(&words(&recorded.name));
    let same_name = recorded.same_name(now);
    let by_attribute = if same_name { hit(identifies) } else { hits().any(|locator| vouches(locator, recorded, now)) };
    let identified =
        by_attribute || same_form || in_its_row || (!same_name && has_gained_words) || candidate.in_named_row;
    let score = recorded.similarity(now);
    let differs = |name| {
        let (then, now) = (recorded.attribute(name), now.attribute(name));
        !then.is_empty() && !now.is_empty() && then != now
    };

    if !(same_kind(recorded, now) || (same_name && identified)) {
        return Err(Doubt::OtherKind);
    }
    // What went by that name then was another element: its neighbour, or the link that names its row.
    let mut others =
        [&recorded.before, &recorded.after].into_iter().chain(recorded.row.iter().flat_map(|row| &row.says));
    let was_another = recorded.family() == Family::Command && others.any(|text| !text.is_empty() && *text == now.name);
    if !same_name && (!identified || candidate.taken || was_another || changes_meaning(recorded, now)) {
        return Err(Doubt::Renamed);
    }
    if !candidate.in_row {
        return Err(Doubt::OtherRow);
    }
    // Radio buttons share a name, and differ in their value.
    if !same_name && differs("value") && recorded.family() != Family::Command {
        return Err(Doubt::Renamed);
    }
    if !identified {
        let told_apart = hit(names) || recorded.row.is_some() || (recorded.twins == 0 && recorded.context.is_empty());
        let by_class = hit(|locator| matches!(locator.by, By::Css { .. }));
        let unnamed = recorded.name.is_empty();
        // With fewer look-alikes than before, the one that went may be ours.
        let all_still_there = (recorded.twins..MOST_TWINS).contains(&now.twins)
            && score >= SURROUNDINGS_FLOOR
            && recorded.context.is_empty()
            && !recorded.any_text;
        let contradicted = recorded.twins > 0 && recorded.row.is_none() && ["name", "href"].into_iter().any(differs);
        let only_one = match &recorded.row {
            Some(row) => row.alone,
            None => recorded.twins == 0 && !recorded.is_blank(),
        };
        let by_looks = recorded.same_picture(now) && (only_one || all_still_there);
        let accepted = if unnamed { by_class || hit(names) || by_looks } else { told_apart || all_still_there };
        if contradicted || !accepted {
            return Err(Doubt::LookAlike);
        }
    }
    if score < FLOOR { Err(Doubt::Unlike) } else { Ok(score + if identified { 2.0 * MARGIN } else { 0.0 }) }
}

/// Whether as many controls go by the recorded name as did then, so that none of them has been renamed.
/// `hrefs` has one for each, empty if it has none. Links to other places alone prove nothing.
pub fn is_name_in_use(recorded: &Fingerprint, hrefs: &[impl AsRef<str>]) -> bool {
    let could_be_it = |href: &str| href.is_empty() || ["", href].contains(&recorded.attribute("href"));
    !recorded.name.is_empty()
        && recorded.family() != Family::Other
        && hrefs.len() > recorded.twins as usize
        && hrefs.iter().any(|href| could_be_it(href.as_ref()))
}

/// Chooses among the candidates, once the first locator has failed.
pub fn judge(recorded: &Fingerprint, locators: &[Locator], candidates: &[Candidate]) -> Verdict {
    let has_the_name = |candidate: &Candidate| recorded.same_name(&candidate.fingerprint);
    let bearers = candidates.iter().filter(|other| has_the_name(other) && same_kind(recorded, &other.fingerprint));
    let hrefs: Vec<&str> = bearers.map(|other| other.fingerprint.attribute("href")).collect();
    let is_name_in_use = is_name_in_use(recorded, &hrefs);
    let assessed = candidates.iter().map(|candidate| match assess(recorded, locators, candidate) {
        Ok(_) if is_name_in_use && !has_the_name(candidate) => Err(Doubt::Renamed),
        assessed => assessed,
    });
    let assessed: Vec<_> = assessed.collect();
    let accepted = || assessed.iter().enumerate().filter_map(|(at, result)| Some((at, (*result).ok()?)));
    // Of several rows that say the same, their other texts choose, and never their order.
    let best_row = accepted().map(|(at, _)| candidates[at].row_likeness).max();
    let scores = || accepted().filter(|(at, _)| Some(candidates[*at].row_likeness) == best_row);
    let Some((best, top)) = scores().max_by(|a, b| a.1.total_cmp(&b.1)) else {
        let doubts = assessed.iter().enumerate().filter_map(|(at, result)| Some((at, (*result).err()?)));
        return Verdict::Gone(
            doubts.max_by_key(|(at, doubt)| (candidates[*at].in_row && *doubt > Doubt::Renamed, *doubt)),
        );
    };
    let tied: Vec<usize> = scores().filter(|(_, score)| top - score < MARGIN).map(|(at, _)| at).collect();
    let between_its_neighbours = |at: &&usize| recorded.same_neighbours(&candidates[**at].fingerprint);
    match (tied.len(), tied.iter().filter(between_its_neighbours).collect::<Vec<_>>().as_slice()) {
        (1, _) => Verdict::Same(best),
        (_, [only]) if **only == best && recorded.row.is_none() => Verdict::Same(best),
        (tied, _) => Verdict::Tie(tied),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locator::fingerprint::Row;

    fn button(name: &str) -> Fingerprint {
        Fingerprint { tag: "button".into(), role: "button".into(), name: name.into(), ..Default::default() }
    }

    fn candidate(fingerprint: Fingerprint, hits: &[usize]) -> Candidate {
        Candidate { fingerprint, hits: hits.to_vec(), in_row: true, ..Candidate::default() }
    }

    fn by_id() -> Locator {
        Locator::new(By::Attribute { attribute: "id".into(), value: "save".into(), tag: String::new() })
    }

    fn by_class() -> Locator {
        Locator::new(By::Css { css: "button.btn".into() })
    }

    #[test]
    fn a_rename_heals_only_with_an_identity() {
        let renamed = [candidate(button("Store"), &[0])];
        assert_eq!(judge(&button("Save"), &[by_id()], &renamed), Verdict::Same(0));
        assert_eq!(judge(&button("Save"), &[by_class()], &renamed), Verdict::Gone(Some((0, Doubt::Renamed))));
    }

    #[test]
    fn an_identity_does_not_turn_save_into_delete() {
        let other = candidate(button("Delete"), &[0]);
        assert_eq!(confirm(&button("Save"), &by_id(), &other), Err(Doubt::Renamed));
        assert_eq!(judge(&button("Save"), &[by_id()], &[other]), Verdict::Gone(Some((0, Doubt::Renamed))));
    }

    #[test]
    fn a_rename_that_nothing_vouches_for_is_refused_in_any_language() {
        let by =
            |id: &str| Locator::new(By::Attribute { attribute: "id".into(), value: id.into(), tag: String::new() });
        for (id, old, new) in [("go", "Speichern", "Löschen"), ("go", "保存", "削除"), ("follow", "Follow", "Unfollow")]
        {
            let other = candidate(button(new), &[0]);
            assert_eq!(confirm(&button(old), &by(id), &other), Err(Doubt::Renamed));
            assert_eq!(judge(&button(old), &[by(id)], &[other]), Verdict::Gone(Some((0, Doubt::Renamed))));
        }
        assert_eq!(
            judge(&button("Speichern"), &[by("btnSpeichern")], &[candidate(button("Sichern"), &[0])]),
            Verdict::Same(0)
        );
    }

    #[test]
    fn the_one_submit_button_counts_only_in_the_same_form() {
        let submit = |name, field: &str| Fingerprint { submits: Some(vec![field.into()]), ..button(name) };
        let recorded = submit("Log in", "email");
        assert_eq!(judge(&recorded, &[], &[candidate(submit("Sign in", "email"), &[])]), Verdict::Same(0));
        assert!(matches!(judge(&recorded, &[], &[candidate(submit("Search", "q"), &[])]), Verdict::Gone(_)));
    }

    #[test]
    fn a_lost_row_is_never_healed() {
        let recorded = Fingerprint { row: Some(Row::default()), twins: 2, ..button("Remove") };
        let elsewhere = Candidate { in_row: false, ..candidate(recorded.clone(), &[0]) };
        assert_eq!(confirm(&recorded, &by_id(), &elsewhere), Err(Doubt::OtherRow));
        assert_eq!(judge(&recorded, &[by_id()], &[elsewhere]), Verdict::Gone(Some((0, Doubt::OtherRow))));
    }

    #[test]
    fn equal_candidates_are_a_tie_and_a_surviving_twin_is_not_taken() {
        let both = [candidate(button("Save"), &[]), candidate(button("Save"), &[])];
        assert_eq!(judge(&button("Save"), &[], &both), Verdict::Tie(2));
        let one_of_two = Fingerprint { twins: 1, ..button("Save") };
        assert_eq!(judge(&one_of_two, &[], &both[..1]), Verdict::Gone(Some((0, Doubt::LookAlike))));
    }

    #[test]
    fn a_picture_is_a_name_whatever_its_class_has_become() {
        let pictured = |icon: &str, picture: &str| Fingerprint {
            attributes: [("icon".into(), icon.into()), ("picture".into(), picture.into())].into(),
            ..button("")
        };
        let recorded = pictured("fa-trash", "T");
        assert_eq!(judge(&recorded, &[], &[candidate(pictured("", "T"), &[])]), Verdict::Same(0));
        assert!(matches!(judge(&recorded, &[], &[candidate(pictured("", "P"), &[])]), Verdict::Gone(_)));
        assert!(matches!(judge(&pictured("", "T"), &[], &[candidate(pictured("", "P"), &[])]), Verdict::Gone(_)));
    }

    #[test]
    fn a_blank_shape_heals_in_its_row_only_if_it_was_alone_there() {
        let shape = |alone| Fingerprint { row: Some(Row { alone, ..Row::default() }), twins: 20, ..button("") };
        assert_eq!(judge(&shape(true), &[], &[candidate(shape(true), &[])]), Verdict::Same(0));
        assert!(matches!(judge(&shape(false), &[], &[candidate(shape(false), &[])]), Verdict::Gone(_)));
    }

    #[test]
    fn a_name_may_gain_words_where_the_id_and_class_stay() {
        let with = |name, id: &str| Fingerprint {
            attributes: [("id".into(), id.into()), ("class".into(), "add".into())].into(),
            ..button(name)
        };
        let verdict = |name, id| judge(&with("Choose", "groups_add_link"), &[], &[candidate(with(name, id), &[])]);
        assert_eq!(verdict("Choose selected groups", "groups_add"), Verdict::Same(0));
        assert!(matches!(verdict("Choose all groups", "groups_add_all"), Verdict::Gone(_)));
        assert!(matches!(verdict("Do not choose", "groups_add"), Verdict::Gone(_)));
    }

    #[test]
    fn of_look_alikes_in_no_row_the_one_between_the_same_texts_is_taken() {
        let all = |before: &str| Fingerprint { before: before.into(), after: "Yes".into(), twins: 1, ..button("All") };
        let filters = [candidate(all("By staff status"), &[]), candidate(all("By superuser status"), &[])];
        assert_eq!(judge(&all("By superuser status"), &[], &filters), Verdict::Same(1));
        assert_eq!(judge(&all("By guest status"), &[], &filters), Verdict::Tie(2));
    }

    #[test]
    fn nothing_was_renamed_while_the_name_is_still_in_use() {
        let both = [candidate(button("Save and close"), &[0]), candidate(button("Save"), &[])];
        assert_eq!(judge(&button("Save"), &[by_id()], &both), Verdict::Same(1));
    }

    #[test]
    fn a_link_to_another_place_does_not_take_over_a_name() {
        let link = |name, href: &str| Fingerprint { attributes: [("href".into(), href.into())].into(), ..button(name) };
        let both = [candidate(link("Add another group", "/popup"), &[]), candidate(link("Add", "/groups/add"), &[])];
        assert_eq!(judge(&link("Add", "/popup"), &[], &both), Verdict::Same(0));
    }

    #[test]
    fn a_button_may_become_a_link() {
        let link = Fingerprint { tag: "a".into(), role: "link".into(), ..button("SAVE") };
        assert_eq!(judge(&button("Save"), &[], &[candidate(link, &[])]), Verdict::Same(0));
    }
}
