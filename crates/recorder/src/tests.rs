//! Gestures in, sentences out.

use crate::*;
use reenact_model::id::TabId;
use reenact_model::locator::Element;
use reenact_model::secret::SecretKind;
use reenact_model::step::{Click, Typing};
use reenact_model::time::Timestamp;
use reenact_protocol::gesture::{Gesture, Report, Subject};

struct Session {
    recorder: Recorder,
    test: Test,
    vault: Vault,
    sent: u32,
    now: Timestamp,
}

const APP: &str = "http://app.test";

impl Session {
    fn new() -> Self {
        let page = Start {
            tab: TabId(7),
            address: "http://app.test/login",
            title: "Log in",
            viewport: None,
            now: Timestamp::EPOCH,
        };
        let (recorder, test) = Recorder::start("test-1".into(), &page, Ranking::default());
        Self { recorder, test, vault: Vault::default(), sent: 0, now: Timestamp(1e6) }
    }

    fn with<T>(&mut self, act: impl FnOnce(&mut Recorder, &mut RecordContext<'_>) -> T) -> T {
        // The worker may die between any two events, so every test goes through storage.
        self.recorder = serde_json::from_str(&serde_json::to_string(&self.recorder).unwrap()).unwrap();
        act(&mut self.recorder, &mut RecordContext { test: &mut self.test, vault: &mut self.vault, now: self.now })
    }

    fn send_in(&mut self, tab: TabId, origin: &str, gestures: Vec<Gesture>) -> Result<(), Error> {
        let report = Report { document: "a".into(), first: self.sent, at: self.now, gestures };
        self.sent += report.gestures.len() as u32;
        self.with(|recorder, context| recorder.report(context, reenact_protocol::page::Frame::top(tab), origin, report))
    }

    fn send(&mut self, gestures: Vec<Gesture>) {
        self.send_in(TabId(7), APP, gestures).unwrap();
    }

    fn go(&mut self, path: &str, how: Transition) {
        self.with(|recorder, context| recorder.navigated(context, TabId(7), &format!("{APP}{path}"), &how)).unwrap();
    }

    fn sentences(&self) -> Vec<String> {
        self.test.steps[1..]
            .iter()
            .map(|step| reenact_model::sentence::step(step).to_string().replace('"', ""))
            .collect()
    }
}

fn on(node: u32) -> Subject {
    Subject { node, element: Element { path: format!("#{node}"), ..Element::default() } }
}

fn press(node: u32) -> Gesture {
    Gesture::Pressed { on: on(node), click: Click::default(), unlocks: false }
}

fn typed(node: u32, value: &str) -> Gesture {
    Gesture::Typed { on: on(node), value: value.into(), typing: Typing::Fill, secret: None, fresh: false }
}

fn password(node: u32, value: &str) -> Gesture {
    let secret = Some(SecretKind::Password);
    Gesture::Typed { on: on(node), value: value.into(), typing: Typing::Fill, secret, fresh: false }
}

fn key(chord: &str) -> Gesture {
    Gesture::Key { on: None, chord: chord.into() }
}

#[test]
fn reaching_a_field_and_typing_is_one_step() {
    let mut session = Session::new();
    session.send(vec![press(1), typed(1, "k"), typed(1, "ki"), press(1), typed(1, "kim"), key("Tab")]);
    session.send(vec![Gesture::KeyAbsorbed, typed(2, "{{x}}"), key("Tab"), Gesture::KeyAbsorbed, key("Enter")]);
    assert_eq!(session.sentences(), ["Type kim into #1", "Type {{x}} into #2", "Press Tab", "Press Enter"]);
    assert!(reenact_model::test::variables_used(&session.test.steps).is_empty());
}

#[test]
fn a_click_that_unlocks_a_field_stays() {
    let mut session = Session::new();
    session.send(vec![Gesture::Pressed { on: on(1), click: Click::default(), unlocks: true }, typed(1, "a")]);
    assert_eq!(session.sentences(), ["Click #1", "Type a into #1"]);
}

#[test]
fn clicks_become_what_they_turned_out_to_be() {
    let mut session = Session::new();
    session.send(vec![press(1), Gesture::Checked { on: on(1), value: true }]);
    session.send(vec![press(1), Gesture::Repeated { count: 2 }, Gesture::Checked { on: on(1), value: false }]);
    session.send(vec![press(2), press(2), Gesture::Repeated { count: 2 }, press(3), Gesture::Withdrawn { node: 3 }]);
    session.send(vec![press(4), press(5), Gesture::Repeated { count: 2 }]);
    assert_eq!(session.sentences(), ["Check #1", "Uncheck #1", "Double-click #2", "Click #4", "Click #5"]);
}

#[test]
fn a_repeated_password_is_one_variable_and_another_is_the_next() {
    let mut session = Session::new();
    session.send(vec![
        password(1, "old"),
        password(1, "old-one-1"),
        password(2, "old-one-1"),
        password(2, "old-one-12"),
    ]);
    session.send(vec![password(3, "old-one-1"), password(3, "old-one-12"), typed(4, "it is old-one-12!")]);
    let expected = ["{{PASSWORD}} into #1", "{{PASSWORD_2}} into #2", "{{PASSWORD_2}} into #3"];
    assert_eq!(session.sentences()[..3], expected.map(|rest| format!("Type {rest}")));
    assert_eq!(session.vault.expose(), [("PASSWORD", "old-one-1"), ("PASSWORD_2", "old-one-12")].into());
    let stored = session.test.to_file() + &serde_json::to_string(&session.recorder).unwrap();
    assert!(!stored.contains("old-one"), "{stored}");
}

#[test]
fn a_secret_keeps_the_origin_it_was_typed_on() {
    let mut session = Session::new();
    session.send_in(TabId(7), "https://pay.test", vec![typed(1, "4242424242424242")]).unwrap();
    assert_eq!(session.test.details.variables["CARD_NUMBER"].origin.as_deref(), Some("https://pay.test"));
}

#[test]
fn a_report_that_comes_again_adds_only_what_is_new() {
    let mut session = Session::new();
    session.send(vec![press(1)]);
    session.sent = 0;
    session.send(vec![press(1), press(2)]);
    session.sent = 0;
    session.send(vec![press(1)]);
    assert_eq!(session.sentences(), ["Click #1", "Click #2"]);
}

#[test]
fn only_the_persons_own_navigations_are_steps() {
    let mut session = Session::new();
    session.send(vec![press(1)]);
    session.go("/a?token=1", Transition::Followed);
    session.go("/login", Transition::Traversal);
    session.go("/a?token=1", Transition::Traversal);
    session.send(vec![Gesture::PageNavigates]);
    session.go("/login", Transition::Traversal);
    session.go("/login", Transition::Reload);
    session.go("/c", Transition::Typed(format!("{APP}/b")));
    session.go("/before", Transition::Traversal);
    assert_eq!(
        session.sentences(),
        ["Click #1", "Go back", "Go forward", "Reload the page", "Open /b", "Open /before"]
    );
    assert_eq!(session.test.steps[1].leads_to.as_deref(), Some("/a"));
}

#[test]
fn a_pause_records_nothing_but_where_it_ended() {
    let mut session = Session::new();
    session.recorder.pause();
    session.send(vec![press(1)]);
    session.go("/elsewhere", Transition::Followed);
    session.with(|recorder, context| recorder.resume(context, &[(TabId(7), format!("{APP}/elsewhere"))])).unwrap();
    assert_eq!(session.sentences(), ["Open /elsewhere"]);
}

#[test]
fn tabs_are_numbered_and_strangers_are_ignored() {
    let mut session = Session::new();
    session.send(vec![press(1)]);
    session.with(|recorder, context| recorder.tab_opened(context, TabId(8), false));
    session.send_in(TabId(8), APP, vec![press(2)]).unwrap();
    session.send_in(TabId(99), APP, vec![press(3)]).unwrap();
    session.with(|recorder, context| recorder.tab_closed(context, TabId(8))).unwrap();
    session.send(vec![press(4)]);
    assert_eq!(
        session.sentences(),
        ["Click #1", "Switch to tab 2", "Click #2", "Close tab 2", "Switch to tab 1", "Click #4"]
    );
    assert_eq!(session.test.steps[1].opens_tab, Some(1));
}

#[test]
fn going_on_from_a_step_inserts_there() {
    let mut session = Session::new();
    session.send(vec![press(1), press(3)]);
    let page = Start { tab: TabId(7), address: APP, title: "", viewport: None, now: Timestamp::EPOCH };
    session.recorder = Recorder::go_on(&session.test, 2, &page, Ranking::default());
    session.send(vec![press(2)]);
    assert_eq!(session.sentences(), ["Click #1", "Click #2", "Click #3"]);
    assert_eq!(session.recorder.take_changes(), Some(2));
}

#[test]
fn a_full_test_refuses_more_and_loses_nothing() {
    let mut session = Session::new();
    let error = session.send_in(TabId(7), APP, (0..MAX_STEPS as u32).map(press).collect()).unwrap_err();
    assert_eq!((error.code, session.test.steps.len()), (reenact_model::Code::LimitExceeded, MAX_STEPS));
}

#[test]
fn a_page_load_belongs_to_the_click_before_it_in_whatever_order_they_are_heard() {
    for order in [[0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2], [2, 0, 1, 3]] {
        let mut session = Session::new();
        for event in order {
            session.now = Timestamp(1e6) + 100.0 * f64::from(event);
            match event {
                0 => session.send(vec![typed(1, "kim")]),
                2 => session.go("/next", Transition::Followed),
                node => session.send(vec![press(10 + node)]),
            }
        }
        let loads: Vec<_> = session.test.steps.iter().map(|step| step.leads_to.as_deref()).collect();
        assert_eq!(loads, [None, None, Some("/next"), None], "{order:?}");
    }
}

mod effects {
    use super::*;
    use reenact_model::effect::Role;
    use reenact_model::effect::observed::{Change, What};
    use reenact_protocol::page::Frame;

