//! The settings of one run, checked and typed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::sources::Source;
use super::value::Value;
use super::{Inputs, Resolved};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum TaskSource {
    Plan,
    Github,
    Hplan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// Not set: [`DEFAULT_BUDGET_USD`], or none if a subscription pays.
    Default,
    Unlimited,
    Usd(f64),
}

pub const DEFAULT_BUDGET_USD: f64 = 100.0;

/// A threshold of 0 turns its rule off.
#[derive(Clone, Debug, PartialEq)]
pub struct BreakerSettings {
    pub no_progress: u32,
    pub same_error: u32,
    pub no_task: u32,
    pub permission_denials: u32,
    pub output_decline_percent: u32,
    pub cooldown: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RetrySettings {
    pub max_attempts: u32,
    pub initial: Duration,
    pub max: Duration,
    pub multiplier: f64,
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// `HANK_MODE=plan`.
    pub plan_mode: bool,
    pub source: TaskSource,
    /// `None` is the mode's own file in `.hank/`. Absolute.
    pub prompt_file: Option<PathBuf>,
    /// `None` leaves it to detection; an empty command turns verification off.
    pub verify_command: Option<String>,
    pub verify_timeout: Duration,
    /// The tests that fail when a run starts may go on failing.
    pub known_failures: bool,
    pub verify_report: Option<String>,
    pub budget: Budget,
    pub max_loops: Option<u32>,
    pub max_time: Option<Duration>,
    pub calls_per_hour: u32,
    pub timeout: Duration,
    pub workers: u32,
    pub worktree_setup_command: Option<String>,
    /// `AGENT`, unless that is Claude.
    pub other_agent: Option<String>,
    /// The program of the other agent or the fallback. Empty for its usual one.
    pub agent_command: Vec<String>,
    /// `None` unless Claude is the agent.
    pub fallback_agent: Option<String>,
    pub fallback_model: Option<String>,
    /// The program and its first arguments; never empty.
    pub claude_command: Vec<String>,
    pub model: Option<String>,
    pub plan_model: Option<String>,
    pub effort: Option<String>,
    /// For a task's second try, in place of `model` and `effort`.
    pub retry_model: Option<String>,
    pub retry_effort: Option<String>,
    /// `None` leaves it to detection.
    pub allowed_tools: Option<Vec<String>>,
    pub extra_tools: Vec<String>,
    pub sandbox: bool,
    /// Whether the sandbox, if there is one, holds the verify command and checks too.
    pub verify_sandbox: bool,
    pub teams: bool,
    pub session_continuity: bool,
    pub session_expiry: Duration,
    pub session_max_tokens: u64,
    pub text_logs: bool,
    pub verbose: bool,
    pub wait_on_usage_limit: bool,
    pub breaker: BreakerSettings,
    pub retry: RetrySettings,
    pub notify_command: Option<String>,
    /// A secret.
    pub notify_webhook: Option<String>,
    /// What `.hankrc` exports to the agent and the verify command.
    pub exports: Vec<(String, String)>,
    pub orchestrate: bool,
    /// Loop logs that are older than this, or that pass this size in all, are removed.
    pub log_max_age: Option<Duration>,
    pub log_max_bytes: Option<u64>,
    /// Never from `.hankrc`.
    pub github_api_url: Option<String>,
    pub claude_min_version: String,
    pub project_name: Option<String>,
    pub project_type: Option<String>,
    pub import: ImportSettings,
}

/// What `hank-enable` imports. The loop reads none of it.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportSettings {
    pub sources: Vec<String>,
    pub github_label: String,
    pub beads_filter: String,
}

impl Default for Settings {
    /// The table's defaults, with nothing read from anywhere.
    fn default() -> Self {
        let (here, none, environment) = (Path::new("."), ("", ""), &BTreeMap::new());
        let inputs = Inputs {
            root: here,
            working_dir: here,
            user_config: none,
            hankrc: none,
            environment,
            flags: &[],
        };
        super::Config::resolve(&inputs)
            .expect("the defaults are valid")
            .settings
    }
}

