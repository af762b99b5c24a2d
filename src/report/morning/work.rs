//! Sorts a run's events into the lists that its report shows.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use crate::model::event::*;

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
    /// The first of the open tasks.
    pub left: Vec<String>,
    pub optional: Vec<String>,
    /// By task: work that did not land, and is kept on a branch.
    #[serde(serialize_with = "values")]
    pub unlanded: IndexMap<String, TaskReturned>,
    pub commits: Vec<Commit>,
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
            Event::TaskClosed(closed) => {
                self.settle(&closed.task);
                match (closed.removed, closed.failing) {
                    (true, _) => self.removed.push(closed.task),
                    (_, true) => self.unverified.push(closed.task),
                    _ => self.done.push(closed.task),
                }
            }
            Event::TaskBlocked(blocked) => drop(self.blocked.insert(blocked.task.clone(), blocked)),
            Event::TaskReturned(returned) => drop(self.unlanded.insert(returned.task.clone(), returned)),
            Event::TaskLanded(landed) => {
                self.settle(&landed.task);
                self.commits.extend(landed.commits);
            }
            Event::LoopCompleted(done) => {
                self.commits.extend(done.commits);
                if !done.recommendation.is_empty() {
                    self.recommendation = done.recommendation;
                }
            }
            Event::Verified(check) => {
                *if check.passed {
                    &mut self.verification.passed
                } else {
                    &mut self.verification.failed
                } += 1;
                if check.passed {
                    self.done.append(&mut self.unverified);
                }
                self.verification.last = Some(check);
            }
            Event::Notice(notice) if notice.topic != Topic::Info => self.notices.push(notice),
            Event::PermissionDenied(denial) => self.denials.push(denial),
            Event::Reviewed(review) => self.reviews.push(review),
            Event::IssueClosed(issue) => self.issues_closed.push(issue),
            Event::PullRequestOpened(pull) => self.pull_requests.push(pull),
            Event::RepoCompleted(repo) => self.repos_completed.push(repo),
            Event::RepoBlocked(repo) => self.repos_blocked.push(repo),
            Event::RunEnded(end) => {
                for task in end.blocked {
                    self.blocked.entry(task.clone()).or_insert(TaskBlocked {
                        task,
                        reason: String::new(),
                        ..Default::default()
                    });
                }
                self.set_left(end.open.into_iter());
                (self.optional, self.head_after) = (end.optional, end.head);
            }
            _ => {}
        }
    }

    pub(super) fn set_left(&mut self, open: impl Iterator<Item = String>) {
        self.left = open.filter(|task| !self.blocked.contains_key(task)).collect();
    }

    /// A task that got through after all is no longer a problem.
    fn settle(&mut self, task: &str) {
        self.blocked.shift_remove(task);
        self.unlanded.shift_remove(task);
    }
}
