//! A stand-in for the `claude` CLI that plays a script. It speaks the same stream and has the same habits: running
//! totals over a resumed session, a result on SIGINT, and only a saved total on SIGTERM.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::script::{Call, REPLY_COST_USD, Step, Turn};
use crate::system::files::read_state;

const MODEL: &str = "scripted-agent";

#[derive(Default)]
struct Agent {
    session: String,
    session_file: PathBuf,
    earlier_replies: u64,
    replies: u64,
    /// How many of them a result has covered.
    reported: u64,
    /// Context and output tokens of each reply.
    tokens: (u64, u64),
    denials: Vec<Value>,
    structured: Option<Value>,
}

pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let (dir, args) = args
        .split_first()
        .context("the scripted agent needs its script's folder")?;
    let (dir, args): (_, Vec<_>) = (
        Path::new(dir),
        args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect(),
    );
    let value_of = |flag: &str| args.iter().skip_while(|arg| *arg != flag).nth(1).cloned();
    let Some(session) = value_of("--resume").or_else(|| value_of("--session-id")) else {
        let signed_in = json!({"loggedIn": true, "authMethod": "api_key"}).to_string();
        crate::system::console::print(if value_of("auth").is_some() {
            &signed_in
        } else {
            "9.0.0 (scripted agent)"
        });
        return Ok(ExitCode::SUCCESS);
    };
    let (prompt, resumed) = (
        std::io::read_to_string(std::io::stdin())?,
        value_of("--resume").is_some(),
    );
    let session_file = dir.join("sessions").join(&session);
    let earlier = read_state::<u64>(&session_file);
    let earlier_replies = earlier.unwrap_or_default();
    let mut agent = Agent {
        session: session.clone(),
        session_file,
        earlier_replies,
        tokens: (1000, 100),
        ..Agent::default()
    };
    if resumed && earlier.is_none() {
        emit(
            json!({"type": "result", "is_error": true, "total_cost_usd": 0, "startup_failure_reason": "resume_target_not_found"}),
        );
        return Ok(ExitCode::FAILURE);
    }
    if prompt.trim() == "/usage" {
        agent.result(json!({}));
        return Ok(ExitCode::SUCCESS);
    }
    let budget = value_of("--max-budget-usd")
        .and_then(|text| text.parse().ok())
        .unwrap_or(f64::MAX);
    let agent = Arc::new(Mutex::new(agent));
    answer_signals(agent.clone())?;
    let call = Call {
        args,
        prompt,
        session,
        resumed,
        dir: std::env::current_dir()?,
        env: std::env::vars().collect(),
    };
    let number = note_call(dir, &call)?;
    let turns: Vec<Turn> = read_state(&dir.join("script.json")).context("the scripted agent has no script")?;
    let prompt_file = dir.join(format!("prompt-{}", std::env::var("HANK_WORKER").unwrap_or_default()));
    fs_err::write(&prompt_file, &call.prompt)?;
    agent.lock().save();
    let key = if call.env.contains_key("CLAUDE_CODE_OAUTH_TOKEN") {
        "none"
    } else {
        "ANTHROPIC_API_KEY"
    };
    emit(json!({"type": "system", "subtype": "init", "session_id": call.session, "model": MODEL, "apiKeySource": key}));
    if key == "none" {
        emit(json!({"type": "rate_limit_event", "rate_limit_info": {"status": "allowed"}}));
    }
    for step in turns.get(number).or(turns.last()).into_iter().flatten() {
        if agent.lock().replies as f64 * REPLY_COST_USD >= budget - 1e-9 {
            agent
                .lock()
                .result(json!({"is_error": true, "terminal_reason": "budget_exhausted"}));
            return Ok(ExitCode::FAILURE);
        }
        if let Step::Findings(findings) = step
            && call.args.iter().any(|arg| arg == "--json-schema")
        {
            agent.lock().structured = Some(json!({"findings": findings}));
            agent.lock().reply(json!({"type": "text", "text": findings.join("\n")}));
            break;
        }
        if let Some(code) = play(step, &agent, &prompt_file)? {
            return Ok(code);
        }
    }
    agent.lock().result(json!({}));
    Ok(ExitCode::SUCCESS)
}

