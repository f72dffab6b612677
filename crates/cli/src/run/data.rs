//! `--data`: a CSV file with a run on each row, as Excel and others save one.

use anyhow::{Context, Result, bail};
use std::collections::{BTreeMap, BTreeSet};

/// Added as a last row. If it is not read as one, a quote was left open.
const END: &str = "\u{1e}end";

#[derive(Debug, PartialEq)]
pub struct Row {
    /// Its line in the file.
    pub line: u64,
    /// By `key` of the heading.
    pub values: BTreeMap<String, String>,
}

/// What a heading and a variable's name are compared by: "First name" fills FIRST_NAME.
pub fn key(name: &str) -> String {
    reenact_model::text::words(name).join("_")
}

/// The separator that the heading has most of, outside quotes. A single column has none, whatever its values hold.
/// The sniffing crates judge by the values, and so split a single column of names or decimal commas.
fn separator(heading: &str) -> u8 {
    let unquoted: String = heading.split('"').step_by(2).collect();
    let counted = [b'\t', b';', b','].map(|mark| (unquoted.bytes().filter(|byte| *byte == mark).count(), mark));
    counted.into_iter().filter(|(count, _)| *count > 0).max().map_or(0x1f, |(_, mark)| mark)
}

pub fn read(text: &str) -> Result<Vec<Row>> {
    // The reader counts lines by their line feeds, and old Mac files have none.
    let text = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
    let has_content = |line: &&str| line.contains(|c: char| !c.is_whitespace() && !",;\"".contains(c));
    let first = text.lines().find(has_content).context("it is empty")?;
    let declared = first.trim_matches('"').strip_prefix("sep=").and_then(|mark| mark.bytes().next());
    let whole = format!("{text}\n{END}");
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(declared.unwrap_or_else(|| separator(first)))
        .has_headers(false)
        .flexible(true)
        .from_reader(whole.as_bytes());
    let mut records = reader.records().collect::<Result<Vec<_>, _>>()?;
    // A record's position is where the one before it ended, blank lines and all.
    let line = |record: &csv::StringRecord| {
        let (line, from) = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        line + whole.bytes().skip(from).take_while(|byte| b"\r\n".contains(byte)).filter(|byte| *byte == b'\n').count()
            as u64
    };
    if let Some(last) = records.pop().filter(|last| last.iter().ne([END])) {
        bail!("a quote on line {} is never closed", line(&last));
    }
    let mut records = records
        .iter()
        .filter(|record| record.iter().any(|cell| !cell.trim().is_empty()))
        .skip(usize::from(declared.is_some()));
    let headings = records.next().context("it has no headings")?;
    let keys: Vec<String> = headings.iter().map(key).collect();
    // Typed by hand, with a space after each separator.
    let spaced = headings.iter().skip(1).all(|heading| heading.starts_with(' '));
    let value =
        |(at, cell): (usize, &str)| cell.strip_prefix(' ').filter(|_| spaced && at > 0).unwrap_or(cell).to_owned();
    let mut seen = BTreeSet::new();
    if let Some(twice) = keys.iter().find(|key| !key.is_empty() && !seen.insert(*key)) {
        bail!("two columns are headed {twice}");
    }
    let named = keys.iter().rposition(|key| !key.is_empty()).map_or(0, |last| last + 1);
    let row = |record: &csv::StringRecord| {
        if record.len() < named || record.iter().skip(keys.len()).any(|cell| !cell.trim().is_empty()) {
            bail!(
                "line {} has {} values under {named} headings. Put a value that holds the separator in quotes. If line \
                 {} is a title and not the headings, remove it",
                line(record),
                record.len(),
                line(headings)
            );
        }
        Ok(Row { line: line(record), values: keys.iter().cloned().zip(record.iter().enumerate().map(value)).collect() })
    };
    Some(records.map(row).collect::<Result<Vec<_>>>()?)
        .filter(|rows| !rows.is_empty())
        .context("it has headings and no rows")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str, name: &str) -> Vec<(u64, String)> {
        read(text).unwrap().into_iter().map(|row| (row.line, row.values[&key(name)].clone())).collect()
    }

    #[test]
    fn it_reads_what_spreadsheets_save() {
        let expected = |first: u64| vec![(first, "Ada".to_owned()), (first + 3, "B;e,n \"2\"".to_owned())];
        assert_eq!(
            values("First name;Price;\r\nAda;1,5;\r\n;;\r\n\r\n\"B;e,n \"\"2\"\"\";2;\r\n", "FIRST_NAME"),
            expected(2)
        );
        assert_eq!(values("sep=;\nfirst_name;a,b,c\nAda;1\n\n\n\"B;e,n \"\"2\"\"\";2", "FIRST_NAME"), expected(3));
        assert_eq!(values("a\tb\r1\t 007\r", "B"), [(2, " 007".to_owned())]);
        assert_eq!(values("a, b\n1, 2\n", "B"), [(2, "2".to_owned())]);
        assert_eq!(values("price\n1,5\n", "PRICE"), [(2, "1,5".to_owned())]);
    }

    #[test]
    fn it_refuses_what_it_could_only_guess_at() {
        let faults = [
            ("", "empty"),
            ("a,b\n", "no rows"),
            ("a,A\n1,2", "two columns"),
            ("a,b\n1,2\n1,2,3", "line 3"),
            ("a,b\n1", "line 2"),
            ("\nUsers, 2024\na,b,c\n1,2,3", "If line 2 is a title"),
            ("a,b\n1,\"2\n3,4\n", "line 2 is never"),
        ];
        for (text, fault) in faults {
            assert!(read(text).unwrap_err().to_string().contains(fault), "{text}");
        }
    }
}
