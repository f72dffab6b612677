//! Gives the browser a storage state before a run, and reads one after it.

use crate::Player;
use crate::routes::Route;
use reenact_model::storage_state::{Item, OriginStorage, StorageState};
use reenact_model::{Error, text};
use reenact_protocol::page::Frame;
use reenact_protocol::request;
use std::collections::BTreeSet;

fn left_out(records: u32, origin: &str) -> Option<String> {
    let counted = text::count(records as usize, "IndexedDB record");
    (records > 0).then(|| format!("The storage state lacks {counted} of {origin}: only plain JSON values are kept."))
}

impl Player {
    /// Goes to an empty page of an origin, where its storage can be reached and the app cannot write to it.
    pub(crate) async fn open_empty_page(&self, origin: &str) -> Result<Frame, Error> {
        self.restart_clock();
        self.with_tab(|tab| tab.dialog = None);
        self.add_route(Route::BlankPages).await?;
        let arrived = self.navigate(&format!("{origin}/?reenact-empty-page")).await;
        self.remove_route(self.tab(), &Route::BlankPages).await;
        arrived.map(|()| Frame::top(self.tab()))
    }

    /// For a profile that is empty. Returns its warnings.
    pub async fn restore_storage_state(&self, state: &StorageState) -> Result<Vec<String>, Error> {
        if !state.cookies.is_empty() {
            self.driver.add_cookies(self.tab(), &state.cookies).await?;
        }
        let mut warnings = Vec::new();
        for stored in state.origins.iter().filter(|stored| !stored.is_empty()) {
            let frame = self.open_empty_page(&stored.origin).await?;
            let entries = [&stored.local_storage, &stored.session_storage]
                .map(|items| items.iter().map(|item| (item.name.clone(), item.value.clone())).collect());
            self.driver.call_or_inject(frame, request::SwapStorage(entries)).await?;
            if !stored.databases.is_empty() {
                let writing = request::WriteDatabases(serde_json::json!(stored.databases).to_string());
                warnings.extend(left_out(self.driver.call(frame, writing).await?, &stored.origin));
            }
        }
        Ok(warnings)
    }

    /// All cookies, and the storage of the test's origins and of these, which is emptied. With it come its warnings.
    pub async fn take_storage_state(
        &self,
        mut origins: BTreeSet<String>,
    ) -> Result<(StorageState, Vec<String>), Error> {
        origins.extend(self.plan.test.origins());
        origins.extend(self.driver.origins(self.tab()).await.into_iter().filter_map(|(_, origin)| origin));
        self.take_storage_of(origins).await
    }

    /// The same for these origins alone.
    pub async fn take_storage_of(&self, origins: BTreeSet<String>) -> Result<(StorageState, Vec<String>), Error> {
        let (mut state, mut warnings) = (StorageState::default(), Vec::new());
        for origin in origins {
            if !self.may_read(&origin).await {
                continue;
            }
            let frame = self.open_empty_page(&origin).await?;
            let entries = self.driver.call_or_inject(frame, request::SwapStorage(Default::default())).await?;
            let [local_storage, session_storage] =
                entries.map(|entries| entries.into_iter().map(|(name, value)| Item { name, value }).collect());
            let read = self.driver.call(frame, request::ReadDatabases).await?;
            warnings.extend(left_out(read.left_out, &origin));
            let databases = reenact_model::json::parse(&read.json, reenact_model::Code::Browser)?;
            let databases = databases.as_array().cloned().unwrap_or_default();
            state.origins.push(OriginStorage { origin, local_storage, session_storage, databases });
        }
        state.origins.retain(|stored| !stored.is_empty());
        state.cookies = self.driver.all_cookies(self.tab()).await?;
        Ok((state, warnings))
    }
}
