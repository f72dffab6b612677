//! Carries out an agent's `edit` of a test.

use super::commands::{CommandError, check_readable};
use super::reading::{READ_MS, ReadScope, silent};
use crate::driver::{driver, registry};
use crate::editing::editor;
use crate::library;
use crate::state::lock_state;
use crate::storage::store;
use reenact_agent::edit::{EditRequest, Pointed, number_of, places};
use reenact_agent::gate::Permit;
use reenact_chrome::global::within;
use reenact_model::edit::Sighting;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::secret::Vault;
use reenact_model::{Code, Error, Test, sentence};
use reenact_protocol::page::{Actionability, Search};
use reenact_protocol::request;
use serde_json::{Value, json};
use std::rc::Rc;

/// Whether the page has no such element. One that is named by a variable cannot be looked for.
async fn is_gone(scope: &ReadScope, tab: TabId, element: Element) -> bool {
    let has_variables = element.path.contains("{{");
    let search = Search { aside: true, ..Search::new(element, Actionability::Attached, scope.ranking.clone()) };
    let seeking = async {
        driver().call_or_inject(driver().frame_of(tab, &search).await?, request::Seek(Box::new(search.clone()))).await
    };
    !has_variables && seeking.await.is_err_and(|error| error.code == Code::ElementNotFound)
}

/// Whether the last run failed to find this element on the tab's page. Any other page lacks it too.
async fn was_lost_in(tab: TabId, element: &Element) -> bool {
    let address = driver().address(tab).await;
    lock_state().await.agents.lost.as_ref().is_some_and(|(lost, page)| {
        lost.path == element.path && lost.target.locators == element.target.locators && address.as_ref() == Some(page)
    })
}

async fn point(scope: &ReadScope, tab: TabId, name: &str, old: Option<Element>) -> Result<Pointed, Error> {
    let _tab_lock = registry().tab_lock(tab).lock_owned().await;
    let frame = scope.hold_named(tab, Some(name)).await?;
    let text = driver().call(frame, request::Examine(scope.ranking.clone())).await?.text;
    let (mut element, mut holder) = (scope.describe_held(frame, false).await?, scope.describe_held(frame, true).await?);
    [&mut element, &mut holder].into_iter().for_each(|found| scope.secrets.scrub_element(found));
    let old_is_gone = match old {
        Some(old) => was_lost_in(tab, &old).await && is_gone(scope, tab, old).await,
        None => false,
    };
    Ok(Pointed { element, holder, sighting: Sighting { old_is_gone, text } })
}

/// The steps that are new or different, each with its number.
fn differences(old: &Test, new: &Test) -> Vec<String> {
    let known: Vec<_> = places(old).iter().filter_map(|place| Some(old.step_or_assertion(place)?.alone())).collect();
    let without_id =
        |step: &reenact_model::Step| (step.action.clone(), step.element(), step.path.clone(), step.effect.clone());
    let told = |place| {
        let step = new.step_or_assertion(&place)?.alone();
        let is_known = known.iter().any(|own| without_id(own) == without_id(&step));
        (!is_known).then(|| format!("{}. {}", number_of(&place), sentence::step(&step)))
    };
    places(new).into_iter().filter_map(told).collect()
}

pub async fn edit(permit: &Rc<Permit>, request: &EditRequest) -> Result<Value, CommandError> {
    let app = lock_state().await;
    let test = match &request.test {
        Some(given) => Test::read(given.clone())?,
        None => library::read(&app, request.test_id.as_deref()).await?,
    };
    let readable = if request.test.is_some() { Ok(()) } else { check_readable(&app, permit, &test) };
    let scope = ReadScope::new(&app, Some(permit.clone()));
    drop(app);
    readable?;
    let pointed = match permit.tab().zip(request.element.as_deref()) {
        Some((tab, name)) => {
            let old = request.place(&test)?.and_then(|place| test.step_or_assertion(&place)?.element());
            Some(within(READ_MS, point(&scope, tab, name, old)).await.ok_or_else(silent)??)
        }
        None => None,
    };
    let mut app = lock_state().await;
    let vault = if request.test.is_some() { Vault::default() } else { store::vault_for(&test).await? };
    let prepared = request.prepare(&test, &vault, pointed.as_ref())?;
    permit.may_edit(app.scope(), prepared.objection.clone()).map_err(CommandError::Ask)?;
    let mut result = json!({ "steps": prepared.test.all_steps().len(), "weakened": prepared.objection.is_some() });
    if request.test.is_some() {
        super::extend(&mut result, json!({ "edited": differences(&test, &prepared.test), "test": prepared.test }));
        return Ok(result);
    }
    let id = &test.details.id;
    if library::read(&app, Some(id)).await? != test {
        return Err(Error::new(Code::WrongState, "The test has changed meanwhile. Read it again.").into());
    } else if app.is_current(id) {
        let vault = app.vault.clone();
        editor::edit_with_secrets(&mut app, prepared.edit, vault).await?;
    } else {
        store::put(&prepared.test).await?;
        app.outdate_results(id);
    }
    let [old, new] = [&test, &prepared.test].map(|test| app.settings.privacy.redact.test(test));
    super::extend(&mut result, json!({ "testId": id, "edited": differences(&old, &new) }));
    Ok(result)
}
