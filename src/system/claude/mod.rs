//! Makes one call of the `claude` CLI and reads its stream.

mod line_splitter;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use self::line_splitter::LineSplitter;
use crate::model::spend::Spend;
use crate::model::transcript::{Act, Transcript};
use crate::policy::retry::Interruption;
use crate::system::process::stop::Stop;
use crate::system::process::{self, TimeLimit, Watcher};
use crate::system::secrets::{self, Redactor};

/// How long the agent may stay after its last result. A background shell would hold it for ten minutes.
const LINGER: Duration = Duration::from_secs(10);
/// With an API key the CLI retries a 401 for three minutes.
const REFUSALS_BELIEVED: u32 = 2;
const USAGE_QUERY_LIMIT: Duration = Duration::from_secs(15);
const HEADLESS: [&str; 4] = ["-p", "--output-format", "stream-json", "--verbose"];

pub struct Call<'a> {
    /// From [`command`], with its session, permissions and environment.
    pub command: Command,
    pub prompt: &'a str,
    pub timeout: Duration,
    pub stop: Option<&'a Stop>,
    /// Where the raw stream is kept.
    pub raw_log: Option<&'a File>,
}

#[derive(Default)]
pub struct Reply {
    pub transcript: Transcript,
    pub cut: Option<Interruption>,
    /// The end of stderr, or else how the process exited.
    pub last_words: String,
    /// The log could not be written. The call was cut short, since the disk is probably full.
    pub log_error: Option<std::io::Error>,
}

/// `words` is `CLAUDE_CODE_CMD`.
pub fn command(words: &[String], dir: &Path) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(HEADLESS).current_dir(dir);
    command
}

/// Makes the program's path absolute, since workers run it from other folders.
pub fn locate(words: &[String], root: &Path) -> Result<Vec<String>> {
    let program = which::which_in(&words[0], std::env::var_os("PATH"), root)
        .ok()
        .with_context(|| {
            format!(
                "cannot find `{}`. Install Claude Code with `npm install -g @anthropic-ai/claude-code`, or set \
             CLAUDE_CODE_CMD to its path.",
                words[0]
            )
        })?;
    Ok([&[program.to_string_lossy().into_owned()], &words[1..]].concat())
}

/// `observe` sees the transcript after each event, with what the agent said or did in it.
pub fn call(mut call: Call, observe: impl FnMut(&Transcript, Vec<Act>)) -> Result<Reply> {
    let stderr = tempfile::tempfile()?;
    call.command.stdout(Stdio::piped()).stderr(stderr.try_clone()?);
    let mut reader = Reader {
        limit: TimeLimit::new(call.timeout, call.stop),
        raw_log: call.raw_log,
        redactor: Redactor::default(),
        lines: LineSplitter::default(),
        reply: Reply::default(),
        idle_since: None,
        observe,
    };
    let status =
        process::supervise(call.command, call.prompt.as_bytes(), &mut reader).context("cannot run the agent")?;
    // The last line may lack its newline.
    reader.read(b"\n");
    let said = secrets::hide(&process::last_words(&stderr)).into_owned();
    Ok(Reply {
        last_words: if said.is_empty() {
            format!("it ended with {status}")
        } else {
            said
        },
        ..reader.reply
    })
}

/// The session's running total as the CLI last saved it, asked for without a model call.
pub fn saved_total(mut command: Command, session_id: &str) -> Option<Spend> {
    command.args([
        "--resume",
        session_id,
        "--no-session-persistence",
        "--strict-mcp-config",
    ]);
    command.args(["--settings", r#"{"disableAllHooks":true}"#]);
    let query = Call {
        command,
        prompt: "/usage",
        timeout: USAGE_QUERY_LIMIT,
        stop: None,
        raw_log: None,
    };
    let transcript = call(query, |_, _| {}).ok()?.transcript;
    // A session that was never opened has spent nothing.
    let answered = transcript
        .failure
        .is_none_or(|failure| failure.startup_failure == "resume_target_not_found");
    transcript.total.filter(|_| answered)
}

struct Reader<'a, F> {
    limit: TimeLimit<'a>,
    raw_log: Option<&'a File>,
    redactor: Redactor,
    lines: LineSplitter,
    reply: Reply,
    /// Since when it has had a result and nothing at work.
    idle_since: Option<Instant>,
    observe: F,
}

impl<F: FnMut(&Transcript, Vec<Act>)> Reader<'_, F> {
    fn read(&mut self, bytes: &[u8]) {
        let transcript = &mut self.reply.transcript;
        self.lines.split(bytes, |event| {
            let acts = transcript.read(&event);
            (self.observe)(transcript, acts);
            let idle = transcript.settled && transcript.subagents_at_work == 0;
            self.idle_since = self.idle_since.or_else(|| Some(Instant::now())).filter(|_| idle);
        });
    }
}

impl<F: FnMut(&Transcript, Vec<Act>)> Watcher for Reader<'_, F> {
    fn output(&mut self, bytes: &[u8]) {
        let bytes = &self.redactor.pass(bytes);
        if let Some(Err(error)) = self.raw_log.map(|mut log| log.write_all(bytes)) {
            (self.raw_log, self.reply.log_error) = (None, Some(error));
        }
        self.read(bytes);
    }

    fn wants_end(&mut self) -> bool {
        let out_of_time = self.limit.wants_end();
        self.reply.cut = match self.idle_since {
            Some(since) if out_of_time || since.elapsed() >= LINGER => Some(Interruption::Lingering),
            _ if out_of_time && self.limit.expired => Some(Interruption::Timeout),
            _ if out_of_time || self.reply.log_error.is_some() => Some(Interruption::Stopped),
            _ if self.reply.transcript.unauthorized >= REFUSALS_BELIEVED => Some(Interruption::Unauthorized),
            _ => None,
        };
        self.reply.cut.is_some()
    }
}
