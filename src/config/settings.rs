//! The settings of one run, checked and typed.

use std::path::PathBuf;
use std::time::Duration;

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
    pub budget: Budget,
    pub max_loops: Option<u32>,
    pub max_time: Option<Duration>,
    pub calls_per_hour: u32,
    pub timeout: Duration,
    pub workers: u32,
    pub worktree_setup_command: Option<String>,
    /// The program and its first arguments; never empty.
    pub claude_command: Vec<String>,
    pub model: Option<String>,
    pub plan_model: Option<String>,
    pub effort: Option<String>,
    /// `None` leaves it to detection.
    pub allowed_tools: Option<Vec<String>>,
    pub extra_tools: Vec<String>,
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
}
