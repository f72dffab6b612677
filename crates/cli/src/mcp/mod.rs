//! `reenact mcp`: the browser's tools for any MCP client.

mod answer;
mod arguments;
mod schema;
mod stdio;
mod tools;

use crate::PASSED;
use crate::browser_connection::{self, BrowserConnection};
use crate::live::{Call, Client, Update};
use crate::logging::OrLog;
use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use std::collections::VecDeque;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::{Instant, interval_at, sleep_until};

/// Clients give up after about a minute.
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const PROGRESS: Duration = Duration::from_secs(2);
const MOST_PENDING: usize = 256;

/// A call that has not been answered yet.
struct Waiting {
    call: Call,
    /// What it is doing, in words.
    state: String,
    full: bool,
}

struct Server {
    client: Client,
    pending: Mutex<VecDeque<Waiting>>,
}

fn complaint(text: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

impl Server {
    async fn attend(&self, mut waiting: Waiting, context: &RequestContext<RoleServer>) -> CallToolResult {
        let (deadline, mut ticks) = (Instant::now() + CALL_TIMEOUT, interval_at(Instant::now() + PROGRESS, PROGRESS));
        for notices in 1.. {
            tokio::select! {
                update = waiting.call.next() => waiting.state = match update {
                    Update::Done(report) => return answer::answer(report, waiting.full),
                    Update::Card(reason) => format!("Waiting for the person to answer a card in the browser. {reason}"),
                    Update::Progress(words) => words,
                },
                () = context.ct.cancelled() => {
                    self.client.interrupt(&waiting.call.id).await;
                    return complaint("Cancelled.".into());
                }
                () = sleep_until(deadline) => break,
                _ = ticks.tick() => {}
            }
            if let Some(token) = context.meta.get_progress_token() {
                context
                    .peer
                    .notify_progress(ProgressNotificationParam::new(token, notices.into()).with_message(&waiting.state))
                    .await
                    .or_log("could not tell the MCP client of progress");
            }
        }
        let text = json!({ "status": "pending", "call": waiting.call.id, "state": waiting.state,
            "next": "Use the wait tool with this call. Do not repeat it." });
        let mut pending = self.pending.lock().await;
        pending.push_back(waiting);
        if pending.len() > MOST_PENDING
            && let Some(oldest) = pending.pop_front()
        {
            self.client.interrupt(&oldest.call.id).await;
        }
        CallToolResult::success(vec![ContentBlock::text(text.to_string())])
    }

    async fn begin(&self, request: CallToolRequestParams) -> Result<Result<Waiting, String>, ErrorData> {
        let mut arguments = request.arguments.unwrap_or_default();
        if request.name == tools::WAIT {
            let mut pending = self.pending.lock().await;
            let at = pending.iter().position(|waiting| arguments.get("call").is_some_and(|id| *id == waiting.call.id));
            let waiting = at.and_then(|at| pending.remove(at));
            if let Some(waiting) = waiting.as_ref().filter(|_| arguments.get("cancel") == Some(&json!(true))) {
                self.client.interrupt(&waiting.call.id).await;
            }
            return Ok(waiting.ok_or("No such call is pending.".into()));
        }
        let unknown = || ErrorData::invalid_params(format!("There is no tool {}.", request.name), None);
        let full = arguments.shift_remove("full") == Some(json!(true));
        Ok(match tools::command(&request.name, &mut arguments).ok_or_else(unknown)? {
            Ok(command) => Ok(Waiting {
                call: self.client.call(&command, arguments.into()).await,
                state: "Under way".into(),
                full,
            }),
            Err(reason) => Err(reason),
        })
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
        let mut result = match self.begin(request).await? {
            Ok(waiting) => self.attend(waiting, &context).await,
            Err(reason) => complaint(reason),
        };
        // MCP has no way to speak to a model between its calls.
        result.content.extend(
            self.client
                .take_said()
                .iter()
                .map(|said| ContentBlock::text(format!("From the person, in Reenact's side panel: {said}"))),
        );
        Ok(result.into())
    }
}

pub async fn serve(options: browser_connection::Options) -> Result<i32> {
    let reach = BrowserConnection::open(options, false).await?;
    let client = Client::open(&reach.hub, "mcp").await?;
    let (transport, written) = stdio::guarded();
    reach
        .during(async {
            // It fails if the input ends before the handshake, and then there is nothing to serve.
            match (Server { client: client.clone(), pending: Mutex::default() }).serve(transport).await {
                Ok(running) => {
                    let reason = running.waiting().await?;
                    log::info!("the MCP session has ended: {reason:?}");
                }
                // The error may quote the client's message.
                Err(_) => log::warn!("the MCP client did not complete the handshake"),
            }
            client.close().await;
            if let Some(Ok(outcome)) =
                tokio::time::timeout(PROGRESS, written).await.or_log("the last MCP answers were not written")
            {
                outcome.or_log("could not write to the MCP client");
            }
            Ok(PASSED)
        })
        .await
}
