//! Each request as a JMeter sampler, with its headers, think time, extractors and assertions.

use super::xml::{Property, collection, flag, groovy, groovy_string, node, number, part, text};
use crate::load::{Escape, Flow, pieces};
use reenact_model::load::{Body, FRESH_UUID, Field, Key, Request, Source};
use reenact_model::variable::Part;

/// What an extractor gives when it finds nothing.
const NOT_FOUND: &str = "NOT_FOUND";
/// The bits of a response assertion's type.
const MATCHES: u32 = 1;
const DIFFERS: u32 = 8 | 4;

fn value(flow: &Flow<'_>, template: &str, escape: Escape) -> Property {
    pieces(flow, template, escape).into_iter().fold(Property::default(), |property, piece| match piece {
        (Part::Text(text), _) => property.text(&text),
        (Part::Variable(name), _) if name == FRESH_UUID => property.reference("__UUID()"),
        (Part::Variable(name), Escape::None) => property.reference(&name),
        // `__urlencode` writes a space as "+", which is a plus in a path.
        (Part::Variable(name), Escape::Url) => property
            .reference(&format!(r"__groovy(URLEncoder.encode(vars.get('{name}')\,'UTF-8').replace('+'\,'%20'))")),
        (Part::Variable(name), Escape::Json) => {
            property.reference(&format!("__groovy(groovy.json.JsonOutput.toJson(vars.get('{name}'))[1..<-1])"))
        }
    })
}

fn argument(name: Property, value: Property, encode: bool) -> String {
    let properties = [
        text("Argument.name", name),
        text("Argument.value", value),
        text("Argument.metadata", "="),
        flag("HTTPArgument.always_encode", encode),
        flag("HTTPArgument.use_equals", true),
    ];
    part("", "HTTPArgument", &properties)
}

fn body(flow: &Flow<'_>, body: Option<&Body>) -> Vec<String> {
    let arguments =
        |all: Vec<String>| part("HTTPsampler.Arguments", "Arguments", &[collection("Arguments.arguments", &all)]);
    let fields = |fields: &[Field], encode| {
        let plain = |template: &str| value(flow, template, Escape::None);
        let field = |field: &Field| argument(plain(&field.name), plain(&field.value), encode);
        arguments(fields.iter().filter(|field| field.file.is_none()).map(field).collect())
    };
    let raw = |value| vec![flag("HTTPSampler.postBodyRaw", true), arguments(vec![argument("".into(), value, false)])];
    let file = |field: &Field| {
        let (path, kind) = flow.uploads.get(field.file.as_deref()?)?;
        let name = text("File.paramname", value(flow, &field.name, Escape::None));
        Some(part("", "HTTPFileArg", &[text("File.path", path.as_str()), name, text("File.mimetype", *kind)]))
    };
    match body {
        Some(Body::Form(all)) => vec![fields(all, true)],
        Some(Body::Multipart(all)) => {
            let files = collection("HTTPFileArgs.files", &all.iter().filter_map(file).collect::<Vec<_>>());
            vec![
                flag("HTTPSampler.DO_MULTIPART_POST", true),
                flag("HTTPSampler.BROWSER_COMPATIBLE_MULTIPART", true),
                fields(all, false),
                part("HTTPsampler.Files", "HTTPFileArgs", &[files]),
            ]
        }
        Some(Body::Json(json)) => raw(value(flow, json, Escape::Json)),
        Some(Body::Text(plain)) => raw(value(flow, plain, Escape::None)),
        Some(Body::Missing(_)) | None => vec![arguments(Vec::new())],
    }
}

fn assertion(name: &str, pattern: &str, kind: u32, subject: &[String]) -> String {
    // JMeter's own spelling.
    let own = [collection("Asserion.test_strings", &[text("pattern", pattern)]), number("Assertion.test_type", kind)];
    node(["ResponseAssertion", "AssertionGui"], name, &[&own, subject].concat(), &[])
}

