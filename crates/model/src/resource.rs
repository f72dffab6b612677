//! Reads the keywords of a Robot Framework resource file, so that a test can call them.

use crate::step::{Argument, Keyword};
use crate::{Code, Error};
use serde::{Deserialize, Serialize};

/// A resource file goes into each test that calls it.
pub const MAX_RESOURCE_BYTES: usize = 1024 * 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub documentation: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub required: bool,
    /// It takes any number of values.
    pub many: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub keywords: Vec<Signature>,
}

/// A line's cells without its comment. The first is empty if the line is indented.
fn cells(line: &str) -> Vec<String> {
    let line = line.replace('\u{a0}', " ");
    let all: Vec<String> = match line.strip_prefix('|').filter(|rest| rest.starts_with([' ', '\t'])) {
        Some(rest) => format!("{} ", rest.replace('\t', " ")).split(" | ").map(|cell| cell.trim().to_owned()).collect(),
        None => line.replace('\t', "  ").split("  ").map(|cell| cell.trim().to_owned()).collect(),
    };
    let data = all.into_iter().enumerate().take_while(|(_, cell)| !cell.starts_with('#'));
    data.filter(|(at, cell)| *at == 0 || !cell.is_empty()).map(|(_, cell)| cell).collect()
}

/// Robot Framework compares names without case, spaces and underscores.
fn key(name: &str) -> String {
    name.to_lowercase().replace([' ', '_'], "")
}

fn parameter(cell: &str) -> Option<Parameter> {
    let (name, rest) = cell.get(1..)?.strip_prefix('{')?.split_once('}')?;
    let many = !cell.starts_with('$');
    Some(Parameter { name: name.split(": ").next()?.to_owned(), required: !many && !rest.starts_with('='), many })
}

/// The keywords that a test may call.
pub fn keywords(text: &str) -> Vec<Signature> {
    let (mut all, mut in_keywords, mut setting) = (Vec::<(Signature, bool)>::new(), false, String::new());
    for line in text.trim_start_matches('\u{feff}').split(['\n', '\r']) {
        let row = cells(line);
        let Some((first, rest)) = row.split_first() else { continue };
        if first.starts_with('*') {
            in_keywords = matches!(key(first.trim_matches(['*', ' '])).as_str(), "keywords" | "keyword");
            continue;
        }
        let is_name = !first.is_empty() && first != "...";
        if in_keywords && is_name {
            all.push((Signature { name: first.clone(), ..Signature::default() }, false));
            setting.clear();
        }
        let row = if first == "..." { row.as_slice() } else { rest };
        let (Some((head, values)), Some((keyword, private)), true) = (row.split_first(), all.last_mut(), in_keywords)
        else {
            continue;
        };
        if head != "..." {
            setting = key(head);
        }
        match setting.as_str() {
            "[arguments]" => keyword.parameters.extend(values.iter().filter_map(|cell| parameter(cell))),
            "[documentation]" => {
                for value in values {
                    let gap = if keyword.documentation.is_empty() { "" } else { " " };
                    keyword.documentation.extend([gap, value]);
                }
            }
            "[tags]" => *private |= values.iter().any(|tag| key(tag) == "robot:private"),
            _ => {}
        }
    }
    all.into_iter().filter(|(_, private)| !private).map(|(keyword, _)| keyword).collect()
}

impl Signature {
    pub fn takes(&self, arguments: usize) -> bool {
        arguments <= self.parameters.len() || self.parameters.iter().any(|parameter| parameter.many)
    }
}

