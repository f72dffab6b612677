//! From what was seen to facts, and from facts to a verdict. Times are milliseconds after the gesture.

use super::derive::Aftermath;
use super::judge::{Evidence, Verdict};
use super::observed::{Change, Outcome, Request, RequestKind, Sight, What};
use super::restless::Inputs;
use super::{Effect, Role};
use crate::id::FrameId;
use crate::time::Timestamp;
use crate::{Code, Step};
use serde_json::json;

const START: Timestamp = Timestamp(1e6);

fn click() -> Step {
    Step::read(json!({ "action": "click", "path": "//button" })).unwrap()
}

fn change(ms: f64, what: What) -> Change {
    Change { at: START + ms, source: 1, what }
}

fn came(ms: f64, role: Role, text: &str) -> Change {
    change(ms, What::Came { role, text: text.into() })
}

fn went(ms: f64, role: Role, text: &str) -> Change {
    change(ms, What::Went { role, text: text.into() })
}

fn request(method: &str, path: &str, began: f64, end: Option<(f64, u16)>) -> Request {
    let end = end.map(|(ms, status)| (START + ms, Outcome::Status(status)));
    let (id, method, path) = (began.to_string(), method.into(), path.into());
    Request { id, frame: FrameId::TOP, kind: RequestKind::Data, method, path, began: START + began, status: None, end }
}

fn derived(step: &Step, typed: &[String], changes: &[Change], requests: &[Request]) -> Effect {
    let inputs = Inputs(&[START]);
    let (changes, requests) = (inputs.without_ticks(changes.iter()), inputs.without_polls(requests));
    Aftermath { step, typed, acted: START, changes, requests }.effect()
}

fn in_words(effect: &Effect) -> Vec<String> {
    effect.iter().map(|fact| fact.kind.to_string()).collect()
}

fn saving() -> Effect {
    derived(
        &click(),
        &[],
        &[came(210.0, Role::Message, "Saved")],
        &[request("POST", "/orders/17", 2.0, Some((200.0, 201)))],
    )
}

/// The verdict `ms` after a click, which is the last from 10 s on.
fn verdict(effect: &Effect, ms: f64, sight: &Sight, requests: &[Request]) -> Verdict {
    let (step, now) = (&click(), START + ms);
    let (has_loaded, has_downloaded) = (false, false);
    Evidence {
        step,
        effect,
        known_errors: &[],
        since: START - 500.0,
        began: START,
        acted: START,
        now,
        typed: &[],
        sight: Some(sight),
        requests,
        has_loaded,
        has_downloaded,
    }
    .verdict(ms >= 10_000.0)
}

fn showing(shown: &[(bool, bool)], changes: Vec<Change>) -> Sight {
    Sight { shown: shown.into(), changes, ..Sight::default() }
}

#[track_caller]
fn assert_no_effect(verdict: Verdict, words: &str) {
    assert!(
        matches!(&verdict, Verdict::Failed(error) if error.code == Code::NoEffect && error.message.contains(words)),
        "{verdict:?}"
    );
}

#[test]
fn what_comes_and_goes_again_is_no_fact() {
    let changes =
        [came(5.0, Role::Text, "Searching"), went(900.0, Role::Text, "Searching"), went(900.0, Role::Row, "Chair")];
    assert_eq!(in_words(&derived(&click(), &[], &changes, &[])), ["an item with \"Chair\" goes away"]);
}

#[test]
fn numbers_ids_and_typed_values_are_generalised() {
    let changes = [came(5.0, Role::Row, "Buy milk"), came(5.0, Role::Text, "3 items left")];
    let effect = derived(
        &click(),
        &["Buy milk".into()],
        &changes,
        &[request("PUT", "/lists/a81f/buy-milk", 1.0, Some((9.0, 200)))],
    );
    assert!(!json!(effect).to_string().to_lowercase().contains("milk"));
    assert!(in_words(&effect).contains(&"the page shows what was entered".into()));
    assert!(in_words(&effect).contains(&"PUT /lists/*/* is answered with 2xx".into()));
}

#[test]
fn clocks_and_polls_are_left_out() {
    let ticks = [400.0, 1400.0, 2400.0].map(|ms| change(ms, What::Text { role: Role::Text }));
    let polls = [300.0, 800.0, 1300.0, 1800.0].map(|ms| request("POST", "/ping", ms, Some((ms + 20.0, 200))));
    let long_polls =
        [0.0, 700.0, 2100.0].windows(2).map(|span| request("GET", "/wait", span[0] + 5.0, Some((span[1], 200))));
    let requests: Vec<_> = polls.into_iter().chain(long_polls).chain([request("GET", "/wait", 2105.0, None)]).collect();
    assert_eq!(derived(&click(), &[], &ticks, &requests), []);
}

#[test]
fn an_unsteady_clock_or_poll_is_not_the_doing_of_an_input_that_it_falls_on() {
    let beats = [-1600.0, -1150.0, -800.0, -420.0, 90.0, 400.0, 830.0, 1200.0, 1600.0];
    let ticks = beats.map(|ms| change(ms, What::Text { role: Role::Text }));
    let polls = beats.map(|ms| request("GET", "/ping", ms, Some((ms + 9.0, 200))));
    let inputs = Inputs(&[START]);
    assert_eq!((inputs.without_ticks(ticks.iter()).len(), inputs.without_polls(&polls).len()), (0, 0));
    assert_eq!(inputs.without_ticks(ticks[4..].iter()), [&ticks[4]]);
    assert_no_effect(verdict(&saving(), 10_000.0, &showing(&[], ticks[4..].to_vec()), &polls), "did not react");
}

