//! The Robot Framework resource files that the person has imported, and the steps that call their keywords.

use crate::editing::{editor, picking};
use crate::state::{App, StateGuard, lock_state};
use crate::storage::store;
use reenact_chrome::storage::LOCAL;
use reenact_model::edit::{Edit, step_at};
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::resource::{self, Resource};
use reenact_model::step::Argument;
use reenact_model::{Action, Code, Error, Step};
use std::collections::BTreeMap;

const KEY: &str = "resources";

async fn files() -> Result<BTreeMap<String, String>, Error> {
    let stored = LOCAL.get(&[KEY]).await.map_err(store::read_error)?.remove(KEY);
    Ok(stored.and_then(|files| serde_json::from_value(files).ok()).unwrap_or_default())
}

fn read(files: &BTreeMap<String, String>) -> Vec<Resource> {
    files.iter().filter_map(|(name, text)| Resource::read(name, text).ok()).collect()
}

/// With a `name`, first imports `text` under it, or without a text removes it. Tests keep their own copies.
pub async fn resources(app: &mut App, name: Option<String>, text: Option<String>) -> Result<Vec<Resource>, Error> {
    let mut files = files().await?;
    if let Some(name) = name {
        match text {
            Some(text) => _ = files.insert(Resource::read(&name, &text)?.name, text),
            None => _ = files.remove(&name),
        }
        store::write(&[(KEY.to_owned(), serde_json::json!(files))].into_iter().collect()).await?;
        app.show();
    }
    Ok(read(&files))
}

/// Returns the new step's index.
pub async fn insert(
    app: &mut App,
    resource: Option<&str>,
    keyword: &str,
    arguments: Vec<Argument>,
    at: Option<usize>,
) -> Result<usize, Error> {
    let (test, mut files) = (app.test()?, files().await?);
    let call = resource::call(&read(&files), resource, keyword, arguments)?;
    let at = at.or(app.recorder.as_ref().map(|recorder| recorder.cursor())).unwrap_or(test.steps.len());
    let mut details = Box::new(test.details.clone());
    details.resources.extend(files.remove_entry(&call.resource));
    let step = Box::new(Step::new(Action::Keyword(Box::new(call))));
    editor::edit(app, Edit::Group { edits: vec![Edit::Details { details }, Edit::Insert { at, step }] })
        .await
        .map(|()| at)
}

/// The call that is meant, and the place of its argument.
fn slot(app: &App, at: Option<usize>, argument: Option<usize>) -> Result<(usize, usize), Error> {
    let test = app.test()?;
    let invalid = |message: &str| Error::new(Code::InvalidRequest, message);
    let before = app.recorder.as_ref().map_or(test.steps.len(), |recorder| recorder.cursor());
    let latest = test.steps.iter().take(before).rposition(|step| matches!(step.action, Action::Keyword(_)));
    let at = at.or(latest).ok_or_else(|| invalid("The test calls no keyword yet. Insert a call first."))?;
    let Action::Keyword(call) = &step_at(test, at)?.action else { return Err(invalid("That step calls no keyword.")) };
    let empty = call.arguments.iter().position(|given| *given == Argument::Text(String::new()));
    let place = argument.or(empty).unwrap_or(call.arguments.len());
    let signatures = resource::keywords(test.details.resources.get(&call.resource).map_or("", String::as_str));
    let takes_more =
        signatures.iter().find(|known| known.name == call.keyword).is_none_or(|known| known.takes(place + 1));
    if place > call.arguments.len() || !takes_more {
        return Err(invalid("The keyword has no argument there. Say which to replace."));
    }
    Ok((at, place))
}

/// Returns the element, unless the person cancelled.
pub async fn select(
    app: StateGuard,
    tab: Option<TabId>,
    at: Option<usize>,
    argument: Option<usize>,
) -> Result<Option<Element>, Error> {
    slot(&app, at, argument)?;
    let Some(picked) = picking::pick(app, tab).await? else { return Ok(None) };
    let mut app = lock_state().await;
    let (at, place) = slot(&app, at, argument)?;
    let mut step = Box::new(step_at(app.test()?, at)?.clone());
    if let Action::Keyword(call) = &mut step.action {
        call.arguments.splice(place..call.arguments.len().min(place + 1), [Argument::Element(picked.element.clone())]);
    }
    editor::edit(&mut app, Edit::Replace { at, step }).await.map(|()| Some(picked.element))
}
