//! The linked project folder: linking it, its environments, its permission, and the files that need the person.

use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::folder::{Conflict, Problem, Side};
use reenact_api::reply::Access;
use reenact_api::request;
use reenact_chrome::ChromeError;
use reenact_chrome::file_system::Folder;
use reenact_widgets::backend::{Backend, backend};
use reenact_widgets::controls::{Button, Menu, filled, icon};
use reenact_widgets::pages::open_workbench;

const MOST_PROBLEMS: usize = 20;

fn attempt(backend: Backend, work: impl Future<Output = Result<(), ChromeError>> + 'static) {
    spawn_local(async move {
        if let Err(failure) = work.await {
            backend.complain(format!("Chrome did not give the folder: {failure}"));
        }
    });
}

#[component]
pub fn LinkFolder() -> impl IntoView {
    let backend = backend();
    let link = move || {
        attempt(backend, async move {
            let (Some(folder), key) = (Folder::pick().await?, reenact_chrome::global::uuid()) else { return Ok(()) };
            folder.store(&key).await.map(|()| backend.send(request::LinkFolder { key }))
        });
    };
    view! { <Button label="Link a project folder" icon=icon::FOLDER disabled=Signal::derive(move || backend.is_busy()) act=link /> }
}

#[component]
fn Environments() -> impl IntoView {
    let backend = backend();
    let state =
        backend.about(|info| info.folder.as_ref().map(|own| (own.environments.clone(), own.environment.clone())));
    let choose = move |event| backend.send(request::ChooseEnvironment { name: filled(event_target_value(&event)) });
    move || {
        let (mut names, chosen) = state.get()?;
        // One that the project file no longer has stays on show, until another is chosen.
        names.extend(chosen.clone().filter(|chosen| !names.contains(chosen)));
        let option = |name: String| {
            view! { <option value=name.clone() selected=chosen.as_ref() == Some(&name)>{name.clone()}</option> }
        };
        (!names.is_empty()).then(|| {
            view! {
                <select aria-label="Environment" disabled=move || backend.is_busy() on:change=choose>
                    <option value="">"No environment"</option>
                    {names.into_iter().map(option).collect_view()}
                </select>
            }
        })
    }
}

/// The way to link a folder, or what can be done with the one that is linked.
#[component]
pub fn FolderControls() -> impl IntoView {
    let backend = backend();
    let name = backend.about(|info| info.folder.as_ref().map(|folder| folder.name.clone()));
    let unlink = move || {
        backend.request(request::UnlinkFolder, move |_| {
            backend.say("The folder is unlinked. Its files are untouched.", None)
        });
    };
    move || match name.get() {
        None => LinkFolder().into_any(),
        Some(name) => view! {
            <Menu label=name icon=icon::FOLDER><Button label="Unlink the folder" act=unlink /></Menu>
            <Environments />
        }
        .into_any(),
    }
}

fn conflict(path: String, Conflict { file_hash, only_in_browser, only_in_file }: Conflict) -> AnyView {
    let backend = backend();
    let is_deleted = file_hash.is_none();
    let keep = |keep| {
        let request = request::ResolveConflict { path: path.clone(), file_hash: file_hash.clone(), keep };
        move || {
            backend.request(request.clone(), move |_| backend.say("Resolved. The other version is in the bin.", None))
        }
    };
    let (keep_own, keep_file) = (keep(Side::Browser), keep(Side::File));
    let side = |title: &'static str, lines: Vec<String>| {
        let items: Vec<_> = lines.into_iter().map(|line| view! { <li>{line}</li> }).collect();
        (!items.is_empty()).then(|| view! { <div><h2>{title}</h2><ul>{items}</ul></div> })
    };
    let what = match (is_deleted, only_in_browser.is_empty() && only_in_file.is_empty()) {
        (true, _) => " was deleted from the folder, and its test has been changed here.",
        (_, true) => " and its test here differ in the order of their steps, or in details such as effects.",
        _ => " and its test here have both changed.",
    };
    view! {
        <section class="message conflict guarded" role="alert" aria-label=format!("Conflict in {path}")>
            <p><strong>{path.clone()}</strong>{what}" Nothing is overwritten until you choose."</p>
            <div class="sides">{side("Only in this browser", only_in_browser)}{side("Only in the file", only_in_file)}</div>
            <div class="buttons">
                <Button label="Keep mine" act=keep_own />
                <Button label=if is_deleted { "Delete it here too" } else { "Take the file's" } act=keep_file />
            </div>
        </section>
    }
    .into_any()
}

