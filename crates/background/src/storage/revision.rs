//! Tells when the library has been written to, so that those who read all of it need not do so in vain.

use reenact_chrome::global::uuid;
use std::cell::{Cell, RefCell};

thread_local! {
    static CURRENT: RefCell<String> = RefCell::new(uuid());
    static OBSERVER: Cell<Option<fn()>> = const { Cell::new(None) };
}

pub fn current() -> String {
    CURRENT.with_borrow(Clone::clone)
}

pub fn advance() {
    CURRENT.set(uuid());
    if let Some(observer) = OBSERVER.get() {
        observer();
    }
}

pub fn observe(observer: fn()) {
    OBSERVER.set(Some(observer));
}
