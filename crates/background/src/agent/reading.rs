//! Reading a page for an agent. Nothing is taken from a frame that is not shared.

use super::activity;
use crate::driver::{driver, observation, registry};
use crate::state::{App, lock_state};
use reenact_agent::gate::Permit;
use reenact_agent::policy::Policy;
use reenact_agent::privacy::Redact;
use reenact_agent::sharing::{Scope, SharedTabs};
use reenact_chrome::global::within;
use reenact_chrome::scripting::{self, World};
use reenact_model::id::{FrameId, TabId};
use reenact_model::locator::strategy::Ranking;
use reenact_model::scan::Control;
use reenact_model::secret::Vault;
use reenact_model::{Code, Error, address};
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_player::hooks::ScreenshotScope;
use reenact_player::tab_state::Dialog;
use reenact_protocol::outline::{self, Item, Line, Outline, Piece, Subject, WrittenLine};
use reenact_protocol::page::Frame;
use reenact_protocol::request;
use serde_json::{Value, json};
use std::rc::Rc;

pub(super) const READ_MS: u32 = 15_000;
const OUTLINES_KEPT: usize = 3;
const MOST_FRAMES: usize = 50;
pub const LARGEST_OUTLINE: usize = 1024 * 1024;

/// What may be seen at one moment, and how it is masked.
pub struct ReadScope {
    policy: Policy,
    sharing: SharedTabs,
    permit: Option<Rc<Permit>>,
    pub redact: Redact,
    pub secrets: Vault,
    pub ranking: Ranking,
}

/// A tab's outline at one moment.
pub struct Reading {
    pub lines: Vec<Line>,
    pub is_changing: bool,
}

/// What has been learned on the way through a tab's frames.
#[derive(Default)]
pub(super) struct Survey {
    frames_read: usize,
    is_changing: bool,
    has_new_elements: bool,
}

pub(super) fn silent() -> Error {
    Error::new(
        Code::Browser,
        "The page does not answer. It may be frozen, or show a dialog that only the person can close.",
    )
}

impl ReadScope {
    pub fn new(app: &App, permit: Option<Rc<Permit>>) -> Self {
        let mut secrets = Vault::default();
        let own = app
            .agents
            .records
            .secrets
            .values()
            .map(|(secret, _)| secret)
            .chain(app.vault.distinctive().map(|(_, secret)| secret));
        own.enumerate().for_each(|(number, secret)| secrets.insert(number.to_string(), secret.clone()));
        let (policy, sharing) = (app.settings.execution_policy.clone(), app.agents.scheduler.state.sharing.clone());
        Self {
            policy,
            sharing,
            permit,
            redact: app.settings.privacy.redact,
            secrets,
            ranking: app.settings.locators.clone(),
        }
    }

    pub async fn now(permit: &Rc<Permit>) -> Self {
        Self::new(&*lock_state().await, Some(permit.clone()))
    }

    pub fn is_disposable(&self) -> bool {
        self.policy.is_disposable
    }

    /// `address` is any URL on the origin in question.
    pub fn sees(&self, tab: TabId, address: &str) -> bool {
        let scope = Scope { policy: &self.policy, sharing: &self.sharing };
        address::origin(address).is_some_and(|origin| match &self.permit {
            Some(permit) => permit.may_read(scope, Some(tab), &origin),
            None => scope.covers(Some(tab), &origin),
        })
    }

    /// A sandboxed frame says "null", and goes by the address that it was checked under.
    pub(super) fn believes(&self, tab: TabId, origin: &str) -> Result<(), Error> {
        if origin == "null" || self.sees(tab, origin) { Ok(()) } else { Err(Error::not_shared()) }
    }

    /// The tab's `tabId`, `url` and `title`.
    pub async fn whereabouts(&self, tab: TabId) -> Result<Value, Error> {
        let found =
            reenact_chrome::tabs::get(tab).await.map_err(|_| Error::new(Code::NoSuchTab, "The tab has closed."))?;
        if !self.sees(tab, &found.url) {
            return Err(Error::not_shared());
        }
        Ok(self
            .secrets
            .redact_all(json!({ "tabId": tab, "url": self.redact.address(&found.url), "title": found.title })))
    }

    /// An open dialog, with its words only if they may be `read`.
    pub fn dialog(&self, dialog: &Dialog, read: bool) -> Value {
        json!({ "type": dialog.kind, "message": read.then(|| self.secrets.redact(&dialog.message)) })
    }

