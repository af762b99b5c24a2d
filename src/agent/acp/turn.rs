//! What the agent said and did in answer to one prompt. Its size does not grow with the stream's.

use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, MessageId, SessionNotification, SessionUpdate, StopReason, ToolCallId, ToolCallStatus,
    ToolCallUpdate, UsageUpdate,
};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value;

use super::tool::Tool;
use crate::agent::call::Act;
use crate::agent::reply::{Closing, Denial};
use crate::agent::written::Written;
use crate::model::cost::tidy;

/// Of a longer message, the end is kept.
const MESSAGE_LIMIT: usize = 256 * 1024;
/// An agent need not say when a tool call is over.
const MOST_OPEN_TOOLS: usize = 200;
/// Where in a notification an agent says that its turn has failed, and with which word. The protocol has no such place.
const FAILURE_SIGNS: [(&str, &str); 1] = [("/params/update/_meta/codex/threadStatus/type", "systemError")];

#[derive(Default)]
pub struct Turn {
    /// The prompt has been sent. Updates before that are not about this call.
    pub prompted: bool,
    /// hank is ending the call, so nothing more is allowed.
    pub cancelled: bool,
    /// The latest tool call was refused.
    pub refused: bool,
    /// The agent has said that the turn failed, so its last message is the error.
    pub failed: bool,
    pub closing: Closing,
    pub last_message: String,
    pub tool_calls: u64,
    pub written: Written,
    pub denials: IndexSet<Denial>,
    pub context_tokens: u64,
    /// The session's running total, if it was given in dollars.
    pub total_usd: Option<f64>,
    /// What has not been shown yet.
    pub acts: Vec<Act>,
    message: String,
    message_id: Option<MessageId>,
    open_tools: IndexMap<ToolCallId, OpenTool>,
}

#[derive(Default)]
struct OpenTool {
    tool: Tool,
    shown: bool,
}

impl Turn {
    /// All but an update of the session is passed over.
    pub fn read_notification(&mut self, message: &Value) {
        if !self.prompted || message["method"] != "session/update" {
            return;
        }
        let is_given = |&(place, word): &(&str, &str)| message.pointer(place).is_some_and(|found| found == word);
        if FAILURE_SIGNS.iter().any(is_given) {
            self.end_message();
            self.failed = true;
        }
        if let Ok(notification) = SessionNotification::deserialize(&message["params"]) {
            self.read_update(notification.update);
        }
    }

    fn read_update(&mut self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.read_chunk(chunk),
            SessionUpdate::ToolCall(call) => drop(self.read_tool(&call.into())),
            SessionUpdate::ToolCallUpdate(update) => drop(self.read_tool(&update)),
            SessionUpdate::UsageUpdate(usage) => self.read_usage(usage),
            _ => {}
        }
    }

    /// Gives all that is known of the tool call.
    pub fn read_tool(&mut self, update: &ToolCallUpdate) -> Tool {
        let mut open = self.open_tools.shift_remove(&update.tool_call_id).unwrap_or_else(|| {
            self.end_message();
            self.refused = false;
            self.tool_calls += 1;
            OpenTool::default()
        });
        open.tool.update(&update.fields);
        let tool = open.tool.clone();
        let status = update.fields.status.unwrap_or_default();
        // While it is pending, its input may be still to come.
        if status != ToolCallStatus::Pending && !open.shown {
            open.shown = true;
            self.show(Some(tool.rule_name().to_owned()), tool.main_argument());
        }
        match status {
            ToolCallStatus::Completed if tool.changes_files() => {
                for path in &tool.paths {
                    self.written.attempted(path);
                }
            }
            ToolCallStatus::Completed | ToolCallStatus::Failed => {}
            _ => self.keep_open(update.tool_call_id.clone(), open),
        }
        tool
    }

    /// Whether it was a refusal that ended the turn, and not the agent's own last words. True once for each refusal.
    pub fn take_end_at_refusal(&mut self, reason: StopReason) -> bool {
        let is_cut_off = reason == StopReason::Cancelled || self.message.trim().is_empty();
        std::mem::take(&mut self.refused) && is_cut_off && !self.cancelled && self.closing.status.is_none()
    }

    pub fn end_message(&mut self) {
        let message = std::mem::take(&mut self.message);
        if !message.trim().is_empty() {
            self.closing.read(&message);
            self.show(None, message.clone());
            self.last_message = message;
        }
    }

    fn keep_open(&mut self, id: ToolCallId, open: OpenTool) {
        if self.open_tools.len() >= MOST_OPEN_TOOLS {
            self.open_tools.shift_remove_index(0);
        }
        self.open_tools.insert(id, open);
    }

    fn read_chunk(&mut self, chunk: ContentChunk) {
        if chunk.message_id != self.message_id {
            self.end_message();
            self.message_id = chunk.message_id;
        }
        if let ContentBlock::Text(content) = chunk.content {
            self.message.push_str(&content.text);
        }
        if self.message.len() > MESSAGE_LIMIT {
            self.closing.read(&self.message);
            let start = self.message.ceil_char_boundary(self.message.len() - MESSAGE_LIMIT / 2);
            self.message.drain(..start);
        }
    }

    fn read_usage(&mut self, usage: UsageUpdate) {
        self.context_tokens = usage.used;
        // A model without prices is reported as costing nothing.
        if let Some(cost) = usage.cost
            && cost.currency.eq_ignore_ascii_case("USD")
            && cost.amount > 0.0
        {
            self.total_usd = Some(tidy(cost.amount));
        }
    }

    fn show(&mut self, tool: Option<String>, text: String) {
        self.acts.push(Act {
            tool,
            text,
            by_subagent: false,
        });
    }
}
