//! Reads the labelled issues, and sorts those that may be worked from those that may not.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::saved::SavedIssues;
use super::vetting::Vetting;
use crate::model::issue::{Issue, Repository};
use crate::model::text::{listing, pattern};
use crate::policy::issue_queue;
use crate::policy::trust::{Distrust, FirstSeen};
use crate::system::github::RetryingClient;
use crate::system::project::Project;

/// What GitHub does not show, so that whoever approved the issue cannot have read it.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(?:-->|\z)|[\x{E0000}-\x{E007F}]"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Distrusted(Distrust),
    /// An open issue blocks it.
    Waiting,
}

#[derive(Default)]
pub struct Listing {
    /// In the order they are to be worked, with only the text that may reach the agent.
    pub ready: Vec<Issue>,
    /// Those whose pull requests are followed. Their text has not been vetted.
    pub in_review: Vec<Issue>,
    pub skipped: Vec<(u64, Skip)>,
    /// How many are so far down the queue that their authors have not been looked up.
    pub unchecked: usize,
}

pub struct Queue {
    pub github: RetryingClient,
    pub(super) repository: Repository,
    pub saved: SavedIssues,
    pub(super) vetting: Vetting,
    has_dependencies: bool,
}

impl Queue {
    /// Makes no request.
    pub fn new(github: RetryingClient) -> Self {
        Self {
            github,
            repository: Repository::default(),
            saved: SavedIssues::default(),
            vetting: Vetting::default(),
            has_dependencies: true,
        }
    }

    /// Comes before anything else.
    pub fn connect(&mut self, project: &Project) -> Result<()> {
        self.repository = self.github.attempt(|client| client.repository())?;
        self.saved = SavedIssues::load(project, self.repository.id);
        Ok(())
    }

    /// Once `enough` issues are ready, no more requests are spent on single ones: those that would need any wait for
    /// their turn. So a long queue costs only its pages. `passed_over` are left out.
    pub fn read(&mut self, label: &str, enough: usize, passed_over: impl Fn(u64) -> bool) -> Result<Listing> {
        self.vetting.forget_old_answers();
        let mut listing = Listing::default();
        for issue in self.labelled(label)? {
            if self.saved.unsent(issue.number).is_some() {
                continue;
            }
            if issue_queue::is_in_review(&issue, label) {
                listing.in_review.push(issue);
            } else if issue_queue::is_queued(&issue, label) && !passed_over(issue.number) {
                self.add_to(&mut listing, issue, label, enough)?;
            }
        }
        self.saved.save()?;
        Ok(listing)
    }

    /// The issue with only the text that may reach the agent, if any may.
    pub(super) fn approved(&mut self, mut issue: Issue, label: &str) -> Result<Result<Issue, Distrust>> {
        if self.vetting.trusts(&mut self.github, &issue.author)? {
            return Ok(Ok(issue));
        }
        let first_seen = self
            .saved
            .issue(issue.number)
            .first_seen
            .get_or_insert_with(|| FirstSeen::of(&issue));
        let approval = self
            .vetting
            .judge_strangers(&mut self.github, &issue, first_seen, label)?;
        issue.title = without_unseen(&issue.title);
        issue.body = issue.body.as_deref().map(without_unseen);
        Ok(approval.map(|()| issue))
    }

    fn add_to(&mut self, listing: &mut Listing, issue: Issue, label: &str, enough: usize) -> Result<()> {
        let number = issue.number;
        let summary = issue.issue_dependencies_summary.as_ref();
        let is_blocked = summary.map(|summary| summary.blocked_by > 0);
        if is_blocked == Some(true) {
            listing.skipped.push((number, Skip::Waiting));
            return Ok(());
        }
        let needs_no_request =
            self.vetting.is_known_to_trust(&issue.author) && (is_blocked.is_some() || !self.has_dependencies);
        if listing.ready.len() >= enough && !needs_no_request {
            listing.unchecked += 1;
            return Ok(());
        }
        match self.approved(issue, label)? {
            Err(distrust) => listing.skipped.push((number, Skip::Distrusted(distrust))),
            Ok(_) if is_blocked.is_none() && self.has_open_blocker(number)? => {
                listing.skipped.push((number, Skip::Waiting))
            }
            Ok(issue) => listing.ready.push(issue),
        }
        Ok(())
    }

    /// In order. Notes how each stranger's issue read at first sight, and forgets the issues that have left.
    fn labelled(&mut self, label: &str) -> Result<Vec<Issue>> {
        let mut issues = self.github.attempt(|client| client.open_issues(label))?;
        issues.retain(|issue| issue_queue::is_ours(issue, label));
        if issues.is_empty() {
            // A repository whose issues have just been disabled lists none.
            self.repository = self.github.attempt(|client| client.repository())?;
        }
        issue_queue::order(&mut issues);
        let listed: HashSet<_> = issues.iter().map(|issue| issue.number).collect();
        self.saved.forget_unless(|number| listed.contains(&number));
        self.vetting.forget_unless(|number| listed.contains(&number));
        for issue in issues.iter().filter(|issue| !issue.author.owns_repository()) {
            let first_seen = &mut self.saved.issue(issue.number).first_seen;
            first_seen.get_or_insert_with(|| FirstSeen::of(issue));
        }
        Ok(issues)
    }

    fn has_open_blocker(&mut self, number: u64) -> Result<bool> {
        if !self.has_dependencies {
            return Ok(false);
        }
        let answer = self.github.attempt(|client| client.has_open_blocker(number))?;
        self.has_dependencies = answer.is_some();
        Ok(answer == Some(true))
    }
}

pub(super) fn without_unseen(text: &str) -> String {
    UNSEEN.replace_all(text, "").into_owned()
}

/// One message for each reason. It gives numbers alone, as a skipped issue's title is a stranger's text.
pub fn explain<'a>(
    skipped: impl IntoIterator<Item = &'a (u64, Skip)>,
    label: &str,
) -> impl Iterator<Item = (Skip, String)> {
    let mut numbers = BTreeMap::<_, Vec<_>>::new();
    for (number, skip) in skipped {
        numbers.entry(*skip).or_default().push(format!("#{number}"));
    }
    numbers.into_iter().map(|(skip, numbers)| {
        (
            skip,
            format!("Skipped {}: {}.", listing(numbers, 50), skip.reason(label)),
        )
    })
}

impl Skip {
    fn reason(self, label: &str) -> String {
        match self {
            Self::Waiting => "blocked by an open issue".to_owned(),
            Self::Distrusted(Distrust::Unapproved) => format!(
                "not trusted, as neither the author nor whoever applied the label has triage access. To approve an \
                 issue, read it, remove the label `{label}` and apply it again"
            ),
            Self::Distrusted(Distrust::Changed) => format!(
                "not trusted, as the author has no triage access and it changed after the label was applied. \
                 To approve an issue, read it, remove the label `{label}` and apply it again"
            ),
        }
    }
}
