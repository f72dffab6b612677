//! What an authorizer can keep a run from.

use super::*;
use crate::Authorizer;
use crate::hooks::{Matching, ScreenshotScope};
use async_trait::async_trait;
use reenact_model::id::TabId;
use reenact_model::{Action, Error, Step, address};
use std::cell::Cell;

/// Allows one origin and so many steps.
struct Leave {
    steps_left: Cell<u32>,
    matching: Matching,
}

struct SeesNothing(Vault);

impl ScreenshotScope for SeesNothing {
    fn sees(&self, _tab: TabId, _origin: &str) -> bool {
        false
    }

    fn secrets(&self) -> &Vault {
        &self.0
    }
}

fn forbidden(what: &str) -> Error {
    Error::new(Code::Forbidden, format!("No leave for {what}."))
}

#[async_trait(?Send)]
impl Authorizer for Leave {
    async fn authorize_step(&self, _player: &Player, step: &Step) -> Result<Step, Error> {
        self.steps_left.set(self.steps_left.get().checked_sub(1).ok_or_else(|| forbidden("more steps"))?);
        Ok(Step { path: step.path.as_ref().map(|path| path.replace("//ref", "//pinned")), ..step.clone() })
    }

    async fn check_origin(&self, _tab: TabId, address: &str) -> Result<(), Error> {
        if address::origin(address).as_deref() == Some(SITE) { Ok(()) } else { Err(forbidden(address)) }
    }

    async fn may_read(&self, _tab: TabId, origin: &str) -> bool {
        origin == SITE
    }

    async fn check_close(&self, _tab: TabId) -> Result<(), Error> {
        Err(forbidden("closing"))
    }

    async fn open_tab(&self) -> Result<TabId, Error> {
        Err(forbidden("opening"))
    }

    fn matching(&self) -> Matching {
        self.matching
    }

    fn redact_step(&self, step: &Step) -> Step {
        let mut step = step.clone();
        if let Action::Input { value, .. } = &mut step.action {
            *value = "***".into();
        }
        step
    }

    async fn screenshot_scope(&self) -> Box<dyn ScreenshotScope> {
        Box::new(SeesNothing(Vault::default()))
    }
}

fn with_leave(steps: u32, matching: Matching) -> PlayerOptions {
    PlayerOptions { authorizer: Some(Rc::new(Leave { steps_left: Cell::new(steps), matching })), ..Default::default() }
}

#[test]
fn each_step_is_authorised_as_it_comes_and_is_played_as_authorised() {
    let browser = page_with(&["//pinned", "//b"]);
    let run = play_with(&browser, &[click("//ref"), click("//b")], with_leave(1, Matching::MayHeal));
    assert_failed(&run, Code::Forbidden, "Step 2");
    assert_eq!(browser.deeds(), ["click //pinned"]);
}

#[test]
fn a_page_that_a_step_has_led_to_is_checked_before_anything_is_sought_in_it() {
    let browser = page_with(&["//b"]);
    browser.add("//a", button(|browser| browser.load("http://other.test/")));
    let run = play_with(&browser, &[click("//a"), click("//b")], with_leave(9, Matching::MayHeal));
    assert_failed(&run, Code::Forbidden, "http://other.test");
    assert_eq!((run.steps[1].ms, browser.deeds()), (0, vec!["click //a".into()]));
}

#[test]
fn an_address_is_checked_before_it_is_opened_and_a_tab_before_it_is_closed_or_opened() {
    let steps = [
        json!({ "action": "navigate", "path": "http://other.test/" }),
        json!({ "action": "tab", "value": "close", "tab": 0 }),
        json!({ "action": "tab", "value": "open", "tab": 1 }),
    ];
    for step in steps {
        let browser = page_with(&[]);
        assert_failed(&play_with(&browser, &[step], with_leave(9, Matching::MayHeal)), Code::Forbidden, "No leave");
        assert_eq!(browser.deeds(), [""; 0]);
    }
}

#[test]
fn an_approved_step_never_heals() {
    for matching in [Matching::FirstLocator, Matching::Exact] {
        let browser = page_with(&[]);
        browser.add("//a", FakeElement { is_renamed: true, ..FakeElement::default() });
        assert_failed(&play_with(&browser, &[click("//a")], with_leave(9, matching)), Code::ElementNotFound, "Step 1");
    }
}

#[test]
fn a_failure_tells_no_more_than_the_authorizer_lets_it() {
    let browser = page_with(&[]);
    let options = PlayerOptions { screenshot_on_failure: true, ..with_leave(9, Matching::MayHeal) };
    let run = play_with(&browser, &[json!({ "action": "input", "path": "//input", "value": "hunter2" })], options);
    assert_failed(&run, Code::ElementNotFound, "could not type \"***\"");
    assert_eq!((run.screenshot, browser.deeds()), (None, vec![]));
}
