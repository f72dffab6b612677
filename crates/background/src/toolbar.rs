//! The toolbar button shows the state.

use reenact_chrome::action;
use reenact_model::message::State;

pub fn show(state: State) {
    let (icon, title, badge, colour) = match state {
        State::Idle => ("idle", "Reenact", "", "#4f46e5"),
        State::Recording => ("recording", "Reenact: recording", "REC", "#d92d20"),
        State::Paused => ("paused", "Reenact: paused", "II", "#b54708"),
        State::Replaying => ("replaying", "Reenact: replaying", "RUN", "#067647"),
    };
    drop(action::set_icon([16, 32].into_iter().map(|size| (size, format!("/icons/{icon}-{size}.png")))));
    drop(action::set_title(title));
    drop(action::set_badge_text(badge));
    drop(action::set_badge_color(colour));
}
