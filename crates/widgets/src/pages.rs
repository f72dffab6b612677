//! Starting one of the extension's pages, and the ways from one to another.

use crate::backend::{Backend, backend, call};
use crate::controls::{Button, focus, icon, moved};
use crate::replay::Launcher;
use crate::steps::SoughtStep;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::reply::State;
use reenact_api::request;
use reenact_chrome::global::sleep;
use reenact_chrome::{ChromeError, runtime, tabs, windows};

/// How often a page that is in view has the linked folder read.
const SYNC_MS: u32 = 1500;

pub fn mount(page: impl FnOnce() -> AnyView + 'static) {
    reenact_chrome::global::report_panics();
    leptos::mount::mount_to_body(move || {
        let backend = Backend::connect();
        provide_context(backend);
        provide_context(Launcher::new());
        provide_context(SoughtStep(RwSignal::new(None)));
        focus::keep();
        moved::guard();
        let is_picking = backend.about(|info| info.is_picking);
        window_event_listener(ev::keydown, move |event| {
            if event.key() == "Escape" && is_picking.get_untracked() {
                event.stop_immediate_propagation();
                backend.send(request::CancelPick);
            }
        });
        page()
    });
}

/// Has changes on disk show up. Chrome tells a service worker of none.
pub fn follow_folder() {
    let is_linked = backend().about(|info| info.folder.is_some());
    spawn_local(async move {
        loop {
            let began = reenact_chrome::global::now();
            if is_linked.get_untracked() && !document().hidden() {
                // What goes wrong with the folder is in the reply to `info`.
                _ = call(request::SyncFolder).await;
            }
            // A large folder takes a while to search, and is searched less often.
            sleep(SYNC_MS.max(5 * (reenact_chrome::global::now() - began) as u32)).await;
        }
    });
}

/// Works only during a click.
pub fn open_panel(backend: Backend, then: impl FnOnce() + 'static) {
    let opened = reenact_chrome::side_panel::open();
    spawn_local(async move {
        match opened.await {
            Ok(()) => then(),
            Err(failure) => backend.complain(format!("The side panel did not open: {failure}")),
        }
    });
}

/// Brings the one that is open to the front, if there is one.
pub fn open_workbench(backend: Backend) {
    let address = format!("{}/workbench.html", runtime::origin());
    let opening = async move {
        let Some(open) = tabs::all().await?.into_iter().find(|tab| tab.url == address) else {
            return tabs::create(&address).await.map(drop);
        };
        tabs::activate(open.id).await?;
        windows::focus(open.window_id).await
    };
    spawn_local(async move {
        if let Err(ChromeError(reason)) = opening.await {
            backend.complain(format!("The workbench did not open: {reason}"));
        }
    });
}

pub fn open_options() {
    drop(runtime::open_options_page());
}

#[component]
pub fn StateBadge() -> impl IntoView {
    let state = backend().state;
    let status = move || match state.get() {
        State::Idle => ("status ready", "Ready"),
        State::Recording => ("status recording", "Recording"),
        State::Paused => ("status paused", "Paused"),
        State::Replaying => ("status replaying", "Replaying"),
    };
    view! { <span role="status" class=move || status().0>{move || status().1}</span> }
}

#[component]
pub fn Masthead(title: &'static str, children: Children) -> impl IntoView {
    view! {
        <header class="masthead">
            <img src="icons/idle-48.png" alt="" width="22" height="22" />
            <h1>{title}</h1>
            <StateBadge />
            <span class="spacer" />
            {children()}
            <Button label="Options" icon=icon::SLIDERS class="bare" act=open_options />
        </header>
    }
}

#[component]
pub fn Welcome() -> impl IntoView {
    view! {
        <section class="empty">
            <h2>"Turn what you do into a test"</h2>
            <ol>
                <li>"Open your app in this tab and click "<strong>"Record"</strong>"."</li>
                <li>"Use the app as you always do."</li>
                <li>"Click "<strong>"Stop"</strong>", then replay the test or take the script."</li>
            </ol>
        </section>
    }
}
