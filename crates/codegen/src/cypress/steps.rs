//! Each action as Cypress commands. A chain ends at its action, since the page may then draw the element anew.

use super::locator::locate;
use crate::Script;
use crate::javascript::{address, answers, list, object, state, string, value};
use crate::signals::{ActionWithSignals, group_steps};
use crate::step::{fingerprint, subject, takes_value};
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::Action;
use reenact_model::key::{Chord, Modifier};
use reenact_model::step::{Assertion, AssertionType, Button, Choice, Click, Typing, UploadRoute};

fn modifier_name(modifier: Modifier) -> String {
    if modifier == Modifier::Control { "ctrl".into() } else { modifier.name().to_lowercase() }
}

const IS_MAC: &str = "Cypress.platform === 'darwin'";

/// The keys that `cy.press` knows by a name, with that name.
const PRESSED: [(&str, &str); 15] = [
    ("ArrowDown", "DOWN"),
    ("ArrowLeft", "LEFT"),
    ("ArrowRight", "RIGHT"),
    ("ArrowUp", "UP"),
    ("Backspace", "BACKSPACE"),
    ("Delete", "DELETE"),
    ("End", "END"),
    ("Enter", "ENTER"),
    ("Escape", "ESC"),
    ("Home", "HOME"),
    ("Insert", "INSERT"),
    ("PageDown", "PAGEDOWN"),
    ("PageUp", "PAGEUP"),
    ("Space", "SPACE"),
    ("Tab", "TAB"),
];

/// A chord as the argument of `type`, if that can type it.
pub fn typed(chord: &Chord) -> Option<String> {
    let key = match chord.key.key.as_str() {
        "{" => "{{}".to_owned(),
        "Delete" => "{del}".to_owned(),
        "Escape" => "{esc}".to_owned(),
        name @ ("Backspace" | "End" | "Enter" | "Home" | "Insert" | "PageDown" | "PageUp") => {
            format!("{{{}}}", name.to_lowercase())
        }
        name if name.chars().count() == 1 => name.to_owned(),
        name => format!("{{{}arrow}}", name.strip_prefix("Arrow")?.to_lowercase()),
    };
    let on = |is_mac| {
        let held = chord.modifiers.iter().map(|held| format!("{{{}}}", modifier_name(held.on_platform(is_mac))));
        string(&(held.collect::<String>() + &key))
    };
    Some(if on(true) == on(false) { on(false) } else { format!("{IS_MAC} ? {} : {}", on(true), on(false)) })
}

/// A key as the argument of `cy.press`, which sends a real one to whatever has the focus, and holds no other.
pub fn pressed(chord: &Chord) -> Option<String> {
    let named = PRESSED
        .iter()
        .find(|(key, _)| *key == chord.key.name())
        .map(|(_, name)| format!("Cypress.Keyboard.Keys.{name}"));
    named.or_else(|| chord.key.text.map(|_| string(&chord.key.key))).filter(|_| chord.modifiers.is_empty())
}

/// In a field, `type` does all that a key does there, such as sending its form. Elsewhere only a real key does.
fn press(element: Option<&str>, is_field: bool, chord: &Chord, uses: &Uses) -> Option<String> {
    Some(match (element, typed(chord), pressed(chord)) {
        (Some(on), Some(keys), real) if is_field || real.is_none() => format!("{on}.type({keys});"),
        (_, _, Some(key)) => {
            format!("{}cy.press({key});", element.map(|on| format!("{on}.focus();\n")).unwrap_or_default())
        }
        (_, keys, None) => format!("{}.type({});", uses.call("focusedOrBody", ""), keys?),
    })
}

fn pause(ms: u32) -> String {
    format!("cy.wait({ms}); // eslint-disable-line cypress/no-unnecessary-waiting")
}

pub fn write(script: &Script<'_>, uses: &Uses) -> String {
    let mut out = Writer::new("  ");
    for group in group_steps(script) {
        if let Some(shown) = group.element_to_verify().filter(|_| script.options.verify) {
            out.line(format!("{}.should('be.visible');", locate(&shown, false, uses)));
        }
        let answers = answers(&group);
        let before = (!answers.is_empty())
            .then(|| format!("const unanswered{} = {};", group.number, uses.call("answerDialogs", &answers)));
        let after = before.as_ref().map(|_| format!("cy.wrap(unanswered{}).should('be.empty');", group.number));
        let demo = script.options.demo.then(|| pause(1000));
        [before, action(script, &group, uses), after, demo].into_iter().flatten().for_each(|line| out.line(line));
    }
    out.finish()
}

