//! Playwright calls in TypeScript.

use super::{DialogAnswer, Language, Setting, Signals};
use crate::javascript;
use crate::name::Name;
use crate::uses::Uses;
use crate::writer::Writer;
use reenact_model::point::Point;
use reenact_model::step::Assertion;

pub struct TypeScript<'a>(pub &'a Uses);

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

    fn value(&self, template: &str) -> String {
        javascript::value(template)
    }

    fn address(&self, template: &str) -> String {
        javascript::address(template, self.0)
    }

    fn state(&self, assertion: &Assertion, negated: bool) -> String {
        javascript::state(assertion, negated, self.0)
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
