//! Reads and moves branches on `origin`.
//!
//! Every move is a compare-and-swap (`git push --force-with-lease`), the one atomic step that runners share.

use std::time::Duration;

use anyhow::{Context, Result};

use super::claim_commit::Tip;
use super::hook_folder;
use super::refusal::Refusal;
use super::work_branch::tracking_ref;
use crate::model::text::one_line;
use crate::policy::push_failure::{self, PushFailure, RefusedBy};
use crate::system::git::Git;
use crate::system::github::Cause;
use crate::system::process::stop::{Stop, Stopped};
use crate::system::project::Project;
use crate::system::secrets;

/// A push that failed may have lost a race to one that is still landing.
const SETTLING_TIME: Duration = Duration::from_millis(300);

#[derive(Clone)]
pub struct Origin {
    pub project: Project,
    pub stop: Stop,
    /// For each command.
    pub limit: Duration,
}

/// A move of one branch, where `None` is no branch.
pub struct Move<'a> {
    pub branch: &'a str,
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    /// The commit whose work this takes to the branch. Only such a move is shown to the user's pre-push hook.
    pub new_work: Option<&'a str>,
}

impl Origin {
    pub fn git(&self) -> Git {
        Git::new(&self.project.root)
    }

    /// Gives the branch's last commit.
    pub fn fetch(&self, branch: &str) -> Result<String> {
        let local = tracking_ref(branch);
        self.ask(&[
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-auto-gc",
            "origin",
            &format!("+refs/heads/{branch}:{local}"),
        ])?;
        let tip = self.git().resolve(&local);
        tip.with_context(|| format!("`git fetch` did not bring {branch} from `origin`"))
    }

    pub fn tip(&self, branch: &str) -> Result<Option<Tip>> {
        let name = format!("refs/heads/{branch}");
        let listed = self.ask(&["ls-remote", "origin", &name])?;
        let mut ids = listed
            .lines()
            .filter_map(|line| line.strip_suffix(&name)?.strip_suffix('\t'));
        let Some(id) = ids.next() else {
            return Ok(None);
        };
        match Tip::read(&self.git(), id) {
            Ok(tip) => Ok(Some(tip)),
            Err(_) => Tip::read(&self.git(), &self.fetch(branch)?).map(Some),
        }
    }

    /// False if someone else moved the branch first. A push that is refused for good fails with a [`Refusal`].
    pub fn make(&self, change: &Move) -> Result<bool> {
        if change.from == change.to {
            return Ok(true);
        }
        let pushed = match change.new_work {
            Some(work) => hook_folder::with_work_checked_out(&self.project, work, |git| self.push(git, change)),
            None => self.push(&self.git(), change),
        };
        let Err(error) = pushed else {
            return Ok(true);
        };
        std::thread::sleep(SETTLING_TIME);
        match self.tip(change.branch)?.as_ref().map(|tip| tip.id.as_str()) {
            // Only the answer was lost.
            found if found == change.to => Ok(true),
            found if found == change.from => Err(error),
            _ => Ok(false),
        }
    }

    fn push(&self, git: &Git, change: &Move) -> Result<()> {
        let name = format!("refs/heads/{}", change.branch);
        let verify = if change.new_work.is_some() {
            "--verify"
        } else {
            "--no-verify"
        };
        let push = git.with_hooks([
            "push",
            "--porcelain",
            "--no-follow-tags",
            "--recurse-submodules=no",
            verify,
            &format!("--force-with-lease={name}:{}", change.from.unwrap_or_default()),
            "origin",
            &format!("{}:{name}", change.to.unwrap_or_default()),
        ]);
        let ended = push.over_network(self.limit, &self.stop).output();
        let ended = ended.map_err(|error| unavailable("push", error))?;
        if ended.status.success() {
            return Ok(());
        }
        let output = [ended.stdout, ended.stderr].join(&b'\n');
        let output = secrets::hide_with_environment(&String::from_utf8_lossy(&output));
        let hook_ran = change.new_work.is_some() && hook_folder::has_pre_push_hook(git);
        let message = format!("`git push` failed for the remote `origin`: {}", one_line(&output, 600));
        Err(match push_failure::classify(ended.status.code(), &output) {
            PushFailure::Refused(by) if hook_ran || by != RefusedBy::PrePushHook => Refusal { by, output }.into(),
            PushFailure::NoAccess => Cause::Forbidden.error(format!("{message}. Check git's credentials.")),
            _ => Cause::Unavailable.error(message),
        })
    }

    fn ask(&self, command: &[&str]) -> Result<String> {
        let answer = self.git().over_network(command, self.limit, &self.stop);
        answer.map_err(|error| unavailable(command[0], error))
    }
}

fn unavailable(command: &str, error: anyhow::Error) -> anyhow::Error {
    if error.is::<Stopped>() {
        return error;
    }
    Cause::Unavailable.error(format!("`git {command}` failed for the remote `origin`: {error:#}"))
}
