//! Takes each message, checks who sent it, and hands it to the part that answers it.

use crate::agent::{self, audit, person};
use crate::app::{StateGuard, lock_state, lock_state_unless_unreadable};
use crate::driver::registry;
use crate::{
    broker, classifier, editor, keywords, library, picking, recording, replay, saving, scanning, secrets, suites, view,
};
use reenact_api::message::{Request, reply};
use reenact_chrome::runtime::{self, Responder, Sender};
use reenact_model::{Code, Error, json};
use reenact_protocol::page::FromPage;
use serde_json::{Value, json};
use wasm_bindgen_futures::spawn_local;

pub fn receive(text: String, sender: Sender, responder: Responder) {
    if sender.origin == runtime::origin() {
        let request =
            json::parse(&text, Code::InvalidRequest).and_then(|value| json::typed(value, Code::InvalidRequest));
        let locking = lock_state_unless_unreadable();
        return spawn_local(async move {
            responder.send(&reply(async { answer(locking.await?, request?).await }.await));
        });
    }
    // A content script runs in a web page's process, and is trusted no further than the page.
    match serde_json::from_str::<FromPage>(&text) {
        Ok(message) => {
            let locking = lock_state();
            spawn_local(async move { responder.send(&recording::from_page(locking.await, message, &sender).await) });
        }
        Err(_) => {
            responder.send(&reply(Err(Error::new(Code::Forbidden, "Only Reenact's own pages may ask for that."))))
        }
    }
}

fn fields<T: serde::Serialize>(value: T) -> Value {
    json!(value)
}

/// One Stop for everything. The cards stay when it is the end of a recording: they may be about it.
async fn stop(mut app: StateGuard) -> Result<Value, Error> {
    let recording = app.recorder.is_some();
    let stopped_other =
        agent::stop(&mut app, !recording).await | registry().control(reenact_model::run::Control::Stop).is_ok();
    if stopped_other && !recording {
        return Ok(Value::Null);
    }
    let last_tab = app.recorder.as_ref().and_then(|recorder| recorder.current_tab());
    let (app, classification) = classifier::propose(recording::stop(app).await?, last_tab).await?;
    let script = saving::export(&app, None, None, None)?.files.into_iter().next().map(|file| file.content);
    Ok(json!({ "test": app.test()?, "script": script, "classification": classification }))
}

