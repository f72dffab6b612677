//! What the importers make of a file. That the result replays is shown by the end-to-end tests.

use super::*;
use reenact_model::{Action, sentence};
use serde_json::json;

const SIDE: &str = include_str!("../../../fixtures/import/shop.side");
const RECORDER: &str = include_str!("../../../fixtures/import/shop.recorder.json");

fn sentences(test: &Test) -> Vec<String> {
    test.all_steps().iter().map(|step| sentence::step(step).to_string()).collect()
}

fn project(tests: &[(&str, &[[&str; 3]])]) -> Result<Imported, Error> {
    let command =
        |[command, target, value]: &[&str; 3]| json!({ "command": command, "target": target, "value": value });
    let test = |(name, commands): &(&str, &[[&str; 3]])| json!({ "name": name, "commands": commands.iter().map(command).collect::<Value>() });
    read_recording(json!({ "url": "http://app.test/shop/", "tests": tests.iter().map(test).collect::<Value>() }))
}

fn side(commands: &[[&str; 3]]) -> Test {
    project(&[("T", commands)]).unwrap().tests.remove(0)
}

#[test]
fn the_samples_are_valid_tests_without_their_password() {
    for file in [SIDE, RECORDER] {
        let imported = read_recording(format!("\u{feff}{}", file.replace('\n', "\r\n")).into()).unwrap();
        assert!(!format!("{imported:?}").contains("plum-"));
        for test in &imported.tests {
            assert_eq!(Test::read(test.to_file().into()).unwrap().to_file(), test.to_file());
        }
    }
}

#[test]
fn suites_become_tags_and_an_unsupported_command_is_kept_and_listed() {
    let imported = read_recording(SIDE.into()).unwrap();
    assert_eq!(imported.tests[1].details.tags, ["Checkout", "Nightly"]);
    assert_eq!(imported.secrets[0].get("PASSWORD").unwrap().expose(), "plum-Tiger-88");
    let steps = &imported.tests[3].steps;
    assert_eq!(steps.iter().map(|step| step.disabled).collect::<Vec<_>>(), [false, true, false, false]);
    assert_eq!(steps[2].unknown["original"]["target"], "return document.links.length");
    let listed = "Count the stock: Step 3 cannot be played: Selenium IDE's \"plugIn:countLinks\" has no counterpart";
    assert!(imported.warnings.iter().any(|warning| warning.starts_with(listed)), "{:?}", imported.warnings);
}

#[test]
fn stored_values_become_variables_and_other_braces_stay_text() {
    let test = side(&[
        ["store", "Ben", "first name"],
        ["type", "id=a", "${first name} {{B}} ${1 + 1} ${"],
        ["click", "xpath=//a[.='${first name}']", ""],
        ["store", "${first name}!", "first name"],
        ["type", "id=a", "${first name}"],
    ]);
    assert_eq!(values(&test), [r"{{first_name}} \{{B}} ${1 + 1} ${", "{{first_name}}!"]);
    assert_eq!(test.steps[1].path.as_deref(), Some("//a[.='Ben']"));
}

#[test]
fn addresses_resolve_against_the_project_as_in_a_browser() {
    let opened =
        ["/a", "b?q=${q}", "", "http://app.test/c", "https://other.test/${q}"].map(|target| ["open", target, ""]);
    assert_eq!(values(&side(&opened)), ["/a", "/shop/b?q={{q}}", "/shop/", "/c", "https://other.test/{{q}}"]);
    assert!(matches!(side(&[["open", "javascript:alert(1)", ""]]).steps[0].action, Action::Unsupported { .. }));
}

#[test]
fn a_password_is_known_by_its_field_however_that_is_named() {
    let typed = |locator| values(&side(&[["type", locator, "admin"]])).remove(0);
    for locator in ["id=txtPassword", "id=id_password2", "css=input[type='password']", "//form/input[@name='pass']"] {
        assert_eq!(typed(locator), "{{PASSWORD}}", "{locator}");
    }
    for locator in ["id=password_hint", "css=#password-form > .user", "id=passport", "//form[@id='password']/input"] {
        assert_eq!(typed(locator), "admin", "{locator}");
    }
    let test = side(&[
        ["store", "plum-Tiger-88", "word"],
        ["type", "id=pwd", "${word}"],
        ["//type", "id=password", "older"],
        ["typeKeys", "id=password", "older"],
        ["executeScript", "login('plum-Tiger-88')", ""],
    ]);
    assert!(test.details.variables["word"].secret);
    assert!(!test.to_file().contains("plum") && !test.to_file().contains("older"), "{}", test.to_file());
}

