//! A browser with a clock that jumps: its pages are lists of elements, and its log is what the player did to them.

use crate::driver::{
    CallError, Cookies, Download, FrameInfo, HistoryEntry, HttpRequest, HttpResponse, Injection, InputDriver,
    Navigation, NavigationStart, PointerAction, TabInfo, TextEntry,
};
use crate::routes::Interference;
use crate::tab_state::TabEvent;
use crate::{Driver, RunRegistry};
use async_trait::async_trait;
use futures::task::{ArcWake, waker};
use reenact_model::effect::Role;
use reenact_model::effect::observed::{Change, Outcome, Request, RequestEvent, RequestKind, Sight, What};
use reenact_model::emulation::Emulation;
use reenact_model::id::{FrameId, TabId};
use reenact_model::key::Chord;
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Click, UploadFile};
use reenact_model::storage_state::Cookie;
use reenact_model::test::Viewport;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, address};
use reenact_protocol::page::{Found, Frame, Landing, Search};
use reenact_protocol::request::ToPage;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

pub const SITE: &str = "http://app.test";
pub const FIRST_TAB: TabId = TabId(1);

type Script = Rc<dyn Fn(&FakeBrowser)>;

/// An element, which steps find by its path.
#[derive(Clone, Default)]
pub struct FakeElement {
    pub appears_at: Timestamp,
    /// Only healing finds it.
    pub is_renamed: bool,
    /// How many presses land on something else first.
    pub blocked_presses: u32,
    /// How many releases land on something else first.
    pub slips: u32,
    pub text: String,
    pub checked: bool,
    /// It is a box that a click does not change.
    pub is_stuck: bool,
    /// The click's own acknowledgement never comes, as behind a dialog.
    pub never_acknowledges: bool,
    pub on_click: Option<Script>,
}

#[derive(Default)]
pub struct FakeBrowser {
    pub registry: Rc<RunRegistry>,
    pub elements: RefCell<HashMap<String, FakeElement>>,
    pub url: RefCell<String>,
    /// How long a page takes to load.
    pub load_ms: Cell<f64>,
    pub refuses_debugger: Cell<bool>,
    /// Its content scripts never answer.
    pub is_frozen: Cell<bool>,
    /// A request that acts loads another page before it is answered.
    pub loses_replies: Cell<bool>,
    log: RefCell<Vec<(f64, String)>>,
    clock: Cell<f64>,
    /// When each pending sleep ends.
    timers: RefCell<Vec<f64>>,
    scripts: RefCell<Vec<(f64, Script)>>,
    held: RefCell<String>,
    landing: Cell<Landing>,
    /// The texts that have come to the page, and those of them that no look has reported yet.
    shown: RefCell<Vec<String>>,
    unreported: RefCell<Vec<Change>>,
}

struct Woken(AtomicBool);

impl ArcWake for Woken {
    fn wake_by_ref(woken: &Arc<Self>) {
        woken.0.store(true, Ordering::Relaxed);
    }
}

impl FakeBrowser {
    pub fn new() -> Rc<Self> {
        Rc::new(Self { url: RefCell::new(format!("{SITE}/")), ..Self::default() })
    }

    pub fn add(&self, path: &str, element: FakeElement) {
        self.elements.borrow_mut().insert(path.to_owned(), element);
    }

    /// Has something happen `ms` from now.
    pub fn after(&self, ms: f64, script: impl Fn(&Self) + 'static) {
        self.scripts.borrow_mut().push((self.clock.get() + ms, Rc::new(script)));
    }

    pub fn emit(&self, event: TabEvent) {
        self.registry.apply(FIRST_TAB, event, self.now());
    }

    pub fn emit_after(&self, ms: f64, event: TabEvent) {
        self.after(ms, move |browser| browser.emit(event.clone()));
    }

    /// Loads a page in the first tab, as a link would.
    pub fn load(&self, url: &str) {
        self.url.replace(url.to_owned());
        self.emit(TabEvent::LoadStarted);
        self.emit(TabEvent::Navigated);
        self.emit_after(self.load_ms.get(), TabEvent::LoadEnded);
    }

    pub fn show(&self, text: &str) {
        self.shown.borrow_mut().push(text.to_owned());
        let what = What::Came { role: Role::Message, text: text.to_owned() };
        self.unreported.borrow_mut().push(Change { at: self.now(), source: 1, what });
    }

