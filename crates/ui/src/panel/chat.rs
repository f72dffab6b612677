//! A live session as it happens: the agent's text and calls, a box to type to it, and a button to interrupt.

use leptos::prelude::*;
use reenact_agent::live::transcript::{Entry, Speaker};
use reenact_agent::wire::Status;
use reenact_api::request;
use reenact_widgets::agents::sharing::AllShared;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::Button;
use std::collections::BTreeSet;

fn entry(Entry { speaker, text, reason, is_queued, .. }: Entry) -> impl IntoView {
    let (class, who) = match speaker {
        Speaker::Agent { .. } => ("", "Agent"),
        Speaker::Client => ("", "Input"),
        Speaker::Person => ("own", "You"),
        Speaker::Call { status: None, .. } if is_queued => ("call", "Queued"),
        Speaker::Call { status: None, .. } => ("call", "Running"),
        Speaker::Call { status: Some(Status::Pending), .. } => ("call", "Asks you"),
        Speaker::Call { status: Some(Status::Executed), .. } => ("call passed", "Done"),
        Speaker::Call { status: Some(Status::Failed), .. } => ("call failed", "Failed"),
        Speaker::Call { status: Some(Status::Rejected), .. } => ("call failed", "Declined"),
        Speaker::Call { status: Some(Status::Refused), .. } => ("call failed", "Refused"),
    };
    let reason = reason.map(|reason| view! { <span class="reason">{reason}</span> });
    view! { <li class=class><span class="who">{who}</span><p>{text}{reason}</p></li> }
}

#[component]
pub fn Chat() -> impl IntoView {
    let backend = backend();
    let sessions = backend.about(|info| info.agents.sessions.clone());
    let transcript = backend.live(|| Some(request::Transcript));
    let (chosen, typed) = (RwSignal::new(None::<String>), RwSignal::new(String::new()));
    let open = Memo::new(move |_| chosen.get().filter(|chosen| sessions.get().contains(chosen)));
    // Only the person moves from one agent to another, or a message would reach an agent that it was not written for.
    // A session that has ended stays on show until another begins, and for as long as a message to it is in the box.
    Effect::new(move |known: Option<Vec<String>>| {
        let (known, now) = (known.unwrap_or_default(), sessions.get());
        let is_free = open.get_untracked().is_none() && typed.with_untracked(String::is_empty);
        if let Some(begun) = now.iter().find(|id| is_free && !known.contains(id)) {
            chosen.set(Some(begun.clone()));
        }
        now
    });
    let entries = move || {
        let all = transcript.get().unwrap_or_default().entries;
        let shown = chosen.get().or_else(|| all.back().map(|last| last.session.clone()));
        all.into_iter().filter(|entry| Some(&entry.session) == shown.as_ref()).map(entry).collect_view()
    };
    let tell = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if let Some(session) = open.get_untracked().filter(|_| !typed.get_untracked().trim().is_empty()) {
            backend.send(request::Tell { session, content: typed.get_untracked() });
            typed.set(String::new());
        }
    };
    let interrupt = move || open.get().into_iter().for_each(|session| backend.send(request::Interrupt { session }));
    // In an order that does not depend on who spoke last, so that the list holds still while it is open.
    let choices = Memo::new(move |_| sessions.get().into_iter().chain(chosen.get()).collect::<BTreeSet<_>>());
    let option = move |id: String| {
        let own = StoredValue::new(id.clone());
        let is_chosen = move || chosen.get() == Some(own.get_value());
        let has_ended = move || !sessions.get().contains(&own.get_value());
        view! { <option value=id.clone() prop:selected=is_chosen>{id.clone()}{move || has_ended().then_some(" (ended)")}</option> }
    };
    let has_choice = Memo::new(move |_| choices.with(BTreeSet::len) > 1);
    let idle = Signal::derive(move || open.with(Option::is_none));
    let hint = move || match sessions.with(Vec::is_empty) {
        true => "No agent has a live session. Start one with reenact live or reenact mcp.",
        false => "This session has ended. Choose another to write to its agent.",
    };
    view! {
        <section class="form chat" aria-label="Agent">
            {move || has_choice.get().then(|| view! {
                <label class="field">
                    <span>"Session"</span>
                    <select on:change=move |event| chosen.set(Some(event_target_value(&event)))>
                        <For each=move || choices.get() key=Clone::clone children=option />
                    </select>
                </label>
            })}
            <AllShared />
            <div class="transcript" role="log" aria-label="Session" tabindex="0"><ol>{entries}</ol></div>
            {move || idle.get().then(|| view! { <p class="hint">{hint}</p> })}
            <form class="toolbar" on:submit=tell>
                <label class="field">
                    <span>"Message to the agent"</span>
                    <input autocomplete="off" disabled=move || idle.get() && typed.with(String::is_empty) prop:value=typed
                        on:input=move |event| typed.set(event_target_value(&event)) />
                </label>
                <button type="submit" disabled=idle>"Send"</button>
                <Button label="Interrupt" class="danger" disabled=idle act=interrupt />
            </form>
        </section>
    }
}
