//! A button that opens a list of buttons. The browser's popover closes it on Escape and on a click elsewhere.

use super::{Icon, focus};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Div;
use leptos::prelude::*;
use std::cell::Cell;
use wasm_bindgen::JsCast;
use web_sys::Element;

const ITEMS: &str = "button, input";

thread_local!(static MADE: Cell<u32> = const { Cell::new(0) });

/// With the class `bare`, the label is for screen readers and the tooltip only.
#[component]
pub fn Menu(
    #[prop(into)] label: Signal<String>,
    #[prop(optional)] icon: &'static str,
    #[prop(optional)] class: &'static str,
    #[prop(optional, into)] disabled: Signal<bool>,
    children: ChildrenFn,
) -> impl IntoView {
    let id = format!("menu-{}", MADE.replace(MADE.get() + 1));
    let (list, is_bare) = (NodeRef::<Div>::new(), class.contains("bare"));
    // The items are made when they are first wanted, and then stay, so that what they have begun can end.
    let was_opened = RwSignal::new(false);
    let has_items = Memo::new(move |_| was_opened.get());
    let move_focus = move |event: KeyboardEvent| {
        if let Some((list, by)) = list.get_untracked().zip(focus::arrow_of(&event)) {
            event.prevent_default();
            _ = list.show_popover();
            was_opened.set(true);
            focus::move_among(&list, ITEMS, by);
        }
    };
    // In the capture phase, so that the focus is back on the button before the item's work takes it elsewhere.
    let close_on_choice = move |event: MouseEvent| {
        let chosen =
            event.target().and_then(|target| target.dyn_into::<Element>().ok()?.closest("button, .button").ok()?);
        if let Some(list) =
            list.get_untracked().filter(|_| chosen.is_some_and(|item| !item.has_attribute("aria-disabled")))
        {
            _ = list.hide_popover();
        }
    };
    let target = id.clone();
    let hidden_label = move || is_bare.then(|| label.get());
    view! {
        <button type="button" class=format!("opener {class}") popovertarget=move || (!disabled.get()).then(|| target.clone())
            aria-disabled=move || disabled.get().then_some("true") title=hidden_label aria-label=hidden_label
            on:click=move |_| was_opened.set(true)
            on:keydown=move |event| if !disabled.get_untracked() { move_focus(event) }>
            {(!icon.is_empty()).then(|| view! { <Icon shape=icon /> })}
            {(!is_bare).then(|| view! { <span>{label}</span><Icon shape=super::icon::CHEVRON /> })}
        </button>
        <div class="menu" id=id popover="auto" node_ref=list on:keydown=move_focus on:click:capture=close_on_choice>
            {move || has_items.get().then(|| untrack(|| children()))}
        </div>
    }
}
