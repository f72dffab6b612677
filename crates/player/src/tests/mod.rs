//! The player against a fake browser and clock.

mod acting;
mod authorizing;
mod dialogs_and_tabs;
mod effects;
mod fake;
mod logic;
mod routing;
mod steering;
mod tracing;
mod waiting;

use crate::plan::Plan;
use crate::{Browser, Player, PlayerOptions, Runner};
use fake::{FIRST_TAB, FakeBrowser, FakeElement, SITE};
use reenact_model::id::{JobId, TabId};
use reenact_model::run::{Run, RunOptions, Status};
use reenact_model::secret::Vault;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Test};
use serde_json::{Value, json};
use std::rc::Rc;

const PASSWORD: &str = "plum-Tiger-88";

fn click(path: &str) -> Value {
    json!({ "action": "click", "path": path })
}

/// A browser whose page has these elements, all ready.
fn page_with(paths: &[&str]) -> Rc<FakeBrowser> {
    let browser = FakeBrowser::new();
    for path in paths {
        browser.add(path, FakeElement::default());
    }
    browser
}

fn button(on_click: impl Fn(&FakeBrowser) + 'static) -> FakeElement {
    FakeElement { on_click: Some(Rc::new(on_click)), ..FakeElement::default() }
}

/// Plays a test's file, which is given the site as its base URL and a password.
async fn play_as(browser: &Rc<FakeBrowser>, runner: Runner, mut file: Value, options: PlayerOptions) -> Run {
    file["base_url"] = SITE.into();
    file["variables"] = json!({ "PASSWORD": { "secret": true } });
    let values: RunOptions = serde_json::from_value(json!({ "variables": { "PASSWORD": PASSWORD } })).unwrap();
    let plan = Plan::new(&Test::read(file).unwrap(), &values, &Vault::default()).unwrap();
    let shared = Browser { driver: browser.clone(), registry: browser.registry.clone() };
    let run = Player::start(shared.clone(), runner, plan, options, (0, FIRST_TAB)).await.unwrap().run().await;
    shared.finish(runner).await;
    run
}

fn play_file(browser: &Rc<FakeBrowser>, file: Value, options: PlayerOptions) -> Run {
    browser.registry.register(Runner::Person, false);
    browser.block_on(play_as(browser, Runner::Person, file, options))
}

fn play_with(browser: &Rc<FakeBrowser>, steps: &[Value], options: PlayerOptions) -> Run {
    play_file(browser, json!({ "steps": steps }), options)
}

fn play(browser: &Rc<FakeBrowser>, steps: &[Value]) -> Run {
    play_with(browser, steps, PlayerOptions::default())
}

fn statuses(run: &Run) -> Vec<Status> {
    run.steps.iter().map(|step| step.status).collect()
}

#[track_caller]
fn assert_passed(run: &Run) {
    assert_eq!((run.status, run.error()), (Status::Passed, None));
}

#[track_caller]
fn assert_failed(run: &Run, code: Code, words: &str) {
    let error = run.error().expect("the run has passed");
    assert!(run.status == Status::Failed && error.code == code && error.message.contains(words), "{error:?}");
}
