//! `--circuit-status`: the breaker, and how near each of its rules is to opening it.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::layout::{Facts, local_time};
use super::line::circuit_tone;
use super::logs::Damage;
use crate::model::state::Circuit;
use crate::model::text::count;
use crate::system::console::paint;
use crate::system::project::Project;
use crate::system::project::settings;
use crate::system::records::journal;

/// The counters have the names that they had in bash Hank's state file.
#[derive(Debug, Serialize)]
pub struct CircuitStatus {
    pub state: Circuit,
    pub reason: String,
    pub opened_at: Option<Timestamp>,
    /// When an open breaker allows a trial although nothing has changed.
    pub trial_at: Option<Timestamp>,
    pub consecutive_no_progress: u32,
    pub consecutive_same_error: u32,
    pub consecutive_no_task: u32,
    pub consecutive_output_decline: u32,
    pub consecutive_permission_denials: u32,
    /// `None` if the settings cannot be read.
    pub thresholds: Option<Thresholds>,
    #[serde(skip)]
    pub damage: Damage,
}

/// 0 turns a rule off.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Thresholds {
    pub no_progress: u32,
    pub same_error: u32,
    pub no_task: u32,
    pub permission_denials: u32,
}

impl CircuitStatus {
    pub fn load(project: &Project) -> Result<Self> {
        let (state, damaged) = journal::latest_state_and_damage(&project.journal())?;
        let breaker = state.carry.breaker;
        let rules = settings::load(&project.root, &[])
            .ok()
            .map(|config| config.settings.breaker);
        let opened_at = breaker.opened_at.filter(|_| breaker.state == Circuit::Open);
        Ok(Self {
            state: breaker.state,
            reason: breaker.reason,
            opened_at,
            trial_at: opened_at
                .zip(rules.as_ref())
                .and_then(|(at, rules)| at.checked_add(rules.cooldown).ok()),
            consecutive_no_progress: breaker.no_progress,
            consecutive_same_error: breaker.same_error,
            consecutive_no_task: breaker.no_task,
            consecutive_output_decline: breaker.declining,
            consecutive_permission_denials: breaker.denied,
            thresholds: rules.map(|rules| Thresholds {
                no_progress: rules.no_progress,
                same_error: rules.same_error,
                no_task: rules.no_task,
                permission_denials: rules.permission_denials,
            }),
            damage: Damage::in_journal(damaged),
        })
    }

    pub fn text(&self, now: Timestamp) -> String {
        let mut facts = Facts::default();
        let most = self.thresholds.unwrap_or_default();
        facts.add("Why", &self.reason);
        facts.add("Opened", self.opened_at.map(local_time).unwrap_or_default());
        for (label, loops, threshold) in [
            ("No progress", self.consecutive_no_progress, most.no_progress),
            ("Same error", self.consecutive_same_error, most.same_error),
            ("No task closed", self.consecutive_no_task, most.no_task),
            ("Denied", self.consecutive_permission_denials, most.permission_denials),
            ("Output falling", self.consecutive_output_decline, 0),
        ] {
            let limit = if threshold > 0 {
                format!(" (stops at {threshold})")
            } else {
                String::new()
            };
            facts.add(label, format!("{} in a row{limit}", count(loops, "loop")));
        }
        if self.state == Circuit::Open {
            let when = match self.trial_at {
                Some(at) if at <= now => "now".to_owned(),
                Some(at) => format!("after {}, or once the plan, settings or HEAD change", local_time(at)),
                None => "once the plan, settings or HEAD change".to_owned(),
            };
            facts.add(
                "Next",
                format!("Run `hank`: it gets one trial loop {when}. `hank --reset-circuit` closes the breaker."),
            );
        }
        format!(
            "Circuit breaker: {}\n{facts}",
            paint(circuit_tone(self.state).style().bold(), self.state)
        )
    }
}
