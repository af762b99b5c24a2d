//! Decides when loops have stopped being worth their cost.

use jiff::Timestamp;

use super::retry::later;
use crate::config::BreakerSettings;
use crate::model::breaker::{Breaker, Circuit};
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{BreakerUpdated, CircuitChanged, Event};
use crate::model::text::elapsed;

/// Loops without progress whose output fell, before the breaker opens.
const DECLINING_LOOPS: u32 = 2;

/// What the breaker is told about a loop.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub progress: bool,
    pub task_closed: bool,
    pub counted_plan: bool,
    pub error_signature: Option<String>,
    /// The loop was lost to the API, which says nothing about the agent: only the same-error rule applies.
    pub outage: bool,
    pub output_tokens: Option<u64>,
    /// The mean output of this run's productive loops, if it has had any.
    pub usual_output_tokens: Option<u64>,
}

pub fn observe(before: &Breaker, seen: &Observation, limits: &BreakerSettings, now: Timestamp) -> Breaker {
    let streak = |holds: bool, so_far: u32| if holds { so_far + 1 } else { 0 };
    let mut breaker = before.clone();
    breaker.error_signature = seen.error_signature.clone().unwrap_or_default();
    let repeats = if breaker.error_signature == before.error_signature {
        before.same_error
    } else {
        0
    };
    breaker.same_error = streak(seen.error_signature.is_some() && !seen.task_closed, repeats);
    if !seen.outage || seen.progress {
        breaker.no_progress = streak(!seen.progress, before.no_progress);
        breaker.no_task = streak(seen.counted_plan && !seen.task_closed, before.no_task);
        breaker.declining = streak(!seen.progress && output_fell(seen, limits), before.declining);
    }
    let idle = format!("{} loops in a row made no progress", breaker.no_progress);
    let failed_trial = before.opened_at.is_some() && !seen.progress && !seen.outage;
    let rules = [
        (
            breaker.same_error,
            limits.same_error,
            format!("{} loops in a row ended in the same error", breaker.same_error),
        ),
        (u32::from(failed_trial), 1, "the trial loop made no progress".to_owned()),
        (breaker.no_progress, limits.no_progress, idle.clone()),
        (
            breaker.no_task,
            limits.no_task,
            format!("{} loops in a row closed no task", breaker.no_task),
        ),
        (
            breaker.declining,
            DECLINING_LOOPS,
            format!("{idle}, and the agent's output fell sharply"),
        ),
    ];
    let tripped = rules.into_iter().find(|&(loops, limit, _)| limit > 0 && loops >= limit);
    (breaker.state, breaker.reason, breaker.opened_at) = match tripped {
        Some((_, _, reason)) => (Circuit::Open, reason, Some(now)),
        None if seen.progress => (Circuit::Closed, String::new(), None),
        None if seen.outage => return breaker,
        None if limits.no_progress > 0 && breaker.no_progress >= 2 => (Circuit::HalfOpen, idle, None),
        None => (Circuit::Closed, String::new(), None),
    };
    breaker
}

/// The breaker with which a new run starts. `changed` says whether the plan, settings or `HEAD` have since the last.
pub fn at_start(before: &Breaker, changed: bool, limits: &BreakerSettings, now: Timestamp) -> Breaker {
    match before.state {
        Circuit::Open if changed || trial_at(before, limits).is_none_or(|at| at <= now) => Breaker {
            state: Circuit::HalfOpen,
            reason: "one trial loop".to_owned(),
            // Kept to mark the trial. So is the error's count: meeting the same error again fails the trial.
            opened_at: before.opened_at.or(Some(now)),
            same_error: before.same_error,
            error_signature: before.error_signature.clone(),
            ..Breaker::default()
        },
        Circuit::Closed | Circuit::HalfOpen if changed && before.opened_at.is_none() => Breaker::default(),
        _ => before.clone(),
    }
}

/// When an open breaker's cool-down ends.
pub fn trial_at(breaker: &Breaker, limits: &BreakerSettings) -> Option<Timestamp> {
    breaker.opened_at.map(|at| later(at, limits.cooldown))
}

