//! The library's operations. None of them overwrites a test with another.

pub mod clipboard;
pub mod flows;
pub mod folder;
pub mod heals;
pub mod overview;
pub mod project;
pub mod repairs;
pub mod saving;
pub mod secrets;
pub mod sharing;

use crate::editing::editor;
use crate::state::App;
use crate::storage::log::OrLog;
use crate::storage::store;
use reenact_api::library::BackupLine;
use reenact_api::reply::{BackupPart, Listing, Loaded, Restored};
use reenact_api::request::FileFacts;
use reenact_chrome::global::uuid;
use reenact_import::Imported;
use reenact_model::edit::Edit;
use reenact_model::secret::Vault;
use reenact_model::secret::conceal::{SecretNames, conceal_test};
use reenact_model::test::Details;
use reenact_model::{Code, Error, Test, flow};
use serde_json::Value;

/// A backup is handed over in parts of about this size, to stay well within what one message may hold.
const PART_BYTES: usize = 4 * 1024 * 1024;

pub fn new_id() -> String {
    format!("test-{}", uuid())
}

pub async fn list(query: &str, limit: Option<usize>) -> Result<Listing, Error> {
    let mut tests = store::summaries().await?;
    tests.retain(|test| test.matches(query));
    tests.sort_by(|a, b| b.problem.is_some().cmp(&a.problem.is_some()).then(b.updated.total_cmp(&a.updated)));
    let total = tests.len();
    tests.truncate(limit.unwrap_or(total));
    Ok(Listing { tests, total })
}

pub async fn list_bin(limit: Option<usize>) -> Result<Listing, Error> {
    let mut tests = store::deleted_summaries().await?;
    let total = tests.len();
    tests.truncate(limit.unwrap_or(total));
    Ok(Listing { tests, total })
}

pub async fn empty_bin(app: &mut App) -> Result<(), Error> {
    store::empty_bin().await.map(|()| app.show())
}

pub async fn read(app: &App, id: Option<&str>) -> Result<Test, Error> {
    match id.filter(|id| !app.is_current(id)) {
        Some(id) => store::read(id).await,
        None => app.test().cloned(),
    }
}

pub async fn open(app: &mut App, id: &str) -> Result<(), Error> {
    if app.is_current(id) {
        return Ok(());
    }
    app.require_idle()?;
    app.switch_to(Some(store::read(id).await?)).await?;
    overview::recall_last_run(app).await.or_log();
    Ok(())
}

pub(crate) async fn put_copy(mut test: Test, note: &str) -> Result<String, Error> {
    let vault = store::vault_for(&test).await?;
    test.details.id = new_id();
    test.details.title += &format!(" ({note})");
    test.unshare_baselines();
    store::put(&test).await?;
    store::set_vault(&test, &vault).await;
    Ok(test.details.id)
}

/// Stores a test from outside under its own id, keeping as a copy what was there. Returns whether it was new.
async fn store_without_overwriting(app: &mut App, test: &mut Test) -> Result<bool, Error> {
    if test.details.id.is_empty() {
        test.details.id = new_id();
    }
    store::undelete(&test.details.id).await?;
    match store::read(&test.details.id).await {
        Ok(stored) if stored == *test => return Ok(false),
        Ok(stored) => folder::keep_out(app, put_copy(stored, "earlier version").await?).await?,
        Err(error) if error.code == Code::NewerFormat => test.details.id = new_id(),
        Err(error) if matches!(error.code, Code::NoSuchTest | Code::DamagedEntry) => {}
        Err(error) => return Err(error),
    }
    app.outdate_results(&test.details.id);
    store::put(test).await.map(|()| true)
}

/// Stores a test as a new one, without the secrets that it spells out, and opens it unless the current one is in use.
/// Returns its id.
pub async fn add(app: &mut App, mut test: Test) -> Result<String, Error> {
    test.details.id = new_id();
    let mut vault = Vault::default();
    conceal_test(&mut test, &mut vault, &mut SecretNames::default());
    store::put(&test).await?;
    store::set_vault(&test, &vault).await;
    if app.require_idle().is_ok() {
        app.switch_to(Some(test.clone())).await?;
    }
    Ok(test.details.id)
}

/// Stores each test of a file, and opens the first.
pub async fn load(app: &mut App, given: Value, file: &FileFacts) -> Result<Loaded, Error> {
    app.require_idle()?;
    let Imported { mut tests, mut warnings, secrets } = reenact_api::files::read(given)?;
    app.require_saved().await?;
    let opened_before = match &file.name {
        Some(name) if tests.len() == 1 => store::opened_files().await?.remove(name),
        _ => None,
    };
    for (test, vault) in tests.iter_mut().zip(&secrets) {
        let missing = test.attach(|path| file.beside.get(flow::file_name(path)).cloned());
        warnings
            .extend(missing.iter().map(|path| format!("{path} is missing. Open it together with the test's file.")));
        // Its callers mean the file, whichever version of it.
        if let Some(id) = opened_before.clone().filter(|_| test.details.shared && test.details.id.is_empty()) {
            test.details.id = id;
        }
        store_without_overwriting(app, test).await?;
        if *vault != Default::default() {
            store::set_vault(test, vault).await;
        }
    }
    if let (Some(name), [test]) = (&file.name, tests.as_slice()) {
        store::note_opened_file(name.clone(), test.details.id.clone()).await?;
    }
    app.switch_to(tests.first().cloned()).await?;
    let ids = tests.iter().map(|test| test.details.id.clone()).collect();
    Ok(Loaded { test: tests.into_iter().next(), ids, warnings })
}

