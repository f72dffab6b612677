//! Playwright calls in Python, with the synchronous API.

use super::{Block, DialogAnswer, Language, Scope, Segment, Setting, Signals};
use crate::name::Name;
use crate::uses::Uses;
use crate::writer::Writer;
use crate::{pytest, python};
use reenact_model::point::Point;

pub struct Python<'a>(pub &'a Uses, pub Scope);

/// The value of a variable that no step has stored. A script may return `None`.
pub const UNSET: &str = "...";

/// `toHaveURL` as `to_have_url`.
fn snake(name: &str) -> String {
    let (mut result, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower {
            result.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        result.push(if c == '.' { '_' } else { c.to_ascii_lowercase() });
    }
    result
}

/// An answer as an argument of the `answering` snippet.
fn answer(answer: &DialogAnswer) -> &str {
    match answer {
        DialogAnswer::Accept(Some(text)) => text,
        DialogAnswer::Accept(None) => "True",
        DialogAnswer::Dismiss => "False",
    }
}

impl Language for Python<'_> {
    fn uses(&self) -> &Uses {
        self.0
    }

    fn writer(&self) -> Writer {
        Writer::new("    ")
    }

    fn string(&self, text: &str) -> String {
        python::string(text)
    }

    fn scope(&self) -> &Scope {
        &self.1
    }

    fn identifier(&self, variable: &str) -> String {
        python::identifier(variable)
    }

    fn interpolated(&self, segments: &[Segment]) -> String {
        let spell = |segment: &Segment| match segment {
            Segment::Text(text) => python::f_string_text(text),
            Segment::Code(code) => format!("{{{code}}}"),
        };
        format!("f\"{}\"", segments.iter().map(spell).collect::<String>())
    }

    fn percent_encoded(&self, text: &str) -> String {
        self.0.call("quote", &format!("{text}, safe=''"))
    }

    fn base_url(&self) -> String {
        self.0.add("BASE_URL").to_owned()
    }

    fn literal(&self, value: &serde_json::Value) -> String {
        if value.is_null() {
            "None".into()
        } else {
            value.as_bool().map_or_else(|| value.to_string(), |flag| python::flag(flag).into())
        }
    }

    fn braced(&self, entries: &[String]) -> String {
        format!("{{{}}}", entries.join(", "))
    }

    fn tuple(&self, values: &[String]) -> String {
        values.join(", ")
    }

    fn size(&self, width: u32, height: u32) -> String {
        format!("{{\"width\": {width}, \"height\": {height}}}")
    }

    fn regular_expression(&self, source: &str, ignores_case: bool) -> String {
        format!("{}.compile({source}{})", self.0.add("re"), if ignores_case { ", re.IGNORECASE" } else { "" })
    }

    fn negated(&self, condition: &str) -> String {
        format!("not {condition}")
    }

    fn truthy(&self, value: &str) -> String {
        self.0.call("truthy", value)
    }

    fn are_set(&self, identifiers: &[String]) -> String {
        identifiers.iter().map(|identifier| format!("{identifier} is not {UNSET}")).collect::<Vec<_>>().join(" and ")
    }

    fn awaited(&self, call: &str) -> String {
        call.to_owned()
    }

    fn thunk(&self, call: &str) -> String {
        format!("lambda: {call}")
    }

    fn end(&self, code: &str) -> String {
        code.to_owned()
    }

    fn declare_untyped(&self, identifier: &str, first: Option<&str>) -> String {
        self.declare(identifier, first.unwrap_or(UNSET))
    }

    fn parameter(&self, identifier: &str, otherwise: Option<&str>, _is_untyped: bool) -> Option<String> {
        otherwise.map(|value| format!("if {identifier} is {UNSET}:\n    {identifier} = {value}"))
    }

    fn environment(&self, name: &str, default: Option<&str>, is_secret: bool) -> String {
        pytest::environment(name, default, is_secret, self.0)
    }

    fn call_flow(&self, function: &str, page: &str, arguments: &[(String, String)]) -> String {
        format!(
            "{function}({page}{})",
            arguments.iter().map(|(name, value)| format!(", {name}={value}")).collect::<String>()
        )
    }

    fn open(&self, block: &Block<'_>) -> String {
        match block {
            Block::If(condition) => format!("if {condition}:"),
            Block::Else => "else:".into(),
            Block::Times { count, .. } => format!("for _ in range({count}):"),
            Block::Each { item, items, is_new } => format!("for {} in {items}:", if *is_new { "_" } else { item }),
            Block::Try => "try:".into(),
            Block::Finally => "finally:".into(),
            Block::Handler { name, stored: [], .. } => format!("def {name}() -> None:"),
            Block::Handler { name, stored, .. } => format!("def {name}() -> None:\n    nonlocal {}", stored.join(", ")),
        }
    }

    fn close(&self, block: &Block<'_>) -> Option<String> {
        let Block::Handler { name, locator, .. } = block else { return None };
        Some(format!("\npage.add_locator_handler({locator}, {name})"))
    }

    fn nothing(&self) -> Option<String> {
        Some("pass".into())
    }

    fn comment(&self, text: &str) -> String {
        format!("# {}", crate::quoting::escaped(text, '\\'))
    }

    fn skip(&self, reason: &str) -> String {
        pytest::skip(reason, self.0)
    }

    fn expect_softly(&self, subject: &str, _is_soft: bool) -> String {
        self.expect(subject)
    }

    fn softly(&self, page: &str, assertion: &str) -> String {
        format!("with {}:\n    {assertion}", self.0.call("softly", page))
    }

    fn report_soft_failures(&self) -> Option<String> {
        Some(self.0.call("report_soft_failures", "page"))
    }

    fn expect_true(&self, page: &str, condition: &str, claim: &str, ms: u32, _is_soft: bool) -> String {
        match ms {
            0 => format!("assert {condition}, {claim}"),
            _ => self.0.call("expect_true", &format!("{page}, {}, {claim}, {ms}", self.thunk(condition))),
        }
    }

    fn expect_baseline(&self, subject: &str, name: &str, is_picture: bool, _is_soft: bool) -> String {
        let (ending, content) = if is_picture {
            ("png", "screenshot(animations=\"disabled\")")
        } else {
            ("yml", "aria_snapshot().encode()")
        };
        self.0.call("expect_baseline", &format!("{}, {subject}.{content}", self.string(&format!("{name}.{ending}"))))
    }

    fn point(&self, at: Point) -> String {
        format!("{{\"x\": {}, \"y\": {}}}", at.x, at.y)
    }

    fn parse_integer(&self, text: &str) -> String {
        format!("int({text})")
    }

    fn name(&self, name: &Name) -> String {
        name.snake()
    }

    fn page_object_name(&self, name: &Name, tab: u32) -> String {
        if tab == 0 { name.snake() } else { format!("{}_in_tab{}", name.snake(), tab.saturating_add(1)) }
    }

    fn receiver(&self) -> &'static str {
        "self"
    }

    fn construct(&self, class: &str, argument: &str) -> String {
        format!("{class}({argument})")
    }

    fn enable(&self, option: &'static str) -> Setting {
        (option, "True".to_owned())
    }

    fn call(&self, method: &str, arguments: &[String], options: &[Setting]) -> String {
        let options: Vec<String> = options.iter().map(|(name, value)| format!("{}={value}", snake(name))).collect();
        format!(".{}({})", snake(method), [arguments, &options].concat().join(", "))
    }

    fn getter(&self, name: &str) -> String {
        format!(".{}", snake(name))
    }

    fn field(&self, object: &str, name: &str) -> String {
        format!("{object}[\"{name}\"]")
    }

    fn page_function(&self, source: &str) -> String {
        self.string(source)
    }

    fn statement(&self, call: &str) -> String {
        call.to_owned()
    }

    fn declare(&self, name: &str, value: &str) -> String {
        format!("{name} = {value}")
    }

    fn fail(&self, reason: &str) -> String {
        python::fail(reason, self.0)
    }

    fn demo_pause(&self) -> String {
        python::sleep(1.0, self.0)
    }

    fn bounding_box(&self, locator: &str) -> String {
        format!("{locator}.bounding_box()")
    }

    fn select_by(&self, locator: &str, key: &str, texts: &[String]) -> String {
        let texts = if let [only] = texts { only.clone() } else { format!("[{}]", texts.join(", ")) };
        format!("{locator}.select_option({key}={texts})")
    }

    fn select_element(&self, locator: &str, option: &str) -> String {
        format!("{locator}.select_option(element={option}.element_handle())")
    }

    fn scroll_until_attached(&self, scroll: &str, locator: &str) -> String {
        self.0.call("scroll_to_find", &format!("\n    {locator},\n    lambda: {scroll},\n"))
    }

    fn upload_path(&self, path: &str) -> String {
        python::upload_path(path, self.0)
    }

    fn drop_files(&self, locator: &str, paths: &str) -> String {
        format!("{locator}.drop({{\"files\": {paths}}})")
    }

    fn choose_files(&self, out: &mut Writer, _step: usize, page: &str, locator: &str, paths: &str) -> String {
        out.line(format!("with {page}.expect_file_chooser() as chooser:\n    {locator}.click()"));
        format!("chooser.value.set_files({paths})")
    }

    fn new_tab(&self) -> String {
        "page.context.new_page()".to_owned()
    }

    fn find_tab(&self, tab: u32) -> String {
        format!("(page.context.pages[{tab}:] or [page.context.wait_for_event(\"page\")])[0]")
    }

    fn close_tab(&self, page: &str) -> String {
        self.0.call("close_tab", page)
    }

    fn write_with_signals(&self, out: &mut Writer, page: &str, signals: &Signals, call: Option<String>) {
        let answers = signals.dialogs.iter().map(answer).collect::<Vec<_>>().join(", ");
        let waits = [
            signals.popup.as_ref().map(|_| format!("{page}.context.expect_page() as opened")),
            signals.loads.then(|| format!("{page}.expect_event(\"load\")")),
        ];
        let response = |pattern: &String| {
            format!("{page}.expect_response({}.compile(r\"{}\"))", self.0.add("re"), pattern.replace("\\/", "/"))
        };
        let answering = (!answers.is_empty()).then(|| self.0.call("answering", &format!("{page}, {answers}")));
        let waits = waits.into_iter().flatten().chain(signals.responses.iter().map(response)).chain(answering);
        let waits = waits.collect::<Vec<_>>().join(", ");
        if !waits.is_empty() {
            out.line(format!("with {waits}:"));
            out.indented(|out| out.line(call.as_deref().unwrap_or("pass")));
        } else if let Some(call) = call {
            out.line(call);
        }
        if let Some(popup) = &signals.popup {
            out.line(self.declare(popup, "opened.value"));
        }
    }
}