fn action(script: &Script<'_>, group: &ActionWithSignals, uses: &Uses) -> Option<String> {
    let step = &group.step;
    if matches!(&step.action, Action::Input { value, typing: Typing::Caret, .. } if value.is_empty() && !takes_value(step))
    {
        return None;
    }
    let counts = matches!(&step.action, Action::Assert(assertion) if assertion.is_about_all_matches());
    let element = subject(step).map(|element| locate(&element, counts, uses));
    let on = element.as_deref().unwrap_or("cy");
    Some(match &step.action {
        Action::Navigate => format!(
            "cy.visit({}, {{ failOnStatusCode: false }});",
            address(step.path.as_deref().unwrap_or_default(), uses)
        ),
        Action::Back => "cy.go('back');".into(),
        Action::Forward => "cy.go('forward');".into(),
        Action::Reload => "cy.reload();".into(),
        Action::Click(given) => click(on, given),
        Action::Input { value: text, .. } if takes_value(step) => {
            format!("{on}.then({});", uses.call("setValue", &value(text)))
        }
        Action::Input { value: text, typing, .. } => input(script, on, text, *typing)?,
        Action::Select { value: Choice::One(choice), .. } => format!("{on}.select({});", value(choice)),
        Action::Select { value: Choice::Many(choices), .. } => {
            format!("{on}.select({});", list(choices.iter().map(|one| value(one))))
        }
        Action::Check { value } if fingerprint(step).is_some_and(|print| print.tag == "input") => {
            format!("{on}.{}();", if *value { "check" } else { "uncheck" })
        }
        Action::Check { value } => {
            format!(
                "{on}.then(box => {{\n  if ({}{}(box)) cy.wrap(box).click();\n}});",
                if *value { "!" } else { "" },
                uses.add("isChecked")
            )
        }
        Action::Press { value } => {
            let is_field = fingerprint(step).is_none_or(|print| print.role == "textbox" || print.tag == "input");
            press(element.as_deref(), is_field, &Chord::parse(value).ok()?, uses)?
        }
        Action::Hover => format!("{on}.trigger('mouseover');\n{on}.trigger('mouseenter', {{ bubbles: false }});"),
        Action::Scroll { x, y } => format!("{on}.scrollTo({x}, {y}, {{ ensureScrollable: false }});"),
        Action::Wheel { delta, offset } => {
            let at = offset.map(|at| format!("{}, {}, ", at.x, at.y)).unwrap_or_default();
            format!(
                "{on}.trigger('wheel', {at}{{ eventConstructor: 'WheelEvent', deltaX: {}, deltaY: {} }});",
                delta.x, delta.y
            )
        }
        Action::Upload { files, through } => {
            let paths =
                list(script.upload_paths(group.number, files).iter().map(|path| uses.call("beside", &string(path))));
            // A file input is often hidden.
            format!(
                "{on}.selectFile({paths}, {{ {} }});",
                if *through == UploadRoute::Drop { "action: 'drag-drop'" } else { "force: true" }
            )
        }
        Action::Wait { .. } if element.is_some() => format!("{on}.should('be.visible');"),
        Action::Wait { ms } => pause(ms.unwrap_or(0)),
        Action::Assert(assertion) => should(on, assertion, uses),
        Action::Unsupported { reason } => format!("cy.then(() => {{\n  throw new Error({});\n}});", string(reason)),
        // A dialog is written as a signal of its step, and `Script` has replaced the others with `Unsupported`.
        Action::Dialog { .. }
        | Action::Drag(_)
        | Action::Tab { .. }
        | Action::Keyword(_)
        | reenact_model::logic_actions!() => return None,
    })
}

fn click(on: &str, click: &Click) -> String {
    let command = match (click.button, click.count) {
        (Button::Right, _) => "rightclick",
        (_, 2) => "dblclick",
        _ => "click",
    };
    let held: Vec<String> = click
        .modifiers
        .iter()
        .map(|held| match held {
            Modifier::ControlOrMeta => format!("[{IS_MAC} ? 'metaKey' : 'ctrlKey']: true"),
            _ => format!("{}Key: true", modifier_name(*held)),
        })
        .collect();
    let at = click.offset.map(|at| format!("{}, {}", at.x, at.y));
    let arguments: Vec<String> = at.into_iter().chain((!held.is_empty()).then(|| object(&held))).collect();
    format!("{on}.{command}({});", arguments.join(", "))
}

fn input(script: &Script<'_>, on: &str, text: &str, typing: Typing) -> Option<String> {
    let options = [(text.contains('{'), "parseSpecialCharSequences: false"), (script.is_secret(text), "log: false")];
    let options: Vec<String> =
        options.into_iter().filter(|(applies, _)| *applies).map(|(_, one)| one.to_owned()).collect();
    let options = if options.is_empty() { String::new() } else { format!(", {}", object(&options)) };
    let clear = (typing != Typing::Caret).then(|| format!("{on}.clear();"));
    // Cypress refuses to type nothing.
    let typed = (!text.is_empty()).then(|| format!("{on}.type({}{options});", value(text)));
    clear.into_iter().chain(typed).reduce(|clear, typed| clear + "\n" + &typed)
}

fn should(on: &str, assertion: &Assertion, uses: &Uses) -> String {
    let (text, state) = (assertion.text(), state(assertion, assertion.kind == AssertionType::Hidden, uses));
    let (on, condition) = match assertion.kind {
        AssertionType::Contains | AssertionType::Equals => (
            on,
            format!("{}({}, {{ whole: {} }})", uses.add("says"), value(&text), assertion.kind == AssertionType::Equals),
        ),
        AssertionType::Value => (on, format!("'have.value', {}", value(&text))),
        AssertionType::Visible | AssertionType::Hidden if assertion.state().is_none() => {
            (on, format!("found => expect(found.is(':visible')).to.equal({state})"))
        }
        AssertionType::Visible => (on, "'be.visible'".into()),
        // `not.be.visible` would fail for an element that is gone.
        AssertionType::Hidden => (on, "found => expect(found.filter(':visible')).to.have.length(0)".into()),
        AssertionType::Checked => (on, format!("box => expect({}).to.equal({state})", uses.call("isChecked", "box"))),
        AssertionType::Enabled => {
            (on, format!("control => expect({}).to.equal({state})", uses.call("isEnabled", "control")))
        }
        AssertionType::Count => {
            let count = text.parse::<u32>().map_or_else(|_| format!("Number({})", value(&text)), |n| n.to_string());
            (on, format!("'have.length', {count}"))
        }
        crate::step::playwright_only!() => {
            return format!("throw new Error({});", string(crate::step::PLAYWRIGHT_ONLY));
        }
        AssertionType::Url => ("cy.url()", format!("'equal', {}", address(&text, uses))),
        AssertionType::Title => {
            ("cy.title()", format!("title => expect(plain(title)).to.equal({})", uses.call("plain", &value(&text))))
        }
    };
    format!("{on}.should({condition});")
}
