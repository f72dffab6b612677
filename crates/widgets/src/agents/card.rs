//! One request that waits for the person.

use crate::backend::{backend, call};
use crate::controls::{Button, Field, Switch, icon, secret_hint, sentence};
use crate::metadata::MetadataForm;
use crate::pages::open_panel;
use leptos::prelude::*;
use reenact_agent::card::{Answer, CardLine, CardView, FailedCard, Verdict};
use reenact_agent::message::CardQuery;
use reenact_api::reply::WholeCard;
use reenact_api::request;
use reenact_model::classification::Classification;
use reenact_model::step::Scalar;
use reenact_model::text::{count, shorten};
use serde_json::json;

/// A longer explanation shows only this much until it is opened.
const UNFOLDED_CHARACTERS: usize = 160;

/// The form for a card's steps, in a page that has the step editor. It writes into the answer and the origins.
#[derive(Clone, Copy)]
pub struct CardEditor(pub fn(WholeCard, RwSignal<Answer>, RwSignal<Vec<String>>) -> AnyView);

pub fn card_line(line: CardLine) -> impl IntoView {
    view! { {sentence(line.sentence)}{line.unseen.then(|| view! { <span class="hint">" (not on the page yet)"</span> })} }
}

#[component]
pub fn Metadata(proposed: Classification, answer: RwSignal<Answer>) -> impl IntoView {
    let changed = move |edited: Classification| {
        let mut fields = json!(edited).as_object().cloned().unwrap_or_default();
        fields.retain(|name, value| name != "reasons" && (name != "title" || !value.is_null()));
        answer.update(|answer| answer.metadata = Some(fields));
    };
    view! { <MetadataForm proposed changed /> }
}

fn explanation(explain: String) -> AnyView {
    if explain.chars().count() <= UNFOLDED_CHARACTERS {
        return view! { <p class="hint">"The agent says: "<q>{explain}</q></p> }.into_any();
    }
    let start = shorten(&explain, UNFOLDED_CHARACTERS);
    view! {
        <details class="hint explanation">
            <summary>"The agent says: "<q>{start}</q></summary>
            <blockquote tabindex="0">{explain}</blockquote>
        </details>
    }
    .into_any()
}

fn place(card: &CardView, origins: &[String]) -> impl IntoView + use<> {
    let tab = match &card.tab {
        Some(tab) if card.owned => Some(
            view! { "In its own tab "<strong>{shorten(&tab.title, 60)}</strong>", which it can then read, on " }
                .into_any(),
        ),
        Some(tab) => Some(view! { "In the tab "<strong>{shorten(&tab.title, 60)}</strong>", on " }.into_any()),
        None if origins.is_empty() => None,
        None if card.plays => Some("In a tab of its own, which it can then read, on ".into_any()),
        None => Some("Of ".into_any()),
    };
    let origins = origins.join(", ");
    tab.map(|tab| view! { <p>{tab}<strong>{origins}</strong></p> })
}