fn extractor(name: &str, source: &Source) -> Vec<String> {
    let title = format!("Extract {name}");
    let regex = |pattern: &str, index: usize, in_headers: bool| {
        let properties = [
            text("RegexExtractor.refname", name),
            text("RegexExtractor.regex", pattern),
            text("RegexExtractor.template", "$1$"),
            text("RegexExtractor.default", NOT_FOUND),
            number("RegexExtractor.match_number", index.saturating_add(1)),
            number("RegexExtractor.useHeaders", in_headers),
        ];
        node(["RegexExtractor", "RegexExtractorGui"], &title, &properties, &[])
    };
    let script = |value: String, decode: bool| {
        let decoded = if decode { "URLDecoder.decode(value.replace('+', '%2B'), 'UTF-8')" } else { "value" };
        let script = format!("def value = {value}\nvars.put('{name}', value ? {decoded} : '{NOT_FOUND}')");
        groovy("JSR223PostProcessor", &title, &script)
    };
    let extractor = match source {
        Source::Html { css, attribute, index } => {
            let properties = [
                text("HtmlExtractor.refname", name),
                text("HtmlExtractor.expr", css.as_str()),
                text("HtmlExtractor.attribute", attribute.as_str()),
                text("HtmlExtractor.default", NOT_FOUND),
                number("HtmlExtractor.match_number", index.saturating_add(1)),
            ];
            node(["HtmlExtractor", "HtmlExtractorGui"], &title, &properties, &[])
        }
        Source::Json { path } => {
            let step = |key: &Key| match key {
                Key::Name(name) => format!("['{}']", name.replace('\\', "\\\\").replace('\'', "\\'")),
                Key::Position(at) => format!("[{at}]"),
            };
            let properties = [
                text("JSONPostProcessor.referenceNames", name),
                text(
                    "JSONPostProcessor.jsonPathExprs",
                    format!("${}", path.iter().map(step).collect::<String>()).as_str(),
                ),
                text("JSONPostProcessor.match_numbers", "1"),
                text("JSONPostProcessor.defaultValues", NOT_FOUND),
            ];
            node(["JSONPostProcessor", "JSONPostProcessorGui"], &title, &properties, &[])
        }
        Source::Header { name } => regex(&format!(r"(?i)\n{}: *([^\r\n]+)", name.replace('.', "[.]")), 0, true),
        Source::Text { pattern, index } => regex(pattern, *index, false),
        Source::Cookie { name, decode } => {
            let cookies = "ctx.currentSampler.cookieManager.cookies.collect { it.objectValue }";
            script(format!("{cookies}.find {{ it.name == {} }}?.value", groovy_string(name)), *decode)
        }
        Source::Location { pattern } => {
            let location = r"prev.responseHeaders.find(/(?i)\nLocation: *(\S+)/) { it[1] }";
            script(format!("{location}?.find({}) {{ it[1] }}", groovy_string(pattern)), true)
        }
    };
    let subject = [
        text("Assertion.scope", "variable"),
        text("Scope.variable", name),
        text("Assertion.test_field", "Assertion.response_data"),
    ];
    vec![extractor, assertion(&format!("Found {name}"), NOT_FOUND, DIFFERS, &subject)]
}

pub fn sampler(flow: &Flow<'_>, request: &Request) -> String {
    if let Some(reason) = flow.unsupported_reason(request) {
        return super::failing(&flow.label(request), &reason);
    }
    let own = [
        // JMeter takes a whole address for the path.
        text("HTTPSampler.path", value(flow, &request.url, Escape::Url)),
        text("HTTPSampler.method", request.method()),
        text("HTTPSampler.contentEncoding", "UTF-8"),
        flag("HTTPSampler.follow_redirects", false),
        flag("HTTPSampler.use_keepalive", true),
        number("HTTPSampler.connect_timeout", 60_000),
        number("HTTPSampler.response_timeout", 60_000),
    ];
    let header = |name: &str, template: &str| {
        part("", "Header", &[text("Header.name", name), text("Header.value", value(flow, template, Escape::None))])
    };
    let mut headers: Vec<String> = request.headers.iter().map(|(name, value)| header(name, value)).collect();
    if let Some(Body::Form(_)) = request.body {
        headers.push(header("content-type", "application/x-www-form-urlencoded"));
    }
    let mut children =
        vec![node(["HeaderManager", "HeaderPanel"], "Headers", &[collection("HeaderManager.headers", &headers)], &[])];
    if request.think_ms > 0 {
        let delay = number("ConstantTimer.delay", request.think_ms);
        children.push(node(["ConstantTimer", "ConstantTimerGui"], "Think time", &[delay], &[]));
    }
    let status = request.status.map_or("[23]..".into(), |status| status.to_string());
    let subject = [text("Assertion.test_field", "Assertion.response_code"), flag("Assertion.assume_success", true)];
    children.push(assertion("Status", &status, MATCHES, &subject));
    children.extend(request.extract.iter().flat_map(|(name, source)| extractor(name, source)));
    let properties = [own.to_vec(), body(flow, request.body.as_ref())].concat();
    node(["HTTPSamplerProxy", "HttpTestSampleGui"], &flow.label(request), &properties, &children)
}
