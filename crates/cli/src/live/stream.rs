//! One connection's bytes: lines in, lines out, and on TCP the token first.

use super::Hub;
use crate::broker::connection::now;
use crate::home;
use crate::logging::OrLog;
use reenact_agent::live::lines::Lines;
use reenact_agent::live::{ErrorCode, LiveError, Message, Type};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};

/// For the `session_id` of an error about a line that has none.
pub const NO_SESSION: &str = "unknown";
const GREETING: Duration = Duration::from_secs(10);
/// What a peer without the token can make us hold.
const LONGEST_GREETING: u64 = 64 * 1024;

async fn greeting(reader: &mut (impl AsyncBufReadExt + Unpin), token: &str) -> Result<Message, LiveError> {
    let denied = |session_id| LiveError {
        session_id,
        ..LiveError::new(
            ErrorCode::PermissionDenied,
            "The first message must be a session_start with the right data.token. `reenact serve` prints which file \
                holds it.",
        )
    };
    let mut line = Vec::new();
    if tokio::time::timeout(GREETING, reader.take(LONGEST_GREETING).read_until(b'\n', &mut line)).await.is_err() {
        return Err(LiveError::new(ErrorCode::ConnectionTimeout, "No session_start came within 10 s."));
    }
    let message = Message::read(&line).map_err(|problem| denied(problem.session_id))?;
    let admitted = message.kind == Type::SessionStart && home::is_token(message.text("token").as_bytes(), token);
    if admitted { Ok(message) } else { Err(denied(Some(message.session_id))) }
}

/// Returns when the input has ended and its calls are answered, or when the output is gone.
pub async fn serve(hub: &Hub, reader: impl AsyncRead + Unpin, writer: impl AsyncWrite + Unpin, token: Option<&str>) {
    let (mut reader, mut writer) = (BufReader::with_capacity(32 * 1024, reader), BufWriter::new(writer));
    let first = match token {
        Some(token) => Some(greeting(&mut reader, token).await),
        None => None,
    };
    if let Some(Err(problem)) = &first {
        log::warn!("refused a connection: {:?}", problem.code);
        let session = problem.session_id.as_deref().unwrap_or(NO_SESSION);
        let line = Message::new(Type::Error, session, LiveError { fatal: true, ..problem.clone() }.data(), now())
            .line()
            + "\n";
        _ = writer.write_all(line.as_bytes()).await;
        _ = writer.shutdown().await;
        // Closing over unread input would reset the connection, and take the error with it.
        _ = tokio::time::timeout(Duration::from_secs(1), tokio::io::copy(&mut reader, &mut tokio::io::sink())).await;
        return;
    }
    let (port, mut outgoing) = hub.connect();
    let reading = async {
        let mut lines = Lines::new(Message::read);
        port.deliver(first.into_iter().collect()).await;
        while let Some(bytes) =
            reader.fill_buf().await.or_log("could not read from a client").filter(|bytes| !bytes.is_empty())
        {
            let (length, found) = (bytes.len(), lines.feed(bytes));
            reader.consume(length);
            port.deliver(found).await;
        }
        port.deliver(lines.finish().into_iter().collect()).await;
        port.end_input();
        std::future::pending().await
    };
    let writing = async {
        while let Some(line) = outgoing.recv().await {
            writer.write_all((line + "\n").as_bytes()).await?;
            if outgoing.is_empty() {
                port.drained();
                writer.flush().await?;
            }
        }
        writer.shutdown().await
    };
    // A write fails when the peer has gone, and then there is no one to tell.
    let outcome: std::io::Result<()> = tokio::select! { outcome = writing => outcome, never = reading => never };
    outcome.or_log("could not write to a client");
}
