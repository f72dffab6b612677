//! An accessibility test: plays each step by keys. What they cannot do is a finding, and is then done by mouse.

use crate::actions::invalid;
use crate::driver::PAGE_TIMEOUT_MS;
use crate::elements::Purpose;
use crate::hooks::StepPlace;
use crate::{Player, RunHooks};
use async_trait::async_trait;
use reenact_model::finding::Defect;
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::step::{Button, Click, UploadRoute};
use reenact_model::{Action, Code, Error, Step, sentence};
use reenact_protocol::page::{Actionability, Frame, Lapse, Steering};
use reenact_protocol::request;
use std::cell::RefCell;

/// More keys than a page has stops.
const MOST_KEYS: u32 = 3000;
/// How long a page has to show that it has taken a key.
const ANSWER_MS: f64 = 400.0;
/// How long the focus has to reveal what a hover revealed.
const REVEAL_MS: u32 = 1500;
const POLL_MS: u32 = 30;
/// A longer XPath helps no one to read a finding, which has it in a field of its own.
const LONGEST_PATH: usize = 80;

#[derive(Default)]
pub struct Keyboard {
    /// Hovers that the keyboard has stood in for, which the mouse needs if it has to do the next step.
    hovers: RefCell<Vec<Step>>,
}

#[async_trait(?Send)]
impl RunHooks for Keyboard {
    async fn perform(&self, player: &Player, step: &Step) -> Option<Result<(), Error>> {
        let is_passive =
            matches!(step.action, Action::Assert(_) | Action::Store(_) | Action::Wait { .. } | Action::Scroll { .. });
        let element = step.element().filter(|_| !is_passive)?;
        Some(self.act_by_keys(player, step, &element).await)
    }

    async fn after_step(&self, player: &Player, place: Option<StepPlace>, passed: bool) -> Result<(), Error> {
        let has_page = reenact_model::address::origin(&player.current_address().await).is_some();
        if passed && place.is_some() && has_page && player.with_tab(|tab| tab.is_readable()) {
            look_for_lapses(player).await;
        }
        Ok(())
    }
}

fn named(element: &Element) -> String {
    let name = sentence::element(element).to_string();
    if name.contains(&element.path) || element.path.len() > LONGEST_PATH {
        name
    } else {
        format!("{name} ({})", element.path)
    }
}

async fn press(player: &Player, key: &str, modifiers: &[Modifier]) -> Result<(), Error> {
    let mut chord = Chord::parse(key).map_err(invalid)?;
    chord.modifiers.extend(modifiers);
    player.press_chord(&chord).await
}

/// Moves the focus to the held element, or with `inside` to anything in it, if keys can.
async fn move_focus(player: &Player, frame: Frame, inside: bool) -> Result<Option<Steering>, Error> {
    for pressed in 0..MOST_KEYS {
        let begin = pressed == 0;
        let steering = match player.driver.call(frame, request::Steer { begin, inside }).await {
            // It was in a list that closed as the focus moved.
            Err(error) if error.code == Code::ElementNotReady && !begin => return Ok(None),
            answer => answer?,
        };
        let Some(key) = &steering.key else { return Ok(Some(steering)) };
        let is_tab = key.ends_with("Tab");
        if (begin || is_tab) && player.driver.call_or_inject(Frame::top(frame.tab), request::Lap { begin }).await? {
            break;
        }
        press(player, key, &[]).await?;
        if !is_tab {
            // A widget may move its cursor only when it next draws.
            player.driver.sleep(POLL_MS).await;
        }
    }
    Ok(None)
}

/// Presses each key until the page answers one. With `is_native`, the browser itself is sure to.
async fn operate(
    player: &Player,
    frame: Frame,
    keys: &[String],
    modifiers: &[Modifier],
    is_native: bool,
) -> Result<bool, Error> {
    for key in keys {
        let since = player.now();
        player.step.acted.set(true);
        press(player, key, modifiers).await?;
        while player.now() < since + ANSWER_MS {
            let is_busy = player.registry.with_tab(frame.tab, |tab| {
                tab.leaving_since.is_some() || tab.loading || tab.requests.values().any(|began| *began >= since)
            });
            // No reply means that the key has taken the page away.
            if is_native || is_busy || player.driver.call(frame, request::Answered).await.unwrap_or(true) {
                return Ok(true);
            }
            player.driver.sleep(POLL_MS).await;
        }
    }
    Ok(keys.is_empty())
}

