//! The files that a person gives to Reenact.

use crate::{NOW, stored};
use reenact_agent::audit::{self, Head, Kind};
use reenact_api::library::BackupLine;
use reenact_api::settings::Settings;
use reenact_model::format::{Format, Options};
use reenact_model::project::Project;
use reenact_model::resource::{self, Resource};
use reenact_model::storage_state::StorageState;
use reenact_model::test::TestType;
use reenact_model::{Code, Test, json, sentence, suite};
use reenact_protocol::page::Ending;
use reenact_recorder::classify::classify;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeSet;

/// Whatever Reenact has taken as a test can be saved, opened again and shown.
pub fn keep(test: &Test) {
    let file = test.to_file();
    match Test::read(file.as_str().into()) {
        Ok(again) => assert_eq!(&again, test, "the test changes when it is saved"),
        Err(error) => panic!("the saved test does not open: {error}\n{file}"),
    }
    for step in test.all_steps() {
        assert!(!sentence::step(&step).to_string().is_empty());
        sentence::step_in_full(&step);
        sentence::warning(&step);
        for locator in step.target.iter().flat_map(|target| &target.locators) {
            sentence::locator(locator);
        }
    }
}

fn check_export(test: &Test, format: Format, options: &Options) {
    let mut names = BTreeSet::new();
    for file in reenact_codegen::export(test, format, options).files {
        let name = &file.name;
        let is_plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(['\\', '\0']);
        assert!(name.split('/').all(is_plain), "{name} would leave the folder");
        assert!(name.split('/').all(|part| part.len() <= 255), "{name} is too long for a file system");
        assert!(names.insert(name.to_lowercase()), "{name} would be written twice");
        if name.ends_with(".json") && file.encoding.is_none() && !options.steps_only {
            serde_json::from_str::<Value>(&file.content).expect("the export is JSON");
        }
    }
}

/// A test file. Its field `options`, which Reenact does not know, has the options of its exports.
pub fn test(bytes: &[u8]) {
    let Ok(test) = Test::read(String::from_utf8_lossy(bytes).into()) else { return };
    keep(&test);
    suite::trail(&test);
    classify(&test, &Ending::default(), TestType::Functional);
    let options = test.details.unknown.get("options").and_then(|options| Options::deserialize(options).ok());
    let options = options.unwrap_or_default();
    Format::ALL.into_iter().for_each(|format| check_export(&test, format, &options));
}

/// A file in any importable format.
pub fn import(bytes: &[u8]) {
    let Ok(imported) = reenact_api::files::read(String::from_utf8_lossy(bytes).into()) else { return };
    assert!(!imported.tests.is_empty() && imported.tests.len() == imported.secrets.len());
    imported.tests.iter().for_each(keep);
}

/// A Robot Framework resource file. Each keyword that is offered can be called, unless two share its name.
pub fn resource(bytes: &[u8]) {
    let Ok(file) = Resource::read("a.resource", &String::from_utf8_lossy(bytes)) else { return };
    for keyword in &file.keywords {
        match resource::call(std::slice::from_ref(&file), None, &keyword.name, Vec::new()) {
            Ok(call) => assert!(keyword.takes(call.arguments.len())),
            Err(error) => assert!(error.message.starts_with("Several"), "{error}"),
        }
    }
}

/// The lines of a backup, and each also as a change to the settings.
pub fn backup(bytes: &[u8]) {
    for line in String::from_utf8_lossy(bytes).lines() {
        if let Ok(read) = BackupLine::read(line) {
            assert_eq!(BackupLine::read(&read.write()), Ok(read));
        }
        let Ok(Value::Object(fields)) = json::parse(line, Code::InvalidRequest) else { continue };
        if let Ok(settings) =
            Settings::default().with(fields.get("settings").and_then(Value::as_object).unwrap_or(&fields))
        {
            assert_eq!(stored(&settings).with(&json::Unknown::new()), Ok(settings));
        }
    }
}

/// An audit log. No change gets past its hashes, so its lines also become the details of a new log, which is whole.
pub fn audit(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(whole) = audit::verify(&text) {
        assert_eq!(whole.entries, text.lines().filter(|line| line.contains('{')).count() as u64);
    }
    let mut head = Head::default();
    let details = text.lines().filter_map(|line| json::parse(line, Code::InvalidRequest).ok());
    let log: String = details.map(|details| head.append(Kind::Proposal, details, NOW) + "\n").collect();
    assert_eq!(audit::verify(&log).expect("the log is whole").head, head);
}

/// The CSV file of `reenact run --data`.
pub fn data(bytes: &[u8]) {
    let Ok(rows) = crate::data::read(&String::from_utf8_lossy(bytes)) else { return };
    assert!(!rows.is_empty() && rows.is_sorted_by_key(|row| row.line));
    let named = |row: &crate::data::Row| row.values.keys().filter(|key| !key.is_empty()).count();
    assert!(rows.iter().all(|row| named(row) == named(&rows[0])), "a row lacks a column");
}

pub fn project(bytes: &[u8]) {
    let Some(file) = str::from_utf8(bytes).ok().and_then(|text| json::parse(text, Code::InvalidRequest).ok()) else {
        return;
    };
    for cookie in StorageState::read(file.clone()).iter().flat_map(|state| &state.cookies) {
        cookie.for_chrome();
    }
    for project in [None, Some("faulty")].into_iter().filter_map(|name| Project::read(file.clone(), name).ok()) {
        let mut test = Test::default();
        test.take_defaults(&project.defaults()).expect("a test takes the defaults");
        test.check().expect("it is still valid");
    }
}
