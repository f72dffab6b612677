//! Reenact in the page: observes gestures, describes and finds elements. It keeps nothing that matters.

mod databases;
pub mod dom;
mod ending;
mod frames;
mod held;
mod highlight;
mod lease;
pub mod locate;
mod observe;
mod order;
mod outline;
mod pick;
mod play;
mod secrets;
mod watch;
pub mod wire;

use reenact_chrome::runtime;
use reenact_model::test::Viewport;
use reenact_model::{Code, Error};
use reenact_protocol::page::{PageFacts, Reply};
use reenact_protocol::request::{self, PageRequest, ToPage};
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

/// The request's own type of reply, as `Reply<T>` is written.
fn reply<R: PageRequest>(reply: Reply<R::Reply>) -> JsValue {
    reply.map_or_else(failed, succeeded)
}

fn done<R: PageRequest>(value: R::Reply) -> JsValue {
    succeeded(value)
}

fn succeeded(value: impl Serialize) -> JsValue {
    dom::options(&[("Ok", wire::write(&value))])
}

fn failed(error: Error) -> JsValue {
    dom::options(&[("Err", wire::write(&error))])
}

async fn answer(request: ToPage) -> JsValue {
    match request {
        ToPage::Flush => done::<request::Flush>((dom::window().origin(), observe::flush().await)),
        ToPage::Facts => done::<request::Facts>(facts()),
        ToPage::Slot { token } => done::<request::Slot>(frames::own_slot(token)),
        ToPage::DescribeFrame { slot, ranking } => {
            reply::<request::DescribeFrame>(frames::describe(&slot, &ranking).await)
        }
        ToPage::Seek(search) => reply::<request::Seek>(play::wait_for_element(&search).await),
        ToPage::Describe(ranking) => reply::<request::Describe>(
            held::held().map(|held| locate::describe(&dom::Page::around(&held), &held, &ranking)),
        ),
        ToPage::WhichFrame(slots) => {
            reply::<request::WhichFrame>(held::held().map(|held| frames::which(&held, &slots)))
        }
        ToPage::Project { slot, point, check } => reply::<request::Project>(frames::project(&slot, point, check).await),
        ToPage::Landed => done::<request::Landed>(play::guard::landed()),
        ToPage::Focus { replace } => reply::<request::Focus>(play::controls::focus(replace)),
        ToPage::IsChecked => reply::<request::IsChecked>(play::controls::is_checked()),
        ToPage::Scroll { held, to: position } => reply::<request::Scroll>(play::controls::scroll(held, position).await),
        ToPage::Pick(ranking) => done::<request::Pick>(pick::pick(&ranking).await),
        ToPage::Examine(ranking) => reply::<request::Examine>(held::held().map(|held| pick::facts(&held, &ranking))),
        ToPage::Outline { prefix, subject } => reply::<request::Outline>(outline::outline(prefix, &subject)),
        ToPage::HearListeners => reply::<request::HearListeners>(outline::hear_listeners()),
        ToPage::Markup { held, hides_values } => reply::<request::Markup>(outline::markup(held, hides_values)),
        ToPage::SimulateKey { chord, unless_heard } => {
            reply::<request::SimulateKey>(play::untrusted::press(&chord, unless_heard))
        }
        ToPage::FinishClick => reply::<request::FinishClick>(play::untrusted::finish_click()),
        ToPage::HasTaken(text) => reply::<request::HasTaken>(play::taken::check(&text).await),
        ToPage::FocusIsInFrame => done::<request::FocusIsInFrame>(outline::focus_is_in_frame()),
        ToPage::Scan { ranking, limit, highlight_ms } => {
            done::<request::Scan>(outline::scan(&ranking, limit, highlight_ms))
        }
        ToPage::Steer { begin, inside } => reply::<request::Steer>(play::keyboard::steer(begin, inside)),
        ToPage::Lap { begin } => done::<request::Lap>(play::keyboard::has_lapped(begin)),
        ToPage::Answered => done::<request::Answered>(play::keyboard::has_answered()),
        ToPage::Lapses(ranking) => done::<request::Lapses>(play::keyboard::lapses(&ranking)),
        ToPage::Marked(mark) => done::<request::Marked>(play::probe::is_marked(&mark)),
        ToPage::Texts => done::<request::Texts>(outline::texts()),
        ToPage::SwapStorage(stored) => done::<request::SwapStorage>(play::probe::swap_storage(stored)),
        ToPage::ReadDatabases => reply::<request::ReadDatabases>(databases::read().await),
        ToPage::WriteDatabases(json) => reply::<request::WriteDatabases>(databases::write(&json).await),
        ToPage::Ending(ranking) => done::<request::Ending>(ending::ending(&ranking)),
        ToPage::Unguard => reply::<request::Unguard>(play::probe::unguard()),
        ToPage::Metadata => done::<request::Metadata>(outline::metadata()),
        ToPage::Hold { reference, any_words } => reply::<request::Hold>(outline::hold(&reference, any_words)),
        ToPage::Mask => reply::<request::Mask>(secrets::mask().await),
        ToPage::Observe(ranking) => reply::<request::Observe>(observe::start(ranking)),
        ToPage::Guard { point, dressed, whole_click } => {
            reply::<request::Guard>(play::guard::arm(point, dressed, whole_click))
        }
        ToPage::Watch { step, held } => reply::<request::Watch>(watch::playback::begin(step, held)),
        ToPage::Look { step, sought } => reply::<request::Look>(watch::playback::look(step, &sought)),
        ToPage::Simulate { text } => reply::<request::Simulate>(play::untrusted::simulate(text.as_deref())),
        ToPage::SetValue(value) => reply::<request::SetValue>(play::controls::set_value(&value)),
        ToPage::Select { choices, by, group } => reply::<request::Select>(play::controls::select(&choices, by, group)),
        ToPage::Paste(text) => reply::<request::Paste>(play::controls::paste(&text)),
        ToPage::Nearest(search) => done::<request::Nearest>(play::nearest(&search)),
        ToPage::CatchChooser => reply::<request::CatchChooser>(play::upload::catch_chooser()),
        ToPage::Upload { files, through } => reply::<request::Upload>(play::upload::upload(&files, through)),
        ToPage::Assert { search, expected } => reply::<request::Assert>(play::assert(&search, &expected).await),
        ToPage::Read { search, reading } => reply::<request::Read>(play::read(&search, &reading).await),
        ToPage::Size => reply::<request::Size>(play::size()),
        ToPage::Lines { held } => reply::<request::Lines>(outline::lines(held)),
        ToPage::Highlight { ms, reveal } => {
            reply::<request::Highlight>(held::held().map(|held| highlight::flash(&held, ms, reveal)))
        }
        ToPage::MarkSecret => reply::<request::MarkSecret>(held::held().map(|held| secrets::mark(&held))),
        ToPage::Conceal(texts) => reply::<request::Conceal>(secrets::conceal(texts.as_deref())),
        ToPage::CancelPick => reply::<request::CancelPick>(pick::cancel()),
        ToPage::Release => reply::<request::Release>(play::release()),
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
