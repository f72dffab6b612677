//! A checklist for a person, as Markdown and as CSV.

#[cfg(test)]
mod tests;
mod words;

use super::{File, Script, Translator};
use reenact_model::step::{TabMove, Typing};
use reenact_model::{Action, Step, variable};

pub struct Manual;

struct Row {
    action: String,
    expected: Vec<String>,
}

fn capital(words: &str) -> String {
    words.chars().take(1).flat_map(char::to_uppercase).chain(words.chars().skip(1)).collect()
}

/// What the step is known to bring about, assertions aside.
fn effects(script: &Script<'_>, step: &Step, next: Option<&Step>) -> Vec<String> {
    let values = || words::values(script, step).unwrap_or_default();
    let subject = || step.element().as_ref().map(words::element).unwrap_or_default();
    let own = match &step.action {
        Action::Navigate | Action::Reload => Some("the page opens".into()),
        Action::Input { value, .. } if value.is_empty() => Some("the field is empty".into()),
        Action::Input { value, .. } if variable::names(value).iter().any(|name| script.test.is_secret(name)) => {
            Some("the field takes the value".into())
        }
        Action::Input { typing: Typing::Caret, .. } => Some(format!("{} contains {}", subject(), values())),
        Action::Input { .. } => Some(format!("{} holds {}", subject(), values())),
        Action::Select { value, .. } if !value.items().is_empty() => Some(format!("{} shows {}", subject(), values())),
        Action::Check { value } => Some(format!("{} is {}checked", subject(), if *value { "" } else { "not " })),
        Action::Upload { .. } => Some("the page takes the upload".into()),
        Action::Dialog { .. } => Some("the dialog closes".into()),
        Action::Tab { value: TabMove::Close, .. } => Some("the tab is closed".into()),
        Action::Wait { .. } if step.element().is_some() => Some(format!("{} is visible", subject())),
        Action::Back
        | Action::Forward
        | Action::Click(_)
        | Action::Select { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => None,
    };
    let dialog = next.and_then(|next| {
        let Action::Dialog { message, .. } = &next.action else { return None };
        Some(if message.is_empty() {
            "a dialog opens".into()
        } else {
            format!("a dialog says {}", words::quoted(message))
        })
    });
    let page = step
        .leads_to
        .as_ref()
        .map(|page| format!("the page {} opens", words::address(script, &variable::escape(page))));
    [own, dialog, page, step.opens_tab.map(|_| "a new tab opens".into())].into_iter().flatten().collect()
}

/// An assertion is no step of its own, but what is expected of the one before it.
fn rows(script: &Script<'_>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for (at, (_, step)) in script.steps.iter().enumerate() {
        let (next, said) = (script.steps.get(at + 1).map(|(_, next)| next), words::step(script, step));
        if let Action::Assert(_) = step.action {
            rows.extend(rows.is_empty().then(|| Row { action: "Look at the page".into(), expected: Vec::new() }));
            rows.last_mut()
                .into_iter()
                .for_each(|row| row.expected.push(said.trim_start_matches("Check that ").to_owned()));
            continue;
        }
        let mut expected = effects(script, step, next);
        if expected.is_empty() && !next.is_some_and(|next| matches!(next.action, Action::Assert(_))) {
            let needed = next
                .filter(|next| !matches!(next.action, Action::Navigate | Action::Upload { .. }))
                .and_then(Step::element);
            expected.push(
                needed.map_or("the page shows no error".into(), |needed| {
                    format!("{} is visible", words::element(&needed))
                }),
            );
        }
        rows.push(Row {
            action: if let Action::Unsupported { reason } = &step.action { reason.clone() } else { said },
            expected,
        });
    }
    rows.iter_mut().flat_map(|row| &mut row.expected).for_each(|result| *result = capital(result) + ".");
    rows
}

fn metadata(script: &Script<'_>) -> [(&'static str, String); 7] {
    let details = &script.test.details;
    let needed = script.parameters().into_iter().filter(|parameter| parameter.default.is_none());
    [
        ("Type", details.test_type.name().to_owned()),
        ("Priority", details.priority.clone().unwrap_or_default()),
        ("Tags", details.tags.join(", ")),
        ("Intent", details.intent.clone().unwrap_or_default()),
        ("Base URL", details.base_url.clone().unwrap_or_default()),
        (
            "Window",
            details.viewport.map(|size| format!("{} by {} pixels", size.width, size.height)).unwrap_or_default(),
        ),
        ("Values needed", needed.map(|parameter| parameter.name).collect::<Vec<_>>().join(", ")),
    ]
}

/// Text that stays text within a line of Markdown.
fn markdown(text: &str) -> String {
    let escape = |(at, c): (usize, char)| match c {
        '\n' => "<br>".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '#' | '|' | '~' | '^' | '$' => format!("\\{c}"),
        ' ' if at > 0 && at + 1 < text.len() => c.into(),
        c if c.is_whitespace() || c.is_control() => format!("&#{};", u32::from(c)),
        c => c.into(),
    };
    text.char_indices().map(escape).collect()
}

/// An apostrophe goes before what a spreadsheet would take for a formula, a number, a date or a truth value.
fn cell(text: &str) -> String {
    let letters = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.chars().count() >= 3).count();
    let is_date = letters == 1 && text.contains(char::is_numeric) && !text.contains("://");
    let is_flag = ["true", "false"].iter().any(|flag| text.trim().eq_ignore_ascii_case(flag));
    let guard = if text.starts_with(|c: char| !c.is_alphabetic()) || is_date || is_flag { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

fn csv(script: &Script<'_>) -> String {
    let (about, title) = (metadata(script), cell(&script.test.details.title));
    let names = about.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(",");
    let values = about.iter().map(|(_, value)| cell(value)).collect::<Vec<_>>().join(",");
    let line = |(number, row): (usize, Row)| {
        format!("{title},{number},{},{},,,{values}\r\n", cell(&row.action), cell(&row.expected.join("\n")))
    };
    // Without the byte order mark, Excel does not read it as UTF-8.
    format!("\u{feff}Test,Step,Action,Expected result,Result,Notes,{names}\r\n")
        + &(1..).zip(rows(script)).map(line).collect::<String>()
}

impl Translator for Manual {
    fn suffix(&self) -> &'static str {
        ".md"
    }

    fn calls_keywords(&self) -> bool {
        true
    }

    fn shares_environment(&self) -> bool {
        false
    }

    fn is_checklist(&self) -> bool {
        true
    }

    fn steps(&self, script: &Script<'_>) -> String {
        let item = |(number, row): (usize, Row)| {
            let expected: String =
                row.expected.iter().map(|result| format!("  - Expected: {}\n", markdown(result))).collect();
            format!("- [ ] **{number}.** {}\n{expected}", markdown(&row.action))
        };
        (1..).zip(rows(script)).map(item).collect()
    }

    fn file(&self, script: &Script<'_>) -> String {
        let known = metadata(script).into_iter().filter(|(_, value)| !value.is_empty());
        let about: String = known.map(|(name, value)| format!("- {name}: {}\n", markdown(&value))).collect();
        let (title, steps) = (markdown(&script.test.details.title), self.steps(script));
        format!(
            "# {title}\n\n{about}\n## Steps\n\n{steps}\n## Result\n\n- Passed or failed:\n- Tester:\n- Date:\n- Notes:\n"
        )
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        vec![File::text(script.name() + ".csv", csv(script))]
    }
}
