//! Carries out the commands that show an agent a page: its outline, picture, console, requests, markup and style.

use super::activity;
use super::reading::{self, LARGEST_OUTLINE, READ_MS, ReadScope};
use crate::driver::{browser, driver, registry};
use reenact_agent::command::{Aspect, Command, Excerpt};
use reenact_agent::gate::Permit;
use reenact_agent::privacy::Redact;
use reenact_agent::scheduler::JobId;
use reenact_chrome::global::{now, within};
use reenact_model::id::TabId;
use reenact_model::{Code, Error, text};
use reenact_player::driver::{Area, Shot};
use reenact_player::plan::Plan;
use reenact_player::{Player, PlayerOptions, Runner};
use reenact_protocol::outline::{self, Subject};
use reenact_protocol::request;
use serde_json::{Value, json};
use std::rc::Rc;

/// The wanted lines as the field `name`, with `page` and `pages` if a page is asked for.
pub fn excerpt(name: &str, lines: Vec<String>, Excerpt { search, page }: &Excerpt) -> Result<Value, Error> {
    let lines = match search {
        Some(sought) => outline::search(lines, sought),
        None => lines,
    };
    let Some(page) = page else { return Ok(json!({ name: outline::join(&lines, LARGEST_OUTLINE) })) };
    let pages = outline::pages(&lines);
    let missing = || {
        Error::new(
            Code::InvalidRequest,
            format!("There is no page {page}. It has {}.", text::count(pages.len(), "page")),
        )
    };
    Ok(
        json!({ name: page.checked_sub(1).and_then(|at| pages.get(at)).ok_or_else(missing)?, "page": page, "pages": pages.len() }),
    )
}

async fn snapshot(
    scope: &ReadScope,
    tab: TabId,
    inside: Option<&str>,
    changes_only: bool,
) -> Result<Vec<String>, Error> {
    let lines = scope.outline(tab, inside).await?;
    let before = if inside.is_none() { reading::remember(tab, &lines).await } else { None };
    Ok(before.filter(|_| changes_only).map_or_else(|| scope.write(&lines), |before| scope.changes(&before, &lines)))
}

async fn markup(scope: &ReadScope, tab: TabId, inside: Option<&str>) -> Result<Vec<String>, Error> {
    let _tab_lock = registry().tab_lock(tab).lock_owned().await;
    let frame = scope.hold_named(tab, inside).await?;
    driver()
        .call_or_inject(
            frame,
            request::Markup { held: inside.is_some(), hides_values: scope.redact != Redact::Secrets },
        )
        .await
}

async fn inspect(
    scope: &ReadScope,
    tab: TabId,
    what: Aspect,
    inside: Option<&str>,
    properties: &[String],
) -> Result<Vec<String>, Error> {
    // Markup needs it too, to know the cookies that it masks.
    if let Err(refusal) = activity::watch(tab, matches!(what, Aspect::Console | Aspect::Network)).await
        && what != Aspect::Style
    {
        return Err(refusal);
    }
    Ok(match what {
        Aspect::Console => activity::read(scope, tab, |activity, reader| activity.console(reader)).await,
        Aspect::Network => activity::read(scope, tab, |activity, reader| activity.network(reader, now())).await,
        Aspect::Html => {
            let lines = within(READ_MS, markup(scope, tab, inside)).await.ok_or_else(reading::silent)??;
            let secrets = activity::secrets(scope, tab).await;
            lines.iter().map(|line| secrets.redact_shortened(line)).collect()
        }
        Aspect::Style => {
            let subject = inside.map_or(Subject::LayoutFaults, |_| Subject::Style(properties.to_vec()));
            scope.write(&scope.read(tab, inside, subject).await?)
        }
    })
}

async fn screenshot(
    scope: &ReadScope,
    job_id: JobId,
    tab: TabId,
    inside: Option<&str>,
    mut shot: Shot,
) -> Result<String, Error> {
    let options = PlayerOptions { ranking: scope.ranking.clone(), timeout_ms: 2000, ..PlayerOptions::default() };
    let player = Player::start(browser(), Runner::Agent(job_id), Plan::default(), options, (0, tab)).await?;
    if inside.is_some() {
        let element = scope.describe_held(scope.hold_named(tab, inside).await?, false).await?;
        shot.area = player.area_of(&element).await?;
    }
    player.screenshot_within(Some(scope), shot).await
}

pub async fn read(job_id: JobId, permit: &Rc<Permit>, command: &Command) -> Result<Value, Error> {
    let tab = permit.tab().ok_or_else(|| Error::new(Code::NoSuchTab, "No tab was named."))?;
    let (scope, inside) = (ReadScope::now(permit).await, command.element());
    let fields = match (command, registry().dialog_in(tab)) {
        (Command::Snapshot { .. }, Some(dialog)) => {
            json!({ "dialog": scope.dialog(&dialog, scope.sees(tab, &dialog.address)) })
        }
        (_, Some(_)) => {
            return Err(Error::new(Code::UnexpectedDialog, "A dialog is open. Answer it with a dialog step."));
        }
        (Command::Snapshot { changes_only, excerpt: wanted, .. }, None) => {
            excerpt("outline", snapshot(&scope, tab, inside, *changes_only).await?, wanted)?
        }
        (Command::Inspect { what, properties, excerpt: wanted, .. }, None) => {
            excerpt("text", inspect(&scope, tab, *what, inside, properties).await?, wanted)?
        }
        (Command::CaptureScreenshot { format, quality, full_page, .. }, None) => {
            let shot =
                Shot { format: *format, quality: *quality, area: if *full_page { Area::Page } else { Area::Viewport } };
            json!({ "dataUrl": screenshot(&scope, job_id, tab, inside, shot).await?, "format": format, "timestamp": now().whole_ms() })
        }
        (_, None) => json!({ "metadata": scope.metadata(tab).await? }),
    };
    // The tab may have moved on meanwhile, or the person taken it back.
    let mut result = ReadScope::now(permit).await.whereabouts(tab).await?;
    super::extend(&mut result, fields);
    Ok(result)
}
