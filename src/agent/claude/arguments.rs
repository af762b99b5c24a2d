//! The CLI's command line for one call.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Map, Value};

use super::judge_hook;
use super::provider::Provider;
use crate::agent::call::{Access, Call};
use crate::policy::permissions::{Permissions, Rules};
use crate::system::process::child_env::ChildEnv;
use crate::system::project::Project;
use crate::system::sandbox;

const HEADLESS: [&str; 4] = ["-p", "--output-format", "stream-json", "--verbose"];
/// No permission rule in any of the user's settings can add to this.
const READ_ONLY: [&str; 6] = [
    "--tools",
    "Read,Glob,Grep",
    "--allowedTools",
    "Read,Glob,Grep",
    "--permission-mode",
    "dontAsk",
];
/// Leaves out the repository's `CLAUDE.md`, settings and skills.
const USER_SETTINGS_ONLY: [&str; 3] = ["--setting-sources", "user", "--disable-slash-commands"];
/// The other ways in which a builder's words would reach its reviewer unasked: `@file` in the prompt, a folder's own
/// `CLAUDE.md`, saved memories, and commit messages.
const NO_ADDED_CONTEXT: [(&str, &str); 4] = [
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    ("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS", "1"),
];
const FINDINGS_SCHEMA: &str =
    r#"{"type":"object","properties":{"findings":{"type":"array","items":{"type":"string"}}},"required":["findings"]}"#;
const TEAM_TOOLS: [&str; 5] = ["SendMessage", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"];

/// What stays the same for every call of a run.
pub struct Arguments {
    /// `CLAUDE_CODE_CMD`, with the program's absolute path.
    pub words: Vec<String>,
    pub project: Project,
    pub provider: Provider,
    pub sandbox: bool,
    pub teams: bool,
}

impl Arguments {
    pub fn for_call(&self, call: &Call) -> Result<Command> {
        let mut command = self.headless(call.dir, call.env);
        let session_flag = if call.resumed { "--resume" } else { "--session-id" };
        command.args([session_flag, &call.session.id]);
        if let Some(model) = call.model {
            command.args(["--model", model]);
        }
        if let Some(effort) = call.effort {
            command.args(["--effort", effort]);
        }
        if let Some(dollars) = call.budget_usd {
            command.args(["--max-budget-usd", &dollars.to_string()]);
        }
        if self.teams {
            command.env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
        }
        match &call.access {
            Access::Work(rules) => self.permit(&mut command, rules, call)?,
            Access::Read => {
                command.args(READ_ONLY).args(without_hooks_or_servers(Map::new()));
            }
            Access::Review => {
                command.args(["--json-schema", FINDINGS_SCHEMA]);
                command
                    .args(READ_ONLY)
                    .args(without_hooks_or_servers(self.provider.settings.clone()));
                command.envs(self.provider.env.iter().cloned());
                command.args(USER_SETTINGS_ONLY).envs(NO_ADDED_CONTEXT);
            }
        }
        Ok(command)
    }

    /// For a slash command that leaves the session as it is.
    pub fn for_query(&self, dir: &Path, env: &ChildEnv, session_id: &str) -> Command {
        let mut command = self.headless(dir, env);
        command.args(["--resume", session_id, "--no-session-persistence"]);
        command.args(without_hooks_or_servers(Map::new()));
        command
    }

    pub fn permissions(&self, rules: &Rules, dir: &Path) -> Permissions {
        let mut rules = rules.clone();
        if self.teams {
            rules.extra_tools.extend(TEAM_TOOLS.map(str::to_owned));
        }
        let mut permissions = rules.permissions(dir);
        permissions.judge.in_sandbox = self.sandbox;
        permissions
    }

    fn headless(&self, dir: &Path, env: &ChildEnv) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(HEADLESS).current_dir(dir);
        env.apply(&mut command);
        command
    }

    fn permit(&self, command: &mut Command, rules: &Rules, call: &Call) -> Result<()> {
        let mut permissions = self.permissions(rules, call.dir);
        let mut settings = permissions.settings_json();
        if permissions.uses_judge() {
            settings["hooks"] = judge_hook::settings(&permissions.judge)?;
        }
        if self.sandbox {
            permissions.allow.push(sandbox::ANY_COMMAND.to_owned());
            let place = Project::at(call.dir)?;
            if let Value::Object(confinement) =
                sandbox::settings(&self.project, &place, &rules.detected_tools, call.env)?
            {
                for (name, value) in confinement {
                    settings[name] = value;
                }
            }
        }
        command.args(["--settings", &settings.to_string()]);
        command.args(permissions.cli_args());
        Ok(())
    }
}

fn without_hooks_or_servers(mut settings: Map<String, Value>) -> [String; 3] {
    settings.insert("disableAllHooks".to_owned(), true.into());
    [
        "--strict-mcp-config".to_owned(),
        "--settings".to_owned(),
        Value::Object(settings).to_string(),
    ]
}
