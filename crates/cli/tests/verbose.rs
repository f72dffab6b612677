//! `--verbose` logs to standard error alone, and never a login.

#![cfg(test)]

use std::io::Write;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

/// Its standard output and standard error.
fn reenact(home: &Path, arguments: &[&str], input: &str) -> (String, String) {
    let mut child = Command::new(env!("CARGO_BIN_EXE_reenact"))
        .args(arguments)
        .env("REENACT_HOME", home)
        .env("RUST_LOG", "trace")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn it_changes_nothing_on_standard_output_and_goes_before_or_after_the_command() {
    let home = tempfile::tempdir().unwrap();
    let test = home.path().join("back.reenact.json");
    std::fs::write(&test, r#"{ "steps": [{ "action": "back" }] }"#).unwrap();
    let test = test.to_str().unwrap();
    let (quiet, log) = reenact(home.path(), &["import", test], "");
    assert!(quiet.contains("back") && log.is_empty(), "{log}");
    for arguments in [["--verbose", "import", test], ["import", test, "--verbose"]] {
        let (output, log) = reenact(home.path(), &arguments, "");
        assert_eq!(output, quiet);
        assert!(log.contains(&format!("DEBUG] read 35 bytes of {test}")), "{log}");
    }
}

#[test]
fn mcp_keeps_its_output_and_its_token() {
    let home = tempfile::tempdir().unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let (output, log) = reenact(home.path(), &["mcp", "--verbose", "--port", &port], "plum-secret\n");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&output).unwrap()["error"]["code"], -32700);
    assert!(log.contains("DEBUG] read ") && log.contains("token"), "{log}");
    assert!(log.contains("did not complete the handshake"), "{log}");
    let token = std::fs::read_to_string(home.path().join("token")).unwrap();
    assert!(!log.contains(token.trim()) && !log.contains("plum-"), "{log}");
}

#[test]
fn a_broker_that_hangs_up_is_logged_without_the_login_or_the_query() {
    let home = tempfile::tempdir().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let url = format!("ws://kim:plum-password@{address}/mqtt?key=plum-key");
    let (_, errors) = reenact(home.path(), &["live", "--verbose", "--broker", &url], "");
    let log: String = errors.lines().filter(|line| line.starts_with('[')).collect();
    assert!(log.contains(&format!("WARN] could not connect to the broker at ws://{address}: ")), "{errors}");
    assert!(!log.contains("plum-"), "{log}");
}
