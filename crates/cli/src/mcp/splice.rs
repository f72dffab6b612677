//! Writes an edit into a test's file as that is laid out, so that its diff shows the changed steps and no more.

use reenact_model::Test;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use std::ops::Range;

/// The next JSON value from an offset on, past the marks between values, and where it is.
fn value_at<T: DeserializeOwned>(text: &str, from: usize) -> Option<(T, Range<usize>)> {
    let start = from + text.get(from..)?.find(|c: char| !c.is_whitespace() && !",:".contains(c))?;
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter();
    let value = values.next()?.ok()?;
    Some((value, start..start + values.byte_offset()))
}

/// Where each of a test file's steps is.
fn step_spans(text: &str) -> Option<Vec<Range<usize>>> {
    let mut at = text.find('{')? + 1;
    let mut at = loop {
        let (name, span) = value_at::<String>(text, at)?;
        let (IgnoredAny, span) = value_at(text, span.end)?;
        if name == "steps" {
            break span.start + 1;
        }
        at = span.end;
    };
    Some(
        std::iter::from_fn(|| value_at::<IgnoredAny>(text, at).map(|(_, span)| span).inspect(|span| at = span.end))
            .collect(),
    )
}

/// A step that has no id gets one when it is read.
fn without_ids(test: &Test) -> Test {
    let mut test = test.clone();
    test.change_every_step(&mut |step| step.options.id = None);
    test
}

/// `text` is the file, and `written` the whole new test as Reenact lays it out. `None` if more than steps have changed.
pub fn splice(text: &str, written: &str) -> Option<String> {
    let read = |text: &str| Test::read(Value::from(text)).ok().map(|test| without_ids(&test));
    let (old, new, spans, new_spans) = (read(text)?, read(written)?, step_spans(text)?, step_spans(written)?);
    let [first, .., last] = [spans.first()?, spans.last()?];
    let indent = &text[text[..first.start].trim_end().len()..first.start];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut unused: Vec<_> = old.steps.iter().zip(&spans).collect();
    let step_text = |(step, span): (_, &Range<usize>)| match unused.iter().position(|(own, _)| *own == step) {
        Some(at) => text[unused.remove(at).1.clone()].to_owned(),
        None => written[span.clone()].replace('\n', line_end),
    };
    let steps: Vec<String> = new.steps.iter().zip(&new_spans).map(step_text).collect();
    let spliced = [&text[..first.start], &steps.join(&format!(",{indent}")), &text[last.end..]].concat();
    Some(spliced).filter(|spliced| read(spliced) == Some(new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_changed_step_is_written_afresh() {
        let text = "{ \"title\": \"steps\", \"steps\": [\r\n\t{\"action\":\"back\"},\r\n\t{\"action\":\"reload\"},\r\n\t{ \"action\": \"forward\" }\r\n] }";
        let mut test = Test::read(text.into()).unwrap();
        test.steps[1] = reenact_model::Step::navigate("/a".into());
        let spliced = splice(text, &test.to_file()).unwrap();
        let (start, end) = text.split_once("{\"action\":\"reload\"}").unwrap();
        assert!(spliced.starts_with(start) && spliced.ends_with(end) && spliced.contains("\"/a\""), "{spliced}");
        test.details.title = "Another".into();
        assert_eq!(splice(text, &test.to_file()), None);
    }
}
