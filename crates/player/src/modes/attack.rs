//! The second half of a security test: sends each form the probes, then opens the pages without the session.

use super::security::{Survey, ask_home, report_page_errors, texts};
use super::session;
use crate::Player;
use crate::routes::Route;
use reenact_model::finding::Defect;
use reenact_model::security::{self, Form, Played, Probe, SecurityConfig, Sighting};
use reenact_model::text::count;
use reenact_model::{Action, Code, Error, Step, address, sentence, variable};
use reenact_protocol::request;
use std::collections::BTreeSet;

/// How long a step waits when it is played again. A page that has refused a value may never show its element.
const PROBE_TIMEOUT_MS: u32 = 2500;
/// How many steps before a form's first field may be what opens the form.
const MOST_OPENING_STEPS: usize = 3;
/// How many values are tried on a form that has not come up for any.
const MOST_VAIN_TRIES: usize = 6;
/// How many of the pages after a form are searched for what it stored.
const MOST_LATER_PAGES: usize = 5;

struct Attack<'a> {
    player: &'a Player,
    /// The recorded origin.
    home: String,
    /// The address that each step started at.
    addresses: Vec<String>,
    pages: Vec<Sighting>,
    /// How many probes have gone to the app.
    sent: usize,
}

pub async fn run(player: &Player, survey: Survey, config: &SecurityConfig) -> Result<(), Error> {
    let home = survey.home(player).ok_or_else(|| Error::new(Code::InvalidTest, "The test has no base URL."))?;
    let Survey { starts, pages } = survey;
    let steps: Vec<&Step> = player.plan.steps.iter().map(|(_, step)| step).collect();
    let page_at = |at: usize| starts.get(at).map(|start| (start.tab, start.loads));
    let on_new_page = |at: usize| at == 0 || page_at(at) != page_at(at - 1);
    let played: Vec<_> =
        steps.iter().enumerate().map(|(at, step)| Played { step, on_new_page: on_new_page(at) }).collect();
    let forms = security::forms(&played, |name| player.plan.secrets.get(name).is_some());
    let login = forms.iter().find(|form| form.logs_in).map(|form| *form.steps.end());
    let logout = login.and_then(|login| (login..steps.len()).find(|at| security::logs_out(steps[*at])));
    let logged_in =
        |after: usize| login.is_some_and(|login| login <= after) && logout.is_none_or(|logout| after < logout);
    // What follows the logout is neither behind the login nor known from before it.
    let seen = pages.into_iter().filter(|(position, _)| logout.is_none_or(|logout| *position < logout));
    let pages = seen.map(|(position, page)| Sighting { logged_in: logged_in(position), ..page }).collect();
    let addresses = starts.into_iter().map(|start| start.address).collect();
    let mut attack = Attack { player, home, addresses, pages, sent: 0 };

    let first_tab = player.tabs.borrow().first_key_value().map(|(number, tab)| (*number, *tab));
    if let Some((number, tab)) = first_tab {
        player.enter_tab(number, tab).await?;
    }
    player.check_origin(&attack.home).await?;
    let last_page = player.current_address().await;
    let has_fields = |form: &&Form| !form.fields.is_empty();
    let with_session = |form: &&Form| login.is_none() || form.steps.start().checked_sub(1).is_some_and(logged_in);
    let (inside, outside): (Vec<&Form>, Vec<&Form>) = forms.iter().filter(has_fields).partition(with_session);
    if let Some(login) = login.filter(|_| logout.is_some() && !inside.is_empty()) {
        attack.play(0, 0..=login, None).await?;
    }
    player.timeout_ms.set(player.timeout_ms.get().min(PROBE_TIMEOUT_MS));
    for form in inside {
        attack.probe_form(form, login.map_or(0, |login| login + 1), false).await?;
    }
    let protected = security::protected(&attack.pages, config);
    if !protected.is_empty() || !outside.is_empty() {
        let session = session::swap(player, &attack.home, &attack.addresses, Default::default()).await?;
        let outcome = attack.without_session(&protected, &outside).await;
        session::swap(player, &attack.home, &attack.addresses, session).await?;
        outcome?;
    }
    let opened = match protected.len() {
        0 => "No page is known to need a session. If one does, list it in security_config.protected.".into(),
        pages => format!("Opened {} without the session.", count(pages, "page")),
    };
    player.note(&format!("Sent {}. {opened}", count(attack.sent, "malformed value")));
    attack.open(&last_page).await.or_else(|error| if error.code == Code::Stopped { Err(error) } else { Ok(()) })
}

