//! The linked project folder, whose files are the library. `reenact_api::folder` has the rules, `disk` the files, and
//! `sync` brings the two sides together.

mod disk;
mod sync;

use crate::driver::browser_error;
use crate::library;
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use crate::storage::{revision, store};
use reenact_api::folder::{Link, Problem, Side, content_hash};
use reenact_api::reply::{Access, FolderState};
use reenact_chrome::file_system::Folder;
use reenact_chrome::global::sleep;
use reenact_model::{Code, Error};
use std::cell::Cell;
pub use sync::sync;

/// Edits that follow each other within this time are written once.
const WRITE_AFTER_MS: u32 = 200;

thread_local!(static IS_WRITE_DUE: Cell<bool> = const { Cell::new(false) });

/// Has each change of the library written to the folder.
pub fn listen() {
    revision::observe(|| {
        if !IS_WRITE_DUE.replace(true) {
            wasm_bindgen_futures::spawn_local(async {
                sleep(WRITE_AFTER_MS).await;
                let app = lock_state().await;
                IS_WRITE_DUE.set(false);
                sync(app).await;
            });
        }
    });
}

fn linked(app: &mut App) -> Result<&mut Link, Error> {
    app.folder.as_mut().ok_or_else(|| Error::new(Code::WrongState, "No folder is linked."))
}

async fn handle(key: &str) -> Result<Folder, Error> {
    let gone = || Error::new(Code::WrongState, "The browser no longer knows the folder. Unlink it, and link it again.");
    Folder::stored(key).await.map_err(browser_error)?.ok_or_else(gone)
}

pub fn state(app: &App) -> Option<FolderState> {
    let link = app.folder.as_ref()?;
    let problem = |(path, tracked): (&String, &reenact_api::folder::Tracked)| {
        Some((path.clone(), tracked.id.clone(), tracked.problem.clone()?))
    };
    Some(FolderState {
        key: link.key.clone(),
        name: link.name.clone(),
        access: app.folder_access.clone(),
        environments: link.environments(),
        environment: link.environment.clone(),
        project_error: link.project().err().map(|error| error.message),
        problems: link.files.iter().filter_map(problem).collect(),
    })
}

pub async fn link(mut app: StateGuard, key: String) -> Result<(), Error> {
    app.require_idle()?;
    if app.folder.is_some() {
        return Err(Error::new(Code::WrongState, "A folder is linked already. Unlink it first."));
    }
    let (name, browser_only) = (handle(&key).await?.name(), store::ids().await?.into_iter().chain(store::bin().await?));
    app.folder = Some(Link { key, name, browser_only: browser_only.collect(), ..Link::default() });
    app.save_folder().await?;
    sync(app).await;
    Ok(())
}

/// A test with a change that its file does not have stays in the library.
pub async fn unlink(app: StateGuard) -> Result<(), Error> {
    let mut app = sync(app).await;
    app.require_idle()?;
    let (link, summaries) = (linked(&mut app)?.clone(), store::summaries().await?);
    let is_in_its_file = |id: &str, updated| {
        link.file_of(id).is_some_and(|(_, tracked)| tracked.problem.is_none() && tracked.updated == Some(updated))
    };
    let leaving: Vec<String> =
        summaries.into_iter().filter(|test| is_in_its_file(&test.id, test.updated)).map(|test| test.id).collect();
    // First, or a sync could take their deletion for the person's and delete their files.
    app.folder = None;
    app.folder_access = Access::Granted;
    if let Err(error) = app.save_folder().await {
        app.folder = Some(link);
        return Err(error);
    }
    Folder::forget(&link.key).await.or_log();
    library::delete(&mut app, &leaving).await.map(drop)
}

pub async fn choose_environment(app: &mut App, name: Option<String>) -> Result<(), Error> {
    app.require_idle()?;
    let link = linked(app)?;
    if name.as_ref().is_some_and(|name| !link.environments().contains(name)) {
        return Err(Error::new(Code::InvalidRequest, "The project file has no such environment."));
    }
    link.environment = name;
    // Their verdicts are of the other one.
    app.suite = None;
    app.run = None;
    app.remember().await;
    app.save_folder().await
}

pub async fn add(app: &mut App, ids: &[String]) -> Result<(), Error> {
    linked(app)?.browser_only.retain(|id| !ids.contains(id));
    app.save_folder().await
}

/// Has a test get no file.
pub async fn keep_out(app: &mut App, id: String) -> Result<(), Error> {
    let Some(link) = &mut app.folder else { return Ok(()) };
    link.browser_only.insert(id);
    app.save_folder().await
}

pub async fn resolve(app: StateGuard, path: &str, shown: Option<String>, keep: Side) -> Result<(), Error> {
    let mut app = sync(app).await;
    app.require_idle()?;
    let stale = || {
        Error::new(Code::WrongState, format!("{path} has changed again, so nothing was done. Look at it once more."))
    };
    let link = linked(&mut app)?;
    let is_as_shown =
        |problem: &Option<Problem>| matches!(problem, Some(Problem::Conflict(own)) if own.file_hash == shown);
    let mut tracked = link.files.get(path).filter(|tracked| is_as_shown(&tracked.problem)).ok_or_else(stale)?.clone();
    let folder = handle(&link.key).await?;
    let own = library::read(&app, Some(&tracked.id)).await?;
    let (losing, note) = match keep {
        Side::Browser => {
            tracked.file_hash = shown;
            (disk::read_test(&folder, path).await?.test, "version from the file")
        }
        Side::File => {
            tracked.test_hash = Some(content_hash(&own, path));
            (Some(own), "version from this browser")
        }
    };
    if let Some(losing) = losing {
        let copy = library::put_copy(losing, note).await?;
        store::delete(std::slice::from_ref(&copy)).await?;
        linked(&mut app)?.browser_only.insert(copy);
    }
    tracked.stamps.clear();
    linked(&mut app)?.files.insert(path.to_owned(), tracked);
    app.save_folder().await?;
    sync(app).await;
    Ok(())
}
