//! Ends what watches the page once it is no longer used, so that nothing runs there while Reenact is idle.

use reenact_chrome::global::{now, sleep};
use reenact_model::time::Timestamp;
use std::cell::Cell;
use std::thread::LocalKey;

/// As long as the debugger stays for an agent's next step.
const LINGER_MS: u32 = 3000;

pub struct Lease {
    end: fn(),
    /// When it was last renewed, while it runs.
    renewed: Cell<Option<Timestamp>>,
    /// It does not run out while this is set.
    pub held: Cell<bool>,
}

impl Lease {
    pub const fn new(end: fn()) -> Self {
        Self { end, renewed: Cell::new(None), held: Cell::new(false) }
    }

    fn lasts(&self) -> bool {
        self.held.get() || self.renewed.get().is_some_and(|renewed| now() - renewed < f64::from(LINGER_MS))
    }

    pub fn renew(lease: &'static LocalKey<Self>) {
        if lease.with(|lease| lease.renewed.replace(Some(now()))).is_some() {
            return;
        }
        wasm_bindgen_futures::spawn_local(async {
            while lease.with(Self::lasts) {
                sleep(LINGER_MS / 3).await;
            }
            lease.with(|lease| {
                lease.renewed.set(None);
                (lease.end)();
            });
        });
    }
}
