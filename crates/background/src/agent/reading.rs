//! Reading a page for an agent. Nothing is taken from a frame that is not shared.

use crate::driver::{driver, registry};
use crate::state::{App, lock_state};
use reenact_agent::gate::Permit;
use reenact_agent::policy::Policy;
use reenact_agent::privacy::Redact;
use reenact_agent::sharing::{Scope, SharedTabs};
use reenact_chrome::global::within;
use reenact_chrome::scripting::{self, World};
use reenact_model::id::{FrameId, TabId};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::scan::Control;
use reenact_model::secret::Vault;
use reenact_model::{Code, Error, address};
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_player::hooks::ScreenshotScope;
use reenact_player::tab_state::Dialog;
use reenact_protocol::outline::{self, Item, Line, Outline, Piece, REF_PREFIX};
use reenact_protocol::page::{Actionability, Frame, Search};
use reenact_protocol::request;
use serde_json::{Value, json};
use std::rc::Rc;

const READ_MS: u32 = 15_000;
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

fn silent() -> Error {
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

    /// `address` is any URL on the origin in question.
    pub fn sees(&self, tab: TabId, address: &str) -> bool {
        let scope = Scope { policy: &self.policy, sharing: &self.sharing };
        address::origin(address).is_some_and(|origin| match &self.permit {
            Some(permit) => permit.may_read(scope, Some(tab), &origin),
            None => scope.covers(Some(tab), &origin),
        })
    }

    /// A sandboxed frame says "null", and goes by the address that it was checked under.
    fn believes(&self, tab: TabId, origin: &str) -> Result<(), Error> {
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

    pub fn write(&self, lines: &[Line]) -> Vec<String> {
        lines.iter().map(|line| line.write(&|value| self.redact.value(value), &self.secrets)).collect()
    }

    /// The outline of a tab, or of one element in it.
    pub async fn outline(&self, tab: TabId, inside: Option<&str>) -> Result<Vec<Line>, Error> {
        let reading = async {
            let _tab_lock = registry().tab_lock(tab).lock_owned().await;
            let frame = match inside.map(|inside| inside.trim_start_matches(REF_PREFIX)) {
                None => Frame::top(tab),
                Some(reference) if outline::prefix_of(reference).is_some() => self.hold(tab, reference).await?,
                Some(path) => {
                    self.believes(tab, &driver().origin_of(Frame::top(tab)).await.unwrap_or_default())?;
                    let element = Element { path: path.to_owned(), ..Element::default() };
                    let search = Search::new(element, Actionability::Attached, self.ranking.clone());
                    driver()
                        .call_or_inject(Frame::top(tab), request::Seek(Box::new(search)))
                        .await
                        .map(|_| Frame::top(tab))?
                }
            };
            self.frame_lines(frame, inside.is_some(), &mut 0).await
        };
        within(READ_MS, reading).await.ok_or_else(silent)?
    }

    async fn frame_lines(&self, frame: Frame, held: bool, frames_read: &mut usize) -> Result<Vec<Line>, Error> {
        let tree = driver().origins(frame.tab).await;
        let is_seen = |other: &Frame| {
            tree.iter().any(|(known, origin)| {
                known == other && origin.as_ref().is_some_and(|origin| self.sees(frame.tab, origin))
            })
        };
        if !is_seen(&frame) {
            return Err(Error::not_shared());
        }
        let mut read: Option<Outline> = driver().call_or_inject(frame, request::Outline { prefix: None, held }).await?;
        if read.is_none() {
            let prefix = Some(lock_state().await.agents.scheduler.state.refs.new_prefix());
            read = driver().call_or_inject(frame, request::Outline { prefix, held }).await?;
        }
        let read = read.ok_or_else(silent)?;
        self.believes(frame.tab, &read.origin)?;
        lock_state().await.agents.scheduler.state.refs.note_document(read.prefix, frame.tab, frame.id);
        let (mut lines, mut children) = (Vec::new(), None);
        for mut line in read.lines {
            let mut nested = Vec::new();
            for piece in &mut line.pieces {
                let Piece::Item(Item { role, reference: Some(reference), states, .. }) = piece else { continue };
                if role != "frame" {
                    continue;
                }
                *frames_read += 1;
                if children.is_none() {
                    children = Some(driver().child_frames(frame, is_seen).await);
                }
                let child = match (&children, driver().call(frame, request::Hold(reference.clone())).await) {
                    (Some(children), Ok(())) if *frames_read <= MOST_FRAMES => {
                        driver().held_child(frame, children).await.ok().flatten()
                    }
                    _ => None,
                };
                let inner = match child {
                    Some((child, _)) => {
                        within(PAGE_TIMEOUT_MS * 2, Box::pin(self.frame_lines(child, false, frames_read))).await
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

    /// Has a ref's frame hold its element. If the ref is stale, the error suggests another.
    pub async fn hold(&self, tab: TabId, reference: &str) -> Result<Frame, Error> {
        let stale =
            |reason: &str| Error::new(Code::StaleRef, format!("The ref {reference} no longer holds: {reason}."));
        let document =
            lock_state().await.agents.scheduler.state.refs.document(reference).filter(|(own, _)| *own == tab);
        let frame = Frame {
            tab,
            id: document.ok_or_else(|| stale("no recent snapshot of this tab has it. Take a new one"))?.1,
        };
        let error = match driver().call(frame, request::Hold(reference.to_owned())).await {
            Ok(()) => return Ok(frame),
            Err(error) if error.code == Code::StaleRef => error,
            Err(_) => stale("its page has been left"),
        };
        let now = within(READ_MS, self.frame_lines(Frame::top(tab), false, &mut 0))
            .await
            .and_then(Result::ok)
            .unwrap_or_default();
        let app = lock_state().await;
        let mut earlier = app.agents.outlines.get(&tab).into_iter().flatten().rev();
        let hint = earlier
            .find_map(|then| outline::replacement(reference, then, &now))
            .unwrap_or("Take a new snapshot.".into());
        Err(Error::new(Code::StaleRef, self.secrets.redact(&format!("{error} {hint}"))))
    }

    /// The element that a ref stands for, as a recording would describe it.
    pub async fn element(&self, tab: TabId, reference: &str) -> Result<Element, Error> {
        let frame = self.hold(tab, reference).await?;
        let mut element: Element = driver().call(frame, request::Describe(self.ranking.clone())).await?;
        element.target.frames = driver().frame_elements(frame, &self.ranking).await?;
        Ok(element)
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

pub async fn has_outline(tab: TabId) -> bool {
    lock_state().await.agents.outlines.contains_key(&tab)
}
