//! A live session as it happens: the agent's text and calls, a box to type to it, and a button to interrupt.

use super::sharing::AllShared;
use crate::backend::backend;
use crate::widgets::{Button, icon};
use leptos::prelude::*;
use reenact_model::agent::wire::Status;
use reenact_model::live::transcript::{Entry, Speaker, Transcript};
use reenact_model::message::Request;

fn entry(Entry { speaker, text, .. }: Entry) -> impl IntoView {
    let (class, who) = match speaker {
        Speaker::Agent { .. } => ("", "Agent"),
        Speaker::Client => ("", "Input"),
        Speaker::Person => ("own", "You"),
        Speaker::Call { status: None, .. } => ("call", "Running"),
        Speaker::Call { status: Some(Status::Pending), .. } => ("call", "Asks you"),
        Speaker::Call { status: Some(Status::Executed), .. } => ("call passed", "Done"),
        Speaker::Call { status: Some(Status::Failed), .. } => ("call failed", "Failed"),
        Speaker::Call { status: Some(Status::Rejected | Status::Refused), .. } => ("call failed", "Not run"),
    };
    view! { <li class=class><span class="who">{who}</span><p>{text}</p></li> }
}

#[component]
pub fn Chat() -> impl IntoView {
    let backend = backend();
    let sessions = backend.about(|info| info.agents.sessions.clone());
    let chosen = RwSignal::new(None::<String>);
    let transcript = backend.live::<Transcript>(|| Some(Request::Transcript));
    let open = Memo::new(move |_| {
        chosen.get().filter(|chosen| sessions.get().contains(chosen)).or_else(|| sessions.get().into_iter().next())
    });
    // A session that has ended stays on show until another begins.
    let entries = move || {
        let all = transcript.get().unwrap_or_default().entries;
        let shown = open.get().or_else(|| all.back().map(|last| last.session.clone()));
        all.into_iter().filter(|entry| Some(&entry.session) == shown.as_ref()).map(entry).collect_view()
    };
    let typed = RwSignal::new(String::new());
    let tell = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if let Some(session) = open.get_untracked().filter(|_| !typed.get_untracked().trim().is_empty()) {
            backend.send(Request::Tell { session, content: typed.get_untracked() });
            typed.set(String::new());
        }
    };
    let interrupt = move || open.get().into_iter().for_each(|session| backend.send(Request::Interrupt { session }));
    let option = move |id: String| {
        view! { <option value=id.clone()
        selected=open.get().as_ref() == Some(&id)>{id.clone()}</option> }
    };
    let idle = Signal::derive(move || open.with(Option::is_none));
    view! {
        <section class="form" aria-label="Agent">
            {move || (sessions.with(Vec::len) > 1).then(|| view! {
                <label class="field">
                    <span>"Session"</span>
                    <select on:change=move |event| chosen.set(Some(event_target_value(&event)))>
                        {sessions.get().into_iter().map(option).collect_view()}</select>
                </label>
            })}
            <div class="transcript" role="log" aria-label="Session" tabindex="0"><ol>{entries}</ol></div>
            {move || idle.get().then(|| view! { <p
                class="hint">"No agent has a live session. Start one with reenact live or reenact mcp."</p> })}
            <form class="toolbar" on:submit=tell>
                <label class="field">
                    <span>"Message to the agent"</span>
                    <input autocomplete="off" disabled=idle prop:value=typed
                        on:input=move |event| typed.set(event_target_value(&event)) />
                </label>
                <button type="submit" disabled=idle>"Send"</button>
                <Button label="Interrupt" icon=icon::STOP class="danger" disabled=idle act=interrupt />
            </form>
            <AllShared />
        </section>
    }
}
