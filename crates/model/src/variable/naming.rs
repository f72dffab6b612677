//! Names for variables. Exports read variables from the environment, where some names mean something else.

use crate::step::{Assertion, AssertionType};
use crate::{Action, Step};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// What Windows, macOS, Linux, their shells and CI services set by themselves.
static SYSTEM_NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    "_ ALLUSERSPROFILE APPDATA CI CLIENTNAME COLUMNS COMMONPROGRAMFILES COMPUTERNAME COMSPEC DISPLAY EDITOR HOME \
    HOMEDRIVE HOMEPATH HOST HOSTNAME LANG LANGUAGE LC_ALL LINES LOCALAPPDATA LOGNAME LOGONSERVER MAIL NAME \
    NUMBER_OF_PROCESSORS OLDPWD ONEDRIVE OS PAGER PATH PATHEXT PROGRAMDATA PROGRAMFILES PROMPT PUBLIC PWD SESSIONNAME \
    SHELL SHLVL SYSTEMDRIVE SYSTEMROOT TEMP TERM TMP TMPDIR TZ UID USER USERDNSDOMAIN USERDOMAIN USERNAME USERPROFILE \
    WINDIR WORKSPACE"
        .split_whitespace()
        .collect()
});

/// The settings that exported scripts read.
const EXPORT_NAMES: [&str; 8] =
    ["BASE_URL", "CHROME", "CHROMEDRIVER", "FIREFOX", "GECKODRIVER", "HEADLESS", "SELENIUM_BROWSER", "STEP_TIMEOUT"];

const MOST_WORDS: usize = 4;

/// A warning, if the environment may hold a value under this name that was not meant for the test.
pub fn name_clash(name: &str) -> Option<String> {
    // Windows ignores case in the names of environment variables.
    let capitals = name.to_ascii_uppercase();
    let cause = if SYSTEM_NAMES.contains(capitals.as_str()) {
        format!("Some systems set {capitals} themselves, and an export would use that value")
    } else if EXPORT_NAMES.contains(&capitals.as_str()) {
        format!("Exports read {capitals} as a setting of their own, and would use that value")
    } else {
        return None;
    };
    Some(format!("{cause} for the variable {name}. Choose another name, such as TEST_{capitals}."))
}

/// What two names have in common if some runner takes them for one. Robot Framework ignores underscores too.
fn folded(name: &str) -> String {
    name.replace('_', "").to_ascii_uppercase()
}

/// The warnings for one test's variables: each name that clashes with the environment, or with an earlier name.
pub fn name_clashes<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let (mut warnings, mut seen) = (Vec::new(), BTreeMap::new());
    for name in names {
        warnings.extend(name_clash(name));
        let first = *seen.entry(folded(name)).or_insert(name);
        if first != name {
            let place = if first.eq_ignore_ascii_case(name) {
                "on Windows and in Robot Framework"
            } else {
                "in Robot Framework"
            };
            warnings.push(format!("{first} and {name} are one variable {place}. Rename one of them."));
        }
    }
    warnings
}

/// A name for the step's value, made from its field's label, that clashes with nothing and is not `taken`.
pub fn suggest_name(step: &Step, taken: &[String]) -> String {
    let print = step.target.as_ref().and_then(|target| target.fingerprint.as_deref());
    let labels = print.map(|print| [print.name.as_str(), print.hint("placeholder"), print.hint("name")]);
    let own = match &step.action {
        Action::Navigate => "PAGE_ADDRESS".to_owned(),
        Action::Assert(Assertion { kind: AssertionType::Url, .. }) => "EXPECTED_ADDRESS".to_owned(),
        Action::Assert(_) => "EXPECTED".to_owned(),
        Action::Dialog { .. } => "ANSWER".to_owned(),
        _ => labels.into_iter().flatten().find_map(name_from_label).unwrap_or_default(),
    };
    unused_name(&own, taken)
}

/// A name made from some words, that clashes with nothing and is not `taken`.
pub fn unused_name(words: &str, taken: &[String]) -> String {
    let own = name_from_label(words).unwrap_or_else(|| "VALUE".to_owned());
    let wanted = if name_clash(&own).is_some() { format!("TEST_{own}") } else { own };
    let (mut name, mut number) = (wanted.clone(), 1);
    while taken.iter().any(|other| folded(other) == folded(&name)) {
        number += 1;
        name = format!("{wanted}_{number}");
    }
    name
}

fn name_from_label(label: &str) -> Option<String> {
    let words: Vec<String> = crate::text::words(label).into_iter().take(MOST_WORDS).collect();
    Some(words.join("_").to_ascii_uppercase()).filter(|name| super::is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn suggested(label: &str, taken: &[&str]) -> String {
        let target = json!({ "fingerprint": { "tag": "input", "name": label } });
        let step = Step::read(json!({ "action": "input", "path": "//input", "value": "x", "target": target })).unwrap();
        suggest_name(&step, &taken.iter().map(|name| (*name).to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn a_suggested_name_is_valid_free_and_safe() {
        assert_eq!(suggested("First name *", &[]), "FIRST_NAME");
        assert_eq!(suggested("Username:", &[]), "TEST_USERNAME");
        assert_eq!(suggested("Base URL", &[]), "TEST_BASE_URL");
        assert_eq!(suggested("First name", &["firstname", "FIRST_NAME_2"]), "FIRST_NAME_3");
        assert_eq!(suggested("名前", &[]), "VALUE");
        assert_eq!(suggested("2nd line", &[]), "VALUE");
    }

    #[test]
    fn names_clash_in_any_case() {
        assert!(name_clash("username").unwrap().contains("set USERNAME themselves"));
        assert!(name_clash("Headless").unwrap().contains("a setting of their own"));
        assert_eq!(name_clashes(["USER_NAME", "PASSWORD", "PASSWORD"]), Vec::<String>::new());
        assert!(name_clashes(["code", "CODE"])[0].starts_with("code and CODE are one variable on Windows"));
        assert!(name_clashes(["ZIP_CODE", "ZIPCODE"])[0].contains("one variable in Robot Framework"));
    }
}