pub async fn load_blob(app: &mut App, url: &str, file: &FileFacts) -> Result<Loaded, Error> {
    let text = if url.starts_with("blob:") { reenact_chrome::runtime::own_file(url).await } else { None };
    let text = text.ok_or_else(|| Error::new(Code::InvalidRequest, "There is no file at that blob: address."))?;
    Ok(Loaded { test: None, ..load(app, text.into(), file).await? })
}

pub async fn label(app: &mut App, id: &str, title: String, tags: Vec<String>) -> Result<(), Error> {
    let mut test = read(app, Some(id)).await?;
    (test.details.title, test.details.tags) = (title, tags);
    if app.is_current(id) {
        return editor::edit(app, Edit::Details { details: Box::new(test.details) }).await;
    }
    store::put(&test).await.map(|()| app.show())
}

pub async fn tag(app: &mut App, ids: &[String], add: &[String], remove: &[String]) -> Result<(), Error> {
    for id in ids {
        let Details { title, tags: before, .. } = read(app, Some(id)).await?.details;
        let mut tags: Vec<String> = before.iter().filter(|tag| !remove.contains(tag)).cloned().collect();
        tags.extend(add.iter().filter(|tag| !before.contains(tag)).cloned());
        if tags != before {
            label(app, id, title, tags).await?;
        }
    }
    Ok(())
}

/// Edits a test that has just been read or played, if the library still holds it as it was then.
pub async fn amend(app: &mut App, played: &Test, edit: Edit) {
    let Some(mut test) = read(app, Some(&played.details.id)).await.ok().filter(|stored| stored == played) else {
        return;
    };
    let stored = match app.is_current(&test.details.id) {
        true => editor::learn(app, edit).await,
        false => {
            async {
                edit.apply_in_lowest_format(&mut test)?;
                store::put(&test).await
            }
            .await
        }
    };
    app.notice = stored.err().or(app.notice.take());
}

pub async fn duplicate(app: &mut App, id: &str) -> Result<String, Error> {
    put_copy(read(app, Some(id)).await?, "copy").await.inspect(|_| app.show())
}

/// Returns whether it can be undone. On a full disk it cannot: the space is needed now.
pub async fn delete(app: &mut App, ids: &[String]) -> Result<bool, Error> {
    let has_current = ids.iter().any(|id| app.is_current(id));
    if has_current {
        app.require_idle()?;
        app.discard_unsaved().await;
    }
    let undoable = store::delete(ids).await?;
    if has_current {
        app.switch_to(None).await?;
    }
    // There may be room for it now. If not, the notice stays.
    app.require_saved().await.or_log();
    app.show();
    Ok(undoable)
}

pub async fn undelete(app: &mut App, ids: &[String]) -> Result<(), Error> {
    for id in ids {
        store::undelete(id).await?;
    }
    app.show();
    let known = store::ids().await?;
    if ids.iter().all(|id| known.contains(id)) {
        Ok(())
    } else {
        Err(Error::new(Code::NoSuchTest, "That test is gone for good: the bin was emptied, or its space was needed."))
    }
}

pub async fn backup(app: &App, after: Option<&str>) -> Result<BackupPart, Error> {
    let mut part = BackupPart::default();
    if let (None, Value::Object(settings)) = (after, serde_json::json!(app.settings)) {
        part.text = BackupLine::Settings(settings).write();
    }
    for id in store::ids().await?.into_iter().filter(|id| after.is_none_or(|after| id.as_str() > after)) {
        match read(app, Some(&id)).await {
            Ok(test) => part.text += &BackupLine::Test(Box::new(test)).write(),
            Err(error) => part.problems.push(error.message),
        }
        if part.text.len() > PART_BYTES {
            part.next = Some(id);
            break;
        }
    }
    Ok(part)
}

/// Returns whether it was new. `listed` are the ids of the tests that are not deleted.
async fn restore_test(app: &mut App, test: &mut Test, listed: &[String]) -> Result<bool, Error> {
    let id = test.details.id.clone();
    let has_file = app.folder.as_ref().is_some_and(|link| link.file_of(&id).is_some());
    // Under its own id it would be written over its file, or bring a deleted one back.
    if has_file && !(listed.contains(&id) && store::read(&id).await.is_ok_and(|stored| stored == *test)) {
        test.details.id = format!("{id}-backup-{:08x}", test.version());
        test.details.title += " (from the backup)";
        test.unshare_baselines();
    }
    store_without_overwriting(app, test).await
}

/// Takes any lines of a backup. A bad line costs only itself.
pub async fn restore(app: &mut App, text: &str) -> Result<Restored, Error> {
    app.require_idle()?;
    app.require_saved().await?;
    let mut restored = Restored::default();
    let before = store::ids().await?;
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let outcome = match BackupLine::read(line) {
            Ok(BackupLine::Settings(changes)) => match app.settings.with(&changes) {
                Ok(settings) => store::set_settings(&settings).await.map(|()| app.settings = settings),
                Err(error) => Err(error),
            },
            Ok(BackupLine::Test(mut test)) => match restore_test(app, &mut test, &before).await {
                Ok(true) if app.is_current(&test.details.id) => {
                    app.switch_to(Some(*test)).await.map(|()| restored.added += 1)
                }
                other => other.map(|added| *(if added { &mut restored.added } else { &mut restored.kept }) += 1),
            },
            Err(error) => Err(error),
        };
        restored.problems.extend(outcome.err().map(|error| (number, error.message)));
    }
    // A backup may be of another project.
    if let Some(link) = &mut app.folder {
        link.browser_only.extend(store::ids().await?.into_iter().filter(|id| before.binary_search(id).is_err()));
        app.save_folder().await?;
    }
    app.show();
    Ok(restored)
}
