//! The CLI's command line for one call.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use crate::engine::context::Run;
use crate::engine::lane::Lane;
use crate::model::cost::Purpose;
use crate::model::event::CallStarted;
use crate::system::claude::{self};
use crate::system::project::Project;
use crate::system::sandbox::{self};

/// No permission rule, hook or MCP server in any of the user's settings can add to this.
const READ_ONLY: [&str; 7] = [
    "--tools",
    "Read,Glob,Grep",
    "--allowedTools",
    "Read,Glob,Grep",
    "--strict-mcp-config",
    "--permission-mode",
    "dontAsk",
];
const FINDINGS_SCHEMA: &str =
    r#"{"type":"object","properties":{"findings":{"type":"array","items":{"type":"string"}}},"required":["findings"]}"#;
impl Lane {
    pub(super) fn bare_command(&self, run: &Run) -> Result<Command> {
        let mut command = claude::command(&run.settings.claude_command, &self.workspace()?.root);
        run.furnish(&mut command, self.seat.marks(self.number));
        Ok(command)
    }

    pub(super) fn command(&self, run: &Run, start: &CallStarted, share_usd: Option<f64>) -> Result<Command> {
        let (mut command, settings) = (self.bare_command(run)?, &run.settings);
        command.args([
            if start.resumed { "--resume" } else { "--session-id" },
            &start.session.id,
        ]);
        let schema = (start.purpose == Purpose::Review).then(|| FINDINGS_SCHEMA.to_owned());
        let budget = share_usd.map(|dollars| dollars.to_string());
        for (flag, value) in [
            ("--model", self.named_model(run)),
            ("--effort", settings.effort.clone()),
            ("--max-budget-usd", budget),
            ("--json-schema", schema),
        ] {
            command.args(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        if settings.teams {
            command.env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
        }
        if matches!(start.purpose, Purpose::DryRun | Purpose::Review) {
            command
                .args(READ_ONLY)
                .args(["--settings", &json!({"disableAllHooks": true}).to_string()]);
        } else {
            permit(&mut command, run, &self.workspace()?.root)?;
        }
        Ok(command)
    }
}

fn permit(command: &mut Command, run: &Run, root: &Path) -> Result<()> {
    let mut permissions = run.permissions(root);
    let mut settings = permissions.settings_json();
    if run.switches.sandbox {
        permissions.allow.push(sandbox::ANY_COMMAND.to_owned());
        let confinement = sandbox::settings(&run.project, &Project::at(root)?)?;
        confinement
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| settings[name] = value.clone());
    }
    command
        .args(["--settings", &settings.to_string()])
        .args(permissions.cli_args());
    Ok(())
}
