//! What a run shows as it goes: a line per event, the agent's acts with `--live`, and on a terminal one live line.

use std::sync::{Arc, LazyLock};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::Dispatch;

use super::printer;
use crate::agent::Act;
use crate::config::Settings;
use crate::model::event::{Event, Notice, Topic};
use crate::model::record::Record;
use crate::model::state::RunState;
use crate::model::text::{clip, count, dollars, elapsed, one_line, plain};
use crate::report::line::{Tone, describe, job_name, waiting};
use crate::report::repeats::{FailedRuns, merge_notices};
use crate::report::status::milliseconds_between;
use crate::system::console::{self, ACCENT, DIM, paint};
use crate::system::project::Project;
use crate::system::records::logs::{self, JOURNAL_TARGET};

const NOTICES_KEPT: usize = 30;
/// The most characters of one text that `--live` shows. The loop's log has the rest.
const LIVE_TEXT_LIMIT: usize = 20_000;

/// The terminal, which the runs of several repositories may share. It draws nothing unless stderr is one.
static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

#[derive(Clone)]
pub struct Display {
    /// The repository's name under `--orchestrate`; otherwise empty.
    label: String,
    verbose: bool,
    live: bool,
    names_workers: bool,
    line: ProgressBar,
    /// Asked once, since the screen is locked for as long as a write to it is stuck.
    has_live_line: bool,
    tracer: Dispatch,
    notices: Arc<Mutex<Vec<Notice>>>,
    failed_runs: Arc<Mutex<FailedRuns>>,
}

impl Display {
    pub fn new(project: &Project, label: &str, settings: &Settings, live: bool) -> Self {
        let tracer = logs::tracer(project, settings.verbose);
        // Steps that belong to no event, such as git commands, go to the first project's log.
        let _ = tracing::dispatcher::set_global_default(tracer.clone());
        let style =
            ProgressStyle::with_template("{spinner} {wide_msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self {
            label: one_line(label, 40),
            verbose: settings.verbose,
            live,
            names_workers: settings.workers > 1,
            has_live_line: !SCREEN.is_hidden(),
            line: SCREEN.add(ProgressBar::new_spinner().with_style(style)),
            tracer,
            notices: Arc::default(),
            failed_runs: Arc::default(),
        }
    }

    pub fn event(&self, record: &Record, state: &RunState) {
        let line = describe(record);
        let prefix = self.prefix(record.worker().or_else(|| state.worker_in_loop(record.loop_number)));
        tracing::dispatcher::with_default(&self.tracer, || match line.tone {
            Tone::Bad => tracing::error!(target: JOURNAL_TARGET, "{prefix}{}", line.text),
            Tone::Warn => tracing::warn!(target: JOURNAL_TARGET, "{prefix}{}", line.text),
            _ => tracing::info!(target: JOURNAL_TARGET, "{prefix}{}", line.text),
        });
        let mut shown_later = false;
        if let Event::Notice(notice) = &record.event
            && let mut notices = self.notices.lock()
            && notice.topic != Topic::Info
            && !notices.contains(notice)
        {
            shown_later = matches!(notice.topic, Topic::Tests | Topic::UserChanges);
            if shown_later || notices.len() < NOTICES_KEPT {
                notices.push(notice.clone());
            }
        }
        let is_repeat = self.failed_runs.lock().is_repeat(&record.event);
        if self.verbose || !line.detail && !shown_later && !is_repeat {
            let time = record.timestamp.to_zoned_datetime(jiff::tz::TimeZone::system());
            let text = format!(
                "{} {}{}",
                paint(DIM, time.strftime("%H:%M:%S")),
                paint(ACCENT, prefix),
                line.painted()
            );
            self.say(text);
        }
    }

    pub fn act(&self, worker: u32, act: &Act) {
        if !self.live {
            return;
        }
        let margin = format!(
            "{}{}",
            paint(ACCENT, self.prefix(Some(worker))),
            if act.by_subagent { "    " } else { "  " }
        );
        let text = match &act.tool {
            Some(tool) => format!("{} {}", paint(ACCENT, tool), paint(DIM, one_line(&act.text, 300))),
            None => plain(&clip(act.text.trim(), LIVE_TEXT_LIMIT)).replace('\n', &format!("\n{margin}")),
        };
        self.print(format!("{margin}{text}"));
    }

    /// Data, for stdout.
    pub fn print(&self, text: String) {
        self.above_live_line(|| console::print(text));
    }

    /// Text of the run's own, already painted.
    pub fn say(&self, text: impl Into<String>) {
        let text = text.into();
        self.above_live_line(|| console::say(text));
    }

    /// For what cannot go in the journal, as the run may have ended.
    pub fn warn(&self, text: String) {
        tracing::dispatcher::with_default(&self.tracer, || tracing::warn!(target: JOURNAL_TARGET, "{text}"));
        self.above_live_line(|| console::warn(text));
    }

    /// Those that the summary should repeat.
    pub fn notices(&self) -> Vec<String> {
        merge_notices(self.notices.lock().iter().map(|notice| notice.message.as_str()))
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn has_live_line(&self) -> bool {
        self.has_live_line
    }

    /// The task, the time that it has taken, and the run's spend; or the countdown of a wait.
    pub fn live_text(&self, state: &RunState, now: Timestamp) -> String {
        let doing = match (
            state.waits.values().next(),
            Vec::from_iter(state.workers.values()).as_slice(),
        ) {
            _ if state.paused => "Paused".to_owned(),
            (Some(wait), _) => waiting(wait, now),
            (None, []) if !state.queued.is_empty() => format!("Landing {}", count(state.queued.len(), "task")),
            (None, []) if state.verifying_since.is_some() => "Verifying".to_owned(),
            (None, []) => "Working".to_owned(),
            (None, [one]) => {
                let step = match &one.call {
                    _ if one.verifying => "verifying",
                    Some(call) => job_name(&one.task, call.purpose),
                    None => job_name(&one.task, one.purpose),
                };
                format!(
                    "Loop {} · {} · {}",
                    one.loop_number,
                    elapsed(milliseconds_between(one.since, now)),
                    one_line(step, 60)
                )
            }
            (None, several) => format!("{} at work", count(several.len(), "worker")),
        };
        let budget = state
            .start
            .budget_usd
            .map(|budget| format!(" of {}", dollars(budget)))
            .unwrap_or_default();
        format!("{}{}{budget} · {doing}", self.prefix(None), dollars(state.cost_usd))
    }

    pub fn show_live(&self, text: String) {
        let line = self.line.clone();
        printer::submit(move || {
            line.set_message(text);
            line.tick();
        });
    }

    pub fn clear_live(&self) {
        let line = self.line.clone();
        printer::submit(move || line.finish_and_clear());
    }

    /// Not `MultiProgress::suspend`, which panics once the terminal has been closed.
    fn above_live_line(&self, write: impl FnOnce() + Send + 'static) {
        let line = self.line.clone();
        printer::submit(move || {
            let _ = SCREEN.clear();
            write();
            if !line.is_finished() && !line.message().is_empty() {
                line.force_draw();
            }
        });
    }

    fn prefix(&self, worker: Option<u32>) -> String {
        let worker = worker
            .filter(|&worker| self.names_workers && worker > 0)
            .map(|worker| format!("worker {worker}"));
        let parts: Vec<_> = Some(self.label.clone())
            .filter(|label| !label.is_empty())
            .into_iter()
            .chain(worker)
            .collect();
        if parts.is_empty() {
            String::new()
        } else {
            format!("[{}] ", parts.join(" "))
        }
    }
}
