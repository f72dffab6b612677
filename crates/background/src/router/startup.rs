//! The worker's start.

use crate::agent::{self, publish};
use crate::broker;
use crate::recording::effects;
use crate::state::lock_state;
use crate::storage::log::OrLog;
use reenact_api::settings::{DISPOSABLE_MARK, TEST_RUNNER_MARK};
use reenact_chrome::global::{is_headless, now};
use reenact_chrome::runtime::own_file;
use reenact_model::Error;

/// Loads the state ahead of the first event, and takes up what the last worker left.
pub fn wake(fault: Option<Error>) {
    let first = lock_state();
    wasm_bindgen_futures::spawn_local(async move {
        let mut app = first.await;
        if app.is_new_browser {
            // First, since the tab ids of the last browser must never be taken for this one's.
            agent::commit_and_dispatch(&mut app).await;
            app.note_browser_known().await;
        }
        // Also if nothing is recorded: Chrome wakes the worker for a dead worker's listeners until they are removed.
        effects::start(now());
        if app.recorder.is_none() {
            effects::stop();
        }
        if let Some(preset) = app.preset.take() {
            app.notice = agent::person::change_settings(&mut app, &preset).await.err().or(app.notice.take());
        }
        // At every start of the worker, since it is in no stored setting.
        let policy = &mut app.settings.execution_policy;
        if policy.unattended {
            let (runner, disposable) = futures::join!(own_file(TEST_RUNNER_MARK), own_file(DISPOSABLE_MARK));
            policy.is_test_runner = runner.is_some();
            policy.is_disposable = disposable.is_some();
        }
        if let Some(error) = &fault {
            log::error!("{error}");
            app.notice = fault;
            app.remember().await;
        }
        broker::configure(&app.settings.mqtt);
        agent::commit_and_dispatch(&mut app).await;
        publish::after_pause();
        app.show();
        let stranded = app
            .recorder
            .iter()
            .flat_map(|recorder| recorder.open_tabs().filter(|tab| !recorder.is_paused() && !recorder.observes(*tab)));
        stranded.for_each(|tab| wasm_bindgen_futures::spawn_local(agent::tabs::drive(tab, false)));
    });
}

/// Opens the welcome page, unless the command launched this browser or no one can see it.
pub fn welcome() {
    wasm_bindgen_futures::spawn_local(async {
        if !is_headless() && own_file("/preset.json").await.is_none() {
            reenact_chrome::tabs::create("/welcome.html").await.or_log();
        }
    });
}
