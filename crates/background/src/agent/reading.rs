//! Reading a page for an agent. Nothing is taken from a frame that is not shared.

use crate::app::{App, turn};
use crate::frames::{self, Frame, PATIENCE_MS};
use reenact_agent::gate::Permit;
use reenact_agent::policy::Policy;
use reenact_agent::privacy::Redact;
use reenact_agent::sharing::{Scope, Sharing};
use reenact_chrome::global::within;
use reenact_chrome::scripting::{self, World};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::scan::Control;
use reenact_model::secret::Vault;
use reenact_model::{Code, Error, address};
use reenact_protocol::outline::{self, Item, Line, Outline, Piece, REF_PREFIX};
use reenact_protocol::page::{Found, Need, PageMetadata, Search, ToPage};
use serde_json::{Value, json};
use std::rc::Rc;

const READ_MS: u32 = 15_000;
const OUTLINES_KEPT: usize = 3;
const MOST_FRAMES: usize = 50;
pub const LARGEST_OUTLINE: usize = 1024 * 1024;

/// What may be seen at one moment, and how it is masked.
pub struct Sight {
    policy: Policy,
    sharing: Sharing,
    permit: Option<Rc<Permit>>,
    pub redact: Redact,
    pub secrets: Vault,
    pub ranking: Ranking,
}

pub fn not_shared() -> Error {
    Error::new(Code::Forbidden, "The tab is on a site that is not shared.")
}

fn silent() -> Error {
    Error::new(
        Code::Browser,
        "The page does not answer. It may be frozen, or show a dialog that only the person can close.",
    )
}

impl Sight {
    pub fn new(app: &App, permit: Option<Rc<Permit>>) -> Self {
        let mut secrets = Vault::default();
        let own = app
            .office
            .records
            .secrets
            .values()
            .map(|(secret, _)| secret)
            .chain(app.vault.distinctive().map(|(_, secret)| secret));
        own.enumerate().for_each(|(number, secret)| secrets.insert(number.to_string(), secret.clone()));
        let (policy, sharing) = (app.settings.execution_policy.clone(), app.office.desk.standing.sharing.clone());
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
        Self::new(&*turn().await, Some(permit.clone()))
    }

    /// `address` is any URL on the origin in question.
    pub fn sees(&self, tab: i32, address: &str) -> bool {
        let scope = Scope { policy: &self.policy, sharing: &self.sharing };
        address::origin(address).is_some_and(|origin| match &self.permit {
            Some(permit) => permit.may_read(scope, Some(tab), &origin),
            None => scope.covers(Some(tab), &origin),
        })
    }

    /// A sandboxed frame says "null", and goes by the address that it was checked under.
    fn believes(&self, tab: i32, origin: &str) -> Result<(), Error> {
        if origin == "null" || self.sees(tab, origin) { Ok(()) } else { Err(not_shared()) }
    }

    /// The tab's `tabId`, `url` and `title`.
    pub async fn whereabouts(&self, tab: i32) -> Result<Value, Error> {
        let found =
            reenact_chrome::tabs::get(tab).await.map_err(|_| Error::new(Code::NoSuchTab, "The tab has closed."))?;
        if !self.sees(tab, &found.url) {
            return Err(not_shared());
        }
        Ok(self
            .secrets
            .redact_all(json!({ "tabId": tab, "url": self.redact.address(&found.url), "title": found.title })))
    }

    pub fn write(&self, lines: &[Line]) -> Vec<String> {
        lines.iter().map(|line| line.write(&|value| self.redact.value(value), &self.secrets)).collect()
    }

    /// The outline of a tab, or of one element in it.
    pub async fn outline(&self, tab: i32, inside: Option<&str>) -> Result<Vec<Line>, Error> {
        let reading = async {
            let _turn = frames::lock(tab).lock_owned().await;
            let frame = match inside.map(|inside| inside.trim_start_matches(REF_PREFIX)) {
                None => Frame::top(tab),
                Some(reference) if outline::prefix_of(reference).is_some() => self.hold(tab, reference).await?,
                Some(path) => {
                    self.believes(tab, &Frame::top(tab).origin().await.unwrap_or_default())?;
                    let element = Element { path: path.to_owned(), ..Element::default() };
                    let search = Search::new(element, Need::Attached, self.ranking.clone());
                    Frame::top(tab).ask::<Found>(&ToPage::Seek(Box::new(search))).await.map(|_| Frame::top(tab))?
                }
            };
            self.frame_lines(frame, inside.is_some(), &mut 0).await
        };
        within(READ_MS, reading).await.ok_or_else(silent)?
    }

