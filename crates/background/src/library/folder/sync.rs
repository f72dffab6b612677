//! Brings the library and the linked folder together, file by file.

use super::disk::{self, Scan, TestFile};
use crate::library;
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use crate::storage::{revision, store};
use reenact_api::folder::{Conflict, Link, Problem, Reconciliation, Tracked, content_hash, is_path, resolve};
use reenact_api::library::Summary;
use reenact_api::reply::Access;
use reenact_chrome::file_system::Folder;
use reenact_chrome::global::now;
use reenact_model::{Code, Error, Test};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

type Summaries = BTreeMap<String, Summary>;

/// A flow that is found by a call may call another.
const MOST_ROUNDS: usize = 4;

thread_local!(static LAST_READ: RefCell<(String, Rc<Summaries>)> = RefCell::default());

/// By id. An open page asks for a sync every few seconds, and mostly nothing has changed.
async fn summaries() -> Result<Rc<Summaries>, Error> {
    let (revision, known) = LAST_READ.with_borrow(Clone::clone);
    if revision == revision::current() {
        return Ok(known);
    }
    let all = Rc::new(store::summaries().await?.into_iter().map(|test| (test.id.clone(), test)).collect());
    LAST_READ.set((revision::current(), Rc::clone(&all)));
    Ok(all)
}

fn called_files(link: &Link, tests: &Summaries) -> BTreeSet<String> {
    let calls = link.files.iter().filter_map(|(path, tracked)| Some((path, &tests.get(&tracked.id)?.calls)));
    calls
        .flat_map(|(path, names)| names.iter().filter(|name| is_path(name)).filter_map(|name| resolve(path, name)))
        .collect()
}

/// Does nothing during a recording or a replay. The lock is let go while the folder is searched.
pub async fn sync(mut app: StateGuard) -> StateGuard {
    let mut searched = None;
    for _ in 0..MOST_ROUNDS {
        let Some(link) = app.folder.clone().filter(|_| app.require_idle().is_ok()) else { break };
        let called = called_files(&link, &summaries().await.unwrap_or_default());
        if searched.replace(called.clone()).is_some_and(|searched| called.is_subset(&searched)) {
            break;
        }
        drop(app);
        let scanned = scan(&link, called).await;
        app = lock_state().await;
        if app.folder.as_ref().is_none_or(|now| now.key != link.key) || app.require_idle().is_err() {
            break;
        }
        let outcome = match scanned {
            Ok(Some((folder, scan))) => reconcile_all(&mut app, &folder, scan).await.map(|()| Access::Granted),
            Ok(None) => Ok(Access::Lost),
            Err(error) => Err(error),
        };
        let access = outcome.unwrap_or_else(|error| Access::Failed(error.message));
        if std::mem::replace(&mut app.folder_access, access) != app.folder_access {
            app.show();
        }
    }
    app
}

/// `None` without the permission.
async fn scan(link: &Link, called: BTreeSet<String>) -> Result<Option<(Folder, Scan)>, Error> {
    let folder = super::handle(&link.key).await?;
    if !folder.is_permitted().await.map_err(disk::disk_error)? {
        return Ok(None);
    }
    disk::scan(&folder, link, called).await.map(|scan| Some((folder, scan)))
}

async fn reconcile_all(app: &mut App, folder: &Folder, scan: Scan) -> Result<(), Error> {
    app.require_saved().await?;
    let Some(link) = app.folder.clone() else { return Ok(()) };
    let mut round =
        Round { folder, link, tests: summaries().await?, bin: store::bin().await?, deleted: Vec::new(), app };
    let outcome = round.run(scan).await;
    let Round { link, .. } = round;
    if app.folder.as_ref() != Some(&link) {
        app.folder = Some(link);
        app.save_folder().await?;
        app.remember().await;
    }
    outcome
}

/// One pass over the files. The scan only says where to look: each file is read again before anything is decided.
struct Round<'a> {
    app: &'a mut App,
    folder: &'a Folder,
    link: Link,
    /// As they were when the round began.
    tests: Rc<Summaries>,
    bin: Vec<String>,
    /// The tests whose files have gone in this round.
    deleted: Vec<Test>,
}

