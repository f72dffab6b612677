//! What an element is: its tag, attributes, state and kind of control.

use super::{Node, document, invoke, native, nodes, options, window};
use reenact_chrome::{field, with_string};
use reenact_model::locator::fingerprint::takes_value;
use reenact_model::locator::selector::css_string;
use reenact_model::text::normalize;
use wasm_bindgen::prelude::*;

const HTML: &str = "http://www.w3.org/1999/xhtml";

impl Node {
    /// Empty for anything but an element.
    pub fn tag(&self) -> String {
        if self.is_element() {
            native!("Element", "localName", string(self)).unwrap_or_default()
        } else {
            String::new()
        }
    }

    pub fn is_html(&self) -> bool {
        native!("Element", "namespaceURI", value(self)) == HTML
    }

    pub fn is_page(&self) -> bool {
        matches!(self.tag().as_str(), "html" | "body")
    }

    /// An attribute that is there and not blank.
    pub fn attribute(&self, name: &str) -> Option<String> {
        with_string(name, |name| native!("Element", "getAttribute", string_with(self, name)))
            .filter(|value| !value.trim().is_empty())
    }

    pub fn classes(&self) -> Vec<String> {
        self.attribute("class").unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    }

    pub fn matches(&self, css: &str) -> bool {
        with_string(css, |css| native!("Element", "matches", try_test(self, css))).unwrap_or(false)
    }

    /// The nearest element that matches, out through slots and shadow roots.
    pub fn closest(&self, css: &str) -> Option<Self> {
        self.drawn_lineage().find(|node| node.matches(css))
    }

    pub(super) fn slot(&self) -> Option<Self> {
        match self.kind() {
            super::ELEMENT => native!("Element", "assignedSlot", node(self)),
            super::TEXT => native!("Text", "assignedSlot", node(self)),
            _ => None,
        }
    }

    pub fn open_root(&self) -> Option<Self> {
        native!("Element", "shadowRoot", node(self))
    }

    pub fn any_root(&self) -> Option<Self> {
        self.open_root().or_else(|| {
            self.is_html().then(|| reenact_chrome::dom::shadow_root(self)).flatten().map(JsCast::unchecked_into)
        })
    }

    /// The nodes that are drawn inside this one: its shadow root's, a slot's content, or its own.
    pub fn drawn_children(&self) -> Vec<Self> {
        let assigned = (self.tag() == "slot").then(|| nodes(invoke(self, "assignedNodes", &[])).collect::<Vec<_>>());
        assigned
            .filter(|nodes| !nodes.is_empty())
            .unwrap_or_else(|| self.open_root().as_ref().unwrap_or(self).child_nodes().collect())
    }

    /// The elements that an attribute such as `aria-labelledby` names.
    pub fn referenced(&self, attribute: &str) -> Vec<Self> {
        let Some(ids) = self.attribute(attribute) else { return Vec::new() };
        let root = self.root();
        ids.split_whitespace().filter_map(|id| Self::of(invoke(&root, "getElementById", &[id.into()]))).collect()
    }

    /// An input's type; empty for other elements.
    pub fn input_type(&self) -> String {
        if self.tag() == "input" { self.text_property("type") } else { String::new() }
    }

    /// Such an input holds a value for the form, and is no control to a person.
    pub fn is_hidden_input(&self) -> bool {
        self.input_type() == "hidden"
    }

    pub fn value(&self) -> String {
        self.text_property("value")
    }

    /// A select's options, each with its label.
    pub fn labelled_options(&self) -> Vec<(Self, String)> {
        nodes(field(self, "options"))
            .map(|option| (option.clone(), normalize(&option.text_property("label"))))
            .collect()
    }

    /// The label of an option's group.
    pub fn option_group(&self) -> Option<String> {
        Some(normalize(&self.closest("optgroup")?.attribute("label")?))
    }

    pub fn is_field(&self) -> bool {
        self.matches("input, select, textarea")
    }

    /// An input or text area that takes keys as text.
    pub fn is_text_field(&self) -> bool {
        let types = ["text", "search", "email", "url", "tel", "password", "number"];
        self.tag() == "textarea" || types.contains(&self.input_type().as_str())
    }

    pub fn takes_value(&self) -> bool {
        takes_value(&self.input_type())
    }

    pub fn is_toggle(&self) -> bool {
        matches!(self.input_type().as_str(), "checkbox" | "radio")
    }

    pub fn is_editable(&self) -> bool {
        self.flag("isContentEditable") || (self.tag() != "form" && field(self, "editContext").is_object())
    }

