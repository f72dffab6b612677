//! Offers to store a value that the page made and that a later step relies on.

use leptos::prelude::*;
use reenact_api::request;
use reenact_model::advice::Offer;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::Button;

#[component]
pub fn Offers() -> impl IntoView {
    let backend = backend();
    let offers = backend.current(|current| current.offers.clone());
    let card = move |Offer { made, name, used_at }| {
        let answer = |accept| {
            let request = request::AnswerOffer { value: made.value.clone(), accept };
            move || backend.send(request.clone())
        };
        let (accept, decline) = (answer(true), answer(false));
        view! {
            <section class="card guarded" aria-label="A value that the page made">
                <p class="sentence">
                    {format!("Step {} relies on ", used_at + 1)}<em>{made.value}</em>
                    {format!(", which the page made after step {}. The next run may get another.", made.at)}
                </p>
                <div class="buttons">
                    <Button label=format!("Store it as {name}") class="primary" disabled=Signal::derive(move || backend.is_busy()) act=accept />
                    <Button label="It is always the same" class="link" act=decline />
                </div>
            </section>
        }
    };
    move || offers.get().unwrap_or_default().into_iter().map(card).collect_view()
}
