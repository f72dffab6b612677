//! The toolbar button shows the state.

use crate::storage::log::unawaited;
use reenact_api::reply::State;
use reenact_chrome::action;
use reenact_chrome::global::sleep;
use reenact_model::Code;
use reenact_model::run::{Run, Status};
use reenact_model::text::count;
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub state: State,
    /// How many wait for the person.
    pub cards: usize,
    pub agent_at_work: bool,
    /// Of the current test's last replay.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Passed,
    /// It passed, with a heal or a drift to look at.
    Changed,
    Failed,
}

impl Verdict {
    pub fn of(run: &Run) -> Option<Self> {
        match run.status {
            Status::Passed if run.count(|step| step.healed.is_some() || step.drift.is_some()) > 0 => {
                Some(Self::Changed)
            }
            Status::Passed => Some(Self::Passed),
            Status::Failed if run.error().is_none_or(|error| error.code != Code::Stopped) => Some(Self::Failed),
            _ => None,
        }
    }
}

/// Between an agent's commands the button stays as it is. To draw it costs more than a click does.
const AT_WORK_MS: u32 = 1500;

thread_local! {
    static SHOWN: Cell<Option<Look>> = const { Cell::new(None) };
    static CHANGES: Cell<u32> = const { Cell::new(0) };
}

pub fn show(look: Look) {
    let change = CHANGES.get().wrapping_add(1);
    CHANGES.set(change);
    if look.agent_at_work || SHOWN.get() != Some(Look { agent_at_work: true, ..look }) {
        return draw(look);
    }
    wasm_bindgen_futures::spawn_local(async move {
        sleep(AT_WORK_MS).await;
        if CHANGES.get() == change {
            draw(look);
        }
    });
}

fn draw(look: Look) {
    if SHOWN.replace(Some(look)) == Some(look) {
        return;
    }
    let Look { state, cards, agent_at_work, verdict } = look;
    let (icon, title, badge, colour) = match state {
        State::Idle if agent_at_work => ("replaying", "Reenact: an agent is at work", "AI", "#067647"),
        State::Idle => match verdict {
            None => ("idle", "Reenact", "", "#4f46e5"),
            Some(Verdict::Passed) => ("idle", "Reenact: the replay passed", "✓", "#067647"),
            Some(Verdict::Changed) => ("idle", "Reenact: the replay passed, but healed or drifted", "~", "#b54708"),
            Some(Verdict::Failed) => ("idle", "Reenact: the replay failed", "✕", "#d92d20"),
        },
        State::Recording => ("recording", "Reenact: recording", "REC", "#d92d20"),
        State::Paused => ("paused", "Reenact: paused", "II", "#b54708"),
        State::Replaying => ("replaying", "Reenact: replaying", "RUN", "#067647"),
    };
    unawaited(action::set_icon([16, 32].into_iter().map(|size| (size, format!("/icons/{icon}-{size}.png")))));
    let (title, badge, colour) = match cards {
        0 => (title.to_owned(), badge.to_owned(), colour),
        _ => (format!("{title}: {} for you", count(cards, "request")), cards.to_string(), "#b54708"),
    };
    unawaited(action::set_title(&title));
    unawaited(action::set_badge_text(&badge));
    unawaited(action::set_badge_color(colour));
}