    fn look(&self, sought: &[String]) -> Sight {
        let shown = sought.iter().map(|text| (false, self.shown.borrow().contains(text))).collect();
        Sight { shown, changes: self.unreported.take(), ..Sight::default() }
    }

    /// Has the page send a request, which is answered `ms` from now.
    pub fn request(&self, kind: RequestKind, method: &str, path: &str, (ms, status): (f64, u16)) {
        let (id, began, frame) = (format!("{path} {:?}", self.now()), self.now(), FrameId::TOP);
        let (method, path) = (method.to_owned(), path.to_owned());
        self.emit(TabEvent::RequestStarted(id.clone()));
        let request = Request { id: id.clone(), frame, kind, method, path, began, status: None, end: None };
        self.emit(TabEvent::Request(RequestEvent::Began(request)));
        self.emit_after(ms, TabEvent::RequestEnded(id.clone()));
        self.emit_after(
            ms,
            TabEvent::Request(RequestEvent::Ended { id, at: began + ms, outcome: Outcome::Status(status) }),
        );
    }

    pub fn note(&self, deed: impl Into<String>) {
        self.log.borrow_mut().push((self.clock.get(), deed.into()));
    }

    pub fn deeds(&self) -> Vec<String> {
        self.log.borrow().iter().map(|(_, deed)| deed.clone()).collect()
    }

    pub fn time_of(&self, wanted: &str) -> f64 {
        let log = self.log.borrow();
        log.iter().find(|(_, deed)| deed == wanted).unwrap_or_else(|| panic!("no \"{wanted}\" in {log:?}")).0
    }

    /// Runs a future to its end. Whenever it has to wait, the clock jumps to the next thing that will happen.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let woken = Arc::new(Woken(AtomicBool::new(false)));
        let (mut future, waker) = (pin!(future), waker(woken.clone()));
        loop {
            self.timers.take();
            if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return result;
            }
            if woken.0.swap(false, Ordering::Relaxed) {
                continue;
            }
            let script_times: Vec<f64> = self.scripts.borrow().iter().map(|(time, _)| *time).collect();
            let next = self.timers.borrow().iter().chain(&script_times).copied().reduce(f64::min);
            self.clock.set(next.expect("the run waits for something that will never happen"));
            let (due, later): (Vec<_>, Vec<_>) =
                self.scripts.take().into_iter().partition(|(time, _)| *time <= self.clock.get());
            self.scripts.replace(later);
            for (_, script) in due {
                script(self);
            }
        }
    }

    fn with_held<T>(&self, act: impl FnOnce(&mut FakeElement) -> T) -> T {
        act(self.elements.borrow_mut().get_mut(&*self.held.borrow()).unwrap())
    }

    async fn find(&self, search: &Search) -> Result<Found, Error> {
        let (path, deadline) = (&search.element.path, self.now() + f64::from(search.timeout_ms));
        let element = self.elements.borrow().get(path).cloned().filter(|element| search.heal || !element.is_renamed);
        let found_at = element.as_ref().map_or(Timestamp::NEVER, |element| element.appears_at);
        self.sleep((found_at.min(deadline) - self.now()).max(0.0) as u32).await;
        let element =
            element.filter(|_| found_at <= deadline).ok_or(Error::new(Code::ElementNotFound, "Nothing matches."))?;
        self.held.replace(path.clone());
        let healed = element.is_renamed.then(|| Element { path: "//healed".into(), ..Element::default() });
        let origin = address::origin(&self.url.borrow()).unwrap();
        Ok(Found { point: Some(Point::default()), healed, origin, ..Found::default() })
    }

    fn click_held(&self, how: &str) {
        self.note(format!("{how} {}", self.held.borrow()));
        let script = self.with_held(|element| {
            element.checked ^= !element.is_stuck;
            element.on_click.clone()
        });
        if let Some(script) = script {
            script(self);
        }
    }

    async fn answer(&self, request: &ToPage) -> Result<Value, Error> {
        Ok(match request {
            ToPage::Seek(search) => json!(self.find(search).await?),
            ToPage::Assert { search, expected } => {
                let (found, text) = (self.find(search).await?, self.with_held(|element| element.text.clone()));
                if text != expected.text {
                    return Err(Error::new(Code::AssertionFailed, format!("It says \"{text}\".")));
                }
                json!(found)
            }
            ToPage::Read { search, .. } => {
                let found = self.find(search).await?;
                json!(Found { read: Some(self.with_held(|element| element.text.clone())), ..found })
            }
            ToPage::Describe(_) => json!(Element { path: "//described".into(), ..Element::default() }),
            ToPage::Landed => json!(self.landing.take()),
            ToPage::Look { sought, .. } => json!(self.look(sought)),
            ToPage::Nearest(_) => json!([]),
            ToPage::FocusIsInFrame => json!(false),
            ToPage::Watch { .. } | ToPage::HasTaken(_) => Value::Null,
            ToPage::SimulateKey { chord, .. } => json!(self.note(format!("untrusted key {chord}"))),
            ToPage::Focus { .. } => json!(self.with_held(|element| !element.text.is_empty())),
            ToPage::IsChecked => json!(self.with_held(|element| element.checked)),
            ToPage::Simulate { text: None } => json!(self.click_held("untrusted click")),
            ToPage::Simulate { text: Some(text) } => json!(self.note(format!("untrusted text {text}"))),
            ToPage::Select { choices: options, .. } => json!(self.note(format!("select {}", options.join(",")))),
            ToPage::Conceal(Some(texts)) => json!(self.note(format!("conceal {}", texts.join(",")))),
            ToPage::Guard { .. } | ToPage::Highlight { .. } | ToPage::MarkSecret | ToPage::Conceal(None) => Value::Null,
            other => panic!("the fake page does not know {other:?}"),
        })
    }
}

