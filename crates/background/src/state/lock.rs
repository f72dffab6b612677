//! The lock on the state: a queue in which events take turns, in the order they came.

use super::App;
use futures::channel::oneshot;
use reenact_chrome::global::sleep;
use reenact_model::Error;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// One event's hold on the state. Dropping it hands the state to the next in line.
pub struct StateGuard {
    app: Box<App>,
    next: Option<oneshot::Sender<Box<App>>>,
}

thread_local!(static LAST_IN_LINE: RefCell<Option<oneshot::Receiver<Box<App>>>> = const { RefCell::new(None) });

/// Joins the queue now, so that events are handled in the order they came. If the future is dropped, so is its place in the queue.
pub fn lock_state() -> impl Future<Output = StateGuard> {
    let ((next, after), (give, given)) = (oneshot::channel(), oneshot::channel());
    let before = LAST_IN_LINE.replace(Some(after));
    wasm_bindgen_futures::spawn_local(async move {
        let handed = match before {
            Some(before) => before.await.ok(),
            None => None,
        };
        let app = match handed {
            Some(app) => app,
            None => Box::new(load_when_readable().await),
        };
        _ = give.send(StateGuard { app, next: Some(next) });
    });
    async move {
        match given.await {
            Ok(guard) => guard,
            // The task above always gives.
            Err(oneshot::Canceled) => std::future::pending().await,
        }
    }
}

/// How often the state is read in vain before those who wait for it are told, and the longest pause between two tries.
const QUIET_TRIES: u32 = 3;
const LONGEST_PAUSE_MS: u32 = 2000;

thread_local! {
    /// Those who want to hear that storage cannot be read. `None` once it has been.
    static AWAITING_LOAD: RefCell<Option<Vec<oneshot::Sender<Error>>>> = const { RefCell::new(Some(Vec::new())) };
}

/// No event is handled on a part of the state, since the next write would overwrite the rest.
async fn load_when_readable() -> App {
    let mut tries = 0;
    loop {
        match App::load().await {
            Ok(app) => {
                AWAITING_LOAD.set(None);
                return app;
            }
            Err(error) if tries >= QUIET_TRIES => {
                for waiter in AWAITING_LOAD.replace(Some(Vec::new())).into_iter().flatten() {
                    _ = waiter.send(error.clone());
                }
            }
            Err(error) => log::warn!("{error}"),
        }
        tries += 1;
        sleep(tries.saturating_mul(100).min(LONGEST_PAUSE_MS)).await;
    }
}

/// As `lock_state`, for a request that a person is waiting on: it fails while storage cannot be read.
pub fn lock_state_unless_unreadable() -> impl Future<Output = Result<StateGuard, Error>> {
    let (waiter, unreadable) = oneshot::channel();
    AWAITING_LOAD.with_borrow_mut(|waiters| waiters.as_mut().map(|waiters| waiters.push(waiter)));
    let locking = lock_state();
    async move {
        match unreadable.await {
            Ok(error) => Err(error),
            Err(oneshot::Canceled) => Ok(locking.await),
        }
    }
}

impl Drop for StateGuard {
    fn drop(&mut self) {
        if let Some(next) = self.next.take() {
            _ = next.send(std::mem::take(&mut self.app));
        }
    }
}

impl Deref for StateGuard {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for StateGuard {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}
