//! Everything that the journal records. Event types that bash Hank wrote keep their names and fields.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::breaker::{Breaker, Circuit};
use super::cost::{Purpose, Tokens};
use super::ending::Ending;
use super::proof::{Doubt, Proof};
use super::session::{Payer, Session};
use super::task::Counts;
use super::test_results::TestCounts;

/// How far back the hourly call limit looks.
pub const CALL_WINDOW: SignedDuration = SignedDuration::from_hours(1);

/// Declares each event once: its type in the file, its variant, and its details. Missing fields take their defaults.
macro_rules! events {
    ($($(#[$doc:meta])* $kind:literal => $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
            #[serde(default)]
            pub struct $name { $($(#[$meta])* pub $field: $type),* }

            impl From<$name> for Event {
                fn from(details: $name) -> Self {
                    Self::$name(details)
                }
            }
        )*

        /// Serializes as its details alone.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        pub enum Event {
            $($name($name),)*
            /// A type, or details, that this version does not know.
            Other(Other),
        }

        impl Event {
            pub const KINDS: &[&str] = &[$($kind),*];

            pub fn kind(&self) -> &str {
                match self {
                    $(Self::$name(_) => $kind,)*
                    Self::Other(other) => &other.kind,
                }
            }

            pub fn parse(kind: &str, details: &str) -> Self {
                let known = match kind {
                    $($kind => serde_json::from_str(details).map(Self::$name).ok(),)*
                    _ => None,
                };
                known.unwrap_or_else(|| {
                    Self::Other(Other { kind: kind.to_owned(), details: serde_json::from_str(details).unwrap_or_default() })
                })
            }
        }
    };
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Other {
    #[serde(skip)]
    pub kind: String,
    pub details: serde_json::Value,
}

events! {
    "session_start" => RunStarted {
        /// 0 in bash Hank's rows.
        format: u32,
        /// `build`, `plan`, `import` or `orchestrate`.
        mode: String,
        /// `plan`, `github` or `hplan`.
        source: String,
        dry_run: bool,
        use_teams: bool,
        max_calls_per_hour: u32,
        pid: u32,
        workers: u32,
        budget_usd: Option<f64>,
        max_loops: Option<u32>,
        max_time_ms: Option<u64>,
        /// What to type to carry this run on: `hank`, with the flags that say what it works on.
        command: String,
        /// The same until the run has written its plan. Empty if it is to write none.
        planning_command: String,
        /// The plan file, relative to the project's root where it is inside it.
        plan: String,
        verify_command: String,
        branch: String,
        head: String,
        carry: Box<Carry>,
    }
    /// The whole state, written now and then so that no reader has to go back to the start of a long run.
    "checkpoint" => Checkpoint { state: serde_json::Value }
    "session_end" => RunEnded {
        #[serde(flatten)]
        ending: Ending,
        loops: u32,
        cost_usd: f64,
        /// The part of `cost_usd` that went on loops without progress.
        idle_cost_usd: f64,
        tasks_closed: u32,
        head: String,
        /// The first titles of what is left.
        open: Vec<String>,
        optional: Vec<String>,
        blocked: Vec<String>,
        /// A digest of the plan, settings and `HEAD`: when it changes, an open breaker allows a trial.
        context: Option<String>,
        /// A digest of all that the exit gate accepted, if it passed.
        accepted: Option<String>,
        /// The first of the tasks that were set aside, and still are.
        set_aside: Vec<TaskBlocked>,
        /// Whether the checkout, as the run left it, passes verification. `None` if that tree was never verified.
        passes: Option<bool>,
        /// The first of the files that loops left uncommitted in the checkout.
        uncommitted: Vec<String>,
        /// The first of the tests that `--known-failures` let go on failing.
        known_failures: Vec<String>,
    }
    "exit_signal" => ExitSignal { reason: String, #[serde(rename = "loop")] number: u32 }
    "task_sync" => TaskSync { source: String, issue_count: usize, tasks: Option<Counts> }
    "loop_start" => LoopStarted {
        /// Here and in the events below, empty in a run that has only Claude.
        #[serde(skip_serializing_if = "String::is_empty")]
        agent: String,
        #[serde(rename = "loop")]
        number: u32,
        /// From 1.
        worker: u32,
        /// Empty when the loop has no task: an uncounted plan, or a veto to clear.
        task: String,
        /// The task's key on its board. Empty in records of format 1, which have only the title.
        key: String,
        issue_number: String,
        purpose: Purpose,
        second_try: bool,
    }
    /// Written before the agent starts, so that its spend can be recovered after a crash.
    "call_start" => CallStarted {
        #[serde(skip_serializing_if = "String::is_empty")]
        agent: String,
        call_id: String,
        worker: u32,
        purpose: Purpose,
        task: String,
        issue_number: String,
        /// The session as it was before the call.
        session: Session,
        resumed: bool,
    }
    "call_complete" => CallCompleted {
        #[serde(skip_serializing_if = "String::is_empty")]
        agent: String,
        call_id: String,
        worker: u32,
        purpose: Purpose,
        /// `None` when the spend could not be recovered.
        cost_usd: Option<f64>,
        /// What the budget was charged: the cost, or an estimate in its place.
        charged_usd: f64,
        tokens: Tokens,
        duration_ms: u64,
        /// The session that the project's next call may resume. Absent for workers' and reviewers' own sessions.
        session: Option<Session>,
    }
    "verification_start" => VerificationStarted { worker: u32, command: String }
    "verification" => Verified {
        worker: u32,
        command: String,
        passed: bool,
        duration_ms: u64,
        log: String,
        tests: Option<TestCounts>,
        /// The command is a task's own check, not the verify command.
        own_check: bool,
    }
    "loop_complete" => LoopCompleted {
        #[serde(skip_serializing_if = "String::is_empty")]
        agent: String,
        worker: u32,
        task: String,
        key: String,
        issue_number: String,
        purpose: Purpose,
        files_changed: usize,
        /// The known cost of the loop's calls.
        cost_usd: f64,
        duration_ms: u64,
        exit_signal: bool,
        has_errors: bool,
        /// `None` in bash Hank's rows, and for loops that are not meant to change anything.
        progress: Option<bool>,
        /// Whether verification passed, if it was consulted.
        verified: Option<bool>,
        recommendation: String,
        /// Commits made on the user's branch. A worker's are listed when they land.
        commits: Vec<Commit>,
    }
    "task_closed" => TaskClosed {
        task: String,
        /// It vanished from the plan instead of being ticked.
        removed: bool,
        /// Verification failed on the tree with which it closed.
        failing: bool,
        key: String,
        /// `None` in records of format 1.
        proof: Option<Proof>,
        /// The task's own commits as they stand on the user's branch, or on its pull request's, oldest first.
        commits: Vec<Commit>,
        /// What a second opinion cleared.
        doubts: Vec<Doubt>,
    }
    /// A task was set aside.
    "task_blocked" => TaskBlocked {
        task: String,
        reason: String,
        key: String,
        /// Where its work is. Empty if it had done none.
        branch: String,
        /// The commit from which that work started.
        base: String,
    }
    "completion_refused" => CompletionRefused { reason: String }
    "error_detected" => ErrorDetected {
        /// An [`ErrorCategory`](super::error_category::ErrorCategory) by name.
        category: String,
        signature: String,
        /// The full name of the first failing test, if there is one.
        test: String,
        message: String,
        #[serde(rename = "loop")]
        number: u32,
    }
    "permission_denied" => PermissionDenied {
        tool: String,
        input: String,
        /// The rule that would allow it; empty if none should.
        rule: String,
    }
    "retry_triggered" => RetryTriggered { category: String, attempt: u32, strategy: String, #[serde(rename = "loop")] number: u32 }
    "wait_start" => WaitStarted { worker: u32, reason: String, until: Option<Timestamp> }
    "wait_end" => WaitEnded { worker: u32 }
    "paused" => Paused {}
    "unpaused" => Unpaused {}
    "message_delivered" => MessageDelivered { text: String }
    /// The breaker's counters after a loop, or after a reset.
    "breaker_update" => BreakerUpdated { breaker: Breaker }
    "circuit_breaker_state_change" => CircuitChanged {
        from_state: Circuit,
        to_state: Circuit,
        reason: String,
        #[serde(rename = "loop")]
        number: u32,
    }
    "session_reset" => SessionReset { reason: String }
    "payer" => PayerLearned { payer: Payer, budget_usd: Option<f64> }
    /// The share of a subscription's limits that is used, from 0 to 1.
    "usage" => UsageReported { five_hour: Option<f64>, seven_day: Option<f64> }
    /// A worker's task is finished, and waits to land.
    "task_queued" => TaskQueued { task: String, key: String }
    "task_landed" => TaskLanded { task: String, commits: Vec<Commit> }
    /// Work waits on its branch, though its task is not set aside.
    "task_returned" => TaskReturned { task: String, key: String, branch: String, reason: String }
    /// `--undo` reverted the task's changes in `commit`.
    "task_undone" => TaskUndone { task: String, key: String, commit: String }
    /// `--retry` opened the task again.
    "task_reopened" => TaskReopened { task: String, key: String }
    /// The agent changed a task's title, from which its key is made. Events that follow may have either key.
    "task_reworded" => TaskReworded { task: String, key: String, former_key: String }
    "doubt" => DoubtRaised { task: String, key: String, kind: String, detail: String }
    "second_opinion" => SecondOpinionGiven {
        task: String,
        key: String,
        /// `None` if its answer could not be read.
        findings: Option<Vec<String>>,
    }
    "review" => Reviewed { round: u32, findings: Vec<String> }
    "issue_closed" => IssueClosed { issue_number: String, #[serde(rename = "loop")] number: u32, summary: String }
    "pull_request_opened" => PullRequestOpened { issue_number: String, url: String }
    /// A round on a pull request ended with a reply.
    "pull_request_updated" => PullRequestUpdated { issue_number: String, pull_request: u64, round: usize, pushed: bool }
    /// Something that the user should know in the morning.
    "notice" => Notice { topic: Topic, message: String }
    "orchestration_started" => OrchestrationStarted { repo_count: usize }
    "repo_started" => RepoStarted { repo: String }
    "repo_completed" => RepoCompleted { repo: String, loops: u32, cost_usd: f64 }
    "repo_blocked" => RepoBlocked { repo: String, reason: String, loops: u32, cost_usd: f64 }
}

/// What outlives a run. Each run's first event holds it, so start-up never reads further back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carry {
    /// Calls begun in each second (Unix time) of the last hour.
    pub calls: BTreeMap<i64, u32>,
    pub breaker: Breaker,
    /// See [`RunEnded`].
    pub context: Option<String>,
    pub accepted: Option<String>,
    pub session: Option<Session>,
    /// The verify command that last passed here.
    pub proven_verify_command: Option<String>,
}

impl Carry {
    pub fn calls_this_hour(&self, now: Timestamp) -> u32 {
        self.calls
            .range(now.as_second() - CALL_WINDOW.as_secs()..)
            .map(|(_, calls)| calls)
            .sum()
    }

    pub fn count_call(&mut self, now: Timestamp) {
        self.calls = self.calls.split_off(&(now.as_second() - CALL_WINDOW.as_secs()));
        *self.calls.entry(now.as_second()).or_default() += 1;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    pub files: u64,
    pub added: u64,
    pub removed: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Not a problem: shown as it happens and left out of summaries.
    Info,
    /// Files that the agent deleted or reverted were put back.
    Restored,
    /// Test files were deleted or shrank, or the verify command's scripts were edited.
    Tests,
    /// What became of the user's uncommitted changes.
    UserChanges,
    #[default]
    #[serde(other)]
    Warning,
}

impl Notice {
    pub fn new(topic: Topic, message: impl Into<String>) -> Self {
        Self {
            topic,
            message: message.into(),
        }
    }
}

impl From<Ending> for RunEnded {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            ..Self::default()
        }
    }
}
