//! Describing and finding elements in a real DOM. Run by `wasm-pack test`.
#![cfg(target_arch = "wasm32")]
#![allow(clippy::unwrap_used, reason = "all of this file is tests")]

use reenact_content::dom::{Node, Page, document};
use reenact_content::locate::{describe, find, resolve};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::{Code, sentence};
use wasm_bindgen::JsCast;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

/// Puts `html` in the page, in place of the last test's.
fn show(html: &str) {
    let document: web_sys::Document = document().unchecked_into();
    let stage = document.get_element_by_id("stage").unwrap_or_else(|| {
        let stage = document.create_element("div").unwrap();
        stage.set_id("stage");
        document.query_selector("body").unwrap().unwrap().append_child(&stage).unwrap();
        stage
    });
    stage.set_inner_html(html);
}

/// The element marked with the attribute `it`, which no locator looks at.
fn it() -> Node {
    document().query("[it]").next().unwrap()
}

fn described(html: &str) -> Element {
    show(html);
    describe(&Page::new(false), &it(), &Ranking::default())
}

#[wasm_bindgen_test]
fn the_best_locator_is_what_a_person_would_say_and_every_one_is_unique() {
    let cases = [
        (r#"<button it data-testid="go" id="b">Go</button>"#, r#"data-testid "go""#),
        (r#"<label for=":r1:">Street</label><input it id=":r1:">"#, r#"textbox "Street""#),
        (r#"<label>Key <input it type="password"></label>"#, r#"label "Key""#),
        (r#"<div><span>Floor</span><input it id="input-a1b2c3"></div>"#, r#"input beside "Floor""#),
        (r#"<a href="/a">It's</a><a it href="/b">It's 5" \ <b>wide</b></a>"#, r#"link "It's 5" \ wide""#),
        ("<span it>Terms&nbsp;of sa&shy;le</span>", r#"text "Terms of sale""#),
        ("<ul><li>Ada <button>X</button><li>Ben <button it>X</button></ul>", r#"button "X" in listitem "Ben""#),
        (r#"<nav><a it href="/u">Users</a></nav><main><a href="/u">Users</a></main>"#, r#"link "Users" in navigation"#),
        ("<section><h4>To do</h4></section><section it><h4>Done</h4><p>A</p></section>", r#"section "Done""#),
        (r#"<button><i class="cut"></i></button><button it><i class="pen"></i></button>"#, "button:has(i.pen)"),
        ("<p><b>x</b><b it>x</b></p>", "position #stage > p > b:nth-of-type(2)"),
    ];
    for (html, best) in cases {
        let element = described(html);
        assert_eq!(sentence::locator(&element.target.locators[0]), best);
        assert_eq!(document().evaluate(&element.path).unwrap(), [it()], "{}", element.path);
        for locator in &element.target.locators {
            assert_eq!(find(&Page::new(false), locator).collect::<Vec<_>>(), [it()], "{locator:?}");
        }
    }
}

#[wasm_bindgen_test]
fn what_was_typed_is_in_no_description() {
    let pages = [
        r#"<label>Note <textarea it>typed-text</textarea></label>"#,
        r#"<div it contenteditable>typed-text</div>"#,
        r#"<div contenteditable>typed-text</div><button it>Send</button><textarea>typed-text</textarea>"#,
        r#"<label><input it type="checkbox"> Retry <input value="typed-text"> times</label>"#,
    ];
    for html in pages {
        let text = serde_json::to_string(&described(html)).unwrap();
        assert!(!text.contains("typed-text"), "{text}");
    }
}

#[wasm_bindgen_test]
fn fields_that_shadow_their_form_change_nothing() {
    let names =
        ["parentElement", "firstChild", "nextSibling", "localName", "getAttribute", "matches", "children", "id"];
    let fields: String = names.map(|name| format!(r#"<input type="hidden" name="{name}">"#)).concat();
    let plain = described("<form><button it>Go</button></form>");
    assert_eq!(described(&format!("<form>{fields}<button it>Go</button></form>")), plain);
}

#[wasm_bindgen_test]
fn healing_finds_the_element_or_nothing() {
    let recorded = described(r#"<label>E-mail <input it name="email"></label><label>Phone <input name="tel"></label>"#);
    let after = |html: &str, heal| {
        show(html);
        resolve(&Page::new(false), &recorded, heal, &Ranking::default()).map(|found| (found.node == it(), found.healed))
    };
    let renamed =
        r#"<p><label>Phone <input name="tel"></label></p><p><label>Address <input it name="email"></label></p>"#;
    assert_eq!(after(renamed, false).unwrap_err().code, Code::ElementNotFound);
    assert_eq!(after(renamed, true), Ok((true, true)));
    assert_eq!(after(r#"<label>Phone <input it name="tel"></label>"#, true).unwrap_err().code, Code::ElementNotFound);
}
