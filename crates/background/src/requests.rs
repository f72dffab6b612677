//! Takes each message, checks who sent it, and hands it to the part that answers it.

use crate::app::{Turn, turn};
use crate::{editor, library, picking, player, recording, saving, store, view};
use reenact_chrome::runtime::{self, Responder, Sender};
use reenact_model::message::{Request, reply};
use reenact_model::page::FromPage;
use reenact_model::{Code, Error, json};
use serde_json::{Value, json};
use wasm_bindgen_futures::spawn_local;

pub fn receive(text: String, sender: Sender, responder: Responder) {
    if sender.origin == runtime::origin() {
        let request =
            json::parse(&text, Code::InvalidRequest).and_then(|value| json::typed(value, Code::InvalidRequest));
        let turn = turn();
        return spawn_local(async move {
            let app = turn.await;
            responder.send(&reply(match request {
                Ok(request) => answer(app, request).await,
                Err(error) => Err(error),
            }));
        });
    }
    // A content script runs in a web page's process, and is trusted no further than the page.
    match serde_json::from_str::<FromPage>(&text) {
        Ok(message) => {
            let turn = turn();
            spawn_local(async move { responder.send(&recording::from_page(turn.await, message, &sender).await) });
        }
        Err(_) => {
            responder.send(&reply(Err(Error::new(Code::Forbidden, "Only Reenact's own pages may ask for that."))))
        }
    }
}

fn fields<T: serde::Serialize>(value: T) -> Value {
    json!(value)
}

async fn answer(mut app: Turn, request: Request) -> Result<Value, Error> {
    match request {
        Request::Record { tab_id, locators, at } => recording::start(app, tab_id, locators, at).await.map(fields),
        Request::Pause => recording::pause(app).await.map(fields),
        Request::Resume => recording::resume(app).await.map(fields),
        Request::Stop => recording::stop(app).await,
        Request::Replay { test, options } => player::replay(app, test, options).await.map(|run| json!({ "run": run })),
        Request::Control { command } => player::control(command).map(fields),
        Request::Export { test, format, options } => saving::export(&app, test, format, options).map(fields),
        Request::Save { format } => saving::download(app, format).await,
        Request::Settings { settings } => {
            if let Some(changes) = settings {
                let settings = app.settings.with(&changes)?;
                store::set_settings(&settings).await?;
                app.settings = settings;
                app.show();
            }
            Ok(json!({ "settings": app.settings }))
        }
        Request::Load { test } => library::load(&mut app, test).await.map(|test| json!({ "test": test })),
        Request::Info => Ok(fields(view::info(&app))),
        Request::Steps { offset, limit } => Ok(fields(view::rows(&app, offset, limit))),
        Request::Step { at } => Ok(json!({ "step": reenact_model::edit::step_at(app.test()?, at)? })),
        Request::Screenshot => Ok(json!({ "screenshot": app.run.as_ref().and_then(|run| run.screenshot.as_ref()) })),
        Request::Edit { edit } => editor::edit(&mut app, edit).await.map(fields),
        Request::Extract { at, name, secret } => editor::extract(&mut app, at, &name, secret).await.map(fields),
        Request::AcceptHeal { at } => editor::accept_heal(&mut app, at).await.map(fields),
        Request::Undo => editor::undo(&mut app, false).await.map(fields),
        Request::Redo => editor::undo(&mut app, true).await.map(fields),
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
        Request::Dismiss => {
            app.notice = None;
            app.remember().await;
            Ok(Value::Null)
        }
    }
}
