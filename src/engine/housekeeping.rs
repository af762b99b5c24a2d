//! The chores that go on beside a run's work, so that none of them comes between two calls.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::Scope;
use std::time::Duration;

use jiff::Timestamp;
use signal_hook::consts::SIGTERM;

use super::context::Run;
use crate::model::ending::{Ending, ExitReason, RunStatus};
use crate::model::event::WaitStarted;
use crate::model::text::elapsed;
use crate::policy::ledger::USAGE_LIMIT_WAIT;
use crate::policy::retry::later;
use crate::report::line::waiting;
use crate::report::status::Status;
use crate::system::console;
use crate::system::files::write_state;
use crate::system::network::notify as notifier;
use crate::system::process::signals::interruption;
use crate::system::process::stop::POLL;
use crate::system::process::watchdog;
use crate::system::records::logs;

const TICKS_A_SECOND: u64 = 10;
/// A wait that is worth a notification.
const LONG_WAIT: Duration = Duration::from_secs(6 * 60);

pub fn alongside<T>(run: &Run, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (working, done) = channel::<()>();
        scope.spawn(move || {
            let mut chores = Chores {
                run,
                revision: 0,
                announced: None,
            };
            for tick in 0.. {
                chores.tick(tick, scope);
                if done.recv_timeout(POLL) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
        });
        let result = work();
        drop(working);
        result
    })
}

struct Chores<'a> {
    run: &'a Run,
    /// The recorder's, when `status.json` was last written.
    revision: usize,
    announced: Option<WaitStarted>,
}

impl<'env> Chores<'env> {
    fn tick<'scope>(&mut self, tick: u64, scope: &'scope Scope<'scope, 'env>) {
        let (run, now) = (self.run, Timestamp::now());
        if run.controls[0].take_stop_request() {
            run.stop.request(interruption(SIGTERM, "Stopped by `hank --stop`."));
        }
        if run.deadline.is_some_and(|deadline| deadline <= now) {
            let limit = run
                .settings
                .max_time
                .map(|limit| format!(" of {}", elapsed(limit.as_millis() as u64)));
            let message = format!("The time limit{} was reached.", limit.unwrap_or_default());
            run.stop.request(Ending::new(
                ExitReason::MaxTime,
                message,
                "Run `hank` to carry on, or raise --max-time.",
            ));
        }
        if run.display.has_live_line() {
            run.display
                .show_live(run.recorder.state(|state| run.display.live_text(state, now)));
        }
        self.attend_to_wait(now, scope);
        if tick.is_multiple_of(TICKS_A_SECOND / 2)
            && std::mem::replace(&mut self.revision, run.recorder.revision()) != self.revision
        {
            write_status(run);
            let _ = run.recorder.flush();
        }
        // The user may edit a spec during a long call, and the agent may then delete it.
        if tick % TICKS_A_SECOND == TICKS_A_SECOND - 1 {
            let _ = run.backup.lock().refresh();
            watchdog::heartbeat(&run.project);
        }
        if tick % (60 * TICKS_A_SECOND) == 10 * TICKS_A_SECOND {
            logs::prune(&run.project, run.settings.log_max_age, run.settings.log_max_bytes);
        }
    }

    fn attend_to_wait<'scope>(&mut self, now: Timestamp, scope: &'scope Scope<'scope, 'env>) {
        let run = self.run;
        let Some(wait) = run.recorder.state(|state| state.waits.get(&0).cloned()) else {
            return;
        };
        // The dispatcher may be the one that is waiting, inside a task source.
        let _ = run.follow_pause(run.recorder.state(|state| state.status() == RunStatus::Waiting));
        let at_usage_limit = wait.reason == USAGE_LIMIT_WAIT;
        if self
            .announced
            .replace(wait.clone())
            .is_none_or(|announced| announced != wait)
        {
            if at_usage_limit && console::can_ask() {
                run.display
                    .say("hank will carry on by itself. To exit instead, type e and press Enter.");
            }
            if at_usage_limit || wait.until > Some(later(now, LONG_WAIT)) {
                let text = waiting(&wait, now);
                scope.spawn(move || notify(run, &text));
            }
        }
        if at_usage_limit
            && console::typed_line().is_some_and(|line| line.trim().to_lowercase().starts_with(['e', 'q', '2']))
        {
            let message = "The usage limit was reached, and you chose not to wait.";
            run.stop.request(Ending::new(
                ExitReason::UsageLimit,
                message,
                "Run `hank` after it resets.",
            ));
        }
    }
}

fn status(run: &Run) -> Status {
    run.recorder
        .state(|state| Status::of(&run.project, state, Some(std::process::id()), Timestamp::now()))
}

/// Best effort: it is a copy, for scripts, of what the journal says.
pub fn write_status(run: &Run) {
    let _ = write_state(&run.project.status_file(), &status(run));
}

pub fn notify(run: &Run, text: &str) {
    if run.settings.notify_command.is_none() && run.settings.notify_webhook.is_none() {
        return;
    }
    let json = serde_json::to_string_pretty(&status(run)).unwrap_or_default();
    for warning in notifier::send(
        &run.settings,
        &run.project.root,
        &json,
        &format!("hank in {}: {text}", run.project.name()),
    ) {
        run.display.warn(warning);
    }
}
