//! Stopping and holding a run, and the events that it reports.

use super::*;
use crate::{Driver, RunEvent, RunHooks};
use async_trait::async_trait;
use reenact_model::id::TabId;
use reenact_model::run::Control;
use std::cell::RefCell;

fn control_after(browser: &FakeBrowser, ms: f64, command: Control) {
    browser.after(ms, move |browser| browser.registry.control(command).unwrap());
}

#[test]
fn stop_ends_a_wait_at_once_with_no_picture_and_no_more_steps() {
    let browser = page_with(&["//b"]);
    control_after(&browser, 250.0, Control::Stop);
    let run = play_with(
        &browser,
        &[click("//a"), click("//b")],
        PlayerOptions { screenshot_on_failure: true, ..Default::default() },
    );
    assert_failed(&run, Code::Stopped, "Step 1: The replay was stopped.");
    assert_eq!((browser.now().0, browser.deeds()), (250.0, vec![]));
}

#[test]
fn a_held_run_goes_on_a_step_at_a_time_and_its_wait_is_not_counted() {
    let browser = page_with(&["//a", "//b", "//c"]);
    browser.registry.register(Runner::Person, true);
    control_after(&browser, 20_000.0, Control::Step);
    control_after(&browser, 50_000.0, Control::Continue);
    let file = json!({ "steps": [click("//a"), click("//b"), click("//c")] });
    let run = browser.block_on(play_as(&browser, Runner::Person, file, PlayerOptions::default()));
    assert_passed(&run);
    assert_eq!(
        ["click //a", "click //b", "click //c"].map(|deed| browser.time_of(deed)),
        [20_000.0, 50_000.0, 50_000.0]
    );
}

#[test]
fn stop_ends_a_held_run_without_its_step() {
    let browser = page_with(&["//a"]);
    browser.registry.register(Runner::Person, true);
    control_after(&browser, 100.0, Control::Stop);
    let run = browser.block_on(play_as(
        &browser,
        Runner::Person,
        json!({ "steps": [click("//a")] }),
        PlayerOptions::default(),
    ));
    assert_failed(&run, Code::Stopped, "Step 1");
    assert_eq!(browser.deeds(), [""; 0]);
}

#[test]
fn an_undo_that_ends_during_a_replay_leaves_that_alone() {
    let browser = page_with(&[]);
    browser.add("//a", FakeElement { appears_at: Timestamp(1000.0), ..FakeElement::default() });
    let (shared, undo) =
        (Browser { driver: browser.clone(), registry: browser.registry.clone() }, Runner::Undo(TabId(2)));
    browser.registry.register(undo, false);
    browser.registry.register(Runner::Person, false);
    let replay = play_as(&browser, Runner::Person, json!({ "steps": [click("//a")] }), PlayerOptions::default());
    assert_passed(&browser.block_on(futures::future::join(replay, shared.finish(undo))).0);
}

#[test]
fn a_tab_is_for_one_run_at_a_time() {
    let browser = page_with(&[]);
    browser.registry.with_tab(FIRST_TAB, |tab| tab.runner = Some(Runner::Agent(JobId(1))));
    let shared = Browser { driver: browser.clone(), registry: browser.registry.clone() };
    let starting = Player::start(shared, Runner::Person, Plan::default(), PlayerOptions::default(), (0, FIRST_TAB));
    assert_eq!(browser.block_on(starting).err().unwrap().message, "Another run is using that tab.");
}

#[derive(Default)]
struct Trace(RefCell<Vec<String>>);

#[async_trait(?Send)]
impl RunHooks for Trace {
    async fn on_event(&self, _player: &Player, event: RunEvent<'_>) {
        self.0.borrow_mut().push(match event {
            RunEvent::RunStarted => "run".into(),
            RunEvent::StepHeld { place, .. } => format!("held {}", place.index),
            RunEvent::StepStarted { place, step } => format!("{} {}", step.action.name(), place.index),
            RunEvent::StepEnded { result, .. } => format!("{:?}", result.status),
            RunEvent::RunEnded(run) => format!("run {:?}", run.status),
        });
    }
}

#[test]
fn the_events_tell_each_step_that_was_played_by_its_place_in_the_test() {
    let (browser, trace) = (page_with(&["//a"]), Rc::new(Trace::default()));
    let disabled = json!({ "action": "reload", "disabled": true });
    let options = PlayerOptions { hooks: vec![trace.clone()], ..Default::default() };
    play_with(&browser, &[click("//a"), disabled, click("//gone"), click("//a")], options);
    assert_eq!(trace.0.take(), ["run", "click 0", "Passed", "click 2", "Failed", "run Failed"]);
}
