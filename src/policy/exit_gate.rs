//! Decides whether a run is finished.

use std::fmt;

use crate::model::status_block::{Progress, StatusBlock};
use crate::model::text::{count, listing};

const REQUIRED_INDICATORS: usize = 2;

/// What is known after a loop whose work has been accepted.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub status: StatusBlock,
    pub closing_prose: String,
    pub signalled_before: bool,
    /// `None` for an uncounted plan.
    pub open_tasks: Option<usize>,
    /// `None` without a verify command.
    pub verified: Option<bool>,
}

/// What keeps a task from closing, or a run from being complete.
#[derive(Clone, Debug, PartialEq)]
pub enum Veto {
    OpenTasks(usize),
    VerificationFailed,
    TestsReportedFailing,
    Uncommitted(Vec<String>),
    Unfinished(&'static str),
    /// The work holds commits of these branches.
    OtherBranches(Vec<String>),
    CheckFailed(String),
    /// The task's source could not close it, for this reason.
    Objection(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum GateVerdict {
    Continue,
    Refuse(Vec<Veto>),
    Complete,
}

/// Vetoes come first: no number of indicators outweighs a failing test.
pub fn judge(evidence: &Evidence) -> GateVerdict {
    if !evidence.status.exit_signal || evidence.status.status == Progress::Blocked {
        return GateVerdict::Continue;
    }
    match evidence.vetoes() {
        vetoes if !vetoes.is_empty() => GateVerdict::Refuse(vetoes),
        _ if evidence.indicators() >= REQUIRED_INDICATORS => GateVerdict::Complete,
        _ => GateVerdict::Continue,
    }
}

pub fn reasons(vetoes: &[Veto]) -> String {
    vetoes.iter().map(Veto::to_string).collect::<Vec<_>>().join(", and ")
}

impl Evidence {
    fn vetoes(&self) -> Vec<Veto> {
        let vetoes = [
            self.open_tasks.filter(|&open| open > 0).map(Veto::OpenTasks),
            (self.verified == Some(false)).then_some(Veto::VerificationFailed),
        ];
        vetoes.into_iter().flatten().collect()
    }

    fn indicators(&self) -> usize {
        let indicators = [
            self.open_tasks == Some(0),
            self.verified == Some(true),
            self.status.status == Progress::Complete,
            sounds_finished(&self.closing_prose),
            self.signalled_before,
        ];
        indicators.into_iter().filter(|&holds| holds).count()
    }
}

/// Whether some sentence says, without a hedge, that the whole of the work is done.
fn sounds_finished(prose: &str) -> bool {
    const WHOLE: [&str; 7] = [
        "all",
        "every",
        "everything",
        "project",
        "plan",
        "implementation",
        "work",
    ];
    const DONE: [&str; 6] = ["done", "complete", "completed", "finished", "implemented", "ready"];
    const HEDGES: [&str; 11] = [
        "not", "t", "yet", "once", "when", "until", "if", "almost", "nearly", "but", "except",
    ];
    prose.to_lowercase().split(['.', '!', '\n']).any(|sentence| {
        let words: Vec<_> = sentence.split(|c: char| !c.is_alphabetic()).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let nothing_left = has(&["nothing", "no"]) && has(&["left", "remains", "remain", "remaining"]);
        let stock =
            ["done", "finished", "ready for review"].contains(&sentence.trim()) || sentence.contains("nothing to do");
        (stock || nothing_left || has(&WHOLE) && has(&DONE) && !has(&["no", "nothing"])) && !has(&HEDGES)
    })
}

impl fmt::Display for Veto {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OpenTasks(open) => write!(formatter, "the plan still has {}", count(*open, "open task")),
            Self::VerificationFailed => write!(formatter, "verification fails"),
            Self::TestsReportedFailing => write!(formatter, "the status block says that tests are failing"),
            Self::Uncommitted(paths) => write!(formatter, "changes are uncommitted ({})", listing(paths, 10)),
            Self::Unfinished(command) => write!(formatter, "a `git {command}` is still in progress"),
            Self::OtherBranches(branches) => write!(
                formatter,
                "the work holds commits of another branch ({}), which have to be rebased away",
                listing(branches, 5)
            ),
            Self::Objection(reason) => formatter.write_str(reason),
            Self::CheckFailed(command) => write!(formatter, "its check, `{command}`, fails"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signalled(change: impl FnOnce(&mut Evidence)) -> Evidence {
        let mut evidence = Evidence::default();
        evidence.status.exit_signal = true;
        change(&mut evidence);
        evidence
    }

    fn flawless(change: impl FnOnce(&mut Evidence)) -> Evidence {
        signalled(|evidence| {
            (evidence.open_tasks, evidence.verified, evidence.signalled_before) = (Some(0), Some(true), true);
            (evidence.status.status, evidence.closing_prose) = (Progress::Complete, "All done.".into());
            change(evidence);
        })
    }

    #[test]
    fn the_signal_needs_two_indicators() {
        let cases = [
            (signalled(|_| {}), GateVerdict::Continue),
            (signalled(|e| e.open_tasks = Some(0)), GateVerdict::Continue),
            (
                signalled(|e| (e.open_tasks, e.verified) = (Some(0), Some(true))),
                GateVerdict::Complete,
            ),
            (
                signalled(|e| (e.status.status, e.signalled_before) = (Progress::Complete, true)),
                GateVerdict::Complete,
            ),
            (
                signalled(|e| (e.verified, e.closing_prose) = (Some(true), "All done".into())),
                GateVerdict::Complete,
            ),
            (flawless(|e| e.status.exit_signal = false), GateVerdict::Continue),
            (flawless(|e| e.status.status = Progress::Blocked), GateVerdict::Continue),
        ];
        for (evidence, verdict) in cases {
            assert_eq!(judge(&evidence), verdict, "{evidence:?}");
        }
    }

    #[test]
    fn one_veto_outweighs_every_indicator() {
        let cases = [
            (flawless(|e| e.open_tasks = Some(1)), Veto::OpenTasks(1)),
            (flawless(|e| e.verified = Some(false)), Veto::VerificationFailed),
        ];
        for (evidence, veto) in cases {
            assert_eq!(judge(&evidence), GateVerdict::Refuse(vec![veto]));
        }
        assert_eq!(
            judge(&flawless(|e| e.status.tests_failing = true)),
            GateVerdict::Complete
        );
    }

    #[test]
    fn hedged_or_partial_claims_are_not_completion_language() {
        for prose in [
            "All tasks are complete.",
            "Good. The project is finished!",
            "Nothing left to do",
            "No work remains",
            "Done.",
            "Ready for review",
        ] {
            assert!(sounds_finished(prose), "{prose}");
        }
        for prose in [
            "Not all tasks are done",
            "The work isn't complete",
            "Once all is done, ship",
            "Phase one is done",
        ] {
            assert!(!sounds_finished(prose), "{prose}");
        }
    }
}
