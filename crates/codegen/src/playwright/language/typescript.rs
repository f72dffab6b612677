//! Playwright calls in TypeScript.

use super::{Block, DialogAnswer, Language, Scope, Segment, Setting, Signals};
use crate::javascript;
use crate::name::Name;
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::point::Point;

pub struct TypeScript<'a>(pub &'a Uses, pub Scope);

/// A promise that answers the dialogs in turn. Each listener is added before the dialog ahead of it is answered.
fn answer_dialogs(page: &str, answers: &[DialogAnswer]) -> Option<String> {
    answers.iter().rev().fold(None, |later, answer| {
        let mut answer = match answer {
            DialogAnswer::Accept(text) => format!("dialog.accept({})", text.as_deref().unwrap_or_default()),
            DialogAnswer::Dismiss => "dialog.dismiss()".to_owned(),
        };
        if let Some(later) = later {
            answer = format!("Promise.all([{later}, {answer}])");
        }
        Some(format!("{page}.waitForEvent('dialog').then(dialog => {answer})"))
    })
}

impl Language for TypeScript<'_> {
    fn uses(&self) -> &Uses {
        self.0
    }

    fn writer(&self) -> Writer {
        Writer::new("  ")
    }

    fn string(&self, text: &str) -> String {
        javascript::string(text)
    }

    fn scope(&self) -> &Scope {
        &self.1
    }

    fn identifier(&self, variable: &str) -> String {
        javascript::identifier(variable)
    }

    fn interpolated(&self, segments: &[Segment]) -> String {
        let spell = |segment: &Segment| match segment {
            Segment::Text(text) => javascript::template_text(text),
            Segment::Code(code) => format!("${{{code}}}"),
        };
        format!("`{}`", segments.iter().map(spell).collect::<String>())
    }

    fn percent_encoded(&self, text: &str) -> String {
        format!("encodeURIComponent({text})")
    }

    fn base_url(&self) -> String {
        self.0.add("baseURL").to_owned()
    }

    fn literal(&self, value: &serde_json::Value) -> String {
        value.to_string()
    }

    fn braced(&self, entries: &[String]) -> String {
        if entries.is_empty() { "{}".into() } else { javascript::object(entries) }
    }

    fn tuple(&self, values: &[String]) -> String {
        if let [only] = values { only.clone() } else { format!("[{}]", values.join(", ")) }
    }

    fn size(&self, width: u32, height: u32) -> String {
        format!("{{ width: {width}, height: {height} }}")
    }

    fn regular_expression(&self, source: &str, ignores_case: bool) -> String {
        format!("new RegExp({source}{})", if ignores_case { ", 'i'" } else { "" })
    }

    fn negated(&self, condition: &str) -> String {
        if condition.starts_with("await ") { format!("!({condition})") } else { format!("!{condition}") }
    }

    fn truthy(&self, value: &str) -> String {
        value.to_owned()
    }

    fn are_set(&self, identifiers: &[String]) -> String {
        identifiers.iter().map(|identifier| format!("{identifier} !== undefined")).collect::<Vec<_>>().join(" && ")
    }

    fn awaited(&self, call: &str) -> String {
        format!("await {call}")
    }

    fn thunk(&self, call: &str) -> String {
        format!("async () => {call}")
    }

    fn end(&self, code: &str) -> String {
        format!("{code};")
    }

    fn declare_untyped(&self, identifier: &str, first: Option<&str>) -> String {
        format!("let {identifier}: unknown{};", first.map(|first| format!(" = {first}")).unwrap_or_default())
    }

    fn parameter(&self, identifier: &str, otherwise: Option<&str>, is_untyped: bool) -> Option<String> {
        let value = format!("given.{identifier}{}", otherwise.map(|value| format!(" ?? {value}")).unwrap_or_default());
        Some(if is_untyped { self.declare_untyped(identifier, Some(&value)) } else { self.declare(identifier, &value) })
    }

    fn environment(&self, name: &str, default: Option<&str>, _is_secret: bool) -> String {
        default.map_or_else(
            || self.0.call("required", &self.string(name)),
            |default| format!("process.env.{name} ?? {default}"),
        )
    }

    fn call_flow(&self, function: &str, page: &str, arguments: &[(String, String)]) -> String {
        let field =
            |(name, value): &(String, String)| if name == value { name.clone() } else { format!("{name}: {value}") };
        let given = javascript::object(&arguments.iter().map(field).collect::<Vec<_>>());
        format!("{function}({page}{}{given})", if given.is_empty() { "" } else { ", " })
    }

    fn open(&self, block: &Block<'_>) -> String {
        match block {
            Block::If(condition) => format!("if ({condition}) {{"),
            Block::Else => "} else {".into(),
            Block::Times { round, count } => format!("for (let {round} = {count}; {round} > 0; {round}--) {{"),
            Block::Each { item, items, is_new } => {
                format!("for ({}{item} of {items}) {{", if *is_new { "const " } else { "" })
            }
            Block::Try => "try {".into(),
            Block::Finally => "} finally {".into(),
            Block::Handler { locator, .. } => format!("await page.addLocatorHandler({locator}, async () => {{"),
        }
    }

    fn close(&self, block: &Block<'_>) -> Option<String> {
        Some(if matches!(block, Block::Handler { .. }) { "});" } else { "}" }.into())
    }

    fn nothing(&self) -> Option<String> {
        None
    }

    fn comment(&self, text: &str) -> String {
        format!("// {}", crate::quoting::escaped(text, '\\'))
    }

    fn skip(&self, reason: &str) -> String {
        format!("{}.skip(true, {});", self.0.add("test"), self.string(reason))
    }

    fn expect_softly(&self, subject: &str, is_soft: bool) -> String {
        if is_soft { format!("{}.soft({subject})", self.0.add("expect")) } else { self.expect(subject) }
    }

    fn softly(&self, _page: &str, assertion: &str) -> String {
        assertion.to_owned()
    }

    fn report_soft_failures(&self) -> Option<String> {
        None
    }

    fn expect_true(&self, _page: &str, condition: &str, claim: &str, ms: u32, is_soft: bool) -> String {
        if ms == 0 {
            return self.expect_softly(&format!("{condition}, {claim}"), is_soft) + ".toBe(true)";
        }
        let expect = format!("{}{}", self.0.add("expect"), if is_soft { ".configure({ soft: true })" } else { "" });
        format!("{expect}.poll({}, {{ message: {claim}, timeout: {ms} }}).toBe(true)", self.thunk(condition))
    }

    fn expect_baseline(&self, subject: &str, name: &str, is_picture: bool, is_soft: bool) -> String {
        self.expect_softly(subject, is_soft)
            + &match is_picture {
                true => format!(".toHaveScreenshot({})", self.string(&format!("{name}.png"))),
                false => format!(".toMatchAriaSnapshot({{ name: {} }})", self.string(&format!("{name}.aria.yml"))),
            }
    }

    fn point(&self, at: Point) -> String {
        javascript::point(at)
    }

    fn parse_integer(&self, text: &str) -> String {
        format!("Number({text})")
    }

    fn name(&self, name: &Name) -> String {
        name.camel()
    }

    fn page_object_name(&self, name: &Name, tab: u32) -> String {
        if tab == 0 { name.camel() } else { format!("{}InTab{}", name.camel(), tab.saturating_add(1)) }
    }

    fn receiver(&self) -> &'static str {
        "this"
    }

    fn construct(&self, class: &str, argument: &str) -> String {
        format!("new {class}({argument})")
    }

    fn enable(&self, option: &'static str) -> Setting {
        (option, "true".to_owned())
    }

    fn call(&self, method: &str, arguments: &[String], options: &[Setting]) -> String {
        let fields: Vec<String> = options.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        let options = (!fields.is_empty()).then(|| javascript::object(&fields));
        format!(".{method}({})", [arguments, options.as_slice()].concat().join(", "))
    }

    fn getter(&self, name: &str) -> String {
        format!(".{name}()")
    }

    fn field(&self, object: &str, name: &str) -> String {
        format!("{object}.{name}")
    }

    fn page_function(&self, source: &str) -> String {
        source.to_owned()
    }

    fn statement(&self, call: &str) -> String {
        format!("await {call};")
    }

    fn declare(&self, name: &str, value: &str) -> String {
        format!("const {name} = {value};")
    }

    fn fail(&self, reason: &str) -> String {
        format!("throw new Error({});", self.string(reason))
    }

    fn demo_pause(&self) -> String {
        self.statement("new Promise(resolve => setTimeout(resolve, 1000))")
    }

    fn bounding_box(&self, locator: &str) -> String {
        format!("(await {locator}.boundingBox())!")
    }

    fn select_by(&self, locator: &str, key: &str, texts: &[String]) -> String {
        let options: Vec<String> = texts.iter().map(|text| format!("{{ {key}: {text} }}")).collect();
        let options =
            if let [only] = options.as_slice() { only.clone() } else { javascript::list(options.into_iter()) };
        format!("{locator}.selectOption({options})")
    }

    fn select_element(&self, locator: &str, option: &str) -> String {
        format!("{locator}.selectOption(await {option}.elementHandle())")
    }

    fn scroll_until_attached(&self, scroll: &str, locator: &str) -> String {
        let attached = format!("{}.toBeAttached({{ timeout: 1000 }})", self.expect(locator));
        self.expect(&format!("async () => {{\n  await {scroll};\n  await {attached};\n}}")) + ".toPass()"
    }

    fn upload_path(&self, path: &str) -> String {
        format!("{}.join({}, {})", self.0.add("path"), self.0.add("folder"), self.string(path))
    }

    fn drop_files(&self, locator: &str, paths: &str) -> String {
        format!("{locator}.drop({{ files: {paths} }})")
    }

    fn choose_files(&self, out: &mut Writer, step: usize, page: &str, locator: &str, paths: &str) -> String {
        out.line(format!("const chooser{step} = {page}.waitForEvent('filechooser');"));
        out.line(format!("await {locator}.click();"));
        format!("(await chooser{step}).setFiles({paths})")
    }

    fn new_tab(&self) -> String {
        "await page.context().newPage()".to_owned()
    }

    fn find_tab(&self, tab: u32) -> String {
        format!("page.context().pages()[{tab}] ?? (await page.context().waitForEvent('page'))")
    }

    fn close_tab(&self, page: &str) -> String {
        let close = format!("{page}.waitForEvent('close', {{ timeout: 2000 }}).catch(() => {page}.close())");
        format!("if (!{page}.isClosed()) await {close};")
    }

    fn write_with_signals(&self, out: &mut Writer, page: &str, signals: &Signals, call: Option<String>) {
        // The test's own limit applies. With one of its own, the wait would fail ahead of an action that says why.
        let responses = signals
            .responses
            .iter()
            .map(|pattern| Some(format!("{page}.waitForResponse(/{pattern}/, {{ timeout: 0 }})")));
        let events = [
            signals.popup.as_ref().map(|_| format!("{page}.context().waitForEvent('page')")),
            signals.loads.then(|| format!("{page}.waitForEvent('load')")),
        ];
        let promises = events.into_iter().chain(responses).chain([answer_dialogs(page, &signals.dialogs), call]);
        javascript::await_all(out, signals.popup.as_deref(), promises);
    }
}