    async fn frame_lines(&self, frame: Frame, held: bool, frames_read: &mut usize) -> Result<Vec<Line>, Error> {
        let tree = frames::origins(frame.tab).await;
        let is_seen = |other: &Frame| {
            tree.iter().any(|(known, origin)| {
                known == other && origin.as_ref().is_some_and(|origin| self.sees(frame.tab, origin))
            })
        };
        if !is_seen(&frame) {
            return Err(not_shared());
        }
        let mut read: Option<Outline> = frame.ask(&ToPage::Outline { prefix: None, held }).await?;
        if read.is_none() {
            let prefix = Some(turn().await.office.desk.standing.new_prefix());
            read = frame.ask(&ToPage::Outline { prefix, held }).await?;
        }
        let read = read.ok_or_else(silent)?;
        self.believes(frame.tab, &read.origin)?;
        turn().await.office.desk.standing.note_document(read.prefix, frame.tab, frame.id);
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
                    children = Some(frame.children(is_seen).await);
                }
                let child = match (&children, frame.tell::<()>(&ToPage::Hold(reference.clone())).await) {
                    (Some(children), Ok(())) if *frames_read <= MOST_FRAMES => {
                        frame.held_child(children).await.ok().flatten()
                    }
                    _ => None,
                };
                let inner = match child {
                    Some((child, _)) => {
                        within(PATIENCE_MS * 2, Box::pin(self.frame_lines(child, false, frames_read))).await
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
    pub async fn hold(&self, tab: i32, reference: &str) -> Result<Frame, Error> {
        let stale =
            |reason: &str| Error::new(Code::StaleRef, format!("The ref {reference} no longer holds: {reason}."));
        let document = turn().await.office.desk.standing.document(reference).filter(|(own, _)| *own == tab);
        let frame = Frame {
            tab,
            id: document.ok_or_else(|| stale("no recent snapshot of this tab has it. Take a new one"))?.1,
        };
        let error = match frame.tell::<()>(&ToPage::Hold(reference.to_owned())).await {
            Ok(()) => return Ok(frame),
            Err(error) if error.code == Code::StaleRef => error,
            Err(_) => stale("its page has been left"),
        };
        let now = within(READ_MS, self.frame_lines(Frame::top(tab), false, &mut 0))
            .await
            .and_then(Result::ok)
            .unwrap_or_default();
        let app = turn().await;
        let mut earlier = app.office.outlines.get(&tab).into_iter().flatten().rev();
        let hint = earlier
            .find_map(|then| outline::replacement(reference, then, &now))
            .unwrap_or("Take a new snapshot.".into());
        Err(Error::new(Code::StaleRef, self.secrets.redact(&format!("{error} {hint}"))))
    }

    /// The element that a ref stands for, as a recording would describe it.
    pub async fn element(&self, tab: i32, reference: &str) -> Result<Element, Error> {
        let frame = self.hold(tab, reference).await?;
        let mut element: Element = frame.tell(&ToPage::Describe(self.ranking.clone())).await?;
        element.target.frames = frame.path(&self.ranking).await?;
        Ok(element)
    }

    pub async fn metadata(&self, tab: i32) -> Result<Value, Error> {
        let reading = async {
            let custom = scripting::execute(tab, 0, "test-metadata.js", World::Main).await.unwrap_or_default();
            Frame::top(tab).ask::<PageMetadata>(&ToPage::Metadata).await.map(|page| (custom, page))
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
        tab: i32,
        limit: usize,
        highlight_ms: u32,
        admits: impl Fn(&str) -> bool,
    ) -> Result<Vec<Control>, Error> {
        let mut controls = Vec::new();
        for (frame, _) in
            frames::origins(tab).await.into_iter().filter(|(_, origin)| origin.as_deref().is_some_and(&admits))
        {
            let request = ToPage::Scan {
                ranking: self.ranking.clone(),
                limit: limit.saturating_sub(controls.len()),
                highlight_ms,
            };
            let scanning = async { Ok((frame.ask::<Vec<Element>>(&request).await?, frame.path(&self.ranking).await?)) };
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

/// Keeps an outline as the tab's latest, and returns the one before.
pub async fn remember(tab: i32, lines: &[Line]) -> Option<Vec<Line>> {
    let mut app = turn().await;
    let kept = app.office.outlines.entry(tab).or_default();
    let before = kept.last().cloned();
    if before.as_deref() != Some(lines) {
        kept.drain(..(kept.len() + 1).saturating_sub(OUTLINES_KEPT));
        kept.push(lines.to_vec());
    }
    before
}

pub async fn has_outline(tab: i32) -> bool {
    turn().await.office.outlines.contains_key(&tab)
}
