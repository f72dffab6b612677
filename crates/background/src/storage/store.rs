//! Reads and writes the library, the settings and the secrets.

use crate::storage::log::OrLog;
use crate::storage::revision;
use reenact_api::library::{self, Header, Summary};
use reenact_api::settings::Settings;
use reenact_chrome::ChromeError;
use reenact_chrome::global::now;
use reenact_chrome::storage::{Entries, LOCAL, SESSION};
use reenact_model::secret::Vault;
use reenact_model::{Code, Error, Test};
use serde_json::json;
use std::collections::BTreeMap;

/// The ids of deleted tests, which stay until the person empties the bin or the disk is full.
const BIN: &str = "bin";
/// For the name of each file that was opened, the id of its test. A call may name a flow by its file.
const FILES: &str = "files";

/// A read that failed says nothing about what is stored, so it is never taken for empty data.
pub fn read_error(failure: ChromeError) -> Error {
    Error::new(Code::StorageFailed, format!("Reenact could not read its storage ({failure}). Nothing was changed."))
}

pub fn write_error(failure: ChromeError) -> Error {
    let advice = "The disk may be full: free some space or delete tests. No stored test is harmed.";
    Error::new(Code::StorageFailed, format!("Reenact could not save ({failure}). {advice}"))
}

pub async fn write(entries: &Entries) -> Result<(), Error> {
    revision::advance();
    // Twice, since a failure that passes by itself is no reason to lose what is in the bin.
    if LOCAL.set(entries).await.is_ok() || LOCAL.set(entries).await.is_ok() {
        return Ok(());
    }
    empty_bin().await.or_log();
    LOCAL.set(entries).await.map_err(write_error)
}

pub async fn put(test: &Test) -> Result<(), Error> {
    write(&library::entries(test, library::ALL_STEPS, now())).await
}

pub async fn read(id: &str) -> Result<Test, Error> {
    let key = library::header_key(id);
    let stored = LOCAL.get(&[&key]).await.map_err(read_error)?;
    let header =
        stored.get(&key).ok_or_else(|| Error::new(Code::NoSuchTest, format!("The library has no test {id}.")))?;
    let header = Header::read(id, header)?;
    let chunks = LOCAL.get(&library::chunk_keys(id, header.steps)).await.map_err(read_error)?;
    library::assemble(header, &chunks)
}

/// The ids of all tests that are not deleted, sorted.
pub async fn ids() -> Result<Vec<String>, Error> {
    let (keys, deleted) = (LOCAL.keys().await.map_err(read_error)?, bin().await?);
    let all = keys.iter().filter_map(|key| library::id_of(key)).map(str::to_owned);
    let mut ids: Vec<String> = all.filter(|id| !deleted.contains(id)).collect();
    ids.sort();
    Ok(ids)
}

async fn summaries_of(ids: &[String]) -> Result<Vec<Summary>, Error> {
    let keys: Vec<String> = ids.iter().map(|id| library::header_key(id)).collect();
    let headers = LOCAL.get(&keys).await.map_err(read_error)?;
    Ok(ids.iter().zip(&keys).filter_map(|(id, key)| Some(Summary::read(id, headers.get(key)?))).collect())
}

pub async fn summary(id: &str) -> Result<Option<Summary>, Error> {
    Ok(summaries_of(&[id.to_owned()]).await?.pop())
}

pub async fn summaries() -> Result<Vec<Summary>, Error> {
    summaries_of(&ids().await?).await
}

/// The tests in the bin, the one deleted last first.
pub async fn deleted_summaries() -> Result<Vec<Summary>, Error> {
    let mut ids = bin().await?;
    ids.reverse();
    summaries_of(&ids).await
}

pub async fn opened_files() -> Result<BTreeMap<String, String>, Error> {
    let stored = LOCAL.get(&[FILES]).await.map_err(read_error)?.remove(FILES);
    Ok(stored.and_then(|files| serde_json::from_value(files).ok()).unwrap_or_default())
}

pub async fn note_opened_file(name: String, id: String) -> Result<(), Error> {
    let mut files = opened_files().await?;
    files.insert(name, id);
    LOCAL.set(&json!({ FILES: files })).await.map_err(write_error)
}

pub async fn bin() -> Result<Vec<String>, Error> {
    let stored = LOCAL.get(&[BIN]).await.map_err(read_error)?.remove(BIN);
    Ok(stored.and_then(|ids| serde_json::from_value(ids).ok()).unwrap_or_default())
}

/// Moves tests into the bin. On a full disk they are erased, since the space is needed now, and the result is false.
pub async fn delete(deleted: &[String]) -> Result<bool, Error> {
    let mut ids = bin().await?;
    ids.retain(|other| !deleted.contains(other));
    ids.extend_from_slice(deleted);
    revision::advance();
    if LOCAL.set(&json!({ BIN: ids })).await.is_ok() {
        return Ok(true);
    }
    erase(deleted).await.map(|()| false)
}

/// Takes a test out of the bin, if it is there.
pub async fn undelete(id: &str) -> Result<(), Error> {
    let (deleted, rest): (Vec<String>, Vec<String>) = bin().await?.into_iter().partition(|other| other == id);
    if deleted.is_empty() {
        return Ok(());
    }
    revision::advance();
    LOCAL.set(&json!({ BIN: rest })).await.map_err(write_error)
}

/// Removes tests for good.
async fn erase(ids: &[String]) -> Result<(), Error> {
    let mut keys = LOCAL.keys().await.map_err(read_error)?;
    keys.retain(|key| ids.iter().any(|id| library::belongs_to(key, id)));
    LOCAL.remove(&keys).await.map_err(write_error)?;
    SESSION.remove(&ids.iter().map(|id| vault_key(id)).collect::<Vec<_>>()).await.map_err(write_error)
}

pub async fn empty_bin() -> Result<(), Error> {
    revision::advance();
    erase(&bin().await?).await?;
    LOCAL.remove(&[BIN]).await.map_err(write_error)
}

/// A section that is not valid is at its default, and the others are as stored.
pub async fn settings() -> Result<Settings, Error> {
    let stored = LOCAL.get(&Settings::KEYS).await.map_err(read_error)?;
    let with_section = |settings: Settings, entry| settings.with(&[entry].into_iter().collect()).unwrap_or(settings);
    Ok(stored.into_iter().fold(Settings::default(), with_section))
}

pub async fn set_settings(settings: &Settings) -> Result<(), Error> {
    LOCAL.set(settings).await.map_err(write_error)
}

fn vault_key(id: &str) -> String {
    format!("secrets/{id}")
}

/// The values that were given for a test's secrets, on the sites where it types them now.
pub async fn vault_for(test: &Test) -> Result<Vault, Error> {
    let key = vault_key(&test.details.id);
    let stored = SESSION.get(&[&key]).await.map_err(read_error)?.remove(&key);
    Ok(Vault::from_stored(stored.unwrap_or_default(), test))
}

/// If this fails, a replay asks for the values.
pub async fn set_vault(test: &Test, vault: &Vault) {
    SESSION.set(&json!({ vault_key(&test.details.id): vault.to_stored(test) })).await.or_log();
}
