//! A run's last event, and the chores that go with it.

use super::resources::Resources;
use super::{housekeeping, summary};
use crate::engine::failure::ending_of;
use crate::model::ending::ExitReason;
use crate::model::event::{RunEnded, SessionReset, Topic};
use crate::model::state::RunState;
use crate::system::git::Git;
use crate::system::project::{backup, settings_guard};
use crate::system::records::logs;

/// Completes the last event. Nothing here may fail: a run that cannot record its end must still say how it ended.
pub fn finish(resources: &Resources, outcome: RunEnded) -> RunEnded {
    let context = &resources.context;
    let recorder = &context.recorder;
    context.end_all_leftovers();
    let reason = match outcome.ending.exit_reason {
        ExitReason::CircuitOpen => Some("the circuit breaker opened".to_owned()),
        ExitReason::Interrupted => Some("the run was interrupted".to_owned()),
        _ => None,
    };
    if let Some(reason) = reason.filter(|_| recorder.state(|state| state.carry.session.is_some())) {
        let _ = recorder.emit(SessionReset { reason });
    }
    if outcome.ending.exit_reason != ExitReason::SettingsChanged {
        if settings_guard::changes(&context.project).is_ok_and(|changes| changes.is_empty()) {
            settings_guard::disarm(&context.project);
        } else {
            let _ = recorder.notice(
                Topic::Warning,
                ".hankrc changed during the run. The next run will ask about it.",
            );
        }
    }
    if !resources.controls[0].messages().is_empty() {
        let message = "What you sent with --say has not been delivered. The next run will tell the agent.";
        let _ = recorder.notice(Topic::Warning, message);
    }
    let state = recorder.state(RunState::clone);
    let mut ended = RunEnded {
        loops: state.loop_count,
        cost_usd: state.cost_usd,
        idle_cost_usd: state.idle_cost_usd,
        tasks_closed: state.tasks_closed,
        head: Git::new(&context.project.root).resolve("HEAD").unwrap_or_default(),
        ..outcome
    };
    let flags = &context.switches.flags;
    ended.ending.next = if state.has_planned {
        flags.after_planning().in_advice(&ended.ending.next)
    } else {
        flags.in_advice(&ended.ending.next)
    };
    match recorder.emit(ended.clone()).and_then(|()| recorder.flush()) {
        Ok(()) => backup::close(&context.project),
        Err(error) => ended.ending = ending_of(&error),
    }
    let status = housekeeping::write_status(context);
    resources.controls[0].unpause();
    logs::prune(
        &context.project,
        context.settings.log_max_age,
        context.settings.log_max_bytes,
    );
    summary::closing(resources, &status, &ended);
    ended
}