impl Attack<'_> {
    async fn open(&self, address: &str) -> Result<(), Error> {
        if address::origin(address).as_ref() != Some(&self.home) {
            return Err(Error::new(Code::Forbidden, "It is not on the recorded origin."));
        }
        self.player.step.heal.take();
        let opened = self.player.extra_step(&Step::navigate(variable::escape(address))).await;
        self.dismiss_dialog().await;
        opened
    }

    async fn dismiss_dialog(&self) {
        if self.player.with_tab(|tab| tab.dialog.take()).is_some()
            && let Err(error) = self.player.driver.answer_dialog(self.player.tab(), false, "").await
        {
            log::debug!("could not dismiss a dialog: {error}");
        }
    }

    /// Opens the page that the step at `from` was on, and plays these steps, with a probe for one field if given.
    async fn play(
        &self,
        from: usize,
        places: std::ops::RangeInclusive<usize>,
        probe: Option<(usize, &Probe)>,
    ) -> Result<(), Error> {
        let (player, plan) = (self.player, &self.player.plan.steps);
        if plan.get(from).is_some_and(|(_, step)| step.action != Action::Navigate) {
            self.open(self.addresses.get(from).map_or("", String::as_str)).await?;
        }
        // The answer to a dialog belongs to the step that opens it.
        let answers =
            plan.iter().skip(places.end() + 1).take_while(|(_, step)| matches!(step.action, Action::Dialog { .. }));
        for (position, (_, step)) in plan.iter().enumerate().take(places.end() + 1 + answers.count()).skip(from) {
            let is_checked = matches!(step.action, Action::Assert(_) | Action::Tab { .. });
            let is_sent = probe.is_some_and(|(field, _)| position > field);
            let has_dialog = player.registry.dialog_in(player.tab()).is_some();
            match probe {
                _ if is_checked || (matches!(step.action, Action::Dialog { .. }) && !has_dialog) => {}
                Some((field, probe)) if field == position => {
                    player.add_route(Route::SameOriginOnly(self.home.clone())).await?;
                    player.step.probe_origin.replace(Some(self.home.clone()));
                    let typed = player.extra_step(&security::typing(step, probe)).await;
                    player.step.probe_origin.take();
                    typed?;
                }
                _ if is_sent => player.extra_step(&Step { leads_to: None, opens_tab: None, ..step.clone() }).await?,
                _ => player.extra_step(step).await?,
            }
        }
        Ok(())
    }

    /// Sends one value, and looks at what came of it, whether or not all steps could be played.
    async fn send(&self, from: usize, form: &Form, field: usize, probe: &Probe, mark: &str) -> Result<(), Error> {
        let player = self.player;
        let outcome = self.play(from, form.steps.clone(), Some((field, probe))).await;
        self.dismiss_dialog().await;
        let named =
            player.plan.steps.get(field).and_then(|(at, step)| Some((*at, sentence::element(&step.element()?))));
        let (at, name) = named.unwrap_or_default();
        player.findings.current_step.set(at);
        let (subject, occasion) = (format!("{field}"), format!("With {} in {name}, ", probe.name));
        let mut later = BTreeSet::new();
        let later_pages = self.pages.iter().filter(|page| page.step >= at && later.insert(&page.address));
        let mut later_pages = later_pages.take(if probe.is_markup && outcome.is_ok() { MOST_LATER_PAGES } else { 0 });
        // The last round of all is for the time that it gives the page to throw.
        loop {
            if ask_home(player, &self.home, request::Marked(mark.to_owned())).await.contains(&true) {
                let page = address::relative(&player.current_address().await, Some(&self.home));
                let message =
                    format!("{occasion}the page {} takes the text for markup.", address::without_query(&page));
                player.report_defect(Defect::RenderedMarkup, &subject, &message);
                break;
            }
            match later_pages.next() {
                Some(page) if self.open(&page.address).await.is_ok() => {}
                _ => break,
            }
        }
        let fence = Route::SameOriginOnly(self.home.clone());
        let kept_home = player.with_tab(|tab| tab.routes.hits(&fence)).is_some_and(|hits| hits > 0);
        player.remove_route(player.tab(), &fence).await;
        // A request that was kept back makes a page throw through no fault of the value.
        report_page_errors(player, Some(&self.home), &subject, &occasion, !kept_home);
        if kept_home && outcome.is_ok() {
            return Err(Error::new(Code::Forbidden, "The page sends to another origin, and that was kept back."));
        }
        outcome
    }

    /// Steps before `floor` log in. With `logged_out`, a value that logs in must not leave the next one a session.
    async fn probe_form(&mut self, form: &Form, floor: usize, logged_out: bool) -> Result<(), Error> {
        let (player, first) = (self.player, *form.steps.start());
        // As few earlier steps as will bring the form up, since each is done again for every value.
        let mut starts: Vec<usize> = (first.saturating_sub(MOST_OPENING_STEPS).max(floor.min(first))..=first)
            .rev()
            .chain([floor.min(first), 0])
            .collect();
        starts.dedup();
        let (mut start, mut proven) = (0, false);
        for field in &form.fields {
            let (mark, mut refused) = (player.driver.uuid(), Vec::new());
            let probes = security::probes(&mark);
            for probe in &probes {
                let outcome = loop {
                    if logged_out {
                        session::swap(player, &self.home, &self.addresses, Default::default()).await?;
                    }
                    match self.send(starts[start], form, *field, probe, &mark).await {
                        Err(error) if error.code == Code::Stopped => return Err(error),
                        Err(error) if error.code != Code::Forbidden && !proven && start + 1 < starts.len() => {
                            start += 1
                        }
                        outcome => break outcome,
                    }
                };
                proven |= outcome.is_ok();
                // The app may have refused the value before the form was sent, and may take the next.
                start = if proven { start } else { 0 };
                self.sent += usize::from(outcome.is_ok());
                refused.extend(outcome.err());
                if !proven
                    && refused.len() >= MOST_VAIN_TRIES
                    && refused.iter().all(|error| error.code != Code::Forbidden)
                {
                    refused.extend(std::iter::repeat_n(refused[0].clone(), probes.len() - refused.len()));
                    break;
                }
            }
            let (Some(last), Some((at, step))) = (refused.last(), player.plan.steps.get(*field)) else { continue };
            let name = step.element().map(|element| sentence::element(&element)).unwrap_or_default();
            let words = format!("{} of {} values for {name} were not sent. {last}", refused.len(), probes.len());
            player.findings.current_step.set(*at);
            if refused.len() == probes.len() && !proven && last.code != Code::Forbidden {
                player.report_defect(Defect::NotProbed, &format!("{first}"), &words);
            } else {
                player.note(&words);
            }
        }
        Ok(())
    }

    async fn without_session(&mut self, protected: &[Sighting], forms: &[&Form]) -> Result<(), Error> {
        let player = self.player;
        for page in protected {
            let path = address::relative(&page.address, Some(&self.home));
            let path = address::without_query(&path);
            player.findings.current_step.set(page.step);
            match self.open(&page.address).await {
                Err(error) if error.code == Code::Stopped => return Err(error),
                // Such as an empty 401.
                Err(_) => {}
                Ok(()) if page.is_shown_by(&texts(player, &self.home).await) => {
                    let advice = "If it is meant to, list it in security_config.public.";
                    player.report_defect(
                        Defect::OpenWithoutSession,
                        path,
                        &format!("{path} opens without the session. {advice}"),
                    );
                }
                Ok(()) => {}
            }
            report_page_errors(player, Some(&self.home), path, "Without the session, ", true);
        }
        for form in forms {
            self.probe_form(form, 0, true).await?;
        }
        Ok(())
    }
}
