//! Messages in, statuses out.

use super::card::{Answer, Verdict};
use super::gate::{Permit, TabFacts};
use super::ledger::Page;
use super::policy::Policy;
use super::privacy::Redact;
use super::proposal::{self, Request, Route};
use super::scheduler::{Effect, JobId, Next, Scheduler, World};
use super::wire::{Report, Status};
use reenact_model::id::TabId;
use reenact_model::secret::Secret;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Step};
use serde_json::{Value, json};

pub(super) const APP: &str = "http://app.test";
pub(super) const BANK: &str = "https://bank.test";

/// The scheduler, with a stand-in for the background around it.
pub(super) struct Browser {
    pub scheduler: Scheduler,
    pub policy: Policy,
    pub tabs: Vec<TabFacts>,
    pub now: Timestamp,
    pub running: Vec<(JobId, Box<Permit>)>,
    pub reports: Vec<(String, Report)>,
    ledger: Page,
}

impl Browser {
    pub fn new(policy: Value) -> Self {
        let tab = |id, origin| TabFacts { id, url: format!("{origin}/"), title: "Page".into() };
        let (scheduler, policy, tabs) = (
            Scheduler::default(),
            serde_json::from_value(policy).unwrap(),
            vec![tab(TabId(1), APP), tab(TabId(2), BANK)],
        );
        Self {
            scheduler,
            policy,
            tabs,
            now: Timestamp(1.7e12),
            running: Vec::new(),
            reports: Vec::new(),
            ledger: Page::default(),
        }
    }

    fn automatic() -> Self {
        Self::new(json!({ "mode": "automatic", "allowed_origins": [APP] }))
    }

    /// Returns how many permits it brought.
    pub fn run_until_idle(&mut self) -> usize {
        let world = World {
            now: self.now,
            policy: &self.policy,
            tabs: &self.tabs,
            front: Some((TabId(1), Timestamp::EPOCH)),
            busy: &[],
        };
        let before = self.running.len();
        for next in self.scheduler.advance(&world) {
            match next {
                Next::Run(job_id, permit) => self.running.push((job_id, permit)),
                Next::Link(job_id, test) => self.scheduler.loaded(job_id, Ok(*test)),
                Next::Load(job_id, _) => {
                    self.scheduler.loaded(job_id, Err(reenact_model::Error::new(Code::NoSuchTest, "")))
                }
            }
        }
        while let Some(effects) = Some(self.scheduler.take_effects()).filter(|effects| !effects.is_empty()) {
            for effect in effects {
                match effect {
                    Effect::Preview(job_id) => self.scheduler.previewed(job_id, Vec::new(), Vec::new()),
                    Effect::Report { route, digest, report } => {
                        digest.iter().for_each(|digest| self.ledger.note(&route, digest, &report));
                        self.reports.push((route.id, report));
                    }
                    _ => {}
                }
            }
        }
        self.running.len() - before
    }

    pub fn deliver(&mut self, message: &Value, retained: bool) {
        match proposal::read(message.to_string().as_bytes(), retained, self.now) {
            Ok(Request::Propose(proposal)) => {
                let known =
                    self.scheduler.receipt(&proposal.route).or_else(|| self.ledger.get(&proposal.route).cloned());
                self.scheduler.submit(*proposal, 100, known.as_ref());
            }
            Ok(Request::Cancel(id)) => self.scheduler.cancel(&Route { id, session: None }),
            Ok(Request::Ignore) => {}
            Err(malformed) => {
                self.scheduler.turn_away(Route { id: malformed.id.unwrap_or_default(), session: None }, malformed.error)
            }
        }
    }

    fn send(&mut self, message: Value) -> usize {
        self.deliver(&message, false);
        self.run_until_idle()
    }

    pub fn finish(&mut self) {
        for (job_id, _) in std::mem::take(&mut self.running) {
            self.scheduler.finish(job_id, Report::of(Ok::<_, reenact_model::Error>(json!({}))), &[]);
        }
    }

