//! `execution_policy`: what the person lets agents do without asking.

use reenact_model::key::{Chord, Modifier};
use reenact_model::step::Button;
use reenact_model::test::TestType;
use reenact_model::variable::builtin::Builtin;
use reenact_model::{Action, Code, Error, Step, address};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// In `allowed_origins`, for a browser that holds no logins.
pub const EVERY_ORIGIN: &str = "*";
pub const DOWNLOAD: &str = "download";
pub const CLIPBOARD: &str = "clipboard";
pub const RECORD: &str = "record";
pub const REQUEST: &str = "request";
pub const MOCK: &str = "mock";
pub const WEAKEN: &str = "weaken";
pub const SENSITIVE: [TestType; 3] = [TestType::Chaos, TestType::Security, TestType::Load];

/// The names in `allowed_actions`, each in plain words.
pub const ACTIONS: [(&str, &str); 24] = [
    ("navigate", "Open an address"),
    ("back", "Go back"),
    ("forward", "Go forward"),
    ("reload", "Reload"),
    ("click", "Click"),
    ("input", "Type"),
    ("select", "Choose from a list"),
    ("check", "Tick a box"),
    ("press", "Press a key"),
    ("hover", "Hover"),
    ("scroll", "Scroll"),
    ("wheel", "Turn the wheel"),
    ("drag", "Drag"),
    ("dialog", "Answer a dialog"),
    ("tab", "Move between tabs"),
    ("wait", "Wait"),
    ("assert", "Check the page"),
    (RECORD, "Record or repair a test"),
    ("upload", "Upload a file"),
    (DOWNLOAD, "Cause a download"),
    (CLIPBOARD, "Use the clipboard"),
    (REQUEST, "Send a request with your cookies"),
    (MOCK, "Answer the page's requests"),
    (WEAKEN, "Remove or loosen a test's steps"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Suggestion,
    Automatic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RateLimit {
    /// `null` for no limit.
    pub actions_per_minute: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Policy {
    pub mode: Mode,
    pub per_test_type: BTreeMap<TestType, Mode>,
    pub allowed_actions: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub rate_limit: RateLimit,
    pub max_concurrent: u32,
    pub require_second_approval_for: Vec<TestType>,
    /// No one is there to answer a card, so what would need one is refused.
    #[serde(skip_serializing_if = "reenact_model::json::is_default")]
    pub unattended: bool,
    /// The browser is one that `reenact run` launched, and serves no agent. No setting and no message can say so.
    #[serde(skip)]
    pub is_test_runner: bool,
    /// The command launched the browser on a profile that no person uses, so a run may wipe that. No setting can say so.
    #[serde(skip)]
    pub is_disposable: bool,
}

impl Default for Policy {
    fn default() -> Self {
        let guarded = ["upload", DOWNLOAD, CLIPBOARD, REQUEST, MOCK, WEAKEN];
        let everyday = ACTIONS.iter().map(|(name, _)| *name).filter(|name| !guarded.contains(name));
        Self {
            mode: Mode::Suggestion,
            per_test_type: BTreeMap::new(),
            allowed_actions: everyday.map(str::to_owned).collect(),
            allowed_origins: Vec::new(),
            rate_limit: RateLimit { actions_per_minute: Some(120) },
            max_concurrent: 1,
            require_second_approval_for: SENSITIVE.into(),
            unattended: false,
            is_test_runner: false,
            is_disposable: false,
        }
    }
}

impl Policy {
    /// For a browser on a fresh profile, which holds none of the person's logins.
    pub fn for_fresh_profile() -> Self {
        let in_the_page = ACTIONS.iter().map(|(name, _)| *name).filter(|name| ![REQUEST, MOCK, WEAKEN].contains(name));
        Self {
            mode: Mode::Automatic,
            allowed_actions: in_the_page.map(str::to_owned).collect(),
            allowed_origins: vec![EVERY_ORIGIN.into()],
            rate_limit: RateLimit { actions_per_minute: None },
            ..Self::default()
        }
    }

    /// Refuses what cannot be meant, and writes each origin as browsers do.
    pub fn tidy(&mut self) -> Result<(), Error> {
        let invalid = |message: String| Error::new(Code::InvalidRequest, message);
        if self.max_concurrent == 0 {
            return Err(invalid("At least 1 sequence must be allowed to run at once.".into()));
        }
        if self.rate_limit.actions_per_minute == Some(0) {
            return Err(invalid("Allow at least 1 automatic action a minute, or set no limit.".into()));
        }
        for entry in self.allowed_origins.iter_mut().filter(|entry| *entry != EVERY_ORIGIN) {
            let origin = address::origin(entry.trim()).filter(|origin| !origin.contains('*'));
            *entry = origin.ok_or_else(|| {
                invalid(format!("\"{entry}\" is not the address of a site, such as http://localhost:8000."))
            })?;
        }
        Ok(())
    }

    pub fn allows(&self, action: &str) -> bool {
        self.is_test_runner || self.allowed_actions.iter().any(|allowed| allowed == action)
    }

    pub fn lists(&self, origin: &str) -> bool {
        self.allowed_origins.iter().any(|listed| listed == origin || listed == EVERY_ORIGIN)
    }

    pub fn mode_for(&self, kind: TestType) -> Mode {
        self.per_test_type.get(&kind).copied().unwrap_or(self.mode)
    }

    /// The first of these types that takes two confirmations.
    pub fn sensitive(&self, types: &[TestType]) -> Option<TestType> {
        types.iter().copied().find(|kind| self.require_second_approval_for.contains(kind))
    }

    /// Why work of these types may not do these actions unasked, if it may not.
    pub fn objection<'a>(&self, types: &[TestType], actions: impl IntoIterator<Item = &'a str>) -> Option<String> {
        if let Some(kind) = self.sensitive(types) {
            return Some(format!("A {} test takes two confirmations.", kind.name()));
        }
        if types.iter().any(|kind| self.mode_for(*kind) == Mode::Suggestion) {
            return Some("The policy is to ask first.".into());
        }
        let barred = actions.into_iter().find(|action| !self.allows(action));
        barred.map(|action| format!("The policy does not let \"{action}\" run automatically."))
    }
}

/// The names that must be in `allowed_actions` for a step: its own, and what its keys or buttons are known to cause.
pub fn actions_of(step: &Step) -> impl Iterator<Item = &'static str> + use<> {
    let caused = match &step.action {
        Action::Press { value } => Chord::parse(value).ok().and_then(|chord| caused_by_chord(&chord)),
        // On Linux the middle button pastes.
        Action::Click(click) if click.button == Button::Middle => Some(CLIPBOARD),
        Action::Click(click) if click.modifiers.contains(&Modifier::Alt) => Some(DOWNLOAD),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Hover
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
        | reenact_model::logic_actions!() => None,
    };
    let own = match &step.action {
        // The steps that they hold, and their conditions, are judged by themselves.
        Action::Call(_) | Action::If(_) | Action::Repeat(_) => None,
        Action::Store(_) => step.touches_page().then_some("assert"),
        action => is_playable(step).then(|| action.name()),
    };
    own.into_iter().chain(caused)
}

/// A step that is not playable touches no page and always fails, so the policy has no say in it.
pub fn is_playable(step: &Step) -> bool {
    !matches!(step.action, Action::Unsupported { .. } | Action::Keyword(_))
}

fn caused_by_chord(chord: &Chord) -> Option<&'static str> {
    let held = |modifier| chord.modifiers.contains(&modifier);
    let command = [Modifier::Control, Modifier::Meta, Modifier::ControlOrMeta].into_iter().any(held);
    match chord.key.key.to_lowercase().as_str() {
        "c" | "v" | "x" | "insert" if command => Some(CLIPBOARD),
        "insert" | "delete" if held(Modifier::Shift) => Some(CLIPBOARD),
        "s" if command => Some(DOWNLOAD),
        "enter" if held(Modifier::Alt) => Some(DOWNLOAD),
        _ => None,
    }
}

/// Refuses what no policy and no approval opens to an agent. `is_stored` is whether the person wrote the step.
pub fn check_open_to_agents(step: &Step, is_stored: bool) -> Result<(), Error> {
    let reads_cookie = |name: &String| matches!(Builtin::parse(name), Ok(Builtin::Cookie(_)));
    match &step.action {
        Action::Script(_) => Err(Error::new(Code::Forbidden, "An agent never runs a script, whatever the policy.")),
        Action::Request(_) if !is_stored && step.names_in_values().iter().any(reads_cookie) => {
            Err(Error::new(Code::Forbidden, "An agent does not read cookies, whatever the policy."))
        }
        _ => Ok(()),
    }
}
