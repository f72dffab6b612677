//! The conditions that a test is played under: whether at all, and as which browser.

use leptos::prelude::*;
use reenact_model::emulation::{BasicAuth, ColorScheme, Emulation};
use reenact_model::step::Scalar;
use reenact_model::test::{Details, PageErrors};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Field, Switch, choice, filled, pairs_as_text, read_pairs};

#[component]
pub fn Conditions(details: Memo<Option<Details>>, commit: Callback<Details>) -> impl IntoView {
    let backend = backend();
    let change = move |apply: &dyn Fn(&mut Details)| {
        let Some(mut details) = details.get_untracked() else { return };
        apply(&mut details);
        details.emulate.take_if(|emulation| *emulation == Emulation::default());
        // The background puts it into the lowest format that can hold it.
        details.format = 2;
        commit.run(details);
    };
    let own = move || details.get().unwrap_or_default();
    let emulation = move || own().emulate.unwrap_or_default();
    let emulate =
        move |apply: &dyn Fn(&mut Emulation)| change(&|details| apply(details.emulate.get_or_insert_default()));
    let field = move |label: &'static str, hint, slot: fn(&mut Emulation) -> &mut Option<String>| {
        let value = Signal::derive(move || slot(&mut emulation()).clone().unwrap_or_default());
        view! { <Field label hint value commit=move |text: String| emulate(&|emulation| *slot(emulation) = filled(text.clone())) /> }
    };
    let login = move |label: &'static str, slot: fn(&mut BasicAuth) -> &mut String| {
        let value = Signal::derive(move || slot(&mut emulation().basic_auth.unwrap_or_default()).clone());
        let commit = move |text: String| {
            emulate(&|emulation| {
                slot(emulation.basic_auth.get_or_insert_default()).clone_from(&text);
                emulation.basic_auth.take_if(|login| *login == BasicAuth::default());
            });
        };
        view! { <Field label value commit /> }
    };
    let headers = move |text: String| match read_pairs(&text, Scalar::Text) {
        Ok(headers) => emulate(&|emulation| emulation.headers = headers.clone()),
        Err(reason) => backend.complain(reason),
    };
    let schemes = vec![(None, "the browser's"), (Some(ColorScheme::Light), "light"), (Some(ColorScheme::Dark), "dark")];
    view! {
        <h3>"Playing"</h3>
        <Switch label="A shared flow: other tests call it, and no suite runs it" on=Signal::derive(move || own().shared)
            commit=move |on: bool| change(&|details| details.shared = on) />
        <Switch label="Fail if the page throws an exception" on=Signal::derive(move || own().page_errors == Some(PageErrors::Fail))
            commit=move |on: bool| change(&|details| details.page_errors = on.then_some(PageErrors::Fail)) />
        <Field label="Skip it, because" hint="it is played" value=Signal::derive(move || own().skip.unwrap_or_default())
            commit=move |text: String| change(&|details| details.skip = filled(text.clone())) />
        <details>
            <summary>"Emulate"</summary>
            <div class="form">
                <div class="toolbar">
                    {field("Locale", "such as de-DE", |own| &mut own.locale)}
                    {field("Time zone", "such as Europe/Berlin", |own| &mut own.timezone)}
                </div>
                {field("The clock starts at", "such as 2031-03-03T09:00:00Z", |own| &mut own.clock)}
                {choice("Colour scheme", schemes, move || emulation().color_scheme, move |new| emulate(&|own| own.color_scheme = new))}
                <Switch label="A phone" on=Signal::derive(move || emulation().mobile) commit=move |on: bool| emulate(&|own| own.mobile = on) />
                <Field label="Headers for the base URL's site" hint="Name: value" has_lines=true
                    value=Signal::derive(move || pairs_as_text(&emulation().headers)) commit=headers />
                <div class="toolbar">
                    {login("Basic auth user", |login| &mut login.username)}
                    {login("Basic auth password", |login| &mut login.password)}
                </div>
            </div>
        </details>
    }
}
