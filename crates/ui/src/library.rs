//! Every stored test: search, name, tag, duplicate, delete, files and backups.

use crate::backend::{Backend, backend, call};
use crate::files::{self, Chooser, MAX_BACKUP_BYTES};
use crate::widgets::focus::asks;
use crate::widgets::{Button, Field, icon, split_tags};
use js_sys::{Array, Date};
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::library::Summary;
use reenact_api::reply::{BackupPart, Deleted, Delivered, Loaded, OneTest, Restored};
use reenact_api::request::{self, FileFacts};
use reenact_model::Error;
use reenact_model::json::MAX_FILE_BYTES;
use reenact_model::text::count;
use web_sys::File;

const PAGE: usize = 50;
/// How much of a backup goes into one message.
const BATCH_BYTES: usize = 4 * 1024 * 1024;

async fn open_files(backend: Backend, chosen: Vec<File>) -> bool {
    let (mut opened, mut problems) = (0, Vec::new());
    let is_test = |file: &File| [".json", ".side"].iter().any(|ending| file.name().to_lowercase().ends_with(ending));
    let (mut tests, mut others): (Vec<File>, Vec<File>) = chosen.into_iter().partition(is_test);
    if tests.is_empty() {
        tests.append(&mut others);
    }
    for file in &tests {
        let load = async {
            let text = files::read(file, MAX_FILE_BYTES).await?;
            let mut facts = FileFacts { name: Some(file.name()), ..FileFacts::default() };
            for other in others.iter().filter(|other| text.contains(&other.name())) {
                facts.beside.insert(other.name(), files::read_base64(other, MAX_FILE_BYTES).await?);
            }
            others.retain(|other| !facts.beside.contains_key(&other.name()));
            let url = files::address_of(&Array::of1(&text.into())).unwrap_or_default();
            let loaded = call(request::LoadBlob { url: url.clone(), file: facts }).await;
            _ = web_sys::Url::revoke_object_url(&url);
            loaded
        };
        match load.await {
            Ok(Loaded { ids, warnings, .. }) => {
                opened += ids.len();
                problems.extend(warnings);
            }
            Err(error) => problems.push(format!("{}: {error}", file.name())),
        }
    }
    problems.extend(
        others.iter().map(|other| format!("{} is no .json or .side file, and no test names it.", other.name())),
    );
    backend.report(format!("Opened {}.", count(opened, "test")), &problems);
    opened > 0
}

/// Downloads a test as its file; without an id, the current one.
pub fn save(backend: Backend, id: Option<String>) {
    backend.request(request::Read { id: id.clone() }, move |OneTest { test }| {
        let (text, beside) = test.to_files(&test.file_name());
        // A page cannot save into a folder.
        if !beside.is_empty() {
            return backend
                .request(request::SaveTest { id }, move |saved| crate::export::tell(backend, Delivered::Saved(saved)));
        }
        files::save(&test.file_name(), &Array::of1(&text.into()));
        if !test.unlinked_calls().is_empty() {
            backend.say("It calls shared flows. Save each of them from the library into the same folder.", None);
        }
    });
}

pub fn delete(backend: Backend, id: String, title: String) {
    backend.request(request::Delete { id: id.clone() }, move |Deleted { undoable, callers }| {
        let broken =
            if callers.is_empty() { String::new() } else { format!(" Without it these fail: {}.", callers.join(", ")) };
        backend.say(format!("Deleted \"{title}\".{broken}"), undoable.then_some(request::Undelete { id }.into()));
    });
}

async fn back_up(backend: Backend) -> Result<(), Error> {
    let (parts, mut problems, mut lines, mut after) = (Array::new(), Vec::new(), 0, None);
    loop {
        let part: BackupPart = call(request::Backup { after }).await?;
        lines += part.text.lines().count();
        parts.push(&part.text.into());
        problems.extend(part.problems);
        after = part.next;
        if after.is_none() {
            break;
        }
    }
    let day: String = String::from(Date::new_0().to_iso_string()).chars().take(10).collect();
    files::save(&format!("reenact-backup-{day}.jsonl"), &parts);
    backend.report(format!("Backed up the settings and {}.", count(lines.saturating_sub(1), "test")), &problems);
    Ok(())
}

async fn restore(backend: Backend, chosen: Vec<File>) -> Result<(), Error> {
    let (mut added, mut kept, mut problems) = (0, 0, Vec::new());
    for file in chosen {
        let text = files::read(&file, MAX_BACKUP_BYTES).await?;
        let (mut lines, mut before) = (text.lines().peekable(), 0);
        while lines.peek().is_some() {
            let mut size = 0;
            let mut batch = Vec::new();
            while let Some(line) = lines.next_if(|_| size < BATCH_BYTES) {
                size += line.len() + 1;
                batch.push(line);
            }
            let restored: Restored = call(request::Restore { text: batch.join("\n") }).await?;
            (added, kept) = (added + restored.added, kept + restored.kept);
            problems
                .extend(restored.problems.iter().map(|(line, problem)| format!("Line {}: {problem}", before + line)));
            before += batch.len();
        }
    }
    backend.report(format!("Restored {}; {kept} already here.", count(added, "test")), &problems);
    Ok(())
}

fn in_background(backend: Backend, work: impl Future<Output = Result<(), Error>> + 'static) {
    spawn_local(async move { work.await.unwrap_or_else(|error| backend.complain(error.message)) });
}

