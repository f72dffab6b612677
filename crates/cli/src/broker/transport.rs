//! The bytes to and from a broker: over TCP, TLS, a WebSocket, or both of those.

use crate::logging::OrLog;
use anyhow::{Context, Result};
use futures::{Sink, SinkExt, Stream, StreamExt, TryStreamExt, future, sink, stream};
use std::pin::Pin;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use url::Url;

/// It ends when the connection does, for whatever reason.
pub type Incoming = Pin<Box<dyn Stream<Item = Vec<u8>> + Send>>;
pub type Outgoing = Pin<Box<dyn Sink<Vec<u8>, Error = anyhow::Error> + Send>>;

const UNREADABLE: &str = "could not read from the broker";

trait Wire: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Wire for T {}

pub async fn open(url: &Url) -> Result<(Incoming, Outgoing)> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
    let is_secure = matches!(url.scheme(), "wss" | "mqtts");
    let tcp =
        TcpStream::connect((host.as_str(), url.port_or_known_default().unwrap_or(if is_secure { 8883 } else { 1883 })))
            .await?;
    tcp.set_nodelay(true)?;
    let wire: Box<dyn Wire> = if is_secure {
        let mut roots = RootCertStore::empty();
        let found = rustls_native_certs::load_native_certs();
        for error in &found.errors {
            log::warn!("could not load certificate authorities: {error}");
        }
        let (trusted, unreadable) = roots.add_parsable_certificates(found.certs);
        log::debug!("certificate authorities: {trusted} trusted, {unreadable} unreadable");
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, but is the one that the broker crate brings"
        )]
        let builder = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()?;
        let connector = TlsConnector::from(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()));
        Box::new(
            connector
                .connect(host.try_into()?, tcp)
                .await
                .context("TLS failed. For a private authority, set SSL_CERT_FILE to its certificate")?,
        )
    } else {
        Box::new(tcp)
    };
    if url.scheme().starts_with("mqtt") {
        let (reader, writer) = tokio::io::split(wire);
        let incoming = stream::unfold(reader, async |mut reader| {
            let mut bytes = Vec::with_capacity(64 * 1024);
            reader.read_buf(&mut bytes).await.or_log(UNREADABLE).filter(|read| *read > 0).map(|_| (bytes, reader))
        });
        let outgoing = sink::unfold(writer, async |mut writer, bytes: Vec<u8>| {
            writer.write_all(&bytes).await?;
            writer.flush().await?;
            Ok(writer)
        });
        return Ok((Box::pin(incoming), Box::pin(outgoing)));
    }
    let mut request = url.as_str().into_client_request()?;
    request.headers_mut().insert("Sec-WebSocket-Protocol", "mqtt".parse()?);
    let limits = WebSocketConfig::default().max_frame_size(Some(64 << 20));
    let (socket, _) = tokio_tungstenite::client_async_with_config(request, wire, Some(limits)).await?;
    let (writer, reader) = socket.split();
    let binary = reader
        .try_filter(|message| future::ready(message.is_binary()))
        .take_while(|message| future::ready(message.as_ref().or_log(UNREADABLE).is_some()));
    let incoming = binary.filter_map(|message| future::ready(message.ok().map(|message| message.into_data().into())));
    Ok((Box::pin(incoming), Box::pin(writer.with(|bytes: Vec<u8>| future::ready(Ok(Message::binary(bytes)))))))
}
