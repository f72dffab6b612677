//! Record, Pause, Resume, Stop and Replay: the buttons that fit the state.

use crate::backend::{Backend, backend};
use crate::controls::{Button, Switch, icon};
use crate::replay::launcher;
use leptos::prelude::*;
use reenact_api::reply::State;
use reenact_api::request::Request;
use reenact_model::run::{Control, RunOptions, Status};

pub fn record(backend: Backend, traffic: bool) {
    backend.send(Request::Record { tab_id: None, locators: None, at: None, traffic });
}

/// In the side panel's bar, only the button that the work calls for has its label: Replay, once there is a test.
#[component]
pub fn Transport(#[prop(optional)] in_bar: bool) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let send = move |request: Request| move || backend.send(request.clone());
    let control = move |command| send(Request::Control { command });
    let steps = backend.current(|current| current.steps);
    let nothing_to_play = Memo::new(move |_| steps.get().unwrap_or(0) == 0);
    let held = backend.current(|current| current.run.as_ref().is_some_and(|run| run.status == Status::Held));
    let (traffic, lesser) = (RwSignal::new(false), if in_bar { "bare" } else { "" });
    let record_button = move |class| {
        view! { <Button label="Record" icon=icon::RECORD class act=move || record(backend, traffic.get()) /> }
    };
    let replay_button = move |class| {
        view! {
            <Button label="Replay" icon=icon::PLAY class disabled=nothing_to_play
                act=move || launcher.launch(RunOptions::default(), false) />
        }
    };
    let buttons = move || match backend.state.get() {
        State::Idle if !in_bar => (record_button("primary record"), replay_button("")).into_any(),
        State::Idle if nothing_to_play.get() => record_button("primary record").into_any(),
        State::Idle => (replay_button("primary"), record_button("bare record")).into_any(),
        state @ (State::Recording | State::Paused) => view! {
            <Button label="Stop" icon=icon::STOP class="primary" act=send(Request::Stop) />
            {if state == State::Paused {
                view! { <Button label="Resume" icon=icon::RECORD class=lesser act=send(Request::Resume) /> }
            } else {
                view! { <Button label="Pause" icon=icon::PAUSE class=lesser act=send(Request::Pause) /> }
            }}
        }
        .into_any(),
        // The same three buttons throughout, so that the focus stays on the one that is being used.
        State::Replaying => view! {
            <Button label="Stop" icon=icon::STOP class="primary" act=send(Request::Stop) />
            <Button label="Next step" icon=icon::STEP class=lesser act=control(Control::Step) />
            {move || if held.get() == Some(true) {
                view! { <Button label="Continue" icon=icon::PLAY class=lesser act=control(Control::Continue) /> }
            } else {
                view! { <Button label="Pause" icon=icon::PAUSE class=lesser act=control(Control::Hold) /> }
            }}
        }
        .into_any(),
    };
    let capture = move || {
        view! {
            <Switch label="Also capture HTTP requests, for a load test" on=traffic commit=move |on| traffic.set(on) />
        }
    };
    view! { <div class="transport">{buttons}{move || (!in_bar && !backend.is_busy()).then(capture)}</div> }
}
