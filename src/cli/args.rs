//! The raw command line. What acts on a project's loop is a flag; separate programs are subcommands.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  hank demo                          See a whole run, with no account
  hank --goal \"Add CSV export\"       Set up, plan and build in this repository
  hank --budget 20 --max-time 8h     Work through the plan overnight
  hank --workers 4 --review          Run independent tasks together, then review the result
  hank --source github --pr          Turn labelled issues into pull requests
  hank --report                      Read what happened

Exit codes: 0 finished, 1 could not start or record, 2 wrong usage, 3 needs a person, 4 a limit was reached.";

/// `--retry` is an action too, but outside their group, since `--say` may go with it.
const NOT_WITH_RETRY: [&str; 33] = [
    "stop",
    "pause",
    "unpause",
    "undo",
    "reset_session",
    "reset_circuit",
    "clean",
    "clean_logs",
    "status",
    "report",
    "tasks",
    "diff",
    "cost_summary",
    "circuit_status",
    "audit",
    "replay",
    "error_catalog",
    "repos",
    "show_config",
    "doctor",
    "goal",
    "dry_run",
    "resume",
    "review",
    "pr",
    "watch",
    "orchestrate",
    "live",
    "monitor",
    "detach",
    "accept_settings",
    "workers",
    "mode",
];

/// Runs Claude Code in a loop until the plan is done, verified and committed.
#[derive(Debug, Parser)]
#[command(name = "hank", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(group(ArgGroup::new("action")), max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub control: ControlArgs,
    #[command(flatten)]
    pub report: ReportArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Set up this repository, asking as it goes (also `hank-enable`)
    Enable(super::enable::EnableArgs),
    /// Set up this repository without asking (also `hank-enable-ci`)
    EnableCi(super::enable_ci::EnableCiArgs),
    /// Create a new project in a new folder (also `hank-setup`)
    Setup(super::setup::SetupArgs),
    /// Create a new project from a requirements document (also `hank-import`)
    Import(super::import::ImportArgs),
    /// Verify the working tree, and list the reasons to doubt a pass
    Check(CheckArgs),
    /// Serve the web dashboard (also `hank-dash`)
    Dash(super::dash::DashArgs),
    /// Create, check and advance a phased plan in .plan/, and install its hooks
    Plan(super::plan::PlanArgs),
    /// Answer a Claude Code hook; `hank plan install` sets these up
    Hook {
        /// user-prompt-submit, pre-tool-use, post-tool-use, stop or session-start
        event: String,
    },
    /// Run the real loop on a small project, with a scripted agent in place of the model
    Demo(super::demo::DemoArgs),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// The commit to compare with [default: the task's base inside a loop, else HEAD]
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Print the outcome as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Study the specs and the code, and write the plan
    Plan,
    /// Work through the plan
    Build,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Run")]
pub struct RunArgs {
    /// Set up if need be, plan for this goal, then build it
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["action", "dry_run", "orchestrate"])]
    pub goal: Option<String>,
    /// The plan file [default: .hank/IMPLEMENTATION_PLAN.md]
    #[arg(long, value_name = "FILE", conflicts_with = "orchestrate")]
    pub plan: Option<PathBuf>,
    /// Switch to this branch first, making it from HEAD if it is new, and stay there
    #[arg(long, value_name = "NAME", conflicts_with_all = ["action", "retry", "dry_run", "orchestrate"])]
    pub branch: Option<String>,
    /// One read-only call that says what would be done
    #[arg(long, conflicts_with = "action")]
    pub dry_run: bool,
    /// Continue this session of the CLI
    #[arg(long, value_name = "ID", conflicts_with_all = ["action", "orchestrate"])]
    pub resume: Option<String>,
    /// Have a fresh, read-only session review the work before calling it done
    #[arg(long, conflicts_with = "action")]
    pub review: bool,
    /// With --source github: one pull request per issue, followed through reviews and checks
    #[arg(long, conflicts_with = "action")]
    pub pr: bool,
    /// With --source github: wait for more work when none is left
    #[arg(long, conflicts_with = "action")]
    pub watch: bool,
    /// Run each repository of .hank/.repos.json in dependency order
    #[arg(long, conflicts_with = "action")]
    pub orchestrate: bool,
    /// Show the agent's text and tool calls as they happen
    #[arg(short, long, conflicts_with = "action")]
    pub live: bool,
    /// Watch the run in a terminal monitor, starting it if need be
    #[arg(short, long, conflicts_with_all = ["action", "detach"])]
    pub monitor: bool,
    /// Leave the run going in the background
    #[arg(long, conflicts_with = "action")]
    pub detach: bool,
    /// Go on although .hankrc changed during the last run
    #[arg(long, conflicts_with = "action")]
    pub accept_settings: bool,
    /// This is the background run that --detach or --monitor started
    #[arg(long, hide = true)]
    pub detached: bool,
}