#[component]
fn Entry(test: Summary, opened: Callback<()>) -> impl IntoView {
    let backend = backend();
    let (id, title) = (StoredValue::new(test.id.clone()), StoredValue::new(test.title.clone()));
    let is_current = backend.current(move |current| id.with_value(|id| current.details.id == *id));
    let (naming, new_title, new_tags) =
        (RwSignal::new(false), RwSignal::new(test.title.clone()), RwSignal::new(test.tags.join(", ")));
    let label = move || {
        naming.set(false);
        backend.send(request::Label { id: id.get_value(), title: new_title.get(), tags: split_tags(&new_tags.get()) });
    };
    let save = move || save(backend, Some(id.get_value()));
    let callers = RwSignal::new(Vec::<Summary>::new());
    let delete = move || delete(backend, id.get_value(), title.get_value());
    let delete_unless_called = move || {
        backend.request(request::Callers { id: id.get_value() }, move |found| match found.total {
            0 => _ = id.try_with_value(|_| delete()),
            _ => _ = callers.try_set(found.tests),
        });
    };
    let question = move || {
        let titles: Vec<String> = callers.get().into_iter().map(|caller| caller.title).collect();
        (!titles.is_empty()).then(|| {
            view! {
                <div class="form" role="group" aria-label="Its callers" use:asks>
                    <p class="warning">{format!("These call it, and fail without it: {}.", titles.join(", "))}</p>
                    <div class="buttons">
                        <Button label="Keep it" act=move || callers.set(Vec::new()) />
                        <Button label="Delete it all the same" class="danger" act=delete />
                    </div>
                </div>
            }
        })
    };
    let day = String::from(
        Date::new(&test.updated.0.into()).to_locale_date_string("default", &wasm_bindgen::JsValue::UNDEFINED),
    );
    let about = move |verb: &str| format!("{verb} {}", title.get_value());
    let facts = match test.problem.clone() {
        Some(problem) => view! { <span class="warning">{problem}</span> }.into_any(),
        None => view! {
            <span class="hint">{format!("{} · {} · {day}", count(test.steps, "step"), if test.shared { "shared flow" } else { test.test_type.name() })}</span>
            <span class="tags">{test.tags.into_iter().map(|tag| view! { <span>{tag}</span> }).collect_view()}</span>
        }
        .into_any(),
    };
    view! {
        <li class:current=move || is_current.get() == Some(true)>
            <button type="button" class="open"
                on:click=move |_| backend.request(request::Open { id: id.get_value() }, move |_| _ = opened.try_run(()))>
                <strong>{test.title}</strong>
                {facts}
            </button>
            {test.problem.is_none().then(|| view! {
                <Button label=about("Name and tag") icon=icon::PENCIL class="bare"
                    act=move || naming.update(|naming| *naming = !*naming) />
                <Button label=about("Duplicate") icon=icon::COPY class="bare"
                    act=move || backend.send(request::Duplicate { id: id.get_value() }) />
                <Button label=about("Save as a file:") icon=icon::SAVE class="bare" act=save />
            })}
            <Button label=about("Delete") icon=icon::BIN class="bare" act=delete_unless_called />
            {question}
            {move || naming.get().then(|| view! {
                <div class="form" use:asks>
                    <Field label="Title" value=new_title commit=move |text| new_title.set(text) />
                    <Field label="Tags" hint="separated by commas" value=new_tags
                        commit=move |text| new_tags.set(text) />
                    <div class="buttons"><Button label="Save" class="primary" act=label /></div>
                </div>
            })}
        </li>
    }
}

#[component]
pub fn Library(#[prop(into)] opened: Callback<()>) -> impl IntoView {
    let backend = backend();
    let (query, limit) = (RwSignal::new(String::new()), RwSignal::new(PAGE));
    let listing = backend.live(move || Some(request::Library { query: query.get(), limit: Some(limit.get()) }));
    let shows_suite = RwSignal::new(false);
    let total = Memo::new(move |_| listing.with(|listing| listing.as_ref().map(|listing| listing.total)));
    let tests = move || listing.get().unwrap_or_default().tests;
    let open = move |chosen| {
        spawn_local(async move {
            if open_files(backend, chosen).await {
                opened.try_run(());
            }
        });
    };
    let footer = move || match total.get()? {
        0 if query.with(String::is_empty) => {
            Some(view! { <p class="hint">"No tests yet. Every recording is saved here as you make it."</p> }.into_any())
        }
        0 => Some(view! { <p class="hint">"No test matches. Try fewer words."</p> }.into_any()),
        total if total > limit.get() => Some(
            view! { <Button label=format!("Show more of {total}") act=move || limit.update(|limit| *limit += PAGE) /> }
                .into_any(),
        ),
        _ => None,
    };
    view! {
        <section class="library" aria-label="Library">
            <input type="search" aria-label="Search tests" placeholder="Search titles, tags, types and sites"
                on:input=move |event| query.set(event_target_value(&event)) />
            <div class="buttons">
                <Chooser label="Open file" accept="" chosen=open />
                <Button label="Back up" act=move || in_background(backend, back_up(backend)) />
                <Chooser label="Restore" accept=".jsonl"
                    chosen=move |chosen| in_background(backend, restore(backend, chosen)) />
            </div>
            <details on:toggle=move |_| shows_suite.update(|shows| *shows = !*shows)>
                <summary>"Suite"</summary>
                {move || shows_suite.get().then(crate::suite::Suite)}
            </details>
            {move || (!shows_suite.get()).then(crate::openings::LibraryOpenings)}
            <ul class="guarded" aria-label="Tests">
                <For each=tests key=|test| (test.id.clone(), test.updated.0.to_bits())
                    children=move |test| view! { <Entry test opened /> } />
            </ul>
            {footer}
            <crate::bin::Bin />
        </section>
    }
}
