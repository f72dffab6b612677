//! Sharing the tab in front, and taking back what is shared.

use crate::backend::backend;
use crate::controls::{Button, Switch};
use leptos::prelude::*;
use reenact_agent::message::{Shared, SharedTab};
use reenact_agent::policy::EVERY_ORIGIN;
use reenact_api::request::{self, Request};
use reenact_model::address;
use reenact_model::text::shorten;

fn shared() -> RwSignal<Option<Shared>> {
    thread_local! {
        /// Chrome's listeners are added once, and stay for as long as the page.
        static MOVED: ArcTrigger = {
            let moved = ArcTrigger::new();
            let (on_shown, on_removed) = (moved.clone(), moved.clone());
            reenact_chrome::tabs::on_shown(move || on_shown.notify());
            reenact_chrome::tabs::on_removed(move |_| on_removed.notify());
            moved
        };
    }
    backend().live(|| {
        MOVED.with(Track::track);
        Some(request::Sharing)
    })
}

#[component]
pub fn ThisTab() -> impl IntoView {
    let (backend, shared) = (backend(), shared());
    let front = Memo::new(move |_| shared.get()?.front);
    let control = move |SharedTab { tab, shared, by_site, owned }: SharedTab| {
        let (site, tab_id) = (address::origin(&tab.url).unwrap_or_default(), Some(tab.id));
        match (owned, by_site) {
            (true, _) => view! {
                <div class="line">
                    <p class="hint">"This tab is an agent's own: it can read and close it."</p>
                    <Button label="Take it over" act=move || backend.send(request::Share { tab_id, shared: false }) />
                </div>
            }
            .into_any(),
            (_, true) => view! { <p class="hint">{format!("Agents can read every tab on {site}.")}</p> }.into_any(),
            _ => view! {
                <Switch label=format!("Share this tab: agents can read it, screenshots included, while it is on {site}")
                    on=shared commit=move |shared: bool| backend.send(request::Share { tab_id, shared }) />
            }
            .into_any(),
        }
    };
    move || front.get().map(control)
}

#[component]
pub fn AllShared() -> impl IntoView {
    let (backend, shared) = (backend(), shared());
    // A row has no button where that would leave it shared.
    let row = move |name: String, stop: Option<Request>| {
        view! {
            <li class="line">
                <p>{name}</p>
                {stop.map(|stop| view! { <Button label="Stop sharing" class="link" act=move || backend.send(stop.clone()) /> })}
            </li>
        }
    };
    let rows = move || {
        let Shared { tabs, sites, allowed_origins, .. } = shared.get().unwrap_or_default();
        let tab = |SharedTab { tab, shared, by_site, owned }: SharedTab| {
            let how = match (owned, by_site, shared) {
                (true, ..) => "an agent's tab",
                (_, true, _) => "your tab, on a shared site",
                (_, _, true) => "your tab",
                _ => "your tab, once it is back on the site that you shared",
            };
            let stop = (!by_site).then_some(Request::Share { tab_id: Some(tab.id), shared: false });
            row(format!("{} ({how})", shorten(&tab.title, 50)), stop)
        };
        let site = |origin: String| row(format!("{origin} (for this session)"), Some(Request::Revoke { origin }));
        let allowed = |origin: String| {
            let name = if origin == EVERY_ORIGIN { "Every site" } else { &origin };
            row(format!("{name} (always, as set in the options)"), None)
        };
        let all_sites = sites.into_iter().map(site).chain(allowed_origins.into_iter().map(allowed));
        let rows: Vec<_> = all_sites.chain(tabs.into_iter().map(tab)).collect();
        if rows.is_empty() {
            view! { <p class="hint">"No tab is shared."</p> }.into_any()
        } else {
            view! { <ul>{rows}</ul> }.into_any()
        }
    };
    view! { <details class="shared"><summary>"Shared now"</summary>{rows}</details> }
}