impl Round<'_> {
    async fn run(&mut self, scan: Scan) -> Result<(), Error> {
        self.link.project_file = scan.project_file;
        let has_changed = |path: &String, tracked: &Tracked| {
            let is_touched =
                tracked.stamps.iter().any(|(own, stamp)| scan.stamps.get(own).copied().flatten() != *stamp);
            let is_due = !tracked.stamps.contains_key(path) || matches!(tracked.problem, Some(Problem::Unwritable(_)));
            is_touched || is_due || tracked.updated != self.tests.get(&tracked.id).map(|test| test.updated)
        };
        // The known files go first, so that one which was moved has given up its id.
        let known = self.link.files.iter().filter(|(path, tracked)| has_changed(path, tracked)).map(|(path, _)| path);
        let new = scan.tests.iter().filter(|path| !self.link.files.contains_key(*path));
        for path in known.chain(new).cloned().collect::<Vec<_>>() {
            self.reconcile(path).await?;
        }
        self.follow_moves().await?;
        let tracked: BTreeSet<&String> = self.link.files.values().map(|tracked| &tracked.id).collect();
        let needs_file = |test: &&Summary| {
            let is_left_out = self.link.browser_only.contains(&test.id) || self.bin.contains(&test.id);
            test.problem.is_none() && !tracked.contains(&test.id) && !is_left_out
        };
        let unwritten: Vec<Summary> = self.tests.values().filter(needs_file).cloned().collect();
        // While the project file cannot be read, it is not known where they go.
        if self.link.project().is_err() {
            return Ok(());
        }
        for Summary { id, title, .. } in unwritten {
            let path = self.free_path(&title, None).await?;
            let tracked = Tracked { id_in_file: id.clone(), id, made_at: Some(now()), ..Tracked::default() };
            self.link.files.insert(path.clone(), tracked);
            self.reconcile(path).await?;
        }
        Ok(())
    }

    /// A file that is copied and then deleted has moved. The copy takes over its id, by which other tests may call it.
    async fn follow_moves(&mut self) -> Result<(), Error> {
        for test in std::mem::take(&mut self.deleted) {
            let copy = self.link.copy_of(&test).filter(|_| self.bin.contains(&test.details.id));
            let Some((path, id)) = copy.map(|(path, tracked)| (path.clone(), tracked.id.clone())) else { continue };
            library::delete(self.app, std::slice::from_ref(&id)).await?;
            self.bin.push(id);
            self.link.files.remove(&path);
            self.reconcile(path).await?;
        }
        Ok(())
    }

    /// The best path for a title that is no other file's than `own`.
    async fn free_path(&self, title: &str, own: Option<&str>) -> Result<String, Error> {
        for path in self.link.paths_for(title) {
            let is_unknown = self.link.files.get(&path).is_none_or(Tracked::is_gone);
            if own == Some(&path) || (is_unknown && disk::is_unused(self.folder, &path).await?) {
                return Ok(path);
            }
        }
        Err(Error::new(Code::LimitExceeded, "The folder has no free name for it."))
    }

    /// The library's side. One that is damaged or was erased has nothing to lose, and takes the file's.
    async fn test_of(&self, tracked: &mut Tracked) -> Result<Option<Test>, Error> {
        if self.bin.contains(&tracked.id) {
            return Ok(None);
        }
        match library::read(self.app, Some(&tracked.id)).await {
            Ok(test) => Ok(Some(test)),
            Err(error) if matches!(error.code, Code::NoSuchTest | Code::DamagedEntry) => {
                tracked.file_hash = None;
                tracked.test_hash = None;
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    async fn reconcile(&mut self, mut path: String) -> Result<(), Error> {
        let mut tracked = self.link.files.get(&path).cloned().unwrap_or_default();
        // Before the read, so that a file which was only half written then counts as changed once it is whole.
        let stamp = disk::stamp_of(self.folder, &path).await?;
        match disk::read_test(self.folder, &path).await {
            Ok(file) => {
                if file.test.as_ref().is_some_and(|test| tracked.is_replaced_by(test)) {
                    self.give_up_path(&mut path, &mut tracked).await?;
                }
                self.bring_together(&mut path, &mut tracked, file).await?;
            }
            Err(error) => {
                tracked.stamps = [(path.clone(), stamp)].into();
                // A file that is replaced while it is read cannot be read for a moment.
                if error.code == Code::Browser {
                    tracked.stamps.clear();
                }
                tracked.updated = self.tests.get(&tracked.id).map(|test| test.updated);
                tracked.problem = Some(Problem::Unreadable(error.message));
            }
        }
        if tracked.id.is_empty() && tracked.problem.is_none() {
            self.link.files.remove(&path);
        } else {
            self.link.files.insert(path, tracked);
        }
        Ok(())
    }

    /// Treats a test's file as deleted, so that its id is free for wherever it has gone. A conflict stays as it is.
    async fn give_up_path(&mut self, path: &mut String, tracked: &mut Tracked) -> Result<(), Error> {
        let mut deleted = tracked.clone();
        self.bring_together(path, &mut deleted, TestFile { test: None, stamps: Default::default() }).await?;
        if deleted.is_gone() {
            *tracked = deleted;
        }
        Ok(())
    }

    async fn bring_together(
        &mut self,
        path: &mut String,
        tracked: &mut Tracked,
        mut file: TestFile,
    ) -> Result<(), Error> {
        tracked.problem = None;
        if let Some(test) = &mut file.test {
            // A file that comes where another was deleted may be any test.
            if tracked.id.is_empty() || (tracked.is_gone() && tracked.id_in_file != test.details.id) {
                self.link.files.remove(path);
                tracked.id = self.link.claim_id(path, &test.details.id);
            }
            tracked.id_in_file = std::mem::replace(&mut test.details.id, tracked.id.clone());
        }
        let own = self.test_of(tracked).await?;
        let hash = |test: &Option<Test>| test.as_ref().map(|test| content_hash(test, path));
        let (file_hash, test_hash) = (hash(&file.test), hash(&own));
        tracked.stamps = file.stamps;
        let agreed = match (tracked.reconcile(&file_hash, &test_hash), file.test, own) {
            (Reconciliation::LoadFile, Some(test), _) => {
                self.load(test).await?;
                tracked.made_at = None;
                Ok((file_hash.clone(), file_hash))
            }
            (Reconciliation::DeleteTest, _, own) => {
                library::delete(self.app, std::slice::from_ref(&tracked.id)).await?;
                self.bin.push(tracked.id.clone());
                self.deleted.extend(own);
                Ok((None, None))
            }
            (Reconciliation::WriteFile, _, Some(test)) => {
                self.write(path, tracked, test).await.map(|hash| (Some(hash.clone()), Some(hash))).map_err(unwritable)
            }
            (Reconciliation::DeleteFile, ..) => {
                tracked.stamps = [(path.clone(), None)].into();
                self.folder.remove(path).await.map(|()| (None, None)).map_err(disk::disk_error).map_err(unwritable)
            }
            (Reconciliation::Conflict, file, Some(own)) => {
                Err(Problem::Conflict(Conflict::between(&own, file.as_ref(), path)))
            }
            _ => Ok((file_hash, test_hash)),
        };
        match agreed {
            Ok(hashes) => (tracked.file_hash, tracked.test_hash) = hashes,
            Err(problem) => tracked.problem = Some(problem),
        }
        tracked.updated =
            store::summary(&tracked.id).await?.filter(|_| !self.bin.contains(&tracked.id)).map(|test| test.updated);
        Ok(())
    }

    async fn load(&mut self, test: Test) -> Result<(), Error> {
        let id = test.details.id.clone();
        store::put(&test).await?;
        if self.bin.contains(&id) {
            store::undelete(&id).await?;
            self.bin.retain(|other| *other != id);
        }
        self.app.outdate_results(&id);
        if self.app.is_current(&id) {
            self.app.switch_to(Some(test)).await?;
        }
        Ok(())
    }

    /// Returns the hash of what both now hold.
    async fn write(&mut self, path: &mut String, tracked: &mut Tracked, own: Test) -> Result<String, Error> {
        let may_move = tracked.may_be_renamed(now())
            && self.link.project().is_ok_and(|project| {
                let login = project.login.and_then(|login| resolve(reenact_model::project::FILE_NAME, &login));
                login.as_ref() != Some(path) && !called_files(&self.link, &self.tests).contains(path)
            });
        let new_path = if may_move { self.free_path(&own.details.title, Some(path)).await? } else { path.clone() };
        let mut written = own.clone();
        written.details.id.clone_from(&tracked.id_in_file);
        disk::write_test(self.folder, &new_path, &written, tracked.file_hash.is_none()).await?;
        if new_path != *path {
            self.folder.remove(path).await.or_log();
            self.link.files.remove(path);
            *path = new_path;
        }
        // Someone may have written it too, just now. With no stamps, the next round reads it and compares.
        tracked.stamps.clear();
        Ok(content_hash(&own, path))
    }
}

fn unwritable(error: Error) -> Problem {
    Problem::Unwritable(error.message)
}
