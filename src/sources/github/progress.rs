//! The work on a task in hand: saving it, pushing it, and what it comes to.

use anyhow::Result;

use super::board::InHand;
use super::branches::{OnTop, WorkBranch};
use super::issues::Issues;
use super::posts::{self, IssueStatus};
use super::saved::IssueOutcome;
use crate::model::task::Task;
use crate::sources::Work;

/// The most commits that are kept, and so listed, for one issue.
const MOST_COMMITS: usize = 100;

impl Issues {
    pub(super) fn show_if_queued(&mut self, number: u64, status: &IssueStatus) -> Result<()> {
        if self.is_still_queued(number)? {
            self.queue.show_status(number, status)?;
        }
        Ok(())
    }

    /// False if the branch is no longer this runner's.
    pub(super) fn push_progress(&mut self, branch: &WorkBranch) -> Result<bool> {
        let saved = self.queue.saved.issue(branch.issue);
        let Some(work) = self.branches.work_to_push(branch, saved)? else {
            return Ok(true);
        };
        self.branches
            .push(branch, Some(&work), OnTop::Claim, saved)
            .or_else(|error| {
                self.notices
                    .warn_of_failure(branch.issue, "its work in progress was not pushed", &error)?;
                Ok(true)
            })
    }

    /// Adds this run's work to that of earlier ones. `None` if the task is not in hand.
    pub(super) fn save_progress(&mut self, task: &Task, work: &Work) -> Result<Option<InHand>> {
        let Some(held) = self.board.held(task).cloned() else {
            return Ok(None);
        };
        if work.loops > 0 || work.proof.is_some() {
            let mut total = sum(&held.earlier, work);
            self.drop_merged_commits(&held, &mut total)?;
            let saved = self.queue.saved.issue(held.issue);
            match held.round {
                Some(_) => saved.round_progress = total,
                None => saved.progress = total,
            }
            self.queue.saved.save()?;
        }
        Ok(Some(held))
    }

    /// A round on a conflict brings in the base branch's commits, and is judged with the pull request's earlier ones.
    fn drop_merged_commits(&self, held: &InHand, work: &mut Work) -> Result<()> {
        if let (Some(taken), Some(merged)) = (&held.taken, held.to_merge()) {
            let tip = format!("refs/heads/{}", taken.branch.name);
            let own = self
                .branches
                .git
                .run(["rev-list", &tip, "--not", &taken.branch.base, merged, "--"])?;
            work.commits.retain(|commit| own.contains(&commit.id));
        }
        Ok(())
    }

    pub(super) fn outcome_of_finished(&mut self, held: &InHand, work: &Work) -> Result<IssueOutcome> {
        let Some(taken) = &held.taken else {
            return Ok(IssueOutcome::Close);
        };
        if let Some(objection) = self.objection_to(held) {
            return Ok(blocked(held, &format!("It was not pushed, because {objection}.")));
        }
        let commit = self
            .branches
            .work_to_push(&taken.branch, self.queue.saved.issue(held.issue))?;
        Ok(match (&held.round, commit) {
            (Some(in_hand), commit) => {
                let mut outcome = posts::round_outcome(&in_hand.round, &taken.branch.base);
                outcome.record.to = commit.unwrap_or_else(|| taken.branch.base.clone());
                IssueOutcome::Round(outcome)
            }
            (None, Some(commit)) => IssueOutcome::Propose(commit),
            (None, None) => blocked(
                held,
                &format!("Done without a change, so there is no pull request. {}", work.summary),
            ),
        })
    }

    /// Why the branch cannot be published as it stands.
    pub(super) fn objection_to(&mut self, held: &InHand) -> Option<String> {
        let git = &self.branches.git;
        let branch = &held.taken.as_ref()?.branch;
        let tip = branch.local_tip(git)?;
        let lacks = |commit: &&String| !git.is_ancestor(commit, &tip);
        if let Some(found) = self
            .queue
            .saved
            .issue(held.issue)
            .found_on_origin
            .as_ref()
            .filter(lacks)
        {
            return Some(format!(
                "the branch no longer has commit {found:.12}, which is pushed and must not be overwritten. Put the \
                 new work on top of that commit"
            ));
        }
        if let Some(base) = held.to_merge().filter(lacks) {
            return Some(format!(
                "the conflict is still there: commit {base:.12} has not been merged"
            ));
        }
        let unfinished = branch.first_unfinished_commit(git, &tip).ok()??;
        (unfinished != tip).then(|| {
            format!(
                "commit {unfinished:.12} holds unfinished work that git's hooks have not seen. Run \
                 `git reset --soft {unfinished:.12}^`, and commit again"
            )
        })
    }
}

pub fn blocked(held: &InHand, reason: &str) -> IssueOutcome {
    let reason = posts::without_secrets(reason);
    match (&held.round, &held.taken) {
        (Some(in_hand), Some(taken)) => {
            IssueOutcome::Round(posts::round_outcome(&in_hand.round, &taken.branch.base).blocked(reason))
        }
        _ => IssueOutcome::Block(reason),
    }
}

fn sum(earlier: &Work, work: &Work) -> Work {
    let earlier_commits = earlier.commits.iter().filter(|commit| !work.commits.contains(commit));
    let mut commits: Vec<_> = earlier_commits.chain(&work.commits).cloned().collect();
    commits.drain(..commits.len().saturating_sub(MOST_COMMITS));
    let summary = if work.loops == 0 {
        &earlier.summary
    } else {
        &work.summary
    };
    Work {
        loops: earlier.loops + work.loops,
        cost_usd: earlier.cost_usd + work.cost_usd,
        summary: posts::without_secrets(summary),
        commits,
        ..work.clone()
    }
}
