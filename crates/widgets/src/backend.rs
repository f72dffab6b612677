//! The line to the background: requests, state that follows it, and the message that tells the outcome.

use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::reply::{Current, Done, Info, REVISION_KEY, State};
use reenact_api::request::{self, BackgroundRequest, Request};
use reenact_api::settings::Settings;
use reenact_chrome::storage::SESSION;
use reenact_chrome::{ChromeError, field, from_js, runtime};
use reenact_model::edit::Edit;
use reenact_model::{Code, Error};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

/// The reply to storing a value. What is stored is not what was sent if a part of it has become a secret.
#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    concealed: Vec<String>,
}

#[derive(Deserialize)]
struct Undone {
    #[serde(default)]
    problems: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub struct Toast {
    pub text: String,
    pub is_error: bool,
    /// What its Undo button sends.
    pub undo: Option<Request>,
}

#[derive(Clone, Copy)]
pub struct Backend {
    revision: Trigger,
    library_revision: Trigger,
    info: RwSignal<Option<Info>>,
    pub state: Memo<State>,
    pub toast: RwSignal<Option<Toast>>,
}

pub fn backend() -> Backend {
    expect_context()
}

pub async fn call<R: BackgroundRequest>(request: R) -> Result<R::Reply, Error> {
    exchange(&request.into()).await
}

async fn exchange<T: DeserializeOwned>(request: &Request) -> Result<T, Error> {
    read(runtime::send_message(request).await)
}

/// Takes the answer that the page's first script has asked for, if it has and that still holds.
async fn call_or_take_early<T: DeserializeOwned>(request: &Request) -> Result<T, Error> {
    let early = field(&field(&window(), "reenactAnswers"), &serde_json::to_string(request).unwrap_or_default());
    match early.dyn_into::<js_sys::Promise>() {
        Ok(answer) => read(JsFuture::from(answer).await.map_err(ChromeError::from).and_then(|reply| from_js(&reply))),
        Err(_) => exchange(request).await,
    }
}

fn read<T: DeserializeOwned>(reply: Result<Value, ChromeError>) -> Result<T, Error> {
    let unreadable = |reason: String| Error::new(Code::Browser, format!("Reenact did not answer: {reason}"));
    let mut reply = reply.map_err(|failure| unreadable(failure.0))?;
    if reply["ok"] != true {
        return Err(serde_json::from_value(reply["error"].take()).unwrap_or_else(|error| unreadable(error.to_string())));
    }
    serde_json::from_value(reply).map_err(|error| unreadable(error.to_string()))
}

/// Keeps a signal filled with the reply to a request, asking again when the request or the background changes.
/// One request is under way at a time, so a fast replay cannot pile them up.
fn follow<T>(
    revision: Trigger,
    signal: RwSignal<Option<T>>,
    request: impl Fn() -> Option<Request> + 'static,
    failed: impl Fn(Error) + Copy + 'static,
) where
    T: DeserializeOwned + PartialEq + Send + Sync + 'static,
{
    let (wanted, busy) = (Rc::new(RefCell::new(None)), Rc::new(Cell::new(false)));
    Effect::new(move || {
        revision.track();
        wanted.replace(Some(request()));
        if busy.replace(true) {
            return;
        }
        let (wanted, busy) = (wanted.clone(), busy.clone());
        spawn_local(async move {
            while let Some(request) = wanted.take() {
                let reply = match request {
                    Some(request) => match call_or_take_early::<T>(&request).await {
                        // The worker died under the request. It only reads, so the next worker can be asked.
                        Err(error) if error.code == Code::Browser => exchange(&request).await.map_err(failed).ok(),
                        reply => reply.map_err(failed).ok(),
                    },
                    None => None,
                };
                if signal.try_with_untracked(|old| *old != reply) == Some(true) {
                    signal.set(reply);
                }
            }
            busy.set(false);
        });
    });
}

impl Backend {
    pub fn connect() -> Self {
        let (revision, info) = (Trigger::new(), RwSignal::new(None::<Info>));
        SESSION.on_changed(REVISION_KEY, move || revision.notify());
        // Without a word from the background, the page would stay empty.
        let toast = RwSignal::new(None);
        let complain = move |error: Error| toast.set(Some(Toast { text: error.message, is_error: true, undo: None }));
        follow(revision, info, || Some(Request::Info), complain);
        let state = Memo::new(move |_| info.with(|info| info.as_ref().map(|info| info.state).unwrap_or_default()));
        // Each recorded step changes the library, which may be too large to read again that often.
        let library = Memo::new(move |last: Option<&String>| {
            let now = info.with(|info| info.as_ref().map(|info| info.library_revision.clone())).unwrap_or_default();
            last.filter(|_| state.get() == State::Recording).cloned().unwrap_or(now)
        });
        let library_revision = Trigger::new();
        Effect::new(move |before: Option<String>| {
            if before.is_some_and(|before| !before.is_empty()) {
                library_revision.notify();
            }
            library.get()
        });
        Self { revision, library_revision, info, state, toast }
    }