/// Flags that override a setting. Their values are checked with the settings', in one place.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Settings (these override the environment and .hankrc)")]
pub struct SettingArgs {
    /// Write the plan, or work through it [default: build]
    #[arg(long, value_enum, hide_possible_values = true, value_name = "plan|build")]
    pub mode: Option<Mode>,
    /// Where tasks come from: plan, github or hplan [default: plan]
    #[arg(long, value_name = "SOURCE")]
    pub source: Option<String>,
    /// The build prompt [default: .hank/PROMPT.md]
    #[arg(short, long, value_name = "FILE")]
    pub prompt: Option<String>,
    /// The command that must pass before work counts as done; '' turns it off [default: detected]
    #[arg(long, value_name = "CMD")]
    pub verify: Option<String>,
    /// Dollars for this run; 0 for no limit [default: 100, or none on a subscription]
    #[arg(long, value_name = "USD")]
    pub budget: Option<String>,
    /// Loops for this run; 0 for no limit [default: 100]
    #[arg(long, value_name = "N")]
    pub max_loops: Option<String>,
    /// Time for this run, such as 8h or 90m
    #[arg(long, value_name = "TIME")]
    pub max_time: Option<String>,
    /// Calls in any hour [default: 100]
    #[arg(short, long, value_name = "N")]
    pub calls: Option<String>,
    /// Time for one call: minutes from 1 to 120, or a duration such as 90s [default: 15]
    #[arg(short, long, value_name = "MIN")]
    pub timeout: Option<String>,
    /// Tasks to run side by side, each in a git worktree [default: 1]
    #[arg(long, value_name = "N")]
    pub workers: Option<String>,
    /// Who does the work: claude, opencode, gemini, codex, copilot, goose or acp [default: claude]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// The agent that carries on while Claude is at its usage limit
    #[arg(long, value_name = "NAME")]
    pub fallback_agent: Option<String>,
    /// The model: opus, sonnet, haiku or a full name
    #[arg(long, value_name = "MODEL")]
    pub model: Option<String>,
    /// How hard the model thinks: low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<String>,
    /// Permission rules that replace the default ones, such as "Read,Edit,Bash(git *)"
    #[arg(long, value_name = "RULES")]
    pub allowed_tools: Option<String>,
    /// Allow any command, and confine the agent, the tests and git's hooks
    #[arg(long)]
    pub sandbox: bool,
    /// Let the agent work as a team (experimental in Claude Code)
    #[arg(long)]
    pub teams: bool,
    /// Let the tests that fail when the run starts go on failing
    #[arg(long)]
    pub known_failures: bool,
    /// Start a new session for every loop
    #[arg(long)]
    pub no_continue: bool,
    /// Hours after which an unused session is dropped [default: 24]
    #[arg(long, value_name = "HOURS")]
    pub session_expiry: Option<String>,
    /// The form of the saved loop logs: json or text [default: json]
    #[arg(long, value_name = "FORMAT")]
    pub output_format: Option<String>,
    /// Show every event, and the commands that hank runs
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Control")]
pub struct ControlArgs {
    /// End all of your runs, or the one in DIR
    #[arg(long, value_name = "DIR", num_args = 0..=1, group = "action")]
    pub stop: Option<Option<PathBuf>>,
    /// Pause after the current loop
    #[arg(long, group = "action")]
    pub pause: bool,
    /// Carry on after a pause
    #[arg(long, group = "action")]
    pub unpause: bool,
    /// Tell the agent something in its next prompt; with --retry, in that task's
    #[arg(long, value_name = "TEXT", group = "action", allow_hyphen_values = true)]
    pub say: Option<String>,
    /// Open a task again, for the run that is going on or the next
    #[arg(long, value_name = "TASK", conflicts_with_all = NOT_WITH_RETRY)]
    pub retry: Option<String>,
    /// Revert a task's changes in one commit, and mark it [!]
    #[arg(long, value_name = "TASK", group = "action")]
    pub undo: Option<String>,
    /// Start the next loop in a new session
    #[arg(long, group = "action")]
    pub reset_session: bool,
    /// Close the circuit breaker, and reset the session
    #[arg(long, group = "action")]
    pub reset_circuit: bool,
    /// Remove transient files; the cost log, the journal and your own files stay
    #[arg(long, group = "action")]
    pub clean: bool,
    /// Remove the per-loop logs
    #[arg(long)]
    pub clean_logs: bool,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Reports (each also with --json)")]
pub struct ReportArgs {
    /// The latest run
    #[arg(short, long, group = "action")]
    pub status: bool,
    /// With --status: every run of yours on this machine
    #[arg(long, requires = "status")]
    pub all: bool,
    /// The morning's page on the latest run, or on run ID, in Markdown
    #[arg(long, value_name = "ID", num_args = 0..=1, group = "action")]
    pub report: Option<Option<String>>,
    /// The plan's tasks, each with its state, proof and cost
    #[arg(long, group = "action")]
    pub tasks: bool,
    /// A task's changes, landed or set aside. TASK is an id, or a part of a title
    #[arg(long, value_name = "TASK", group = "action")]
    pub diff: Option<String>,
    /// Spend by run, day, model, task and issue
    #[arg(long, group = "action")]
    pub cost_summary: bool,
    /// The circuit breaker
    #[arg(long, group = "action")]
    pub circuit_status: bool,
    /// The latest events
    #[arg(long, group = "action")]
    pub audit: bool,
    /// With --audit: only events of this type
    #[arg(long = "type", value_name = "TYPE", requires = "audit")]
    pub event_type: Option<String>,
    /// With --audit: only events of this run
    #[arg(long, value_name = "ID", requires = "audit")]
    pub session: Option<String>,
    /// With --audit: how many events [default: 20]
    #[arg(long, value_name = "N", requires = "audit")]
    pub limit: Option<usize>,
    /// With --audit or --cost-summary: only the last 30m, 2h, 7d and so on
    #[arg(long, value_name = "AGE")]
    pub since: Option<String>,
    /// The timeline of run ID (a unique prefix will do), or of the latest run
    #[arg(long, value_name = "ID", num_args = 0..=1, group = "action")]
    pub replay: Option<Option<String>>,
    /// With --replay: list the runs
    #[arg(long, requires = "replay")]
    pub list: bool,
    /// With --replay: only the loops on this issue
    #[arg(long, value_name = "N", requires = "replay")]
    pub issue: Option<u64>,
    /// Errors grouped by test or signature, all or of one category
    #[arg(long, value_name = "CATEGORY", num_args = 0..=1, group = "action")]
    pub error_catalog: Option<Option<String>>,
    /// The repositories of .hank/.repos.json
    #[arg(long, group = "action")]
    pub repos: bool,
    /// Every setting, with where it came from
    #[arg(long, group = "action")]
    pub show_config: bool,
    /// Check everything that a run needs, with no paid call
    #[arg(long, group = "action")]
    pub doctor: bool,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}
