//! What the translators write. That their runners pass it is shown by the end-to-end tests.

use super::*;
use serde_json::json;

fn sample() -> Test {
    let row = json!({ "css": "tr", "role": "row", "says": [{ "text": "Ben" }] });
    Test::read(json!({
        "title": "Remove a member", "test_type": "smoke", "tags": ["team"], "intent": "Ben can be removed",
        "base_url": "http://localhost:8000", "viewport": { "width": 1280, "height": 720 },
        "variables": { "PASSWORD": { "secret": true }, "USER_NAME": { "default": "kim" } },
        "steps": [
            { "action": "navigate", "path": "/team?as={{USER_NAME}}" },
            { "action": "input", "path": "//input[@name=\"password\"]", "value": "{{PASSWORD}}",
              "target": { "locators": [{ "by": "label", "text": "Password" }] } },
            { "action": "press", "value": "Enter", "path": "//input[@name=\"password\"]", "leads_to": "/team" },
            { "action": "click", "path": "//a", "disabled": true },
            { "action": "click", "path": "//tr[.//*[normalize-space()=\"Ben\"]]//button",
              "target": { "locators": [{ "by": "role", "role": "button", "name": "Remove", "within": row }] } },
            { "action": "dialog", "accept": true },
        ],
        "assertions": [{ "path": "//p[@role=\"status\"]", "assertionType": "equals", "expected": "Ben was removed" }],
    }))
    .unwrap()
}

fn script(test: &Test, format: Format, options: serde_json::Value) -> String {
    export(test, format, &serde_json::from_value(options).unwrap()).files.remove(0).content
}

#[test]
fn playwright() {
    insta::assert_snapshot!(script(&sample(), Format::Playwright, json!({})));
}

#[test]
fn robot() {
    insta::assert_snapshot!(script(&sample(), Format::Robot, json!({})));
}

#[test]
fn the_other_functional_formats() {
    let steps = |format| script(&sample(), format, json!({ "stepsOnly": true }));
    insta::assert_snapshot!([Format::PlaywrightPython, Format::Selenium, Format::Puppeteer].map(steps).join("\n"));
}

#[test]
fn cypress() {
    insta::assert_snapshot!(script(&sample(), Format::Cypress, json!({})));
}

#[test]
fn page_objects() {
    let files = export(&sample(), Format::Playwright, &Options { page_objects: true, ..Options::default() }).files;
    insta::assert_snapshot!(files.iter().map(|file| format!("// {}\n{}", file.name, file.content)).collect::<String>());
}

#[test]
fn a_member_says_its_kind_once() {
    for (text, name) in [("Save", "saveButton"), ("Back button", "backButton"), ("1", "button1"), ("…", "button")] {
        assert_eq!(name::Name::with_kind(text, "button").camel(), name);
    }
}

#[test]
fn a_page_has_one_method_for_steps_that_repeat_and_numbers_its_look_alikes() {
    let print = json!({ "fingerprint": { "tag": "button", "role": "button", "name": "Save" } });
    let steps = ["//a", "//b", "//a", "//i"].map(|path| json!({ "action": "click", "path": path, "target": print }));
    let written =
        script(&Test::read(json!({ "steps": steps })).unwrap(), Format::Selenium, json!({ "pageObjects": true }));
    let calls: Vec<_> = written.lines().filter_map(|line| line.strip_prefix("    home_page.")).collect();
    assert_eq!(calls, ["save()", "save_2()", "save()", "save_3()"]);
}

#[test]
fn a_recorder_file_holds_no_secret_and_fails_before_the_click_that_would_hang() {
    let Export { files, warnings } = export(&sample(), Format::Devtools, &Options::default());
    let at = |text: &str| files[0].content.find(text).unwrap();
    assert!(at("/team?as=kim") < at("! Step 2") && at("! Step 6") < at("\"click\""));
    assert_eq!(warnings.iter().filter(|warning| warning.contains("cannot be exported")).count(), 2);
}

#[test]
fn neutral_actions_are_a_test_again() {
    let test = Test::read(script(&sample(), Format::Actions, json!({})).into()).unwrap();
    assert_eq!(test.steps.len(), 6);
    assert!(test.steps.iter().all(|step| step.target.is_none()));
}

#[test]
fn options_add_pauses_and_checks_and_cut_the_length() {
    let options = json!({ "demo": true, "verify": true, "length": 2, "stepsOnly": true });
    insta::assert_snapshot!(
        script(&sample(), Format::Playwright, options.clone()) + &script(&sample(), Format::Robot, options)
    );
}

#[test]
fn what_a_framework_cannot_do_is_reported_and_fails_in_the_file() {
    let step = json!({ "action": "click", "path": "//x-box", "target": { "shadow": "closed" } });
    let test = Test::read(json!({ "steps": [step] })).unwrap();
    let failures = [
        (Format::Playwright, "throw new Error('Step 1"),
        (Format::PlaywrightPython, "pytest.fail('Step 1"),
        (Format::Robot, "Fail    Step 1"),
        (Format::Selenium, "pytest.fail('Step 1"),
        (Format::Puppeteer, "assert.fail('Step 1"),
        (Format::Cypress, "throw new Error('Step 1"),
        (Format::Devtools, "! Step 1"),
    ];
    for (format, failure) in failures {
        let export = export(&test, format, &Options::default());
        assert!(export.warnings[0].contains("closed shadow root"));
        assert!(export.files[0].content.contains(failure), "{}", export.files[0].content);
    }
}

