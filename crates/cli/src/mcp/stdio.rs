//! Standard input and output for rmcp, which by itself would hold a line of any length, and ignore a bad one.

use crate::logging::OrLog;
use reenact_agent::live::LiveError;
use reenact_agent::live::lines::Lines;
use reenact_agent::wire::{MAX_MESSAGE_BYTES, too_large};
use reenact_model::{Code, Error, json};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

const PARSE_ERROR: i32 = -32700;

fn checked(line: &[u8]) -> Result<Value, LiveError> {
    if line.len() > MAX_MESSAGE_BYTES {
        return Err(too_large().into());
    }
    let text = std::str::from_utf8(line).map_err(|_| Error::new(Code::InvalidRequest, "The line is not UTF-8."))?;
    Ok(json::parse(text, Code::InvalidRequest)?)
}

/// The task ends when all output is written.
pub fn guarded() -> (DuplexStream, JoinHandle<std::io::Result<()>>) {
    let (ours, theirs) = tokio::io::duplex(64 * 1024);
    let ((from_server, mut to_server), (errors, mut unwritten)) = (tokio::io::split(ours), mpsc::channel::<String>(1));
    tokio::spawn(async move {
        let (mut input, mut lines) = (BufReader::new(tokio::io::stdin()), Lines::new(checked));
        loop {
            let bytes = input.fill_buf().await.or_log("could not read from the MCP client").unwrap_or_default();
            let length = bytes.len();
            for line in if length > 0 { lines.feed(bytes) } else { lines.finish().into_iter().collect() } {
                match line {
                    Ok(message) => to_server.write_all(format!("{message}\n").as_bytes()).await.ok()?,
                    Err(problem) => errors
                        .send(
                            json!({ "jsonrpc": "2.0", "id": null,
                        "error": { "code": PARSE_ERROR, "message": problem.message } })
                            .to_string(),
                        )
                        .await
                        .ok()?,
                }
            }
            input.consume(length);
            if length == 0 {
                return to_server.shutdown().await.ok();
            }
        }
    });
    let writing = tokio::spawn(async move {
        let (mut answers, mut output) = (BufReader::new(from_server).lines(), tokio::io::stdout());
        loop {
            let line = tokio::select! { biased; Some(error) = unwritten.recv() => Some(error), answer =
            answers.next_line() => answer? };
            let Some(line) = line else { return Ok(()) };
            output.write_all((line + "\n").as_bytes()).await?;
            output.flush().await?;
        }
    });
    (theirs, writing)
}