#[component]
pub fn Card(card: CardView) -> impl IntoView {
    let backend = backend();
    let answer = RwSignal::new(Answer {
        grant_site: card.grant_site,
        ..Answer::new(&card.id, card.session.clone(), Verdict::Accept)
    });
    // An edit can change where the steps go.
    let (origins, proposed_origins) = (RwSignal::new(card.origins.clone()), StoredValue::new(card.origins.clone()));
    let (lines, editing) = (RwSignal::new(card.lines.clone()), RwSignal::new(None::<WholeCard>));
    let decide = move |decision| move || backend.send(request::Decide(Answer { decision, ..answer.get() }));
    let save = move || {
        let request = request::Decide(Answer { decision: Verdict::Save, ..answer.get() });
        backend.request(request, move |_| backend.say("Saved in the library.", None));
    };
    let fetch = move |then: fn(WholeCard, RwSignal<Vec<CardLine>>, RwSignal<Option<WholeCard>>)| {
        let Answer { id, session, .. } = answer.get();
        backend
            .request(request::Card(CardQuery { id, session, steps: None }), move |whole| then(whole, lines, editing));
    };
    let editor = use_context::<CardEditor>();
    let edit_label = if editor.is_some() { "Edit & Run" } else { "Edit in the side panel" };
    let edit = move || match editor {
        Some(_) => fetch(|whole, _, editing| _ = editing.try_set(Some(whole))),
        None => open_panel(backend, || _ = window().close()),
    };
    let cancel_edit = move || {
        editing.set(None);
        origins.set(proposed_origins.get_value());
        answer.update(|answer| (answer.steps, answer.metadata) = (None, None));
    };
    let line = move |(at, line): (usize, CardLine)| {
        let point = move || {
            let Answer { id, session, .. } = answer.get_untracked();
            // Most steps of a plan have nothing to point at yet, and the card says so.
            leptos::task::spawn_local(async move { _ = call(request::PointOut { id, session, at }).await });
        };
        view! {
            <li class="sentence" tabindex="0" on:mouseenter=move |_| point() on:focus=move |_| point()>
                {card_line(line)}
            </li>
        }
    };
    let variable = move |(name, secret): (String, bool)| {
        let label = if secret { format!("{name} (a secret, typed on this site only)") } else { name.clone() };
        let commit =
            move |text: String| answer.update(|answer| _ = answer.variables.insert(name.clone(), Scalar::Text(text)));
        view! { <Field label kind=if secret { "password" } else { "text" } value=String::new() commit /> }
    };
    let kept_secret = move |name: String| {
        let label = format!("{name} (a secret, typed on this site only)");
        let commit = move |text: String| {
            answer.update(|answer| match text.is_empty() {
                true => _ = answer.variables.remove(&name),
                false => _ = answer.variables.insert(name.clone(), Scalar::Text(text)),
            });
        };
        view! { <Field label kind="password" hint=secret_hint(true) value=String::new() commit /> }
    };
    let (length, plays, kind) = (card.length, card.plays, card.test_type.name());
    let is_second = card.confirmations > 0;
    let classifies = card.classification.is_some();
    let current = backend.current(|current| current.details.title.clone());
    let classification = card.classification.clone().map(|proposed| {
        view! {
            <p>"For the test "<strong>{move || current.get().unwrap_or("that you open next".into())}</strong></p>
            <Metadata proposed=Classification { reasons: Vec::new(), ..proposed } answer />
        }
    });
    let buttons = move || {
        match (is_second, editing.with(Option::is_some)) {
            _ if classifies => view! {
                <Button label="Apply" class="primary" act=decide(Verdict::Accept) />
                <Button label="Reject" class="danger" act=decide(Verdict::Reject) />
            }
            .into_any(),
            // Reject is where Accept was, so that a double click confirms nothing.
            (true, _) => view! {
                <Button label="Reject" act=decide(Verdict::Reject) />
                <span class="spacer" />
                <Button label=format!("Yes, run this {kind} test") class="primary record" act=decide(Verdict::Accept) />
            }
            .into_any(),
            (false, is_editing) => view! {
                <Button label=if is_editing { "Run as edited" } else { "Accept & Run" } class="primary"
                    act=decide(Verdict::Accept) />
                {(plays && !is_editing).then(|| view! { <Button label=edit_label act=edit /> })}
                {is_editing.then(|| view! { <Button label="Cancel edit" act=cancel_edit /> })}
                {plays.then(|| view! { <Button label="Save as test" act=save /> })}
                <Button label="Reject" class="danger" act=decide(Verdict::Reject) />
            }
            .into_any(),
        }
    };
    let steps = move || match editing.get().zip(editor) {
        Some((whole, CardEditor(form))) => untrack(|| form(whole, answer, origins)),
        None => view! {
            <ol>{lines.get().into_iter().enumerate().map(line).collect_view()}</ol>
            {(lines.with(Vec::len) < length).then(|| view! {
                <Button label=format!("Show all {}", count(length, "step")) class="link" act=move
                    || fetch(|whole, lines, _| _ = lines.try_set(whole.card.lines)) />
            })}
        }
        .into_any(),
    };
    let caution = match (card.confirmations_needed > 1, is_second) {
        (_, true) => Some(format!(
            "A {kind} test can disturb or damage the system that it runs against. Confirm once more to run it."
        )),
        _ => None,
    };
    let placed = card.clone();
    let grant = move || {
        let label = match origins.get().as_slice() {
            [] => return None,
            [_] => "Also share this site for this session: agents can read all its tabs".to_owned(),
            all => format!("Also share these {} sites for this session: agents can read all their tabs", all.len()),
        };
        Some(view! {
            <Switch label on=Signal::derive(move || answer.with(|answer| answer.grant_site))
                commit=move |on: bool| answer.update(|answer| answer.grant_site = on) />
        })
    };
    view! {
        <article class="card request guarded" aria-label=format!("Request {}", card.id)>
            {card.title.clone().map(|title| view! { <h4>{shorten(&title, 120)}</h4> })}
            {card.explain.clone().map(explanation)}
            {move || place(&placed, &origins.get())}
            {steps}
            {classification}
            {card.effects.iter().map(|effect| view! { <p class="warning">{effect.clone()}</p> }).collect_view()}
            <p class="hint">
                {card.reason.clone()}
                {card.confidence.map(|share| format!(" The agent is {:.0}% sure.", share.clamp(0.0, 1.0) * 100.0))}
            </p>
            {card.missing.clone().into_iter().map(variable).collect_view()}
            {card.kept_secrets.clone().into_iter().map(kept_secret).collect_view()}
            {grant}
            {caution.map(|caution| view! { <p class="message error" role="alert">{caution}</p> })}
            <div class="buttons">{buttons}</div>
        </article>
    }
}

/// What is left of an accepted card whose work failed.
#[component]
pub fn Failed(card: FailedCard) -> impl IntoView {
    let backend = backend();
    let FailedCard { id, session, task, message } = card;
    let label = format!("Failed request {id}");
    let dismiss = move || backend.send(request::Decide(Answer::new(&id, session.clone(), Verdict::Dismiss)));
    view! {
        <div class="message error" role="alert" aria-label=label>
            <p>"A request that you accepted failed: "<strong>{task}</strong>"\n"{message}</p>
            <Button label="Dismiss" icon=icon::CLOSE class="bare" act=dismiss />
        </div>
    }
}
