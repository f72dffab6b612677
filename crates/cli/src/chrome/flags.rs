//! The flags that a launched browser gets.

use anyhow::{Context, Result};

const OWN_FLAGS: &str = "REENACT_CHROME_FLAGS";
/// Of each, Chrome heeds only the last.
const LISTS: [&str; 2] = ["--disable-features=", "--enable-features="];

const HEADLESS: [&str; 3] = [
    "--headless=new",
    // A test may close the last tab.
    "--keep-alive-for-test",
    // V8 optimises a wasm function once it has done this much work, which is ten times the usual. A test is over before
    // that would pay off for most of Reenact's own, and an app's hot functions still get there within milliseconds.
    "--js-flags=--wasm-tiering-budget=130000000",
];

const ALWAYS: [&str; 17] = [
    // `Extensions.loadUnpacked` is the one way that branded Chrome leaves for loading an unpacked extension.
    "--enable-unsafe-extension-debugging",
    "--silent-debugger-extension-api",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-backgrounding-occluded-windows",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,860",
    // On Windows, Chrome starts itself afresh from an administrator's shell, and Edge from its compatibility layer. The
    // new process would lack the DevTools pipe.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    // These draw parts of the address bar as web pages, which takes a second of processor time at the start.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,\
        PreloadTopChromeWebUI",
    // A staging site may have no HTTPS, and no one is there to answer the warning.
    "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable",
];

fn is_root() -> bool {
    #[cfg(unix)]
    return nix::unistd::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

/// `own` is the person's flags, quoted as in a shell.
fn with_own(headless: bool, own: &str) -> Result<Vec<String>> {
    // On Windows a backslash is part of a path, which may as well have slashes.
    let own = shlex::split(&if cfg!(windows) { own.replace('\\', "/") } else { own.to_owned() });
    let own = own.with_context(|| format!("{OWN_FLAGS} has a quote that is not closed"))?;
    // Chrome will not start as root with its sandbox on.
    let depending = HEADLESS.into_iter().filter(|_| headless).chain(is_root().then_some("--no-sandbox"));
    let mut flags: Vec<String> = ALWAYS.into_iter().chain(depending).map(str::to_owned).chain(own).collect();
    for list in LISTS {
        let names: Vec<String> =
            flags.extract_if(.., |flag| flag.starts_with(list)).map(|flag| flag[list.len()..].to_owned()).collect();
        flags.extend((!names.is_empty()).then(|| format!("{list}{}", names.join(","))));
    }
    Ok(flags)
}

pub fn all(headless: bool) -> Result<Vec<String>> {
    with_own(headless, &std::env::var(OWN_FLAGS).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_can_hold_a_space_and_features_add_to_ours() {
        let flags =
            with_own(true, "--host-resolver-rules='MAP a.test 127.0.0.1' --disable-features=Translate").unwrap();
        assert!(flags.contains(&"--host-resolver-rules=MAP a.test 127.0.0.1".to_owned()));
        let lists: Vec<&String> = flags.iter().filter(|flag| flag.starts_with(LISTS[0])).collect();
        assert!(matches!(lists[..], [only] if only.contains("HttpsUpgrades") && only.ends_with(",Translate")));
        assert!(with_own(true, "--a='b").is_err());
    }
}
