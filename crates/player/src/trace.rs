//! Keeps a run's trace: for each step its picture, address, console, requests and stored values.

use crate::driver::PAGE_TIMEOUT_MS;
use crate::hooks::PlayedStep;
use crate::plan::is_block;
use crate::{Player, RunHooks};
use async_trait::async_trait;
use reenact_model::format::ImageFormat;
use reenact_model::run::{Run, Status};
use reenact_model::secret::{Vault, is_secret_name};
use reenact_model::sentence::Span;
use reenact_model::time::Timestamp;
use reenact_model::trace::{Logged, TraceOptions, TraceStep, publishable_address};
use reenact_model::{address, flow};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};

const PICTURE_QUALITY: u8 = 40;
/// Past these, the earliest steps lose their details, and then their place. A result must fit into one message.
const MOST_DETAIL_BYTES: usize = 6 * 1024 * 1024;
const MOST_STEPS: usize = 2000;
/// Of console lines and of requests, in each step. Errors go first.
const MOST_LINES: usize = 100;

struct Entry {
    /// Among all the steps that were played.
    number: usize,
    step: TraceStep,
    /// Each of its requests' start, in their order.
    sent: Vec<Timestamp>,
}

impl Entry {
    fn detail_bytes(&self) -> usize {
        let TraceStep { picture, console, requests, .. } = &self.step;
        let texts = console.iter().map(|line| &line.message).chain(requests.iter().map(|request| &request.url));
        texts.chain(picture).map(String::len).sum()
    }

    fn is_telling(&self) -> bool {
        self.step.differs || self.step.status == Status::Failed
    }
}

pub(crate) struct Tracer {
    options: TraceOptions,
    entries: RefCell<VecDeque<Entry>>,
    /// The number of the last entry.
    latest: Cell<usize>,
    stored: RefCell<BTreeMap<String, String>>,
}

impl Tracer {
    pub fn new(options: TraceOptions) -> Self {
        Self { options, entries: RefCell::default(), latest: Cell::default(), stored: RefCell::default() }
    }

    /// The variables that have been stored since the last step. The first step of format 2 has `$unique`.
    fn newly_stored(&self, player: &Player) -> BTreeMap<String, String> {
        let mut all = player.scope.borrow().made_values();
        let before = self.stored.replace(all.clone());
        all.retain(|name, value| !player.plan.in_format_1.contains(&None) && before.get(name) != Some(value));
        let credentials = all.iter().filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value.clone());
        player.credentials.borrow_mut().learn_credentials(credentials);
        all
    }

    /// Takes in what the run's tabs have logged and requested. A request goes to the step in which it was sent.
    async fn collect(&self, player: &Player, is_end: bool) {
        for tab in player.registry.tabs_of(player.runner) {
            let (lines, exchanges, credentials) = player.registry.with_tab(tab, |state| {
                let Some(traffic) = &mut state.traffic else { return Default::default() };
                (
                    std::mem::take(&mut state.console),
                    traffic.take(self.latest.get(), is_end),
                    std::mem::take(&mut traffic.credentials),
                )
            });
            player.credentials.borrow_mut().learn_credentials(credentials);
            for line in lines {
                if player.may_read(&line.origin).await
                    && let Some(Entry { step, .. }) = self.entries.borrow_mut().back_mut()
                    && step.console.len() < MOST_LINES * if line.level == "error" { 2 } else { 1 }
                {
                    step.console.push(Logged { level: line.level, message: line.message });
                }
            }
            for exchange in exchanges {
                let Some(origin) = address::origin(&exchange.request.url) else { continue };
                if !player.may_read(&origin).await {
                    continue;
                }
                let mut entries = self.entries.borrow_mut();
                let most = MOST_LINES * if exchange.request.has_failed() { 2 } else { 1 };
                let sender = entries.iter_mut().rfind(|entry| Some(entry.number) == exchange.step);
                if let Some(entry) = sender.filter(|entry| entry.sent.len() < most) {
                    let position = entry.sent.partition_point(|sent| *sent <= exchange.began);
                    entry.sent.insert(position, exchange.began);
                    entry.step.requests.insert(position, exchange.request);
                }
            }
        }
    }

    fn keep_within_limits(&self) {
        let mut entries = self.entries.borrow_mut();
        if entries.len() > MOST_STEPS {
            let at = entries.iter().position(|entry| !entry.is_telling());
            entries.remove(at.unwrap_or(0));
        }
        let mut total: usize = entries.iter().map(Entry::detail_bytes).sum();
        for spares_telling in [true, false] {
            for entry in entries.iter_mut().filter(|entry| !(spares_telling && entry.is_telling())) {
                if total <= MOST_DETAIL_BYTES {
                    return;
                }
                total -= entry.detail_bytes();
                entry.step.picture = None;
                entry.step.console.clear();
                total += entry.detail_bytes();
            }
        }
    }
}

