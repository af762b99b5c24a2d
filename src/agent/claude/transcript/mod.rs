//! What one call of the agent amounted to, folded from its stream. Its size does not grow with the stream's.

use std::path::Path;

use indexmap::IndexSet;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::stream::{add_usage, main_argument, running_total};
use crate::agent::call::{Act, Update};
use crate::agent::reply::Closing;
use crate::agent::written::Written;
use crate::model::cost::Tokens;
use crate::model::event::UsageReported;
use crate::model::spend::Spend;
use crate::model::state::Session;
use crate::model::text::one_line;

/// A result that is an error. The words are the CLI's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ErrorResult {
    /// The `error` of the assistant event before it, which the result itself lacks.
    pub category: String,
    pub subtype: String,
    pub terminal_reason: String,
    pub api_error: String,
    pub api_status: Option<u64>,
    pub startup_failure: String,
    pub message: String,
}

impl ErrorResult {
    pub fn is_lost_session(&self) -> bool {
        self.startup_failure == "resume_target_not_found"
    }

    /// What there is to say when it has no message.
    pub fn codes(&self) -> String {
        let mut codes = vec![
            self.category.as_str(),
            &self.subtype,
            &self.terminal_reason,
            &self.api_error,
            &self.startup_failure,
        ];
        codes.retain(|code| !["", "success", "completed"].contains(code));
        if codes.is_empty() {
            return "it reported an error, and gave no reason".to_owned();
        }
        one_line(&format!("it reported an error ({})", codes.join(", ")), 300)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// The CLI got as far as opening its session.
    pub started: bool,
    pub session_id: String,
    pub model: String,
    pub version: String,
    pub uses_api_key: bool,
    /// The CLI reported on limits that only a subscription has.
    pub has_usage_limits: bool,
    /// The model answered at least once.
    pub replied: bool,
    pub closing: Closing,
    pub written: Written,
    pub context_tokens: u64,
    pub compacted: bool,
    /// Input tokens over all replies, to estimate from if the cost never comes.
    pub tokens_seen: Tokens,
    /// A result has come, and nothing has been spent since.
    pub settled: bool,
    /// Set by the last result.
    pub error: Option<ErrorResult>,
    pub total: Option<Spend>,
    /// This call's own share, where the CLI gives it.
    own: Option<Spend>,
    pub turns: u64,
    /// Tool names and inputs.
    pub denials: IndexSet<(String, Value)>,
    pub structured: Option<Value>,
    pub subagents_at_work: usize,
    /// 401s that the CLI is retrying.
    pub unauthorized: u32,
    pub limit_resets_at: Option<Timestamp>,
    last_message: String,
    last_error: String,
}

impl Transcript {
    pub fn read(&mut self, event: &Value) -> Vec<Update> {
        match (text(&event["type"]), text(&event["subtype"])) {
            ("assistant", _) => return self.read_reply(event),
            ("result", _) => self.read_result(event),
            ("rate_limit_event", _) => return self.read_limits(&event["rate_limit_info"]),
            ("system", "init") => {
                self.started = true;
                self.settled = false;
                self.session_id = one_line(text(&event["session_id"]), 100);
                self.model = one_line(text(&event["model"]), 100);
                self.version = one_line(text(&event["claude_code_version"]), 40);
                self.uses_api_key = !matches!(text(&event["apiKeySource"]), "" | "none");
            }
            ("system", "api_retry") => self.unauthorized += u32::from(event["error_status"] == 401),
            ("system", "compact_boundary") => self.compacted = true,
            ("system", "background_tasks_changed") => {
                self.subagents_at_work = list(&event["tasks"])
                    .filter(|task| task["task_type"] != "local_bash")
                    .count();
            }
            _ => {}
        }
        Vec::new()
    }

    /// What this call cost, given its session's totals before it. `None` until the stream has settled.
    pub fn spend(&self, before: &Session) -> Option<Spend> {
        if !self.settled {
            return None;
        }
        self.own.clone().or_else(|| Some(self.total.as_ref()?.since(before)))
    }

