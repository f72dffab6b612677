//! Tells the recorder, the player and the agents of tabs and navigations.

use crate::driver::{arrivals, registry};
use crate::recording::traffic;
use crate::state::{StateGuard, lock_state};
use crate::{agent, recording};
use futures::future::join_all;
use reenact_chrome::global::sleep;
use reenact_chrome::tabs;
use reenact_chrome::web_navigation::{self, Navigation};
use reenact_model::Code;
use reenact_model::id::{FrameId, TabId, WindowId};
use reenact_model::time::Timestamp;
use reenact_protocol::page::Frame;
use reenact_recorder::Transition;
use std::cell::RefCell;
use std::collections::HashMap;

/// How long a new page has to say hello before it is looked after unasked.
const HELLO_MS: u32 = 150;

thread_local! {
    /// The address that each tab last set out for, before any redirect.
    static ASKED: RefCell<HashMap<TabId, String>> = RefCell::default();
}

/// Handles an event under the state lock, if the tab is being recorded by then.
fn if_recorded(tab: TabId, handle: impl AsyncFnOnce(StateGuard) + 'static) {
    let locking = recording::lock_in_order();
    wasm_bindgen_futures::spawn_local(async move {
        let app = locking.await;
        if app.recorder.as_ref().is_some_and(|recorder| recorder.covers(tab)) {
            handle(app).await;
        }
    });
}

/// A tab that a page opened comes with the time of that.
async fn add_tab(mut app: StateGuard, tab: TabId, opened_at: Option<Timestamp>) {
    app.record(|recorder, context| {
        context.now = opened_at.unwrap_or(context.now);
        recorder.tab_opened(context, tab, opened_at.is_none());
        Ok(())
    })
    .await;
    traffic::follow(&mut app).await;
}

/// An empty tab has no opener. It joins the recording if it is in the window of a recorded tab.
fn opened_by_person(tab: TabId, window: WindowId) {
    let locking = recording::lock_in_order();
    wasm_bindgen_futures::spawn_local(async move {
        let app = locking.await;
        let recorded =
            app.recorder.iter().filter(|recorder| !recorder.is_paused()).flat_map(|recorder| recorder.open_tabs());
        if join_all(recorded.map(tabs::get)).await.iter().flatten().any(|other| other.window_id == window) {
            add_tab(app, tab, None).await;
        }
    });
}

fn transition(event: &Navigation) -> Transition {
    let has = |qualifier: &str| event.transition_qualifiers.iter().any(|found| found == qualifier);
    let asked = ASKED.with_borrow_mut(|asked| asked.remove(&event.tab_id)).filter(|_| has("server_redirect"));
    match event.transition_type.as_str() {
        _ if has("forward_back") => Transition::Traversal,
        "reload" => Transition::Reload,
        _ if has("client_redirect") => Transition::Followed,
        "link" | "form_submit" if !has("from_address_bar") => Transition::Followed,
        _ => Transition::Typed(asked.unwrap_or_else(|| event.url.clone())),
    }
}

fn navigated(event: Navigation, how: impl FnOnce(Transition) -> Transition, new_document: bool) {
    if event.frame_id != FrameId::TOP {
        return;
    }
    if arrivals::note(&event, new_document) {
        agent::undo::page_left(event.tab_id, event.time_stamp);
    }
    let (tab, how) = (event.tab_id, how(transition(&event)));
    if new_document {
        agent::tabs::navigated(tab, event.url.clone(), matches!(how, Transition::Typed(_)), event.time_stamp);
    }
    if_recorded(tab, async move |mut app| {
        app.record(|recorder, context| {
            context.now = event.time_stamp;
            recorder.navigated(context, tab, &event.url, &how)
        })
        .await;
        if new_document {
            traffic::follow(&mut app).await;
        }
        drop(app);
        if new_document && reenact_model::address::check_page(&event.url).is_ok() {
            sleep(HELLO_MS).await;
            look_after(tab);
        }
    });
}

/// A page that comes back from the cache runs no stub, and one that is off limits runs nothing.
fn look_after(tab: TabId) {
    if_recorded(tab, async move |app| {
        let ranking =
            app.recorder.as_ref().filter(|recorder| recorder.observes(tab)).map(|recorder| recorder.ranking.clone());
        drop(app);
        if let Some(ranking) = ranking
            && let Err(error) = recording::observe(Frame::top(tab), &ranking).await
            && error.code == Code::PageOffLimits
        {
            lock_state().await.record(|recorder, context| recorder.missed(context, tab, error.message)).await;
        }
    });
}

pub fn listen() {
    web_navigation::on_before_navigate(|event| {
        if event.frame_id == FrameId::TOP {
            let Navigation { tab_id: tab, time_stamp, url, .. } = event;
            ASKED.with_borrow_mut(|asked| asked.insert(tab, url));
            if_recorded(tab, async move |mut app| {
                _ = app.recorder.as_mut().map(|recorder| recorder.set_out(tab, time_stamp))
            });
        }
    });
    web_navigation::on_committed(|event| navigated(event, |how| how, true));
    web_navigation::on_fragment(|event| {
        navigated(
            event,
            |how| if matches!(how, Transition::Traversal | Transition::Typed(_)) { how } else { Transition::Routed },
            false,
        );
    });
    web_navigation::on_history_state(|event| {
        navigated(event, |how| if how == Transition::Traversal { how } else { Transition::Routed }, false);
    });
    web_navigation::on_created_target(|target| {
        registry().tab_opened(target.source_tab_id, target.tab_id);
        agent::tabs::opened(target.source_tab_id, target.tab_id, target.time_stamp);
        if_recorded(target.source_tab_id, async move |app| add_tab(app, target.tab_id, Some(target.time_stamp)).await);
    });
    tabs::on_created(|tab| {
        if [&tab.pending_url, &tab.url].iter().any(|url| url.contains("://newtab") || url.contains("://new-tab-page")) {
            opened_by_person(tab.id, tab.window_id);
        }
    });
    tabs::on_removed(|tab| {
        ASKED.with_borrow_mut(|asked| asked.remove(&tab));
        arrivals::forget(tab);
        agent::undo::page_left(tab, Timestamp::NEVER);
        registry().tab_closed(tab);
        agent::tabs::closed(tab);
        if_recorded(tab, async move |mut app| app.record(|recorder, context| recorder.tab_closed(context, tab)).await);
    });
}
