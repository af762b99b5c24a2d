//! Signs that a run is stalling, given before the circuit breaker would act on them.

use serde::Serialize;

use super::view::View;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::state::Circuit;
use crate::model::text::{count, dollars};
use crate::report::logs::Damage;

/// Once is chance.
const IN_A_ROW: u32 = 2;
const WITHOUT_A_TASK: u32 = 5;
const SPIKE_FACTOR: f64 = 3.0;
/// A spike is news for this many loops, and needs as many before it to stand out from.
const SPIKE_LOOPS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Warning {
    pub title: &'static str,
    pub text: String,
}

/// `loop_costs` are those of the run's latest loops, oldest first.
pub fn of(view: &View, loop_costs: &[f64]) -> Vec<Warning> {
    let breaker = &view.caller().breaker;
    // Bash Hank's journal has no counters, so its loops are counted here.
    let idle = breaker.no_progress.max(view.recent.idle_loops);
    let error = view
        .recent
        .repeated_error
        .as_ref()
        .filter(|error| error.times >= IN_A_ROW);
    let no_task = breaker.no_task >= WITHOUT_A_TASK && breaker.no_task > idle;
    let was_reset = view.status.exit_reason == Some(ExitReason::CircuitOpen) && breaker.state == Circuit::Closed;
    let stalls = [
        (
            "No progress",
            (idle >= IN_A_ROW).then(|| format!("{} in a row changed nothing.", count(idle, "loop"))),
        ),
        (
            "Repeated error",
            error.map(|error| format!("{} times: {}", error.times, error.message)),
        ),
        (
            "No task closed",
            no_task.then(|| format!("{} in a row closed none.", count(breaker.no_task, "loop"))),
        ),
    ];
    // The tasks that stalled such a run are set aside, each with its reason.
    let is_blocked = view.status.exit_reason == Some(ExitReason::Blocked);
    let is_past = view.status.status == RunStatus::Completed || was_reset || is_blocked;
    let stalls = stalls.into_iter().filter(|_| !is_past);
    let all = stalls.chain([("Cost spike", spike(loop_costs)), ("Damaged log", damage(view.damage))]);
    all.filter_map(|(title, text)| Some(Warning { title, text: text? }))
        .collect()
}

fn damage(damage: Damage) -> Option<String> {
    let skipped = damage.descriptions().join(" and ");
    (!skipped.is_empty()).then(|| format!("Skipped {skipped}, so totals may be too low and may differ."))
}

fn spike(costs: &[f64]) -> Option<String> {
    (SPIKE_LOOPS..costs.len()).rev().take(SPIKE_LOOPS).find_map(|index| {
        let mut earlier = costs[..index].to_vec();
        let usual = *earlier.select_nth_unstable_by(index / 2, f64::total_cmp).1;
        let cost = costs[index];
        let factor = costs[index] / usual;
        (usual > 0.0 && factor >= SPIKE_FACTOR).then(|| {
            format!(
                "A loop cost {}, {factor:.0} times the usual {}.",
                dollars(cost),
                dollars(usual)
            )
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_is_a_recent_loop_far_above_the_median() {
        for (costs, expected) in [
            (
                &[0.5, 0.4, 0.6, 2.0][..],
                Some("A loop cost $2.00, 4 times the usual $0.50."),
            ),
            (&[0.5, 0.4, 0.6, 2.0, 0.5, 0.5, 0.5], None),
            (&[0.5, 0.4, 0.6, 1.0], None),
            (&[0.1, 2.0], None),
            (&[0.0, 0.0, 0.0, 2.0], None),
        ] {
            assert_eq!(spike(costs).as_deref(), expected, "{costs:?}");
        }
    }
}
