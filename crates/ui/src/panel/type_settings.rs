//! What a load, chaos or security test has beside its steps.

use leptos::prelude::*;
use reenact_model::chaos::Fault;
use reenact_model::test::{Details, TestType};
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Field, choice, split_tags};
use serde_json::{Value, json};

/// The fields of one object in the test's details, by their names in its file.
#[derive(Clone, Copy)]
struct Section {
    name: &'static str,
    details: Memo<Option<Details>>,
    commit: Callback<Details>,
}

impl Section {
    fn all(self) -> Value {
        self.details.with(|details| match (self.name, details.as_ref()) {
            ("load_profile", Some(details)) => json!(details.load_profile),
            ("chaos_config", Some(details)) => json!(details.chaos_config),
            (_, details) => json!(details.map(|details| &details.security_config)),
        })
    }

    /// Null takes the field out.
    fn set(self, key: &str, value: Value) -> Result<(), serde_json::Error> {
        let mut details = json!(self.details.get_untracked());
        details[self.name][key] = value;
        details[self.name].as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
        serde_json::from_value(details).map(|details| self.commit.run(details))
    }

    fn number(self, label: &'static str, key: &'static str, hint: &'static str) -> impl IntoView {
        let backend = backend();
        // The box goes back to what the test has, so that it never shows a number that was not taken.
        let refused = Trigger::new();
        let value = Signal::derive(move || {
            refused.track();
            self.all()[key].as_f64().map(|number| number.to_string()).unwrap_or_default()
        });
        let commit = move |text: String| {
            let number = if text.trim().is_empty() { Ok(Value::Null) } else { text.parse::<Value>() };
            if number.and_then(|number| self.set(key, number)).is_err() {
                backend.complain(format!("\"{text}\" is not a number that fits {label}."));
                refused.notify();
            }
        };
        view! { <Field label hint value commit /> }
    }

    fn list(self, label: &'static str, key: &'static str, hint: &'static str) -> impl IntoView {
        let items = move || serde_json::from_value::<Vec<String>>(self.all()[key].take()).unwrap_or_default();
        view! {
            <Field label hint value=Signal::derive(move || items().join(", "))
                commit=move |text: String| _ = self.set(key, split_tags(&text).into()) />
        }
    }
}

fn load(section: Section) -> impl IntoView {
    let requests =
        Memo::new(move |_| section.details.with(|details| details.as_ref().map_or(0, |own| own.traffic.len())));
    let traffic = move || match requests.get() {
        0 => {
            "No HTTP requests were captured, so k6 drives a browser. To capture them, tick that box before you record."
                .into()
        }
        requests => format!("The k6 and JMeter exports replay {}.", count(requests, "captured request")),
    };
    view! {
        <h3>"Load"</h3>
        <p class="hint">{traffic}</p>
        <div class="grid">
            {section.number("Users", "users", "")}
            {section.number("Ramp-up (s)", "ramp_up_seconds", "")}
            {section.number("Duration (s)", "duration_seconds", "")}
            {section.number("Arrivals per s", "arrival_rate", "")}
            {section.number("95% within (ms)", "p95_ms", "")}
            {section.number("Errors (0 to 1)", "max_error_rate", "")}
        </div>
    }
}

fn chaos(section: Section) -> impl IntoView {
    let fault =
        Memo::new(move |_| section.details.with(|details| Some(details.as_ref()?.chaos_config.as_ref()?.fault_type)));
    let names = ["Latency", "Error", "Drop", "Offline", "Slow CPU"];
    let faults = [(None, "None")].into_iter().chain(Fault::ALL.map(Some).into_iter().zip(names)).collect();
    let choose = move |fault: Option<Fault>| match fault {
        Some(fault) => _ = section.set("fault_type", json!(fault)),
        None => {
            section.commit.run(Details { chaos_config: None, ..section.details.get_untracked().unwrap_or_default() })
        }
    };
    let setting = move || match fault.get()? {
        Fault::Latency => Some(section.number("Latency (ms)", "latency_ms", "1000")),
        Fault::Error => Some(section.number("Status", "status", "503")),
        Fault::Cpu => Some(section.number("Times slower", "cpu_rate", "4")),
        Fault::Drop | Fault::Offline => None,
    };
    view! {
        <h3>"Chaos"</h3>
        <div class="toolbar">
            {choice("Fault", faults, move || fault.get(), choose)}
            {setting}
            {move || fault.get().map(|_| section.number("For (s)", "duration", "always"))}
        </div>
        {move || fault.get().filter(|fault| *fault != Fault::Cpu)
            .map(|_| section.list("Targets", "targets", "parts of addresses, such as /api/pay"))}
    }
}

fn security(section: Section) -> impl IntoView {
    view! {
        <h3>"Security"</h3>
        <p class="hint">"Pages that the test sees after logging in must not open without the session."</p>
        {section.list("Public pages, which may", "public", "/help, /docs/*")}
        {section.list("Other pages that must not", "protected", "/account/*")}
    }
}

#[component]
pub fn TypeSettings(details: Memo<Option<Details>>, commit: Callback<Details>) -> impl IntoView {
    let shown = Memo::new(move |_| {
        let own = details.get().unwrap_or_default();
        let is = |kind| own.test_type == kind;
        let is_load = is(TestType::Load) || own.load_profile.is_some() || !own.traffic.is_empty();
        (
            is_load,
            is(TestType::Chaos) || own.chaos_config.is_some(),
            is(TestType::Security),
            own.load_profile.is_some() && !is(TestType::Load),
        )
    });
    let section = move |name| Section { name, details, commit };
    let forget = move || commit.run(Details { load_profile: None, ..details.get_untracked().unwrap_or_default() });
    move || {
        let (is_load, is_chaos, is_security, is_left_over) = shown.get();
        view! {
            {is_load.then(|| load(section("load_profile")))}
            {is_left_over.then(|| view! { <div class="buttons"><Button label="Remove the load profile" act=forget /></div> })}
            {is_chaos.then(|| chaos(section("chaos_config")))}
            {is_security.then(|| security(section("security_config")))}
        }
    }
}
