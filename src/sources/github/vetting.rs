//! Looks up who wrote, labelled and edited an issue, asking GitHub about each person and each change once.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use crate::model::issue::{Author, Issue, IssueEvent, IssueText};
use crate::policy::trust::{self, Distrust, FirstSeen};
use crate::system::github::{Client, RetryingClient};

/// How long an answer is relied on, and so how long a person who loses their access stays trusted.
const ACCESS_KEPT_FOR: Duration = Duration::from_secs(10 * 60);
/// GitHub's times are in whole seconds, so a very recent one may yet cover another change.
const TOO_RECENT: Duration = Duration::from_secs(2);

pub struct Vetting {
    since: Instant,
    trusted: HashMap<String, bool>,
    /// By issue.
    histories: HashMap<u64, History>,
    /// Once asked for. An app's token has none.
    own_login: Option<Option<String>>,
}

/// What has happened to a stranger's issue.
#[derive(Clone)]
struct History {
    /// The issue's `updated_at` when this was read.
    as_of: Timestamp,
    /// The event that put the label where it is now.
    labelling: Option<IssueEvent>,
    renamed_since: bool,
    /// `None` if the server does not say when a body was edited.
    text: Option<IssueText>,
}

impl Default for Vetting {
    fn default() -> Self {
        Self {
            since: Instant::now(),
            trusted: HashMap::new(),
            histories: HashMap::new(),
            own_login: None,
        }
    }
}

impl Vetting {
    pub fn forget_old_answers(&mut self) {
        if self.since.elapsed() > ACCESS_KEPT_FOR {
            self.since = Instant::now();
            self.trusted.clear();
        }
    }

    pub fn forget_unless(&mut self, is_wanted: impl Fn(u64) -> bool) {
        self.histories.retain(|&number, _| is_wanted(number));
    }

    /// Whether the author is trusted, as far as is known without asking.
    pub fn is_known_to_trust(&self, author: &Author) -> bool {
        let is_known = |login| self.trusted.get(login) == Some(&true);
        author.owns_repository() || author.login().is_some_and(is_known)
    }

    pub fn trusts(&mut self, github: &mut RetryingClient, author: &Author) -> Result<bool> {
        Ok(author.owns_repository() || self.may_triage(github, author.login())?)
    }

    /// Anyone can post hank's markers. A runner posts as an app, as a trusted person, or with this very token.
    pub fn may_be_hank(&mut self, github: &mut RetryingClient, author: &Author) -> Result<bool> {
        if author.is_app() || self.trusts(github, author)? {
            return Ok(true);
        }
        if self.own_login.is_none() {
            self.own_login = Some(github.attempt(Client::own_login)?);
        }
        let own_login = self.own_login.as_ref().and_then(Option::as_deref);
        Ok(own_login.is_some() && own_login == author.login())
    }

    /// Judges an issue whose author is not trusted.
    pub fn judge_strangers(
        &mut self,
        github: &mut RetryingClient,
        issue: &Issue,
        first_seen: &mut FirstSeen,
        label: &str,
    ) -> Result<Result<(), Distrust>> {
        let history = self.history(github, issue, label)?;
        let Some(labelling) = history.labelling else {
            return Ok(Err(Distrust::Unapproved));
        };
        if !self.may_triage(github, labelling.actor.as_ref().map(|actor| actor.login.as_str()))? {
            return Ok(Err(Distrust::Unapproved));
        }
        if history.renamed_since {
            return Ok(Err(Distrust::Changed));
        }
        if let Some(text) = &history.text {
            return Ok(trust::judge_by_edits(issue, text, &labelling));
        }
        // The list may have been read before the label went on, and show text that the labeller never saw.
        if issue.updated_at < labelling.created_at {
            let current = github.attempt(|client| client.issue(issue.number))?;
            if current.is_none_or(|current| current.updated_at != issue.updated_at) {
                return Ok(Err(Distrust::Changed));
            }
        }
        Ok(first_seen.judge(issue, &labelling))
    }

    fn history(&mut self, github: &mut RetryingClient, issue: &Issue, label: &str) -> Result<History> {
        if let Some(known) = self.histories.get(&issue.number)
            && known.as_of == issue.updated_at
        {
            return Ok(known.clone());
        }
        let may_be_kept = issue.updated_at < Timestamp::now() - TOO_RECENT;
        let events = github.attempt(|client| client.events(issue.number))?;
        let labelling = trust::labelling(&events, label);
        let mut history = History {
            as_of: issue.updated_at,
            labelling: labelling.cloned(),
            renamed_since: labelling.is_some_and(|labelling| trust::was_renamed_after(&events, labelling)),
            text: None,
        };
        let labeller = labelling.and_then(|labelling| labelling.actor.as_ref());
        // GraphQL has no conditional requests, so it is spared the issues that nobody has approved.
        if self.may_triage(github, labeller.map(|user| user.login.as_str()))? {
            history.text = github.attempt(|client| client.issue_text(issue.number))?;
        }
        if may_be_kept {
            self.histories.insert(issue.number, history.clone());
        }
        Ok(history)
    }

    fn may_triage(&mut self, github: &mut RetryingClient, login: Option<&str>) -> Result<bool> {
        let Some(login) = login else { return Ok(false) };
        if let Some(&known) = self.trusted.get(login) {
            return Ok(known);
        }
        let trusted = trust::may_triage(&github.attempt(|client| client.role(login))?);
        self.trusted.insert(login.to_owned(), trusted);
        Ok(trusted)
    }
}
