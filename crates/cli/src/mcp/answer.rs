//! A command's result as a model reads it best: text as text, a picture as a picture, the rest as JSON.

use reenact_agent::activity::News;
use reenact_agent::edit::{number_of, places};
use reenact_agent::wire::Report;
use reenact_model::json::Unknown;
use reenact_model::run::{Run, Status};
use reenact_model::trace::{self, TraceStep};
use reenact_model::{Test, sentence};
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::{Value, json};

/// How many steps before a failure its trace shows.
const TRACED_STEPS: usize = 12;

/// The browser's messages name commands. An MCP client knows those as tools.
const IN_TOOLS: [(&str, &str); 4] = [
    ("Open one with openUrl.", "Open one with the tabs tool: its action open takes a url."),
    ("Answer it with a dialog step.", "Answer it with the act tool: its action dialog takes accept."),
    ("Reload it, and try again.", "Reload it with the tabs tool, and try again."),
    ("The command is not valid", "The call is not valid"),
];
const WEAKENING: (&str, &str) =
    ("This could weaken the test", " Tell the person. They can start reenact mcp with --allow-weakening.");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Plain,
    /// A test is given whole, not in sentences.
    Full,
    /// The tab's id, address and title are told only if they have changed.
    Step,
}

/// The `tabId`, `url` and `title` that were told last.
pub type Page = [Value; 3];

