//! The chores that go on beside a run's work, so that none of them comes between two calls.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::Scope;
use std::time::Duration;

use jiff::Timestamp;
use signal_hook::consts::SIGTERM;

use super::resources::Resources;
use crate::engine::context::Context;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::WaitStarted;
use crate::model::state::RunState;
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

pub fn alongside<T>(resources: &Resources, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (working, done) = channel::<()>();
        scope.spawn(move || {
            let mut chores = Chores {
                resources,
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
    resources: &'a Resources,
    /// The recorder's, when `status.json` was last written.
    revision: usize,
    announced: Option<WaitStarted>,
}

impl<'env> Chores<'env> {
    fn tick<'scope>(&mut self, tick: u64, scope: &'scope Scope<'scope, 'env>) {
        let resources = self.resources;
        let now = Timestamp::now();
        if resources.controls[0].take_stop_request() {
            resources
                .context
                .stop
                .request(interruption(SIGTERM, "Stopped by `hank --stop`."));
        }
        if resources.deadline.is_some_and(|deadline| deadline <= now) {
            let limit = resources
                .context
                .settings
                .max_time
                .map(|limit| format!(" of {}", elapsed(limit.as_millis() as u64)));
            let message = format!("The time limit{} was reached.", limit.unwrap_or_default());
            resources.context.stop.request(Ending::new(
                ExitReason::MaxTime,
                message,
                "Run `hank` to carry on, or raise --max-time.",
            ));
        }
        if resources.display.has_live_line() {
            resources.display.show_live(
                resources
                    .context
                    .recorder
                    .state(|state| resources.display.live_text(state, now)),
            );
        }
        self.attend_to_wait(now, scope);
        if tick.is_multiple_of(TICKS_A_SECOND / 2) {
            self.write_what_changed();
        }
        // The user may edit a spec during a long call, and the agent may then delete it.
        if tick % TICKS_A_SECOND == TICKS_A_SECOND - 1 {
            let _ = resources.backup.lock().refresh();
            watchdog::heartbeat(&resources.context.project);
        }
        if tick % (60 * TICKS_A_SECOND) == 10 * TICKS_A_SECOND {
            logs::prune(
                &resources.context.project,
                resources.context.settings.log_max_age,
                resources.context.settings.log_max_bytes,
            );
        }
    }

    fn write_what_changed(&mut self) {
        let context = &self.resources.context;
        let repository_has_news = &self.resources.repository_has_news;
        let revision = context.recorder.revision();
        let mut has_news = std::mem::replace(&mut self.revision, revision) != revision;
        if context.settings.orchestrate {
            has_news |= repository_has_news.swap(false, Ordering::Relaxed);
        } else if has_news {
            repository_has_news.store(true, Ordering::Relaxed);
        }
        if has_news {
            write_status(context);
            let _ = context.recorder.flush();
        }
    }

    fn attend_to_wait<'scope>(&mut self, now: Timestamp, scope: &'scope Scope<'scope, 'env>) {
        let resources = self.resources;
        let Some(wait) = resources.context.recorder.state(|state| state.waits.get(&0).cloned()) else {
            return;
        };
        let at_usage_limit = wait.reason == USAGE_LIMIT_WAIT;
        if self
            .announced
            .replace(wait.clone())
            .is_none_or(|announced| announced != wait)
        {
            if at_usage_limit && console::can_ask() {
                resources
                    .display
                    .say("hank will carry on by itself. To exit instead, type e and press Enter.");
            }
            if at_usage_limit || wait.until > Some(later(now, LONG_WAIT)) {
                let text = waiting(&wait, now);
                scope.spawn(move || notify(resources, |_| text));
            }
        }
        if at_usage_limit
            && console::typed_line().is_some_and(|line| line.trim().to_lowercase().starts_with(['e', 'q', '2']))
        {
            let message = "The usage limit was reached, and you chose not to wait.";
            resources.context.stop.request(Ending::new(
                ExitReason::UsageLimit,
                message,
                "Run `hank` after it resets.",
            ));
        }
    }
}

fn status(context: &Context) -> Status {
    let state = context.recorder.state(RunState::clone);
    Status::of_own_run(&context.project, &context.settings, &state)
}

/// Best effort: it is a copy, for scripts, of what the journal says.
pub fn write_status(context: &Context) -> Status {
    let status = status(context);
    let _ = write_state(&context.project.status_file(), &status);
    status
}

pub fn notify(resources: &Resources, text: impl FnOnce(&Status) -> String) {
    let context = &resources.context;
    if context.settings.notify_command.is_none() && context.settings.notify_webhook.is_none() {
        return;
    }
    let status = status(context);
    let json = serde_json::to_string_pretty(&status).unwrap_or_default();
    for warning in notifier::send(
        &context.settings,
        &context.project.root,
        &json,
        &format!("hank in {}: {}", status.project_name, text(&status)),
    ) {
        resources.display.warn(warning);
    }
}
