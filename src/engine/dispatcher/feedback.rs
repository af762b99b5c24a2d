//! What the agent, and the user, are told about a loop that did not go well.

use std::collections::BTreeSet;

use crate::config::hankrc;
use crate::engine::attempt::Attempt;
use crate::engine::lane::Lane;
use crate::engine::verification::Verdict as Verification;
use crate::model::text::listing;
use crate::policy::exit_gate::{Evidence, Verdict, Veto};

/// What the next prompt says about this loop.
pub fn notes(lane: &mut Lane, attempt: &Attempt, evidence: &Evidence, verdict: &Verdict) -> Vec<String> {
    let restored = std::mem::take(&mut lane.keepsakes.restored);
    let vetoes: Vec<_> = evidence
        .vetoes()
        .into_iter()
        .filter(|veto| !matches!(veto, Veto::OpenTasks(_)))
        .collect();
    let denied = attempt
        .denials
        .iter()
        .map(|denial| format!("{} `{}`", denial.tool, denial.input));
    let notes = [
        match verdict {
            Verdict::Refuse(vetoes) => Some(format!("You said that you were done, but {}.", reasons(vetoes))),
            _ if !vetoes.is_empty() => Some(format!("After the last loop, {}.", reasons(&vetoes))),
            _ if attempt.status.exit_signal || evidence.open_tasks != Some(0) => None,
            _ => Some("Every task is ticked. If nothing is left, say so with `EXIT_SIGNAL: true`.".to_owned()),
        },
        attempt.error.as_ref().filter(|_| attempt.fault.is_some()).map(|error| {
            format!(
                "The last call did not finish ({}). Look at what it left, and go on from there.",
                error.message
            )
        }),
        (!attempt.has_status && attempt.fault.is_none())
            .then(|| "Your last turn had no whole HANK_STATUS block.".to_owned()),
        (!attempt.denials.is_empty())
            .then(|| format!("These are not permitted, so find another way: {}.", listing(denied, 5))),
        (!restored.is_empty()).then(|| {
            format!(
                "hank put back {}. Never delete or revert these.",
                listing(&restored, 10)
            )
        }),
        attempt
            .verdict
            .as_ref()
            .and_then(Verification::red)
            .map(|red| red.note()),
    ];
    notes.into_iter().flatten().collect()
}

pub fn reasons(vetoes: &[Veto]) -> String {
    vetoes.iter().map(Veto::to_string).collect::<Vec<_>>().join(", and ")
}

/// Empty if no rule would help. The line keeps the `present` rules, since a later assignment replaces an earlier one.
pub fn allow_hint(attempt: &Attempt, present: &[String]) -> String {
    let missing = attempt
        .denials
        .iter()
        .map(|denial| denial.rule.as_str())
        .filter(|rule| !rule.is_empty());
    let missing: BTreeSet<_> = missing.collect();
    if missing.is_empty() {
        return String::new();
    }
    let rules: Vec<_> = present.iter().map(String::as_str).chain(missing).collect();
    let line = hankrc::assignment("EXTRA_TOOLS", &rules.join(","));
    format!("To allow it, add this line at the end of .hankrc, then run `hank`:\n  {line}\n")
}
