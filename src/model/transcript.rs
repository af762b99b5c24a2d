//! What one call of the agent amounted to, folded from its stream. Its size does not grow with the stream's.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::cost::Tokens;
use super::event::UsageReported;
use super::spend::Spend;
use super::state::Session;
use super::status_block::StatusBlock;
use super::stream::main_argument;
use super::text::{clip, one_line};

const PROSE_LIMIT: usize = 100_000;
const DENIALS_KEPT: usize = 20;

/// Something the agent said or did, for showing.
#[derive(Clone, Debug, PartialEq)]
pub struct Act {
    /// `None` for text.
    pub tool: Option<String>,
    pub text: String,
    pub by_subagent: bool,
}

/// A result that is an error. The words are the CLI's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Failure {
    /// The `error` of the assistant event before it, which the result itself lacks.
    pub error: String,
    pub terminal_reason: String,
    pub api_error: String,
    pub api_status: Option<u64>,
    pub startup_failure: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// The CLI got as far as opening its session.
    pub started: bool,
    pub session_id: String,
    pub model: String,
    pub api_key_source: Option<String>,
    /// The model answered at least once.
    pub replied: bool,
    pub status: Option<StatusBlock>,
    /// The prose around the status block; without one, the main agent's last text.
    pub closing_prose: String,
    pub context_tokens: u64,
    pub compacted: bool,
    /// Input tokens over all replies, to estimate from if the cost never comes.
    pub tokens_seen: Tokens,
    /// A result has come, and nothing has been spent since.
    pub settled: bool,
    /// Set by the last result.
    pub failure: Option<Failure>,
    pub total: Option<Spend>,
    /// This call's own share, where the CLI gives it.
    own: Option<Spend>,
    pub turns: u64,
    /// Tool names and inputs.
    pub denials: Vec<(String, Value)>,
    pub structured: Option<Value>,
    pub subagents_at_work: usize,
    /// 401s that the CLI is retrying.
    pub unauthorized: u32,
    pub limit_resets_at: Option<Timestamp>,
    pub usage: Option<UsageReported>,
    last_message: String,
    last_error: String,
}

