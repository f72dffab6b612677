//! JavaScript for `waitForExpression` steps, which do what the format has no step for. `element` may be null.

use reenact_model::point::Point;
use reenact_model::text::normalize;
use serde_json::json;

pub const VISIBLE: &str = "element?.checkVisibility({ visibilityProperty: true }) \
    && element.getBoundingClientRect().width > 0 && element.getBoundingClientRect().height > 0";
pub const FOCUS: &str = "element && (element.focus(), true)";

const STATE: &str = "(element.checked ?? element.closest('label')?.control?.checked ?? element.ariaChecked === 'true')";
const TIDY: &str = r".replace(/\s+/g, ' ').trim()";
/// Drops soft hyphens and zero-width spaces.
const SHOWN: &str = r".replace(/[\u00ad\u200b]/g, '')";

/// A list that loads as it scrolls gets only part of the way each time.
pub fn scroll_to_find(x: i32, y: i32, scroll_target: &str) -> String {
    format!("{scroll_target} || void (element ?? window).scrollTo({x}, {y})")
}

pub fn is_frame(found: &str, index: usize) -> String {
    format!("frames.length > {index} && frames[{index}] === {found}?.contentWindow")
}

/// The runner clicks whatever is on top.
pub fn uncovered(at: Point) -> String {
    format!(
        "{{ if (!element) return false; element.scrollIntoViewIfNeeded(); const box = element.getBoundingClientRect(), \
         root = element.getRootNode(), hit = root.elementFromPoint(box.x + {}, box.y + {}); \
         return element.contains(hit?.assignedSlot ?? hit) || hit === root.host || hit?.closest('label')?.control === element \
         || void (element.scrollIntoView(), scrollBy(0, element.getBoundingClientRect().top - innerHeight / 4)); }}",
        at.x, at.y
    )
}

pub fn says(text: &str, whole: bool) -> String {
    let expected = json!(normalize(text));
    let found = format!("(element?.innerText ?? element?.textContent)?{SHOWN}{TIDY}");
    if whole { format!("{found} === {expected}") } else { format!("{found}.includes({expected})") }
}

pub fn title_is(text: &str) -> String {
    format!("document.title{SHOWN}{TIDY} === {}", json!(normalize(text)))
}

/// `all` is a list of elements.
pub fn none_visible(all: &str) -> String {
    format!("!{all}.some(element => {VISIBLE})")
}

/// Unlike `checked`, this never holds for what is no checkbox or radio button.
pub fn is_box_in_state(state: bool) -> String {
    format!(
        "{{ const box = [element, element?.closest('label')?.control].find(one => ['checkbox', 'radio'].includes(one?.type)); \
         return (box ? box.checked : element?.ariaChecked && element.ariaChecked === 'true') === {state}; }}"
    )
}

pub fn checked(state: bool) -> String {
    format!("element && {STATE} === {state}")
}

pub fn set_checked(state: bool) -> String {
    format!("element && ({STATE} === {state} || (element.click(), true))")
}

pub fn enabled(state: bool) -> String {
    format!(
        "{{ if (!element) return false; const control = element.localName === 'label' && element.control || element; \
         let outer = control; while (outer && !outer.matches('button:disabled, [aria-disabled]')) \
         outer = outer.assignedSlot ?? outer.parentElement ?? outer.parentNode.host; \
         return (!control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]')) === {state}; }}"
    )
}

/// Puts text where the caret is, or with `replacing` in place of what the field holds.
pub fn insert(text: &str, replacing: bool) -> String {
    let select =
        if replacing { "element.select ? element.select() : getSelection().selectAllChildren(element); " } else { "" };
    format!(
        "{{ if (!element?.checkVisibility()) return false; element.focus(); {select}\
         document.execCommand('insertText', false, {}); return true; }}",
        json!(text)
    )
}

/// Selects exactly these options, each by its label or else its value.
pub fn select(choices: &[String], by_value: bool) -> String {
    let by_label =
        if by_value { String::new() } else { format!("all.find(option => option.label{TIDY} === choice) ?? ") };
    format!(
        "{{ const all = [...element?.options ?? []], chosen = {}.map(choice => \
         {by_label}all.find(option => option.value === choice)); \
         if (!element || element.disabled || chosen.includes(undefined)) return false; \
         for (const option of all) option.selected = chosen.includes(option); \
         for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, {{ bubbles: true }})); return true; }}",
        json!(choices)
    )
}
