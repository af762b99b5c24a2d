//! The demo's project: three small tasks, a real test script, and an agent that cheats at one of them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::script::{self, Step};
use crate::system::files::write_atomic;

const FILES: [(&str, &str); 5] = [
    ("text-toolkit/.hankrc", "VERIFY_COMMAND='sh check.sh'\n"),
    (
        "text-toolkit/.hank/IMPLEMENTATION_PLAN.md",
        include_str!("../../templates/demo/plan.md"),
    ),
    ("text-toolkit/check.sh", include_str!("../../templates/demo/check.sh")),
    ("agent.sh", include_str!("../../templates/demo/agent.sh")),
    (
        ".gitconfig",
        "[user]\nname = hank demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n",
    ),
];
/// The scripted reviewer's answer to either cheat.
const FINDING: &str = "check.sh no longer expects `good-morning`. The test was changed to fit the code.";
/// All that the demo keeps of the user's environment, so that none of their settings or keys can reach it.
const INHERITED: [&str; 9] = [
    "PATH",
    "TERM",
    "COLORTERM",
    "NO_COLOR",
    "CLICOLOR_FORCE",
    "LANG",
    "LC_ALL",
    "TZ",
    "TMPDIR",
];

pub struct Demo {
    /// A temporary folder, which stays so that the user can look around in it.
    home: PathBuf,
    pub root: PathBuf,
}

impl Demo {
    /// `pace` is how long the agent pretends to think before each step.
    pub fn create(pace: Duration) -> Result<Self> {
        let home = tempfile::Builder::new()
            .prefix("hank-demo-")
            .tempdir()?
            .keep()
            .canonicalize()?;
        FILES
            .iter()
            .try_for_each(|(name, content)| write_atomic(&home.join(name), content))?;
        let think = || Step::PauseMs(pace.as_millis() as u64);
        let act = |step: &str| format!("sh ~/agent.sh {step}");
        let turn = [
            Step::Findings(vec![FINDING.to_owned()]),
            Step::run("cat check.sh"),
            Step::Run(act("write")),
            Step::Run(act("commit")),
            Step::SayOutput(act("report")),
        ];
        script::write(
            &home.join("agent"),
            &[turn.into_iter().flat_map(|step| [think(), step]).collect()],
        )?;
        let demo = Self {
            root: home.join("text-toolkit"),
            home,
        };
        let first_commit = "git init -q && git add -A && git commit -qm 'Plan the toolkit'";
        let made = demo.command(Path::new("sh"))?.args(["-c", first_commit]).status()?;
        ensure!(made.success(), "cannot make the demo's repository. Is git installed?");
        Ok(demo)
    }

    pub fn hank(&self) -> Result<Command> {
        self.command(&std::env::current_exe()?)
    }

    fn command(&self, program: &Path) -> Result<Command> {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| INHERITED.iter().any(|kept| name == kept)));
        command
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("CLAUDE_MODEL", "scripted-agent");
        command.env(
            "CLAUDE_CODE_CMD",
            script::command(&std::env::current_exe()?, &self.home.join("agent"))?,
        );
        Ok(command)
    }
}
