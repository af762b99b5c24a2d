//! Looks up who wrote and labelled an issue, asking GitHub about each person and each labelling once.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::ledger::Ledger;
use crate::model::issue::{Author, Issue, IssueEvent};
use crate::policy::trust::{self, Distrust, Sighting};
use crate::system::github::{Fault, RetryingClient};

/// How long an answer is relied on, and so how long a person who loses their access stays trusted.
const MEMORY: Duration = Duration::from_secs(10 * 60);

pub struct Vetting {
    since: Instant,
    trusted: HashMap<String, bool>,
    /// By issue: when it had last been updated, and the event that labelled it.
    labellings: HashMap<u64, (Timestamp, Option<IssueEvent>)>,
    /// Set when GitHub would not say what access someone has.
    pub refusal: Option<String>,
}

impl Default for Vetting {
    fn default() -> Self {
        Self {
            since: Instant::now(),
            trusted: HashMap::new(),
            labellings: HashMap::new(),
            refusal: None,
        }
    }
}

impl Vetting {
    pub fn forget_old_answers(&mut self) {
        if self.since.elapsed() > MEMORY {
            *self = Self::default();
        }
    }

    /// Whether the author is trusted, as far as is known without asking.
    pub fn is_known_to_trust(&self, author: &Author) -> bool {
        author.owns_repository()
            || author
                .login()
                .is_some_and(|login| self.trusted.get(login) == Some(&true))
    }

    pub fn trusts(&mut self, github: &mut RetryingClient, author: &Author) -> Result<bool> {
        Ok(author.owns_repository() || self.may_triage(github, author.login())?)
    }

    pub fn judge(
        &mut self,
        github: &mut RetryingClient,
        ledger: &mut Ledger,
        issue: &Issue,
        label: &str,
    ) -> Result<Result<(), Distrust>> {
        if self.trusts(github, &issue.author)? {
            return Ok(Ok(()));
        }
        let Some(labelling) = self.labelling(github, issue, label)? else {
            return Ok(Err(Distrust::Unapproved));
        };
        if !self.may_triage(github, labelling.actor.as_ref().map(|actor| actor.login.as_str()))? {
            return Ok(Err(Distrust::Unapproved));
        }
        // The list may have been read before the label went on, and show text that the labeller never saw.
        if issue.updated_at < labelling.created_at {
            let current = github.attempt(|client| client.issue(issue.number))?;
            if current.is_none_or(|current| current.updated_at != issue.updated_at) {
                return Ok(Err(Distrust::Changed));
            }
        }
        let sighting = ledger
            .entry(issue.number)
            .sighting
            .get_or_insert_with(|| Sighting::of(issue));
        Ok(sighting.judge(issue, &labelling))
    }

    fn labelling(&mut self, github: &mut RetryingClient, issue: &Issue, label: &str) -> Result<Option<IssueEvent>> {
        if let Some((_, known)) = self
            .labellings
            .get(&issue.number)
            .filter(|(as_of, _)| *as_of == issue.updated_at)
        {
            return Ok(known.clone());
        }
        // GitHub's times are in whole seconds, so a very recent one may yet cover another change.
        let is_settled = issue.updated_at < Timestamp::now() - Duration::from_secs(2);
        let events = github.attempt(|client| client.events(issue.number))?;
        let labelling = trust::labelling(&events, label).cloned();
        if is_settled {
            self.labellings
                .insert(issue.number, (issue.updated_at, labelling.clone()));
        }
        Ok(labelling)
    }

    fn may_triage(&mut self, github: &mut RetryingClient, login: Option<&str>) -> Result<bool> {
        let Some(login) = login else { return Ok(false) };
        if let Some(&known) = self.trusted.get(login) {
            return Ok(known);
        }
        let trusted = match github.attempt(|client| client.role(login)) {
            Err(error) if Fault::of(&error) == Some(Fault::Forbidden) => {
                self.refusal.get_or_insert(error.to_string());
                false
            }
            role => trust::may_triage(&role?),
        };
        self.trusted.insert(login.to_owned(), trusted);
        Ok(trusted)
    }
}