#[test]
fn a_slow_answer_is_the_steps_doing_and_a_late_notice_is_not() {
    let changes = [came(4100.0, Role::Heading, "Receipt"), came(9000.0, Role::Message, "New mail")];
    let effect = derived(&click(), &[], &changes, &[request("POST", "/pay", 3.0, Some((4000.0, 200)))]);
    assert_eq!(in_words(&effect), ["POST /pay is answered with 2xx", "the heading \"Receipt\" appears"]);
}

#[test]
fn it_goes_on_as_soon_as_the_effect_is_there_and_no_sooner() {
    let saved = showing(&[(false, true)], vec![]);
    assert_eq!(verdict(&saving(), 3000.0, &saved, &[request("POST", "/orders/99", 1.0, None)]), Verdict::Wait);
    assert_eq!(
        verdict(&saving(), 30.0, &saved, &[request("POST", "/orders/99", 1.0, Some((20.0, 200)))]),
        Verdict::Met
    );
}

#[test]
fn a_dead_button_fails_even_beside_a_clock_and_a_poll() {
    let ticks = (1..10).map(|second| change(f64::from(second) * 1000.0, What::Text { role: Role::Text }));
    let sight = showing(&[(false, false)], ticks.chain([change(1.0, What::Redrawn)]).collect());
    let polls: Vec<_> = (1..5)
        .map(|beat| f64::from(beat) * 2000.0)
        .map(|ms| request("GET", "/news", ms, Some((ms + 9.0, 200))))
        .collect();
    assert_eq!(verdict(&saving(), 9000.0, &sight, &polls), Verdict::Wait);
    assert_no_effect(verdict(&saving(), 10_000.0, &sight, &polls), "did not react");
}

#[test]
fn an_error_fails_unless_the_page_tries_again() {
    let (sight, refused) = (showing(&[(false, true)], vec![]), request("POST", "/orders/9", 1.0, Some((20.0, 401))));
    assert_no_effect(verdict(&saving(), 1100.0, &sight, std::slice::from_ref(&refused)), "status 401");
    assert_eq!(
        verdict(&saving(), 300.0, &sight, &[refused, request("POST", "/orders/9", 90.0, Some((120.0, 200)))]),
        Verdict::Met
    );
}

#[test]
fn a_write_that_is_never_answered_fails() {
    assert_no_effect(
        verdict(&saving(), 10_000.0, &showing(&[(false, true)], vec![]), &[request("POST", "/orders/9", 1.0, None)]),
        "No answer",
    );
}

#[test]
fn a_server_error_that_the_recording_did_not_have_is_drift_once() {
    let judged = |requests: &[Request]| verdict(&Vec::new(), 100.0, &Sight::default(), requests);
    let failed = |ended| request("GET", "/news/4", -900.0, Some((ended, 503)));
    assert_eq!(
        judged(&[failed(-200.0)]),
        Verdict::Drift("GET /news/* is answered with 5xx, which it was not when it was recorded.".into())
    );
    assert_eq!(judged(&[failed(-800.0)]), Verdict::Met);
    assert_eq!(judged(&[failed(-200.0), request("GET", "/news/4", 5.0, Some((50.0, 200)))]), Verdict::Met);
}

#[test]
fn a_delayed_save_may_come_before_the_step_that_it_fell_into() {
    let save = |began: f64| request("PUT", "/draft", began, Some((began + 50.0, 200)));
    let effect = derived(&click(), &[], &[], &[save(300.0)]);
    assert_eq!(verdict(&effect, 600.0, &Sight::default(), &[save(-200.0)]), Verdict::Met);
    assert_no_effect(verdict(&effect, 10_000.0, &Sight::default(), &[save(-800.0)]), "did not react");
}

#[test]
fn the_answer_to_another_request_is_not_a_prompt_change() {
    let rewritten = |ms| change(ms, What::Text { role: Role::Text });
    let (effect, save) =
        (derived(&click(), &[], &[rewritten(8.0)], &[]), request("PUT", "/draft", 400.0, Some((450.0, 200))));
    assert_eq!(verdict(&effect, 30.0, &showing(&[], vec![rewritten(20.0)]), &[]), Verdict::Met);
    assert!(matches!(verdict(&effect, 2000.0, &showing(&[], vec![rewritten(455.0)]), &[save]), Verdict::Drift(_)));
}

#[test]
fn another_reaction_is_drift() {
    let sight = showing(&[(false, false)], vec![came(30.0, Role::Message, "Stored")]);
    let drift = verdict(&saving(), 10_000.0, &sight, &[request("POST", "/orders/9", 1.0, Some((20.0, 200)))]);
    assert!(matches!(&drift, Verdict::Drift(words) if words.contains("\"Saved\" appears")), "{drift:?}");
}

#[test]
fn other_data_in_the_rows_is_no_drift() {
    let effect = derived(&click(), &[], &[came(300.0, Role::Row, "Lamp")], &[]);
    let sight = showing(&[(false, false)], vec![came(310.0, Role::Row, "Desk")]);
    assert_eq!([400.0, 700.0].map(|ms| verdict(&effect, ms, &sight, &[])), [Verdict::Wait, Verdict::Met]);
}

#[test]
fn an_effect_of_another_shape_is_kept_as_it_is() {
    let given = json!({ "action": "hover", "path": "//a", "effect": "opens the menu" });
    let step = Step::read(given.clone()).unwrap();
    assert_eq!((&step.effect, json!(step)), (&None, given));
    assert!(crate::sentence::warning(&step).unwrap().contains("effect"));
}