#[test]
fn keys_and_presses_become_what_the_person_did() {
    let test = side(&[
        ["sendKeys", "id=a", "x${KEY_DOWN}${KEY_CTRL}a"],
        ["mouseDownAt", "id=b", "5,5"],
        ["mouseMoveAt", "id=b", "45,5"],
        ["mouseUpAt", "id=b", "45,5"],
        ["click", "id=b", ""],
        ["chooseCancelOnNextConfirmation", "", ""],
        ["click", "id=c", ""],
    ]);
    let said: Vec<String> = sentences(&test).iter().map(|sentence| sentence.replace('"', "")).collect();
    let expected =
        ["Type x into", "Press ArrowDown in", "Press ControlOrMeta+a in", "Drag", "Click", "Dismiss the dialog"];
    assert!(said.len() == 6 && said.iter().zip(expected).all(|(said, start)| said.starts_with(start)), "{said:?}");
    assert!(said[3].ends_with("by 40, 0"));
}

#[test]
fn alternatives_by_position_or_for_another_target_are_left_out() {
    let others = |target: &str| {
        let targets = json!([["id=a", "id"], ["name=n", "name"], ["xpath=//div[2]/a", "xpath:position"]]);
        let file = json!({ "tests": [{ "commands": [{ "command": "click", "target": target, "targets": targets }] }] });
        let element = read_recording(file).unwrap().tests[0].steps[0].element().unwrap();
        element.target.alternatives.into_iter().map(|other| other.path).collect::<Vec<_>>()
    };
    assert_eq!(others("id=a"), [r#"(//*[@id="a"])[1]"#, r#"//*[@name="n"]"#]);
    assert_eq!(others("id=b"), [r#"(//*[@id="b"])[1]"#]);
}

#[test]
fn a_project_without_end_is_cut_and_says_where() {
    let looping = project(&[("A", &[["run", "B", ""]]), ("B", &[["run", "A", ""]])]).unwrap();
    assert!(looping.warnings[0].contains("from within itself"));
    let endless = project(&[("T", &[["times", "4000000000", ""], ["end", "", ""]])]).unwrap();
    assert!(endless.warnings[0].contains("up to 1,000"));
    assert!(
        project(&[("T", &[["if", "true", ""]; 100])]).unwrap().warnings.iter().any(|line| line.contains("limit of 24"))
    );
    let doubling = [vec![["store", "x", "a"]], vec![["store", "${a}${a}", "a"]; 24]].concat();
    assert!(project(&[("T", &doubling)]).unwrap().warnings[0].contains("1 MiB"));
}

#[test]
fn errors_name_their_cause() {
    let message = |file| read_recording(file).unwrap_err().message;
    assert!(message(json!({ "log": {} })).contains("Selenium IDE"));
    assert!(message(json!({ "tests": [] })).contains("no tests"));
    assert!(message(json!({ "tests": [{ "name": "A" }] })).contains("tests[0]: missing field `commands`"));
    assert!(message(json!({ "tests": [{ "name": "A", "commands": [7] }] })).contains("Command 1 of the test \"A\""));
    assert!(message(json!({ "steps": [{ "type": "click", "selectors": 7 }] })).contains("Step 1 of the recording"));
    assert!(message(json!({ "format": 3 })).contains("format 3"));
}

/// Each value in the samples is replaced in turn by values of other kinds.
#[test]
fn no_damaged_file_panics_or_gives_a_test_that_cannot_be_read_again() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        match value {
            Value::Array(items) => (0..).zip(items).for_each(|(key, item)| pointers(item, format!("{at}/{key}"), all)),
            Value::Object(fields) => fields.iter().for_each(|(key, item)| pointers(item, format!("{at}/{key}"), all)),
            _ => {}
        }
        all.push(at);
    }
    let odd = [json!(null), json!(""), json!("é=${é}[/"), json!(-1), json!([[]]), json!("css=é"), json!("aria/")];
    for file in [SIDE, RECORDER] {
        let (whole, mut all) = (serde_json::from_str::<Value>(file).unwrap(), Vec::new());
        pointers(&whole, String::new(), &mut all);
        for (pointer, odd) in all.iter().filter(|pointer| !pointer.ends_with("/id")).zip(odd.iter().cycle()) {
            let mut damaged = whole.clone();
            *damaged.pointer_mut(pointer).unwrap() = odd.clone();
            for step in
                read_recording(damaged).into_iter().flat_map(|imported| imported.tests).flat_map(|test| test.steps)
            {
                assert_eq!(step.check(), Ok(()), "{pointer} as {odd}");
            }
        }
    }
}

#[test]
fn a_recorded_step_may_write_its_counts_with_a_point_and_must_name_its_page() {
    let step = |fields: &str| {
        read_recording(format!(r#"{{"steps": [{{"type": "waitForElement", "selectors": ["a"], {fields}}}]}}"#).into())
    };
    let [plain, pointed] = [r#""count": 2, "frame": [1]"#, r#""count": 2.0, "frame": [1.0]"#].map(step);
    assert_eq!(plain.unwrap().tests, pointed.unwrap().tests);
    assert!(step(r#""count": 2.5"#).unwrap_err().message.contains("count: 2.5 is not a count"));
    assert!(step(r#""target": "Main""#).unwrap_err().message.contains("the target \"Main\""));
}

#[test]
fn a_step_whose_only_selector_is_a_password_says_so_and_the_test_opens_again() {
    let commands = [["type", "id=password", "plum-Tiger-88"], ["click", "linkText=plum-Tiger-88", ""]];
    let Imported { tests, warnings, .. } = project(&[("T", &commands)]).unwrap();
    assert_eq!(warnings[0], "Step 2 cannot be played: each of its selectors spelled out a secret.");
    assert!(!tests[0].to_file().contains("plum"));
    assert_eq!(Test::read(tests[0].to_file().into()).unwrap(), tests[0]);
}

fn values(test: &Test) -> Vec<String> {
    test.steps.clone().iter_mut().flat_map(|step| step.templates_mut()).map(|value| value.clone()).collect()
}

#[test]
fn branches_and_loops_hold_their_steps() {
    let click = |id| ["click", id, ""];
    let test = side(&[
        ["storeText", "id=count", "n"],
        ["if", "${n} > 1", ""],
        click("id=a"),
        ["elseIf", "${n} == 1", ""],
        ["forEach", "n", "item"],
        click("id=row-${item}"),
        ["end", "", ""],
        ["else", "", ""],
        ["do", "", ""],
        click("id=c"),
        ["repeatIf", "${n} < 0", ""],
        ["end", "", ""],
        ["verify", "n", "regexpi:^\\d$"],
    ]);
    let outline: Vec<String> =
        test.placed_steps().iter().map(|(place, step)| format!("{} {}", place.number(), step.action.name())).collect();
    let nested = "2.else.1 if, 2.else.1.1 repeat, 2.else.1.1.1 click, 2.else.1.else.1 store, 2.else.1.else.2 repeat";
    assert_eq!(
        outline.join(", "),
        format!("1 store, 2 if, 2.1 click, {nested}, 2.else.1.else.2.1 click, 2.else.1.else.2.2 script, 3 assert")
    );
    assert_eq!(test.placed_steps()[5].1.path.as_deref(), Some(r#"//*[@id="row-{{item}}"]"#));
    let Action::Assert(check) = &test.steps[2].action else { panic!() };
    assert_eq!((check.soft, check.regex, check.text().as_str()), (true, true, r"(?i)^\d$"));
}

#[test]
fn a_suite_in_one_session_is_a_test_that_calls_its_tests_in_order() {
    let test = |id: &str, commands: Value| json!({ "id": id, "name": "Same", "commands": commands });
    let stores = test(
        "1",
        json!([{ "command": "store", "target": "plum-Tiger-88", "value": "word" }, { "command": "type", "target": "id=hint", "value": "${word}" }]),
    );
    let types = test("2", json!([{ "command": "type", "target": "id=password", "value": "${word}" }]));
    let suites = [json!({ "name": "All", "persistSession": true, "tests": ["2", "1"] })];
    let Imported { tests, .. } = read_recording(json!({ "tests": [stores, types], "suites": suites })).unwrap();
    let called =
        |step: &reenact_model::Step| if let Action::Call(call) = &step.action { call.test.clone() } else { panic!() };
    assert_eq!(
        tests[2].steps.iter().map(called).collect::<Vec<_>>(),
        [tests[1].details.id.clone(), tests[0].details.id.clone()]
    );
    assert_eq!(tests.iter().map(|test| test.details.shared).collect::<Vec<_>>(), [true, true, false]);
    assert!(tests.iter().all(|test| !test.to_file().contains("plum")), "{tests:?}");
}

#[test]
fn a_glob_is_a_pattern_for_the_whole_text() {
    let Action::Assert(check) = side(&[["assertTitle", "glob:a.?*(b)", ""]]).steps.remove(0).action else { panic!() };
    let holds = |text| check.holds_for(Some(text)).unwrap();
    assert_eq!(
        [holds("a.x(b)"), holds("a.xyz(b)"), holds("a.(b)"), holds("axx(b)"), holds("a.x(b)c")],
        [true, true, false, false, false]
    );
}

#[test]
fn a_password_that_is_stored_while_the_test_runs_stays_out_of_the_file() {
    let typed = ["type", "id=password", "${word}"];
    let test = side(&[
        ["storeTitle", "", "t"],
        ["store", "plum-Tiger-88", "word"],
        typed,
        ["store", "plum-Heron-41", "word"],
        typed,
    ]);
    assert!(!test.to_file().contains("plum"), "{}", test.to_file());
}

#[test]
fn the_command_key_of_a_mac_is_imported_as_that_of_any_system() {
    let key = |kind, key| json!({ "type": kind, "key": key });
    let click = json!({ "type": "click", "selectors": [["#row"]], "offsetX": 1, "offsetY": 1 });
    let steps = json!([key("keyDown", "Meta"), key("keyDown", "b"), key("keyDown", "ArrowLeft"), click]);
    let said = sentences(&read_recording(json!({ "title": "T", "steps": steps })).unwrap().tests[0]);
    let expected = ["Press \"ControlOrMeta+b\"", "Press \"Meta+ArrowLeft\"", "ControlOrMeta+Click"];
    assert!(said.len() == 3 && said.iter().zip(expected).all(|(said, start)| said.starts_with(start)), "{said:?}");
}