#[async_trait(?Send)]
impl Driver for FakeBrowser {
    fn is_mac(&self) -> bool {
        false
    }

    fn now(&self) -> Timestamp {
        Timestamp(self.clock.get())
    }

    async fn sleep(&self, ms: u32) {
        let end = self.now() + f64::from(ms);
        poll_fn(|_| {
            if self.now() >= end {
                return Poll::Ready(());
            }
            self.timers.borrow_mut().push(end.0);
            Poll::Pending
        })
        .await;
    }

    fn date(&self, _at: Timestamp, _timezone: Option<&str>) -> Option<String> {
        Some("2031-03-03".into())
    }

    fn uuid(&self) -> String {
        "uuid".into()
    }

    async fn send(&self, _frame: Frame, request: &ToPage, _injection: Injection) -> Result<String, CallError> {
        if self.is_frozen.get() {
            std::future::pending::<()>().await;
        }
        let reply = self.answer(request).await.map_err(CallError::Other)?;
        if self.loses_replies.get() && matches!(request, ToPage::Select { .. }) {
            return Err(CallError::ReplyLost(Error::new(Code::Browser, "The page has gone.")));
        }
        Ok(reply.to_string())
    }

    fn send_unanswered(&self, _frame: Frame, _request: &ToPage) {}

    async fn frames(&self, tab: TabId) -> Vec<FrameInfo> {
        vec![FrameInfo { id: Frame::top(tab).id, parent: None, origin: address::origin(&self.url.borrow()) }]
    }

    async fn tab(&self, _tab: TabId) -> Result<TabInfo, Error> {
        Ok(TabInfo { url: self.url.borrow().clone(), is_active: true, has_loaded: true, ..TabInfo::default() })
    }

    async fn address(&self, _tab: TabId) -> Option<String> {
        Some(self.url.borrow().clone())
    }

    async fn open_tab(&self) -> Result<TabId, Error> {
        unimplemented!("no test opens a tab by a step")
    }

    async fn activate_tab(&self, tab: TabId) -> Result<TabInfo, Error> {
        self.tab(tab).await
    }

    async fn close_tab(&self, tab: TabId) {
        self.note(format!("close tab {tab}"));
    }

    async fn attach(&self, tab: TabId, _viewport: Option<Viewport>) -> Result<(), Error> {
        if self.refuses_debugger.get() {
            return Err(Error::new(Code::Unsupported, "No trusted input."));
        }
        self.registry.with_tab(tab, |state| state.attached = true);
        Ok(())
    }

    async fn reattach(&self, _tab: TabId) {}

    async fn release(&self, tab: TabId, _linger: bool) {
        self.registry.forget_tab(tab);
    }

    fn trusted_input(&self) -> &dyn InputDriver {
        self
    }

    async fn navigate(&self, _tab: TabId, navigation: &Navigation) -> Result<NavigationStart, Error> {
        let Navigation::To(url) = navigation else { unimplemented!("no test reloads or goes back") };
        self.note(format!("open {url}"));
        self.load(url);
        Ok(NavigationStart::Loading)
    }

    async fn navigate_unattached(&self, _tab: TabId, url: &str) -> Result<(), Error> {
        self.note(format!("open unattached {url}"));
        Ok(())
    }

