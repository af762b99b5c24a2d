//! Decides which issues are in the queue, and in what order, by their labels.

use crate::model::issue::Issue;

pub const QUEUED: &str = "hank";
pub const IN_PROGRESS: &str = "hank:in-progress";
pub const BLOCKED: &str = "hank:blocked";
pub const IN_REVIEW: &str = "hank:review";
const PRIORITIES: [&str; 3] = ["hank:next", "hank:p1", "hank:p2"];

/// Name, colour and description.
pub const LABELS: [(&str, &str, &str); 7] = [
    (QUEUED, "0E8A16", "Queued for hank"),
    (PRIORITIES[0], "D93F0B", "hank takes this before all others"),
    (PRIORITIES[1], "B60205", "High priority for hank"),
    (PRIORITIES[2], "D93F0B", "Medium priority for hank"),
    (IN_PROGRESS, "FBCA04", "hank is working on this"),
    (
        BLOCKED,
        "E4E669",
        "hank needs a person; remove this label to queue it again",
    ),
    (IN_REVIEW, "5319E7", "hank's pull request awaits review"),
];

/// Whether hank has any business with the issue. One that is closed or unlabelled is left alone.
pub fn is_ours(issue: &Issue, label: &str) -> bool {
    issue.is_open() && issue.pull_request.is_none() && issue.has(label)
}

pub fn is_queued(issue: &Issue, label: &str) -> bool {
    is_ours(issue, label) && !issue.has(BLOCKED) && !issue.has(IN_REVIEW)
}

/// Whether hank follows the issue's pull request.
pub fn is_in_review(issue: &Issue, label: &str) -> bool {
    is_ours(issue, label) && !issue.has(BLOCKED) && issue.has(IN_REVIEW)
}

/// By priority, then oldest first. An issue that slid onto a second page while they were read is kept once.
pub fn order(issues: &mut Vec<Issue>) {
    issues.sort_by_key(|issue| issue.number);
    issues.dedup_by_key(|issue| issue.number);
    issues.sort_by_cached_key(|issue| {
        (
            PRIORITIES
                .iter()
                .position(|label| issue.has(label))
                .unwrap_or(PRIORITIES.len()),
            issue.created_at,
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::issue::Label;

    fn issue(number: u64, labels: &[&str]) -> Issue {
        let labels = labels.iter().map(|name| Label { name: name.to_string() }).collect();
        Issue {
            number,
            labels,
            state: "open".into(),
            ..Issue::default()
        }
    }

    #[test]
    fn priority_comes_before_age_and_the_highest_label_counts() {
        let mut issues = vec![
            issue(6, &["hank:p2", "Hank:Next"]),
            issue(5, &["hank:p1"]),
            issue(4, &[]),
            issue(4, &[]),
            issue(3, &["hank:p2"]),
            issue(2, &["hank:p1"]),
            Issue {
                created_at: jiff::Timestamp::MAX,
                ..issue(1, &[])
            },
        ];
        order(&mut issues);
        assert_eq!(
            issues.iter().map(|issue| issue.number).collect::<Vec<_>>(),
            [6, 2, 5, 3, 4, 1]
        );
    }

    #[test]
    fn only_open_labelled_issues_that_wait_for_nobody_are_queued() {
        assert!(is_queued(&issue(1, &["HANK", IN_PROGRESS]), QUEUED));
        for other in [
            issue(1, &["hank:next"]),
            issue(1, &[QUEUED, BLOCKED]),
            issue(1, &[QUEUED, IN_REVIEW]),
            Issue {
                state: "closed".into(),
                ..issue(1, &[QUEUED])
            },
            Issue {
                pull_request: Some(serde::de::IgnoredAny),
                ..issue(1, &[QUEUED])
            },
        ] {
            assert!(!is_queued(&other, QUEUED), "{other:?}");
        }
    }
}
