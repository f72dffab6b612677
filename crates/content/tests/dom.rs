//! Describing and finding elements in a real DOM. Run by `wasm-pack test`.
#![cfg(target_arch = "wasm32")]
#![allow(clippy::unwrap_used, reason = "all of this file is tests")]

use reenact_content::dom::{Node, Page, document};
use reenact_content::locate::{describe, find, resolve};
use reenact_content::wire;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::time::Timestamp;
use reenact_model::{Code, sentence};
use reenact_protocol::gesture::{Gesture, Report, Subject};
use reenact_protocol::page::{Actionability, FromPage, Search};
use reenact_protocol::request::ToPage;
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
        (
            r#"<a href="/u">Users</a><main aria-label="Order 7 sent"><a it href="/u">Users</a></main>"#,
            r#"link "Users" in main"#,
        ),
        (
            r#"<nav><a href="/u">Users</a></nav><div role="navigation"><a it href="/u">Users</a></div>"#,
            r#"link "Users" in div[role="navigation"]"#,
        ),
        (
            r#"<nav><a it href="/u">Users</a></nav><div role="navigation"><a href="/u">Users</a></div>"#,
            r#"link "Users" in nav"#,
        ),
        ("<section><h4>To do</h4></section><section it><h4>Done</h4><p>A</p></section>", r#"section "Done""#),
        (r#"<button><i class="cut"></i></button><button it><i class="pen"></i></button>"#, "button:has(i.pen)"),
        (r#"<span>Floor</span><input type="hidden"><input it>"#, r#"input beside "Floor""#),
        (r#"<div it role="combobox"><b>Labels</b><p hidden>bug</p></div>"#, r#"combobox "Labels""#),
        (r#"<p it class="red state"></p><p class="other"></p>"#, "p.state"),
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

#[wasm_bindgen_test]
fn a_box_is_called_by_its_caption_whether_or_not_its_list_is_open() {
    for list in ["hidden", r#"role="listbox""#, r#"style="position: absolute""#] {
        let element = described(&format!(r#"<div it role="combobox"><b>Labels</b> <p {list}>bug</p></div>"#));
        assert_eq!(element.target.fingerprint.unwrap().name, "Labels", "{list}");
    }
}

#[wasm_bindgen_test]
fn an_icon_that_is_all_of_a_menu_button_stands_for_it() {
    let icon = r#"<svg it width="9" height="9"></svg>"#;
    for (beside, tag) in [("<p hidden>New</p>", "div"), ("Berlin", "svg"), (r#"<svg width="9"></svg>"#, "svg")] {
        show(&format!(r#"<div role="menu" aria-expanded="false"><span>{icon}</span>{beside}</div>"#));
        assert_eq!(it().operated().tag(), tag, "{beside}");
    }
}

#[wasm_bindgen_test]
fn a_field_is_still_in_its_row_while_its_list_is_open() {
    let page = |list: &str| {
        let options = format!(r#"<div role="listbox" {list}><p>Ada<p>Go<p>Rust<p>Zig</div>"#);
        let field =
            |name, it| format!(r#"<div class="field"><b>{name}</b><input {it} aria-label="Find">{options}</div>"#);
        field("Licence", "") + &field("Ignore", "it")
    };
    let recorded = described(&page("hidden"));
    assert!(recorded.target.fingerprint.as_ref().unwrap().row.is_some());
    show(&page(""));
    assert_eq!(resolve(&Page::new(false), &recorded, false, &Ranking::default()).unwrap().node, it());
}

#[wasm_bindgen_test]
fn messages_have_the_shape_of_their_json() {
    let element = described("<ul><li>Ada <button>X</button><li>Ben <button it name=b>X</button></ul>");
    let need = Actionability::Pointer { offset: Some(Point { x: 0.5, y: -2.0 }), enabled: true };
    let search = Box::new(Search::new(element.clone(), need, Ranking::default()));
    let stored = [vec![("key".into(), "ü".into())], Vec::new()];
    for request in [ToPage::Seek(search), ToPage::Release, ToPage::Conceal(None), ToPage::SwapStorage(stored)] {
        assert_eq!(wire::read::<ToPage>(reenact_chrome::to_js(&request)).unwrap(), request);
    }
    let gestures = vec![Gesture::Entered, Gesture::Checked { on: Subject { node: 1, element }, value: true }];
    let message = FromPage::Action { report: Report { at: Timestamp(1.5), gestures, ..Report::default() } };
    assert_eq!(reenact_chrome::from_js::<FromPage>(&wire::write(&message)).unwrap(), message);
    for misfit in [r#""nothing""#, r#"{ "lap": { "begin": 1 } }"#, r#"{ "seek": null }"#, "[]", "7"] {
        assert!(wire::read::<ToPage>(js_sys::JSON::parse(misfit).unwrap()).is_err(), "{misfit}");
    }
}
