//! A long outline in parts that a model can take: cut, in pages, or searched.

/// An outline has a token for every two or three bytes, so a page has fewer than 20,000.
pub const PAGE_BYTES: usize = 36_000;

/// The lines as one text of about `limit` bytes at most.
pub fn join(lines: &[String], limit: usize) -> String {
    let ends = lines.iter().scan(0, |used, line| {
        *used += line.len() + 1;
        Some(*used)
    });
    let kept = ends.take_while(|end| *end <= limit).count();
    let cut = (kept < lines.len())
        .then(|| format!("({} more lines: take a snapshot, within a ref if need be)", lines.len() - kept));
    lines[..kept].iter().cloned().chain(cut).collect::<Vec<_>>().join("\n")
}

/// At least one page. A line is split only if it is longer than a page.
pub fn pages(lines: &[String]) -> Vec<String> {
    let (mut pages, mut page) = (Vec::new(), String::new());
    for line in lines {
        if !page.is_empty() && page.len() + 1 + line.len() > PAGE_BYTES {
            pages.push(std::mem::take(&mut page));
        } else if !page.is_empty() {
            page.push('\n');
        }
        for character in line.chars() {
            if page.len() + character.len_utf8() > PAGE_BYTES {
                pages.push(std::mem::take(&mut page));
            }
            page.push(character);
        }
    }
    pages.push(page);
    pages
}

/// The lines that have a text, in any case, each under the lines that it is indented from.
pub fn search(lines: Vec<String>, text: &str) -> Vec<String> {
    let (sought, mut found, mut around) = (text.to_lowercase(), Vec::new(), Vec::<String>::new());
    let depth = |line: &str| line.len() - line.trim_start().len();
    for line in lines {
        around.retain(|outer| depth(outer) < depth(&line));
        let matches = line.to_lowercase().contains(&sought);
        around.push(line);
        if matches {
            found.append(&mut around);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_hold_every_character_once() {
        let lines = ["ü".repeat(PAGE_BYTES), "a".repeat(20_000), "b".repeat(20_000), "c".into()];
        let pages = pages(&lines);
        assert_eq!(pages.iter().map(String::len).collect::<Vec<_>>(), [PAGE_BYTES, PAGE_BYTES, 20_000, 20_002]);
        assert_eq!(pages.concat().replace('\n', ""), lines.concat());
    }

    #[test]
    fn a_match_comes_with_what_it_is_in() {
        let lines = ["nav", " Home", "table", " Ada", " Ben", " Bent", "Foot"].map(str::to_owned);
        assert_eq!(search(lines.into(), "BEN"), ["table", " Ben", " Bent"]);
    }
}