    /// The worker dies, and another takes up what was stored.
    pub fn restart(&mut self) {
        let stored = |(job_id, job)| (job_id, serde_json::from_value(json!(job)).unwrap());
        let state = serde_json::from_str(&json!(self.scheduler.state).to_string()).unwrap();
        self.scheduler = Scheduler::recover(state, self.scheduler.jobs().map(stored).collect(), true, self.now);
        self.running.clear();
    }

    fn accept(&mut self, id: &str) -> usize {
        self.scheduler.answer(Answer::new(id, None, Verdict::Accept), None, &self.policy).unwrap();
        self.run_until_idle()
    }

    fn last(&self) -> (Status, Option<Code>) {
        let (_, report) = self.reports.last().unwrap();
        (report.status, report.error.as_ref().map(|error| error.code))
    }
}

fn command(id: &str, command: Value) -> Value {
    json!({ "type": "command", "id": id, "command": command })
}

fn click(id: &str) -> Value {
    command(id, json!({ "action": "click", "path": "//button" }))
}

#[test]
fn a_malformed_message_is_refused_with_its_field() {
    let faults = [
        (json!({ "type": "command", "command": {} }), "`id`"),
        (json!({ "type": "order", "id": "a" }), "type"),
        (json!({ "type": "command", "id": "a" }), "command.action"),
        (command("a", json!({ "action": "eval", "code": "1" })), "action: unknown variant `eval`"),
        (command("a", json!({ "action": "click", "path": 7 })), "path"),
        (command("a", json!({ "action": "click", "path": "//a", "count": "two" })), "count"),
        (command("a", json!({ "action": "input", "path": "//a" })), "`value`"),
        (command("a", json!({ "action": "closeTab", "tabId": "one" })), "tabId"),
        (command("a", json!({ "action": "back", "tabId": "one" })), "tabId"),
        (command("a", json!({ "action": "openUrl", "url": "file:///etc/hosts" })), "url"),
        (command("a", json!({ "action": "navigate", "path": "javascript:alert(1)" })), "javascript"),
        (json!({ "type": "plan", "id": "a", "test_type": "fun", "steps": [] }), "test_type"),
        (json!({ "type": "plan", "id": "a", "time": "soon", "steps": [] }), "time"),
        (json!({ "type": "suggestion", "id": "a" }), "steps"),
        (json!({ "type": "run", "id": "a" }), "test_id"),
    ];
    for (message, field) in faults {
        let mut browser = Browser::automatic();
        assert_eq!((browser.send(message.clone()), browser.last().0), (0, Status::Refused), "{message}");
        let said = &browser.reports[0].1.error.as_ref().unwrap().message;
        assert!(said.contains(field), "{said}");
    }
}

#[test]
fn an_id_runs_once_across_repeats_and_restarts() {
    let mut browser = Browser::automatic();
    assert_eq!([browser.send(click("a")), browser.send(click("a"))], [1, 0]);
    assert_eq!(browser.last(), (Status::Pending, None));
    browser.restart();
    assert_eq!([browser.run_until_idle(), browser.send(click("a"))], [0, 0]);
    assert_eq!(browser.last(), (Status::Failed, Some(Code::OutcomeUnknown)));
    browser.send(command("a", json!({ "action": "back" })));
    assert_eq!(browser.last(), (Status::Refused, Some(Code::IdReused)));
}

#[test]
fn content_raises_the_type_and_an_edit_starts_the_confirmations_again() {
    let mut browser = Browser::automatic();
    let plan = json!({ "type": "plan", "id": "p", "test_type": "functional", "chaos_config": {},
        "steps": [{ "action": "reload" }] });
    assert_eq!([browser.send(plan), browser.accept("p")], [0, 0]);
    let edit = Answer {
        steps: Some(vec![json!({ "action": "back" })]),
        metadata: json!({ "chaos_config": null }).as_object().cloned(),
        ..Answer::new("p", None, Verdict::Accept)
    };
    browser.scheduler.answer(edit, None, &browser.policy).unwrap();
    assert_eq!([browser.run_until_idle(), browser.accept("p")], [0, 1]);
}

