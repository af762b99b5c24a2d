//! A scratch git repository with its own home, in which `hank` runs against the scripted agent.

#![allow(dead_code, unused_imports)]

pub mod dashboard;
pub mod github;
mod hang;
pub mod phased;
pub mod pty;
mod server;
pub mod staged;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use hang::{AWAIT_RELEASE, HANG, alive, assert_ended, named_lock};
use hank::demo::script;
pub use hank::demo::script::{Call, REPLY_COST_USD, Step, Turn};
pub use serde_json::{Value, json};
pub use server::serve;

pub const HANK: &str = env!("CARGO_BIN_EXE_hank");
pub const PLAN: &str = ".hank/IMPLEMENTATION_PLAN.md";
/// Shell commands for the agent: tick the first open box, change the project, commit.
pub const TICK: &str = "p=.hank/IMPLEMENTATION_PLAN.md && t=$(awk '!done && sub(/\\[ \\]/, \"[x]\") { done = 1 } 1' $p) \
                        && printf '%s\\n' \"$t\" > $p";
pub const CHANGE: &str = "echo \"$HANK_TASK\" > \"work-$HANK_RUN-$HANK_LOOP.txt\"";
pub const COMMIT: &str = "git add -A && git commit -qm work";
/// Ticks the task in hand, and no other if that one is ticked already.
pub const TICK_OWN: &str =
    "p=.hank/IMPLEMENTATION_PLAN.md && t=$(sed \"s/\\[ \\] $HANK_TASK\\$/[x] $HANK_TASK/\" $p) && echo \"$t\" > $p";

pub fn bash(commands: &[&str]) -> Step {
    Step::run(commands.join(" && "))
}

pub fn going_on() -> Step {
    Step::status("IN_PROGRESS", false, "carry on")
}

pub fn finished() -> Step {
    Step::status("COMPLETE", true, "nothing left")
}

pub fn blocked(reason: &str) -> Step {
    Step::status("BLOCKED", false, reason)
}

/// An agent that finishes one task a call, and says so with the last.
pub fn honest(tasks: usize) -> Vec<Turn> {
    (1..=tasks)
        .map(|n| {
            vec![
                bash(&[CHANGE, TICK, COMMIT]),
                if n == tasks { finished() } else { going_on() },
            ]
        })
        .collect()
}

/// Waits, generously, for something that must happen.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Scratch {
    /// Holds the project, the home and the agent's script.
    pub base: PathBuf,
    pub root: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    _folder: tempfile::TempDir,
}

impl Scratch {
    /// A repository with one commit, not yet a hank project.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        for name in ["project", "home", "tmp", "bin"] {
            std::fs::create_dir(base.join(name)).unwrap();
        }
        std::os::unix::fs::symlink(HANK, base.join("bin/hank")).unwrap();
        let path = |name: &str| base.join(name).display().to_string();
        let env = [
            ("HOME", path("home")),
            ("TMPDIR", path("tmp")),
            ("PATH", format!("{}:{}", path("bin"), std::env::var("PATH").unwrap())),
            ("TZ", "UTC".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("ANTHROPIC_API_KEY", "dummy-key".into()),
            ("GITHUB_API_URL", "http://127.0.0.1:9".into()),
            (
                "CLAUDE_CODE_CMD",
                script::command(Path::new(HANK), &base.join("agent")).unwrap(),
            ),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let this = Self {
            root: base.join("project"),
            base,
            env,
            _folder: folder,
        };
        this.write(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        this.sh("git init -q && echo hello > README.md && git add -A && git commit -qm start");
        this.script(&[vec![going_on()]]);
        this
    }

    /// A project with this plan, a prompt, and `true` as its verify command, all committed.
    pub fn with_plan(plan: &str) -> Self {
        let this = Self::new();
        this.enable(".", plan);
        this
    }

    /// Tasks named "Build part 1" and so on, with an honest agent.
    pub fn with_tasks(tasks: usize) -> Self {
        let this = Self::with_plan(
            &(1..=tasks)
                .map(|n| format!("- [ ] Build part {n}\n"))
                .collect::<String>(),
        );
        this.script(&honest(tasks));
        this
    }

    pub fn enable(&self, folder: &str, plan: &str) {
        self.write(&format!("{folder}/.hankrc"), "VERIFY_COMMAND=true\n");
        self.write(
            &format!("{folder}/.hank/PROMPT.md"),
            "Do the next task, tick it and commit.\n",
        );
        self.write(&format!("{folder}/{PLAN}"), plan);
        self.sh(&format!("cd {folder} && git add -A && git commit -qm enable"));
    }

    /// Sets an environment variable, and so any setting.
    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.env.insert(name.to_owned(), value.to_string());
        self
    }

    /// Call N of the agent, counted over all runs, plays turn N. The last turn repeats.
    pub fn script(&self, turns: &[Turn]) {
        script::write(&self.base.join("agent"), turns).unwrap();
    }

    pub fn calls(&self) -> Vec<Call> {
        script::calls(&self.base.join("agent"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    /// A program to be run in the project, with nothing of the real environment.
    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .envs(&self.env)
            .stdin(Stdio::null());
        command
    }

    /// A shell command that must succeed; gives its output, trimmed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Done::of(&mut self.command("sh", &["-c", script]), "")
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }

    pub fn hank(&self, args: &[&str]) -> Done {
        self.hank_in(".", args, "")
    }

    pub fn hank_in(&self, folder: &str, args: &[&str], stdin: &str) -> Done {
        Done::of(self.command(HANK, args).current_dir(self.path(folder)), stdin)
    }

    /// Starts `hank` without waiting for it. It is killed if the test ends first.
    pub fn start(&self, args: &[&str]) -> Running {
        let log = std::fs::File::options()
            .create(true)
            .append(true)
            .open(self.base.join("started.log"))
            .unwrap();
        Running(
            self.command(HANK, args)
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.hank(&[args, &["--json"]].concat()).exits(0).stdout).unwrap()
    }

    pub fn status(&self) -> Value {
        self.json(&["--status"])
    }

    pub fn rows(&self, name: &str) -> Vec<Value> {
        let text = std::fs::read_to_string(self.path(name)).unwrap_or_default();
        text.lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    /// The details of the journal's events of one type.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let rows = self.rows(".hank/audit_log.jsonl").into_iter();
        rows.filter(|row| row["event_type"] == kind)
            .map(|row| row["details"].clone())
            .collect()
    }

    pub fn costs(&self) -> Vec<Option<f64>> {
        self.rows(".hank/cost_log.jsonl")
            .iter()
            .map(|row| row["cost_usd"].as_f64())
            .collect()
    }
}

impl Drop for Scratch {
    /// A test that gave up waiting says nothing of what hank was doing meanwhile.
    fn drop(&mut self) {
        if std::thread::panicking()
            && let Ok(log) = std::fs::read(self.base.join("started.log"))
        {
            eprintln!("hank printed:\n{}", String::from_utf8_lossy(&log));
        }
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Done {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "{text:?} is not in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} is in:\n{}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), signal).unwrap();
    }

    /// The exit code, or `None` if a signal killed it.
    #[track_caller]
    pub fn wait(&mut self) -> Option<i32> {
        until("hank has exited", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
