//! Whether the project's tasks, verify command, tools and hooks are in order.

use std::path::Path;

use anyhow::{Result, ensure};

use super::check::Check;
use crate::config::hankrc::assignment;
use crate::config::{Settings, TaskSource};
use crate::hooks::install::{self, Installation};
use crate::model::task::Board;
use crate::model::text::one_line;
use crate::policy::permissions::Rules;
use crate::policy::schedule;
use crate::sources::plan_file::PlanFile;
use crate::sources::task_files;
use crate::system::commands;
use crate::system::detect::detect;
use crate::system::files::read_document;
use crate::system::git::Git;
use crate::system::git::exclude::tracked_records;
use crate::system::github::Access;
use crate::system::process::child_env::ChildEnv;
use crate::system::project::Project;
use crate::system::project::lock;
use crate::system::project::repos;
use crate::system::project::settings_guard;

pub fn tasks(project: &Project, settings: &Settings, plan: Option<&Path>) -> Check {
    let board = match settings.source {
        TaskSource::Github => {
            let access = Access::find(&Git::new(&project.root), settings.github_api_url.as_deref());
            return Check::of(
                "github",
                access.map(|access| format!("{}, and a token is set", access.repository)),
            );
        }
        TaskSource::Hplan => crate::sources::read_board(project, "hplan", ""),
        TaskSource::Plan => PlanFile::open(project, plan, settings.plan_mode).map(PlanFile::into_board),
    };
    board
        .and_then(|board| counts(project, &board, plan.is_some() || task_files::has_own_plan(project)))
        .unwrap_or_else(|error| Check::problem("plan", error))
}

fn counts(project: &Project, board: &Board, has_prose: bool) -> Result<Check> {
    schedule::check(board)?;
    Ok(match board.counts() {
        Some(it) => Check::ok(
            "plan",
            &format!(
                "{} open, {} done, {} optional, {} blocked. Read as {}",
                it.open, it.done, it.optional, it.blocked, board.format
            ),
        ),
        None if has_prose => Check::warning(
            "plan",
            &format!("hank cannot count it. {}", crate::model::plan::HOW_TO_COUNT),
        ),
        None => Check::warning(
            "plan",
            &format!(
                "there are no tasks yet. {}",
                task_files::advice(project)
                    .as_deref()
                    .unwrap_or("Run `hank --goal \"what to build\"`, or `hank --mode plan`.")
            ),
        ),
    })
}

/// What the settings name: the prompt, the verify command and the tools.
pub fn setup(project: &Project, settings: &Settings) -> Vec<Check> {
    let unreadable = settings
        .prompt_file
        .as_deref()
        .and_then(|prompt| read_document(prompt).err());
    let mut checks = Vec::from_iter(unreadable.map(|error| Check::problem("prompt", error)));
    let detected = detect(&project.root);
    let origin = if settings.verify_command.is_some() {
        ""
    } else {
        " (detected)"
    };
    let Some(command) = settings
        .verify_command
        .clone()
        .or(detected.verify_command)
        .filter(|it| !it.is_empty())
    else {
        let state = if origin.is_empty() {
            "it is turned off"
        } else {
            "no tests were found"
        };
        checks.push(Check::warning(
            "verify",
            &format!("{state}, so nothing checks the agent's work. Set VERIFY_COMMAND in .hankrc."),
        ));
        return checks;
    };
    checks.push(Check::of(
        "verify",
        can_start(&command, project, settings).map(|()| format!("{}{origin}", one_line(&command, 200))),
    ));

    let rules = Rules {
        allowed_tools: settings.allowed_tools.clone(),
        extra_tools: settings.extra_tools.clone(),
        detected_tools: detected.tools,
        verify_command: Some(command.clone()),
        ..Rules::default()
    };
    checks.push(
        match commands::refusal(&rules, &project.root, &project.root, &command, &ChildEnv::default()) {
            Some(refusal) if !settings.sandbox && !refusal.rules.is_empty() => {
                let line = assignment("EXTRA_TOOLS", &[rules.extra_tools, refusal.rules].concat().join(","));
                Check::problem(
                    "tools",
                    format!("the agent may not run the verify command. Put this in .hankrc: {line}"),
                )
            }
            Some(refusal) if !settings.sandbox => Check::warning(
                "tools",
                &format!("the agent may not run the verify command: {}.", refusal.reason),
            ),
            _ => Check::ok("tools", "they cover the verify command"),
        },
    );
    checks
}

/// Only a line's first program can be judged without running it.
fn can_start(command: &str, project: &Project, settings: &Settings) -> Result<()> {
    let program = command.split_whitespace().next().unwrap_or_default();
    let is_plain = program.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
    let mut lookup = std::process::Command::new("sh");
    lookup
        .args(["-c", "command -v \"$1\"", "sh", program])
        .envs(settings.exports.iter().cloned());
    let is_found = !is_plain || lookup.current_dir(&project.root).output()?.status.success();
    ensure!(
        is_found,
        "cannot find `{program}`, which `{}` needs. Install it, or change VERIFY_COMMAND.",
        one_line(command, 200)
    );
    Ok(())
}

pub fn hooks(project: &Project) -> Check {
    let places = [Some(project.root.join(".claude")), install::user_claude_dir().ok()];
    let mut check = Check::ok("hooks", "not installed (they are optional: `hank plan install`)");
    for (place, flag) in places.iter().zip(["", " --user"]) {
        check = match place.as_deref().map(install::inspect) {
            None | Some(Installation::Absent) => continue,
            Some(Installation::Unreadable(why)) => return Check::problem("hooks", why),
            Some(Installation::Partial(missing)) => {
                return Check::warning(
                    "hooks",
                    &format!("missing: {}. Run `hank plan install{flag}`.", missing.join(", ")),
                );
            }
            Some(Installation::Installed) if which::which("hank").is_err() => {
                Check::warning("hooks", "installed, but they cannot find `hank`. Put it on your PATH.")
            }
            Some(Installation::Installed) => Check::ok("hooks", "installed"),
        };
    }
    check
}

/// What earlier runs left that would hold up the next. Nothing is said when there is nothing.
pub fn history(project: &Project) -> Vec<Check> {
    let mut checks = Vec::new();
    if let Some(pid) = lock::holder(project) {
        checks.push(Check::warning(
            "run",
            &format!("one is going on (process {pid}). Watch it with `hank --monitor`."),
        ));
    }
    for change in settings_guard::changes(project).unwrap_or_default() {
        checks.push(Check::problem(
            "settings",
            format!("{change}. If you meant that, run `hank --accept-settings`."),
        ));
    }
    if let tracked @ [_, ..] = &tracked_records(project).unwrap_or_default()[..] {
        let fix = format!("git rm -r --cached {}", tracked.join(" "));
        checks.push(Check::warning(
            "records",
            &format!("git tracks hank's logs. Untrack them with `{fix}`."),
        ));
    }
    if project.repos_file().exists() {
        checks.extend(
            repos::load(project)
                .err()
                .map(|error| Check::warning("repos", &format!("{error:#}"))),
        );
    }
    checks
}