#[test]
fn a_card_expires_is_withdrawn_and_holds_only_for_its_site() {
    let mut browser = Browser::new(json!({}));
    ["a", "b", "c"].into_iter().for_each(|id| _ = browser.send(click(id)));
    browser.send(json!({ "type": "cancel", "id": "a" }));
    assert_eq!(browser.last(), (Status::Refused, Some(Code::Cancelled)));
    browser.tabs[0].url = BANK.into();
    assert_eq!((browser.accept("b"), browser.last()), (0, (Status::Refused, Some(Code::Forbidden))));
    browser.now = browser.scheduler.deadline(&browser.policy, browser.now).unwrap();
    browser.run_until_idle();
    assert_eq!((browser.now - Timestamp(1.7e12), browser.last()), (900_000.0, (Status::Refused, Some(Code::Expired))));
}

#[test]
fn the_limits_on_cards_and_the_queue_hold_from_both_sides() {
    for (mut browser, most) in [(Browser::new(json!({})), 200), (Browser::automatic(), 2000)] {
        (0..most).for_each(|number| browser.deliver(&click(&number.to_string()), false));
        browser.run_until_idle();
        assert!(browser.reports.iter().all(|(_, report)| report.status == Status::Pending));
        browser.send(click("one more"));
        assert_eq!(browser.last(), (Status::Refused, Some(Code::LimitExceeded)));
    }
}

#[test]
fn work_waits_for_the_rate_limit_and_for_room() {
    let mut browser =
        Browser::new(json!({ "mode": "automatic", "allowed_origins": ["*"], "rate_limit": { "actions_per_minute": 2 },
            "max_concurrent": 2 }));
    let in_tab = |id, tab| command(id, json!({ "action": "reload", "tabId": tab }));
    assert_eq!([in_tab("a", 1), in_tab("b", 2), in_tab("c", 1)].map(|message| browser.send(message)), [1, 1, 0]);
    (0..2).for_each(|_| browser.scheduler.state.rate_limiter.spend(&browser.policy, browser.now).unwrap());
    browser.finish();
    assert_eq!(browser.run_until_idle(), 0);
    browser.now = browser.scheduler.deadline(&browser.policy, browser.now).unwrap();
    assert_eq!((browser.now - Timestamp(1.7e12), browser.run_until_idle()), (61_000.0, 1));
}

#[test]
fn a_sender_cannot_move_a_secret_to_another_origin() {
    let secrets = [("PASSWORD".to_owned(), (Secret::new("plum-88".into()), APP.to_owned()))].into();
    let steps = json!([{ "action": "input", "path": "//input", "value": "<PASSWORD>" }]);
    for declared in [json!({ "origin": BANK, "secret": true }), json!({ "secret": false })] {
        let plan = json!({ "type": "plan", "id": "p", "base_url": BANK, "variables": { "PASSWORD": declared },
            "steps": steps });
        let Ok(Request::Propose(proposal)) = proposal::read(plan.to_string().as_bytes(), false, Timestamp::EPOCH)
        else {
            panic!()
        };
        let plan =
            crate::plan::for_remote_work(proposal.play().unwrap(), &proposal.values, &secrets, Some(BANK)).unwrap();
        assert_eq!([APP, BANK].map(|origin| plan.check_origin(&plan.steps[0].1, origin).is_ok()), [true, false]);
    }
}

#[test]
fn published_steps_hide_values_and_never_hold_a_file() {
    let published = |level: Redact, step: Value| json!(level.step(&Step::read(step).unwrap()));
    let typed = |value| json!({ "action": "input", "path": "//a", "value": value });
    assert_eq!(published(Redact::Values, typed("kim"))["value"], "***");
    assert_eq!(
        published(Redact::Hash, typed("kim"))["value"],
        format!("sha256:{}", reenact_model::text::sha256(b"kim"))
    );
    assert_eq!(published(Redact::Hash, typed("{{PASSWORD}}"))["value"], "{{PASSWORD}}");
    assert_eq!(published(Redact::Values, json!({ "action": "navigate", "path": "/find?q=kim" }))["path"], "/find?***");
    let upload = json!({ "action": "upload", "path": "//a", "files": [{ "name": "cv.pdf", "content": "QUJD" }] });
    assert!(!published(Redact::Secrets, upload).to_string().contains("QUJD"));
}