impl Resource {
    pub fn read(name: &str, text: &str) -> Result<Self, Error> {
        if text.len() > MAX_RESOURCE_BYTES {
            return Err(Error::new(Code::LimitExceeded, format!("{name} is larger than the limit of 1 MiB.")));
        }
        let invalid = |message: String| Err(Error::new(Code::InvalidRequest, message));
        let has_tests = |line: &str| {
            line.starts_with(['*', '|'])
                && ["testcase", "task"].iter().any(|start| key(line.trim_matches(['*', ' ', '|'])).starts_with(start))
        };
        if text.lines().any(|line| line.contains('*') && has_tests(line)) {
            return invalid(format!("{name} has tests, so Robot Framework cannot import it as a resource file."));
        }
        match keywords(text) {
            none if none.is_empty() => invalid(format!("{name} has no keywords. They go under *** Keywords ***.")),
            keywords => Ok(Self { name: name.to_owned(), keywords }),
        }
    }
}

/// A call of the keyword with this name, with an empty argument for each required one that is not given.
pub fn call(
    resources: &[Resource],
    resource: Option<&str>,
    name: &str,
    mut arguments: Vec<Argument>,
) -> Result<Keyword, Error> {
    let invalid = |message: String| Err(Error::new(Code::InvalidRequest, message));
    let files = resources.iter().filter(|file| resource.is_none_or(|wanted| file.name == wanted));
    let all = files.flat_map(|file| file.keywords.iter().map(move |keyword| (file, keyword)));
    let (file, keyword) = match all.filter(|(_, keyword)| key(&keyword.name) == key(name)).collect::<Vec<_>>()[..] {
        [only] => only,
        [] => return invalid(format!("No imported resource file has the keyword \"{name}\".")),
        _ => return invalid(format!("Several resource files have the keyword \"{name}\". Say which in resource.")),
    };
    let parameters = &keyword.parameters;
    if !keyword.takes(arguments.len()) {
        return invalid(format!("\"{name}\" takes at most {}.", crate::text::count(parameters.len(), "argument")));
    }
    let required = parameters.iter().take_while(|parameter| parameter.required).count();
    arguments.resize(arguments.len().max(required), Argument::Text(String::new()));
    Ok(Keyword { keyword: keyword.name.clone(), resource: file.name.clone(), arguments })
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\u{feff}*** Settings ***\r\nLibrary    SeleniumLibrary\r\n\r\n***keywords***\r\n# A comment\r\n\
        Log In\r\n\t[Documentation]    Signs in\r\n\t...    as anyone.\r\n    [Arguments]    ${user: str}  # who\r\n\
        ...    ${password}=${NONE}    @{more}\r\n    Input Text    id=user    ${user}\r\n    ...    ${not_a_parameter}\r\n\
        Hidden\r\n    [Tags]    robot:private\r\n| Open Row | [Arguments] | ${row} |\r\n|  | Click Element | ${row} |\r\n\
        *** Variables ***\r\n${URL}    /\r\n";

    #[test]
    fn reads_both_layouts_with_comments_and_continuations() {
        let show = |keyword: Signature| {
            let parameters =
                keyword.parameters.iter().map(|one| format!("{}{}", one.name, if one.required { "!" } else { "" }));
            format!("{}({}) {}", keyword.name, parameters.collect::<Vec<_>>().join(" "), keyword.documentation)
        };
        let all: Vec<_> = keywords(FILE).into_iter().map(show).collect();
        assert_eq!(all, ["Log In(user! password more) Signs in as anyone.", "Open Row(row!) "]);
    }

    #[test]
    fn a_call_is_checked_against_its_keyword() {
        let files = [Resource::read("a.resource", FILE).unwrap()];
        assert_eq!(call(&files, None, "log_in", Vec::new()).unwrap().arguments, [Argument::Text(String::new())]);
        let two = vec![Argument::Text("x".into()); 2];
        assert!(call(&files, None, "Open Row", two).unwrap_err().message.contains("at most 1 argument"));
        assert!(call(&files, None, "Hidden", Vec::new()).is_err());
        assert!(Resource::read("b.robot", "*** Test Cases ***\nA\n    B").unwrap_err().message.contains("has tests"));
        assert!(Resource::read("c.txt", "hello").unwrap_err().message.contains("no keywords"));
    }
}