    /// The reply to a request, kept up to date. `None` until it has come.
    pub fn live<R: BackgroundRequest>(self, request: impl Fn() -> Option<R> + 'static) -> RwSignal<Option<R::Reply>>
    where
        R::Reply: PartialEq + Send + Sync,
    {
        self.following(self.revision, request)
    }

    /// The same for a reply that changes only with the library.
    pub fn of_library<R: BackgroundRequest>(
        self,
        request: impl Fn() -> Option<R> + 'static,
    ) -> RwSignal<Option<R::Reply>>
    where
        R::Reply: PartialEq + Send + Sync,
    {
        self.following(self.library_revision, request)
    }

    fn following<R: BackgroundRequest>(
        self,
        revision: Trigger,
        request: impl Fn() -> Option<R> + 'static,
    ) -> RwSignal<Option<R::Reply>>
    where
        R::Reply: PartialEq + Send + Sync,
    {
        let signal = RwSignal::new(None);
        // Or a library that cannot be read would look like an empty one.
        let failed = move |error: Error| {
            if error.code == Code::StorageFailed {
                self.complain(error.message);
            }
        };
        follow(revision, signal, move || request().map(R::into), failed);
        signal
    }

    pub fn settings(self) -> Memo<Option<Settings>> {
        let reply = self.live(|| Some(request::Settings { settings: None }));
        Memo::new(move |_| reply.with(|reply| reply.as_ref().map(|reply| reply.settings.clone())))
    }

    /// For a value that is sent whole. The memo has what was sent last until the background's own word has come, so
    /// that a second change builds on the first. The callback takes the new value, and the request that stores it.
    pub fn editable<T>(self, stored: Memo<T>) -> (Memo<T>, Callback<(T, Request)>)
    where
        T: Clone + PartialEq + Send + Sync + 'static,
    {
        let (sent, under_way) = (RwSignal::new(None::<T>), StoredValue::new(0));
        Effect::new(move || {
            stored.track();
            if under_way.get_value() == 0 {
                sent.set(None);
            }
        });
        let send = Callback::new(move |(value, request): (T, Request)| {
            self.toast.set(None);
            sent.set(Some(value));
            under_way.update_value(|count| *count += 1);
            spawn_local(async move {
                let reply = exchange::<Stored>(&request).await;
                under_way.try_update_value(|count| *count -= 1);
                match reply {
                    Ok(Stored { concealed }) if concealed.is_empty() => {}
                    Ok(Stored { concealed }) => {
                        sent.try_set(None);
                        let names = concealed.join(" and ");
                        self.say(format!("The text is kept as the secret {names}, and is not in the test."), None);
                    }
                    Err(error) => {
                        sent.try_set(None);
                        self.complain(error.message);
                    }
                }
            });
        });
        (Memo::new(move |_| sent.get().unwrap_or_else(|| stored.get())), send)
    }

    pub fn change_settings(self, changes: Value) {
        self.send(Request::Settings { settings: changes.as_object().cloned() });
    }

    /// Something about the current test, which wakes its readers only when it changes.
    pub fn current<T>(self, read: impl Fn(&Current) -> T + Send + Sync + 'static) -> Memo<Option<T>>
    where
        T: PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.info.with(|info| info.as_ref()?.current.as_ref().map(&read)))
    }

    /// Anything in the reply to `info`, which wakes its readers only when it changes.
    pub fn about<T>(self, read: impl Fn(&Info) -> T + Send + Sync + 'static) -> Memo<T>
    where
        T: PartialEq + Send + Sync + 'static,
    {
        Memo::new(move |_| self.info.with(|info| read(info.as_ref().unwrap_or(&Info::default()))))
    }

    pub fn is_ready(self) -> bool {
        self.info.with(Option::is_some)
    }

    pub fn notice(self) -> Option<Error> {
        self.info.with(|info| info.as_ref()?.notice.clone())
    }

    pub fn is_busy(self) -> bool {
        self.state.get() != State::Idle
    }

    pub fn say(self, text: impl Into<String>, undo: Option<Request>) {
        self.toast.set(Some(Toast { text: text.into(), is_error: false, undo }));
    }

    pub fn complain(self, text: impl Into<String>) {
        self.toast.set(Some(Toast { text: text.into(), is_error: true, undo: None }));
    }

    /// Says what was done, and lists what went wrong on the way.
    pub fn report(self, summary: String, problems: &[String]) {
        match problems {
            [] => self.say(summary, None),
            _ => self.complain(format!("{summary}\n{}", problems.join("\n"))),
        }
    }

    /// Sends a request and hands its reply on, or shows why it failed.
    pub fn request<R: BackgroundRequest>(self, request: R, then: impl FnOnce(R::Reply) + 'static) {
        self.start(request.into(), then);
    }

    /// The same where the reply does not matter.
    pub fn send(self, request: impl Into<Request>) {
        self.start(request.into(), |Done {}| {});
    }

    /// Sends what a toast's Undo stands for, and says what could not be undone.
    pub fn undo(self, request: Request) {
        self.start(request, move |Undone { problems }| {
            if !problems.is_empty() {
                self.complain(problems.join("\n"));
            }
        });
    }

    fn start<T: DeserializeOwned>(self, request: Request, then: impl FnOnce(T) + 'static) {
        self.toast.set(None);
        spawn_local(async move {
            match exchange(&request).await {
                Ok(reply) => then(reply),
                Err(error) => self.complain(error.message),
            }
        });
    }

    /// Puts a text on the clipboard once it has come, and says that `what` was copied.
    pub fn copy(self, what: &'static str, text: impl Future<Output = Result<String, Error>> + 'static) {
        spawn_local(async move {
            let copied = match text.await {
                Ok(text) => JsFuture::from(window().navigator().clipboard().write_text(&text))
                    .await
                    .map_err(|thrown| ChromeError::from(thrown).0),
                Err(error) => Err(error.message),
            };
            match copied {
                Ok(_) => self.say(format!("Copied {what}."), None),
                Err(reason) => self.complain(format!("Could not copy: {reason}")),
            }
        });
    }

    pub fn edit(self, edit: Edit) {
        self.send(Request::Edit { edit, within: None });
    }
}