pub fn complaint(text: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

pub fn refusal(error: &anyhow::Error) -> CallToolResult {
    complaint(&format!("{}.", format!("{error:#}").trim_end_matches('.')))
}

fn in_sentences(test: &Test) -> String {
    let line = |place| Some(format!("\n{}. {}", number_of(&place), sentence::step(&test.step_or_assertion(&place)?)));
    let site = test.details.base_url.as_deref().unwrap_or("any site");
    let id = if test.details.id.is_empty() { String::new() } else { format!(" ({})", test.details.id) };
    format!(
        "{}{id}, on {site}{}",
        json!(test.details.title),
        places(test).into_iter().filter_map(line).collect::<String>()
    )
}

/// The steps up to the failure, each with what went wrong in its page.
fn trace_in_words(steps: &[TraceStep]) -> Option<String> {
    let (cause, failed) = (trace::cause(steps)?, steps.iter().position(|step| step.status == Status::Failed)?);
    let mut lines = vec![cause.summary];
    for step in &steps[(failed + 1)
        .saturating_sub(TRACED_STEPS)
        .min(cause.step)
        .max((failed + 1).saturating_sub(4 * TRACED_STEPS))..=failed]
    {
        lines.push(format!("{}, {}: {}", step.name, json!(step.status).as_str().unwrap_or_default(), step.sentence));
        let expected = step.effect.iter().filter(|_| step.differs).map(|fact| format!("expected: {fact}"));
        let remarks = step.heal.iter().chain(&step.drift).cloned().chain(expected).chain(step.page_faults());
        lines.extend(remarks.map(|remark| format!("  {}", json!(remark))));
    }
    Some(lines.join("\n"))
}

/// Puts a run's verdict among the fields, and returns its trace if it failed.
fn tell_run(run: &Run, fields: &mut Unknown) -> Option<String> {
    let step = |flow: Option<&str>, place| match flow {
        None if reenact_model::place::Place::in_steps(&place).is_some() => json!(place.at() + 1),
        None => json!(number_of(&place)),
        Some(flow) => json!(format!("{} of {flow}", number_of(&place))),
    };
    let (mut healed, mut drifted) = (Vec::new(), Vec::new());
    for (flow, place, result) in run.results() {
        let step = step(flow, place);
        healed.extend(
            result.healed.iter().map(|heal| json!({ "step": step, "before": heal.before, "after": heal.after })),
        );
        drifted.extend(result.drift.iter().map(|drift| json!({ "step": step, "drift": drift })));
    }
    fields.extend([
        ("status".into(), json!(run.status)),
        ("steps".into(), run.steps.len().into()),
        ("healed".into(), healed.into()),
    ]);
    fields.extend((!drifted.is_empty()).then(|| ("drifted".into(), drifted.into())));
    trace_in_words(&run.trace)
}

/// What went wrong in the page or is still under way, a line for each.
fn take_news(fields: &mut Unknown) -> Vec<String> {
    let told: Unknown = ["errors", "failedRequests", "unfinishedRequests"]
        .iter()
        .filter_map(|name| fields.shift_remove_entry(*name))
        .collect();
    let News { errors, failed_requests, unfinished_requests } =
        News::deserialize(Value::from(told)).unwrap_or_default();
    let download = |download: &Value| {
        let place = download.get("path").map(|path| format!(", at {path}")).unwrap_or_default();
        format!("Download of {}: {}{place}", download["name"], download["state"].as_str().unwrap_or_default())
    };
    let downloads = fields.shift_remove("downloads").unwrap_or_default();
    let errors = errors.iter().map(|error| format!("Error in the page: {}", json!(error)));
    errors
        .chain(failed_requests.iter().map(|request| format!("Request failed: {request}")))
        .chain(unfinished_requests.iter().map(|request| format!("Request still under way: {request}")))
        .chain(downloads.as_array().into_iter().flatten().map(download))
        .collect()
}

/// The first block is always JSON. `is_check` is for a step that is not meant to change the page.
pub fn answer(
    Report { status, result, error }: Report,
    style: Style,
    is_check: bool,
    page: &mut Page,
) -> CallToolResult {
    let mut fields = if let Some(Value::Object(fields)) = result { fields } else { Unknown::new() };
    for (name, told) in
        ["tabId", "url", "title"].into_iter().zip(page).filter(|_| fields.contains_key("url")).collect::<Vec<_>>()
    {
        let now = fields.get(name).cloned().unwrap_or_default();
        if std::mem::replace(told, now.clone()) == now && style == Style::Step {
            fields.shift_remove(name);
        }
    }
    let (news, mut blocks) = (take_news(&mut fields), Vec::new());
    let mut take = |name: &str| fields.shift_remove(name).unwrap_or_default();
    if let Some((kind, data)) =
        take("dataUrl").as_str().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"))
    {
        blocks.push(ContentBlock::image(data, kind));
    }
    let mut texts: Vec<String> = Vec::new();
    for text in ["outline", "text"].map(&mut take).iter().filter_map(Value::as_str) {
        texts.push(if text.is_empty() { "(nothing)" } else { text }.into());
    }
    match take("changes").as_str() {
        Some("") if news.is_empty() && !is_check && error.is_none() => texts.push("Nothing visible changed.".into()),
        Some("") | None => {}
        Some(changes) if changes.starts_with("~ ") || changes.contains("\n~ ") => {
            texts.push(format!("Changed (~ is the new order):\n{changes}"))
        }
        Some(changes) => texts.push(format!("Changed:\n{changes}")),
    }
    texts.extend((!news.is_empty()).then(|| news.join("\n")));
    if style != Style::Full
        && let Ok(test) = serde_json::from_value::<Test>(take("test"))
    {
        texts.push(in_sentences(&test));
    }
    let (candidates, run) = (take("candidates"), take("run"));
    texts.extend(serde_json::from_value::<Run>(run).ok().and_then(|run| tell_run(&run, &mut fields)));
    texts.extend(candidates.as_str().map(|lines| format!("Candidates:\n{lines}")));
    for file in
        fields.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
    {
        texts.extend(file.shift_remove("content").as_ref().and_then(Value::as_str).map(str::to_owned));
    }
    if fields.get("pages") == Some(&json!(1)) {
        fields.retain(|name, _| name != "page" && name != "pages");
    } else if fields.contains_key("pages") {
        fields.insert("more".into(), "Ask for another page, or search.".into());
    }
    let failed = error.is_some();
    if let Some(mut error) = error {
        error.message = IN_TOOLS.iter().fold(error.message, |message, (command, tool)| message.replace(command, tool));
        error.message += if error.message.starts_with(WEAKENING.0) { WEAKENING.1 } else { "" };
        fields.extend([("status".to_owned(), json!(status)), ("error".to_owned(), json!(error))]);
    } else if style == Style::Step {
        fields.shift_insert(0, "status".into(), if is_check { json!("passed") } else { json!(status) });
    }
    blocks.insert(0, ContentBlock::text(Value::Object(fields).to_string()));
    blocks.extend(texts.into_iter().map(ContentBlock::text));
    if failed { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
}