fn output_fell(seen: &Observation, limits: &BreakerSettings) -> bool {
    let share_kept = 100u64.saturating_sub(limits.output_decline_percent.into());
    let fell = |(output, usual): (u64, u64)| output.saturating_mul(100) < usual.saturating_mul(share_kept);
    limits.output_decline_percent > 0 && seen.output_tokens.zip(seen.usual_output_tokens).is_some_and(fell)
}

/// What the journal is to say of a change to the project's breaker.
pub fn events(before: &Breaker, after: &Breaker, number: u32) -> Vec<Event> {
    let mut events = Vec::new();
    if before.state != after.state {
        let reason = if after.reason.is_empty() {
            "the work is moving again"
        } else {
            &after.reason
        };
        let change = CircuitChanged {
            from_state: before.state,
            to_state: after.state,
            reason: reason.to_owned(),
            number,
        };
        events.push(change.into());
    }
    if before != after {
        events.push(BreakerUpdated { breaker: after.clone() }.into());
    }
    events
}

pub fn ending(breaker: &Breaker, limits: &BreakerSettings) -> Ending {
    let next = format!(
        "See why with `hank --report`. Change the plan, the settings or HEAD, or wait {}; then run `hank`. \
         `hank --reset-circuit` closes the breaker now.",
        elapsed(limits.cooldown.as_millis() as u64)
    );
    let message = format!("The circuit breaker is open: {}.", breaker.reason);
    Ending::new(ExitReason::CircuitOpen, message, next)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const LIMITS: BreakerSettings = BreakerSettings {
        no_progress: 3,
        same_error: 5,
        no_task: 10,
        permission_denials: 1,
        output_decline_percent: 70,
        cooldown: Duration::from_secs(1800),
    };
    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    /// One letter a loop: Task closed, Progress, Idle, Quiet and idle, error A or B with progress, Outage.
    fn after(start: Breaker, loops: &str) -> Breaker {
        loops.chars().fold(start, |breaker, letter| {
            let seen = Observation {
                progress: "TPAB".contains(letter),
                task_closed: letter == 'T',
                counted_plan: true,
                error_signature: "ABO".contains(letter).then(|| letter.to_string()),
                outage: letter == 'O',
                output_tokens: Some(if letter == 'Q' { 299 } else { 300 }),
                usual_output_tokens: Some(1000),
            };
            observe(&breaker, &seen, &LIMITS, NOW)
        })
    }

    #[test]
    fn each_rule_opens_it_at_its_threshold_and_not_before() {
        use Circuit::*;
        let cases = [
            ("I", Closed),
            ("II", HalfOpen),
            ("III", Open),
            ("IIPII", HalfOpen),
            ("IIP", Closed),
            ("AAAA", Closed),
            ("AAAAA", Open),
            ("AAAABAAAA", Closed),
            ("AAAATAAAA", Closed),
            ("PPPPPPPPP", Closed),
            ("PPPPPPPPPP", Open),
            ("PQ", Closed),
            ("PQQ", Open),
            ("IIOOOO", HalfOpen),
            ("OOOOO", Open),
        ];
        for (loops, state) in cases {
            assert_eq!(after(Breaker::default(), loops).state, state, "{loops}");
        }
    }

    #[test]
    fn an_open_breaker_allows_one_trial_after_its_cool_down_or_a_change() {
        let open = after(Breaker::default(), "III");
        assert_eq!(at_start(&open, false, &LIMITS, NOW).state, Circuit::Open);
        assert_eq!(
            at_start(&open, false, &LIMITS, NOW + LIMITS.cooldown).state,
            Circuit::HalfOpen
        );
        let trial = at_start(&open, true, &LIMITS, NOW);
        assert_eq!(after(trial.clone(), "I").state, Circuit::Open);
        assert_eq!(after(trial, "PI").state, Circuit::Closed);
        let stuck = at_start(&after(Breaker::default(), "AAAAA"), true, &LIMITS, NOW);
        assert_eq!(
            [after(stuck.clone(), "A").state, after(stuck, "B").state],
            [Circuit::Open, Circuit::Closed]
        );
    }
}
