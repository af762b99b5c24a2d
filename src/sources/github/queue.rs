//! Reads the labelled issues, and sorts those that may be worked from those that may not.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::ledger::Ledger;
use super::vetting::Vetting;
use crate::model::issue::{Issue, Repository};
use crate::model::text::listing;
use crate::policy::issue_queue::{self};
use crate::policy::trust::{Distrust, Sighting};
use crate::system::github::RetryingClient;
use crate::system::project::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Distrusted(Distrust),
    /// An open issue blocks it.
    Waiting,
}

#[derive(Default)]
pub struct Listing {
    /// In the order they are to be worked.
    pub ready: Vec<Issue>,
    pub skipped: Vec<(u64, Skip)>,
    /// How many are so far down the queue that their authors have not been looked up.
    pub unchecked: usize,
}

pub struct Queue {
    pub github: RetryingClient,
    pub repository: Repository,
    pub ledger: Ledger,
    pub vetting: Vetting,
    has_dependencies: bool,
}

impl Queue {
    /// Makes no request.
    pub fn new(github: RetryingClient) -> Self {
        let (repository, ledger, vetting) = Default::default();
        Self {
            github,
            repository,
            ledger,
            vetting,
            has_dependencies: true,
        }
    }

    /// Comes before anything else.
    pub fn connect(&mut self, project: &Project, read_only: bool) -> Result<()> {
        self.repository = self.github.attempt(|client| client.repository())?;
        self.ledger = Ledger::load(project, self.repository.id, read_only);
        Ok(())
    }

    /// Once `enough` issues are ready, no more requests are spent on single ones: those that would need any wait for
    /// their turn. So a long queue costs only its pages. `passed_over` are left out.
    pub fn read(&mut self, label: &str, enough: usize, passed_over: impl Fn(u64) -> bool) -> Result<Listing> {
        self.vetting.forget_old_answers();
        let mut listing = Listing::default();
        for issue in self.labelled(label)? {
            let is_settled = self.ledger.unsent(issue.number).is_some();
            if !issue_queue::is_queued(&issue, label) || is_settled || passed_over(issue.number) {
                continue;
            }
            let blocked = issue
                .issue_dependencies_summary
                .as_ref()
                .map(|summary| summary.blocked_by > 0);
            let costs_nothing =
                self.vetting.is_known_to_trust(&issue.author) && (blocked.is_some() || !self.has_dependencies);
            if blocked == Some(true) {
                listing.skipped.push((issue.number, Skip::Waiting));
            } else if listing.ready.len() >= enough && !costs_nothing {
                listing.unchecked += 1;
            } else if let Err(distrust) = self.vetting.judge(&mut self.github, &mut self.ledger, &issue, label)? {
                listing.skipped.push((issue.number, Skip::Distrusted(distrust)));
            } else if blocked.is_none() && self.has_open_blocker(issue.number)? {
                listing.skipped.push((issue.number, Skip::Waiting));
            } else {
                listing.ready.push(issue);
            }
        }
        self.ledger.save()?;
        Ok(listing)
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
        self.ledger
            .entries
            .retain(|number, entry| listed.contains(number) || entry.unsent.is_some() || entry.claim.is_some());
        for issue in issues.iter().filter(|issue| !issue.author.owns_repository()) {
            self.ledger
                .entry(issue.number)
                .sighting
                .get_or_insert_with(|| Sighting::of(issue));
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
                "not trusted, as the author has no triage access and there was an update after the label was applied. \
                 To approve an issue, read it, remove the label `{label}` and apply it again"
            ),
        }
    }
}