impl Settings {
    pub(super) fn new(values: &BTreeMap<&str, Resolved>, exports: Vec<(String, String)>, inputs: &Inputs) -> Self {
        let read = Reader { values, inputs };
        Self {
            plan_mode: read.is("HANK_MODE", "plan"),
            source: read
                .text("HANK_TASK_SOURCE")
                .and_then(|name| name.parse().ok())
                .unwrap_or(TaskSource::Plan),
            prompt_file: read.text("PROMPT_FILE").map(|path| read.path("PROMPT_FILE", &path)),
            verify_command: read.text_or_empty("VERIFY_COMMAND"),
            known_failures: read.is_on("VERIFY_KNOWN_FAILURES"),
            verify_timeout: read.time("VERIFY_TIMEOUT_MINUTES"),
            verify_report: read.text("VERIFY_REPORT"),
            budget: match read.number("MAX_COST_USD") {
                _ if values["MAX_COST_USD"].source == Source::Default => Budget::Default,
                0.0 => Budget::Unlimited,
                dollars => Budget::Usd(dollars),
            },
            max_loops: unless_zero(read.count("MAX_LOOPS")),
            max_time: unless_zero(read.time("MAX_TIME")),
            calls_per_hour: read.count("MAX_CALLS_PER_HOUR"),
            timeout: read.time("CLAUDE_TIMEOUT_MINUTES"),
            workers: read.count("WORKERS"),
            worktree_setup_command: read.text("WORKTREE_SETUP_COMMAND"),
            other_agent: read.text("AGENT").filter(|name| name != "claude"),
            agent_command: read.program("AGENT_COMMAND"),
            fallback_agent: read.text("FALLBACK_AGENT").filter(|_| read.is("AGENT", "claude")),
            fallback_model: read.text("FALLBACK_MODEL"),
            claude_command: read.program("CLAUDE_CODE_CMD"),
            model: read.text("CLAUDE_MODEL"),
            plan_model: read.text("CLAUDE_PLAN_MODEL"),
            effort: read.text("CLAUDE_EFFORT"),
            retry_model: read.text("CLAUDE_RETRY_MODEL"),
            retry_effort: read.text("CLAUDE_RETRY_EFFORT"),
            allowed_tools: read.list("ALLOWED_TOOLS"),
            extra_tools: read.list("EXTRA_TOOLS").unwrap_or_default(),
            sandbox: read.is_on("HANK_SANDBOX"),
            verify_sandbox: read.is_on("VERIFY_SANDBOX"),
            teams: read.is_on("HANK_USE_TEAMS"),
            session_continuity: read.is_on("SESSION_CONTINUITY"),
            session_expiry: read.time("SESSION_EXPIRY_HOURS"),
            session_max_tokens: read.count("SESSION_MAX_TOKENS").into(),
            text_logs: read.is("CLAUDE_OUTPUT_FORMAT", "text"),
            verbose: read.is_on("HANK_VERBOSE"),
            wait_on_usage_limit: read.is("ON_USAGE_LIMIT", "wait"),
            breaker: read.breaker(),
            retry: read.retry(),
            notify_command: read.text("NOTIFY_COMMAND"),
            notify_webhook: read.text("NOTIFY_WEBHOOK"),
            exports,
            orchestrate: read.is_on("HANK_ORCHESTRATE"),
            log_max_age: unless_zero(read.time("LOG_RETENTION_DAYS")),
            log_max_bytes: unless_zero(u64::from(read.count("LOG_RETENTION_MB")) * 1024 * 1024),
            github_api_url: read.text("GITHUB_API_URL"),
            claude_min_version: read.text("CLAUDE_MIN_VERSION").unwrap_or_default(),
            project_name: read.text("PROJECT_NAME"),
            project_type: read.text("PROJECT_TYPE"),
            import: ImportSettings {
                sources: read.list("TASK_SOURCES").unwrap_or_default(),
                github_label: read.text("GITHUB_TASK_LABEL").unwrap_or_default(),
                beads_filter: read.text("BEADS_FILTER").unwrap_or_default(),
            },
        }
    }
}

fn unless_zero<T: Default + PartialEq>(limit: T) -> Option<T> {
    (limit != T::default()).then_some(limit)
}

/// Reads checked values by their keys' names.
struct Reader<'a> {
    values: &'a BTreeMap<&'a str, Resolved>,
    inputs: &'a Inputs<'a>,
}

impl Reader<'_> {
    fn breaker(&self) -> BreakerSettings {
        BreakerSettings {
            no_progress: self.count("CB_NO_PROGRESS_THRESHOLD"),
            same_error: self.count("CB_SAME_ERROR_THRESHOLD"),
            no_task: self.count("CB_NO_TASK_THRESHOLD"),
            permission_denials: self.count("CB_PERMISSION_DENIAL_THRESHOLD"),
            output_decline_percent: self.count("CB_OUTPUT_DECLINE_THRESHOLD"),
            cooldown: self.time("CB_COOLDOWN_MINUTES"),
        }
    }

    fn retry(&self) -> RetrySettings {
        RetrySettings {
            max_attempts: self.count("RETRY_MAX_ATTEMPTS"),
            initial: self.time("RETRY_BACKOFF_INITIAL_SEC"),
            max: self.time("RETRY_BACKOFF_MAX_SEC"),
            multiplier: self.number("RETRY_BACKOFF_MULTIPLIER"),
        }
    }

    fn is_on(&self, key: &str) -> bool {
        self.values[key].value == Value::Switch(true)
    }

    fn is(&self, key: &str, choice: &str) -> bool {
        self.text(key).is_some_and(|text| text == choice)
    }

    fn number(&self, key: &str) -> f64 {
        if let Value::Number(number) = self.values[key].value {
            number
        } else {
            0.0
        }
    }

    fn count(&self, key: &str) -> u32 {
        self.number(key) as u32
    }

    fn time(&self, key: &str) -> Duration {
        if let Value::Time(time) = self.values[key].value {
            time
        } else {
            Duration::ZERO
        }
    }

    fn list(&self, key: &str) -> Option<Vec<String>> {
        if let Value::List(list) = &self.values[key].value {
            Some(list.clone())
        } else {
            None
        }
    }

    fn text_or_empty(&self, key: &str) -> Option<String> {
        if let Value::Text(text) = &self.values[key].value {
            Some(text.clone())
        } else {
            None
        }
    }

    fn text(&self, key: &str) -> Option<String> {
        self.text_or_empty(key).and_then(unless_zero)
    }

    /// A flag's path starts from where it was typed, and any other from the project's root.
    fn path(&self, key: &str, path: &str) -> PathBuf {
        match (
            path.strip_prefix("~/").zip(self.inputs.environment.get("HOME")),
            &self.values[key].source,
        ) {
            (Some((inner, home)), _) => Path::new(home).join(inner),
            (None, Source::Flag(_)) => self.inputs.working_dir.join(path),
            (None, _) => self.inputs.root.join(path),
        }
    }

    /// A relative program is made absolute, so that it is found from a worktree too.
    fn program(&self, key: &str) -> Vec<String> {
        let mut words = self.text(key).and_then(|line| shlex::split(&line)).unwrap_or_default();
        if let Some(program) = words.first_mut().filter(|program| program.contains('/')) {
            *program = self.path(key, program).to_string_lossy().into_owned();
        }
        words
    }
}
