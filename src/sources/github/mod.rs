//! GitHub's issues as the queue.
//!
//! Reading is in `queue`, `vetting` and `brief`; writing in `outbox` and `posts`; `--pr` in `branches`, `claims`
//! and `lease`. An outcome goes into the `ledger` before it is sent, so an outage or a crash only delays it.

mod branches;
mod brief;
mod claims;
mod lease;
mod ledger;
mod outbox;
mod plan_section;
mod posts;
pub mod queue;
mod source;
mod vetting;
mod waiting;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use self::claims::Claims;
use self::queue::{Listing, Queue, Skip};
use crate::config::{RetrySettings, Settings};
use crate::model::event::Topic;
use crate::model::issue::Issue;
use crate::model::task::{Board, Task, TaskState};
use crate::policy::issue_queue::QUEUED;
use crate::sources::Work;
use crate::system::git::Git;
pub use crate::system::github::TOKEN_VARIABLES;
use crate::system::github::{Access, Client, RetryingClient};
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
    project: Project,
    options: Options,
    retry: RetrySettings,
    workers: usize,
    recorder: Recorder,
    stop: Stop,
    queue: Queue,
    claims: Claims,
    /// `None` until the first sync.
    listing: Option<Listing>,
    /// Whether the latest attempt to read the queue failed.
    stale: bool,
    in_hand: HashMap<u64, InHand>,
    /// What this run finished or blocked.
    settled: BTreeMap<u64, Task>,
    /// Issues that turned out not to be ours to take, and when.
    elsewhere: HashMap<u64, Instant>,
    said: HashSet<String>,
}

struct InHand {
    /// The work of earlier runs.
    earlier: Work,
    /// What the agent was last told, for when GitHub cannot be asked.
    description: Option<String>,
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
            let has_origin = git.run(["remote", "get-url", "origin"]).is_ok();
            anyhow::ensure!(
                has_origin,
                "--pr pushes to the remote `origin`, and there is none. Run `git remote add origin URL`."
            );
        }
        let waiter = (recorder.clone(), stop.clone());
        let github = RetryingClient::new(client, move |reason, until| waiter.0.wait(0, reason, until, &waiter.1));
        Ok(Self {
            project: project.clone(),
            options,
            retry: settings.retry.clone(),
            workers: settings.workers as usize,
            queue: Queue::new(github),
            claims: Claims::new(git, stop.clone(), claims::RENEW_EVERY),
            recorder,
            stop,
            listing: None,
            stale: false,
            in_hand: HashMap::new(),
            settled: BTreeMap::new(),
            elsewhere: HashMap::new(),
            said: HashSet::new(),
        })
    }

    /// Sends what is owed, then reads the queue.
    fn refresh(&mut self) -> Result<()> {
        self.stale = true;
        if self.listing.is_none() {
            self.queue.connect(&self.project, self.options.read_only)?;
        }
        for number in self.unsent() {
            self.deliver_or_keep(number)?;
        }
        let listing = self.queue.read(QUEUED, self.workers + LOOK_AHEAD, |number| {
            self.elsewhere.contains_key(&number)
        })?;
        self.stale = false;
        self.explain(&listing.skipped)?;
        // With `--pr` the user's checkout is left alone.
        if !self.options.read_only && !self.options.pull_requests {
            plan_section::write(&self.options.plan, &listing)?;
        }
        self.listing = Some(listing);
        Ok(())
    }

    fn unsent(&self) -> Vec<u64> {
        if self.options.read_only {
            Vec::new()
        } else {
            self.queue.ledger.all_unsent()
        }
    }

    fn ready(&self) -> &[Issue] {
        self.listing.as_ref().map_or(&[], |listing| &listing.ready)
    }

    fn board(&self) -> Board {
        let ready: HashSet<_> = self.ready().iter().map(|issue| issue.number).collect();
        let settled = self
            .settled
            .iter()
            .filter(|(number, _)| !ready.contains(number))
            .map(|(_, task)| task.clone());
        Board {
            tasks: settled.chain(self.ready().iter().map(task_of)).collect(),
            counted: true,
        }
    }

    /// Takes the issue off the list at once, in case the next attempt to read the queue fails.
    fn withdraw(&mut self, number: u64) {
        self.in_hand.remove(&number);
        if let Some(listing) = &mut self.listing {
            listing.ready.retain(|issue| issue.number != number);
        }
    }

    fn explain(&mut self, skipped: &[(u64, Skip)]) -> Result<()> {
        if let Some(refusal) = self.queue.vetting.refusal.take() {
            let message =
                format!("hank cannot read people's access, so it trusts only the repository's owner: {refusal}");
            self.say_once(Topic::Warning, "access".to_owned(), message)?;
        }
        let news = skipped
            .iter()
            .filter(|(number, skip)| self.said.insert(format!("{skip:?} {number}")));
        queue::explain(news, QUEUED).try_for_each(|(skip, message)| {
            self.recorder.notice(
                if skip == Skip::Waiting {
                    Topic::Info
                } else {
                    Topic::Warning
                },
                message,
            )
        })
    }

    fn say_once(&mut self, topic: Topic, subject: String, message: String) -> Result<()> {
        if self.said.insert(subject) {
            self.recorder.notice(topic, message)
        } else {
            Ok(())
        }
    }
}

fn task_of(issue: &Issue) -> Task {
    Task {
        key: format!("#{}", issue.number),
        title: format!("#{} {}", issue.number, issue.headline()),
        state: TaskState::Open,
        stage: Some(0),
        issue: Some(issue.number),
        ..Task::default()
    }
}