/// Gives an exit code if the step ends the call.
fn play(step: &Step, agent: &Mutex<Agent>, prompt_file: &Path) -> Result<Option<ExitCode>> {
    let shell = |command: &str| {
        let mut shell = Command::new("sh");
        shell
            .args(["-c", command])
            .env("PROMPT_FILE", prompt_file)
            .stdin(Stdio::null())
            .process_group(0);
        shell
    };
    let output = |command: &str| {
        shell(command)
            .output()
            .map(|done| String::from_utf8_lossy(&done.stdout).into_owned())
    };
    let bash = |command: &str| json!({"type": "tool_use", "name": "Bash", "input": {"command": command}});
    match step {
        Step::Say(text) => agent.lock().reply(json!({"type": "text", "text": text})),
        Step::SayOutput(command) => return play(&Step::Say(output(command)?), agent, prompt_file),
        Step::Run(command) => {
            agent.lock().reply(bash(command));
            emit(
                json!({"type": "user", "message": {"content": [{"type": "tool_result", "content": output(command)?}]}}),
            );
        }
        Step::Denied(command) => {
            agent.lock().reply(bash(command));
            agent
                .lock()
                .denials
                .push(json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        }
        Step::Print(command) => drop(shell(command).status()?),
        Step::PauseMs(milliseconds) => std::thread::sleep(Duration::from_millis(*milliseconds)),
        Step::Tokens { context, output } => agent.lock().tokens = (*context, *output),
        Step::Structured(value) => agent.lock().structured = Some(value.clone()),
        Step::Findings(_) => {}
        Step::Fail(error) => return Ok(Some(agent.lock().fail(error, None))),
        Step::UsageLimit(seconds) => {
            let reset = jiff::Timestamp::now().as_second() + seconds;
            let info = json!({"status": "rejected", "resetsAt": reset, "rateLimitType": "five_hour"});
            emit(json!({"type": "rate_limit_event", "rate_limit_info": info}));
            return Ok(Some(agent.lock().fail("rate_limit", Some("usage_limit_reached"))));
        }
        Step::Crash(code) => return Ok(Some(ExitCode::from(*code))),
        Step::Linger => {
            agent.lock().result(json!({}));
            std::thread::sleep(Duration::MAX);
        }
    }
    Ok(None)
}

impl Agent {
    fn reply(&mut self, block: Value) {
        self.replies += 1;
        let usage = json!({"input_tokens": self.tokens.0, "output_tokens": 1});
        let message = json!({"id": format!("m{}", self.replies), "model": MODEL, "content": [block], "usage": usage});
        emit(json!({"type": "assistant", "message": message, "parent_tool_use_id": null}));
    }

    fn fail(&mut self, error: &str, api_error: Option<&str>) -> ExitCode {
        emit(json!({"type": "assistant", "message": {"model": "<synthetic>", "content": []}, "error": error}));
        let (reason, text) = (
            if error == "prompt_too_long" { error } else { "api_error" },
            format!("API Error: {error}"),
        );
        self.result(json!({"is_error": true, "terminal_reason": reason, "api_error": api_error, "result": text}));
        ExitCode::FAILURE
    }

    fn result(&mut self, overrides: Value) {
        self.save();
        let unreported = self.replies - std::mem::replace(&mut self.reported, self.replies);
        let usage = |replies: u64| {
            let (input, output, cost) = (
                replies * self.tokens.0,
                replies * self.tokens.1,
                replies as f64 * REPLY_COST_USD,
            );
            json!({MODEL: {"inputTokens": input, "outputTokens": output, "costUSD": cost}})
        };
        let all = self.earlier_replies + self.replies;
        let mut result = json!({
            "type": "result", "is_error": false, "terminal_reason": "completed", "session_id": self.session,
            "num_turns": self.replies, "total_cost_usd": all as f64 * REPLY_COST_USD, "modelUsage": usage(all),
            "model_usage_since_last_result": usage(unreported), "permission_denials": self.denials,
            "structured_output": self.structured,
        });
        for (name, value) in overrides.as_object().into_iter().flatten() {
            result[name] = value.clone();
        }
        emit(result);
    }

    /// Never truncates, since the process may end at any point. The total only grows, so it covers the old one.
    fn save(&self) {
        let total = self.earlier_replies + self.replies;
        let mut options = std::fs::OpenOptions::new();
        if let Ok(mut file) = options
            .write(true)
            .create(true)
            .truncate(false)
            .open(&self.session_file)
        {
            let _ = file.write_all(total.to_string().as_bytes());
        }
    }
}

fn answer_signals(agent: Arc<Mutex<Agent>>) -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        let interrupted = signals.forever().next() == Some(SIGINT);
        let mut agent = agent.lock();
        if interrupted {
            agent.result(json!({"is_error": true, "terminal_reason": "aborted_tools"}));
        } else {
            agent.save();
        }
        std::process::exit(if interrupted { 0 } else { 128 + SIGTERM })
    });
    Ok(())
}

/// Returns the call's number, from 0. Several agents may start at once.
fn note_call(dir: &Path, call: &Call) -> Result<usize> {
    let append = |name| {
        std::fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(dir.join(name))
    };
    let mut tally = append("tally")?;
    tally.lock()?;
    tally.write_all(b".")?;
    append("calls.jsonl")?.write_all(format!("{}\n", serde_json::to_string(call)?).as_bytes())?;
    Ok(tally.metadata()?.len() as usize - 1)
}

fn emit(event: Value) {
    let _ = std::io::stdout().write_all(format!("{event}\n").as_bytes());
}
