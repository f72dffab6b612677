//! What the checklist says, and that Markdown and CSV parsers read any text back from it.

use crate::export;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Parser, TagEnd};
use reenact_model::format::{Format, Options};
use reenact_model::{Test, variable};
use serde_json::{Value, json};

fn files(test: Value) -> (String, Vec<csv::StringRecord>) {
    let files = export(&Test::read(test).unwrap(), Format::Manual, &Options::default()).files;
    (
        files[0].content.clone(),
        csv::Reader::from_reader(files[1].content.as_bytes()).records().map(Result::unwrap).collect(),
    )
}

/// The text of each heading and list item. Any other markup is spelled out, so that it shows.
fn blocks(markdown: &str) -> Vec<String> {
    let mut blocks = vec![String::new()];
    let options = pulldown_cmark::Options::all() - pulldown_cmark::Options::ENABLE_SMART_PUNCTUATION;
    for event in Parser::new_ext(markdown, options - pulldown_cmark::Options::ENABLE_HEADING_ATTRIBUTES) {
        match event {
            Event::Text(text) => *blocks.last_mut().unwrap() += &text,
            Event::InlineHtml(html) if &*html == "<br>" => blocks.last_mut().unwrap().push('\n'),
            Event::End(TagEnd::Heading(_) | TagEnd::Item) | Event::Start(_) => blocks.push(String::new()),
            other => blocks.push(format!("{other:?}")),
        }
    }
    blocks
}

#[test]
fn each_step_has_its_expected_result() {
    let row = json!({ "noun": "row", "says": ["Ben"] });
    let remove = json!({ "fingerprint": { "tag": "button", "role": "button", "name": "Remove", "row": row } });
    let (markdown, rows) = files(json!({
        "title": "Remove a member", "test_type": "manual", "priority": "P1", "tags": ["team"],
        "base_url": "http://localhost:8000", "variables": { "USER_NAME": { "default": "kim" } },
        "steps": [
            { "action": "navigate", "path": "/team?as={{USER_NAME}}" },
            { "action": "input", "path": "//input[@name='password']", "value": "{{PASSWORD}}" },
            { "action": "press", "value": "Enter", "leads_to": "/team" },
            { "action": "hover", "path": "//a[.='More']" },
            { "action": "click", "path": "//tr//button", "target": remove },
            { "action": "dialog", "accept": true, "message": "Remove Ben?" },
        ],
        "assertions": [{ "path": "//p[@role='status']", "assertionType": "equals", "expected": "Ben was removed" }],
    }));
    assert_eq!(rows.len(), 6);
    insta::assert_snapshot!(markdown);
}

#[test]
fn the_command_key_is_named_as_on_a_keyboard() {
    let click = json!({ "action": "click", "path": "//li", "modifiers": ["ControlOrMeta"] });
    let (markdown, _) = files(json!({ "steps": [{ "action": "press", "value": "ControlOrMeta+b" }, click] }));
    assert_eq!(markdown.matches("Ctrl/Cmd").count(), 2, "{markdown}");
}

#[test]
fn what_a_spreadsheet_would_convert_is_guarded() {
    let title = |title: &str| files(json!({ "title": title, "steps": [{ "action": "back" }] })).1[0][0].to_owned();
    for text in ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "007", "1/2", "1e5", "March 1", "SEPT2", "TRUE", "'a", "＝1"]
    {
        assert_eq!(title(text), format!("'{text}"));
    }
    for text in ["Log in", "P1", "Buy 2 items", "東京"] {
        assert_eq!(title(text), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn hostile_text_is_read_back_whole(
        text in r#"(["'\\\n\r\t #*_`~|<>&$!=^\[\](){}-]|  |\$\{x\}|\{\{A\}\}|&amp;|<br>|[^\x00]|[a-z]{90}){1,12}"#,
    ) {
        // A blank title is no title.
        prop_assume!(!text.trim().is_empty());
        let target = json!({ "locators": [{ "by": "label", "text": text }] });
        let step = json!({ "action": "input", "target": target, "value": variable::escape(&text) });
        let (markdown, rows) = files(json!({ "title": text, "intent": text, "steps": [step] }));
        let (blocks, action) = (blocks(&markdown), format!("Type \"{text}\" into the field \"{text}\""));
        for expected in [text.clone(), format!("Intent: {text}")] {
            prop_assert!(blocks.contains(&expected), "{blocks:?}");
        }
        prop_assert!(blocks.iter().any(|block| block.ends_with(&action)), "{blocks:?}");
        prop_assert_eq!(rows[0][0].strip_prefix('\'').unwrap_or(&rows[0][0]), &text);
        prop_assert_eq!(&rows[0][2], &action);
    }
}
