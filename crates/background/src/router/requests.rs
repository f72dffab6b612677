//! Answers the requests of Reenact's own pages.

use super::view;
use crate::agent::{self, person};
use crate::driver::registry;
use crate::editing::{classifier, editor, keywords, picking, values};
use crate::library::{self, clipboard, flows, folder, heals, overview, repairs, saving, secrets, sharing};
use crate::replay::{self, suites};
use crate::state::{App, StateGuard};
use crate::storage::audit;
use crate::storage::log::OrLog;
use crate::{broker, recording, scanning};
use reenact_api::reply::{self, Recorded, Stopped};
use reenact_api::request::{self, BackgroundRequest, Request};
use reenact_model::edit::{Edit, Extraction};
use reenact_model::place::Place;
use reenact_model::run::{Control, Run};
use reenact_model::{Code, Error};
use serde_json::{Value, json};

/// The fields of a reply, which must be of the type that its request names.
fn to<R: BackgroundRequest>(reply: impl Into<R::Reply>) -> Value {
    json!(reply.into())
}

/// One Stop for everything. The cards stay when it is the end of a recording: they may be about it.
async fn stop(app: StateGuard) -> Result<Stopped, Error> {
    let (mut app, called_off) = recording::settle_start(app).await;
    let recording = app.recorder.is_some();
    let stopped_other = agent::stop(&mut app, !recording).await | registry().control(Control::Stop).is_ok();
    if (stopped_other || called_off) && !recording {
        return Ok(Stopped { recording: None });
    }
    let last_tab = app.recorder.as_ref().and_then(|recorder| recorder.current_tab());
    let (mut app, recorded) = recording::stop(app).await?;
    values::generalise_recorded(&mut app, recorded).await.or_log();
    let (app, classification) = classifier::propose(app, last_tab).await?;
    let script = saving::export(&app, None, None, None).await?.files.into_iter().next().map(|file| file.content);
    Ok(Stopped { recording: Some(Recorded { test: app.test()?.clone(), script, classification }) })
}

/// An edit by hand. One that points a step at another element is offered to the others that use the old one.
async fn edit(app: &mut App, edit: Edit, within: Option<Place>) -> Result<reply::Edited, Error> {
    let (test, list) = (app.test()?, within.unwrap_or_default());
    let repoints = matches!(&edit, Edit::Replace { at, step }
        if test.step_at(&list.sibling(*at)).is_ok_and(|old| old.element() != step.element()));
    let (before, edit) = (repoints.then(|| test.clone()), edit.in_list_of(&list, test)?);
    let edited = editor::edit_reviewed(app, edit).await?;
    if let Some(before) = before {
        repairs::note(app, &before).await;
    }
    Ok(edited)
}

async fn delete(app: &mut App, ids: &[String]) -> Result<reply::Deleted, Error> {
    let callers = flows::callers(app, ids).await?.into_iter().map(|caller| caller.title).collect();
    Ok(reply::Deleted { undoable: library::delete(app, ids).await?, callers })
}

