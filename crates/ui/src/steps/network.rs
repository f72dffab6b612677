//! The fields of a `request` and of a `mock`.

use super::binding::{hinted, lines, text};
use super::editor::Draft;
use leptos::prelude::*;
use reenact_model::json::as_text;
use reenact_model::step::{Exchange, Scalar};
use reenact_model::{Action, Step};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{filled, pairs_as_text, read_pairs};

fn exchange_of(step: &mut Step) -> Option<&mut Exchange> {
    match &mut step.action {
        Action::Request(request) => Some(&mut request.exchange),
        Action::Mock(exchange) => Some(exchange),
        _ => None,
    }
}

pub fn fields(draft: Draft, is_mock: bool) -> Vec<AnyView> {
    let backend = backend();
    // What cannot be read is said, and the step stays as it was.
    let bind = move |read: fn(&mut Step) -> Option<String>,
                     write: fn(&mut Step, String) -> Option<Result<(), String>>| {
        let commit = move |text: String| {
            let Some(mut step) = draft.step.get_untracked() else { return };
            match write(&mut step, text) {
                Some(Ok(())) => draft.commit.run(step),
                Some(Err(reason)) => backend.complain(reason),
                None => {}
            }
        };
        (move || read(&mut draft.step.get()?), commit)
    };
    let method = bind(
        |step| exchange_of(step)?.method.clone(),
        |step, text| {
            exchange_of(step)?.method = filled(text.to_uppercase());
            Some(Ok(()))
        },
    );
    let headers = bind(
        |step| Some(pairs_as_text(&exchange_of(step)?.headers)),
        |step, text| {
            let exchange = exchange_of(step)?;
            Some(read_pairs(&text, Scalar::Text).map(|headers| exchange.headers = headers))
        },
    );
    let body = bind(
        |step| exchange_of(step)?.body.as_ref().map(as_text),
        |step, text| {
            exchange_of(step)?.body = (!text.is_empty()).then(|| text.into());
            Some(Ok(()))
        },
    );
    let status = bind(
        |step| Some(exchange_of(step)?.status?.to_string()),
        |step, text| {
            let (exchange, status) = (exchange_of(step)?, filled(text).map(|text| text.parse()).transpose());
            Some(
                status
                    .map(|status| exchange.status = status)
                    .map_err(|_| "Write the status as a number, such as 204.".into()),
            )
        },
    );
    let stored = bind(
        |step| if let Action::Request(request) = &step.action { Some(pairs_as_text(&request.store)) } else { None },
        |step, text| {
            let Action::Request(request) = &mut step.action else { return None };
            Some(read_pairs(&text, |pointer| pointer).map(|store| request.store = store))
        },
    );
    let address = (move || draft.step.get()?.path, move |address| draft.change(|step| step.path = Some(address)));
    let mut fields = vec![
        hinted("Method", if is_mock { "any" } else { "GET" }, method),
        text(if is_mock { "Address, with * for any text" } else { "Address" }, address),
        lines("Headers", if is_mock { "Name: value" } else { "X-CSRFToken: {{$cookie:csrftoken}}" }, headers),
        lines("Body", "JSON, a form such as a=1&b=2, or text", body),
        hinted("Status", if is_mock { "200" } else { "any 2xx" }, status),
    ];
    fields.extend((!is_mock).then(|| lines("Store from the answer", "ORDER_ID: /order/id", stored)));
    fields
}