    /// A recording in which things happen at given milliseconds after its start.
    struct Watched(Session, Timeline);

    const START: Timestamp = Timestamp(1e6);

    impl Watched {
        fn new() -> Self {
            Self(Session::new(), Timeline::new(START))
        }

        fn saw(&mut self, ms: f64, what: What) {
            self.1.add(Some(Frame::top(TabId(7))), vec![Change { at: START + ms, source: 0, what }]);
        }

        fn shows(&mut self, ms: f64, text: &str) {
            self.saw(ms, What::Came { role: Role::Text, text: text.into() });
        }

        fn does(&mut self, ms: f64, gestures: Vec<Gesture>) {
            self.saw(ms, What::Input);
            self.0.now = START + ms;
            self.0.send(gestures);
        }

        fn effects(&mut self) -> Vec<Option<String>> {
            self.0.with(|recorder, context| recorder.note_effects(context, &self.1));
            let words = |step: &Step| Some(step.effect.as_ref()?.iter().map(|fact| fact.kind.to_string()).collect());
            self.0.test.steps[1..].iter().map(words).collect()
        }
    }

    fn appears(text: &str) -> Option<String> {
        Some(format!("the text \"{text}\" appears"))
    }

    #[test]
    fn an_effect_ends_at_the_next_input_even_if_that_is_no_step() {
        let mut watched = Watched::new();
        watched.does(100.0, vec![press(1)]);
        watched.shows(400.0, "Saved");
        watched.does(900.0, vec![]);
        watched.shows(950.0, "Other");
        assert_eq!(watched.effects(), [appears("Saved")]);
    }

    #[test]
    fn what_follows_a_dialog_is_the_answers() {
        let mut watched = Watched::new();
        watched.does(100.0, vec![press(1)]);
        watched.0.now = START + 5000.0;
        watched.0.send(vec![Gesture::Answered { accept: true, value: None, message: "Sure?".into() }]);
        watched.shows(5010.0, "Deleted");
        assert_eq!(watched.effects(), [Some(String::new()), appears("Deleted")]);
    }

    #[test]
    fn a_step_from_before_the_worker_started_is_not_said_to_have_had_no_effect() {
        let mut watched = Watched::new();
        watched.does(100.0, vec![press(1)]);
        watched.1 = Timeline::new(START + 200.0);
        assert_eq!(watched.effects(), [None]);
    }

    #[test]
    fn a_fact_that_quotes_a_secret_is_dropped() {
        let mut watched = Watched::new();
        watched.does(100.0, vec![password(1, "plum-Tiger-sky")]);
        watched.shows(150.0, "Your password is plum-Tiger-sky");
        assert_eq!(watched.effects(), [Some(String::new())]);
    }
}
