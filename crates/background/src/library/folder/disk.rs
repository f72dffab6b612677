//! Finds, reads and writes the test files of a folder.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures::future::try_join_all;
use reenact_api::folder::{Link, Stamp, resolve};
use reenact_chrome::ChromeError;
use reenact_chrome::file::{File, read_base64, read_text};
use reenact_chrome::file_system::Folder;
use reenact_model::json::MAX_FILE_BYTES;
use reenact_model::project::{FILE_NAME, is_searched, is_test_file};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, Test, flow};
use std::collections::{BTreeMap, BTreeSet};

/// How many files and folders are looked at.
const MOST_ENTRIES: usize = 20_000;

/// By path, with `None` for a file that is not there.
pub type Stamps = BTreeMap<String, Option<Stamp>>;

pub struct Scan {
    pub project_file: Option<Result<String, String>>,
    /// Of the project's tests, and of all other files that the link has met.
    pub stamps: Stamps,
    pub tests: BTreeSet<String>,
}

pub struct TestFile {
    /// Absent if there is no such file.
    pub test: Option<Test>,
    pub stamps: Stamps,
}

pub fn disk_error(failure: ChromeError) -> Error {
    Error::new(Code::Browser, failure.0)
}

fn stamp(file: &File) -> Stamp {
    Stamp { modified: Timestamp(file.last_modified()), size: file.size() as u64 }
}

pub async fn stamp_of(folder: &Folder, path: &str) -> Result<Option<Stamp>, Error> {
    Ok(folder.file(path).await.map_err(disk_error)?.as_ref().map(stamp))
}

/// Whether there is neither such a file, nor the uploads and baselines that a deleted one has left.
pub async fn is_unused(folder: &Folder, path: &str) -> Result<bool, Error> {
    let beside = resolve(path, &reenact_model::attachment::folder_beside(flow::file_name(path))).unwrap_or_default();
    Ok(stamp_of(folder, path).await?.is_none() && folder.folder(&beside).await.map_err(disk_error)?.is_none())
}

async fn walk(start: Folder, path: String, stamps: &mut Stamps, seen: &mut usize) -> Result<(), Error> {
    let mut waiting = vec![(start, path)];
    while let Some((folder, path)) = waiting.pop() {
        let entries = folder.entries().await.map_err(disk_error)?;
        *seen += entries.len();
        if *seen > MOST_ENTRIES {
            let advice = format!("Link a smaller folder, or name the tests' folders under \"tests\" in {FILE_NAME}.");
            return Err(Error::new(Code::LimitExceeded, format!("It holds more than 20,000 files. {advice}")));
        }
        let path_of = |name: &str| format!("{path}/{name}").trim_start_matches('/').to_owned();
        let searched = entries.iter().filter(|entry| is_searched(&entry.name));
        waiting.extend(searched.filter_map(|entry| Some((entry.as_folder()?, path_of(&entry.name)))));
        let tests: Vec<_> =
            entries.iter().filter(|entry| is_test_file(&entry.name) && entry.as_folder().is_none()).collect();
        let files = try_join_all(tests.iter().map(|entry| entry.file())).await.map_err(disk_error)?;
        stamps.extend(tests.iter().zip(files).map(|(entry, file)| (path_of(&entry.name), file.as_ref().map(stamp))));
    }
    Ok(())
}

/// `called` are the files that tests call, which may lie outside the project's folders of tests.
pub async fn scan(folder: &Folder, link: &Link, called: BTreeSet<String>) -> Result<Scan, Error> {
    // A folder that has been moved must not look like one whose files were all deleted.
    folder.entries().await.map_err(disk_error)?;
    let project_file = match folder.file(FILE_NAME).await.map_err(disk_error)? {
        Some(file) => Some(read_text(&file, MAX_FILE_BYTES).await.map_err(|error| error.message)),
        None => None,
    };
    let (mut stamps, mut named, mut seen) = (Stamps::new(), called, 0);
    let current = Link { project_file: project_file.clone(), environment: link.environment.clone(), ..Link::default() };
    // While the project file cannot be read, the files that are known are followed, and no others.
    if let Ok(project) = current.project() {
        let of_handlers = project.defaults().calls().into_iter().filter(|name| reenact_api::folder::is_path(name));
        named.extend(project.login.clone().into_iter().chain(of_handlers).filter_map(|path| resolve(FILE_NAME, &path)));
        for path in project.test_paths().into_iter().filter_map(|path| resolve(FILE_NAME, path)) {
            match folder.folder(&path).await.map_err(disk_error)? {
                Some(inner) => walk(inner, path, &mut stamps, &mut seen).await?,
                None => _ = named.insert(path),
            }
        }
    }
    let mut tests: BTreeSet<String> = stamps.keys().chain(&named).cloned().collect();
    let known =
        link.files.iter().filter(|(_, tracked)| !tracked.is_gone()).flat_map(|(_, tracked)| tracked.stamps.keys());
    let others: Vec<&String> = named.iter().chain(known).filter(|path| !stamps.contains_key(*path)).collect();
    let found = try_join_all(others.iter().map(|path| stamp_of(folder, path))).await?;
    stamps.extend(others.into_iter().cloned().zip(found));
    tests.retain(|path| stamps.get(path).is_some_and(Option::is_some));
    Ok(Scan { project_file, stamps, tests })
}

/// With its uploads and baselines. A step says so if one of those is missing.
pub async fn read_test(folder: &Folder, path: &str) -> Result<TestFile, Error> {
    let file = folder.file(path).await.map_err(disk_error)?;
    let mut stamps = Stamps::from([(path.to_owned(), file.as_ref().map(stamp))]);
    let Some(file) = file else { return Ok(TestFile { test: None, stamps }) };
    let mut test = Test::read(read_text(&file, MAX_FILE_BYTES).await?.into())?;
    let mut beside = BTreeMap::new();
    for written in test.attach(|_| None).into_iter().filter(|written| reenact_model::attachment::is_beside(written)) {
        let Some(whole) = resolve(path, &written) else { continue };
        let file = folder.file(&whole).await.map_err(disk_error)?;
        stamps.insert(whole, file.as_ref().map(stamp));
        if let Some(file) = file {
            let content = read_base64(&file, MAX_FILE_BYTES).await.map_err(|error| flow::within(&written, &error))?;
            beside.insert(written, content);
        }
    }
    test.attach(|written| beside.get(written).cloned());
    Ok(TestFile { test: Some(test), stamps })
}

/// A test that `is_new` to the folder replaces no file beside it, since that is another's.
pub async fn write_test(folder: &Folder, path: &str, test: &Test, is_new: bool) -> Result<(), Error> {
    let (text, beside) = test.to_files(flow::file_name(path));
    for (written, content) in beside {
        let damaged = || Error::new(Code::InvalidTest, format!("The content of {written} is damaged."));
        let (whole, bytes) = resolve(path, &written).zip(BASE64.decode(&content).ok()).ok_or_else(damaged)?;
        if is_new
            && let Some(file) = folder.file(&whole).await.map_err(disk_error)?
            && read_base64(&file, MAX_FILE_BYTES).await? != content
        {
            return Err(Error::new(Code::WrongState, format!("{whole} is there already, with other content.")));
        }
        folder.write(&whole, &bytes).await.map_err(disk_error)?;
    }
    folder.write(path, text.as_bytes()).await.map_err(disk_error)
}
