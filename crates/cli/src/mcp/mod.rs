//! `reenact mcp`: the browser's tools for any MCP client.

mod answer;
mod arguments;
mod caller;
mod exporting;
mod paths;
mod replaying;
mod schema;
mod session;
mod splice;
mod stdio;
mod tools;
mod workspace;

use crate::PASSED;
use crate::browser_connection::{self, BrowserConnection};
use crate::live::Client;
use crate::logging::OrLog;
use anyhow::{Result, anyhow};
use caller::{Browser, Caller};
use clap::Args;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use session::Session;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at, sleep_until};

/// Clients give up after about a minute.
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const PROGRESS: Duration = Duration::from_secs(2);
const MOST_PENDING: usize = 256;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    connection: browser_connection::Options,
    /// Let the agent remove, disable or loosen the steps of a test, and overwrite a test's file, without a card
    #[arg(long)]
    allow_weakening: bool,
    /// Give test files the secret in the environment variable NAME, to be typed on SITE only
    #[arg(long, value_name = "NAME=SITE", value_parser = replaying::secret_and_site)]
    secret: Vec<(String, String)>,
}

/// A call that has not been answered yet.
struct Waiting {
    id: String,
    task: JoinHandle<CallToolResult>,
    /// What it is doing, in words.
    state: watch::Receiver<String>,
    cancel: watch::Sender<bool>,
}

struct Server {
    browser: Browser,
    session: Arc<Session>,
    pending: Mutex<VecDeque<Waiting>>,
    calls: AtomicU64,
    /// To be told with the next answer.
    notice: Mutex<Option<&'static str>>,
}

impl Server {
    async fn attend(&self, mut waiting: Waiting, context: &RequestContext<RoleServer>) -> CallToolResult {
        let (deadline, mut ticks) = (Instant::now() + CALL_TIMEOUT, interval_at(Instant::now() + PROGRESS, PROGRESS));
        for notices in 1.. {
            tokio::select! {
                ended = &mut waiting.task => return ended.unwrap_or_else(|error| answer::complaint(&error.to_string())),
                Ok(()) = waiting.state.changed() => {}
                () = context.ct.cancelled() => {
                    waiting.cancel.send_replace(true);
                    return answer::complaint("Cancelled.");
                }
                () = sleep_until(deadline) => break,
                _ = ticks.tick() => {}
            }
            if let Some(token) = context.meta.get_progress_token() {
                let notice =
                    ProgressNotificationParam::new(token, notices.into()).with_message(waiting.state.borrow().clone());
                context.peer.notify_progress(notice).await.or_log("could not tell the MCP client of progress");
            }
        }
        let text = json!({ "status": "pending", "call": waiting.id, "state": *waiting.state.borrow(),
            "next": "Use the wait tool with this call. Do not repeat it." });
        let mut pending = self.pending.lock().await;
        pending.push_back(waiting);
        if pending.len() > MOST_PENDING {
            pending.pop_front().iter().for_each(|oldest| _ = oldest.cancel.send_replace(true));
        }
        CallToolResult::success(vec![ContentBlock::text(text.to_string())])
    }

    async fn begin(&self, call: tools::Call, context: &RequestContext<RoleServer>) -> Result<Waiting> {
        if call.command == tools::WAIT {
            let mut pending = self.pending.lock().await;
            let at = pending.iter().position(|waiting| call.arguments.get("call").is_some_and(|id| *id == waiting.id));
            let waiting = at.and_then(|at| pending.remove(at)).ok_or_else(|| anyhow!("No such call is pending."))?;
            if call.arguments.get("cancel") == Some(&json!(true)) {
                waiting.cancel.send_replace(true);
            }
            return Ok(waiting);
        }
        let ((report, state), (cancel, cancelled)) = (watch::channel("Under way".to_owned()), watch::channel(false));
        let caller = Caller { browser: self.browser.clone(), peer: context.peer.clone(), state: report, cancelled };
        let session = self.session.clone();
        let task = tokio::spawn(async move {
            session.carry_out(&caller, call).await.unwrap_or_else(|error| answer::refusal(&error))
        });
        Ok(Waiting { id: format!("call-{}", self.calls.fetch_add(1, Ordering::Relaxed) + 1), task, state, cancel })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let identity = Implementation::new("reenact", env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(identity)
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("There is no tool {}.", request.name), None);
        let call = tools::read(&request.name, request.arguments.unwrap_or_default()).ok_or_else(unknown)?;
        let mut result = match async { self.begin(call?, &context).await }.await {
            Ok(waiting) => self.attend(waiting, &context).await,
            Err(error) => answer::refusal(&error),
        };
        // MCP has no way to speak to a model between its calls.
        let said = self.browser.borrow().iter().flatten().flat_map(Client::take_said).collect::<Vec<_>>();
        result.content.extend(
            said.iter().map(|said| ContentBlock::text(format!("From the person, in Reenact's side panel: {said}"))),
        );
        result.content.extend(self.notice.lock().await.take().map(ContentBlock::text));
        Ok(result.into())
    }
}

async fn speak(server: Server) {
    let (browser, (transport, written)) = (server.browser.clone(), stdio::guarded());
    // It fails if the input ends before the handshake, and then there is nothing to serve.
    match server.serve(transport).await {
        Ok(running) => {
            let reason = running.waiting().await;
            log::info!("the MCP session has ended: {reason:?}");
        }
        // The error may quote the client's message.
        Err(_) => log::warn!("the MCP client did not complete the handshake"),
    }
    let client = browser.borrow().clone();
    if let Some(Ok(client)) = client {
        client.close().await;
    }
    if let Some(Ok(outcome)) =
        tokio::time::timeout(PROGRESS, written).await.or_log("the last MCP answers were not written")
    {
        outcome.or_log("could not write to the MCP client");
    }
}

pub async fn serve(Options { mut connection, allow_weakening, secret }: Options) -> Result<i32> {
    let notice = Mutex::new(connection.go_headless_without_display());
    let mut launch = connection.check()?;
    if allow_weakening {
        launch.policy.allowed_actions.push(reenact_agent::policy::WEAKEN.into());
    }
    let (announce, browser) = watch::channel(None);
    let session = Arc::new(Session::new(allow_weakening, replaying::Secret::all_from_environment(secret)?));
    let server =
        Server { browser: browser.clone(), session, pending: Mutex::default(), calls: AtomicU64::default(), notice };
    // The client is answered while the browser starts. If that fails, each call says why.
    let connecting = async {
        let opening = async {
            let connection = BrowserConnection::start(launch, false).await?;
            Ok::<_, anyhow::Error>((Client::open(&connection.hub, "mcp").await?, connection))
        };
        match opening.await {
            Ok((client, connection)) => {
                announce.send_replace(Some(Ok(client)));
                connection.during(std::future::pending()).await
            }
            Err(error) => {
                crate::files::complain(&format!("{error:#}"));
                announce.send_replace(Some(Err(format!("{error:#}"))));
                std::future::pending().await
            }
        }
    };
    tokio::select! {
        () = speak(server) => Ok(if matches!(*browser.borrow(), Some(Err(_))) { crate::COULD_NOT_RUN } else { PASSED }),
        ended = connecting => ended,
    }
}
