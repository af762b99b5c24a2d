//! The one table of settings. Parsing, layering, `--show-config`, warnings and the reference all read it.

use super::value::Kind::{self, *};
use super::value::Unit::{Days, Hours, Minutes, Seconds};
use super::value::Value;

const EFFORTS: &[&str] = &["low", "medium", "high", "xhigh", "max"];
pub const MAX_WORKERS: u64 = 64;
pub const AGENTS: &[&str] = &["claude", "opencode", "gemini", "codex", "copilot", "goose", "acp"];
/// Those that speak the Agent Client Protocol.
pub const OTHER_AGENTS: &[&str] = AGENTS.split_at(1).1;

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    /// Bash Hank's name for it in the environment, which works everywhere.
    pub alias: Option<&'static str>,
    pub flag: Option<&'static str>,
    pub kind: Kind,
    /// As a user would write it. Empty means none, or detected.
    pub default: &'static str,
    pub help: &'static str,
    /// It picks what runs, what may be spent or where data goes, so a change during a run must be accepted.
    pub guarded: bool,
    pub secret: bool,
    /// A repository must not be able to set it.
    pub personal: bool,
}

const fn key(name: &'static str, kind: Kind, default: &'static str, help: &'static str) -> Key {
    Key {
        name,
        alias: None,
        flag: None,
        kind,
        default,
        help,
        guarded: false,
        secret: false,
        personal: false,
    }
}

impl Key {
    const fn alias(self, alias: &'static str) -> Self {
        Self {
            alias: Some(alias),
            ..self
        }
    }

    const fn flag(self, flag: &'static str) -> Self {
        Self {
            flag: Some(flag),
            ..self
        }
    }

    const fn guarded(self) -> Self {
        Self { guarded: true, ..self }
    }

    const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    const fn personal(self) -> Self {
        Self { personal: true, ..self }
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &'static str> + use<> {
        [Some(self.name), self.alias].into_iter().flatten()
    }
}

