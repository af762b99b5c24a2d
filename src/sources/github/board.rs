//! The issues and rounds as this run sees them: ready, in hand, settled, or left to another runner.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::branches::Taken;
use super::pull_requests::{Followed, PullRequests};
use super::queue::Listing;
use crate::model::issue::Issue;
use crate::model::plan::checks_in;
use crate::model::round::Round;
use crate::model::task::{Board, Task, TaskState};
use crate::policy::rounds::Need;
use crate::sources::Work;

/// How long an issue that was not ours to take is passed over, at least.
const PASS_OVER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct IssueBoard {
    /// `None` until the first sync.
    pub listing: Option<Listing>,
    pub pull_requests: PullRequests,
    /// By issue.
    pub in_hand: HashMap<u64, InHand>,
    /// What this run finished or blocked, by key.
    pub settled: IndexMap<String, Task>,
    /// Issues that turned out not to be ours to take, and when.
    elsewhere: HashMap<u64, Instant>,
}

#[derive(Clone)]
pub struct InHand {
    pub issue: u64,
    pub key: String,
    /// The work of earlier runs.
    pub earlier: Work,
    /// What the agent was last told, for when GitHub cannot be asked.
    pub description: Option<String>,
    /// With `--pr`.
    pub taken: Option<Taken>,
    pub round: Option<RoundInHand>,
}

#[derive(Clone)]
pub struct RoundInHand {
    pub round: Round,
    /// If its text may reach the agent.
    pub issue: Option<Issue>,
    /// For a conflict, the base branch's commit that is to be merged.
    pub to_merge: Option<String>,
}

impl InHand {
    pub fn to_merge(&self) -> Option<&String> {
        self.round.as_ref()?.to_merge.as_ref()
    }
}

impl IssueBoard {
    pub fn ready_issues(&self) -> &[Issue] {
        self.listing.as_ref().map_or(&[], |listing| &listing.ready)
    }

    /// Rounds come before new issues.
    pub fn open_tasks(&self) -> Vec<Task> {
        let mut tasks = Vec::new();
        for followed in self.pull_requests.all() {
            if let Need::Work(round) = &followed.need
                && !self.elsewhere.contains_key(&followed.issue_number)
            {
                tasks.push(round_task(followed, round));
            }
        }
        tasks.extend(self.ready_issues().iter().map(issue_task));
        tasks
    }

    pub fn board(&self) -> Board {
        let open = self.open_tasks();
        let is_open_again = |task: &Task| {
            let replaces_it = |open: &Task| open.issue == task.issue && task.state == TaskState::Blocked;
            open.iter().any(|open| open.key == task.key || replaces_it(open))
        };
        let mut tasks: Vec<_> = self
            .settled
            .values()
            .filter(|task| !is_open_again(task))
            .cloned()
            .collect();
        tasks.extend(open);
        Board {
            tasks,
            counted: true,
            ..Board::default()
        }
    }

    pub fn held(&self, task: &Task) -> Option<&InHand> {
        self.in_hand.get(&task.issue?).filter(|held| held.key == task.key)
    }

    /// Whether the issue itself must not be offered now.
    pub fn is_unavailable(&self, number: u64) -> bool {
        let has_round_in_hand = self.in_hand.get(&number).is_some_and(|held| held.round.is_some());
        has_round_in_hand || self.elsewhere.contains_key(&number)
    }

    /// Takes the issue off the list at once, in case the next attempt to read the queue fails.
    pub fn withdraw(&mut self, number: u64) {
        self.in_hand.remove(&number);
        self.pull_requests.forget(number);
        if let Some(listing) = &mut self.listing {
            listing.ready.retain(|issue| issue.number != number);
        }
    }

    pub fn last_settled(&mut self, number: u64) -> Option<&mut Task> {
        self.settled.values_mut().rfind(|task| task.issue == Some(number))
    }

    pub fn unsettle(&mut self, number: u64) {
        if let Some(key) = self.last_settled(number).map(|task| task.key.clone()) {
            self.settled.shift_remove(&key);
        }
    }

    /// For a task that could not be claimed. A round that has since become another one is offered as that.
    pub fn give_way(&mut self, number: u64, task: &Task) {
        let is_newer = |open: &Task| open.issue == task.issue && open.key != task.key;
        if !self.open_tasks().iter().any(is_newer) {
            self.pass_over(number);
        }
    }

    pub fn pass_over(&mut self, number: u64) {
        self.withdraw(number);
        self.elsewhere.insert(number, Instant::now());
    }

    /// Called only when idle or after a claim, so that a runner which is looking for work always gets further.
    pub fn reconsider_passed_over(&mut self) {
        self.elsewhere.retain(|_, since| since.elapsed() < PASS_OVER);
    }
}

pub fn issue_key(number: u64) -> String {
    format!("#{number}")
}

fn issue_task(issue: &Issue) -> Task {
    let text = format!("{}\n{}", issue.title, issue.body.as_deref().unwrap_or_default());
    Task {
        key: issue_key(issue.number),
        title: format!("#{} {}", issue.number, issue.headline()),
        state: TaskState::Open,
        stage: Some(0),
        issue: Some(issue.number),
        checks: checks_in(&text),
        ..Task::default()
    }
}

/// Its key names the head too, since a round that must start again from a newer one is another piece of work.
pub fn round_task(followed: &Followed, round: &Round) -> Task {
    let number = followed.issue_number;
    let pull_request = &round.pull_request;
    let without_text = || Issue {
        number,
        title: pull_request.title.clone(),
        ..Issue::default()
    };
    let task = issue_task(&followed.issue.clone().unwrap_or_else(without_text));
    Task {
        key: format!("#{number}.{}@{:.7}", round.number, pull_request.head.sha),
        heading: format!("Round {} on pull request #{}", round.number, pull_request.number),
        may_change_nothing: !round.is_repair(),
        ..task
    }
}