/// A page may set a cookie and show it before any request has carried it.
async fn learn_cookies(player: &Player) {
    if player.with_tab(|tab| tab.attached && !tab.closed) {
        match player.driver.within(PAGE_TIMEOUT_MS, player.driver.all_cookies(player.tab())).await {
            Some(Ok(cookies)) => {
                player.credentials.borrow_mut().learn_credentials(cookies.into_iter().map(|cookie| cookie.value))
            }
            _ => log::debug!("a trace could not read the cookies"),
        }
    }
}

/// Masks the secrets in a step.
fn mask(step: &mut TraceStep, secrets: &Vault) {
    let spans = step.spans.0.iter_mut().map(|(Span::Words(text) | Span::Name(text) | Span::Value(text))| text);
    let texts = [&mut step.reason, &mut step.drift, &mut step.heal].into_iter().flatten().chain(spans);
    for text in texts.chain([&mut step.sentence]).chain(&mut step.effect).chain(step.stored.values_mut()) {
        *text = secrets.redact_shortened(text);
    }
    for line in &mut step.console {
        line.message = line.publishable(secrets);
    }
    for url in step.address.iter_mut().chain(step.requests.iter_mut().map(|request| &mut request.url)) {
        *url = publishable_address(&secrets.redact(url));
    }
}

/// The same for what a run says beside its trace.
fn mask_run(run: &mut Run, secrets: &Vault) {
    let results = run.steps.iter_mut().chain(run.inner.iter_mut().map(|inner| &mut inner.result));
    let of_steps = results.flat_map(|result| {
        let heal = result.healed.iter_mut().flat_map(|heal| [&mut heal.before, &mut heal.after]);
        result.error.iter_mut().map(|error| &mut error.message).chain(&mut result.drift).chain(heal)
    });
    let findings = run.findings.iter_mut().map(|finding| &mut finding.message);
    for text in of_steps.chain(findings).chain(&mut run.notes).chain(run.values.values_mut()) {
        *text = secrets.redact_shortened(text);
    }
}

#[async_trait(?Send)]
impl RunHooks for Tracer {
    async fn on_result(&self, player: &Player, PlayedStep { flow, place, step, result }: PlayedStep<'_>) {
        // A block's own steps have told of it, unless it failed by itself.
        let message = result.error.as_ref().map(|error| &error.message);
        let is_told = || self.entries.borrow().iter().rev().any(|entry| entry.step.reason.as_ref() == message);
        if is_block(step) && (message.is_none() || is_told()) {
            return;
        }
        // With its variables as names. A value from outside may be a secret that its name does not give away.
        let mut traced = TraceStep::of(flow::step_name(flow, place), step, result);
        traced.in_teardown = player.is_tearing_down.get();
        traced.stored = self.newly_stored(player);
        let address = player.current_address().await;
        if let Some(origin) = address::origin(&address)
            && player.may_read(&origin).await
        {
            traced.address = Some(address);
        }
        let shows_page = traced.address.is_some() && player.with_tab(|tab| tab.is_readable() && !tab.crashed);
        let is_worth_one = match result.status {
            Status::Failed => self.options.pictures || player.options.screenshot_on_failure,
            Status::Passed => self.options.pictures && step.touches_page(),
            _ => false,
        };
        self.latest.update(|number| number + 1);
        self.entries.borrow_mut().push_back(Entry { number: self.latest.get(), step: traced, sent: Vec::new() });
        self.collect(player, false).await;
        if shows_page && is_worth_one && !player.registry.is_stopped(player.runner) {
            learn_cookies(player).await;
            let picture = player.screenshot(ImageFormat::Jpeg, Some(PICTURE_QUALITY)).await;
            if let Some(entry) = self.entries.borrow_mut().back_mut() {
                entry.step.picture = picture.ok();
            }
            self.collect(player, false).await;
        }
        self.keep_within_limits();
    }

    async fn after_run(&self, player: &Player, run: &mut Run) {
        self.collect(player, true).await;
        let has_changed = run.count(|step| step.drift.is_some() || step.healed.is_some()) > 0;
        let is_wanted = self.options.always || run.status != Status::Passed || has_changed;
        if !is_wanted && run.notes.is_empty() && run.values.is_empty() {
            return;
        }
        learn_cookies(player).await;
        let mut secrets = player.credentials.take();
        secrets.extend(&player.plan.secrets);
        if let Some(authorizer) = &player.options.authorizer {
            secrets.extend(authorizer.screenshot_scope().await.secrets());
        }
        mask_run(run, &secrets);
        if is_wanted {
            run.trace = self.entries.take().into_iter().map(|entry| entry.step).collect();
            run.trace.iter_mut().for_each(|step| mask(step, &secrets));
        }
    }
}
