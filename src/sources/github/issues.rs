//! The GitHub source's parts, and how it reads the queue afresh.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::board::IssueBoard;
use super::branches::{Branches, Refusal};
use super::notices::Notices;
use super::plan_section;
use super::queue::{self, Queue, Skip};
use crate::config::{RetrySettings, Settings};
use crate::model::event::Topic;
use crate::model::text::listing;
use crate::policy::issue_queue::QUEUED;
use crate::system::git::Git;
use crate::system::github::{Access, Cause, Client, RetryingClient};
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::records::recorder::Recorder;

/// How many ready issues are looked for beyond one for each worker.
const LOOK_AHEAD: usize = 9;

pub struct Options {
    /// The file that holds the synced list.
    pub plan: PathBuf,
    /// Plan mode and dry runs: nothing is written, here or on GitHub.
    pub read_only: bool,
    pub pull_requests: bool,
    pub watch: bool,
}

pub struct Issues {
    workers: usize,
    pub(super) project: Project,
    pub(super) options: Options,
    pub(super) retry: RetrySettings,
    pub(super) stop: Stop,
    pub(super) notices: Notices,
    pub(super) queue: Queue,
    pub(super) branches: Branches,
    pub(super) board: IssueBoard,
    /// Whether the latest attempt to read the queue failed.
    pub(super) stale: bool,
    /// Whether GitHub has been asked, and did not object.
    pub(super) may_open_pull_requests: bool,
    pub(super) last_refusal: Option<Refusal>,
    /// Why no further work could be published.
    pub(super) refused_for_every_issue: Option<String>,
}

impl Issues {
    /// Records nothing and makes no request.
    pub fn open(
        project: &Project,
        settings: &Settings,
        options: Options,
        recorder: Recorder,
        stop: Stop,
    ) -> Result<Self> {
        let git = Git::new(&project.root);
        let client = Client::new(Access::find(&git, settings.github_api_url.as_deref())?, stop.clone())?;
        if options.pull_requests && !options.read_only {
            ensure!(
                git.run(["remote", "get-url", "origin"]).is_ok(),
                "--pr pushes to the remote `origin`, and there is none. Run `git remote add origin URL`."
            );
        }
        let notices = Notices::new(recorder.clone());
        let stop_waiting = stop.clone();
        let github = RetryingClient::new(client, move |reason, until| {
            recorder.wait(0, reason, until, &stop_waiting)
        });
        Ok(Self {
            project: project.clone(),
            workers: settings.workers as usize,
            options,
            retry: settings.retry.clone(),
            queue: Queue::new(github),
            branches: Branches::new(project, notices.clone(), stop.clone()),
            board: IssueBoard::default(),
            stop,
            notices,
            stale: false,
            may_open_pull_requests: false,
            last_refusal: None,
            refused_for_every_issue: None,
        })
    }

    /// Sends what is owed, then reads the queue and the pull requests.
    pub(super) fn refresh(&mut self) -> Result<()> {
        self.stale = true;
        if self.board.listing.is_none() {
            self.connect()?;
        }
        for number in self.unsent() {
            self.deliver_or_keep(number)?;
        }
        self.require_way_to_publish()?;
        let enough = self.workers + LOOK_AHEAD;
        let listing = self
            .queue
            .read(QUEUED, enough, |number| self.board.is_unavailable(number))?;
        self.explain_skipped(&listing.skipped)?;
        let listing = self.board.listing.insert(listing);
        if self.options.pull_requests && !self.options.read_only {
            let in_hand = |number| self.board.in_hand.contains_key(&number);
            self.board
                .pull_requests
                .look(&mut self.queue, &self.branches, &listing.in_review, in_hand)?;
            self.ask_for_people()?;
        }
        self.explain_unreadable()?;
        self.stale = false;
        Ok(())
    }

    pub(super) fn require_way_to_publish(&self) -> Result<()> {
        match &self.refused_for_every_issue {
            Some(reason) => bail!("the run ends, as every issue would be refused in the same way. {reason}"),
            None => Ok(()),
        }
    }

    pub(super) fn unsent(&self) -> Vec<u64> {
        if self.options.read_only {
            return Vec::new();
        }
        self.queue.saved.all_unsent()
    }

    pub(super) fn require_all_sent(&self) -> Result<()> {
        let unsent: Vec<_> = self.unsent().iter().map(|number| format!("#{number}")).collect();
        if unsent.is_empty() {
            return Ok(());
        }
        Err(Cause::Unavailable.error(format!(
            "GitHub has yet to be told about {}. Run `hank` again in this checkout to send that",
            listing(unsent, 10)
        )))
    }

    /// The list goes into the plan only as the run ends, when no agent is left whose `git add -A` would commit it.
    pub(super) fn write_list(&self) -> Result<()> {
        if let Some(listing) = &self.board.listing
            && self.keeps_list_in_plan()
            && let Err(error) = plan_section::write(&self.options.plan, listing)
        {
            let message = format!("The list of issues was not written: {error:#}");
            self.notices.recorder.notice(Topic::Warning, message)?;
        }
        Ok(())
    }

    fn connect(&mut self) -> Result<()> {
        self.queue.connect(&self.project)?;
        if self.options.read_only {
            self.queue.saved.never_save();
        }
        if self.keeps_list_in_plan() {
            plan_section::remove(&self.options.plan)?;
        }
        Ok(())
    }

    /// With `--pr` the user's checkout is left alone.
    fn keeps_list_in_plan(&self) -> bool {
        !self.options.read_only && !self.options.pull_requests
    }

    fn explain_skipped(&self, skipped: &[(u64, Skip)]) -> Result<()> {
        let is_new = |(number, skip): &&(u64, Skip)| self.notices.is_new(format!("{skip:?} {number}"));
        for (skip, message) in queue::explain(skipped.iter().filter(is_new), QUEUED) {
            let topic = if skip == Skip::Waiting {
                Topic::Info
            } else {
                Topic::Warning
            };
            self.notices.recorder.notice(topic, message)?;
        }
        Ok(())
    }

    fn explain_unreadable(&mut self) -> Result<()> {
        for (what, refusal) in self.queue.github.take_unreadable() {
            if self.notices.is_new(what.to_owned()) {
                self.notices
                    .recorder
                    .notice(Topic::Warning, format!("hank cannot read {what}: {refusal}"))?;
            }
        }
        Ok(())
    }
}
