//! Saves what became of a task, sends it, and brings the board in line with what GitHub made of it.

use anyhow::Result;

use super::board::round_task;
use super::branches::WorkBranch;
use super::delivery::{Delivered, Delivery};
use super::issues::Issues;
use super::posts;
use super::saved::IssueOutcome;
use crate::model::event::Topic;
use crate::model::task::{Task, TaskState};
use crate::policy::rounds::Need;
use crate::system::github::Cause;
use crate::system::process::stop::Stopped;

impl Issues {
    /// Saves the outcome, takes the task off the board, and sends the outcome.
    pub(super) fn conclude(&mut self, number: u64, task: &Task, outcome: IssueOutcome) -> Result<()> {
        let state = match outcome.blocked_for() {
            Some(_) => TaskState::Blocked,
            None => TaskState::Done,
        };
        self.queue.saved.issue(number).unsent = Some(outcome);
        self.queue.saved.save()?;
        self.board.withdraw(number);
        self.board.settled.shift_remove(&task.key);
        self.board
            .settled
            .insert(task.key.clone(), Task { state, ..task.clone() });
        self.deliver_or_keep(number)
    }

    /// Runs steps that must not hold up the end of the run, even if it has been stopped.
    pub(super) fn in_a_hurry<T>(&mut self, steps: impl FnOnce(&mut Self) -> T) -> T {
        self.queue.github.hurry();
        self.branches.hurry();
        let result = steps(self);
        self.queue.github.stop_hurrying();
        self.branches.stop_hurrying();
        result
    }

    /// Blocks the issues whose pull requests have had all the rounds that they get.
    pub(super) fn ask_for_people(&mut self) -> Result<()> {
        let mut stuck = Vec::new();
        for followed in self.board.pull_requests.all() {
            if let Need::Person { round, reason } = &followed.need {
                let outcome = posts::round_outcome(round, &round.pull_request.head.sha).blocked(reason.clone());
                stuck.push((followed.issue_number, round_task(followed, round), outcome));
            }
        }
        for (number, task, outcome) in stuck {
            self.notices
                .warn(number, outcome.blocked_for.as_deref().unwrap_or_default())?;
            self.conclude(number, &task, IssueOutcome::Round(outcome))?;
        }
        Ok(())
    }

    /// Sends the issue's outcome. If GitHub cannot be reached, it stays saved.
    pub(super) fn deliver_or_keep(&mut self, number: u64) -> Result<()> {
        let delivered = match self.deliver(number) {
            Err(error) if error.is::<Stopped>() => self.in_a_hurry(|this| this.deliver(number)),
            delivered => delivered,
        };
        match delivered {
            Ok(()) => Ok(()),
            Err(error) if Cause::will_pass(&error) => {
                let what = "GitHub has not been told the outcome yet. hank will send it later, in this run or the next";
                self.notices.warn_of_failure(number, what, &error)
            }
            Err(error) => Err(error.context(format!(
                "the outcome of #{number} is kept, and the next run will send it"
            ))),
        }
    }

    pub(super) fn note_lost_claim(&mut self, branch: &WorkBranch) -> Result<()> {
        self.board.pass_over(branch.issue);
        let name = &branch.name;
        let message = format!("someone else has taken {name} on `origin`. This run's work is on the local {name}.");
        self.notices.warn(branch.issue, &message)
    }

    fn deliver(&mut self, number: u64) -> Result<()> {
        let Some(outcome) = self.queue.saved.unsent(number).cloned() else {
            return Ok(());
        };
        let branch = match &outcome {
            IssueOutcome::Round(round) => WorkBranch::for_round(number, &round.record.from),
            _ => WorkBranch::for_issue(number, &self.queue.repository.default_branch),
        };
        let delivered = self.send(&branch, &outcome)?;
        self.follow_up(&branch, outcome, delivered)?;
        self.queue.saved.issue(number).unsent = None;
        self.queue.saved.save()
    }

    fn send(&mut self, branch: &WorkBranch, outcome: &IssueOutcome) -> Result<Delivered> {
        let Some(issue) = self.queue.current(branch.issue)? else {
            return Ok(Delivered::NoLongerWanted);
        };
        let mut delivery = Delivery {
            queue: &mut self.queue,
            branches: &mut self.branches,
            notices: &self.notices,
            last_refusal: &mut self.last_refusal,
        };
        match outcome {
            IssueOutcome::Close => delivery.close(issue.number),
            IssueOutcome::Propose(commit) => delivery.propose(&issue, branch, commit),
            IssueOutcome::Round(round) => delivery.end_round(branch, round),
            IssueOutcome::Block(reason) => {
                delivery.block(issue.number, reason)?;
                self.branches.release(branch, self.queue.saved.issue(issue.number))?;
                Ok(Delivered::AsDecided)
            }
        }
    }

    fn follow_up(&mut self, branch: &WorkBranch, outcome: IssueOutcome, delivered: Delivered) -> Result<()> {
        let number = branch.issue;
        match delivered {
            Delivered::AsDecided => {
                if let IssueOutcome::Round(round) = outcome {
                    self.board.pull_requests.note_reply(round.pull_request, round.record);
                }
            }
            Delivered::Refused(refused) => {
                if let Some(task) = self.board.last_settled(number) {
                    task.state = TaskState::Blocked;
                }
                if refused.for_every_issue {
                    self.refused_for_every_issue = Some(refused.reason);
                }
            }
            Delivered::ClaimLost => {
                self.board.unsettle(number);
                self.note_lost_claim(branch)?;
            }
            Delivered::Outdated => {
                self.board.unsettle(number);
                let message = format!("#{number}: someone has pushed to its pull request, so the round starts again.");
                self.notices.recorder.notice(Topic::Info, message)?;
            }
            Delivered::NoLongerWanted => {
                if outcome.blocked_for().is_some() {
                    self.board.unsettle(number);
                }
                let message = format!(
                    "#{number} is no longer open and labelled, or its pull request is closed, so it is left as it is."
                );
                self.notices.recorder.notice(Topic::Info, message)?;
                self.branches.release(branch, self.queue.saved.issue(number))?;
            }
        }
        Ok(())
    }
}
