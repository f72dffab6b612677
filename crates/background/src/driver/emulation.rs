//! Gives a tab a test's locale, time zone, colour scheme, device and clock.

use super::session::{self, command};
use reenact_chrome::global;
use reenact_model::emulation::{Emulation, PHONE};
use reenact_model::id::TabId;
use reenact_model::{Code, Error};
use serde_json::json;

/// Has a page's clock run ahead by some milliseconds. Timers keep their pace. It comes again to a page that has lost
/// the debugger for a moment.
const SHIFT_CLOCK: &str = "shift => {
  const isShifted = Symbol.for('reenact.clock');
  if (globalThis[isShifted]) return;
  globalThis[isShifted] = true;
  const now = Date.now;
  const shifted = () => now() + shift;
  globalThis.Date = new Proxy(Date, {
    construct: (real, given, own) => Reflect.construct(real, given.length ? given : [shifted()], own),
    apply: real => new real(shifted()).toString(),
  });
  Date.now = shifted;
}";

pub async fn emulate(tab: TabId, emulation: &Emulation, clock_shift_ms: Option<f64>) -> Result<(), Error> {
    let unknown = |what: &str, name: &str| Error::new(Code::InvalidTest, format!("Chrome knows no {what} {name}."));
    let size = session::with(tab, |session| {
        session.is_emulating = true;
        session.is_phone = emulation.mobile;
        session.viewport.unwrap_or(PHONE)
    });
    if let Some(zone) = &emulation.timezone {
        let set = command(tab, "Emulation.setTimezoneOverride", json!({ "timezoneId": zone })).await;
        set.map_err(|_| unknown("time zone", zone))?;
    }
    if let Some(locale) = &emulation.locale {
        let set = command(tab, "Emulation.setLocaleOverride", json!({ "locale": locale })).await;
        set.map_err(|_| unknown("locale", locale))?;
        let browser = json!({ "userAgent": global::user_agent(), "acceptLanguage": locale });
        command(tab, "Emulation.setUserAgentOverride", browser).await?;
    }
    if let Some(scheme) = emulation.color_scheme {
        let features = [json!({ "name": "prefers-color-scheme", "value": scheme.name() })];
        command(tab, "Emulation.setEmulatedMedia", json!({ "features": features })).await?;
    }
    if emulation.mobile {
        let metrics = json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 0, "mobile": true });
        command(tab, "Emulation.setDeviceMetricsOverride", metrics).await?;
        command(tab, "Emulation.setTouchEmulationEnabled", json!({ "enabled": true })).await?;
    }
    if let Some(shift) = clock_shift_ms {
        let script = json!({ "source": format!("({SHIFT_CLOCK})({})", shift.round()), "runImmediately": true });
        command(tab, "Page.addScriptToEvaluateOnNewDocument", script).await?;
    }
    Ok(())
}
