//! Load tests: the captured requests for k6 and JMeter, and the steps for k6's browser.

mod browser;
mod jmeter;
mod k6;
mod scenario;
#[cfg(test)]
mod tests;

use super::Script;
pub use browser::K6Browser;
pub use jmeter::JMeter;
pub use k6::K6;
use reenact_model::load::{BASE_URL, Body, FRESH_UUID, LoadProfile, Request};
use reenact_model::variable::{self, Part};
use reenact_model::{Action, address};
use std::collections::{BTreeMap, BTreeSet};

/// A warning if the test has no load profile, or an invalid one.
fn profile_warning(script: &Script<'_>) -> Option<String> {
    match &script.test.details.load_profile {
        None => Some("The test has no load profile, so one user goes through the flow once.".into()),
        Some(profile) => profile.check().err().map(|fault| format!("The load_profile is not followed. {fault}")),
    }
}

fn profile(script: &Script<'_>) -> LoadProfile {
    script.test.details.load_profile.clone().unwrap_or_default()
}

/// A test's requests, as k6 and JMeter need them.
struct Flow<'a> {
    script: &'a Script<'a>,
    /// Every address starts with a variable.
    requests: Vec<Request>,
    /// What is read from the environment, with its default: the base URLs first.
    environment: Vec<(String, Option<String>)>,
    base_urls: usize,
    /// Each upload's path and media type, by its name.
    uploads: BTreeMap<&'a str, (String, &'a str)>,
}

impl<'a> Flow<'a> {
    fn new(script: &'a Script<'a>) -> Self {
        let details = &script.test.details;
        let mut environment = vec![(BASE_URL.to_owned(), Some(script.base_url().to_owned()))];
        let (mut requests, mut origins) = (details.traffic.clone(), BTreeMap::new());
        for request in &mut requests {
            // Each further origin can be moved too, or a run against staging would still load production's API.
            let origin = address::origin(&request.url).filter(|origin| request.url.starts_with(origin));
            request.url = match origin {
                Some(origin) => {
                    let name = origins.entry(origin.clone()).or_insert_with(|| {
                        let name = format!("{BASE_URL}_{}", environment.len() + 1);
                        environment.push((name.clone(), Some(origin.clone())));
                        name
                    });
                    request.url.replacen(&origin, &variable::reference(name), 1)
                }
                None => format!(
                    "{}/{}",
                    variable::reference(BASE_URL),
                    request.url.strip_prefix('/').unwrap_or(&request.url)
                ),
            };
        }
        let base_urls = environment.len();
        let mut known: BTreeSet<String> =
            environment.iter().map(|(name, _)| name.clone()).chain([FRESH_UUID.into()]).collect();
        for request in &requests {
            for name in request.templates().into_iter().flat_map(|template| variable::names(template)) {
                let default = details.variables.get(&name).filter(|variable| !variable.secret);
                if known.insert(name.clone()) {
                    environment.push((name, default.and_then(|variable| variable.default.clone())));
                }
            }
            known.extend(request.extract.keys().cloned());
        }
        let mut uploads = BTreeMap::new();
        for (number, step) in &script.steps {
            let Action::Upload { files, .. } = &step.action else { continue };
            let placed = files.iter().zip(script.upload_paths(*number, files));
            uploads.extend(placed.map(|(file, path)| (&*file.name, (path, &*file.media_type))));
        }
        Self { script, requests, environment, base_urls, uploads }
    }

    fn is_base_url(&self, name: &str) -> bool {
        self.environment.iter().take(self.base_urls).any(|(base, _)| base == name)
    }

    /// The method and path, under which a tool reports the request. It holds no value of a variable.
    fn label(&self, request: &Request) -> String {
        let path = variable::fill(
            &request.url,
            |name, _| if name == BASE_URL { String::new() } else { format!("{{{name}}}") },
        );
        format!("{} {}", request.method(), address::without_query(&path))
    }

    /// Why a request cannot be sent, if it cannot. The flow fails there.
    fn unsupported_reason(&self, request: &Request) -> Option<String> {
        let why = match &request.body {
            _ if !request.extract.keys().all(|name| variable::is_name(name)) => {
                "it extracts to what is not a name".into()
            }
            Some(Body::Missing(why)) => format!("its body was not captured, as {why}"),
            Some(Body::Multipart(fields)) => {
                let mut files = fields.iter().filter_map(|field| field.file.as_deref());
                let file = files.find(|file| !file.is_empty() && !self.uploads.contains_key(file))?;
                format!("it sends the file {file}, which is not kept with the test")
            }
            _ => return None,
        };
        Some(format!("The request {} cannot be exported: {why}.", self.label(request)))
    }

    fn think_seconds(&self) -> u64 {
        self.requests.iter().map(|request| u64::from(request.think_ms)).sum::<u64>().div_ceil(1000)
    }

    fn warnings(&self) -> Vec<String> {
        let (script, mut warnings) = (self.script, self.script.omission_warnings(false));
        warnings.extend(profile_warning(script));
        if script.steps.iter().any(|(_, step)| matches!(step.action, Action::Assert(_))) {
            warnings.push("Assertions need a page, so they are left out. Each request's status is checked.".into());
        }
        if script.options.length.is_some_and(|length| length > 0) {
            warnings.push("The length counts steps, so all the requests are exported.".into());
        }
        let others = self.environment.iter().take(self.base_urls).skip(1);
        warnings.extend(others.filter_map(|(name, origin)| {
            Some(format!("Some requests go to {}. Set {name} to send them elsewhere.", origin.as_ref()?))
        }));
        warnings.extend(self.requests.iter().filter_map(|request| self.unsupported_reason(request)));
        warnings
    }
}

/// How a variable's value is written into the text around it.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    None,
    Url,
    Json,
}

/// A text in pieces, each variable with the escaping that it needs. A base URL needs none.
fn pieces(flow: &Flow<'_>, template: &str, escape: Escape) -> Vec<(Part, Escape)> {
    let piece = |part| match &part {
        Part::Variable(name) if flow.is_base_url(name) => (part, Escape::None),
        _ => (part, escape),
    };
    variable::parts(template).into_iter().map(piece).collect()
}

/// k6 allows no "::" in the name of a check.
fn check_name(text: &str) -> String {
    text.replace("::", ": :").replace("::", ": :")
}