    async fn history_entry(&self, _tab: TabId, _offset: i64) -> Result<Option<HistoryEntry>, Error> {
        Ok(None)
    }

    async fn answer_dialog(&self, _tab: TabId, accept: bool, text: &str) -> Result<(), Error> {
        self.note(format!("answer {accept} {text}"));
        self.emit(TabEvent::DialogClosed);
        Ok(())
    }

    async fn intercept_file_chooser(&self, _tab: TabId, _enabled: bool) -> Result<(), Error> {
        unimplemented!("no test uploads")
    }

    async fn choose_files(&self, _tab: TabId, _files: &[UploadFile]) -> Result<bool, Error> {
        unimplemented!("no test uploads")
    }

    async fn interfere(&self, _tab: TabId, interference: Interference) -> Result<(), Error> {
        self.note(if interference == Interference::default() { "stop interfering" } else { "interfere" });
        Ok(())
    }

    async fn swap_cookies(&self, _tab: TabId, _addresses: &[&str], _new: Cookies) -> Result<Cookies, Error> {
        unimplemented!("no test sets a session aside")
    }

    async fn all_cookies(&self, _tab: TabId) -> Result<Vec<Cookie>, Error> {
        Ok(Vec::new())
    }

    async fn add_cookies(&self, _tab: TabId, _cookies: &[Cookie]) -> Result<(), Error> {
        unimplemented!("no test restores a storage state")
    }

    async fn emulate(&self, _tab: TabId, _emulation: &Emulation, _clock_shift_ms: Option<f64>) -> Result<(), Error> {
        unimplemented!("no test emulates")
    }

    async fn evaluate(&self, _tab: TabId, _function: &str, _values: Vec<Value>) -> Result<Value, Error> {
        self.note("script");
        Ok(Value::Null)
    }

    async fn fetch(&self, HttpRequest { method, url, .. }: HttpRequest) -> Result<HttpResponse, Error> {
        self.note(format!("{method} {url}"));
        Ok(HttpResponse { status: if url.ends_with("/missing") { 404 } else { 200 }, body: String::new() })
    }

    async fn cookie(&self, _tab: TabId, _url: &str, _name: &str) -> Result<Option<String>, Error> {
        Ok(None)
    }

    async fn last_download(&self, _since: Timestamp, _url: Option<&str>) -> Option<Download> {
        None
    }

    async fn download_contains(&self, _tab: TabId, _path: &str, _text: &str) -> Result<bool, Error> {
        unimplemented!("no test downloads")
    }

    fn follow_requests(&self) -> Box<dyn std::any::Any> {
        Box::new(())
    }

    async fn watch_console(&self, _tab: TabId, _enabled: bool) -> Result<(), Error> {
        Ok(())
    }

    async fn screenshot(&self, _tab: TabId, _shot: crate::driver::Shot) -> Result<String, Error> {
        self.note("screenshot");
        Ok("picture".into())
    }
}

#[async_trait(?Send)]
impl InputDriver for FakeBrowser {
    fn is_trusted(&self) -> bool {
        true
    }

    async fn pointer(&self, _tab: TabId, action: PointerAction) -> Result<(), Error> {
        if let PointerAction::Down(_) | PointerAction::EndDrag { .. } = action {
            self.note(format!("{action:?}"));
        }
        Ok(())
    }

    async fn click(&self, _frame: Frame, _at: Point, _click: &Click, _in_field: bool) -> Result<(), Error> {
        let blocked =
            self.with_held(|element| element.blocked_presses.checked_sub(1).map(|left| element.blocked_presses = left));
        let slipped = self.with_held(|element| element.slips.checked_sub(1).map(|left| element.slips = left));
        self.landing.set(blocked.map(|()| Landing::Blocked).or(slipped.map(|()| Landing::Slipped)).unwrap_or_default());
        if self.landing.get() == Landing::Reached {
            self.click_held("click");
        }
        if self.with_held(|element| element.never_acknowledges) {
            std::future::pending::<()>().await;
        }
        Ok(())
    }

    async fn press(&self, _tab: TabId, chord: &Chord) -> Result<(), Error> {
        self.note(format!("press {}", chord.key.key));
        Ok(())
    }

    async fn type_text(&self, _frame: Frame, text: TextEntry<'_>) -> Result<(), Error> {
        self.note(format!("insert \"{}\", type \"{}\"", text.inserted, text.typed));
        Ok(())
    }
}
