//! A stand-in for `claude` that any runner can call, and that notes when it started and ended.
//!
//! It is this program under another name, so that little of its own start-up falls into a gap.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::support::{PLAN, Scratch, json};
use crate::usage::Usage;

pub const WORK_FILE: &str = "work.txt";
/// A call of the real CLI, whose closing words are "Added the greeting." and a status of `IN_PROGRESS`.
const STREAM: &str = include_str!("../../tests/fixtures/claude/success.jsonl");

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Script {
    pub closing_words: String,
    /// Reports `COMPLETE`.
    pub completes: bool,
    /// A command line that must pass once the work is done.
    pub before_commit: Option<String>,
    /// Printed in the first call.
    pub flood: Option<Flood>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Flood {
    pub lines: usize,
    pub bytes_a_line: usize,
}

/// One call. Times are in seconds, as [`now`] gives them.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub start: f64,
    pub end: f64,
    /// Of the runner, as the call began.
    pub runner: Option<Usage>,
}

pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

pub fn install(scratch: &mut Scratch) {
    std::os::unix::fs::symlink(std::env::current_exe().unwrap(), scratch.base.join("bin/claude")).unwrap();
    scratch.env.remove("CLAUDE_CODE_CMD");
}

/// The calls that are made during `run`.
pub fn record(scratch: &Scratch, script: &Script, run: impl FnOnce()) -> Vec<Note> {
    scratch.write("../home/script.json", json!(script).to_string());
    scratch.write("../home/notes.jsonl", "");
    run();
    scratch
        .rows("../home/notes.jsonl")
        .into_iter()
        .map(|row| serde_json::from_value(row).unwrap())
        .collect()
}

/// From each call's end to the next one's start.
pub fn gaps(notes: &[Note]) -> Vec<f64> {
    notes.windows(2).map(|pair| pair[1].start - pair[0].end).collect()
}

pub fn is_this_process() -> bool {
    std::env::args_os()
        .next()
        .is_some_and(|name| Path::new(&name).ends_with("claude"))
}

/// Changes a file, ticks a task and commits.
pub fn play() {
    let start = now();
    if std::env::args().any(|arg| arg == "--version") {
        return println!("2.1.358 (Claude Code)");
    }
    let runner = Usage::of(std::os::unix::process::parent_id());
    let home = std::env::home_dir().unwrap();
    let script: Script = serde_json::from_slice(&std::fs::read(home.join("script.json")).unwrap()).unwrap();
    let mut notes = File::options().append(true).open(home.join("notes.jsonl")).unwrap();
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();

    std::fs::write(WORK_FILE, format!("{start}\n")).unwrap();
    if let Some(line) = &script.before_commit {
        let output = Command::new("sh").args(["-c", line]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    std::fs::write(PLAN, std::fs::read_to_string(PLAN).unwrap().replacen("[ ]", "[x]", 1)).unwrap();
    assert!(
        Command::new("git")
            .args(["commit", "-qam", "work"])
            .status()
            .unwrap()
            .success()
    );

    let (init, rest) = STREAM.split_once('\n').unwrap();
    println!("{init}");
    script
        .flood
        .filter(|_| notes.metadata().unwrap().len() == 0)
        .into_iter()
        .for_each(print_flood);
    let rest = rest.replace("Added the greeting.", &script.closing_words);
    print!(
        "{}",
        if script.completes {
            rest.replace("IN_PROGRESS", "COMPLETE")
        } else {
            rest
        }
    );
    notes
        .write_all(
            format!(
                "{}\n",
                json!(Note {
                    start,
                    end: now(),
                    runner
                })
            )
            .as_bytes(),
        )
        .unwrap();
}

/// The agent's own text and tool results by turns, starting with its text, which is the more work to read.
fn print_flood(Flood { lines, bytes_a_line }: Flood) {
    let openings = [
        r#"{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":""#,
        r#"{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":""#,
    ];
    let (mut out, words) = (
        BufWriter::with_capacity(1 << 16, std::io::stdout().lock()),
        "many words".repeat(100),
    );
    for opening in openings.into_iter().cycle().take(lines) {
        let text = std::iter::repeat_n(words.as_str(), bytes_a_line / words.len());
        let line = std::iter::once(opening).chain(text).chain(["\"}]}}\n"]);
        line.for_each(|piece| out.write_all(piece.as_bytes()).unwrap());
    }
    out.flush().unwrap();
}
