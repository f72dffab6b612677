//! Plays a step by keys, for an accessibility test. What they cannot do is a finding, and is then done by mouse.

use super::actions::invalid;
use super::seek::{Purpose, Spot};
use super::{Player, stage};
use crate::frames::{self, Frame, PATIENCE_MS};
use reenact_chrome::global::{now, sleep, within};
use reenact_model::finding::Defect;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::step::{Button, Click, UploadRoute};
use reenact_model::{Action, Code, Error, Step, sentence};
use reenact_protocol::page::{Lapse, Need, Steering, ToPage};

/// More keys than a page has stops.
const MOST_KEYS: u32 = 3000;
/// How long a page has to show that it has taken a key.
const ANSWER_MS: f64 = 400.0;
/// How long the focus has to reveal what a hover revealed.
const REVEAL_MS: u32 = 1500;
/// A longer XPath helps no one to read a finding, which has it in a field of its own.
const LONGEST_PATH: usize = 80;

fn named(element: &Element) -> String {
    let name = sentence::element(element).to_string();
    if name.contains(&element.path) || element.path.len() > LONGEST_PATH {
        name
    } else {
        format!("{name} ({})", element.path)
    }
}

impl Player {
    async fn key(&self, name: &str, modifiers: &[Modifier]) -> Result<(), Error> {
        let mut chord = Chord::parse(name).map_err(invalid)?;
        chord.modifiers.extend(modifiers);
        self.press_chord(&chord).await
    }

    /// Moves the focus to the held element, if keys can.
    async fn reach(&self, frame: Frame, inside: bool) -> Result<Option<Steering>, Error> {
        let top = Frame::top(frame.tab);
        for pressed in 0..MOST_KEYS {
            let begin = pressed == 0;
            let steering: Steering = match frame.tell(&ToPage::Steer { begin, inside }).await {
                // It was in a list that closed as the focus moved.
                Err(error) if error.code == Code::ElementNotReady && !begin => return Ok(None),
                answer => answer?,
            };
            let Some(key) = &steering.key else { return Ok(Some(steering)) };
            if (begin || key.ends_with("Tab")) && top.ask(&ToPage::Lap { begin }).await? {
                break;
            }
            self.key(key, &[]).await?;
            if !key.ends_with("Tab") {
                // A widget may move its cursor only when it next draws.
                sleep(30).await;
            }
        }
        Ok(None)
    }

    /// Presses each key until the page answers one.
    async fn operate(&self, frame: Frame, keys: &[String], modifiers: &[Modifier], sure: bool) -> Result<bool, Error> {
        for key in keys {
            let since = now();
            self.acted.set(true);
            self.key(key, modifiers).await?;
            while now() < since + ANSWER_MS {
                let busy = stage::with_tab(frame.tab, |state| {
                    state.leaving_since.is_some()
                        || state.loading
                        || state.requests.values().any(|began| *began >= since)
                });
                // No answer means that the key has taken the page away.
                if sure || busy || frame.tell(&ToPage::Answered).await.unwrap_or(true) {
                    return Ok(true);
                }
                sleep(30).await;
            }
        }
        Ok(keys.is_empty())
    }

    /// `None` for an element that is not there without the hover before it.
    async fn sight(&self, element: &Element, need: Need) -> Result<Option<Spot>, Error> {
        if self.notebook.hovers.borrow().is_empty() {
            return self.take_for(element, Purpose::Reach(need)).await.map(Some);
        }
        within(REVEAL_MS.min(self.timeout_ms.get() / 2), self.seek(element, Purpose::Use(Need::Attached)))
            .await
            .transpose()
    }