impl Transcript {
    pub fn read(&mut self, event: &Value) -> Vec<Act> {
        match (text(&event["type"]), text(&event["subtype"])) {
            ("assistant", _) => return self.read_reply(event),
            ("result", _) => self.read_result(event),
            ("rate_limit_event", _) => self.read_limits(&event["rate_limit_info"]),
            ("system", "init") => {
                (self.started, self.settled) = (true, false);
                self.session_id = one_line(text(&event["session_id"]), 100);
                self.model = one_line(text(&event["model"]), 100);
                self.api_key_source = event["apiKeySource"].as_str().map(str::to_owned);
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
        self.settled
            .then(|| self.own.clone().or_else(|| Some(self.total.as_ref()?.since(before))))?
    }

    fn read_reply(&mut self, event: &Value) -> Vec<Act> {
        let (message, by_subagent) = (&event["message"], event["parent_tool_use_id"].is_string());
        if message["model"] == "<synthetic>" {
            if !by_subagent {
                self.last_error = text(&event["error"]).to_owned();
            }
            return Vec::new();
        }
        (self.replied, self.settled, self.unauthorized) = (true, false, 0);
        let tokens = Tokens::deserialize(&message["usage"]).unwrap_or_default();
        // Each content block comes as an event of its own, with the same usage.
        if message["id"] != self.last_message.as_str() {
            self.last_message = text(&message["id"]).to_owned();
            self.tokens_seen = self.tokens_seen.plus(tokens);
        }
        if !by_subagent {
            (self.context_tokens, self.last_error) = (tokens.total(), String::new());
        }
        let acts = list(&message["content"]).filter_map(|block| match text(&block["type"]) {
            "text" => Some((None, text(&block["text"]).to_owned())),
            "tool_use" => Some((Some(one_line(text(&block["name"]), 60)), main_argument(&block["input"]))),
            _ => None,
        });
        let acts: Vec<_> = acts
            .map(|(tool, text)| Act {
                tool,
                text,
                by_subagent,
            })
            .collect();
        acts.iter()
            .filter(|act| act.tool.is_none() && !by_subagent)
            .for_each(|act| self.read_own_text(&act.text));
        acts
    }

    fn read_own_text(&mut self, own_text: &str) {
        if let Some((status, prose)) = StatusBlock::find(own_text) {
            // A block that comes by itself closes the text before it.
            if self.status.replace(status).is_some() || prose.chars().any(char::is_alphabetic) {
                self.closing_prose = clip(&prose, PROSE_LIMIT);
            }
        } else if self.status.is_none() {
            self.closing_prose = clip(own_text, PROSE_LIMIT);
        }
    }

    fn read_result(&mut self, result: &Value) {
        self.settled = true;
        if self.session_id.is_empty() {
            self.session_id = one_line(text(&result["session_id"]), 100);
        }
        self.total = Spend::running_total(result).or(self.total.take());
        if let own @ Value::Object(_) = &result["model_usage_since_last_result"] {
            self.own.get_or_insert_default().add(own);
        }
        self.turns = self
            .turns
            .saturating_add(result["num_turns"].as_u64().unwrap_or_default());
        for denial in list(&result["permission_denials"]) {
            let denial = (one_line(text(&denial["tool_name"]), 60), denial["tool_input"].clone());
            if self.denials.len() < DENIALS_KEPT && !self.denials.contains(&denial) {
                self.denials.push(denial);
            }
        }
        if !result["structured_output"].is_null() {
            self.structured = Some(result["structured_output"].clone());
        }
        let message = result["result"].as_str().unwrap_or(text(&result["errors"][0]));
        self.failure = (result["is_error"] == true).then(|| Failure {
            error: self.last_error.clone(),
            terminal_reason: text(&result["terminal_reason"]).to_owned(),
            api_error: text(&result["api_error"]).to_owned(),
            api_status: result["api_error_status"].as_u64(),
            startup_failure: text(&result["startup_failure_reason"]).to_owned(),
            message: one_line(message, 300),
        });
        self.replied |= self.failure.is_none() && result["num_turns"] != 0;
        // The result repeats the main agent's last text, whose own line may have been cut or too long.
        if self.failure.is_none() && self.status.is_none() && !message.is_empty() {
            self.read_own_text(message);
        }
    }

    fn read_limits(&mut self, info: &Value) {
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
        if usage != UsageReported::default() {
            self.usage = Some(usage);
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::stream::decode;

    fn fold(stream: &[u8]) -> Transcript {
        let mut transcript = Transcript::default();
        stream
            .split(|&byte| byte == b'\n')
            .filter_map(decode)
            .for_each(|event| drop(transcript.read(&event)));
        transcript
    }

    fn recording(name: &str) -> Vec<u8> {
        std::fs::read(format!(
            "{}/tests/fixtures/claude/{name}.jsonl",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    }

    #[test]
    fn recorded_calls_give_their_own_cost_and_their_status() {
        let cases = [
            ("success", 0.036, Some(false)),
            ("resumed", 0.018, Some(true)),
            ("subagent", 0.168, Some(false)),
            ("background-shell", 0.018, Some(true)),
            ("interrupted", 0.006, None),
            ("prompt-too-long", 0.0, None),
        ];
        for (name, cost, exit_signal) in cases {
            let transcript = fold(&recording(name));
            assert_eq!(transcript.spend(&Session::default()).unwrap().cost_usd, cost, "{name}");
            assert_eq!(
                transcript.status.map(|status| status.exit_signal),
                exit_signal,
                "{name}"
            );
        }
    }

    #[test]
    fn a_cli_that_gives_only_running_totals_is_charged_the_difference() {
        let stream = String::from_utf8(recording("resumed"))
            .unwrap()
            .replace("model_usage_since_last_result", "x");
        let before = Session {
            total_cost_usd: 0.036,
            ..Session::default()
        };
        assert_eq!(fold(stream.as_bytes()).spend(&before).unwrap().cost_usd, 0.018);
    }

    #[test]
    fn the_result_names_the_session_if_the_first_line_was_lost() {
        assert_eq!(fold(br#"{"type":"result","session_id":"abc"}"#).session_id, "abc");
    }

    #[test]
    fn a_reply_after_the_last_result_leaves_the_cost_open() {
        let mut stream = recording("success");
        stream.extend(br#"{"type":"assistant","message":{"id":"late","content":[]}}"#);
        assert_eq!(fold(&stream).spend(&Session::default()), None);
    }

    #[test]
    fn a_subagents_status_block_is_not_the_agents() {
        let reply = |parent: Value| {
            let block = "---HANK_STATUS---\nEXIT_SIGNAL: true\n---END_HANK_STATUS---";
            let message = serde_json::json!({"content": [{"type": "text", "text": block}]});
            serde_json::json!({"type": "assistant", "message": message, "parent_tool_use_id": parent}).to_string()
        };
        assert!(fold(reply(Value::Null).as_bytes()).status.is_some());
        assert!(fold(reply("toolu_1".into()).as_bytes()).status.is_none());
    }

    #[test]
    fn broken_text_in_a_result_does_not_lose_its_cost() {
        let transcript = fold(b"{\"type\":\"result\",\"result\":\"\\ud83d \xff\",\"total_cost_usd\":0.5}");
        assert_eq!(transcript.spend(&Session::default()).unwrap().cost_usd, 0.5);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn damage_to_a_stream_never_gives_a_negative_cost(damage in prop::collection::vec((0..9000usize, any::<u8>()), 0..20)) {
            let mut stream = recording("background-shell");
            damage.into_iter().for_each(|(at, byte)| stream[at] = byte);
            prop_assert!(fold(&stream).spend(&Session::default()).is_none_or(|spend| spend.cost_usd >= 0.0));
        }
    }
}
