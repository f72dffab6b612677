//! Scans a page's controls for the person, and writes page objects for them.

use crate::agent::publish;
use crate::driver::workable_tab;
use crate::library::saving;
use crate::state::StateGuard;
use reenact_api::reply::{Delivered, Scanned};
use reenact_model::format::Format;
use reenact_model::id::TabId;
use reenact_model::locator::strategy::Ranking;
use reenact_model::{Error, address};

pub async fn scan(app: StateGuard, tab: Option<TabId>, ranking: Option<Ranking>) -> Result<Scanned, Error> {
    let tab = workable_tab(tab).await?;
    let (title, address) = (app.vault.redact(&tab.title), app.vault.redact(address::without_query(&tab.url)));
    Ok(Scanned { scripts: publish::scan(app, Some(tab.id), ranking).await?, tab_id: tab.id, title, address })
}

/// Without `scanned`, scans the tab now.
pub async fn page_object(
    app: StateGuard,
    scanned: Option<Scanned>,
    tab: Option<TabId>,
    format: Option<Format>,
    save: bool,
) -> Result<Delivered, Error> {
    let format = format.unwrap_or(app.settings.export.format);
    let page = match scanned {
        Some(scanned) => {
            drop(app);
            scanned
        }
        None => scan(app, tab, None).await?,
    };
    saving::deliver(reenact_codegen::page_object(&page.title, &page.address, &page.scripts, format)?, save).await
}
