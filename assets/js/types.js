// The shapes that the server sends. Only the type checker reads this file.

/** @typedef {"plain" | "dim" | "quiet" | "accent" | "good" | "warn" | "bad"} Tone */

/**
 * @typedef {object} Tokens
 * @property {number} input_tokens
 * @property {number} output_tokens
 * @property {number} cache_creation_input_tokens
 * @property {number} cache_read_input_tokens
 */

/** @typedef {{ no_progress: number, same_error: number, no_task: number }} Counters */
/** @typedef {Counters & { state: string, reason: string }} Breaker */

/**
 * The fields of `hank --status --json` that the page uses.
 * @typedef {object} Status
 * @property {string} timestamp Of the latest event.
 * @property {string} status
 * @property {string | null} exit_reason
 * @property {string} project
 * @property {string} project_name
 * @property {string} run_id
 * @property {string[]} repo_runs The runs of repositories that a hub's figures include.
 * @property {boolean} dry_run
 * @property {string} branch
 * @property {number | null} max_time_ms
 * @property {number | null} cost_per_loop_usd
 * @property {{ task: string }[]} set_aside
 * @property {string[]} landed_reviewed
 * @property {string[]} landed_unverified
 * @property {boolean | null} passes
 * @property {number | null} pid While the run is alive.
 * @property {string | null} started_at
 * @property {number} duration_ms
 * @property {string} mode
 * @property {string} message
 * @property {string} next
 * @property {string} outcome
 * @property {number} loop_count
 * @property {number} calls_made_this_hour
 * @property {number} max_calls_per_hour
 * @property {string | null} next_reset
 * @property {number} cost_usd
 * @property {number} unknown_cost_calls
 * @property {boolean} estimated
 * @property {number | null} budget_usd
 * @property {Tokens} tokens
 * @property {{ five_hour: number | null, seven_day: number | null }} usage
 * @property {string} circuit
 * @property {Breaker} breaker
 * @property {{ open: number, done: number, optional: number, blocked: number } | null} tasks
 * @property {number} commits
 * @property {{ task: string }[]} workers
 * @property {{ reason: string, until: string | null } | null} wait
 * @property {{ command: string, passed: boolean, duration_ms: number } | null} last_verification
 */

/** @typedef {{ cost_usd: number, unknown_cost_calls: number, estimated: boolean }} Cost */
/** @typedef {Cost & { loops: number, duration_ms: number, tokens: Tokens }} Totals */
/**
 * A loop, or a group of them.
 * @typedef {Totals & { position: number, first_at: string, last_at: string, run_id: string, loop: number, task: string,
 *   cumulative_usd: number, cumulative_estimated: boolean }} Spend
 */
/** @typedef {Totals & { issue_number: string, task: string }} Issue */
/** @typedef {{ timestamp: string, tone: Tone, text: string, url?: string | null }} Entry */
/** @typedef {{ timestamp: string, who: string, tool: string | null, text: string }} Activity */
/**
 * @typedef {{ who: string, loop: number, task: string, since: string, stage: "working" | "verifying" | "waiting_to_land",
 *   agent: string, verifying: boolean, latest: Activity | null }} Job
 */
/** @typedef {"running" | "progress" | "no_progress" | "failed" | "refused" | "unfinished"} Outcome */
/** @typedef {{ worker: number, loop: number, agent: string, task: string, start: string, end: string | null, outcome: Outcome, cost_usd: number }} Span */
/** @typedef {Cost & { name: string, deps: string[], status: string, reason: string, loops: number }} Repo */
/** @typedef {{ role: "run" | "agent" | "child" | "orphan", pid: number, loop: number, command: string }} Process */

/**
 * @typedef {{ kind: "phase", title: string, done: number, total: number }
 *   | { kind: "task", id: string, title: string, state: "open" | "done" | "optional" | "blocked", standing: Standing,
 *       reason: string, active: boolean, depth: number }
 *   | { kind: "gap", tasks: number }} PlanRow
 */

/**
 * Each list is oldest first, and of bounded length.
 * @typedef {object} History
 * @property {{ title: string, text: string }[]} warnings
 * @property {Job[]} jobs
 * @property {Activity[]} activity
 * @property {Entry[]} events
 * @property {Span[]} timeline
 * @property {Entry[]} circuit
 * @property {PlanRow[]} plan
 * @property {Repo[]} repos
 * @property {Spend[]} recent_spend
 * @property {Spend[]} all_spend Empty while `recent_spend` holds every loop.
 * @property {Issue[]} issues
 */

/**
 * `at_work` is the status of the repository in which an orchestrating run is at work.
 * @typedef {Status & { id: string, name: string, why: string, at_work: Status | null, thresholds: Counters | null,
 *   pause_requested: boolean, problem: string | null, totals: Totals }} Summary
 */
/** @typedef {Summary & { history: History }} Data */
/** @typedef {Summary & Pick<History, "warnings" | "jobs">} Overview */
/** @typedef {Summary & { history?: History, changes?: Record<string, { drop: number, keep: number, add: unknown[] }> }} Update */

/**
 * @typedef {Cost & { id: string, started_at: string, duration_ms: number, status: string, exit_reason: string | null,
 *   loops: number, tasks_closed: number, dry_run: boolean, bash_hank: boolean }} Run
 */
/** @typedef {Entry & { step: number, loop: number, worker: number | null }} Step */
/** @typedef {{ id: string, total: number, from: number, size: number, step: number | null, events: Step[] }} ReplayPage */
/** @typedef {string | { url: string } | { tag: string, children: DocumentNode[] }} DocumentNode */

/**
 * @typedef {{ repo: string, run_id: string, task: string, key: string, count: number, first_loop: number,
 *   last_seen: string }} Sighting
 */
/**
 * @typedef {{ category: string, test: string, count: number, first_seen: string, last_seen: string,
 *   sample_message: string, sightings: Sighting[] }} KnownError
 */
/** @typedef {{ total: number, errors: KnownError[], repo_paths: Record<string, string>, damage: string[] }} Errors */

/** @typedef {"open" | "working" | "landed" | "done" | "set_aside" | "blocked" | "optional" | "undone"} Standing */
/**
 * An item of `hank --tasks --json`, with what the page may offer for it.
 * @typedef {Cost & { id: string, key: string, title: string, heading: string, parent: string | null, state: Standing,
 *   proof: "checked" | "tested" | "reviewed" | "unverified" | null, doubts: { kind: string, detail: string }[],
 *   commits: string[], commit_details: { id: string, subject: string }[], undo_commit: string | null,
 *   branch: string | null, reason: string | null, last_failure: string | null, pull_request: string | null,
 *   loops: number, errors: number, refusals: number, runs: string[],
 *   needs_you: boolean, has_changes: boolean, can_undo: boolean, can_retry: boolean }} Task
 */
/**
 * @typedef {{ total: number, from: number, size: number, counts: Record<"all" | "needs_you" | "landed" | "open", number>,
 *   tasks: Task[], chosen: Task | null, why_empty: string | null, running: boolean, damage: string[] }} TaskPage
 */
/**
 * @typedef {{ path: string, moved_from: string | null, added: number, removed: number, patch: string,
 *   is_cut: boolean }} FileDiff
 */
/** @typedef {{ id: string, total: number, files: FileDiff[] }} Diff */

/**
 * @typedef {{ projects: { id: string, name: string, path: string }[], time_zone: string | null, utc_offset: string,
 *   has_secret: boolean }} ServerInfo
 */

/**
 * A part of the live view.
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {(data: Data) => boolean} [shown] Always, if absent.
 * @property {(data: Data) => void} [update]
 */

export {};