/// The keys under their headings, in the order they are shown.
#[rustfmt::skip]
pub const GROUPS: &[(&str, &[Key])] = &[
    ("The work", &[
        key("HANK_MODE", Choice(&["build", "plan"]), "build", "Work through the plan, or write it").flag("--mode"),
        key("HANK_TASK_SOURCE", Choice(&["plan", "github", "hplan"]), "plan", "Where tasks come from")
            .flag("--source").guarded(),
        key("PROMPT_FILE", Text, "", "The prompt, in place of the mode's own file in .hank/")
            .flag("--prompt").guarded(),
        key("VERIFY_COMMAND", Command, "", "Must pass before work counts as done; detected if unset, off if empty")
            .flag("--verify").guarded(),
        key("VERIFY_KNOWN_FAILURES", Switch, "false", "Let the tests that fail at a run's start go on failing")
            .flag("--known-failures").guarded(),
        key("VERIFY_TIMEOUT_MINUTES", Period(Minutes), "15", "Time for one verification"),
        key("VERIFY_REPORT", Text, "", "The JUnit XML that the verify command writes: a file, a folder or a pattern")
            .guarded(),
        key("WORKERS", Capped(MAX_WORKERS), "1", "Tasks to run side by side, each in a git worktree").flag("--workers"),
        key("WORKTREE_SETUP_COMMAND", Command, "", "Prepares each new worktree, such as `npm ci`").guarded(),
        key("HANK_ORCHESTRATE", Switch, "false", "Run the repositories of .hank/.repos.json")
            .flag("--orchestrate").guarded(),
    ]),
    ("Limits", &[
        key("MAX_COST_USD", Dollars, "100", "Dollars for a run; 0 for none. The default is none on a subscription")
            .flag("--budget").guarded(),
        key("MAX_LOOPS", Count(0), "100", "Loops for a run; 0 for no limit").flag("--max-loops").guarded(),
        key("MAX_TIME", Time, "", "Time for a run, such as 8h; 0 for no limit").flag("--max-time").guarded(),
        key("MAX_CALLS_PER_HOUR", Count(1), "100", "Calls in any hour, failed ones included").flag("--calls").guarded(),
        key("CLAUDE_TIMEOUT_MINUTES", Period(Minutes), "15", "Time for one call").flag("--timeout"),
        key("ON_USAGE_LIMIT", Choice(&["wait", "exit"]), "wait", "What to do at a subscription's usage limit"),
    ]),
    ("The agent", &[
        key("AGENT", Choice(AGENTS), "claude", "Who does the work; acp is the program in AGENT_COMMAND")
            .flag("--agent").guarded(),
        key("AGENT_COMMAND", Program, "", "The program of an agent other than Claude, with all its arguments")
            .guarded(),
        key("FALLBACK_AGENT", Choice(OTHER_AGENTS), "", "Carries on while Claude is at its usage limit")
            .flag("--fallback-agent").guarded(),
        key("FALLBACK_MODEL", Text, "", "The fallback's model, if not its own default"),
        key("CLAUDE_CODE_CMD", Program, "claude", "The Claude Code program, with any first arguments").guarded(),
        key("CLAUDE_MIN_VERSION", Version, "2.1.277", "The oldest Claude Code that is accepted; it can only be raised"),
        key("CLAUDE_MODEL", Text, "", "The model: opus, sonnet, haiku or a full name").flag("--model"),
        key("CLAUDE_PLAN_MODEL", Text, "", "The model for planning, if not CLAUDE_MODEL"),
        key("CLAUDE_EFFORT", Choice(EFFORTS), "", "How hard the model thinks")
            .flag("--effort"),
        key("CLAUDE_RETRY_MODEL", Text, "", "The model for the second try at a task that was set aside"),
        key("CLAUDE_RETRY_EFFORT", Choice(EFFORTS), "", "How hard the model thinks on a second try"),
        key("ALLOWED_TOOLS", Rules, "", "Permission rules that replace the detected ones")
            .alias("CLAUDE_ALLOWED_TOOLS").flag("--allowed-tools").guarded(),
        key("EXTRA_TOOLS", Rules, "", "Permission rules added to ALLOWED_TOOLS or its default").guarded(),
        key("HANK_SANDBOX", Switch, "false", "Allow any command, and confine the agent, the tests and git's hooks")
            .flag("--sandbox").guarded(),
        key("VERIFY_SANDBOX", Switch, "true", "With the sandbox: confine the verify command and checks too").guarded(),
        key("HANK_USE_TEAMS", Switch, "false", "Let the agent work as a team").flag("--teams"),
        key("SESSION_CONTINUITY", Switch, "true", "Carry one session from loop to loop")
            .alias("CLAUDE_USE_CONTINUE").flag("--no-continue"),
        key("SESSION_EXPIRY_HOURS", Period(Hours), "24", "Time after which an unused session is dropped")
            .alias("CLAUDE_SESSION_EXPIRY_HOURS").flag("--session-expiry"),
        key("SESSION_MAX_TOKENS", Count(1), "100000", "A fuller context starts a new session"),
    ]),
    ("Circuit breaker (0 turns a rule off)", &[
        key("CB_NO_PROGRESS_THRESHOLD", Count(0), "3", "Loops in a row without progress"),
        key("CB_SAME_ERROR_THRESHOLD", Count(0), "5", "Loops in a row with the same error and no task closed"),
        key("CB_NO_TASK_THRESHOLD", Count(0), "10", "Loops in a row with no task closed"),
        key("CB_PERMISSION_DENIAL_THRESHOLD", Count(0), "1", "Loops in a row with a denial and no progress"),
        key("CB_OUTPUT_DECLINE_THRESHOLD", Percent, "70", "The fall in output that ends two loops without progress"),
        key("CB_COOLDOWN_MINUTES", Wait(Minutes), "30", "Time before an open breaker allows a trial"),
    ]),
    ("Retries after rate limits, server errors and network errors", &[
        key("RETRY_MAX_ATTEMPTS", Count(0), "3", "Retries in one loop"),
        key("RETRY_BACKOFF_INITIAL_SEC", Wait(Seconds), "30", "The first wait"),
        key("RETRY_BACKOFF_MAX_SEC", Wait(Seconds), "300", "The longest wait"),
        key("RETRY_BACKOFF_MULTIPLIER", Factor, "2", "How each wait grows"),
    ]),
    ("Output", &[
        key("HANK_VERBOSE", Switch, "false", "Show every event, and the commands that hank runs")
            .alias("VERBOSE_PROGRESS").flag("--verbose"),
        key("CLAUDE_OUTPUT_FORMAT", Choice(&["json", "text"]), "json", "The form of the saved loop logs")
            .flag("--output-format"),
        key("LOG_RETENTION_DAYS", Wait(Days), "14", "Age at which loop logs are removed; 0 keeps them"),
        key("LOG_RETENTION_MB", Count(0), "500", "Size past which the oldest loop logs are removed; 0 for no limit"),
        key("NOTIFY_COMMAND", Command, "", "Told how a run ended, with the --status JSON on stdin").guarded(),
        key("NOTIFY_WEBHOOK", Address, "", "Told how a run ended, by a POST").guarded().secret(),
    ]),
    ("The project and its imports", &[
        key("PROJECT_NAME", Text, "", "The project's name; detected if unset"),
        key("PROJECT_TYPE", Text, "", "The project's language; detected if unset"),
        key("TASK_SOURCES", Words, "local", "What hank-enable imports from: local, beads, github or prd"),
        key("GITHUB_TASK_LABEL", Text, "hank-task", "The label of the issues that hank-enable imports"),
        key("BEADS_FILTER", Text, "status:open", "The beads that hank-enable imports"),
        key("GITHUB_API_URL", Address, "", "GitHub's API, for GitHub Enterprise. Never read from .hankrc").personal(),
    ]),
];

/// Names that people write in `.hankrc` to no effect, with what to do about each.
pub const INERT: [(&str, &str); 5] = [
    ("FIX_PLAN_FILE", "Name a plan with --plan FILE."),
    ("AGENT_FILE", "The agent's notes are .hank/AGENTS.md."),
    ("HANK_HOME", "hank is one file and needs no home."),
    (
        "HANK_HOOKS",
        "Hooks read only the environment, so put `export` before it.",
    ),
    (
        "HPLAN_INJECT_EVERY",
        "Hooks read only the environment, so put `export` before it.",
    ),
];

pub fn all() -> impl Iterator<Item = &'static Key> {
    GROUPS.iter().flat_map(|(_, keys)| keys.iter())
}

/// The key with this name or alias, in any letter case.
pub fn find(name: &str) -> Option<&'static Key> {
    all().find(|key| key.names().any(|known| known.eq_ignore_ascii_case(name)))
}

/// Checks a value that is to be written for a key, and gives it in its plain form. The error calls it `subject`.
pub fn tidy(name: &str, subject: &str, text: &str) -> Result<String, String> {
    match find(name)
        .map_or(Text, |key| key.kind)
        .parse(text)
        .map_err(|problem| problem.explain(subject, text))?
    {
        Value::Number(number) => Ok(number.to_string()),
        Value::List(items) => Ok(items.join(",")),
        _ => Ok(text.trim().to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_is_a_valid_value_and_every_name_is_unique() {
        for key in all() {
            assert!(
                key.default.is_empty() || key.kind.parse(key.default).is_ok(),
                "{}",
                key.name
            );
            assert!(key.names().all(|name| find(name).unwrap().name == key.name));
        }
    }
}