    /// The whole editable region that this element is in.
    pub fn editor(&self) -> Option<Self> {
        self.lineage().take_while(|node| node.is_editable() && node.tag() != "html").last()
    }

    /// The control of the label that this element is, or is in.
    pub fn labelled_control(&self) -> Option<Self> {
        self.closest("label")?.node_property("control")
    }

    pub fn labels(&self) -> Vec<Self> {
        if !self.matches("input, select, textarea, button, meter, output, progress") {
            return Vec::new();
        }
        // The `labels` property walks the whole document, where the selector engine can use an index.
        let pointing = self.attribute("id").map(|id| self.root().query(&format!("label[for={}]", css_string(&id))));
        let around = self.lineage().find(|node| node.tag() == "label").filter(|label| label.attribute("for").is_none());
        let mine = |label: &Self| label.node_property("control").as_ref() == Some(self);
        around.into_iter().chain(pointing.into_iter().flatten()).filter(mine).collect()
    }

    /// For a checkbox, radio button, their label or their ARIA likeness.
    pub fn checked(&self) -> Option<bool> {
        match Some(self.clone()).filter(Self::is_toggle).or_else(|| self.labelled_control()).filter(Self::is_toggle) {
            Some(control) => Some(control.flag("checked")),
            None => self.attribute("aria-checked").map(|state| state == "true"),
        }
    }

    pub fn is_enabled(&self) -> bool {
        let control = if self.tag() == "label" { self.labelled_control() } else { None };
        let control = control.as_ref().unwrap_or(self);
        // The nearest `aria-disabled` decides, as in Playwright: a control may opt out of a disabled group.
        let nearest = control.closest("button:disabled, [aria-disabled]");
        !control.matches(":disabled")
            && !nearest.is_some_and(|nearest| nearest.matches("button:disabled, [aria-disabled=true i]"))
    }

    pub fn style(&self, property: &str) -> String {
        self.pseudo_style("", property)
    }

    pub fn pseudo_style(&self, pseudo: &str, property: &str) -> String {
        let style = window().get_computed_style_with_pseudo_elt(self.unchecked_ref(), pseudo).ok().flatten();
        style.and_then(|style| style.get_property_value(property).ok()).unwrap_or_default()
    }

    pub fn is_floating(&self) -> bool {
        matches!(self.style("position").as_str(), "absolute" | "fixed")
    }

    /// Not hidden by `display`, `visibility` or a closed `<details>`. It may still have no size.
    pub fn is_rendered(&self) -> bool {
        thread_local!(static STRICT: JsValue = options(&[("visibilityProperty", true.into())]));
        STRICT.with(|strict| native!("Element", "checkVisibility", value_with(self, strict))).is_truthy()
    }

    /// The element that has the focus, inside whatever shadow roots.
    pub fn focused() -> Option<Self> {
        let inner = |outer: &Self| outer.any_root()?.node_property("activeElement");
        std::iter::successors(document().node_property("activeElement"), inner).last()
    }

    pub fn has_focus(&self) -> bool {
        // A frame's body is its active element even while the focus is in another frame.
        let is_default = self.is_page() && !invoke(&document(), "hasFocus", &[]).is_truthy();
        !is_default
            && Self::focused().is_some_and(|focused| focused == *self || (self.is_editable() && self.holds(&focused)))
    }

    pub fn has_pointer_capture(&self, event: &JsValue) -> bool {
        invoke(self, "hasPointerCapture", &[field(event, "pointerId")]).is_truthy()
    }

    pub fn focus(&self) {
        if self.is_html() {
            native!("HTMLElement", "focus", value(self))
        } else {
            invoke(self, "focus", &[])
        };
    }

    pub fn inner_text(&self) -> String {
        let text = if self.is_html() { native!("HTMLElement", "innerText", string(self)) } else { None };
        text.unwrap_or_else(|| self.raw_text().into())
    }

    /// As `inner_text`, for a text too long to be copied, and empty if the element is not rendered.
    pub fn shown_text(&self) -> JsValue {
        let is_shown = self.is_html() && (self.is_rendered() || self.style("display") == "contents");
        if is_shown { native!("HTMLElement", "innerText", value(self)) } else { "".into() }
    }

    /// Runs a Web Animation, which restyles the element without changing the document.
    pub fn restyle(&self, style: &[(&str, JsValue)], ms: f64) -> Option<web_sys::Animation> {
        let frames = js_sys::Array::of2(&options(style), &options(style));
        let animate: js_sys::Function = super::look_up("Element", "animate").unchecked_into();
        animate.call2(self, &frames, &ms.into()).ok().map(JsCast::unchecked_into)
    }
}
