//! Decides whose words may reach an agent that has a shell.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::issue::{Issue, IssueEvent, IssueText, Role};

/// GitHub may stamp an issue as updated this long after the labelling that updated it.
const STAMP_LAG: Duration = Duration::from_secs(5);

/// A stranger's issue as hank first saw it, for a server that does not say when a body was edited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstSeen {
    fingerprint: String,
    updated_at: Timestamp,
    /// The labelling that came before it, once that has been looked up.
    labelling: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distrust {
    /// Nobody with triage access wrote or labelled it.
    Unapproved,
    /// It may have been edited since it was labelled.
    Changed,
}

pub fn may_triage(role: &Role) -> bool {
    let by_base_role = role
        .user
        .as_ref()
        .and_then(|user| user.permissions.as_ref())
        .is_some_and(|may| may.triage);
    by_base_role || matches!(role.permission.as_str(), "admin" | "write") || role.role_name == "triage"
}

/// The event that put the label where it is now.
pub fn labelling<'a>(events: &'a [IssueEvent], label: &str) -> Option<&'a IssueEvent> {
    let is_ours = |event: &IssueEvent| {
        event
            .label
            .as_ref()
            .is_some_and(|own| own.name.eq_ignore_ascii_case(label))
    };
    let changes = events.iter().filter(|event| is_ours(event));
    changes
        .max_by_key(|event| event.created_at)
        .filter(|event| event.event == "labeled")
}

pub fn was_renamed_after(events: &[IssueEvent], labelling: &IssueEvent) -> bool {
    let is_later_rename = |event: &IssueEvent| event.event == "renamed" && event.created_at > labelling.created_at;
    events.iter().any(is_later_rename)
}

/// Judges the issue's body by GitHub's record of edits, given that a trusted person made this labelling. `latest` was
/// read after `issue`, so its time of editing holds for `issue` only if their texts are the same.
pub fn judge_by_edits(issue: &Issue, latest: &IssueText, labelling: &IssueEvent) -> Result<(), Distrust> {
    let is_same = issue.title == latest.title && issue.body.as_deref().unwrap_or_default() == latest.body;
    let was_edited = latest.last_edited_at.is_some_and(|at| at > labelling.created_at);
    if is_same && !was_edited {
        Ok(())
    } else {
        Err(Distrust::Changed)
    }
}

impl FirstSeen {
    pub fn of(issue: &Issue) -> Self {
        Self {
            fingerprint: fingerprint(issue),
            updated_at: issue.updated_at,
            labelling: None,
        }
    }

    /// Judges the issue's text, given that a trusted person made this labelling. After a new one, it is seen afresh.
    pub fn judge(&mut self, issue: &Issue, labelling: &IssueEvent) -> Result<(), Distrust> {
        let followed_it = self
            .labelling
            .map_or(self.updated_at >= labelling.created_at, |id| id == labelling.id);
        if !followed_it {
            *self = Self::of(issue);
        }
        self.labelling = Some(labelling.id);
        let approved = self.updated_at <= labelling.created_at + STAMP_LAG && self.fingerprint == fingerprint(issue);
        if approved { Ok(()) } else { Err(Distrust::Changed) }
    }
}

/// SHA-256, as the author is free to search for two texts with one digest.
fn fingerprint(issue: &Issue) -> String {
    let text = format!(
        "{}:{}{}",
        issue.title.len(),
        issue.title,
        issue.body.as_deref().unwrap_or_default()
    );
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::issue::Label;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn event(id: u64, event: &str, label: &str, second: i64) -> IssueEvent {
        let label = Some(Label { name: label.into() });
        IssueEvent {
            id,
            event: event.into(),
            label,
            created_at: at(second),
            actor: None,
        }
    }

    /// Each look is the text, when it was last updated, and the id and time of the labelling.
    fn approvals(first: (&str, i64), looks: &[(&str, i64, u64, i64)]) -> Vec<bool> {
        let issue = |body: &str, second| Issue {
            body: Some(body.into()),
            updated_at: at(second),
            ..Issue::default()
        };
        let mut first_seen = FirstSeen::of(&issue(first.0, first.1));
        let mut judge = |&(body, updated, id, labelled): &(&str, i64, u64, i64)| {
            first_seen
                .judge(&issue(body, updated), &event(id, "labeled", "hank", labelled))
                .is_ok()
        };
        looks.iter().map(&mut judge).collect()
    }

    #[test]
    fn text_seen_as_it_was_labelled_stays_approved_while_it_is_the_same() {
        let looks = [
            ("good", 50, 1, 10),
            ("evil", 60, 1, 10),
            ("good", 70, 1, 10),
            ("evil", 10, 1, 10),
        ];
        assert_eq!(approvals(("good", 10), &looks), [true, false, true, false]);
    }

    #[test]
    fn text_first_seen_after_an_update_needs_the_label_again() {
        assert_eq!(
            approvals(("text", 16), &[("text", 16, 1, 10), ("text", 20, 2, 20)]),
            [false, true]
        );
    }

    #[test]
    fn text_seen_before_the_labelling_approves_nothing() {
        assert_eq!(approvals(("evil", 5), &[("evil", 20, 1, 10)]), [false]);
    }

    #[test]
    fn an_issue_may_be_stamped_a_few_seconds_after_its_labelling() {
        assert_eq!(approvals(("text", 15), &[("text", 15, 1, 10)]), [true]);
    }

    #[test]
    fn the_record_of_edits_approves_the_text_that_it_is_about() {
        let issue = Issue {
            body: Some("read".into()),
            updated_at: at(900),
            ..Issue::default()
        };
        let labelling = event(1, "labeled", "hank", 10);
        for (body, edited, approved) in [
            ("read", None, true),
            ("read", Some(10), true),
            ("read", Some(11), false),
            ("other", Some(9), false),
        ] {
            let latest = IssueText {
                body: body.into(),
                last_edited_at: edited.map(at),
                ..IssueText::default()
            };
            assert_eq!(
                judge_by_edits(&issue, &latest, &labelling).is_ok(),
                approved,
                "{latest:?}"
            );
        }
        assert!(was_renamed_after(&[event(2, "renamed", "", 11)], &labelling));
        assert!(!was_renamed_after(&[event(2, "renamed", "", 9)], &labelling));
    }

    #[test]
    fn the_latest_change_to_the_label_counts() {
        let events = [
            event(1, "labeled", "hank", 1),
            event(2, "unlabeled", "hank", 2),
            event(3, "labeled", "Hank", 2),
        ];
        let with_other = [&events[..], &[event(4, "labeled", "bug", 3)]].concat();
        assert_eq!(labelling(&with_other, "hank").map(|event| event.id), Some(3));
        assert!(labelling(&events[..2], "hank").is_none());
    }

    #[test]
    fn triage_access_or_more_is_trusted() {
        for (role, trusted) in [
            (r#"{"permission": "admin", "role_name": "admin"}"#, true),
            (r#"{"permission": "write", "role_name": "maintain"}"#, true),
            (r#"{"permission": "read", "role_name": "triage"}"#, true),
            (
                r#"{"permission": "read", "role_name": "helper", "user": {"permissions": {"triage": true}}}"#,
                true,
            ),
            (r#"{"permission": "read", "role_name": "read", "user": null}"#, false),
            (r#"{"permission": "none"}"#, false),
        ] {
            assert_eq!(may_triage(&serde_json::from_str(role).unwrap()), trusted, "{role}");
        }
    }
}
