//! The small functions and imports that a script defines for itself. Each is written only if it is used.

/// What must be in the code for a definition to be written, and the definition.
pub type Definition = (&'static str, &'static str);

/// Whether `code` has `marker` where it is no part of a longer name, and no member of something else.
pub fn mentions(code: &str, marker: &str) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || c == '_';
    code.match_indices(marker).any(|(at, _)| {
        let starts = marker.starts_with('.') || !code[..at].ends_with(|c| in_name(c) || c == '.');
        starts && !(marker.ends_with(in_name) && code[at + marker.len()..].starts_with(in_name))
    })
}

/// The definitions that `code` uses, and those that they use, in the order of `all`.
pub fn used(all: &[Definition], code: &str) -> Vec<&'static str> {
    used_by(all, code, mentions)
}

pub fn used_by(all: &[Definition], code: &str, mentions: fn(&str, &str) -> bool) -> Vec<&'static str> {
    let mut taken = vec![false; all.len()];
    let mut unread = vec![code];
    while let Some(code) = unread.pop() {
        for (taken, (marker, definition)) in taken.iter_mut().zip(all) {
            if !*taken && mentions(code, marker) {
                *taken = true;
                unread.push(definition);
            }
        }
    }
    all.iter().zip(taken).filter(|(_, taken)| *taken).map(|((_, definition), _)| *definition).collect()
}

/// The parts that are not empty, with `gap` between them.
pub fn joined<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, gap: &str) -> String {
    let parts: Vec<T> = parts.into_iter().collect();
    let trimmed = parts.iter().map(|part| part.as_ref().trim_matches('\n'));
    trimmed.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(gap) + "\n"
}