fn chaos_plan(id: &str) -> Value {
    json!({ "type": "plan", "id": id, "chaos_config": {}, "steps": [{ "action": "reload" }] })
}

#[test]
fn a_site_is_shared_only_by_the_last_confirmation() {
    let mut browser = Browser::new(json!({}));
    let mut answer = |id: &str, decision| {
        browser.send(chaos_plan(id));
        let answer = Answer { grant_site: true, ..Answer::new(id, None, decision) };
        browser.scheduler.answer(answer, None, &browser.policy).unwrap();
        browser.scheduler.state.scope(&browser.policy).covers(Some(TabId(1)), APP)
    };
    assert_eq!([answer("a", Verdict::Accept), answer("a", Verdict::Reject)], [false, false]);
    assert_eq!([answer("b", Verdict::Accept), answer("b", Verdict::Accept)], [false, true]);
}

#[test]
fn an_address_that_is_edited_away_is_neither_approved_nor_shared() {
    let mut browser = Browser::new(json!({}));
    browser.send(command("a", json!({ "action": "navigate", "path": BANK })));
    let steps = Some(vec![json!({ "action": "navigate", "path": "/help" })]);
    let edit = Answer { steps, grant_site: true, ..Answer::new("a", None, Verdict::Accept) };
    browser.scheduler.answer(edit, None, &browser.policy).unwrap();
    assert_eq!(browser.scheduler.state.sharing.sites().collect::<Vec<_>>(), [APP]);
}

#[test]
fn a_withheld_tab_is_shared_again_only_by_the_next_recording() {
    let mut browser = Browser::new(json!({}));
    browser.scheduler.state.sharing.withhold(TabId(1));
    browser.restart();
    let shared = [(); 2].map(|()| {
        browser.scheduler.state.sharing.seen_while_recording(TabId(1), APP.into());
        let shared = browser.scheduler.state.scope(&browser.policy).covers(Some(TabId(1)), APP);
        browser.scheduler.state.sharing.recording_ended();
        shared
    });
    assert_eq!(shared, [false, true]);
}

#[test]
fn a_saved_card_keeps_the_elements_that_it_showed() {
    let mut browser = Browser::new(json!({}));
    let typing = json!({ "action": "input", "path": "//input", "value": "x" });
    let counting = json!({ "action": "assert", "path": "//input", "assertionType": "count", "expected": 2 });
    let steps = json!([typing, counting, { "action": "navigate", "path": "/next" }, typing]);
    browser.send(json!({ "type": "suggestion", "id": "a", "steps": steps }));
    let element = |path: &str| reenact_model::locator::Element { path: path.into(), ..Default::default() };
    browser.scheduler.previewed(JobId(1), vec![(element("//input"), element("//input[@id='pin']"))], Vec::new());
    let saved = browser.scheduler.as_test(&Answer::new("a", None, Verdict::Save), &browser.policy).unwrap();
    let paths: Vec<_> = saved.steps.iter().filter_map(|step| step.path.as_deref()).collect();
    assert_eq!(paths, ["/", "//input[@id='pin']", "//input", "/next", "//input"]);
}

#[test]
fn an_accepted_card_that_cannot_run_stays_until_it_is_dismissed() {
    let mut browser = Browser::new(json!({}));
    ["accepted", "cancelled"].into_iter().for_each(|id| _ = browser.send(click(id)));
    browser.send(json!({ "type": "cancel", "id": "cancelled" }));
    browser.tabs[0].url = BANK.into();
    browser.accept("accepted");
    browser.restart();
    let failed: Vec<_> = browser.scheduler.state.failed_cards.iter().map(|card| (&*card.id, &*card.message)).collect();
    assert_eq!(failed, [("accepted", "The tab has left the site that the card showed.")]);
    browser.scheduler.answer(Answer::new("accepted", None, Verdict::Dismiss), None, &browser.policy).unwrap();
    assert_eq!(browser.scheduler.state.failed_cards, []);
}

#[test]
fn the_policy_has_no_say_in_a_step_that_cannot_be_played() {
    assert_eq!(Browser::automatic().send(command("a", json!({ "action": "unsupported", "reason": "a pinch" }))), 1);
}
