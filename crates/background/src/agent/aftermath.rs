//! What followed an agent's steps: what the page shows now, and what went wrong in it.

use super::activity;
use super::reading::{self, ReadScope, Reading};
use crate::driver::registry;
use reenact_agent::activity::Activity;
use reenact_chrome::global::{now, sleep};
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Action, Step};
use reenact_protocol::outline::{self, Line};
use serde_json::{Value, json};

/// How much of what changed comes with a result.
const LARGEST_CHANGES: usize = 6000;
/// Longer than most pages wait after the last key, or take to begin what a click has set off.
const DEBOUNCE_MS: f64 = 550.0;
/// How long a page that has begun to change must be still.
const STILL_MS: f64 = 120.0;
/// How long one request is waited for, and how long the page is in all.
const REQUEST_MS: f64 = 2000.0;
const LONGEST_MS: f64 = 2500.0;
const POLL_MS: u32 = 40;

/// The steps that have just been played in a tab.
pub struct Aftermath<'a> {
    pub scope: &'a ReadScope,
    pub tab: TabId,
    pub began: Timestamp,
    /// The last step, if its late effects are to be waited for.
    pub settling: Option<&'a Step>,
}

impl Aftermath<'_> {
    /// How long a page must be still before the answer. Typing changes its own field at once, whatever follows.
    fn patience_ms(&self, step: &Step, has_changed: bool) -> f64 {
        let has_news = || activity::with(self.tab, |activity| activity.has_news(self.began));
        match step.action {
            Action::Assert(_) | Action::Store(_) | Action::Wait { .. } | Action::Navigate | Action::Reload => 0.0,
            Action::Input { .. } => DEBOUNCE_MS,
            _ if has_changed || has_news() => 0.0,
            _ => DEBOUNCE_MS,
        }
    }

    async fn settled(&self, before: &[Line]) -> Option<Vec<Line>> {
        let Reading { mut lines, mut is_changing } = self.scope.outline_after_step(self.tab).await.ok()?;
        let Some(step) = self.settling else { return Some(lines) };
        let started = now();
        let mut until = started + self.patience_ms(step, lines != before);
        loop {
            let request = activity::with(self.tab, |activity| activity.latest_unfinished(self.began));
            let is_loading = registry()
                .read_tab(self.tab, |tab| tab.leaving_since.is_some() || (tab.loading && tab.parsed_at.is_none()));
            if is_changing || is_loading == Some(true) || request.is_some_and(|sent| now() - sent < REQUEST_MS) {
                until = until.max(now() + STILL_MS);
            }
            if now() >= until || now() - started > LONGEST_MS {
                return Some(lines);
            }
            sleep(POLL_MS).await;
            if registry().dialog_in(self.tab).is_some() {
                return None;
            }
            // Between two documents there is nothing to read.
            let Ok(later) = self.scope.outline_after_step(self.tab).await else { continue };
            if later.lines != lines {
                let waits_for_more = matches!(step.action, Action::Input { .. });
                until = if waits_for_more { until.max(now() + STILL_MS) } else { now() + STILL_MS };
            }
            Reading { lines, is_changing } = later;
        }
    }

    /// The tab's last outline, and the one that it has now.
    async fn outlines(&self) -> Option<(Vec<Line>, Vec<Line>)> {
        let before = reading::last_outline(self.tab).await.unwrap_or_default();
        let lines = self.settled(&before).await?;
        reading::remember(self.tab, &lines).await;
        Some((before, lines))
    }

    /// What is different from the last outline of the tab. After a load, that is the new page.
    pub async fn changes(&self) -> Option<String> {
        let (before, lines) = self.outlines().await?;
        let prefix =
            |lines: &[Line]| lines.iter().flat_map(Line::references).find_map(outline::prefix_of).map(str::to_owned);
        let is_new_page = prefix(&before).zip(prefix(&lines)).is_some_and(|(then, now)| then != now);
        let changes = if is_new_page { self.scope.write(&lines) } else { self.scope.changes(&before, &lines) };
        Some(outline::join(&changes, LARGEST_CHANGES))
    }

    /// The lines of the whole outline.
    pub async fn outline(&self) -> Option<Vec<String>> {
        self.outlines().await.map(|(_, lines)| self.scope.write(&lines))
    }

    /// Adds the status of a page that loaded, and the errors, requests and downloads that are worth telling.
    pub async fn tell_activity(&self, result: &mut Value) {
        let is_quiet =
            |activity: &mut Activity| !activity.has_untold() && activity.latest_unfinished(self.began).is_none();
        if !activity::with(self.tab, is_quiet) {
            let news =
                activity::read(self.scope, self.tab, |activity, reader| activity.take_news(reader, self.began)).await;
            super::extend(result, json!(news));
        }
        if let Some(status) = activity::with(self.tab, |activity| activity.page_status(self.began)) {
            result["httpStatus"] = status.into();
        }
        let downloads = activity::downloads(self.scope, self.tab).await;
        if !downloads.is_empty() {
            result["downloads"] = downloads.into();
        }
    }
}
