//! Keeps the recorder's events in the order they came, while one of them waits on a page without the state lock.

use crate::state::{StateGuard, lock_state};
use futures::channel::oneshot;
use std::cell::RefCell;

/// While it exists, the recorder's later events wait. Everything else goes on.
pub struct Turn {
    _ends_when_dropped: oneshot::Sender<()>,
}

thread_local!(static LAST_IN_LINE: RefCell<Option<oneshot::Receiver<()>>> = const { RefCell::new(None) });

/// Joins the queue now. Never await it with the state lock held.
pub fn next_turn() -> impl Future<Output = Turn> {
    let (sender, ended) = oneshot::channel();
    let before = LAST_IN_LINE.replace(Some(ended));
    async move {
        if let Some(before) = before {
            _ = before.await;
        }
        Turn { _ends_when_dropped: sender }
    }
}

impl Turn {
    /// Ends the turn, once it has its place in the queue for the state.
    pub fn lock_state(self) -> impl Future<Output = StateGuard> {
        lock_state()
    }
}

/// As `lock_state`, but behind the recorder's earlier events.
pub fn lock_in_order() -> impl Future<Output = StateGuard> {
    let turn = next_turn();
    async move { turn.await.lock_state().await }
}
