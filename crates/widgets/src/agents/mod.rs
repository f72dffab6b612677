//! What agents are doing in this browser, and the person's say in it.

pub mod card;
pub mod sharing;

use crate::backend::backend;
use crate::controls::{Button, icon};
use card::{Card, Failed};
use leptos::prelude::*;
use reenact_agent::card::CardView;
use reenact_agent::message::{Automatic, UndoRequest, Undone};
use reenact_api::reply::ConnectionState;
use reenact_api::request;
use reenact_model::test::TestType;
use reenact_model::text::count;
use reenact_model::time::Timestamp;

/// How long the toast for automatic work stays.
const TOAST_MS: u32 = 30_000;

/// The connection in words, with its class.
pub fn connection() -> Memo<(&'static str, &'static str, Option<String>)> {
    backend().about(|info| match (info.mqtt, info.agents.trouble.clone()) {
        (ConnectionState::Off, _) => ("status", "Off", None),
        (ConnectionState::Connecting, None) => ("status paused", "Connecting", None),
        (ConnectionState::Connecting, trouble) => ("status recording", "Not connected", trouble),
        (ConnectionState::Connected, trouble) => ("status replaying", "Connected", trouble),
    })
}

/// Nothing at all until a broker is set up. With `only_when_needed`, nothing while no agent needs the person either.
#[component]
pub fn Agents(#[prop(optional, into)] only_when_needed: Signal<bool>) -> impl IntoView {
    let backend = backend();
    let is_needed = backend.about(|info| {
        let agents = &info.agents;
        let has_news = agents.trouble.is_some() || agents.archive_due;
        !info.pending.is_empty() || !agents.failed.is_empty() || agents.test.is_some() || agents.working > 0 || has_news
    });
    let has_broker = backend.about(|info| info.mqtt != ConnectionState::Off);
    let dismissed = RwSignal::new(reenact_chrome::global::now() - f64::from(TOAST_MS));
    let latest = backend.about(|info| info.agents.latest.clone());
    let latest = Memo::new(move |_| latest.get().filter(|latest| latest.time > dismissed.get()));
    let shown = Memo::new(move |_| {
        is_needed.get() || (has_broker.get() && (!only_when_needed.get() || latest.with(Option::is_some)))
    });
    move || {
        shown.get().then(|| {
            view! {
                <section class="agents" aria-label="Agents" tabindex="-1">
                    <Bar /><Toast latest dismissed /><Cards /><Failures />
                </section>
            }
        })
    }
}

#[component]
fn Bar() -> impl IntoView {
    let (backend, connection) = (backend(), connection());
    let working = backend.about(|info| info.agents.working);
    let busy = backend.about(|info| info.agents.working > 0 || !info.pending.is_empty());
    let test = backend.about(|info| info.agents.test.clone());
    let unsent = backend
        .about(|info| Some(info.agents.unsent).filter(|unsent| *unsent > 0 && info.mqtt != ConnectionState::Connected));
    let archive_due = backend.about(|info| info.agents.archive_due);
    let running = move |test: reenact_agent::lifecycle::Start| {
        let name = if test.test_name.is_empty() {
            test.test_id.clone()
        } else {
            format!("{} ({})", test.test_name, test.test_id)
        };
        view! {
            <div class="line">
                <p>"Running the test "<strong>{name}</strong></p>
                <Button label="Abort" class="danger" act=move || backend.send(request::AbortTest) />
            </div>
        }
    };
    view! {
        <div class="line">
            <h2>"Agents"</h2>
            <span role="status" class=move || connection.get().0>{move || connection.get().1}</span>
            <p class="hint">{move || (working.get() > 0).then(|| count(working.get(), "request") + " at work")}</p>
            {move || (busy.get() && !backend.is_busy()).then(|| view! {
                <Button label="Stop" icon=icon::STOP class="primary record" act=move || backend.send(request::Stop) />
            })}
        </div>
        {move || connection.get().2.map(|trouble| view! { <p class="warning" role="alert">{trouble}</p> })}
        {move || unsent.get().map(|unsent| view! { <p
            class="hint">{count(unsent, "message")}" will be sent once it is back."</p> })}
        {move || archive_due.get().then(|| view! { <p
            class="warning">"The audit log has grown large. Archive it in the options."</p> })}
        {move || test.get().map(running)}
        <sharing::ThisTab />
    }
}

#[component]
fn Toast(latest: Memo<Option<Automatic>>, dismissed: RwSignal<Timestamp>) -> impl IntoView {
    let backend = backend();
    let toast = move |latest: Automatic| {
        let dismiss = move || _ = dismissed.try_update(|until| *until = until.max(latest.time));
        set_timeout(dismiss, std::time::Duration::from_millis(TOAST_MS.into()));
        let request = request::UndoAgent(UndoRequest { id: Some(latest.id) });
        let undo = move || backend.request(request.clone(), move |done: Undone| backend.say(done.summary, None));
        view! {
            <div class="message guarded" role="status">
                <p>
                    "An agent did this: "{latest.did}
                    {(!latest.undoable).then(|| view! { <span class="hint">" (cannot be undone)"</span> })}
                </p>
                {latest.undoable.then(|| view! { <Button label="Undo" class="link" act=undo /> })}
                <Button label="Dismiss" icon=icon::CLOSE class="bare" act=dismiss />
            </div>
        }
    };
    move || latest.get().map(toast)
}

#[component]
fn Cards() -> impl IntoView {
    let cards = backend().about(|info| info.pending.clone());
    let group = move |kind: TestType| {
        let own = Memo::new(move |_| {
            cards.with(|all| all.iter().filter(|card| card.test_type == kind).cloned().collect::<Vec<_>>())
        });
        // A card that changes is drawn anew, so that a click is never on something other than what was read.
        let key = |card: &CardView| serde_json::to_string(card).unwrap_or_default();
        view! {
            <Show when=move || own.with(|own| !own.is_empty())>
                <h3>{move || format!("{} ({})", kind.name(), own.with(Vec::len))}</h3>
                <For each=move || own.get() key children=|card| view! { <Card card /> } />
            </Show>
        }
    };
    TestType::ALL.map(group)
}

/// Below the cards, so that a failure that comes late moves none of them.
#[component]
fn Failures() -> impl IntoView {
    let failed = backend().about(|info| info.agents.failed.clone());
    view! {
        <For each=move || failed.get() key=|card| (card.id.clone(), card.session.clone(), card.message.clone())
            children=|card| view! { <Failed card /> } />
    }
}
