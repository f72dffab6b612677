//! Opening files as tests, and making and restoring a backup.

use crate::files::{self, Chooser};
use js_sys::{Array, Date};
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::reply::{BackupPart, Loaded, Restored};
use reenact_api::request::{self, FileFacts};
use reenact_chrome::file::{File, read_base64, read_text};
use reenact_model::Error;
use reenact_model::json::MAX_FILE_BYTES;
use reenact_model::text::count;
use reenact_widgets::backend::{Backend, backend, call};
use reenact_widgets::controls::Button;

/// A backup holds a whole library, so it may be larger than a test. It still has to fit into memory twice.
const MAX_BACKUP_BYTES: usize = 1024 * 1024 * 1024;
/// How much of a backup goes into one message.
const BATCH_BYTES: usize = 4 * 1024 * 1024;

async fn open_files(backend: Backend, chosen: Vec<File>) {
    let (mut opened, mut problems) = (0, Vec::new());
    let is_test = |file: &File| [".json", ".side"].iter().any(|ending| file.name().to_lowercase().ends_with(ending));
    let (mut tests, mut others): (Vec<File>, Vec<File>) = chosen.into_iter().partition(is_test);
    if tests.is_empty() {
        tests.append(&mut others);
    }
    for file in &tests {
        let load = async {
            let text = read_text(file, MAX_FILE_BYTES).await?;
            let mut facts = FileFacts { name: Some(file.name()), ..FileFacts::default() };
            for other in others.iter().filter(|other| text.contains(&other.name())) {
                facts.beside.insert(other.name(), read_base64(other, MAX_FILE_BYTES).await?);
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
        let text = read_text(&file, MAX_BACKUP_BYTES).await?;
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
pub fn OpenFile() -> impl IntoView {
    let backend = backend();
    view! { <Chooser label="Open file" accept="" chosen=move |chosen| spawn_local(open_files(backend, chosen)) /> }
}

#[component]
pub fn Backups() -> impl IntoView {
    let backend = backend();
    view! {
        <Button label="Back up" act=move || in_background(backend, back_up(backend)) />
        <Chooser label="Restore" accept=".jsonl" chosen=move |chosen| in_background(backend, restore(backend, chosen)) />
    }
}