async fn look_for_lapses(player: &Player) {
    for (frame, origin) in player.driver.origins(player.tab()).await {
        let Some(origin) = origin else { continue };
        if !player.may_read(&origin).await {
            continue;
        }
        let asking = player.driver.call_or_inject(frame, request::Lapses(player.ranking().clone()));
        let lapses = player.driver.within(4 * PAGE_TIMEOUT_MS, asking).await.and_then(Result::ok);
        for Lapse { element, unnamed, unfocusable } in lapses.unwrap_or_default() {
            let name = named(&element);
            if unnamed {
                player.report_defect(
                    Defect::Unnamed,
                    &element.path,
                    &format!("A screen reader has no name for {name}."),
                );
            }
            if unfocusable {
                player.report_defect(Defect::Unreachable, &element.path, &format!("The keyboard cannot reach {name}."));
            }
        }
    }
}

impl Keyboard {
    /// The frame that holds the element, or `None` if it is not there without the hover before it.
    async fn find(&self, player: &Player, element: &Element, need: Actionability) -> Result<Option<Frame>, Error> {
        if self.hovers.borrow().is_empty() {
            return Ok(Some(player.ready_element_for(element, Purpose::Reach(need)).await?.frame));
        }
        let waiting = player.wait_for_element(element, Purpose::Use(Actionability::Attached));
        let found = player.driver.within(REVEAL_MS.min(player.timeout_ms.get() / 2), waiting).await;
        Ok(found.transpose()?.map(|handle| handle.frame))
    }

    /// Says what is wrong, if the step could not be done by keys.
    async fn try_keys(&self, player: &Player, step: &Step, element: &Element) -> Result<Option<Defect>, Error> {
        let need = match &step.action {
            Action::Click(Click { count: 1, offset: None, hold_ms: 0, .. })
            | Action::Check { .. }
            | Action::Input { .. }
            | Action::Select { .. } => Actionability::of(&step.action).unwrap_or(Actionability::Attached),
            Action::Press { .. } => Actionability::Keys,
            Action::Hover | Action::Upload { through: UploadRoute::Input | UploadRoute::Chooser, .. } => {
                Actionability::Attached
            }
            Action::Navigate
            | Action::Back
            | Action::Forward
            | Action::Reload
            | Action::Click(_)
            | Action::Scroll { .. }
            | Action::Wheel { .. }
            | Action::Drag(_)
            | Action::Upload { .. }
            | Action::Dialog { .. }
            | Action::Tab { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => return Ok(Some(Defect::PointerOnly)),
        };
        let is_hover = step.action == Action::Hover;
        let frame = self.find(player, element, need).await?;
        let steering = match frame {
            Some(frame) => move_focus(player, frame, is_hover).await?,
            None => None,
        };
        player.restart_clock();
        let (Some(frame), Some(Steering { operate: keys, native, opens, .. })) = (frame, steering) else {
            return Ok((!is_hover).then_some(Defect::Unreachable));
        };
        let worked = match &step.action {
            Action::Hover => !opens || press(player, "Enter", &[]).await.map(|()| true)?,
            Action::Click(Click { button: Button::Right, .. }) => {
                operate(player, frame, &["Shift+F10".into()], &[], false).await?
            }
            Action::Click(Click { button: Button::Middle, .. }) => {
                operate(player, frame, &keys, &[Modifier::Control], native).await?
            }
            Action::Click(click) => operate(player, frame, &keys, &click.modifiers, native).await?,
            Action::Check { value } => {
                // An arrow key checks the radio button that it comes to.
                let is_so = player.driver.call(frame, request::IsChecked).await? == Some(*value);
                is_so || operate(player, frame, &keys, &[], native).await?
            }
            // With the focus in its element, these use no mouse.
            _ => player.act(step).await.map(|()| true)?,
        };
        Ok((!worked).then_some(Defect::Inoperable))
    }

    async fn act_by_keys(&self, player: &Player, step: &Step, element: &Element) -> Result<(), Error> {
        let defect = self.try_keys(player, step, element).await?;
        if step.action == Action::Hover {
            self.hovers.borrow_mut().push(step.clone());
            return Ok(());
        }
        let hovers = self.hovers.take();
        let Some(defect) = defect else { return Ok(()) };
        let message = match defect {
            Defect::Inoperable => format!("The page answers no key that should operate {}.", named(element)),
            Defect::PointerOnly => format!("This takes a pointer: {}.", sentence::step(step)),
            _ if hovers.is_empty() => format!("The keyboard cannot reach {}.", named(element)),
            _ => format!("The keyboard cannot reach {}, which shows on a hover.", named(element)),
        };
        player.report_defect(defect, &element.path, &message);
        for step in hovers.iter().chain([step]) {
            player.restart_clock();
            player.step.acted.set(false);
            player.act(step).await?;
        }
        Ok(())
    }
}