fn notice(text: String) -> AnyView {
    view! { <div class="message error" role="alert"><p>{text}</p></div> }.into_any()
}

/// All that is wrong with the folder. Chrome asks for a permission only in a tab, so this is for the workbench.
#[component]
pub fn FolderProblems() -> impl IntoView {
    let backend = backend();
    let access =
        backend.about(|info| info.folder.as_ref().map(|own| (own.access.clone(), own.key.clone(), own.name.clone())));
    let project_error = backend.about(|info| info.folder.as_ref()?.project_error.clone());
    let problems = backend.about(|info| info.folder.as_ref().map(|own| own.problems.clone()).unwrap_or_default());
    let allow = move |key: String| {
        attempt(backend, async move {
            if let Some(folder) = Folder::stored(&key).await? {
                folder.request_permission().await?;
            }
            backend.send(request::SyncFolder);
            Ok(())
        });
    };
    let access_notice = move || {
        match access.get()? {
        (Access::Granted, ..) => None,
        (Access::Failed(reason), _, name) => Some(notice(format!("The folder {name} cannot be read. {reason}"))),
        (Access::Lost, key, name) => Some(
            view! {
                <div class="message conflict" role="alert">
                    <p>"Chrome needs your permission again for "<strong>{name}</strong>
                        ". Until then, your changes are kept in the browser, and those on disk do not show."</p>
                    <div class="buttons"><Button label="Allow access" class="primary" act=move || allow(key.clone()) /></div>
                </div>
            }
            .into_any(),
        ),
    }
    };
    let problem = |(path, _, problem): (String, String, Problem)| match problem {
        Problem::Unreadable(reason) => notice(format!("{path} cannot be read, and is left as it is. {reason}")),
        Problem::Unwritable(reason) => {
            notice(format!("{path} could not be written. Its test is safe in the browser. {reason}"))
        }
        Problem::Conflict(found) => conflict(path, found),
    };
    let more = move || problems.with(Vec::len).checked_sub(MOST_PROBLEMS).filter(|more| *more > 0);
    view! {
        {access_notice}
        {move || project_error.get().map(notice)}
        <For each=move || problems.get().into_iter().take(MOST_PROBLEMS) key=|all| serde_json::to_string(all).unwrap_or_default()
            children=problem />
        {move || more().map(|more| notice(format!("And {more} more.")))}
    }
}

/// For the side panel: that the current test and its file are apart.
#[component]
pub fn FileNotice() -> impl IntoView {
    let backend = backend();
    let reason = backend.about(|info| {
        let (folder, current) = info.folder.as_ref().zip(info.current.as_ref())?;
        let own = folder.problems.iter().find(|(_, id, _)| *id == current.details.id).map(|(.., problem)| problem);
        match (&folder.access, own) {
            (Access::Lost, _) => {
                Some("Chrome needs your permission again for the project folder. Changes are not in its files yet.")
            }
            (Access::Failed(_), _) => Some("The project folder cannot be read. Changes are not in its files yet."),
            (_, Some(Problem::Conflict(_))) => {
                Some("This test and its file have both changed. Changes are not in the file yet.")
            }
            (_, Some(Problem::Unreadable(_))) => Some("This test's file cannot be read."),
            (_, Some(Problem::Unwritable(_))) => Some("This test's file could not be written."),
            (Access::Granted, None) => None,
        }
    });
    let show = move |reason: &'static str| {
        view! {
            <div class="message caution" role="alert">
                <p>{reason}</p><Button label="Resolve" class="link" act=move || open_workbench(backend) />
            </div>
        }
    };
    move || reason.get().map(show)
}
