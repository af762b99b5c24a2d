//! Decides what an open pull request needs next: nothing, a round of work, or a person.

use std::collections::BTreeMap;

use crate::model::ci_check::{CiCheck, CiState};
use crate::model::round::{Round, RoundRecord};
use crate::model::text::listing;

/// Rounds on checks and conflicts, before a person is asked.
const MOST_REPAIRS: usize = 3;
/// The rest wait for the next round, so that a prompt and a reply stay within bounds.
const MOST_REMARKS: usize = 50;
/// The job of hank's own workflow that a review starts. GitHub lists it among the pull request's checks.
pub const OWN_JOB: &str = "Start hank";

#[derive(Clone, Debug)]
pub enum Need {
    Nothing,
    Work(Round),
    /// The round is what would have been worked on.
    Person {
        round: Round,
        reason: String,
    },
}

/// `found` holds all that is unanswered or wrong, and `records` are those of the rounds so far.
pub fn decide(mut found: Round, records: &[RoundRecord]) -> Need {
    found.number = records.len() + 1;
    found.remarks.truncate(MOST_REMARKS);
    let head = &found.pull_request.head.sha;
    // For a moment after a push, GitHub still shows the head that it replaced.
    let is_outdated = records
        .last()
        .is_some_and(|last| last.from == *head && last.to != *head);
    let reason_to_stop = reason_to_stop(&found, records);
    if is_outdated || (reason_to_stop.is_some() && !found.remarks.is_empty()) {
        found.failed_checks.clear();
        found.has_conflict = false;
    }
    match reason_to_stop {
        Some(reason) if found.is_repair() => Need::Person { round: found, reason },
        _ if found.is_repair() || !found.remarks.is_empty() => Need::Work(found),
        _ => Need::Nothing,
    }
}

/// A person who takes the label `hank:blocked` off allows as many rounds again.
fn reason_to_stop(found: &Round, records: &[RoundRecord]) -> Option<String> {
    let since_blocked = records.iter().rev().take_while(|record| !record.blocked);
    let repairs: Vec<_> = since_blocked.filter(|record| record.repair).collect();
    let head = &found.pull_request.head.sha;
    let trouble = if found.has_conflict {
        "the pull request conflicts with its base".to_owned()
    } else {
        let names = found.failed_checks.iter().map(|check| &check.name);
        format!("these checks fail: {}", listing(names, 5))
    };
    if repairs.len() >= MOST_REPAIRS {
        return Some(format!(
            "After {MOST_REPAIRS} rounds on checks and conflicts, {trouble}."
        ));
    }
    let found_no_fix = repairs.iter().any(|record| record.from == *head && record.to == *head);
    found_no_fix.then(|| format!("The agent found nothing to change, and {trouble}."))
}

/// Those that failed when they last ran.
pub fn failed(checks: &[CiCheck]) -> Vec<CiCheck> {
    let mut latest = BTreeMap::new();
    for check in checks {
        let known = latest.entry((&check.name, check.kind)).or_insert(check);
        if check.id > known.id {
            *known = check;
        }
    }
    let has_failed = |check: &&CiCheck| check.state == CiState::Failed && check.name != OWN_JOB;
    latest.into_values().filter(has_failed).cloned().collect()
}

/// Whether a failed check is the pull request's doing. `bases` holds the checks of the base branch's tip, and then of
/// an older commit on it. While the base's own result is awaited, nothing is blamed.
pub fn is_to_blame(failed: &CiCheck, bases: &[Vec<CiCheck>]) -> bool {
    let mut is_awaited = false;
    for checks in bases {
        let same = checks.iter().filter(|check| check.name == failed.name);
        match same.max_by_key(|check| check.id).map(|check| check.state) {
            Some(CiState::Failed) => return false,
            Some(CiState::Passed) => return true,
            Some(CiState::Running) => is_awaited = true,
            Some(CiState::Inconclusive) | None => {}
        }
    }
    !is_awaited
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::round::Remark;

    fn check(id: u64, name: &str, state: CiState) -> CiCheck {
        CiCheck {
            id,
            name: name.into(),
            state,
            ..CiCheck::default()
        }
    }

    fn repair(from: &str, to: &str) -> RoundRecord {
        RoundRecord {
            repair: true,
            from: from.into(),
            to: to.into(),
            ..RoundRecord::default()
        }
    }

    /// For a pull request whose head `d` fails a check.
    fn need(remarks: usize, records: &[RoundRecord]) -> &'static str {
        let mut found = Round {
            remarks: vec![Remark::default(); remarks],
            failed_checks: vec![check(1, "lint", CiState::Failed)],
            ..Round::default()
        };
        found.pull_request.head.sha = "d".into();
        match decide(found, records) {
            Need::Nothing => "nothing",
            Need::Work(round) if round.is_repair() => "repair",
            Need::Work(_) => "answer",
            Need::Person { .. } => "person",
        }
    }

    #[test]
    fn the_fourth_repair_is_left_to_a_person_who_can_allow_more() {
        let mut records = vec![repair("a", "b"), repair("b", "c"), RoundRecord::default()];
        assert_eq!(need(0, &records), "repair");
        records.push(repair("c", "d"));
        assert_eq!(need(0, &records), "person");
        assert_eq!(need(1, &records), "answer");
        records.push(RoundRecord {
            blocked: true,
            ..repair("d", "d")
        });
        assert_eq!(need(0, &records), "repair");
    }

    #[test]
    fn a_failure_that_the_agent_left_as_it_was_is_not_paid_for_again() {
        assert_eq!(need(0, &[repair("d", "d")]), "person");
        assert_eq!(need(0, &[repair("c", "c")]), "repair");
    }

    #[test]
    fn a_head_that_hank_has_just_replaced_is_not_judged() {
        assert_eq!(
            need(0, &[repair("b", "c"), repair("c", "d"), repair("d", "e")]),
            "nothing"
        );
    }

    #[test]
    fn only_a_checks_latest_run_counts_and_never_hanks_own() {
        let checks = [
            check(2, "rerun", CiState::Passed),
            check(1, "rerun", CiState::Failed),
            check(3, "lint", CiState::Failed),
            check(4, OWN_JOB, CiState::Failed),
        ];
        assert_eq!(failed(&checks), [checks[2].clone()]);
    }

    #[test]
    fn a_check_is_blamed_unless_the_base_fails_it_or_may_yet() {
        use CiState::*;
        for (tip, older, blamed) in [
            (Some(Passed), Some(Failed), true),
            (Some(Failed), Some(Passed), false),
            (Some(Running), Some(Passed), true),
            (Some(Running), None, false),
            (Some(Inconclusive), Some(Failed), false),
            (None, None, true),
        ] {
            let bases = [tip, older].map(|state| Vec::from_iter(state.map(|state| check(1, "lint", state))));
            assert_eq!(
                is_to_blame(&check(2, "lint", Failed), &bases),
                blamed,
                "{tip:?} {older:?}"
            );
        }
    }
}
