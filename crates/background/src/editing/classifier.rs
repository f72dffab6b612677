//! Has the rules propose metadata for the current test, and takes a proposal in.

use crate::driver::driver;
use crate::editing::editor;
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use reenact_api::library::NO_STEPS;
use reenact_chrome::global::within;
use reenact_model::Error;
use reenact_model::classification::Classification;
use reenact_model::edit::Edit;
use reenact_model::id::TabId;
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_protocol::page::{Ending, Frame};
use reenact_protocol::request;
use reenact_recorder::classify;

/// Gives a new recording the person's default type.
pub async fn start_with_default_type() {
    let mut app = lock_state().await;
    let default = app.settings.recording.default_type;
    if let Some(test) = app.current.as_mut().filter(|test| test.details.test_type != default) {
        test.details.test_type = default;
        app.save(NO_STEPS).await.or_log();
    }
}

/// `tab` shows the page that the test ends on. Without it, or if it does not answer, no assertion is proposed.
pub async fn propose(app: StateGuard, tab: Option<TabId>) -> Result<(StateGuard, Classification), Error> {
    let request = request::Ending(app.settings.locators.clone());
    drop(app);
    let mut ending: Ending = match tab {
        Some(tab) => within(PAGE_TIMEOUT_MS, driver().call_or_inject(Frame::top(tab), request))
            .await
            .and_then(Result::ok)
            .unwrap_or_default(),
        None => Ending::default(),
    };
    let mut app = lock_state().await;
    let holds_secret = |text: &str| app.vault.redact(text) != text;
    for slot in [&mut ending.message, &mut ending.heading] {
        slot.take_if(|remark| holds_secret(&remark.text));
        slot.iter_mut().for_each(|remark| app.vault.scrub_element(&mut remark.element));
    }
    for text in [&mut ending.address, &mut ending.title].into_iter().filter(|text| holds_secret(text)) {
        text.clear();
    }
    let proposed = classify::classify(app.test()?, &ending, app.settings.recording.default_type);
    app.proposed = Some(proposed.clone());
    app.remember().await;
    Ok((app, proposed))
}

/// Returns the id of the test that has taken it.
pub async fn apply(app: &mut App, mut classification: Classification) -> Result<String, Error> {
    classification.drop_known_assertions(app.test()?);
    let mut details = Box::new(app.test()?.details.clone());
    classification.apply(&mut details);
    let id = details.id.clone();
    editor::edit(app, Edit::Details { details }).await.map(|()| id)
}

pub async fn adopt(app: &mut App, classification: Option<Classification>) -> Result<(), Error> {
    if let Some(classification) = classification {
        apply(app, classification).await?;
    }
    app.proposed = None;
    app.remember().await;
    Ok(())
}