#[expect(clippy::unit_arg, reason = "a feature that returns nothing is answered with `Done`")]
pub async fn answer(mut app: StateGuard, request: Request) -> Result<Value, Error> {
    // What is played is what the files hold now.
    if matches!(request, Request::Replay { test: None, .. } | Request::RunSuite { .. } | Request::SyncFolder) {
        app = folder::sync(app).await;
    }
    Ok(match request {
        Request::Record { tab_id, locators, at, traffic } => {
            let order = recording::Order { tab: tab_id, ranking: locators, at, traffic, by_agent: false };
            recording::start(app, order).await?;
            if at.is_none() {
                classifier::start_with_default_type().await;
            }
            to::<request::Record>(())
        }
        Request::Pause => to::<request::Pause>(recording::pause(app).await?),
        Request::Resume => to::<request::Resume>(recording::resume(app).await?),
        Request::Stop => to::<request::Stop>(stop(app).await?),
        Request::Replay { id: Some(id), .. } if !app.is_current(&id) => {
            return Err(Error::new(Code::WrongState, "Another test has been opened meanwhile, so nothing was played."));
        }
        Request::Replay { test, options, .. } => {
            to::<request::Replay>(reply::Replayed { run: replay::replay(app, test, options).await? })
        }
        Request::SetSecret { ids, name, site, value } => {
            to::<request::SetSecret>(secrets::set(&mut app, &ids, &name, site.as_deref(), value).await?)
        }
        Request::Bin { limit } => to::<request::Bin>(library::list_bin(limit).await?),
        Request::EmptyBin => to::<request::EmptyBin>(library::empty_bin(&mut app).await?),
        Request::Control { command } => to::<request::Control>(registry().control(command)?),
        Request::Export { test, format, options } => {
            to::<request::Export>(saving::export(&app, test, format, options).await?)
        }
        Request::Preview => to::<request::Preview>(saving::preview(&app).await?),
        Request::Save { format } => {
            let export = saving::export(&app, None, format, None).await?;
            drop(app);
            to::<request::Save>(saving::save(export).await?)
        }
        Request::Settings { settings } => {
            if let Some(changes) = settings {
                person::change_settings(&mut app, &changes).await?;
            }
            to::<request::Settings>(reply::CurrentSettings { settings: app.settings.clone() })
        }
        Request::Load { test, file } => to::<request::Load>(library::load(&mut app, test, &file).await?),
        Request::LoadBlob { url, file } => to::<request::LoadBlob>(library::load_blob(&mut app, &url, &file).await?),
        Request::Info => to::<request::Info>(view::info(&app).await),
        Request::Steps { offset, limit } => to::<request::Steps>(view::rows(&app, offset, limit).await),
        Request::Step { at } => to::<request::Step>(reply::OneStep { step: app.test()?.step_at(&at)?.clone() }),
        Request::Screenshot => {
            let screenshot = app.run.as_ref().and_then(|run| run.screenshot.clone());
            to::<request::Screenshot>(reply::Picture { screenshot })
        }
        Request::Edit { edit: change, within } => to::<request::Edit>(edit(&mut app, change, within).await?),
        Request::Extract { at, name, secret, unique } => {
            let how = match (secret, unique) {
                (true, _) => Extraction::Secret,
                (_, true) => Extraction::Unique,
                _ => Extraction::Variable,
            };
            to::<request::Extract>(editor::extract(&mut app, &at, &name, how).await?)
        }
        Request::Enclose { selection, enclosure } => {
            let edit = Edit::enclose(app.test()?, &selection, enclosure)?;
            to::<request::Enclose>(editor::edit_reviewed(&mut app, edit).await?)
        }
        Request::MakeFlow { selection, title } => {
            to::<request::MakeFlow>(reply::Copied { id: sharing::make(&mut app, &selection, &title).await? })
        }
        Request::ShareOpening { ids, steps, title } => to::<request::ShareOpening>(reply::Copied {
            id: sharing::share_opening(&mut app, &ids, steps, &title).await?,
        }),
        Request::Inline { at } => to::<request::Inline>(sharing::inline(&mut app, &at).await?),
        Request::Flow { name } => to::<request::Flow>(sharing::describe(&app, &name).await?),
        Request::Flows => to::<request::Flows>(flows::list().await?),
        Request::SaveTest { id } => {
            let test = library::read(&app, id.as_deref()).await?;
            drop(app);
            to::<request::SaveTest>(saving::save_test(&test).await?)
        }
        Request::Callers { id } => {
            let tests = flows::callers(&app, &[id]).await?;
            to::<request::Callers>(reply::Listing { total: tests.len(), tests })
        }
        Request::AnswerOffer { value, accept } => {
            to::<request::AnswerOffer>(values::answer_offer(&mut app, value, accept).await?)
        }
        Request::Repoint { at, candidate } => {
            let before = app.test()?.clone();
            editor::repoint(&mut app, &at, candidate).await?;
            to::<request::Repoint>(repairs::note(&mut app, &before).await)
        }
        Request::Repair { ids } => to::<request::Repair>(repairs::apply(&mut app, &ids).await?),
        Request::UndoRepair => to::<request::UndoRepair>(repairs::undo(&mut app).await?),
        Request::CopySteps { places } => to::<request::CopySteps>(clipboard::copy(&mut app, &places).await?),
        Request::PasteSteps { at } => to::<request::PasteSteps>(clipboard::paste(&mut app, &at).await?),
        Request::DismissRun => {
            app.require_idle()?;
            app.run.iter_mut().for_each(Run::keep_only_offers);
            to::<request::DismissRun>(app.remember().await)
        }
        Request::Examine { element } => {
            let known = values::PageValues::of(&app).known;
            to::<request::Examine>(reply::Pointed {
                picked: Some(picking::examine(app, element.as_deref()).await?),
                known,
            })
        }
        Request::Overview => to::<request::Overview>(overview::list(&app).await?),
        Request::Runs { id } => to::<request::Runs>(overview::runs(&id).await?),
        Request::Trace { id, at } => to::<request::Trace>(overview::trace(&id, at).await?),
        Request::Tag { ids, add, remove } => to::<request::Tag>(library::tag(&mut app, &ids, &add, &remove).await?),
        Request::LinkFolder { key } => to::<request::LinkFolder>(folder::link(app, key).await?),
        Request::UnlinkFolder => to::<request::UnlinkFolder>(folder::unlink(app).await?),
        Request::SyncFolder => to::<request::SyncFolder>(()),
        Request::ChooseEnvironment { name } => {
            to::<request::ChooseEnvironment>(folder::choose_environment(&mut app, name).await?)
        }
        Request::AddToFolder { ids } => to::<request::AddToFolder>(folder::add(&mut app, &ids).await?),
        Request::ResolveConflict { path, file_hash, keep } => {
            to::<request::ResolveConflict>(folder::resolve(app, &path, file_hash, keep).await?)
        }
        Request::AcceptHeal { at } => to::<request::AcceptHeal>(heals::accept(&mut app, at).await?),
        Request::Undo { edit } => to::<request::Undo>(editor::undo(&mut app, edit).await?),
        Request::Redo => to::<request::Redo>(editor::redo(&mut app).await?),
        Request::Pick { tab_id } => {
            let known = values::PageValues::of(&app).known;
            to::<request::Pick>(reply::Pointed { picked: picking::pick(app, tab_id).await?, known })
        }
        Request::CancelPick => {
            drop(app);
            to::<request::CancelPick>(picking::cancel().await)
        }
        Request::Highlight { tab_id, element } => {
            to::<request::Highlight>(picking::highlight(app, tab_id, &element).await?)
        }
        Request::Library { query, limit } => to::<request::Library>(library::list(&query, limit).await?),
        Request::Read { id } => to::<request::Read>(reply::OneTest { test: library::read(&app, id.as_deref()).await? }),
        Request::Open { id } => to::<request::Open>(library::open(&mut app, &id).await?),
        Request::Label { id, title, tags } => to::<request::Label>(library::label(&mut app, &id, title, tags).await?),
        Request::Duplicate { id } => {
            to::<request::Duplicate>(reply::Copied { id: library::duplicate(&mut app, &id).await? })
        }
        Request::Delete { id } => to::<request::Delete>(delete(&mut app, &[id]).await?),
        Request::DeleteAll { ids } => to::<request::DeleteAll>(delete(&mut app, &ids).await?),
        Request::Undelete { id } => to::<request::Undelete>(library::undelete(&mut app, &[id]).await?),
        Request::UndeleteAll { ids } => to::<request::UndeleteAll>(library::undelete(&mut app, &ids).await?),
        Request::Backup { after } => to::<request::Backup>(library::backup(&app, after.as_deref()).await?),
        Request::Restore { text } => to::<request::Restore>(library::restore(&mut app, &text).await?),
        Request::Scan { tab_id, locators } => to::<request::Scan>(scanning::scan(app, tab_id, locators).await?),
        Request::PageObject { scan, tab_id, format, save } => {
            to::<request::PageObject>(scanning::page_object(app, scan, tab_id, format, save).await?)
        }
        Request::Classify { tab_id } => {
            let (_, classification) = classifier::propose(app, tab_id).await?;
            to::<request::Classify>(reply::Classified { classification })
        }
        Request::Adopt { classification } => {
            to::<request::Adopt>(classifier::adopt(&mut app, classification.map(|boxed| *boxed)).await?)
        }
        Request::Suite(selection) => to::<request::Suite>(suites::list(&app, &selection).await?),
        Request::RunSuite { selection, options } => {
            to::<request::RunSuite>(reply::SuiteReplayed { run: suites::run(app, &selection, &options).await? })
        }
        Request::ExportSuite { selection, format, options, save } => {
            let export = suites::export(&app, &selection, format, options).await?;
            drop(app);
            to::<request::ExportSuite>(saving::deliver(export, save).await?)
        }
        Request::Resources { name, text } => to::<request::Resources>(reply::ResourceList {
            resources: keywords::resources(&mut app, name, text).await?,
        }),
        Request::Pomer { keyword, resource, arguments, at } => {
            let at = keywords::insert(&mut app, resource.as_deref(), &keyword, arguments, at).await?;
            to::<request::Pomer>(reply::Inserted { at })
        }
        Request::PomerSelect { tab_id, at, argument } => {
            to::<request::PomerSelect>(reply::Selected { element: keywords::select(app, tab_id, at, argument).await? })
        }
        Request::Decide(answer) => to::<request::Decide>(person::decide(&mut app, answer).await?),
        Request::Card(query) => to::<request::Card>(person::card(app, query).await?),
        Request::PointOut { id, session, at } => {
            to::<request::PointOut>(person::point_out(app, &id, session.as_deref(), at).await?)
        }
        Request::Share { tab_id, shared } => to::<request::Share>(person::share(&mut app, tab_id, shared).await?),
        Request::Revoke { origin } => to::<request::Revoke>(person::revoke(&mut app, &origin).await),
        Request::Sharing => to::<request::Sharing>(person::sharing(&app).await),
        Request::UndoAgent(request) => to::<request::UndoAgent>(person::undo(app, request).await?),
        Request::AbortTest => to::<request::AbortTest>(person::abort_test(app).await?),
        Request::TestConnection => {
            let settings = app.settings.mqtt.clone();
            drop(app);
            to::<request::TestConnection>(broker::try_out(&settings).await?)
        }
        Request::Audit { query, limit } => to::<request::Audit>(app.agents.records.log.read(&query, limit).await?),
        Request::VerifyAudit => to::<request::VerifyAudit>(app.agents.records.log.verify().await?),
        Request::ArchiveAudit { through } => {
            let App { agents, .. } = &mut *app;
            audit::archive(&mut agents.records, &agents.scheduler.state, through).await?;
            to::<request::ArchiveAudit>(app.show())
        }
        Request::Diagnostics => to::<request::Diagnostics>(reply::BugReport { text: view::diagnostics(&app).await }),
        Request::Transcript => {
            to::<request::Transcript>(app.agents.live.transcript.as_it_stands(&app.agents.scheduler))
        }
        Request::Tell { session, content } => {
            app.agents.live.tell(&session, &content)?;
            to::<request::Tell>(agent::commit_and_dispatch(&mut app).await)
        }
        Request::Interrupt { session } => to::<request::Interrupt>(person::interrupt(&mut app, &session).await?),
        Request::Dismiss => {
            app.notice = None;
            to::<request::Dismiss>(app.remember().await)
        }
    })
}
