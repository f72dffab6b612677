//! k6: the captured requests, with no browser.

use super::scenario::{self, from_environment};
use super::{Escape, Flow, K6Browser, pieces, profile};
use crate::javascript::{heading, string};
use crate::snippets;
use crate::uses::Uses;
use crate::writer::Writer;
use crate::{Script, Translator};
use reenact_model::Test;
use reenact_model::load::{Body, FRESH_UUID, Field, Key, Request, Source};
use reenact_model::variable::{self, Part};
use std::collections::BTreeSet;

pub struct K6;

/// The default function's statements, and the names that they use.
struct Calls<'a> {
    flow: &'a Flow<'a>,
    out: Writer,
    extracted: BTreeSet<&'a str>,
    uses: Uses,
    files: Vec<&'a str>,
}

impl<'a> Calls<'a> {
    fn new(flow: &'a Flow<'a>) -> Self {
        let mut calls =
            Self { flow, out: Writer::new("  "), extracted: BTreeSet::new(), uses: Uses::default(), files: Vec::new() };
        flow.requests.iter().for_each(|request| calls.request(request));
        calls
    }

    fn text(&mut self, template: &str, escape: Escape) -> String {
        let piece = |(part, escape)| {
            let value = match part {
                Part::Text(text) => return string(&text),
                Part::Variable(name) if name == FRESH_UUID => "crypto.randomUUID()".into(),
                Part::Variable(name) if self.extracted.contains(name.as_str()) => format!("session.{name}"),
                Part::Variable(name) => format!("env.{name}"),
            };
            match escape {
                Escape::None => value,
                Escape::Url => format!("encodeURIComponent({value})"),
                Escape::Json => self.uses.call("inJson", &value),
            }
        };
        let pieces: Vec<String> = pieces(self.flow, template, escape).into_iter().map(piece).collect();
        if pieces.is_empty() { string("") } else { pieces.join(" + ") }
    }

    fn fields(&mut self, fields: &[Field]) -> String {
        let row = |field: &Field| {
            let name = self.text(&field.name, Escape::None);
            let Some(file) = &field.file else {
                return format!("  [{name}, {}],\n", self.text(&field.value, Escape::None));
            };
            let (content, kind) = self.flow.uploads.get(file.as_str()).map_or((string(""), ""), |(path, kind)| {
                self.files.push(path);
                (format!("files[{}]", self.files.len() - 1), kind)
            });
            let kind = if kind.is_empty() { "application/octet-stream" } else { kind };
            format!("  [{name}, {content}, {}, {}],\n", string(file), string(kind))
        };
        format!("[\n{}]", fields.iter().map(row).collect::<String>())
    }

    fn request(&mut self, request: &'a Request) {
        if request.think_ms > 0 {
            self.out.line(format!("\nsleep({});", f64::from(request.think_ms) / 1000.0));
        }
        if let Some(reason) = self.flow.unsupported_reason(request) {
            return self.out.line(format!("{}.test.abort({});", self.uses.add("exec"), string(&reason)));
        }
        let header =
            |(name, value): (&String, &String)| format!("{}: {}", string(name), self.text(value, Escape::None));
        let mut headers: Vec<String> = request.headers.iter().map(header).collect();
        let body = match &request.body {
            Some(Body::Form(fields)) => {
                headers.push("'content-type': 'application/x-www-form-urlencoded'".into());
                Some(format!("{}({})", self.uses.add("form"), self.fields(fields)))
            }
            Some(Body::Multipart(fields)) => {
                headers.push("'content-type': `multipart/form-data; boundary=${boundary}`".into());
                Some(format!("{}({})", self.uses.add("multipart"), self.fields(fields)))
            }
            Some(Body::Json(json)) => Some(self.text(json, Escape::Json)),
            Some(Body::Text(text)) => Some(self.text(text, Escape::None)),
            Some(Body::Missing(_)) | None => None,
        };
        let headers = match headers.as_slice() {
            [] => body.as_ref().map(|_| "{}".to_owned()),
            [only] => Some(format!("{{ {only} }}")),
            _ => Some(format!("{{\n{}}}", headers.iter().map(|header| format!("  {header},\n")).collect::<String>())),
        };
        let (status, url) =
            (request.status.map_or("null".into(), |status| status.to_string()), self.text(&request.url, Escape::Url));
        let fixed = [string(&super::check_name(&self.flow.label(request))), status, string(request.method()), url];
        let arguments: Vec<String> = fixed.into_iter().chain(headers).chain(body).collect();
        self.out.line(format!(
            "{}{};",
            if request.extract.is_empty() { "" } else { "response = " },
            self.uses.call("send", &arguments.join(", "))
        ));
        for (name, source) in &request.extract {
            self.extracted.insert(name);
            let read = self.read(name, source);
            self.out.line(format!("session.{name} = {}({}, () => {read});", self.uses.add("extract"), string(name)));
        }
    }

