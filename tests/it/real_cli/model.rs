//! A scripted stand-in for the Messages API, on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Response, StatusCode};
use axum::routing::post;
use serde_json::{Value, json};

/// One answer of the model.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    content: Vec<Value>,
    error: Option<(u16, Value)>,
    headers: Vec<(String, String)>,
    delay: Duration,
}

impl Reply {
    /// Ends the turn with these words.
    pub fn text(text: &str) -> Self {
        Self {
            content: vec![json!({ "type": "text", "text": text })],
            ..Self::default()
        }
    }

    pub fn tool(name: &str, input: Value) -> Self {
        Self {
            content: vec![json!({ "type": "tool_use", "name": name, "input": input })],
            ..Self::default()
        }
    }

    pub fn bash(commands: &[&str]) -> Self {
        Self::tool("Bash", json!({ "command": commands.join(" && ") }))
    }

    /// Ends the turn with a status block.
    pub fn status(finished: bool) -> Self {
        let status = if finished { "COMPLETE" } else { "IN_PROGRESS" };
        Self::text(&format!(
            "---HANK_STATUS---\nSTATUS: {status}\nEXIT_SIGNAL: {finished}\n---END_HANK_STATUS---"
        ))
    }

    pub fn error(status: u16, kind: &str, message: &str) -> Self {
        let body = json!({ "type": "error", "error": { "type": kind, "message": message } });
        Self {
            error: Some((status, body)),
            ..Self::default()
        }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

/// Words typed into a conversation: hank's prompt, a subagent's brief, or the CLI's notice that a task has ended.
#[derive(Clone, Debug)]
pub struct Prompt {
    /// Counts from 1, over all conversations.
    pub number: usize,
    pub session: String,
    pub text: String,
    /// The first request that carried it, with the system prompt, the tools and the history.
    pub request: Value,
}

impl Prompt {
    pub fn tools(&self) -> Vec<&str> {
        self.request["tools"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|tool| tool["name"].as_str())
            .collect()
    }
}

/// Gives the replies to a prompt, in order. The last one repeats.
type Script = Box<dyn Fn(&Prompt) -> Vec<Reply> + Send>;

struct Memory {
    script: Script,
    /// Each prompt, its place in its conversation, and the replies to it.
    prompts: Vec<(Prompt, usize, Vec<Reply>)>,
    requests: Vec<Value>,
    answered: usize,
}

pub struct Model {
    pub url: String,
    memory: Arc<Mutex<Memory>>,
    _serves_until_dropped: tokio::sync::oneshot::Sender<()>,
}

impl Model {
    pub fn start(script: impl Fn(&Prompt) -> Vec<Reply> + Send + 'static) -> Self {
        let memory = Memory {
            script: Box::new(script),
            prompts: Vec::new(),
            requests: Vec::new(),
            answered: 0,
        };
        let memory = Arc::new(Mutex::new(memory));
        let routes = axum::Router::new()
            .route("/v1/messages", post(messages))
            .route(
                "/v1/messages/count_tokens",
                post(async || axum::Json(json!({ "input_tokens": 1000 }))),
            )
            .layer(DefaultBodyLimit::disable())
            .with_state(memory.clone());
        let (url, _serves_until_dropped) = crate::support::serve(routes);
        Self {
            url,
            memory,
            _serves_until_dropped,
        }
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.memory
            .lock()
            .unwrap()
            .prompts
            .iter()
            .map(|(prompt, ..)| prompt.clone())
            .collect()
    }

    /// Every request that was part of a conversation, retries included.
    pub fn requests(&self) -> Vec<Value> {
        self.memory.lock().unwrap().requests.clone()
    }

    /// How many requests got a reply that is not an error. Each costs the same.
    pub fn answered(&self) -> usize {
        self.memory.lock().unwrap().answered
    }
}

impl Memory {
    fn reply(&mut self, request: &Value, headers: &HeaderMap) -> Reply {
        // A request without tools is the CLI's own housekeeping.
        if request["tools"].as_array().is_none_or(Vec::is_empty) {
            return Reply::text("ok");
        }
        self.requests.push(request.clone());
        let history = request["messages"].as_array().unwrap();
        let (place, text) = history
            .iter()
            .map(typed)
            .enumerate()
            .rfind(|(_, text)| !text.is_empty())
            .unwrap();
        let session = session_of(request, headers);
        let known = self
            .prompts
            .iter()
            .position(|(old, at, _)| (&old.session, &old.text, *at) == (&session, &text, place));
        let index = known.unwrap_or_else(|| {
            let prompt = Prompt {
                number: self.prompts.len() + 1,
                session,
                text,
                request: request.clone(),
            };
            let replies = (self.script)(&prompt);
            self.prompts.push((prompt, place, replies));
            self.prompts.len() - 1
        });
        // Counting from the history gives the CLI's own retries the same reply again.
        let given = history[place..]
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count();
        let replies = &self.prompts[index].2;
        replies[given.min(replies.len() - 1)].clone()
    }
}

fn session_of(request: &Value, headers: &HeaderMap) -> String {
    if let Some(session) = headers.get("x-opencode-session-id") {
        return session.to_str().unwrap().to_owned();
    }
    let user: Value = serde_json::from_str(request["metadata"]["user_id"].as_str().unwrap()).unwrap();
    user["session_id"].as_str().unwrap().to_owned()
}

/// A user message's words, without tool results and the CLI's reminders.
fn typed(message: &Value) -> String {
    let texts: Vec<_> = match &message["content"] {
        _ if message["role"] != "user" => Vec::new(),
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        other => other.as_str().into_iter().collect(),
    };
    let is_reminder = |text: &str| text.starts_with("<system-reminder>") && !text.contains("<task-notification>");
    texts.into_iter().filter(|text| !is_reminder(text)).collect()
}

async fn messages(State(memory): State<Arc<Mutex<Memory>>>, headers: HeaderMap, body: Bytes) -> Response<String> {
    let request: Value = serde_json::from_slice(&body).unwrap();
    let reply = memory.lock().unwrap().reply(&request, &headers);
    tokio::time::sleep(reply.delay).await;
    let response = reply
        .headers
        .iter()
        .fold(Response::builder(), |response, (name, value)| {
            response.header(name, value)
        });
    let (status, kind, body) = match reply.error {
        Some((status, body)) => (
            StatusCode::from_u16(status).unwrap(),
            "application/json",
            body.to_string(),
        ),
        None => {
            memory.lock().unwrap().answered += 1;
            let message = message(&request["model"], reply.content);
            match request["stream"].as_bool() {
                Some(true) => (StatusCode::OK, "text/event-stream", streamed(message)),
                _ => (StatusCode::OK, "application/json", message.to_string()),
            }
        }
    };
    response.status(status).header("content-type", kind).body(body).unwrap()
}

fn message(model: &Value, mut content: Vec<Value>) -> Value {
    let id = |prefix: &str| format!("{prefix}_{}", uuid::Uuid::new_v4().simple());
    let mut stop_reason = "end_turn";
    for call in content.iter_mut().filter(|block| block["type"] == "tool_use") {
        (call["id"], stop_reason) = (id("toolu").into(), "tool_use");
    }
    json!({
        "id": id("msg"), "type": "message", "role": "assistant", "model": model, "content": content,
        "stop_reason": stop_reason, "usage": { "input_tokens": 1000, "output_tokens": 100 },
    })
}

/// The message as server-sent events.
fn streamed(mut message: Value) -> String {
    let (stop_reason, usage) = (message["stop_reason"].take(), message["usage"].clone());
    let blocks = std::mem::take(message["content"].as_array_mut().unwrap());
    message["usage"]["output_tokens"] = 1.into();
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = if block["type"] == "text" {
            json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], "".into()) })
        } else {
            let input = std::mem::replace(&mut block["input"], json!({}));
            json!({ "type": "input_json_delta", "partial_json": input.to_string() })
        };
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.push(json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }));
    events.push(json!({ "type": "message_stop" }));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}
