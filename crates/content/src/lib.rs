//! Reenact in the page: observes gestures, describes and finds elements. It keeps nothing that matters.

pub mod dom;
mod ending;
mod frames;
mod highlight;
mod lease;
pub mod locate;
mod observe;
mod order;
mod outline;
mod pick;
mod play;
mod secrets;
pub mod wire;

use reenact_chrome::runtime;
use reenact_model::test::Viewport;
use reenact_model::{Code, Error};
use reenact_protocol::page::{PageFacts, Reply, ToPage};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// Called once per document by the loader. Until a request comes, nothing listens to the page.
/// It is called again after a panic, with that `fault`.
#[wasm_bindgen]
pub fn start(fault: Option<String>) {
    reenact_chrome::global::report_panics();
    if let Some(fault) = fault {
        runtime::answer_abandoned(&failed(Error::restarted(&fault)));
        observe::resume(&fault);
    }
    runtime::on_value(|message, _, responder| match wire::read(message) {
        Ok(request) => wasm_bindgen_futures::spawn_local(async { responder.send_value(&answer(request).await) }),
        Err(error) => responder.send_value(&failed(Error::new(Code::InvalidRequest, error.to_string()))),
    });
}

/// As `Reply<T>` is written, without the code for that once for each type.
fn reply<T: Serialize>(reply: Reply<T>) -> JsValue {
    reply.map_or_else(failed, done)
}

fn done(value: impl Serialize) -> JsValue {
    dom::options(&[("Ok", wire::write(&value))])
}

fn failed(error: Error) -> JsValue {
    dom::options(&[("Err", wire::write(&error))])
}

async fn answer(request: ToPage) -> JsValue {
    match request {
        ToPage::Flush => done((dom::window().origin(), observe::flush().await)),
        ToPage::Facts => done(facts()),
        ToPage::Slot { token } => done(frames::own_slot(token)),
        ToPage::DescribeFrame { slot, ranking } => reply(frames::describe(&slot, &ranking).await),
        ToPage::Seek(search) => reply(play::seek(&search).await),
        ToPage::Describe(ranking) => {
            reply(play::held().map(|held| locate::describe(&dom::Page::around(&held), &held, &ranking)))
        }
        ToPage::WhichFrame(slots) => reply(play::held().map(|held| frames::which(&held, &slots))),
        ToPage::Project { slot, point, check } => reply(frames::project(&slot, point, check).await),
        ToPage::Landed => done(play::guard::landed()),
        ToPage::Focus { replace } => reply(play::controls::focus(replace)),
        ToPage::IsChecked => reply(play::controls::is_checked()),
        ToPage::Scroll { held, to: position } => reply(play::controls::scroll(held, position).await),
        ToPage::Pick(ranking) => done(pick::pick(&ranking).await),
        ToPage::Outline { prefix, held } => reply(outline::outline(prefix, held)),
        ToPage::FocusIsInFrame => done(outline::focus_is_in_frame()),
        ToPage::Scan { ranking, limit, highlight_ms } => done(outline::scan(&ranking, limit, highlight_ms)),
        ToPage::Steer { begin, inside } => reply(play::keyboard::steer(begin, inside)),
        ToPage::Lap { begin } => done(play::keyboard::has_lapped(begin)),
        ToPage::Answered => done(play::keyboard::has_answered()),
        ToPage::Lapses(ranking) => done(play::keyboard::lapses(&ranking)),
        ToPage::Marked(mark) => done(play::probe::is_marked(&mark)),
        ToPage::Texts => done(outline::texts()),
        ToPage::SwapStorage(stored) => done(play::probe::swap_storage(stored)),
        ToPage::Ending(ranking) => done(ending::ending(&ranking)),
        ToPage::Unguard => reply(play::probe::unguard()),
        ToPage::Metadata => done(outline::metadata()),
        ToPage::Hold(reference) => reply(outline::hold(&reference)),
        ToPage::Veil => reply(secrets::veil().await),
        ToPage::Observe(ranking) => reply(observe::start(ranking)),
        ToPage::Guard { point, dressed } => reply(play::guard::arm(point, dressed)),
        ToPage::Simulate { text } => reply(play::untrusted::simulate(text.as_deref())),
        ToPage::SetValue(value) => reply(play::controls::set_value(&value)),
        ToPage::Select(choices) => reply(play::controls::select(&choices)),
        ToPage::CatchChooser => reply(play::upload::catch_chooser()),
        ToPage::Upload { files, through } => reply(play::upload::upload(&files, through)),
        ToPage::Assert { search, expected } => reply(play::assert(&search, &expected).await),
        ToPage::Highlight { ms, reveal } => reply(play::held().map(|held| highlight::flash(&held, ms, reveal))),
        ToPage::MarkSecret => reply(play::held().map(|held| secrets::mark(&held))),
        ToPage::Conceal(texts) => reply(secrets::conceal(texts.as_deref())),
        ToPage::CancelPick => reply(pick::cancel()),
        ToPage::Release => reply(play::release()),
    }
}

fn facts() -> PageFacts {
    let size = dom::viewport();
    PageFacts {
        address: dom::window().location().href().unwrap_or_default(),
        title: dom::document().text_property("title"),
        viewport: Viewport { width: size.width as u32, height: size.height as u32 },
    }
}