    fn read_reply(&mut self, event: &Value) -> Vec<Update> {
        let message = &event["message"];
        let by_subagent = event["parent_tool_use_id"].is_string();
        if message["model"] == "<synthetic>" {
            if !by_subagent {
                self.last_error = text(&event["error"]).to_owned();
            }
            return Vec::new();
        }
        self.replied = true;
        self.settled = false;
        self.unauthorized = 0;
        let tokens = Tokens::deserialize(&message["usage"]).unwrap_or_default();
        // Each content block comes as an event of its own, with the same usage.
        if message["id"] != self.last_message.as_str() {
            self.last_message = text(&message["id"]).to_owned();
            self.tokens_seen = self.tokens_seen.plus(tokens);
        }
        if !by_subagent {
            self.context_tokens = tokens.total();
            self.last_error.clear();
        }
        let mut updates = Vec::new();
        for block in list(&message["content"]) {
            let mut act = Act {
                tool: None,
                text: text(&block["text"]).to_owned(),
                by_subagent,
            };
            match text(&block["type"]) {
                "text" if by_subagent => {}
                "text" => self.closing.read(&act.text),
                "tool_use" => {
                    self.read_tool_use(text(&block["name"]), &block["input"]);
                    act.tool = Some(one_line(text(&block["name"]), 60));
                    act.text = main_argument(&block["input"]);
                }
                _ => continue,
            }
            updates.push(Update::Act(act));
        }
        updates
    }

    fn read_tool_use(&mut self, tool: &str, input: &Value) {
        match tool {
            "Edit" | "Write" | "MultiEdit" => self.written.attempted(Path::new(text(&input["file_path"]))),
            "NotebookEdit" => self.written.attempted(Path::new(text(&input["notebook_path"]))),
            _ => {}
        }
    }

    fn read_result(&mut self, result: &Value) {
        self.settled = true;
        if self.session_id.is_empty() {
            self.session_id = one_line(text(&result["session_id"]), 100);
        }
        self.total = running_total(result).or(self.total.take());
        if let own @ Value::Object(_) = &result["model_usage_since_last_result"] {
            add_usage(self.own.get_or_insert_default(), own);
        }
        self.turns = self
            .turns
            .saturating_add(result["num_turns"].as_u64().unwrap_or_default());
        for denial in list(&result["permission_denials"]) {
            let tool = one_line(text(&denial["tool_name"]), 60);
            self.denials.insert((tool, denial["tool_input"].clone()));
        }
        if !result["structured_output"].is_null() {
            self.structured = Some(result["structured_output"].clone());
        }
        let message = result["result"].as_str().unwrap_or(text(&result["errors"][0]));
        self.error = (result["is_error"] == true).then(|| ErrorResult {
            category: self.last_error.clone(),
            subtype: text(&result["subtype"]).to_owned(),
            terminal_reason: text(&result["terminal_reason"]).to_owned(),
            api_error: text(&result["api_error"]).to_owned(),
            api_status: result["api_error_status"].as_u64(),
            startup_failure: text(&result["startup_failure_reason"]).to_owned(),
            message: one_line(message, 300),
        });
        self.replied |= self.error.is_none() && result["num_turns"] != 0;
        // The result repeats the main agent's last text, whose own line may have been cut or too long.
        if self.error.is_none() && self.closing.status.is_none() && !message.is_empty() {
            self.closing.read(message);
        }
    }

    fn read_limits(&mut self, info: &Value) -> Vec<Update> {
        self.has_usage_limits = true;
        if info["status"] == "rejected" && info["isUsingOverage"] != true {
            self.limit_resets_at = info["resetsAt"]
                .as_i64()
                .and_then(|second| Timestamp::from_second(second).ok());
        }
        let used = |window: &str| {
            let headline = info["utilization"].as_f64().filter(|_| info["rateLimitType"] == window);
            info["unifiedWindows"][window]["utilization"].as_f64().or(headline)
        };
        let usage = UsageReported {
            five_hour: used("five_hour"),
            seven_day: used("seven_day"),
        };
        if usage == UsageReported::default() {
            return Vec::new();
        }
        vec![Update::Usage(usage)]
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[cfg(test)]
impl Transcript {
    pub fn of(stream: &[u8]) -> Self {
        let mut transcript = Self::default();
        for event in stream.split(|&byte| byte == b'\n').filter_map(super::stream::decode) {
            transcript.read(&event);
        }
        transcript
    }
}

#[cfg(test)]
mod tests;