    /// Says what is wrong, if the step could not be done by keys.
    async fn try_keys(&self, recorded: &Step, element: &Element) -> Result<Option<Defect>, Error> {
        let need = match &recorded.action {
            Action::Click(Click { count: 1, offset: None, .. })
            | Action::Check { .. }
            | Action::Input { .. }
            | Action::Select { .. } => Need::of(&recorded.action).unwrap_or(Need::Attached),
            Action::Press { .. } => Need::Keys,
            Action::Hover | Action::Upload { through: UploadRoute::Input | UploadRoute::Chooser, .. } => Need::Attached,
            _ => return Ok(Some(Defect::PointerOnly)),
        };
        let hovers = recorded.action == Action::Hover;
        let frame = self.sight(element, need).await?.map(|spot| spot.frame);
        let steering = match frame {
            Some(frame) => self.reach(frame, hovers).await?,
            None => None,
        };
        self.began.set(now());
        let (Some(frame), Some(Steering { operate, native, opens, .. })) = (frame, steering) else {
            return Ok((!hovers).then_some(Defect::Unreachable));
        };
        let worked = match &recorded.action {
            Action::Hover => !opens || self.key("Enter", &[]).await.map(|()| true)?,
            Action::Click(Click { button: Button::Right, .. }) => {
                self.operate(frame, &["Shift+F10".into()], &[], false).await?
            }
            Action::Click(Click { button: Button::Middle, .. }) => {
                self.operate(frame, &operate, &[Modifier::Control], native).await?
            }
            Action::Click(click) => self.operate(frame, &operate, &click.modifiers, native).await?,
            Action::Check { value } => {
                // An arrow key checks the radio button that it comes to.
                let is_so = frame.tell::<Option<bool>>(&ToPage::IsChecked).await? == Some(*value);
                is_so || self.operate(frame, &operate, &[], native).await?
            }
            // With the focus in its element, these use no mouse.
            _ => self.act(recorded).await.map(|()| true)?,
        };
        Ok((!worked).then_some(Defect::Inoperable))
    }

    pub(super) async fn act_by_keys(&self, step: &Step) -> Result<(), Error> {
        let is_passive = matches!(step.action, Action::Assert(_) | Action::Wait { .. } | Action::Scroll { .. });
        let Some(element) = step.element().filter(|_| !is_passive) else { return self.act(step).await };
        let defect = self.try_keys(step, &element).await?;
        if step.action == Action::Hover {
            self.notebook.hovers.borrow_mut().push(step.clone());
            return Ok(());
        }
        let hovers = self.notebook.hovers.take();
        let Some(defect) = defect else { return Ok(()) };
        let message = match defect {
            Defect::Inoperable => format!("The page answers no key that should operate {}.", named(&element)),
            Defect::PointerOnly => format!("This takes a pointer: {}.", sentence::step(step)),
            _ if hovers.is_empty() => format!("The keyboard cannot reach {}.", named(&element)),
            _ => format!("The keyboard cannot reach {}, which shows on a hover.", named(&element)),
        };
        self.find(defect, &element.path, &message);
        for step in hovers.iter().chain([step]) {
            self.began.set(now());
            self.acted.set(false);
            self.act(step).await?;
        }
        Ok(())
    }

    pub(super) async fn look_for_lapses(&self) {
        let tab = self.tab.get();
        if stage::with_tab(tab, |state| state.closed || state.dialog.is_some()) {
            return;
        }
        for (frame, origin) in frames::origins(tab).await {
            if !self.may_look(origin.as_deref()).await {
                continue;
            }
            let lapses = within(4 * PATIENCE_MS, frame.ask::<Vec<Lapse>>(&ToPage::Lapses(self.ranking.clone()))).await;
            for Lapse { element, unnamed, unfocusable } in lapses.and_then(Result::ok).unwrap_or_default() {
                if unnamed {
                    self.find(
                        Defect::Unnamed,
                        &element.path,
                        &format!("A screen reader has no name for {}.", named(&element)),
                    );
                }
                if unfocusable {
                    self.find(
                        Defect::Unreachable,
                        &element.path,
                        &format!("The keyboard cannot reach {}.", named(&element)),
                    );
                }
            }
        }
    }
}
