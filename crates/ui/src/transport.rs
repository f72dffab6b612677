//! Record, Pause, Resume, Stop and Replay: the buttons that fit the state.

use crate::backend::backend;
use crate::replay::launcher;
use crate::widgets::{Button, Switch, icon};
use leptos::prelude::*;
use reenact_api::reply::State;
use reenact_api::request::Request;
use reenact_model::run::{Control, RunOptions, Status};

#[component]
pub fn Transport(#[prop(optional)] stepwise: bool) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let send = move |request: Request| move || backend.send(request.clone());
    let control = move |command| send(Request::Control { command });
    let steps = backend.current(|current| current.steps);
    let nothing_to_play = Signal::derive(move || steps.get().unwrap_or(0) == 0);
    let held = backend.current(|current| current.run.as_ref().is_some_and(|run| run.status == Status::Held));
    let traffic = RwSignal::new(false);
    let buttons = move || {
        match backend.state.get() {
            State::Idle => view! {
                <Button label="Record" icon=icon::RECORD class="primary record"
                    act=move || backend.send(Request::Record { tab_id: None, locators: None, at: None, traffic: traffic.get() }) />
                <Button label="Replay" icon=icon::PLAY disabled=nothing_to_play
                    act=move || launcher.launch(RunOptions::default(), false) />
                {stepwise.then(|| view! {
                    <Button label="Step by step" icon=icon::STEP disabled=nothing_to_play
                        act=move || launcher.launch(RunOptions { stepwise: true, ..RunOptions::default() }, false) />
                })}
            }
            .into_any(),
            state @ (State::Recording | State::Paused) => view! {
                <Button label="Stop" icon=icon::STOP class="primary" act=send(Request::Stop) />
                {if state == State::Paused {
                    view! { <Button label="Resume" icon=icon::RECORD act=send(Request::Resume) /> }
                } else {
                    view! { <Button label="Pause" icon=icon::PAUSE act=send(Request::Pause) /> }
                }}
            }
            .into_any(),
            // The same three buttons throughout, so that the focus stays on the one that is being used.
            State::Replaying => view! {
                <Button label="Stop" icon=icon::STOP class="primary" act=send(Request::Stop) />
                <Button label="Next step" icon=icon::STEP act=control(Control::Step) />
                {move || if held.get() == Some(true) {
                    view! { <Button label="Continue" icon=icon::PLAY act=control(Control::Continue) /> }
                } else {
                    view! { <Button label="Pause" icon=icon::PAUSE act=control(Control::Hold) /> }
                }}
            }
            .into_any(),
        }
    };
    let capture = move || {
        view! {
            <Switch label="Also capture HTTP requests, for a load test" on=traffic commit=move |on| traffic.set(on) />
        }
    };
    view! { <div class="transport">{buttons}{move || (!backend.is_busy()).then(capture)}</div> }
}