#[test]
fn an_upload_cannot_name_a_file_outside_the_export() {
    let files = json!([{ "name": "../../x.sh", "content": "eA==" }, { "name": "..", "content": "" }]);
    let test =
        Test::read(json!({ "title": "T", "steps": [{ "action": "upload", "path": "//input", "files": files }] }));
    let export = export(&test.unwrap(), Format::Playwright, &Options::default());
    let names: Vec<_> = export.files.iter().map(|file| file.name.as_str()).collect();
    assert_eq!(names, ["t.spec.ts", "t-files/1/.._.._x.sh", "t-files/1/file"]);
}

#[test]
fn uploads_with_one_name_are_all_saved_and_all_sent() {
    let files = ["a?.txt", "a?.txt", "A*.txt"].map(|name| json!({ "name": name, "content": "" }));
    let test = json!({ "title": "T", "steps": [{ "action": "upload", "path": "//input", "files": files }] });
    let (test, paths) = (Test::read(test).unwrap(), ["t-files/1/a_.txt", "t-files/1-2/a_.txt", "t-files/1-3/A_.txt"]);
    for format in Format::ALL.into_iter().filter(|format| crate::has_page_objects(*format)).chain([
        Format::Cypress,
        Format::Puppeteer,
        Format::K6Browser,
    ]) {
        let files = export(&test, format, &Options::default()).files;
        assert!(files.iter().filter(|file| file.encoding.is_some()).map(|file| &file.name).eq(paths), "{format:?}");
        assert!(paths.iter().all(|path| files[0].content.contains(path)), "{}", files[0].content);
    }
}

#[test]
fn a_name_that_no_file_system_takes_is_cut_and_keeps_its_type() {
    assert_eq!(script::safe_file_name(&("東".repeat(100) + ".pdf")), "東".repeat(83) + ".pdf");
    assert_eq!(script::safe_file_name(&"a".repeat(255)).len(), 255);
}

#[test]
fn a_resource_file_does_not_take_the_place_of_another() {
    let steps = ["a", "a.resource"].map(|file| json!({ "action": "keyword", "keyword": "Go", "resource": file }));
    let test = Test::read(json!({ "resources": { "a": "one", "a.resource": "two" }, "steps": steps })).unwrap();
    let Export { files, warnings } = export(&test, Format::Robot, &Options::default());
    assert_eq!(files[1..].iter().map(|file| file.content.as_str()).collect::<Vec<_>>(), ["one"]);
    assert!(matches!(&warnings[..], [only] if only.starts_with("Step 2") && only.contains("same name")));
}

/// In quadratic time, each of these takes many minutes.
#[test]
fn long_texts_and_lists_are_exported_whole() {
    let names: Vec<String> = (0..100_000).map(|number| format!("V{number}")).collect();
    let variables: String = names.iter().map(|name| reenact_model::variable::reference(name)).collect();
    let texts = ["{{ ".repeat(200_000), "{".repeat(500_000), "a".repeat(200_000) + &"=".repeat(200_000), variables];
    let steps = texts.clone().map(|value| json!({ "action": "input", "path": "//a", "value": value }));
    let test = Test::read(json!({ "tags": names, "steps": steps })).unwrap();
    let written = script(&test, Format::Robot, json!({}));
    assert!(written.contains(&texts[1]) && written.contains("a\\==") && written.contains("${V99998}${V99999}"));
    assert!(written.contains("    V99998    V99999"));
}

#[test]
fn a_name_that_the_system_sets_is_warned_of_where_the_environment_is_read() {
    let test = Test::read(json!({ "steps": [{ "action": "input", "path": "//a", "value": "{{username}}" }] })).unwrap();
    let warns = |format: &Format| {
        export(&test, *format, &Options::default()).warnings.iter().any(|warning| warning.contains("TEST_USERNAME"))
    };
    let silent: Vec<Format> = Format::ALL.into_iter().filter(|format| !warns(format)).collect();
    assert_eq!(silent, [Format::Cypress, Format::Devtools, Format::Manual, Format::Actions]);
}

#[test]
fn a_checklist_spells_out_the_defaults_of_an_address_and_a_state() {
    let steps = json!([
        { "action": "navigate", "path": "{{START}}" },
        { "action": "assert", "path": "//a", "assertionType": "checked", "expected": "{{NEWS}}" },
        { "action": "assert", "path": "//b", "assertionType": "visible", "expected": "{{SHOWN}}" },
    ]);
    let variables = json!({ "START": { "default": "/in" }, "NEWS": { "default": "no" } });
    let test = Test::read(json!({ "base_url": "http://app.test", "variables": variables, "steps": steps })).unwrap();
    let written = script(&test, Format::Manual, json!({}));
    for words in ["\"http://app.test/in\"", "//a is not checked", "is visible or not, as the value of SHOWN says"] {
        assert!(written.contains(words), "{written}");
    }
}

#[test]
fn text_that_looks_like_code_adds_no_import_or_function() {
    let lookalike =
        "time.sleep(1) required( yesOrNo( absolute( Keys.TAB FOLDER expect( cy.locate( isChecked) path.join";
    let typing =
        |value: &str| Test::read(json!({ "steps": [{ "action": "input", "path": "//a", "value": value }] })).unwrap();
    for format in Format::ALL {
        let [plain, written] = ["PLAIN", lookalike].map(|value| script(&typing(value), format, json!({})));
        assert_eq!(written.lines().count(), plain.lines().count(), "{written}");
    }
}