async fn answer(mut app: StateGuard, request: Request) -> Result<Value, Error> {
    match request {
        Request::Record { tab_id, locators, at, traffic } => {
            recording::start(app, recording::Order { tab: tab_id, ranking: locators, at, traffic, by_agent: false })
                .await?;
            if at.is_none() {
                classifier::start_with_default_type().await;
            }
            Ok(Value::Null)
        }
        Request::Pause => recording::pause(app).await.map(fields),
        Request::Resume => recording::resume(app).await.map(fields),
        Request::Stop => stop(app).await,
        Request::Replay { id: Some(id), .. } if !app.is_current(&id) => {
            Err(Error::new(Code::WrongState, "Another test has been opened meanwhile, so nothing was played."))
        }
        Request::Replay { test, options, .. } => {
            replay::replay(app, test, options).await.map(|run| json!({ "run": run }))
        }
        Request::SetSecret { ids, name, site, value } => {
            secrets::set(&mut app, &ids, &name, site.as_deref(), value).await.map(fields)
        }
        Request::Bin { limit } => library::list_bin(limit).await.map(fields),
        Request::EmptyBin => library::empty_bin(&mut app).await.map(fields),
        Request::Control { command } => registry().control(command).map(fields),
        Request::Export { test, format, options } => saving::export(&app, test, format, options).map(fields),
        Request::Preview => saving::preview(&app).map(fields),
        Request::Save { format } => {
            let export = saving::export(&app, None, format, None)?;
            drop(app);
            saving::deliver(export, true).await
        }
        Request::Settings { settings } => {
            if let Some(changes) = settings {
                person::change_settings(&mut app, &changes).await?;
            }
            Ok(json!({ "settings": app.settings }))
        }
        Request::Load { test } => library::load(&mut app, test).await,
        Request::LoadBlob { url } => library::load_blob(&mut app, &url).await,
        Request::Info => Ok(fields(view::info(&app))),
        Request::Steps { offset, limit } => Ok(fields(view::rows(&app, offset, limit))),
        Request::Step { at } => Ok(json!({ "step": reenact_model::edit::step_at(app.test()?, at)? })),
        Request::Screenshot => Ok(json!({ "screenshot": app.run.as_ref().and_then(|run| run.screenshot.as_ref()) })),
        Request::Edit { edit } => editor::edit_reviewed(&mut app, edit).await.map(fields),
        Request::Extract { at, name, secret } => editor::extract(&mut app, at, &name, secret).await.map(fields),
        Request::AcceptHeal { at } => editor::accept_heal(&mut app, at).await.map(fields),
        Request::Undo { edit } => editor::undo(&mut app, edit).await.map(fields),
        Request::Redo => editor::redo(&mut app).await.map(fields),
        Request::Pick { tab_id } => picking::pick(app, tab_id).await.map(|picked| json!({ "picked": picked })),
        Request::CancelPick => {
            picking::cancel().await;
            Ok(Value::Null)
        }
        Request::Highlight { tab_id, element } => picking::highlight(app, tab_id, &element).await.map(fields),
        Request::Library { query, limit } => library::list(&query, limit).await.map(fields),
        Request::Read { id } => library::read(&app, id.as_deref()).await.map(|test| json!({ "test": test })),
        Request::Open { id } => library::open(&mut app, &id).await.map(fields),
        Request::Label { id, title, tags } => library::label(&mut app, &id, title, tags).await.map(fields),
        Request::Duplicate { id } => library::duplicate(&mut app, &id).await.map(|id| json!({ "id": id })),
        Request::Delete { id } => library::delete(&mut app, &id).await.map(|undoable| json!({ "undoable": undoable })),
        Request::Undelete { id } => library::undelete(&mut app, &id).await.map(fields),
        Request::Backup { after } => library::backup(&app, after.as_deref()).await.map(fields),
        Request::Restore { text } => library::restore(&mut app, &text).await.map(fields),
        Request::Scan { tab_id, locators } => scanning::scan(app, tab_id, locators).await.map(fields),
        Request::PageObject { scan, tab_id, format, save } => {
            scanning::page_object(app, scan, tab_id, format, save).await
        }
        Request::Classify { tab_id } => classifier::propose(app, tab_id)
            .await
            .map(|(_, classification)| json!({ "classification": classification })),
        Request::Adopt { classification } => {
            classifier::adopt(&mut app, classification.map(|boxed| *boxed)).await.map(fields)
        }
        Request::Suite(selection) => suites::list(&app, &selection).await.map(fields),
        Request::RunSuite { selection, options } => {
            suites::run(app, &selection, &options).await.map(|run| json!({ "run": run }))
        }
        Request::ExportSuite { selection, format, options, save } => {
            let export = suites::export(&app, &selection, format, options).await?;
            drop(app);
            saving::deliver(export, save).await
        }
        Request::Resources { name, text } => {
            keywords::resources(&mut app, name, text).await.map(|all| json!({ "resources": all }))
        }
        Request::Pomer { keyword, resource, arguments, at } => {
            keywords::insert(&mut app, resource.as_deref(), &keyword, arguments, at).await.map(|at| json!({ "at": at }))
        }
        Request::PomerSelect { tab_id, at, argument } => {
            keywords::select(app, tab_id, at, argument).await.map(|element| json!({ "element": element }))
        }
        Request::Decide(answer) => person::decide(&mut app, answer).await,
        Request::Card(query) => person::card(app, query).await,
        Request::PointOut { id, session, at } => person::point_out(app, &id, session.as_deref(), at).await.map(fields),
        Request::Share { tab_id, shared } => person::share(&mut app, tab_id, shared).await.map(fields),
        Request::Revoke { origin } => {
            person::revoke(&mut app, &origin).await;
            Ok(Value::Null)
        }
        Request::Sharing => Ok(fields(person::sharing(&app).await)),
        Request::UndoAgent(request) => person::undo(app, request).await.map(fields),
        Request::AbortTest => person::abort_test(&mut app).await,
        Request::TestConnection => {
            let settings = app.settings.mqtt.clone();
            drop(app);
            broker::try_out(&settings).await.map(fields)
        }
        Request::Audit { query, limit } => app.agents.records.log.read(&query, limit).await.map(fields),
        Request::VerifyAudit => app.agents.records.log.verify().await.map(fields),
        Request::ArchiveAudit { through } => audit::archive(&mut app, through).await.map(fields),
        Request::Transcript => Ok(fields(&app.agents.live.transcript)),
        Request::Tell { session, content } => {
            app.agents.live.tell(&session, &content)?;
            agent::commit_and_dispatch(&mut app).await;
            Ok(Value::Null)
        }
        Request::Interrupt { session } => person::interrupt(&mut app, &session).await.map(fields),
        Request::Dismiss => {
            app.notice = None;
            app.remember().await;
            Ok(Value::Null)
        }
    }
}