    fn read(&mut self, name: &str, source: &Source) -> String {
        let header = |name: &str| format!("response.headers[{}]", string(&canonical(name)));
        match source {
            Source::Html { css, attribute, index } => {
                format!("response.html().find({}).eq({index}).attr({})", string(css), string(attribute))
            }
            Source::Json { path } => path.iter().fold("response.json()".to_owned(), |value, key| match key {
                Key::Name(name) if variable::is_name(name) => format!("{value}.{name}"),
                Key::Name(name) => format!("{value}[{}]", string(name)),
                Key::Position(at) => format!("{value}[{at}]"),
            }),
            Source::Header { name } => header(name),
            Source::Cookie { name: cookie, decode } => {
                // The jar answers by address, and the request that needs the cookie is the one that would send it.
                let uses = |request: &&Request| {
                    request.templates().iter().any(|text| variable::names(text).iter().any(|used| used == name))
                };
                let url = self.flow.requests.iter().find(uses).map_or("", |request| &request.url);
                let steady: Vec<Part> =
                    variable::parts(reenact_model::address::without_query(url)).into_iter().take(2).collect();
                let url = self.text(&variable::join(&steady), Escape::None);
                let value = format!("http.cookieJar().cookiesForURL({url})[{}][0]", string(cookie));
                if *decode { format!("decodeURIComponent({value})") } else { value }
            }
            Source::Location { pattern } => {
                format!("decodeURIComponent({}.match({})[1])", header("location"), string(pattern))
            }
            Source::Text { pattern, index } => {
                format!("[...response.body.matchAll(new RegExp({}, 'g'))][{index}][1]", string(pattern))
            }
        }
    }
}

/// k6 spells a header's name as Go does, such as `X-Csrf-Token`.
fn canonical(name: &str) -> String {
    let capital = |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    name.to_ascii_lowercase().split('-').map(capital).collect::<Vec<String>>().join("-")
}

impl Translator for K6 {
    fn suffix(&self) -> &'static str {
        ".k6.js"
    }

    fn fallback(&self, test: &Test) -> Option<(&'static dyn Translator, &'static str)> {
        let why =
            "The test has no captured requests, so this is a k6 browser script. It needs a browser for each user.";
        test.details.traffic.is_empty().then_some((&K6Browser, why))
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        Flow::new(script).warnings()
    }

    fn steps(&self, script: &Script<'_>) -> String {
        Calls::new(&Flow::new(script)).out.finish()
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (flow, profile, mut out) = (Flow::new(script), profile(script), Writer::new("  "));
        let Calls { out: calls, uses, files, .. } = Calls::new(&flow);
        // Every script defines `send`, even one whose requests all abort.
        uses.add("send");
        let functions = snippets::K6.resolve(&uses);
        out.line(heading(script).trim_end());
        out.line("import { check, fail, sleep } from 'k6';");
        if uses.contains("encoding") {
            out.line("import encoding from 'k6/encoding';");
        }
        if uses.contains("exec") {
            out.line("import exec from 'k6/execution';");
        }
        out.line("import http from 'k6/http';\nimport { Counter } from 'k6/metrics';\n");
        let thresholds = [
            format!("http_req_duration: ['p(95)<={}']", profile.p95_ms()),
            format!("http_req_failed: ['rate<={}']", profile.max_error_rate()),
            "failed_extractions: ['count==0']".into(),
        ];
        scenario::options(&mut out, script, flow.think_seconds() + flow.requests.len() as u64, &[], &thresholds);
        if flow.environment.iter().any(|(_, default)| default.is_none()) {
            scenario::write_required(&mut out, &uses);
        }
        out.line("const env = {");
        for (name, default) in &flow.environment {
            let value = from_environment(name, default.as_deref());
            out.line(format!(
                "  {name}: {},",
                if flow.is_base_url(name) { format!("({value}).replace(/\\/$/, '')") } else { value }
            ));
        }
        out.line("};");
        if !files.is_empty() {
            let opened: Vec<String> =
                files.iter().map(|path| format!("open({}, 'b')", string(&format!("./{path}")))).collect();
            out.line(format!("const files = [{}];", opened.join(", ")));
        }
        out.line("const completedFlows = new Counter('completed_flows');");
        out.line("const failedExtractions = new Counter('failed_extractions');\n");
        out.line("// k6 empties the cookie jar between flows, so each is a new session.\nexport default function () {");
        out.indented(|out| {
            if uses.contains("extract") {
                out.line("const session = {};\nlet response;\n");
            }
            out.line(calls.finish().trim());
            out.line("completedFlows.add(1);");
        });
        out.line("}\n");
        out.line(functions.join("\n\n"));
        out.finish()
    }
}
