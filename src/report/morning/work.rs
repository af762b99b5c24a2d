//! Sorts a run's events into the lists that its report shows.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use crate::model::event::*;

const RECENT_COMMITS: usize = 500;

#[derive(Debug, Default, Serialize)]
pub struct Work {
    pub done: Vec<String>,
    /// Ticked, with no verification passing since.
    pub unverified: Vec<String>,
    /// They vanished from the plan instead of being ticked.
    pub removed: Vec<String>,
    /// By task. The reason is empty for one that the plan marks as blocked.
    #[serde(serialize_with = "values")]
    pub blocked: IndexMap<String, TaskBlocked>,
    #[serde(skip)]
    pub marked_blocked: Vec<String>,
    /// The first of the open tasks.
    pub left: Vec<String>,
    pub optional: Vec<String>,
    /// By task: work that did not land, and is kept on a branch.
    #[serde(serialize_with = "values")]
    pub unlanded: IndexMap<String, TaskReturned>,
    /// Those that stayed on the branch.
    pub commits: Vec<MadeCommit>,
    /// Empty until the run has ended.
    pub head_after: String,
    pub verification: Verification,
    pub reviews: Vec<Reviewed>,
    pub notices: Vec<Notice>,
    pub denials: Vec<PermissionDenied>,
    pub issues_closed: Vec<IssueClosed>,
    pub pull_requests: Vec<PullRequestOpened>,
    pub repos_completed: Vec<RepoCompleted>,
    pub repos_blocked: Vec<RepoBlocked>,
    /// The agent's last recommendation.
    pub recommendation: String,
}

#[derive(Debug, Serialize)]
pub struct MadeCommit {
    #[serde(flatten)]
    pub commit: Commit,
    /// The key of its task, while that is in hand.
    #[serde(skip)]
    in_hand: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub passed: u32,
    pub failed: u32,
    pub last: Option<Verified>,
}

fn values<S: Serializer>(map: &IndexMap<String, impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(map.values())
}

impl Work {
    pub(super) fn add(&mut self, event: Event) {
        match event {
            Event::TaskClosed(closed) => self.close(closed),
            Event::TaskBlocked(blocked) => {
                self.drop_commits_of(&blocked.key);
                self.settle(&blocked.task);
                self.blocked.insert(blocked.task.clone(), blocked);
            }
            Event::TaskReturned(returned) => {
                self.drop_commits_of(&returned.key);
                self.unlanded.insert(returned.task.clone(), returned);
            }
            Event::TaskLanded(landed) => {
                self.settle(&landed.task);
                self.add_commits(landed.commits, None);
            }
            Event::TaskReopened(reopened) => self.settle(&reopened.task),
            Event::LoopCompleted(done) => {
                let is_accepted = done.is_accepted_as_it_ends();
                self.add_commits(done.commits, Some(&done.key));
                if is_accepted {
                    self.keep_commits_of(&done.key);
                }
                if !done.recommendation.is_empty() {
                    self.recommendation = done.recommendation;
                }
            }
            Event::Verified(check) if !check.own_check => self.add_verification(check),
            Event::Notice(notice) if notice.topic != Topic::Info => self.notices.push(notice),
            Event::PermissionDenied(denial) => self.denials.push(denial),
            Event::Reviewed(review) => self.reviews.push(review),
            Event::IssueClosed(issue) => self.issues_closed.push(issue),
            Event::PullRequestOpened(pull) => self.pull_requests.push(pull),
            Event::RepoCompleted(repo) => self.repos_completed.push(repo),
            Event::RepoBlocked(repo) => self.repos_blocked.push(repo),
            Event::RunEnded(end) => self.end(end),
            _ => {}
        }
    }

    fn close(&mut self, closed: TaskClosed) {
        self.settle(&closed.task);
        if !closed.commits.is_empty() {
            self.drop_commits_of(&closed.key);
            self.add_commits(closed.commits, None);
        }
        if closed.removed {
            self.removed.push(closed.task);
        } else if closed.failing && closed.proof.is_none() {
            self.unverified.push(closed.task);
        } else {
            self.done.push(closed.task);
        }
    }

    fn add_commits(&mut self, commits: Vec<Commit>, key: Option<&str>) {
        for commit in commits {
            // A worker's commits are named as they land, and again as their task closes.
            if self
                .commits
                .iter()
                .rev()
                .take(RECENT_COMMITS)
                .all(|made| made.commit.id != commit.id)
            {
                let in_hand = key.map(str::to_owned);
                self.commits.push(MadeCommit { commit, in_hand });
            }
        }
    }

    fn drop_commits_of(&mut self, key: &str) {
        self.commits.retain(|made| made.in_hand.as_deref() != Some(key));
    }

    fn keep_commits_of(&mut self, key: &str) {
        for made in self.commits.iter_mut().rev().take(RECENT_COMMITS) {
            made.in_hand.take_if(|in_hand| in_hand == key);
        }
    }

    fn add_verification(&mut self, check: Verified) {
        if check.passed {
            self.verification.passed += 1;
            self.done.append(&mut self.unverified);
        } else {
            self.verification.failed += 1;
        }
        self.verification.last = Some(check);
    }

    fn end(&mut self, end: RunEnded) {
        self.left = end.open;
        self.left.retain(|task| !self.blocked.contains_key(task));
        self.marked_blocked = end.blocked;
        self.marked_blocked.retain(|task| !self.blocked.contains_key(task));
        for task in &self.marked_blocked {
            let marked = TaskBlocked {
                task: task.clone(),
                ..TaskBlocked::default()
            };
            self.blocked.insert(task.clone(), marked);
        }
        self.optional = end.optional;
        self.head_after = end.head;
    }

    /// What was in a task's way before no longer is.
    fn settle(&mut self, task: &str) {
        self.blocked.shift_remove(task);
        self.unlanded.shift_remove(task);
    }
}
