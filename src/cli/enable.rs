//! `hank-enable`: sets up this repository, asking what the flags leave open if there is a terminal.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail, ensure};

use super::usage::usage_error;
use crate::config::{BadFlag, TaskSource, keys};
use crate::model::text::{count, one_line, plain};
use crate::setup::changes::Applied;
use crate::setup::enable::{Guess, Origin, Outcome, Refusal, Request, Site};
use crate::setup::interrupts::Interrupts;
use crate::setup::notifications::Notify;
use crate::setup::{trial, wizard};
use crate::system::console::{self, BOLD, GOOD, paint};
use crate::system::project::Project;

/// The flags that `hank-enable` and `hank-enable-ci` share.
#[derive(Debug, clap::Args)]
pub struct Answers {
    /// Import tasks from beads, github, prd or none; github also becomes the project's source
    #[arg(long, value_name = "SOURCE")]
    from: Option<String>,
    /// The requirements document: Markdown, or a Ralph-style prd.json [default: the first one found]
    #[arg(long, value_name = "FILE")]
    prd: Option<PathBuf>,
    /// Import the GitHub issues with this label [default: hank and hank-task]
    #[arg(long, value_name = "LABEL")]
    label: Option<String>,
    /// Import no tasks
    #[arg(long)]
    skip_tasks: bool,
    /// The project's name [default: detected]
    #[arg(long, value_name = "NAME")]
    project_name: Option<String>,
    /// The project's language [default: detected]
    #[arg(long, value_name = "TYPE")]
    project_type: Option<String>,
    /// The command that must pass before work counts as done; '' turns it off [default: detected]
    #[arg(long, value_name = "CMD")]
    verify: Option<String>,
    /// Permission rules that replace the detected ones
    #[arg(long, value_name = "RULES")]
    allowed_tools: Option<String>,
    /// Permission rules to add, such as "Bash(docker *)"
    #[arg(long, value_name = "RULES")]
    extra_tools: Option<String>,
    /// Dollars for one run; 0 for no limit
    #[arg(long, value_name = "USD")]
    budget: Option<String>,
    /// Time for one run, such as 8h; 0 for no limit
    #[arg(long, value_name = "TIME")]
    max_time: Option<String>,
    /// Who is told when a run ends: desktop, a webhook's address, a command, or none
    #[arg(long, value_name = "HOW")]
    notify: Option<String>,
    /// Run in the sandbox from now on
    #[arg(long, overrides_with = "no_sandbox")]
    sandbox: bool,
    /// Do not offer the sandbox
    #[arg(long)]
    no_sandbox: bool,
    /// Calls in any hour
    #[arg(long, value_name = "N")]
    calls: Option<String>,
    /// Add the /hplan skill and its planning hooks to .claude/
    #[arg(long, overrides_with = "no_hooks")]
    hooks: bool,
    /// Leave .claude/ alone
    #[arg(long)]
    no_hooks: bool,
    /// Write a GitHub Actions workflow in which N runners turn issues into pull requests [default: 2]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "2")]
    actions: Option<u32>,
    /// Replace hank's files that exist, keeping a copy in .hank/backups/
    #[arg(long)]
    force: bool,
    /// Print the version
    #[arg(short, long)]
    pub version: bool,
}

#[derive(Debug, clap::Args)]
pub struct EnableArgs {
    #[command(flatten)]
    answers: Answers,
    /// Run the verify command before writing anything
    #[arg(long, overrides_with = "no_try")]
    r#try: bool,
    /// Do not offer to run the verify command
    #[arg(long)]
    no_try: bool,
    /// Ask nothing, as when there is no terminal
    #[arg(short = 'y', long, visible_alias = "yes")]
    non_interactive: bool,
}

impl Answers {
    pub fn into_request(self) -> Result<Request> {
        let unknown = |name: &str| anyhow!("`{}` is no source. Use beads, github, prd or none.", one_line(name, 60));
        let named = self
            .from
            .map(|name| name.parse().map_err(|_| unknown(&name)))
            .transpose()?;
        let implied = self.prd.is_some().then_some(Origin::Prd);
        let mut request = Request {
            from: if self.skip_tasks {
                Some(Origin::None)
            } else {
                named.or(implied)
            },
            prd: self.prd,
            label: self.label,
            notify: self
                .notify
                .map(|answer| Notify::parse(&answer, "--notify"))
                .transpose()
                .map_err(BadFlag)?,
            sandbox: either(self.sandbox, self.no_sandbox),
            hooks: either(self.hooks, self.no_hooks),
            runners: self.actions,
            force: self.force,
            ..Request::default()
        };
        for (key, flag, given) in [
            ("PROJECT_NAME", "--project-name", self.project_name),
            ("PROJECT_TYPE", "--project-type", self.project_type),
            ("VERIFY_COMMAND", "--verify", self.verify),
            ("ALLOWED_TOOLS", "--allowed-tools", self.allowed_tools),
            ("EXTRA_TOOLS", "--extra-tools", self.extra_tools),
            ("MAX_COST_USD", "--budget", self.budget),
            ("MAX_TIME", "--max-time", self.max_time),
            ("MAX_CALLS_PER_HOUR", "--calls", self.calls),
        ] {
            if let Some(text) = given {
                request.choices.set(key, keys::tidy(key, flag, &text).map_err(BadFlag)?);
            }
        }
        Ok(request)
    }
}

