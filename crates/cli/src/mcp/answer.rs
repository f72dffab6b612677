//! A command's result as a model reads it best: text as text, a picture as a picture, the rest as JSON.

use reenact_agent::wire::Report;
use reenact_model::run::Run;
use reenact_model::{Test, sentence};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

fn in_sentences(test: &Test) -> String {
    let lines = (1..).zip(test.all_steps()).map(|(number, step)| format!("\n{number}. {}", sentence::step(&step)));
    format!(
        "{} ({}), on {}{}",
        json!(test.details.title),
        test.details.id,
        test.details.base_url.as_deref().unwrap_or("any site"),
        lines.collect::<String>()
    )
}

/// With `full`, a test is given whole.
pub fn answer(Report { status, result, error }: Report, full: bool) -> CallToolResult {
    let mut fields = result
        .and_then(|result| if let Value::Object(fields) = result { Some(fields) } else { None })
        .unwrap_or_default();
    let mut take = |name: &str| fields.shift_remove(name).unwrap_or_default();
    let mut blocks = Vec::new();
    if let Some((kind, data)) =
        take("dataUrl").as_str().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"))
    {
        blocks.push(ContentBlock::image(data, kind));
    }
    blocks.extend(
        take("outline")
            .as_str()
            .map(|outline| ContentBlock::text(if outline.is_empty() { "(nothing)" } else { outline })),
    );
    blocks.extend(take("changes").as_str().map(|changes| {
        ContentBlock::text(if changes.is_empty() {
            "Nothing visible changed.".into()
        } else {
            format!("Changed:\n{changes}")
        })
    }));
    if !full && let Ok(test) = serde_json::from_value::<Test>(take("test")) {
        blocks.push(ContentBlock::text(in_sentences(&test)));
    }
    if let Ok(run) = serde_json::from_value::<Run>(take("run")) {
        let heal = |(number, step): (usize, &reenact_model::run::StepResult)| {
            step.healed.as_ref().map(|heal| json!({ "step": number, "before": heal.before, "after": heal.after }))
        };
        let healed: Vec<Value> = (1..).zip(&run.steps).filter_map(heal).collect();
        fields.extend([
            ("status".into(), json!(run.status)),
            ("steps".into(), run.steps.len().into()),
            ("healed".into(), healed.into()),
        ]);
        let drift = |(number, step): (usize, &reenact_model::run::StepResult)| {
            step.drift.as_ref().map(|drift| json!({ "step": number, "drift": drift }))
        };
        let drifted: Vec<Value> = (1..).zip(&run.steps).filter_map(drift).collect();
        fields.extend((!drifted.is_empty()).then(|| ("drifted".into(), drifted.into())));
    }
    for file in
        fields.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
    {
        blocks.extend(file.shift_remove("content").as_ref().and_then(Value::as_str).map(ContentBlock::text));
    }
    let failed = error.is_some();
    fields.extend(
        error.into_iter().flat_map(|error| [("status".to_owned(), json!(status)), ("error".to_owned(), json!(error))]),
    );
    if !fields.is_empty() {
        blocks.insert(0, ContentBlock::text(Value::Object(fields).to_string()));
    }
    if failed { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }
}
