//! Reenact in the page: observes gestures, describes and finds elements. It keeps nothing that matters.

pub mod dom;
mod ending;
mod frames;
mod highlight;
mod lease;
pub mod locate;
mod observe;
mod outline;
mod pick;
mod play;
mod secrets;

use reenact_chrome::runtime::{self, Responder};
use reenact_model::page::{PageFacts, Reply, ToPage};
use reenact_model::test::Viewport;
use reenact_model::{Code, Error};
use wasm_bindgen::prelude::*;

/// Called once per document by the loader. Until a request comes, nothing listens to the page.
/// It is called again after a panic, with that `fault`.
#[wasm_bindgen]
pub fn start(fault: Option<String>) {
    reenact_chrome::global::report_panics();
    if let Some(fault) = fault {
        runtime::answer_abandoned(&Reply::<()>::Err(Error::restarted(&fault)));
        observe::resume(&fault);
    }
    runtime::on_message(|text, _, responder| match serde_json::from_str(&text) {
        Ok(request) => wasm_bindgen_futures::spawn_local(answer(request, responder)),
        Err(error) => responder.send(&Reply::<()>::Err(Error::new(Code::InvalidRequest, error.to_string()))),
    });
}

async fn answer(request: ToPage, to: Responder) {
    fn done<T>(value: T) -> Reply<T> {
        Ok(value)
    }
    let nothing = match request {
        ToPage::Flush => return to.send(&done((dom::window().origin(), observe::flush().await))),
        ToPage::Facts => return to.send(&done(facts())),
        ToPage::Slot { token } => return to.send(&done(frames::own_slot(token))),
        ToPage::DescribeFrame { slot, ranking } => return to.send(&frames::describe(&slot, &ranking).await),
        ToPage::Seek(search) => return to.send(&play::seek(&search).await),
        ToPage::Describe(ranking) => {
            return to.send(&play::held().map(|held| locate::describe(&dom::Page::around(&held), &held, &ranking)));
        }
        ToPage::WhichFrame(slots) => return to.send(&play::held().map(|held| frames::which(&held, &slots))),
        ToPage::Project { slot, point, check } => return to.send(&frames::project(&slot, point, check).await),
        ToPage::Landed => return to.send(&done(play::guard::landed())),
        ToPage::Focus { replace } => return to.send(&play::controls::focus(replace)),
        ToPage::IsChecked => return to.send(&play::controls::is_checked()),
        ToPage::Scroll { held, to: position } => return to.send(&play::controls::scroll(held, position).await),
        ToPage::Pick(ranking) => return to.send(&done(pick::pick(&ranking).await)),
        ToPage::Outline { prefix, held } => return to.send(&outline::outline(prefix, held)),
        ToPage::FocusIsInFrame => return to.send(&done(outline::focus_is_in_frame())),
        ToPage::Scan { ranking, limit, highlight_ms } => {
            return to.send(&done(outline::scan(&ranking, limit, highlight_ms)));
        }
        ToPage::Steer { begin, inside } => return to.send(&play::keyboard::steer(begin, inside)),
        ToPage::Lap { begin } => return to.send(&done(play::keyboard::has_lapped(begin))),
        ToPage::Answered => return to.send(&done(play::keyboard::has_answered())),
        ToPage::Lapses(ranking) => return to.send(&done(play::keyboard::lapses(&ranking))),
        ToPage::Marked(mark) => return to.send(&done(play::probe::is_marked(&mark))),
        ToPage::Texts => return to.send(&done(outline::texts())),
        ToPage::SwapStorage(stored) => return to.send(&done(play::probe::swap_storage(stored))),
        ToPage::Ending(ranking) => return to.send(&done(ending::ending(&ranking))),
        ToPage::Unguard => play::probe::unguard(),
        ToPage::Metadata => return to.send(&done(outline::metadata())),
        ToPage::Hold(reference) => outline::hold(&reference),
        ToPage::Veil => secrets::veil().await,
        ToPage::Observe(ranking) => observe::start(ranking),
        ToPage::Guard { point, dressed } => play::guard::arm(point, dressed),
        ToPage::Simulate { text } => play::untrusted::simulate(text.as_deref()),
        ToPage::SetValue(value) => play::controls::set_value(&value),
        ToPage::Select(choices) => play::controls::select(&choices),
        ToPage::CatchChooser => play::upload::catch_chooser(),
        ToPage::Upload { files, through } => play::upload::upload(&files, through),
        ToPage::Assert { search, check } => return to.send(&play::assert(&search, &check).await),
        ToPage::Highlight { ms, reveal } => play::held().map(|held| highlight::flash(&held, ms, reveal)),
        ToPage::MarkSecret => play::held().map(|held| secrets::mark(&held)),
        ToPage::Conceal(texts) => secrets::conceal(texts.as_deref()),
        ToPage::CancelPick => pick::cancel(),
        ToPage::Release => play::release(),
    };
    to.send(&nothing);
}

fn facts() -> PageFacts {
    let size = dom::viewport();
    PageFacts {
        address: dom::window().location().href().unwrap_or_default(),
        title: dom::document().text_property("title"),
        viewport: Viewport { width: size.width as u32, height: size.height as u32 },
    }
}
