//! What the scripted agent is to do, and what it notes down about each call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// One call's steps. Call N plays turn N of the script, and the last turn repeats.
pub type Turn = Vec<Step>;

/// The first argument that makes `hank` the scripted agent. The second is the script's folder; the CLI's own follow.
pub const COMMAND: &str = "scripted-agent";
/// What each [`Step::Say`], [`Step::SayOutput`] and [`Step::Run`] pretends to cost.
pub const REPLY_COST_USD: f64 = 0.005;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// The agent's own text.
    Say(String),
    /// The same, with whatever this shell command prints.
    SayOutput(String),
    /// A Bash tool call, really run. The call's prompt is in the file `$PROMPT_FILE`.
    Run(String),
    /// A Bash tool call that the permission rules refuse.
    Denied(String),
    /// Lets this shell command write straight to the stream.
    Print(String),
    PauseMs(u64),
    /// The size of the replies that follow.
    Tokens {
        context: u64,
        output: u64,
    },
    /// The answer to `--json-schema`.
    Structured(serde_json::Value),
    /// If the call is a review or a second opinion, answers with these findings and ends it. Otherwise does nothing.
    Findings(Vec<String>),
    /// Ends the call as an API failure with this `error`, such as `server_error`, or `prompt_too_long`.
    Fail(String),
    /// Ends the call at a usage limit that resets in this many seconds.
    UsageLimit(i64),
    /// Exits with this code, giving no result and saving no cost.
    Crash(u8),
    /// Gives the result, then stays until it is signalled.
    Linger,
}

impl Step {
    pub fn run(command: impl Into<String>) -> Self {
        Self::Run(command.into())
    }

    /// Closing words with a status block.
    pub fn status(status: &str, exit_signal: bool, recommendation: &str) -> Self {
        Self::Say(format!(
            "---HANK_STATUS---\nSTATUS: {status}\nTESTS_STATUS: PASSING\nEXIT_SIGNAL: {exit_signal}\n\
             RECOMMENDATION: {recommendation}\n---END_HANK_STATUS---"
        ))
    }
}

/// One call as the agent received it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub args: Vec<String>,
    pub prompt: String,
    pub session: String,
    pub resumed: bool,
    pub dir: PathBuf,
    pub env: BTreeMap<String, String>,
}

/// Writes the script into `dir`, where the agent also keeps its sessions and its notes on each call.
pub fn write(dir: &Path, turns: &[Turn]) -> anyhow::Result<()> {
    fs_err::create_dir_all(dir.join("sessions"))?;
    crate::system::files::write_state(&dir.join("script.json"), &turns)
}

/// The `CLAUDE_CODE_CMD` that has `hank` play the script in `dir`.
pub fn command(hank: &Path, dir: &Path) -> anyhow::Result<String> {
    Ok(shlex::try_join([
        &*hank.to_string_lossy(),
        COMMAND,
        &dir.to_string_lossy(),
    ])?)
}

pub fn calls(dir: &Path) -> Vec<Call> {
    let notes = std::fs::read_to_string(dir.join("calls.jsonl")).unwrap_or_default();
    notes
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}