fn either(yes: bool, no: bool) -> Option<bool> {
    (yes || no).then_some(yes)
}

pub fn run(args: EnableArgs) -> Result<ExitCode> {
    if args.answers.version {
        console::print(concat!("hank ", env!("CARGO_PKG_VERSION")));
        return Ok(ExitCode::SUCCESS);
    }
    enable(args).or_else(|error| match error.downcast_ref::<Refusal>() {
        Some(refusal) => {
            console::error(refusal);
            Ok(exit_code(refusal).into())
        }
        None => Err(error),
    })
}

pub fn exit_code(refusal: &Refusal) -> u8 {
    match refusal {
        Refusal::AlreadyEnabled => 2,
        Refusal::NoDocument(_) => 4,
    }
}

fn enable(args: EnableArgs) -> Result<ExitCode> {
    let mut request = args
        .answers
        .into_request()
        .map_err(|error| usage_error(error.to_string()))?;
    let site = Site::inspect(Project::at(&std::env::current_dir()?)?, request.force)?;
    let adds_something =
        request.runners.is_some() || request.hooks == Some(true) || request.from == Some(Origin::Github);
    if site.is_enabled && !request.force && !adds_something {
        bail!(Refusal::AlreadyEnabled);
    }
    let interrupts = Interrupts::watch()?;
    if console::can_ask() && !args.non_interactive && !(site.is_enabled && adds_something) {
        wizard::ask(&site, &mut request, either(args.r#try, args.no_try), &interrupts)?;
    } else if args.r#try {
        let known = site
            .settings
            .verify_command
            .as_ref()
            .or(site.detected.verify_command.as_ref());
        let command = request
            .choices
            .get("VERIFY_COMMAND")
            .or(known.map(String::as_str))
            .unwrap_or_default();
        ensure!(
            command.is_empty() || trial::passes(&site, &request, command, &interrupts)?,
            "the verify command fails, so nothing was written. Mend it, or name another with --verify."
        );
    }
    let has_workflow = request.runners.is_some();
    tell(&site.project, &site.enable(request, Guess::Trackers, &interrupts)?);
    if has_workflow {
        console::say("The top of the workflow lists the secrets and variables to set before you push it.");
    }
    Ok(ExitCode::SUCCESS)
}

pub fn tell(project: &Project, outcome: &Outcome) {
    console::say("");
    tell_files(&outcome.applied);
    outcome.warnings.iter().for_each(console::warn);
    let imported = match outcome.tasks_imported {
        0 => String::new(),
        tasks => format!(" {} imported.", count(tasks, "task")),
    };
    console::say(format_args!(
        "\n{}{imported} Commit these files, then:",
        paint(GOOD.bold(), "hank is enabled.")
    ));
    tell_next(project);
}

pub fn tell_files(applied: &Applied) {
    for (verb, files) in [
        ("created", &applied.created),
        ("changed", &applied.changed),
        ("kept", &applied.kept),
    ] {
        files
            .iter()
            .for_each(|file| console::say(format_args!("  {verb:<8} {}", plain(file))));
    }
    if let Some(backup) = &applied.backup {
        console::say(format_args!("What was replaced is in {backup}/."));
    }
}

pub fn tell_next(project: &Project) {
    let has_tasks = crate::sources::read_board(project, "", "").is_ok_and(|board| board.counted);
    let source = crate::system::project::settings::load(&project.root, &[]).map(|config| config.settings.source);
    let steps: &[_] = if has_tasks || source.is_ok_and(|source| source != TaskSource::Plan) {
        &[("hank", "work through the tasks")]
    } else {
        &[
            ("hank --goal \"what to build\"", "plan it, then build it"),
            ("hank --mode plan", "or plan from .hank/specs/"),
        ]
    };
    for (command, effect) in [("hank --doctor", "check everything, with no paid call")]
        .iter()
        .chain(steps)
    {
        console::say(format_args!("  {} {effect}", paint(BOLD, format!("{command:<29}"))));
    }
}
