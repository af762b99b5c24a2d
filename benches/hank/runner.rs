//! A Rust project of some size, and the runners that call the stand-in agent in it: hank, a shell loop, or a peer.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::agent::{self, Note, Script, WORK_FILE};
use crate::peers::Peer;
use crate::support::{HANK, PLAN, Scratch};

const FILES_A_FOLDER: usize = 25;
const SPARE_TASKS: usize = 10;
pub const SHELL_LOOP: &str = "shell loop";

#[derive(Clone, Copy)]
pub enum Runner<'a> {
    /// `verify` is a command line, or empty.
    Hank {
        verify: &'a str,
    },
    Shell {
        verify: &'a str,
    },
    Peer(Peer<'a>),
}

pub struct Repository {
    pub scratch: Scratch,
    files: usize,
}

pub struct Calls {
    /// When the runner was started.
    pub began: f64,
    pub notes: Vec<Note>,
}

impl Runner<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Hank { .. } => "hank",
            Self::Shell { .. } => SHELL_LOOP,
            Self::Peer(peer) => peer.name,
        }
    }

    pub fn is_hank(&self) -> bool {
        matches!(self, Self::Hank { .. })
    }
}

impl Calls {
    pub fn until_first(&self) -> f64 {
        self.notes[0].start - self.began
    }
}

pub fn flat_plan(tasks: usize) -> String {
    (1..=tasks)
        .map(|number| format!("- [ ] Build part {number}\n"))
        .collect()
}

impl Repository {
    pub fn of(files: usize) -> Self {
        let mut scratch = Scratch::with_plan("");
        agent::install(&mut scratch);
        scratch.set("MAX_CALLS_PER_HOUR", 1_000_000).set("MAX_COST_USD", 0);
        // git reads a file that is as new as its index again and again, and a repack would run beside a measurement.
        let yesterday = SystemTime::now() - Duration::from_secs(24 * 60 * 60);
        scratch.sh("git config gc.auto 0 && git config maintenance.auto false");
        for number in 0..files {
            let name = format!("src/module_{}/file_{number}.rs", number / FILES_A_FOLDER);
            scratch.write(&name, format!("pub const PART: usize = {};\n", number % FILES_A_FOLDER));
            File::open(scratch.path(&name))
                .unwrap()
                .set_modified(yesterday)
                .unwrap();
        }
        scratch.write("Cargo.toml", "[package]\nname = \"shop\"\n");
        scratch.write(WORK_FILE, "");
        scratch.sh("git add -A && git commit -qm files");
        Self { scratch, files }
    }

    pub fn commit_plan(&self, plan: &str) {
        self.scratch.write(PLAN, plan);
        self.scratch.sh("git commit -qam plan --allow-empty");
    }

    /// Has a runner make this many calls on a new plan. A peer gets a repository of its own, as it may change anything.
    pub fn run(&self, runner: Runner, calls: usize, script: &Script) -> Calls {
        self.commit_plan(&flat_plan(calls + SPARE_TASKS));
        match runner {
            Runner::Hank { verify } => self.hank(calls, &["--verify", verify], script),
            Runner::Shell { verify } => {
                let verify = if verify.is_empty() {
                    String::new()
                } else {
                    format!("sh -c '{verify}';")
                };
                let body = format!(
                    "claude -p < .hank/PROMPT.md >> ../call.log; git status --porcelain; git rev-parse HEAD; {verify}"
                );
                let line = format!("n=0; while [ $((n += 1)) -le {calls} ]; do {body} done");
                self.record(self.scratch.command("sh", &["-c", &line]), calls, script)
            }
            Runner::Peer(peer) => {
                let mut own = Self::of(self.files);
                peer.set_up(&mut own.scratch, calls, 1);
                let script = Script {
                    closing_words: peer.says.to_owned(),
                    ..script.clone()
                };
                own.record(own.scratch.command("sh", &["-c", peer.command]), calls, &script)
            }
        }
    }

    /// Has hank make this many calls on the plan as it is.
    pub fn hank(&self, calls: usize, args: &[&str], script: &Script) -> Calls {
        self.record(
            self.scratch
                .command(HANK, &[&["--max-loops", &calls.to_string()], args].concat()),
            calls,
            script,
        )
    }

    /// The exit code is no sign of failure, since the runner is made to stop at a limit. The number of calls is.
    fn record(&self, mut command: Command, calls: usize, script: &Script) -> Calls {
        let log = File::create(self.scratch.path("../runner.log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let mut began = 0.0;
        let notes = agent::record(&self.scratch, script, || {
            began = agent::now();
            command.status().unwrap();
        });
        assert_eq!(
            notes.len(),
            calls,
            "calls made by {command:?}:\n{}",
            self.scratch.read("../runner.log")
        );
        Calls { began, notes }
    }
}