    fn write_line(&self, line: &Line) -> String {
        line.write(&|value| self.redact.value(value), &self.secrets)
    }

    pub fn write(&self, lines: &[Line]) -> Vec<String> {
        lines.iter().map(|line| self.write_line(line)).collect()
    }

    pub fn changes(&self, before: &[Line], after: &[Line]) -> Vec<String> {
        // Most of a page stays as it is, and need not be written.
        let start = before.iter().zip(after).take_while(|(then, now)| then == now).count();
        let end =
            before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(then, now)| then == now).count();
        let written = |lines: &[Line]| -> Vec<WrittenLine> {
            lines[start..lines.len() - end]
                .iter()
                .map(|line| WrittenLine::new(line, &|line| self.write_line(line)))
                .collect()
        };
        outline::changes(&written(before), &written(after))
    }

    /// Has the frames learn which of their elements have listeners. Without the debugger, an outline does without.
    async fn find_listeners(&self, tab: TabId) {
        if self.permit.is_none() || activity::watch(tab, false).await.is_err() {
            return;
        }
        let frames = driver().origins(tab).await.into_iter().take(MOST_FRAMES);
        let seen = frames.filter(|(_, origin)| origin.as_ref().is_some_and(|origin| self.sees(tab, origin)));
        let hearing = seen.map(|(frame, _)| driver().call_or_inject(frame, request::HearListeners));
        within(PAGE_TIMEOUT_MS, futures::future::join_all(hearing)).await;
        observation::announce_listeners(tab, |origin| self.sees(tab, origin)).await;
    }

    /// The outline of a tab, or of one element in it.
    pub async fn outline(&self, tab: TabId, inside: Option<&str>) -> Result<Vec<Line>, Error> {
        self.read(tab, inside, inside.map_or(Subject::Document, |_| Subject::Held)).await
    }

    /// With `held`, the subject is about the element that this ref or XPath names.
    pub async fn read(&self, tab: TabId, held: Option<&str>, subject: Subject) -> Result<Vec<Line>, Error> {
        let reading = async {
            let _tab_lock = registry().tab_lock(tab).lock_owned().await;
            self.find_listeners(tab).await;
            let frame = self.hold_named(tab, held).await?;
            self.frame_lines(frame, subject, &mut Survey::default()).await
        };
        within(READ_MS, reading).await.ok_or_else(silent)?
    }

    /// Listeners are looked for again only if the page has new elements.
    pub async fn outline_after_step(&self, tab: TabId) -> Result<Reading, Error> {
        let reading = async {
            let (_tab_lock, mut survey) = (registry().tab_lock(tab).lock_owned().await, Survey::default());
            let mut lines = self.frame_lines(Frame::top(tab), Subject::Document, &mut survey).await?;
            if survey.has_new_elements {
                self.find_listeners(tab).await;
                survey = Survey::default();
                lines = self.frame_lines(Frame::top(tab), Subject::Document, &mut survey).await?;
            }
            Ok(Reading { lines, is_changing: survey.is_changing })
        };
        within(READ_MS, reading).await.ok_or_else(silent)?
    }

    pub(super) async fn frame_lines(
        &self,
        frame: Frame,
        subject: Subject,
        survey: &mut Survey,
    ) -> Result<Vec<Line>, Error> {
        let enters_frames = matches!(subject, Subject::Document | Subject::Held);
        let tree = driver().origins(frame.tab).await;
        let is_seen = |other: &Frame| {
            tree.iter().any(|(known, origin)| {
                known == other && origin.as_ref().is_some_and(|origin| self.sees(frame.tab, origin))
            })
        };
        if !is_seen(&frame) {
            return Err(Error::not_shared());
        }
        let mut read: Option<Outline> =
            driver().call_or_inject(frame, request::Outline { prefix: None, subject: subject.clone() }).await?;
        if read.is_none() {
            let prefix = Some(lock_state().await.agents.scheduler.state.refs.new_prefix());
            read = driver().call_or_inject(frame, request::Outline { prefix, subject }).await?;
        }
        let read = read.ok_or_else(silent)?;
        self.believes(frame.tab, &read.origin)?;
        lock_state().await.agents.scheduler.state.refs.note_document(read.prefix, frame.tab, frame.id);
        survey.is_changing |= read.is_changing;
        survey.has_new_elements |= read.has_new_elements;
        let (mut lines, mut children) = (Vec::new(), None);
        for mut line in read.lines {
            let mut nested = Vec::new();
            for piece in &mut line.pieces {
                let Piece::Item(Item { role, reference: Some(reference), states, .. }) = piece else { continue };
                if role != "frame" || !enters_frames {
                    continue;
                }
                survey.frames_read += 1;
                if children.is_none() {
                    children = Some(driver().child_frames(frame, is_seen).await);
                }
                let child = match (
                    &children,
                    driver().call(frame, request::Hold { reference: reference.clone(), any_words: false }).await,
                ) {
                    (Some(children), Ok(())) if survey.frames_read <= MOST_FRAMES => {
                        driver().held_child(frame, children).await.ok().flatten()
                    }
                    _ => None,
                };
                let inner = match child {
                    Some((child, _)) => {
                        within(PAGE_TIMEOUT_MS * 2, Box::pin(self.frame_lines(child, Subject::Document, survey))).await
                    }
                    None => None,
                };
                match inner {
                    Some(Ok(inner)) => nested
                        .extend(inner.into_iter().map(|inner| Line { depth: inner.depth + line.depth + 1, ..inner })),
                    _ => states.push("not shared, or not loaded".into()),
                }
            }
            lines.push(line);
            lines.extend(nested);
        }
        Ok(lines)
    }

    pub async fn metadata(&self, tab: TabId) -> Result<Value, Error> {
        let reading = async {
            let custom =
                scripting::execute(tab, FrameId::TOP, "test-metadata.js", World::Main).await.unwrap_or_default();
            driver().call_or_inject(Frame::top(tab), request::Metadata).await.map(|page| (custom, page))
        };
        let (custom, page) = within(READ_MS, reading).await.ok_or_else(silent)??;
        self.believes(tab, &page.origin)?;
        let custom =
            custom.first().and_then(|ran| reenact_model::json::parse(ran.result.as_str()?, Code::Browser).ok());
        let own = ["testId", "projectName", "testName", "version"]
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), custom.as_ref()?.get(name)?.clone())));
        let mut metadata: serde_json::Map<_, _> = own.collect();
        metadata.extend(page.fields.into_iter().map(|(name, value)| (name, value.into())));
        metadata.extend(custom.map(|custom| ("custom".to_owned(), custom)));
        Ok(self.secrets.redact_all(metadata.into()))
    }

    /// Every control in the frames that `admits` takes, by their origins.
    pub async fn scan(
        &self,
        tab: TabId,
        limit: usize,
        highlight_ms: u32,
        admits: impl Fn(&str) -> bool,
    ) -> Result<Vec<Control>, Error> {
        let mut controls = Vec::new();
        for (frame, _) in
            driver().origins(tab).await.into_iter().filter(|(_, origin)| origin.as_deref().is_some_and(&admits))
        {
            let request = request::Scan {
                ranking: self.ranking.clone(),
                limit: limit.saturating_sub(controls.len()),
                highlight_ms,
            };
            let scanning = async {
                Ok((
                    driver().call_or_inject(frame, request).await?,
                    driver().frame_elements(frame, &self.ranking).await?,
                ))
            };
            let (elements, path) = match within(4 * READ_MS, scanning).await.unwrap_or_else(|| Err(silent())) {
                Err(error) if frame == Frame::top(tab) => return Err(error),
                found => found.unwrap_or_default(),
            };
            for mut element in elements {
                element.target.frames.clone_from(&path);
                self.secrets.scrub_element(&mut element);
                controls.push(element);
            }
        }
        Ok(reenact_model::scan::controls(controls))
    }
}

impl ScreenshotScope for ReadScope {
    fn sees(&self, tab: TabId, origin: &str) -> bool {
        self.sees(tab, origin)
    }

    fn secrets(&self) -> &Vault {
        &self.secrets
    }
}

/// Keeps an outline as the tab's latest, and returns the one before.
pub async fn remember(tab: TabId, lines: &[Line]) -> Option<Vec<Line>> {
    let mut app = lock_state().await;
    let kept = app.agents.outlines.entry(tab).or_default();
    let before = kept.last().cloned();
    if before.as_deref() != Some(lines) {
        kept.drain(..(kept.len() + 1).saturating_sub(OUTLINES_KEPT));
        kept.push(lines.to_vec());
    }
    before
}

pub async fn last_outline(tab: TabId) -> Option<Vec<Line>> {
    lock_state().await.agents.outlines.get(&tab)?.last().cloned()
}

pub async fn has_outline(tab: TabId) -> bool {
    lock_state().await.agents.outlines.contains_key(&tab)
}
